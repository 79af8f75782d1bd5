//! Time as numbers: so many units since an epoch.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::error::{Error, Result};

/// A length of time. Months are none, as they differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    name: &'static str,
    seconds: f64,
}

/// From the shortest up, each with its symbols. A year has 365.25 days.
const UNITS: [(Unit, &[&str]); 9] = [
    (Unit { name: "nanosecond", seconds: 1e-9 }, &["ns"]),
    (Unit { name: "microsecond", seconds: 1e-6 }, &["us", "µs", "μs"]),
    (Unit { name: "millisecond", seconds: 1e-3 }, &["ms", "msec"]),
    (Unit::SECOND, &["s", "sec", "secs"]),
    (Unit { name: "minute", seconds: 60.0 }, &["min", "mins"]),
    (Unit { name: "hour", seconds: 3600.0 }, &["h", "hr", "hrs"]),
    (Unit::DAY, &["d"]),
    (Unit { name: "week", seconds: 604_800.0 }, &[]),
    (Unit { name: "year", seconds: 31_557_600.0 }, &["yr"]),
];

impl Unit {
    /// The unit of dates and durations as they are read.
    pub const SECOND: Unit = Unit { name: "second", seconds: 1.0 };
    pub(crate) const DAY: Unit = Unit { name: "day", seconds: 86_400.0 };

    /// Its length.
    pub fn seconds(self) -> f64 {
        self.seconds
    }

    /// The longest unit, up to a day, that samples so many seconds apart have between them.
    pub fn suiting(step: f64) -> Unit {
        let mut units = UNITS.iter().map(|(unit, _)| *unit);
        units.rfind(|unit| unit.seconds <= (1.01 * step).min(Unit::DAY.seconds)).unwrap_or(UNITS[0].0)
    }
}

/// From a name, its plural or a symbol: `hour`, `Hours` or `h`.
impl FromStr for Unit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Unit> {
        let word = text.trim().trim_end_matches(['s', 'S']);
        let found =
            UNITS.iter().find(|(unit, symbols)| word.eq_ignore_ascii_case(unit.name) || symbols.contains(&text.trim()));
        found.map(|(unit, _)| *unit).ok_or_else(|| {
            let names: Vec<&str> = UNITS.iter().map(|(unit, _)| unit.name).collect();
            Error::new(format!("`{text}` is no unit of time: choose from {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What the numbers of a time stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    /// What they count.
    pub unit: Unit,
    /// The date of zero, in UTC. Durations have none.
    pub epoch: Option<DateTime>,
}

impl Clock {
    /// The number of a date.
    pub fn time(&self, date: DateTime) -> Option<f64> {
        Some(date.duration_since(self.epoch?).as_secs_f64() / self.unit.seconds)
    }

    /// The date of a number, to a millionth of the unit or to a microsecond, whichever is finer. Digits that only rounding has
    /// given, as in hours since the year 1, are dropped.
    pub fn date(&self, time: f64) -> Option<DateTime> {
        let rounding = 2.0 * f64::EPSILON * time.abs() * self.unit.seconds * 1e9;
        let tick = (10f64.powf(rounding.log10().ceil()) as i128).max(if self.unit.seconds < 1.0 { 1 } else { 1000 });
        let ticks = Some((time * self.unit.seconds * 1e9 / tick as f64).round()).filter(|ticks| ticks.abs() < 1e30)?;
        self.epoch?.checked_add(SignedDuration::try_from_nanos_i128((ticks as i128).checked_mul(tick)?)?).ok()
    }

    /// A number as its date, without the parts that are zero: `2020-03-01`, or `2020-03-01 12:30`.
    pub fn spell(&self, time: f64) -> Option<String> {
        let text = self.date(time)?.strftime("%F %T%.f").to_string();
        Some(text.strip_suffix(" 00:00:00").or(text.strip_suffix(":00")).unwrap_or(&text).to_owned())
    }
}

/// `hours from 2020-01-01`.
impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}s{}", self.unit, self.spell(0.0).map_or(String::new(), |epoch| format!(" from {epoch}")))
    }
}

/// How a file gives a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// That of the values as they are read.
    pub clock: Clock,
    /// Whether those are the file's own numbers, as under the header `t (min)`. A date or `12:30` is no number.
    pub is_counted: bool,
}

impl Timing {
    /// Dates as seconds since an epoch, or durations as seconds.
    pub fn written(epoch: Option<DateTime>) -> Timing {
        Timing { clock: Clock { unit: Unit::SECOND, epoch }, is_counted: false }
    }

    pub(crate) fn counted(unit: Unit, epoch: Option<DateTime>) -> Timing {
        Timing { clock: Clock { unit, epoch }, is_counted: true }
    }

    /// Turns values into the numbers of a problem's clock. The file's own numbers also serve a problem that has none.
    pub fn convert(&self, values: &mut [f64], to: Option<&Clock>) -> Result<()> {
        let Timing { clock, is_counted } = *self;
        let offset = match (clock.epoch, to.map(|to| to.epoch)) {
            (_, None) if is_counted => return Ok(()),
            (Some(own), Some(Some(epoch))) => own.duration_since(epoch).as_secs_f64(),
            (None, Some(None)) => 0.0,
            (_, Some(epoch)) if is_counted && epoch.is_some() != clock.epoch.is_some() => 0.0,
            (Some(_), _) => {
                let [first, last] = [f64::min, f64::max]
                    .map(|pick| clock.spell(values.iter().copied().fold(f64::NAN, pick)).unwrap_or_default());
                return Err(Error::new("holds dates, but the problem's time has none").help(format!(
                    "in [domain], give the range of time as [\"{first}\", \"{last}\"], with a unit such as `unit = \"hour\"`"
                )));
            }
            (None, None) => {
                return Err(Error::new("holds clock times or durations, but the problem's time has no unit")
                    .help("add one to [domain], such as `unit = \"second\"`"));
            }
            (None, Some(Some(_))) => {
                return Err(Error::new("holds times without dates, but the problem's time has dates")
                    .help("add a column of dates before it, or give the range of time in [domain] as numbers"));
            }
        };
        let unit = to.map_or(clock.unit, |to| to.unit);
        if (unit, offset) != (clock.unit, 0.0) {
            values.iter_mut().for_each(|value| *value = (*value * clock.unit.seconds + offset) / unit.seconds);
        }
        Ok(())
    }
}
