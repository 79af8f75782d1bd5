//! A summary, for people and for programs.

use std::path::Path;

use jetpde::error::Result;
use jetpde::summary::{Estimate, Stop, Summary};

use crate::console;
use crate::run::Run;

pub fn json(summary: &Summary) -> String {
    serde_json::to_string_pretty(summary).expect("every key is a string")
}

/// Tells what a run found, and returns whether it can be trusted. `basis` is what its errors were measured against.
pub fn announce(summary: &Summary, basis: &str, folder: &Path, run: &Run) -> Result<bool> {
    let text = format!("{}\nwritten to {}", readable(summary, basis), folder.display());
    if run.flags.json {
        console::print(json(summary))?;
        run.note(text);
    } else if !run.flags.quiet {
        console::print(text)?;
    }
    summary.warnings.iter().for_each(|warning| run.note(format_args!("warning: {warning}")));
    summary.doubts.iter().for_each(|doubt| console::note(format_args!("not trusted: {doubt}")));
    Ok(summary.trusted)
}

fn readable(summary: &Summary, basis: &str) -> String {
    let verdict = if summary.trusted { "trusted" } else { "NOT TRUSTED" };
    let stop = match summary.stop {
        Stop::Converged => "converged",
        Stop::Stalled => "stopped improving",
        Stop::Finished => "took all its steps",
        Stop::Time => "reached the time limit",
        Stop::Interrupted => "interrupted",
    };
    let mut lines = vec![
        format!("{verdict}: {stop} after {:.1} s", summary.seconds),
        format!("estimated relative error {:.1e}", summary.estimated_error),
    ];
    lines.extend(summary.unknowns.iter().map(|(name, found)| format!("{name} = {}", estimate(found))));
    lines.extend(crate::laws::lines(summary));
    lines.extend(summary.data.iter().map(|fit| {
        let purpose = if fit.test { "scored" } else { "fitted" };
        format!("{}: {} rows {purpose}, rms misfit {:.1e}", fit.file, fit.used, fit.rms)
    }));
    lines.extend(
        summary.errors.iter().map(|(field, e)| format!("relative L2 error of {field} against {basis}: {e:.2e}")),
    );
    for (subject, metrics) in &summary.metrics {
        lines.extend(metrics.iter().map(|(metric, value)| format!("{metric} error of {subject}: {value:.2e}")));
    }
    lines.join("\n  ")
}

/// A value with the digits that its standard error supports.
fn estimate(found: &Estimate) -> String {
    let Some(stderr) = found.stderr else {
        let why = if found.identifiable { "no standard error" } else { "not determined by the problem" };
        return format!("{} ({why})", rounded(found.value, 4));
    };
    format!("{} ± {stderr:.1e}", supported(found.value, stderr))
}

/// A value, up to the second digit of its standard error.
pub fn supported(value: f64, stderr: f64) -> String {
    let digits = value.abs().log10().floor() - stderr.log10().floor() + 2.0;
    rounded(value, (digits as usize).clamp(2, 12))
}

pub fn rounded(value: f64, digits: usize) -> String {
    let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
    if (1e-3..1e6).contains(&value.abs()) {
        format!("{value:.*}", decimals as usize)
    } else {
        format!("{value:.*e}", digits - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_ends_at_the_second_digit_of_its_standard_error() {
        let shown = |value, stderr: Option<f64>| {
            estimate(&Estimate { value, stderr, identifiable: stderr.is_some(), correlations: [].into() })
        };
        assert_eq!(shown(1.23456789, Some(0.0021)), "1.2346 ± 2.1e-3");
        assert_eq!(shown(-1.23456789e-7, Some(3e-9)), "-1.235e-7 ± 3.0e-9");
        assert_eq!(shown(0.0, Some(0.0)), "0.0e0 ± 0.0e0");
        assert_eq!(shown(250.04, None), "250.0 (not determined by the problem)");
    }
}
