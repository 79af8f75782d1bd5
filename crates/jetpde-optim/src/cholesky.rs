//! The Cholesky factor of a block-sparse matrix. Blocks that do not depend on each other are eliminated in parallel.

use std::mem::take;

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::normal::Blocks;
use crate::tiles;

/// L, where LLᵀ is a damped JᵀJ.
pub struct Factor {
    starts: Vec<usize>,
    lower: Blocks,
}

impl Factor {
    pub(crate) fn new(starts: Vec<usize>, mut lower: Blocks) -> Option<Factor> {
        let levels = fill_in(&starts, &mut lower);
        for level in 0..=levels.iter().copied().max().unwrap_or(0) {
            let mut columns: Vec<_> =
                (0..lower.len()).filter(|&j| levels[j] == level).map(|j| (j, take(&mut lower[j]))).collect();
            let definite = columns.par_iter_mut().all(|(j, column)| {
                // A_ij -= Σ_k L_ik L_jkᵀ
                column.par_iter_mut().for_each(|(i, block)| {
                    for earlier in &lower[..*j] {
                        match (earlier.get(i), earlier.get(j)) {
                            (Some(l), _) if i == j => tiles::square(block.as_mut(), l.as_ref(), -1.0),
                            (Some(l_ik), Some(l_jk)) => {
                                tiles::product(block.as_mut(), l_ik.as_ref(), l_jk.as_ref(), -1.0)
                            }
                            _ => {}
                        }
                    }
                });
                let mut blocks = column.values_mut();
                let diagonal = blocks.next().expect("every diagonal block exists");
                let definite = tiles::cholesky(diagonal.as_mut());
                blocks.for_each(|block| tiles::divide(block.as_mut(), diagonal.as_ref()));
                definite
            });
            if !definite {
                return None;
            }
            columns.into_iter().for_each(|(j, column)| lower[j] = column);
        }
        Some(Factor { starts, lower })
    }

    /// The rows of the last diagonal block of L: the factor of that block's Schur complement.
    pub fn last_block(&self) -> Vec<Vec<f64>> {
        let last = &self.lower[self.lower.len() - 1][&(self.lower.len() - 1)];
        (0..last.nrows())
            .map(|i| (0..last.ncols()).map(|j| if j <= i { last[(i, j)] } else { 0.0 }).collect())
            .collect()
    }

    /// Solves Lx = b.
    pub fn solve_lower(&self, b: &[f64]) -> Vec<f64> {
        let mut x = b.to_vec();
        for (j, column) in self.lower.iter().enumerate() {
            let (own, later) = x[self.starts[j]..].split_at_mut(self.starts[j + 1] - self.starts[j]);
            solve_lower_triangular_in_place(column[&j].as_ref(), vector(own), Par::Seq);
            for (&i, block) in column.range(j + 1..) {
                let target = &mut later[self.starts[i] - self.starts[j + 1]..][..block.nrows()];
                subtract(target, block.as_ref(), own);
            }
        }
        x
    }

    /// Solves LLᵀx = b.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = self.solve_lower(b);
        for (j, column) in self.lower.iter().enumerate().rev() {
            let (own, later) = x[self.starts[j]..].split_at_mut(self.starts[j + 1] - self.starts[j]);
            for (&i, block) in column.range(j + 1..) {
                subtract(own, block.transpose(), &later[self.starts[i] - self.starts[j + 1]..][..block.nrows()]);
            }
            solve_upper_triangular_in_place(column[&j].transpose(), vector(own), Par::Seq);
        }
        x
    }
}

fn vector(values: &mut [f64]) -> MatMut<'_, f64> {
    let length = values.len();
    MatMut::from_column_major_slice_mut(values, length, 1)
}

/// y -= Ax.
fn subtract(y: &mut [f64], a: MatRef<f64>, x: &[f64]) {
    matmul(vector(y), Accum::Add, a, MatRef::from_column_major_slice(x, x.len(), 1), -1.0, Par::Seq);
}

/// Adds the blocks that elimination fills, and returns each column's height in the elimination tree.
fn fill_in(starts: &[usize], lower: &mut Blocks) -> Vec<usize> {
    let size = |block: usize| starts[block + 1] - starts[block];
    let mut levels = vec![0; lower.len()];
    for j in 0..lower.len() {
        let below: Vec<usize> = lower[j].keys().copied().skip(1).collect();
        if let Some(&parent) = below.first() {
            levels[parent] = levels[parent].max(levels[j] + 1);
            for &i in &below {
                lower[parent].entry(i).or_insert_with(|| Mat::zeros(size(i), size(parent)));
            }
        }
    }
    levels
}
