//! Levenberg-Marquardt steps on the likelihood, within the bounds.

use std::sync::Arc;

use rayon::prelude::*;

use super::arrow::Inverse;
use super::likelihood::{Likelihood, Point, Quadratic};
use super::shooter::Shooter;
use crate::fit::monitor::control::Control;
use crate::fit::tuning::shooting::{FIRST_DAMPING, LONGEST_LEAP, MOST_STEPS, SETTLED, SLOW_GAIN, WORK_GROWTH};
use crate::problem::Number;
use crate::simulate::Nudge;

/// The share of its diagonal that keeps a singular information positive definite.
pub(super) const RIDGE: f64 = 1e-12;
/// Changes below this share of a solver's accuracy are lost in it.
const WOBBLE: f64 = 0.1;
/// A descent is stuck after so many steps in a row have failed; or after the second number, if it had next to nothing to gain.
const FAILURES: [usize; 2] = [8, 2];

/// All experiments at one resolution.
pub(super) struct Solver<'a, 'b> {
    pub shooters: Vec<Shooter<'a, 'b>>,
    pub control: &'a Control<'b>,
}

impl<'a, 'b> Solver<'a, 'b> {
    /// The shots `near` it give the steps of the differences. They serve again where they are of this resolution and have the same numbers.
    pub fn point(&self, numbers: Vec<f64>, near: Option<&Point>, is_alike: bool, way: Way) -> Option<Point> {
        let (nudges, most_work) = (way.nudges, way.most_work / self.shooters.len() as f64);
        let shoot = |(experiment, shooter): (usize, &Shooter)| {
            let (own, near) = (shooter.course.own(&numbers), near.map(|near| &near.shots[experiment]));
            match near {
                Some(near) if is_alike && near.numbers == own => Some(near.clone()),
                _ => shooter
                    .shoot(own, near.map(|near| &**near), nudges.get(experiment).map_or(&[], |own| own), most_work)
                    .map(Arc::new),
            }
        };
        let shots = self.shooters.par_iter().enumerate().map(shoot).collect::<Option<_>>()?;
        Some(Point { numbers, shots })
    }

    pub fn finer(&self, numbers: &[f64], change: f64) -> Option<Solver<'a, 'b>> {
        let shooters = self.shooters.par_iter().map(|shooter| shooter.finer(numbers, change)).collect::<Option<_>>()?;
        Some(Solver { shooters, control: self.control })
    }

    pub fn accuracy(&self) -> f64 {
        self.shooters.iter().map(Shooter::accuracy).fold(0.0, f64::max)
    }
}

impl Point {
    /// That of its shots.
    pub fn work(&self) -> f64 {
        self.shots.iter().map(|shot| shot.work).sum()
    }
}

/// Where a descent has ended.
#[derive(Clone)]
pub(super) struct Descent {
    pub point: Point,
    pub is_settled: bool,
    pub work: f64,
}

/// How a descent goes.
#[derive(Clone, Copy)]
pub(super) struct Way<'a> {
    /// Whether it starts far from an optimum, so that numbers first move on a log scale.
    pub is_far: bool,
    pub nudges: &'a [Vec<Nudge>],
    /// It goes to no point whose solution takes more work than this.
    pub most_work: f64,
    /// Is shown each point on the way, and says whether to go on.
    pub watch: &'a (dyn Fn(&Point) -> bool + Sync),
}

impl Way<'_> {
    pub const NEAR: Way<'static> = Way { is_far: false, nudges: &[], most_work: f64::INFINITY, watch: &|_| true };
    pub const FAR: Way<'static> = Way { is_far: true, ..Way::NEAR };
}

/// What a number's logarithm is taken from: its one bound, or else zero.
pub(super) fn anchor(number: &Number) -> f64 {
    match (number.min.is_finite(), number.max.is_finite()) {
        (true, false) if number.min > 0.0 => number.min,
        (false, true) if number.max < 0.0 => number.max,
        _ => 0.0,
    }
}

impl<'a> Quadratic<'a> {
    /// The numbers that cannot move: those that nothing depends on, and those that `push` would take past a bound.
    pub fn held(&self, likelihood: &Likelihood, numbers: &[f64], push: &[f64]) -> Vec<bool> {
        let (diagonal, layout) = (self.information.diagonal(), likelihood.layout);
        let is_held = |(k, number): (usize, &Number)| {
            !diagonal[k].is_normal()
                || (numbers[k] <= number.min && push[k] < 0.0)
                || (numbers[k] >= number.max && push[k] > 0.0)
        };
        let mut held: Vec<bool> = likelihood.problem.numbers.iter().enumerate().map(is_held).collect();
        if likelihood.focus.is_some() {
            layout.numbers[0][..layout.shared].iter().for_each(|&number| held[number] = true);
        }
        held
    }

    /// That of the information, with as little damping as rounding allows.
    pub fn inverse(&self, held: &[bool]) -> Option<Inverse<'a>> {
        let diagonal = self.information.diagonal();
        let damped =
            |ridge: f64| self.information.inverse(&diagonal.iter().map(|d| ridge * d).collect::<Vec<_>>(), held);
        damped(RIDGE).or_else(|| damped(RIDGE.sqrt()))
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// From a point to the optimum below it. The likelihood is left with the levels of noise there.
pub(super) fn descend(solver: &Solver, likelihood: &mut Likelihood, mut point: Point, way: Way) -> Descent {
    let settled = SETTLED[usize::from(!likelihood.is_rough)].powi(2);
    let (mut is_far, mut damping) = (way.is_far, FIRST_DAMPING[usize::from(!way.is_far)]);
    let (mut work, mut slow) = (point.work(), 0);
    for _ in 0..MOST_STEPS {
        likelihood.relevel(&point);
        let quadratic = likelihood.quadratic(&point);
        let downhill: Vec<f64> = quadratic.gradient.iter().map(|slope| -slope).collect();
        let held = quadratic.held(likelihood, &point.numbers, &downhill);
        let Some(inverse) = quadratic.inverse(&held).filter(|_| quadratic.loss.is_finite()) else { break };
        // The square of the distance to the optimum, in standard errors.
        let decrement = dot(&downhill, &inverse.times(&downhill));
        let wobble = solver.accuracy().powi(2) * quadratic.signal;
        if decrement < settled.max(WOBBLE.powi(2) * wobble) {
            return Descent { point, is_settled: true, work };
        } else if !(way.watch)(&point) || solver.control.stopped().is_some() {
            break;
        }
        let is_close = decrement < wobble.max(1.0);
        let mut failures = 0;
        let trial = loop {
            let numbers = step(likelihood, &point, &quadratic, &held, is_far, &mut damping);
            let trial = numbers.and_then(|numbers| solver.point(numbers, Some(&point), true, way));
            solver.control.count(1, 1);
            work += trial.as_ref().map_or(way.most_work.min(WORK_GROWTH * point.work()), Point::work);
            match trial.map(|trial| (likelihood.loss(&trial), trial)) {
                Some((loss, trial)) if loss < quadratic.loss => break Some((quadratic.loss - loss, trial)),
                _ if failures + 1 == FAILURES[usize::from(is_close)] => break None,
                _ => (failures, damping) = (failures + 1, (10.0 * damping).max(FIRST_DAMPING[1].sqrt())),
            }
        };
        let gain = trial.as_ref().map_or(0.0, |trial| trial.0);
        let is_slow = gain < if is_far { SLOW_GAIN * quadratic.loss.abs().min(decrement) } else { 0.1 * settled };
        slow = if trial.is_none() {
            2
        } else if is_slow {
            slow + 1
        } else {
            0
        };
        point = trial.map_or(point, |trial| trial.1);
        damping *= if failures == 0 { 0.1 } else { 0.5 };
        match (slow, is_far) {
            (0 | 1, _) => {}
            // A number may have to change its sign, or to reach its bound.
            (_, true) => (is_far, slow, damping) = (false, 0, FIRST_DAMPING[0].powi(2)),
            (_, false) => {
                likelihood.relevel(&point);
                return Descent { point, is_settled: is_close || gain > 0.0, work };
            }
        }
    }
    likelihood.relevel(&point);
    Descent { point, is_settled: false, work }
}

/// The numbers after a damped step. On a log scale all are damped alike, which keeps a weak one from running off to where it has no effect.
fn step(
    likelihood: &Likelihood,
    point: &Point,
    quadratic: &Quadratic,
    held: &[bool],
    is_far: bool,
    damping: &mut f64,
) -> Option<Vec<f64>> {
    let (numbers, diagonal) = (&likelihood.problem.numbers, quadratic.information.diagonal());
    let distance = |(number, value): (&Number, &f64)| Some(value - anchor(number)).filter(|own| is_far && *own != 0.0);
    let distances: Vec<Option<f64>> = numbers.iter().zip(&point.numbers).map(distance).collect();
    let curvatures = distances.iter().zip(&diagonal).filter_map(|(distance, d)| Some(d * (*distance)?.powi(2)));
    let stiffest = curvatures.fold(0.0, f64::max);
    for _ in 0..MOST_STEPS {
        let scaled = |(distance, d): (&Option<f64>, &f64)| {
            RIDGE * d + *damping * distance.map_or(*d, |own| stiffest / (own * own))
        };
        let scaled: Vec<f64> = distances.iter().zip(&diagonal).map(scaled).collect();
        let uphill = quadratic.information.inverse(&scaled, held)?.times(&quadratic.gradient);
        if distances
            .iter()
            .zip(&uphill)
            .all(|(distance, change)| distance.is_none_or(|own| (change / own).abs() <= LONGEST_LEAP))
        {
            let moved = |k: usize| {
                let change = distances[k].map_or(-uphill[k], |own| own * (-uphill[k] / own).exp_m1());
                (point.numbers[k] + change).clamp(numbers[k].min, numbers[k].max)
            };
            return Some((0..numbers.len()).map(moved).collect());
        }
        *damping *= 3.0;
    }
    None
}
