//! One fit of all patches and unknowns to the data and the statements.
//!
//! The data's rows are weighted by their noise. The weight of the statements starts low, which keeps the fit near the data while
//! the unknowns are far off, and rises until the statements bind.

use super::estimate::{Reading, distance, size_over_norm};
use super::inverse::Start;
use super::learner::Pace;
use super::linear::Linearised;
use super::measured::Measured;
use super::reach::Hidden;
use super::regress::regress;
use super::review::Standing;
use super::rule::Rules;
use super::sweep::SWINGS;
use super::task::Task;
use super::{Fit, Found, Rng, fork, misfit, unknowns};
use crate::solution::Solution;
use crate::statistics::mean;
use crate::summary::Stop;

/// The statements never outweigh the data by more than this: the steps would only get shorter.
const STIFFEST: f64 = 1e3;
/// At this weight the statements leave noise little room.
const BINDING: f64 = 3.0;
/// The usual [`Joint::slack`].
const SLACK: f64 = 0.5;

pub(super) struct Joint<'a, 'b> {
    pub fit: &'a mut Fit<'b>,
    pub measured: Measured,
    pub task: Task,
    pub hidden: Hidden,
    /// The first-layer frequency of added units.
    frequency: f64,
    /// Whether the patches are tied to each other.
    tied: bool,
    /// The data's misfit, relative to their spread.
    pub misfit: f64,
    /// The same for fields that were free of the statements.
    free_misfit: Option<f64>,
    /// The relative change of the fields that is still to come, judged by the last stage.
    change: f64,
    /// The same for each entry of [`Solution::shared`], in its own units.
    drift: Vec<f64>,
    /// The weights that the fields began with, which bound their degrees of freedom.
    freedom: f64,
    /// The [`Joint::slack`] where the misfit is not noise.
    slack: f64,
}

impl<'a, 'b> Joint<'a, 'b> {
    pub fn new(fit: &'a mut Fit<'b>, measured: Measured, start: Start) -> Joint<'a, 'b> {
        let Start { mut solution, frequency, misfit: free_misfit } = start;
        unknowns::scale_laws(fit.problem, &mut solution, &mut fit.random);
        // Ties make a chain of patches two or three times dearer, and a grid of them many times. Dense data can do without.
        let weights: usize = solution.patches.iter().map(|patch| patch.weights.len()).sum();
        let jumps = fit.problem.experiments.iter().any(|experiment| !experiment.switches.is_empty());
        let dense = measured.covers_all() && fit.problem.coordinates.len() > 1 && measured.count() >= weights;
        let mut task = Task::new(fit.start.clone(), fit.rules.clone(), 0, fit.fork());
        task.series = vec![0.0; measured.series.len()];
        let tied = jumps || !dense;
        let (hidden, freedom) = (Hidden::of(fit.problem), weights as f64);
        // The less of the loss the statements' own error makes up, the finer the terms of a law that the data can decide.
        let slack = if hidden.is_empty() && !super::formula::is_sought(fit.problem) { SLACK } else { 0.2 };
        let mut joint = Joint {
            fit,
            measured,
            task,
            hidden,
            frequency,
            tied,
            misfit: 1.0,
            free_misfit,
            change: 1.0,
            drift: Vec::new(),
            freedom,
            slack,
        };
        joint.rebuild(solution);
        // A subset of the rows shows a smooth misfit as well as all do, but it averages less noise away.
        if free_misfit.is_some() && joint.task.has_spare_data() && misfit::correlation(&joint.task) < 0.5 {
            joint.task.data_density = 60.0;
            joint.task.refresh();
            joint.weigh_data();
        }
        // The weak form has given a formula better coefficients than its values at points would.
        if joint.measured.covers_all() && !super::formula::is_sought(joint.fit.problem) {
            regress(joint.fit, &mut joint.task, &joint.hidden);
        } else if free_misfit.is_some() && !joint.measured.covers_all() {
            joint.task.size_uncovered(&joint.measured.covered);
        }
        // After an earlier fit the statements start as stiff as the fields allow, so that nothing gained is given up.
        let earned = joint.fit.earlier.map_or(0.0, |_| SLACK * joint.misfit / joint.task.residual());
        (joint.task.physics, joint.task.optimiser.damping) = (earned.clamp(0.1, STIFFEST).max(0.1), 1e-4);
        joint.weigh_data();
        joint
    }

    /// The final checks, for a task that was trained elsewhere. `change` is the error that its convergence suggests.
    pub fn assess(fit: &mut Fit, measured: Measured, task: Task, stop: Stop, change: f64) -> Found {
        let mut joint = Joint {
            hidden: Hidden::default(),
            fit,
            measured,
            task,
            frequency: 0.0,
            tied: false,
            misfit: 1.0,
            free_misfit: None,
            change,
            drift: Vec::new(),
            freedom: 0.0,
            slack: SLACK,
        };
        joint.weigh_data();
        joint.conclude(stop)
    }

    /// A task like the present one, for other patches or other formulas.
    pub fn task_for(&mut self, solution: Solution) -> Task {
        let (problem, old) = (self.fit.problem, &self.task);
        let (free, rules) = (solution.patches.len(), Rules::compile(problem, &solution));
        let mut task = Task::new(solution, rules, free, fork(&mut self.fit.random));
        (task.physics, task.optimiser, task.work) = (old.physics, old.optimiser, old.work);
        (task.density, task.data_density) = (old.density, old.data_density);
        (task.series, task.limits, task.shared) =
            (old.series.clone(), old.limits.clone(), unknowns::free(problem, &task.solution));
        task.add_statements(problem);
        task.add_data(&self.measured.sets, 0.0);
        if self.tied {
            task.add_ties();
            task.allow_shifts();
        }
        task.refresh();
        task
    }

    fn rebuild(&mut self, solution: Solution) {
        let task = self.task_for(solution);
        self.resume(task);
    }

    pub fn resume(&mut self, task: Task) {
        (self.fit.rules, self.task) = (task.rules.clone(), task);
        self.weigh_data();
    }

    /// Carries on with other formulas, and brings them to bind as tightly as the present ones. The fields first need some slack to follow.
    pub fn change_law(&mut self, solution: Solution) {
        let stiffness = self.task.physics;
        self.task.physics = (stiffness / 9.0).clamp(stiffness.min(1.0), 3.0);
        self.task.optimiser.damping = self.task.optimiser.damping.min(1e-4);
        self.rebuild(solution);
        let mut settled = 0;
        for _ in 0..12 {
            let before = self.loss(0.0);
            self.task.round(&self.fit.control);
            self.weigh_data();
            if self.task.physics < stiffness {
                // Unlike `stiffen`, this adds no rows of data: two laws can be compared only on the same noise.
                self.task.physics = stiffness.min(3.0 * self.task.physics);
                self.task.refresh();
            } else {
                settled += usize::from(self.loss(0.0) > 0.97 * before);
            }
            if settled == 2 || self.fit.control.stopped().is_some() {
                break;
            }
        }
    }

    /// The squared misfit, and what the statements add to it beyond an `allowance`.
    pub fn loss(&self, allowance: f64) -> f64 {
        self.misfit.powi(2) + ((self.task.physics * self.task.residual()).powi(2) - allowance).max(0.0)
    }

    /// Weighs each series by its noise, such that all the data's rows together have the norm [`Joint::misfit`] per patch.
    fn weigh_data(&mut self) {
        let (series, misfits) = (&self.measured.series, self.task.misfits(false));
        let fitted = || (0..series.len()).filter(|&k| !misfits[k].is_empty());
        let scatter = |(own, series): (&Vec<f64>, &super::measured::Column)| {
            let scatter = misfit::Scatter::of(own, series.size * self.task.residual());
            // Many rows that are missed together are the fit's error, and setting them aside would keep it.
            let is_crowd = 8 * own.iter().filter(|r| r.abs() > scatter.limit).count() > own.len();
            if is_crowd && misfit::plain_correlation(&self.task) > 0.8 {
                misfit::Scatter::of(own, f64::MAX / 100.0)
            } else {
                scatter
            }
        };
        let scatters: Vec<_> = misfits.iter().zip(series).map(scatter).collect();
        let found = |k: usize| (scatters[k].rms / series[k].size).clamp(1e-14, 1e14);
        // A series that is fitted closely gains weight, and so is fitted closer still: hence a floor.
        let worst = fitted().map(found).fold(0.0, f64::max);
        let floor = |k: usize| worst / if series[k].count < 100 { 3.0 } else { 30.0 };
        let noise = |k: usize| series[k].sigma.map_or(found(k).max(floor(k)), |sigma| sigma / series[k].size);
        let (usual, count) = (mean(fitted().map(|k| noise(k).ln())).exp(), self.measured.count() as f64);
        self.misfit = (fitted().map(|k| (usual * found(k) / noise(k)).powi(2) * series[k].count as f64).sum::<f64>()
            / count)
            .sqrt();
        let share = (self.task.free as f64 / count).sqrt();
        let weight = |k: usize| if series[k].count == 0 { 0.0 } else { share * usual / noise(k) / series[k].size };
        self.task.series = (0..series.len()).map(weight).collect();
        self.task.limits = scatters.iter().map(|scatter| scatter.limit).collect();
        let noise = self.misfit.min(self.free_misfit.unwrap_or(1.0)) * share;
        self.task.set_decay(noise);
        // The networks' own error does not average out, and any spare monomial would take up some of it.
        let (own, patches) =
            ((self.task.physics * self.task.residual()).min(self.misfit), (self.task.free as f64).sqrt());
        let (noise, firmest) = (noise.hypot(0.15 * own * patches), 0.6 * self.task.physics.min(1.0) * patches);
        self.hidden.prune(&mut self.task, noise, noise / firmest);
        self.task.weigh();
    }

    /// The rows of data that the steps see.
    pub fn fitted_rows(&self) -> f64 {
        self.task.system().data_rows().iter().filter(|&&measured| measured).count() as f64
    }

    /// Whether the residual is the data's pull on the fields, rather than the networks' own error: it is if it gives way.
    fn is_pulled(&self) -> bool {
        let mut trial = self.task.clone();
        trial.physics *= 10.0;
        trial.optimiser.damping *= 10.0;
        trial.weigh();
        while trial.steps < self.task.steps + 3 {
            trial.round(&self.fit.control);
        }
        trial.residual() < 0.5 * self.task.residual()
    }

    /// The statements' share of the loss, as a root, below which they are given more weight.
    fn slack(&self) -> f64 {
        match (misfit::correlation(&self.task) == 0.0, self.tied) {
            // Where only noise is left of the data, and until the statements bind, their residual is its pull, which more weight removes.
            (true, true) if self.task.physics < 4.0 * BINDING => 0.8,
            (true, false) if self.task.physics < BINDING => 0.4,
            // That pull is a small part of the noise that the fields absorb. Any more residual is the networks' own error, and more
            // weight would bias the unknowns towards values that make the fields easy to fit.
            (true, false) => (0.03 * self.freedom / self.measured.count() as f64).sqrt(),
            _ => self.slack,
        }
    }

    /// Whether the statements have all the weight that dense data call for: they bind the noise, or where the misfit is the networks'
    /// own error, they hold about as closely as that allows.
    fn is_bound(&self) -> bool {
        let is_free =
            self.free_misfit.is_some_and(|free| self.misfit < free) && self.task.residual() < 5.0 * self.misfit;
        !self.tied && if misfit::correlation(&self.task) == 0.0 { self.task.physics >= BINDING } else { is_free }
    }

    fn weights(&self) -> usize {
        self.task.patches().iter().map(|patch| patch.weights.len()).sum()
    }

    fn is_sparse(&self) -> bool {
        self.measured.count() < self.weights()
    }

    /// Whether only noise is left of dense data, and the networks have the weights to take up much of it.
    fn follows_noise(&self) -> bool {
        2 * self.weights() > self.measured.count() && self.is_bound() && misfit::correlation(&self.task) == 0.0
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
        let chain = self.fit.problem.time().filter(|_| self.tied);
        let axis = |task: &Task, patch: usize| {
            let swings = task.swings(patch);
            let most = chain.or((0..swings.len()).max_by(|&a, &b| swings[a].total_cmp(&swings[b])));
            most.filter(|&axis| swings.len() == 1 || swings[axis] > SWINGS / 2.0)
        };
        // With a plane or more to resolve, a network has little to spare for time: shorter patches gain more than wider ones.
        if let Some(time) = chain.filter(|_| self.fit.problem.coordinates.len() > 2) {
            let axes: Vec<_> =
                (0..self.task.free).map(|patch| (self.task.swings(patch)[time] > 0.9).then_some(time)).collect();
            if axes.iter().any(Option::is_some) {
                return self.rebuild(self.task.solution.with_patches(self.task.cut(&axes)));
            }
        }
        let full = self.task.grow(self.frequency, &|task, patch| axis(task, patch).is_some());
        if !full.is_empty() {
            let axes: Vec<_> = (0..self.task.free)
                .map(|patch| full.contains(&patch).then(|| axis(&self.task, patch)).flatten())
                .collect();
            self.rebuild(self.task.solution.with_patches(self.task.cut(&axes)));
        }
    }

    /// The noise on a weighted row of data, and the relative error of the fields that it causes.
    fn noise(&self, linear: &Linearised, reading: &Reading, random: &mut Rng) -> (f64, f64) {
        let (response, freedom) = linear.response_to_noise(random);
        let used = self.fitted_rows();
        let noise = self.misfit * (self.task.free as f64 / (used - freedom).max(0.1 * used).max(1.0)).sqrt();
        (noise, noise * response * size_over_norm(reading, &self.task.solution))
    }

    /// Takes rounds until the statements have gone slack, which it then returns, or the fit has slowed.
    fn stage(&mut self, pace: &mut Pace) -> bool {
        loop {
            let (misfit, before) = (self.misfit, (self.task.residual(), self.task.solution.clone()));
            let moved = self.task.round(&self.fit.control);
            let stopped = self.fit.control.stopped().is_some();
            if stopped && self.task.residual() > 2.0 * before.0 {
                // The last steps fitted their points and went astray between them, and there is no time to mend that.
                self.task.solution = before.1;
                self.task.refresh();
            }
            self.weigh_data();
            let (physics, residual) = (self.task.physics, self.task.residual());
            let whole = || Some(self.task.solution.clone());
            self.fit.control.review(Standing {
                tasks: &[&self.task],
                residual,
                misfit: Some(self.misfit),
                whole: &whole,
            });
            let settling = self.misfit <= 0.8 * misfit;
            let slack = physics < STIFFEST && physics * residual < self.slack() * self.misfit && !settling;
            if slack || stopped || (pace.is_slow(residual, !moved) && !settling) {
                return slack;
            }
        }
    }

    /// Goes on until the tolerance is met, the noise hides any further gain, nothing more is gained, or the run is stopped.
    /// After a stage, `review` may change the law, and says whether it did.
    pub fn run(&mut self, review: &mut dyn FnMut(&mut Joint) -> bool) -> Stop {
        self.fit.control.stage("fitting fields and unknowns together");
        let (mut pace, mut before) = (Pace::default(), self.fit.gauge.read(&self.task.solution));
        let (mut rest, mut scatter, mut random) = (0, 0.0, self.fit.fork());
        for stage in 0.. {
            let (last_change, last_residual, steps) = (self.change, self.task.residual(), self.task.steps);
            let shared = self.task.solution.shared();
            let slack = self.stage(&mut pace);
            let (physics, residual, running) =
                (self.task.physics, self.task.residual(), self.fit.control.stopped().is_none());
            let now = self.fit.gauge.read(&self.task.solution);
            let to_come = (2.0 * residual / last_residual).min(1.0);
            self.change = to_come * distance(&before, &now, &self.task.solution);
            let change = self.change.max(last_change);
            let moves = shared.iter().zip(self.task.solution.shared()).map(|(old, new)| to_come * (new - old).abs());
            let last_drift = std::mem::replace(&mut self.drift, moves.collect());
            // A stage that was cut off at its start shows nothing of what is still to come.
            if !running && self.task.steps < steps + 4 {
                self.change = change;
                self.drift.iter_mut().zip(last_drift).for_each(|(drift, last)| *drift = drift.max(last));
            }
            if running && change < self.misfit && (scatter == 0.0 || stage % 3 == 0) {
                scatter = Linearised::new(&self.task).map_or(0.0, |linear| self.noise(&linear, &now, &mut random).1);
            }
            before = now;
            let estimate = change.max(scatter).max(0.1 * residual);
            self.fit.control.report(|progress| progress.estimated_error = Some(estimate));
            // Changes well inside the scatter that the noise causes are not worth waiting for.
            let patience = if self.fit.tolerance.is_some() { 0.3 } else { 0.1 };
            // Nor are any inside it, once more weights no longer help the statements and would only follow the noise.
            let settled = change < scatter * if pace.barren > 0 && self.follows_noise() { 1.0 } else { patience };
            // Networks can pass through sparse data whatever the statements say, until those weigh as much.
            let sparse = self.is_sparse();
            // Dense data pinned the fields before those grew.
            let heeded = physics >= 1.0 || ((!sparse || !self.tied) && !slack && stage > 0);
            // Tied fields that are still gaining weight have not settled, however little they have changed. Nor have those that few
            // rows pull a percent away from the statements, or those whose misfit is no noise and so has no scatter to hide in.
            let is_light = self.tied && physics < 4.0 * BINDING;
            let is_loose = is_light && sparse && residual.min(self.misfit) > 1e-2;
            let is_astray = self.tied && self.misfit > 1e-3 && misfit::correlation(&self.task) > 0.8;
            let is_early = is_loose || is_astray || (is_light && slack);
            let converged = running && settled && heeded && !is_early && (physics < 2.0 || !self.task.has_spare_data());
            let open = !pace.is_exhausted() && residual.max(self.misfit) > 1e-11;
            let judged = if heeded || !open { estimate } else { f64::INFINITY };
            let stop = if converged { Some(Stop::Converged) } else { self.fit.stop(judged, open, self.task.work) };
            // A law can be judged only where it binds.
            let binds = (physics >= BINDING && (slack || physics * residual < 0.5 * self.misfit || pace.barren > 0))
                || ((heeded || !sparse) && !slack && self.misfit < 3e-3);
            if running && (binds || stop.is_some()) && review(self) {
                (pace, self.change, self.drift) = (Pace::default(), self.change.max(3.0 * scatter), Vec::new());
                continue;
            }
            if let Some(stop) = stop {
                return stop;
            }

            if slack {
                self.stiffen((self.slack() * self.misfit / (physics * residual)).clamp(2.0, 4.0));
                pace.restart();
            } else if self.task.thicken() {
                continue;
            } else if (sparse && physics < 1.0)
                || is_loose
                || (physics < STIFFEST && rest == 0 && !self.is_bound() && self.is_pulled())
            {
                self.stiffen(3.2);
                pace = Pace::default();
            } else {
                rest = if rest == 0 { 2 } else { rest - 1 };
                self.refine();
            }
        }
        unreachable!("the stages do not end")
    }

    /// The result, with its errors and its doubts.
    pub fn conclude(&mut self, stop: Stop) -> Found {
        self.task.steer_by(None);
        let (solution, mut random) = (&self.task.solution, fork(&mut self.fit.random));
        let (reading, correlation) = (self.fit.gauge.read(solution), misfit::correlation(&self.task));
        // Neighbours that err together count as fewer rows: the variance of a mean of an AR(1) series grows by (1 + ρ)/(1 - ρ).
        let widening = ((1.0 + correlation) / (1.0 - correlation)).sqrt();
        let direct =
            (self.misfit * correlation.sqrt()).max(0.3 * self.task.residual()) * size_over_norm(&reading, solution);
        let mut found = Found::new(solution.clone(), stop, self.change.max(direct));
        found.noise = (self.misfit * (1.0 - correlation).sqrt()).min(0.5);
        found.limits.clone_from(&self.task.limits);
        found.note_worst(&self.task.terms);
        // The stated noise of a weighted row, which is the same for all series that state one.
        let fitted = || self.measured.series.iter().zip(&self.task.series).filter(|(series, _)| series.count > 0);
        let stated = fitted()
            .map(|(series, weight)| Some(series.sigma? * weight))
            .collect::<Option<Vec<f64>>>()
            .map(|noises| noises[0]);
        if let Some(linear) = Linearised::new(&self.task) {
            let (noise, scatter) = self.noise(&linear, &reading, &mut random);
            found.estimate = found.estimate.max(scatter);
            // Stated noise is believed unless the misfit is larger.
            let spread = noise.max(stated.unwrap_or(0.0)) * widening;
            found.unknowns = unknowns::estimates(self.fit.problem, &self.task, &linear, spread);
            // Unknowns that were still on their way are that much less sure.
            let widen = |index: usize, stderr: f64| {
                self.drift.get(index).filter(|_| stop != Stop::Converged).map_or(stderr, |drift| stderr.hypot(*drift))
            };
            for (index, number) in self.fit.problem.numbers.iter().enumerate() {
                found
                    .unknowns
                    .entry(number.name.clone())
                    .and_modify(|own| own.stderr = own.stderr.map(|s| widen(index, s)));
            }
            let coefficients = self
                .task
                .shared
                .iter()
                .enumerate()
                .skip(solution.numbers.len())
                .filter(|(_, free)| self.task.has_units(free.index));
            found.stderrs = coefficients
                .map(|(k, free)| (free.index, widen(free.index, spread * linear.inverse(k)[k].sqrt() * free.unit)))
                .filter(|(_, s)| s.is_finite())
                .collect();
            if let Some(excess) = stated.map(|stated| noise / stated).filter(|excess| *excess > 2.0) {
                found.warnings.push(format!(
                    "the misfit is {excess:.1} times the stated `sigma`; standard errors follow the misfit"
                ));
            }
            let amplification = linear.amplification(&mut random) / self.task.physics;
            if amplification > 1e5 {
                found.doubts.push(super::verdict::UNDETERMINED.into());
            }
        }
        if self.free_misfit.is_some_and(|free| free > 0.95) && self.fit.control.stopped().is_none() {
            found.doubts.push("the data look like noise: no smooth field predicts rows that it has not seen. Check the columns, or sample more densely".into());
        }
        let is_set_aside = |(own, limit): (&Vec<f64>, &f64)| {
            4 * own.iter().filter(|r| r.is_nan() || r.abs() > *limit).count() > own.len().max(8)
        };
        if self.task.misfits(false).iter().zip(&self.task.limits).any(is_set_aside) {
            found.doubts.push(
                "over a quarter of a series was set aside as outliers: check that the equations hold there".into(),
            );
        }
        if correlation > 0.3 && self.misfit > 1e-3 {
            found.warnings.push(format!(
                "neighbouring data are missed in the same direction (correlation {correlation:.2}), so the model may be incomplete; \
                 standard errors are widened {widening:.1} times"
            ));
        }
        if (self.misfit > 0.05 && correlation > 0.8) || (self.misfit > 0.9 && found.doubts.is_empty()) {
            found.doubts.push(format!(
                "the equations miss the data by {:.0}% of their spread, and not by noise: check the equations, or try other starting guesses",
                100.0 * self.misfit
            ));
        }
        found
    }
}
