//! One named entry of a file.

use std::fmt;

use crate::error::{Error, Result, excerpt};
use crate::tensor::{Tensor, count, shape_text};

/// A complex array is real where its imaginary part is below this fraction of its size.
const NEGLIGIBLE: f64 = 1e-6;

/// A column of a table, or an array of any rank. Entries that hold no numbers are listed too, and fail only when used.
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
    /// The name of each axis, where the file gives them; else empty.
    pub(crate) axes: Vec<String>,
    pub(crate) origin: Origin,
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
}

impl Array {
    pub(crate) fn new(name: String, shape: Vec<usize>, values: Values) -> Self {
        Self { name, shape, values, axes: Vec::new(), origin: Origin::Stored }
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
        if part == Part::Whole && self.is_complex() {
            return Err(Error::new(format!("`{name}` is complex"))
                .help(format!("choose a part in `columns`: `re({name})`, `im({name})` or `abs({name})`")));
        }
        let take = |re: f64, im: f64| match part {
            _ if re.is_nan() || im.is_nan() => f64::NAN,
            Part::Whole | Part::Real => re,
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
        Ok(Tensor { shape: self.shape.clone(), axes: self.axes.clone(), values })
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
