//! The Fourier series of the fields, as a recorder sees them.

use super::fine::{Fine, stencil};
use super::grid::{Complex, Grid};
use super::stepper::Block;
use crate::simulate::path::Path;
use crate::simulate::record::{Canvas, Tile};
use crate::simulate::system::System;
use crate::simulate::tiling::{INTERVALS, Tiling};
use crate::solution::Polynomial;

/// A vector holds each field in turn, with the real and the imaginary part of each mode.
pub(super) struct Modal {
    fine: Fine,
    tiling: Tiling,
    modes: usize,
}

impl Modal {
    pub fn new(system: &System, grid: &Grid) -> Modal {
        let fine = Fine::new(system, grid);
        let tiling = system.space.iter().enumerate().fold(Tiling::default(), |tiling, (axis, &coordinate)| {
            let ([low, high], cells, sizes) =
                (system.bounds[coordinate], grid.sizes[axis].div_ceil(INTERVALS), &fine.grid.sizes);
            let edges: Vec<f64> =
                (0..cells).map(|cell| low + (high - low) * cell as f64 / cells as f64).chain([high]).collect();
            let (points, stride) = (sizes[axis], sizes[axis + 1..].iter().product::<usize>());
            let around = |x: f64| stencil((x - low) / (high - low) * points as f64, points);
            tiling.with_axis(&edges, |x| around(x).map(|(tick, weight)| (tick * stride, weight)).to_vec())
        });
        Modal { fine, tiling, modes: grid.modes() }
    }

    pub fn path(system: &System, block: &Block) -> Path {
        let entries = block.nodes[0].len() / system.states.len() * system.problem.fields.len();
        Path {
            times: (0..block.nodes.len()).map(|node| block.start + node as f64 * block.h).collect(),
            values: block.nodes.iter().map(|y| y[..entries].iter().flat_map(|c| [c.re, c.im]).collect()).collect(),
        }
    }
}

impl Canvas for Modal {
    /// By Parseval's sum, in which nearly every mode stands for its conjugate too.
    fn moments(&self, vector: &[f64]) -> Vec<[f64; 2]> {
        vector
            .chunks(2 * self.modes)
            .map(|own| [own[0], 2.0 * own[1..].iter().map(|part| part * part).sum::<f64>()])
            .collect()
    }

    fn paint(&mut self, vectors: &[&[f64]], take: &(dyn Fn(Tile) -> Polynomial + Sync)) -> Vec<Polynomial> {
        let spread = |vector: &&[f64]| {
            self.fine.spread(&vector.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)).collect::<Vec<_>>())
        };
        let values: Vec<Vec<Vec<f64>>> = vectors.iter().map(spread).collect();
        self.tiling
            .paint(&values.iter().map(|fields| fields.iter().map(Vec::as_slice).collect()).collect::<Vec<_>>(), take)
    }
}
