//! The fields at scattered points and times.

use super::fine::{Fine, REACH, Stencil, stencil};
use super::grid::Grid;
use super::stepper::{Block, STEPS};
use crate::simulate::rows::Rows;
use crate::simulate::system::System;

pub(super) struct Sampler<'a> {
    /// Each field at each of the rows' points, NaN until its time is reached.
    pub fields: Vec<Vec<f64>>,
    system: &'a System<'a>,
    rows: &'a Rows,
    /// The points that have their values.
    done: usize,
    fine: Fine,
}

impl<'a> Sampler<'a> {
    pub fn new(system: &'a System, rows: &'a Rows, grid: &Grid) -> Sampler<'a> {
        let fields = vec![vec![f64::NAN; rows.points.len()]; system.problem.fields.len()];
        Sampler { fields, system, rows, done: 0, fine: Fine::new(system, grid) }
    }

    /// Fills in the points up to the time `end` from a block, and returns the work that it took.
    pub fn sample(&mut self, block: &Block, end: f64) -> f64 {
        let times = &self.rows.points.x[self.system.time][self.done..];
        let times = &times[..times.partition_point(|&t| t <= end)];
        let distinct = times.chunk_by(|a, b| a == b).count();
        // Time is interpolated before the transforms or after them, whichever needs fewer.
        let (grids, sums) = if distinct <= STEPS + 1 { (distinct, 1) } else { (STEPS + 1, STEPS + 1) };
        if sums == 1 {
            for same in times.chunk_by(|a, b| a == b) {
                let values = [self.fine.spread(&block.at(same[0]))];
                same.iter().for_each(|_| self.gather(&values, &[1.0]));
            }
        } else {
            let values: Vec<_> = block.nodes.iter().map(|y| self.fine.spread(y)).collect();
            times.iter().for_each(|&t| self.gather(&values, &block.weights(t)));
        }
        let axes = self.fine.grid.sizes.len();
        let per_field = 8 * grids * self.fine.grid.points() + times.len() * sums * (2 * REACH).pow(axes as u32);
        (self.fields.len() * per_field + 200 * axes * times.len()) as f64
    }

    /// Gives the next point its values, from a weighted sum of fields on the fine grid.
    fn gather(&mut self, values: &[Vec<Vec<f64>>], weights: &[f64]) {
        let stencil = |(&axis, &n): (&usize, &usize)| {
            let [low, high] = self.system.bounds[axis];
            stencil((self.rows.points.x[axis][self.done] - low) / (high - low) * n as f64, n)
        };
        let stencils: Vec<Stencil> = self.system.space.iter().zip(&self.fine.grid.sizes).map(stencil).collect();
        for (field, column) in self.fields.iter_mut().enumerate() {
            let terms =
                values.iter().zip(weights).map(|(v, w)| w * convolve(&v[field], &stencils, &self.fine.grid.sizes));
            column[self.done] = terms.sum();
        }
        self.done += 1;
    }
}

fn convolve(values: &[f64], stencils: &[Stencil], sizes: &[usize]) -> f64 {
    match stencils {
        [] => values[0],
        [last] => last.iter().map(|&(k, weight)| weight * values[k]).sum(),
        [first, rest @ ..] => {
            let stride = values.len() / sizes[0];
            first.iter().map(|&(k, weight)| weight * convolve(&values[k * stride..][..stride], rest, &sizes[1..])).sum()
        }
    }
}
