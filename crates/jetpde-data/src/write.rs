//! Tables to CSV.

use std::io::{self, BufWriter, Write};

/// A spreadsheet runs a cell that starts with one of these as a formula.
pub(crate) const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Streams named columns of one length as CSV, with the fewest digits that read back to the same bits.
///
/// A header that a spreadsheet would run as a formula, such as `-u_x`, gets a `'` before it, which reading removes.
pub fn write_csv(mut writer: impl Write, columns: &[(impl AsRef<str>, impl AsRef<[f64]>)]) -> io::Result<()> {
    let rows = columns.first().map_or(0, |(_, values)| values.as_ref().len());
    if columns.iter().any(|(_, values)| values.as_ref().len() != rows) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the columns of a table differ in length"));
    }
    let mut header = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(Vec::new());
    header.write_record(columns.iter().map(|(name, _)| as_text(name.as_ref())))?;
    writer.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;

    let mut writer = BufWriter::new(writer);
    for row in 0..rows {
        for (k, (_, values)) in columns.iter().enumerate() {
            write!(writer, "{:?}{}", values.as_ref()[row], if k + 1 < columns.len() { ',' } else { '\n' })?;
        }
    }
    writer.flush()
}

fn as_text(header: &str) -> String {
    if header.trim_start().starts_with(FORMULA_STARTS) { format!("'{header}") } else { header.into() }
}
