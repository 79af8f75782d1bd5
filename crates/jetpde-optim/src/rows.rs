//! Rows of the Jacobian, from the problem that makes them to the products that read them.

use std::array::from_fn;
use std::ops::Range;

use pulp::Arch;

use crate::blocks::Blocks;
use crate::kernel::times;
use crate::packed::{Line, Packed, SIDE, strips};

/// Rows of the Jacobian that touch the same blocks of parameters. They come in chunks, which are filled in parallel.
pub trait RowGroup: Sync {
    /// The blocks that these rows touch, in increasing order.
    fn blocks(&self) -> &[usize];

    /// The number of rows in each chunk.
    fn chunks(&self) -> Vec<usize>;

    /// Pushes a chunk's rows.
    fn fill(&self, chunk: usize, rows: &mut Rows);
}

/// Some rows of J, and their residuals.
#[derive(Clone)]
pub struct Rows {
    /// For each block that they touch: its index, its first strip in `transposed`, and its size.
    blocks: Vec<(usize, usize, usize)>,
    pub(crate) transposed: Packed,
    pub(crate) residuals: Vec<f64>,
}

impl Rows {
    /// Room for so many rows.
    pub(crate) fn new(all: &Blocks, touched: &[usize], count: usize) -> Rows {
        let mut end = 0;
        let place = |&block: &usize| {
            let first = end;
            end += strips(all.size(block));
            (block, first, all.size(block))
        };
        let blocks = touched.iter().map(place).collect();
        Rows { blocks, transposed: Packed::zeros(end, count), residuals: Vec::with_capacity(count) }
    }

    /// Adds a row for each residual. `column(k)` has their derivatives by the k-th parameter of the group's blocks.
    pub fn push<'a>(&mut self, residuals: &[f64], column: impl Fn(usize) -> &'a [f64]) {
        let (count, mut start) = (residuals.len(), 0);
        for &(_, first, size) in &self.blocks {
            let strips = self.transposed.lines.chunks_mut(self.transposed.columns).skip(first);
            for (k, strip) in (0..size).step_by(SIDE).zip(strips) {
                let lines = &mut strip[self.residuals.len()..][..count];
                if k + SIDE <= size {
                    let columns: [&[f64]; SIDE] = from_fn(|n| &column(start + k + n)[..count]);
                    (0..count).for_each(|row| lines[row] = Line(from_fn(|n| columns[n][row])));
                } else {
                    for n in 0..size - k {
                        lines.iter_mut().zip(column(start + k + n)).for_each(|(line, entry)| line.0[n] = *entry);
                    }
                }
            }
            start += size;
        }
        self.residuals.extend(residuals);
    }

    /// A block's strips of Jᵀ, if the rows touch it.
    pub(crate) fn block(&self, block: usize) -> Option<(&Packed, usize)> {
        self.blocks.iter().find(|own| own.0 == block).map(|own| (&self.transposed, own.1))
    }

    /// Jᵀw, in strips.
    pub(crate) fn pullback(&self, w: &[f64]) -> Vec<Line> {
        self.transposed.lines.chunks(self.transposed.columns).map(|strip| times(Arch::new(), strip, w)).collect()
    }

    /// Adds a [`Rows::pullback`] to a vector of all the parameters.
    pub(crate) fn scatter(&self, lines: &[Line], starts: &[usize], sum: &mut [f64]) {
        for &(block, first, size) in &self.blocks {
            for (sums, line) in sum[starts[block]..][..size].chunks_mut(SIDE).zip(&lines[first..]) {
                sums.iter_mut().zip(line.0).for_each(|(sum, entry)| *sum += entry);
            }
        }
    }
}

/// Consecutive chunks of these sizes, joined into runs of up to `most` rows where they are shorter: each with its rows.
pub(crate) fn runs(chunks: &[usize], most: usize) -> Vec<(Range<usize>, usize)> {
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for (chunk, &count) in chunks.iter().enumerate().filter(|(_, count)| **count > 0) {
        match runs.last_mut() {
            Some((run, rows)) if *rows + count <= most => (run.end, *rows) = (chunk + 1, *rows + count),
            _ => runs.push((chunk..chunk + 1, count)),
        }
    }
    runs
}
