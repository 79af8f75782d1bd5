//! Chooses the next mesh: a higher degree where the fields are smooth, smaller boxes where they are not, and layers at corners.

use super::linear::CellError;
use super::mesh::{Block, Mesher};
use super::space::{Face, Space};
use crate::solution::frames::width;
use crate::solution::legendre::{Point, total};

/// For one to three axes: the degree of the first mesh, and the highest.
const DEGREES: [[usize; 2]; 3] = [[8, 20], [5, 16], [4, 14]];
/// The highest in a cut cell, where Newton steps or time steps are repeated. Above it, the cell's polynomials are too nearly dependent for
/// those to settle.
const CUT_DEGREE: usize = 9;
/// Fields are rough in a box if their coefficients fall by less than this with each degree.
const ROUGH: f64 = 0.65;
/// The same at a corner, where a singularity is the likely cause; and for a strong one.
const SINGULAR: [f64; 2] = [0.22, 0.42];
/// Below this degree, smooth fields with a few waves look as rough as a layer does.
const TELLING: f64 = 7.0;
/// For one to three axes: the power of the degree with which the work of a cell grows, and the factor by which halving one axis raises it.
const WORK: [(i32, f64); 3] = [(2, 2.0), (4, 2.0), (5, 2.5)];
/// What does not grow with the degree takes about as long as so many degrees more.
const OVERHEAD: f64 = 5.0;
/// The factor by which each layer lowers the residual at a weak singularity, and at a strong one.
const LAYER_GAIN: [f64; 2] = [0.25, 0.48];
/// The most layers that a corner gets the first time, and later.
const MOST_LAYERS: [usize; 2] = [5, 14];
/// The decay in a box next to one with a singular corner, and the best that is counted on anywhere.
const BESIDE: f64 = 0.23;
const FASTEST: f64 = 0.12;
/// A singularity makes the tail at its corner so many times that of the boxes around.
const PROMINENT: f64 = 2.0;
/// A tail that is below this share of a neighbour's may be only that neighbour's error, and is no reason to halve a box.
const OVERSHADOWED: f64 = 0.3;
/// A box is halved along the axes that have at least this share of the roughest one's tail.
const ANISOTROPY: f64 = 0.03;

pub(super) struct Refiner<'a> {
    pub mesher: Mesher<'a>,
    /// The lowest degree that the equations allow.
    lowest: usize,
    /// The highest in a whole box, and in one that is cut.
    highest: [usize; 2],
}

/// What the cells of a block show.
#[derive(Clone, Copy, Default)]
struct Evidence {
    error: CellError,
    is_used: bool,
    is_cut: bool,
    /// Its corner that may be singular, if it has just one.
    corner: Option<Point>,
    /// The largest tail of the cells next to it, and of those that do not share that corner.
    nearby: [f64; 2],
}

/// Layers of boxes around a corner.
struct Grading {
    corner: Point,
    /// How many times too large the residual is in a box of this share of the domain.
    excess: f64,
    share: f64,
    gain: f64,
    layers: usize,
}

impl<'a> Refiner<'a> {
    pub fn new(mesher: Mesher<'a>, form: &super::form::Form) -> Refiner<'a> {
        let order = form.all.inputs.iter().map(|input| total(input.order)).max().unwrap_or(0);
        let lowest = 2 * order.max(2) - 1;
        let is_repeated = form.setting.time.is_some() || form.rules().any(|rule| !rule.is_linear);
        let whole = DEGREES[mesher.domain.axes - 1][1];
        let cut = if is_repeated && mesher.domain.axes > 1 { CUT_DEGREE } else { whole };
        Refiner { lowest, highest: [whole, cut].map(|degree| degree.max(lowest + 4)), mesher }
    }

    pub fn first(&self) -> Vec<Block> {
        self.mesher.first(DEGREES[self.mesher.domain.axes - 1][0].max(self.lowest + 1))
    }

    /// A mesh whose residual should be about `gain` times this one's. With `is_check`, it is finer everywhere.
    pub fn next(&self, space: &Space, errors: &[CellError], gain: f64, is_check: bool) -> Vec<Block> {
        let corner =
            |block: &Block| <[Point; 1]>::try_from(self.mesher.singular_corners(&block.bounds)).ok().map(|[only]| only);
        let mut evidence: Vec<Evidence> =
            space.blocks.iter().map(|block| Evidence { corner: corner(block), ..Evidence::default() }).collect();
        for (cell, error) in space.cells.iter().zip(errors) {
            let own = &mut evidence[cell.block];
            own.error.add(1.0, error);
            own.is_used = true;
            own.is_cut |= !cell.basis.is_whole();
        }
        for [near, far] in space.faces.iter().map(Face::cells).flat_map(|[a, b]| [[a, b], [b, a]]) {
            let (tail, corner) = (errors[far].tail[0], evidence[space.cells[far].block].corner);
            let own = &mut evidence[space.cells[near].block];
            own.nearby = [own.nearby[0].max(tail), own.nearby[1].max(tail * f64::from(own.corner != corner))];
        }
        let blames: Vec<f64> = evidence.iter().map(|own| own.error.blame).collect();
        let allowed = allowance(gain * gain * blames.iter().sum::<f64>(), blames).sqrt();
        let used =
            || space.blocks.iter().zip(&evidence).map(|(block, own)| (*block, own, own.error.blame.sqrt() / allowed));
        let mut gradings: Vec<Grading> =
            used().filter_map(|(block, own, excess)| self.grading(&block, own, excess)).collect();
        gradings.sort_by(|a, b| b.excess.total_cmp(&a.excess));
        // All the blocks at a corner get its layers, so that those match.
        let refine = |(block, evidence, excess): (Block, &Evidence, f64)| match gradings
            .iter()
            .find(|own| block.holds(&own.corner))
        {
            _ if !evidence.is_used => vec![block],
            Some(grading) => self.grade(block, grading, evidence, excess),
            None if excess > 1.0 => self.improve(block, evidence, excess),
            None if !is_check => vec![block],
            None if block.degree < self.highest(evidence) + 2 => {
                vec![Block { bounds: block.bounds, degree: block.degree + 1, is_graded: block.is_graded }]
            }
            None => self.mesher.divide(block.of_degree(self.highest(evidence) - 2), &self.rough_axes(&block, evidence)),
        };
        self.mesher.balance(used().flat_map(refine).collect())
    }

    fn highest(&self, evidence: &Evidence) -> usize {
        self.highest[usize::from(evidence.is_cut)]
    }

    fn clamped(&self, degree: f64, evidence: &Evidence) -> usize {
        (degree as usize).clamp(self.lowest, self.highest(evidence))
    }

    /// The layers that a block calls for, if its residual is `excess` times too large because of a singularity at its corner.
    fn grading(&self, block: &Block, evidence: &Evidence, excess: f64) -> Option<Grading> {
        let ([top, overall], axes) = (evidence.error.decays(block.degree), self.mesher.domain.axes);
        let is_singular = excess > 1.0 && top > SINGULAR[0] && self.rough_axes(block, evidence).len() == axes;
        let corner = evidence
            .corner
            .filter(|_| is_singular && evidence.error.tail[0] > PROMINENT.powi(2) * evidence.nearby[1])?;
        let gain = LAYER_GAIN[usize::from(overall > SINGULAR[1] || axes == 1)];
        let layers = (steps(excess, gain) as usize).min(MOST_LAYERS[usize::from(block.is_graded)]);
        Some(Grading { corner, excess, share: self.mesher.domain.share(&block.bounds), gain, layers })
    }

    /// A block as layers. The degree falls towards the corner, as the residual of a layer does with its size.
    fn grade(&self, block: Block, grading: &Grading, evidence: &Evidence, own: f64) -> Vec<Block> {
        let axes: Vec<usize> = (0..self.mesher.domain.axes).collect();
        let halvings = (grading.share / self.mesher.domain.share(&block.bounds)).log2() / axes.len() as f64;
        let (mut blocks, mut inner) = (Vec::new(), block);
        for layer in halvings.round() as i32..(grading.layers as i32).max(halvings.round() as i32 + 1) {
            let excess = grading.excess.max(own) * grading.gain.powi(layer.max(0));
            let degree = self.clamped(
                (self.lowest as f64 + steps(excess, BESIDE)).max(block.degree as f64 - f64::from(layer.max(0))),
                evidence,
            );
            blocks.extend(self.mesher.divide(inner.of_degree(degree), &axes));
            let place = blocks.iter().rposition(|part| part.holds(&grading.corner)).expect("the parts cover the block");
            inner = blocks.swap_remove(place);
        }
        blocks.push(Block {
            bounds: inner.bounds,
            degree: inner.degree.clamp(self.lowest + 2, self.lowest + 4),
            is_graded: true,
        });
        blocks
    }

    /// Blocks in place of one, whose residual should be `excess` times smaller.
    fn improve(&self, block: Block, evidence: &Evidence, excess: f64) -> Vec<Block> {
        let ([top, overall], axes) = (evidence.error.decays(block.degree), self.rough_axes(&block, evidence));
        let is_overshadowed = evidence.error.tail[0] < OVERSHADOWED.powi(2) * evidence.nearby[0];
        let (decay, degree) =
            (if is_overshadowed { top.min(overall).min(BESIDE) } else { top }.max(FASTEST), block.degree as f64);
        let (raised, with) =
            (degree + steps(excess, decay), |degree: f64| block.of_degree(self.clamped(degree, evidence)));
        if !axes.iter().any(|&axis| self.mesher.can_halve(&block, axis)) {
            return vec![with(degree + 1.0)];
        } else if decay > ROUGH && axes.len() > 1 && degree < TELLING {
            return vec![with(degree + 3.0)];
        } else if decay > ROUGH {
            return self.mesher.divide(with(degree.min(self.lowest as f64 + 5.0)), &axes);
        }
        // The decay is about a box's radius over the distance from its centre to a singularity.
        let halved = steps(excess / decay.powf(degree), decay / (2.0 - decay)).max(0.7 * degree).ceil();
        let (power, factor) = WORK[self.mesher.domain.axes - 1];
        let is_cheaper =
            (raised + OVERHEAD).powi(power) < factor.powi(axes.len() as i32) * (halved + OVERHEAD).powi(power);
        if is_cheaper && raised <= self.highest(evidence) as f64 {
            vec![with(raised)]
        } else {
            self.mesher.divide(with(halved), &axes)
        }
    }

    /// The axes to halve a block along. The coefficients of a cut cell do not tell them, so those are its longest.
    fn rough_axes(&self, block: &Block, evidence: &Evidence) -> Vec<usize> {
        let axes = 0..self.mesher.domain.axes;
        let merit =
            |axis: usize| if evidence.is_cut { width(&block.bounds, axis).powi(8) } else { evidence.error.along[axis] };
        let most = axes.clone().map(merit).fold(0.0, f64::max);
        axes.filter(|&axis| merit(axis) >= ANISOTROPY * most).collect()
    }
}

/// How many steps of this gain each it takes to remove an excess.
fn steps(excess: f64, gain: f64) -> f64 {
    (excess.ln() / -gain.ln()).ceil()
}

/// The level to which the largest of some squares must be cut for their sum to be `total`.
fn allowance(mut total: f64, mut squares: Vec<f64>) -> f64 {
    squares.sort_by(f64::total_cmp);
    for (kept, square) in squares.iter().enumerate() {
        let level = total / (squares.len() - kept) as f64;
        if level < *square {
            return level;
        }
        total -= square;
    }
    f64::INFINITY
}
