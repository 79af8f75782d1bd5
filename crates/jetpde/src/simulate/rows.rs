//! The points at which the fields are wanted.

use super::system::System;
use crate::error::{Error, Result};
use crate::points::Points;

/// A row may lie outside the range of a coordinate by this part of it.
const SLACK: f64 = 1e-6;

/// Resolutions are also compared at this many times and places of the simulation's own, as the rows may be few.
const PROBES: [usize; 2] = [16, 32];

/// The rows inside the domain and the probes, in order of time.
pub(super) struct Rows {
    /// Periodic coordinates are wrapped.
    pub points: Points,
    /// For each point, the row that asked for it; none for a probe.
    pub origins: Vec<Option<usize>>,
    /// The last time that is needed.
    pub end: f64,
    /// The stretches of time until then, within which nothing jumps.
    pub stretches: Vec<[f64; 2]>,
    asked: usize,
}

impl Rows {
    pub fn new(system: &System, at: &[Vec<f64>], end: f64) -> Result<Rows> {
        Rows::with(system, at, end, probes)
    }

    /// With no probes.
    pub fn alone(system: &System, at: &[Vec<f64>], end: f64) -> Result<Rows> {
        Rows::with(system, at, end, |_, _| Points::default())
    }

    fn with(system: &System, at: &[Vec<f64>], end: f64, probes: fn(&System, f64) -> Points) -> Result<Rows> {
        let (time, start, asked) = (system.time, system.start, at.first().map_or(0, Vec::len));
        if at.len() != system.bounds.len() || at.iter().any(|column| column.len() != asked) {
            let names: Vec<_> = (0..system.bounds.len()).map(|axis| system.name(axis)).collect();
            let names = names.join(", ");
            return Err(Error::Input(format!("the points need a column for each of {names}, all of one length")));
        }
        let range = |axis: usize| if axis == time { [start, end] } else { system.bounds[axis] };
        let holds = |axis: usize, x: f64| {
            let [low, high] = range(axis);
            let slack = SLACK * (high - low);
            x.is_finite() && (system.is_periodic(axis) || (low - slack..=high + slack).contains(&x))
        };
        let inside =
            |&row: &usize| at.iter().enumerate().all(|(axis, x)| holds(axis, x[row])) && is_in_shape(system, at, row);
        let kept: Vec<usize> = (0..asked).filter(inside).collect();
        let place = |axis, x: f64| match system.is_periodic(axis) {
            true => system.solution.wrap(system.index, axis, x),
            false => x.clamp(range(axis)[0], range(axis)[1]),
        };
        let column = |(axis, x): (usize, &Vec<f64>)| kept.iter().map(|&row| place(axis, x[row])).collect();
        let mut points = Points::new(at.iter().enumerate().map(column).collect());
        let end = points.x[time].iter().copied().filter(|&t| t > start).reduce(f64::max).unwrap_or(end);
        points.append(&probes(system, end));

        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| points.x[time][a].total_cmp(&points.x[time][b]));
        let origins = order.iter().map(|&index| kept.get(index).copied()).collect();
        Ok(Rows { points: points.select(&order), origins, end, stretches: system.stretches(end), asked })
    }

    pub fn outside(&self) -> usize {
        self.asked - self.origins.iter().flatten().count()
    }

    /// Values at the points, in the order of the rows that asked for them.
    pub fn as_asked(&self, values: &[f64]) -> Vec<f64> {
        let mut column = vec![f64::NAN; self.asked];
        for (row, &value) in self.origins.iter().zip(values).filter_map(|(row, value)| row.zip(Some(value))) {
            column[row] = value;
        }
        column
    }
}

/// Kronecker sequences: multiples of irrational numbers fall in step with no grid and no period.
fn probes(system: &System, end: f64) -> Points {
    let [times, places] = if system.space.is_empty() { [PROBES[0], 1] } else { PROBES };
    let coordinate = |axis: usize, k: usize| {
        let ([low, high], k) = match axis == system.time {
            true => ([system.start, end], k / places),
            false => (system.bounds[axis], k),
        };
        let stride = 2f64.powf(1.0 / (axis + 2) as f64);
        low + (high - low) * ((k + 1) as f64 * stride).fract()
    };
    let column = |axis| (0..times * places).map(|k| coordinate(axis, k)).collect();
    Points::new((0..system.bounds.len()).map(column).collect())
}

/// A regular grid that is fine enough to plot and small enough to write.
pub(super) fn regular(system: &System, end: f64) -> Vec<Vec<f64>> {
    let (intervals, side) = match system.space.len() {
        0 => (1000, 1),
        1 => (100, 256),
        2 => (20, 64),
        3 => (10, 24),
        _ => (1, 1),
    };
    let ticks = |axis: usize| match axis == system.time {
        true => spaced([system.start, end], intervals).chain([end]).collect(),
        false if system.is_periodic(axis) => spaced(system.bounds[axis], side).collect(),
        false => spaced(system.bounds[axis], side).chain([system.bounds[axis][1]]).collect(),
    };
    let grid = Points::new(product(&(0..system.bounds.len()).map(ticks).collect::<Vec<_>>()));
    grid.select(&(0..grid.len()).filter(|&row| is_in_shape(system, &grid.x, row)).collect::<Vec<_>>()).x
}

fn is_in_shape(system: &System, x: &[Vec<f64>], row: usize) -> bool {
    let experiment = system.experiment();
    experiment.shape.is_none() || experiment.contains(&system.space, &x.iter().map(|x| x[row]).collect::<Vec<_>>())
}

/// `count` equally spaced values in [low, high).
pub(super) fn spaced([low, high]: [f64; 2], count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |k| low + (high - low) * k as f64 / count as f64)
}

/// Every combination of ticks, as a column per axis. The last axis varies fastest.
pub(super) fn product<T: Copy>(ticks: &[Vec<T>]) -> Vec<Vec<T>> {
    let count: usize = ticks.iter().map(Vec::len).product();
    let column = |axis: usize| {
        let stride: usize = ticks[axis + 1..].iter().map(Vec::len).product();
        (0..count).map(|k| ticks[axis][k / stride % ticks[axis].len()]).collect()
    };
    (0..ticks.len()).map(column).collect()
}
