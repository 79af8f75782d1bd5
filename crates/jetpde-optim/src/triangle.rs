//! The Cholesky factor L of a dense matrix, and solves with it. One task owns each band of a result, so the bits do not depend
//! on the number of threads.

use std::ops::Range;

use pulp::Arch;
use rayon::prelude::*;

use crate::kernel::{Tile, add_product, subtract_transposed, times};
use crate::packed::{BAND, Band, Line, Packed, SIDE, add_products, strips, tile};

/// The strips that are finished between two meetings of the threads.
const PANEL: usize = 4 * BAND;

impl Band<'_> {
    /// Turns some tiles of B into those of BL⁻ᵀ, where the earlier ones have been. `l` has those strips of L.
    pub fn divide(&mut self, l: &[Line], tiles: Range<usize>) {
        let (arch, columns) = (Arch::new(), self.strips[0].len());
        for (j, l) in tiles.zip(l.chunks(columns)) {
            let (left, diagonal) = l.split_at(SIDE * j);
            let halves = self.strips.iter_mut().map(|strip| strip.split_at_mut(SIDE * j));
            add_products(arch, halves.map(|(done, rest)| (tile(rest, 0), &*done)), left, -1.0);
            let reciprocals: [f64; SIDE] = std::array::from_fn(|n| 1.0 / diagonal[n].0[n]);
            for tile in self.strips.iter_mut().map(|strip| tile(strip, j)) {
                for n in 0..SIDE {
                    let mut line = tile[n];
                    (0..n).for_each(|k| line.add(-diagonal[k].0[n], &tile[k]));
                    tile[n] = Line(line.0.map(|entry| entry * reciprocals[n]));
                }
            }
        }
    }
}

/// Replaces the lower triangle of A by L, where A = LLᵀ. False where A is not positive definite.
pub fn cholesky(a: &mut Packed) -> bool {
    let (columns, count) = (a.columns, strips(a.columns));
    (0..count).step_by(PANEL).all(|first| {
        let (last, end) = (first.saturating_sub(PANEL)..first, count.min(first + PANEL));
        let (l, rest) = a.lines[last.start * columns..].split_at_mut(last.len() * columns);
        let (own, below) = rest.split_at_mut((end - first) * columns);
        // The strips below take in the last panel while this one is finished.
        let divide = |mut band: Band| band.divide(l, last.clone());
        let finish = || {
            Band::cover(own, columns, first).for_each(divide);
            finish_panel(own, columns, first)
        };
        if first == 0 {
            return { finish }();
        }
        rayon::join(finish, || Band::cover(below, columns, end).par_bridge().for_each(divide)).0
    })
}

/// Finishes the strips from `first` on, whose tiles before that are done.
fn finish_panel(lines: &mut [Line], columns: usize, first: usize) -> bool {
    (first..first + lines.len() / columns).all(|j| {
        let (own, below) = lines[(j - first) * columns..].split_at_mut(columns);
        let (left, rest) = own.split_at_mut(SIDE * j);
        add_product(Arch::new(), [tile(rest, 0)], [left], left, -1.0);
        let definite = factor_tile(tile(rest, 0));
        Band::cover(below, columns, j + 1).for_each(|mut band| band.divide(own, j..j + 1));
        definite
    })
}

fn factor_tile(tile: &mut Tile) -> bool {
    (0..SIDE).all(|n| {
        let mut line = tile[n];
        (0..n).for_each(|k| line.add(-tile[k].0[n], &tile[k]));
        let pivot = line.0[n].sqrt();
        tile[n] = Line(std::array::from_fn(|row| if row < n { 0.0 } else { line.0[row] / pivot }));
        pivot > 0.0 && pivot.is_finite()
    })
}

/// x ← L⁻¹x.
pub fn solve_lower(l: &Packed, x: &mut [[f64; SIDE]]) {
    for i in 0..x.len() {
        let ((left, diagonal), mut line) = (l.strip(i).split_at(SIDE * i), Line(x[i]));
        line.add(-1.0, &times(Arch::new(), left, x.as_flattened()));
        for (n, column) in diagonal[..SIDE].iter().enumerate() {
            x[i][n] = line.0[n] / column.0[n];
            line.add(-x[i][n], column);
        }
    }
}

/// x ← L⁻ᵀ(x + y), where each line of `y` stands for the sum of its entries. L is read strip by strip, as it is stored.
pub fn solve_upper(l: &Packed, x: &mut [[f64; SIDE]], y: &mut [Line]) {
    for (i, x) in x.iter_mut().enumerate().rev() {
        for (n, column) in l.strip(i)[SIDE * i..][..SIDE].iter().enumerate().rev() {
            let later: f64 = (n + 1..SIDE).map(|row| column.0[row] * x[row]).sum();
            x[n] = (x[n] + y[SIDE * i + n].0.iter().sum::<f64>() - later) / column.0[n];
        }
        subtract_transposed(Arch::new(), &mut y[..SIDE * i], l.strip(i), *x);
    }
}
