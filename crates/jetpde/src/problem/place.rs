//! Places: the parts of a domain that hold points.

use std::sync::Arc;

use jetpde_expr::Name;
use jetpde_geometry::{Boundary, Shape};

use super::domain::SLACK;
use super::fault::{Checked, Fault, Span};
use super::scope::Scope;
use super::{Coordinate, Experiment, Role, shapes};

/// How many points inside a shape, and on its boundary, stand for it in the search for one on a slice.
const PROBES: usize = 2000;

/// A part of the domain; the default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Coordinates, by index, and the values at which they are held.
    pub fixed: Vec<(usize, f64)>,
    /// The boundary in space, or a part of it. Only here do a statement's sides hold `Var::Normal`.
    pub boundary: bool,
    /// Which part, for `on NAME` and for the boundary of a shaped domain. Otherwise it is the sides of the box.
    pub surface: Option<Arc<Boundary>>,
    /// The shape of `in NAME`. It may reach beyond the domain.
    pub inside: Option<Shape>,
    /// The name after `on` or `in`, unless it is `boundary`. It takes no part in comparisons.
    pub name: Option<String>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        (&self.fixed, self.boundary, &self.surface, &self.inside)
            == (&other.fixed, other.boundary, &other.surface, &other.inside)
    }
}

impl Place {
    /// Whether it is a region, and no surface, that holds a point of an experiment's domain.
    pub(crate) fn fills(&self, experiment: &Experiment, space: &[usize], x: &[f64]) -> bool {
        self.fixed.is_empty()
            && !self.boundary
            && contains(self.inside.as_ref(), &experiment.bounds, space, |axis| x[axis], 0.0)
    }
}

impl Experiment {
    /// Whether a point with all its coordinates lies in the shape, or within 1e-6 of the shape's size from it. `space`
    /// is [`Problem::space`](super::Problem::space). Without a shape it always does: `bounds` is not looked at.
    pub fn contains(&self, space: &[usize], x: &[f64]) -> bool {
        contains(self.shape.as_ref(), &self.bounds, space, |axis| x[axis], SLACK)
    }
}

/// Whether a point is in a domain's shape, if it has one, with a margin of `slack` times its size.
pub(super) fn contains(
    shape: Option<&Shape>,
    bounds: &[[f64; 2]],
    space: &[usize],
    x: impl Fn(usize) -> f64,
    slack: f64,
) -> bool {
    shape.is_none_or(|shape| {
        let size = space.iter().map(|&axis| bounds[axis][1] - bounds[axis][0]).fold(0.0, f64::max);
        let x: Vec<f64> = space.iter().map(|&axis| x(axis)).collect();
        x.iter().all(|x| x.is_finite()) && shape.contains(&x, slack * size)
    })
}

pub(super) fn has_sides(coordinate: &Coordinate) -> bool {
    coordinate.role == Role::Space && !coordinate.periodic
}

fn empty(span: &Span, why: &str) -> Fault {
    Fault::new(span, format!("this place holds no points: {why}"))
}

/// The domain in space as a shape. A box reaches `overhang` times its size past its periodic sides.
pub(super) fn domain(scope: &Scope, overhang: f64) -> Option<Shape> {
    let range = |axis: usize| {
        let [low, high] = *scope.bounds.get(axis)?;
        let extra = if scope.coordinates[axis].periodic { overhang * (high - low) } else { 0.0 };
        Some([low - extra, high + extra])
    };
    scope.shape.clone().or_else(|| match scope.space().into_iter().map(range).collect::<Option<Vec<_>>>()?[..] {
        [[a, b]] => Shape::interval(a, b).ok(),
        [x, y] => Shape::rectangle([x[0], y[0]], [x[1], y[1]]).ok(),
        [x, y, z] => Shape::cuboid([x[0], y[0], z[0]], [x[1], y[1], z[1]]).ok(),
        _ => None,
    })
}

/// `on boundary` and `on NAME`. The span of a fault is the name's own.
pub(super) fn on(name: &Name, scope: &Scope) -> Checked<Place> {
    let part = (name.text != "boundary").then(|| shapes::named(name, scope)).transpose()?;
    if !scope.coordinates.iter().any(has_sides) {
        return Err(empty(&name.span, "there is no boundary")
            .help("time and periodic coordinates have none; name a place with `at`, as in `at t = 0`"));
    }
    if part.is_none() && scope.shape.is_none() {
        return Ok(Place { boundary: true, ..Place::default() });
    }
    // The overhang moves the periodic sides, which are no boundary, off any side of `part`.
    let Some(surface) = domain(scope, SLACK).and_then(|domain| domain.boundary(part)) else {
        return Err(empty(&name.span, &format!("no part of the domain's boundary belongs to `{}`", name.text))
            .help(format!("build the domain's `shape` from it, or write `in {}` for its inside", name.text)));
    };
    let name = part.map(|_| name.text.clone());
    Ok(Place { boundary: true, surface: Some(Arc::new(surface)), name, ..Place::default() })
}

/// `in NAME`. The span of a fault is the name's own.
pub(super) fn inside(name: &Name, scope: &Scope) -> Checked<Place> {
    let shape = shapes::named(name, scope)?;
    // Shapes that are too intricate to intersect are given the benefit of the doubt.
    if domain(scope, 0.0).is_some_and(|domain| domain.intersection(shape).is_ok_and(|both| both.bounds().is_none())) {
        return Err(empty(&name.span, &format!("`{}` lies outside the domain", name.text))
            .help(format!("for the edge of a hole, write `on {}`", name.text)));
    }
    Ok(Place { inside: Some(shape.clone()), name: Some(name.text.clone()), ..Place::default() })
}

/// `at x = 0, y = 1`, with each value inside its range. A slice must meet the shape in more than a point of contact.
pub(super) fn at(fixed: Vec<(usize, f64)>, span: &Span, scope: &Scope) -> Checked<Place> {
    let space = scope.space();
    let held = |axis: usize| fixed.iter().find(|(index, _)| *index == axis).map(|(_, value)| *value);
    if let Some(shape) = scope.shape.as_ref().filter(|_| space.iter().any(|&axis| held(axis).is_some())) {
        let slack = if space.iter().all(|&axis| held(axis).is_some()) { SLACK } else { 1e-12 };
        // Points of the shape are moved onto the slice. Those of the boundary find the thin parts.
        let meets = |x: Vec<Vec<f64>>| {
            (0..x[0].len()).any(|row| {
                let moved = |axis| held(axis).unwrap_or_else(|| x[space.partition_point(|&other| other < axis)][row]);
                contains(Some(shape), &scope.bounds, &space, moved, slack)
            })
        };
        if !meets(shape.quadrature(PROBES).x) && !shape.boundary(None).is_some_and(|b| meets(b.quadrature(PROBES).x)) {
            return Err(empty(span, "it lies outside the domain's shape, or only touches it")
                .help("choose values in the shape; for a curved side, write `on NAME` or `on boundary where ...`"));
        }
    }
    Ok(Place { fixed, ..Place::default() })
}
