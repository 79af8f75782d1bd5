//! Fits the fields and the unknowns of a problem: one nonlinear least-squares problem, whatever the job.
//!
//! A problem without data or unknowns goes to the `direct` methods first, and one whose unknowns are numbers to `shooting`.
//! A `task` improves some patches against their `rows`. `forward` decides which tasks to run for a problem without data, `joint` and
//! `law` for one with data, and `expert` where the user has chosen. Every method ends in `assess`.

mod adapt;
mod assess;
mod bands;
mod context;
mod direct;
mod expert;
mod forward;
mod joint;
mod law;
mod monitor;
mod rows;
mod shooting;
pub(crate) mod survey;
mod task;
mod tuning;

use std::time::Instant;

use crate::callback::Callback;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::options::{Observer, Options};
use crate::problem::{Experiment, Problem};
use crate::sampling::uses::note_ranges;
use crate::sampling::{conditions, tables};
use crate::solution::Solution;
use crate::summary::{Doubt, Method, Summary};
use assess::adequacy::Adequacy;
use assess::found::Found;
use assess::verdict::assess;
use assess::{report, scores};
use context::{Fit, Start};
use forward::windows::March;
pub(crate) use law::formula::compare::{Compared, Suggestion, compare};
use task::unknowns;
use tuning::shooting::{RIVAL_MISFIT, SUSPECT_MISFIT};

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
    prepared: Option<Start>,
    options: &Options,
    callbacks: &mut [&mut dyn Callback],
) -> Result<Model> {
    let began = Instant::now();
    let (solution, summary, history, uncertainty) = options.on_threads(|| {
        let callbacks = callbacks.iter_mut().map(|callback| &mut **callback as &mut dyn Callback).collect();
        let mut fit = Fit { prepared, ..Fit::new(&problem, options, callbacks)? };
        conditions::check(&problem, &fit.start)?;
        let mut found = find(&mut fit, options.method)?;
        if found.data.is_empty() {
            found.data = scores::data_fits(&problem, &found.solution, &[]);
        }
        if let Some(Adequacy { misfit, noise, systematic, allowance, .. }) = found.adequacy {
            let figures = format_args!(
                "{misfit:.1e} is noise of {noise:.1e} and a rest of {systematic:.1e}, of which {allowance:.1e} is explained"
            );
            fit.control.decide("judge the misfit", figures);
        }
        found.warnings.append(&mut fit.dropped);
        note_ranges(&problem, &mut found.solution, &mut fit.random);
        found.doubts.extend(tables::doubt(&problem, &found.solution, found.estimate));
        let summary = report::summarise(&problem, &fit.norm, &fit.control, &found, began.elapsed().as_secs_f64());
        let summary = Summary { clock: problem.counting(), ..summary };
        let uncertainty = found.uncertainty.filter(|own| own.suits(&problem, &found.solution));
        Ok((found.solution, summary, fit.control.history(), uncertainty))
    })?;
    Ok(Model { problem, summary, history, solution, uncertainty })
}

/// By the methods that suit the problem, or by the `chosen` one.
fn find(fit: &mut Fit, chosen: Option<Method>) -> Result<Found> {
    let problem = fit.problem;
    if shooting::applies(problem) && chosen != Some(Method::Network) {
        return through_solutions(fit, chosen);
    }
    match direct::solve(fit, chosen)? {
        Some(found) if chosen.is_some() || fit.control.stopped().is_some() || direct::is_final(problem, &found) => {
            Ok(found)
        }
        Some(found) if problem.refuse_loose_jumps().is_err() => Ok(found),
        None if let Some(method) = chosen.filter(|&method| method != Method::Network) => Err(fruitless(method)),
        earlier => Ok(direct::better(problem, earlier, with_networks(fit)?)),
    }
}

/// A data file whose noise level is an expression.
fn with_modelled_noise(problem: &Problem) -> Option<&str> {
    let mut sets = problem.experiments.iter().flat_map(|experiment| &experiment.data);
    sets.find(|set| set.series.iter().any(|series| series.modelled_sigma.is_some())).map(|set| &*set.file)
}

fn fruitless(method: Method) -> Error {
    Error::Input(format!("the method `{method}` has found no solution: try `auto` or `network`"))
}

/// Fits numbers through real solutions. Where that leaves much of the data unexplained, networks look for a better start: they need no
/// solution until they are near the optimum, and reach further.
fn through_solutions(fit: &mut Fit, chosen: Option<Method>) -> Result<Found> {
    let (problem, mut random) = (fit.problem, crate::random::fork(&mut fit.random.clone()));
    let start = fit
        .earlier_fields
        .map_or(fit.start.clone(), |earlier| Solution { numbers: fit.start.numbers.clone(), ..earlier.clone() });
    let first = shooting::solve(fit, &start, chosen, &mut random);
    let is_sound = |found: &Found| {
        let is_astray = |doubt: &Doubt| {
            !matches!(
                doubt,
                Doubt::Unidentifiable(_) | Doubt::NotUnique | Doubt::NoSpareRows { .. } | Doubt::Inherited(_)
            )
        };
        found.adequacy.as_ref().is_some_and(|own| own.systematic < SUSPECT_MISFIT)
            && !assess(problem, found).doubts.iter().any(is_astray)
    };
    let has_networks =
        chosen.is_none() && problem.refuse_loose_jumps().is_ok() && with_modelled_noise(problem).is_none();
    let is_last = !has_networks || fit.control.stopped().is_some();
    let first = match (first, chosen) {
        (Some(found), _) if is_last || is_sound(&found) => return Ok(found),
        (None, Some(method)) => return Err(fruitless(method)),
        (first, _) => first,
    };
    fit.control.decide(
        "fit networks",
        if first.is_some() { "the real solution misses much of the data" } else { "there is no real solution to fit" },
    );
    fit.control.resume();
    let networks = with_networks(fit)?;
    fit.control.resume();
    let second =
        fit.control.stopped().is_none().then(|| shooting::solve(fit, &networks.solution, None, &mut random)).flatten();
    let misfit = |found: &Found| found.adequacy.as_ref().map_or(f64::INFINITY, |own| own.misfit);
    let real = first.into_iter().chain(second).min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    // In chaos no real solution follows the data for long, and the networks' stretches do.
    let is_trusted = |found: &Found| assess(problem, found).doubts.is_empty();
    Ok(real
        .filter(|real| {
            is_sound(real)
                || !is_trusted(&networks)
                || (is_trusted(real) && misfit(real) < RIVAL_MISFIT * misfit(&networks))
        })
        .unwrap_or(networks))
}

fn with_networks(fit: &mut Fit) -> Result<Found> {
    fit.problem.refuse_loose_jumps()?;
    if let Some(file) = with_modelled_noise(fit.problem) {
        return Err(Error::Input(format!(
            "{file}: an expression for `sigma` needs a real solution to fit, which takes conditions that fix the fields, and no \
             unknown function. Give a number or a column, or `noise = \"lognormal\"`"
        )));
    }
    if let Some(settings) = &fit.problem.expert {
        return expert::solve(fit, settings);
    } else if fit.problem.experiments.iter().any(Experiment::has_data) {
        return law::solve(fit);
    }
    fit.control.stage("choosing networks");
    let seeks = !unknowns::free(fit.problem, &fit.start).is_empty();
    Ok(match fit.earlier {
        Some(patches) => March::resume(fit, seeks, patches).refine(),
        None => March::rough(fit, seeks).refine(),
    })
}
