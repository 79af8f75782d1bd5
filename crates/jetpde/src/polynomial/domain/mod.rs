//! The domain in the axes of the mesh: what lies at a point, and where that changes along a line.

mod quadrature;

use std::array::from_fn;

use jetpde_expr::{Expr, Var};
use jetpde_geometry::{Facet, gauss};

use super::form::{Form, Setting};
use crate::engine::Program;
use crate::function::landmarks::axes_of;
use crate::problem::Switch;
use crate::solution::frames::width;
use crate::solution::legendre::{Frame, Point, filled};
use crate::solution::{Material, Territory};
pub(crate) use quadrature::{Node, Piece};

/// Surfaces that are closer than this share of a box, or than the second of the domain, count as one.
const NEAR: [f64; 2] = [1e-9, 1e-11];
/// The intervals of a line at whose ends the sign of a level is read, and the halvings of one in which it changes.
const SAMPLES: usize = 12;
const HALVINGS: usize = 48;
/// The most nodes of a Gauss rule.
const MOST_NODES: usize = 32;

/// The material at a point. `None` outside.
pub(crate) type Label = Option<Material>;

pub(crate) struct Domain<'a> {
    setting: &'a Setting<'a>,
    territory: &'a Territory,
    pub axes: usize,
    pub bounds: Frame,
    pub periodic: [bool; 4],
    /// Of the shape, and of those that divide it.
    pub facets: Vec<Facet>,
    pub corners: Vec<Point>,
    /// The other curved jumps: for each, its level, and that level's gradient.
    levels: Vec<[Program; 2]>,
    /// By the number of nodes.
    rules: Vec<Vec<(f64, f64)>>,
}

/// Where a line crosses a surface.
#[derive(Clone, Copy)]
struct Crossing {
    at: f64,
    /// A facet, or past those a level.
    surface: usize,
    normal: Point,
}

impl<'a> Domain<'a> {
    pub fn new(form: &'a Form) -> Domain<'a> {
        let (setting, experiment) = (&form.setting, form.experiment());
        let (mut shapes, mut levels) = (Vec::from_iter(&experiment.shape), Vec::new());
        for switch in &experiment.switches {
            match switch {
                Switch::Shape(shape) => shapes.push(shape),
                Switch::Level(level) if axes_of(level).len() > 1 => {
                    let gradient: Vec<Expr> =
                        setting.axes.iter().map(|&axis| level.derivative(Var::Coordinate(axis))).collect();
                    levels.push([setting.compile(std::slice::from_ref(level)), setting.compile(&gradient)]);
                }
                Switch::Level(_) => {}
            }
        }
        Domain {
            setting,
            territory: &setting.solution.territories[setting.experiment],
            axes: form.axes(),
            bounds: filled(setting.axes.iter().map(|&axis| experiment.bounds[axis])),
            periodic: filled(setting.axes.iter().map(|&axis| form.problem.coordinates[axis].periodic)),
            facets: shapes.iter().flat_map(|shape| shape.facets()).collect(),
            corners: shapes.iter().flat_map(|shape| shape.corners()).map(filled).collect(),
            levels,
            rules: (0..=MOST_NODES).map(|count| if count > 0 { gauss(count) } else { Vec::new() }).collect(),
        }
    }

    /// The values along an axis at which the equations jump.
    pub fn cuts(&self, axis: usize) -> &'a [f64] {
        &self.territory.cuts[self.setting.axes[axis]]
    }

    /// A distance along an axis that is negligible in a box, and yet more than rounding.
    pub fn hair(&self, frame: &Frame, axis: usize) -> f64 {
        let size = match self.facets.is_empty() {
            true => width(&self.bounds, axis),
            false => (0..self.axes).map(|axis| width(&self.bounds, axis)).fold(0.0, f64::max),
        };
        (NEAR[0] * width(frame, axis)).max(NEAR[1] * size + 10.0 * self.territory.step(self.setting.axes[axis]))
    }

    /// That of its box.
    pub fn volume(&self) -> f64 {
        (0..self.axes).map(|axis| width(&self.bounds, axis)).product()
    }

    /// The share of the domain's box that a box takes up.
    pub fn share(&self, frame: &Frame) -> f64 {
        (0..self.axes).map(|axis| width(frame, axis) / width(&self.bounds, axis)).product()
    }

    fn labels(&self, mut x: Vec<Point>) -> Vec<Label> {
        for axis in (0..self.axes).filter(|&axis| self.periodic[axis]) {
            let wrap = |x: f64| self.setting.solution.wrap(self.setting.experiment, self.setting.axes[axis], x);
            x.iter_mut().for_each(|x| x[axis] = wrap(x[axis]));
        }
        let materials = match self.territory.curves() {
            0 => vec![0; x.len()],
            _ => self.territory.materials(&self.setting.points(x.iter().copied()).x),
        };
        let is_inside = |x: &Point| {
            x.iter().zip(self.bounds).all(|(x, [low, high])| (low..=high).contains(x))
                && self.territory.shape.as_ref().is_none_or(|shape| shape.contains(x, 0.0))
        };
        x.iter().zip(materials).map(|(x, material)| is_inside(x).then_some(material)).collect()
    }

    /// Where each of the lines through some points along an axis crosses these facets or any level, within a range.
    fn crossings(&self, facets: &[usize], lines: &[Point], axis: usize, [low, high]: [f64; 2]) -> Vec<Vec<Crossing>> {
        let of_line = |x: &Point| {
            let of_facet = |&surface: &usize| {
                self.facets[surface].crossings(x, axis).map(move |(at, normal)| Crossing {
                    at,
                    surface,
                    normal: filled(normal),
                })
            };
            facets.iter().flat_map(of_facet).filter(|own| low < own.at && own.at < high).collect()
        };
        let mut found: Vec<Vec<Crossing>> = lines.iter().map(of_line).collect();
        for (index, [level, gradient]) in self.levels.iter().enumerate() {
            let evaluate = |program: &Program, places: &[(usize, f64)]| {
                let place = |&(line, at): &(usize, f64)| from_fn(|k| if k == axis { at } else { lines[line][k] });
                self.setting.evaluate(program, &self.setting.points(places.iter().map(place)))
            };
            let step = (high - low) / SAMPLES as f64;
            let samples: Vec<_> =
                (0..lines.len()).flat_map(|line| (0..=SAMPLES).map(move |k| (line, low + k as f64 * step))).collect();
            let values = evaluate(level, &samples).swap_remove(0);
            let changes = |&k: &usize| samples[k - 1].0 == samples[k].0 && (values[k - 1] < 0.0) != (values[k] < 0.0);
            let (mut places, was_negative): (Vec<_>, Vec<_>) = (1..samples.len())
                .filter(changes)
                .map(|k| ((samples[k].0, samples[k].1 - step / 2.0), values[k - 1] < 0.0))
                .unzip();
            for halving in (2..HALVINGS as i32).take_while(|_| !was_negative.is_empty()) {
                let (values, length) = (evaluate(level, &places).swap_remove(0), step * 0.5f64.powi(halving));
                for ((place, value), &was_negative) in places.iter_mut().zip(values).zip(&was_negative) {
                    place.1 += if (value < 0.0) == was_negative { length } else { -length };
                }
            }
            let gradient = evaluate(gradient, &places);
            for (row, (line, at)) in places.into_iter().enumerate() {
                let length = gradient.iter().map(|slope| slope[row].powi(2)).sum::<f64>().sqrt();
                let normal = filled(gradient.iter().map(|slope| slope[row] / length));
                found[line].push(Crossing { at, surface: self.facets.len() + index, normal });
            }
        }
        found
    }
}
