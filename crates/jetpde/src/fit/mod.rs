//! Fits the fields and the unknowns of a problem: one nonlinear least-squares problem, whatever the job.
//!
//! A problem without data or unknowns goes to the `direct` methods first.
//! A `task` improves some patches against their `rows`. `forward` decides which tasks to run for a problem without data, `joint` and
//! `law` for one with data, and `expert` where the user has chosen. Every method ends in `assess`.

mod adapt;
mod assess;
mod context;
mod direct;
mod expert;
mod forward;
mod joint;
mod law;
mod monitor;
mod rows;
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
use crate::summary::{Method, Summary};
use assess::found::Found;
use assess::{report, scores};
use context::{Fit, Start};
use forward::windows::March;
pub(crate) use law::formula::compare::{Compared, Suggestion, compare};
use task::unknowns;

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
    let (solution, summary, history) = options.on_threads(|| {
        let callbacks = callbacks.iter_mut().map(|callback| &mut **callback as &mut dyn Callback).collect();
        let mut fit = Fit { prepared, ..Fit::new(&problem, options, callbacks)? };
        conditions::check(&problem, &fit.start)?;
        let mut found = match direct::solve(&fit, options.method)? {
            Some(found) if options.method.is_some() || direct::is_final(&fit, &found) => found,
            Some(found) if problem.refuse_loose_jumps().is_err() => found,
            None if let Some(method) = options.method.filter(|&method| method != Method::Network) => {
                return Err(Error::Input(format!(
                    "the method `{method}` has found no solution: try `auto` or `network`"
                )));
            }
            earlier => direct::better(&problem, earlier, with_networks(&mut fit)?),
        };
        if found.data.is_empty() {
            found.data = scores::data_fits(&problem, &fit.rules, &found.solution, &[]);
        }
        found.warnings.append(&mut fit.dropped);
        note_ranges(&problem, &mut found.solution, &mut fit.random);
        found.doubts.extend(tables::doubt(&problem, &found.solution, found.estimate));
        let summary = report::summarise(&problem, &fit.norm, &fit.control, &found, began.elapsed().as_secs_f64());
        let summary = Summary { clock: problem.counting(), ..summary };
        Ok((found.solution, summary, fit.control.history()))
    })?;
    Ok(Model { problem, summary, history, solution })
}

fn with_networks(fit: &mut Fit) -> Result<Found> {
    fit.problem.refuse_loose_jumps()?;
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
