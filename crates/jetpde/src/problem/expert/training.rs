//! `[training]`: the loss, and the optimisers that lower it.

use std::ops::Range;

use jetpde_expr::Node;
use jetpde_optim::Schedule;

use super::{Choices, choice, choose, count, few, name, non_negative, positive};
use crate::problem::document::{Kind, Table, Text, Value};
use crate::problem::fault::{Checked, Fault, suggest};
use crate::problem::scope::{Scope, Symbol};
use crate::problem::{Experiment, FIELDS};

const MAX_STAGES: usize = 16;
pub(super) const MAX_STEPS: usize = 1_000_000_000;
const MAX_HISTORY: usize = 200;

const GROUPS: [&str; 3] = ["equations", "conditions", "data"];
const OPTIMISERS: [&str; 3] = ["adam", "lbfgs", "lm"];
const SCHEDULES: [&str; 4] = ["step", "exponential", "inverse-time", "cosine"];
const MODES: &Choices<bool> = &[("joint", false), ("sequential", true)];
const PRECISIONS: &Choices<bool> = &[("float64", false), ("float32", true)];
const LOSSES: &Choices<Loss> = &[("squared", Loss::Squared), ("absolute", Loss::Absolute), ("huber", Loss::Huber)];
const METRICS: &Choices<Metric> = &[("l2", Metric::RelativeL2), ("max", Metric::Maximum), ("mean", Metric::Mean)];

#[derive(Clone, Default)]
pub(crate) struct Training {
    /// Fits the fields to the data, and only then the unknowns to the statements.
    pub sequential: bool,
    /// Runs the networks in `f32`.
    pub single: bool,
    /// None leaves the choice to the fit.
    pub stages: Vec<Stage>,
    pub l1: f64,
    pub l2: f64,
    pub weights: ByPart<f64>,
    pub losses: ByPart<Loss>,
    /// The scaled residual at which Huber's loss turns from squared to absolute.
    pub huber: Option<f64>,
    pub metrics: Vec<Metric>,
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub algorithm: Algorithm,
    /// `None` goes on until the tolerance is met, or nothing more is gained.
    pub steps: Option<usize>,
    /// Where it is in the source's text.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Algorithm {
    Adam { rate: f64, schedule: Schedule, batch: Option<usize> },
    Lbfgs { history: usize },
    LevenbergMarquardt,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Loss {
    #[default]
    Squared,
    Absolute,
    Huber,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Metric {
    RelativeL2,
    Maximum,
    Mean,
}

/// Values for some statements, data files and groups of them.
#[derive(Clone, Default)]
pub(crate) struct ByPart<T>(Vec<(String, T)>);

fn same(a: &str, b: &str) -> bool {
    a.split_whitespace().collect::<String>() == b.split_whitespace().collect::<String>()
}

impl<T: Copy> ByPart<T> {
    /// The value for a statement's text or a data file's path, or else that for its group.
    pub fn get(&self, part: &str, group: &str) -> Option<T> {
        [part, group].iter().find_map(|name| self.0.iter().find(|(key, _)| same(key, name))).map(|(_, value)| *value)
    }

    fn read(table: &Table, experiments: &[Experiment], read: impl Fn(&Value) -> Checked<T>) -> Checked<ByPart<T>> {
        let mut parts = GROUPS.to_vec();
        for experiment in experiments {
            parts.extend(experiment.equations.iter().chain(&experiment.conditions).map(|s| s.text.as_str()));
            parts.extend(experiment.data.iter().filter(|set| !set.test).map(|set| set.file.as_str()));
        }
        let entry = |(key, value): &(Text, Value)| {
            if !parts.iter().any(|part| same(part, &key.value)) {
                let message = format!("`{}` is no statement, fitted data file or group", key.value);
                return Err(key.fault(message).help(suggest(&key.value, &parts)));
            }
            Ok((key.value.clone(), read(value)?))
        };
        table.entries.iter().map(entry).collect::<Checked<_>>().map(ByPart)
    }
}

pub(super) fn read(table: &Table, experiments: &[Experiment], scopes: &[Scope]) -> Checked<Training> {
    table.allow(&["stages", "mode", "precision", "weights", "loss", "huber", "l1", "l2", "metrics"])?;
    let penalty = |key| table.get(key).map_or(Ok(0.0), non_negative);
    let list = |key, most| table.get(key).map_or(Ok(&[][..]), |value| few(value, most));
    let loss = |value: &Value| choose(value, "loss", LOSSES);
    let losses = match table.get("loss") {
        Some(all @ Value { kind: Kind::Text(_), .. }) => {
            let all = loss(all)?;
            ByPart(GROUPS.map(|group| (group.into(), all)).into())
        }
        _ => ByPart::read(table.section("loss")?, experiments, loss)?,
    };
    let training = Training {
        sequential: choice(table, "mode", MODES)?.unwrap_or(false),
        single: choice(table, "precision", PRECISIONS)?.unwrap_or(false),
        stages: list("stages", MAX_STAGES)?.iter().map(stage).collect::<Checked<_>>()?,
        l1: penalty("l1")?,
        l2: penalty("l2")?,
        weights: ByPart::read(table.section("weights")?, experiments, non_negative)?,
        losses,
        huber: table.get("huber").map(positive).transpose()?,
        metrics: (list("metrics", METRICS.len())?.iter().map(|value| choose(value, "metric", METRICS)))
            .collect::<Checked<_>>()?,
    };
    let scored = |e: &Experiment| e.reference.iter().any(Option::is_some) || e.data.iter().any(|set| set.test);
    if let Some(metrics) = table.get("metrics").filter(|_| !experiments.iter().any(scored)) {
        return Err(Fault::new(&metrics.span, "there is nothing to measure the error against")
            .help("add a [reference], or [[data]] with `use = \"test\"`"));
    }
    if let Some(huber) = table.get("huber").filter(|_| training.losses.0.iter().all(|(_, loss)| *loss != Loss::Huber)) {
        return Err(Fault::new(&huber.span, "no loss is Huber's").help("add `loss = \"huber\"`, or remove this"));
    }
    if let Some(mode) = table.get("mode").filter(|_| training.sequential) {
        check_sequential(experiments, scopes).map_err(|why| {
            Fault::new(&mode.span, format!("a sequential fit needs {why}")).help("use `mode = \"joint\"`")
        })?;
    }
    Ok(training)
}

/// What a sequential fit lacks.
fn check_sequential(experiments: &[Experiment], scopes: &[Scope]) -> Result<(), String> {
    for experiment in experiments {
        let series = || experiment.data.iter().filter(|set| !set.test).flat_map(|set| &set.series);
        for (index, name) in scopes[0].fields.iter().enumerate() {
            let reads =
                |node: &Node| matches!(node, Node::Call(call) if call.function == FIELDS && call.output == index);
            if !series().any(|series| series.expr.any(reads)) {
                return Err(format!("data for every field, and `{name}` has none"));
            }
        }
    }
    let seeks = |scope: &Scope| {
        scope.functions.iter().any(|function| function.kind.is_unknown())
            || scope.symbols.values().any(|(symbol, _)| matches!(symbol, Symbol::Number(_)))
    };
    if scopes.iter().any(seeks) { Ok(()) } else { Err("some [unknowns] to fit after the fields".into()) }
}

/// An optimiser's name, or a table with its options.
fn stage(value: &Value) -> Checked<Stage> {
    let bare = Table { span: value.span.clone(), headed: false, entries: Vec::new() };
    let (optimiser, table) = match &value.kind {
        Kind::Text(text) => (text, &bare),
        Kind::Table(table) => (table.require("optimiser", "\"adam\"")?.text()?, table),
        _ => return Err(value.expected("the name of an optimiser, or a table")),
    };
    let steps = count(table, "steps", MAX_STEPS)?;
    let algorithm = match OPTIMISERS[optimiser.among("optimiser", &OPTIMISERS)?] {
        "adam" => {
            table.allow(&["optimiser", "steps", "rate", "schedule", "batch"])?;
            Algorithm::Adam {
                rate: table.get("rate").map_or(Ok(Stage::RATE), positive)?,
                schedule: table.get("schedule").map_or(Ok(Schedule::Constant), |own| schedule(own.table()?, steps))?,
                batch: count(table, "batch", MAX_STEPS)?,
            }
        }
        "lbfgs" => {
            table.allow(&["optimiser", "steps", "history"])?;
            Algorithm::Lbfgs { history: count(table, "history", MAX_HISTORY)?.unwrap_or(Stage::HISTORY) }
        }
        _ => table.allow(&["optimiser", "steps"]).map(|()| Algorithm::LevenbergMarquardt)?,
    };
    Ok(Stage { algorithm, steps, span: value.span.clone() })
}

/// `steps` are the stage's, for which `every` may be left out.
fn schedule(table: &Table, steps: Option<usize>) -> Checked<Schedule> {
    table.allow(&["form", "every", "factor"])?;
    let form = table.require("form", "\"cosine\"")?.text()?.among("schedule", &SCHEDULES)?;
    let every = match steps {
        Some(steps) if table.get("every").is_none() && SCHEDULES[form] != "step" => steps,
        _ => table.require("every", "1000")?.count(MAX_STEPS)?,
    };
    let value = table.require("factor", "0.1")?;
    let factor = non_negative(value)?;
    Ok(match SCHEDULES[form] {
        "inverse-time" => Schedule::InverseTime { every, factor },
        _ if factor > 1.0 => {
            return Err(Fault::new(&value.span, "this factor would raise the rate").help("choose one from 0 to 1"));
        }
        "step" => Schedule::Step { every, factor },
        "exponential" => Schedule::Exponential { every, factor },
        _ => Schedule::Cosine { every, factor },
    })
}

impl Stage {
    /// Adam's learning rate and the history of L-BFGS, where they are not given.
    pub const RATE: f64 = 1e-3;
    pub const HISTORY: usize = 50;
}

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Algorithm::Adam { .. } => "Adam",
            Algorithm::Lbfgs { .. } => "L-BFGS",
            Algorithm::LevenbergMarquardt => "Levenberg-Marquardt",
        }
    }
}

impl Metric {
    pub fn name(self) -> &'static str {
        name(METRICS, self)
    }
}

impl Training {
    pub(super) fn describe(&self) -> Vec<String> {
        let (mode, precision) = (name(MODES, self.sequential), name(PRECISIONS, self.single));
        let mut lines = vec![format!("{mode} training in {precision}, with l1 = {} and l2 = {}", self.l1, self.l2)];
        lines.extend(self.stages.iter().enumerate().map(|(index, Stage { algorithm, steps, .. })| {
            let length = steps.map_or("until it converges or stalls".into(), |steps| format!("for {steps} steps"));
            format!("stage {}: {} {length}", index + 1, algorithm.name())
        }));
        lines.extend(self.weights.0.iter().map(|(part, weight)| format!("weight of {part}: {weight}")));
        lines.extend(self.losses.0.iter().map(|(part, loss)| format!("loss of {part}: {}", name(LOSSES, *loss))));
        lines
    }
}
