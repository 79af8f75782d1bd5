//! The ends of an interval from the profile of the likelihood: how far a quantity can go, with all numbers free, before the loss has risen by so much.
//!
//! Each step goes to where the quadratic model says that end is (Venzon and Moolgavkar), so one solution suffices for a parabola.

use jetpde_expr::{Expr, Var};

use super::descent::{Solver, Way, dot};
use super::likelihood::{Likelihood, Point};

const MOST_STEPS: usize = 40;
/// The end is found once the next step is this share of the way so far.
const FOUND: f64 = 0.05;
/// A step is halved if it passes the rise by more than this factor, and at most so often.
const OVERSHOOT: f64 = 2.0;
const HALVINGS: usize = 10;
/// There is no end within so many times the distance of the parabola's.
const ENDLESS: f64 = 1e3;

pub(super) struct Profile<'s, 'a, 'b> {
    pub solver: &'s Solver<'a, 'b>,
    pub likelihood: Likelihood<'s>,
    /// The optimum, at the solver's resolution.
    pub optimum: &'s Point,
}

impl Profile<'_, '_, '_> {
    /// How far an expression in the numbers can move from its value at the optimum, in the direction of `sign`. By the parabola that would be
    /// `reach`. `None` where the data set no limit.
    pub fn end(&self, quantity: &Expr, sign: f64, reach: f64) -> Option<f64> {
        let Profile { solver, likelihood, optimum } = self;
        let value = |expr: &Expr, numbers: &[f64]| {
            sign * expr.value(|var| if let Var::Unknown(k) = var { numbers[k] } else { f64::NAN })
        };
        let mut slopes = Vec::new();
        quantity.walk(|part| {
            if let jetpde_expr::Node::Var(var @ Var::Unknown(k)) = part.node() {
                slopes.push((*k, quantity.derivative(*var)));
            }
        });
        let (centre, mut point, mut levels) = (value(quantity, &optimum.numbers), Point::clone(optimum), None);
        for step in 0..MOST_STEPS {
            let (quadratic, mut gradient) = (likelihood.quadratic(&point), vec![0.0; point.numbers.len()]);
            slopes.iter().for_each(|(k, slope)| gradient[*k] = value(slope, &point.numbers));
            let free = quadratic.held(likelihood, &point.numbers, &vec![0.0; gradient.len()]);
            let Some(inverse) = quadratic.inverse(&free) else { return Some(reach) };
            // The rise at which the parabola has that reach.
            let (least, rise) = *levels.get_or_insert_with(|| {
                let least = quadratic.loss - 0.5 * dot(&quadratic.gradient, &inverse.times(&quadratic.gradient));
                (least.max(quadratic.loss - 1.0), 0.5 * reach * reach / dot(&gradient, &inverse.times(&gradient)))
            });
            let change_with = |held: &[bool]| {
                let inverse = quadratic.inverse(held)?;
                let (along, back) = (inverse.times(&gradient), inverse.times(&quadratic.gradient));
                let room = 2.0 * (least + rise - quadratic.loss) + dot(&quadratic.gradient, &back);
                let length =
                    Some((room.max(0.0) / dot(&gradient, &along)).sqrt()).filter(|own| own.is_finite()).unwrap_or(0.0);
                Some(along.iter().zip(&back).map(|(along, back)| length * along - back).collect::<Vec<f64>>())
            };
            let mut change = change_with(&quadratic.held(likelihood, &point.numbers, &change_with(&free)?))?;
            let moved = |change: &[f64]| -> Vec<f64> {
                let numbers = likelihood.problem.numbers.iter().zip(&point.numbers).zip(change);
                numbers.map(|((number, value), change)| (value + change).clamp(number.min, number.max)).collect()
            };
            let (gone, next) = (value(quantity, &point.numbers) - centre, value(quantity, &moved(&change)) - centre);
            let is_level = quadratic.information.square(&change) < rise;
            if (next - gone).abs() <= FOUND * gone.abs() && is_level && (step > 0 || next == gone) {
                return Some(next.max(0.0));
            } else if gone > ENDLESS * reach {
                return None;
            }
            let limit = quadratic.loss.max(least + OVERSHOOT * rise);
            let trial = (0..HALVINGS).find_map(|_| {
                let trial = solver.point(moved(&change), Some(&point), true, Way::NEAR);
                change.iter_mut().for_each(|change| *change *= 0.5);
                trial.filter(|trial| likelihood.loss(trial) < limit)
            });
            // Beyond here there is no solution, or no time to find it.
            let Some(trial) = trial else { return Some(gone.max(reach)) };
            point = trial;
        }
        let gone = value(quantity, &point.numbers) - centre;
        levels.filter(|(least, rise)| likelihood.loss(&point) > least + 0.5 * rise).map(|_| gone.max(0.0))
    }
}
