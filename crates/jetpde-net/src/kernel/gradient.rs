//! The gradient with respect to one layer's weights: W̄[o][i] = Σ_c z̄[o][c] x[i][c], and b̄[o] = z̄[o][0].

use super::pair::Pair;
use super::tile::Shape;
use super::vector::Vector;
use crate::{BATCH, Lanes, Layer, Sink};

/// In bytes.
const CACHE_LINE: usize = 64;

/// One layer's jets in every tile.
#[derive(Clone, Copy)]
pub struct Tiles<'a, V> {
    pub pairs: &'a [Pair<V>],
    pub shape: Shape,
    /// The distance between tiles.
    pub step: usize,
}

impl<V: Vector> Tiles<'_, V> {
    #[inline(always)]
    fn index(&self, tile: usize, channel: usize, unit: usize) -> usize {
        tile * self.step + channel * self.shape.pitch() + unit
    }
}

/// The two factors of a layer's gradient.
#[derive(Clone, Copy)]
pub struct Gradient<'a, V> {
    z_bar: Tiles<'a, V>,
    x: Tiles<'a, V>,
    tiles: usize,
}

impl<'a, V: Vector> Gradient<'a, V> {
    pub fn new(z_bar: Tiles<'a, V>, x: Tiles<'a, V>, tiles: usize) -> Self {
        assert!(tiles > 0 && tiles * Pair::<V>::LANES <= BATCH && z_bar.shape.channels == x.shape.channels);
        assert!(
            [z_bar, x].iter().all(|factor| factor.index(tiles - 1, factor.shape.channels, 0) <= factor.pairs.len())
        );
        Gradient { z_bar, x, tiles }
    }

    pub fn add_to(&self, sink: &mut Sink<V::Scalar>, layer: &Layer) {
        match sink {
            Sink::None => {}
            Sink::Rows(rows) => {
                self.cover(&mut Rows(&mut rows[layer.weights.clone()]));
                self.bias_rows(&mut rows[layer.biases.clone()]);
            }
            Sink::Sum(sum) => {
                self.cover(&mut Sum(&mut sum[layer.weights.clone()]));
                self.bias_sums(&mut sum[layer.biases.clone()]);
            }
        }
    }

    /// Covers the matrix with blocks of up to 3 × 4 weights: their sums and operands fill AVX2's 16 registers.
    fn cover(&self, target: &mut impl Target<V>) {
        let (mut o, outputs) = (0, self.z_bar.shape.units);
        while o < outputs {
            o += match outputs - o {
                1 => self.band::<1>(o, target),
                2 | 4 => self.band::<2>(o, target),
                _ => self.band::<3>(o, target),
            };
        }
    }

    /// Covers outputs `o..o + R`, and returns R.
    fn band<const R: usize>(&self, o: usize, target: &mut impl Target<V>) -> usize {
        let (mut i, inputs) = (0, self.x.shape.units);
        while i < inputs {
            i += match inputs - i {
                1 => target.block::<R, 1>(self, o, i),
                2 | 3 => target.block::<R, 2>(self, o, i),
                _ => target.block::<R, 4>(self, o, i),
            };
        }
        R
    }

    /// Adds one vector of points' gradients to `sums`, for the block of weights from (o, i).
    #[inline(always)]
    fn accumulate<const R: usize, const S: usize>(&self, o: usize, i: usize, vector: usize, sums: &mut [[V; S]; R]) {
        let (tile, half) = (vector / 2, vector % 2);
        assert!(tile < self.tiles && o + R <= self.z_bar.shape.units && i + S <= self.x.shape.units);
        for channel in 0..self.x.shape.channels {
            let (z_start, x_start) = (self.z_bar.index(tile, channel, o), self.x.index(tile, channel, i));
            // SAFETY: the tile, the channel and the units are within the extents that `new` checked.
            let (z_bar, x) = unsafe {
                (self.z_bar.pairs.get_unchecked(z_start..z_start + R), self.x.pairs.get_unchecked(x_start..x_start + S))
            };
            for s in 0..S {
                for r in 0..R {
                    sums[r][s] = z_bar[r].0[half].mul_add(x[s].0[half], sums[r][s]);
                }
            }
        }
    }

    fn bias_rows(self, rows: &mut [Lanes<V::Scalar>]) {
        V::enable(
            #[inline(always)]
            move || {
                for (o, lanes) in rows.iter_mut().enumerate() {
                    for (tile, lanes) in lanes.chunks_exact_mut(Pair::<V>::LANES).take(self.tiles).enumerate() {
                        (Pair::load(lanes) + self.z_bar.pairs[self.z_bar.index(tile, 0, o)]).store(lanes);
                    }
                }
            },
        );
    }

    fn bias_sums(self, sums: &mut [V::Scalar]) {
        V::enable(
            #[inline(always)]
            move || {
                for (o, sum) in sums.iter_mut().enumerate() {
                    let mut total = Pair::constant(0.0);
                    for tile in 0..self.tiles {
                        total = total + self.z_bar.pairs[self.z_bar.index(tile, 0, o)];
                    }
                    *sum += total.sum();
                }
            },
        );
    }
}

/// The part of a sink that belongs to one layer's matrix.
trait Target<V> {
    /// Adds the gradient of the R × S weights from (o, i), and returns S.
    fn block<const R: usize, const S: usize>(&mut self, gradient: &Gradient<V>, o: usize, i: usize) -> usize;
}

struct Rows<'a, T>(&'a mut [Lanes<T>]);

impl<V: Vector> Target<V> for Rows<'_, V::Scalar> {
    fn block<const R: usize, const S: usize>(&mut self, gradient: &Gradient<V>, o: usize, i: usize) -> usize {
        let rows = &mut *self.0;
        V::enable(
            #[inline(always)]
            move || {
                let gradient = *gradient;
                let inputs = gradient.x.shape.units;
                let rows = &mut rows[o * inputs + i..];
                let next_block = if i + S < inputs { S } else { R * inputs - i };
                for vector in 0..(2 * gradient.tiles).min(BATCH / V::LANES) {
                    // The rows outgrow the cache, and are visited in an order that hardware does not predict. So
                    // each turn asks for its share of the next block, which is up to 4 weights wide.
                    for r in 0..R {
                        let ahead = rows.as_ptr().wrapping_add(next_block + r * inputs).cast::<V>();
                        for s in (0..4).step_by(CACHE_LINE / size_of::<V>()) {
                            V::prefetch(ahead.wrapping_add(4 * vector + s));
                        }
                    }
                    let mut sums = [[V::constant(0.0); S]; R];
                    gradient.accumulate(o, i, vector, &mut sums);
                    for r in 0..R {
                        for (lanes, sum) in rows[r * inputs..][..S].iter_mut().zip(sums[r]) {
                            let lanes = &mut lanes[vector * V::LANES..];
                            (V::load(lanes) + sum).store(lanes);
                        }
                    }
                }
            },
        );
        S
    }
}

struct Sum<'a, T>(&'a mut [T]);

impl<V: Vector> Target<V> for Sum<'_, V::Scalar> {
    fn block<const R: usize, const S: usize>(&mut self, gradient: &Gradient<V>, o: usize, i: usize) -> usize {
        let totals = &mut *self.0;
        V::enable(
            #[inline(always)]
            move || {
                let mut sums = [[V::constant(0.0); S]; R];
                for vector in 0..2 * gradient.tiles {
                    gradient.accumulate(o, i, vector, &mut sums);
                }
                for r in 0..R {
                    for (total, sum) in totals[(o + r) * gradient.x.shape.units + i..][..S].iter_mut().zip(sums[r]) {
                        *total += sum.sum();
                    }
                }
            },
        );
        S
    }
}
