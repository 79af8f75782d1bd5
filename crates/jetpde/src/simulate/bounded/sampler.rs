//! The fields at the wanted rows, from their values on the grid.

use std::collections::HashMap;

use super::grid::{Grid, Stencil};
use super::step::combine;
use crate::simulate::path::Path;
use crate::simulate::rows::Rows;
use crate::simulate::system::System;

/// Rows on a grid of their own repeat their coordinates, so the weights of this many are kept along each axis.
const KEPT: usize = 4096;

pub(super) struct Sampler<'a> {
    system: &'a System<'a>,
    rows: &'a Rows,
    /// Each field at the rows so far.
    pub fields: Vec<Vec<f64>>,
    /// For each axis, by the bits of the coordinate.
    stencils: Vec<HashMap<u64, Stencil>>,
}

impl<'a> Sampler<'a> {
    pub fn new(system: &'a System, rows: &'a Rows, fields: Vec<Vec<f64>>) -> Sampler<'a> {
        Sampler { system, rows, fields, stencils: vec![HashMap::new(); system.space.len()] }
    }

    /// The times of the rows that are left, up to `until`.
    pub fn due(&self, until: f64) -> &'a [f64] {
        let times = &self.rows.points.x[self.system.time][self.fields[0].len()..];
        &times[..times.partition_point(|&t| t <= until)]
    }

    pub fn sample(&mut self, grid: &Grid, path: &Path, until: f64) {
        for times in self.due(until).chunk_by(|a, b| a == b) {
            let weights = path.weights(times[0]);
            // Many rows at one time share the interpolation in time.
            let whole = (100 * times.len() > grid.nodes).then(|| [combine(weights.iter().copied(), &path.values)]);
            let (weights, values) = whole.as_ref().map_or((&weights[..], &path.values[..]), |y| (&[1.0], y));
            times.iter().for_each(|_| self.next_row(grid, weights, values));
        }
    }

    fn next_row(&mut self, grid: &Grid, weights: &[f64], values: &[Vec<f64>]) {
        let (row, states) = (self.fields[0].len(), self.system.states.len());
        let mut along: [(&[(usize, f64)], usize); 2] = [(&[(0, 1.0)], 0); 2];
        for (k, (axis, known)) in grid.axes.iter().zip(&mut self.stencils).enumerate() {
            if known.len() > KEPT {
                known.clear();
            }
            let x = self.rows.points.x[self.system.space[k]][row];
            along[k] = (known.entry(x.to_bits()).or_insert_with(|| axis.interpolation(x)), axis.stride * states);
        }
        let [(inner, step), (outer, stride)] = along;
        for (field, column) in self.fields.iter_mut().enumerate() {
            let line = |y: &[f64]| inner.iter().map(|&(i, w)| w * y[i * step]).sum::<f64>();
            let plane = |y: &[f64]| outer.iter().map(|&(j, w)| w * line(&y[j * stride + field..])).sum::<f64>();
            column.push(weights.iter().zip(values).map(|(weight, y)| weight * plane(y)).sum());
        }
    }
}
