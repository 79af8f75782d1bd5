//! A problem file, read and checked: its equations as expressions, and its data as columns.
//!
//! ```
//! use jetpde::problem::{Problem, Source};
//!
//! let text = r#"
//!     fields = ["u"]
//!     equations = ["u_t = laplace(u)"]
//!     conditions = ["u = sin(pi*x) at t = 0", "u = 0 on boundary"]
//!     domain = { t = [0, 1], x = [0, 1] }
//! "#;
//! let problem = Problem::parse(Source { name: "heat.toml".into(), text: text.into() }, ".".as_ref(), 0)?;
//! assert_eq!(problem.text(&problem.experiments[0].equations[0].right), "u_xx");
//! # Ok::<(), jetpde::Error>(())
//! ```

// `read` puts the sections together, and each section has a file. `scope` says what a name means in one experiment,
// and `calls` what the operators do.
mod builder;
mod calls;
mod coordinates;
mod data;
mod deltas;
mod describe;
mod document;
mod domain;
pub(crate) mod expert;
mod fault;
mod filter;
mod fluxes;
mod functions;
mod gauge;
mod groups;
mod guess;
mod integrals;
mod library;
mod limits;
mod place;
mod read;
mod report;
mod rows;
mod scope;
pub(crate) mod settings;
mod shapes;
mod shocks;
mod starts;
mod statement;
pub(crate) mod suffix;
pub(crate) mod supply;
mod switches;
mod tables;
mod unknowns;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use jetpde_data::Clock;
use jetpde_expr::{Call, Expr, Node};
use jetpde_geometry::Shape;
use jetpde_net::Activation;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
pub use crate::function::formula::Formula;
pub use crate::function::law::Law;
pub use crate::function::table::Table;
use crate::summary::{Counting, Doubt};
pub use builder::Builder;
use document::Text;
use fault::Fault;
pub use gauge::ZeroMean;
pub(crate) use groups::Group;
pub use guess::Guess;
pub use library::Library;
pub(crate) use library::MAX_CANDIDATES;
pub(crate) use library::powers;
pub use place::Place;
use read::Inputs;
pub(crate) use report::Derived;
use scope::Scope;
pub(crate) use scope::{field, is_name};
pub(crate) use starts::FreeStart;
use supply::{ReadLaws, Supply};
pub use switches::Switch;

/// The `Call::function` of the fields: its output is the field's index, and its arguments are all the coordinates in
/// order. `functions[k]` is function `k + 1`, and `numbers[k]` is `Var::Unknown(k)`.
pub const FIELDS: usize = 0;

/// The distinct calls of the fields in an expression.
pub(crate) fn field_calls(expr: &Expr) -> Vec<(Expr, Call)> {
    let mut calls = Vec::new();
    expr.walk(|part| match part.node() {
        Node::Call(call) if call.function == FIELDS => calls.push((part.clone(), call.clone())),
        _ => {}
    });
    calls
}

/// The text of a problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// The TOML.
    pub text: String,
}

impl Source {
    /// The text of a problem file.
    pub fn read(path: &Path) -> Result<Source> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|source| Error::Io { path: path.to_owned(), source })?;
        let Ok(text) = String::from_utf8(bytes) else {
            return Err(Error::Input(format!("{name} is not UTF-8 text: a problem file is TOML, saved as UTF-8")));
        };
        Ok(Source { name, text })
    }
}

/// Equations, conditions and data, with every name resolved.
#[derive(Clone)]
pub struct Problem {
    /// The text, with any settings applied.
    pub source: Source,
    /// The names of the fields.
    pub fields: Vec<String>,
    /// The coordinates, in the order written.
    pub coordinates: Vec<Coordinate>,
    /// The unknown numbers: the shared ones, then those of each experiment.
    pub numbers: Vec<Number>,
    /// The unknown functions, then the known ones.
    pub functions: Vec<Function>,
    /// Exactly one where the file has no `[[experiments]]`.
    pub experiments: Vec<Experiment>,
    /// One per field.
    pub guesses: Vec<Guess>,
    /// What is allowed but may not be meant.
    pub warnings: Vec<String>,
    /// The entries of `[report]`.
    pub(crate) report: Vec<Derived>,
    /// The expert settings, where the file has any.
    pub(crate) expert: Option<expert::Expert>,
    /// One per experiment.
    scopes: Vec<Scope>,
}

/// What a coordinate stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Time, of which there is one at most.
    Time,
    /// A direction of `laplace`, with sides that are boundary.
    Space,
    /// Neither: one solution covers its whole range.
    Parameter,
}

/// An argument of the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Coordinate {
    /// Its name.
    pub name: String,
    /// What it stands for.
    pub role: Role,
    /// Whether every field is periodic over its range.
    pub periodic: bool,
}

/// An unknown number.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    /// Its name; `k[2]` is the `k` of the second experiment.
    pub name: String,
    /// The starting guess.
    pub start: f64,
    /// The lower bound, or minus infinity.
    pub min: f64,
    /// The upper bound, or infinity.
    pub max: f64,
    /// The mean and the standard deviation of a normal prior.
    pub prior: Option<[f64; 2]>,
}

/// A function that statements call.
#[derive(Clone)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Its arguments as written at the first call, such as `u` and `u_x`.
    pub arguments: Vec<String>,
    /// Where its values come from.
    pub kind: FunctionKind,
}

/// Where a function's values come from.
#[derive(Clone)]
pub enum FunctionKind {
    /// Unknown: a network to fit.
    Network(NetworkOptions),
    /// Unknown: a sum of a few of these terms.
    Formula(Library),
    /// Known from an earlier fit, as a network.
    Learned(Arc<Law>),
    /// Known from an earlier fit, as a formula.
    Found(Arc<Formula>),
    /// Known from a data file.
    Table(Arc<Table>),
}

impl FunctionKind {
    /// Whether the fit has to find it.
    pub fn is_unknown(&self) -> bool {
        matches!(self, FunctionKind::Network(_) | FunctionKind::Formula(_))
    }
}

/// What the file says of an unknown function's network.
#[derive(Clone)]
pub struct NetworkOptions {
    /// The widths of the hidden layers.
    pub hidden: Option<Vec<usize>>,
    /// The activation function.
    pub activation: Option<Activation>,
    /// The degree of the polynomial that is added to it.
    pub degree: Option<usize>,
    /// A constant starting guess.
    pub start: Option<f64>,
    /// The lower bound of its values, or minus infinity.
    pub min: f64,
    /// The upper bound of its values, or infinity.
    pub max: f64,
}

/// One run, which has fields of its own and shares the unknowns.
#[derive(Clone)]
pub struct Experiment {
    /// What it has taken from its data.
    pub(crate) group: Group,
    /// The range of each coordinate.
    pub bounds: Vec<[f64; 2]>,
    /// The domain in the coordinates of [`Problem::space`], whose ranges are its bounding box. None for that box.
    pub shape: Option<Shape>,
    /// Where the equations may jump, each surface once.
    pub switches: Vec<Switch>,
    /// Whether an equation differentiates a jump, so that a flux is continuous there and a slope is not.
    pub(crate) has_flux_jump: bool,
    /// The refusal of such a jump that lies on no switch, for the methods that cannot follow it.
    loose_jump: Option<Fault>,
    /// The equations, with this experiment's definitions.
    pub equations: Vec<Statement>,
    /// The shared conditions, then its own.
    pub conditions: Vec<Statement>,
    /// Further conditions, for the fields whose level nothing else fixes.
    pub zero_means: Vec<ZeroMean>,
    /// Its measurements.
    pub data: Vec<DataSet>,
    /// The exact answer for each field, in the coordinates, where it is given.
    pub reference: Vec<Option<Expr>>,
}

/// `left = right` at a place.
#[derive(Clone)]
pub struct Statement {
    /// As written.
    pub text: String,
    /// Where it is in the source's text.
    pub span: Range<usize>,
    /// The left side.
    pub left: Expr,
    /// The right side.
    pub right: Expr,
    /// Where it holds.
    pub place: Place,
    /// It holds only where this is not zero. In the coordinates and the normal.
    pub filter: Option<Expr>,
    /// For an equation that applies `d` or `laplace` to fields: what is continuous across a [`Switch`], the outermost
    /// first. `Var::Normal` is the switch's unit normal, with a component for every coordinate.
    pub fluxes: Vec<Expr>,
    /// For an equation in the interior, per field: how many of its normal derivatives, counting its value, are
    /// continuous across a switch. Without `fluxes` that is the field's order in the equation. It holds where the
    /// equation has its full order along the normal: across a switch in time, the order in time is the limit.
    pub smooth: Vec<u8>,
    /// Where a jump lies on no switch: the residual with a new field for each flux, and then those that define the new fields.
    pub(crate) mixed: Vec<Expr>,
}

impl Experiment {
    /// Its value of the column that the data are split `by`.
    pub fn label(&self) -> Option<&str> {
        self.group.label.as_deref()
    }

    /// Whether it has data to fit.
    pub(crate) fn has_data(&self) -> bool {
        self.data.iter().any(|set| !set.test)
    }

    /// The equations, then the conditions.
    pub(crate) fn statements(&self) -> impl Iterator<Item = &Statement> + Clone {
        self.equations.iter().chain(&self.conditions)
    }
}

impl Statement {
    /// The left side less the right.
    pub(crate) fn residual(&self) -> Expr {
        &self.left - &self.right
    }

    /// Whether its place has as many dimensions as the domain.
    pub(crate) fn fills_space(&self) -> bool {
        self.place.fixed.is_empty() && !self.place.boundary
    }
}

/// The rows taken from one data file. All lie in the domain and have a value in some series.
#[derive(Clone)]
pub struct DataSet {
    /// The path as written.
    pub file: String,
    /// Whether the rows are scored and never fitted.
    pub test: bool,
    /// How many rows lay outside the domain.
    pub left_out: usize,
    /// How many of the file's cells for its series have no value.
    pub missing: usize,
    /// A column per coordinate.
    pub points: Vec<Vec<f64>>,
    /// The unit of each, where the file states it.
    pub units: Vec<Option<String>>,
    /// What was measured.
    pub series: Vec<Series>,
    /// How the values scatter.
    pub noise: Noise,
    /// Tells its `[[data]]` from all others. The experiments that one is split into share their levels of noise.
    pub(crate) origin: u64,
}

/// How a measured value y scatters around the model's μ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    /// y - μ is normal.
    Normal,
    /// log y - log μ is normal.
    Lognormal,
    /// y is a count with the mean μ.
    Poisson,
}

/// Where a data set finds the problem's names in its file.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The path as written.
    pub file: String,
    /// The problem's side and the file's.
    pub columns: Vec<(String, String)>,
    /// The order of its arrays' axes, or nothing.
    pub axes: Vec<String>,
}

/// One measured quantity.
#[derive(Clone)]
pub struct Series {
    /// The quantity as written, such as `u` or `T(x = 0.2)`.
    pub label: String,
    /// The quantity.
    pub expr: Expr,
    /// Its value in each row; NaN where it is missing.
    pub values: Vec<f64>,
    /// The noise level in each row, where it is known.
    pub sigma: Option<Vec<f64>>,
    /// Or the noise level as an expression in fields and unknowns.
    pub modelled_sigma: Option<Expr>,
    /// That which the file states.
    pub unit: Option<String>,
}

impl Problem {
    pub(crate) fn supplied(source: Source, supply: &Supply, read_laws: ReadLaws, seed: u64) -> Result<Problem> {
        let mut problem = read::problem(&source, &Inputs::Files { supply, read_laws, seed })
            .map_err(|fault| fault.render(&source))?;
        problem.fix_gauges();
        Ok(problem)
    }

    /// Reads the problem of a saved model, and touches no file: `known` gives each entry of `[functions]` by its name
    /// in this problem, and the experiments have no data sets and no `zero_means`.
    pub fn restore(source: Source, known: &dyn Fn(&str) -> Option<FunctionKind>) -> Result<Problem> {
        Problem::restore_groups(source, known, &[])
    }

    /// The same, with what each experiment has taken from its data.
    pub(crate) fn restore_groups(
        source: Source,
        known: &dyn Fn(&str) -> Option<FunctionKind>,
        groups: &[Group],
    ) -> Result<Problem> {
        read::problem(&source, &Inputs::Saved { known, groups }).map_err(|fault| fault.render(&source))
    }

    /// The experiment of this index, or the error that there is none.
    pub fn experiment(&self, index: usize) -> Result<&Experiment> {
        let missing = || format!("there is no experiment {}: the problem has {}", index + 1, self.experiments.len());
        self.experiments.get(index).ok_or_else(|| Error::Input(missing()))
    }

    /// What follows the names of an experiment's own numbers: its label, or else its position.
    pub fn tag(&self, experiment: usize) -> String {
        self.experiments[experiment].group.tag(experiment)
    }

    /// An expression in the names of an experiment, counted from 0, to be evaluated anywhere in its domain.
    pub fn expression(&self, experiment: usize, text: &str) -> Result<Expr> {
        self.experiment(experiment)?;
        let source = Source { name: "expression".into(), text: text.into() };
        self.scopes[experiment].clone().interior(&Text::bare(text)).map_err(|fault| fault.render(&source))
    }

    /// The index of the time coordinate.
    pub fn time(&self) -> Option<usize> {
        self.coordinates.iter().position(|coordinate| coordinate.role == Role::Time)
    }

    /// What the time counts, where it has a unit.
    pub fn clock(&self) -> Option<Clock> {
        self.scopes[0].clock
    }

    /// The same, for a summary.
    pub fn counting(&self) -> Option<Counting> {
        let (clock, coordinate) = (self.clock()?, self.coordinates[self.time()?].name.clone());
        Some(Counting {
            coordinate,
            unit: clock.unit.to_string(),
            seconds: clock.unit.seconds(),
            epoch: clock.spell(0.0),
        })
    }

    /// The value of a coordinate that is written as a number, or for the time as a date.
    pub fn value(&self, axis: usize, text: &str) -> Option<f64> {
        let date = || self.scopes[0].date(text).filter(|_| self.time() == Some(axis));
        text.trim().parse().ok().filter(|value: &f64| value.is_finite()).or_else(date)
    }

    /// The reverse.
    pub fn date(&self, axis: usize, value: f64) -> Option<String> {
        self.clock().filter(|_| self.time() == Some(axis))?.spell(value)
    }

    /// What a coordinate is to a data file.
    pub fn kind(&self, axis: usize) -> crate::columns::Kind {
        self.scopes[0].kind(axis)
    }

    /// Those of its data sets, which a saved model has too.
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.scopes.iter().flat_map(|scope| &scope.mappings)
    }

    /// The names of an experiment's shapes whose boundary passes within `margin` of a point in space.
    pub(crate) fn shapes_at(&self, experiment: usize, x: &[f64], margin: f64) -> impl Iterator<Item = &String> {
        self.scopes[experiment]
            .shapes
            .iter()
            .filter(move |(_, shape)| shape.level(x).abs() <= margin)
            .map(|(name, _)| name)
    }

    /// The doubts of the models from which it takes laws.
    pub(crate) fn inherited_doubts(&self) -> Vec<Doubt> {
        let doubts = self.functions.iter().flat_map(|function| match &function.kind {
            FunctionKind::Learned(law) => &law.doubts[..],
            FunctionKind::Found(formula) => &formula.doubts,
            _ => &[],
        });
        doubts.collect::<BTreeSet<_>>().into_iter().cloned().map(Doubt::Inherited).collect()
    }

    /// Refuses a jump in a flux that only polynomial patches can follow.
    pub(crate) fn refuse_loose_jumps(&self) -> Result<()> {
        let fault = self.experiments.iter().find_map(|experiment| experiment.loose_jump.clone());
        fault.map_or(Ok(()), |fault| Err(fault.render(&self.source)))
    }

    /// Whether it has a function to find.
    pub(crate) fn hides_law(&self) -> bool {
        self.functions.iter().any(|function| function.kind.is_unknown())
    }

    /// Whether it has a formula to find.
    pub(crate) fn seeks_formula(&self) -> bool {
        self.functions.iter().any(|function| matches!(function.kind, FunctionKind::Formula(_)))
    }

    /// The declared function that a call is of.
    pub fn function(&self, call: &Call) -> Option<&Function> {
        self.functions.get(call.function.checked_sub(FIELDS + 1)?)
    }

    /// The indices of the coordinates in space, which are the dimensions of every shape, in order.
    pub fn space(&self) -> Vec<usize> {
        self.scopes[0].space()
    }

    /// A field at the current point.
    pub fn field(&self, index: usize) -> Expr {
        field(index, vec![0; self.coordinates.len()])
    }

    /// An error that quotes these bytes of the source, with their line and column.
    pub fn error(&self, span: Range<usize>, message: &str, help: Option<&str>) -> Error {
        Fault { span, message: message.into(), help: help.map(Into::into) }.render(&self.source)
    }
}
