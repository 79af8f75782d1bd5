//! A network's passes in either precision. Everything around them stays in `f64`.

use jetpde_expr::{BATCH, Lanes};
use jetpde_net::{Jets, Network, Sink, Workspace};

/// The memory of one call of a network.
#[derive(Default)]
pub(super) struct Kernels {
    /// Whether the last forward pass was in `f32`.
    is_single: bool,
    double: Workspace<f64>,
    single: Workspace<f32>,
    weights: Vec<f32>,
    input: Vec<[f32; BATCH]>,
    output: Vec<[f32; BATCH]>,
    gradient: Vec<f32>,
}

fn narrow(from: &[f64], to: &mut [f32]) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = from as f32);
}

fn widen(from: &[f32], to: &mut [f64]) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into());
}

impl Kernels {
    /// Chooses the precision of the next forward pass.
    pub fn in_single(&mut self, single: bool) -> &mut Kernels {
        self.is_single = single;
        self
    }

    /// As [`Network::forward`].
    pub fn forward(
        &mut self,
        network: &Network,
        weights: &[f64],
        jets: &Jets,
        input: &[Lanes],
        count: usize,
        output: &mut [Lanes],
    ) {
        if !self.is_single {
            return network.forward(weights, jets, input, count, &mut self.double, output);
        }
        self.weights.resize(weights.len(), 0.0);
        self.input.resize(input.len(), [0.0; BATCH]);
        self.output.resize(output.len(), [0.0; BATCH]);
        narrow(weights, &mut self.weights);
        narrow(input.as_flattened(), self.input.as_flattened_mut());
        network.forward(&self.weights, jets, &self.input, count, &mut self.single, &mut self.output);
        widen(self.output.as_flattened(), output.as_flattened_mut());
    }

    /// As [`Network::backward`], in the precision of the last forward pass.
    #[expect(clippy::too_many_arguments, reason = "it mirrors `Network::backward`")]
    pub fn backward(
        &mut self,
        network: &Network,
        weights: &[f64],
        jets: &Jets,
        seeds: &[Lanes],
        count: usize,
        sink: Sink<f64>,
        input_adjoints: Option<&mut [Lanes]>,
    ) {
        if !self.is_single {
            return network.backward(weights, jets, seeds, count, &mut self.double, sink, input_adjoints);
        }
        narrow(seeds.as_flattened(), self.output.as_flattened_mut());
        let gradient = &mut self.gradient;
        gradient.clear();
        let (own, target): (Sink<f32>, &mut [f64]) = match sink {
            Sink::None => (Sink::None, &mut []),
            Sink::Sum(sums) => {
                gradient.resize(sums.len(), 0.0);
                (Sink::Sum(gradient), sums)
            }
            Sink::Rows(rows) => {
                gradient.resize(rows.len() * BATCH, 0.0);
                (Sink::Rows(gradient.as_chunks_mut().0), rows.as_flattened_mut())
            }
        };
        let adjoints = input_adjoints.is_some().then_some(&mut self.input[..]);
        network.backward(&self.weights, jets, &self.output, count, &mut self.single, own, adjoints);
        target.iter_mut().zip(&self.gradient).for_each(|(sum, &part)| *sum += f64::from(part));
        widen(self.input.as_flattened(), input_adjoints.unwrap_or_default().as_flattened_mut());
    }
}
