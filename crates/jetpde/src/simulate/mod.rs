//! Steps a time-dependent problem forward with a classical method.
//!
//! ```
//! use jetpde::problem::{Problem, Source};
//!
//! let text = r#"
//!     fields = ["u"]
//!     equations = ["u_t = u_xx"]
//!     conditions = ["u = cos(x) at t = 0"]
//!     domain = { t = [0, 1], x = [0, "2*pi"], periodic = ["x"] }
//! "#;
//! let problem = Problem::parse(Source { name: "heat.toml".into(), text: text.into() }, ".".as_ref(), 0)?;
//! let at = vec![vec![1.0], vec![0.0]];
//! let simulation = jetpde::simulate(&problem, Some(at), &Default::default(), &mut |_| true)?;
//! assert!((simulation.fields[0][0] - (-1f64).exp()).abs() < 1e-8);
//! # Ok::<(), jetpde::Error>(())
//! ```

// `system` and `initial` read the problem as y' = f(t, x, y, ∂y), and know no grid. `spectral` or `bounded` solves that
// at one resolution, for the points of `rows`. `refine` repeats it at finer ones, and `verdict` sums up.
mod bounded;
pub(crate) mod check;
mod compiled;
mod initial;
mod landmarks;
mod patches;
mod path;
mod record;
mod refine;
mod rows;
pub(crate) mod solve;
mod spectral;
mod system;
#[cfg(test)]
mod tests;
mod tiling;
mod verdict;

use std::time::Instant;

use crate::error::{Error, Result};
use crate::model::Model;
use crate::options::{Observer, Options};
use crate::problem::Problem;
use crate::sampling::conditions;
use crate::solution::Solution;
use crate::summary::{Doubt, Summary};
use bounded::Bounded;
pub(crate) use bounded::ensemble::{Ensemble, Nudge, Plan, Readout};
use initial::Initial;
use refine::{End, Limits, Outcome};
use rows::Rows;
use spectral::Spectral;
use system::System;

/// The exponential integrator works with dense matrices of the states. With more than these, sparse implicit steps are quicker.
const MOST_DENSE_STATES: usize = 12;

/// The fields at a set of points, and how far they can be trusted.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The verdict. Its estimated error is the difference between two resolutions.
    pub summary: Summary,
    /// The one that was stepped, counted from 0.
    pub experiment: usize,
    /// A column per coordinate.
    pub points: Vec<Vec<f64>>,
    /// A column per field; NaN outside the domain, and past the time at which the simulation broke off.
    pub fields: Vec<Vec<f64>>,
    /// How many rows lie outside the domain.
    pub outside: usize,
}

/// Steps the first experiment from its initial conditions, and gives the fields `at` these points (a column per
/// coordinate) or else on a regular grid.
pub fn simulate(
    problem: &Problem,
    at: Option<Vec<Vec<f64>>>,
    options: &Options,
    observer: Observer,
) -> Result<Simulation> {
    simulate_experiment(problem, 0, at, options, observer)
}

/// As [`simulate`], for any experiment, counted from 0.
pub fn simulate_experiment(
    problem: &Problem,
    experiment: usize,
    at: Option<Vec<Vec<f64>>>,
    options: &Options,
    observer: Observer,
) -> Result<Simulation> {
    options.on_threads(|| {
        system::require_known(problem, experiment)?;
        let solution = Solution::start(problem);
        let system = System::without_rates(problem, &solution, experiment, system::time_axis(problem)?)?;
        let mut simulation = run(&system, system.bounds[system.time][1], at, options, observer)?;
        problem.inherited_doubts().into_iter().for_each(|doubt| simulation.summary.doubt(doubt));
        Ok(simulation)
    })
}

impl Model {
    /// Steps the first experiment with the fitted law and unknowns, from the fitted fields at the start of the domain.
    ///
    /// A side on which the model has too few conditions takes the values of the fitted fields, held after their last time.
    /// `until` defaults to the last time in `at`, or else to the end of the domain. The forecast has the doubts of the model.
    pub fn forecast(
        &self,
        until: Option<f64>,
        at: Option<Vec<Vec<f64>>>,
        options: &Options,
        observer: Observer,
    ) -> Result<Simulation> {
        self.forecast_experiment(0, until, at, options, observer)
    }

    /// As [`Model::forecast`], for any experiment, counted from 0.
    pub fn forecast_experiment(
        &self,
        experiment: usize,
        until: Option<f64>,
        at: Option<Vec<Vec<f64>>>,
        options: &Options,
        observer: Observer,
    ) -> Result<Simulation> {
        self.problem.experiment(experiment)?;
        options.on_threads(|| {
            let forward = self.as_forward();
            let (problem, solution) = forward.as_ref().map_or((&self.problem, &self.solution), |own| (&own.0, &own.1));
            let system = System::without_rates(problem, solution, experiment, system::time_axis(problem)?)?;
            let [start, end] = system.bounds[system.time];
            let times = at.iter().filter_map(|at| at.get(system.time)).flatten();
            let last = times.copied().filter(|t| t.is_finite() && *t > start).reduce(f64::max);
            let until = until.or(last).unwrap_or(end);
            if !(until.is_finite() && until > start) {
                let time = system.name(system.time);
                return Err(Error::Input(format!(
                    "cannot forecast until {time} = {until}: give a time after the start, {time} = {start}"
                )));
            }
            let mut forecast = run(&system, until, at, options, observer)?;
            self.summary.doubts.iter().for_each(|doubt| forecast.summary.doubt(Doubt::Inherited(doubt.clone())));
            forecast.summary.adequate = self.summary.adequate;
            forecast.summary.inadequacy.clone_from(&self.summary.inadequacy);
            Ok(forecast)
        })
    }
}

/// Steps a system that has no rates yet: on grids where they take it, and else on polynomial patches.
fn run(
    outline: &System,
    end: f64,
    at: Option<Vec<Vec<f64>>>,
    options: &Options,
    observer: Observer,
) -> Result<Simulation> {
    let began = Instant::now();
    let System { problem, solution, index, time, .. } = *outline;
    crate::sampling::tables::check_until(problem, solution, index, time, end)?;
    let points = at.unwrap_or_else(|| rows::regular(outline, end));
    let (rows, limits) = (Rows::new(outline, &points, end)?, Limits::of(options));
    let on_grids = |observer: Observer| {
        let system = System::along(problem, solution, index, time)?;
        let initial = if system.is_fitted() { Initial::fitted(&system) } else { Initial::stated(&system)? };
        if !system.is_fitted() {
            conditions::check_inflow(problem, solution, index)?;
        }
        let outcome = solve(&system, &initial, &rows, &limits, observer)?;
        Ok((verdict::summarise(&system, &rows, &outcome, began), outcome))
    };
    let found = on_grids(observer);
    let has_rung = |outcome: &Outcome| {
        matches!(outcome.run.end, End::BlowUp | End::Stiff) && solve::rings(problem) && !outline.is_fitted()
    };
    let (summary, outcome) = match found {
        _ if found.as_ref().map_or_else(|_| patches::suits(outline, end), |(_, outcome)| has_rung(outcome)) => {
            let (outcome, doubts) = patches::simulate(outline, &rows, options, observer)?;
            let mut summary = verdict::summarise(outline, &rows, &outcome, began);
            doubts.into_iter().for_each(|doubt| summary.doubt(doubt));
            (summary, outcome)
        }
        result => result?,
    };
    let fields = outcome.run.fields.iter().map(|values| rows.as_asked(values)).collect();
    Ok(Simulation {
        summary: Summary { clock: problem.counting(), ..summary },
        experiment: index,
        points,
        fields,
        outside: rows.outside(),
    })
}

fn solve(system: &System, initial: &Initial, rows: &Rows, limits: &Limits, observer: Observer) -> Result<Outcome> {
    let is_large = system.states.len() > MOST_DENSE_STATES && system.space.len() < 3 && system.inertia.is_empty();
    match !is_large && !system.space.is_empty() && system.space.iter().all(|&axis| system.is_periodic(axis)) {
        true => refine::refine(&mut Spectral::new(system, initial, rows)?, system, limits, observer),
        false => refine::refine(&mut Bounded::new(system, initial, rows)?, system, limits, observer),
    }
}
