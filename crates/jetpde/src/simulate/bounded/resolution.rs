//! How fine a grid and its steps are: at first, and after each refinement.

use super::grid::{Axis, Grid};
use crate::error::Result;
use crate::points::Points;
use crate::simulate::initial::Initial;
use crate::simulate::refine::difference;
use crate::simulate::system::{Input, System, refusal};

/// For one and two space coordinates, the intervals along each: the fewest, the most for a first run, and those on which
/// the initial values are inspected.
const INTERVALS: [[usize; 3]; 2] = [[24, 512, 4096], [14, 64, 256]];

/// The most entries of y, and of the banded factors, which bounds the memory at about a gigabyte.
pub(super) const MOST_ENTRIES: [usize; 2] = [1 << 18, 1 << 24];

/// The relative error that a step may add: in the first run, and at the least.
const ALLOWED: [f64; 2] = [3e-5, 1e-11];

#[derive(Clone)]
pub(super) struct Resolution {
    pub intervals: Vec<usize>,
    /// The relative error that a step may add.
    pub allowed: f64,
    /// A bound on the steps. It is below the longest of the last run, or else the two could share their error.
    pub longest: f64,
    /// The fewest steps in a stretch of time. They grow too, for the same reason.
    pub fewest_steps: f64,
}

impl Resolution {
    /// One that sees the initial values and every pulse until `end`.
    pub fn first(system: &System, initial: &Initial, end: f64) -> Result<Resolution> {
        let (problem, axes) = (system.problem, system.space.len());
        let refuse = |message: &str| Err(refusal(problem, system.experiment().equations.first(), message));
        let Some(&[fewest, most, inspected]) = INTERVALS.get(axes.max(1) - 1) else {
            return refuse(&format!(
                "`simulate` takes at most 2 space coordinates unless all are periodic, not {axes}"
            ));
        };
        if !system.inertia.is_empty() {
            return refuse("`simulate` takes a space derivative of the highest time derivative only in periodic space");
        }
        if system.inputs.iter().any(|input| input.order.iter().any(|&order| order > 6)) {
            return refuse("`simulate` takes a derivative above the sixth only in periodic space");
        }
        // Two coarse grids could both miss a narrow peak, and agree.
        let values = |intervals: &[usize]| {
            let grid = Grid::new(system, intervals);
            let mut points = Points::new(grid.places(system, &(0..grid.nodes).collect::<Vec<_>>()));
            points.set_unknowns(&[system.varied.iter().map(|&number| system.solution.numbers[number]).collect()]);
            initial.at(system, &points).map(|states| (states, grid))
        };
        let mut intervals = system.intervals_for_pulses(end, inspected)?;
        intervals.iter_mut().for_each(|count| *count = fewest.max(*count));
        // Stated values have no narrow peaks but those pulses.
        let inspected = if system.is_fitted() {
            inspected
        } else {
            inspected.min(most.max(4 * intervals.iter().max().unwrap_or(&0)))
        };
        let (truth, fine) = values(&vec![inspected; axes])?;
        for (axis, intervals) in intervals.iter_mut().enumerate() {
            while *intervals < most {
                let mut trial = vec![inspected; axes];
                trial[axis] = *intervals;
                let (states, grid) = values(&trial)?;
                if difference(&truth, &spread(&states, &grid, &fine, axis)) < 1e-3 {
                    break;
                }
                *intervals = (*intervals * 5 / 4).min(most);
            }
        }
        Ok(Resolution { intervals, allowed: ALLOWED[0], longest: (end - system.start) / 24.0, fewest_steps: 2.0 })
    }

    /// After a run that lay so far from the one before. Says how many times more work a run will be, unless it would be too large.
    pub fn refine(&mut self, system: &System, change: f64) -> Option<f64> {
        // Steps need not be far more accurate than the grid.
        self.allowed = (3e-4 * change).clamp(self.allowed / 100.0, self.allowed / 6.0).max(ALLOWED[1]);
        self.fewest_steps *= 1.3;
        let axes = self.intervals.len();
        let ratio: f64 = if axes == 1 { 1.6 } else { 1.35 };
        self.intervals.iter_mut().for_each(|n| *n = (*n as f64 * ratio).ceil() as usize);
        // Nor can they be more accurate than the rounding in the highest difference.
        let gain =
            |input: &Input| input.order.iter().zip(&self.intervals).map(|(&p, &n)| (n as f64).powi(p.into())).product();
        let gain = system.inputs.iter().map(gain).fold(0.0, f64::max);
        self.allowed = self.allowed.max(0.1 * f64::EPSILON * gain).min(ALLOWED[0]);
        let entries = self.intervals.iter().product::<usize>() * system.states.len();
        (entries <= MOST_ENTRIES[0]).then_some(ratio.powi(axes as i32) * 1.6)
    }
}

/// Values on a grid, interpolated to one that differs from it along one axis.
fn spread(states: &[Vec<f64>], from: &Grid, to: &Grid, axis: usize) -> Vec<Vec<f64>> {
    let stencils: Vec<_> = to.axes[axis].ticks.iter().map(|&x| from.axes[axis].interpolation(x)).collect();
    let at = |values: &[f64], node: usize| {
        let others = from.axes.iter().zip(&to.axes).enumerate().filter(|(k, _)| *k != axis);
        let line: usize = others.map(|(_, (from, to)): (usize, (&Axis, &Axis))| from.stride * to.tick(node)).sum();
        stencils[to.axes[axis].tick(node)].iter().map(|&(k, w)| w * values[line + k * from.axes[axis].stride]).sum()
    };
    states.iter().map(|values| (0..to.nodes).map(|node| at(values, node)).collect()).collect()
}
