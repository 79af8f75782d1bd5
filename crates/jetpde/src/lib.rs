//! Finds and solves the differential equations behind data.

pub mod callback;
pub mod columns;
pub mod discover;
mod engine;
pub mod error;
mod fit;
pub mod formula;
mod integral;
pub mod law;
pub mod model;
pub mod options;
mod points;
pub mod problem;
mod simulate;
mod solution;
mod statistics;
pub mod summary;
pub mod table;

pub use discover::discover;
pub use error::{Error, Result};
pub use fit::survey::{FieldScale, StatementScale, Survey, survey};
pub use fit::{solve, solve_with};
pub use model::Model;
pub use options::{Observer, Options, Progress};
pub use problem::Problem;
pub use simulate::{Simulation, simulate};
pub use summary::{Stop, Summary};
