//! Tells a table's header and body from the titles, remarks and units above them.

use super::Row;
use super::number::{Class, class};

const UNITS: [&str; 26] = [
    "s", "sec", "min", "h", "d", "a", "m", "g", "K", "C", "Pa", "bar", "V", "A", "N", "Hz", "W", "J", "L", "mol",
    "rad", "deg", "ppm", "T", "day", "au",
];

/// What the rows of a table's body look like.
struct Body {
    /// The usual number of cells.
    width: usize,
    /// For each column, whether it holds numbers.
    numeric: Vec<bool>,
    /// The columns that hold anything.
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

    fn holds_units(&self) -> bool {
        let is_unit = |cell: &String| {
            let bare =
                [cell.as_str(), cell.strip_prefix(['n', 'u', 'µ', 'μ', 'm', 'c', 'h', 'k', 'M', 'G']).unwrap_or(cell)];
            bare.iter().any(|unit| UNITS.contains(unit) || matches!(*unit, "" | "-" | "1"))
                || cell.starts_with(['(', '[', '°', '%'])
                || (cell.len() <= 12 && !cell.contains([' ', '#']) && cell.contains(['/', '^', '²', '³']))
        };
        self.has(Class::Word) && self.cells.iter().all(is_unit)
    }
}

impl Body {
    fn of(rows: &[&Row]) -> Body {
        let last: Vec<&Row> = rows.iter().rev().filter(|row| row.has(Class::Number)).take(50).copied().collect();
        let width = commonest(last.iter().map(|row| row.cells.len()));
        let count = |column: usize, wanted| last.iter().filter(|row| row.class(column) == wanted).count();
        let numeric = (0..width).map(|k| count(k, Class::Number) >= count(k, Class::Word).max(1)).collect();
        Body { width, numeric, used: (0..width).filter(|&k| count(k, Class::Missing) < last.len()).count() }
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
    let body = Body::of(&rows);
    let loose = rows.iter().position(|row| body.could_hold(row));
    let whole = rows.iter().position(|row| body.could_hold(row) && !body.meets(row, Class::Missing));
    let Some(first) = whole.or(loose) else {
        return rows.first().map_or((Vec::new(), 0), |row| (row.cells.clone(), row.line + 1));
    };
    // A header that is repeated below some rows of data does not make those a title.
    let named = (0..first).rev().find(|&k| body.is_named_by(rows[k], spaced));
    let named = named.map(|last| (0..last).find(|&k| rows[k].cells == rows[last].cells).unwrap_or(last));
    if let Some(k) = named {
        let above = k.checked_sub(1).filter(|&above| body.is_named_by(rows[above], spaced) && rows[k].holds_units());
        let below = rows.get(k + 1).filter(|row| above.is_none() && row.holds_units());
        let (names, units) = above.map_or((rows[k], below.copied()), |above| (rows[above], Some(rows[k])));
        let mut names = with_units(names, units);
        // R leaves the name out above the names of the rows.
        let counts = || rows[k + 1..].iter().zip(1..).all(|(row, number)| row.cells[0] == number.to_string());
        if names.len() + 1 == body.width && (!body.numeric[0] || counts()) {
            names.insert(0, String::new());
        }
        return (names, units.unwrap_or(rows[k]).line + 1);
    }

    // The header of a wide table may hold numbers, after a word or an empty corner.
    let start = loose.unwrap_or(first);
    let is_wide = |row: &Row| row.cells.len() >= body.width && row.filled() + 1 >= body.used;
    if let Some(row) = start
        .checked_sub(1)
        .map(|k| rows[k])
        .filter(|row| is_wide(row) && row.has(Class::Number) && row.filled() >= body.used)
    {
        return (row.cells.clone(), row.line + 1);
    }
    if rows[start].cells[0].is_empty()
        && start + 1 == first
        && body.numeric[0]
        && body.width > 2
        && is_wide(rows[start])
    {
        return (rows[start].cells.clone(), rows[first].line);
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

fn with_units(names: &Row, units: Option<&Row>) -> Vec<String> {
    let named = |(k, name): (usize, &String)| {
        let unit =
            units.and_then(|units| units.cells.get(k)).map_or("", |unit| unit.trim_matches(['(', ')', '[', ']']));
        if unit.is_empty() || name.is_empty() { name.clone() } else { format!("{name} ({unit})") }
    };
    names.cells.iter().enumerate().map(named).collect()
}
