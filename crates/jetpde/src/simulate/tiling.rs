//! Values on a grid as polynomials on cells of a few intervals each.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use jetpde_geometry::gauss;
use rayon::prelude::*;

use super::record::Tile;
use super::rows::product;
use crate::solution::Polynomial;
use crate::solution::legendre::{AXES, Factors, Powers, filled, terms};

/// The intervals of a cell along each axis. Its polynomials have twice as many terms, which follow the grid's shortest waves.
pub(super) const INTERVALS: usize = 8;
const TERMS: usize = 2 * INTERVALS;

/// The part of a cell along one axis.
struct Stretch {
    range: [f64; 2],
    /// The places among the values of the nodes that it reads.
    offsets: Vec<usize>,
    /// From the values there to its coefficients.
    transform: Mat<f64>,
}

#[derive(Default)]
pub(super) struct Tiling {
    axes: Vec<Vec<Stretch>>,
}

impl Tiling {
    /// Adds an axis whose cells end at `edges`. `interpolation` has the weights of the values for a point, by their offsets.
    pub fn with_axis(mut self, edges: &[f64], interpolation: impl Fn(f64) -> Vec<(usize, f64)>) -> Tiling {
        let (z, weights): (Vec<_>, Vec<f64>) =
            gauss(TERMS).into_iter().map(|(s, w)| ([2.0 * s - 1.0; AXES], w)).unzip();
        let factors = Factors::new(1, &z, [TERMS as u8 - 1; AXES], [0; AXES]);
        let mut weighted = factors.zeros(TERMS);
        factors.add_columns(&terms(1, TERMS - 1), [0; AXES], &weights, 1.0, &mut weighted);
        let stretch = |&[low, high]: &[f64; 2]| {
            let stencils: Vec<_> = z.iter().map(|z| interpolation(low + (high - low) * (z[0] + 1.0) / 2.0)).collect();
            let mut offsets: Vec<usize> = stencils.iter().flatten().map(|own| own.0).collect();
            offsets.sort_unstable();
            offsets.dedup();
            let mut values = Mat::<f64>::zeros(TERMS, offsets.len());
            for (node, stencil) in stencils.into_iter().enumerate() {
                stencil.into_iter().for_each(|(offset, weight)| {
                    values[(node, offsets.partition_point(|&own| own < offset))] += weight
                });
            }
            Stretch { range: [low, high], offsets, transform: weighted.transpose() * values }
        };
        self.axes.push(edges.array_windows().map(stretch).collect());
        self
    }

    /// The patch of each cell. `values` has the fields on the grid, for each of some vectors.
    pub fn paint(&self, values: &[Vec<&[f64]>], take: &(dyn Fn(Tile) -> Polynomial + Sync)) -> Vec<Polynomial> {
        let rows = |counts: Vec<usize>| {
            let columns = product(&counts.iter().map(|&count| (0..count).collect()).collect::<Vec<Vec<usize>>>());
            (0..counts.iter().product())
                .map(|row| columns.iter().map(|column| column[row]).collect())
                .collect::<Vec<Vec<usize>>>()
        };
        let terms: Vec<Powers> =
            rows(vec![TERMS; self.axes.len()]).iter().map(|row| filled(row.iter().map(|&k| k as u8))).collect();
        let tile = |cell: &Vec<usize>| {
            let stretches: Vec<&Stretch> = self.axes.iter().zip(cell).map(|(axis, &k)| &axis[k]).collect();
            let offsets = stretches.iter().fold(vec![0], |outer, own| {
                outer.iter().flat_map(|a| own.offsets.iter().map(move |b| a + b)).collect()
            });
            let transformed = |values: &&[f64]| {
                stretches
                    .iter()
                    .fold(offsets.iter().map(|&k| values[k]).collect(), |block: Vec<f64>, own| own.apply(&block))
            };
            let coefficients = values.iter().map(|fields| fields.iter().map(transformed).collect()).collect();
            take(Tile {
                frame: filled(stretches.iter().map(|own| own.range)),
                material: None,
                terms: &terms,
                coefficients,
            })
        };
        rows(self.axes.iter().map(Vec::len).collect()).par_iter().map(tile).collect()
    }
}

impl Stretch {
    /// Transforms the slowest axis of a block, which thereby becomes the fastest.
    fn apply(&self, block: &[f64]) -> Vec<f64> {
        let others = block.len() / self.offsets.len();
        let (from, mut result) =
            (MatRef::from_column_major_slice(block, others, self.offsets.len()), vec![0.0; others * TERMS]);
        let to = MatMut::from_column_major_slice_mut(&mut result, TERMS, others);
        matmul(to, Accum::Replace, &self.transform, from.transpose(), 1.0, Par::Seq);
        result
    }
}
