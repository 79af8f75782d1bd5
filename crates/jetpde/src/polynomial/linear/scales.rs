//! The units of the fields and of the rows in a cell, so that neither the user's units nor the cell's size matter.

use crate::polynomial::form::{Input, Rule, assign};
use crate::solution::legendre::Point;
use crate::statistics::rms;

/// A derivative counts as much as that of a wave with this many radians across the cell.
pub(super) const WAVE: f64 = 4.0;
/// A layer that is thinner than this share of a cell is not resolved, and counts as that thick.
const SHORTEST_REACH: f64 = 1.0 / 3.0;
/// A field of lower degree, such as a pressure, has the size that its equations give it, or at least this share of its spread.
const LOWER_SHARE: f64 = 0.01;

/// The slopes of a rule at some points, a column for each coupling. Those by a rate in time hold the shift that makes them slopes by the field.
pub(super) struct Slopes<'a> {
    pub couplings: &'a [(usize, Input)],
    pub columns: Vec<Vec<f64>>,
}

impl<'a> Slopes<'a> {
    pub fn new(rule: &'a Rule, mut columns: Vec<Vec<f64>>, shift: f64) -> Slopes<'a> {
        for ((_, input), column) in rule.couplings.iter().zip(&mut columns).filter(|((_, input), _)| input.rate > 0) {
            column.iter_mut().for_each(|slope| *slope *= shift.powi(input.rate.into()));
        }
        Slopes { couplings: &rule.couplings, columns }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Input, &[f64])> {
        self.couplings.iter().zip(&self.columns).map(|(&(row, input), column)| (row, input, &column[..]))
    }

    /// For each row and field, how far a wave of unit height in the field moves the row.
    pub fn responses(&self, rows: usize, fields: usize, widths: &Point, wave: f64) -> Vec<Vec<f64>> {
        let mut responses = vec![vec![0.0; fields]; rows];
        for (row, input, slopes) in self.iter() {
            responses[row][input.field] += rms(slopes.iter().copied()) * steepness(widths, input, wave);
        }
        responses
    }

    /// Along each axis, the width of a wave whose highest derivative there balances the other terms of the equations: a jump in a
    /// slope causes an error of that times this width. In a thin cell of Laplace's equation, it is the cell's length.
    pub fn reaches(&self, sizes: &[f64], drops: &[usize], widths: &Point, domain: &Point) -> Point {
        let reach = |axis: usize| {
            // For each row and each order along the axis, the size of its terms.
            let mut terms = vec![Vec::<f64>::new(); sizes.len()];
            for (row, mut input, slopes) in self.iter().filter(|own| drops[own.1.field] == 0) {
                let order = usize::from(std::mem::take(&mut input.order[axis]));
                let length = terms[row].len().max(order + 1);
                terms[row].resize(length, 0.0);
                terms[row][order] += rms(slopes.iter().copied()) * steepness(widths, input, WAVE) * sizes[input.field];
            }
            let balance = |terms: &Vec<f64>| {
                let (highest, lower) = terms.split_last()?;
                lower
                    .iter()
                    .enumerate()
                    .map(|(order, term)| (term / highest).powf(1.0 / (lower.len() - order) as f64))
                    .reduce(f64::max)
            };
            let wavenumber = terms.iter().filter_map(balance).fold(0.0, f64::max);
            (WAVE / wavenumber).min(domain[axis]).max(SHORTEST_REACH * widths[axis])
        };
        std::array::from_fn(|axis| if widths[axis] > 0.0 { reach(axis) } else { 0.0 })
    }
}

/// The derivative of a wave of unit height.
fn steepness(widths: &Point, input: Input, wave: f64) -> f64 {
    widths.iter().zip(input.order).map(|(width, n)| (wave / width).powi(n.into())).product()
}

/// The size of each row, where the fields have these sizes.
pub(super) fn row_sizes(responses: &[Vec<f64>], sizes: &[f64]) -> Vec<f64> {
    let size =
        |responses: &Vec<f64>| responses.iter().zip(sizes).map(|(response, size)| response * size).fold(0.0, f64::max);
    responses.iter().map(size).collect()
}

/// The least sizes, from the fields' spreads up, at which each field's term is the largest in the equation that is assigned to it.
/// The assignment with the largest product of responses is the one for which such sizes exist.
pub(super) fn field_sizes(responses: &[Vec<f64>], spreads: &[f64], drops: &[usize]) -> Vec<f64> {
    let least = |(spread, &drop): (&f64, &usize)| if drop > 0 { LOWER_SHARE * spread } else { *spread };
    let mut sizes: Vec<f64> = spreads.iter().zip(drops).map(least).collect();
    let logarithm = |row: usize, field: usize| {
        Some(responses[row][field]).filter(|own| own.is_normal()).map(|own| (1e3 * own.ln()) as i64)
    };
    let assigned = if sizes.len() > 1 { assign(sizes.len(), logarithm).unwrap_or_default() } else { Vec::new() };
    for _ in 1..assigned.len() {
        for (row, &field) in assigned.iter().enumerate() {
            sizes[field] = row_sizes(&responses[row..=row], &sizes)[0] / responses[row][field];
        }
    }
    sizes.into_iter().map(|size| if size > 0.0 { size } else { 1.0 }).collect()
}
