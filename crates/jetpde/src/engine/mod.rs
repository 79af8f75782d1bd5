//! Evaluates expressions of a solution's fields and functions, and their derivatives by its weights.

mod integral;
mod pass;
mod precision;
mod program;
#[cfg(test)]
mod tests;

pub(crate) use pass::{Columns, Pass, Scratch, ScratchPool, Weights};
pub(crate) use program::{Batch, Program};
