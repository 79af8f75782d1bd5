//! Small networks with Taylor jets and their adjoints, in SIMD kernels.
//!
//! A *jet* is a truncated Taylor series. Pushing the jets of the inputs through a [`Network`] gives the derivatives of
//! its outputs, at a cost about linear in their number. One pass back then gives the gradient of any combination of
//! those derivatives with respect to the weights and the inputs. Both passes work on a batch of points, one to a lane.
//!
//! ```
//! use jetpde_net::{Activation, BATCH, Jets, Network, Sink, Workspace};
//!
//! // u(x) = a sin(w x + b) + c, and its second derivative at x = 0.5.
//! let network = Network { inputs: 1, hidden: vec![1], outputs: 1, activation: Activation::Sin, residual: false };
//! let [w, b, a, c] = [3.0, 0.25, 2.0, 1.0];
//! let jets = Jets::closure(1, [&[2][..]]);
//! let xx = jets.channel(&[2]).unwrap();
//!
//! let input = [[0.5; BATCH], [1.0; BATCH], [0.0; BATCH]]; // the series of x itself
//! let mut output = [[0.0; BATCH]; 3];
//! let mut work = Workspace::default();
//! network.forward(&[w, b, a, c], &jets, &input, 1, &mut work, &mut output);
//! let u_xx = jets.factorial(xx) * output[xx][0];
//! assert!((u_xx + a * w * w * f64::sin(w * 0.5 + b)).abs() < 1e-13);
//!
//! // The gradient of u_xx, which is proportional to a.
//! let mut seeds = [[0.0; BATCH]; 3];
//! seeds[xx][0] = jets.factorial(xx);
//! let mut gradient = [0.0; 4];
//! network.backward(&[w, b, a, c], &jets, &seeds, 1, &mut work, Sink::Sum(&mut gradient), None);
//! assert!((gradient[2] - u_xx / a).abs() < 1e-13);
//! ```
//!
//! Results are deterministic at a given SIMD [`Level`], and a point's result does not depend on its lane or on the rest
//! of the batch. Different levels may differ in rounding.

mod jets;
mod kernel;
mod level;
mod network;
mod real;
mod workspace;

pub use jets::Jets;
pub use kernel::sin_cos;
pub use level::Level;
pub use network::{Activation, Layer, Network, Sink};
pub use real::Real;
pub use workspace::Workspace;

/// The most points that one pass handles.
pub const BATCH: usize = 64;

/// One number for each point of a batch.
pub type Lanes<T> = [T; BATCH];
