//! The smooth surfaces that a shape is made of, and where lines along the axes cross them.

use crate::Shape;
use crate::curve::Curve;
use crate::primitive::Primitive;
use crate::space::{Hull, Point, norm, point, sub};
use std::array::from_fn;

/// A smooth surface of one primitive. In a combination, parts of it may bound nothing.
#[derive(Clone, Debug)]
pub struct Facet {
    kind: Kind,
    hull: Hull,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Across this axis.
    Plane(usize),
    Segment(Point, Point),
    /// An ellipse or a sphere: its centre and its semi-axes. That of a missing dimension is infinite.
    Round(Point, Point),
}

impl Shape {
    /// The surfaces of all its primitives.
    pub fn facets(&self) -> Vec<Facet> {
        self.primitives().into_iter().flat_map(Facet::of).collect()
    }

    /// The points at which edges of its boundary end. In 3D: the corners of its cuboids.
    pub fn corners(&self) -> Vec<[f64; 3]> {
        let boundary = self.boundary(None);
        let mut corners: Vec<Point> = match boundary.as_ref().and_then(|boundary| boundary.outline()) {
            Some(pieces) => pieces.iter().flat_map(|piece| piece.ends()).collect(),
            None => self.primitives().into_iter().flat_map(box_corners).collect(),
        };
        corners.sort_by(|a, b| a.partial_cmp(b).expect("coordinates are finite"));
        corners.dedup_by(|a, b| norm(sub(*a, *b)) <= self.resolution());
        corners
    }
}

fn box_corners(primitive: &Primitive) -> Vec<Point> {
    let Hull { low, high } = primitive.hull();
    let count = if matches!(primitive, Primitive::Sphere(..)) { 0 } else { 1 << primitive.dimension() };
    (0..count).map(|bits| from_fn(|k| if bits >> k & 1 == 0 { low[k] } else { high[k] })).collect()
}

impl Facet {
    fn of(primitive: &Primitive) -> Vec<Facet> {
        let hull = primitive.hull();
        let side = |axis: usize, at: f64| {
            let mut hull = hull;
            hull.low[axis] = at;
            hull.high[axis] = at;
            Facet { kind: Kind::Plane(axis), hull }
        };
        let curve = |curve: Curve| match curve {
            Curve::Segment(p, q) => Facet { kind: Kind::Segment(p, q), hull: curve.hull() },
            Curve::Ellipse(e) => Facet { kind: Kind::Round(e.centre, [e.a, e.b, f64::INFINITY]), hull },
        };
        match *primitive {
            Primitive::Interval(..) | Primitive::Cuboid(_) => {
                (0..primitive.dimension()).flat_map(|k| [side(k, hull.low[k]), side(k, hull.high[k])]).collect()
            }
            Primitive::Sphere(centre, r) => vec![Facet { kind: Kind::Round(centre, [r; 3]), hull }],
            Primitive::Polygon(..) | Primitive::Ellipse(_) => primitive.curves().into_iter().map(curve).collect(),
        }
    }

    /// Whether it passes through a closed box.
    pub fn meets(&self, bounds: &[[f64; 2]]) -> bool {
        let [low, high] = [0, 1].map(|end| from_fn(|k| bounds.get(k).map_or(0.0, |range| range[end])));
        if !self.hull.meets(&Hull { low, high }, 0.0) {
            return false;
        }
        match self.kind {
            Kind::Plane(_) => true,
            Kind::Segment(p, q) => {
                let height = |x: f64, y: f64| (x - p[0]) * (q[1] - p[1]) - (y - p[1]) * (q[0] - p[0]);
                let heights = [low[0], high[0]].map(|x| [low[1], high[1]].map(|y| height(x, y)));
                let heights = heights.as_flattened();
                heights.iter().any(|&h| h <= 0.0) && heights.iter().any(|&h| h >= 0.0)
            }
            Kind::Round(centre, radii) => {
                let [low, high] = [low, high].map(|x| from_fn(|k| (x[k] - centre[k]) / radii[k]));
                let unit = Hull { low, high };
                unit.distance([0.0; 3]) <= 1.0 && unit.farthest([0.0; 3]) >= 1.0
            }
        }
    }

    /// Where the line through `x` along an axis crosses it: that coordinate, and a unit normal of either sign.
    pub fn crossings(&self, x: &[f64], axis: usize) -> impl Iterator<Item = (f64, [f64; 3])> + use<> {
        let x = point(x);
        let is_in_line = (0..3).all(|k| k == axis || (self.hull.low[k] <= x[k] && x[k] <= self.hull.high[k]));
        let found = match self.kind {
            _ if !is_in_line => [None; 2],
            Kind::Plane(own) => [(own == axis).then(|| (self.hull.low[axis], from_fn(|k| f64::from(k == axis)))), None],
            Kind::Segment(p, q) => {
                let other = 1 - axis;
                let at = p[axis] + (q[axis] - p[axis]) * ((x[other] - p[other]) / (q[other] - p[other]));
                [(p[other] != q[other]).then(|| (at, Curve::Segment(p, q).normal(0.0))), None]
            }
            Kind::Round(centre, radii) => {
                let mut unit: Point = from_fn(|k| if k == axis { 0.0 } else { (x[k] - centre[k]) / radii[k] });
                let half_chord = (1.0 - norm(unit).powi(2)).sqrt();
                [-half_chord, half_chord].map(|along| {
                    unit[axis] = along;
                    let gradient: Point = from_fn(|k| unit[k] / radii[k]);
                    (half_chord > 0.0)
                        .then(|| (centre[axis] + along * radii[axis], gradient.map(|g| g / norm(gradient))))
                })
            }
        };
        found.into_iter().flatten()
    }

    /// The least semi-axis of a round one, and else infinity.
    pub fn radius(&self) -> f64 {
        if let Kind::Round(_, radii) = self.kind {
            radii.into_iter().fold(f64::INFINITY, f64::min)
        } else {
            f64::INFINITY
        }
    }
}
