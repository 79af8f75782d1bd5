//! What a run found, as `summary.json` states it.

mod doubt;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use doubt::percent;
pub use doubt::{Check, Doubt, Obstacle};

/// Why a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// The estimated error fell below the tolerance, or to what the arithmetic or the data allow.
    Converged,
    /// More work no longer helped.
    Stalled,
    /// It took all the steps that its `[training]` allows.
    Finished,
    /// The time limit was reached.
    Time,
    /// The observer asked it to stop, as the command does on Ctrl-C.
    Interrupted,
}

/// What stands for the fields, and how they are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Small networks, fitted to the statements and any data.
    #[default]
    Network,
    /// Polynomial patches over all coordinates at once.
    Polynomial,
    /// Steps in time, on a grid or on polynomial patches.
    Step,
}

impl Method {
    /// The method of a name. `auto` is none.
    pub fn named(name: &str) -> Result<Option<Method>, String> {
        let named = [Method::Network, Method::Polynomial, Method::Step].into_iter().find(|own| own.to_string() == name);
        let is_known = named.is_some() || name == "auto";
        is_known.then_some(named).ok_or_else(|| "expected auto, network, polynomial or step".into())
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Method::Network => "network",
            Method::Polynomial => "polynomial",
            Method::Step => "step",
        })
    }
}

/// The verdict on a run, and its figures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// Whether the fields solve the stated problem, and the unknowns are its best fit, to the estimated error.
    pub trusted: bool,
    /// Where it did not: each reason, with what to try.
    pub doubts: Vec<String>,
    /// The [kind](Doubt::kind) of each of those. A model from a release that had no kinds lists none.
    #[serde(default)]
    pub doubt_kinds: Vec<String>,
    /// With data: whether the misfit is compatible with noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adequate: Option<bool>,
    /// Where it is not: what the model misses, and where.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inadequacy: Option<String>,
    /// What gave the result.
    #[serde(default)]
    pub method: Method,
    /// What the time counts, where it has a unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Counting>,
    /// Why the run ended.
    pub stop: Stop,
    /// Its wall-clock time.
    pub seconds: f64,
    /// The L2 error of the fields and unknown functions, each relative to its spread about its mean, estimated without a reference
    /// solution. It is at most 1.
    pub estimated_error: f64,
    /// The relative L2 error of each field that has a reference.
    pub errors: BTreeMap<String, f64>,
    /// What `[training] metrics` asks for: for each field with a reference and each series of test data, each metric's value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, BTreeMap<String, f64>>,
    /// How each data set is fitted.
    pub data: Vec<DataFit>,
    /// The unknown numbers.
    pub unknowns: BTreeMap<String, Estimate>,
    /// The initial values that no condition gives, where they are numbers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub initial_values: BTreeMap<String, Estimate>,
    /// The entries of `[report]`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub report: BTreeMap<String, Estimate>,
    /// Other optima that fit within the noise.
    #[serde(default)]
    pub alternatives: Vec<Alternative>,
    /// With data: how likely they are, given the result.
    #[serde(flatten)]
    pub likelihood: Option<Likelihood>,
    /// The unknown functions.
    pub laws: BTreeMap<String, LawSummary>,
    /// The orders that [`discover`](crate::discover()) compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<Tried>,
    /// What the reader should know, though it does not decide the verdict.
    pub warnings: Vec<String>,
    /// The work done.
    pub work: Work,
}

/// The unit and the epoch of a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counting {
    /// The name of the time.
    pub coordinate: String,
    /// Such as `hour`.
    pub unit: String,
    /// The length of that.
    pub seconds: f64,
    /// The date of zero, in UTC.
    pub epoch: Option<String>,
}

/// `t counts hours from 2020-01-01`.
impl std::fmt::Display for Counting {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} counts {}s", self.coordinate, self.unit)?;
        self.epoch.iter().try_for_each(|epoch| write!(f, " from {epoch}"))
    }
}

/// How one data set is fitted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataFit {
    /// Its file.
    pub file: String,
    /// The label of its experiment, where the file is split into several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Whether it was only scored, never fitted.
    pub test: bool,
    /// The rows inside the domain.
    pub used: usize,
    /// The rows outside it.
    pub left_out: usize,
    /// The cells that have no value.
    #[serde(default)]
    pub missing: usize,
    /// The root mean square of the misfit, in the data's units: that of a real solution of the equations.
    pub rms: f64,
    /// Where errors grow so fast that such a solution is followed only for stretches of time: their length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    /// The noise level, as given or as estimated.
    pub sigma: f64,
    /// The values that are too far from the fit to be noise.
    pub outliers: usize,
}

/// An unknown number, as found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// Its value.
    pub value: f64,
    /// Its standard error, where the problem determines it.
    pub stderr: Option<f64>,
    /// The ends of its 95% interval, likewise. An end is `None` where the data set no limit.
    #[serde(default)]
    pub interval: Option<[Option<f64>; 2]>,
    /// Whether the problem determines it.
    pub identifiable: bool,
    /// Its correlation with each other identifiable number.
    pub correlations: BTreeMap<String, f64>,
}

impl Estimate {
    /// With an interval that reaches so many standard errors each way.
    pub(crate) fn new(value: f64, stderr: Option<f64>, reach: f64) -> Estimate {
        let stderr = stderr.filter(|stderr| stderr.is_finite());
        let interval = stderr.map(|stderr| [Some(value - reach * stderr), Some(value + reach * stderr)]);
        Estimate { value, stderr, interval, identifiable: true, correlations: BTreeMap::new() }
    }

    /// The interval as text, with the digits that the standard error supports: `1.2 to 3.4`.
    pub fn range(&self) -> Option<String> {
        let [low, high] = self.interval?.map(|end| end.map(|end| supported(end, self.stderr)));
        Some(format!("{} to {}", low.unwrap_or("-inf".into()), high.unwrap_or("inf".into())))
    }
}

/// Another optimum.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alternative {
    /// Its numbers.
    pub unknowns: BTreeMap<String, f64>,
    /// As in [`Likelihood`].
    pub aic: f64,
}

/// What models of the same data are [compared](crate::compare) by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likelihood {
    /// The logarithm of the density of the fitted values, around a real solution of the equations.
    pub log_likelihood: f64,
    /// Akaike's criterion: twice the numbers that were fitted, less twice that. Lower is better.
    pub aic: f64,
    /// Schwarz's, in which a number costs the logarithm of the count of values in place of 2.
    pub bic: f64,
    /// Of the fitted values, whatever their order.
    pub data_checksum: String,
}

/// An unknown function, as found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LawSummary {
    /// "network" or "formula".
    pub form: String,
    /// Its name in the problem, where the summary names it after its left side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// For a network, the range of each argument in the fit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<[f64; 2]>,
    /// A formula as a sum of number times term, at full precision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The same in LaTeX, with the digits that its standard errors support.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latex: Option<String>,
    /// The same as input for SymPy's `sympify`, at full precision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sympy: Option<String>,
    /// The terms of a formula.
    #[serde(default)]
    pub terms: Vec<Term>,
    /// Other formulas that the data cannot tell from it.
    #[serde(default)]
    pub rivals: Vec<String>,
    /// For a formula, the least relative error of the averaged equations with 0, 1, 2, ... terms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<f64>,
}

/// A pair of orders, and the formulas that the averaged equations suggest for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    /// The order in time.
    pub time: usize,
    /// The order in space.
    pub space: usize,
    /// The most factors in a candidate term.
    pub degree: usize,
    /// The candidates for each law.
    pub candidates: usize,
    /// The terms suggested for all laws together.
    pub terms: usize,
    /// What they leave of the left sides, as a share.
    pub error: f64,
    /// Whether the result has these orders.
    pub chosen: bool,
}

/// One term of a formula.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    /// Its text; "1" for a constant.
    pub term: String,
    /// The number that multiplies it.
    pub coefficient: f64,
    /// That number's standard error.
    pub stderr: Option<f64>,
}

impl Term {
    /// A sum of terms as text, with the digits that their standard errors support.
    pub fn rounded_sum(terms: &[Term]) -> String {
        let stderr = |size: f64| terms.iter().find(|term| term.coefficient.abs() == size)?.stderr;
        Term::sum(terms, |size| supported(size, stderr(size)))
    }

    /// A sum of terms as text, with each coefficient's size written by `number`.
    pub fn sum(terms: &[Term], number: impl Fn(f64) -> String) -> String {
        let write = |(index, Term { term, coefficient, .. }): (usize, &Term)| {
            let sign = [["", "-"], [" + ", " - "]][usize::from(index > 0)][usize::from(*coefficient < 0.0)];
            let factor = if term == "1" { String::new() } else { format!("*{term}") };
            format!("{sign}{}{factor}", number(coefficient.abs()))
        };
        if terms.is_empty() { "0".into() } else { terms.iter().enumerate().map(write).collect() }
    }
}

/// A value up to the second digit of its standard error, or to four digits without one.
pub fn supported(value: f64, stderr: Option<f64>) -> String {
    let digits = stderr.map_or(4.0, |stderr| value.abs().log10().floor() - stderr.log10().floor() + 2.0);
    let digits = (digits as usize).clamp(2, 12);
    if (1e-3..1e6).contains(&value.abs()) {
        format!("{value:.*}", (digits as f64 - 1.0 - value.abs().log10().floor()) as usize)
    } else {
        format!("{value:.*e}", digits - 1)
    }
}

/// A number to four digits.
pub(crate) fn short(value: f64) -> String {
    let rounded = format!("{value:.3e}");
    match rounded.parse::<f64>() {
        Ok(value) if value == 0.0 || (1e-3..1e6).contains(&value.abs()) => value.to_string(),
        _ => rounded,
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Stop::Converged => "converged",
            Stop::Stalled => "stopped improving",
            Stop::Finished => "took all its steps",
            Stop::Time => "reached the time limit",
            Stop::Interrupted => "interrupted",
        })
    }
}

/// Counts that do not depend on the machine.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    /// Optimiser steps, or the time steps of a simulation.
    pub steps: usize,
    /// Matrix factorisations.
    pub factorisations: usize,
    /// The patches of the result.
    pub patches: usize,
    /// The weights of their networks, or the coefficients of their polynomials.
    pub weights: usize,
}

impl Summary {
    /// A summary with nothing to report but how the run ended.
    pub(crate) fn new(stop: Stop, seconds: f64, estimated_error: f64) -> Summary {
        Summary {
            trusted: true,
            doubts: Vec::new(),
            doubt_kinds: Vec::new(),
            adequate: None,
            inadequacy: None,
            method: Method::Network,
            clock: None,
            stop,
            seconds,
            // `min` also turns NaN into 1.
            estimated_error: estimated_error.min(1.0),
            errors: BTreeMap::new(),
            metrics: BTreeMap::new(),
            data: Vec::new(),
            unknowns: BTreeMap::new(),
            initial_values: BTreeMap::new(),
            report: BTreeMap::new(),
            alternatives: Vec::new(),
            likelihood: None,
            laws: BTreeMap::new(),
            orders: Vec::new(),
            warnings: Vec::new(),
            work: Work::default(),
        }
    }

    /// Withdraws trust.
    pub fn doubt(&mut self, doubt: Doubt) {
        self.trusted = false;
        self.doubt_kinds.push(doubt.kind().into());
        self.doubts.push(doubt.to_string());
    }
}
