//! A fit that does as `[network]`, `[training]` and `[sampling]` say: one patch per experiment, trained in stages.
//!
//! `network` makes the patches and `sampler` their points. The `trainer` runs each stage's `stepper` on the `loss`, and keeps
//! the scales and the estimated error up to date. The final checks are those of an automatic fit.

mod loss;
mod network;
mod sampler;
mod sequence;
mod stepper;
mod trainer;

use std::time::Duration;

use jetpde_optim::{Lbfgs, Schedule, State, minimise};

use super::assess::estimate::History;
use super::assess::found::Found;
use super::assess::linear::{LARGEST, Linearised};
use super::assess::numbers::estimates;
use super::assess::reference::Reference;
use super::assess::{features, finer};
use super::context::Fit;
use super::joint::{Joint, inverse};
use super::rows::measured::Measured;
use super::rows::rule::Rules;
use super::rows::term::Term;
use super::task::{Density, Task, unknowns};
use super::tuning::collocation::DENSITY;
use super::tuning::window::FAILED_RESIDUAL;
use crate::error::Result;
use crate::problem::expert::{Algorithm, Expert, Stage};
use crate::problem::{Experiment, Statement};
use crate::solution::{Region, Solution};
use crate::summary::{Doubt, Estimate, Stop};
use trainer::Trainer;

/// The most weights that Levenberg-Marquardt takes in one block: it holds three matrices of their number squared.
const DENSEST: usize = 6000;
/// The most interior points that the fit chooses by itself, and those of the judge.
const POINTS: f64 = 5000.0;
const JUDGED: f64 = 700.0;
/// Floating-point operations in a second, on a modest machine.
const SPEED: f64 = 3e10;
/// Steps of L-BFGS towards the fields of `[guess]`.
const GUESSING: usize = 300;

pub(super) fn solve(fit: &mut Fit, expert: &Expert) -> Result<Found> {
    let (problem, sequential) = (fit.problem, expert.training.sequential);
    let (own, shared) = (expert.network.shape.weights(), unknowns::free(problem, &fit.start).len());
    let block = if sequential { own.max(shared) } else { own + shared };
    let stages = stages(fit, expert, block)?;
    let weights = own + shared;
    // The linearised checks take about 4n³ operations for each patch of n weights.
    let seconds = 4.0 * (weights as f64).powi(3) * problem.experiments.len() as f64 / SPEED;
    let reserved = weights <= LARGEST && fit.control.reserve(Duration::from_secs_f64(seconds));
    let measured = Measured::new(problem, &mut fit.random);
    let mut solution = match fit.earlier {
        Some(patches) => fit.start.with_patches(patches.to_vec()),
        None => start(fit, expert, &measured),
    };
    if !sequential {
        // Fields that are still flat say nothing of the range of an unknown function's arguments.
        let unknown = problem.functions.iter().any(|function| function.kind.is_unknown());
        let needed = unknown && measured.covers_all() && fit.earlier.is_none();
        let guide = needed.then(|| inverse::from_data(fit, &measured).solution);
        scale_laws(fit, &mut solution, guide);
    }
    let mut trainer = trainer(fit, expert, &measured, solution);
    if sequential {
        trainer.task.edit().retain(Term::is_data).shared(Vec::new());
        trainer.train(&stages);
        let Trainer { fit, task, warnings, .. } = trainer;
        let mut solution = task.solution().clone();
        scale_laws(fit, &mut solution, None);
        trainer = Trainer { warnings, ..self::trainer(fit, expert, &measured, solution) };
        trainer.task.edit().hold_fields(true);
    }
    let stop = trainer.train(&stages);
    let skipped = match weights {
        ..=LARGEST if reserved || stop != Stop::Time => None,
        ..=LARGEST => Some("for lack of time".into()),
        _ => Some(format!("with {weights} weights, more than {LARGEST}")),
    };
    Ok(conclude(trainer, stop, weights, skipped))
}

/// The task as the first stage would find it.
pub(super) fn first_task(fit: &mut Fit, expert: &Expert) -> Task {
    let measured = Measured::new(fit.problem, &mut fit.random);
    let solution = start(fit, expert, &measured);
    let mut trainer = trainer(fit, expert, &measured, solution);
    trainer.train(&[]);
    let misfit = trainer.assess();
    trainer.weigh(misfit);
    trainer.task
}

/// The stages as given; or else the best that so many weights can afford.
fn stages(fit: &Fit, expert: &Expert, weights: usize) -> Result<Vec<Stage>> {
    let (given, stage) = (&expert.training.stages, |algorithm, steps| Stage { algorithm, steps, span: 0..0 });
    match given.iter().find(|stage| stage.algorithm == Algorithm::LevenbergMarquardt) {
        Some(stage) if weights > DENSEST => {
            let message = format!("Levenberg-Marquardt takes up to {DENSEST} weights, and this fit has {weights}");
            Err(fit.problem.error(stage.span.clone(), &message, Some("use \"lbfgs\", or smaller networks")))
        }
        _ if !given.is_empty() => Ok(given.clone()),
        _ if weights <= LARGEST => Ok(vec![stage(Algorithm::LevenbergMarquardt, None)]),
        _ => Ok(vec![
            stage(Algorithm::Adam { rate: Stage::RATE, schedule: Schedule::Constant, batch: None }, Some(1000)),
            stage(Algorithm::Lbfgs { history: Stage::HISTORY }, None),
        ]),
    }
}

/// All statements, at about `points` interior points or as many as the weights need, and up to `rows` of each data set.
fn task(fit: &mut Fit, measured: &Measured, solution: Solution, points: f64, rows: f64) -> Task {
    let (free, weights) = (solution.patches.len(), solution.patches[0].weights.len() as f64);
    let mut task = Task::new(solution, fit.rules.clone(), free, fit.fork());
    // Even a tiny network is held to enough points to show what it misses.
    let density = Density { equations: DENSITY.max(200.0 / weights).min(points / weights), data: rows / weights };
    let series = measured.series.iter().map(|own| 1.0 / own.size / (own.count.max(1) as f64).sqrt()).collect();
    let shared = unknowns::free(fit.problem, task.solution());
    task.edit()
        .density(density)
        .series_weights(series)
        .shared(shared)
        .add_statements(fit.problem)
        .add_data(&measured.sets, 0.0);
    task
}

/// The networks as initialised, with the offsets and sizes that the problem suggests, and then fitted to any guesses.
fn start(fit: &mut Fit, expert: &Expert, measured: &Measured) -> Solution {
    let mut patches = Vec::new();
    for (index, experiment) in fit.problem.experiments.iter().enumerate() {
        let region = Region::new(experiment.bounds.clone());
        patches.push(network::patch(&expert.network, &fit.start, index, region, &mut fit.random));
    }
    let mut solution = fit.start.with_patches(patches);
    let mut task = task(fit, measured, solution.clone(), JUDGED, 3.0 * JUDGED);
    let statements = task.terms().len();
    let mut flatter = solution.clone();
    flatter.patches.iter_mut().for_each(|patch| patch.attenuate(0.1));
    task.edit().add_guesses().solution(flatter);
    task.guess_scales();
    for (patch, sized) in solution.patches.iter_mut().zip(task.patches()) {
        for (field, trial) in expert.network.trials.iter().enumerate() {
            // A trial form holds the field's offset, and one that is not linear its size as well.
            (patch.offsets[field], patch.sizes[field]) = match trial {
                None => (sized.offsets[field], sized.sizes[field]),
                Some(trial) => (0.0, if trial.linear { sized.sizes[field] } else { 1.0 }),
            };
        }
    }
    // A start outside the domain of a root or a logarithm is drawn in towards the offsets.
    for _ in 0..8 {
        task.edit().solution(solution.clone());
        if task.residual().is_finite() {
            break;
        }
        solution.patches.iter_mut().for_each(|patch| patch.attenuate(0.1));
    }
    if task.terms().len() > statements {
        let system = task.system_of(&task.terms()[statements..], task.free(), &[]);
        let mut theta = system.theta();
        let is_far = |state: &State| state.loss > 1e-4 && fit.control.report(|_| ());
        minimise(&system, &mut theta, &mut Lbfgs::new(Stage::HISTORY), GUESSING, is_far);
        return system.solution_at(&theta);
    }
    solution
}

/// Scales the unknown functions to the fields of `guide`, or else to the solution's own.
fn scale_laws(fit: &mut Fit, solution: &mut Solution, guide: Option<Solution>) {
    let mut guide = guide.unwrap_or_else(|| solution.clone());
    unknowns::scale_laws(fit.problem, &mut guide, &mut fit.random);
    solution.callees = guide.callees;
    fit.rules = Rules::compile(fit.problem, solution);
}

fn trainer<'a, 'b>(
    fit: &'a mut Fit<'b>,
    expert: &'a Expert,
    measured: &'a Measured,
    solution: Solution,
) -> Trainer<'a, 'b> {
    let judge = task(fit, measured, solution.clone(), JUDGED, 3.0 * JUDGED);
    let task = task(fit, measured, Solution { single: expert.training.single, ..solution }, POINTS, f64::INFINITY);
    let (history, recorded) = (History::default(), (f64::INFINITY, 1.0));
    Trainer { fit, expert, measured, task, judge, history, recorded, warnings: Vec::new() }
}

/// The final checks, on fresh points and with the automatic weights. `weights` counts those of a patch and all that are shared,
/// and `skipped` is any reason to leave out the linearised checks.
fn conclude(trainer: Trainer, stop: Stop, weights: usize, skipped: Option<String>) -> Found {
    let Trainer { fit, expert, measured, judge, mut history, mut warnings, task: trained, .. } = trainer;
    let (problem, large) = (fit.problem, skipped.is_some());
    let estimate = history.record(&fit.norm, judge.solution(), judge.residual());
    let (points, rows) = if large { (JUDGED, 3.0 * JUDGED) } else { (f64::INFINITY, 20.0 * weights as f64) };
    let mut judge = task(fit, measured, judge.solution().clone(), points, rows);
    let shared = judge.shared().iter().take(if large { problem.numbers.len() } else { usize::MAX }).cloned().collect();
    judge.edit().shared(shared);
    judge.start();
    judge.measure_numbers();
    let mut held = large.then(|| judge.clone());
    held.iter_mut().for_each(|held| _ = held.edit().hold_fields(true));
    let mut found = if measured.count() > 0 {
        // Fields that were fitted to the data alone owe nothing to the way the residual has fallen.
        Joint::assess(fit, measured.clone(), judge, stop, if expert.training.sequential { 0.0 } else { estimate })
    } else {
        fit.control.begin_checks();
        let mut found = Found::new(judge.solution().clone(), stop, estimate);
        let Fit { norm, control, random, .. } = fit;
        found.doubts.extend(features::shock(problem, norm, &found.solution));
        let operations = control.counts().0 as f64 * (weights as f64).powi(2);
        let comparison = Reference::default().compare(problem, &found.solution, norm, control, operations, estimate);
        comparison.inspect(|comparison| comparison.announce(control));
        found.second = comparison.map(|comparison| comparison.second());
        if let Some(linear) = (!large && control.allows_check(2)).then(|| Linearised::new(&judge)).flatten() {
            found.unknowns = estimates(problem, &judge, &linear, judge.residual(), &[]);
            found.is_unique = (judge.residual() < FAILED_RESIDUAL).then(|| linear.is_unique(random));
        }
        let tasks = [(&judge, judge.solution())];
        found.inspect(problem, norm, &tasks);
        if found.second.is_some() {
            found.is_unique = Some(true);
        } else if !large {
            finer::check(&mut found, norm, &tasks, network::FREQUENCY, control);
        }
        found
    };
    if let Some((held, reason)) = held.zip(skipped) {
        let linear = (!held.shared().is_empty()).then(|| Linearised::new(&held)).flatten();
        let estimates = linear.into_iter().flat_map(|linear| estimates(problem, &held, &linear, 0.0, &[]));
        let bare =
            |(name, own)| (name, Estimate { stderr: None, interval: None, correlations: Default::default(), ..own });
        found.unknowns = estimates.map(bare).collect();
        warnings.push(format!("{reason}, the linearised checks are skipped, so there are no standard errors"));
    } else if expert.training.sequential && !problem.numbers.is_empty() {
        warnings.push("the standard errors are those of a joint fit: a sequential one may be further off".into());
    }
    if problem.experiments.iter().any(has_kinks) {
        found.doubts.push(Doubt::Kink);
    }
    found.warnings.extend(warnings);
    found.solution = Solution { single: false, ..trained.solution().clone() };
    found
}

/// Whether a flux has a coefficient that may jump. Smooth fields then satisfy the equation on each side, and are still wrong.
fn has_kinks(experiment: &Experiment) -> bool {
    let is_piece = |equation: &Statement| equation.filter.is_some() || equation.place.inside.is_some();
    experiment.has_flux_jump
        || experiment.equations.iter().any(|equation| is_piece(equation) && !equation.fluxes.is_empty())
}
