//! Nodes in the parts of a box that the domain fills, and on the surfaces that pass through it.
//!
//! Both come from lines along the axes, through Gauss points of the other axes. A part has Gauss nodes on each chord. A surface has the
//! crossings of all axes, each with its line's weight times |nₐ|, as dS = Σₐ nₐ² dS = Σₐ |nₐ| dAₐ. These rules are not of high order
//! where a chord has a kink, and need not be: an exact solution zeroes every row whatever the weights.

use std::array::from_fn;

use super::{Crossing, Domain, Label, MOST_NODES};
use crate::solution::frames::{centre, join, width};
use crate::solution::legendre::{Frame, Point};

/// The Gauss points along each axis of the lines that find out what a box holds.
const SURVEY: usize = 6;
/// An edge that crosses a face at a shallow angle lies in it for less than this share of its length.
const TOUCHING: f64 = 1e-4;
/// In a solid, this share of a whole box's lines is enough: a total degree has only half the terms of a product across them.
const ENOUGH: f64 = 0.65;

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    pub x: Point,
    /// On a surface, from the first label to the second.
    pub normal: Point,
    pub weight: f64,
}

/// The part of a box, a face or a surface that has the same labels on its two sides.
pub(crate) struct Piece {
    pub labels: [Label; 2],
    pub frame: Frame,
    pub nodes: Vec<Node>,
    /// Whether it is all of its box.
    pub is_whole: bool,
}

/// A stretch of a line with the same labels, and the crossing that ends it.
struct Chord {
    range: [f64; 2],
    labels: [Label; 2],
    end: Option<Crossing>,
}

/// A box, or a face across one axis.
struct Window<'a> {
    domain: &'a Domain<'a>,
    bounds: Frame,
    /// The box without its outermost hair.
    inner: Frame,
    /// From a point of a face to where its labels are read.
    probe: Point,
    /// The axes that it extends along.
    open: Vec<usize>,
    facets: Vec<usize>,
}

impl Domain<'_> {
    /// The parts of a box that are inside, and the surfaces within it, with about `count` nodes along each axis.
    pub fn pieces(&self, bounds: &Frame, count: usize) -> (Vec<Piece>, Vec<Piece>) {
        let window = Window::new(self, *bounds, bounds);
        let Survey { parts, sheets } = window.survey();
        (window.parts(parts, count), sheets.into_iter().map(|(key, frame)| window.sheet(key, frame, count)).collect())
    }

    /// Whether a facet passes through a box. `None` if none does, and it lies outside.
    pub fn is_cut(&self, bounds: &Frame) -> Option<bool> {
        let is_cut = !Window::new(self, *bounds, bounds).facets.is_empty();
        (is_cut || self.labels(vec![centre(bounds)])[0].is_some()).then_some(is_cut)
    }

    /// The parts of a face of a box, with the normal along the axis that it is flat in.
    pub fn face(&self, face: Frame, of: &Frame, count: usize) -> Vec<Piece> {
        let window = Window::new(self, face, of);
        window.parts(window.survey().parts, count)
    }

    /// A product of rules on [0, 1] over some axes of a box, whose first axis runs slowest.
    fn product(&self, bounds: &Frame, axes: impl Iterator<Item = usize>, rule: &[(f64, f64)]) -> Vec<Node> {
        axes.fold(vec![Node { x: centre(bounds), weight: 1.0, ..Node::default() }], |nodes, axis| {
            nodes.iter().flat_map(|node| along(*node, axis, bounds[axis], rule)).collect()
        })
    }

    /// The nodes of a whole box.
    pub fn tensor(&self, bounds: &Frame, count: usize) -> Vec<Node> {
        self.product(bounds, (0..self.axes).filter(|&axis| width(bounds, axis) > 0.0), self.rule(count))
    }

    fn rule(&self, count: usize) -> &[(f64, f64)] {
        &self.rules[count.min(MOST_NODES)]
    }
}

fn along(node: Node, axis: usize, [low, high]: [f64; 2], rule: &[(f64, f64)]) -> impl Iterator<Item = Node> {
    let Node { x, normal, weight } = node;
    rule.iter().map(move |(s, w)| Node {
        x: moved(x, axis, low + s * (high - low)),
        normal,
        weight: weight * w * (high - low),
    })
}

fn moved(mut x: Point, axis: usize, to: f64) -> Point {
    x[axis] = to;
    x
}

/// A surface, and the labels on its two sides, the greater first.
type Sheet = (usize, [Label; 2]);

/// The box around each part, and around each surface between two.
#[derive(Default)]
struct Survey {
    parts: Vec<([Label; 2], Frame)>,
    sheets: Vec<(Sheet, Frame)>,
}

fn include<K: PartialEq>(frames: &mut Vec<(K, Frame)>, key: K, x: Point) {
    let frame = x.map(|x| [x; 2]);
    match frames.iter_mut().find(|own| own.0 == key) {
        Some((_, own)) => *own = join(own, &frame),
        None => frames.push((key, frame)),
    }
}

/// The crossings between the chords of a line along an axis, with their normals turned from the first label to the second.
fn sheets(chords: &[Chord], axis: usize) -> impl Iterator<Item = (Sheet, Crossing)> {
    chords.windows(2).filter_map(move |pair| {
        let (end, [before, after]) = (pair[0].end?, [pair[0].labels[0], pair[1].labels[0]]);
        let sign = if (before > after) == (end.normal[axis] > 0.0) { 1.0 } else { -1.0 };
        Some((
            (end.surface, [before.max(after), before.min(after)]),
            Crossing { normal: end.normal.map(|n| sign * n), ..end },
        ))
    })
}

impl<'a> Window<'a> {
    fn new(domain: &'a Domain, bounds: Frame, of: &Frame) -> Window<'a> {
        let hair: Point = from_fn(|axis| if axis < domain.axes { domain.hair(of, axis) } else { 0.0 });
        let open: Vec<usize> = (0..domain.axes).filter(|&axis| width(&bounds, axis) > 0.0).collect();
        let probe: Point = from_fn(|axis| if open.contains(&axis) { 0.0 } else { hair[axis] });
        let inset = |axis: usize, by: f64| [bounds[axis][0] + by, bounds[axis][1] - by];
        let inner: Frame = from_fn(|axis| inset(axis, hair[axis] - probe[axis]));
        let reach: Frame = from_fn(|axis| inset(axis, hair[axis] - 2.0 * probe[axis]));
        let facets = (0..domain.facets.len()).filter(|&k| domain.facets[k].meets(&reach[..domain.axes])).collect();
        Window { domain, bounds, inner, probe, open, facets }
    }

    /// The points at which the labels of some are read: those behind, and for a face then those ahead.
    fn probes(&self, x: &[Point]) -> Vec<Point> {
        let signs = if self.open.len() < self.domain.axes { &[-1.0, 1.0][..] } else { &[0.0] };
        signs.iter().flat_map(|sign| x.iter().map(move |x| from_fn(|k| x[k] + sign * self.probe[k]))).collect()
    }

    fn labels(&self, x: &[Point]) -> Vec<[Label; 2]> {
        let labels = self.domain.labels(self.probes(x));
        (0..x.len()).map(|row| [labels[row], labels[labels.len() - x.len() + row]]).collect()
    }

    /// Lines along an axis, through a product of this rule over the other axes of a box, each with its chords.
    fn lines(&self, frame: &Frame, axis: usize, rule: &[(f64, f64)]) -> Vec<(Node, Vec<Chord>)> {
        let lines = self.domain.product(frame, self.open.iter().copied().filter(|&other| other != axis), rule);
        let through: Vec<Point> = lines.iter().map(|line| line.x).collect();
        let mut crossings = self.domain.crossings(&self.facets, &self.probes(&through), axis, self.inner[axis]);
        let ahead = crossings.split_off(lines.len());
        crossings.iter_mut().zip(ahead).for_each(|(behind, ahead)| behind.extend(ahead));

        let ([low, high], mut stretches) = (self.bounds[axis], Vec::new());
        for (line, crossings) in crossings.iter_mut().enumerate() {
            crossings.sort_by(|a, b| a.at.total_cmp(&b.at));
            crossings.dedup_by(|later, earlier| later.at - earlier.at < self.inner[axis][0] - low);
            let mut from = low;
            for end in crossings.iter().copied().map(Some).chain([None]) {
                let to = end.map_or(high, |end| end.at);
                stretches.push((line, [std::mem::replace(&mut from, to), to], end));
            }
        }
        let middles: Vec<Point> =
            stretches.iter().map(|&(line, [a, b], _)| moved(through[line], axis, a.midpoint(b))).collect();
        let shortest = self.longest_touch(axis);
        let mut lines: Vec<(Node, Vec<Chord>)> = lines.into_iter().map(|line| (line, Vec::new())).collect();
        for ((line, range, end), labels) in stretches.into_iter().zip(self.labels(&middles)) {
            let is_touch = labels[0] != labels[1] && range[1] - range[0] < shortest;
            match lines[line].1.last_mut() {
                Some(last) if is_touch || last.labels == labels => (last.range[1], last.end) = (range[1], end),
                None if is_touch => {}
                _ => lines[line].1.push(Chord { range, labels, end }),
            }
        }
        lines
    }

    /// On a face, a chord of the boundary that is shorter than this is only where a curve touches or crosses the face.
    fn longest_touch(&self, axis: usize) -> f64 {
        let (length, hair) = (width(&self.bounds, axis), self.inner[axis][0] - self.bounds[axis][0]);
        let radii = self.facets.iter().map(|&facet| self.domain.facets[facet].radius());
        let radius = radii.filter(|radius| radius.is_finite()).fold(0.0, f64::max);
        // A circle stays within a hair of its tangent for √(8·radius·hair), and the flat side of an ellipse for longer.
        let tangent = 10.0 * (radius * hair).sqrt();
        (TOUCHING * length).max(30.0 * hair).max(tangent).min(0.5 * length)
    }

    fn survey(&self) -> Survey {
        if self.open.is_empty() || (self.facets.is_empty() && self.domain.levels.is_empty()) {
            return Survey { parts: vec![(self.labels(&[centre(&self.bounds)])[0], self.bounds)], sheets: Vec::new() };
        }
        // The lines along its edges find the ends of each curve.
        let (rule, mut survey) = ([self.domain.rule(SURVEY), &[(0.0, 0.0), (1.0, 0.0)]].concat(), Survey::default());
        for &axis in &self.open {
            for (line, chords) in self.lines(&self.inner, axis, &rule) {
                for (chord, end) in chords.iter().flat_map(|chord| chord.range.map(|end| (chord, end))) {
                    include(&mut survey.parts, chord.labels, moved(line.x, axis, end));
                }
                sheets(&chords, axis)
                    .for_each(|(sheet, end)| include(&mut survey.sheets, sheet, moved(line.x, axis, end.at)));
            }
        }
        survey
    }

    fn parts(&self, frames: Vec<([Label; 2], Frame)>, count: usize) -> Vec<Piece> {
        let is_whole = frames.len() == 1;
        let normal: Point = self.probe.map(|step| f64::from(step > 0.0));
        let part = |(labels, frame): ([Label; 2], Frame)| {
            let frame = if is_whole { self.bounds } else { frame };
            let mut nodes =
                if is_whole { self.domain.tensor(&frame, count) } else { self.nodes(labels, &frame, count)? };
            nodes.iter_mut().for_each(|node| node.normal = normal);
            Some(Piece { labels, frame, nodes, is_whole })
        };
        frames.into_iter().filter(|(labels, _)| *labels != [None; 2]).filter_map(part).collect()
    }

    /// Those of a part that is cut. They lie along the axis whose lines meet it most often, and about as many meet it as a whole box.
    fn nodes(&self, labels: [Label; 2], frame: &Frame, count: usize) -> Option<Vec<Node>> {
        let filled = |axis: usize| {
            let lines = self.lines(frame, axis, self.domain.rule(SURVEY));
            let met = lines.iter().filter(|(_, chords)| chords.iter().any(|chord| chord.labels == labels));
            (met.count() as f64 / lines.len() as f64, axis)
        };
        self.open.iter().all(|&axis| width(frame, axis) > 0.0).then_some(())?;
        let (filled, axis) = self.open.iter().map(|&axis| filled(axis)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        // An odd rule has a line through the middle, where shapes often have a seam or a tangent.
        let lines = match self.open.len() {
            3 => (count as f64 * (ENOUGH / filled.max(0.1)).sqrt()) as usize,
            _ => (count as f64 / filled.max(0.1)) as usize,
        };
        let lines = lines.max(count - 1).next_multiple_of(2);
        let mut nodes = Vec::new();
        for (line, chords) in self.lines(frame, axis, self.domain.rule(lines)) {
            let own = chords.iter().filter(|chord| chord.labels == labels);
            nodes.extend(own.flat_map(|chord| along(line, axis, chord.range, self.domain.rule(count))));
        }
        (!nodes.is_empty()).then_some(nodes)
    }

    fn sheet(&self, sheet: Sheet, frame: Frame, count: usize) -> Piece {
        let mut nodes = Vec::new();
        for &axis in &self.open {
            for (line, chords) in self.lines(&frame, axis, self.domain.rule(count.next_multiple_of(2))) {
                let own = sheets(&chords, axis).filter(|own| own.0 == sheet);
                let node = |(_, end): (Sheet, Crossing)| Node {
                    x: moved(line.x, axis, end.at),
                    normal: end.normal,
                    weight: line.weight * end.normal[axis].abs(),
                };
                nodes.extend(own.map(node).filter(|node| node.weight > 0.0));
            }
        }
        Piece { labels: sheet.1, frame, nodes, is_whole: false }
    }
}
