//! The boundary in the plane: the primitives' curves, cut at their crossings.

use crate::Nodes;
use crate::boundary::Probe;
use crate::curve::Curve;
use crate::gauss::gauss;
use crate::roots::trigonometric_zeros;
use crate::space::{Hull, Point, distinct, norm, sub};
use rand::{Rng, RngExt};
use std::f64::consts::{FRAC_PI_2, TAU};

/// A stretch of one curve that bounds the shape.
#[derive(Debug, PartialEq)]
pub struct Piece {
    pub curve: Curve,
    range: [f64; 2],
    /// The sign that makes the curve's normal point outward.
    outward: f64,
    pub hull: Hull,
    /// The length from the start, at equal steps of the parameter.
    lengths: Vec<f64>,
}

pub fn pieces(probe: &Probe) -> Vec<Piece> {
    let knives: Vec<Curve> = probe.primitives().iter().flat_map(|p| p.curves()).collect();
    let primitives = probe.shape.primitives();
    let mut pieces = vec![];
    for (i, primitive) in primitives.iter().enumerate() {
        for curve in primitive.curves() {
            // Between two cuts nothing changes, so the middle speaks for all.
            let mut kept: Vec<([f64; 2], f64)> = vec![];
            let cuts = cuts(&curve, &knives, probe.resolution);
            for (&from, &to) in cuts.iter().zip(&cuts[1..]) {
                let t = (from + to) / 2.0;
                let Some(outward) = probe.outward(curve.at(t), curve.normal(t), &primitives[..i]) else { continue };
                match kept.last_mut() {
                    Some((range, sign)) if range[1] == from && *sign == outward => range[1] = to,
                    _ => kept.push(([from, to], outward)),
                }
            }
            if let (Curve::Ellipse(_), [first, .., last]) = (curve, &mut kept[..])
                && last.0[1] == first.0[0] + TAU
                && last.1 == first.1
            {
                first.0[0] = last.0[0] - TAU;
                kept.pop();
            }
            pieces.extend(kept.into_iter().map(|(range, outward)| Piece::new(curve, range, outward)));
        }
    }
    pieces
}

/// The parameters at which the knives meet the curve, in order from its start to its end, or once around.
fn cuts(curve: &Curve, knives: &[Curve], resolution: f64) -> Vec<f64> {
    let crossings = knives.iter().flat_map(|knife| curve.crossings(knife, resolution));
    let mut cuts = distinct(crossings.map(|x| curve.parameter(x)).collect(), 0.0);
    let (start, end) = match curve {
        Curve::Segment(..) => (0.0, 1.0),
        Curve::Ellipse(_) => cuts.first().map_or((0.0, TAU), |&t| (t, t + TAU)),
    };
    let close = |s: f64, t: f64| (t - s) * norm(curve.velocity((s + t) / 2.0)) <= 8.0 * resolution;
    cuts.retain(|&t| !close(t, end));
    cuts.insert(0, start);
    cuts.dedup_by(|t, kept| close(*kept, *t));
    cuts.push(end);
    cuts
}

impl Piece {
    fn new(curve: Curve, range: [f64; 2], outward: f64) -> Self {
        let mut piece = Self { curve, range, outward, hull: curve.hull(), lengths: vec![0.0] };
        piece.hull = Hull::of(piece.turns(FRAC_PI_2).into_iter().map(|t| curve.at(t)));
        let (steps, order) = if matches!(curve, Curve::Ellipse(e) if e.a != e.b) { (256, 6) } else { (1, 1) };
        let (rule, width) = (gauss(order), (range[1] - range[0]) / steps as f64);
        for i in 0..steps {
            let speeds = rule.iter().map(|(s, w)| w * norm(curve.velocity(range[0] + (i as f64 + s) * width)));
            piece.lengths.push(piece.length() + width * speeds.sum::<f64>());
        }
        piece
    }

    /// The parameters of the ends and, on an ellipse, the multiples of `angle` between them.
    pub fn turns(&self, angle: f64) -> Vec<f64> {
        let [from, to] = self.range;
        let multiples = ((from / angle).floor() as i32 + 1..).map(|k| f64::from(k) * angle);
        let between = multiples.take_while(|&t| t < to && matches!(self.curve, Curve::Ellipse(_)));
        [from].into_iter().chain(between).chain([to]).collect()
    }

    /// Its two ends, unless it is closed.
    pub fn ends(&self) -> Vec<Point> {
        let is_closed = matches!(self.curve, Curve::Ellipse(_)) && self.range[1] >= self.range[0] + TAU;
        self.range.iter().filter(|_| !is_closed).map(|&t| self.curve.at(t)).collect()
    }

    pub fn length(&self) -> f64 {
        self.lengths[self.lengths.len() - 1]
    }

    pub fn normal(&self, t: f64) -> Point {
        self.curve.normal(t).map(|n| n * self.outward)
    }

    fn parameter(&self, fraction: f64) -> f64 {
        self.range[0] + fraction * (self.range[1] - self.range[0])
    }

    pub fn distance(&self, x: Point) -> f64 {
        let [from, to] = self.range;
        let distance = |t: f64| norm(sub(x, self.curve.at(t)));
        let Curve::Ellipse(e) = self.curve else { return distance(self.curve.parameter(x).clamp(from, to)) };
        // The turning points of (a cos θ - u)² + (b sin θ - v)².
        let [u, v, _] = sub(x, e.centre);
        let feet = if e.a == e.b {
            vec![self.curve.parameter(x)]
        } else {
            trigonometric_zeros(-v * e.b, u * e.a, (e.b * e.b - e.a * e.a) / 2.0)
        };
        let on_piece = feet.into_iter().filter(|t| (t - from).rem_euclid(TAU) <= to - from);
        on_piece.chain(self.range).map(distance).fold(f64::INFINITY, f64::min)
    }

    /// One random point in each of `count` stretches of equal length.
    pub fn sample(&self, count: usize, random: &mut impl Rng, nodes: &mut Nodes) {
        let (steps, spacing) = (self.lengths.len() - 1, self.length() / count as f64);
        for i in 0..count {
            let s = (i as f64 + random.random::<f64>()) * spacing;
            let k = self.lengths.partition_point(|&length| length <= s).min(steps) - 1;
            let within = (s - self.lengths[k]) / (self.lengths[k + 1] - self.lengths[k]);
            let t = self.parameter((k as f64 + within) / steps as f64);
            nodes.push(self.curve.at(t), self.normal(t), spacing);
        }
    }

    pub fn quadrature(&self, count: usize, nodes: &mut Nodes) {
        let fewest = if let Curve::Ellipse(_) = self.curve { 4.0 + 2.0 * (self.range[1] - self.range[0]) } else { 0.0 };
        let mut rule = gauss(count.max(fewest as usize));
        for (t, weight) in &mut rule {
            *t = self.parameter(*t);
            *weight *= norm(self.curve.velocity(*t));
        }
        let scale = self.length() / rule.iter().map(|(_, w)| w).sum::<f64>();
        rule.into_iter().for_each(|(t, w)| nodes.push(self.curve.at(t), self.normal(t), w * scale));
    }
}
