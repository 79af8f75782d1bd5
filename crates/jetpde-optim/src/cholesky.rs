//! The Cholesky factor of a block-sparse matrix. Blocks that do not depend on each other are eliminated in parallel.

use std::mem::take;

use pulp::Arch;
use rayon::prelude::*;

use crate::blocks::{Blocks, Padded};
use crate::kernel::{subtract_transposed, times};
use crate::packed::{Band, Line, strips};
use crate::triangle;

/// L, where LLᵀ is a damped JᵀJ.
pub struct Factor {
    lower: Blocks,
}

impl Factor {
    pub(crate) fn new(mut blocks: Blocks) -> Option<Factor> {
        let levels = fill_in(&mut blocks);
        let lower = &mut blocks.columns;
        for level in 0..=levels.iter().copied().max().unwrap_or(0) {
            let mut columns: Vec<_> =
                (0..lower.len()).filter(|&j| levels[j] == level).map(|j| (j, take(&mut lower[j]))).collect();
            let definite = columns.par_iter_mut().all(|(j, column)| {
                // A_ij -= Σ_k L_ik L_jkᵀ
                let earlier: Vec<_> = lower[..*j].iter().filter(|earlier| earlier.contains_key(j)).collect();
                if !earlier.is_empty() {
                    let bands = column.iter_mut().flat_map(|(i, block)| block.bands().rev().map(move |band| (i, band)));
                    bands.par_bridge().for_each(|(i, mut band)| {
                        for earlier in earlier.iter().filter(|earlier| earlier.contains_key(i)) {
                            band.add_product((&earlier[i], 0), (&earlier[j], 0), -1.0, i == j);
                        }
                    });
                }
                let mut blocks = column.values_mut();
                let diagonal = blocks.next().expect("every diagonal block exists");
                triangle::cholesky(diagonal) && {
                    let bands: Vec<Band> = blocks.flat_map(|block| block.bands()).collect();
                    bands
                        .into_par_iter()
                        .for_each(|mut band| band.divide(&diagonal.lines, 0..strips(diagonal.columns)));
                    true
                }
            });
            if !definite {
                return None;
            }
            columns.into_iter().for_each(|(j, column)| lower[j] = column);
        }
        Some(Factor { lower: blocks })
    }

    /// The rows of the last diagonal block of L: the factor of that block's Schur complement.
    pub fn last_block(&self) -> Vec<Vec<f64>> {
        let last = self.lower.columns.len() - 1;
        let (block, size) = (&self.lower.columns[last][&last], self.lower.size(last));
        (0..size).map(|i| (0..size).map(|j| if j <= i { block[(i, j)] } else { 0.0 }).collect()).collect()
    }

    /// Solves Lx = b.
    pub fn solve_lower(&self, b: &[f64]) -> Vec<f64> {
        self.lower.unpad(&self.forward(b))
    }

    /// Solves LLᵀx = b.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = self.forward(b);
        for (j, column) in self.lower.columns.iter().enumerate().rev() {
            let mut known = vec![Line::default(); column[&j].columns];
            for (&i, block) in column.range(j + 1..) {
                x[i].iter()
                    .enumerate()
                    .for_each(|(strip, x)| subtract_transposed(Arch::new(), &mut known, block.strip(strip), *x));
            }
            triangle::solve_upper(&column[&j], &mut x[j], &mut known);
        }
        self.lower.unpad(&x)
    }

    fn forward(&self, b: &[f64]) -> Padded {
        let mut x = self.lower.pad(b);
        for (j, column) in self.lower.columns.iter().enumerate() {
            let mut own = take(&mut x[j]);
            triangle::solve_lower(&column[&j], &mut own);
            for (&i, block) in column.range(j + 1..) {
                for (strip, line) in x[i].iter_mut().enumerate() {
                    let known = times(Arch::new(), block.strip(strip), own.as_flattened());
                    line.iter_mut().zip(known.0).for_each(|(entry, known)| *entry -= known);
                }
            }
            x[j] = own;
        }
        x
    }
}

/// Adds the blocks that elimination fills, and returns each column's height in the elimination tree.
fn fill_in(blocks: &mut Blocks) -> Vec<usize> {
    let mut levels = vec![0; blocks.columns.len()];
    for j in 0..levels.len() {
        let below: Vec<usize> = blocks.columns[j].keys().copied().skip(1).collect();
        if let Some(&parent) = below.first() {
            levels[parent] = levels[parent].max(levels[j] + 1);
            for &i in &below {
                blocks.block(i, parent);
            }
        }
    }
    levels
}
