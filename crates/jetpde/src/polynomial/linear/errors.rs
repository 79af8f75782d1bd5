//! What a linearisation tells of a solution's error: where it arises, and how smooth the fields are there.

use rayon::prelude::*;

use super::{CellScales, Linear, LinearFace};
use crate::polynomial::space::{Cell, Coefficients, Face, Residual};
use crate::solution::frames::widths_of;
use crate::solution::legendre::{AXES, Point, total};

/// A cell is blamed for at most this many times its tail: the rest of the residual on its faces has spread from other cells.
const BLAME: f64 = 2.0;
/// But it is always blamed for this share of that residual.
const LEAST_BLAME: f64 = 0.01;
/// The residual within a cell has no moments, and so only this share of the influence of one on its faces.
const INNER_REACH: f64 = 0.03;
/// A leak is an error as it stands, so it gets back the units of the wave and the benefit that a residual is given.
const LEAK_WEIGHT: f64 = 20.0;

/// The evidence on one cell. All of it is squares in the fields' own units, so it adds up over time.
#[derive(Clone, Copy, Default)]
pub(crate) struct CellError {
    /// What it adds to the residual of the whole.
    pub residual: f64,
    /// What it is taken to cause.
    pub blame: f64,
    /// The part of its fields in the two highest degrees, in the two below, and in the degrees 2 and 3.
    pub tail: [f64; 3],
    /// How much of the first varies along each axis.
    pub along: Point,
}

impl CellError {
    pub fn add(&mut self, factor: f64, other: &CellError) {
        self.residual += factor * other.residual;
        self.blame += factor * other.blame;
        let parts = self.tail.iter_mut().zip(other.tail).chain(self.along.iter_mut().zip(other.along));
        parts.for_each(|(own, other)| *own += factor * other);
    }

    /// The factor by which the coefficients fall with each degree: at the top, and all the way up to this degree.
    pub fn decays(&self, degree: usize) -> [f64; 2] {
        let decay = |lower: f64, degrees: usize| (self.tail[0] / lower).powf(0.5 / degrees as f64).min(1.0);
        let top = decay(self.tail[1], 2);
        [top, if degree > 5 { decay(self.tail[2], degree - 3) } else { top }]
    }
}

impl Linear<'_> {
    /// The weighted sum of the squares of a face's rows.
    pub(super) fn square(&self, face: usize, rows: &[Vec<f64>]) -> f64 {
        let of_row = |(row, weight): (&Vec<f64>, &f64)| self.space.faces[face].measure.square(row, *weight);
        rows.iter().zip(&self.faces[face].weights).map(of_row).sum()
    }

    /// The root of the sum of the squares of all rows.
    pub fn size(&self, residual: &Residual) -> f64 {
        let (cells, faces) = self.squares(residual);
        cells.iter().chain(&faces).sum::<f64>().sqrt()
    }

    /// Those of each cell's equations, and of each face.
    fn squares(&self, residual: &Residual) -> (Vec<f64>, Vec<f64>) {
        let of_cell = |((cell, scales), rows): ((&Cell, &CellScales), &Vec<Vec<f64>>)| {
            let mean = |values: &Vec<f64>| {
                values.iter().zip(&cell.basis.weights).map(|(value, weight)| weight * value * value).sum::<f64>()
            };
            cell.importance
                * rows.iter().zip(&scales.finest).map(|(values, size)| mean(values) / (size * size)).sum::<f64>()
        };
        let faces = residual.faces.iter().enumerate().map(|(face, rows)| self.square(face, rows)).collect();
        (self.space.cells.iter().zip(&self.cells).zip(&residual.cells).map(of_cell).collect(), faces)
    }

    /// The evidence on each cell. A residual counts by the error that it causes: in its own cell, and by its face's `influences`.
    pub fn errors(&self, fields: &Coefficients, residual: &Residual, influences: Option<&[f64]>) -> Vec<CellError> {
        let (space, (inner, faces), mut errors) = (self.space, self.squares(residual), self.tails(fields));
        let tails: Vec<f64> = errors.iter().map(|own| own.tail[0] + f64::MIN_POSITIVE).collect();
        // Without influences, they are taken to be even over the surfaces.
        let mut reach: Vec<f64> =
            space.cells.iter().map(|cell| if influences.is_some() { 0.0 } else { cell.importance }).collect();
        for (index, (face, square)) in space.faces.iter().zip(&faces).enumerate() {
            // The side that is less well resolved causes a jump.
            let both = face.cells().map(|cell| tails[cell]);
            for (cell, tail) in face.cells().into_iter().zip(both) {
                errors[cell].residual += square / 2.0;
                errors[cell].blame += square * tail / (both[0] + both[1]);
                reach[cell] += influences.map_or(0.0, |influences| influences[index] / 2.0);
            }
        }
        // No mesh may hide a contradiction in ever smaller cells.
        let least = inner.iter().chain(&faces).sum::<f64>().min(1.0);
        for (((error, inner), cell), reach) in errors.iter_mut().zip(inner).zip(&space.cells).zip(reach) {
            let local = (cell.volume / cell.importance).max(least);
            let (on_faces, inner) = (local + reach, inner * (local + INNER_REACH * reach.min(1.0)));
            let most = (BLAME.powi(2) * cell.importance * error.tail[0]).max(LEAST_BLAME.powi(2) * error.residual);
            error.blame = inner + on_faces * error.blame.min(most);
            error.residual = inner + on_faces * error.residual;
        }
        if space.is_overdetermined() {
            errors[0].residual += (LEAK_WEIGHT * self.leak(residual)).powi(2);
        }
        errors
    }

    /// What the rows add up to over each face, in units of the whole domain. The jump in a slope counts less the smaller its cells are,
    /// so a flux that has nowhere to go could otherwise vanish in a few of them.
    fn leak(&self, residual: &Residual) -> f64 {
        let of_face = |((face, linear), rows): ((&Face, &LinearFace), &Vec<Vec<f64>>)| {
            let weights = linear.weights_at(face, &self.cells, &widths_of(&self.space.domain.bounds));
            rows.iter().zip(weights).map(|(row, weight)| weight * face.measure.integral(row).abs()).sum::<f64>()
        };
        self.space.faces.iter().zip(&self.faces).zip(&residual.faces).map(of_face).sum()
    }

    pub(super) fn tails(&self, fields: &Coefficients) -> Vec<CellError> {
        fields.par_iter().enumerate().map(|(cell, own)| self.tail(cell, own)).collect()
    }

    fn tail(&self, index: usize, coefficients: &[f64]) -> CellError {
        let (cell, mut error) = (&self.space.cells[index], CellError::default());
        for (field, size) in self.cells[index].fields.iter().enumerate() {
            let degree = cell.basis.degree - cell.regime.field_drops[field];
            // The mean says nothing of how smooth a field is.
            for (&term, coefficient) in
                cell.basis.terms.iter().zip(cell.basis.orthonormal(&coefficients[cell.field(field)])).skip(1)
            {
                let (square, below) = ((coefficient / size).powi(2), degree - total(term));
                error.tail[2] += square * f64::from(matches!(total(term), 2 | 3));
                error.tail[1] += square * f64::from(matches!(below, 2 | 3));
                if below < 2 {
                    error.tail[0] += square;
                    (0..AXES).for_each(|axis| {
                        error.along[axis] += square * (f64::from(term[axis]) / total(term) as f64).powi(4)
                    });
                }
            }
        }
        error
    }

    /// Those of some fields that `counts`, as a vector whose length is their root mean square, each in its own units.
    pub fn vector(&self, fields: &Coefficients, counts: impl Fn(usize) -> bool) -> Vec<f64> {
        let (volume, mut vector): (f64, _) = (self.space.cells.iter().map(|cell| cell.volume).sum(), Vec::new());
        for ((cell, scales), own) in self.space.cells.iter().zip(&self.cells).zip(fields) {
            for (field, size) in scales.fields.iter().enumerate().filter(|(field, _)| counts(*field)) {
                let factor = (cell.volume / volume).sqrt() / size;
                vector.extend(cell.basis.orthonormal(&own[cell.field(field)]).iter().map(|part| factor * part));
            }
        }
        vector
    }

    /// That length.
    pub fn norm(&self, fields: &Coefficients, counts: impl Fn(usize) -> bool) -> f64 {
        self.vector(fields, counts).iter().map(|part| part * part).sum::<f64>().sqrt()
    }

    /// For each field, the least of its sizes in the cells.
    pub fn least_sizes(&self) -> Vec<f64> {
        let least = |field: usize| self.cells.iter().map(|scales| scales.fields[field]).fold(f64::INFINITY, f64::min);
        (0..self.space.form.fields).map(least).collect()
    }
}
