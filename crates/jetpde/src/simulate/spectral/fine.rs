//! A grid from which a Fourier series can be read anywhere.
//!
//! Summing a Fourier series at each point would cost points × modes. Instead the series is divided by the transform of
//! a Kaiser-Bessel window and put on a grid twice as fine, where the window sums a few values around each point.

use std::f64::consts::{PI, TAU};

use super::grid::{Complex, Grid};
use crate::simulate::system::System;

/// Half the width of the window, in points. The error is about 1e-13.
pub(super) const REACH: usize = 7;

/// The window's shape: its transform is negligible past this angle per point, where the first alias starts.
const SHAPE: f64 = 1.5 * PI;

/// Along one axis, the points under the window and their weights.
pub(super) type Stencil = [(usize, f64); 2 * REACH];

pub(super) struct Fine {
    pub grid: Grid,
    /// For each mode, its place in the fine grid and the reciprocal of the window's transform.
    padding: Vec<(usize, f64)>,
    fields: usize,
}

impl Fine {
    pub fn new(system: &System, grid: &Grid) -> Fine {
        let fine = Grid::new(&grid.sizes.iter().map(|n| 2 * n).collect::<Vec<_>>(), &super::periods(system));
        let mut padding: Vec<(usize, f64)> = fine.places_of(grid).into_iter().map(|place| (place, 1.0)).collect();
        for (harmonics, &n) in grid.harmonics.iter().zip(&fine.sizes) {
            let transforms: Vec<f64> = (0..=n / 4).map(|j| transform(TAU * j as f64 / n as f64)).collect();
            padding.iter_mut().zip(harmonics).for_each(|((_, factor), j)| *factor /= transforms[j.unsigned_abs()]);
        }
        Fine { grid: fine, padding, fields: system.problem.fields.len() }
    }

    /// Each field on the fine grid.
    pub fn spread(&mut self, y: &[Complex]) -> Vec<Vec<f64>> {
        let spread = |series: &[Complex]| {
            let (mut padded, mut values) = (vec![Complex::ZERO; self.grid.modes()], vec![0.0; self.grid.points()]);
            series.iter().zip(&self.padding).for_each(|(c, &(place, factor))| padded[place] = c * factor);
            self.grid.synthesise(&mut padded, &mut values);
            values
        };
        y.chunks(self.padding.len()).take(self.fields).map(spread).collect()
    }
}

/// The window around `x`, on an axis of `n` points at the integers.
pub(super) fn stencil(x: f64, n: usize) -> Stencil {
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
