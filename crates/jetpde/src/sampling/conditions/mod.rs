//! Counts the conditions of a problem without data against the orders of its equations: at the start, and on every piece of boundary.
//!
//! No fit could show that one is missing, as a smooth network passes for the solution. What is counted here is necessary, not
//! sufficient: a condition that may stand in for another is taken to, and the fit's own check of uniqueness has the last word.

mod inflow;
mod orders;
mod rim;

use jetpde_expr::{Expr, Var};
use rand::SeedableRng;

use crate::error::{Error, Result};
use crate::function::integral::is_integrated;
use crate::problem::{Experiment, Problem, Role, Statement, field_calls};
use crate::random::Rng;
use crate::solution::Solution;
use orders::Orders;
use rim::Rim;

/// Refuses an experiment without data that lacks a condition, and says which.
pub(crate) fn check(problem: &Problem, solution: &Solution) -> Result<()> {
    // A trial form may impose any condition.
    if solution.trials.iter().any(Option::is_some) {
        return Ok(());
    }
    let mut open = (0..problem.experiments.len()).filter(|&index| !problem.experiments[index].has_data());
    open.try_for_each(|index| check_all(problem, solution, index))
}

/// Refuses an experiment that lacks any condition, whatever data it has.
pub(crate) fn check_all(problem: &Problem, solution: &Solution, index: usize) -> Result<()> {
    Census::new(problem, solution, index).all(&[Role::Time, Role::Space])
}

/// Refuses an experiment that lacks a condition on its boundary, whatever data it has.
pub(crate) fn check_space(problem: &Problem, solution: &Solution, index: usize) -> Result<()> {
    Census::new(problem, solution, index).all(&[Role::Space])
}

/// Refuses an experiment in which a flow enters where there is no condition.
pub(crate) fn check_inflow(problem: &Problem, solution: &Solution, index: usize) -> Result<()> {
    Census::new(problem, solution, index).inflow(&mut Rng::seed_from_u64(0))
}

/// The statements of one experiment, by what they do rather than by the list that they are in.
struct Census<'a> {
    problem: &'a Problem,
    solution: &'a Solution,
    index: usize,
    experiment: &'a Experiment,
    /// Those that hold in a region, each with its residual.
    equations: Vec<(&'a Statement, Expr)>,
    conditions: Vec<Condition<'a>>,
}

/// A statement that holds on a place of one dimension less than the domain.
struct Condition<'a> {
    statement: &'a Statement,
    /// The coordinate that it holds fixed, and the value if it has only one. `None` on the boundary.
    across: Option<(usize, Option<f64>)>,
    /// Whether it reads the fields elsewhere too.
    is_nonlocal: bool,
}

impl<'a> Census<'a> {
    fn new(problem: &'a Problem, solution: &'a Solution, index: usize) -> Census<'a> {
        let experiment = &problem.experiments[index];
        let mut census = Census { problem, solution, index, experiment, equations: Vec::new(), conditions: Vec::new() };
        for statement in experiment.statements().chain(experiment.zero_means.iter().map(|gauge| &gauge.statement)) {
            let residual = solution.expand(&statement.residual(), false);
            let calls: Vec<_> = field_calls(&residual).into_iter().map(|(_, call)| call).collect();
            let fixed =
                |axis: usize| statement.place.fixed.iter().find(|(held, _)| *held == axis).map(|(_, value)| *value);
            let follows = |axis: usize, x: &Expr| x.any(|node| *node == jetpde_expr::Node::Var(Var::Coordinate(axis)));
            let is_held = |axis: &usize| {
                fixed(*axis).is_some() || !calls.iter().any(|call| follows(*axis, &call.arguments[*axis]))
            };
            let held: Vec<usize> = (0..problem.coordinates.len()).filter(is_held).collect();
            let value = |axis: usize| fixed(axis).or_else(|| calls.first()?.arguments[axis].as_number());
            let is_here = |(axis, x): (usize, &Expr)| {
                *x == Expr::var(Var::Coordinate(axis))
                    || (held.contains(&axis) && x.as_number().is_some_and(|x| Some(x) == value(axis)))
            };
            let is_nonlocal =
                calls.iter().any(|call| is_integrated(call) || !call.arguments.iter().enumerate().all(is_here));
            match (&held[..], statement.place.boundary) {
                _ if calls.is_empty() => {}
                ([], false) => census.equations.push((statement, residual)),
                ([], true) => census.conditions.push(Condition { statement, across: None, is_nonlocal }),
                (&[axis], false) => {
                    census.conditions.push(Condition { statement, across: Some((axis, value(axis))), is_nonlocal });
                }
                _ => {}
            }
        }
        census
    }

    /// The ends of the coordinates with these roles, and the boundary of a shape.
    fn all(&self, roles: &[Role]) -> Result<()> {
        let mut random = Rng::seed_from_u64(0);
        for (axis, coordinate) in self.problem.coordinates.iter().enumerate() {
            let is_shaped = coordinate.role == Role::Space && self.experiment.shape.is_some();
            if roles.contains(&coordinate.role) && !coordinate.periodic && !is_shaped {
                self.along(axis, &mut random)?;
            }
        }
        if let Some(rim) = Rim::of_shape(self, &mut random) {
            self.around(&rim)?;
        }
        self.inflow(&mut random)
    }

    /// The two ends of a coordinate, point by point.
    fn along(&self, axis: usize, random: &mut Rng) -> Result<()> {
        let ends = Rim::of_axis(self, axis, random);
        let is_time = self.problem.coordinates[axis].role == Role::Time;
        // Along time or a single coordinate, it does not matter where the conditions are.
        let is_initial = is_time || self.problem.coordinates.len() == 1;
        let holding = [&ends[0], &ends[1]].map(|end| end.holding(self));
        let orders = [&ends[0], &ends[1]].map(|end| Orders::at(self, end, axis));
        let [low, high] = self.experiment.bounds[axis];
        let is_inner = |c: &&Condition| {
            c.across.is_some_and(|(own, value)| own == axis && value != Some(low) && value != Some(high))
        };
        let inner: Vec<&Condition> = self.conditions.iter().filter(is_inner).collect();
        for row in 0..ends[0].points.len() {
            let (Some(first), Some(last)) = (&orders[0][row], &orders[1][row]) else { continue };
            let given = [&holding[0][row], &holding[1][row]];
            let all = || given.into_iter().flatten().chain(&inner).copied();
            let needed =
                if is_initial { first.total.min(last.total) } else { first.both_sides().min(last.both_sides()) };
            let each = [first.one_side(), last.one_side()];
            let lacking = (0..2).find(|&end| given[end].len() < each[end]);
            // Without time, a coordinate may be marched along, with all its conditions at one end.
            let is_free =
                is_initial || self.problem.time().is_none() || !inner.is_empty() || all().any(|c| c.is_nonlocal);
            if all().count() < needed || (lacking.is_some() && !is_free) {
                let end = if is_time { 0 } else { lacking.unwrap_or(usize::from(given[1].len() < given[0].len())) };
                let present: Vec<&Condition> = if is_initial { all().collect() } else { given[end].clone() };
                let name = &self.problem.coordinates[axis].name;
                let count = match is_initial || lacking.is_none() {
                    true => {
                        format!("the equations are of order {needed} in `{name}`, and there {}", are(all().count()))
                    }
                    false => format!("the equations need {} on that side, and there {}", each[end], are(present.len())),
                };
                let is_whole = holding[end].iter().all(|others| others.len() == given[end].len());
                return Err(self.lacks(&first.missing(self, &present, is_time), &ends[end], row, is_whole, &count));
            }
        }
        Ok(())
    }

    /// The boundary of a shape, point by point.
    fn around(&self, rim: &Rim) -> Result<()> {
        let (holding, space) = (rim.holding(self), self.problem.space());
        let orders: Vec<_> = space.iter().map(|&axis| Orders::at(self, rim, axis)).collect();
        let least = |row: usize| {
            let all: Option<Vec<&Orders>> = orders.iter().map(|orders| orders[row].as_deref()).collect();
            all?.into_iter().min_by_key(|orders| orders.one_side())
        };
        let is_in_space = |c: &&Condition| c.across.is_none_or(|(axis, _)| space.contains(&axis));
        let is_on_rim = |c: &Condition| holding.iter().flatten().any(|other| std::ptr::eq(*other, c));
        let may_stand_in =
            self.conditions.iter().filter(is_in_space).any(|c| c.is_nonlocal || (c.across.is_some() && !is_on_rim(c)));
        // The ends of an interval may share their conditions in any way.
        let is_shared = space.len() == 1
            && (0..holding.len()).any(|row| least(row).is_some_and(|o| holding[row].len() > o.one_side()));
        for (row, present) in holding.iter().enumerate().filter(|_| !may_stand_in && !is_shared) {
            if let Some(orders) = least(row).filter(|orders| present.len() < orders.one_side()) {
                let count = format!(
                    "the equations need {} at each point there, and there {}",
                    orders.one_side(),
                    are(present.len())
                );
                return Err(self.lacks(&orders.missing(self, present, false), rim, row, false, &count));
            }
        }
        Ok(())
    }

    /// The refusal for a `quantity` that lacks a condition at a point of a rim, or on the whole of it.
    fn lacks(&self, quantity: &str, rim: &Rim, row: usize, is_whole: bool, why: &str) -> Error {
        let (place, near) = (rim.place(self, row), if is_whole { String::new() } else { rim.near(self, row) });
        let which = if self.problem.experiments.len() > 1 {
            format!("in experiment {}, ", self.index + 1)
        } else {
            String::new()
        };
        let message = format!("{which}`{quantity}` lacks a condition {place}{near}: {why}");
        let example = format!("add one such as \"{quantity} = 0 {place}\", or data");
        let help = match rim.side.map(|(axis, _)| &self.problem.coordinates[axis]).filter(|own| own.role == Role::Space)
        {
            Some(own) if self.problem.time().is_none() && self.problem.coordinates.len() > 1 => {
                format!("{example}; or say in [domain] that `{}` is `periodic`, or the `time`", own.name)
            }
            Some(own) => format!("{example}; or say in [domain] that `{}` is `periodic`", own.name),
            None => example,
        };
        let mentions = |(statement, _): &&(&Statement, Expr)| {
            statement.text.contains(quantity.split('_').next().unwrap_or(quantity))
        };
        let equation = self.equations.iter().find(mentions).unwrap_or(&self.equations[0]).0;
        self.problem.error(equation.span.clone(), &message, Some(&help))
    }
}

fn are(count: usize) -> String {
    match count {
        0 => "is no condition".into(),
        1 => "is 1 condition".into(),
        _ => format!("are {count} conditions"),
    }
}
