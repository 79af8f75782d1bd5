//! From a data file to the long columns that a problem asks for.
//!
//! Each mapping becomes a formula in operands from the file. The operands are spread over their common grid, and the
//! formulas are evaluated at its points.

mod formula;
mod mapping;
#[cfg(test)]
mod tests;

use std::path::Path;

use jetpde_data::{DataFile, Grid};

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
    /// Whether it is a coordinate, which may run along an axis of an array.
    pub coordinate: bool,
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

/// One long column for each of `wanted`, all of one length, with NaN for a missing value. None stands for an optional
/// name that is not in the file.
///
/// `axes` names the axes of the file's arrays in order. `declared` is every name of the problem: a column that one of
/// them matches exactly is not taken by another in a different letter case.
pub fn read(
    path: &Path,
    wanted: &[Wanted],
    axes: Option<&[String]>,
    declared: &[String],
) -> Result<Vec<Option<Vec<f64>>>, Error> {
    select(&DataFile::read(path).map_err(|error| Error::new(None, error))?, wanted, axes, declared)
}

/// As [`read`], for a file that is already in memory.
pub fn select(
    file: &DataFile,
    wanted: &[Wanted],
    axes: Option<&[String]>,
    declared: &[String],
) -> Result<Vec<Option<Vec<f64>>>, Error> {
    let blame = |wanted| move |error: jetpde_data::Error| Error::new(wanted, error.within(file.name()));
    let mut operands = Operands::new(file, declared);
    let mut formulas = Vec::new();
    for (k, wanted) in wanted.iter().enumerate() {
        formulas.push(operands.formula(wanted).map_err(blame(Some(k)))?);
    }
    let grid = Grid::new(file, operands.into_list(), axes).map_err(blame(None))?;
    let column = |(k, formula): (usize, &Option<formula::Formula>)| {
        formula.as_ref().map(|formula| formula.evaluate(&grid)).transpose().map_err(blame(Some(k)))
    };
    formulas.iter().enumerate().map(column).collect()
}
