//! A problem put together in code. It writes the text of a problem file, so both are checked alike.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use jetpde_data::DataFile;
use toml_edit::{Key, Value};

use super::supply::{ReadLaws, Supply};
use super::{FunctionKind, Problem, Source, settings};
use crate::error::{Error, Result};
use crate::function::table::Table;

/// Takes a column for each argument, and returns the values.
type Sampled<'a> = Box<dyn FnMut(&[Vec<f64>]) -> Result<Vec<f64>> + 'a>;

/// A function that is known this closely, relative to its range, needs no warning.
const FAITHFUL: f64 = 1e-6;

/// Builds a [`Problem`]. Each method stands for a key of the problem file, and mistakes are reported by [`Builder::build`].
///
/// ```
/// use jetpde::{DataFile, Options, Problem};
///
/// let t: Vec<f64> = (0..20).map(|k| 0.1 * f64::from(k)).collect();
/// let y = t.iter().map(|t| (-3.0 * t).exp() + t).collect();
/// let problem = Problem::builder()
///     .field("y")
///     .range("t", 0.0, 2.0)
///     .equation("y_t + k*y = f(t)")
///     .function("f", &["t"], |t| Ok(t[0].iter().map(|t| 1.0 + 3.0 * t).collect()))
///     .unknown("k", 1.0)
///     .data(DataFile::from_columns("log", [("t", t), ("y", y)]))
///     .build()?;
/// let model = jetpde::solve(problem, &Options::default(), &mut |_| true)?;
/// assert!((model.summary.unknowns["k"].value - 3.0).abs() < 1e-3);
/// # Ok::<(), jetpde::Error>(())
/// ```
#[must_use]
pub struct Builder<'a> {
    source: Source,
    supply: Supply,
    seed: u64,
    /// The items of the top-level lists, as TOML.
    lists: [(&'static str, Vec<String>); 5],
    settings: Vec<String>,
    sampled: Vec<(String, Vec<String>, Sampled<'a>)>,
    failure: Option<Error>,
}

fn quoted(text: impl Display) -> String {
    Value::from(text.to_string()).to_string()
}

impl Problem {
    /// Starts a problem in code.
    pub fn builder<'a>() -> Builder<'a> {
        Builder::from_text(Source { name: "the problem".into(), text: String::new() }, Path::new(""))
    }
}

impl<'a> Builder<'a> {
    /// Starts from the text of a problem file, whose paths are relative to `directory`. A list that gets an item here replaces the text's.
    pub fn from_text(source: Source, directory: &Path) -> Self {
        let lists = ["fields", "equations", "conditions", "domain.periodic", "data"].map(|key| (key, Vec::new()));
        Builder {
            source,
            supply: Supply::at(directory),
            seed: 0,
            lists,
            settings: Vec::new(),
            sampled: Vec::new(),
            failure: None,
        }
    }

    fn push(mut self, list: usize, item: String) -> Self {
        self.lists[list].1.push(item);
        self
    }

    fn entry(self, section: &str, name: &str, value: impl Display) -> Self {
        self.set(&format!("{section}.{}", Key::new(name)), value)
    }

    /// Sets any key to a value in TOML, as `--set` does: `set("unknowns.N", "{ form = 'formula', degree = 2 }")`. Keys are set in
    /// turn, after the lists.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    /// Adds a function to solve for.
    pub fn field(self, name: &str) -> Self {
        self.push(0, quoted(name))
    }

    /// Adds an equation, such as `u_t = u_xx`.
    pub fn equation(self, statement: &str) -> Self {
        self.push(1, quoted(statement))
    }

    /// Adds a condition, such as `u = 0 on boundary`.
    pub fn condition(self, statement: &str) -> Self {
        self.push(2, quoted(statement))
    }

    /// Adds a coordinate.
    pub fn range(self, coordinate: &str, low: f64, high: f64) -> Self {
        self.entry("domain", coordinate, Value::from_iter([low, high]))
    }

    /// Adds the time, from one date to another, such as `2020-03-01 12:00`. It counts from the first, and needs a [`unit`](Self::unit).
    pub fn dates(self, coordinate: &str, first: &str, last: &str) -> Self {
        self.entry("domain", coordinate, Value::from_iter([first, last]))
    }

    /// Sets the unit of time, such as `hour`.
    pub fn unit(self, unit: &str) -> Self {
        self.set("domain.unit", quoted(unit))
    }

    /// Adds a coordinate along which every field is periodic.
    pub fn periodic(self, coordinate: &str, low: f64, high: f64) -> Self {
        self.range(coordinate, low, high).push(3, quoted(coordinate))
    }

    /// Makes a shape, such as `disk([0, 0], 1) - hole`, the domain of these coordinates.
    pub fn space(self, coordinates: &[&str], shape: &str) -> Self {
        self.set("domain.space", Value::from_iter(coordinates.iter().copied())).set("domain.shape", quoted(shape))
    }

    /// Names a shape.
    pub fn shape(self, name: &str, shape: &str) -> Self {
        self.entry("shapes", name, quoted(shape))
    }

    /// Names a number or an expression.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.entry("define", name, quoted(value))
    }

    /// Adds an unknown: a number, given its starting guess, or a function, given `"formula"` or `"network"`.
    pub fn unknown(self, name: &str, guess_or_form: impl Display) -> Self {
        self.entry("unknowns", name, quoted(guess_or_form))
    }

    /// Adds an unknown number of which each experiment has its own, given its starting guess.
    pub fn each(self, name: &str, guess: f64) -> Self {
        self.entry("unknowns", name, format_args!("{{ start = {}, each = true }}", Value::from(guess)))
    }

    /// Adds an unknown number with a normal prior.
    pub fn prior(self, name: &str, mean: f64, deviation: f64) -> Self {
        self.entry("unknowns", name, format_args!("{{ prior = {} }}", Value::from_iter([mean, deviation])))
    }

    /// Adds a number for the summary to give, with its interval.
    pub fn report(self, name: &str, expression: &str) -> Self {
        self.entry("report", name, quoted(expression))
    }

    /// Sets a key of the measurements that were added last.
    fn of_data(self, key: impl Display, value: impl Display) -> Self {
        let last = self.lists[4].1.len().max(1);
        self.set(&format!("data.{last}.{key}"), value)
    }

    /// Keeps the rows of the last measurements for which a condition holds, as `where` does.
    pub fn filter(self, condition: &str) -> Self {
        self.of_data("where", quoted(condition))
    }

    /// Splits them into an experiment for each value of a column.
    pub fn by(self, column: &str) -> Self {
        self.of_data("by", quoted(column))
    }

    /// Names a number of each experiment after one of their columns, as their `define` does.
    pub fn constant(self, name: &str, column: &str) -> Self {
        self.of_data(format_args!("define.{}", Key::new(name)), quoted(column))
    }

    /// Sets how they scatter: `normal`, `lognormal` or `poisson`.
    pub fn noise(self, kind: &str) -> Self {
        self.of_data("noise", quoted(kind))
    }

    /// Sets their noise level: a number, a column, or an expression in fields and unknowns.
    pub fn sigma(self, level: impl Display) -> Self {
        let level = level.to_string();
        self.of_data(
            "sigma",
            level.parse::<f64>().map_or_else(|_| quoted(&level), |level| Value::from(level).to_string()),
        )
    }

    /// Adds measurements. Their other options can be [set](Builder::set), as in `set("data.1.use", "'test'")`.
    pub fn data(self, file: DataFile) -> Self {
        let item = format!("{{ file = {} }}", quoted(file.name()));
        self.attach(file).push(4, item)
    }

    /// Lets arrays in memory stand in wherever a `file` key gives their name.
    pub fn attach(mut self, file: DataFile) -> Self {
        self.supply.files.push(Arc::new(file));
        self
    }

    /// Adds the function that a model has learned as `law`, or keeps the failure to find it.
    pub(crate) fn learned(mut self, name: &str, law: &str, found: Result<FunctionKind>) -> Self {
        match found {
            Ok(kind) => _ = self.supply.functions.insert(name.into(), kind),
            Err(error) => _ = self.failure.get_or_insert(error),
        }
        self.entry("functions", name, format_args!("{{ name = {} }}", quoted(law)))
    }

    /// Adds a known function of some `coordinates`, which takes a column for each. It is sampled over the domain into a smooth table,
    /// so that it can be differentiated and saved with the model. The problem has a warning if the table misses it by over 1e-6.
    pub fn function(
        mut self,
        name: &str,
        coordinates: &[&str],
        values: impl FnMut(&[Vec<f64>]) -> Result<Vec<f64>> + 'a,
    ) -> Self {
        self.sampled.push((name.into(), coordinates.iter().map(|&own| own.into()).collect(), Box::new(values)));
        self.entry("functions", name, format_args!("{{ of = {} }}", Value::from_iter(coordinates.iter().copied())))
    }

    /// Seeds the rows that `sample` draws.
    pub fn seed(self, seed: u64) -> Self {
        Builder { seed, ..self }
    }

    pub(crate) fn build_with(self, read_laws: ReadLaws) -> Result<Problem> {
        let Builder { source, mut supply, seed, lists, settings, sampled, failure } = self;
        failure.map_or(Ok(()), Err)?;
        let lists = lists
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(key, items)| format!("{key}=[{}]", items.join(", ")));
        let source = settings::apply(source, &lists.chain(settings).collect::<Vec<_>>())?;
        if sampled.is_empty() {
            return Problem::supplied(source, &supply, read_laws, seed);
        }

        // The domain is known only once the problem has been read, so the first reading has zeros for those functions.
        for (name, arguments, _) in &sampled {
            let (zero, _) =
                Table::sample(name, arguments, &vec![[0.0, 1.0]; arguments.len()], &mut |x| Ok(vec![0.0; x[0].len()]))?;
            supply.functions.insert(name.clone(), FunctionKind::Table(zero.into()));
        }
        let (outline, mut warnings) = (Problem::supplied(source.clone(), &supply, read_laws, seed)?, Vec::new());
        for (name, arguments, mut values) in sampled {
            let range = |argument: &String| {
                let axis = outline.coordinates.iter().position(|coordinate| coordinate.name == *argument);
                let advice = "name each argument after a coordinate, or give a table";
                let axis = axis.ok_or_else(|| {
                    Error::Input(format!("the argument `{argument}` of `{name}` is not a coordinate: {advice}"))
                })?;
                Ok(crate::statistics::range(
                    &outline.experiments.iter().flat_map(|experiment| experiment.bounds[axis]).collect::<Vec<_>>(),
                ))
            };
            let (table, error) = Table::sample(
                &name,
                &arguments,
                &arguments.iter().map(range).collect::<Result<Vec<_>>>()?,
                &mut values,
            )?;
            if error > FAITHFUL {
                warnings.push(format!("the table of `{name}` misses it by up to {error:.0e} of its range. If it has a jump or a kink, write it as an expression"));
            }
            supply.functions.insert(name, FunctionKind::Table(table.into()));
        }
        let mut problem = Problem::supplied(source, &supply, read_laws, seed)?;
        problem.warnings.append(&mut warnings);
        Ok(problem)
    }
}
