//! How the kernels lay out their data.
//!
//! A batch is cut into *tiles* of one [`Pair`] of registers, so that one tile's layer fits in the L1 cache. Within a tile,
//! a layer's jets are stored channel by channel, and within a channel unit by unit.

use std::ops::Range;

use super::pair::Pair;
use super::vector::Vector;
use crate::{BATCH, Lanes, Real};

/// The layout of one layer's jets in one tile.
#[derive(Clone, Copy)]
pub struct Shape {
    pub channels: usize,
    pub units: usize,
}

impl Shape {
    /// The distance between channels. It is odd, so that they fall in different cache sets.
    #[inline(always)]
    pub fn pitch(self) -> usize {
        self.units | 1
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.channels * self.pitch()
    }

    /// The place of a channel's units.
    #[inline(always)]
    pub fn channel(self, channel: usize) -> Range<usize> {
        channel * self.pitch()..channel * self.pitch() + self.units
    }
}

/// Copies a tile out of the caller's layout. Lanes from `count` on become zero, so that they add nothing to a sum.
pub fn gather<V: Vector>(from: &[Lanes<V::Scalar>], tile: usize, count: usize, shape: Shape, to: &mut [V]) {
    let first = tile * V::LANES;
    for (unit, series) in from.chunks_exact(shape.channels).enumerate() {
        for (channel, lanes) in series.iter().enumerate() {
            let vector = &mut to[channel * shape.pitch() + unit];
            *vector = V::load(&lanes[first..]);
            if count - first < V::LANES {
                vector.lanes()[count - first..].fill(V::Scalar::default());
            }
        }
    }
}

/// Copies a tile into the caller's layout.
pub fn scatter<V: Vector>(from: &[V], tile: usize, shape: Shape, to: &mut [Lanes<V::Scalar>]) {
    for (unit, series) in to.chunks_exact_mut(shape.channels).enumerate() {
        for (channel, lanes) in series.iter_mut().enumerate() {
            from[channel * shape.pitch() + unit].store(&mut lanes[tile * V::LANES..]);
        }
    }
}

/// Memory aligned for any vector, which grows and never shrinks.
#[derive(Clone, Default)]
pub struct Buffer<T>(Vec<Aligned<T>>);

#[derive(Clone)]
#[repr(C, align(64))]
struct Aligned<T>(Lanes<T>);

impl<T: Real> Buffer<T> {
    /// The first `length` pairs, which keep their contents from earlier calls.
    pub(super) fn pairs<V: Vector<Scalar = T>>(&mut self, length: usize) -> &mut [Pair<V>] {
        let blocks = length.div_ceil(BATCH / Pair::<V>::LANES);
        if self.0.len() < blocks {
            self.0.resize(blocks, Aligned([T::default(); BATCH]));
        }
        // SAFETY: the blocks are aligned, unpadded and initialised, and a vector is laid out as an array of `T`.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), length) }
    }
}
