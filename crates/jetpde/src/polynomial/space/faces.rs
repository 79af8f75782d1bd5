//! The rows that join cells to each other, and those of the conditions.

use std::array::from_fn;
use std::sync::Arc;

use rayon::prelude::*;

use super::measure::Measure;
use super::{Cell, EXTRA_NODES};
use crate::error::Result;
use crate::points::Points;
use crate::polynomial::domain::{Domain, Label, Node, Piece};
use crate::polynomial::form::{Condition, Form, Regime, Rule, Site};
use crate::polynomial::mesh::Block;
use crate::problem::{Role, Statement};
use crate::solution::frames::{FrameTree, centre, distance, width, widths_of};
use crate::solution::legendre::{AXES, Factors, Frame, Point, reference};

/// A coefficient that jumps is read this share of a [hair](Domain::hair) to each side of the jump.
const NUDGE: f64 = 0.01;

/// Rows at some points: of a condition on one cell, or of the jump between two.
pub(crate) struct Face<'a> {
    pub sides: Vec<Side<'a>>,
    pub measure: Measure,
    /// That of a condition.
    pub statement: Option<&'a Statement>,
    /// Whether it has rows that the equations may leave no room for.
    pub is_surplus: bool,
}

pub(crate) struct Side<'a> {
    pub cell: usize,
    rule: Source<'a>,
    pub points: Points,
    pub factors: Factors,
}

enum Source<'a> {
    Condition(&'a Rule),
    /// With the axis that is crossed, and whether the coefficients may jump.
    Interface(Arc<Regime>, usize, bool),
}

impl Source<'_> {
    fn rule(&self) -> &Rule {
        match self {
            Source::Condition(rule) => rule,
            Source::Interface(regime, across, true) => &regime.fluxes[*across],
            Source::Interface(regime, across, false) => &regime.derivatives[*across],
        }
    }
}

impl Face<'_> {
    /// Those on its two sides, or twice the one that it has.
    pub fn cells(&self) -> [usize; 2] {
        [self.sides[0].cell, self.sides[self.sides.len() - 1].cell]
    }
}

impl Side<'_> {
    pub fn rule(&self) -> &Rule {
        self.rule.rule()
    }
}

/// How much the rows of a block count: (h/H)ᵈ⁻¹, which makes their sum an integral over the surfaces.
pub(crate) fn importance(domain: &Domain, bounds: &Frame) -> f64 {
    domain.share(bounds).powf(1.0 - 1.0 / domain.axes as f64)
}

struct Builder<'a, 'b> {
    form: &'a Form<'a>,
    domain: &'b Domain<'b>,
    blocks: &'b [Block],
    cells: &'b [Cell],
    tree: FrameTree,
}

/// `sheets` has the surfaces within each block.
pub(super) fn all<'a>(
    form: &'a Form<'a>,
    domain: &Domain,
    blocks: &[Block],
    cells: &[Cell],
    sheets: Vec<Vec<Piece>>,
) -> Result<Vec<Face<'a>>> {
    let builder =
        Builder { form, domain, blocks, cells, tree: FrameTree::new(blocks.iter().map(|block| block.bounds)) };
    let of_block = |(block, sheets): (usize, Vec<Piece>)| {
        let mut faces = Vec::new();
        for sheet in sheets {
            builder.add(&mut faces, [Some(block); 2], sheet, domain.axes)?;
        }
        for axis in 0..domain.axes {
            for (pair, face) in builder.neighbours(block, axis) {
                let finer = builder.finer(pair);
                let degree = pair.iter().flatten().map(|&block| blocks[block].degree).max().unwrap_or(0);
                for piece in domain.face(face, &finer, degree + EXTRA_NODES - usize::from(domain.axes > 2)) {
                    builder.add(&mut faces, pair, piece, axis)?;
                }
            }
        }
        Ok(faces)
    };
    let faces: Vec<Vec<Face>> = sheets.into_par_iter().enumerate().map(of_block).collect::<Result<_>>()?;
    Ok(faces.into_iter().flatten().chain(builder.at_points()).collect())
}

impl<'a> Builder<'a, '_> {
    /// The faces on a block's upper side, and on its lower if nothing lies below: each with the blocks below and above.
    fn neighbours(&self, block: usize, axis: usize) -> Vec<([Option<usize>; 2], Frame)> {
        let (bounds, [first, last]) = (self.blocks[block].bounds, self.domain.bounds[axis]);
        let at = |bounds: Frame, value: f64| from_fn(|k| if k == axis { [value; 2] } else { bounds[k] });
        let ([low, high], mut found) = (bounds[axis], Vec::new());
        if low == first && !self.domain.periodic[axis] {
            found.push(([None, Some(block)], at(bounds, low)));
        }
        if high == last && !self.domain.periodic[axis] {
            found.push(([Some(block), None], at(bounds, high)));
            return found;
        }
        let beyond = if high == last { first } else { high };
        self.tree.touching(&at(bounds, beyond), &mut |other| {
            let theirs = self.blocks[other].bounds;
            let shared: Frame = from_fn(|k| [bounds[k][0].max(theirs[k][0]), bounds[k][1].min(theirs[k][1])]);
            let is_wide = |k: usize| {
                k == axis || width(&shared, k) > 4.0 * self.domain.hair(&bounds, k).max(self.domain.hair(&theirs, k))
            };
            if theirs[axis][0] == beyond && (0..self.domain.axes).all(is_wide) {
                found.push(([Some(block), Some(other)], at(shared, high)));
            }
        });
        found
    }

    fn finer(&self, pair: [Option<usize>; 2]) -> Frame {
        let bounds = pair.into_iter().flatten().map(|block| self.blocks[block].bounds);
        bounds.min_by(|a, b| self.domain.share(a).total_cmp(&self.domain.share(b))).expect("a face has a block")
    }

    fn cell(&self, block: Option<usize>, label: Label) -> Option<usize> {
        let first = self.cells.partition_point(|cell| Some(cell.block) < block);
        (first..self.cells.len())
            .take_while(|&k| Some(self.cells[k].block) == block)
            .find(|&k| Some(self.cells[k].material) == label)
    }

    /// Adds the rows on a piece of surface between two blocks, which lies `across` an axis or else is curved.
    fn add(&self, faces: &mut Vec<Face<'a>>, pair: [Option<usize>; 2], piece: Piece, across: usize) -> Result<()> {
        let Piece { labels, mut nodes, .. } = piece;
        let (bounds, cells) = (self.finer(pair), [0, 1].map(|side| self.cell(pair[side], labels[side])));
        match cells {
            _ if nodes.is_empty() => {}
            [Some(near), Some(far)] => {
                // Across a period, the far side lies at the other end.
                let mut beyond = nodes.clone();
                let far_bounds = self.blocks[self.cells[far].block].bounds;
                beyond
                    .iter_mut()
                    .filter(|_| across < self.domain.axes)
                    .for_each(|node| node.x[across] = far_bounds[across][0]);
                faces.extend(self.interface(&bounds, [(near, &nodes), (far, &beyond)], across)?);
                for condition in
                    self.form.conditions.iter().filter(|own| matches!(own.site, Site::Plane(axis, _) if axis == across))
                {
                    let face = self
                        .condition(condition, near, &bounds, &nodes)
                        .or_else(|| self.condition(condition, far, &bounds, &beyond));
                    faces.extend(face.map(|face| Face { is_surplus: true, ..face }));
                }
            }
            [Some(cell), None] | [None, Some(cell)] if labels.contains(&None) => {
                let outward = if cells[0].is_some() { 1.0 } else { -1.0 };
                nodes.iter_mut().for_each(|node| node.normal = node.normal.map(|n| outward * n));
                let is_wall = self
                    .form
                    .setting
                    .axes
                    .get(across)
                    .is_none_or(|&own| self.form.problem.coordinates[own].role == Role::Space);
                let conditions =
                    self.form.conditions.iter().filter(|condition| is_wall || condition.site != Site::Boundary);
                let own: Vec<Face> =
                    conditions.filter_map(|condition| self.condition(condition, cell, &bounds, &nodes)).collect();
                // A side takes half of what joins two cells.
                let room = self.cells[cell].regime.derivatives[across].rows().div_ceil(2) * nodes.len();
                let is_surplus =
                    own.iter().map(|face| face.measure.roots.len() * face.sides[0].rule().rows()).sum::<usize>() > room;
                faces.extend(own.into_iter().map(|face| Face { is_surplus, ..face }));
            }
            // A speck of the domain that no line has met.
            _ => {}
        }
        Ok(())
    }

    fn interface(&self, bounds: &Frame, sides: [(usize, &[Node]); 2], across: usize) -> Result<Option<Face<'a>>> {
        let ([near, far], [at, beyond]) = (sides.map(|side| &self.cells[side.0]), sides.map(|side| side.1[0].x));
        let is_cut = |cut: &f64| (cut - at[across]).abs() <= self.domain.hair(bounds, across);
        let may_jump = near.material != far.material || at != beyond || self.domain.cuts(across).iter().any(is_cut);
        let with_fluxes = may_jump && self.form.has_jumps();
        let side = |(cell, nodes): (usize, &[Node]), sign: f64| {
            let nudge =
                |node: &Node| Node { x: from_fn(|k| node.x[k] + sign * node.normal[k] * self.nudge(k)), ..*node };
            let nudged: Vec<Node> = nodes.iter().map(nudge).collect();
            self.side(cell, Source::Interface(self.cells[cell].regime.clone(), across, with_fluxes), nodes, &nudged)
        };
        let face = self.face(bounds, sides[0].1, vec![side(sides[0], -1.0), side(sides[1], 1.0)], None);
        match [0, 1].map(|side| face.sides[side].rule().rows()) {
            [near, far] if near != far => {
                Err(self.form.refusal("cannot join regions whose equations have different orders"))
            }
            [rows, _] => Ok((rows > 0).then_some(face)),
        }
    }

    fn nudge(&self, axis: usize) -> f64 {
        if axis < self.domain.axes {
            NUDGE * self.domain.hair(&Frame::default(), axis) + 4.0 * f64::EPSILON * self.domain.bounds[axis][0].abs()
        } else {
            0.0
        }
    }

    /// The rows of a condition at those of some nodes where it holds.
    fn condition(&self, condition: &'a Condition, cell: usize, bounds: &Frame, nodes: &[Node]) -> Option<Face<'a>> {
        let (setting, place) = (&self.form.setting, &condition.statement.place);
        let margin = |axis: usize| 4.0 * self.domain.hair(bounds, axis);
        let widest = (0..self.domain.axes).map(margin).fold(0.0, f64::max);
        let is_there = |node: &&Node| match (condition.site, place.surface.as_ref().filter(|_| place.name.is_some())) {
            (Site::Boundary, surface) => {
                surface.is_none_or(|surface| surface.contains(&node.x[..self.domain.axes], widest))
            }
            (Site::Plane(axis, value), _) => {
                (node.x[axis] - value).abs() <= margin(axis) && node.normal[axis].abs() > 0.5
            }
            (Site::Point(_), _) => node.normal == Point::default(),
        };
        let mut nodes: Vec<Node> = nodes.iter().filter(is_there).copied().collect();
        if let Some(filter) = condition.filter.as_ref().filter(|_| !nodes.is_empty()) {
            let mut passes = setting.evaluate(filter, &self.points(&nodes)).swap_remove(0).into_iter();
            nodes.retain(|_| passes.next() != Some(0.0));
        }
        let side = || self.side(cell, Source::Condition(&condition.rule), &nodes, &nodes);
        (!nodes.is_empty()).then(|| self.face(bounds, &nodes, vec![side()], Some(condition.statement)))
    }

    /// The conditions at single points. A field whose level is free is zero at a node of the largest cell.
    fn at_points(&self) -> Vec<Face<'a>> {
        let bounds = |cell: usize| self.blocks[self.cells[cell].block].bounds;
        let mut faces = Vec::new();
        for condition in &self.form.conditions {
            let Site::Point(x) = condition.site else { continue };
            let nearest = (0..self.cells.len())
                .min_by(|&a, &b| distance(&self.cells[a].frame, &x).total_cmp(&distance(&self.cells[b].frame, &x)));
            faces.extend(
                nearest
                    .and_then(|cell| self.condition(condition, cell, &bounds(cell), &[Node { x, ..Node::default() }])),
            );
        }
        let largest = (0..self.cells.len()).max_by(|&a, &b| self.cells[a].volume.total_cmp(&self.cells[b].volume));
        for ((_, rule), cell) in self.form.gauges.iter().zip(largest.into_iter().cycle()) {
            let (points, mut x) = (&self.cells[cell].points, centre(&self.cells[cell].frame));
            self.form
                .setting
                .axes
                .iter()
                .enumerate()
                .for_each(|(axis, &own)| x[axis] = points.x[own][points.len() / 3]);
            let nodes = [Node { x, ..Node::default() }];
            faces.push(self.face(
                &bounds(cell),
                &nodes,
                vec![self.side(cell, Source::Condition(rule), &nodes, &nodes)],
                None,
            ));
        }
        // A point fixes the level of a pressure. Any other field has a flux, which may leak there.
        for face in &mut faces {
            let Side { cell, rule, .. } = &face.sides[0];
            face.is_surplus =
                rule.rule().inputs.iter().any(|input| self.cells[*cell].regime.field_drops[input.field] == 0);
        }
        faces
    }

    fn points(&self, nodes: &[Node]) -> Points {
        let setting = &self.form.setting;
        Points {
            normal: setting.columns(nodes.iter().map(|node| node.normal), 0.0),
            ..setting.points(nodes.iter().map(|node| node.x))
        }
    }

    /// With the fields at some nodes, and all else at others next to them.
    fn side(&self, cell: usize, rule: Source<'a>, nodes: &[Node], nudged: &[Node]) -> Side<'a> {
        let own = &self.cells[cell];
        let z: Vec<Point> = nodes.iter().map(|node| reference(&own.frame, &node.x)).collect();
        let factors = Factors::new(self.domain.axes, &z, [own.basis.degree as u8; AXES], rule.rule().orders());
        Side { cell, rule, points: self.points(nudged), factors }
    }

    fn face(&self, bounds: &Frame, nodes: &[Node], sides: Vec<Side<'a>>, statement: Option<&'a Statement>) -> Face<'a> {
        let widths = widths_of(bounds);
        let (volume, importance): (f64, f64) =
            (widths[..self.domain.axes].iter().product(), importance(self.domain, bounds));
        // A node counts as its share of a side of the block. A single point counts as a whole side of the domain.
        let weight = |node: &Node| match node.normal.iter().zip(widths).map(|(n, width)| n.abs() * width).sum::<f64>() {
            0.0 => 1.0,
            depth => importance * node.weight * depth / volume,
        };
        Face {
            sides,
            measure: Measure::new(nodes, nodes.iter().map(weight), &widths[..self.domain.axes]),
            statement,
            is_surplus: false,
        }
    }
}
