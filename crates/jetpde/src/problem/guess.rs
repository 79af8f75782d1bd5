//! `[guess]`: where each field starts, and the range that it keeps to.

use jetpde_expr::Expr;

use super::document::{Kind, Table, Value};
use super::fault::{Checked, Fault};
use super::scope::Scope;

/// What is known of a field before the fit. It picks a branch or an eigenmode.
#[derive(Clone, PartialEq)]
pub struct Guess {
    /// A formula in the coordinates to start from.
    pub start: Option<Expr>,
    /// The lower bound of its values, or minus infinity.
    pub min: f64,
    /// The upper bound of its values, or infinity.
    pub max: f64,
}

impl Default for Guess {
    fn default() -> Guess {
        Guess { start: None, min: f64::NEG_INFINITY, max: f64::INFINITY }
    }
}

/// A guess for each field, which must mean the same in the `scopes` of all experiments.
pub(super) fn read(table: &Table, scopes: &mut [Scope]) -> Checked<Vec<Guess>> {
    let mut guesses = vec![Guess::default(); scopes[0].fields.len()];
    for (name, value) in &table.entries {
        let field = name.among("field", &scopes[0].fields)?;
        guesses[field] = guess(value, &mut scopes[0])?;
        for scope in &mut scopes[1..] {
            if guess(value, scope)? != guesses[field] {
                return Err(Fault::new(&value.span, "this guess differs between the experiments, which share it")
                    .help("use only definitions that are the same in all of them"));
            }
        }
    }
    Ok(guesses)
}

fn guess(value: &Value, scope: &mut Scope) -> Checked<Guess> {
    let Kind::Table(options) = &value.kind else {
        return Ok(Guess { start: Some(scope.formula(value)?), ..Guess::default() });
    };
    options.allow(&["start", "min", "max"])?;
    let mut bound = |key, none: f64| match options.get(key) {
        Some(value) if !matches!(value.kind, Kind::Number(number) if number == none) => scope.constant(value),
        _ => Ok(none),
    };
    let (min, max) = (bound("min", f64::NEG_INFINITY)?, bound("max", f64::INFINITY)?);
    if min >= max {
        return Err(Fault::new(&options.span, "`min` must be below `max`").help("a known number goes in [define]"));
    }
    let Some(value) = options.get("start") else { return Ok(Guess { start: None, min, max }) };
    let start = scope.formula(value)?;
    if start.as_number().is_some_and(|start| !(min..=max).contains(&start)) {
        return Err(Fault::new(&value.span, "the starting guess lies outside its bounds")
            .help(format!("choose one from {min} to {max}")));
    }
    Ok(Guess { start: Some(start), min, max })
}
