//! Solves on finer and finer meshes, until one that is finer everywhere agrees with the one before.

use std::sync::Arc;

use super::domain::Domain;
use super::form::Form;
use super::linear::CellError;
use super::mesh::Mesher;
use super::refine::Refiner;
use super::space::Space;
use super::watch::{Failure, Listener, Watch};
use crate::error::Result;
use crate::points::Points;
use crate::problem::Problem;
use crate::solution::Piecewise;
use crate::solution::frames::centre;
use crate::solution::legendre::{AXES, points};
use crate::statistics::{error_scale, rms};
use crate::summary::{Doubt, Obstacle, Stop};

/// The most bytes that one mesh may take.
const MOST_MEMORY: f64 = 1.1e9;
const MOST_ROUNDS: usize = 40;
/// So many rounds in a row may fail to lower the residual or the error by [`GAIN`].
const MOST_IDLE: usize = 4;
const GAIN: f64 = 0.7;
/// No round aims to lower the residual by more than this factor, as the decay of the coefficients foretells no more.
const LEAP: f64 = 1e-3;
/// The same while the error is above [`RESOLVED`].
const FIRST_LEAP: f64 = 0.05;
const RESOLVED: f64 = 0.03;
/// That of the iterations and the time steps on the first mesh.
const FIRST_ACCURACY: f64 = 3e-3;
/// A finer solution is taken to be at most this many times better than the one before, whatever its residual.
const CREDIT: f64 = 8.0;
/// The error that a residual suggests is multiplied by this.
const CAUTION: f64 = 2.0;
/// The least error for each unit of residual.
const LEAST_AMPLIFICATION: f64 = 0.1;
/// An error below this is rounding.
const ROUNDING: f64 = 1e-11;
/// The fields are not unique if the rows move by less than this when they do. While that falls by the second, it may yet get there.
const LEAST_STIFFNESS: f64 = 1e-7;
const SOFTENING: f64 = 0.05;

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
    /// As [`Linear::stiffness`](super::linear::Linear::stiffness) gives it.
    pub stiffness: f64,
    /// The share of the problem that it solves, where it takes a finer mesh to go on.
    pub reached: f64,
}

/// When to stop refining.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub tolerance: f64,
    /// No mesh is begun that is expected to take the operations past this, and one that takes them past twice this is given up.
    pub work: f64,
}

pub(crate) struct Outcome {
    /// `None` if no mesh has given any.
    pub fields: Option<Arc<Piecewise>>,
    /// Their estimated relative error.
    pub error: f64,
    pub stop: Stop,
    pub is_unique: bool,
    /// What ended the last mesh, if it gave no solution.
    pub failure: Option<Failure>,
    /// The coordinates of the cell with the largest residual.
    pub roughest: Vec<(usize, f64)>,
}

impl Outcome {
    /// What keeps the error from being smaller.
    pub fn obstacle(&self, problem: &Problem) -> Obstacle {
        match self.failure {
            Some(Failure::Stopped(stop)) => Obstacle::Stopped(stop),
            Some(Failure::Stuck(_)) => Obstacle::Stiff,
            _ => Obstacle::Sharp(problem.spell(self.roughest.iter().copied())),
        }
    }

    /// What speaks against the fields, whatever their error.
    pub fn doubt(&self, problem: &Problem) -> Option<Doubt> {
        match self.failure.zip(problem.time()) {
            Some((Failure::Stuck(reached), time)) if self.fields.is_none() => {
                Some(Doubt::Unfinished { reached: problem.spell([(time, reached)]), obstacle: Obstacle::Stiff })
            }
            _ => (!self.is_unique).then_some(Doubt::NotUnique),
        }
    }
}

/// What is kept of a round to judge the next by.
struct Record {
    reading: Vec<Vec<f64>>,
    residual: f64,
    /// The change from the round before, for each unit of that round's residual.
    amplification: Option<f64>,
    stiffness: f64,
}

/// Errors are measured at the `probes`, which are points of the problem.
pub(crate) fn adapt(form: &Form, solver: &mut dyn Solver, probes: &Points, goal: Goal, listener: &dyn Listener) -> Result<Outcome> {
    let (domain, watch) = (Domain::new(form), Watch::new(listener, 2.0 * goal.work));
    let refiner = Refiner::new(Mesher::new(form, &domain), form);
    let tolerance = goal.tolerance.max(ROUNDING);
    let mut outcome = Outcome { fields: None, error: 1.0, stop: Stop::Stalled, is_unique: true, failure: None, roughest: Vec::new() };
    let (mut blocks, mut is_check, mut accuracy) = (refiner.first(), false, FIRST_ACCURACY);
    let (mut last, mut best, mut idle, mut pace): (Option<Record>, _, _, _) = (None, (0.0, f64::INFINITY, f64::INFINITY), 0, 0.0);
    for _ in 0..MOST_ROUNDS {
        if refiner.memory(&blocks, form.fields) > MOST_MEMORY {
            break;
        }
        let (space, spent) = (Space::new(form, &domain, blocks)?, watch.work());
        if space.memory() > MOST_MEMORY || spent + pace * space.operations() > goal.work {
            listener.decide(format_args!("stop"), format_args!("{} cells would take too much work or memory", space.cells.len()));
            break;
        }
        let round = match solver.solve(&space, accuracy, &watch) {
            Ok(round) => round,
            Err(failure) => {
                outcome.stop = if let Failure::Stopped(stop) = failure { stop } else { Stop::Stalled };
                outcome.failure = Some(failure);
                break;
            }
        };
        if let Ok(path) = std::env::var("DUMP") { // DEBUG
            use std::io::Write; // DEBUG
            let mut file = std::fs::OpenOptions::new().append(true).create(true).open(path).unwrap(); // DEBUG
            for (cell, e) in space.cells.iter().zip(&round.errors) { let b = space.blocks[cell.block].bounds; writeln!(file, "{} {} {} {} {} {} {} {} {} {} {}", space.cells.len(), b[0][0], b[0][1], b[1][0], b[1][1], cell.basis.degree, e.residual.sqrt(), e.decay(), e.tail[0].sqrt(), u8::from(cell.basis.is_whole()), cell.volume / domain.share(&b)).unwrap(); } // DEBUG
            writeln!(file, "#").unwrap(); // DEBUG
        } // DEBUG
        pace = (watch.work() - spent) / space.operations();
        let residual = round.errors.iter().map(|own| own.residual).sum::<f64>().sqrt();
        let (record, error, amplification) = judge(form, &round, residual, probes, last.as_ref());
        let is_softening = last.as_ref().is_none_or(|last| round.stiffness < SOFTENING * last.stiffness);
        let (cells, size) = (space.cells.len(), space.cells.iter().map(|cell| cell.size()).sum::<usize>());
        listener.decide(
            format_args!("solve on {cells} cells with {size} coefficients"),
            format_args!("the residual is {residual:.1e}, and the error about {error:.1e} [amp {amplification:.1e} stiff {:.1e} reached {} check {is_check} work {:.1e}]", round.stiffness, round.reached, watch.work()),
        );

        let is_done = (is_check && !is_softening && error <= tolerance) || round.stiffness < LEAST_STIFFNESS;
        let has_gained = round.reached > best.0 || residual < GAIN * best.1 || error < GAIN * best.2;
        idle = if has_gained { 0 } else { idle + 1 };
        best = if round.reached > best.0 { (round.reached, residual, error) } else { (best.0, best.1.min(residual), best.2.min(error)) };
        let roughest = space.cells.iter().zip(&round.errors).max_by(|a, b| a.1.residual.total_cmp(&b.1.residual));
        outcome.roughest = roughest.iter().flat_map(|(cell, _)| form.setting.axes.iter().copied().zip(centre(&cell.frame))).collect();
        (outcome.error, outcome.is_unique) = (error, round.stiffness >= LEAST_STIFFNESS);
        listener.review(outcome.fields.insert(Arc::new(round.fields)), residual, error);
        if is_done || idle == MOST_IDLE {
            outcome.stop = if error <= tolerance.max(1e3 * ROUNDING) { Stop::Converged } else { Stop::Stalled };
            break;
        }

        // The last mesh but one may have an error of several tolerances, as the last gets credit for being finer.
        let expected = amplification * residual;
        is_check = round.reached == 1.0 && expected < 0.8 * CREDIT * tolerance;
        let aim = if is_check { 0.6 * tolerance / CAUTION } else { 0.3 * CREDIT * tolerance };
        let gain = (aim / expected).clamp(if expected > RESOLVED || round.reached < 1.0 { FIRST_LEAP } else { LEAP }, if is_check { 1.0 } else { 0.3 });
        blocks = refiner.next(&space, &round.errors, gain * residual, is_check);
        accuracy = if is_check { gain.clamp(0.03, 0.2) * accuracy } else { (0.3 * gain * expected).max(2.0 * tolerance).min(accuracy) };
        last = (round.reached == 1.0).then_some(record);
    }
    Ok(outcome)
}

/// The record of a round, its estimated error, and the error that goes with a unit of its residual.
fn judge(form: &Form, round: &Round, residual: f64, probes: &Points, last: Option<&Record>) -> (Record, f64, f64) {
    let materials = form.setting.solution.territories[form.setting.experiment].materials(&probes.x);
    let wanted: Vec<_> = (0..form.problem.fields.len()).map(|field| (field, [0; AXES])).collect();
    let reading = round.fields.evaluate(&points(&probes.x), &materials, &wanted);
    let of_field = |((now, before), size): ((&Vec<f64>, &Vec<f64>), &f64)| {
        let change = rms(now.iter().zip(before).map(|(now, before)| now - before));
        if change == 0.0 { 0.0 } else { (change / error_scale(now, change, 0.5 * size)).min(1.0) }
    };
    let last = last.filter(|_| round.reached == 1.0);
    let change = last.map(|last| reading.iter().zip(&last.reading).zip(&round.sizes).map(of_field).fold(0.0, f64::max));
    let own = last.zip(change).map(|(last, change)| change / last.residual.max(ROUNDING));
    // A round that gains little changes little, and then the one before knows better.
    let earlier = last.filter(|last| residual > 0.5 * last.residual).map(|last| last.amplification.unwrap_or(1.0));
    let amplification = own.map_or(1.0, |own| own.max(earlier.unwrap_or(0.0))).max(LEAST_AMPLIFICATION);
    let error = change.map_or(1.0, |change| (CAUTION * amplification * residual).max(change / CREDIT).min(1.0));
    (Record { reading, residual, amplification: own.map(|_| amplification), stiffness: round.stiffness }, error, amplification)
}
