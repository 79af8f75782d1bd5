//! Nonlinear least squares on block-sparse normal equations.
