//! The moments at which callbacks may look at a fit and steer it.

use std::sync::Arc;

use rand::SeedableRng;

use super::Record;
use super::steering::Steering;
use crate::error::Result;
use crate::model::Model;
use crate::problem::Problem;
use crate::random::Rng;
use crate::sampling::uses::note_ranges;
use crate::solution::Solution;
use crate::summary::{Check, Doubt, Stop, Summary};

/// A fit between two rounds of steps, as a [`Callback`](crate::callback::Callback) sees it.
pub struct Review<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) history: &'a [Record],
    pub(crate) whole: &'a dyn Fn() -> Option<Solution>,
    pub(crate) steering: &'a mut Option<Arc<Steering>>,
    pub(crate) stop: &'a mut Option<Stop>,
    pub(crate) seconds: f64,
}

impl Review<'_> {
    /// The problem that is being fitted.
    pub fn problem(&self) -> &Problem {
        self.problem
    }

    /// The present losses and unknowns.
    pub fn record(&self) -> &Record {
        &self.history[self.history.len() - 1]
    }

    /// The records so far, thinned evenly to at most 256. The last is the present one.
    pub fn history(&self) -> &[Record] {
        self.history
    }

    /// The fit as it stands, once it has fields for every experiment. It has passed no checks, and so is not trusted.
    pub fn model(&self) -> Option<Model> {
        let mut solution = (self.whole)()?;
        note_ranges(self.problem, &mut solution, &mut Rng::seed_from_u64(0));
        let mut summary = Summary::new(Stop::Interrupted, self.seconds, self.record().estimated_error.unwrap_or(1.0));
        summary.work.steps = self.record().steps;
        summary.doubt(Doubt::Unchecked(Check::All));
        Some(Model {
            problem: self.problem.clone(),
            summary,
            solution,
            history: self.history.to_vec(),
            uncertainty: None,
        })
    }

    /// Ends the fit, with the best result so far.
    pub fn stop(&mut self) {
        self.stop.get_or_insert(Stop::Interrupted);
    }

    /// From the next round on, multiplies a part of the loss by `weight`. A part is a statement as written (spaces aside), a
    /// data file's path as written, or all `equations`, `conditions` or `data`. The verdict knows nothing of these weights.
    pub fn set_weight(&mut self, part: &str, weight: f64) -> Result<()> {
        Arc::make_mut(self.steering.get_or_insert_default()).set_weight(self.problem, part, weight)
    }

    /// From the next round on, fits the equations of an experiment, counted from 0, at these points too: a column per
    /// coordinate. They are never replaced. Points outside an equation's place do not count for it, and equations that
    /// share their place with an `integral` keep to their own points.
    pub fn add_points(&mut self, experiment: usize, points: &[Vec<f64>]) -> Result<()> {
        Arc::make_mut(self.steering.get_or_insert_default()).add_points(self.problem, experiment, points)
    }
}
