//! The limits of a run, and how it is watched.

use std::sync::Arc;
use std::time::Instant;

use rayon::ThreadPool;

use crate::error::Result;
use crate::model::Model;
use crate::summary::Method;
use crate::threads::{briskly, thread_pool};

/// Settings that belong to a run rather than to its problem.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// When to stop with the best result so far. Without a tolerance, a fit improves until then, or until it stalls.
    pub deadline: Option<Instant>,
    /// Stop once the estimated relative error is below this. With no deadline either, it is [`Options::TOLERANCE`].
    pub tolerance: Option<f64>,
    /// How to solve; by default, whatever suits the problem.
    pub method: Option<Method>,
    /// Seeds every random choice.
    pub seed: u64,
    /// How many threads to use; by default, one per core. Results do not depend on it.
    pub threads: Option<usize>,
    /// Threads from [`thread_pool`] that nothing else is using, in place of `threads`. They save many short runs from starting their own.
    pub pool: Option<Arc<ThreadPool>>,
    /// An earlier model for a fit to start from. It needs the same fields, coordinates and domain; its unknown numbers and
    /// functions are carried over by name.
    pub start: Option<Arc<Model>>,
}

impl Options {
    /// The tolerance of a fit that has no limit of its own.
    pub const TOLERANCE: f64 = 1e-4;

    /// Runs `work` on its threads.
    pub(crate) fn on_threads<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        match &self.pool {
            Some(pool) => briskly(pool, work),
            None => briskly(&thread_pool(self.threads)?, work),
        }
    }
}

/// The state of a run, as its observer sees it.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// What the run is doing, in a few words.
    pub stage: String,
    /// The steps so far.
    pub steps: usize,
    /// The root mean square of the scaled residuals, where there are any.
    pub residual: Option<f64>,
    /// The latest estimate of the relative error.
    pub estimated_error: Option<f64>,
    /// The unknown numbers.
    pub unknowns: Vec<f64>,
}

/// Called often during a run. Returning `false` stops it with the best result so far. A [`Callback`](crate::callback::Callback)
/// can do more.
pub type Observer<'a> = &'a mut (dyn FnMut(&Progress) -> bool + Send);
