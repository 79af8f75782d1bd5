//! Cells as dates, clock times and durations.

use jiff::civil::{Date, DateTime};

use crate::clock::Unit;

/// The order of the numbers in a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day.
    YearFirst,
}

/// With a space for each separator.
const FORMATS: [(&str, Order); 13] = [
    ("%Y %m %d", Order::YearFirst),
    ("%d %m %Y", Order::DayFirst),
    ("%m %d %Y", Order::MonthFirst),
    ("%d %m %y", Order::DayFirst),
    ("%m %d %y", Order::MonthFirst),
    ("%y %m %d", Order::YearFirst),
    ("%d %b %Y", Order::DayFirst),
    ("%d %b %y", Order::DayFirst),
    ("%d %B %Y", Order::DayFirst),
    ("%b %d %Y", Order::MonthFirst),
    ("%B %d %Y", Order::MonthFirst),
    ("%Y %b %d", Order::YearFirst),
    ("%Y%m%d", Order::YearFirst),
];
/// Dates are evenly spread if no gap is more than so many times the usual one.
const EVEN: f64 = 3.0;

/// A cell as the text before its clock time, which may be empty, and the seconds of that time less any offset from UTC.
fn split(cell: &str) -> Option<(&str, f64)> {
    let Some(colon) = cell.find(':') else { return Some((cell, 0.0)) };
    let (day, rest) = cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (clock, suffix) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(rest.len()));
    let sixtieths = |text: &str| {
        let is_two_digits = text.split(['.', ',']).next()?.len() == 2;
        text.replace(',', ".").parse::<f64>().ok().filter(|value| is_two_digits && *value < 61.0)
    };
    let mut parts = clock.split(':');
    let (first, second) = (f64::from(parts.next()?.parse::<u32>().ok()?), parts.next()?);
    let seconds = match (parts.next(), parts.next()) {
        // A stopwatch shows `02:30.5`.
        (None, _) if second.len() > 2 => 60.0 * first + sixtieths(second)?,
        (third, None) => 3600.0 * first + 60.0 * sixtieths(second)? + third.map_or(Some(0.0), sixtieths)?,
        _ => return None,
    };
    let suffix = suffix.trim().to_ascii_uppercase();
    let seconds = match suffix.trim_start_matches("UTC").trim_start_matches("GMT") {
        "" | "Z" => seconds,
        "AM" | "PM" if first <= 12.0 => seconds % 43_200.0 + if suffix == "PM" { 43_200.0 } else { 0.0 },
        offset => {
            let digits = offset.strip_prefix(['+', '-'])?.replace(':', "");
            let number = f64::from(digits.parse::<u16>().ok()?);
            let minutes =
                if digits.len() > 2 { 60.0 * (number / 100.0).floor() + number % 100.0 } else { 60.0 * number };
            seconds - 60.0 * if offset.starts_with('-') { -minutes } else { minutes }
        }
    };
    Some((day.trim_end_matches([' ', 'T', ',', '_', '+']), seconds))
}

/// The date that a text is in one of the [`FORMATS`].
fn day(text: &str, (format, order): (&str, Order)) -> Option<Date> {
    let mut parts: Vec<&str> = text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty()).collect();
    // A month stands for its first day.
    if parts.len() == 2 && text.len() == 7 && text.contains('-') && order == Order::YearFirst {
        parts.push("01");
    }
    let year = if order == Order::YearFirst { parts.first() } else { parts.last() }?;
    let digits = if format == "%Y%m%d" {
        8
    } else if format.contains('Y') {
        4
    } else {
        2
    };
    // Nobody writes the month first between dots, nor a short year first but between hyphens.
    let is_unheard_of =
        (format.starts_with("%m") && text.contains('.')) || (format.starts_with("%y") && !text.contains('-'));
    (year.len() == digits && !is_unheard_of).then(|| Date::strptime(format, parts.join(" ")).ok())?
}

/// The seconds of `12:30:05`, `-00:10`, `3 days` or `1 day, 02:00:00`.
fn duration(cell: &str) -> Option<f64> {
    let (before, seconds) = split(cell)?;
    match before {
        "" | "-" if cell.contains(':') => Some(if before == "-" { -seconds } else { seconds }),
        _ => {
            let (count, unit) = before.split_once(' ')?;
            let count = count.parse::<f64>().ok().filter(|count| count.is_finite())?;
            Some(count * unit.parse::<Unit>().ok()?.seconds() + seconds)
        }
    }
}

pub(crate) fn is_date(cell: &str) -> bool {
    split(cell).is_some_and(|(text, _)| FORMATS.into_iter().any(|format| day(text, format).is_some()))
}

pub(crate) fn is_clock_time(cell: &str) -> bool {
    cell.contains(':') && split(cell).is_some_and(|(before, _)| before.is_empty())
}

pub(crate) fn is_time(cell: &str) -> bool {
    cell.len() < 50 && cell.contains(|c: char| c.is_ascii_digit()) && (duration(cell).is_some() || is_date(cell))
}

/// A date that can be read in only one way, such as `2020-03-01` or `2020-03-01T12:30:00+02:00`, in UTC.
pub fn date(text: &str) -> Option<DateTime> {
    let (text, seconds) = split(text.trim())?;
    let mut days = FORMATS.into_iter().filter_map(|format| day(text, format));
    let first = days.next()?;
    days.all(|other| other == first).then(|| after(first, seconds))?
}

pub(crate) fn after(day: Date, seconds: f64) -> Option<DateTime> {
    DateTime::from(day).checked_add(jiff::SignedDuration::try_from_secs_f64(seconds).ok()?).ok()
}

/// The seconds of each duration, or else the position of the first cell that is none.
pub(super) fn durations(cells: &[&str], header: &str) -> Result<Vec<f64>, usize> {
    let header = header.to_lowercase();
    let is_minutes = header.contains("mm:ss") && !header.contains(":mm:ss");
    let read = |cell: &str| {
        if is_minutes && !cell.contains(['.', ',']) { duration(&format!("{cell}.0")) } else { duration(cell) }
    };
    cells.iter().enumerate().map(|(k, cell)| read(cell).ok_or(k)).collect()
}

/// A column of dates in one order, as seconds since an epoch.
pub(super) type Reading = (Order, Vec<f64>);

/// An epoch, and each way in which all cells can be read. Or else the position of the cell at which the last way fails.
pub(super) fn dates(cells: &[&str]) -> Result<(DateTime, Vec<Reading>), usize> {
    let parts: Vec<(&str, f64)> =
        cells.iter().enumerate().map(|(k, cell)| split(cell).ok_or(k)).collect::<Result<_, _>>()?;
    let (mut epoch, mut readings, mut furthest): (_, Vec<Reading>, _) = (None, Vec::new(), 0);
    for format in FORMATS {
        let mut values = Vec::new();
        for run in parts.chunk_by(|a, b| a.0 == b.0) {
            let Some(day) = day(run[0].0, format) else { break };
            let start = day.duration_since(*epoch.get_or_insert(day)).as_secs_f64();
            values.extend(run.iter().map(|(_, seconds)| start + seconds));
        }
        furthest = furthest.max(values.len());
        if values.len() == cells.len() && readings.iter().all(|(_, known)| *known != values) {
            readings.push((format.1, values));
        }
    }
    epoch.filter(|_| !readings.is_empty()).map(|epoch| (epoch.into(), readings)).ok_or(furthest)
}

/// The reading that a header such as `dd/mm/yyyy` names, or the only one that is evenly spread, or else the only one in order.
pub(super) fn likeliest<'a>(readings: &'a [Reading], header: &str) -> Option<&'a Reading> {
    let letters = header.to_lowercase().replace(['/', '.', '-'], "");
    let is_named = |(order, _): &Reading| match order {
        Order::DayFirst => letters.contains("ddmmyy"),
        Order::MonthFirst => letters.contains("mmddyy"),
        Order::YearFirst => letters.contains("yymmdd"),
    };
    let gaps = |values: &[f64]| {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let mut gaps: Vec<f64> = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0).collect();
        gaps.sort_by(f64::total_cmp);
        gaps
    };
    let is_even = |(_, values): &Reading| {
        let gaps = gaps(values);
        gaps.last().is_some_and(|longest| *longest <= EVEN * gaps[(gaps.len() - 1) / 2])
    };
    let is_in_order = |(_, values): &Reading| values.is_sorted() || values.is_sorted_by(|a, b| a >= b);
    let tests: [&dyn Fn(&Reading) -> bool; 4] = [&|_| true, &is_named, &is_even, &is_in_order];
    tests.into_iter().find_map(|test| {
        let mut passing = readings.iter().filter(|reading| test(reading));
        passing.next().filter(|_| passing.next().is_none())
    })
}
