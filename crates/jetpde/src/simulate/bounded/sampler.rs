//! Some inputs at the wanted rows, from the states on the grid.

use std::collections::HashMap;

use super::grid::Stencil;
use super::lines::Lines;
use super::step::combine;
use crate::simulate::path::Path;
use crate::simulate::rows::Rows;
use crate::simulate::system::Input;

/// Rows on a grid of their own repeat their coordinates, so the weights of this many are kept along each axis.
const KEPT: usize = 4096;

pub(super) struct Sampler<'a> {
    /// Those of the rows that are left.
    times: &'a [f64],
    rows: &'a Rows,
    inputs: &'a [Input],
    /// Each input at the rows so far, with a value for each member.
    pub columns: Vec<Vec<f64>>,
    /// For each axis, by the bits of the coordinate and the order.
    stencils: Vec<HashMap<(u64, u8), Stencil>>,
}

impl<'a> Sampler<'a> {
    /// The first rows may have their `columns` already.
    pub fn new(lines: &Lines, rows: &'a Rows, inputs: &'a [Input], columns: Vec<Vec<f64>>) -> Sampler<'a> {
        let done = columns.first().map_or(rows.points.len(), |column| column.len() / lines.members);
        let (times, stencils) =
            (&rows.points.x[lines.system.time][done..], vec![HashMap::new(); lines.grid.axes.len()]);
        Sampler { times, rows, inputs, columns, stencils }
    }

    /// The times of the rows that are left, up to `until`.
    pub fn due(&self, until: f64) -> &'a [f64] {
        &self.times[..self.times.partition_point(|&t| t <= until)]
    }

    pub fn sample(&mut self, lines: &Lines, path: &Path, until: f64) {
        for times in self.due(until).chunk_by(|a, b| a == b) {
            let weights = path.weights(times[0]);
            // Many rows at one time share the interpolation in time.
            let whole =
                (100 * times.len() > lines.grid.nodes).then(|| [combine(weights.iter().copied(), &path.values)]);
            let (weights, values) = whole.as_ref().map_or((&weights[..], &path.values[..]), |y| (&[1.0], y));
            times.iter().for_each(|_| self.next_row(lines, weights, values));
        }
    }

    fn next_row(&mut self, lines: &Lines, weights: &[f64], values: &[Vec<f64>]) {
        let (row, members) = (self.rows.points.len() - self.times.len(), lines.members);
        for (input, column) in self.inputs.iter().zip(&mut self.columns) {
            let mut along: [(&[(usize, f64)], usize); 2] = [(&[(0, 1.0)], 0); 2];
            for (k, (axis, known)) in lines.grid.axes.iter().zip(&mut self.stencils).enumerate() {
                if known.len() > KEPT {
                    known.clear();
                }
                let (x, order) = (self.rows.points.x[lines.system.space[k]][row], input.order[k]);
                let stencil = known.entry((x.to_bits(), order)).or_insert_with(|| axis.derivative(x, order));
                along[k] = (stencil, axis.stride * lines.system.states.len() * members);
            }
            let [(inner, step), (outer, stride)] = along;
            for first in input.state * members..(input.state + 1) * members {
                let line = |y: &[f64]| inner.iter().map(|&(i, w)| w * y[i * step]).sum::<f64>();
                let plane = |y: &[f64]| outer.iter().map(|&(j, w)| w * line(&y[j * stride + first..])).sum::<f64>();
                column.push(weights.iter().zip(values).map(|(weight, y)| weight * plane(y)).sum());
            }
        }
        self.times = &self.times[1..];
    }
}
