//! Shapes as trees of primitives.

use crate::boundary::Boundary;
use crate::curve::Ellipse;
use crate::error::{Error, at_most};
use crate::primitive::{Primitive, check_corners, check_round, check_width};
use crate::space::{Hull, Point, point, step};
use crate::{MAX_CROSSINGS, MAX_PRIMITIVES, MAX_SOLIDS, MAX_VERTICES, Nodes};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A closed region of one, two or three dimensions, cheap to clone. Shapes are equal if they were built the same way.
#[derive(Clone)]
pub struct Shape(Arc<Node>);

struct Node {
    tree: Tree,
    dimension: usize,
    /// Around all primitives, also those that are cut away.
    hull: Hull,
    resolution: f64,
    crossings: usize,
    boundary: OnceLock<Option<Boundary>>,
    bounds: OnceLock<Option<Vec<[f64; 2]>>>,
}

#[derive(Debug, PartialEq)]
enum Tree {
    Leaf(Primitive),
    Branch(Operation, Shape, Shape),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Union,
    Difference,
    Intersection,
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        self.0.tree == other.0.tree
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.tree.fmt(f)
    }
}

impl Shape {
    /// The numbers from `a` to `b`.
    pub fn interval(a: f64, b: f64) -> Result<Self, Error> {
        check_corners(&[a], &[b])?;
        Self::leaf(Primitive::Interval(a, b))
    }

    /// The rectangle with this lower left and this upper right corner.
    pub fn rectangle(low: [f64; 2], high: [f64; 2]) -> Result<Self, Error> {
        check_corners(&low, &high)?;
        Self::polygon(&[low, [high[0], low[1]], high, [low[0], high[1]]])
    }

    /// The triangle with these vertices, in any order.
    pub fn triangle(p: [f64; 2], q: [f64; 2], r: [f64; 2]) -> Result<Self, Error> {
        Self::polygon(&[p, q, r])
    }

    /// The polygon with these vertices, in either direction around it. The first may be repeated at the end.
    pub fn polygon(vertices: &[[f64; 2]]) -> Result<Self, Error> {
        Self::leaf(Primitive::polygon(vertices)?)
    }

    /// The disk of this centre and radius.
    pub fn disk(centre: [f64; 2], radius: f64) -> Result<Self, Error> {
        Self::ellipse(centre, radius, radius)
    }

    /// The ellipse with semi-axes `a` along the first coordinate and `b` along the second.
    pub fn ellipse(centre: [f64; 2], a: f64, b: f64) -> Result<Self, Error> {
        check_round(&centre, &[a, b])?;
        Self::leaf(Primitive::Ellipse(Ellipse { centre: point(&centre), a, b }))
    }

    /// The box with this lowest and this highest corner.
    pub fn cuboid(low: [f64; 3], high: [f64; 3]) -> Result<Self, Error> {
        Self::leaf(Primitive::Cuboid(check_corners(&low, &high)?))
    }

    /// The solid ball of this centre and radius.
    pub fn sphere(centre: [f64; 3], radius: f64) -> Result<Self, Error> {
        check_round(&centre, &[radius])?;
        Self::leaf(Primitive::Sphere(centre, radius))
    }

    /// What is in either shape.
    pub fn union(&self, other: &Self) -> Result<Self, Error> {
        self.combine(Operation::Union, other)
    }

    /// What is in this shape and not in the other.
    pub fn difference(&self, other: &Self) -> Result<Self, Error> {
        self.combine(Operation::Difference, other)
    }

    /// What is in both shapes. Shapes that only touch have an empty intersection.
    pub fn intersection(&self, other: &Self) -> Result<Self, Error> {
        self.combine(Operation::Intersection, other)
    }

    /// 1, 2 or 3.
    pub fn dimension(&self) -> usize {
        self.0.dimension
    }

    /// The least and the greatest value of each coordinate, or `None` if the shape is empty. A bound on a crease of a
    /// cut sphere is found by a search, to about 1e-5 of the radius.
    pub fn bounds(&self) -> Option<Vec<[f64; 2]>> {
        let find = || {
            let hull = self.whole_boundary()?.hull();
            let given: Vec<Hull> = self.primitives().iter().map(|p| p.hull()).collect();
            // Prefer a number as it was given to the same number after a computed crossing.
            let snap = |k: usize, x: f64| {
                let mut sides = given.iter().flat_map(|hull| [hull.low[k], hull.high[k]]);
                sides.find(|side| (side - x).abs() <= self.resolution()).unwrap_or(x)
            };
            Some((0..self.dimension()).map(|k| [snap(k, hull.low[k]), snap(k, hull.high[k])]).collect())
        };
        self.0.bounds.get_or_init(find).clone()
    }

    /// Negative inside and positive outside, and near the boundary about the distance to it. A seam between the
    /// operands of a union is inside. Infinite if the shape is empty.
    pub fn level(&self, x: &[f64]) -> f64 {
        let x = self.point(x);
        let Some(boundary) = self.whole_boundary() else { return f64::INFINITY };
        let bound = self.level_bound(x);
        let distance = boundary.distance(x).max(bound.abs());
        if self.holds(x, bound) { -distance } else { distance }
    }

    /// Whether `x` is in the shape, on its boundary, or within `margin` of it.
    pub fn contains(&self, x: &[f64], margin: f64) -> bool {
        let (bound, resolution) = (self.level_bound(self.point(x)), self.resolution());
        if bound > margin.max(0.0) + resolution || x.iter().take(self.dimension()).any(|x| x.is_nan()) {
            return false;
        }
        bound < margin.min(0.0) - resolution || self.level(x) <= margin + resolution
    }

    /// The boundary, or the part of it that also lies on the boundary of `part`. `None` if that has no length or area,
    /// or in 1D no point.
    pub fn boundary(&self, part: Option<&Shape>) -> Option<Boundary> {
        match part {
            None => self.whole_boundary().cloned(),
            Some(part) if part.dimension() == self.dimension() => Boundary::new(self, Some(part)),
            Some(_) => None,
        }
    }

    /// About `points` nodes inside the shape, or more if its detail needs them, with positive weights that sum to its
    /// volume. The rule is of high order, except that it converges slowly, the sum too, where a sphere is cut and
    /// where a 3D shape has more primitives in a row than about half the cube root of `points`.
    pub fn quadrature(&self, points: usize) -> Nodes {
        match self.whole_boundary().and_then(Boundary::outline) {
            Some(pieces) => crate::trapezoids::quadrature(pieces, self.resolution(), points),
            None => crate::chords::quadrature(self, points),
        }
    }

    fn new(tree: Tree, dimension: usize, hull: Hull, crossings: usize) -> Self {
        let (resolution, boundary, bounds) = (hull.resolution(), OnceLock::new(), OnceLock::new());
        Self(Arc::new(Node { tree, dimension, hull, resolution, crossings, boundary, bounds }))
    }

    fn leaf(primitive: Primitive) -> Result<Self, Error> {
        let dimension = primitive.dimension();
        let hull = check_width(primitive.hull(), dimension)?;
        Ok(Self::new(Tree::Leaf(primitive), dimension, hull, 0))
    }

    fn combine(&self, operation: Operation, other: &Self) -> Result<Self, Error> {
        let dimension = self.dimension();
        if dimension != other.dimension() {
            return Err(Error::Dimensions(dimension, other.dimension()));
        }
        let operands = [self.primitives(), other.primitives()];
        let limit = if dimension == 3 { MAX_SOLIDS } else { MAX_PRIMITIVES };
        at_most(operands[0].len() + operands[1].len(), limit, "primitives")?;
        let vertices = operands.iter().flatten().map(|p| if let Primitive::Polygon(v, _) = p { v.len() } else { 0 });
        at_most(vertices.sum(), MAX_VERTICES, "vertices")?;

        let hull = self.0.hull.join(other.0.hull);
        let resolution = hull.resolution();
        let [ours, theirs] = operands.map(|primitives| primitives.iter().flat_map(|p| p.curves()).collect::<Vec<_>>());
        let mut crossings = self.0.crossings + other.0.crossings;
        for curve in &ours {
            crossings += theirs.iter().map(|other| curve.crossings(other, resolution).len()).sum::<usize>();
            at_most(crossings, MAX_CROSSINGS, "crossings of edges")?;
        }
        Ok(Self::new(Tree::Branch(operation, self.clone(), other.clone()), dimension, hull, crossings))
    }

    fn point(&self, x: &[f64]) -> Point {
        point(&x[..x.len().min(self.dimension())])
    }

    fn whole_boundary(&self) -> Option<&Boundary> {
        self.0.boundary.get_or_init(|| Boundary::new(self, None)).as_ref()
    }

    pub(crate) fn resolution(&self) -> f64 {
        self.0.resolution
    }

    pub(crate) fn primitives(&self) -> Vec<&Primitive> {
        let (mut found, mut pending) = (vec![], vec![self]);
        while let Some(shape) = pending.pop() {
            match &shape.0.tree {
                Tree::Leaf(primitive) => found.push(primitive),
                Tree::Branch(_, a, b) => pending.extend([b, a]),
            }
        }
        found
    }

    /// Combines values of the primitives that are negative inside. With -1, 0 and 1 for inside, unknown and outside
    /// this is three-valued logic.
    pub(crate) fn fold(&self, value: &impl Fn(&Primitive) -> f64) -> f64 {
        match &self.0.tree {
            Tree::Leaf(primitive) => value(primitive),
            Tree::Branch(Operation::Union, a, b) => a.fold(value).min(b.fold(value)),
            Tree::Branch(Operation::Difference, a, b) => a.fold(value).max(-b.fold(value)),
            Tree::Branch(Operation::Intersection, a, b) => a.fold(value).max(b.fold(value)),
        }
    }

    /// Of the level's sign and at most its size, but also zero on seams and on edges that are cut away flush.
    pub(crate) fn level_bound(&self, x: Point) -> f64 {
        self.fold(&|primitive| primitive.level(x))
    }

    /// Whether x, whose `level_bound` is given, is inside. A seam is like the points next to it.
    pub(crate) fn holds(&self, x: Point, bound: f64) -> bool {
        if bound.abs() > self.resolution() {
            return bound < 0.0;
        }
        let directions = [[0.83, 0.47, 0.31], [-0.37, 0.79, -0.49], [-0.59, -0.43, 0.68]];
        let nearby = directions.map(|v| self.level_bound(step(x, 4.0 * self.resolution(), self.point(&v))));
        nearby.into_iter().fold(0.0, |clearest: f64, v| if v.abs() > clearest.abs() { v } else { clearest }) < 0.0
    }
}
