//! Points and axis-parallel boxes. Both have three coordinates; those past a shape's dimension are zero.

use std::array::from_fn;

pub type Point = [f64; 3];

pub fn point(x: &[f64]) -> Point {
    from_fn(|k| x.get(k).copied().unwrap_or(0.0))
}

pub fn sub(a: Point, b: Point) -> Point {
    from_fn(|k| a[k] - b[k])
}

/// x + t v
pub fn step(x: Point, t: f64, v: Point) -> Point {
    from_fn(|k| x[k] + t * v[k])
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn norm(a: Point) -> f64 {
    dot(a, a).sqrt()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hull {
    pub low: Point,
    pub high: Point,
}

impl Hull {
    /// The smallest box around the points; without any, `low` is above `high`.
    pub fn of(points: impl IntoIterator<Item = Point>) -> Self {
        let empty = Self { low: [f64::INFINITY; 3], high: [f64::NEG_INFINITY; 3] };
        points.into_iter().fold(empty, |hull, x| hull.join(Self { low: x, high: x }))
    }

    pub fn around(centre: Point, radii: Point) -> Self {
        Self { low: sub(centre, radii), high: step(centre, 1.0, radii) }
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: from_fn(|k| self.low[k].min(other.low[k])), high: from_fn(|k| self.high[k].max(other.high[k])) }
    }

    pub fn meets(&self, other: &Self, margin: f64) -> bool {
        (0..3).all(|k| self.low[k] <= other.high[k] + margin && other.low[k] <= self.high[k] + margin)
    }

    /// How far x is beyond the nearer side in each coordinate, negative between the sides.
    pub fn excess(&self, x: Point) -> Point {
        from_fn(|k| (self.low[k] - x[k]).max(x[k] - self.high[k]))
    }

    /// Zero inside.
    pub fn distance(&self, x: Point) -> f64 {
        norm(self.excess(x).map(|e| e.max(0.0)))
    }

    pub fn farthest(&self, x: Point) -> f64 {
        norm(from_fn(|k| (x[k] - self.low[k]).max(self.high[k] - x[k])))
    }

    /// The distance below which two things in this box are in the same place.
    pub fn resolution(&self) -> f64 {
        let extent = sub(self.high, self.low).into_iter().fold(0.0, f64::max);
        let magnitude = self.low.into_iter().chain(self.high).map(f64::abs).fold(0.0, f64::max);
        1e-12 * extent + 16.0 * f64::EPSILON * magnitude
    }
}

/// Sorted, with one value kept of any that are within `tolerance` of each other.
pub fn distinct(mut values: Vec<f64>, tolerance: f64) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values.dedup_by(|next, kept| *next - *kept <= tolerance);
    values
}
