//! The fields on the grid, as a recorder sees them.

use super::grid::Grid;
use crate::simulate::path::Path;
use crate::simulate::record::{Canvas, Tile};
use crate::simulate::system::System;
use crate::simulate::tiling::{INTERVALS, Tiling};
use crate::solution::Polynomial;
use crate::statistics::spread;

/// A vector holds each field in turn, at every node.
pub(super) struct Nodal {
    nodes: usize,
    tiling: Tiling,
}

impl Nodal {
    pub fn new(system: &System, grid: &Grid) -> Nodal {
        let tiling = grid.axes.iter().zip(&system.space).fold(Tiling::default(), |tiling, (axis, &coordinate)| {
            let (intervals, end) =
                (axis.ticks.len() - usize::from(!system.is_periodic(coordinate)), system.bounds[coordinate][1]);
            let cells = intervals.div_ceil(INTERVALS);
            let edges: Vec<f64> = (0..cells).map(|cell| axis.ticks[cell * intervals / cells]).chain([end]).collect();
            tiling.with_axis(&edges, |x| {
                axis.interpolation(x).into_iter().map(|(tick, weight)| (tick * axis.stride, weight)).collect()
            })
        });
        Nodal { nodes: grid.nodes, tiling }
    }

    /// From a path of all the states, node by node.
    pub fn path(system: &System, path: &Path) -> Path {
        let (fields, states) = (system.problem.fields.len(), system.states.len());
        let sorted = |y: &Vec<f64>| (0..fields).flat_map(|field| y[field..].iter().step_by(states)).copied().collect();
        Path { times: path.times.clone(), values: path.values.iter().map(sorted).collect() }
    }
}

impl Canvas for Nodal {
    fn moments(&self, vector: &[f64]) -> Vec<[f64; 2]> {
        vector.chunks(self.nodes).map(spread).map(|(mean, spread)| [mean, spread * spread]).collect()
    }

    fn paint(&mut self, vectors: &[&[f64]], take: &(dyn Fn(Tile) -> Polynomial + Sync)) -> Vec<Polynomial> {
        self.tiling.paint(&vectors.iter().map(|vector| vector.chunks(self.nodes).collect()).collect::<Vec<_>>(), take)
    }
}
