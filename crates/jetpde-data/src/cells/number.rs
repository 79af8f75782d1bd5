//! Cells as numbers, with a decimal point or a decimal comma.

use super::time::is_time;

/// What a workbook's reader gives for a formula that has no stored value.
pub(crate) const UNCOMPUTED: &str = "#UNCOMPUTED!";
/// Cells that stand for a missing value, in any letter case.
const MISSING: [&str; 14] =
    ["", "nan", "nat", "na", "n/a", "#n/a", "<na>", "null", "none", "missing", "-", "--", "–", "?"];
/// What may stand between thousands in either notation.
const GAPS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Missing,
    /// Or a date or a time.
    Number,
    /// It starts like a number, as a mistyped one does.
    Garbled,
    Word,
}

/// How to read a cell such as `1,234` or `1.234`, which is a number in both notations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Notation {
    Point,
    Comma,
    /// No cell tells, so a point is decimal and a comma is refused.
    Unknown,
    /// Cells tell both ways.
    Mixed,
}

/// The number that `cell` is with this decimal mark, where `group` may stand between thousands.
fn reading(cell: &str, decimal: char, group: char) -> Option<f64> {
    cell.bytes().all(|byte| !matches!(byte, b':' | b'/' | b'f'..=b'z')).then_some(())?;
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

pub(crate) fn class(cell: &str) -> Class {
    let starts_as_number = cell.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
    match cell.parse::<f64>() {
        _ if is_missing(cell) => Class::Missing,
        Ok(value) if value.is_finite() => Class::Number,
        Ok(_) => Class::Garbled,
        Err(_) if readings(cell) != (None, None) || is_time(cell) || complex(cell).is_some() || cell == UNCOMPUTED => {
            Class::Number
        }
        Err(_) if starts_as_number => Class::Garbled,
        Err(_) => Class::Word,
    }
}

/// The two parts of `0.5+0.25i`, `1E-3-2E-4i` or `(1+2j)`.
pub(crate) fn complex(cell: &str) -> Option<(f64, f64)> {
    let both = cell.trim_start_matches('(').trim_end_matches(')').strip_suffix(['i', 'j'])?;
    let is_sign = |&(k, _): &(usize, &str)| k > 0 && !both[..k].ends_with(['e', 'E']);
    let (re, im) = both.split_at(both.rmatch_indices(['+', '-']).find(is_sign)?.0);
    Some((re.trim().parse().ok()?, im.replace(' ', "").parse().ok()?))
}

/// What the cells so far show of their notation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// Whether semicolons separate them, as they do where a comma is decimal.
    has_semicolons: bool,
    /// Whether a cell can only have a decimal point, or only a comma.
    points: bool,
    commas: bool,
    /// Whether one is like `1.013`, and whether one is like `998`.
    open_points: bool,
    hundreds: bool,
}

impl Evidence {
    pub fn between_semicolons() -> Evidence {
        Evidence { has_semicolons: true, ..Evidence::default() }
    }

    pub fn note(&mut self, cell: &str) {
        match readings(cell) {
            (Some(_), None) => self.points = true,
            (None, Some(_)) => self.commas = true,
            (Some(value), Some(_)) => {
                self.open_points |= cell.contains('.');
                self.hundreds |= !cell.contains(['.', ',']) && (100.0..1000.0).contains(&value.abs());
            }
            (None, None) => {}
        }
    }

    pub fn notation(&self) -> Notation {
        match (self.points, self.commas) {
            (true, true) => Notation::Mixed,
            (true, false) => Notation::Point,
            (false, true) => Notation::Comma,
            // Between semicolons, 1.013 beside 998 may well be a thousand and thirteen.
            (false, false) if self.open_points && self.hundreds && self.has_semicolons => Notation::Mixed,
            (false, false) if self.has_semicolons && !self.open_points => Notation::Comma,
            (false, false) => Notation::Unknown,
        }
    }

    /// The value of a cell, unless it is no number or later cells could change it.
    pub fn read(&mut self, cell: &str) -> Option<f64> {
        if self.points || self.commas {
            return self.notation().read(cell).ok();
        } else if let Ok(whole) = cell.parse::<i64>() {
            self.hundreds |= (100..1000).contains(&whole.unsigned_abs());
            return Some(if whole == 0 { cell.parse().ok()? } else { whole as f64 });
        }
        self.note(cell);
        if self.points || self.commas { self.read(cell) } else { Notation::Mixed.read(cell).ok() }
    }
}

impl Notation {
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
