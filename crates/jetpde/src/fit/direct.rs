//! The methods that need no networks, for problems without data or unknowns: time stepping, and polynomial patches.

use std::fmt::Arguments;
use std::sync::Arc;

use super::assess::found::{Found, Second};
use super::assess::verdict::assess;
use super::context::Fit;
use super::monitor::history::Standing;
use super::tuning::direct::{FAIR_ERROR, GRID_WORK, PATCH_WORK};
use crate::engine::Program;
use crate::error::{Error, Result};
use crate::options::Progress;
use crate::polynomial::{Form, Goal, Listener, Outcome, Steady, adapt};
use crate::problem::{Experiment, Problem};
use crate::simulate::solve::{Job, OnGrids, rings};
use crate::solution::{Piecewise, Solution};
use crate::summary::{Doubt, Method, Obstacle, Stop};

#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// Time steps on a grid.
    Grids,
    /// Time steps on polynomial patches.
    SteppedPatches,
    /// Polynomial patches in all coordinates.
    Patches,
}

/// One experiment, solved.
struct Part {
    fields: Arc<Piecewise>,
    error: f64,
    stop: Stop,
    obstacle: Obstacle,
    doubts: Vec<Doubt>,
    warnings: Vec<String>,
}

/// Why these methods do not apply to a problem, if they do not.
pub(super) fn objection(problem: &Problem) -> Option<&'static str> {
    if problem.expert.is_some() {
        Some("[network], [training] or [sampling]")
    } else if problem.experiments.iter().any(Experiment::has_data) {
        Some("data to fit")
    } else {
        (!problem.numbers.is_empty() || problem.hides_law()).then_some("unknowns")
    }
}

/// Whether a result leaves nothing for another method to try.
pub(super) fn is_final(fit: &Fit, found: &Found) -> bool {
    let verdict = assess(fit.problem, found);
    let is_definite = |doubt: &Doubt| matches!(doubt, Doubt::NotUnique | Doubt::BlowUp { .. } | Doubt::Shock { .. });
    let is_good = found.stop == Stop::Converged || verdict.error < FAIR_ERROR;
    let has_ended = matches!(found.obstacle, Obstacle::Fold(_)) || verdict.doubts.iter().any(is_definite);
    fit.control.stopped().is_some() || has_ended || (is_good && found.doubts.is_empty())
}

/// The one with fewer doubts, or else with the smaller error.
pub(super) fn better(problem: &Problem, earlier: Option<Found>, later: Found) -> Found {
    let rank = |found: &Found| {
        let verdict = assess(problem, found);
        (!verdict.doubts.is_empty(), verdict.error)
    };
    earlier.filter(|earlier| rank(earlier) < rank(&later)).unwrap_or(later)
}

/// The best result of the methods that apply, which are tried in turn. One that the user has chosen must apply.
pub(super) fn solve(fit: &Fit, chosen: Option<Method>) -> Result<Option<Found>> {
    let routes: &[Route] = match (chosen, objection(fit.problem)) {
        (Some(Method::Network), _) | (None, Some(_)) => &[],
        (Some(method), Some(what)) => {
            return Err(Error::Input(format!(
                "the method `{method}` takes no problem with {what}: use `auto` or `network`"
            )));
        }
        (Some(Method::Step), _) if rings(fit.problem) => &[Route::SteppedPatches, Route::Grids],
        (None, None) if rings(fit.problem) => &[Route::SteppedPatches, Route::Grids, Route::Patches],
        (Some(Method::Step), _) => &[Route::Grids, Route::SteppedPatches],
        (Some(Method::Polynomial), _) if fit.problem.coordinates.len() > 2 => &[Route::SteppedPatches, Route::Patches],
        (Some(Method::Polynomial), _) => &[Route::Patches],
        (None, None) => &[Route::Grids, Route::SteppedPatches, Route::Patches],
    };
    let (mut best, mut refusal, mut has_stepped) = (None, None, false);
    for &route in routes {
        // With all of time at once, patches do no better than steps have.
        if route == Route::Patches && has_stepped {
            break;
        }
        match route.solve(fit) {
            Ok(Some(found)) if is_final(fit, &found) => return Ok(Some(better(fit.problem, best, found))),
            Ok(Some(found)) => {
                fit.control.decide("try another method", format_args!("the error is about {:.1e}", found.estimate));
                (best, has_stepped) = (Some(better(fit.problem, best, found)), true);
            }
            Ok(None) => has_stepped = true,
            Err(error) => {
                refusal =
                    if route == Route::SteppedPatches && fit.problem.space().is_empty() { refusal } else { Some(error) }
            }
        }
    }
    match (chosen, best, refusal) {
        (Some(_), None, Some(refusal)) if !has_stepped => Err(refusal),
        (_, best, _) => Ok(best),
    }
}

impl Route {
    /// `None` where it has found no fields at all, or a callback wants to steer networks.
    fn solve(self, fit: &Fit) -> Result<Option<Found>> {
        let mut parts = Vec::new();
        for experiment in 0..fit.problem.experiments.len() {
            let Some(part) = self.part(fit, experiment, &parts)? else { return Ok(None) };
            parts.push(part);
        }
        let worst = parts.iter().max_by(|a, b| a.error.total_cmp(&b.error)).expect("a problem has an experiment");
        let solution =
            Solution { polynomials: parts.iter().map(|part| part.fields.clone()).collect(), ..fit.start.clone() };
        let mut found = Found::new(
            solution,
            fit.control.stopped().filter(|_| worst.stop != Stop::Converged).unwrap_or(worst.stop),
            worst.error,
        );
        found.method = if self == Route::Patches { Method::Polynomial } else { Method::Step };
        found.obstacle = worst.obstacle.clone();
        // Each error is the distance to another solution, and each route has made sure that there is only one.
        found.second = Some(Second { error: 0.0, is_stepped: false });
        found.is_unique = Some(true);
        for part in parts {
            found.doubts.extend(part.doubts);
            found.warnings.extend(part.warnings);
        }
        Ok((fit.control.steering().is_none() && keeps_bounds(fit, &found)).then_some(found))
    }

    fn part(self, fit: &Fit, experiment: usize, earlier: &[Part]) -> Result<Option<Part>> {
        let job = Job { problem: fit.problem, solution: &fit.start, experiment, probes: &fit.norm.points[experiment] };
        let (tolerance, allowance) =
            (fit.tolerance.unwrap_or(0.0), if fit.control.has_deadline() { f64::INFINITY } else { 1.0 });
        let (goal, follower) = (Goal { tolerance, work: allowance * PATCH_WORK }, Follower { fit, earlier });
        let (outcome, doubt) = match self {
            Route::Grids => {
                let (mut seen, mut stage) = (0, String::new());
                let mut observer = |progress: &Progress| {
                    fit.control.count(progress.steps - std::mem::replace(&mut seen, progress.steps), 0);
                    if std::mem::replace(&mut stage, progress.stage.clone()) != progress.stage {
                        let reason =
                            progress.estimated_error.map(|error| format!("the last two runs differ by {error:.1e}"));
                        fit.control.decide(
                            format_args!("go on {stage}"),
                            reason.as_deref().unwrap_or("it takes two runs to compare"),
                        );
                    }
                    fit.control.report(|own| {
                        own.stage.clone_from(&progress.stage);
                        own.estimated_error = progress.estimated_error;
                    })
                };
                let OnGrids { fields, error, stop, doubt, warnings } =
                    job.on_grids(tolerance, GRID_WORK.map(|work| allowance * work), &mut observer)?;
                let fields = Arc::new(fields);
                follower.review(&fields, error, error);
                let doubts = doubt.map(|doubt| doubt.stopped_by(fit.control.stopped())).into_iter().collect();
                return Ok(Some(Part { fields, error, stop, obstacle: Obstacle::Resolution, doubts, warnings }));
            }
            Route::SteppedPatches => job.on_patches(goal, &follower)?,
            Route::Patches => {
                let form = Form::read(fit.problem, &fit.start, experiment, None)?;
                (adapt(&form, &mut Steady::new(fit.earlier_fields), job.probes, goal, &follower)?, None)
            }
        };
        let (obstacle, doubts) = (outcome.obstacle(fit.problem), doubt.or(outcome.doubt()).into_iter().collect());
        let Outcome { fields, error, stop, .. } = outcome;
        Ok(fields.map(|fields| Part { fields, error, stop, obstacle, doubts, warnings: Vec::new() }))
    }
}

/// Whether the fields keep to the bounds of their guesses. If not, they are another branch than the one that was asked for.
fn keeps_bounds(fit: &Fit, found: &Found) -> bool {
    let bounded =
        fit.problem.guesses.iter().enumerate().filter(|(_, guess)| guess.min.is_finite() || guess.max.is_finite());
    bounded.into_iter().all(|(field, guess)| {
        let program = Program::compile(&[fit.problem.field(field)], &found.solution);
        let values = fit
            .norm
            .points
            .iter()
            .enumerate()
            .flat_map(|(index, points)| program.evaluate(&found.solution, index, points).swap_remove(0));
        let [least, most] = crate::statistics::range(&values.collect::<Vec<_>>());
        let margin = 10.0 * found.estimate * (most - least);
        guess.min - margin <= least && most <= guess.max + margin
    })
}

/// Passes the progress of one experiment on to the callbacks.
struct Follower<'a, 'b> {
    fit: &'a Fit<'b>,
    earlier: &'a [Part],
}

impl Listener for Follower<'_, '_> {
    fn advance(&self, steps: usize, factorisations: usize) -> Option<Stop> {
        let control = &self.fit.control;
        control.count(steps, factorisations);
        control.stage("solving on polynomial patches");
        control.stopped().or(control.steering().map(|_| Stop::Stalled))
    }

    fn decide(&self, action: Arguments, reason: Arguments) {
        self.fit.control.decide(action, reason);
    }

    fn review(&self, fields: &Arc<Piecewise>, residual: f64, error: f64) {
        let polynomials = self.earlier.iter().map(|part| &part.fields).chain([fields]);
        let is_whole = self.earlier.len() + 1 == self.fit.problem.experiments.len();
        let whole = || {
            is_whole.then(|| Solution { polynomials: polynomials.clone().cloned().collect(), ..self.fit.start.clone() })
        };
        self.fit
            .control
            .report(|progress| (progress.residual, progress.estimated_error) = (Some(residual), Some(error)));
        self.fit.control.review(Standing { misfits: Vec::new(), unknowns: &[], residual, misfit: None, whole: &whole });
    }
}
