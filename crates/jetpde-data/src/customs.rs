//! What names and values show of an array, in any format: a time, its unit, and a column that only numbers the rows.

use crate::array::{Array, Purpose, Values};
use crate::clock::{Timing, Unit};
use crate::error::Error;

const DAY: f64 = 86_400.0;
/// What programs call the numbers that they give to rows.
const ROW_NUMBERS: [&str; 4] = ["#1", "Unnamed: 0", "index", "__index_level_0__"];
/// What instruments call the time between samples, their rate and the first time, in lower case and letters and digits alone.
const STEPS: [&str; 11] = [
    "dt",
    "deltat",
    "deltax",
    "increment",
    "xincrement",
    "wfincrement",
    "interval",
    "sampleinterval",
    "samplinginterval",
    "samplingperiod",
    "timestep",
];
const RATES: [&str; 6] = ["fs", "samplerate", "samplingrate", "samplefrequency", "samplingfrequency", "scanrate"];
const STARTS: [&str; 7] = ["t0", "tstart", "start", "starttime", "x0", "xorigin", "wfstartoffset"];

fn key(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

/// Whether a single value under this name helps to give the times of samples.
pub(crate) fn times_samples(name: &str) -> bool {
    let key = key(crate::array::without_unit(name));
    STEPS.iter().chain(&RATES).chain(&STARTS).any(|own| *own == key)
}

pub(crate) fn apply(arrays: &mut Vec<Array>) {
    let is_named = arrays.iter().filter(|array| !array.name.starts_with('#')).count() > 1;
    for array in arrays.iter_mut() {
        if array.timing.is_none()
            && array.is_time()
            && let Some(dates) = compact_dates(array)
        {
            *array = Array { axes: array.axes.clone(), purpose: array.purpose, ..dates };
        } else if array.timing.is_none() && array.is_numeric() {
            array.timing = array.unit().and_then(|unit| unit.parse().ok()).map(|unit| Timing::counted(unit, None));
        }
        if is_named && array.timing.is_none() && ROW_NUMBERS.contains(&array.leaf_name()) && array.is_whole_numbers() {
            array.purpose = Purpose::Auxiliary;
        }
    }
    for k in 0..arrays.len() {
        if arrays[k].is_time_of_day
            && let Some(values) = across_midnight(&arrays[k], arrays)
        {
            arrays[k].values = values;
        }
    }
    if !arrays.iter().any(|array| array.is_time() && !array.is_scalar()) {
        add_sampled_time(arrays);
    }
}

/// Numbers such as 20240316, with or without a time of day after them, or the months 202412 and 202501.
fn compact_dates(array: &Array) -> Option<Array> {
    let (Values::Real(values), ([low, high], _)) = (&array.values, array.range()?) else { return None };
    let digits =
        [6, 8, 12, 14].into_iter().find(|digits| (1800.0..2200.0).contains(&(low / 10f64.powi(digits - 4))))?;
    (high < 2200.0 * 10f64.powi(digits - 4) && (digits > 6 || high - low > 12.0)).then_some(())?;
    let spelt = |value: &f64| {
        let text = format!("{value}{}", &"01000000"[digits as usize - 6..]);
        let part = |start: usize| &text[start..start + 2];
        let is_whole = text.len() == 14 && value.fract() == 0.0 && part(8) < "24";
        if value.is_nan() {
            Some(String::new())
        } else {
            is_whole.then(|| format!("{}-{}-{} {}:{}:{}", &text[..4], part(4), part(6), part(8), part(10), part(12)))
        }
    };
    let dates = Array::from_texts(&array.name, &array.shape, &values.iter().map(spelt).collect::<Option<Vec<_>>>()?);
    dates.timing.is_some().then_some(dates)
}

/// Clock times with a day added at each midnight. `None` where they pass none.
fn across_midnight(array: &Array, all: &[Array]) -> Option<Values> {
    let Values::Real(values) = &array.values else { return None };
    let rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
    let mut steps: Vec<(usize, f64)> =
        rows.windows(2).map(|pair| (pair[1], values[pair[1]] - values[pair[0]])).filter(|step| step.1 != 0.0).collect();
    // The newest row may come first.
    let sign = if 2 * steps.iter().filter(|step| step.1 < 0.0).count() > steps.len() { -1.0 } else { 1.0 };
    steps.iter_mut().for_each(|step| step.1 *= sign);
    let back: Vec<(usize, f64)> = steps.iter().copied().filter(|step| step.1 < 0.0).collect();
    let crosses = |step: &(usize, f64)| step.1 < -DAY / 2.0;
    let is_shuffled = back.len() > 2 && 3 * back.len() > steps.len();
    if back.is_empty() || is_shuffled || values.iter().any(|value| *value >= DAY) {
        return None;
    }
    // Another column shows that the rows are several series, if it changes only where the time leaps.
    let usual = steps.iter().map(|step| step.1).filter(|step| *step > 0.0).fold(DAY, f64::min);
    let leaps: Vec<usize> =
        steps.iter().filter(|step| step.1 < 0.0 || step.1 > 2.0 * usual).map(|step| step.0).collect();
    let is_series = |other: &Array| {
        let own = other
            .labels
            .as_ref()
            .map(|labels| &labels.codes[..])
            .or(other.real())
            .filter(|own| own.len() == values.len());
        let mut changes = own
            .into_iter()
            .flat_map(|own| rows.windows(2).filter(|pair| own[pair[0]].total_cmp(&own[pair[1]]).is_ne()))
            .peekable();
        changes.peek().is_some() && changes.all(|pair| leaps.binary_search(&pair[1]).is_ok())
    };
    let is_several = all.iter().any(|other| other.name != array.name && is_series(other));
    let could_cross = |step: &&(usize, f64)| crosses(step) && step.1 + DAY <= 4.0 * usual;
    let unclear = if is_several { back.iter().find(could_cross) } else { back.iter().find(|step| !crosses(step)) };
    if let Some((row, _)) = unclear {
        let message = format!(
            "`{}` turns back in row {} of the data, which may or may not be on the next day",
            array.name,
            row + 1
        );
        return Some(Values::Flawed(Error::new(message).help("add a column of dates before it")));
    }
    let days = |row: usize| sign * DAY * back.partition_point(|step| step.0 <= row) as f64;
    // The earliest day is the one that is counted from.
    let first = days(values.len()).min(0.0);
    (!is_several)
        .then(|| Values::Real(values.iter().enumerate().map(|(row, value)| value + days(row) - first).collect()))
}

/// Adds `t` to vectors of samples that come with a step or a rate, and perhaps with a start.
fn add_sampled_time(arrays: &mut Vec<Array>) -> Option<()> {
    let setting = |names: &[&str]| {
        let array = arrays.iter().find(|array| array.is_scalar() && names.contains(&&*key(array.leaf_name())))?;
        Some((*array.real()?.first()?, array))
    };
    let (step, unit) = match (setting(&STEPS), setting(&RATES)) {
        (Some((step, array)), _) => (step, array.timing.map(|timing| timing.clock.unit)),
        (None, Some((rate, array))) => {
            let hertz = [("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6)]
                .into_iter()
                .find(|own| Some(own.0) == array.unit().or(Some("Hz")))?;
            (1.0 / (rate * hertz.1), Some(Unit::SECOND))
        }
        (None, None) => return None,
    };
    let mut vectors = arrays.iter().filter(|array| array.is_numeric() && !array.is_scalar());
    let shape = vectors.next()?.shape.clone();
    let count = *shape.iter().max()?;
    // A column that rises evenly, and does more than count, is the time under some name.
    let is_clocked = |array: &Array| !array.counts_rows() && array.rises_evenly();
    (step.is_finite()
        && step > 0.0
        && count == shape.iter().product()
        && vectors.all(|own| own.shape == shape)
        && !arrays.iter().any(is_clocked))
    .then_some(())?;
    let (start, start_timing) = setting(&STARTS).map_or((0.0, None), |(start, array)| (start, array.timing));
    let (start, step, timing) = match (start_timing, unit) {
        (Some(own), Some(unit)) => (start, step * unit.seconds() / own.clock.unit.seconds(), Some(own)),
        (Some(own), None) if own.is_counted => (start, step, Some(own)),
        (Some(_), None) => (0.0, step, None),
        (None, unit) => (start, step, unit.map(|unit| Timing::counted(unit, None))),
    };
    arrays.iter_mut().filter(|array| array.counts_rows()).take(1).for_each(|array| array.purpose = Purpose::Auxiliary);
    let values = Values::Real((0..count).map(|k| start + k as f64 * step).collect());
    arrays.push(Array { timing, ..Array::new("t".into(), shape, values) });
    Some(())
}
