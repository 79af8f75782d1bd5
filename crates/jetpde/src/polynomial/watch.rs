//! What a solve may spend, and whom it reports to.

use std::fmt::{self, Arguments};
use std::sync::{Arc, Mutex};

use crate::solution::Piecewise;
use crate::summary::Stop;

/// Why a mesh has given no solution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Failure {
    Stopped(Stop),
    /// The linearised equations have no finite solution.
    Singular,
    /// Newton's method does not converge.
    Diverged,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Stopped(stop) => write!(f, "the run has {stop}"),
            Failure::Singular => f.write_str("the linearised equations are singular or not finite"),
            Failure::Diverged => f.write_str("Newton's method does not converge"),
        }
    }
}

/// The caller's side of a solve.
pub(crate) trait Listener: Sync {
    /// Takes the steps and factorisations since the last call, and gives any reason to stop.
    fn advance(&self, steps: usize, factorisations: usize) -> Option<Stop>;

    /// Takes a decision, and its reason.
    fn decide(&self, action: Arguments, reason: Arguments);

    /// Takes the fields of a mesh, with their residual and their estimated error.
    fn review(&self, fields: &Arc<Piecewise>, residual: f64, error: f64);
}

pub(crate) struct Watch<'a> {
    pub listener: &'a dyn Listener,
    /// The floating-point operations so far.
    work: Mutex<f64>,
    /// Past so many, a mesh is given up.
    limit: f64,
}

impl<'a> Watch<'a> {
    pub fn new(listener: &'a dyn Listener, limit: f64) -> Watch<'a> {
        Watch { listener, work: Mutex::new(0.0), limit }
    }

    pub fn work(&self) -> f64 {
        *self.work.lock().expect("nothing panics under this lock")
    }

    /// Counts work that is about to be done, unless the solve must stop.
    pub fn spend(&self, operations: f64, factorisations: usize) -> Result<(), Failure> {
        *self.work.lock().expect("nothing panics under this lock") += operations;
        let stop = self.listener.advance(usize::from(operations > 0.0 && factorisations == 0), factorisations);
        stop.or((self.work() > self.limit).then_some(Stop::Stalled)).map_or(Ok(()), |stop| Err(Failure::Stopped(stop)))
    }
}
