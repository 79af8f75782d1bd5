//! Making a patch's network, and changing its shape or scales without changing the fields that it stands for.

use std::f64::consts::{FRAC_PI_2, PI};

use jetpde_net::{Activation, Layer, Network};
use rand::RngExt;

use super::Rng;
use crate::solution::{Feature, Patch, Region, Solution};

/// The choices that make a network.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Design {
    pub activation: Activation,
    pub hidden: Vec<usize>,
    /// The largest weight of the first layer.
    pub frequency: f64,
}

impl Design {
    /// Those that race for a patch of data, smoothest first. All are deep: a shallow one starts faster, but then resolves the
    /// derivatives poorly. A patch that can be cut along one axis only, in a `chain`, needs a larger one.
    pub fn for_data(coordinates: usize, chain: bool) -> Vec<Design> {
        let design = |activation, depth: usize, width: usize, frequency| Design {
            activation,
            hidden: vec![width; depth],
            frequency,
        };
        let (tanh, sin) = (Activation::Tanh, Activation::Sin);
        match coordinates {
            1 => Design::contenders(1),
            2 => vec![design(sin, 3, 12, 2.0), design(tanh, 4, 10, 1.5), design(sin, 3, 12, 4.5)],
            _ if chain => vec![design(sin, 4, 15, 1.5), design(sin, 4, 15, 3.0)],
            _ => vec![design(sin, 3, 14, 1.5), design(sin, 3, 14, 3.0)],
        }
    }

    /// The small networks that race for a patch: a deep tanh one for fronts, and sine ones of rising frequency for waves.
    pub fn contenders(coordinates: usize) -> Vec<Design> {
        let design = |activation, depth: usize, width: usize, frequency| Design {
            activation,
            hidden: vec![width + width * coordinates.saturating_sub(2).min(4) / 4; depth],
            frequency,
        };
        let (tanh, sin) = (Activation::Tanh, Activation::Sin);
        match coordinates {
            1 => vec![design(sin, 2, 8, 1.5), design(tanh, 3, 6, 1.5), design(sin, 2, 8, 8.0)],
            _ => vec![design(sin, 3, 11, 2.0), design(tanh, 5, 8, 1.5), design(sin, 2, 16, 5.0)],
        }
    }
}

/// A random row of a hidden layer's weights, and its bias.
fn unit(network: &Network, depth: usize, inputs: usize, frequency: f64, random: &mut Rng) -> (Vec<f64>, f64) {
    let sine = network.activation == Activation::Sin;
    let (weight, bias) = match depth {
        0 if sine => (frequency, PI),
        0 => (frequency, 0.7 * frequency),
        _ => ((3.0 / inputs as f64).sqrt(), if sine { 1.0 } else { 0.3 }),
    };
    ((0..inputs).map(|_| random.random_range(-weight..weight)).collect(), random.random_range(-bias..bias))
}

/// Random weights, for outputs of about the size `amplitude`.
pub(super) fn random_weights(network: &Network, frequency: f64, amplitude: f64, random: &mut Rng) -> Vec<f64> {
    let mut weights = vec![0.0; network.weights()];
    for (depth, layer) in network.layers().enumerate() {
        for j in 0..layer.outputs {
            let (row, bias) = unit(network, depth, layer.inputs, frequency, random);
            let last = depth == network.hidden.len();
            let own = &mut weights[layer.weights.start + j * layer.inputs..];
            own.iter_mut().zip(row).for_each(|(own, w)| *own = if last { amplitude * w } else { w });
            weights[layer.biases.start + j] = if last { 0.0 } else { bias };
        }
    }
    weights
}

fn last_layer(network: &Network) -> Layer {
    network.layers().last().expect("a network has an output layer")
}

impl Patch {
    /// Fields near 0, of size 1. A region that spans a whole period gets periodic features.
    pub(super) fn random(
        solution: &Solution,
        experiment: usize,
        region: Region,
        fields: usize,
        design: &Design,
        random: &mut Rng,
    ) -> Patch {
        let mut features = Vec::new();
        for (axis, period) in solution.periods[experiment].iter().enumerate() {
            if *period == Some(region.bounds[axis]) {
                let k: Vec<f64> = (0..region.bounds.len()).map(|other| if other == axis { PI } else { 0.0 }).collect();
                features.extend([0.0, FRAC_PI_2].map(|phase| Feature::Wave { k: k.clone(), phase }));
            } else {
                features.push(Feature::Axis(axis));
            }
        }
        let Design { activation, ref hidden, frequency } = *design;
        let network =
            Network { inputs: features.len(), hidden: hidden.clone(), outputs: fields, activation, residual: false };
        let weights = random_weights(&network, frequency, 0.1, random);
        Patch { experiment, region, features, network, offsets: vec![0.0; fields], sizes: vec![1.0; fields], weights }
    }

    /// Adds units that nothing listens to yet.
    pub(super) fn widen(&mut self, hidden: Vec<usize>, frequency: f64, random: &mut Rng) {
        let network = Network { hidden, ..self.network.clone() };
        let mut weights = random_weights(&network, frequency, 0.0, random);
        for (old, new) in self.network.layers().zip(network.layers()) {
            for j in 0..old.outputs {
                let row = &mut weights[new.weights.start + j * new.inputs..][..new.inputs];
                row.fill(0.0);
                row[..old.inputs].copy_from_slice(&self.weights[old.weights.start + j * old.inputs..][..old.inputs]);
                weights[new.biases.start + j] = self.weights[old.biases.start + j];
            }
        }
        (self.network, self.weights) = (network, weights);
    }

    /// Gives a field another offset and size.
    pub(super) fn rescale(&mut self, field: usize, offset: f64, size: f64) {
        let (layer, ratio) = (last_layer(&self.network), self.sizes[field] / size);
        self.weights[layer.weights.start + field * layer.inputs..][..layer.inputs].iter_mut().for_each(|w| *w *= ratio);
        let bias = &mut self.weights[layer.biases.start + field];
        *bias = *bias * ratio + (self.offsets[field] - offset) / size;
        (self.offsets[field], self.sizes[field]) = (offset, size);
    }

    /// Multiplies each field's departure from its offset.
    pub(super) fn attenuate(&mut self, factor: f64) {
        let layer = last_layer(&self.network);
        self.weights[layer.weights.start..].iter_mut().for_each(|w| *w *= factor);
    }

    /// The two halves along an axis.
    pub(super) fn halves(&self, axis: usize) -> [Patch; 2] {
        self.region.cut(axis, self.region.centre(axis)).map(|region| self.moved(region))
    }

    /// A patch over another span of `time`, whose fields stay as this one's are at its end.
    pub(super) fn held(&self, time: usize, span: [f64; 2]) -> Patch {
        let maps: Vec<_> =
            (0..self.region.bounds.len()).map(|axis| if axis == time { (0.01, 1.0) } else { (1.0, 0.0) }).collect();
        self.composed(self.during(time, span).region, &maps)
    }

    /// A patch over another span of `time`, whose fields go through this one's again, at the same pace.
    pub(super) fn repeated(&self, time: usize, span: [f64; 2]) -> Patch {
        let ([low, high], mut shifted) = (self.region.bounds[time], self.clone());
        shifted.region.bounds[time] = [span[0], span[0] + high - low];
        shifted.during(time, span)
    }

    /// The same fields, over another span of `time`.
    fn during(&self, time: usize, span: [f64; 2]) -> Patch {
        let mut region = self.region.clone();
        region.bounds[time] = span;
        self.moved(region)
    }

    /// The same fields, over another region.
    pub(super) fn moved(&self, region: Region) -> Patch {
        let maps: Vec<_> = (0..region.bounds.len())
            .map(|axis| {
                let half = self.region.half(axis);
                (region.half(axis) / half, (region.centre(axis) - self.region.centre(axis)) / half)
            })
            .collect();
        self.composed(region, &maps)
    }

    /// The patch over `region` that takes at z the values that this one takes at slope·z + shift, for each axis' `maps`.
    fn composed(&self, region: Region, maps: &[(f64, f64)]) -> Patch {
        let mut patch = Patch { region, ..self.clone() };
        let first = self.network.layers().next().expect("a network has a layer");
        for (input, feature) in patch.features.iter_mut().enumerate() {
            match feature {
                Feature::Axis(axis) => {
                    let (slope, shift) = maps[*axis];
                    for j in 0..first.outputs {
                        let w = self.weights[first.weights.start + j * first.inputs + input];
                        patch.weights[first.weights.start + j * first.inputs + input] = w * slope;
                        patch.weights[first.biases.start + j] += w * shift;
                    }
                }
                Feature::Wave { k, phase } => {
                    for (k, (slope, shift)) in k.iter_mut().zip(maps) {
                        *phase += *k * shift;
                        *k *= slope;
                    }
                }
            }
        }
        patch
    }
}
