//! The polynomials of a cell at its nodes, and the test functions there.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatRef, Par};
use jetpde_optim::dense::{add_square, cholesky, column, column_mut};

use crate::polynomial::domain::Node;
use crate::solution::legendre::{AXES, Factors, Frame, Powers, count, reference, terms};

/// The share by which the diagonal of a Gram matrix is raised, so that rounding leaves it positive definite.
const RIDGE: f64 = 1e-13;

/// All whole cells of one degree share one.
pub(crate) struct Basis {
    pub degree: usize,
    pub terms: Vec<Powers>,
    pub factors: Factors,
    /// Of the nodes. They sum to 1.
    pub weights: Vec<f64>,
    /// A column for each orthonormal polynomial, the lowest degree first: its values times the weights.
    pub tests: Mat<f64>,
    /// In a cut cell, the Cholesky factor of the terms' Gram matrix. In a whole one they are orthonormal.
    gram: Option<Mat<f64>>,
}

impl Basis {
    /// With derivatives up to `orders`, and with test functions up to `drop` below the degree.
    pub fn new(
        axes: usize,
        degree: usize,
        orders: Powers,
        drop: usize,
        frame: &Frame,
        nodes: &[Node],
        is_whole: bool,
    ) -> Basis {
        let z: Vec<_> = nodes.iter().map(|node| reference(frame, &node.x)).collect();
        let (terms, factors) = (terms(axes, degree), Factors::new(axes, &z, [degree as u8; AXES], orders));
        let volume: f64 = nodes.iter().map(|node| node.weight).sum();
        let weights: Vec<f64> = nodes.iter().map(|node| node.weight / volume).collect();
        let table = |weights: &[f64], columns: usize| {
            let mut table = factors.zeros(columns);
            factors.add_columns(&terms, [0; AXES], weights, 1.0, &mut table);
            table
        };
        let mut tests = table(&weights, count(axes, degree - drop));
        let gram = (!is_whole).then(|| {
            let values = table(&weights.iter().map(|weight| weight.sqrt()).collect::<Vec<_>>(), terms.len());
            let mut gram = Mat::zeros(terms.len(), terms.len());
            add_square(gram.as_mut(), values.transpose(), 1.0);
            let largest = (0..terms.len()).map(|k| gram[(k, k)]).fold(0.0, f64::max);
            (0..terms.len()).for_each(|k| gram[(k, k)] += RIDGE * largest);
            cholesky(gram.as_mut()).expect("the ridge is above the rounding");
            (1..terms.len()).for_each(|k| gram.col_as_slice_mut(k)[..k].fill(0.0));
            solve_lower_triangular_in_place(
                gram.get(..tests.ncols(), ..tests.ncols()),
                tests.as_mut().transpose_mut(),
                Par::Seq,
            );
            gram
        });
        Basis { degree, terms, factors, weights, tests, gram }
    }

    pub fn is_whole(&self) -> bool {
        self.gram.is_none()
    }

    /// The coefficients of the polynomial of so many terms that is nearest to some values at the nodes.
    pub fn project(&self, values: &[f64], size: usize) -> Vec<f64> {
        let weighted: Vec<f64> = values.iter().zip(&self.weights).map(|(value, weight)| value * weight).collect();
        let mut moments = vec![0.0; size];
        self.factors.add_moments(&self.terms, [0; AXES], &weighted, 1.0, &mut moments);
        if let Some(gram) = self.gram.as_ref().map(|gram| gram.get(..size, ..size)) {
            solve_lower_triangular_in_place(gram, column_mut(&mut moments), Par::Seq);
            solve_upper_triangular_in_place(gram.transpose(), column_mut(&mut moments), Par::Seq);
        }
        moments
    }

    /// The coefficients of a polynomial in the orthonormal ones. The first is its mean.
    pub fn orthonormal(&self, coefficients: &[f64]) -> Vec<f64> {
        times(self.gram.as_ref().map(|gram| gram.transpose()), coefficients)
    }

    /// From those, its mean product with each term.
    pub fn moments(&self, orthonormal: &[f64]) -> Vec<f64> {
        times(self.gram.as_ref().map(Mat::as_ref), orthonormal)
    }
}

/// The first rows and columns of a matrix, or of the identity, times a vector.
fn times(matrix: Option<MatRef<f64>>, vector: &[f64]) -> Vec<f64> {
    let (size, mut product) = (vector.len(), vector.to_vec());
    if let Some(matrix) = matrix {
        matmul(column_mut(&mut product), Accum::Replace, matrix.get(..size, ..size), column(vector), 1.0, Par::Seq);
    }
    product
}
