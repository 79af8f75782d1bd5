//! Spreadsheets: xlsx, xlsb, xls and ods. Where several sheets hold a table, a column is called `Sheet.name`.

use std::collections::BTreeMap;
use std::io::{BufReader, Cursor};

use calamine::{Data, Dimensions, Reader, SheetType, Sheets};
use jiff::SignedDuration;
use quick_xml::events::Event;

use super::table::{HEAD, MAX_COLUMNS, Row, Table};
use crate::array::{Array, Values};
use crate::cells::number::{Class, Evidence, UNCOMPUTED, class};
use crate::error::{Error, Result};
use crate::tensor::count;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;
/// A row and a column, counted from 0.
type Place = (u32, u32);

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Array>> {
    let mut book: Book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(Error::damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut tables = Vec::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        tables.extend(cells(&mut book, &name, bytes).and_then(table).transpose().map(|arrays| (name, arrays)));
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

/// The text of each cell that holds anything, without the rows that sum up others.
fn cells(book: &mut Book, sheet: &str, bytes: &[u8]) -> Result<BTreeMap<Place, String>> {
    let (mut cells, mut formulas): (Vec<(Place, String)>, Vec<_>) = Default::default();
    if let Sheets::Xlsx(book) = book {
        // This takes one pass, and no room for the empty cells.
        let mut reader = book.worksheet_cells_reader(sheet).map_err(Error::damaged)?;
        while let Some(cell) = reader.next_cell_with_formula().map_err(Error::damaged)? {
            cells.push((cell.pos, text(&cell.value.into())));
            formulas.extend(cell.formula.map(|formula| (cell.pos, formula)));
        }
    } else {
        let at = |start: Option<Place>, row: usize, column: usize| {
            start.map_or((0, 0), |(top, left)| (top + row as u32, left + column as u32))
        };
        let (values, written) =
            (book.worksheet_range(sheet).map_err(Error::damaged)?, book.worksheet_formula(sheet).unwrap_or_default());
        cells.extend(values.used_cells().map(|(row, column, value)| (at(values.start(), row, column), text(value))));
        formulas
            .extend(written.used_cells().map(|(row, column, text)| (at(written.start(), row, column), text.clone())));
    }
    let mut cells: BTreeMap<Place, String> = cells.into_iter().filter(|(_, text)| !text.is_empty()).collect();

    // A program that computes nothing stores no value for a formula, or zero for every one.
    let is_uncomputed = formulas.iter().all(|(place, _)| cells.get(place).is_none_or(|text| text == "0"));
    cells.extend(formulas.iter().filter(|_| is_uncomputed).map(|(place, _)| (*place, UNCOMPUTED.into())));
    let mut totals: Vec<u32> =
        formulas.iter().filter(|(place, formula)| sums_up(formula, place.1)).map(|(place, _)| place.0).collect();
    totals.sort_unstable();
    cells.retain(|(row, _), _| totals.binary_search(row).is_err());

    let merged = match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet).map_err(Error::damaged)?,
        Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(sheet).map_err(Error::damaged)?,
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(Error::damaged)?,
        Sheets::Ods(_) => {
            merged_in_ods(bytes, sheet).ok_or_else(|| Error::damaged("its merged cells cannot be read"))?
        }
    };
    let (last_row, mut room) = (cells.last_key_value().map_or(0, |(place, _)| place.0), 4 * cells.len() + HEAD);
    for Dimensions { start, end } in merged {
        // A value holds for all its cells. A name holds for its rows alone, as across columns it may be a title.
        let Some(text) = cells.get(&start).cloned() else { continue };
        let right = if class(&text) == Class::Number { end.1 } else { start.1 };
        for place in (start.0..=end.0.min(last_row)).flat_map(|row| (start.1..=right).map(move |column| (row, column)))
        {
            room = room
                .checked_sub(1)
                .ok_or_else(|| Error::new("most of the sheet is merged cells").help("unmerge them"))?;
            cells.insert(place, text.clone());
        }
    }
    Ok(cells)
}

/// Whether a formula takes a range of its own column, as `SUM(B2:B9)` does in column B. A running mean such as `B3 + AVERAGE(B1:B2)` does more.
fn sums_up(formula: &str, column: u32) -> bool {
    let Some((function, range)) = formula
        .trim_start_matches("of:")
        .trim_start_matches('=')
        .strip_suffix(')')
        .and_then(|call| call.split_once('('))
    else {
        return false;
    };
    let number = |cell: &str| {
        let letters = cell
            .rsplit([',', ';'])
            .next()?
            .trim_start_matches(['[', '.', '$', ' '])
            .bytes()
            .take_while(u8::is_ascii_uppercase);
        letters.take(4).fold(0u32, |number, letter| 26 * number + u32::from(letter - b'A') + 1).checked_sub(1)
    };
    function.chars().all(|c| c.is_ascii_alphabetic() || "._".contains(c))
        && range.split_once(':').is_some_and(|(from, to)| number(from) == Some(column) && number(to) == Some(column))
}

/// The library lists the merged cells of the other formats alone.
fn merged_in_ods(bytes: &[u8], sheet: &str) -> Option<Vec<Dimensions>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml").ok()?));
    let (mut buffer, mut merged, mut is_own, mut at, mut next_row) =
        (Vec::new(), Vec::new(), false, (0u32, 0u32), 0u32);
    loop {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Some(merged),
            _ => continue,
        };
        let attribute = |name: &str| {
            element.try_get_attribute(format!("table:{name}").as_str()).ok().flatten().map(|own| own.value.into_owned())
        };
        let count = |name: &str| {
            attribute(&format!("number-{name}")).and_then(|text| text.parse::<u32>().ok()).unwrap_or(1).max(1)
        };
        match element.name().0 {
            "table:table" => (is_own, next_row) = (quick_xml::escape::unescape(&attribute("name")?).ok()? == sheet, 0),
            "table:table-row" => (at, next_row) = ((next_row, 0), next_row.checked_add(count("rows-repeated"))?),
            "table:table-cell" | "table:covered-table-cell" => {
                let end =
                    (at.0.checked_add(count("rows-spanned") - 1)?, at.1.checked_add(count("columns-spanned") - 1)?);
                merged.extend((is_own && end != at).then_some(Dimensions { start: at, end }));
                at.1 = at.1.checked_add(count("columns-repeated"))?;
            }
            _ => {}
        }
    }
}

/// None for a sheet without numbers, such as a cover.
fn table(cells: BTreeMap<Place, String>) -> Result<Option<Vec<Array>>> {
    let width = cells.keys().map(|place| place.1 as usize + 1).max().unwrap_or(0).min(MAX_COLUMNS + 1);
    let mut cells = cells.into_iter().peekable();
    let mut rows = std::iter::from_fn(|| {
        let (line, mut own) = (cells.peek()?.0.0, vec![String::new(); width]);
        while let Some(((_, column), text)) = cells.next_if(|(place, _)| place.0 == line) {
            own[(column as usize).min(width - 1)] = text;
        }
        Some(Row { line: u64::from(line) + 1, remark: own[0].starts_with("# "), cells: own })
    });
    let head: Vec<Row> = rows.by_ref().take(HEAD.min(1 + (1 << 20) / (width + 1))).collect();
    if !head.iter().flat_map(|row| &row.cells).any(|cell| class(cell) == Class::Number) {
        return Ok(None);
    }
    count(&[head.len(), width])?;
    let mut table = Table::new(head, false, Evidence::default())?;
    rows.filter(|row| !row.remark).try_for_each(|row| table.push(row.line, &row.cells))?;
    table.finish().map(Some)
}

/// A number has an exponent, so that its point cannot be taken for a separator of thousands.
fn text(value: &Data) -> String {
    let clock = |seconds: f64| {
        let ms = (1e3 * seconds.abs()).round() as u64;
        format!(
            "{}{}:{:02}:{:06.3}",
            if seconds < 0.0 { "-" } else { "" },
            ms / 3_600_000,
            ms / 60_000 % 60,
            (ms % 60_000) as f64 / 1e3
        )
    };
    match value {
        Data::Float(value) if value.fract() != 0.0 => format!("{value:e}"),
        Data::Bool(value) => u8::from(*value).to_string(),
        // A time of day is a date in the calendar's first days, and so is a duration that is not formatted as one.
        Data::DateTime(value) if value.is_duration() || value.as_f64() < 60.0 => clock(86_400.0 * value.as_f64()),
        Data::DateTime(value) => match value.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, ms) => {
                format!("{year}-{month:02}-{day:02} {hour}:{minute:02}:{second:02}.{ms:03}")
            }
        },
        Data::DurationIso(text) => text.parse().map_or(text.clone(), |own: SignedDuration| clock(own.as_secs_f64())),
        other => other.to_string().trim().into(),
    }
}
