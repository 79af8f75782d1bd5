//! The normal equations JᵀJ and Jᵀr, stored by blocks of parameters.

use std::collections::BTreeMap;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::{Factor, tiles};

/// Rows of J that are held at once, for each group in progress.
const PANEL_ROWS: usize = 768;

/// Groups in progress at once, for each thread.
const GROUPS_PER_THREAD: usize = 4;

/// Entries that the products of the groups in progress may have together.
const WAVE_ENTRIES: usize = 8 << 20;

/// Rows of the Jacobian that touch the same blocks of parameters. They come in chunks, which are filled in parallel.
pub trait RowGroup: Sync {
    /// The blocks that these rows touch, in increasing order.
    fn blocks(&self) -> &[usize];

    /// The number of rows in each chunk.
    fn chunks(&self) -> Vec<usize>;

    /// Writes a chunk's rows, `stride` apart: the derivatives by each of the blocks in turn, then the residual.
    fn fill(&self, chunk: usize, rows: &mut [f64], stride: usize);
}

/// For each block column j, its blocks (i, j) with i ≥ j. Diagonal blocks hold their lower triangle.
pub(crate) type Blocks = Vec<BTreeMap<usize, Mat<f64>>>;

/// JᵀJ and Jᵀr. Blocks are eliminated in order, so a block that couples to all others belongs last.
#[derive(Clone)]
pub struct Normal {
    /// Where each block starts, and where the last one ends.
    pub(crate) starts: Vec<usize>,
    pub(crate) gram: Blocks,
    /// Jᵀr.
    pub gradient: Vec<f64>,
}

impl Normal {
    /// Equations without rows, on blocks of these sizes.
    pub fn new(sizes: &[usize]) -> Normal {
        let mut starts = vec![0];
        starts.extend(sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        }));
        let gram = sizes.iter().enumerate().map(|(j, &size)| BTreeMap::from([(j, Mat::zeros(size, size))])).collect();
        Normal { gradient: vec![0.0; starts[sizes.len()]], starts, gram }
    }

    /// Adds the rows of all the groups.
    pub fn add_groups(&mut self, groups: &[impl RowGroup]) {
        // Sums are taken in the order of the groups, whatever the size of a wave.
        let mut rest = groups;
        while !rest.is_empty() {
            let mut entries = 0;
            let fits = |group: &&_| {
                entries += self.width(*group).pow(2);
                entries <= WAVE_ENTRIES
            };
            let count = rest.iter().take(GROUPS_PER_THREAD * rayon::current_num_threads()).take_while(fits).count();
            let (wave, later) = rest.split_at(count.max(1));
            rest = later;
            let grams: Vec<_> = wave.par_iter().map(|group| self.gram_of(group)).collect();
            for (group, gram) in wave.iter().zip(grams) {
                self.scatter(group.blocks(), &gram);
            }
        }
    }

    /// Adds one row: its derivatives by each of `blocks` in turn, and its residual.
    pub fn add_row(&mut self, blocks: &[usize], derivatives: &[f64], residual: f64) {
        let row: Vec<f64> = derivatives.iter().copied().chain([residual]).collect();
        self.scatter(blocks, &Mat::from_fn(row.len(), row.len(), |i, j| row[i] * row[j]));
    }

    /// Adds a row that depends on one parameter alone.
    pub fn add_prior(&mut self, index: usize, derivative: f64, residual: f64) {
        let (block, k) = self.locate(index);
        self.block(block, block)[(k, k)] += derivative * derivative;
        self.gradient[index] += derivative * residual;
    }

    /// The diagonal of JᵀJ.
    pub fn diagonal(&self) -> Vec<f64> {
        self.gram
            .iter()
            .enumerate()
            .flat_map(|(j, column)| (0..self.size(j)).map(move |k| column[&j][(k, k)]))
            .collect()
    }

    /// The Cholesky factor of JᵀJ + diag(damping), or `None` where rounding leaves that indefinite.
    pub fn factor(&self, damping: &[f64]) -> Option<Factor> {
        let mut blocks = self.gram.clone();
        for (j, column) in blocks.iter_mut().enumerate() {
            let diagonal = column.get_mut(&j).expect("every diagonal block exists");
            for (k, lambda) in damping[self.starts[j]..self.starts[j + 1]].iter().enumerate() {
                diagonal[(k, k)] += lambda;
            }
        }
        Factor::new(self.starts.clone(), blocks)
    }

    fn size(&self, block: usize) -> usize {
        self.starts[block + 1] - self.starts[block]
    }

    /// The columns of [J r] in a group.
    fn width(&self, group: &impl RowGroup) -> usize {
        group.blocks().iter().map(|&block| self.size(block)).sum::<usize>() + 1
    }

    fn locate(&self, index: usize) -> (usize, usize) {
        let block = self.starts.partition_point(|&start| start <= index) - 1;
        (block, index - self.starts[block])
    }

    fn block(&mut self, i: usize, j: usize) -> &mut Mat<f64> {
        let (rows, columns) = (self.size(i), self.size(j));
        self.gram[j].entry(i).or_insert_with(|| Mat::zeros(rows, columns))
    }

    /// The lower triangle of [J r]ᵀ[J r] for one group.
    fn gram_of(&self, group: &impl RowGroup) -> Mat<f64> {
        let width = self.width(group);
        // An odd number of cache lines, so that the rows do not compete for the same sets.
        let stride = width.next_multiple_of(8) | 8;
        let chunks = group.chunks();
        let (mut gram, mut panel, mut next) = (Mat::zeros(width, width), Vec::new(), 0);
        while next < chunks.len() {
            let (first, mut rows) = (next, 0);
            while next < chunks.len() && rows < PANEL_ROWS {
                (rows, next) = (rows + chunks[next], next + 1);
            }
            panel.resize(panel.len().max(rows * stride), 0.0);
            let mut rest = panel.as_mut_slice();
            let parts: Vec<_> = (first..next)
                .filter_map(|chunk| Some((chunk, rest.split_off_mut(..chunks[chunk] * stride)?)))
                .collect();
            parts.into_par_iter().for_each(|(chunk, part)| group.fill(chunk, part, stride));
            tiles::square(gram.as_mut(), MatRef::from_column_major_slice_with_stride(&panel, width, rows, stride), 1.0);
        }
        gram
    }

    /// Adds a group's dense [J r]ᵀ[J r] to the blocks that it touches.
    fn scatter(&mut self, blocks: &[usize], gram: &Mat<f64>) {
        let mut column = 0;
        for (position, &j) in blocks.iter().enumerate() {
            let mut row = column;
            for &i in &blocks[position..] {
                let target = self.block(i, j);
                for k in 0..target.ncols() {
                    let source = &gram.col_as_slice(column + k)[row..];
                    target.col_as_slice_mut(k).iter_mut().zip(source).for_each(|(sum, entry)| *sum += entry);
                }
                row += self.size(i);
            }
            for k in 0..self.size(j) {
                self.gradient[self.starts[j] + k] += gram[(row, column + k)];
            }
            column += self.size(j);
        }
    }
}
