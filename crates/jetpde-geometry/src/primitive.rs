//! The shapes that others are combined from.

use crate::curve::{Curve, Ellipse};
use crate::error::{Error, at_most};
use crate::space::{Hull, Point, dot, norm, point, step, sub};

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Interval(f64, f64),
    Polygon(Vec<Point>, Hull),
    Ellipse(Ellipse),
    Cuboid(Hull),
    Sphere(Point, f64),
}

pub fn check_finite(numbers: &[f64]) -> Result<(), Error> {
    numbers.iter().find(|x| x.is_nan() || x.abs() > 1e100).map_or(Ok(()), |&x| Err(Error::NotFinite(x)))
}

pub fn check_round(centre: &[f64], radii: &[f64]) -> Result<(), Error> {
    check_finite(centre)?;
    check_finite(radii)?;
    radii.iter().find(|&&r| r <= 0.0).map_or(Ok(()), |&r| Err(Error::Radius(r)))
}

pub fn check_corners(low: &[f64], high: &[f64]) -> Result<Hull, Error> {
    check_finite(low)?;
    check_finite(high)?;
    if let Some(axis) = (0..low.len()).find(|&k| low[k] >= high[k]) {
        return Err(Error::Reversed { axis, low: low[axis], high: high[axis] });
    }
    check_width(Hull { low: point(low), high: point(high) }, low.len())
}

/// A shape must be wide enough to tell its two sides apart, and for its volume not to underflow.
pub fn check_width(hull: Hull, dimension: usize) -> Result<Hull, Error> {
    let width = sub(hull.high, hull.low).into_iter().take(dimension).fold(f64::INFINITY, f64::min);
    if width > (16.0 * hull.resolution()).max(1e-100) { Ok(hull) } else { Err(Error::Thin(width)) }
}

fn edges(vertices: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    vertices.iter().copied().zip(vertices.iter().copied().cycle().skip(1))
}

/// The even-odd rule, on the ray from x to the right.
fn encloses(vertices: &[Point], x: Point) -> bool {
    let crosses = |(p, q): &(Point, Point)| {
        (p[1] > x[1]) != (q[1] > x[1]) && x[0] - p[0] < (x[1] - p[1]) / (q[1] - p[1]) * (q[0] - p[0])
    };
    edges(vertices).filter(crosses).count() % 2 == 1
}

impl Primitive {
    /// A simple polygon. A vertex that repeats the one before it is dropped.
    pub fn polygon(vertices: &[[f64; 2]]) -> Result<Self, Error> {
        check_finite(vertices.as_flattened())?;
        let mut vertices: Vec<Point> = vertices.iter().map(|x| point(x)).collect();
        let hull = Hull::of(vertices.iter().copied());
        let tolerance = hull.resolution();
        vertices.dedup_by(|p, q| norm(sub(*p, *q)) <= tolerance);
        if vertices.len() > 1 && norm(sub(vertices[0], vertices[vertices.len() - 1])) <= tolerance {
            vertices.pop();
        }
        let n = at_most(vertices.len(), crate::MAX_VERTICES, "vertices")?;
        if n < 3 {
            return Err(Error::FewVertices(n));
        }
        let sides: Vec<_> = edges(&vertices).map(|(p, q)| Curve::Segment(p, q)).collect();
        for (i, side) in sides.iter().enumerate() {
            let (next, corner) = (sides[(i + 1) % n], side.at(1.0));
            if side.passes(next.at(1.0), 4.0 * tolerance) || next.passes(side.at(0.0), 4.0 * tolerance) {
                return Err(Error::Folded([corner[0], corner[1]]));
            }
            let mut apart = sides[..if i == 0 { n - 1 } else { n }].iter().skip(i + 2);
            if let Some(x) = apart.find_map(|other| side.crossings(other, tolerance).pop()) {
                return Err(Error::SelfCrossing([x[0], x[1]]));
            }
        }
        Ok(Self::Polygon(vertices, hull))
    }

    pub fn dimension(&self) -> usize {
        match self {
            Self::Interval(..) => 1,
            Self::Polygon(..) | Self::Ellipse(_) => 2,
            Self::Cuboid(_) | Self::Sphere(..) => 3,
        }
    }

    pub fn hull(&self) -> Hull {
        match *self {
            Self::Interval(a, b) => Hull::of([point(&[a]), point(&[b])]),
            Self::Polygon(_, hull) | Self::Cuboid(hull) => hull,
            Self::Ellipse(e) => Curve::Ellipse(e).hull(),
            Self::Sphere(centre, r) => Hull::around(centre, [r; 3]),
        }
    }

    /// What bounds a primitive of the plane.
    pub fn curves(&self) -> Vec<Curve> {
        match self {
            Self::Polygon(vertices, _) => edges(vertices).map(|(p, q)| Curve::Segment(p, q)).collect(),
            Self::Ellipse(e) => vec![Curve::Ellipse(*e)],
            _ => vec![],
        }
    }

    /// Whether x is inside. On the boundary the answer may be either.
    pub fn encloses(&self, x: Point) -> bool {
        match self {
            Self::Polygon(vertices, hull) => hull.distance(x) == 0.0 && encloses(vertices, x),
            _ => self.level(x) < 0.0,
        }
    }

    /// Negative inside, and in size at most the distance to the boundary.
    pub fn level(&self, x: Point) -> f64 {
        match self {
            Self::Interval(a, b) => (a - x[0]).max(x[0] - b),
            Self::Polygon(_, hull) if hull.distance(x) > 0.0 => hull.distance(x),
            Self::Polygon(vertices, _) => {
                let squared = edges(vertices).map(|(p, q)| {
                    let offset = step(sub(x, p), -Curve::Segment(p, q).parameter(x), sub(q, p));
                    dot(offset, offset)
                });
                let distance = squared.fold(f64::INFINITY, f64::min).sqrt();
                if encloses(vertices, x) { -distance } else { distance }
            }
            Self::Ellipse(e) => (norm(e.unit(x)) - 1.0) * e.a.min(e.b),
            Self::Cuboid(hull) => hull.excess(x).into_iter().fold(f64::NEG_INFINITY, f64::max),
            Self::Sphere(centre, r) => norm(sub(x, *centre)) - r,
        }
    }
}
