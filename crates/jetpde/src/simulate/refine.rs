//! Runs a discretisation at finer and finer resolutions, until two of them agree.

use std::time::Instant;

use super::system::System;
use crate::error::Result;
use crate::options::{Observer, Options, Progress};
use crate::summary::Stop;

/// The tolerance of a simulation that is given none.
const TOLERANCE: f64 = 1e-8;

/// Above this estimated error, a result is not trusted.
pub(super) const TRUSTED: f64 = 0.05;

/// Without a deadline, no run starts that is expected to take the work past this, and one that takes it past twice this
/// is broken off. Work is counted and not timed, so that results repeat; its unit is about a nanosecond of one core.
const WORK: f64 = 4e9;

/// While two resolutions differ by more than [`ROUGH`], the limit is this.
const MOST_WORK: f64 = 1.2e10;
const ROUGH: f64 = 1e-3;

/// Two runs that blow up at times this close, relative to the time since the start, show that the solution does.
const SAME_TIME: f64 = 1e-4;

const MOST_RUNS: usize = 14;

/// A field this much smaller than the largest is taken for rounding error, and measured against the largest.
const NEGLIGIBLE: f64 = 1e-12;

/// A way to solve a system at the wanted points.
pub(super) trait Discretisation {
    /// Solves at the current resolution.
    fn run(&mut self, watch: &mut Watch) -> Result<Run>;

    /// Moves to a finer resolution in both space and time, and says how many times more work a run will be.
    /// `None` where there is no finer one.
    fn refine(&mut self) -> Option<f64>;
}

/// The solution at one resolution.
pub(super) struct Run {
    /// Each field at each point; NaN past the time reached.
    pub fields: Vec<Vec<f64>>,
    pub end: End,
    /// The time reached.
    pub reached: f64,
    /// The range of each of the system's arguments.
    pub ranges: Vec<[f64; 2]>,
    /// A relative error that no refinement removes, and so no comparison shows.
    pub floor: f64,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Complete,
    BlowUp,
    /// The [`Watch`] ended it.
    Stopped(Stop),
}

/// Counts the work, and listens to the clock and the observer.
pub(super) struct Watch<'a> {
    observer: Observer<'a>,
    deadline: Option<Instant>,
    progress: Progress,
    work: f64,
    limit: f64,
}

impl Watch<'_> {
    pub fn stage(&mut self, stage: String) {
        self.progress.stage = stage;
    }

    /// Records time steps and their work, and gives any reason to stop.
    pub fn spend(&mut self, steps: usize, work: f64) -> Option<Stop> {
        self.progress.steps += steps;
        self.work += work;
        match self.deadline {
            _ if !(self.observer)(&self.progress) => Some(Stop::Interrupted),
            Some(deadline) => (Instant::now() >= deadline).then_some(Stop::Time),
            None => (self.work > self.limit).then_some(Stop::Stalled),
        }
    }
}

/// The run that stands as the result.
pub(super) struct Outcome {
    pub run: Run,
    /// Its difference from the run before it, where both are complete or both blow up.
    pub difference: Option<f64>,
    /// Whether a finer run of a learned law went astray.
    pub diverged: bool,
    pub stop: Stop,
    /// The time steps of all runs.
    pub steps: usize,
}

pub(super) fn refine(
    method: &mut dyn Discretisation,
    system: &System,
    options: &Options,
    observer: Observer,
) -> Result<Outcome> {
    let tolerance = options.tolerance.unwrap_or(TOLERANCE);
    let mut watch =
        Watch { observer, deadline: options.deadline, progress: Progress::default(), work: 0.0, limit: MOST_WORK };
    let mut best =
        Outcome { run: method.run(&mut watch)?, difference: None, diverged: false, stop: Stop::Stalled, steps: 0 };
    let (mut last_work, mut idle) = (watch.work, 0);
    if let End::Stopped(stop) = best.run.end {
        return Ok(Outcome { stop, steps: watch.progress.steps, ..best });
    }
    for _ in 1..MOST_RUNS {
        let Some(growth) = method.refine() else { break };
        let before = best.difference.unwrap_or(f64::INFINITY);
        let rough = best.difference.is_none() || before > ROUGH && best.run.end == End::Complete;
        let limit = if rough { MOST_WORK } else { WORK };
        watch.limit = 2.0 * limit;
        if options.deadline.is_none() && best.difference.is_some() && watch.work + growth * last_work > limit {
            break;
        }
        let spent = watch.work;
        let run = method.run(&mut watch)?;
        last_work = watch.work - spent;
        if let End::Stopped(stop) = run.end {
            best.stop = stop;
            break;
        }
        let difference = (run.end == best.run.end).then(|| difference(&run.fields, &best.run.fields));
        let after = difference.unwrap_or(f64::INFINITY);
        // Finer grids take a learned law to wavenumbers that its data never held, where it may mean nothing.
        let suspect = system.is_learned() || system.has_formula() && !run.warnings.is_empty();
        if suspect && best.run.end == End::Complete && before < TRUSTED && after > 2.0 * before {
            best.diverged = after > ROUGH;
            break;
        }
        let settled = match run.end {
            End::Complete => after <= tolerance.max(0.1 * run.floor),
            _ => {
                difference.is_some()
                    && (run.reached - best.run.reached).abs() <= SAME_TIME * (run.reached - system.start())
            }
        };
        (best.run, best.difference, watch.progress.estimated_error) = (run, difference, difference);
        idle = if before < TRUSTED && after > 0.8 * before { idle + 1 } else { 0 };
        if settled && best.run.end == End::Complete {
            best.stop = Stop::Converged;
        }
        if settled || idle == 2 {
            break;
        }
    }
    Ok(Outcome { steps: watch.progress.steps, ..best })
}

/// The largest relative L2 difference of a field, over the points that both runs reached.
pub(super) fn difference(fine: &[Vec<f64>], coarse: &[Vec<f64>]) -> f64 {
    let (errors, sizes): (Vec<f64>, Vec<f64>) = fine.iter().zip(coarse).map(|(a, b)| distance(b, a)).unzip();
    relative(&errors, &sizes)
}

/// The L2 norms of `values - truth` and of `truth`, over the entries at which both are finite.
pub(super) fn distance(values: &[f64], truth: &[f64]) -> (f64, f64) {
    let pairs = values.iter().zip(truth).filter(|(value, truth)| value.is_finite() && truth.is_finite());
    let (error, size) =
        pairs.fold((0.0, 0.0), |(e, s), (value, truth)| (e + (value - truth).powi(2), s + truth * truth));
    (f64::sqrt(error), f64::sqrt(size))
}

/// The largest of the errors, each relative to its size, so that no field's units matter. NaN counts as infinite.
pub(super) fn relative(errors: &[f64], sizes: &[f64]) -> f64 {
    let largest = sizes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let ratios =
        errors.iter().zip(sizes).map(|(e, &size)| e / if size > NEGLIGIBLE * largest { size } else { largest });
    ratios.map(|ratio| if ratio.is_nan() { f64::INFINITY } else { ratio }).fold(0.0, f64::max)
}
