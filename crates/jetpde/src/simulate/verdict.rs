//! What the summary of a simulation says.

use std::time::Instant;

use super::refine::{End, Outcome, TRUSTED, distance};
use super::rows::Rows;
use super::system::{Argument, System};
use crate::engine::Program;
use crate::summary::{Stop, Summary};

/// A law's argument may leave its range by this part of it unremarked, as samples seldom hit the extremes.
const MARGIN: f64 = 0.05;

pub(super) fn summarise(system: &System, rows: &Rows, outcome: &Outcome, began: Instant) -> Summary {
    let Outcome { run, difference, stop, .. } = outcome;
    let error = difference.filter(|_| run.end == End::Complete).map_or(1.0, |difference| difference.max(run.floor));
    let mut summary = Summary::new(*stop, 0.0, error);
    summary.work.steps = outcome.steps;
    if error > TRUSTED {
        summary.doubt(reason(system, outcome));
    }
    summary.warnings = [&system.problem.warnings[..], &run.warnings].concat();
    if system.problem.experiments.len() > 1 {
        summary.warnings.push("only the first experiment is simulated".into());
    }
    if outcome.diverged {
        let warning =
            "the learned law goes astray on a finer grid, so the result is that of the last grid that improved";
        summary.warnings.push(warning.into());
    }
    summary.warnings.extend(extrapolations(system, &run.ranges));

    for (field, reference) in system.problem.experiments[0].reference.iter().enumerate() {
        let Some(reference) = reference else { continue };
        let program = Program::compile(std::slice::from_ref(reference), system.solution);
        let truth = program.evaluate(system.solution, 0, &rows.points);
        let (error, size) = distance(&rows.as_asked(&run.fields[field]), &rows.as_asked(&truth[0]));
        if size > 0.0 {
            summary.errors.insert(system.problem.fields[field].clone(), error / size);
        }
    }
    Summary { seconds: began.elapsed().as_secs_f64(), ..summary }
}

/// Why a result is not trusted, and what to try.
fn reason(system: &System, Outcome { run, difference, stop, .. }: &Outcome) -> String {
    let when = format!("{} = {}", system.name(system.time), short(run.reached));
    let (cause, remedy) = match stop {
        Stop::Interrupted => ("the run was interrupted", "let it run longer"),
        Stop::Time => ("the time ran out", "allow more with `--time`"),
        _ => ("the limit on work was reached", "`--time` lifts it"),
    };
    let refit = "fit the law to more data or with fewer derivatives, or try `jetpde solve`";
    match (run.end, difference) {
        (End::BlowUp, _) if *stop != Stop::Stalled => {
            format!("the solution blows up at {when}, and {cause} before a finer grid could confirm it: {remedy}")
        }
        (End::BlowUp, _) => {
            let remedy =
                if system.is_learned() { refit } else { "check the signs of the terms, or end the domain earlier" };
            format!("the solution blows up or stops being real at {when}, and has no values after that: {remedy}")
        }
        (End::Stopped(_), _) => format!("{cause} at {when}, and there are no values after that: {remedy}"),
        (End::Complete, None) => format!("{cause} before a second resolution could check the first: {remedy}"),
        (End::Complete, Some(difference)) if run.floor > *difference => {
            format!("the learned law is unstable at wavenumbers that the solution needs: {refit}")
        }
        (End::Complete, Some(difference)) => format!(
            "the two finest resolutions differ by {difference:.1e}: the solution may have a shock, be ill-posed or be \
             chaotic over this long a time. Shorten the time, smooth the problem, or allow more work with `--time`"
        ),
    }
}

/// A warning for each argument that took a learned law outside the range of its fit, or a table outside its own.
fn extrapolations(system: &System, ranges: &[[f64; 2]]) -> Vec<String> {
    let warn = |(argument, &[from, to]): (&Argument, &[f64; 2])| {
        if let Some(table) = system.solution.table(argument.function) {
            return table.overrun(&system.problem.functions[argument.function].name, argument.index, [from, to], 1e-3);
        }
        let law = system.solution.law(argument.function)?;
        let [low, high] = law.seen[argument.index];
        let margin = MARGIN * (high - low);
        (from < low - margin || to > high + margin).then(|| {
            let (function, name) = (&system.problem.functions[argument.function].name, &law.arguments[argument.index]);
            let [from, to, low, high] = [from, to, low, high].map(short);
            format!("`{function}` is extrapolated: `{name}` spans [{from}, {to}] here, and [{low}, {high}] in its fit")
        })
    };
    system.arguments.iter().zip(ranges).filter_map(warn).collect()
}

/// A number to four digits.
pub(super) fn short(value: f64) -> String {
    let rounded = format!("{value:.3e}");
    match rounded.parse::<f64>() {
        Ok(value) if value == 0.0 || (1e-3..1e6).contains(&value.abs()) => value.to_string(),
        _ => rounded,
    }
}
