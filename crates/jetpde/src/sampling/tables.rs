//! Checks that statements and data read their tables and the fields only where those have values.

use jetpde_expr::Expr;
use rand::SeedableRng;

use super::cell::Cell;
use super::lookup::lookups;
use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::{Place, Problem, Statement};
use crate::random::Rng;
use crate::solution::Solution;
use crate::summary::Doubt;

/// Points on each cell of a place.
const POINTS: usize = 2000;

/// Refuses a table or a field that is read outside its range, where no fitted value has a say in that.
pub(crate) fn check(problem: &Problem, solution: &Solution) -> Result<()> {
    match overruns(problem, solution, None).into_iter().next() {
        None => Ok(()),
        Some((cause, remedy, Some(statement))) => Err(problem.error(statement.span.clone(), &cause, Some(remedy))),
        Some((cause, remedy, None)) => Err(Error::Input(format!("in the data, {cause}: {remedy}"))),
    }
}

/// As [`check`], for the statements of an experiment when its time runs to `end`.
pub(crate) fn check_until(problem: &Problem, solution: &Solution, index: usize, time: usize, end: f64) -> Result<()> {
    let mut problem = problem.clone();
    problem.experiments.iter_mut().for_each(|experiment| experiment.data.clear());
    problem.experiments[index].bounds[time][1] = end;
    check(&problem, &Solution { territories: Solution::start(&problem).territories, ..solution.clone() })
}

/// A doubt where fitted values, of this relative `error`, take a table outside its range.
pub(crate) fn doubt(problem: &Problem, solution: &Solution, error: f64) -> Option<Doubt> {
    let (cause, ..) = overruns(problem, solution, Some((3.0 * error).min(0.05))).into_iter().next()?;
    Some(Doubt::OutsideTable(cause))
}

/// Those of the lookups that depend on fitted values where an `error` is given, and else those of the others.
fn overruns<'a>(
    problem: &'a Problem,
    solution: &Solution,
    error: Option<f64>,
) -> Vec<(String, &'static str, Option<&'a Statement>)> {
    let mut found = Vec::new();
    for (index, experiment) in problem.experiments.iter().enumerate() {
        let mut look = |expr: &Expr, points: &dyn Fn() -> Points, statement| {
            for lookup in lookups(problem, expr).iter().filter(|lookup| lookup.is_fixed() == error.is_none()) {
                let cause = lookup.overrun(solution, index, &points(), error.unwrap_or(0.0));
                found.extend(cause.map(|cause| (cause, lookup.remedy(), statement)));
            }
        };
        for statement in experiment.equations.iter().chain(&experiment.conditions) {
            let filter = statement.filter.clone().unwrap_or(Expr::number(1.0));
            let residual = Expr::choose(filter, &statement.left - &statement.right, Expr::number(0.0));
            look(&residual, &|| cover(problem, solution, index, &statement.place), Some(statement));
        }
        for (set, series) in experiment.data.iter().flat_map(|set| set.series.iter().map(move |series| (set, series))) {
            let present: Vec<usize> = (0..series.values.len()).filter(|&row| !series.values[row].is_nan()).collect();
            look(&series.expr, &|| Points::new(set.points.clone()).select(&present), None);
        }
    }
    found
}

/// Points over a place, with some on its edges and corners, where arguments tend to be extreme.
fn cover(problem: &Problem, solution: &Solution, experiment: usize, place: &Place) -> Points {
    let (mut points, mut random) = (Points::default(), Rng::seed_from_u64(0));
    for cell in Cell::domain(solution, experiment).of_place(problem, place) {
        let mut drawn = cell.draw(POINTS, &mut random);
        if cell.surface.is_some() {
            points.append(&drawn);
            continue;
        }
        for (column, &[low, high]) in drawn.x.iter_mut().zip(&cell.bounds) {
            column.iter_mut().for_each(|x| *x = (*x + 0.4 * (*x - low.midpoint(high))).clamp(low, high));
        }
        let holds = cell.holds(&drawn);
        points.append(&drawn.select(&(0..drawn.len()).filter(|&row| holds[row]).collect::<Vec<_>>()));
    }
    points
}
