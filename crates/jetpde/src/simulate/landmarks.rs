//! What the steps and the grids must not pass over.

use jetpde_expr::Expr;

use super::system::System;
use crate::error::Result;
use crate::function::landmarks::Landmarks;
use crate::sampling::pulses::bounds_of;

/// A first grid has at least so many points across the box of a pulse.
const POINTS: f64 = 8.0;
/// Times that differ by less than this share of their size are one.
const ROUNDING: f64 = 1e-13;

impl System<'_> {
    /// Those of the equations, and of the conditions on their places, until a time.
    fn landmarks(&self, end: f64) -> impl Iterator<Item = (Landmarks, Vec<[f64; 2]>)> {
        self.experiment().statements().map(move |statement| {
            let mut domain = self.bounds.to_vec();
            domain[self.time] = [self.start, end];
            let bounds = bounds_of(statement, &domain);
            let residual = self.solution.with_numbers(&statement.residual());
            let parts: Vec<Expr> = statement.filter.iter().cloned().chain([residual]).collect();
            (self.solution.landmarks(&parts, &bounds), bounds)
        })
    }

    /// The stretches of time up to `end`, between jumps, the ends of pulses and the rough rows of tables. No step spans two.
    pub fn stretches(&self, end: f64) -> Vec<[f64; 2]> {
        let breaks =
            self.landmarks(end).flat_map(|(own, _)| [own.breaks(self.time), own.rows[self.time].clone()].concat());
        let rounding = ROUNDING * end.abs().max(self.start.abs());
        let mut times: Vec<f64> = breaks.filter(|&t| self.start + rounding < t && t < end - rounding).collect();
        times.extend([self.start, end]);
        times.sort_by(f64::total_cmp);
        times.dedup_by(|later, earlier| *later - *earlier < rounding && *later != end);
        times.windows(2).map(|ends| [ends[0], ends[1]]).collect()
    }

    /// Along each space coordinate, the intervals that it takes to see every pulse. More than `most` are refused.
    pub fn intervals_for_pulses(&self, end: f64, most: usize) -> Result<Vec<usize>> {
        let mut intervals = vec![0; self.space.len()];
        for (statement, (landmarks, bounds)) in self.experiment().statements().zip(self.landmarks(end)) {
            for pulse in landmarks.slabs(&bounds).iter().chain(&landmarks.pulses) {
                for (count, &axis) in intervals.iter_mut().zip(&self.space) {
                    *count = (*count).max((POINTS / pulse.shares[axis]) as usize);
                    if *count > most {
                        let place = self.problem.spell([(axis, pulse.bounds[axis][0].midpoint(pulse.bounds[axis][1]))]);
                        let message =
                            format!("this has a feature near {place} that is too narrow for the grids of `simulate`");
                        return Err(self.problem.error(
                            statement.span.clone(),
                            &message,
                            Some("widen it, or shorten the domain"),
                        ));
                    }
                }
            }
        }
        Ok(intervals)
    }
}
