//! A summary, for people and for programs.

use std::path::Path;

use jetpde::Result;
use jetpde::summary::{Estimate, Summary, supported};

use crate::arguments::Math;
use crate::console;
use crate::run::Run;

/// The most lines of one kind that belong to single experiments.
const LONGEST: usize = 24;

pub fn json(summary: &Summary) -> String {
    serde_json::to_string_pretty(summary).expect("every key is a string")
}

/// Tells what a run found, and returns whether it can be trusted. `basis` is what its errors were measured against.
pub fn announce(summary: &Summary, basis: &str, folder: &Path, run: &Run) -> Result<bool> {
    let text = format!("{}\nwritten to {}", readable(summary, basis, run.flags.math), folder.display());
    if run.flags.json {
        console::print(json(summary))?;
        run.note(text);
    } else if !run.flags.quiet {
        console::print(text)?;
    }
    summary.warnings.iter().for_each(|warning| run.note(format_args!("warning: {warning}")));
    summary.inadequacy.iter().for_each(|inadequacy| console::note(format_args!("not adequate: {inadequacy}")));
    summary.doubts.iter().for_each(|doubt| console::note(format_args!("not trusted: {doubt}")));
    Ok(summary.trusted)
}

fn readable(summary: &Summary, basis: &str, math: Math) -> String {
    let verdict = if summary.trusted { "trusted" } else { "NOT TRUSTED" };
    let adequacy = if summary.adequate == Some(false) { ", NOT ADEQUATE" } else { "" };
    let mut lines = vec![
        format!("{verdict}{adequacy}: {} after {:.1} s", summary.stop, summary.seconds),
        format!("estimated relative error {:.1e}, by the method `{}`", summary.estimated_error, summary.method),
    ];
    lines.extend(summary.clock.iter().map(ToString::to_string));
    let line = |suffix: &'static str| {
        move |(name, found): (&String, &Estimate)| format!("{name}{suffix} = {}", estimate(found))
    };
    lines.extend(abridged(summary.unknowns.iter().map(line(""))));
    lines.extend(abridged(summary.initial_values.iter().map(line(" at the start"))));
    lines.extend(abridged(summary.report.iter().map(|(name, found)| match summary.likelihood {
        Some(_) => format!("{name} = {}", estimate(found)),
        None => format!("{name} = {}", supported(found.value, Some(found.value.abs() * summary.estimated_error))),
    })));
    lines.extend(crate::laws::lines(summary, math));
    lines.extend(abridged(summary.data.iter().map(|fit| {
        let purpose = if fit.test { "scored" } else { "fitted" };
        let counted = |count: usize, what: &str| if count > 0 { format!(", {count} {what}") } else { String::new() };
        let skipped = counted(fit.left_out, "outside the domain")
            + &counted(fit.missing, "cells missing")
            + &counted(fit.outliers, "outliers");
        let horizon =
            fit.horizon.map_or(String::new(), |horizon| format!(" over stretches of {}", supported(horizon, None)));
        let group = fit.group.as_ref().map_or(String::new(), |group| format!(" [{group}]"));
        format!("{}{group}: {} rows {purpose}{skipped}, rms misfit {:.1e}{horizon}", fit.file, fit.used, fit.rms)
    })));
    lines.extend(summary.likelihood.iter().map(|own| format!("AIC {:.1}, BIC {:.1}", own.aic, own.bic)));
    lines.extend(
        summary.errors.iter().map(|(field, e)| format!("relative L2 error of {field} against {basis}: {e:.2e}")),
    );
    for (subject, metrics) in &summary.metrics {
        lines.extend(metrics.iter().map(|(metric, value)| format!("{metric} error of {subject}: {value:.2e}")));
    }
    lines.join("\n  ")
}

/// Without most of those of single experiments, if there are very many.
fn abridged(lines: impl Iterator<Item = String>) -> Vec<String> {
    let (shared, own): (Vec<String>, Vec<String>) = lines.partition(|line| !line.contains('['));
    let rest = (own.len() > LONGEST).then(|| format!("and {} more in summary.json", own.len() - LONGEST));
    shared.into_iter().chain(own.into_iter().take(LONGEST)).chain(rest).collect()
}

/// A value with the digits that its standard error supports.
fn estimate(found: &Estimate) -> String {
    let Some(stderr) = found.stderr else {
        let why = if found.identifiable { "no standard error" } else { "not determined by the problem" };
        return format!("{} ({why})", supported(found.value, None));
    };
    let range = found.range().map_or(String::new(), |range| format!(" (95%: {range})"));
    format!("{} ± {stderr:.1e}{range}", supported(found.value, Some(stderr)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_ends_at_the_second_digit_of_its_standard_error() {
        let shown = |value, stderr: Option<f64>| {
            estimate(&Estimate {
                value,
                stderr,
                interval: None,
                identifiable: stderr.is_some(),
                correlations: [].into(),
            })
        };
        assert_eq!(shown(1.23456789, Some(0.0021)), "1.2346 ± 2.1e-3");
        assert_eq!(shown(-1.23456789e-7, Some(3e-9)), "-1.235e-7 ± 3.0e-9");
        assert_eq!(shown(0.0, Some(0.0)), "0.0e0 ± 0.0e0");
        assert_eq!(shown(250.04, None), "250.0 (not determined by the problem)");
    }
}
