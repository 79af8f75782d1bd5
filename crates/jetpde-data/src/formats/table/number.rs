//! Cells as numbers, with a decimal point or a decimal comma.

/// Cells that stand for a missing value, in any letter case.
const MISSING: [&str; 13] = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "missing", "-", "--", "–", "?"];
/// What may stand between thousands in either notation.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats) enum Class {
    Missing,
    Number,
    /// It starts like a number, as a mistyped one or a date does.
    Garbled,
    Word,
}

/// How to read a cell such as `1,234` or `1.234`, which is a number in both notations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats) enum Notation {
    Point,
    Comma,
    /// No cell tells, so a point is decimal and a comma is refused.
    Unknown,
    /// Cells tell both ways.
    Mixed,
}

/// The number that `cell` is with this decimal mark, where `group` may stand between thousands.
fn reading(cell: &str, decimal: char, group: char) -> Option<f64> {
    let unsigned = cell.strip_prefix(['+', '-', '−', '–']).unwrap_or(cell);
    let (mantissa, exponent) =
        unsigned.split_once(['e', 'E', 'd', 'D']).map_or((unsigned, None), |(m, e)| (m, Some(e)));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole.split(|c| c == group || GAPS.contains(&c)).collect();
    let is_grouped = exponent.is_none()
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let are_digits = groups.iter().chain([&fraction]).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    if !are_digits || (groups.len() > 1 && !is_grouped) || (fraction.is_empty() && mantissa.ends_with(',')) {
        return None;
    }
    let sign = if cell.starts_with(['-', '−', '–']) { "-" } else { "" };
    let plain = format!("{sign}{}.{fraction}e{}", groups.concat(), exponent.unwrap_or("0").replace('−', "-"));
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

fn readings(cell: &str) -> (Option<f64>, Option<f64>) {
    (reading(cell, '.', ','), reading(cell, ',', '.'))
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) || cell.parse().is_ok_and(f64::is_nan)
}

pub(in crate::formats) fn class(cell: &str) -> Class {
    let starts_as_number = cell.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
    match cell.parse::<f64>() {
        _ if is_missing(cell) => Class::Missing,
        Ok(value) if value.is_finite() => Class::Number,
        Ok(_) => Class::Garbled,
        Err(_) if readings(cell) != (None, None) => Class::Number,
        Err(_) if starts_as_number => Class::Garbled,
        Err(_) => Class::Word,
    }
}

impl Notation {
    /// The notation that some cells show, or else `usual`.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, usual: Notation) -> Notation {
        let (mut points, mut commas, mut open_points, mut hundreds) = (false, false, false, false);
        for cell in cells {
            match readings(cell) {
                (Some(_), None) => points = true,
                (None, Some(_)) => commas = true,
                (Some(value), Some(_)) => {
                    open_points |= cell.contains('.');
                    hundreds |= !cell.contains(['.', ',']) && (100.0..1000.0).contains(&value.abs());
                }
                (None, None) => {}
            }
        }
        match (points, commas) {
            (true, true) => Notation::Mixed,
            (true, false) => Notation::Point,
            (false, true) => Notation::Comma,
            // Between semicolons, 1.013 beside 998 may well be a thousand and thirteen.
            (false, false) if open_points && hundreds && usual == Notation::Comma => Notation::Mixed,
            (false, false) if open_points => Notation::Unknown,
            (false, false) => usual,
        }
    }

    /// NaN for a missing value. The error says what is wrong with the cell.
    pub fn read(self, cell: &str) -> Result<f64, &'static str> {
        if matches!(self, Notation::Point | Notation::Unknown)
            && let Ok(value) = cell.parse::<f64>()
            && !value.is_infinite()
        {
            return Ok(value);
        }
        match (readings(cell), self) {
            ((Some(point), Some(comma)), Notation::Unknown | Notation::Mixed) if point != comma => {
                Err("could have a decimal mark or a separator of thousands")
            }
            ((_, Some(value)), Notation::Comma) | ((Some(value), _) | (_, Some(value)), _) => Ok(value),
            _ if is_missing(cell) => Ok(f64::NAN),
            _ => Err("is not a finite number"),
        }
    }
}
