//! Rows of cells to named columns: the part that text tables and spreadsheets share.

pub(super) mod heading;
mod margins;
pub(super) mod wide;

use crate::array::{Array, Purpose};
use crate::cells::Cells;
use crate::cells::number::{Class, Evidence, class};
use crate::error::{Error, Result, excerpt};
use crate::tensor::count;

/// The rows from which a table's layout is judged.
pub(super) const HEAD: usize = 1000;
pub(super) const MAX_COLUMNS: usize = 50_000;
/// Rows that start with one of these sum up the others.
const SUMMARIES: &str = "total,totals,grand total,sum,subtotal,mean,average,avg,median,min,max,minimum,maximum,std,stdev,std dev,sd,count,summe,mittelwert";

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
    headers: Vec<String>,
    columns: Vec<Cells>,
    /// The line of each row.
    lines: Vec<u64>,
    /// The columns that a row must have a cell for.
    required: usize,
    /// The columns that hold notes, and are passed over.
    notes: Vec<usize>,
    settings: Vec<Array>,
    evidence: Evidence,
    /// Whether the last row began with a word, and so did not hold a number there.
    is_labelled: bool,
    /// The first row of words since the last row of data. It is a footer if no more data follow.
    footer: Option<(u64, String)>,
}

impl Table {
    /// The table of these first rows. `spaced` says that spaces separate the cells.
    pub fn new(mut head: Vec<Row>, spaced: bool, mut evidence: Evidence) -> Result<Table> {
        let notes = margins::notes(&head);
        for row in head.iter_mut().filter(|row| !row.remark) {
            notes.iter().for_each(|&k| row.cells.get_mut(k).into_iter().for_each(String::clear));
        }
        head.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
        let (headers, start) = heading::find(&head, spaced);
        let settings = margins::settings(&head[..head.partition_point(|row| row.line < start)]);
        if headers.len() > MAX_COLUMNS {
            return Err(
                Error::new(format!("the table is past the limit of {MAX_COLUMNS} columns")).help("save it as arrays")
            );
        }
        let body = || head.iter().filter(|row| !row.remark && row.line >= start);
        body().flat_map(|row| &row.cells).take(100_000).for_each(|cell| evidence.note(cell));
        // A separator that ends the header makes a nameless column, which rows need not fill.
        let required = headers.iter().rposition(|header| !header.is_empty()).map_or(headers.len(), |last| last + 1);
        // Nor need they fill a last column, such as one for comments, that none of the first rows reaches.
        let reached = body().map(|row| row.cells.len()).max().filter(|&most| most + 1 == required && !spaced);
        let is_for_remarks = |_: &usize| {
            ["comment", "note", "remark"].iter().any(|word| headers[required - 1].to_lowercase().starts_with(word))
        };
        let required = reached.filter(is_for_remarks).unwrap_or(required);
        let columns = headers.iter().map(|_| Cells::default()).collect();
        let (lines, is_labelled, footer) = (Vec::new(), true, None);
        let mut table = Table { headers, columns, lines, required, notes, settings, evidence, is_labelled, footer };
        body().try_for_each(|row| table.push(row.line, &row.cells))?;
        Ok(table)
    }

    /// Adds a row. Empty cells past the last column are let through.
    pub fn push(&mut self, line: u64, cells: &[impl AsRef<str>]) -> Result<()> {
        let Table { headers, notes, lines, .. } = self;
        let cells = || cells.iter().enumerate().map(|(k, cell)| if notes.contains(&k) { "" } else { cell.as_ref() });
        let (text, width) = (|| excerpt(&cells().collect::<Vec<_>>().join(",")), headers.len());
        let Some(first) = cells().find(|cell| !cell.is_empty()) else { return Ok(()) };
        let is_labelled = first.starts_with(|c: char| !c.is_ascii_digit()) && class(first) == Class::Word;
        if is_labelled {
            // Among other labels, `max` may be one more.
            let word = first.trim_end_matches([':', '.']).to_lowercase();
            let is_summary =
                SUMMARIES.split(',').any(|own| own == word) && (!self.is_labelled || word.contains("total"));
            if cells().zip(&*headers).all(|(cell, header)| cell == header) || (is_summary && !lines.is_empty()) {
                return Ok(());
            } else if width > 1
                && !cells().any(|cell| class(cell) == Class::Number)
                && cells().filter(|cell| !cell.is_empty()).count() < width
            {
                if !lines.is_empty() {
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
        count(&[lines.len() + 1, width])?;
        for (column, cell) in self.columns.iter_mut().zip(cells().chain(std::iter::repeat(""))) {
            column.push(cell, &mut self.evidence);
        }
        lines.push(line);
        self.is_labelled = is_labelled;
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Array>> {
        let Table { headers, mut columns, lines, settings, evidence, .. } = self;
        if columns.is_empty() {
            return Ok(Vec::new());
        } else if lines.is_empty() {
            return Err(Error::new("the table has a header but no rows"));
        }
        // A date and the clock time beside it are one time, which either name gives.
        let pair = (1..columns.len())
            .flat_map(|k| [[k - 1, k], [k, k - 1]])
            .find_map(|[date, time]| Some((date, time, Cells::joined(&columns[date], &columns[time])?)));
        let has_names = headers.iter().any(|header| !header.is_empty());
        let array = |(k, header): (usize, &String)| {
            let (name, own) = (name(header, k + 1), std::mem::take(&mut columns[k]));
            let place = |row: usize| format!("line {}, column {} (`{}`)", lines[row], k + 1, excerpt(&name));
            let joined = pair.as_ref().filter(|(date, time, _)| k == *date || k == *time);
            let mut array = joined.map_or(&own, |own| &own.2).to_array(name.clone(), evidence.notation(), &place);
            let is_stray =
                has_names && header.is_empty() && array.range().is_some_and(|(_, missing)| 2 * missing > lines.len());
            if is_stray || joined.is_some_and(|(date, ..)| k == *date) {
                array.purpose = Purpose::Auxiliary;
            }
            array
        };
        let mut arrays = headers.iter().enumerate().map(array).collect();
        wide::gather(&mut arrays, evidence.notation());
        arrays.extend(settings);
        Ok(arrays)
    }
}

/// A column whose header is empty is named by its position.
fn name(header: &str, position: usize) -> String {
    // An apostrophe keeps a spreadsheet from taking a header for a formula.
    let header = header.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(header);
    if header.is_empty() { format!("#{position}") } else { header.split_whitespace().collect::<Vec<_>>().join(" ") }
}
