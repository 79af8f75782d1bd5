//! Which terms a set of patches has.

use std::sync::Arc;

use super::rule::{Rule, Rules};
use super::sample::Cell;
use super::term::{Term, Zone};
use crate::problem::Problem;
use crate::solution::Solution;

/// The equations and conditions in a patch.
pub(super) fn statements(problem: &Problem, rules: &[Rules], solution: &Solution, patch: usize) -> Vec<Term> {
    let (experiment, region) = (solution.patches[patch].experiment, &solution.patches[patch].region);
    let term = |rule: &Arc<Rule>| {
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
            let overlaps =
                own.region.bounds.iter().zip(&other.region.bounds).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]);
            let mut cell = Cell { bounds: overlaps.collect(), side: None };
            cell.bounds[axis] = [near; 2];
            if cell.dimension() + 1 == cell.bounds.len() {
                terms.push(Term::new(
                    rule,
                    solution,
                    patch,
                    Zone::Face { cell, axis, far: face.next_down(), neighbour },
                ));
            }
        }
    }
    terms
}
