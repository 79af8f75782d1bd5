//! One named entry of a file.

use std::fmt;

use crate::error::{Error, Result, excerpt};
use crate::tensor::{Tensor, shape_text};

/// A complex array is real where its imaginary part is below this fraction of its size.
const NEGLIGIBLE: f64 = 1e-6;

/// A column of a table, or an array of any rank. Entries that hold no numbers are listed too, and fail only when used.
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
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
    /// An entry that holds `kind` instead of numbers.
    pub(crate) fn other(name: String, shape: Vec<usize>, kind: &'static str) -> Self {
        let error = Error::new(format!("`{name}` holds {kind}, which cannot be read as numbers"))
            .help("save its values as a plain numeric array");
        Self { name, shape, values: Values::Other(kind, error) }
    }

    /// The name in the file: `u`, `T (K)`, `run.time`, `runs{2}`, or `#3` for a column without a header.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name without a unit after it: `T` for `T (K)` or `T [K]`.
    pub fn bare_name(&self) -> &str {
        let split = |open, close| self.name.strip_suffix(close)?.split_once(open);
        match split(" (", ')').or_else(|| split(" [", ']')) {
            Some((name, unit)) if !unit.contains('=') => name.trim_end(),
            _ => &self.name,
        }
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
        Ok(Tensor { shape: self.shape.clone(), values })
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
