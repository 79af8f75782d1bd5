//! Runs a discretisation at finer and finer resolutions, until two of them agree.

use std::time::Instant;

use super::system::System;
use crate::error::Result;
use crate::options::{Observer, Options, Progress};
use crate::solution::Polynomial;
use crate::statistics::{error_scale, rms};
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

/// A step is of an ordinary length above this share of the time. A solution blows up if it has since grown by the factor.
pub(super) const CALM: f64 = 1e-5;
const BLOWN_UP: f64 = 1.5;

/// A slope that grows by this factor from one grid to the next, while the results still differ by this much, is a shock's.
const STEEPENING: (f64, f64) = (1.2, 1e-7);

/// A recording errs by this share of the tolerance, or by the second of the last difference; but aims no lower than [`FINEST`].
const COMPRESSION: [f64; 2] = [0.1, 1e-3];
const FINEST: f64 = 1e-11;

const MOST_RUNS: usize = 14;

/// A field this much smaller than the largest is taken for rounding error, and measured against the largest.
pub(super) const NEGLIGIBLE: f64 = 1e-12;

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
    /// The fields everywhere, if they are recorded.
    pub patches: Vec<Polynomial>,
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
    /// No step is short enough, though the solution has not grown.
    Stiff,
    /// The [`Watch`] ended it.
    Stopped(Stop),
}

impl End {
    /// For a run whose steps have become too short, from the sizes of the states before they did and now.
    pub fn of_failure(before: &[f64], now: &[f64]) -> End {
        let largest = |sizes: &[f64]| sizes.iter().copied().fold(0.0, f64::max);
        if largest(now) > BLOWN_UP * largest(before) { End::BlowUp } else { End::Stiff }
    }
}

/// When to stop refining.
pub(super) struct Limits {
    pub tolerance: f64,
    pub deadline: Option<Instant>,
    /// Without a deadline, no run starts that is expected to take the work past this.
    pub work: f64,
    /// The same while two resolutions differ by more than [`ROUGH`].
    pub rough_work: f64,
    /// Whether to keep the fields everywhere.
    pub records: bool,
}

impl Limits {
    pub fn of(options: &Options) -> Limits {
        Limits {
            tolerance: options.tolerance.unwrap_or(TOLERANCE),
            deadline: options.deadline,
            work: WORK,
            rough_work: MOST_WORK,
            records: false,
        }
    }
}

/// Counts the work, and listens to the clock and the observer.
pub(super) struct Watch<'a> {
    /// The relative error with which a run records its fields, if it does.
    pub compression: Option<f64>,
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
    /// Whether the last two runs agree: to the tolerance, or on when they break off.
    pub is_settled: bool,
    /// A slope, among those of the system, that has grown with the grid.
    pub shock: Option<usize>,
    pub stop: Stop,
    /// The time steps of all runs.
    pub steps: usize,
    pub work: f64,
}

pub(super) fn refine(
    method: &mut dyn Discretisation,
    system: &System,
    limits: &Limits,
    observer: Observer,
) -> Result<Outcome> {
    let &Limits { tolerance, deadline, work, rough_work, records } = limits;
    let compression = records.then_some(COMPRESSION[0] * tolerance.max(FINEST));
    let mut watch =
        Watch { compression, observer, deadline, progress: Progress::default(), work: 0.0, limit: rough_work };
    let mut best = Outcome {
        run: method.run(&mut watch)?,
        difference: None,
        diverged: false,
        is_settled: false,
        shock: None,
        stop: Stop::Stalled,
        steps: 0,
        work: 0.0,
    };
    let (mut last_work, mut idle) = (watch.work, 0);
    if let End::Stopped(stop) = best.run.end {
        return Ok(Outcome { stop, steps: watch.progress.steps, work: watch.work, ..best });
    }
    for _ in 1..MOST_RUNS {
        let Some(growth) = method.refine() else { break };
        let before = best.difference.unwrap_or(f64::INFINITY);
        let rough = best.difference.is_none() || before > ROUGH && best.run.end == End::Complete;
        let limit = if rough { rough_work } else { work };
        watch.limit = 2.0 * limit;
        if deadline.is_none() && best.difference.is_some() && watch.work + growth * last_work > limit {
            break;
        }
        let spent = watch.work;
        watch.compression =
            compression.map(|least| least.max(COMPRESSION[1] * best.difference.unwrap_or(0.0).min(TRUSTED)));
        let run = method.run(&mut watch)?;
        last_work = watch.work - spent;
        if let End::Stopped(stop) = run.end {
            best.stop = stop;
            break;
        }
        let difference = (run.end == best.run.end).then(|| difference(&run.fields, &best.run.fields));
        let difference = difference.map(|difference| difference.max(watch.compression.unwrap_or(0.0)));
        let after = difference.unwrap_or(f64::INFINITY);
        // Finer grids take a learned law to wavenumbers that its data never held, where it may mean nothing.
        let suspect = system.is_learned() || system.has_formula() && !run.warnings.is_empty();
        if suspect && best.run.end == End::Complete && before < TRUSTED && after > 2.0 * before {
            best.diverged = after > ROUGH;
            break;
        }
        let settled = match run.end {
            End::Complete => after <= tolerance.max(0.1 * run.floor).max(compression.unwrap_or(0.0)),
            _ => {
                difference.is_some()
                    && (run.reached - best.run.reached).abs() <= SAME_TIME * (run.reached - system.start)
            }
        };
        let steepest = |run: &Run, slope: usize| {
            run.ranges[system.arguments.len() + slope].map(f64::abs).into_iter().fold(0.0, f64::max)
        };
        let steepens =
            |slope: &usize| steepest(&run, *slope) > STEEPENING.0 * steepest(&best.run, *slope) && after > STEEPENING.1;
        best.shock = (0..system.slopes.len()).find(steepens);
        best.run = run;
        best.is_settled = settled;
        best.difference = difference;
        watch.progress.estimated_error = difference;
        idle = if before < TRUSTED && after > 0.8 * before { idle + 1 } else { 0 };
        if settled && best.run.end == End::Complete {
            best.stop = Stop::Converged;
        }
        if settled || idle == 2 {
            break;
        }
    }
    Ok(Outcome { steps: watch.progress.steps, work: watch.work, ..best })
}

/// The largest L2 difference of a field relative to its spread, over the points that both runs reached.
pub(super) fn difference(fine: &[Vec<f64>], coarse: &[Vec<f64>]) -> f64 {
    let measure = |(fine, coarse): (&Vec<f64>, &Vec<f64>)| {
        let pairs = fine.iter().zip(coarse).filter(|(a, b)| a.is_finite() && b.is_finite());
        let (values, changes): (Vec<f64>, Vec<f64>) = pairs.map(|(a, b)| (*a, a - b)).unzip();
        let error = rms(changes);
        (error, error_scale(&values, error, 0.0))
    };
    let (errors, sizes): (Vec<f64>, Vec<f64>) = fine.iter().zip(coarse).map(measure).unzip();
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
