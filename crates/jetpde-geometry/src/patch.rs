//! Rectangles in the parameters of a cuboid's face or of a sphere. Equal areas of the parameters are equal in space.

use crate::primitive::Primitive;
use crate::space::{Hull, Point, norm, point, step, sub};
use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sheet {
    /// Where one coordinate has a value. The parameters are the other two, in cyclic order.
    Plane(usize, f64),
    /// The parameters are the height on the unit sphere and the longitude.
    Sphere(Point, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub sheet: Sheet,
    pub ranges: [[f64; 2]; 2],
    pub hull: Hull,
}

impl Patch {
    /// The patches of each smooth face. A sphere comes in octants, in which every coordinate is monotone.
    pub fn faces(primitive: &Primitive) -> Vec<Vec<Self>> {
        if let Primitive::Sphere(centre, r) = *primitive {
            let octant = |i: u8| {
                let (z, turn) = (f64::from(i / 4), f64::from(i % 4));
                Self::new(Sheet::Sphere(centre, r), [[z - 1.0, z], [turn * FRAC_PI_2, (turn + 1.0) * FRAC_PI_2]])
            };
            return vec![(0..8).map(octant).collect()];
        }
        let Hull { low, high } = primitive.hull();
        let ranges = |axis: usize| [1, 2].map(|k| [low[(axis + k) % 3], high[(axis + k) % 3]]);
        (0..3).flat_map(|k| [low[k], high[k]].map(|at| vec![Self::new(Sheet::Plane(k, at), ranges(k))])).collect()
    }

    fn new(sheet: Sheet, ranges: [[f64; 2]; 2]) -> Self {
        let mut patch = Self { sheet, ranges, hull: Hull::of([]) };
        patch.hull = Hull::of([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]].map(|corner| patch.at(corner).0));
        patch
    }

    /// The point at these fractions of the ranges, and a unit normal there.
    pub fn at(&self, fractions: [f64; 2]) -> (Point, Point) {
        let [u, v] = from_fn(|k| self.ranges[k][0] + fractions[k] * (self.ranges[k][1] - self.ranges[k][0]));
        match self.sheet {
            Sheet::Plane(axis, at) => {
                let (mut x, mut normal) = ([at, u, v], point(&[1.0]));
                x.rotate_right(axis);
                normal.rotate_right(axis);
                (x, normal)
            }
            Sheet::Sphere(centre, r) => {
                let ring = ((1.0 - u) * (1.0 + u)).max(0.0).sqrt();
                let normal = [ring * libm::cos(v), ring * libm::sin(v), u];
                (step(centre, r, normal), normal)
            }
        }
    }

    pub fn widths(&self) -> [f64; 2] {
        self.ranges.map(|[a, b]| b - a)
    }

    pub fn area(&self) -> f64 {
        let [u, v] = self.widths();
        if let Sheet::Sphere(_, r) = self.sheet { u * v * r * r } else { u * v }
    }

    /// -1 if the primitive holds all the points at the distance `offset` off the patch, 1 if it holds none, and 0 if
    /// that is unknown. The offset only matters where the primitive's surface lies on the patch.
    pub fn side(&self, primitive: &Primitive, offset: f64, tolerance: f64) -> f64 {
        if !self.hull.meets(&primitive.hull(), offset.abs() + tolerance) {
            return 1.0;
        }
        let Hull { mut low, mut high } = self.hull;
        let (inside, outside) = match (self.sheet, primitive) {
            (Sheet::Sphere(own, s), &Primitive::Sphere(centre, r))
                if norm(sub(own, centre)) + (s - r).abs() <= tolerance =>
            {
                (offset < 0.0, offset > 0.0)
            }
            (sheet, &Primitive::Sphere(centre, r)) => {
                let (mut near, mut far) = (self.hull.distance(centre), self.hull.farthest(centre));
                // Boxes alone would not separate the two sides of a thin shell.
                if let Sheet::Sphere(own, s) = sheet {
                    let apart = norm(sub(own, centre));
                    (near, far) = (near.max((s - apart).abs()), far.min(s + apart));
                }
                (far <= r + tolerance, near >= r - tolerance)
            }
            (sheet, _) => {
                if let Sheet::Plane(axis, at) = sheet {
                    (low[axis], high[axis]) = (at + offset, at + offset);
                }
                let cuboid = primitive.hull();
                let within = |k: usize| low[k] >= cuboid.low[k] - tolerance && high[k] <= cuboid.high[k] + tolerance;
                ((0..3).all(within), !cuboid.meets(&Hull { low, high }, -tolerance))
            }
        };
        if outside { 1.0 } else { -f64::from(inside) }
    }

    /// Two halves. A flat patch is cut along the side of a cuboid if one passes through it, so that cuboids are exact.
    pub fn split(&self, primitives: &[&Primitive], tolerance: f64) -> [Self; 2] {
        let side = |axis: usize| {
            let cuboids = primitives.iter().filter_map(|p| if let Primitive::Cuboid(c) = p { Some(c) } else { None });
            let sides = cuboids.filter(|c| c.meets(&self.hull, tolerance)).flat_map(|c| {
                [0, 1].into_iter().flat_map(move |k| [c.low, c.high].map(|corner| (k, corner[(axis + k + 1) % 3])))
            });
            sides.into_iter().find(|&(k, at)| self.ranges[k][0] + tolerance < at && at < self.ranges[k][1] - tolerance)
        };
        let halve = || {
            let length = |from, to| norm(sub(self.at(from).0, self.at(to).0));
            let k = usize::from(length([0.5, 0.0], [0.5, 1.0]) > length([0.0, 0.5], [1.0, 0.5]));
            (k, (self.ranges[k][0] + self.ranges[k][1]) / 2.0)
        };
        let (k, at) = if let Sheet::Plane(axis, _) = self.sheet { side(axis) } else { None }.unwrap_or_else(halve);
        [1, 0].map(|end| {
            let mut ranges = self.ranges;
            ranges[k][end] = at;
            Self::new(self.sheet, ranges)
        })
    }
}
