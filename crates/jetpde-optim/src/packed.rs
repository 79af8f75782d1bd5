//! A dense matrix that is stored as the product's kernel reads it, so that no product has to copy its operands.
//!
//! Rows come in *strips* of eight, padded with zeros. A strip holds one cache line for each column in turn.

use std::ops::{Index, IndexMut};

use pulp::Arch;
use rayon::prelude::*;

use crate::kernel::{Tile, add_product};

/// The rows of a strip.
pub const SIDE: usize = 8;
/// The strips that the kernel takes at once.
pub const BAND: usize = 3;
/// The columns of a band that stay in the first-level cache while the other factor streams past.
pub const DEPTH: usize = 128;

/// A column of a strip.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line(pub [f64; SIDE]);

impl Line {
    /// self += factor·other.
    pub fn add(&mut self, factor: f64, other: &Line) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, entry)| *sum += factor * entry);
    }
}

pub struct Packed {
    pub columns: usize,
    pub lines: Vec<Line>,
}

impl Clone for Packed {
    fn clone(&self) -> Packed {
        Packed { columns: self.columns, lines: self.lines.par_iter().with_min_len(4096).copied().collect() }
    }
}

/// The strips that hold so many rows.
pub fn strips(rows: usize) -> usize {
    rows.div_ceil(SIDE)
}

/// A strip's tile in the columns from `SIDE * j`.
pub fn tile(strip: &mut [Line], j: usize) -> &mut Tile {
    &mut strip.as_chunks_mut().0[j]
}

impl Packed {
    pub fn zeros(strips: usize, columns: usize) -> Packed {
        Packed { columns, lines: vec![Line::default(); strips * columns] }
    }

    pub fn strip(&self, i: usize) -> &[Line] {
        &self.lines[i * self.columns..][..self.columns]
    }

    /// The matrix in parts that different threads may write.
    pub fn bands(&mut self) -> impl DoubleEndedIterator<Item = Band<'_>> {
        Band::cover(&mut self.lines, self.columns, 0)
    }
}

impl Index<(usize, usize)> for Packed {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.strip(row / SIDE)[column].0[row % SIDE]
    }
}

impl IndexMut<(usize, usize)> for Packed {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.lines[row / SIDE * self.columns + column].0[row % SIDE]
    }
}

/// Up to [`BAND`] strips of a matrix.
pub struct Band<'a> {
    /// The index of the first.
    pub first: usize,
    pub strips: Vec<&'a mut [Line]>,
}

impl<'a> Band<'a> {
    /// The bands of some strips, from the strip `first` on.
    pub fn cover(lines: &'a mut [Line], columns: usize, first: usize) -> impl DoubleEndedIterator<Item = Band<'a>> {
        let bands = lines.chunks_mut(BAND * columns.max(1)).enumerate();
        bands.map(move |(k, lines)| Band { first: first + BAND * k, strips: lines.chunks_mut(columns).collect() })
    }

    /// Its part of C += sign·ABᵀ, or of the lower triangle of that. A and B are matrices from one of their strips on.
    pub fn add_product(&mut self, (a, a0): (&Packed, usize), (b, b0): (&Packed, usize), sign: f64, lower: bool) {
        let (arch, first) = (Arch::new(), self.first);
        let tiles = if lower { first + self.strips.len() } else { strips(self.strips[0].len()) };
        for depth in (0..a.columns).step_by(DEPTH).map(|start| start..a.columns.min(start + DEPTH)) {
            for j in 0..tiles {
                let above = if lower { j.saturating_sub(first) } else { 0 };
                let strips = self.strips.iter_mut().zip(a0 + first..).skip(above);
                let pairs = strips.map(|(c, i)| (tile(c, j), &a.strip(i)[depth.clone()]));
                add_products(arch, pairs, &b.strip(b0 + j)[depth.clone()], sign);
            }
        }
    }
}

/// C += sign·ABᵀ for each pair of a tile C and a strip A, of which there are up to [`BAND`].
pub fn add_products<'a>(
    arch: Arch,
    mut pairs: impl Iterator<Item = (&'a mut Tile, &'a [Line])>,
    b: &[Line],
    sign: f64,
) {
    match [(); BAND].map(|()| pairs.next()) {
        [Some((c0, a0)), Some((c1, a1)), Some((c2, a2))] => add_product(arch, [c0, c1, c2], [a0, a1, a2], b, sign),
        [Some((c0, a0)), Some((c1, a1)), None] => add_product(arch, [c0, c1], [a0, a1], b, sign),
        [Some((c0, a0)), ..] => add_product(arch, [c0], [a0], b, sign),
        [None, ..] => {}
    }
}
