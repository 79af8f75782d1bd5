//! Nonlinear least squares on block-sparse normal equations.
//!
//! A problem implements [`LeastSquares`], and [`minimise`] drives an [`Optimiser`] over it. The rows of the Jacobian
//! pass into JᵀJ in waves, and are kept only if they are few. Work is divided in a way that does not depend on the
//! number of threads, so neither do the results. [`Adam`] and [`Lbfgs`] need only the gradient, and never form JᵀJ.
//! Thousands of small blocks are better served by an [`Elimination`], which orders them first.
//!
//! ```
//! use jetpde_optim::{LeastSquares, LevenbergMarquardt, Normal, minimise};
//!
//! /// Rosenbrock's valley: r = (10(y - x²), 1 - x).
//! struct Valley;
//!
//! impl LeastSquares for Valley {
//!     fn residuals(&self, p: &[f64]) -> Vec<f64> {
//!         vec![10.0 * (p[1] - p[0] * p[0]), 1.0 - p[0]]
//!     }
//!     fn pullback(&self, p: &[f64], w: &[f64]) -> Vec<f64> {
//!         vec![-20.0 * p[0] * w[0] - w[1], 10.0 * w[0]]
//!     }
//!     fn linearise(&self, p: &[f64]) -> Normal {
//!         let (r, mut normal) = (self.residuals(p), Normal::new(&[2]));
//!         normal.add_row(&[0], &[-20.0 * p[0], 10.0], r[0]);
//!         normal.add_row(&[0], &[-1.0, 0.0], r[1]);
//!         normal
//!     }
//! }
//!
//! let mut p = [-1.2, 1.0];
//! minimise(&Valley, &mut p, &mut LevenbergMarquardt::default(), 100, |_| true);
//! assert!((p[0] - 1.0).abs() < 1e-10);
//! ```

mod adam;
mod blocks;
mod cholesky;
pub mod dense;
mod driver;
mod frontal;
mod kernel;
mod lbfgs;
mod levenberg;
mod normal;
mod packed;
mod rows;
mod triangle;

pub use adam::{Adam, Schedule};
pub use cholesky::Factor;
pub use driver::{Bound, LeastSquares, Optimiser, Outcome, State, minimise};
pub use frontal::{Elimination, Entry, SparseFactor};
pub use lbfgs::Lbfgs;
pub use levenberg::LevenbergMarquardt;
pub use normal::Normal;
pub use rows::{RowGroup, Rows};
