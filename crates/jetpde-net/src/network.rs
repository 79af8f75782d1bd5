//! The shape of a network, and its two passes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::kernel::{Direction, Pass};
use crate::{BATCH, Jets, Lanes, Real, Workspace};

/// The function that the hidden units apply. Each is accurate to a few units in the last place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// tanh z.
    Tanh,
    /// sin z. It loses accuracy beyond |z| = 10⁵ in `f32` and 10⁶ in `f64`.
    Sin,
    /// z / (1 + exp(-z)).
    Swish,
}

/// The shape of a multilayer perceptron whose last layer is linear.
///
/// Its weights are held apart, flat and layer by layer: the matrix (outputs × inputs, row-major), then the biases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Network {
    /// The number of inputs.
    pub inputs: usize,
    /// The width of each hidden layer. With none, the network is an affine map.
    pub hidden: Vec<usize>,
    /// The number of outputs.
    pub outputs: usize,
    /// The function that the hidden units apply.
    pub activation: Activation,
    /// Whether a hidden layer adds its input to its activation, where the two have the same width.
    pub residual: bool,
}

/// One affine map of a network, and its place among the weights.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The width before the map.
    pub inputs: usize,
    /// The width after it.
    pub outputs: usize,
    /// The matrix: outputs × inputs, row-major.
    pub weights: Range<usize>,
    /// One bias for each output.
    pub biases: Range<usize>,
}

/// Where [`Network::backward`] adds the gradient with respect to the weights.
#[derive(Debug)]
pub enum Sink<'a, T> {
    /// Nowhere: it is not computed.
    None,
    /// To one [`Lanes`] for each weight, so that lane i gets row i of the Jacobian.
    Rows(&'a mut [Lanes<T>]),
    /// To one number for each weight, summed over the first `count` lanes.
    Sum(&'a mut [T]),
}

impl Network {
    /// The number of weights, biases included.
    pub fn weights(&self) -> usize {
        self.layers().last().map_or(0, |layer| layer.biases.end)
    }

    /// The hidden layers, then the output layer.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        let widths = self.hidden.iter().copied().chain([self.outputs]);
        widths.scan((self.inputs, 0), |next, outputs| {
            let (inputs, start) = *next;
            let middle = start + outputs * inputs;
            *next = (outputs, middle + outputs);
            Some(Layer { inputs, outputs, weights: start..middle, biases: middle..middle + outputs })
        })
    }

    /// Pushes the jets `input[i * channels + c]` through the network, giving `output[o * channels + c]`.
    ///
    /// Only the first `count` lanes matter. The others may hold anything, NaN too, on entry and on exit.
    ///
    /// # Panics
    /// If a slice has the wrong length, or `count` exceeds [`BATCH`].
    pub fn forward<T: Real>(
        &self,
        weights: &[T],
        jets: &Jets,
        input: &[Lanes<T>],
        count: usize,
        work: &mut Workspace<T>,
        output: &mut [Lanes<T>],
    ) {
        assert!(count <= BATCH, "a batch holds at most {BATCH} points");
        assert_eq!(weights.len(), self.weights(), "wrong number of weights");
        assert_eq!(input.len(), self.inputs * jets.channels(), "`input` must hold inputs x channels");
        assert_eq!(output.len(), self.outputs * jets.channels(), "`output` must hold outputs x channels");
        work.recorded = Some([weights.len(), jets.channels(), count]);
        T::run(Pass { network: self, weights, jets, count }, Direction::Forward { input, output }, work);
    }

    /// Differentiates Σ `seeds` · `output`, in each lane, with respect to the weights and to `input`.
    ///
    /// Call it any number of times after [`forward`](Self::forward), with the same weights, jets, count and workspace.
    /// `seeds` has the layout of `output`; `input_adjoints`, which is overwritten, has that of `input`.
    ///
    /// # Panics
    /// If a slice has the wrong length, or the workspace's last forward pass had other sizes.
    #[expect(clippy::too_many_arguments, reason = "it mirrors `forward`, and has two results")]
    pub fn backward<T: Real>(
        &self,
        weights: &[T],
        jets: &Jets,
        seeds: &[Lanes<T>],
        count: usize,
        work: &mut Workspace<T>,
        sink: Sink<T>,
        input_adjoints: Option<&mut [Lanes<T>]>,
    ) {
        assert_eq!(weights.len(), self.weights(), "wrong number of weights");
        assert_eq!(work.recorded, Some([weights.len(), jets.channels(), count]), "`backward` must match `forward`");
        assert_eq!(seeds.len(), self.outputs * jets.channels(), "`seeds` must hold outputs x channels");
        match &sink {
            Sink::None => {}
            Sink::Rows(rows) => assert_eq!(rows.len(), weights.len(), "the sink must hold one entry per weight"),
            Sink::Sum(sum) => assert_eq!(sum.len(), weights.len(), "the sink must hold one entry per weight"),
        }
        if let Some(adjoints) = &input_adjoints {
            assert_eq!(adjoints.len(), self.inputs * jets.channels(), "`input_adjoints` must hold inputs x channels");
        }
        let direction = Direction::Backward { seeds, sink, input_adjoints };
        T::run(Pass { network: self, weights, jets, count }, direction, work);
    }
}
