//! The kernels against independent answers, at every SIMD level that this CPU runs and in both precisions.

mod activations;
mod api;
mod passes;
mod reference;
