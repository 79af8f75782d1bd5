//! The change of the fields that the rows notice least. It shows whether they are unique, and which rows they depend on most.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Linear, LinearFace};
use crate::polynomial::space::{Cell, Coefficients};
use crate::random::Rng;

/// The fields are not unique if the rows move by less than this when they move by their sizes.
const LEAST_STIFFNESS: f64 = 1e-9;
/// That cannot be told while the rows move by less than this share of what the mesh cannot resolve of such a change.
const RESOLVED: f64 = 0.3;
/// The influences add up to no more than this. Most of a residual is too short a wave to move a soft mode.
const MOST_INFLUENCE: f64 = 30.0;

pub(crate) struct Mode {
    /// `None` where the mesh is too coarse to tell.
    pub is_unique: Option<bool>,
    /// For each face, the square of the error that a unit of residual there can cause.
    pub influences: Vec<f64>,
}

impl Linear<'_> {
    /// By inverse iteration in the mean square over the domain.
    pub fn softest_mode(&self) -> Mode {
        let mut random = Rng::seed_from_u64(0);
        let noise =
            |cell: &Cell| (0..cell.size()).map(|_| random.random_range(-1.0..1.0) / cell.volume.sqrt()).collect();
        let first = self.response(self.space.cells.iter().map(noise).collect());
        let turned = |(index, (cell, own)): (usize, (&Cell, &Vec<f64>))| {
            let of_field = |(field, size): (usize, &f64)| {
                cell.basis.orthonormal(&own[cell.field(field)]).into_iter().map(|c| c / size).collect::<Vec<_>>()
            };
            self.cells[index].fields.iter().enumerate().flat_map(of_field).collect()
        };
        let mode = self.response(self.space.cells.par_iter().zip(&first).enumerate().map(turned).collect());
        let moved = |(index, face): (usize, &LinearFace)| {
            let mut rows = vec![vec![0.0; self.space.faces[index].measure.roots.len()]; face.weights.len()];
            self.add_change(index, &mode, &mut rows);
            self.square(index, &rows)
        };
        let squares: Vec<f64> = self.faces.par_iter().enumerate().map(moved).collect();
        let (norm, sum) = (self.norm(&mode, |_| true), squares.iter().sum::<f64>());
        let unresolved: f64 =
            self.space.cells.iter().zip(self.tails(&mode)).map(|(cell, own)| cell.importance * own.tail[0]).sum();
        // Algebraic equations leave nothing free, and so no mode.
        let is_stiff = norm == 0.0 || sum.sqrt() > LEAST_STIFFNESS * norm;
        Mode {
            is_unique: (!is_stiff || sum >= RESOLVED.powi(2) * unresolved).then_some(is_stiff),
            influences: squares
                .into_iter()
                .map(
                    |square| {
                        if is_stiff && norm > 0.0 {
                            square / sum * (norm * norm / sum).min(MOST_INFLUENCE)
                        } else {
                            0.0
                        }
                    },
                )
                .collect(),
        }
    }

    /// The fields that a load on the orthonormal polynomials gives.
    fn response(&self, load: Coefficients) -> Coefficients {
        let gradient = |(index, (cell, own)): (usize, (&Cell, Vec<f64>))| {
            let of_field = |(field, size): (usize, &f64)| {
                cell.basis
                    .moments(&own[cell.field(field)])
                    .into_iter()
                    .map(|moment| cell.volume * moment / size)
                    .collect::<Vec<f64>>()
            };
            self.reduce(index, self.cells[index].fields.iter().enumerate().flat_map(of_field).collect())
        };
        let mut free: Vec<Vec<f64>> = self.space.cells.par_iter().zip(load).enumerate().map(gradient).collect();
        self.space.elimination.solve(&self.factor, &mut free);
        self.expand(&free)
    }
}
