//! One named entry of a file.

use std::fmt;
use std::sync::Arc;

use crate::cells::time::Order;
use crate::clock::Timing;
use crate::error::{Error, Result, excerpt};
use crate::tensor::{Tensor, count, shape_text};

/// A complex array is real where its imaginary part is below this fraction of its size.
const NEGLIGIBLE: f64 = 1e-6;
/// What a time may be called, in lower case and letters alone. `T` is none of them, as it is more often a temperature.
const TIMES: [&str; 8] = ["t", "time", "times", "date", "datetime", "timestamp", "datum", "zeit"];

/// A column of a table, or an array of any rank. Entries that hold no numbers are listed too, and fail only when used.
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
    /// The name of each axis, where the file gives them; else empty.
    pub(crate) axes: Vec<String>,
    pub(crate) origin: Origin,
    pub(crate) purpose: Purpose,
    /// Where its values are times.
    pub(crate) timing: Option<Timing>,
    /// Those that an attribute states.
    pub(crate) units: Option<String>,
    /// Whether those are read off a clock, which starts again at midnight.
    pub(crate) is_time_of_day: bool,
    /// Each way to read its dates, where there are several.
    pub(crate) readings: Vec<(Order, Vec<f64>)>,
    /// Where it holds text.
    pub(crate) labels: Option<Labels>,
}

/// The distinct texts of an array, and for each value the position of its own. NaN stands for an empty one.
#[derive(Clone, Debug)]
pub(crate) struct Labels {
    pub names: Arc<[String]>,
    pub codes: Vec<f64>,
}

/// What the structure of a file says that an array is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It says nothing.
    Unknown,
    /// A coordinate.
    Coordinate,
    /// A field over coordinates.
    Field,
    /// Neither: the bounds of cells, say, or the numbers of rows. It is used only where it is named.
    Auxiliary,
}

/// The part that an array plays in a wide table, which has a column for each time or sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// None: it is just as the file stores it.
    Stored,
    /// One of the columns that a field is spread over.
    Spread,
    /// Such columns side by side, or the coordinate that their headers give.
    Gathered,
}

/// `T` for `T (K)`, `T[K]` or `T / K`.
pub(crate) fn without_unit(name: &str) -> &str {
    let split = |open, close| name.strip_suffix(close)?.rsplit_once(open);
    let found =
        split(" (", ')').or_else(|| split("[", ']')).or_else(|| split("(", ')')).or_else(|| name.split_once(" / "));
    match found {
        Some((bare, unit))
            if !bare.trim().is_empty()
                && !unit.contains('=')
                && bare.matches('(').count() == bare.matches(')').count() =>
        {
            bare.trim_end()
        }
        _ => name,
    }
}

/// Numbers are in row-major order.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    Real(Vec<f64>),
    Complex(Vec<f64>, Vec<f64>),
    /// A column of numbers with a bad cell.
    Flawed(Error),
    /// What it is instead of numbers, and the error for one who uses it.
    Other(&'static str, Error),
}

/// How an array that may be complex becomes real.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The array itself, which must be real.
    Whole,
    /// The real part.
    Real,
    /// The imaginary part.
    Imaginary,
    /// The absolute value.
    Modulus,
    /// The phase angle, from -π to π.
    Argument,
    /// Its dates, read in this order.
    Dates(Order),
    /// The array itself; or where it holds text, the position of each value among its [`Tensor::labels`].
    Labelled,
}

impl Array {
    pub(crate) fn new(name: String, shape: Vec<usize>, values: Values) -> Self {
        Self {
            name,
            shape,
            values,
            axes: Vec::new(),
            origin: Origin::Stored,
            purpose: Purpose::Unknown,
            timing: None,
            units: None,
            is_time_of_day: false,
            readings: Vec::new(),
            labels: None,
        }
    }

    /// An array of real numbers in row-major order, or of complex ones with the imaginary parts `im`.
    pub fn from_values(name: &str, shape: &[usize], re: Vec<f64>, im: Option<Vec<f64>>) -> Result<Self> {
        if count(shape)? != re.len() || im.as_ref().is_some_and(|im| im.len() != re.len()) {
            return Err(Error::new(format!("the values of `{name}` do not fill the shape {}", shape_text(shape))));
        }
        let values = match im {
            Some(im) => Values::Complex(re, im),
            None => Values::Real(re),
        };
        Ok(Self::new(name.into(), shape.to_vec(), values))
    }

    /// An array of durations, or of dates from 1970 on, in ticks of so many nanoseconds.
    pub fn from_ticks(name: &str, shape: &[usize], ticks: &[Option<i64>], tick: i64, are_dates: bool) -> Self {
        // Counted from the first, dates keep their nanoseconds.
        let nanoseconds = |ticks: i64| i128::from(ticks) * i128::from(tick);
        let first = ticks.iter().flatten().next().filter(|_| are_dates).map_or(0, |&first| nanoseconds(first));
        let since = jiff::SignedDuration::try_from_nanos_i128(first);
        let epoch = since.and_then(|since| jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since).ok());
        let values = ticks.iter().map(|own| own.map_or(f64::NAN, |own| (nanoseconds(own) - first) as f64 / 1e9));
        match (epoch, Self::from_values(name, shape, values.collect(), None)) {
            (Some(epoch), Ok(array)) => Self { timing: Some(Timing::written(are_dates.then_some(epoch))), ..array },
            _ => Self::other(name.into(), shape.to_vec(), "dates past the year 9999"),
        }
    }

    /// Names its axes. Arrays are then matched by those names, and not by their lengths.
    pub fn along(self, axes: &[&str]) -> Self {
        let is_each_named = axes.len() == self.shape.len() && (0..axes.len()).all(|k| !axes[..k].contains(&axes[k]));
        Self { axes: axes.iter().filter(|_| is_each_named).map(|&axis| axis.into()).collect(), ..self }
    }

    /// As a member of a group.
    pub(crate) fn inside(self, group: &str) -> Self {
        let within = |name: &String| format!("{group}.{name}");
        Self { name: within(&self.name), axes: self.axes.iter().map(within).collect(), ..self }
    }

    /// An entry that is listed but not loaded.
    pub(crate) fn too_large(name: String, shape: Vec<usize>, error: Error) -> Self {
        let error = error.within(&format!("`{name}`"));
        Self::new(name, shape, Values::Other("too large", error))
    }

    /// An array whose values cannot be had, which matters only where it is used.
    pub(crate) fn unreadable(name: String, shape: Vec<usize>, cause: impl fmt::Display) -> Self {
        let error = Error::new(format!("`{name}` cannot be read ({})", excerpt(&cause.to_string())))
            .help("save it again, uncompressed or with gzip; or name the other arrays in `columns`");
        Self::new(name, shape, Values::Flawed(error))
    }

    /// An entry that holds `kind` instead of numbers.
    pub fn other(name: String, shape: Vec<usize>, kind: &'static str) -> Self {
        let error = Error::new(format!("`{name}` holds {kind}, which cannot be read as numbers"))
            .help("save its values as a plain numeric array");
        Self::new(name, shape, Values::Other(kind, error))
    }

    /// The name in the file: `u`, `T (K)`, `run.time`, `runs{2}`, or `#3` for a column without a header.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name without a unit after it: `T` for `T (K)` or `T [K]`.
    pub fn bare_name(&self) -> &str {
        without_unit(&self.name)
    }

    /// The bare name without the structs, groups or sheet that hold it: `time` for `run.time`.
    pub fn leaf_name(&self) -> &str {
        let bare = self.bare_name();
        bare.rsplit_once('.').map(|(_, leaf)| leaf).filter(|leaf| leaf.starts_with(char::is_alphabetic)).unwrap_or(bare)
    }

    /// The `K` of `T (K)`.
    pub(crate) fn unit(&self) -> Option<&str> {
        Some(self.name[self.bare_name().len()..].trim_matches([' ', '(', ')', '[', ']', '/']))
            .filter(|unit| !unit.is_empty())
    }

    /// What the structure of its file says that it is.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Where its values are times, what they count.
    pub fn timing(&self) -> Option<Timing> {
        self.timing
    }

    /// Whether it is named as a time is, or holds dates or clock times.
    pub fn is_time(&self) -> bool {
        let letters: String = self.leaf_name().chars().filter(|c| c.is_alphanumeric()).collect();
        let is_named = letters != "T" && TIMES.contains(&&*letters.to_lowercase());
        self.is_numeric() && (is_named || self.timing.is_some_and(|own| !own.is_counted || own.clock.epoch.is_some()))
    }

    /// Its distinct texts, if it holds any.
    pub fn labels(&self) -> &[String] {
        self.labels.as_ref().map_or(&[], |labels| &labels.names)
    }

    pub(crate) fn real(&self) -> Option<&[f64]> {
        if let Values::Real(values) = &self.values { Some(values) } else { None }
    }

    /// Whether its values are whole and not negative, as the numbers of rows remain through sorting and sifting.
    pub(crate) fn is_whole_numbers(&self) -> bool {
        self.real()
            .is_some_and(|values| values.len() > 1 && values.iter().all(|value| value.fract() == 0.0 && *value >= 0.0))
    }

    /// Whether its values are 0, 1, 2, ... or 1, 2, 3, ...
    pub(crate) fn counts_rows(&self) -> bool {
        self.rises_evenly() && self.real().is_some_and(|values| matches!(values[..2], [0.0, 1.0] | [1.0, 2.0]))
    }

    /// Whether its values rise in equal steps, but for repeats and rounding.
    pub fn rises_evenly(&self) -> bool {
        let mut steps =
            self.real().unwrap_or_default().windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step != 0.0);
        steps.next().is_some_and(|first| first > 0.0 && steps.all(|step| (step / first - 1.0).abs() < 0.02))
    }

    /// The name of each axis, where the file gives them.
    pub fn axes(&self) -> &[String] {
        &self.axes
    }

    /// Its part in a wide table.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Whether it has at most one value.
    pub fn is_scalar(&self) -> bool {
        self.shape.iter().all(|&length| length == 1) || self.shape.contains(&0)
    }

    /// The length of each axis, as stored.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether it is meant to hold numbers. A column of numbers with a bad cell is; a column of text is not.
    pub fn is_numeric(&self) -> bool {
        !matches!(self.values, Values::Other(..))
    }

    /// Whether it has an imaginary part above 1e-6 of its size.
    pub fn is_complex(&self) -> bool {
        let Values::Complex(re, im) = &self.values else { return false };
        let size = |values: &[f64]| values.iter().fold(0.0, |size, value| value.abs().max(size));
        size(im) > NEGLIGIBLE * size(re)
    }

    /// The least and the greatest real part, and how many values are missing. None where it holds no numbers, or a bad cell.
    pub fn range(&self) -> Option<([f64; 2], usize)> {
        let (Values::Real(values) | Values::Complex(values, _)) = &self.values else { return None };
        let ends = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
        Some((ends, values.iter().filter(|value| value.is_nan()).count()))
    }

    /// What it holds in place of numbers, or what is wrong with those.
    pub fn fault(&self) -> Option<&str> {
        match &self.values {
            Values::Other(kind, _) => Some(kind),
            Values::Flawed(error) => Some(&error.message),
            _ => None,
        }
    }

    /// Its values as real numbers.
    pub fn numbers(&self, part: Part) -> Result<Tensor> {
        let name = &self.name;
        let tensor = |values: Vec<f64>| Tensor {
            shape: self.shape.clone(),
            axes: self.axes.clone(),
            values,
            timing: self.timing,
            labels: None,
            unit: self.units.as_deref().or(self.unit()).map(Into::into),
        };
        if let Some(labels) = self.labels.as_ref().filter(|_| part == Part::Labelled) {
            return Ok(Tensor { labels: Some(labels.names.clone()), ..tensor(labels.codes.clone()) });
        } else if let Some((_, values)) = self.readings.iter().find(|(order, _)| part == Part::Dates(*order)) {
            return Ok(tensor(values.clone()));
        } else if matches!(part, Part::Dates(_))
            && self.fault().is_none()
            && (self.timing.is_none() || !self.readings.is_empty())
        {
            return Err(Error::new(format!("`{name}` holds no dates in that order")));
        } else if matches!(part, Part::Whole | Part::Labelled) && self.is_complex() {
            return Err(Error::new(format!("`{name}` is complex"))
                .help(format!("choose a part in `columns`: `re({name})`, `im({name})` or `abs({name})`")));
        }
        let take = |re: f64, im: f64| match part {
            _ if re.is_nan() || im.is_nan() => f64::NAN,
            Part::Whole | Part::Real | Part::Dates(_) | Part::Labelled => re,
            Part::Imaginary => im,
            Part::Modulus => re.hypot(im),
            Part::Argument => im.atan2(re),
        };
        let values: Vec<f64> = match &self.values {
            Values::Real(re) => re.iter().map(|&re| take(re, 0.0)).collect(),
            Values::Complex(re, im) => re.iter().zip(im).map(|(&re, &im)| take(re, im)).collect(),
            Values::Flawed(error) | Values::Other(_, error) => return Err(error.clone()),
        };
        if values.is_empty() {
            return Err(Error::new(format!("`{name}` is empty")));
        }
        Ok(tensor(values))
    }
}

/// The name, the shape and anything unusual: `usol (256 x 201, complex)`.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", excerpt(&self.name), shape_text(&self.shape))?;
        match &self.values {
            Values::Other(kind, _) => write!(f, ", {kind})"),
            Values::Flawed(_) => write!(f, ", with a bad cell)"),
            _ if self.is_complex() => write!(f, ", complex)"),
            _ => write!(f, ")"),
        }
    }
}
