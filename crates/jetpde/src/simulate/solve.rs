//! The stepper as a way to solve a problem: its result is polynomial patches over the whole range of time.

use super::initial::Initial;
use super::refine::{End, Limits};
use super::rows::Rows;
use super::system::System;
use super::{patches, verdict};
use crate::error::Result;
use crate::options::Observer;
use crate::points::Points;
use crate::polynomial::{Goal, Listener, Outcome};
use crate::problem::{Problem, field_calls};
use crate::solution::{Piecewise, Solution};
use crate::summary::{Doubt, Obstacle, Stop};

/// Whether a problem is like a beam's: of the second order in time, and above that in space, with sides. Differences there give its shortest
/// waves a growth that nothing damps, which any start but a smooth one sets off.
pub(crate) fn rings(problem: &Problem) -> bool {
    let calls: Vec<_> = problem.experiments[0].equations.iter().flat_map(|own| field_calls(&own.residual())).collect();
    let exceeds = |axis: usize, order: u8| calls.iter().any(|(_, call)| call.order[axis] > order);
    let is_stiff = |axis: usize| !problem.coordinates[axis].periodic && exceeds(axis, 2);
    problem.time().is_some_and(|time| exceeds(time, 1)) && problem.space().into_iter().any(is_stiff)
}

/// An experiment to step from its initial values.
pub(crate) struct Job<'a> {
    pub problem: &'a Problem,
    pub solution: &'a Solution,
    pub experiment: usize,
    /// Where errors are measured.
    pub probes: &'a Points,
}

pub(crate) struct OnGrids {
    /// NaN past the time reached.
    pub fields: Piecewise,
    pub error: f64,
    pub stop: Stop,
    pub doubt: Option<Doubt>,
    pub warnings: Vec<String>,
    /// About the nanoseconds that it took.
    pub work: f64,
}

impl Job<'_> {
    /// With the methods for boxes. `work` is about the nanoseconds that they may take.
    pub fn on_grids(&self, tolerance: f64, work: [f64; 2], observer: Observer) -> Result<OnGrids> {
        let system =
            System::along(self.problem, self.solution, self.experiment, super::system::time_axis(self.problem)?)?;
        let (initial, end) = (Initial::stated(&system)?, system.bounds[system.time][1]);
        let mut at = self.probes.x.clone();
        at[system.time][0] = end;
        let rows = Rows::new(&system, &at, end)?;
        let limits = Limits { tolerance, deadline: None, work: work[0], rough_work: work[1], records: true };
        let mut outcome = super::solve(&system, &initial, &rows, &limits, observer)?;
        let mut patches = std::mem::take(&mut outcome.run.patches);
        patches.extend((outcome.run.end != End::Complete).then(|| system.unreached([outcome.run.reached, end])));
        Ok(OnGrids {
            fields: Piecewise::new(system.bounds.len(), patches),
            error: outcome.error(),
            stop: outcome.stop,
            doubt: verdict::doubt(&system, &outcome),
            warnings: outcome.run.warnings,
            work: outcome.work,
        })
    }

    /// With the doubt of a solution that ends early.
    pub fn on_patches(&self, goal: Goal, listener: &dyn Listener) -> Result<(Outcome, Option<Doubt>)> {
        let system = System::without_rates(
            self.problem,
            self.solution,
            self.experiment,
            super::system::time_axis(self.problem)?,
        )?;
        let [start, end] = system.bounds[system.time];
        let outcome = patches::solve(&system, end, self.probes, goal, listener)?;
        let reached = self.problem.spell([(system.time, start + outcome.reached * (end - start))]);
        let doubt = match outcome.is_dead_end {
            true => Some(Doubt::BlowUp { reached, is_learned: false }),
            false => (outcome.reached < 1.0).then_some(Doubt::Unfinished { reached, obstacle: Obstacle::Stiff }),
        };
        Ok((outcome, doubt))
    }
}
