//! The order of work in the forward and backward passes.
//!
//! A hidden layer computes z = W x + b, y = σ(z) and g = σ'(z), each a series. For every tile the tape holds the
//! network's input, then g and y of each hidden layer in turn; a layer's x is thus just before its g.

use super::activation::{activate, add, pull_back};
use super::dense::{Matrix, Start, multiply};
use super::gradient::{Gradient, Tiles};
use super::pair::Pair;
use super::tile::{Shape, gather, scatter};
use super::vector::Vector;
use crate::{BATCH, Jets, Lanes, Layer, Network, Real, Sink, Workspace};

/// What both directions take.
pub struct Pass<'a, T> {
    pub network: &'a Network,
    pub weights: &'a [T],
    pub jets: &'a Jets,
    pub count: usize,
}

/// What each direction takes besides.
pub enum Direction<'a, T> {
    Forward { input: &'a [Lanes<T>], output: &'a mut [Lanes<T>] },
    Backward { seeds: &'a [Lanes<T>], sink: Sink<'a, T>, input_adjoints: Option<&'a mut [Lanes<T>]> },
}

impl<T: Real> Pass<'_, T> {
    pub(super) fn run<V: Vector<Scalar = T>>(&self, direction: Direction<T>, work: &mut Workspace<T>) {
        // Room for both directions of a full batch, so that only a network's first pass allocates.
        let tiles = BATCH / Pair::<V>::LANES;
        work.tape.pairs::<V>(tiles * self.record_size());
        work.scratch.pairs::<V>(usize::max(3, 2 * tiles) * self.widest_size());
        match direction {
            _ if self.count == 0 => {}
            Direction::Forward { input, output } => self.forward::<V>(input, output, work),
            Direction::Backward { seeds, sink, input_adjoints } => {
                self.backward::<V>(seeds, sink, input_adjoints, work)
            }
        }
    }

    /// Takes each tile through all the layers, so that it stays in cache.
    fn forward<V: Vector<Scalar = T>>(&self, input: &[Lanes<T>], output: &mut [Lanes<T>], work: &mut Workspace<T>) {
        let Pass { network, weights, jets, count } = *self;
        let (tiles, record, widest) = (count.div_ceil(Pair::<V>::LANES), self.record_size(), self.widest_size());
        let tape = work.tape.pairs::<V>(tiles * record);
        let (z, scratch) = work.scratch.pairs::<V>(3 * widest).split_at_mut(widest);

        for (tile, record) in tape.chunks_exact_mut(record).enumerate() {
            let (mut x, mut rest) = record.split_at_mut(self.shape(network.inputs).size());
            gather(input, tile, count, self.shape(network.inputs), x);
            for (depth, layer) in network.layers().enumerate() {
                let shape = self.shape(layer.outputs);
                multiply(self.matrix(&layer), jets.channels(), x, Start::Biases(&weights[layer.biases.clone()]), z);
                if depth == network.hidden.len() {
                    scatter(z, tile, shape, output);
                    break;
                }
                let (g, y);
                (g, rest) = rest.split_at_mut(shape.size());
                (y, rest) = rest.split_at_mut(shape.size());
                activate(network.activation, jets, shape, z, y, g, scratch);
                if self.skips(depth, &layer) {
                    for channel in 0..shape.channels {
                        add(&mut y[shape.channel(channel)], &x[shape.channel(channel)]);
                    }
                }
                x = y;
            }
        }
    }

    /// Takes all the tiles through each layer, so that the sink, the largest array, is swept only once.
    fn backward<V: Vector<Scalar = T>>(
        &self,
        seeds: &[Lanes<T>],
        mut sink: Sink<T>,
        mut input_adjoints: Option<&mut [Lanes<T>]>,
        work: &mut Workspace<T>,
    ) {
        let Pass { network, jets, count, .. } = *self;
        let (tiles, record, widest) = (count.div_ceil(Pair::<V>::LANES), self.record_size(), self.widest_size());
        let tape = &*work.tape.pairs::<V>(tiles * record);
        let (z_bar, x_bar) = work.scratch.pairs::<V>(2 * tiles * widest).split_at_mut(tiles * widest);
        for (tile, z_bar) in z_bar.chunks_exact_mut(widest).enumerate() {
            gather(seeds, tile, count, self.shape(network.outputs), z_bar);
        }

        let mut x_start = record;
        for depth in (0..=network.hidden.len()).rev() {
            let layer = network.layers().nth(depth).expect("there is one layer more than are hidden");
            let shape = self.shape(layer.inputs);
            x_start -= shape.size();
            let left = Tiles { pairs: z_bar, shape: self.shape(layer.outputs), step: widest };
            let right = Tiles { pairs: &tape[x_start..], shape, step: record };
            Gradient::new(left, right, tiles).add_to(&mut sink, &layer);
            if depth == 0 && input_adjoints.is_none() {
                break;
            }

            let start = if self.skips(depth, &layer) { Start::Result } else { Start::Zero };
            for (tile, z_bar) in z_bar.chunks_exact_mut(widest).enumerate() {
                // Only a skip connection reads x̄ again; without them the tiles share one place in the cache.
                let x_bar = &mut x_bar[if network.residual { tile * widest } else { 0 }..];
                multiply(self.matrix(&layer).transpose(), jets.channels(), z_bar, start, x_bar);
                if depth > 0 {
                    pull_back(jets, shape, x_bar, &tape[tile * record + x_start - shape.size()..], z_bar);
                } else if let Some(input_adjoints) = &mut input_adjoints {
                    scatter(x_bar, tile, shape, input_adjoints);
                }
            }
            x_start = x_start.saturating_sub(shape.size());
        }
    }

    /// Whether a layer adds its input to its activation.
    fn skips(&self, depth: usize, layer: &Layer) -> bool {
        self.network.residual && depth < self.network.hidden.len() && layer.inputs == layer.outputs
    }

    fn matrix(&self, layer: &Layer) -> Matrix<'_, T> {
        Matrix::row_major(&self.weights[layer.weights.clone()], layer.outputs, layer.inputs)
    }

    fn shape(&self, units: usize) -> Shape {
        Shape { channels: self.jets.channels(), units }
    }

    /// The length of one tile's part of the tape.
    fn record_size(&self) -> usize {
        let hidden: usize = self.network.hidden.iter().map(|&units| self.shape(units).size()).sum();
        self.shape(self.network.inputs).size() + 2 * hidden
    }

    /// Room for any layer's jets in one tile.
    fn widest_size(&self) -> usize {
        self.shape(self.network.layers().map(|layer| layer.outputs).fold(self.network.inputs, usize::max)).size()
    }
}
