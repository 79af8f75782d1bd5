//! The fields at scattered points and times.
//!
//! Summing a Fourier series at each point would cost points × modes. Instead the series is divided by the transform of
//! a Kaiser-Bessel window and put on a grid twice as fine, where the window sums a few values around each point.

use std::f64::consts::{PI, TAU};

use super::grid::{Complex, Grid};
use super::stepper::{Block, STEPS};
use crate::simulate::rows::Rows;
use crate::simulate::system::System;

/// Half the width of the window, in points. The error is about 1e-13.
const REACH: usize = 7;

/// The window's shape: its transform is negligible past this angle per point, where the first alias starts.
const SHAPE: f64 = 1.5 * PI;

/// Along one axis, the points under the window and their weights.
type Stencil = [(usize, f64); 2 * REACH];

pub(super) struct Sampler<'a> {
    /// Each field at each of the rows' points, NaN until its time is reached.
    pub fields: Vec<Vec<f64>>,
    system: &'a System<'a>,
    rows: &'a Rows,
    /// The points that have their values.
    done: usize,
    fine: Grid,
    /// For each mode, its place in the fine grid and the reciprocal of the window's transform.
    padding: Vec<(usize, f64)>,
}

impl<'a> Sampler<'a> {
    pub fn new(system: &'a System, rows: &'a Rows, grid: &Grid) -> Sampler<'a> {
        let fine = Grid::new(&grid.sizes.iter().map(|n| 2 * n).collect::<Vec<_>>(), &super::periods(system));
        let mut padding = vec![(0, 1.0); grid.modes()];
        for (axis, (harmonics, &n)) in grid.harmonics.iter().zip(&fine.sizes).enumerate() {
            let stored = if axis + 1 == fine.sizes.len() { n / 2 + 1 } else { n };
            let transforms: Vec<f64> = (0..=n / 4).map(|j| transform(TAU * j as f64 / n as f64)).collect();
            for ((place, factor), j) in padding.iter_mut().zip(harmonics) {
                *place = *place * stored + j.rem_euclid(n as isize) as usize;
                *factor /= transforms[j.unsigned_abs()];
            }
        }
        let fields = vec![vec![f64::NAN; rows.points.len()]; system.problem.fields.len()];
        Sampler { fields, system, rows, done: 0, fine, padding }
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
                let values = [self.spread(&block.at(same[0]))];
                same.iter().for_each(|_| self.gather(&values, &[1.0]));
            }
        } else {
            let values: Vec<_> = block.nodes.iter().map(|y| self.spread(y)).collect();
            times.iter().for_each(|&t| self.gather(&values, &block.weights(t)));
        }
        let axes = self.fine.sizes.len();
        let per_field = 8 * grids * self.fine.points() + times.len() * sums * (2 * REACH).pow(axes as u32);
        (self.fields.len() * per_field + 200 * axes * times.len()) as f64
    }

    /// Each field on the fine grid.
    fn spread(&mut self, y: &[Complex]) -> Vec<Vec<f64>> {
        let spread = |series: &[Complex]| {
            let (mut padded, mut values) = (vec![Complex::ZERO; self.fine.modes()], vec![0.0; self.fine.points()]);
            series.iter().zip(&self.padding).for_each(|(c, &(place, factor))| padded[place] = c * factor);
            self.fine.synthesise(&mut padded, &mut values);
            values
        };
        y.chunks(self.padding.len()).take(self.fields.len()).map(spread).collect()
    }

    /// Gives the next point its values, from a weighted sum of fields on the fine grid.
    fn gather(&mut self, values: &[Vec<Vec<f64>>], weights: &[f64]) {
        let stencil = |(&axis, &n): (&usize, &usize)| {
            let [low, high] = self.system.bounds[axis];
            stencil((self.rows.points.x[axis][self.done] - low) / (high - low) * n as f64, n)
        };
        let stencils: Vec<Stencil> = self.system.space.iter().zip(&self.fine.sizes).map(stencil).collect();
        for (field, column) in self.fields.iter_mut().enumerate() {
            let terms = values.iter().zip(weights).map(|(v, w)| w * convolve(&v[field], &stencils, &self.fine.sizes));
            column[self.done] = terms.sum();
        }
        self.done += 1;
    }
}

/// The window around `x`, on an axis of `n` points at the integers.
fn stencil(x: f64, n: usize) -> Stencil {
    let (cell, offset) = (x as usize, x.fract());
    std::array::from_fn(|k| {
        let distance = offset + (REACH - 1) as f64 - k as f64;
        let root = ((REACH * REACH) as f64 - distance * distance).max(1e-12).sqrt();
        ((cell + n + k + 1 - REACH) % n, (SHAPE * root).sinh() / (PI * root))
    })
}

/// The window's Fourier transform, I₀(REACH·√(SHAPE² - angle²)), by its power series.
fn transform(angle: f64) -> f64 {
    let quarter_square = 0.25 * (REACH * REACH) as f64 * (SHAPE * SHAPE - angle * angle);
    (1..64).rev().fold(1.0, |sum, k| 1.0 + sum * quarter_square / f64::from(k * k))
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
