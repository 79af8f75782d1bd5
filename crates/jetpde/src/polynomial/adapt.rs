//! Solves on finer and finer meshes, until one that is finer everywhere agrees with the one before.

use std::sync::Arc;

use super::cost::Cost;
use super::domain::Domain;
use super::estimate::{Aim, Estimate, RESOLVED, ROUNDING};
use super::form::{Form, Regime};
use super::linear::CellError;
use super::mesh::{Block, Mesher};
use super::refine::Refiner;
use super::space::Space;
use super::steady::SAME_REACH;
use super::watch::{Failure, Listener, Watch};
use crate::error::Result;
use crate::points::Points;
use crate::problem::Problem;
use crate::solution::Piecewise;
use crate::solution::frames::centre;
use crate::solution::legendre::{AXES, filled, points};
use crate::summary::{Check, Doubt, Obstacle, Stop};

/// The most bytes that one mesh may take.
const MOST_MEMORY: f64 = 1.1e9;
const MOST_ROUNDS: usize = 60;
/// So many rounds in a row may fail to lower the residual or the error by [`GAIN`].
const MOST_IDLE: usize = 4;
const GAIN: f64 = 0.8;
/// Until a solution is resolved, nothing improves. Rounds of fewer operations than this do not count as idle then.
const CHEAP: f64 = 2e10;
/// That of the iterations and the time steps on the first mesh.
const FIRST_ACCURACY: f64 = 3e-3;
/// To keep within the limits, a round may aim at no more than this gain.
const MODEST_GAIN: f64 = 0.6;

/// A way to solve a problem on one mesh.
pub(crate) trait Solver {
    /// To a relative `accuracy`, as far as that is not up to the mesh.
    fn solve(&mut self, space: &Space, accuracy: f64, watch: &Watch) -> Result<Round, Failure>;
}

/// The solution on one mesh.
pub(crate) struct Round {
    /// In the coordinates of the problem.
    pub fields: Piecewise,
    pub errors: Vec<CellError>,
    /// For each field, the size that its equations give it.
    pub sizes: Vec<f64>,
    /// `None` where the mesh is too coarse to tell.
    pub is_unique: Option<bool>,
    /// The share of the loads or of the time that it has got to.
    pub reached: f64,
    /// What it may err by in ways that the mesh before did too.
    pub least_error: f64,
}

/// When to stop refining.
#[derive(Clone)]
pub(crate) struct Goal {
    pub tolerance: f64,
    /// No mesh is begun that is expected to take the operations past this, and one that takes them past twice this is given up.
    pub work: f64,
    /// One to solve on, in place of any refinement.
    pub mesh: Option<Arc<Mesh>>,
}

/// The blocks of a round, and the accuracy that its solver had.
pub(crate) struct Mesh {
    blocks: Vec<Block>,
    accuracy: f64,
}

pub(crate) struct Outcome {
    /// `None` if no mesh has given any.
    pub fields: Option<Arc<Piecewise>>,
    /// Their estimated relative error.
    pub error: f64,
    pub stop: Stop,
    pub is_unique: Option<bool>,
    /// As for a [`Round`], and whether the mesh before got just as far.
    pub reached: f64,
    pub is_dead_end: bool,
    /// What ended the last mesh, if it gave no solution.
    pub failure: Option<Failure>,
    /// That of the fields, and the operations that its round took.
    pub mesh: Option<Arc<Mesh>>,
    pub work: f64,
    /// The coordinates of the cell with the largest residual.
    roughest: Vec<(usize, f64)>,
}

impl Outcome {
    /// What keeps the error from being smaller.
    pub fn obstacle(&self, problem: &Problem) -> Obstacle {
        match self.failure {
            Some(Failure::Stopped(stop)) => Obstacle::Stopped(stop),
            _ if self.is_dead_end => Obstacle::Fold(self.reached),
            _ => Obstacle::Sharp(problem.spell(self.roughest.iter().copied())),
        }
    }

    /// What speaks against the fields, whatever their error.
    pub fn doubt(&self) -> Option<Doubt> {
        match self.is_unique {
            Some(false) => Some(Doubt::NotUnique),
            None if self.error < RESOLVED => Some(Doubt::Unchecked(Check::Uniqueness)),
            _ => None,
        }
    }
}

/// Tells when rounds have stopped gaining.
#[derive(Default)]
struct Plateau {
    /// The furthest reach, and there the least residual and error.
    best: Option<(f64, f64, f64)>,
    idle: usize,
}

impl Plateau {
    /// Notes a round, and returns whether too many have been idle. One that is `excused` is not counted.
    fn is_reached(&mut self, reached: f64, estimate: &Estimate, excused: bool) -> bool {
        let best = self.best.filter(|best| reached <= best.0);
        let has_gained = best
            .is_none_or(|(_, residual, error)| estimate.residual < GAIN * residual || estimate.error < GAIN * error);
        self.idle = if has_gained { 0 } else { self.idle + usize::from(!excused) };
        let (furthest, residual, error) = best.unwrap_or((reached, f64::INFINITY, f64::INFINITY));
        self.best = Some((furthest, residual.min(estimate.residual), error.min(estimate.error)));
        self.idle == MOST_IDLE
    }
}

/// Errors are measured at the `probes`, which are points of the problem.
pub(crate) fn adapt(
    form: &Form,
    solver: &mut dyn Solver,
    probes: &Points,
    goal: Goal,
    listener: &dyn Listener,
) -> Result<Outcome> {
    let (domain, watch) = (Domain::new(form), Watch::new(listener, 2.0 * goal.work));
    let refiner = Refiner::new(Mesher::new(form, &domain), form);
    let regime = form.regime(filled(form.setting.axes.iter().map(|&axis| probes.x[axis][0])))?;
    let mut mesh =
        priced(&domain, &regime, goal.mesh.as_ref().map_or_else(|| refiner.first(), |own| own.blocks.clone()));
    if mesh.1.memory > MOST_MEMORY {
        return Err(form.refusal("would take too much memory, even on the coarsest mesh"));
    }
    let materials = form.setting.solution.territories[form.setting.experiment].materials(&probes.x);
    let (probes, wanted): (_, Vec<_>) =
        (points(&probes.x), (0..form.problem.fields.len()).map(|field| (field, [0; AXES])).collect());
    let (tolerance, mut plateau, mut last) = (goal.tolerance.max(ROUNDING), Plateau::default(), None);
    let mut aim =
        Aim { gain: 1.0, is_check: false, accuracy: goal.mesh.as_ref().map_or(FIRST_ACCURACY, |own| own.accuracy) };
    let mut outcome = Outcome {
        fields: None,
        error: 1.0,
        stop: Stop::Stalled,
        is_unique: None,
        reached: 0.0,
        is_dead_end: false,
        failure: None,
        mesh: None,
        work: 0.0,
        roughest: Vec::new(),
    };
    for _ in 0..MOST_ROUNDS {
        let (space, before) = (Space::new(form, &domain, mesh.0, mesh.1)?, watch.work());
        // A mesh that fails where coarser ones have agreed is at fault itself.
        let is_sound = |round: &Round| round.reached == 1.0 || outcome.error > RESOLVED;
        let round = solver.solve(&space, aim.accuracy, &watch);
        let round = match round.and_then(|round| is_sound(&round).then_some(round).ok_or(Failure::Diverged)) {
            Ok(round) => round,
            Err(failure) => {
                listener
                    .decide(format_args!("give up a mesh of {} cells", space.cells.len()), format_args!("{failure}"));
                outcome.stop = if let Failure::Stopped(stop) = failure { stop } else { Stop::Stalled };
                outcome.failure = Some(failure);
                break;
            }
        };
        let (spent, is_whole) = (watch.work() - before, round.reached == 1.0);
        let residual = round.errors.iter().map(|own| own.residual).sum::<f64>().sqrt();
        let reading = round.fields.evaluate(&probes, &materials, &wanted);
        let estimate = Estimate::new(reading, &round.sizes, residual, last.as_ref().filter(|_| is_whole))
            .at_least(round.least_error);
        announce(listener, &space, &round, &estimate);
        outcome.take(&space, &round, estimate.error);
        outcome.mesh = Some(Arc::new(Mesh { blocks: space.blocks.clone(), accuracy: aim.accuracy }));
        outcome.work = spent;
        listener.review(outcome.fields.insert(Arc::new(round.fields)), residual, estimate.error);

        let is_met = aim.is_check && round.is_unique.is_some() && estimate.error <= tolerance;
        let is_idle = plateau.is_reached(
            round.reached,
            &estimate,
            (estimate.expected() > RESOLVED || round.is_unique.is_none()) && spent < CHEAP,
        );
        if is_met || is_idle || goal.mesh.is_some() || outcome.is_dead_end || round.is_unique == Some(false) {
            outcome.stop =
                if estimate.error <= tolerance.max(1e3 * ROUNDING) { Stop::Converged } else { Stop::Stalled };
            break;
        }
        aim = estimate.aim(tolerance, aim.accuracy, is_whole);
        last = is_whole.then_some(estimate);
        // A mesh that would take too much gives way to one that aims lower.
        let gains =
            std::iter::successors(Some(aim.gain), |gain| Some(gain.powf(0.7)).filter(|gain| *gain < MODEST_GAIN));
        let mut meshes =
            gains.map(|gain| priced(&domain, &regime, refiner.next(&space, &round.errors, gain, aim.is_check)));
        let is_affordable = |cost: &Cost| {
            cost.memory < MOST_MEMORY && watch.work() + spent * cost.effort() / space.cost.effort() < goal.work
        };
        let Some(next) = meshes.find(|(_, cost)| is_affordable(cost)) else {
            listener.decide(format_args!("stop"), format_args!("a finer mesh would take too much work or memory"));
            break;
        };
        mesh = next;
    }
    Ok(outcome)
}

fn priced(domain: &Domain, regime: &Regime, blocks: Vec<Block>) -> (Vec<Block>, Cost) {
    let cost = Cost::of(domain, regime, &blocks);
    (blocks, cost)
}

fn announce(listener: &dyn Listener, space: &Space, round: &Round, estimate: &Estimate) {
    let (cells, size) = (space.cells.len(), space.cells.iter().map(|cell| cell.size()).sum::<usize>());
    let short = if round.reached < 1.0 { format!(", {:.3} of the way", round.reached) } else { String::new() };
    listener.decide(
        format_args!("solve on {cells} cells with {size} coefficients{short}"),
        format_args!("the residual is {:.1e}, and the error about {:.1e}", estimate.residual, estimate.error),
    );
}

impl Outcome {
    fn take(&mut self, space: &Space, round: &Round, error: f64) {
        let roughest = space.cells.iter().zip(&round.errors).max_by(|a, b| a.1.residual.total_cmp(&b.1.residual));
        self.roughest = roughest
            .iter()
            .flat_map(|(cell, _)| space.form.setting.axes.iter().copied().zip(centre(&cell.frame)))
            .collect();
        self.is_dead_end = round.reached < 1.0 && (round.reached - self.reached).abs() < SAME_REACH * round.reached;
        self.error = error;
        self.is_unique = round.is_unique;
        self.reached = round.reached;
    }
}
