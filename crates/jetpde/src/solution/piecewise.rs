//! Fields that are polynomials on boxes.

use super::Material;
use super::frames::{FrameTree, distance};
use super::legendre::{Factors, Frame, Point, Powers, highest, reference, stretch};

/// The distance of a patch of another material, in widths.
const FOREIGN: f64 = 1e6;
const MOST_EDGES: usize = 64;

/// The fields on a box, or on the part of it that one material fills.
#[derive(Clone, Debug)]
pub(crate) struct Polynomial {
    pub frame: Frame,
    /// `None` where it stands for all.
    pub material: Option<Material>,
    pub terms: Vec<Powers>,
    /// For each field in turn, one for each term.
    pub coefficients: Vec<f64>,
}

/// The fields of one experiment. Beyond its patches, the nearest goes on.
#[derive(Debug)]
pub(crate) struct Piecewise {
    pub patches: Vec<Polynomial>,
    axes: usize,
    degrees: Vec<Powers>,
    tree: FrameTree,
}

impl Piecewise {
    pub fn new(axes: usize, patches: Vec<Polynomial>) -> Piecewise {
        let degrees = patches.iter().map(|patch| highest(patch.terms.iter().copied())).collect();
        Piecewise { tree: FrameTree::new(patches.iter().map(|patch| patch.frame)), axes, degrees, patches }
    }

    /// Where patches end along an axis, thinned evenly to a few dozen.
    pub fn edges(&self, axis: usize) -> impl Iterator<Item = f64> + use<> {
        let mut edges: Vec<f64> = self.patches.iter().map(|patch| patch.frame[axis][0]).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        let stride = edges.len().div_ceil(MOST_EDGES);
        edges.into_iter().step_by(stride)
    }

    /// The patch that holds a point, or else the nearest. It is often the `last` one.
    fn locate(&self, x: &Point, material: Material, last: usize) -> usize {
        let penalty =
            |patch: usize| FOREIGN * f64::from(self.patches[patch].material.is_some_and(|own| own != material));
        let mut best = (distance(&self.patches[last].frame, x) + penalty(last), last);
        if best.0 > 0.0 {
            self.tree.nearest(x, &penalty, &mut best);
        }
        best.1
    }

    /// A column for each of the `wanted` derivatives of fields, at points of these materials.
    pub fn evaluate(&self, x: &[Point], materials: &[Material], wanted: &[(usize, Powers)]) -> Vec<Vec<f64>> {
        let mut last = 0;
        let locate = |(row, (x, &material)): (usize, (&Point, &Material))| {
            last = self.locate(x, material, last);
            (last, row)
        };
        let mut located: Vec<(usize, usize)> = x.iter().zip(materials).enumerate().map(locate).collect();
        located.sort_unstable();
        let (orders, mut columns) = (highest(wanted.iter().map(|own| own.1)), vec![vec![0.0; x.len()]; wanted.len()]);
        let (mut factors, mut z) = (Factors::default(), Vec::new());
        for rows in located.chunk_by(|a, b| a.0 == b.0) {
            let Polynomial { frame, terms, coefficients, .. } = &self.patches[rows[0].0];
            z.clear();
            z.extend(rows.iter().map(|&(_, row)| reference(frame, &x[row])));
            factors.fill(self.axes, &z, self.degrees[rows[0].0], orders);
            for (&(field, order), column) in wanted.iter().zip(&mut columns) {
                let values = factors.sum(terms, order, &coefficients[field * terms.len()..], stretch(frame, order));
                rows.iter().zip(values).for_each(|(&(_, row), value)| column[row] = value);
            }
        }
        columns
    }
}
