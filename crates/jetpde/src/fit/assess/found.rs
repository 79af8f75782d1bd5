//! What a method hands over to be judged.

use std::collections::BTreeMap;

use super::adequacy::Adequacy;
use super::estimate::ErrorNorm;
use super::features::missed_pulse;
use crate::fit::rows::rule::Kind;
use crate::fit::task::Task;
use crate::fit::tuning::verdict::TRUSTED_ERROR;
use crate::model::Uncertainty;
use crate::problem::Problem;
use crate::solution::Solution;
use crate::statistics::mean;
use crate::summary::{Alternative, DataFit, Doubt, Estimate, LawSummary, Likelihood, Method, Obstacle, Stop};

/// The outcome of a fit, and the evidence on it.
pub(crate) struct Found {
    pub solution: Solution,
    pub method: Method,
    pub stop: Stop,
    /// The relative error of the fields that more work would remove.
    pub estimate: f64,
    /// That which the noise of the data causes.
    pub scatter: f64,
    /// The same for the unknown functions.
    pub function_error: f64,
    /// `None` where the check did not run.
    pub is_unique: Option<bool>,
    /// How far a solution by other means lies from this one. `None` where there is none.
    pub second: Option<Second>,
    /// How the data are fitted, test sets too.
    pub data: Vec<DataFit>,
    /// With data to fit: what the misfit shows.
    pub adequacy: Option<Adequacy>,
    pub unknowns: BTreeMap<String, Estimate>,
    pub initial_values: BTreeMap<String, Estimate>,
    /// Empty where the method leaves that to the `uncertainty`.
    pub report: BTreeMap<String, Estimate>,
    pub alternatives: Vec<Alternative>,
    pub likelihood: Option<Likelihood>,
    pub uncertainty: Option<Uncertainty>,
    /// The standard errors of the formulas' coefficients, by their place in [`Solution::shared`].
    pub stderrs: BTreeMap<usize, f64>,
    pub formulas: Vec<(String, LawSummary)>,
    /// The unknown numbers that belong to terms which were not chosen.
    pub idle: Vec<usize>,
    /// What the largest scaled residual belongs to.
    pub obstacle: Obstacle,
    /// Those that only the method can know of.
    pub doubts: Vec<Doubt>,
    pub warnings: Vec<String>,
}

/// A comparison with a solution by other means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Second {
    /// The relative error that their distance shows, beyond what the other's own error explains.
    pub error: f64,
    pub is_stepped: bool,
}

impl Found {
    pub fn new(solution: Solution, stop: Stop, estimate: f64) -> Found {
        Found {
            solution,
            method: Method::Network,
            stop,
            estimate,
            scatter: 0.0,
            function_error: 0.0,
            is_unique: None,
            second: None,
            data: Vec::new(),
            adequacy: None,
            unknowns: BTreeMap::new(),
            initial_values: BTreeMap::new(),
            report: BTreeMap::new(),
            alternatives: Vec::new(),
            likelihood: None,
            uncertainty: None,
            stderrs: BTreeMap::new(),
            formulas: Vec::new(),
            idle: Vec::new(),
            obstacle: Obstacle::Unknown,
            doubts: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Takes in what the terms of the final tasks show: the hardest to satisfy, and any pulse that they have missed.
    pub fn inspect(&mut self, problem: &Problem, norm: &ErrorNorm, tasks: &[(&Task, &Solution)]) {
        let terms = tasks.iter().flat_map(|(task, _)| task.terms());
        if let Some(worst) =
            terms.filter(|term| !term.is_data()).max_by(|a, b| a.misfit.abs().total_cmp(&b.misfit.abs()))
        {
            let statements = worst.rule.labels.join("`, `");
            let place = worst.points.x.iter().map(|x| mean(x.iter().copied())).enumerate();
            self.obstacle = match worst.rule.kind {
                Kind::Interface => Obstacle::Sharp(problem.spell(place)),
                _ if !worst.misfit.is_finite() => Obstacle::NotFinite(statements),
                _ => Obstacle::Statement(statements),
            };
        }
        if let Some(missed) = missed_pulse(problem, &norm.read(&self.solution), tasks) {
            self.estimate = self.estimate.max(missed.error);
            self.doubts.extend((missed.error > TRUSTED_ERROR).then_some(missed.doubt));
        }
    }
}
