//! A solved problem: what is saved, loaded and asked for predictions.

mod borrow;
mod file;
mod polynomials;
mod predict;
mod record;
mod staged;

pub(crate) use file::read_laws;
pub use predict::Prediction;
pub use record::Record;
pub use staged::Staged;

use crate::problem::Problem;
use crate::solution::Solution;
use crate::summary::Summary;

/// A problem with its solution.
#[derive(Clone)]
pub struct Model {
    /// The problem. That of a loaded model has no data sets.
    pub problem: Problem,
    /// The verdict on the fit, and its figures.
    pub summary: Summary,
    /// The losses and the unknowns as the fit went on, thinned evenly to at most 256 records.
    pub history: Vec<Record>,
    pub(crate) solution: Solution,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Model").field("problem", &self.problem.source.name).finish_non_exhaustive()
    }
}
