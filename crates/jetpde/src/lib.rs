//! Finds and solves the differential equations behind data.
//!
//! A [`Problem`] is read from a file or [built](Builder) in code. [`solve`] fits it and gives a [`Model`], whose [`Summary`] says
//! whether it can be trusted. [`discover()`] needs only data, and [`simulate()`] steps a problem forward with a classical method.
//!
//! ```
//! use jetpde::{Options, Problem};
//!
//! let problem = Problem::builder()
//!     .field("u")
//!     .range("x", 0.0, 1.0)
//!     .equation("u_xx = -pi^2*sin(pi*x)")
//!     .condition("u = 0 on boundary")
//!     .build()?;
//! let model = jetpde::solve(problem, &Options::default(), &mut |_| true)?;
//! let middle = model.predict(0, &[vec![0.5]], &[])?.fields[0][0];
//! assert!(model.summary.trusted && (middle - 1.0).abs() < 1e-3);
//! # Ok::<(), jetpde::Error>(())
//! ```

pub mod callback;
pub mod columns;
pub mod discover;
mod engine;
mod error;
mod fit;
mod function;
mod model;
mod options;
mod points;
mod polynomial;
pub mod problem;
mod random;
mod sampling;
mod simulate;
mod solution;
mod statistics;
pub mod summary;
mod threads;

pub use discover::discover;
pub use error::{Error, Result};
pub use fit::survey::{FieldScale, StatementScale, Survey, survey};
pub use fit::{solve, solve_with};
pub use jetpde_data::{Array, Clock, DataFile, Unit, date};
pub use model::{Model, Prediction, Ranked, Staged, compare};
pub use options::{Observer, Options, Progress};
pub use problem::{Builder, Problem};
pub use simulate::{Simulation, simulate, simulate_experiment};
pub use summary::{Method, Stop, Summary};
pub use threads::thread_pool;
