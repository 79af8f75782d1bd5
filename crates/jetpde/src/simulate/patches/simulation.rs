//! Steps on patches as a simulation: the fields at the wanted rows.

use std::fmt::Arguments;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rand::SeedableRng;

use crate::error::Result;
use crate::options::{Observer, Options, Progress};
use crate::polynomial::{Goal, Listener};
use crate::random::Rng;
use crate::sampling::cell::Cell;
use crate::sampling::{conditions, tables};
use crate::simulate::refine::{End, Outcome, Run};
use crate::simulate::rows::Rows;
use crate::simulate::system::System;
use crate::solution::legendre::AXES;
use crate::solution::{Piecewise, Solution};
use crate::summary::{Doubt, Stop};

/// The tolerance of a simulation that is given none, and the operations that it may take without a deadline.
const GOAL: Goal = Goal { tolerance: 1e-6, work: 1e12, mesh: None };
/// The points at which meshes are compared.
const PROBES: usize = 2000;

struct Follower<'a> {
    state: Mutex<(Observer<'a>, Progress, Option<Stop>)>,
    deadline: Option<Instant>,
}

impl Listener for Follower<'_> {
    fn advance(&self, steps: usize, _: usize) -> Option<Stop> {
        let (observer, progress, stop) = &mut *self.state.lock().expect("an observer has panicked");
        progress.steps += steps;
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        *stop = stop.or((!observer(progress)).then_some(Stop::Interrupted)).or(is_late.then_some(Stop::Time));
        *stop
    }

    fn decide(&self, _: Arguments, _: Arguments) {}

    fn review(&self, _: &Arc<Piecewise>, _: f64, error: f64) {
        self.state.lock().expect("an observer has panicked").1.estimated_error = Some(error);
    }
}

/// With the doubts that the error does not show.
pub(in crate::simulate) fn simulate(
    system: &System,
    rows: &Rows,
    options: &Options,
    observer: Observer,
) -> Result<(Outcome, Vec<Doubt>)> {
    let System { problem, solution, index, time, .. } = *system;
    conditions::check_space(problem, solution, index)?;
    let mut domain = Cell::domain(solution, index);
    domain.bounds[time] = [system.start, rows.end];
    let probes = domain.draw(PROBES, &mut Rng::seed_from_u64(0));
    let progress = Progress { stage: "stepping on polynomial patches".into(), ..Progress::default() };
    let follower = Follower { state: Mutex::new((observer, progress, None)), deadline: options.deadline };
    let work = if options.deadline.is_some() { f64::INFINITY } else { GOAL.work };
    let found = super::solve(
        system,
        rows.end,
        &probes,
        Goal { tolerance: options.tolerance.unwrap_or(GOAL.tolerance), work, mesh: None },
        &follower,
    )?;

    let (count, mut doubts) = (problem.fields.len(), Vec::new());
    let (fields, end, reached) = match found.fields {
        Some(fields) => {
            let stepped =
                Solution { polynomials: vec![fields; problem.experiments.len()], ..solution.with_patches(Vec::new()) };
            let (x, wanted): (Vec<&[f64]>, Vec<_>) = (
                rows.points.x.iter().map(Vec::as_slice).collect(),
                (0..count).map(|field| (field, [0; AXES])).collect(),
            );
            doubts.extend(tables::doubt(problem, &stepped, found.error));
            let end = if found.is_dead_end {
                End::BlowUp
            } else if found.reached < 1.0 {
                End::Stiff
            } else {
                End::Complete
            };
            (
                Some(stepped.polynomial_values(index, &x, &wanted)),
                end,
                system.start + found.reached * (rows.end - system.start),
            )
        }
        None => (None, End::Stopped(found.stop), system.start),
    };
    let fields = fields.unwrap_or_else(|| vec![vec![f64::NAN; rows.points.len()]; count]);
    let run = Run { fields, patches: Vec::new(), end, reached, ranges: Vec::new(), floor: 0.0, warnings: Vec::new() };
    let steps = follower.state.into_inner().expect("an observer has panicked").1.steps;
    Ok((
        Outcome {
            run,
            difference: Some(found.error),
            diverged: false,
            is_settled: true,
            shock: None,
            stop: found.stop,
            steps,
            work: 0.0,
        },
        doubts,
    ))
}
