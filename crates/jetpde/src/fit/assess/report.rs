//! From what a fit found to what its summary says.

use super::adequacy::Adequacy;
use super::derived;
use super::estimate::ErrorNorm;
use super::found::Found;
use super::metrics::metrics;
use super::verdict::assess;
use crate::fit::monitor::control::Control;
use crate::problem::Problem;
use crate::summary::{Alternative, Estimate, LawSummary, Summary, Work, percent, short};

/// The most numbers of another optimum that a warning names.
const NAMED: usize = 8;

pub(crate) fn summarise(
    problem: &Problem,
    norm: &ErrorNorm,
    control: &Control,
    found: &Found,
    seconds: f64,
) -> Summary {
    let solution = &found.solution;
    let verdict = assess(problem, found);
    let mut summary = Summary::new(verdict.stop, seconds, verdict.error);
    summary.method = found.method;
    summary.warnings = problem.warnings.iter().chain(&found.warnings).cloned().collect();
    summary.errors = norm.errors(problem, solution).collect();
    summary.metrics = metrics(problem, norm, solution);
    summary.data = found.data.clone();
    let (steps, factorisations) = control.counts();
    summary.work = Work { steps, factorisations, patches: solution.patch_count(), weights: solution.patch_weights() };
    for (index, (number, &value)) in problem.numbers.iter().zip(&solution.numbers).enumerate() {
        if found.idle.contains(&index) {
            continue;
        }
        let unknown = Estimate { identifiable: false, ..Estimate::new(value, None, 0.0) };
        let estimate = Estimate { value, ..found.unknowns.get(&number.name).cloned().unwrap_or(unknown) };
        if value == number.min || value == number.max {
            summary.warnings.push(format!("`{}` has ended on its bound, {value}", number.name));
        }
        summary.unknowns.insert(number.name.clone(), estimate);
    }
    summary.initial_values = found.initial_values.clone();
    summary.report = match found.report.is_empty() {
        true => derived::report(problem, solution, found.uncertainty.as_ref()),
        false => found.report.clone(),
    };
    summary.likelihood = found.likelihood.clone();
    summary.alternatives = found.alternatives.clone();
    for Alternative { unknowns, .. } in &found.alternatives {
        let numbers: Vec<String> =
            unknowns.iter().take(NAMED).map(|(name, value)| format!("{name} = {}", short(*value))).collect();
        let more = if unknowns.len() > NAMED { ", ..." } else { "" };
        summary.warnings.push(format!(
            "the data fit as well with {}{more}: the result is the nearer to the guesses",
            numbers.join(", ")
        ));
    }
    for (index, function) in problem.functions.iter().enumerate().filter(|(_, function)| function.kind.is_unknown()) {
        if let Some(law) = solution.law(index) {
            summary.laws.insert(
                function.name.clone(),
                LawSummary {
                    form: "network".into(),
                    arguments: law.arguments.clone(),
                    seen: law.seen.clone(),
                    ..LawSummary::default()
                },
            );
        }
    }

    summary.laws.extend(found.formulas.iter().cloned());

    verdict.doubts.into_iter().for_each(|doubt| summary.doubt(doubt));
    summary.adequate = found.adequacy.as_ref().map(Adequacy::is_adequate);
    summary.inadequacy = found.adequacy.as_ref().filter(|adequacy| !adequacy.is_adequate()).map(|adequacy| {
        let (misfit, noise) = (percent(adequacy.misfit), percent(adequacy.noise));
        format!("the model misses {}: by {misfit} of the spread, where noise explains {noise}", adequacy.place)
    });
    summary
}
