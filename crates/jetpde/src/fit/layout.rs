//! Which terms a set of patches has.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::Rng;
use super::rule::Rules;
use super::sample::Cell;
use super::term::{Term, Zone};
use crate::points::Points;
use crate::problem::{DataSet, Problem};
use crate::solution::Solution;

/// The equations and conditions in a patch.
pub(super) fn statements(problem: &Problem, rules: &[Rules], solution: &Solution, patch: usize) -> Vec<Term> {
    let (experiment, region) = (solution.patches[patch].experiment, &solution.patches[patch].region);
    let term = |rule: &Arc<_>| {
        let rule: &Arc<super::rule::Rule> = rule;
        let cells = Cell::of_place(problem, experiment, &rule.place, region);
        (!cells.is_empty()).then(|| Term::new(rule, solution, patch, Zone::Cells(cells)))
    };
    rules[experiment].statements.iter().filter_map(term).collect()
}

/// The ties across a patch's lower faces, periodic seams included.
pub(super) fn ties(rules: &[Rules], solution: &Solution, patch: usize) -> Vec<Term> {
    let own = &solution.patches[patch];
    let mut terms = Vec::new();
    for (axis, rule) in rules[own.experiment].ties.iter().enumerate() {
        let Some(rule) = rule else { continue };
        let near = own.region.bounds[axis][0];
        let face = match solution.periods[own.experiment][axis] {
            Some([low, high]) if near == low => high,
            _ => near,
        };
        for (neighbour, other) in solution.patches.iter().enumerate() {
            if neighbour == patch || other.experiment != own.experiment || other.region.bounds[axis][1] != face {
                continue;
            }
            let overlaps = own.region.bounds.iter().zip(&other.region.bounds).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]);
            let mut cell = Cell { bounds: overlaps.collect(), side: None };
            cell.bounds[axis] = [near; 2];
            if cell.dimension() + 1 == cell.bounds.len() {
                terms.push(Term::new(rule, solution, patch, Zone::Face { cell, axis, far: face.next_down(), neighbour }));
            }
        }
    }
    terms
}

/// A data set as points in random order, with the columns that its rule reads. A missing value has no precision.
pub(super) fn data_points(set: &DataSet, random: &mut Rng) -> Points {
    let mut points = Points::new(set.points.clone());
    points.columns.extend(set.series.iter().map(|series| series.values.iter().map(|&v| if v.is_nan() { 0.0 } else { v }).collect()));
    for series in &set.series {
        // Known noise levels weigh a series' rows against each other.
        let usual = series.sigma.as_ref().map_or(1.0, |sigma| crate::statistics::quantile(crate::statistics::finite(sigma), 0.5));
        let precision = |(row, value): (usize, &f64)| match &series.sigma {
            _ if value.is_nan() => 0.0,
            Some(sigma) => usual / sigma[row],
            None => 1.0,
        };
        points.columns.push(series.values.iter().enumerate().map(precision).collect());
    }
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.shuffle(random);
    points.select(&order)
}

/// The rows of `points` that fall in each of the patches.
pub(super) fn divide(points: &Points, solution: &Solution, experiment: usize) -> Vec<Points> {
    let (mut rows, mut hint) = (vec![Vec::new(); solution.patches.len()], 0);
    for row in 0..points.len() {
        hint = solution.locate(experiment, &points.x.iter().map(|x| x[row]).collect::<Vec<_>>(), hint);
        rows[hint].push(row);
    }
    rows.iter().map(|rows| points.select(rows)).collect()
}
