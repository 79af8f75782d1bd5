//! The methods that need no networks, for problems without data or unknowns: time stepping, and polynomial patches.

use std::fmt::Arguments;
use std::sync::Arc;

use rayon::prelude::*;

use super::assess::found::{Found, Second};
use super::assess::verdict::assess;
use super::context::Fit;
use super::monitor::control::Control;
use super::monitor::history::Standing;
use super::tuning::direct::{FAIR_ERROR, GRID_WORK, OPERATIONS_PER_NANOSECOND, PATCH_WORK};
use crate::engine::Program;
use crate::error::{Error, Result};
use crate::options::Progress;
use crate::points::Points;
use crate::polynomial::{Form, Goal, Listener, Mesh, Outcome, Steady, adapt};
use crate::problem::Problem;
use crate::simulate::solve::{Job, OnGrids, rings};
use crate::solution::{Piecewise, Solution};
use crate::summary::{Doubt, Method, Obstacle, Stop};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// Time steps on a grid.
    Grids,
    /// Time steps on polynomial patches.
    SteppedPatches,
    /// Polynomial patches in all coordinates.
    Patches,
}

/// One experiment, solved.
pub(super) struct Part {
    pub fields: Arc<Piecewise>,
    /// Whether they cover all the time, or bear all the loads.
    pub is_whole: bool,
    pub error: f64,
    stop: Stop,
    obstacle: Obstacle,
    pub doubts: Vec<Doubt>,
    warnings: Vec<String>,
    /// That of the fields, on patches.
    pub mesh: Option<Arc<Mesh>>,
    /// About the nanoseconds that they would take again.
    pub work: f64,
}

/// A problem in which nothing is unknown.
#[derive(Clone, Copy)]
pub(super) struct Forward<'a, 'b> {
    pub problem: &'a Problem,
    /// The values of its numbers and functions.
    pub known: &'a Solution,
    /// Fields for Newton's method to start from.
    pub guess: Option<&'a Solution>,
    pub tolerance: f64,
    pub control: &'a Control<'b>,
    /// Whether it is a part of a fit, whose callbacks need not hear of it.
    pub is_quiet: bool,
}

/// Why these methods do not apply to a problem, if they do not.
pub(super) fn objection(problem: &Problem) -> Option<&'static str> {
    if problem.expert.is_some() {
        Some("[network], [training] or [sampling]")
    } else if problem.hides_law() {
        Some("an unknown function")
    } else {
        (!problem.numbers.is_empty()).then_some("unknowns and no data")
    }
}

/// Whether a result leaves nothing for another method to try.
pub(super) fn is_final(problem: &Problem, found: &Found) -> bool {
    let verdict = assess(problem, found);
    let is_definite = |doubt: &Doubt| matches!(doubt, Doubt::NotUnique | Doubt::BlowUp { .. } | Doubt::Shock { .. });
    let is_good = found.stop == Stop::Converged || verdict.error < FAIR_ERROR;
    let has_ended = matches!(found.obstacle, Obstacle::Fold(_)) || verdict.doubts.iter().any(is_definite);
    has_ended || (is_good && found.doubts.is_empty())
}

/// The one with fewer doubts, or else with the smaller error.
pub(super) fn better(problem: &Problem, earlier: Option<Found>, later: Found) -> Found {
    let rank = |found: &Found| {
        let verdict = assess(problem, found);
        (!verdict.doubts.is_empty(), verdict.error)
    };
    earlier.filter(|earlier| rank(earlier) < rank(&later)).unwrap_or(later)
}

/// The best result of the methods that apply. One that the user has chosen must.
pub(super) fn solve(fit: &Fit, chosen: Option<Method>) -> Result<Option<Found>> {
    match (chosen, objection(fit.problem)) {
        (Some(Method::Network), _) | (None, Some(_)) => Ok(None),
        (Some(method), Some(what)) => {
            Err(Error::Input(format!("the method `{method}` takes no problem with {what}: use `auto` or `network`")))
        }
        (_, None) => {
            let Fit { problem, control, earlier_fields: guess, .. } = fit;
            let tolerance = fit.tolerance.unwrap_or(0.0);
            Forward { problem, known: &fit.start, guess: *guess, tolerance, control, is_quiet: false }
                .solve(chosen, &fit.norm.points)
        }
    }
}

impl Route {
    /// Those to try, in turn.
    pub fn all(problem: &Problem, chosen: Option<Method>) -> &'static [Route] {
        match chosen {
            Some(Method::Network) => &[],
            Some(Method::Step) if rings(problem) => &[Route::SteppedPatches, Route::Grids],
            Some(Method::Step) => &[Route::Grids, Route::SteppedPatches],
            Some(Method::Polynomial) if problem.coordinates.len() > 2 => &[Route::SteppedPatches, Route::Patches],
            Some(Method::Polynomial) => &[Route::Patches],
            None if rings(problem) => &[Route::SteppedPatches, Route::Grids, Route::Patches],
            None => &[Route::Grids, Route::SteppedPatches, Route::Patches],
        }
    }
}

impl Forward<'_, '_> {
    /// The best result of the routes. Errors are measured at each experiment's `probes`.
    pub fn solve(&self, chosen: Option<Method>, probes: &[Points]) -> Result<Option<Found>> {
        let (problem, mut best, mut refusal, mut has_stepped) = (self.problem, None, None, false);
        for &route in Route::all(problem, chosen) {
            // With all of time at once, patches do no better than steps have.
            if route == Route::Patches && has_stepped {
                break;
            }
            match self.by(route, probes) {
                Ok(Some(found)) if self.control.stopped().is_some() || is_final(problem, &found) => {
                    return Ok(Some(better(problem, best, found)));
                }
                Ok(Some(found)) => {
                    self.control
                        .decide("try another method", format_args!("the error is about {:.1e}", found.estimate));
                    (best, has_stepped) = (Some(better(problem, best, found)), true);
                }
                Ok(None) => has_stepped = true,
                Err(_) if route == Route::SteppedPatches && problem.space().is_empty() => {}
                Err(error) => refusal = Some(error),
            }
        }
        match (chosen, best, refusal) {
            (Some(_), None, Some(refusal)) if !has_stepped => Err(refusal),
            (_, best, _) => Ok(best),
        }
    }

    /// `None` where the route has found no fields at all, or a callback wants to steer networks.
    fn by(&self, route: Route, probes: &[Points]) -> Result<Option<Found>> {
        let mut parts = Vec::new();
        if self.is_quiet {
            let part = |(experiment, probes)| self.part(route, experiment, probes, None, &[]);
            let all: Vec<Result<Option<Part>>> = probes.par_iter().enumerate().map(part).collect();
            let Some(all) = all.into_iter().collect::<Result<Option<_>>>()? else { return Ok(None) };
            parts = all;
        }
        // A review shows the experiments so far, so they must come in turn.
        for (experiment, probes) in probes.iter().enumerate().skip(parts.len()) {
            let Some(part) = self.part(route, experiment, probes, None, &parts)? else { return Ok(None) };
            parts.push(part);
        }
        let worst = parts.iter().max_by(|a, b| a.error.total_cmp(&b.error)).expect("a problem has an experiment");
        let polynomials = parts.iter().map(|part| part.fields.clone()).collect();
        let stop = self.control.stopped().filter(|_| worst.stop != Stop::Converged).unwrap_or(worst.stop);
        let mut found = Found::new(Solution { polynomials, ..self.known.clone() }, stop, worst.error);
        found.method = if route == Route::Patches { Method::Polynomial } else { Method::Step };
        found.obstacle = worst.obstacle.clone();
        // Each error is the distance to another solution, and each route has made sure that there is only one.
        found.second = Some(Second { error: 0.0, is_stepped: false });
        found.is_unique = Some(true);
        for part in parts {
            found.doubts.extend(part.doubts);
            found.warnings.extend(part.warnings);
        }
        let is_handed_on = self.control.steering().is_some() && self.control.stopped().is_none();
        Ok((!is_handed_on && keeps_bounds(self.problem, probes, &found)).then_some(found))
    }

    /// One experiment, after some `earlier` ones. On patches, a `mesh` takes the place of any refinement.
    pub fn part(
        &self,
        route: Route,
        experiment: usize,
        probes: &Points,
        mesh: Option<Arc<Mesh>>,
        earlier: &[Part],
    ) -> Result<Option<Part>> {
        let job = Job { problem: self.problem, solution: self.known, experiment, probes };
        let allowance = if self.control.has_deadline() && !self.is_quiet { f64::INFINITY } else { 1.0 };
        let goal = Goal { tolerance: self.tolerance, work: allowance * PATCH_WORK, mesh };
        let follower = Follower { forward: self, earlier };
        let (outcome, doubt) = match route {
            Route::Grids => return follower.on_grids(&job, allowance).map(Some),
            Route::SteppedPatches => job.on_patches(goal, &follower)?,
            Route::Patches => {
                let form = Form::read(self.problem, self.known, experiment, None)?;
                (adapt(&form, &mut Steady::new(self.guess), probes, goal, &follower)?, None)
            }
        };
        let (obstacle, doubts) = (outcome.obstacle(self.problem), doubt.or(outcome.doubt()).into_iter().collect());
        let Outcome { fields, error, stop, mesh, work, reached, .. } = outcome;
        let (is_whole, work) = (reached == 1.0, work / OPERATIONS_PER_NANOSECOND);
        Ok(fields.map(|fields| Part {
            fields,
            is_whole,
            error,
            stop,
            obstacle,
            doubts,
            warnings: Vec::new(),
            mesh,
            work,
        }))
    }
}

/// Whether the fields keep to the bounds of their guesses. If not, they are another branch than the one that was asked for.
fn keeps_bounds(problem: &Problem, probes: &[Points], found: &Found) -> bool {
    let bounded =
        problem.guesses.iter().enumerate().filter(|(_, guess)| guess.min.is_finite() || guess.max.is_finite());
    bounded.into_iter().all(|(field, guess)| {
        let program = Program::compile(&[problem.field(field)], &found.solution);
        let read = |(index, points)| program.evaluate(&found.solution, index, points).swap_remove(0);
        let [least, most] = crate::statistics::range(&probes.iter().enumerate().flat_map(read).collect::<Vec<_>>());
        let margin = 10.0 * found.estimate * (most - least);
        guess.min - margin <= least && most <= guess.max + margin
    })
}

/// Passes the progress of one experiment on to the callbacks.
struct Follower<'a, 'b> {
    forward: &'a Forward<'a, 'b>,
    earlier: &'a [Part],
}

impl Follower<'_, '_> {
    fn on_grids(&self, job: &Job, allowance: f64) -> Result<Part> {
        let Forward { control, tolerance, is_quiet, .. } = *self.forward;
        let (mut seen, mut stage) = (0, String::new());
        let mut observer = |progress: &Progress| {
            if is_quiet {
                return control.allows_stepping();
            }
            control.count(progress.steps - std::mem::replace(&mut seen, progress.steps), 0);
            if std::mem::replace(&mut stage, progress.stage.clone()) != progress.stage {
                let reason = progress.estimated_error.map(|error| format!("the last two runs differ by {error:.1e}"));
                control
                    .decide(format_args!("go on {stage}"), reason.as_deref().unwrap_or("it takes two runs to compare"));
            }
            control.report(|own| {
                own.stage.clone_from(&progress.stage);
                own.estimated_error = progress.estimated_error;
            })
        };
        let OnGrids { fields, error, stop, doubt, warnings, work } =
            job.on_grids(tolerance, GRID_WORK.map(|work| allowance * work), &mut observer)?;
        let fields = Arc::new(fields);
        self.review(&fields, error, error);
        let is_whole = !matches!(doubt, Some(Doubt::BlowUp { .. } | Doubt::Unfinished { .. }));
        let doubts = doubt.map(|doubt| doubt.stopped_by(control.stopped())).into_iter().collect();
        Ok(Part { fields, is_whole, error, stop, obstacle: Obstacle::Resolution, doubts, warnings, mesh: None, work })
    }
}

impl Listener for Follower<'_, '_> {
    fn advance(&self, steps: usize, factorisations: usize) -> Option<Stop> {
        let Forward { control, is_quiet, .. } = self.forward;
        if *is_quiet {
            return (!control.allows_stepping()).then(|| control.stopped().unwrap_or(Stop::Time));
        }
        control.count(steps, factorisations);
        control.stage("solving on polynomial patches");
        control.stopped().or(control.steering().map(|_| Stop::Stalled))
    }

    fn decide(&self, action: Arguments, reason: Arguments) {
        if !self.forward.is_quiet {
            self.forward.control.decide(action, reason);
        }
    }

    fn review(&self, fields: &Arc<Piecewise>, residual: f64, error: f64) {
        let Forward { problem, known, control, is_quiet: false, .. } = *self.forward else { return };
        let polynomials = self.earlier.iter().map(|part| &part.fields).chain([fields]);
        let is_whole = self.earlier.len() + 1 == problem.experiments.len();
        let whole =
            || is_whole.then(|| Solution { polynomials: polynomials.clone().cloned().collect(), ..known.clone() });
        control.report(|progress| (progress.residual, progress.estimated_error) = (Some(residual), Some(error)));
        control.review(Standing { misfits: Vec::new(), unknowns: &[], residual, misfit: None, whole: &whole });
    }
}
