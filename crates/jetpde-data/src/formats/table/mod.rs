//! Rows of text cells to named columns: the part that every kind of text table shares.

use crate::array::{Array, Values};
use crate::error::{Error, Result, excerpt};

/// Cells that stand for a missing value, in any letter case.
const MISSING: [&str; 5] = ["", "nan", "na", "n/a", "#n/a"];

/// A table that grows row by row.
pub(super) struct Columns(Vec<Column>);

struct Column {
    name: String,
    values: Vec<f64>,
    /// The line and the text of the first cell that is no number.
    bad: Option<(u64, String)>,
}

impl Columns {
    /// A column whose header is empty is named by its position.
    pub fn new<'a>(headers: impl Iterator<Item = &'a str>) -> Self {
        let column = |(k, header): (usize, &str)| {
            let name = if header.is_empty() { format!("#{}", k + 1) } else { header.into() };
            Column { name, values: Vec::new(), bad: None }
        };
        Self(headers.enumerate().map(column).collect())
    }

    /// Adds a row. Empty cells past the last column are let through.
    pub fn push(&mut self, line: u64, cells: &[&str]) -> Result<()> {
        let width = self.0.len();
        // A separator that ends the header makes a nameless column, which rows need not fill.
        let named = self.0.iter().rposition(|column| !column.name.starts_with('#')).map_or(width, |last| last + 1);
        if cells.len() < named || cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let (count, text) = (cells.len(), excerpt(&cells.join(",")));
            return Err(Error::new(format!(
                "line {line} has {count} cells, but the table has {width} columns: `{text}`"
            ))
            .help("give every row one cell for each column, and start a line of remarks with `#`"));
        }
        for (k, column) in self.0.iter_mut().enumerate() {
            let cell = cells.get(k).copied().unwrap_or_default();
            column.values.push(number(cell).unwrap_or_else(|| {
                column.bad.get_or_insert_with(|| (line, excerpt(cell)));
                f64::NAN
            }));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Array>> {
        if self.0.iter().all(|column| column.values.is_empty()) {
            return Err(Error::new("the table has a header but no rows"));
        }
        Ok(self.0.into_iter().enumerate().map(|(k, column)| column.into_array(k + 1)).collect())
    }
}

impl Column {
    fn into_array(self, position: usize) -> Array {
        let Self { name, values, bad } = self;
        let shape = vec![values.len()];
        let Some((line, text)) = bad else { return Array { name, shape, values: Values::Real(values) } };
        let error = Error::new(format!("line {line}, column {position} (`{name}`): `{text}` is not a finite number"))
            .help("correct the cell, or leave it empty if the value is missing");
        let values = if values.iter().all(|value| value.is_nan()) {
            Values::Other("text", error)
        } else {
            Values::Flawed(error)
        };
        Array { name, shape, values }
    }
}

/// NaN for a missing value; None for anything else that is no finite number.
fn number(cell: &str) -> Option<f64> {
    match cell.parse::<f64>() {
        Ok(value) => (!value.is_infinite()).then_some(value),
        Err(_) => MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)).then_some(f64::NAN),
    }
}

/// Whether the first row names the columns: it has words and no numbers, or a word above something that is none.
pub(super) fn is_header(first: &[&str], second: &[&str]) -> bool {
    // A mistyped number such as `1.2.3` is no word: taking it for a header would drop its row unnoticed.
    let numeric = |cell: &str| cell.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
    let word = |cell: &str| !numeric(cell) && number(cell).is_none();
    let numbers = first.iter().any(|cell| number(cell).is_some_and(f64::is_finite));
    let names = |(k, cell): (usize, &&str)| word(cell) && !second.get(k).is_some_and(|below| word(below));
    !numbers && first.iter().any(|cell| number(cell).is_none()) || first.iter().enumerate().any(names)
}
