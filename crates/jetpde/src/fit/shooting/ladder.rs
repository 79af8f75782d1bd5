//! Finer and finer resolutions, until the optimum no longer depends on them.

use super::covariance::Errors;
use super::descent::{Descent, Solver, Way, descend};
use super::likelihood::{Likelihood, Point};
use super::outliers::{core, inliers};
use crate::fit::tuning::misfit::DATA_ACCURACY;
use crate::fit::tuning::shooting::{
    CHEAP_WORK, DEAR_WORK, FINEST, NEGLIGIBLE, READMITTED, RIVAL_LOSS, ROUGH_CHANGE, SMALL_MISFIT,
};

const MOST_RUNGS: usize = 10;
/// The most times that outliers are set aside and the rest fitted again.
const MOST_REVISIONS: usize = 6;
/// The most times that the core of the data is fitted before that.
const MOST_CONCENTRATIONS: usize = 3;

pub(super) struct Ladder<'a, 'b> {
    /// From the one that serves the search on.
    solvers: Vec<Solver<'a, 'b>>,
    tolerance: f64,
    /// By how much the last one has changed the fitted values, as a share of their spread; and each number.
    pub change: f64,
    pub shifts: Vec<f64>,
    /// Whether that is lost in the noise.
    pub is_negligible: bool,
}

impl<'a, 'b> Ladder<'a, 'b> {
    pub fn new(first: Solver<'a, 'b>, tolerance: f64) -> Ladder<'a, 'b> {
        Ladder { solvers: vec![first], tolerance, change: 1.0, shifts: Vec::new(), is_negligible: false }
    }

    pub fn coarse(&self) -> &Solver<'a, 'b> {
        &self.solvers[0]
    }

    pub fn fine(&self) -> &Solver<'a, 'b> {
        &self.solvers[self.solvers.len() - 1]
    }

    /// The cheapest solver that is as good as the finest, for these data.
    pub fn sufficient(&self) -> &Solver<'a, 'b> {
        &self.solvers[self.solvers.len() - 1 - usize::from(self.is_negligible)]
    }

    /// Adds a solver, and gives a point of the last one on it, with how far it lies from that: as shares of the spread, and of the misfit.
    fn climb(&mut self, likelihood: &Likelihood, point: &Point) -> Option<(Point, f64, f64)> {
        let is_affordable = self.fine().control.has_deadline() || point.work() < DEAR_WORK;
        let is_allowed = is_affordable && self.solvers.len() < MOST_RUNGS && self.fine().control.stopped().is_none();
        let solver = is_allowed.then(|| self.fine().finer(&point.numbers, self.change)).flatten()?;
        let finer = solver.point(point.numbers.clone(), Some(point), false, Way::NEAR)?;
        let (before, after) = (likelihood.misfits(point), likelihood.misfits(&finer));
        let changes = |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| a - b).collect();
        let change = likelihood.rms(&before.iter().zip(&after).map(changes).collect::<Vec<_>>());
        self.solvers.push(solver);
        Some((finer, change, change / likelihood.rms(&after)))
    }

    /// Drops the solvers that are too coarse to search with, and follows an optimum to the first that is not.
    pub fn resolve_roughly(&mut self, likelihood: &Likelihood, mut descent: Descent) -> Descent {
        while let Some((finer, change, share)) = self.climb(likelihood, &descent.point) {
            if change < ROUGH_CHANGE || share < NEGLIGIBLE {
                self.solvers.truncate(1);
                break;
            }
            (self.change, _) = (change, self.solvers.remove(0));
            let next = descend(self.coarse(), &mut likelihood.clone(), finer, Way::FAR);
            descent = Descent { work: next.work + descent.work, ..next };
        }
        descent
    }

    /// Follows an optimum of the finest solver on to finer ones, for as long as that matters.
    fn refine(&mut self, likelihood: &mut Likelihood, mut descent: Descent) -> Descent {
        while let Some((finer, change, share)) = self.climb(likelihood, &descent.point) {
            let next = descend(self.fine(), likelihood, finer, Way::NEAR);
            self.shifts = next.point.numbers.iter().zip(&descent.point.numbers).map(|(a, b)| a - b).collect();
            let shift = likelihood.quadratic(&next.point).information.square(&self.shifts).sqrt();
            self.is_negligible = share < NEGLIGIBLE && shift < NEGLIGIBLE;
            let figures =
                format_args!("the values have changed by {change:.1e}, and the optimum by {shift:.1e} standard errors");
            self.fine().control.decide("solve more finely", figures);
            let is_enough = change < FINEST || (change < self.tolerance && next.point.work() > CHEAP_WORK);
            (self.change, descent) = (change, next);
            if self.is_negligible || is_enough {
                break;
            }
        }
        descent
    }

    /// From an optimum of the search to that of the whole likelihood, without its outliers. Values that are not `plausible` are out so far.
    pub fn finish(&mut self, likelihood: &mut Likelihood, rough: Descent, plausible: &[Vec<bool>]) -> Descent {
        let mut descent = descend(self.coarse(), likelihood, rough.point, Way::FAR);
        let mut plausible = plausible.to_vec();
        // A real peak may have looked like a sentinel.
        if plausible.iter().flatten().any(|is_plausible| !is_plausible) {
            let (mut all, every): (_, Vec<_>) =
                (likelihood.clone(), plausible.iter().map(|own| vec![true; own.len()]).collect());
            all.keep(every.clone());
            let trial = descend(self.coarse(), &mut all, descent.point.clone(), Way::FAR);
            let without = likelihood.rms(&all.misfits(&descent.point));
            if all.rms(&all.misfits(&trial.point)) < (READMITTED * without).max(SMALL_MISFIT) {
                likelihood.keep(every.clone());
                (descent, plausible) = (trial, every);
            }
        }
        descent = self.refine(likelihood, descent);
        let (accuracy, before) =
            (DATA_ACCURACY[usize::from(likelihood.problem.coordinates.len() > 1)], likelihood.kept.clone());
        for _ in 0..MOST_CONCENTRATIONS {
            let Some(kept) = core(likelihood, &descent.point, &plausible) else { break };
            likelihood.keep(kept);
            descent = descend(self.fine(), likelihood, descent.point, Way::NEAR);
        }
        for _ in 0..MOST_REVISIONS {
            let kept = inliers(likelihood, &descent.point, self.change.max(accuracy), &plausible);
            if kept == *likelihood.kept {
                break;
            }
            likelihood.keep(kept);
            descent = descend(self.fine(), likelihood, descent.point, Way::NEAR);
        }
        // With less noise, more may matter.
        if likelihood.kept == before { descent } else { self.refine(likelihood, descent) }
    }

    /// The `best` optimum and those of some rough `others` that are distinct and fit within the noise of the best of all.
    pub fn rivals(&self, likelihood: &Likelihood, best: Descent, others: Vec<Descent>) -> Vec<Descent> {
        let is_isolated = |likelihood: &Likelihood, descent: &Descent| {
            let errors = || Errors::at(self.fine(), likelihood, &descent.point);
            descent.is_settled && errors().is_some_and(|errors| errors.identifiable.iter().all(|own| *own))
        };
        // Along a ridge, every point is an optimum.
        let others = if others.is_empty() || is_isolated(likelihood, &best) { others } else { Vec::new() };
        let mut optima = vec![best];
        for other in others {
            let Some(point) = self.fine().point(other.point.numbers.clone(), Some(&optima[0].point), false, Way::NEAR)
            else {
                continue;
            };
            let mut own = likelihood.clone();
            let descent = descend(self.fine(), &mut own, point, Way::NEAR);
            let is_same =
                |known: &Descent| own.is_at(&known.point, &descent.point) || own.is_at(&descent.point, &known.point);
            if !optima.iter().any(is_same) && is_isolated(&own, &descent) {
                optima.push(descent);
            }
        }
        let least = optima.iter().map(|own| likelihood.profiled_loss(&own.point)).fold(f64::INFINITY, f64::min);
        let is_exact = |point: &Point| likelihood.rms(&likelihood.misfits(point)) < self.change;
        let is_beaten = |point: &Point| likelihood.profiled_loss(point) > least + RIVAL_LOSS && !is_exact(point);
        optima.retain(|own| !is_beaten(&own.point));
        optima
    }
}
