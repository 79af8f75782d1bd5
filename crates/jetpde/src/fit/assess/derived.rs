//! The numbers of `[report]`.

use std::collections::BTreeMap;

use jetpde_expr::Expr;

use crate::engine::Program;
use crate::model::Uncertainty;
use crate::points::Points;
use crate::problem::{Derived, Problem};
use crate::solution::Solution;
use crate::summary::Estimate;

/// A point at which to evaluate what depends on no coordinate.
pub(crate) fn anywhere(solution: &Solution, experiment: usize) -> Points {
    Points::new(solution.territories[experiment].bounds.iter().map(|[_, high]| vec![*high]).collect())
}

/// Those of such expressions.
pub(crate) fn values(expressions: &[Expr], solution: &Solution, experiment: usize) -> Vec<f64> {
    Program::compile(expressions, solution).evaluate(solution, experiment, &anywhere(solution, experiment)).concat()
}

/// With the errors that the draws of a fit by networks give them, if there are any.
pub(crate) fn report(
    problem: &Problem,
    solution: &Solution,
    uncertainty: Option<&Uncertainty>,
) -> BTreeMap<String, Estimate> {
    let estimate = |Derived { name, experiment, expr }: &Derived| {
        let read = |solution: &Solution| vec![values(std::slice::from_ref(expr), solution, *experiment)];
        let stderr = uncertainty.and_then(|own| own.deviations(solution, &|solution| Some(read(solution))));
        let reach = uncertainty.map_or(0.0, |own| own.reach);
        (name.clone(), Estimate::new(read(solution)[0][0], stderr.map(|stderr| stderr[0][0]), reach))
    };
    problem.report.iter().map(estimate).collect()
}
