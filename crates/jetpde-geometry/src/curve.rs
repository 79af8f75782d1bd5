//! The curves that bound primitives in the plane, and where they meet.

use crate::roots::{trigonometric_zeros, zeros};
use crate::space::{Hull, Point, distinct, dot, norm, step, sub};
use std::f64::consts::TAU;

/// An ellipse with semi-axes a and b along x and y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipse {
    pub centre: Point,
    pub a: f64,
    pub b: f64,
}

impl Ellipse {
    /// The coordinates in which this is the unit circle.
    pub fn unit(&self, x: Point) -> Point {
        [(x[0] - self.centre[0]) / self.a, (x[1] - self.centre[1]) / self.b, 0.0]
    }

    /// The signed distance, to first order.
    fn gap(&self, x: Point) -> f64 {
        let u = self.unit(x);
        let (radius, gradient) = (norm(u), norm([u[0] / self.a, u[1] / self.b, 0.0]));
        if gradient > 0.0 { (radius - 1.0) * radius / gradient } else { -self.a.min(self.b) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    /// The parameter runs from 0 to 1.
    Segment(Point, Point),
    /// The parameter is the angle.
    Ellipse(Ellipse),
}

impl Curve {
    pub fn at(&self, t: f64) -> Point {
        match *self {
            Self::Segment(p, q) if t < 0.5 => step(p, t, sub(q, p)),
            Self::Segment(p, q) => step(q, 1.0 - t, sub(p, q)),
            Self::Ellipse(e) => step(e.centre, 1.0, [e.a * libm::cos(t), e.b * libm::sin(t), 0.0]),
        }
    }

    pub fn velocity(&self, t: f64) -> Point {
        match *self {
            Self::Segment(p, q) => sub(q, p),
            Self::Ellipse(e) => [-e.a * libm::sin(t), e.b * libm::cos(t), 0.0],
        }
    }

    /// The unit normal to the right of the direction of travel.
    pub fn normal(&self, t: f64) -> Point {
        let v = self.velocity(t);
        [v[1] / norm(v), -v[0] / norm(v), 0.0]
    }

    /// The parameter of a point on the curve. For a segment it is that of the nearest point to any x.
    pub fn parameter(&self, x: Point) -> f64 {
        match *self {
            Self::Segment(p, q) => (dot(sub(x, p), sub(q, p)) / dot(sub(q, p), sub(q, p))).clamp(0.0, 1.0),
            Self::Ellipse(e) => libm::atan2(e.unit(x)[1], e.unit(x)[0]).rem_euclid(TAU),
        }
    }

    /// Whether x is on the curve.
    pub fn passes(&self, x: Point, tolerance: f64) -> bool {
        norm(sub(x, self.at(self.parameter(x)))) <= tolerance
    }

    pub fn hull(&self) -> Hull {
        match *self {
            Self::Segment(p, q) => Hull::of([p, q]),
            Self::Ellipse(e) => Hull::around(e.centre, [e.a, e.b, 0.0]),
        }
    }

    /// Where the curves cross or touch, and the ends of a stretch that two segments share.
    pub fn crossings(&self, other: &Self, tolerance: f64) -> Vec<Point> {
        if !self.hull().meets(&other.hull(), tolerance) {
            return vec![];
        }
        let parameters = match (*self, *other) {
            (Self::Segment(p, q), Self::Segment(r, s)) => {
                let ends = [(p, other), (q, other), (r, self), (s, self)].into_iter();
                let touching: Vec<_> = ends.filter(|(x, curve)| curve.passes(*x, tolerance)).map(|(x, _)| x).collect();
                if !touching.is_empty() {
                    return touching;
                }
                let (normal, other_normal) = (self.normal(0.0), other.normal(0.0));
                let [hp, hq] = [p, q].map(|x| dot(sub(x, r), other_normal));
                let [hr, hs] = [r, s].map(|x| dot(sub(x, p), normal));
                // On one line the heights are all rounding, and their signs mean nothing.
                let straddle = |a: f64, b: f64| (a < 0.0) != (b < 0.0) && (a - b).abs() > tolerance;
                if straddle(hp, hq) && straddle(hr, hs) { vec![hp / (hp - hq)] } else { vec![] }
            }
            (Self::Segment(p, q), Self::Ellipse(e)) => {
                let deepest = Self::Segment(e.unit(p), e.unit(q)).parameter([0.0; 3]);
                zeros(&[0.0, deepest, 1.0], |t| e.gap(self.at(t)), tolerance)
            }
            (Self::Ellipse(_), Self::Segment(..)) => return other.crossings(self, tolerance),
            (Self::Ellipse(own), Self::Ellipse(e)) => {
                // The turning points of |e.unit(x)|² = (u + a cos θ)² + (v + b sin θ)² along this ellipse.
                let ([u, v, _], a, b) = (e.unit(own.centre), own.a / e.a, own.b / e.b);
                let mut knots = distinct(trigonometric_zeros(v * b, -u * a, (b * b - a * a) / 2.0), 0.0);
                let gap = |t| e.gap(self.at(t));
                // Go once around from a knot that is off the other ellipse. If there is none, they are the same.
                let Some(start) = knots.iter().position(|&t| gap(t).abs() > tolerance) else { return vec![] };
                knots.extend_from_within(..=start);
                knots.iter_mut().rev().take(start + 1).for_each(|t| *t += TAU);
                zeros(&knots[start..], gap, tolerance)
            }
        };
        parameters.into_iter().map(|t| self.at(t)).collect()
    }
}
