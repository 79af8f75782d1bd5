//! The normal equations JᵀJ and Jᵀr, stored by blocks of parameters.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use crate::blocks::Blocks;
use crate::packed::{DEPTH, Line, SIDE};
use crate::rows::runs;
use crate::{Factor, RowGroup, Rows};

/// Entries of J that are made at once, for each thread. They should still be in the cache when JᵀJ reads them.
const WAVE: usize = 1 << 19;
/// A Jacobian of up to so many entries is kept.
const KEPT: usize = 8 << 20;

/// Rows of J, as they were added.
#[derive(Clone)]
enum Kept {
    Rows(Rows),
    Prior { index: usize, derivative: f64 },
}

/// JᵀJ and Jᵀr. Blocks are eliminated in order, so a block that couples to all others belongs last.
#[derive(Clone)]
pub struct Normal {
    gram: Blocks,
    /// Jᵀr.
    pub gradient: Vec<f64>,
    /// J itself, unless it has too many `entries`.
    jacobian: Option<Vec<Kept>>,
    entries: usize,
}

impl Normal {
    /// Equations without rows, on blocks of these sizes.
    pub fn new(sizes: &[usize]) -> Normal {
        let gradient = vec![0.0; sizes.iter().sum()];
        Normal { gram: Blocks::new(sizes), gradient, jacobian: Some(Vec::new()), entries: 0 }
    }

    /// Adds the rows of all the groups.
    pub fn add_groups<G: RowGroup>(&mut self, groups: &[G]) {
        let mut parts = Vec::new();
        for group in groups {
            let width: usize = group.blocks().iter().map(|&block| self.gram.size(block)).sum();
            parts.extend(runs(&group.chunks(), DEPTH).into_iter().map(|(run, rows)| (group, run, rows, rows * width)));
        }
        self.count(parts.iter().map(|part| part.3).sum());
        // Sums are taken in the order of the rows, whatever the size of a wave.
        let (threads, mut rest) = (rayon::current_num_threads(), parts.as_slice());
        while !rest.is_empty() {
            let mut entries = 0;
            let fitting = rest.iter().take_while(|part| {
                entries += part.3;
                entries <= WAVE * threads
            });
            let count = fitting.count().max(1).next_multiple_of(threads).min(rest.len());
            let wave = rest.split_off(..count).expect("it is no longer than the rest");
            let fill = |(group, run, count, _): &(&G, Range<usize>, usize, usize)| {
                let mut rows = Rows::new(&self.gram, group.blocks(), *count);
                run.clone().for_each(|chunk| group.fill(chunk, &mut rows));
                (rows.pullback(&rows.residuals), rows)
            };
            let filled = wave.par_iter().with_max_len(1).map(fill).collect();
            self.add(filled, wave.iter().map(|part| part.0.blocks()));
        }
    }

    /// Adds one row: its derivatives by each of `blocks` in turn, and its residual.
    pub fn add_row(&mut self, blocks: &[usize], derivatives: &[f64], residual: f64) {
        let mut rows = Rows::new(&self.gram, blocks, 1);
        rows.push(&[residual], |k| &derivatives[k..]);
        self.count(derivatives.len());
        self.add(vec![(rows.pullback(&[residual]), rows)], [blocks].into_iter());
    }

    /// Adds a row that depends on one parameter alone.
    pub fn add_prior(&mut self, index: usize, derivative: f64, residual: f64) {
        let (block, k) = self.gram.locate(index);
        self.gram.block(block, block)[(k, k)] += derivative * derivative;
        self.gradient[index] += derivative * residual;
        self.jacobian.iter_mut().for_each(|kept| kept.push(Kept::Prior { index, derivative }));
    }

    /// The diagonal of JᵀJ.
    pub fn diagonal(&self) -> Vec<f64> {
        let columns = self.gram.columns.iter().enumerate().map(|(j, column)| (&column[&j], self.gram.size(j)));
        columns.flat_map(|(block, size)| (0..size).map(move |k| block[(k, k)])).collect()
    }

    /// The Cholesky factor of JᵀJ + diag(damping), or `None` where rounding leaves that indefinite.
    pub fn factor(&self, damping: &[f64]) -> Option<Factor> {
        let mut blocks = self.gram.clone();
        for (j, ends) in self.gram.starts.windows(2).enumerate() {
            let (own, diagonal) = (&damping[ends[0]..ends[1]], blocks.block(j, j));
            // The padding is that of an identity matrix.
            (0..own.len().next_multiple_of(SIDE)).for_each(|k| diagonal[(k, k)] += own.get(k).unwrap_or(&1.0));
        }
        Factor::new(blocks)
    }

    /// Jᵀw, with an entry of `w` for each row in the order of adding. `None` where J was too large to keep, or has other rows.
    pub fn pullback(&self, mut w: &[f64]) -> Option<Vec<f64>> {
        let (mut sum, mut parts) = (vec![0.0; self.gradient.len()], Vec::new());
        for kept in self.jacobian.as_ref()? {
            match kept {
                Kept::Rows(rows) => parts.push((rows, w.split_off(..rows.residuals.len())?)),
                Kept::Prior { index, derivative } => sum[*index] += derivative * w.split_off_first()?,
            }
        }
        if !w.is_empty() {
            return None;
        }
        let pulled: Vec<_> = parts.par_iter().with_max_len(1).map(|(rows, w)| (rows, rows.pullback(w))).collect();
        pulled.iter().for_each(|(rows, lines)| rows.scatter(lines, &self.gram.starts, &mut sum));
        Some(sum)
    }

    fn count(&mut self, entries: usize) {
        self.entries += entries;
        self.jacobian.take_if(|_| self.entries > KEPT);
    }

    /// Adds some rows, each with its Jᵀr. One task owns each band of JᵀJ, so the bits do not depend on the number of threads.
    fn add<'a>(&mut self, wave: Vec<(Vec<Line>, Rows)>, touched: impl Iterator<Item = &'a [usize]>) {
        let mut pairs = BTreeSet::new();
        for blocks in touched {
            pairs.extend(blocks.iter().enumerate().flat_map(|(k, &j)| blocks[k..].iter().map(move |&i| (i, j))));
        }
        for &(i, j) in &pairs {
            self.gram.block(i, j);
        }
        let columns = self.gram.columns.iter_mut().enumerate();
        let blocks = columns.flat_map(|(j, column)| column.iter_mut().map(move |(&i, block)| ((i, j), block)));
        // The longest bands first, so that the threads finish together.
        let bands = (blocks.filter(|(pair, _)| pairs.contains(pair)))
            .flat_map(|(pair, block)| block.bands().rev().map(move |band| (pair, band)));
        bands.par_bridge().for_each(|((i, j), mut band)| {
            for (a, b) in wave.iter().filter_map(|(_, rows)| rows.block(i).zip(rows.block(j))) {
                band.add_product(a, b, 1.0, i == j);
            }
        });
        for (gradient, rows) in wave {
            rows.scatter(&gradient, &self.gram.starts, &mut self.gradient);
            if let Some(kept) = &mut self.jacobian {
                kept.push(Kept::Rows(rows));
            }
        }
    }
}
