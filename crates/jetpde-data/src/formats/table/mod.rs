//! Rows of cells to named columns: the part that text tables and spreadsheets share.

pub(super) mod heading;
pub(super) mod number;
mod wide;

use crate::array::{Array, Values};
use crate::error::{Error, Result, excerpt};
use crate::tensor::count;
use number::{Class, Notation, class};

/// The rows from which a table's layout is judged.
pub(super) const HEAD: usize = 1000;
pub(super) const MAX_COLUMNS: usize = 50_000;
/// Rows that start with one of these sum up the others.
const SUMMARIES: [&str; 8] = ["total", "totals", "sum", "subtotal", "mean", "average", "min", "max"];

/// A row that is not blank.
pub(super) struct Row {
    pub line: u64,
    /// Trimmed.
    pub cells: Vec<String>,
    /// Whether it is marked as a remark.
    pub remark: bool,
}

/// A table that grows row by row.
pub(super) struct Table {
    columns: Vec<Column>,
    /// The columns that a row must have a cell for.
    required: usize,
    notation: Notation,
    /// The first row of words since the last row of data. It is a footer if no more data follow.
    footer: Option<(u64, String)>,
}

struct Column {
    header: String,
    values: Vec<f64>,
    /// The line, the text and the fault of the first cell that is no number.
    bad: Option<(u64, String, &'static str)>,
}

impl Table {
    /// The table of these first rows. `spaced` says that spaces separate the cells, and `usual` what the separator suggests.
    pub fn new(head: &[Row], spaced: bool, usual: Notation) -> Result<Table> {
        let (headers, start) = heading::find(head, spaced);
        if headers.len() > MAX_COLUMNS {
            return Err(
                Error::new(format!("the table is past the limit of {MAX_COLUMNS} columns")).help("save it as arrays")
            );
        }
        let body = || head.iter().filter(|row| !row.remark && row.line >= start);
        let notation = Notation::of(body().flat_map(|row| &row.cells).take(100_000).map(String::as_str), usual);
        // A separator that ends the header makes a nameless column, which rows need not fill.
        let required = headers.iter().rposition(|header| !header.is_empty()).map_or(headers.len(), |last| last + 1);
        // Nor need they fill a last column, such as one for comments, that none of the first rows reaches.
        let reached = body().map(|row| row.cells.len()).max().filter(|&most| most + 1 == required && !spaced);
        let is_for_remarks = |_: &usize| {
            ["comment", "note", "remark"].iter().any(|word| headers[required - 1].to_lowercase().starts_with(word))
        };
        let required = reached.filter(is_for_remarks).unwrap_or(required);
        let columns = headers.into_iter().map(|header| Column { header, values: Vec::new(), bad: None }).collect();
        let mut table = Table { columns, required, notation, footer: None };
        body().try_for_each(|row| table.push(row.line, &row.cells))?;
        Ok(table)
    }

    /// Adds a row. Empty cells past the last column are let through.
    pub fn push(&mut self, line: u64, cells: &[impl AsRef<str>]) -> Result<()> {
        let (cells, width) = (|| cells.iter().map(AsRef::as_ref), self.columns.len());
        let text = || excerpt(&cells().collect::<Vec<_>>().join(","));
        let Some(first) = cells().find(|cell| !cell.is_empty()) else { return Ok(()) };
        if first.starts_with(|c: char| !c.is_ascii_digit()) && class(first) == Class::Word {
            let is_summary = SUMMARIES
                .iter()
                .any(|word| cells().next().unwrap_or(first).trim_end_matches(':').eq_ignore_ascii_case(word));
            let has_numbers = || self.columns[0].values.last().is_some_and(|above| above.is_finite());
            if cells().zip(&self.columns).all(|(cell, column)| cell == column.header)
                || (is_summary && width > 0 && has_numbers())
            {
                return Ok(());
            } else if width > 1
                && !cells().any(|cell| class(cell) == Class::Number)
                && cells().filter(|cell| !cell.is_empty()).count() < width
            {
                if self.columns.iter().any(|column| !column.values.is_empty()) {
                    self.footer.get_or_insert_with(|| (line, text()));
                }
                return Ok(());
            }
        }
        let remedy = "give every row one cell for each column, and start a line of remarks with `#`";
        if let Some((line, text)) = self.footer.take() {
            return Err(
                Error::new(format!("line {line} lies among the rows, but holds no numbers: `{text}`")).help(remedy)
            );
        } else if cells().len() < self.required || cells().skip(width).any(|cell| !cell.is_empty()) {
            let message =
                format!("line {line} has {} cells, but the table has {width} columns: `{}`", cells().len(), text());
            return Err(Error::new(message).help(remedy));
        }
        count(&[self.columns[0].values.len() + 1, width])?;
        for (column, cell) in self.columns.iter_mut().zip(cells().chain(std::iter::repeat(""))) {
            column.values.push(self.notation.read(cell).unwrap_or_else(|fault| {
                column.bad.get_or_insert_with(|| (line, excerpt(cell), fault));
                f64::NAN
            }));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Array>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        } else if self.columns[0].values.is_empty() {
            return Err(Error::new("the table has a header but no rows"));
        }
        let mut arrays =
            self.columns.into_iter().zip(1..).map(|(column, position)| column.into_array(position)).collect();
        wide::gather(&mut arrays, self.notation);
        Ok(arrays)
    }
}

impl Column {
    /// A column whose header is empty is named by its position.
    fn into_array(self, position: usize) -> Array {
        let Self { header, values, bad } = self;
        // An apostrophe keeps a spreadsheet from taking a header for a formula.
        let header = header.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(&header);
        let name = if header.is_empty() {
            format!("#{position}")
        } else {
            header.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        let shape = vec![values.len()];
        let Some((line, text, fault)) = bad else { return Array::new(name, shape, Values::Real(values)) };
        let error = Error::new(format!("line {line}, column {position} (`{}`): `{text}` {fault}", excerpt(&name)))
            .help("write the cell as a plain number, such as 1234.5, or leave it empty if the value is missing");
        let is_text = values.iter().all(|value| value.is_nan()) && class(&text) != Class::Number;
        Array::new(name, shape, if is_text { Values::Other("text", error) } else { Values::Flawed(error) })
    }
}
