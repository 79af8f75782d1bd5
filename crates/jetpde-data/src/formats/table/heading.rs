//! Tells a table's header and body from the titles, remarks and units above them.

use super::Row;
use crate::cells::number::{Class, class};
use crate::cells::time::is_date;
use crate::customs::times_samples;

/// Each may have a prefix.
const UNITS: &str = "s sec second seconds min h hours d day days m g K C degC degF Pa bar V Volt Volts A N Hz W J L M mol rad deg ppm rpm au";

/// What the rows of a table's body look like.
struct Body {
    /// The usual number of cells.
    width: usize,
    /// For each column, whether it holds numbers.
    numeric: Vec<bool>,
    /// The columns that hold anything in a fair share of the rows.
    used: usize,
}

/// The commonest of some counts, and of those the largest.
pub(in crate::formats) fn commonest(counts: impl Iterator<Item = usize>) -> usize {
    let mut counts: Vec<usize> = counts.collect();
    counts.sort_unstable();
    counts.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}

impl Row {
    fn class(&self, column: usize) -> Class {
        self.cells.get(column).map_or(Class::Missing, |cell| class(cell))
    }

    fn has(&self, wanted: Class) -> bool {
        self.cells.iter().any(|cell| class(cell) == wanted)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether a cell is a mistyped number, or a laboratory's mark for a value that is too small.
    fn looks_like_data(&self) -> bool {
        self.has(Class::Garbled)
            || self.cells.iter().any(|cell| cell.starts_with(['<', '>']) || cell.eq_ignore_ascii_case("n.d."))
    }

    fn holds_units(&self) -> bool {
        let is_unit = |cell: &String| {
            let bare =
                [cell.as_str(), cell.strip_prefix(['n', 'u', 'µ', 'μ', 'm', 'c', 'h', 'k', 'M', 'G']).unwrap_or(cell)];
            bare.iter().any(|unit| {
                UNITS.split(' ').any(|known| known == unit.replace("Deg ", "deg")) || matches!(*unit, "-" | "1")
            }) || cell.starts_with(['(', '[', '°', '%'])
                || (cell.len() <= 12 && !cell.contains([' ', '#']) && cell.contains(['/', '^', '²', '³']))
        };
        !self.has(Class::Garbled)
            && 2 * self.cells.iter().filter(|cell| is_unit(cell)).count() >= self.filled()
            && self.cells.iter().any(|cell| is_unit(cell) && class(cell) == Class::Word)
            && self.cells.iter().all(|cell| class(cell) != Class::Number || cell == "1")
    }
}

impl Body {
    fn of(rows: &[&Row]) -> Body {
        let last: Vec<&Row> = rows.iter().rev().filter(|row| row.has(Class::Number)).take(50).copied().collect();
        let width = commonest(last.iter().map(|row| row.cells.len()));
        let count = |column: usize, wanted| last.iter().filter(|row| row.class(column) == wanted).count();
        let numeric = (0..width).map(|k| count(k, Class::Number) >= count(k, Class::Word).max(1)).collect();
        Body { width, numeric, used: (0..width).filter(|&k| 4 * count(k, Class::Missing) < 3 * last.len()).count() }
    }

    /// Whether the row has this in a column of numbers.
    fn meets(&self, row: &Row, wanted: Class) -> bool {
        (0..self.width).any(|k| self.numeric[k] && row.class(k) == wanted)
    }

    fn could_hold(&self, row: &Row) -> bool {
        self.meets(row, Class::Number) && !self.meets(row, Class::Word)
    }

    /// Whether a row has a word for about every column. Between spaces, a title has many words too.
    fn is_named_by(&self, row: &Row, spaced: bool) -> bool {
        let enough = row.filled() + 1 >= self.used && (row.filled() >= self.used.min(2) || row.cells[0].is_empty());
        !row.has(Class::Number) && row.has(Class::Word) && enough && (!spaced || row.cells.len() <= self.width)
    }
}

/// The names of the columns, which may be empty, and the line on which the body starts.
pub(super) fn find(head: &[Row], spaced: bool) -> (Vec<String>, u64) {
    let rows: Vec<&Row> = head.iter().filter(|row| !row.remark).collect();
    if let Some(found) = stacked(&rows).or_else(|| with_settings(&rows)) {
        return found;
    }
    let body = Body::of(&rows);
    let loose = rows.iter().position(|row| body.could_hold(row));
    let whole = rows.iter().position(|row| body.could_hold(row) && !body.meets(row, Class::Missing));
    let Some(first) = whole.or(loose) else {
        return rows.first().map_or((Vec::new(), 0), |row| (row.cells.clone(), row.line + 1));
    };
    // The header of a wide table may hold numbers, after an empty corner.
    let (start, corner) = (loose.unwrap_or(first), (0..body.width).find(|&k| body.numeric[k]).unwrap_or(0));
    let is_cornered = rows[start].cells.iter().take(corner + 1).all(String::is_empty)
        && rows[start].filled() + 1 == body.used
        && body.used > 2;
    let is_headed = start > 0 && rows[start - 1].filled() >= body.used;
    if is_cornered && !is_headed && rows.get(start + 1).is_some_and(|row| row.class(corner) == Class::Number) {
        return (rows[start].cells.clone(), rows[start].line + 1);
    }

    // A row of words is no header if it follows one that names every column, with only its units or whole rows of data between.
    let is_full = |k: &usize| body.is_named_by(rows[*k], spaced) && rows[*k].filled() >= body.used;
    let mut named = (0..first).rev().find(|&k| body.is_named_by(rows[k], spaced));
    while let Some(k) = named
        && let Some(above) = (0..k).rev().find(is_full)
        && (rows[above].cells == rows[k].cells
            || rows[k].looks_like_data()
            || rows[above + 1..k].iter().any(|row| {
                row.holds_units() || body.could_hold(row) && row.cells.len() >= body.width && row.filled() > 1
            }))
    {
        named = Some(above);
    }
    // A title does not displace the names in a remark below it.
    let is_displaced = |k: &usize| {
        head.iter().any(|row| {
            row.remark && row.cells.len() == body.width && (rows[*k].line..rows[start].line).contains(&row.line)
        })
    };
    let named = named.filter(|k| !(spaced && is_displaced(k)));
    if let Some(k) = named {
        let above = k.checked_sub(1).filter(|&above| body.is_named_by(rows[above], spaced) && rows[k].holds_units());
        let below = rows.get(k + 1).filter(|row| above.is_none() && row.holds_units());
        let (names, units) = above.map_or((rows[k], below.copied()), |above| (rows[above], Some(rows[k])));
        let mut names = with_units(names, units);
        // R leaves the name out above the names of the rows.
        let counts = || {
            rows[k + 1..].iter().map(|row| row.cells[0].parse::<u64>().ok()).is_sorted_by(|a, b| a.is_some() && a < b)
                && (spaced || rows.len() > k + 3)
        };
        if names.len() + 1 == body.width && (!body.numeric[0] || counts() || is_date(&rows[first].cells[0])) {
            names.insert(0, String::new());
        }
        return (names, units.unwrap_or(rows[k]).line + 1);
    }

    // Or after a word, unless that row ends a block of settings, which look the same.
    let is_labelled =
        |k: &usize| rows[*k].filled() >= body.used && rows[*k].has(Class::Number) && rows[*k].has(Class::Word);
    if let Some(k) =
        start.checked_sub(1).filter(|k| is_labelled(k) && !k.checked_sub(1).is_some_and(|above| is_labelled(&above)))
    {
        return (rows[k].cells.clone(), rows[k].line + 1);
    }

    // NumPy and COMSOL write the header as the last remark.
    let above = head.iter().rev().filter(|row| row.line < rows[start].line).take(3);
    let mut remarks = above.filter(|row| {
        row.remark && row.cells.len() == body.width && row.cells.iter().any(|cell| cell.contains(char::is_alphabetic))
    });
    let names = match (remarks.next(), remarks.next()) {
        (Some(units), Some(names)) if units.holds_units() => with_units(names, Some(units)),
        (Some(names), _) => names.cells.clone(),
        _ => vec![String::new(); body.width],
    };
    (names, rows[start].line)
}

/// A header of several levels, as pandas writes it: a row for each level, and then one that names the first columns alone.
fn stacked(rows: &[&Row]) -> Option<(Vec<String>, u64)> {
    let corner = |row: &Row| row.cells.iter().take_while(|cell| class(cell) == Class::Word).count();
    let width = rows.first()?.cells.len();
    let last = rows
        .iter()
        .take(6)
        .position(|row| (1..width).contains(&corner(row)) && corner(row) == row.filled())
        .filter(|last| *last > 0)?;
    let (levels, corner) = (&rows[..last], corner(rows[last]));
    let is_level = |row: &&Row| {
        row.cells.len() == width
            && !row.cells[corner].is_empty()
            && row.class(corner - 1) != Class::Number
            && row.cells[..corner - 1].iter().all(String::is_empty)
    };
    let is_stacked = levels.iter().all(is_level)
        && (levels[0].cells[corner - 1].is_empty() || levels.len() > 1 && levels[0].class(corner) == Class::Word);
    (is_stacked && levels[last - 1].filled() + corner >= width && rows.get(last + 1)?.has(Class::Number))
        .then_some(())?;
    let header = |column: usize| {
        // A merged cell holds for those to its right.
        let part = |row: &&Row| {
            (
                row.cells[corner - 1].clone(),
                row.cells[corner..=column].iter().rfind(|cell| !cell.is_empty()).cloned().unwrap_or_default(),
            )
        };
        let (places, names): (Vec<_>, Vec<_>) =
            levels.iter().map(part).partition(|(_, cell)| class(cell) == Class::Number);
        let place =
            |(level, value): &(String, String)| format!("{}={value}", if level.is_empty() { "header" } else { level });
        let (name, place) = (
            names.into_iter().map(|own| own.1).collect::<Vec<_>>().join(" "),
            places.iter().map(place).collect::<Vec<_>>().join(", "),
        );
        if place.is_empty() { name } else { format!("{name} @ {place}") }
    };
    Some((rows[last].cells[..corner].iter().cloned().chain((corner..width).map(header)).collect(), rows[last].line + 1))
}

/// A header that goes on past the columns with the names of settings, whose values are in the row below, as oscilloscopes write it.
fn with_settings(rows: &[&Row]) -> Option<(Vec<String>, u64)> {
    let [names, values, first, ..] = rows else { return None };
    let mut beyond = (first.filled()..names.filled()).peekable();
    let is_setting = |k: usize| times_samples(&names.cells[k]) && values.class(k) == Class::Number;
    (beyond.peek().is_some() && beyond.all(is_setting) && values.class(0) == Class::Word)
        .then(|| (names.cells[..first.filled()].to_vec(), values.line + 1))
}

fn with_units(names: &Row, units: Option<&Row>) -> Vec<String> {
    let named = |(k, name): (usize, &String)| {
        let unit =
            units.and_then(|units| units.cells.get(k)).map_or("", |unit| unit.trim_matches(['(', ')', '[', ']']));
        if unit.is_empty() || name.is_empty() || unit == name { name.clone() } else { format!("{name} ({unit})") }
    };
    names.cells.iter().enumerate().map(named).collect()
}
