//! What the attributes of NetCDF and HDF5 say of their arrays, by the CF conventions: packing, missing values, time and coordinates.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::civil::{Date, DateTime};

use crate::array::{Array, Purpose, Values};
use crate::cells::time;
use crate::clock::{Timing, Unit};

/// The attributes whose values name arrays that only describe another.
const DESCRIBING: [&str; 6] =
    ["bounds", "climatology", "grid_mapping", "ancillary_variables", "cell_measures", "geometry"];

/// The attributes of an array.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// Those that are text.
    pub texts: BTreeMap<String, String>,
    /// Those that are numbers, and whether their type is an integer.
    pub numbers: BTreeMap<String, (Vec<f64>, bool)>,
    /// The width of the array's own values, if they are integers.
    pub bits: Option<u32>,
}

impl Attributes {
    pub(crate) fn text(&self, name: &str) -> &str {
        self.texts.get(name).map_or("", |text| text.trim())
    }

    fn values(&self, name: &str) -> &[f64] {
        self.numbers.get(name).map_or(&[], |(values, _)| values)
    }

    /// Notes what NetCDF leaves where nothing was written, unless the array names a fill value of its own.
    pub(crate) fn fill_by_default(&mut self, fill: f64) {
        self.numbers.entry("_FillValue".into()).or_insert((vec![fill], self.bits.is_some()));
    }

    /// Stored values as what they stand for, with NaN for those that are missing.
    fn unpack(&self, values: &mut [f64]) {
        let first = |name: &str| self.values(name).first().copied();
        let (scale, offset) = (first("scale_factor").unwrap_or(1.0), first("add_offset").unwrap_or(0.0));
        let wrap = self
            .bits
            .filter(|_| self.text("_Unsigned").eq_ignore_ascii_case("true"))
            .map_or(0.0, |bits| f64::from(bits).exp2());
        let unsigned = |value: f64| if value < 0.0 { value + wrap } else { value };
        // An attribute may be more precise than the values that it marks.
        let marks = self.values("_FillValue").iter().chain(self.values("missing_value"));
        let marks: Vec<f64> = marks
            .flat_map(|&mark| [Some(mark), self.bits.is_none().then_some(f64::from(mark as f32))])
            .flatten()
            .map(unsigned)
            .collect();
        // A limit that is no integer, beside integers, is one on the unpacked values.
        let limit = |name: &str, k: usize| {
            let (values, is_integer) = self.numbers.get(name)?;
            let limit = *values.get(k)?;
            Some(if self.bits.is_some() && !is_integer { (limit - offset) / scale } else { unsigned(limit) })
        };
        let low = limit("valid_range", 0).or(limit("valid_min", 0)).unwrap_or(f64::NEG_INFINITY);
        let high = limit("valid_range", 1).or(limit("valid_max", 0)).unwrap_or(f64::INFINITY);
        let single = |limit: f64| if self.bits.is_none() { f64::from(limit as f32) } else { limit };
        let valid = low.min(high).min(single(low))..=high.max(low).max(single(high));
        if (scale, offset, wrap) != (1.0, 0.0, 0.0) || !marks.is_empty() || low.is_finite() || high.is_finite() {
            for value in values {
                let stored = unsigned(*value);
                *value = if marks.contains(&stored) || !valid.contains(&stored) {
                    f64::NAN
                } else {
                    scale * stored + offset
                };
            }
        }
    }

    /// From `hours`, or `days since 2020-01-01`. A calendar of a model's own has no dates, and leaves the durations.
    fn timing(&self) -> Option<Timing> {
        let units = Some(self.text("units")).filter(|units| !units.is_empty()).unwrap_or(self.text("unit"));
        let (unit, since) = units.split_once(" since ").unwrap_or((units, ""));
        let (unit, calendar): (Unit, _) = (unit.parse().ok()?, self.text("calendar").to_lowercase());
        let is_julian_first = matches!(&*calendar, "" | "standard" | "gregorian");
        let has_dates =
            (is_julian_first || calendar == "proleptic_gregorian") && unit.seconds() <= 7.0 * Unit::DAY.seconds();
        Some(Timing::counted(unit, epoch(since.trim(), is_julian_first).filter(|_| has_dates)))
    }
}

/// From `2020-01-01 12:00:00`, or as loosely as `1-1-1 0:0:0.0`.
fn epoch(text: &str, is_julian_first: bool) -> Option<DateTime> {
    let (day, clock) = text.split_once([' ', 'T']).unwrap_or((text, "0:0"));
    let day = Date::strptime("%Y-%m-%d", day.trim_end_matches('Z')).ok()?;
    let pad = |part: &str| {
        if part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len()) == 1 {
            format!("0{part}")
        } else {
            part.into()
        }
    };
    let clock: Vec<String> = clock.trim().split(':').map(pad).collect();
    let clock = time::date(&format!("2000-01-01 {}{}", clock.join(":"), if clock.len() == 1 { ":00" } else { "" }))?;
    // Until October 1582 the standard calendar is Julian, which gains three days in four centuries.
    let year = i32::from(day.year()) - i32::from(day.month() < 3);
    let lag = if is_julian_first && day < jiff::civil::date(1582, 10, 15) { year / 100 - year / 400 - 2 } else { 0 };
    let since_midnight = clock.duration_since(jiff::civil::date(2000, 1, 1).into()).as_secs_f64();
    time::after(day, since_midnight + f64::from(lag) * Unit::DAY.seconds())
}

/// Arrays as their attributes describe them.
pub fn decode(variables: Vec<(Array, Attributes)>) -> Vec<Array> {
    let named_by = |keys: &[&str]| -> HashSet<String> {
        let words = variables.iter().flat_map(|(_, own)| keys.iter().flat_map(|key| own.text(key).split_whitespace()));
        words.map(String::from).collect()
    };
    let (describing, locating) = (named_by(&DESCRIBING), named_by(&["coordinates"]));
    let unpacked = |(mut array, attributes): (Array, Attributes)| {
        if let Values::Real(values) = &mut array.values {
            attributes.unpack(values);
            array.timing = array.timing.or(attributes.timing());
            array.units = Some(attributes.text("units").to_owned()).filter(|units| !units.is_empty());
        }
        array
    };
    let mut arrays: Vec<Array> = variables.into_iter().map(unpacked).collect();
    pad(&mut arrays);

    // A dimension's own array is its coordinate, unless that only counts rows which another array gives a time or a place.
    let is_own = |array: &Array| array.axes == [array.name.as_str()] && array.is_numeric();
    let is_locating = |array: &Array| locating.contains(array.leaf_name()) && array.is_numeric();
    let is_displaced = |own: &Array| {
        let displaces =
            |other: &Array| other.axes == own.axes && !is_own(other) && (other.is_time() || is_locating(other));
        !own.is_time() && own.counts_rows() && (own.leaf_name() == "index" || arrays.iter().any(displaces))
    };
    let placed: HashSet<&String> =
        arrays.iter().filter(|own| is_own(own) && !is_displaced(own)).map(|own| &own.name).collect();
    let purpose = |array: &Array| {
        let is_placed = !array.axes.is_empty() && array.axes.iter().all(|axis| placed.contains(axis));
        match (is_own(array), is_locating(array)) {
            _ if describing.contains(array.leaf_name()) => Purpose::Auxiliary,
            (true, _) if is_placed => Purpose::Coordinate,
            (false, true) if !is_placed || array.is_time() => Purpose::Coordinate,
            (true, _) | (_, true) => Purpose::Auxiliary,
            _ if is_placed && !array.is_time() => Purpose::Field,
            _ => array.purpose,
        }
    };
    let purposes: Vec<Purpose> = arrays.iter().map(purpose).collect();
    arrays.iter_mut().zip(purposes).for_each(|(array, purpose)| array.purpose = purpose);
    arrays
}

/// Along a dimension that grows, an array ends at its last written record. The rest are missing.
fn pad(arrays: &mut [Array]) {
    let scales =
        arrays.iter().filter(|array| array.axes == [array.name.as_str()] && matches!(array.values, Values::Real(_)));
    let lengths: HashMap<String, usize> = scales.map(|array| (array.name.clone(), array.shape[0])).collect();
    for array in arrays {
        let Some(&length) =
            array.axes.first().and_then(|axis| lengths.get(axis)).filter(|length| **length > array.shape[0])
        else {
            continue;
        };
        let shape = [&[length], &array.shape[1..]].concat();
        if let (Values::Real(values), Ok(count)) = (&mut array.values, crate::tensor::count(&shape))
            && count <= MOST_PADDING * values.len()
        {
            values.resize(count, f64::NAN);
            array.shape = shape;
        }
    }
}

/// An array is not padded to more than so many times its size.
const MOST_PADDING: usize = 16;
