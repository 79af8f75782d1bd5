//! A solved problem: what is saved, loaded and asked for predictions.

mod borrow;
mod compare;
mod file;
mod polynomials;
mod predict;
mod record;
mod staged;
mod uncertainty;

pub use compare::{Ranked, compare};
pub(crate) use file::read_laws;
pub use predict::Prediction;
pub use record::Record;
pub use staged::Staged;
pub(crate) use uncertainty::{Covariance, Uncertainty};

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
    /// Where it was fitted to data.
    pub(crate) uncertainty: Option<Uncertainty>,
}

impl Model {
    /// Where the fields are the real solution for fitted numbers: the problem with any fitted initial values as conditions, and all
    /// those numbers, with no fields.
    pub(crate) fn as_forward(&self) -> Option<(Problem, Solution)> {
        let starts = &self.uncertainty.as_ref().filter(|own| !own.covariances.is_empty())?.starts;
        let mut solution = self.solution.with_patches(Vec::new());
        solution.numbers.extend(starts.iter().map(|start| start.value));
        Some((self.problem.with_free_starts(starts), solution))
    }

    /// Whether it has [bands](Model::bands).
    pub fn has_bands(&self) -> bool {
        self.uncertainty.is_some()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Model").field("problem", &self.problem.source.name).finish_non_exhaustive()
    }
}
