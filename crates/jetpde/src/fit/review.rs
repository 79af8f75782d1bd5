//! The moments at which callbacks may look at a fit and steer it, and the history that those leave.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::SeedableRng;

use super::rule::Kind;
use super::steering::Steering;
use super::task::Task;
use super::windows::March;
use super::{Rng, unknowns};
use crate::callback::Record;
use crate::error::Result;
use crate::model::Model;
use crate::options::Progress;
use crate::problem::Problem;
use crate::solution::Solution;
use crate::statistics::rms;
use crate::summary::{Stop, Summary};

/// The most records that a history holds.
const LONGEST: usize = 256;

/// What a fit puts up for review.
pub(super) struct Standing<'a> {
    pub tasks: &'a [&'a Task],
    pub residual: f64,
    pub misfit: Option<f64>,
    /// Fields over the whole domain, if there are any yet.
    pub whole: &'a dyn Fn() -> Option<Solution>,
}

impl Standing<'_> {
    pub fn record(&self, progress: &Progress) -> Record {
        let finite = |value: f64| if value.is_finite() { value } else { f64::MAX };
        let mut misfits: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for term in self.tasks.iter().flat_map(|task| &task.terms).filter(|term| !term.is_data()) {
            let name = if term.rule.kind == Kind::Tie { "ties".into() } else { term.rule.labels.join("; ") };
            misfits.entry(name).or_default().push(term.misfit);
        }
        Record {
            stage: progress.stage.clone(),
            steps: progress.steps,
            residual: finite(self.residual),
            residuals: misfits.into_iter().map(|(name, misfits)| (name, finite(rms(misfits)))).collect(),
            misfit: self.misfit.map(finite),
            estimated_error: progress.estimated_error.map(finite),
            unknowns: self.tasks[0].solution.numbers.iter().copied().map(finite).collect(),
        }
    }
}

/// Every 2^`halvings`-th record, and the latest.
#[derive(Default)]
pub(super) struct Chronicle {
    pub records: Vec<Record>,
    count: usize,
    halvings: u32,
}

impl Chronicle {
    pub fn push(&mut self, record: Record) {
        self.records.truncate(self.count.div_ceil(1 << self.halvings));
        if self.records.len() == LONGEST {
            self.records = std::mem::take(&mut self.records).into_iter().step_by(2).collect();
            self.halvings += 1;
        }
        self.records.push(record);
        self.count += 1;
    }
}

/// A fit between two rounds of steps, as a [`Callback`](crate::callback::Callback) sees it.
pub struct Review<'a> {
    pub(super) problem: &'a Problem,
    pub(super) history: &'a [Record],
    pub(super) whole: &'a dyn Fn() -> Option<Solution>,
    pub(super) steering: &'a mut Option<Arc<Steering>>,
    pub(super) stop: &'a mut Option<Stop>,
    pub(super) seconds: f64,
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
        unknowns::note_ranges(self.problem, &mut solution, &mut Rng::seed_from_u64(0));
        let mut summary = Summary::new(Stop::Interrupted, self.seconds, self.record().estimated_error.unwrap_or(1.0));
        summary.work.steps = self.record().steps;
        summary.doubt("this is a checkpoint of an unfinished fit: finish it with --resume".into());
        Some(Model { problem: self.problem.clone(), summary, solution, history: self.history.to_vec() })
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

impl March<'_, '_> {
    /// Puts the windows so far up for review.
    pub(super) fn review(&self) {
        let tasks: Vec<&Task> = self.windows.iter().map(|window| &window.learner.task).collect();
        let whole = || self.completed();
        self.fit.control.review(Standing { tasks: &tasks, residual: self.residual(), misfit: None, whole: &whole });
    }

    /// The solution, with the last window held to the end of time, once the last experiment has begun.
    fn completed(&self) -> Option<Solution> {
        let (last, mut solution) = (self.windows.last()?.patches(), self.solution());
        let experiment = self.fit.problem.experiments.len() - 1;
        last.iter().find(|patch| patch.experiment == experiment)?;
        if let Some(time) = self.time {
            let span = [last[0].region.bounds[time][1], solution.territories[experiment].bounds[time][1]];
            solution.patches.extend(last.iter().filter(|_| span[0] < span[1]).map(|patch| patch.held(time, span)));
        }
        Some(solution)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_history_stays_short_and_even_and_ends_at_the_present() {
        let mut chronicle = Chronicle::default();
        for steps in 0..3000 {
            let (stage, residuals, unknowns) = Default::default();
            chronicle.push(Record {
                stage,
                steps,
                residual: 0.0,
                residuals,
                misfit: None,
                estimated_error: None,
                unknowns,
            });
            let (last, earlier) = chronicle.records.split_last().unwrap();
            assert!(last.steps == steps && (steps.min(LONGEST / 2)..LONGEST).contains(&earlier.len()));
            assert!(earlier.iter().enumerate().all(|(k, record)| record.steps == k << chronicle.halvings));
        }
    }
}
