//! The work and the memory that a mesh takes, foretold from its blocks alone.

use jetpde_optim::Elimination;

use super::domain::Domain;
use super::form::Regime;
use super::mesh::Block;
use crate::solution::frames::FrameTree;
use crate::solution::legendre::count;

/// A pass over the nodes runs this many times slower than a product of matrices with as many operations.
const SLOWNESS: f64 = 20.0;
/// The operations that take as long as it does to get to a cell's nodes at all.
const OVERHEAD: f64 = 1e6;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// The floating-point operations of a linearisation, or as many as take the same time.
    pub linearisation: f64,
    /// The same for a residual and the step that removes it.
    pub step: f64,
    /// The most bytes that are held at once.
    pub memory: f64,
}

impl Cost {
    /// What the work of solving on it is in proportion to.
    pub fn effort(&self) -> f64 {
        self.linearisation + 10.0 * self.step
    }

    /// Where the equations are everywhere like those of a `regime`.
    pub fn of(domain: &Domain, regime: &Regime, blocks: &[Block]) -> Cost {
        let used: Vec<(&Block, bool)> =
            blocks.iter().filter_map(|block| Some((block, domain.is_cut(&block.bounds)?))).collect();
        let (axes, tree) = (domain.axes, FrameTree::new(used.iter().map(|(block, _)| block.bounds)));
        let (mut cost, mut sizes, mut pairs) = (Cost::default(), Vec::new(), Vec::new());
        for (index, &(block, is_cut)) in used.iter().enumerate() {
            let sum = |drops: &[usize]| drops.iter().map(|drop| count(axes, block.degree - drop)).sum::<usize>() as f64;
            let (size, moments, across) =
                (sum(&regime.field_drops), sum(&regime.test_drops), (block.degree + 2) as f64);
            let (free, nodes, fields) = (size - moments, across.powi(axes as i32), regime.field_drops.len() as f64);
            let rows = 2.0 * axes as f64 * regime.derivatives[0].rows() as f64 * nodes / across;
            if is_cut || !regime.equations.is_uniform {
                cost.linearisation += (2.0 * nodes / fields + 2.0 * moments) * size * moments;
                cost.memory += size * size;
            }
            if is_cut {
                cost.linearisation += 2.0 * nodes * (size / fields).powi(2);
                cost.memory += nodes * (moments / fields + 3.0 * axes as f64 * across) + (size / fields).powi(2);
            }
            cost.linearisation += 2.0 * rows * free * (size / fields + free);
            cost.step += OVERHEAD + SLOWNESS * 8.0 * (nodes + rows / fields) * size;
            cost.memory += rows * axes as f64 * across + 20.0 * nodes + 1e3;
            sizes.push(free as usize);
            let shares_face = |other: &Block| block.shared_face(other, axes).is_some();
            tree.touching(&block.bounds, &mut |other| {
                pairs.extend((other < index && shares_face(used[other].0)).then_some([index, other]))
            });
        }
        let elimination = Elimination::new(&sizes, &pairs);
        cost.step += SLOWNESS * 4.0 * elimination.entries();
        cost.linearisation += elimination.operations() + 2.0 * cost.step;
        cost.memory = 8.0 * (cost.memory + 1.7 * elimination.entries());
        cost
    }
}
