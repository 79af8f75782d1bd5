//! The initial values that no condition gives, with guesses for them.

use crate::engine::Program;
use crate::points::Points;
use crate::problem::{FreeStart, Problem, field, field_calls};
use crate::solution::Solution;

use super::data::Data;

/// The first so many values of a field show its slope.
const SLOPE_ROWS: usize = 5;

/// Those of a problem in one coordinate, each with whether the data show it. They are taken from any fields of `start`, or else
/// from the data that are `kept`, or from `[guess]`.
pub(super) fn free(problem: &Problem, data: &Data, kept: &[Vec<bool>], start: &Solution) -> Vec<(FreeStart, bool)> {
    let mut starts = Vec::new();
    for (experiment, own) in problem.experiments.iter().enumerate().filter(|_| problem.coordinates.len() == 1) {
        let calls = |statements: &[crate::problem::Statement]| -> Vec<(usize, u8)> {
            let calls = statements.iter().flat_map(|statement| field_calls(&statement.residual()));
            calls.map(|(_, call)| (call.output, call.order[0])).collect()
        };
        let (stepped, given) = (calls(&own.equations), calls(&own.conditions));
        let mut states: Vec<(usize, u8)> =
            stepped.iter().flat_map(|&(field, top)| (0..top).map(move |order| (field, order))).collect();
        states.sort_unstable();
        states.dedup();
        let missing = states.len().saturating_sub(own.conditions.len());
        let first = Points::new(vec![vec![own.bounds[0][0]]]);
        let evaluate = |expr| Program::compile(&[expr], start).evaluate(start, experiment, &first)[0][0];
        states.sort_by_key(|state| given.contains(state));
        for (index, order) in states.into_iter().take(missing) {
            let measured =
                data.of(experiment).find(|&series| data.series[series].field == Some(index)).and_then(|series| {
                    let own = &data.series[series];
                    let rows = data.places(own, 0).into_iter().zip(own.values.iter().copied()).zip(&kept[series]);
                    let rows: Vec<(f64, f64)> = rows.filter(|own| *own.1).map(|own| own.0).take(SLOPE_ROWS).collect();
                    let (first, last) = (rows.first()?, rows.last()?);
                    [first.1, (last.1 - first.1) / (last.0 - first.0)]
                        .get(usize::from(order))
                        .copied()
                        .filter(|own| own.is_finite())
                });
            let guess = problem.guesses[index].start.clone().filter(|_| order == 0);
            let value = match start.patch_count() {
                0 => measured.or(guess.map(evaluate)).unwrap_or(f64::from(order == 0)),
                _ => evaluate(field(index, vec![order])),
            };
            starts.push((FreeStart { experiment, field: index, order, value }, measured.is_some()));
        }
    }
    starts
}
