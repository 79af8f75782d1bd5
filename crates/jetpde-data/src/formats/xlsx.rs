//! Excel workbooks. Where several sheets hold a table, a column is called `Sheet.name`.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::table::number::{Class, Notation, class};
use super::table::{HEAD, MAX_COLUMNS, Row, Table};
use crate::array::{Array, Values};
use crate::error::{Error, Result};

/// The most bytes that a workbook may unpack to.
const MAX_BYTES: u128 = 4 << 30;

type Book<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Array>> {
    let size = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Error::damaged)?.decompressed_size();
    if size.is_some_and(|size| size > MAX_BYTES) {
        return Err(Error::new(format!("the workbook unpacks to more than the limit of {MAX_BYTES} bytes"))
            .help("save a sheet as CSV"));
    }
    let mut book: Book = Xlsx::new(Cursor::new(bytes)).map_err(Error::damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut tables = Vec::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        tables.extend(sheet(&mut book, &name).transpose().map(|arrays| (name, arrays)));
    }
    // A sheet that is no table fails only where it is used, or where there is no other.
    if let Some((sheet, Err(error))) = tables.first().filter(|_| tables.iter().all(|(_, arrays)| arrays.is_err())) {
        return Err(error.clone().within(&format!("sheet `{sheet}`")));
    }
    let is_one = tables.len() == 1;
    let named = |(sheet, arrays): (String, Result<Vec<Array>>)| match arrays {
        Ok(arrays) => arrays.into_iter().map(|array| if is_one { array } else { array.inside(&sheet) }).collect(),
        Err(error) => vec![Array::new(sheet, Vec::new(), Values::Other("a sheet that is no table", error))],
    };
    Ok(tables.into_iter().flat_map(named).collect())
}

/// None for a sheet without numbers, such as a cover.
fn sheet(book: &mut Book, name: &str) -> Result<Option<Vec<Array>>> {
    let mut reader = book.worksheet_cells_reader(name).map_err(Error::damaged)?;
    let (mut head, mut table, mut open): (Vec<Row>, Option<Table>, Option<Row>) = Default::default();
    let mut width = 0;
    loop {
        let cell = reader.next_cell().map_err(Error::damaged)?;
        let place = cell.as_ref().map(|cell| (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize));
        if let Some(mut row) = open.take_if(|row| place.is_none_or(|(line, _)| line != row.line)) {
            row.remark = row.cells[0].starts_with("# ");
            row.cells.resize(width, String::new());
            match &mut table {
                Some(table) if !row.remark => table.push(row.line, &row.cells)?,
                Some(_) => {}
                None => head.push(row),
            }
        }
        if table.is_none() && (cell.is_none() || head.len() >= HEAD.min(1 + (1 << 20) / (width + 1))) {
            head.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
            if !head.iter().flat_map(|row| &row.cells).any(|cell| class(cell) == Class::Number) {
                return Ok(None);
            }
            table = Some(Table::new(&head, false, Notation::Unknown)?);
        }
        let (Some(cell), Some((line, column))) = (cell, place) else { break };
        let text = text(cell.get_value());
        if column >= MAX_COLUMNS {
            return Err(Error::damaged("a cell lies outside the sheet"));
        } else if !text.is_empty() {
            let cells = &mut open.get_or_insert_with(|| Row { line, cells: Vec::new(), remark: false }).cells;
            width = width.max(column + 1);
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
    }
    table.map(Table::finish).transpose()
}

/// A number has an exponent, so that its point cannot be taken for a separator of thousands. A date is a number of days.
fn text(value: &DataRef) -> String {
    let number = |value: f64| if value.fract() == 0.0 { format!("{value}") } else { format!("{value:e}") };
    match value {
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) => number(*value),
        DataRef::DateTime(value) => number(value.as_f64()),
        DataRef::Bool(value) => u8::from(*value).to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().into(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
