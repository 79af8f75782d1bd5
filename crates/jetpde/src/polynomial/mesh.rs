//! The boxes that cover the domain, each with a degree, and how they are divided.

use std::array::from_fn;
use std::sync::Arc;

use jetpde_geometry::Boundary;
use rayon::prelude::*;

use super::domain::Domain;
use super::form::{Form, Site};
use crate::function::landmarks::Pulse;
use crate::sampling::pulses::bounds_of;
use crate::solution::frames::{FrameTree, centre, width, widths_of};
use crate::solution::legendre::{Frame, Point, filled};

/// A box is divided at a corner of the domain that lies at least this share of its width from its sides, and else in the middle.
const OFF_CENTRE: f64 = 0.25;
/// A shape with up to so many corners gets each as a corner of boxes from the start. More are taken to sample a curve.
const MOST_CORNERS: usize = 64;
/// The same for the jumps of the conditions along one axis, and for the rough rows of tables along a single one.
const MOST_CUTS: [usize; 2] = [64, 2000];
/// With at most so many ends and cuts along each axis of a plane, no first box has two corners that may be singular.
const FEW_PLANES: usize = 8;
/// For one to three axes: how many times longer than the next a box may be along their face.
const MOST_RATIO: [f64; 3] = [1.0, 3.0, 4.5];
/// No box is thinner than so many [hairs](Domain::hair).
const THINNEST: f64 = 1e3;
/// A box that a round surface passes through is at most so many of its radii wide.
const RADII: f64 = 1.5;
/// A box that a pulse reaches into is at most this share of the pulse wide.
const PULSE_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub bounds: Frame,
    pub degree: usize,
    /// Whether it is the innermost of layers around a corner.
    pub is_graded: bool,
}

pub(crate) struct Mesher<'a> {
    pub domain: &'a Domain<'a>,
    /// Along each axis, the ends and the values that no box spans, in order.
    planes: Vec<Vec<f64>>,
    /// For each pulse: its box, the widest that a box there may be, and the surface of its condition, off which it does not count.
    pulses: Vec<(Frame, Point, Option<Arc<Boundary>>)>,
}

impl<'a> Mesher<'a> {
    pub fn new(form: &Form, domain: &'a Domain) -> Mesher<'a> {
        let (setting, experiment) = (&form.setting, form.experiment());
        let mut planes: Vec<Vec<f64>> = (0..domain.axes).map(|axis| domain.cuts(axis).to_vec()).collect();
        for condition in &form.conditions {
            if let Site::Plane(axis, value) = condition.site {
                planes[axis].push(value);
            }
        }
        let mut pulses = Vec::new();
        for statement in experiment.statements() {
            let bounds = bounds_of(statement, &experiment.bounds);
            let parts: Vec<_> = statement
                .filter
                .iter()
                .cloned()
                .chain([setting.solution.with_numbers(&statement.residual())])
                .collect();
            let landmarks = setting.solution.landmarks(&parts, &bounds);
            for (planes, &axis) in planes.iter_mut().zip(&setting.axes) {
                let is_single = domain.axes == 1;
                let found = [&landmarks.jumps[axis][..], if is_single { &landmarks.rows[axis] } else { &[] }].concat();
                planes.extend(found.iter().filter(|_| found.len() <= MOST_CUTS[usize::from(is_single)]));
            }
            let surface = statement.place.surface.clone().filter(|_| setting.axes == form.problem.space());
            let limits = landmarks.pulses.iter().filter_map(|pulse| limit(pulse, &setting.axes));
            pulses.extend(limits.map(|(frame, widest)| (frame, widest, surface.clone())));
        }
        for (axis, planes) in planes.iter_mut().enumerate() {
            let ([low, high], thinnest) = (domain.bounds[axis], THINNEST * domain.hair(&Frame::default(), axis));
            planes.retain(|&x| low + thinnest < x && x < high - thinnest);
            planes.extend([low, high]);
            planes.sort_by(f64::total_cmp);
            planes.dedup_by(|later, earlier| *later - *earlier < thinnest);
        }
        Mesher { domain, planes, pulses }
    }

    /// The coarsest mesh that follows the jumps and the corners, and sees every hole and pulse.
    pub fn first(&self, degree: usize) -> Vec<Block> {
        let mut open = vec![Block { bounds: self.domain.bounds, degree, is_graded: false }];
        for (axis, planes) in self.planes.iter().enumerate() {
            open = open
                .iter()
                .flat_map(|block| planes.windows(2).map(|ends| block.with(axis, [ends[0], ends[1]])))
                .collect();
        }
        let mut blocks = Vec::new();
        while let Some(block) = open.pop() {
            let axes: Vec<usize> =
                (0..self.domain.axes).filter(|&axis| self.is_too_wide(&block.bounds, axis)).collect();
            let parts = self.divide(block, &axes);
            if parts.len() > 1 { open.extend(parts) } else { blocks.push(block) }
        }
        self.balance(blocks)
    }

    /// Halves blocks until none is much longer along a face than the one beyond it. It could not follow what those resolve.
    pub fn balance(&self, mut blocks: Vec<Block>) -> Vec<Block> {
        let axes = self.domain.axes;
        loop {
            let (tree, count) = (FrameTree::new(blocks.iter().map(|block| block.bounds)), blocks.len());
            let balanced = |block: &Block| {
                let mut long = Vec::new();
                tree.touching(&block.bounds, &mut |other| {
                    let Some(across) = block.shared_face(&blocks[other], axes) else { return };
                    let is_long = |axis: &usize| {
                        width(&block.bounds, *axis) > MOST_RATIO[axes - 1] * width(&blocks[other].bounds, *axis)
                    };
                    long.extend((0..axes).filter(|&axis| axis != across).filter(is_long));
                });
                long.sort_unstable();
                long.dedup();
                let is_used = long.is_empty() || self.domain.is_cut(&block.bounds).is_some();
                if is_used { self.divide(*block, &long) } else { vec![*block] }
            };
            blocks = blocks.par_iter().flat_map_iter(balanced).collect();
            if blocks.len() == count {
                return blocks;
            }
        }
    }

    fn is_too_wide(&self, bounds: &Frame, axis: usize) -> bool {
        let (domain, wide) = (self.domain, width(bounds, axis));
        let inner: Frame = from_fn(|k| {
            if k < domain.axes {
                [bounds[k][0] + domain.hair(bounds, k), bounds[k][1] - domain.hair(bounds, k)]
            } else {
                [0.0; 2]
            }
        });
        let overlaps = |other: &Frame| bounds.iter().zip(other).all(|(a, b)| a[0] <= b[1] && b[0] <= a[1]);
        let facets = || domain.facets.iter().filter(|facet| facet.meets(&inner[..domain.axes]));
        let radius = 0.5 * widths_of(bounds).into_iter().fold(0.0, f64::hypot);
        let is_near = |surface: &Arc<Boundary>| surface.contains(&centre(bounds)[..domain.axes], radius);
        let is_long = || (0..domain.axes).any(|other| wide > 2.0 * width(bounds, other));
        wide == width(&domain.bounds, axis)
            || (domain.axes == 2
                && self.planes.iter().all(|planes| planes.len() <= FEW_PLANES)
                && self.singular_corners(bounds).len() > 1
                && domain.is_cut(bounds).is_some())
            || (domain.corners.len() <= MOST_CORNERS && self.corners_within(bounds, axis).next().is_some())
            || facets().any(|facet| wide > RADII * facet.radius() || (facet.radius().is_finite() && is_long()))
            || self.pulses.iter().any(|(frame, widest, surface)| {
                wide > widest[axis] && overlaps(frame) && surface.as_ref().is_none_or(is_near)
            })
    }

    /// Along an axis, the corners of the domain that lie in a box and between its sides.
    fn corners_within(&self, bounds: &Frame, axis: usize) -> impl Iterator<Item = f64> {
        let near = move |k: usize| self.domain.hair(bounds, k);
        let is_in = move |x: &&Point| {
            (0..self.domain.axes).all(|k| bounds[k][0] - near(k) < x[k] && x[k] < bounds[k][1] + near(k))
        };
        let values = self.domain.corners.iter().filter(is_in).map(move |x| x[axis]);
        values.filter(move |&x| bounds[axis][0] + near(axis) < x && x < bounds[axis][1] - near(axis))
    }

    pub fn can_halve(&self, block: &Block, axis: usize) -> bool {
        width(&block.bounds, axis) > 2.0 * THINNEST * self.domain.hair(&block.bounds, axis)
    }

    fn halves(&self, block: &Block, axis: usize) -> [Block; 2] {
        let [low, high] = block.bounds[axis];
        let off = |x: &f64| (x - low.midpoint(high)).abs() / (high - low);
        let corner = self.corners_within(&block.bounds, axis).min_by(|a, b| off(a).total_cmp(&off(b)));
        let at = corner.filter(|x| off(x) <= 0.5 - OFF_CENTRE).unwrap_or(low.midpoint(high));
        [block.with(axis, [low, at]), block.with(axis, [at, high])]
    }

    /// The parts of a block that is halved along those of these axes that allow it.
    pub fn divide(&self, block: Block, axes: &[usize]) -> Vec<Block> {
        let axes = axes.iter().filter(|&&axis| self.can_halve(&block, axis));
        axes.fold(vec![block], |parts, &axis| parts.iter().flat_map(|part| self.halves(part, axis)).collect())
    }

    /// The corners of a box at which a solution may be singular: those of the domain, and where its jumps meet its sides or each other.
    pub fn singular_corners(&self, bounds: &Frame) -> Vec<Point> {
        let axes = 0..self.domain.axes;
        let is_singular = |x: &Point| {
            let is_near =
                |corner: &Point| axes.clone().all(|k| (corner[k] - x[k]).abs() <= self.domain.hair(bounds, k));
            axes.clone().all(|k| self.planes[k].contains(&x[k])) || self.domain.corners.iter().any(is_near)
        };
        (0..1 << axes.end).map(|bits| from_fn(|k| bounds[k][bits >> k & 1])).filter(is_singular).collect()
    }
}

impl Block {
    fn with(mut self, axis: usize, range: [f64; 2]) -> Block {
        self.bounds[axis] = range;
        self
    }

    pub fn of_degree(self, degree: usize) -> Block {
        Block { bounds: self.bounds, degree, is_graded: false }
    }

    /// The axis across which it shares a face with another that it touches.
    pub fn shared_face(&self, other: &Block, axes: usize) -> Option<usize> {
        let mut met =
            (0..axes).filter(|&k| self.bounds[k][0] == other.bounds[k][1] || self.bounds[k][1] == other.bounds[k][0]);
        met.next().filter(|_| met.next().is_none())
    }

    pub fn holds(&self, x: &Point) -> bool {
        self.bounds.iter().zip(x).all(|([low, high], x)| low <= x && x <= high)
    }
}

/// The box of a pulse and the widest blocks that see it, if it is short along one of these coordinates.
fn limit(pulse: &Pulse, axes: &[usize]) -> Option<(Frame, Point)> {
    let frame: Frame = filled(axes.iter().map(|&axis| pulse.bounds[axis]));
    let is_short = |axis: usize| pulse.shares[axes[axis]] < 1.0;
    let widest =
        (0..axes.len()).map(|axis| if is_short(axis) { PULSE_SHARE * width(&frame, axis) } else { f64::INFINITY });
    (0..axes.len()).any(is_short).then(|| (frame, filled(widest)))
}
