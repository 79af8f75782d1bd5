//! Problems with data: a start from the data or from the guesses, then one joint fit of all patches and unknowns.
//!
//! The data's rows are weighted by their noise. The weight of the statements starts low, which keeps the fit near the data
//! while the unknowns are far off, and rises until the statements bind.

use super::estimate::{Reading, distance, size_over_norm};
use super::forward::{March, SWINGS};
use super::learner::Pace;
use super::linear::Linearised;
use super::measured::Measured;
use super::rule::Rules;
use super::shape::Design;
use super::smooth::smooth;
use super::task::Task;
use super::{Fit, Found, knob, misfit, unknowns};
use crate::problem::Experiment;
use crate::solution::{Patch, Region, Solution};
use crate::statistics::{mean, rms};
use crate::summary::Stop;

/// The statements never outweigh the data by more than this: the steps would only get shorter.
const STIFFEST: f64 = 1e3;

struct Joint<'a, 'b> {
    fit: &'a mut Fit<'b>,
    measured: Measured,
    task: Task,
    /// The first-layer frequency of added units.
    frequency: f64,
    /// Whether the patches are tied to each other.
    tied: bool,
    /// The data's misfit, relative to their spread.
    misfit: f64,
}

pub(super) fn solve(fit: &mut Fit) -> Found {
    let problem = fit.problem;
    let measured = Measured::new(problem, &mut fit.random);
    let covered = covered(fit, &measured);
    let all_covered = covered.iter().flatten().all(|&covered| covered);
    let from_data = all_covered
        || (problem.experiments.iter().any(|e| e.conditions.is_empty())
            && covered.iter().all(|fields| fields.contains(&true)));
    let (mut solution, frequency, noise) = if from_data {
        fit.control.stage("fitting the data");
        let mut random = fit.fork();
        let pieces: Vec<_> = (0..problem.experiments.len())
            .flat_map(|e| smooth(fit, &measured, e, knob("GOAL", 1e-3), &mut random))
            .collect();
        let noise = rms(pieces.iter().map(|piece| piece.error));
        (
            fit.start.with_patches(pieces.iter().map(|piece| piece.patch.clone()).collect()),
            pieces[0].design.frequency,
            Some(noise),
        )
    } else {
        fit.control.stage("solving with the starting guesses");
        let (solution, frequency) = from_guesses(fit, &measured);
        (solution, frequency, None)
    };
    unknowns::scale_laws(problem, &mut solution, &mut fit.random);
    fit.rules = Rules::compile(problem, &solution);

    // Ties make a chain of patches two or three times dearer, and a grid of them many times. Dense data can do without.
    let weights: usize = solution.patches.iter().map(|patch| patch.weights.len()).sum();
    let dense = all_covered && problem.coordinates.len() > 1 && measured.count() >= weights;
    let tied = !dense || knob("TIED", 0.0) > 0.0;
    let task = Task::new(solution, fit.rules.clone(), 0, fit.fork());
    let mut joint = Joint { fit, measured, task, frequency, tied, misfit: 1.0 };
    joint.rebuild(joint.task.solution.clone());
    if from_data && !all_covered {
        joint.task.size_uncovered(&covered);
    }
    joint.weigh_data();
    if all_covered {
        joint.regress();
    }
    joint.run(noise)
}

/// The solution for the starting guesses; or where the conditions fix none, small networks scaled to the data.
fn from_guesses(fit: &mut Fit, measured: &Measured) -> (Solution, f64) {
    let problem = fit.problem;
    if problem.experiments.iter().all(|experiment| !experiment.conditions.is_empty()) {
        let march = March::rough(fit, false);
        if !march.lost {
            return (march.solution(), march.design().frequency);
        }
    }
    let design = Design::contenders(problem.coordinates.len()).swap_remove(0);
    let mut random = fit.fork();
    let patch = |(index, experiment): (usize, &Experiment)| {
        Patch::random(
            &fit.start,
            index,
            Region { bounds: experiment.bounds.clone() },
            problem.fields.len(),
            &design,
            &mut random,
        )
    };
    let solution = fit.start.with_patches(problem.experiments.iter().enumerate().map(patch).collect());
    let mut task = Task::new(solution, fit.rules.clone(), problem.experiments.len(), random);
    task.series = vec![0.0; measured.series.len()];
    task.add_statements(problem);
    task.add_data(&measured.sets, 0.0);
    task.guess_scales();
    (task.solution, design.frequency)
}

/// For each experiment and field, whether it is measured all over the domain.
fn covered(fit: &Fit, measured: &Measured) -> Vec<Vec<bool>> {
    let mut series = measured.series.iter();
    let fields = |experiment: &Experiment| {
        let mut covered = vec![false; fit.problem.fields.len()];
        let own = series.by_ref().take(experiment.data.iter().map(|set| set.series.len()).sum());
        own.filter_map(|series| series.covers).for_each(|field| covered[field] = true);
        covered
    };
    fit.problem.experiments.iter().map(fields).collect()
}

impl Joint<'_, '_> {
    /// A new task on these patches, which carries on from the present one.
    fn rebuild(&mut self, solution: Solution) {
        let (free, old) = (solution.patches.len(), &self.task);
        let mut task = Task::new(solution, self.fit.rules.clone(), free, super::fork(&mut self.fit.random));
        (task.physics, task.optimiser, task.work, task.data_density) =
            (old.physics, old.optimiser, old.work, old.data_density);
        task.density = old.density;
        task.series = if old.series.is_empty() { vec![0.0; self.measured.series.len()] } else { old.series.clone() };
        task.shared =
            if old.shared.is_empty() { unknowns::free(self.fit.problem, &task.solution) } else { old.shared.clone() };
        task.add_statements(self.fit.problem);
        task.add_data(&self.measured.sets, 0.0);
        if self.tied {
            task.add_ties();
        }
        task.refresh();
        self.task = task;
    }

    /// Weighs each series by its noise, such that all the data's rows together have the norm [`Joint::misfit`] per patch.
    fn weigh_data(&mut self) {
        let (series, misfits) = (&self.measured.series, self.task.misfits(false));
        let fitted = || (0..series.len()).filter(|&k| !misfits[k].is_empty());
        let found: Vec<f64> = misfits
            .iter()
            .zip(series)
            .map(|(misfits, series)| (rms(misfits.iter().copied()) / series.size).clamp(1e-14, 1e14))
            .collect();
        // A series that is fitted closely gains weight, and so is fitted closer still: hence a floor.
        let worst = fitted().map(|k| found[k]).fold(0.0, f64::max);
        let noise = |k: usize| {
            series[k].sigma.map_or(found[k].max(worst / if series[k].count < 100 { 3.0 } else { 30.0 }), |sigma| {
                sigma / series[k].size
            })
        };
        let usual = mean(fitted().map(|k| noise(k).ln())).exp();
        let count = self.measured.count() as f64;
        self.misfit = (fitted().map(|k| (usual * found[k] / noise(k)).powi(2) * series[k].count as f64).sum::<f64>()
            / count)
            .sqrt();
        let share = (self.task.free as f64 / count).sqrt();
        self.task.series = (0..series.len())
            .map(|k| if series[k].count == 0 { 0.0 } else { share * usual / noise(k) / series[k].size })
            .collect();
        self.task.set_decay(self.misfit * share);
        self.task.weigh();
    }

    /// Fits the unknowns to the statements, with the fields held.
    fn regress(&mut self) {
        if self.task.shared.is_empty() {
            return;
        }
        self.fit.control.stage("fitting the unknowns");
        let mut task = self.task.clone();
        task.hold_fields = true;
        let mut pace = Pace::default();
        for _ in 0..12 {
            // The errors of the fields' derivatives are not independent, so few rows count.
            task.set_decay(0.02 * task.residual());
            let moved = task.round(&self.fit.control);
            if pace.is_slow(task.residual(), !moved) || self.fit.control.stopped().is_some() {
                break;
            }
        }
        (self.task.solution, self.task.terms) = (task.solution, task.terms);
        self.task.refresh();
    }

    /// Whether the residual is the data's pull on the fields, rather than the networks' own error: it is if it gives way.
    fn is_pulled(&self) -> bool {
        let mut trial = self.task.clone();
        trial.physics *= 10.0;
        trial.optimiser.damping *= 10.0;
        trial.weigh();
        for _ in 0..3 {
            if trial.steps < self.task.steps + 3 {
                trial.round(&self.fit.control);
            }
        }
        trial.residual() < 0.35 * self.task.residual()
    }

    fn stiffen(&mut self, factor: f64) {
        self.task.physics = (self.task.physics * factor).min(STIFFEST);
        if self.task.physics > 2.0 && self.task.has_spare_data() {
            self.task.data_density *= 1.5;
        }
        self.task.refresh();
    }

    /// Widens or cuts the patches with the largest residuals.
    fn refine(&mut self) {
        let axis = |task: &Task, patch: usize| {
            let swings = task.swings(patch);
            (0..swings.len())
                .max_by(|&a, &b| swings[a].total_cmp(&swings[b]))
                .filter(|&axis| swings.len() == 1 || swings[axis] > SWINGS / 2.0)
        };
        let full = self.task.grow(self.frequency, &|task, patch| axis(task, patch).is_some());
        if !full.is_empty() {
            let parts =
                |(index, patch): (usize, &Patch)| match axis(&self.task, index).filter(|_| full.contains(&index)) {
                    Some(axis) => patch.halves(axis).into(),
                    None => vec![patch.clone()],
                };
            self.rebuild(
                self.task.solution.with_patches(self.task.patches().iter().enumerate().flat_map(parts).collect()),
            );
            self.weigh_data();
        }
    }

    /// The noise on a weighted row of data, and the relative error of the fields that it causes.
    fn noise(&self, linear: &Linearised, reading: &Reading, random: &mut super::Rng) -> (f64, f64) {
        let (response, freedom) = linear.response_to_noise(random);
        let used = linear.system.data_rows().iter().filter(|&&measured| measured).count() as f64;
        let noise = self.misfit * (self.task.free as f64 / (used - freedom).max(0.1 * used).max(1.0)).sqrt();
        (noise, noise * response * size_over_norm(reading, &self.task.solution))
    }

    fn run(mut self, smooth_misfit: Option<f64>) -> Found {
        self.fit.control.stage("fitting fields and unknowns together");
        self.task.physics = knob("OMEGA", 0.1);
        self.task.optimiser.damping = 1e-4;
        self.task.weigh();
        let (mut pace, mut before) = (Pace::default(), self.fit.gauge.read(&self.task.solution));
        let (mut changes, mut rest, mut scatter, mut random) = (Vec::new(), 0, 0.0, self.fit.fork());
        let mut estimate = 1.0;
        let stop = loop {
            let (misfit, moved) = (self.misfit, self.task.round(&self.fit.control));
            self.weigh_data();
            let (physics, residual) = (self.task.physics, self.task.residual());
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!(
                    "{:.1}s GF {:.0} patches {} P {:?} w {physics:.1} mis {:.3e} res {residual:.1e} lam {:.0e} est {estimate:.1e} scat {scatter:.1e} err {:.1e} {:?}",
                    super::cpu(),
                    self.task.work / 1e9,
                    self.task.free,
                    self.task.patches().iter().map(|p| p.weights.len()).max().unwrap(),
                    self.misfit,
                    self.task.optimiser.damping,
                    super::truth(self.fit.problem, &self.task.solution),
                    self.task.solution.numbers
                );
            }
            let slack =
                physics < STIFFEST && physics * residual < knob("RHO", 0.5) * self.misfit && self.misfit > 0.8 * misfit;
            let slow = !slack
                && pace
                    .is_slow((physics * residual).hypot(self.misfit - self.misfit.min(0.9 * misfit)) / physics, !moved);
            if !(slack || slow || self.fit.control.stopped().is_some()) {
                continue;
            }

            let now = self.fit.gauge.read(&self.task.solution);
            changes.push(distance(&before, &now, &self.task.solution));
            let change = changes.iter().rev().take(2).copied().fold(0.0, f64::max);
            if self.fit.control.stopped().is_none()
                && change < self.misfit
                && (scatter == 0.0 || changes.len() % 3 == 0)
            {
                scatter = Linearised::new(&self.task).map_or(0.0, |linear| self.noise(&linear, &now, &mut random).1);
            }
            (estimate, before) = (change.max(scatter), now);
            self.fit.control.report(|progress| progress.estimated_error = Some(estimate));
            // Changes well inside the scatter that the noise causes are not worth waiting for.
            let settled = change < scatter * if self.fit.tolerance.is_some() { 0.3 } else { 0.1 }
                && (physics < 2.0 || !self.task.has_spare_data());
            if physics >= 1.0 && changes.len() >= 3 && settled && self.fit.control.stopped().is_none() {
                break Stop::Converged;
            }
            let judged = if physics >= 1.0 { estimate.max(0.1 * residual) } else { f64::INFINITY };
            if let Some(stop) =
                self.fit.stop(judged, !pace.is_exhausted() && residual.max(self.misfit) > 1e-11, self.task.work)
            {
                break stop;
            }

            if slack {
                self.stiffen((knob("RHO", 0.5) * self.misfit / (physics * residual)).clamp(2.0, 4.0));
                pace.restart();
            } else if self.task.thicken() {
                continue;
            } else if physics < 1.0 || (physics < STIFFEST && rest == 0 && self.is_pulled()) {
                self.stiffen(3.2);
                pace = Pace::default();
            } else {
                rest = if rest == 0 { 2 } else { rest - 1 };
                self.refine();
            }
        };
        self.conclude(stop, changes.last().copied().unwrap_or(1.0), smooth_misfit)
    }

    fn conclude(self, stop: Stop, change: f64, smooth_misfit: Option<f64>) -> Found {
        let (problem, solution, mut random) =
            (self.fit.problem, &self.task.solution, super::fork(&mut self.fit.random));
        let reading = self.fit.gauge.read(solution);
        let correlation = misfit::correlation(&self.task);
        // Neighbours that err together count as fewer rows: the variance of a mean of an AR(1) series grows by (1 + ρ)/(1 - ρ).
        let widening = ((1.0 + correlation) / (1.0 - correlation)).sqrt();
        let direct =
            (self.misfit * correlation.sqrt()).max(0.3 * self.task.residual()) * size_over_norm(&reading, solution);
        let mut found = Found::new(solution.clone(), stop, change.max(direct));
        found.noise = self.misfit * (1.0 - correlation).sqrt();
        if let Some(linear) = Linearised::new(&self.task) {
            let (noise, scatter) = self.noise(&linear, &reading, &mut random);
            found.estimate = found.estimate.max(scatter);
            let known =
                self.measured.series.iter().filter(|series| series.count > 0).all(|series| series.sigma.is_some());
            let stated = self
                .measured
                .series
                .iter()
                .zip(&self.task.series)
                .find_map(|(series, weight)| Some(series.sigma? * weight).filter(|s| *s > 0.0));
            // Stated noise is believed unless the misfit is larger.
            let noise = noise.max(stated.filter(|_| known).unwrap_or(0.0));
            found.unknowns = unknowns::estimates(problem, &self.task, &linear, noise * widening);
            let amplification = linear.amplification(&mut random) / self.task.physics;
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!("K {amplification:.1e} corr {correlation:.2} scatter {scatter:.1e} change {change:.1e}");
            }
            if amplification > 1e5 {
                found.doubts.push(super::verdict::UNDETERMINED.into());
            }
        }
        if correlation > 0.3 && self.misfit > 1e-3 {
            found.warnings.push(format!(
                "neighbouring data are missed in the same direction (correlation {correlation:.2}), so the model may be incomplete; \
                 standard errors are widened {widening:.1} times"
            ));
        }
        if self.misfit > 0.05 && smooth_misfit.is_some_and(|smooth| self.misfit > 3.0 * smooth) && correlation > 0.5 {
            found.doubts.push(format!(
                "the equations miss the data by {:.0}% of their spread, far more than their noise: check the equations, or try other \
                 starting guesses",
                100.0 * self.misfit
            ));
        }
        let worst = self.task.terms.iter().max_by(|a, b| a.misfit.total_cmp(&b.misfit));
        found.worst = worst.map(|term| (term.misfit, term.rule.labels.join("`, `")));
        found
    }
}
