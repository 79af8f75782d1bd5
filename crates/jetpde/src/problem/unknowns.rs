//! `[unknowns]`: numbers and functions for the fit to find.

use jetpde_net::Activation;

use super::document::{Kind, Table, Text, Value};
use super::fault::{Checked, Fault};
use super::scope::{Scope, Symbol, is_name};
use super::{FunctionKind, Library, NetworkOptions, Number};

const FORMS: [&str; 2] = ["network", "formula"];
const MAX_WIDTH: usize = 4096;

/// Those of a table that an experiment has to itself, or shares.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    /// All but those with `each`.
    Shared,
    /// Those with `each`, for the experiment of this tag.
    Each(&'a str),
    /// All, for the experiment of this tag.
    One(&'a str),
}

pub(super) fn declare(table: &Table, owner: Owner, scope: &mut Scope, numbers: &mut Vec<Number>) -> Checked<()> {
    for (name, value) in &table.entries {
        let options = value.table().ok();
        let is_each = options.and_then(|options| options.get("each")).map(Value::flag).transpose()? == Some(true);
        let experiment = match owner {
            Owner::Shared if !is_each => None,
            Owner::Each(tag) if is_each => Some(tag),
            Owner::One(tag) => Some(tag),
            _ => continue,
        };
        let form = match &value.kind {
            Kind::Text(text) if is_name(&text.value) && text.value != "pi" => Some(text),
            Kind::Table(options) => options.text("form")?,
            Kind::Text(_) | Kind::Number(_) => None,
            _ => return Err(value.expected("a starting guess, \"network\" or a table")),
        };
        match (form, experiment) {
            (Some(form), None) => scope.declare_function(name, function(form, options)?)?,
            (Some(_), Some(_)) => {
                return Err(name
                    .fault("an experiment may have unknown numbers of its own, but not functions")
                    .help("move it to the shared [unknowns]"));
            }
            (None, _) => {
                scope.declare(name, Symbol::Number(numbers.len()))?;
                let name = experiment.map_or(name.value.clone(), |tag| format!("{}[{tag}]", name.value));
                numbers.push(number(name, value)?);
            }
        }
    }
    Ok(())
}

fn number(name: String, value: &Value) -> Checked<Number> {
    let Kind::Table(options) = &value.kind else {
        return Ok(Number { name, start: plain(value)?, min: f64::NEG_INFINITY, max: f64::INFINITY, prior: None });
    };
    options.allow(&["start", "min", "max", "prior", "each", "form"])?;
    let prior = options.get("prior").map(prior).transpose()?;
    let (start, min, max) = start_and_bounds(options)?;
    // Without a guess, start strictly inside the bounds.
    let start =
        start.or(prior.map(|[mean, _]| mean.clamp(min, max))).unwrap_or(match (min.is_finite(), max.is_finite()) {
            (true, true) => min.midpoint(max),
            (true, false) if min >= 1.0 => 2.0 * min,
            (false, true) if max <= 1.0 => max - max.abs().max(1.0),
            _ => 1.0,
        });
    Ok(Number { name, start, min, max, prior })
}

fn prior(value: &Value) -> Checked<[f64; 2]> {
    match value.list() {
        [mean, deviation] if plain(deviation)? > 0.0 => Ok([plain(mean)?, plain(deviation)?]),
        _ => Err(Fault::new(&value.span, "a prior is a mean and a positive standard deviation")
            .help("write it as `prior = [1, 0.2]`")),
    }
}

fn function(form: &Text, options: Option<&Table>) -> Checked<FunctionKind> {
    if form.among("form", &FORMS)? == 1 {
        return Library::read(form, options).map(FunctionKind::Formula);
    }
    let mut network = NetworkOptions {
        hidden: None,
        activation: None,
        degree: None,
        start: None,
        min: f64::NEG_INFINITY,
        max: f64::INFINITY,
    };
    if let Some(options) = options {
        options.allow(&["form", "hidden", "activation", "degree", "start", "min", "max"])?;
        if let Some(degree) = options.get("degree") {
            network.degree = Some(if matches!(degree.kind, Kind::Number(0.0)) { 0 } else { degree.count(3)? });
        }
        (network.start, network.min, network.max) = start_and_bounds(options)?;
        if let Some(widths) = options.get("hidden") {
            if widths.list().is_empty() {
                return Err(Fault::new(&widths.span, "a network needs a hidden layer").help("try `hidden = [16, 16]`"));
            }
            network.hidden = Some(widths.list().iter().map(|width| width.count(MAX_WIDTH)).collect::<Checked<_>>()?);
        }
        if let Some(name) = options.text("activation")? {
            let index = name.among("activation", &["tanh", "sin", "swish"])?;
            network.activation = Some([Activation::Tanh, Activation::Sin, Activation::Swish][index]);
        }
    }
    Ok(FunctionKind::Network(network))
}

fn start_and_bounds(options: &Table) -> Checked<(Option<f64>, f64, f64)> {
    let bound = |key, none: f64| match options.get(key) {
        Some(value) if !matches!(value.kind, Kind::Number(number) if number == none) => plain(value),
        _ => Ok(none),
    };
    let (min, max) = (bound("min", f64::NEG_INFINITY)?, bound("max", f64::INFINITY)?);
    if min >= max {
        return Err(Fault::new(&options.span, "`min` must be below `max`").help("a known number goes in [define]"));
    }
    let Some(value) = options.get("start") else { return Ok((None, min, max)) };
    let start = plain(value)?;
    if !(min..=max).contains(&start) {
        return Err(Fault::new(&value.span, "the starting guess lies outside its bounds")
            .help(format!("choose one from {min} to {max}")));
    }
    Ok((Some(start), min, max))
}

/// A number, or arithmetic on numbers: unknowns are shared, while definitions may differ between experiments.
fn plain(value: &Value) -> Checked<f64> {
    let constant = Scope::default().constant(value);
    constant.map_err(|fault| fault.help("write a finite number, or arithmetic on numbers such as \"2*pi\""))
}
