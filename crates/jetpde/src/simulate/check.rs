//! The stepper as a second opinion on a fit.

use super::initial::Initial;
use super::refine::{End, Limits};
use super::rows::Rows;
use super::system::{System, time_axis};
use crate::options::Observer;
use crate::problem::Problem;
use crate::solution::Solution;

/// The coordinate to step along: time, or else the only one.
pub(crate) fn axis(problem: &Problem) -> Option<usize> {
    time_axis(problem).ok().or((problem.coordinates.len() == 1).then_some(0))
}

/// A stretch of an experiment to step through. Where a solution has fields, they stand in for any conditions that are missing.
pub(crate) struct Trip<'a> {
    pub problem: &'a Problem,
    pub solution: &'a Solution,
    pub experiment: usize,
    pub span: [f64; 2],
    /// Whether to start from the fitted fields even where there are initial conditions.
    pub starts_fitted: bool,
    pub tolerance: f64,
    /// The limit on work, in about nanoseconds.
    pub work: f64,
}

pub(crate) struct Stepped {
    /// A column per field; NaN past the time reached.
    pub fields: Vec<Vec<f64>>,
    /// Their estimated relative error; 1 where there is no telling.
    pub error: f64,
    pub is_complete: bool,
    /// When the solution blows up.
    pub blow_up: Option<f64>,
    pub work: f64,
}

impl Trip<'_> {
    /// The fields at some points of the stretch. `None` where the problem cannot be stepped.
    pub fn step(&self, at: &[Vec<f64>], observer: Observer) -> Option<Stepped> {
        let system = System::along(self.problem, self.solution, self.experiment, axis(self.problem)?).ok()?;
        let is_stated = !self.starts_fitted && self.span[0] == system.start;
        let system = System { start: self.span[0], ..system };
        let stated = is_stated.then(|| Initial::stated(&system).ok()).flatten();
        let initial = stated.or_else(|| system.is_fitted().then(|| Initial::fitted(&system)))?;
        let rows = Rows::new(&system, at, self.span[1]).ok()?;
        let limits = Limits {
            tolerance: self.tolerance,
            deadline: None,
            work: self.work,
            rough_work: self.work,
            records: false,
        };
        let outcome = super::solve(&system, &initial, &rows, &limits, observer).ok()?;
        Some(Stepped {
            fields: outcome.run.fields.iter().map(|values| rows.as_asked(values)).collect(),
            error: outcome.error(),
            is_complete: outcome.run.end == End::Complete,
            blow_up: (outcome.run.end == End::BlowUp).then_some(outcome.run.reached),
            work: outcome.work,
        })
    }
}
