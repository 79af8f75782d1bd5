//! The model file: safetensors, with everything but the weights as JSON under one key. See `docs/model-file.md`.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Model, Record, Staged, Uncertainty, polynomials};
use crate::error::{Error, Result};
use crate::function::formula::Formula;
use crate::function::law::Law;
use crate::function::table::Table;
use crate::problem::{FunctionKind, Group, Problem, Source};
use crate::solution::{Callee, Patch, Solution};
use crate::summary::Summary;

const KEY: &str = "jetpde";
const CHECKSUM: &str = "checksum";
/// The format that is written. Every earlier one is a part of it.
const VERSION: u64 = 2;

/// What a file holds.
#[derive(Serialize, Deserialize)]
struct Contents {
    version: u64,
    problem: Source,
    experiments: Vec<Experiment>,
    numbers: BTreeMap<String, f64>,
    functions: BTreeMap<String, Law>,
    #[serde(default)]
    formulas: BTreeMap<String, Formula>,
    #[serde(default)]
    tables: BTreeMap<String, Table>,
    summary: Summary,
    #[serde(default)]
    history: Vec<Record>,
    #[serde(default)]
    uncertainty: Option<Uncertainty>,
}

#[derive(Serialize, Deserialize)]
struct Experiment {
    #[serde(default)]
    group: Group,
    patches: Vec<Patch>,
    /// The fields that were given zero mean, by index.
    #[serde(default)]
    zero_means: Vec<usize>,
    /// Whether polynomial patches stand for its fields, in place of `patches`.
    #[serde(default)]
    polynomial: bool,
    /// Their tensors.
    #[serde(skip)]
    tensors: [Vec<u8>; 5],
}

/// What files of all versions have in common.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Model {
    /// Writes the model as one file that needs no other. An earlier file stays whole until the new one is.
    pub fn save(&self, path: &Path) -> Result<()> {
        Staged::write(path, |file| file.write_all(&self.to_bytes()))?.commit()
    }

    /// The bytes that [`Model::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        Contents::of(self).encode()
    }

    /// Reads a file that [`Model::save`] wrote.
    pub fn load(path: &Path) -> Result<Model> {
        Contents::read(path)?.into_model().map_err(|why| unreadable(path, &why))
    }

    /// Reads what [`Model::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        Contents::decode(bytes).and_then(Contents::into_model).map_err(Error::Input)
    }

    /// A learned function, by its name in the problem or in the summary.
    pub(crate) fn function(&self, name: &str) -> Result<FunctionKind> {
        let found = laws(Contents::of(self)).into_iter().find(|(own, _)| own == name);
        found.map(|(_, kind)| kind).ok_or_else(|| Error::Input(format!("the model holds no learned function `{name}`")))
    }

    /// Whether a file starts as a model does, and so cannot be a problem: with a 64-bit length, then JSON.
    pub fn is_at(path: &Path) -> bool {
        let mut start = [0; 9];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start.ends_with(b"\0\0\0\0{")
    }
}

/// The functions of a model file, by name.
pub(crate) fn read_laws(path: &Path) -> Result<Vec<(String, FunctionKind)>> {
    Ok(laws(Contents::read(path)?))
}

fn laws(Contents { functions, formulas, summary, .. }: Contents) -> Vec<(String, FunctionKind)> {
    let learned = |law| FunctionKind::Learned(Arc::new(Law { doubts: summary.doubts.clone(), ..law }));
    let found = |formula| FunctionKind::Found(Arc::new(Formula { doubts: summary.doubts.clone(), ..formula }));
    let laws = functions.into_iter().map(|(name, law)| (name, learned(law)));
    let formulas = formulas.into_iter().map(|(name, formula)| (name, found(formula)));
    let mut laws: Vec<_> = laws.chain(formulas).collect();
    // A discovered law also goes by its left side.
    for (left, law) in summary.laws {
        let own = laws.iter().find(|(name, _)| law.function.as_ref() == Some(name));
        laws.extend(own.map(|(_, kind)| (left, kind.clone())));
    }
    laws
}

fn unreadable(path: &Path, why: &str) -> Error {
    Error::Input(format!("{}: {why}", path.display()))
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the model is damaged or incomplete ({cause:.300}); copy it again, or solve the problem again")
}

impl Contents {
    fn of(model: &Model) -> Contents {
        let Model { problem, summary, history, solution, uncertainty } = model;
        let patches = |index| solution.patches.iter().filter(|patch| patch.experiment == index).cloned().collect();
        let zero_means = |index: usize| problem.experiments[index].zero_means.iter().map(|gauge| gauge.field).collect();
        let tensors =
            |index: usize| Some(polynomials::encode(solution.polynomials.get(index)?, problem.coordinates.len()));
        let law = |index| solution.law(index).cloned();
        let formula = |(function, callee): (&crate::problem::Function, &Callee)| {
            let Callee::Formula(mut formula) = callee.clone() else { return None };
            formula.fix(&solution.numbers);
            Some((function.name.clone(), formula))
        };
        let functions = problem.functions.iter().enumerate();
        let tables = functions.clone().filter_map(|(k, f)| Some((f.name.clone(), Table::clone(solution.table(k)?))));
        Contents {
            version: VERSION,
            problem: problem.source.clone(),
            experiments: (0..problem.experiments.len())
                .map(|index| Experiment {
                    group: problem.experiments[index].group.clone(),
                    patches: patches(index),
                    zero_means: zero_means(index),
                    polynomial: index < solution.polynomials.len(),
                    tensors: tensors(index).unwrap_or_default(),
                })
                .collect(),
            numbers: problem.numbers.iter().map(|n| n.name.clone()).zip(solution.numbers.iter().copied()).collect(),
            functions: functions.filter_map(|(index, function)| Some((function.name.clone(), law(index)?))).collect(),
            formulas: problem.functions.iter().zip(&solution.callees).filter_map(formula).collect(),
            tables: tables.collect(),
            summary: summary.clone(),
            history: history.clone(),
            uncertainty: uncertainty.clone(),
        }
    }

    /// Every list of weights, under its tensor's name.
    fn weights(&mut self) -> impl Iterator<Item = (String, &mut Vec<f64>)> {
        let patches = self.experiments.iter_mut().enumerate().flat_map(|(e, experiment)| {
            let patches = experiment.patches.iter_mut().enumerate();
            patches.map(move |(p, patch)| (format!("experiments.{e}.patches.{p}"), &mut patch.weights))
        });
        let tables = self.tables.iter_mut().flat_map(|(name, table)| {
            table.tensors().map(move |(part, numbers)| (format!("tables.{name}.{part}"), numbers))
        });
        patches
            .chain(self.functions.iter_mut().map(|(name, law)| (format!("functions.{name}"), &mut law.weights)))
            .chain(tables)
            .chain(self.uncertainty.iter_mut().map(|own| ("draws".into(), &mut own.draws)))
    }

    /// Every tensor of polynomial patches, with its name and its type.
    fn polynomial_tensors(&mut self) -> impl Iterator<Item = (String, Dtype, &mut Vec<u8>)> {
        self.experiments.iter_mut().enumerate().filter(|(_, own)| own.polynomial).flat_map(|(e, experiment)| {
            let tensors = polynomials::TENSORS.into_iter().zip(&mut experiment.tensors);
            tensors.map(move |((part, dtype), bytes)| (format!("experiments.{e}.polynomials.{part}"), dtype, bytes))
        })
    }

    /// JSON has no NaN or infinity, which the figures of a failed fit may be. They become the largest finite number.
    fn make_finite(&mut self) {
        let Summary { errors, data, unknowns, initial_values, report, laws, .. } = &mut self.summary;
        let seen = laws.values_mut().map(|law| &mut law.seen).chain(self.functions.values_mut().map(|f| &mut f.seen));
        let figures = (errors.values_mut().chain(self.numbers.values_mut()))
            .chain(data.iter_mut().flat_map(|fit| [&mut fit.rms, &mut fit.sigma]))
            .chain(
                [unknowns, initial_values, report]
                    .into_iter()
                    .flat_map(BTreeMap::values_mut)
                    .flat_map(|number| number.correlations.values_mut().chain([&mut number.value])),
            )
            .chain(seen.flatten().flatten());
        figures.filter(|figure| !figure.is_finite()).for_each(|figure| *figure = f64::MAX.copysign(*figure));
    }

    fn encode(mut self) -> Vec<u8> {
        self.make_finite();
        let json = serde_json::to_string(&self).expect("every key is a string");
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(json.as_bytes());
        let mut tensors = Vec::new();
        for (name, weights) in self.weights() {
            let bytes: Vec<u8> = weights.iter().flat_map(|weight| weight.to_le_bytes()).collect();
            checksum.update(&bytes);
            tensors.push((name, Dtype::F64, weights.len(), bytes));
        }
        for (name, dtype, bytes) in self.polynomial_tensors() {
            checksum.update(bytes);
            tensors.push((name, dtype, 8 * bytes.len() / dtype.bitsize(), std::mem::take(bytes)));
        }
        tensors.push((CHECKSUM.into(), Dtype::U32, 1, checksum.finalize().to_le_bytes().into()));
        let views = tensors.iter().map(|(name, dtype, length, bytes)| {
            (name, TensorView::new(*dtype, vec![*length], bytes).expect("the length is that of the bytes"))
        });
        safetensors::serialize(views, Some(HashMap::from([(KEY.into(), json)]))).expect("the header is below 100 MB")
    }

    fn read(path: &Path) -> Result<Contents> {
        let advice = "give the model.jetpde of a result folder";
        if path.is_dir() || (path.is_file() && File::open(path).is_ok() && !Model::is_at(path)) {
            return Err(unreadable(path, &format!("this is not a model file; {advice}")));
        }
        let bytes = fs::read(path).map_err(|source| Error::Io { path: path.to_owned(), source })?;
        Contents::decode(&bytes).map_err(|why| unreadable(path, &why))
    }

    fn decode(bytes: &[u8]) -> Result<Contents, String> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let json = header.metadata().as_ref().and_then(|keys| keys.get(KEY));
        let json = json.ok_or("this is a safetensors file, but not a jetpde model")?;
        let Versioned { version } = serde_json::from_str(json).map_err(damaged)?;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "the model has format {version} and this jetpde reads 1 to {VERSION}; use a newer jetpde"
            ));
        }
        let mut contents: Contents = serde_json::from_str(json).map_err(damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(json.as_bytes());
        for (name, weights) in contents.weights() {
            let bytes = tensors.tensor(&name).map_err(damaged)?.data();
            checksum.update(bytes);
            *weights = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
        }
        for (name, _, bytes) in contents.polynomial_tensors() {
            *bytes = tensors.tensor(&name).map_err(damaged)?.data().to_vec();
            checksum.update(bytes);
        }
        if tensors.tensor(CHECKSUM).map_err(damaged)?.data() != checksum.finalize().to_le_bytes() {
            return Err(damaged("its checksum is wrong"));
        }
        if let Some((name, _)) = contents.tables.iter().find(|(_, table)| !table.is_whole()) {
            return Err(damaged(format!("the parts of the table `{name}` do not fit together")));
        }
        match contents.functions.iter().find(|(_, law)| !law.is_whole()) {
            Some((name, _)) => Err(damaged(format!("the parts of `{name}` do not fit together"))),
            None => Ok(contents),
        }
    }

    fn into_model(self) -> Result<Model, String> {
        let Contents {
            problem, experiments, numbers, functions, formulas, tables, summary, history, uncertainty, ..
        } = self;
        let groups: Vec<Group> = experiments.iter().map(|experiment| experiment.group.clone()).collect();
        let known = |name: &str| match tables.get(name) {
            Some(table) => Some(FunctionKind::Table(Arc::new(table.clone()))),
            None if formulas.contains_key(name) => Some(FunctionKind::Found(Arc::new(formulas[name].clone()))),
            None => functions.get(name).map(|law| FunctionKind::Learned(Arc::new(law.clone()))),
        };
        let mut problem = Problem::restore_groups(problem, &known, &groups)
            .map_err(|error| format!("its problem is not valid: {error}"))?;
        let lacks = |name: &str| damaged(format!("it has no `{name}` that fits the problem"));

        let mut solution = Solution::start(&problem);
        for (number, value) in problem.numbers.iter().zip(&mut solution.numbers) {
            *value = *numbers.get(&number.name).ok_or_else(|| lacks(&number.name))?;
        }
        for (function, callee) in problem.functions.iter().zip(&mut solution.callees) {
            if matches!(callee, Callee::Table(_)) {
                continue;
            }
            if let Callee::Formula(own) = callee {
                let formula =
                    formulas.get(&function.name).filter(|formula| formula.arguments.len() == function.arguments.len());
                *own = formula.ok_or_else(|| lacks(&function.name))?.clone();
                continue;
            }
            let law = functions.get(&function.name).filter(|law| law.arguments.len() == function.arguments.len());
            *callee = Callee::Law(law.ok_or_else(|| lacks(&function.name))?.clone());
        }
        let whole = |patch: &Patch| patch.is_whole(problem.coordinates.len(), problem.fields.len());
        let is_polynomial = experiments.iter().any(|experiment| experiment.polynomial);
        let covered = |own: &Experiment| own.patches.is_empty() == is_polynomial && own.patches.iter().all(whole);
        if experiments.len() != problem.experiments.len() || !experiments.iter().all(covered) {
            return Err(damaged("its networks do not fit the problem"));
        }
        for (experiment, Experiment { patches, zero_means, tensors, .. }) in experiments.into_iter().enumerate() {
            if zero_means.iter().any(|&field| field >= problem.fields.len()) {
                return Err(damaged("it gives zero mean to a field that the problem lacks"));
            }
            zero_means.into_iter().for_each(|field| problem.give_zero_mean(experiment, field));
            if is_polynomial {
                let fields = polynomials::decode(&tensors, problem.coordinates.len(), problem.fields.len());
                solution
                    .polynomials
                    .push(Arc::new(fields.ok_or_else(|| damaged("its polynomials do not fit the problem"))?));
            }
            solution.patches.extend(patches.into_iter().map(|patch| Patch { experiment, ..patch }));
        }
        if uncertainty.as_ref().is_some_and(|own| !own.suits(&problem, &solution)) {
            return Err(damaged("its uncertainty does not fit the problem"));
        }
        Ok(Model { problem, summary, history, solution, uncertainty })
    }
}
