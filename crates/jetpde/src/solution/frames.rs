//! Finds boxes among many, through a tree of the boxes around them.

use std::array::from_fn;

use super::legendre::{AXES, Frame, Point};

/// The most boxes in a leaf.
const LEAF: usize = 4;

pub(crate) fn width(frame: &Frame, axis: usize) -> f64 {
    frame[axis][1] - frame[axis][0]
}

pub(crate) fn widths_of(frame: &Frame) -> Point {
    frame.map(|[low, high]| high - low)
}

pub(crate) fn centre(frame: &Frame) -> Point {
    frame.map(|[low, high]| low.midpoint(high))
}

/// The least box around two.
pub(crate) fn join(a: &Frame, b: &Frame) -> Frame {
    from_fn(|axis| [a[axis][0].min(b[axis][0]), a[axis][1].max(b[axis][1])])
}

/// How far a point lies outside, in widths. A box is closed below and open above, so on an upper face this is tiny and not zero.
pub(crate) fn distance(frame: &Frame, x: &Point) -> f64 {
    let along = |(&[low, high], &x): (&[f64; 2], &f64)| match x {
        _ if low == high || (low <= x && x < high) => 0.0,
        _ => f64::MIN_POSITIVE + (low - x).max(x - high) / (high - low),
    };
    frame.iter().zip(x).map(along).sum()
}

#[derive(Debug)]
pub(crate) struct FrameTree {
    hull: Frame,
    branches: Option<Box<[FrameTree; 2]>>,
    leaves: Vec<(usize, Frame)>,
}

impl FrameTree {
    pub fn new(frames: impl IntoIterator<Item = Frame>) -> FrameTree {
        FrameTree::of(&mut frames.into_iter().enumerate().collect::<Vec<_>>())
    }

    fn of(frames: &mut [(usize, Frame)]) -> FrameTree {
        let hull = frames.iter().map(|own| own.1).reduce(|a, b| join(&a, &b)).unwrap_or_default();
        if frames.len() <= LEAF {
            return FrameTree { hull, branches: None, leaves: frames.to_vec() };
        }
        // Halving the axis that most boxes fit along needs no common unit.
        let filled = |axis: usize| frames.iter().map(|own| width(&own.1, axis)).sum::<f64>() / width(&hull, axis);
        let axes = (0..AXES).filter(|&axis| width(&hull, axis) > 0.0).map(|axis| (filled(axis), axis));
        let axis = axes.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |own| own.1);
        let half = frames.len() / 2;
        frames.select_nth_unstable_by(half, |a, b| centre(&a.1)[axis].total_cmp(&centre(&b.1)[axis]));
        let (lower, upper) = frames.split_at_mut(half);
        FrameTree { hull, branches: Some(Box::new([FrameTree::of(lower), FrameTree::of(upper)])), leaves: Vec::new() }
    }

    /// Calls `visit` with each box that has a point in common with a closed one.
    pub fn touching(&self, frame: &Frame, visit: &mut impl FnMut(usize)) {
        let touches = |other: &Frame| frame.iter().zip(other).all(|(a, b)| a[0] <= b[1] && b[0] <= a[1]);
        if touches(&self.hull) {
            self.leaves.iter().filter(|own| touches(&own.1)).for_each(|own| visit(own.0));
            self.branches.iter().flat_map(|both| both.iter()).for_each(|branch| branch.touching(frame, visit));
        }
    }

    /// The box whose [`distance`] plus `penalty` is least, if that is below the one of `best`.
    pub fn nearest(&self, x: &Point, penalty: &impl Fn(usize) -> f64, best: &mut (f64, usize)) {
        for (index, frame) in &self.leaves {
            let far = distance(frame, x) + penalty(*index);
            if far < best.0 {
                *best = (far, *index);
            }
        }
        let Some([a, b]) = self.branches.as_deref() else { return };
        // No box is wider than its hull, so none is nearer.
        let [a, b] = [a, b].map(|branch| (distance(&branch.hull, x), branch));
        for (far, branch) in if a.0 <= b.0 { [a, b] } else { [b, a] } {
            if far < best.0 {
                branch.nearest(x, penalty, best);
            }
        }
    }
}
