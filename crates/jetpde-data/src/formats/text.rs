//! Comma-separated text.

use csv::{ReaderBuilder, StringRecord};

use super::SUPPORTED;
use super::cells::{Columns, is_header};
use crate::array::Array;
use crate::error::{Error, Result, excerpt};

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Array>> {
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(Error::new("the file is neither text nor in a known format").help(SUPPORTED));
    }
    let mut rows = rows(&text).peekable();
    let Some((line, first)) = rows.next().transpose()? else { return Ok(Vec::new()) };
    let first = cells(&first);
    if let [only] = first[..]
        && only.contains([';', '\t'])
    {
        return Err(Error::new(format!("line {line} is not separated by commas: `{}`", excerpt(only)))
            .help("save the table with commas between cells and points in numbers"));
    }
    let second = rows.peek().and_then(|row| row.as_ref().ok()).map(|(_, record)| cells(record)).unwrap_or_default();
    let mut columns;
    if is_header(&first, &second) {
        columns = Columns::new(first.into_iter());
    } else {
        columns = Columns::new(commented_header(&text, line, first.len()).into_iter());
        columns.push(line, &first)?;
    }
    for row in rows {
        let (line, record) = row?;
        columns.push(line, &cells(&record))?;
    }
    columns.finish()
}

/// The records that are neither blank nor remarks, each with the number of its line.
fn rows(text: &str) -> impl Iterator<Item = Result<(u64, StringRecord)>> {
    let reader =
        ReaderBuilder::new().has_headers(false).flexible(true).comment(Some(b'#')).from_reader(text.as_bytes());
    reader.into_records().filter_map(|record| {
        let record = match record {
            Ok(record) => record,
            Err(error) => return Some(Err(Error::damaged(error))),
        };
        // The position is where the reader started, before the lines that it skipped.
        let start = record.position()?;
        let mut lines = text.get(start.byte() as usize..)?.lines().zip(start.line()..);
        let (line, number) = lines.find(|(line, _)| !line.is_empty() && !line.starts_with('#'))?;
        // A quote that is never closed takes all the rows below it into one cell.
        if record.iter().next_back().is_some_and(|cell| cell.contains('\n') && text.ends_with(cell)) {
            return Some(Err(Error::new(format!("line {number} opens a quote that is never closed"))));
        }
        let skipped = line.trim_start().starts_with('#') || record.iter().all(|cell| cell.trim().is_empty());
        (!skipped).then_some(Ok((number, record)))
    })
}

/// Trimmed cells. The reader leaves the quotes on a cell that has a space before them.
fn cells(record: &StringRecord) -> Vec<&str> {
    record.iter().map(str::trim).map(|cell| unquoted(cell).unwrap_or(cell)).collect()
}

fn unquoted(cell: &str) -> Option<&str> {
    cell.strip_prefix('"')?.strip_suffix('"')
}

/// NumPy's `savetxt` writes its header as a remark, `# t,x,u`, right above the first row.
fn commented_header(text: &str, first_row: u64, width: usize) -> Vec<&str> {
    let above = text.lines().take(first_row as usize - 1).last().and_then(|line| line.strip_prefix('#'));
    let names = above.map(|line| line.split(',').map(str::trim).collect::<Vec<_>>());
    names.filter(|names| names.len() == width).unwrap_or_else(|| vec![""; width])
}
