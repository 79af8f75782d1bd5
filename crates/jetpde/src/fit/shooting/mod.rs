//! Fits unknown numbers through real solutions of the equations, as a classical fit does.
//!
//! A `shooter` solves one experiment and gives slopes. The `likelihood` weighs those against the `data`, and a `descent` finds an
//! optimum, of which the `search` looks for more. `ladder` refines until the resolution no longer matters, and sets `outliers` aside.
//! The `conclusion` has the `covariance`, for the `pattern` of the noise, and intervals from the `profile`.

mod arrow;
pub(super) mod bands;
mod conclusion;
mod covariance;
mod data;
mod descent;
mod ladder;
mod likelihood;
mod outliers;
mod pattern;
mod profile;
mod search;
mod shooter;
mod starts;

use jetpde_expr::{Expr, Node, Var};
use rayon::prelude::*;

use super::assess::found::Found;
use super::context::Fit;
use super::monitor::history::Standing;
use super::tuning::shooting::RIVAL_LOSS;
use crate::problem::{Experiment, FreeStart, Problem};
use crate::random::Rng;
use crate::solution::Solution;
use crate::summary::Method;
use arrow::Layout;
use conclusion::Conclusion;
use data::Data;
use descent::{Descent, Solver, Way, anchor, descend};
use ladder::Ladder;
use likelihood::{Likelihood, Point};
use search::Search;
use shooter::Course;

/// The most other optima that are looked at closely.
const MOST_RIVALS: usize = 3;
/// Those within this multiple of a rival's loss are, as the search is rough.
const RIVAL_MARGIN: f64 = 3.0;
/// Optima fit alike if both miss the data by less than this multiple of the solver's accuracy.
const EXACT: f64 = 10.0;

/// Whether a problem has data, and no unknowns but numbers.
pub(super) fn applies(problem: &Problem) -> bool {
    problem.expert.is_none() && !problem.hides_law() && problem.experiments.iter().any(Experiment::has_data)
}

/// The numbers that an experiment's statements and fitted data depend on.
fn used(experiment: &Experiment) -> Vec<usize> {
    let series = experiment.data.iter().filter(|set| !set.test).flat_map(|set| &set.series);
    let observed = series.flat_map(|series| series.modelled_sigma.iter().chain([&series.expr]).cloned());
    let mut numbers = Vec::new();
    for expr in experiment.statements().map(|statement| statement.residual()).chain(observed) {
        expr.walk(|part: &Expr| {
            numbers.extend(if let Node::Var(Var::Unknown(k)) = part.node() { Some(*k) } else { None })
        });
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// From the numbers of `start`, and its fields if it has any. `None` where the statements do not fix the fields, or no solution is found.
pub(super) fn solve(fit: &Fit, start: &Solution, chosen: Option<Method>, random: &mut Rng) -> Option<Found> {
    let (control, data) = (&fit.control, Data::new(fit.problem));
    let plausible = outliers::plausible(&data);
    let (starts, measured): (Vec<FreeStart>, Vec<bool>) =
        starts::free(fit.problem, &data, &plausible, start).into_iter().unzip();
    let problem = &fit.problem.with_free_starts(&starts);
    let measured = [vec![false; fit.problem.numbers.len()], measured].concat();
    let mut known = fit.start.clone();
    known.numbers.clone_from(&start.numbers);
    known.numbers.extend(problem.numbers[start.numbers.len()..].iter().map(|number| number.start));

    let layout = Layout::new(problem.numbers.len(), &problem.experiments.iter().map(used).collect::<Vec<_>>());
    let course = |(experiment, numbers): (usize, &Vec<usize>)| {
        Course::new(
            (problem, &known),
            (control, chosen),
            experiment,
            numbers.clone(),
            data.readouts[experiment].clone(),
        )
    };
    let courses: Vec<Course> = layout.numbers.par_iter().enumerate().map(course).collect();
    let shooters = courses.par_iter().map(|course| course.first(&known.numbers)).collect::<Option<_>>()?;
    let mut ladder = Ladder::new(Solver { shooters, control }, fit.tolerance.unwrap_or(0.0));
    let mut rough = Likelihood::new(problem, &data, &layout);
    rough.keep(plausible.clone());

    control.stage("fitting through real solutions");
    let residual = ladder.coarse().accuracy();
    let review = |point: &Point| {
        let (unknowns, misfit) = (&point.numbers[..fit.problem.numbers.len()], Some(rough.rms(&rough.misfits(point))));
        control.report(|progress| progress.unknowns = unknowns.into());
        control.review(Standing { misfits: Vec::new(), unknowns, residual, misfit, whole: &|| None });
        control.steering().is_none()
    };
    let first = ladder.coarse().point(known.numbers.clone(), None, false, Way::NEAR);
    let first =
        first.map(|point| descend(ladder.coarse(), &mut rough.clone(), point, Way { watch: &review, ..Way::FAR }));
    // A misfit that is not explained may be the resolution's.
    let first = first.map(|own| if rough.is_explained(&own.point) { own } else { ladder.resolve_roughly(&rough, own) });
    if control.steering().is_some() && control.stopped().is_none() {
        return None;
    }
    let mut search = Search { solver: ladder.coarse(), likelihood: &rough, measured: &measured, optima: Vec::new() };
    first.into_iter().for_each(|descent| search.add(descent));
    search.run(&known.numbers, random);
    let (best, exact) = (search.optima.first()?.loss, EXACT * ladder.coarse().accuracy());
    let is_exact = |point: &Point| rough.rms(&rough.misfits(point)) < exact;
    let rivals = search
        .optima
        .into_iter()
        .filter(|own| own.loss <= best + RIVAL_MARGIN * RIVAL_LOSS || is_exact(&own.descent.point));
    let mut rivals: Vec<Descent> = rivals.take(1 + MOST_RIVALS).map(|optimum| optimum.descent).collect();

    // Of those that fit alike, the user has asked for the nearest.
    let distance = |own: &Descent| -> f64 {
        let numbers = problem.numbers.iter().zip(&own.point.numbers).zip(&known.numbers);
        let ratios = numbers.map(|((number, value), guess)| (value - anchor(number)) / (guess - anchor(number)));
        ratios
            .filter(|ratio| ratio.is_finite())
            .map(|ratio| ratio.abs().max(1e-9).ln().powi(2) + f64::from(ratio < 0.0))
            .sum()
    };
    let is_rival = |own: &Descent| rough.profiled_loss(&own.point) <= best + RIVAL_LOSS || is_exact(&own.point);
    rivals.sort_by(|a, b| is_rival(b).cmp(&is_rival(a)).then(distance(a).total_cmp(&distance(b))));
    let mut likelihood = Likelihood { is_rough: false, ..rough.clone() };
    let finished = ladder.finish(&mut likelihood, rivals.remove(0), &plausible);
    let mut optima = ladder.rivals(&likelihood, finished, rivals);
    optima.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    likelihood.relevel(&optima[0].point);
    review(&optima[0].point);
    Conclusion { fit, chosen, starts, known: &known, ladder: &ladder, likelihood, optima }.draw()
}
