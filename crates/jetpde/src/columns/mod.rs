//! From a data file to the long columns that a problem asks for.
//!
//! Each mapping becomes a formula in operands from the file. The operands are spread over their common grid, and the
//! formulas are evaluated at its points.

mod formula;
mod long;
mod mapping;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use jetpde_data::{Clock, DataFile, Grid, Timing};

pub(crate) use long::mentions;
pub use long::{LongTable, long_table};
use mapping::Operands;

/// A column that a problem asks for.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// The problem's side: a coordinate, a field or an expression.
    pub name: String,
    /// The file's side: a name or an expression in the file's names. Without one, `name` itself is looked for.
    pub mapping: Option<String>,
    /// Whether a file without it is an error. What a mapping names must always be there.
    pub required: bool,
    /// What it is to the problem.
    pub kind: Kind,
}

/// What a column is to a problem. A coordinate may run along an axis of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The time, as the numbers of this clock. A file's time serves under any name.
    Time(Option<Clock>),
    /// A time in the file's own terms.
    OwnTime,
    /// Any other coordinate.
    Coordinate,
    /// A field, or another measured quantity.
    Measured,
    /// A level of noise. Like the next, it leaves its column free for another name.
    Noise,
    /// What rows are chosen by: numbers, labels, or times on this clock.
    Label(Option<Clock>),
}

impl Kind {
    fn is_time(self) -> bool {
        matches!(self, Kind::Time(_) | Kind::OwnTime)
    }

    fn is_coordinate(self) -> bool {
        self.is_time() || self == Kind::Coordinate
    }
}

/// A value for each row, with NaN for a missing one.
#[derive(Clone, Debug)]
pub struct Column {
    /// Numbers, or positions among the `labels`.
    pub values: Vec<f64>,
    /// For [`Kind::OwnTime`], what the values count, if the file says.
    pub timing: Option<Timing>,
    /// For [`Kind::Label`], the texts that the column holds, if any.
    pub labels: Option<Arc<[String]>>,
    /// The unit that the file states.
    pub unit: Option<String>,
}

impl Column {
    /// The text in a row, or its number as text. `None` where it has neither.
    pub(crate) fn label(&self, row: usize) -> Option<String> {
        let value = Some(self.values[row]).filter(|value| !value.is_nan())?;
        Some(self.labels.as_ref().map_or_else(|| value.to_string(), |labels| labels[value as usize].clone()))
    }

    /// The same for some rows alone.
    pub(crate) fn select(&self, rows: &[usize]) -> Column {
        let values = rows.iter().map(|&row| self.values[row]).collect();
        Column { values, timing: self.timing, labels: self.labels.clone(), unit: self.unit.clone() }
    }
}

/// Why the columns cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The position of the [`Wanted`] whose mapping is at fault.
    pub wanted: Option<usize>,
    /// Names the file, the place in it and the cause.
    pub message: String,
    /// A way to fix it.
    pub help: Option<String>,
}

impl Error {
    fn new(wanted: Option<usize>, error: jetpde_data::Error) -> Self {
        Self { wanted, message: error.message, help: error.help }
    }
}

/// One long column for each of `wanted`, all of one length. None stands for an optional
/// name that is not in the file.
///
/// `axes` names the axes of the file's arrays in order. `declared` is every name of the problem: a column that one of
/// them matches exactly is not taken by another in a different letter case.
pub fn read(
    path: &Path,
    wanted: &[Wanted],
    axes: Option<&[String]>,
    declared: &[String],
) -> Result<Vec<Option<Column>>, Error> {
    let file = DataFile::read(path).map_err(|error| Error::new(None, error))?;
    let plan = Plan::new(&file, wanted, axes, declared)?;
    // The plan has its own copy of what it needs, and the columns will be a third.
    drop(file);
    plan.evaluate(wanted)
}

/// As [`read`], for a file that is already in memory.
pub fn select(
    file: &DataFile,
    wanted: &[Wanted],
    axes: Option<&[String]>,
    declared: &[String],
) -> Result<Vec<Option<Column>>, Error> {
    Plan::new(file, wanted, axes, declared)?.evaluate(wanted)
}

/// A formula for each wanted column that the file has, and the grid of their operands.
struct Plan {
    file: String,
    formulas: Vec<Option<formula::Formula>>,
    grid: Grid,
}

impl Plan {
    fn new(file: &DataFile, wanted: &[Wanted], axes: Option<&[String]>, declared: &[String]) -> Result<Plan, Error> {
        let blame = |wanted| move |error: jetpde_data::Error| Error::new(wanted, error.within(file.name()));
        let mut operands = Operands::new(file, declared, wanted);
        let formulas = wanted.iter().enumerate().map(|(k, wanted)| operands.formula(wanted).map_err(blame(Some(k))));
        let formulas = formulas.collect::<Result<_, _>>()?;
        Ok(Plan {
            file: file.name().into(),
            formulas,
            grid: Grid::new(file, operands.into_list(), axes).map_err(blame(None))?,
        })
    }

    fn evaluate(self, wanted: &[Wanted]) -> Result<Vec<Option<Column>>, Error> {
        let column = |(k, formula): (usize, &Option<formula::Formula>)| {
            let column = formula.as_ref().map(|formula| formula.column(&self.grid, &wanted[k])).transpose();
            column.map_err(|error| Error::new(Some(k), error.within(&self.file)))
        };
        self.formulas.iter().enumerate().map(column).collect()
    }
}
