//! From an optimum to a result: its fields by another solver, its intervals, and what its misfit shows.

use std::collections::BTreeMap;

use jetpde_expr::{Expr, Var};
use rayon::prelude::*;

use super::bands::deviations;
use super::covariance::Errors;
use super::data::Sigma;
use super::descent::{Descent, Way};
use super::ladder::Ladder;
use super::likelihood::{Likelihood, Point};
use super::profile::Profile;
use crate::engine::Program;
use crate::fit::assess::adequacy::{Adequacy, stated_noise, worst_part};
use crate::fit::assess::found::{Found, Second};
use crate::fit::assess::misfit::correlation_of;
use crate::fit::assess::{derived, scores};
use crate::fit::context::Fit;
use crate::fit::direct::Forward;
use crate::fit::tuning::misfit::{
    ADEQUATE_SHARE, DATA_ACCURACY, EXPLAINED_RATIO, MAX_EXCUSED_ERROR, MAX_SYSTEMATIC_MISFIT, OUTLIER_SIGMAS,
    UNEXPLAINED_MISFIT, WARNED_CORRELATION,
};
use crate::fit::tuning::shooting::{FINEST, PARABOLIC, PROFILED_TOGETHER};
use crate::fit::tuning::verdict::MIN_SPARE_ROWS;
use crate::model::Uncertainty;
use crate::options::Options;
use crate::points::Points;
use crate::problem::{FreeStart, Noise, field_calls};
use crate::simulate::Readout;
use crate::solution::Solution;
use crate::statistics::{error_scale, finite, rms};
use crate::summary::{Alternative, Check, Doubt, Estimate, Method, Stop};

/// The fields are solved for to this share of the misfit, if that is below the tolerance.
const MISFIT_SHARE: f64 = 0.1;
/// Their resolutions are compared at so many points, times the square of the coordinates.
const COMPARED: usize = 100;
/// The error that the noise causes in them is read at so many points, in so many experiments.
const PROBES: [usize; 2] = [24, 8];
/// A reported number that depends on the fields may take so many refinements.
const REFINEMENTS: usize = 3;
/// A quantity is identifiable if its error is below this share of what its open numbers would cause alone.
const CANCELLED: f64 = 1e-3;
/// From this power of the value on, a warning says that the noise grows with it.
const WARNED_POWER: f64 = 0.75;

pub(super) struct Conclusion<'s, 'a, 'b> {
    pub fit: &'s Fit<'b>,
    pub chosen: Option<Method>,
    pub starts: Vec<FreeStart>,
    /// The known functions.
    pub known: &'s Solution,
    pub ladder: &'s Ladder<'a, 'b>,
    pub likelihood: Likelihood<'s>,
    /// The result, and then any that fit as well.
    pub optima: Vec<Descent>,
}

impl Conclusion<'_, '_, '_> {
    fn point(&self) -> &Point {
        &self.optima[0].point
    }

    /// `None` where the fields cannot be solved for.
    pub fn draw(self) -> Option<Found> {
        let Conclusion { fit, likelihood, ladder, .. } = &self;
        let (problem, control, point) = (likelihood.problem, &fit.control, self.point());
        let stopped = control.stopped();
        control.begin_checks();
        let known = Solution { numbers: point.numbers.clone(), ..self.known.clone() };
        let misfits = likelihood.misfits(point);
        let tolerance = (MISFIT_SHARE * likelihood.rms(&misfits).max(ladder.change)).max(FINEST);
        let tolerance = tolerance.min(fit.tolerance.unwrap_or(Options::TOLERANCE));
        let few = |points: &Points| {
            points.select(&(0..points.len().min(COMPARED * problem.coordinates.len().pow(2))).collect::<Vec<_>>())
        };
        let probes: Vec<Points> = fit.norm.points.iter().map(few).collect();
        let forward = Forward { problem, known: &known, guess: None, tolerance, control, is_quiet: true };
        let (found, errors) = rayon::join(
            || forward.solve(self.chosen, &probes).ok().flatten(),
            || {
                Errors::at(ladder.fine(), likelihood, point)
                    .map(|errors| (self.estimates(&errors), self.scatter(&known, &errors), errors))
            },
        );
        let mut found = found?;
        found.second = Some(Second { error: self.distance(&found.solution), is_stepped: false });
        found.adequacy = self.adequacy(&misfits, found.estimate.max(ladder.change));
        if !self.optima[0].is_settled {
            found.stop = stopped.unwrap_or(Stop::Stalled);
            found.doubts.push(Doubt::Unchecked(Check::Optimum));
        } else if found.estimate <= fit.tolerance.unwrap_or(0.0) {
            found.stop = Stop::Converged;
        }
        self.score(&mut found, likelihood.rms(&misfits));
        if let Some((estimates, scatter, errors)) = errors {
            found.scatter = scatter;
            self.publish(&mut found, estimates, &known, errors);
        }
        found.solution.numbers.truncate(fit.problem.numbers.len());
        Some(found)
    }

    /// How far the values that were fitted lie from those of these fields, as a share of their spread.
    fn distance(&self, solution: &Solution) -> f64 {
        let (likelihood, mut changes) = (&self.likelihood, Vec::new());
        for (experiment, readouts) in likelihood.data.readouts.iter().enumerate() {
            let read = |own: &Readout| {
                Program::compile(&own.expressions, solution).evaluate(solution, experiment, &own.points)
            };
            let values: Vec<Vec<f64>> = readouts.iter().flat_map(read).collect();
            for series in &likelihood.data.series[likelihood.data.of(experiment)] {
                let (own, fitted) =
                    (&values[series.response], &self.point().shots[experiment].responses[series.response].values);
                let size =
                    |y: f64| likelihood.sizes[series.pool] * if series.noise == Noise::Lognormal { y } else { 1.0 };
                changes.push(
                    series
                        .rows
                        .iter()
                        .zip(&series.values)
                        .map(|(&row, &y)| (own[row] - fitted[row]) / size(y))
                        .collect(),
                );
            }
        }
        Some(likelihood.rms(&changes)).filter(|distance| distance.is_finite()).unwrap_or(1.0)
    }

    /// That of the pool which is missed most, by fields of this relative `error`.
    fn adequacy(&self, misfits: &[Vec<f64>], error: f64) -> Option<Adequacy> {
        let Likelihood { problem, data, kept, .. } = &self.likelihood;
        let allowance = (EXPLAINED_RATIO * error.min(MAX_EXCUSED_ERROR))
            .max(DATA_ACCURACY[usize::from(problem.coordinates.len() > 1)]);
        let mut members = vec![Vec::new(); data.pools.len()];
        data.series.iter().enumerate().for_each(|(index, series)| members[series.pool].push(index));
        let judge = |(pool, members): (usize, &Vec<usize>)| {
            let gather = |of_series: &dyn Fn(usize) -> Vec<f64>| -> Vec<f64> {
                let own = members.iter().flat_map(|&index| of_series(index).into_iter().zip(&kept[index]));
                own.filter(|own| *own.1).map(|own| own.0).collect()
            };
            let (own, first) = (gather(&|index| misfits[index].clone()), &data.series[members[0]]);
            let misfit = rms(own.iter().copied());
            let share = match self.likelihood.is_estimated(first) || matches!(first.sigma, Sigma::Modelled(_)) {
                true => (1.0 - correlation_of(&self.likelihood.neighbours(misfits, Some(pool)))).sqrt(),
                false => {
                    let rows = members.iter().flat_map(|&index| self.likelihood.kept_rows(index, self.point()));
                    stated_noise(own.len()) / rms(rows.map(|row| row.residual))
                }
            };
            let noise = misfit * share.min(1.0);
            let x: Vec<_> = (0..problem.coordinates.len())
                .map(|axis| gather(&|index| data.places(&data.series[index], axis)))
                .collect();
            let place = data.pools[pool].name.clone() + &worst_part(problem, &x, &own);
            Adequacy { misfit, noise, systematic: (misfit * misfit - noise * noise).sqrt(), allowance, place }
        };
        members
            .iter()
            .enumerate()
            .map(judge)
            .max_by(|a, b| a.excess(ADEQUATE_SHARE).total_cmp(&b.excess(ADEQUATE_SHARE)))
    }

    /// The figures of each data set, the likelihood, and the doubts that the `misfit` raises.
    fn score(&self, found: &mut Found, misfit: f64) {
        let Likelihood { problem, data, kept, levels, .. } = &self.likelihood;
        found.data = scores::data_fits(problem, &found.solution, &[]);
        let sets =
            problem.experiments.iter().enumerate().flat_map(|(e, own)| (0..own.data.len()).map(move |set| (e, set)));
        for ((experiment, set), fit) in sets.zip(&mut found.data).filter(|(_, fit)| !fit.test) {
            let own: Vec<usize> = data.of(experiment).filter(|&index| data.series[index].set == set).collect();
            let noise = |&index: &usize| match &data.series[index] {
                series if self.likelihood.is_estimated(series) => levels[series.pool],
                series if series.noise == Noise::Lognormal => {
                    let rows = self.likelihood.rows(series, &self.point().shots[experiment]);
                    rms(rows.zip(&series.values).map(|(row, y)| 1.0 / (row.slope * y)))
                }
                _ => rms(self.likelihood.kept_rows(index, self.point()).map(|row| row.slope.recip())),
            };
            fit.sigma = rms(own.iter().map(noise));
            fit.outliers = own.iter().flat_map(|&index| &kept[index]).filter(|is_kept| !**is_kept).count();
        }
        let mut outliers = vec![0; data.pools.len()];
        data.series
            .iter()
            .zip(kept.iter())
            .for_each(|(series, kept)| outliers[series.pool] += kept.iter().filter(|own| !**own).count());
        if data.pools.iter().zip(outliers).any(|(pool, outliers)| 4 * outliers > pool.count.max(8)) {
            found.doubts.push(Doubt::Outliers);
        }
        // So few rows may have no neighbours to show that this is no noise.
        if misfit > UNEXPLAINED_MISFIT
            && found.adequacy.as_ref().is_none_or(|own| own.systematic <= MAX_SYSTEMATIC_MISFIT)
        {
            found.doubts.push(Doubt::Misfit { share: misfit });
        }

        let mut estimated: Vec<Option<usize>> =
            (data.series.iter().filter(|series| self.likelihood.is_estimated(series)))
                .map(|series| Some(series.pool).filter(|&pool| self.likelihood.has_own_level(pool)))
                .collect();
        estimated.sort_unstable();
        estimated.dedup();
        let scored = |point: &Point| {
            let mut own = self.likelihood.clone();
            own.relevel(point);
            let count = (point.numbers.len() + estimated.len()) as f64;
            scores::likelihood(problem, own.log_likelihood(point, OUTLIER_SIGMAS), count)
        };
        found.likelihood = scored(self.point());
        let alternative = |own: &Descent| {
            let names = self.fit.problem.numbers.iter().map(|number| number.name.clone());
            Some(Alternative { unknowns: names.zip(own.point.numbers.clone()).collect(), aic: scored(&own.point)?.aic })
        };
        found.alternatives = self.optima[1..].iter().filter_map(alternative).collect();
    }

    /// Each number, and then each reported one that does not depend on the fields.
    fn estimates(&self, errors: &Errors) -> Vec<Estimate> {
        let (Likelihood { problem, layout, .. }, point) = (&self.likelihood, self.point());
        let is_open = errors.pattern.spare_rows.is_some_and(|spare| spare < MIN_SPARE_ROWS);
        let is_sharp = |k: usize| errors.stderr(k) < PARABOLIC * point.numbers[k].abs();
        let solver = self.ladder.sufficient();
        let is_curved = !is_open && !(0..point.numbers.len()).all(is_sharp);
        let optimum =
            is_curved.then(|| solver.point(point.numbers.clone(), Some(point), !self.ladder.is_negligible, Way::NEAR));
        let optimum = optimum.flatten();
        let numbers = (0..point.numbers.len()).map(|k| (Expr::var(Var::Unknown(k)), errors.homes[k].0));
        let reported = problem.report.iter().filter(|own| field_calls(&own.expr).is_empty());
        let quantities: Vec<(Expr, usize)> =
            numbers.chain(reported.map(|own| (own.expr.clone(), own.experiment))).collect();
        let known = Solution { numbers: point.numbers.clone(), ..self.known.clone() };
        let estimate = |(quantity, experiment): &(Expr, usize)| {
            let own = &layout.numbers[*experiment];
            let slopes: Vec<Expr> = own.iter().map(|&k| quantity.derivative(Var::Unknown(k))).collect();
            let mut slopes = derived::values(&[slopes, vec![quantity.clone()]].concat(), &known, *experiment);
            let value = slopes.pop().unwrap_or(f64::NAN);
            let stderr = errors.covariances[*experiment].of(&slopes).sqrt();
            // The numbers that it depends on may be open, and it not.
            let alone = |k: usize| (slopes[k] * errors.stderr(own[k])).abs();
            let open = (0..own.len())
                .filter(|&k| !errors.identifiable[own[k]] && slopes[k] != 0.0)
                .map(alone)
                .reduce(f64::max);
            if is_open || open.is_some_and(|open| stderr.is_nan() || stderr >= CANCELLED * open) {
                return Estimate { identifiable: is_open, ..Estimate::new(value, None, 0.0) };
            }
            // What the last refinement has changed may not be all.
            let drift: f64 =
                slopes.iter().zip(own).map(|(slope, &k)| slope * self.ladder.shifts.get(k).unwrap_or(&0.0)).sum();
            let drift = if self.ladder.is_negligible { 0.0 } else { drift };
            let (stderr, cautious) =
                (stderr.hypot(drift), errors.cautious[*experiment].of(&slopes).sqrt().hypot(drift));
            let is_own =
                layout.numbers.len() > PROFILED_TOGETHER && slopes[..layout.shared].iter().all(|slope| *slope == 0.0);
            let end = |sign: f64| {
                let likelihood = Likelihood { focus: is_own.then_some(*experiment), ..self.likelihood.clone() };
                let reach = errors.reach * cautious;
                let is_plain = !quantity.any(|node| matches!(node, jetpde_expr::Node::Call(_)));
                let optimum = optimum.as_ref().filter(|_| reach > 0.0 && is_plain);
                let reach = optimum
                    .map_or(Some(reach), |optimum| Profile { solver, likelihood, optimum }.end(quantity, sign, reach));
                reach.map(|reach| value + sign * reach).filter(|end| end.is_finite())
            };
            let ends = rayon::join(|| end(-1.0), || end(1.0));
            Estimate { interval: Some(ends.into()), ..Estimate::new(value, Some(stderr), errors.reach) }
        };
        quantities.par_iter().map(estimate).collect::<Vec<_>>()
    }

    /// The relative error that the noise causes in the fields.
    fn scatter(&self, known: &Solution, errors: &Errors) -> f64 {
        let (problem, experiments) = (self.likelihood.problem, errors.covariances.len());
        let of_experiment = |experiment: usize| {
            let expressions: Vec<Expr> = (0..problem.fields.len()).map(|field| problem.field(field)).collect();
            let points = self.fit.norm.points[experiment].select(&(0..PROBES[0]).collect::<Vec<_>>());
            let covariance = (experiment, &errors.covariances[experiment]);
            deviations((problem, known), &self.fit.control, covariance, Readout { expressions, points }, 0)
        };
        let sample = (0..experiments).into_par_iter().step_by(experiments.div_ceil(PROBES[1]));
        let all: Vec<_> = sample.filter_map(of_experiment).collect();
        let of_field = |field: usize| {
            let error = rms(all.iter().flat_map(|own| finite(&own[field].deviations)));
            error / error_scale(&all.iter().flat_map(|own| finite(&own[field].values)).collect::<Vec<_>>(), error, 0.0)
        };
        (0..problem.fields.len()).map(of_field).fold(0.0, f64::max)
    }

    /// Puts the estimates into the result, with what they are subject to.
    fn publish(&self, found: &mut Found, mut estimates: Vec<Estimate>, known: &Solution, errors: Errors) {
        let (Likelihood { problem, layout, .. }, declared) = (&self.likelihood, self.fit.problem.numbers.len());
        let mut plain = estimates.split_off(problem.numbers.len()).into_iter();
        for (k, mut estimate) in estimates.into_iter().enumerate() {
            let (number, (experiment, place)) = (&problem.numbers[k], errors.homes[k]);
            // A shared number's correlation with an experiment's own is listed with the latter.
            let is_listed = |&(other, &number): &(usize, &usize)| {
                other != place
                    && number < declared
                    && errors.identifiable[number]
                    && (place >= layout.shared || other < layout.shared)
            };
            let correlation = |(other, &number): (usize, &usize)| {
                let correlation =
                    errors.covariance(experiment, place, other) / (errors.stderr(k) * errors.stderr(number));
                correlation.is_finite().then(|| (problem.numbers[number].name.clone(), correlation))
            };
            let others =
                layout.numbers[experiment].iter().enumerate().filter(is_listed).filter(|_| estimate.stderr.is_some());
            estimate.correlations = others.filter_map(correlation).collect();
            estimate.interval.iter_mut().flatten().flatten().for_each(|end| *end = end.clamp(number.min, number.max));
            if k >= declared && !estimate.identifiable {
                found.is_unique = Some(false);
            }
            (if k < declared { &mut found.unknowns } else { &mut found.initial_values })
                .insert(number.name.clone(), estimate);
        }
        let is_open = errors.pattern.spare_rows.is_some_and(|spare| spare < MIN_SPARE_ROWS);
        let reported = problem.report.iter().map(|own| {
            let estimate = field_calls(&own.expr).is_empty().then(|| plain.next()).flatten().unwrap_or_else(|| {
                let readout =
                    Readout { expressions: vec![own.expr.clone()], points: derived::anywhere(known, own.experiment) };
                let covariance = (own.experiment, &errors.cautious[own.experiment]);
                let band = (!is_open)
                    .then(|| deviations((problem, known), &self.fit.control, covariance, readout, REFINEMENTS));
                let value = derived::values(std::slice::from_ref(&own.expr), &found.solution, own.experiment)[0];
                Estimate::new(value, band.flatten().map(|band| band[0].deviations[0]), errors.reach)
            });
            (own.name.clone(), estimate)
        });
        found.report = reported.collect::<BTreeMap<_, _>>();

        let correlation = errors.pattern.correlation;
        let is_noisy = found.adequacy.as_ref().is_some_and(|own| own.misfit > own.allowance);
        if correlation > WARNED_CORRELATION && is_noisy {
            found.warnings.push(format!(
                "neighbouring data are missed in the same direction (correlation {correlation:.2}), so standard errors are widened"
            ));
        }
        if errors.pattern.power >= WARNED_POWER && is_noisy {
            let advice = "standard errors allow for that, but `noise = \"lognormal\"` or an expression for `sigma` would narrow them";
            found.warnings.push(format!("the misfit grows with the value: {advice}"));
        }
        if is_open {
            found
                .doubts
                .push(Doubt::NoSpareRows { rows: self.likelihood.data.pools.iter().map(|pool| pool.count).sum() });
            return;
        }
        let starts =
            self.starts.iter().zip(&known.numbers[declared..]).map(|(start, &value)| FreeStart { value, ..*start });
        found.uncertainty = Some(Uncertainty {
            reach: errors.reach,
            starts: starts.collect(),
            covariances: errors.cautious,
            draws: Vec::new(),
        });
    }
}
