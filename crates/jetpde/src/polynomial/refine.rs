//! Chooses the next mesh: a higher degree where the fields are smooth, smaller boxes where they are not, and layers at corners.

use super::linear::CellError;
use super::mesh::{Block, Mesher};
use super::space::Space;
use crate::solution::frames::width;
use crate::solution::legendre::{count, total};

/// For one to three axes: the degree of the first mesh, and the highest.
const DEGREES: [[usize; 2]; 3] = [[8, 20], [5, 14], [4, 10]];
/// Fields are rough in a box if their coefficients fall by less than this with each degree.
const ROUGH: f64 = 0.5;
/// The same at a corner, where a singularity is the likely cause.
const SINGULAR: f64 = 0.3;
/// The decay in a box next to one with a singular corner, and the best that is counted on anywhere.
const BESIDE: f64 = 0.25;
const FASTEST: f64 = 0.12;
/// The factor by which each layer at a corner lowers the residual there.
const LAYER_GAIN: f64 = 0.5;
/// A box is halved along the axes that have at least this share of the roughest one's tail.
const ANISOTROPY: f64 = 0.03;

pub(super) struct Refiner<'a> {
    pub mesher: Mesher<'a>,
    /// The lowest degree that the equations allow.
    lowest: usize,
    highest: usize,
}

/// What the cells of a block show.
#[derive(Clone, Copy, Default)]
struct Evidence {
    error: CellError,
    is_used: bool,
    is_cut: bool,
}

impl<'a> Refiner<'a> {
    pub fn new(mesher: Mesher<'a>, form: &super::form::Form) -> Refiner<'a> {
        let order = form.all.inputs.iter().map(|input| total(input.order)).max().unwrap_or(0);
        let lowest = 2 * order.max(2) - 1;
        Refiner { lowest, highest: DEGREES[mesher.domain.axes - 1][1].max(lowest + 4), mesher }
    }

    pub fn first(&self) -> Vec<Block> {
        self.mesher.first((super::knob("P0", DEGREES[self.mesher.domain.axes - 1][0] as f64) as usize).max(self.lowest + 1))
    }

    /// A lower bound on the bytes that a mesh takes, which is known before its cells are.
    pub fn memory(&self, blocks: &[Block], fields: usize) -> f64 {
        blocks.iter().map(|block| 8.0 * ((fields * count(self.mesher.domain.axes, block.degree)).pow(2) + 1000) as f64).sum()
    }

    /// A mesh whose residual should be about `target`. With `is_check`, it is finer than this one everywhere.
    pub fn next(&self, space: &Space, errors: &[CellError], target: f64, is_check: bool) -> Vec<Block> {
        let mut evidence = vec![Evidence::default(); space.blocks.len()];
        for (cell, error) in space.cells.iter().zip(errors) {
            let own = &mut evidence[cell.block];
            own.error.add(1.0, error);
            own.is_used = true;
            own.is_cut |= !cell.basis.is_whole();
        }
        let allowed = allowance(evidence.iter().map(|own| own.error.residual).collect(), target * target).sqrt();
        let refine = |(block, evidence): (&Block, &Evidence)| match evidence.error.residual.sqrt() / allowed {
            _ if !evidence.is_used => vec![*block],
            excess if excess > 1.0 => self.improve(*block, evidence, excess),
            _ if !is_check => vec![*block],
            _ if block.degree < self.highest + 2 => vec![Block { degree: block.degree + 1, ..*block }],
            _ => self.mesher.divide(Block { degree: self.highest - 2, ..*block }, &self.rough_axes(block, evidence)),
        };
        space.blocks.iter().zip(&evidence).flat_map(refine).collect()
    }

    /// Blocks in place of one, whose residual should be `excess` times smaller.
    fn improve(&self, block: Block, evidence: &Evidence, excess: f64) -> Vec<Block> {
        let (decay, axes) = (evidence.error.decay().max(FASTEST), self.rough_axes(&block, evidence));
        let degrees = |excess: f64, decay: f64| (excess.ln() / -decay.ln()).ceil();
        let can_divide = axes.iter().any(|&axis| self.mesher.can_halve(&block, axis));
        let with = |degree: f64| Block { bounds: block.bounds, degree: (degree as usize).clamp(self.lowest, self.highest), layers: 0 };
        let raised = block.degree as f64 + degrees(excess, decay.min(ROUGH));
        match self.mesher.singular_corners(&block.bounds)[..] {
            _ if !can_divide => vec![with(raised.min(block.degree as f64 + 1.0))],
            [corner] if decay > SINGULAR && axes.len() == self.mesher.domain.axes => {
                let layers = (degrees(excess, LAYER_GAIN) as usize).min(2 + 2 * block.layers);
                let (mut blocks, mut inner) = (Vec::new(), block);
                for layer in 0..layers {
                    let degree = with(self.lowest as f64 + degrees(excess * LAYER_GAIN.powi(layer as i32), BESIDE)).degree;
                    blocks.extend(self.mesher.divide(Block { degree, layers: 0, ..inner }, &axes));
                    let place = blocks.iter().rposition(|part| part.holds(&corner)).expect("the parts cover the block");
                    inner = blocks.swap_remove(place);
                }
                blocks.push(Block { layers, degree: inner.degree.max(self.lowest + 2), ..inner });
                blocks
            }
            _ if decay < ROUGH && raised <= self.highest as f64 => vec![with(raised)],
            _ if decay < ROUGH => {
                // Halving a box divides the coefficient of degree p by 2ᵖ, where the fields are smooth well beyond it.
                let left = excess * 0.6f64.powi(block.degree as i32);
                self.mesher.divide(with(block.degree as f64 + degrees(left, 0.6 * decay).max(-1.0)), &axes)
            }
            _ => self.mesher.divide(with(block.degree as f64), &axes),
        }
    }

    /// The axes to halve a block along. The coefficients of a cut cell do not tell them, so those are its longest.
    fn rough_axes(&self, block: &Block, evidence: &Evidence) -> Vec<usize> {
        let axes = 0..self.mesher.domain.axes;
        let merit = |axis: usize| if evidence.is_cut { width(&block.bounds, axis).powi(8) } else { evidence.error.along[axis] };
        let most = axes.clone().map(merit).fold(0.0, f64::max);
        axes.filter(|&axis| merit(axis) >= ANISOTROPY * most).collect()
    }
}

/// The level to which the largest of some squares must be cut for their sum to be `total`.
fn allowance(mut squares: Vec<f64>, mut total: f64) -> f64 {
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
