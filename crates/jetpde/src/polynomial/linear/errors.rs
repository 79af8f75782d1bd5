//! What a linearisation tells of a solution's error: where it arises, and how far the problem amplifies it.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Linear;
use crate::polynomial::space::{Cell, Coefficients, Residual, importance};
use crate::random::Rng;
use crate::solution::legendre::{AXES, Point, count, total};

/// The evidence on one cell. All of it is squares in the fields' own units, so it adds up over time.
#[derive(Clone, Copy, Default)]
pub(crate) struct CellError {
    /// What it adds to the residual of the whole.
    pub residual: f64,
    /// The part of its fields in the two highest degrees, and in the two below.
    pub tail: [f64; 2],
    /// How much of the former varies along each axis.
    pub along: Point,
}

impl CellError {
    pub fn add(&mut self, factor: f64, other: &CellError) {
        self.residual += factor * other.residual;
        let parts = self.tail.iter_mut().zip(other.tail).chain(self.along.iter_mut().zip(other.along));
        parts.for_each(|(own, other)| *own += factor * other);
    }

    /// The factor by which the coefficients fall with each degree.
    pub fn decay(&self) -> f64 {
        (self.tail[0] / self.tail[1]).powf(0.25).min(1.0)
    }
}

impl Linear<'_> {
    /// The weighted sum of the squares of a face's rows.
    fn square(&self, face: usize, rows: &[Vec<f64>]) -> f64 {
        let of_row = |(row, weight): (&Vec<f64>, &f64)| {
            row.iter().zip(&self.space.faces[face].roots).map(|(value, root)| (weight * root * value).powi(2)).sum::<f64>()
        };
        rows.iter().zip(&self.faces[face].weights).map(of_row).sum()
    }

    pub fn errors(&self, fields: &Coefficients, residual: &Residual) -> Vec<CellError> {
        let space = self.space;
        let of_cell = |(index, cell): (usize, &Cell)| {
            let (scales, bounds, mut error) = (&self.cells[index], &space.blocks[cell.block].bounds, CellError::default());
            let weight = importance(space.domain, bounds) * cell.volume / space.domain.share(bounds);
            for (values, size) in residual.cells[index].iter().zip(&scales.finest) {
                error.residual += weight * values.iter().zip(&cell.basis.weights).map(|(value, w)| w * (value / size).powi(2)).sum::<f64>();
            }
            for &(face, _) in &space.sides[index] {
                error.residual += self.square(face, &residual.faces[face]) / space.faces[face].sides.len() as f64;
            }
            for (field, size) in scales.fields.iter().enumerate() {
                let degree = cell.basis.degree - cell.regime.field_drops[field];
                let coefficients = cell.basis.orthonormal(&fields[index][cell.field(field)]);
                // The mean says nothing of how smooth a field is.
                let first = count(space.domain.axes, degree.saturating_sub(4));
                for (&term, coefficient) in cell.basis.terms.iter().zip(coefficients).skip(first) {
                    let (square, is_top) = ((coefficient / size).powi(2), total(term) + 2 > degree);
                    error.tail[usize::from(!is_top)] += square;
                    for axis in (0..AXES).filter(|_| is_top) {
                        error.along[axis] += square * (f64::from(term[axis]) / total(term) as f64).powi(4);
                    }
                }
            }
            error
        };
        space.cells.par_iter().enumerate().map(of_cell).collect()
    }

    /// The root mean square of those of some fields that `counts`, each in its own units.
    pub fn norm(&self, fields: &Coefficients, counts: impl Fn(usize) -> bool) -> f64 {
        let (mut sum, mut volume) = (0.0, 0.0);
        for ((cell, scales), own) in self.space.cells.iter().zip(&self.cells).zip(fields) {
            for (field, size) in scales.fields.iter().enumerate().filter(|(field, _)| counts(*field)) {
                sum += cell.volume * cell.basis.orthonormal(&own[cell.field(field)]).iter().map(|c| (c / size).powi(2)).sum::<f64>();
            }
            volume += cell.volume;
        }
        (sum / volume).sqrt()
    }

    /// For each field, the least of its sizes in the cells.
    pub fn least_sizes(&self) -> Vec<f64> {
        let least = |field: usize| self.cells.iter().map(|scales| scales.fields[field]).fold(f64::INFINITY, f64::min);
        (0..self.space.form.fields).map(least).collect()
    }

    /// About the least that the rows move when the fields move by their sizes, by inverse iteration. It is 0 if they are not unique.
    pub fn stiffness(&self) -> f64 {
        let mut random = Rng::seed_from_u64(0);
        let mut mode: Coefficients = self.space.cells.iter().map(|cell| (0..cell.size()).map(|_| random.random_range(-1.0..1.0)).collect()).collect();
        for iteration in 0..2 {
            // The gradient of the square of the norm.
            let gradient = |(index, (cell, own)): (usize, (&Cell, &Vec<f64>))| {
                let of_field = |(field, size): (usize, &f64)| {
                    let own = &own[cell.field(field)];
                    let turned = if iteration > 0 { cell.basis.orthonormal(own).iter().map(|c| c / size).collect() } else { own.to_vec() };
                    cell.basis.moments(&turned).into_iter().map(|moment| cell.volume * moment / size).collect::<Vec<f64>>()
                };
                self.reduce(index, self.cells[index].fields.iter().enumerate().flat_map(of_field).collect())
            };
            let mut free: Vec<Vec<f64>> = self.space.cells.par_iter().zip(&mode).enumerate().map(gradient).collect();
            self.space.elimination.solve(&self.factor, &mut free);
            mode = self.expand(&free);
        }
        let moved = |(index, face): (usize, &super::LinearFace)| {
            let mut rows = vec![vec![0.0; self.space.faces[index].roots.len()]; face.weights.len()];
            self.add_change(index, &mode, &mut rows);
            self.square(index, &rows)
        };
        let squares: Vec<f64> = self.faces.par_iter().enumerate().map(moved).collect();
        let norm = self.norm(&mode, |_| true);
        if norm > 0.0 { squares.iter().sum::<f64>().sqrt() / norm } else { f64::from(norm == 0.0) }
    }
}
