//! Fits the fields and the unknowns of a problem: one nonlinear least-squares problem, whatever the job.
//!
//! A `rule` is a compiled statement, tie or data set, and a `term` is a rule at some points of a patch. A `task` improves some
//! patches against their terms, through a `system` that the optimiser understands. `windows` and `sweep` decide which
//! tasks to run for a problem without data, and `inverse` and `joint` for one with data.

mod conclusion;
mod control;
mod estimate;
mod evidence;
mod expert;
mod formula;
mod guess;
mod integrals;
mod inverse;
mod joint;
mod learner;
mod linear;
mod measured;
mod misfit;
mod neighbours;
mod race;
mod reach;
mod regress;
mod resume;
pub(crate) mod review;
mod rule;
mod sample;
mod scales;
mod shape;
mod smooth;
mod steering;
pub(crate) mod survey;
mod sweep;
mod system;
pub(crate) mod tables;
mod task;
mod term;
mod tie;
mod unknowns;
mod variation;
mod verdict;
mod windows;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rand::SeedableRng;

use crate::callback::Callback;
use crate::error::Result;
use crate::model::Model;
use crate::options::{Observer, Options};
use crate::problem::Problem;
use crate::solution::{Patch, Solution};
use crate::summary::{Estimate, LawSummary, Stop};
use control::Control;
use estimate::Gauge;
pub(crate) use formula::compare::{Compared, Suggestion, compare};
use rule::Rules;

type Rng = rand_chacha::ChaCha8Rng;

/// With no limit given, a fair result is not refined past this many floating-point operations.
const DEFAULT_WORK: f64 = 2e12;

/// A generator of its own, for work that may run on any thread.
fn fork(random: &mut Rng) -> Rng {
    Rng::from_rng(random)
}

/// What all parts of a fit share.
struct Fit<'a> {
    problem: &'a Problem,
    control: Control<'a>,
    tolerance: Option<f64>,
    /// Whether the user gave neither a tolerance nor a deadline.
    unlimited: bool,
    /// The starting guesses and the known functions.
    start: Solution,
    /// The patches of the model to start from, and what could not be carried over from it.
    earlier: Option<&'a [Patch]>,
    dropped: Vec<String>,
    /// Fields that are already fitted to the data alone.
    prepared: Option<inverse::Start>,
    rules: Arc<[Rules]>,
    gauge: Gauge,
    random: Rng,
}

/// The outcome of a fit.
struct Found {
    solution: Solution,
    stop: Stop,
    /// The relative error of the fields.
    estimate: f64,
    /// The relative noise of the data.
    noise: f64,
    /// For each series of data, the misfit past which a value was taken for an outlier.
    limits: Vec<f64>,
    unknowns: BTreeMap<String, Estimate>,
    /// The standard errors of the formulas' coefficients, by their place in [`Solution::shared`].
    stderrs: BTreeMap<usize, f64>,
    formulas: Vec<(String, LawSummary)>,
    /// The unknown numbers that belong to terms which were not chosen.
    idle: Vec<usize>,
    /// The largest scaled residual of a term, and its statements.
    worst: Option<(f64, String)>,
    doubts: Vec<String>,
    warnings: Vec<String>,
}

impl Found {
    fn new(solution: Solution, stop: Stop, estimate: f64) -> Found {
        Found {
            solution,
            stop,
            estimate,
            noise: 0.0,
            limits: Vec::new(),
            unknowns: BTreeMap::new(),
            stderrs: BTreeMap::new(),
            formulas: Vec::new(),
            idle: Vec::new(),
            worst: None,
            doubts: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn note_worst<'a>(&mut self, terms: impl IntoIterator<Item = &'a term::Term>) {
        let worst = terms.into_iter().max_by(|a, b| a.misfit.abs().total_cmp(&b.misfit.abs()));
        self.worst = worst.map(|term| (term.misfit, term.rule.labels.join("`, `")));
    }
}

impl<'a> Fit<'a> {
    fn new(problem: &'a Problem, options: &'a Options, callbacks: Vec<&'a mut dyn Callback>) -> Result<Fit<'a>> {
        let mut random = Rng::seed_from_u64(options.seed);
        let mut start = Solution::start(problem);
        unknowns::start_laws(problem, &mut start, &mut random);
        let dropped = options.start.as_ref().map(|model| resume::carry_over(problem, model, &mut start)).transpose()?;
        sample::check_places(problem, &start, &mut random)?;
        tables::check(problem, &start)?;
        let unlimited = options.tolerance.is_none() && options.deadline.is_none();
        Ok(Fit {
            problem,
            control: Control::new(problem, options, callbacks),
            tolerance: options.tolerance.or(unlimited.then_some(Options::TOLERANCE)),
            unlimited,
            rules: Rules::compile(problem, &start),
            gauge: Gauge::new(problem, &start, &mut random),
            start,
            earlier: options.start.as_ref().map(|model| &model.solution.patches[..]),
            dropped: dropped.unwrap_or_default(),
            prepared: None,
            random,
        })
    }

    fn fork(&mut self) -> Rng {
        fork(&mut self.random)
    }

    /// Why to stop, if there is a reason. `open` says whether more work may still help.
    fn stop(&self, estimate: f64, open: bool, work: f64) -> Option<Stop> {
        // The more work it has taken, the less a result must achieve to count as fair.
        let is_fair = work > DEFAULT_WORK && estimate < (1e-2 * work / DEFAULT_WORK).min(0.04);
        match self.control.stopped() {
            None if estimate <= self.tolerance.unwrap_or(0.0) || (!open && estimate < 1e-8) => Some(Stop::Converged),
            None if !open || (self.unlimited && is_fair) => Some(Stop::Stalled),
            stop => stop,
        }
    }
}

/// Fits the fields and every unknown of a problem: forward, inverse or with a hidden law.
///
/// A result that cannot be trusted is still a model, and its summary says why.
pub fn solve(problem: Problem, options: &Options, mut observer: Observer) -> Result<Model> {
    solve_with(problem, options, &mut [&mut observer])
}

/// Like [`solve`], with [callbacks](crate::callback) that are called in turn.
pub fn solve_with(problem: Problem, options: &Options, callbacks: &mut [&mut dyn Callback]) -> Result<Model> {
    solve_from(problem, None, options, callbacks)
}

/// Like [`solve_with`], from fields that are `prepared` for the problem's data.
pub(crate) fn solve_from(
    problem: Problem,
    prepared: Option<inverse::Start>,
    options: &Options,
    callbacks: &mut [&mut dyn Callback],
) -> Result<Model> {
    let began = Instant::now();
    let (solution, summary, history) = options.on_threads(|| {
        let callbacks = callbacks.iter_mut().map(|callback| &mut **callback as &mut dyn Callback).collect();
        let mut fit = Fit { prepared, ..Fit::new(&problem, options, callbacks)? };
        let mut found = if let Some(settings) = &problem.expert {
            expert::solve(&mut fit, settings)?
        } else if problem.experiments.iter().flat_map(|experiment| &experiment.data).any(|set| !set.test) {
            let measured = measured::Measured::new(&problem, &mut fit.random);
            evidence::check(&problem, &measured)?;
            if formula::is_sought(&problem) {
                formula::solve(&mut fit, measured)
            } else {
                inverse::solve(&mut fit, measured)
            }
        } else {
            fit.control.stage("choosing networks");
            let seeks = !unknowns::free(&problem, &fit.start).is_empty();
            match fit.earlier {
                Some(patches) => windows::March::resume(&mut fit, seeks, patches).refine(),
                None => windows::March::rough(&mut fit, seeks).refine(),
            }
        };
        found.warnings.append(&mut fit.dropped);
        unknowns::note_ranges(&problem, &mut found.solution, &mut fit.random);
        found.doubts.extend(tables::doubt(&problem, &found.solution, found.estimate));
        let summary = verdict::summarise(&fit, &found, began.elapsed().as_secs_f64());
        Ok((found.solution, summary, fit.control.history()))
    })?;
    Ok(Model { problem, summary, history, solution })
}
