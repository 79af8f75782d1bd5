//! Real numbers with a shape.

use std::sync::Arc;

use crate::clock::Timing;
use crate::error::{Error, Result, excerpt};

/// The most values in one file, and the most rows in a grid: 2 GiB of `f64`.
pub(crate) const MAX_VALUES: usize = 1 << 28;
const MAX_RANK: usize = 32;

/// Real numbers with a shape, in row-major order. NaN marks a missing value.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub(crate) shape: Vec<usize>,
    /// The name of each axis, or empty.
    pub(crate) axes: Vec<String>,
    pub(crate) values: Vec<f64>,
    /// Where the values are times, what they count.
    pub timing: Option<Timing>,
    /// Where they stand for texts, those.
    pub labels: Option<Arc<[String]>>,
    /// That which the file gives them.
    pub unit: Option<String>,
}

impl Tensor {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values, with the last axis running fastest.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The part that NumPy's subscripts select, given without their brackets: `:, 0` or `10:-10:2`.
    /// A single subscript runs along a vector, whether that is stored as a row or as a column.
    pub fn slice(&self, subscripts: &str) -> Result<Tensor> {
        let subscripts: Vec<&str> = subscripts.split(',').map(str::trim).collect();
        let long = squeeze(&self.shape);
        let whole = if subscripts.len() == 1 && long.len() == 1 { &long } else { &self.shape };
        if subscripts.len() > whole.len() {
            return Err(Error::new(format!("too many subscripts for the shape {}", shape_text(whole))));
        }
        let (mut shape, mut steps, mut axes, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (axis, (&length, stride)) in whole.iter().zip(strides(whole)).enumerate() {
            let subscript = subscripts.get(axis).copied().unwrap_or(":");
            let (start, range) = select(subscript, length).ok_or_else(|| {
                Error::new(format!("`{subscript}` selects nothing along axis {axis}, of length {length}"))
                    .help("a subscript is `:`, a position counted from 0, or `start:stop:step`")
            })?;
            first += start * stride;
            if let Some((count, step)) = range {
                shape.push(count);
                steps.push(step * stride);
                axes.extend(self.axes.get(axis).filter(|_| whole.len() == self.shape.len()).cloned());
            }
        }
        Ok(Tensor {
            values: gather(&self.values[first..], &shape, &steps),
            shape,
            axes,
            timing: self.timing,
            unit: self.unit.clone(),
            labels: self.labels.clone(),
        })
    }
}

/// The first position of a subscript and, for a range, its count and step.
fn select(subscript: &str, length: usize) -> Option<(usize, Option<(usize, usize)>)> {
    let position = |text: &str| text.parse::<i64>().ok().map(|k| if k < 0 { k + length as i64 } else { k });
    let end = |text: &str, default| match text {
        "" => Some(default),
        _ => position(text).map(|k| k.clamp(0, length as i64) as usize),
    };
    let (start, stop, step) = match subscript.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [one] => return usize::try_from(position(one)?).ok().filter(|&k| k < length).map(|k| (k, None)),
        [start, stop] | [start, stop, ""] => (end(start, 0)?, end(stop, length)?, 1),
        [start, stop, step] => (end(start, 0)?, end(stop, length)?, step.parse::<usize>().ok()?.min(length)),
        _ => return None,
    };
    (start < stop && step > 0).then(|| (start, Some(((stop - start).div_ceil(step), step))))
}

/// The number of values in an array of this shape, if it is within the limit.
pub(crate) fn count(shape: &[usize]) -> Result<usize> {
    // An axis of length 0 excuses no others, whose strides must not overflow either.
    let product = shape.iter().try_fold(1usize, |product, &length| product.checked_mul(length.max(1)));
    product.filter(|&count| count <= MAX_VALUES && shape.len() <= MAX_RANK).map(|_| shape.iter().product()).ok_or_else(
        || {
            Error::new(format!(
                "the shape {} is past the limit of {MAX_VALUES} values or {MAX_RANK} axes",
                excerpt(&shape_text(shape))
            ))
            .help("save a part of the data")
        },
    )
}

/// Row-major strides.
pub(crate) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The shape without its axes of length 1.
pub(crate) fn squeeze(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&length| length != 1).collect()
}

/// `values[Σ index[k] · strides[k]]` for every index of `shape`, in row-major order. A stride of 0 repeats.
pub(crate) fn gather(values: &[f64], shape: &[usize], strides: &[usize]) -> Vec<f64> {
    let (mut index, mut at) = (vec![0; shape.len()], 0);
    let next = |_| {
        let value = values[at];
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            at += strides[axis];
            if index[axis] < shape[axis] {
                break;
            }
            index[axis] = 0;
            at -= strides[axis] * shape[axis];
        }
        value
    };
    (0..shape.iter().product()).map(next).collect()
}

/// Reorders values that are stored with the first axis running fastest.
pub(crate) fn from_column_major(values: &[f64], shape: &[usize]) -> Vec<f64> {
    let strides: Vec<usize> = (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect();
    gather(values, shape, &strides)
}

/// `256 x 201`.
pub(crate) fn shape_text(shape: &[usize]) -> String {
    if shape.is_empty() { "1".into() } else { shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ") }
}
