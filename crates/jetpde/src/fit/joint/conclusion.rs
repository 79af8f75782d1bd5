//! What a joint fit has found: the errors of its fields and unknowns, and how a real solution fits the data.

use super::Joint;
use crate::fit::assess::adequacy::{Adequacy, Sample};
use crate::fit::assess::estimate::{Reading, distance, of_sizes};
use crate::fit::assess::found::{Found, Second};
use crate::fit::assess::linear::Linearised;
use crate::fit::assess::real::{Failure, Real, Stepping};
use crate::fit::assess::{finer, functions, misfit, numbers, scores};
use crate::fit::context::Fit;
use crate::fit::tuning::TUNING;
use crate::fit::tuning::misfit::{
    ADEQUATE_SHARE, ALL_NOISE_MISFIT, DATA_ACCURACY, EXPLAINED_RATIO, MAX_EXCUSED_ERROR, MAX_SYSTEMATIC_MISFIT,
    UNEXPLAINED_MISFIT, WARNED_CORRELATION,
};
use crate::fit::tuning::second::{CONCLUSIVE_RATIO, MIN_DATA_STEPPING, STEPPING_PER_OPERATION};
use crate::fit::tuning::smoothing::FEW_ROWS;
use crate::fit::tuning::verdict::{HONEST_RATIO, MIN_SPARE_ROWS, MIN_SPARE_SHARE, TRUSTED_ERROR};
use crate::fit::tuning::window::RESIDUAL_PER_ERROR;
use crate::model::Uncertainty;
use crate::points::Points;
use crate::random::Rng;
use crate::solution::Solution;
use crate::summary::{Doubt, Estimate, Stop};

/// The changes of the weights that a model keeps for its bands, whose width they give to about 15%.
const DRAWS: usize = 24;

/// What the linearised fit makes of the noise.
pub(super) struct Noise {
    /// On a weighted row of data.
    level: f64,
    /// The relative error of the fields that it causes.
    pub scatter: f64,
    /// The rows less the degrees of freedom that follow it.
    spare_rows: f64,
    /// By how much the misfit falls short of it.
    shrinkage: f64,
}

impl Joint<'_, '_> {
    pub(super) fn noise(&self, linear: &Linearised, reading: &Reading, random: &mut Rng) -> Noise {
        let (response, freedom) = linear.response_to_noise(random);
        let rows = self.fitted_rows();
        let shrinkage = (rows / (rows - freedom).max(MIN_SPARE_SHARE * rows).max(1.0)).sqrt();
        let level = self.misfit * shrinkage * (self.task.free() as f64 / rows).sqrt();
        // Stated noise is believed unless the misfit is larger.
        let level = level.max(self.stated_noise().unwrap_or(0.0));
        Noise {
            level,
            scatter: of_sizes(level * response, reading, self.task.solution()),
            spare_rows: rows - freedom,
            shrinkage,
        }
    }

    /// That of a weighted row, where every series states its own.
    fn stated_noise(&self) -> Option<f64> {
        let fitted = self.measured.series.iter().zip(self.task.series_weights()).filter(|(series, _)| series.count > 0);
        fitted
            .map(|(series, weight)| Some(series.sigma? * weight))
            .collect::<Option<Vec<f64>>>()
            .map(|noises| noises[0])
    }

    /// The result, with the evidence on it.
    pub fn conclude(&mut self, stop: Stop) -> Found {
        let was_cut_short = self.fit.control.stopped().is_some();
        self.fit.control.begin_checks();
        self.task.steer_by(None);
        let mut random = self.fit.fork();
        let (problem, solution) = (self.fit.problem, self.task.solution());
        let reading = self.fit.norm.read(solution);
        let by_residual = of_sizes(RESIDUAL_PER_ERROR * self.task.residual(), &reading, solution);
        let mut found = Found::new(solution.clone(), stop, self.pending.fields.max(by_residual));
        found.data = scores::data_fits(problem, solution, self.task.outlier_limits());
        let linear = self.fit.control.allows_check(2).then(|| Linearised::new(&self.task)).flatten();
        let noise = linear.map(|linear| self.propagate_noise(&linear, &reading, &mut found, &mut random));
        // Fields that are measured all over need no statement to fix them.
        found.is_unique = found.is_unique.or(self.measured.covers_all().then_some(true));
        self.compare_with_real_solution(&mut found, noise, &mut random);
        found.inspect(problem, &self.fit.norm, &[(&self.task, solution)]);

        if self.free_misfit.is_some_and(|free| free > ALL_NOISE_MISFIT) && !was_cut_short {
            found.doubts.push(Doubt::Noise);
        } else if self.misfit > UNEXPLAINED_MISFIT
            && found.adequacy.as_ref().is_none_or(|own| own.systematic <= MAX_SYSTEMATIC_MISFIT)
        {
            // So few rows may have no neighbours to show that this is no noise.
            found.doubts.push(Doubt::Misfit { share: self.misfit });
        }
        let is_set_aside = |(misfits, limit): (&Vec<f64>, &f64)| {
            4 * misfits.iter().filter(|r| r.is_nan() || r.abs() > *limit).count() > misfits.len().max(8)
        };
        if self.task.misfits(false).iter().zip(self.task.outlier_limits()).any(is_set_aside) {
            found.doubts.push(Doubt::Outliers);
        }
        found
    }

    /// Fills in the errors that the noise causes, and whether the fields are determined.
    fn propagate_noise(&self, linear: &Linearised, reading: &Reading, found: &mut Found, random: &mut Rng) -> Noise {
        let (problem, solution) = (self.fit.problem, self.task.solution());
        let (noise, correlation) = (self.noise(linear, reading, random), misfit::correlation(&self.task));
        // Neighbours that err together count as fewer rows: the variance of a mean of an AR(1) series grows by (1 + ρ)/(1 - ρ).
        let widening = ((1.0 + correlation) / (1.0 - correlation)).sqrt();
        let level = noise.level * widening;
        let reach = crate::statistics::reach(self.stated_noise().map_or(noise.spare_rows, |_| f64::INFINITY));
        let drift = if found.stop == Stop::Converged { &[][..] } else { &self.pending.shared };
        found.unknowns = numbers::estimates(problem, &self.task, linear, level, drift);
        found.unknowns.values_mut().for_each(|own| own.interval = Estimate::new(own.value, own.stderr, reach).interval);
        for (k, free) in self.task.shared().iter().enumerate().skip(solution.numbers.len()) {
            if self.task.has_units(free.index) {
                let stderr = numbers::widened(level * linear.inverse(k)[k].sqrt() * free.unit, drift.get(free.index));
                found.stderrs.extend(stderr.is_finite().then_some((free.index, stderr)));
            }
        }
        found.scatter = noise.scatter;
        let draws = linear.draws(DRAWS, level, random);
        if problem.hides_law() {
            let shared = solution.shared().len();
            let changes: Vec<Vec<f64>> = draws.iter().take(DRAWS / 4).map(|draw| draw[..shared].to_vec()).collect();
            found.function_error = functions::error(problem, solution, &changes, random);
        }
        found.uncertainty = Some(Uncertainty { reach, draws: draws.concat(), ..Uncertainty::default() });
        found.is_unique = Some(linear.is_unique(random));
        if noise.spare_rows < MIN_SPARE_ROWS && self.stated_noise().is_none() {
            found.unknowns.values_mut().for_each(|estimate| (estimate.stderr, estimate.interval) = (None, None));
            found.stderrs.clear();
            found.uncertainty = None;
            found.doubts.push(Doubt::NoSpareRows { rows: self.measured.count() });
        }
        if correlation > WARNED_CORRELATION && self.misfit > TUNING.min_systematic_misfit {
            found.warnings.push(format!(
                "neighbouring data are missed in the same direction (correlation {correlation:.2}), so standard errors are widened \
                 {widening:.1} times"
            ));
        }
        noise
    }

    fn data_accuracy(&self) -> f64 {
        DATA_ACCURACY[usize::from(self.fit.problem.coordinates.len() > 1)]
    }

    /// The stepper's solution at these rows of data, for fields that are believed to have this `error`.
    fn step(&self, rows: &[Vec<Points>], error: f64) -> Result<Real, Failure> {
        let (Fit { problem, norm, control, .. }, solution) = (&*self.fit, self.task.solution());
        let work = (STEPPING_PER_OPERATION * self.task.effort().work).max(MIN_DATA_STEPPING);
        Stepping {
            problem,
            solution,
            norm,
            control,
            rows,
            error,
            misfit: self.misfit,
            accuracy: self.data_accuracy(),
            work,
        }
        .run()
    }

    /// Whether that solution lies much further from the fields than their `error` explains.
    pub(super) fn is_contradicted(&self, error: f64, random: &mut Rng) -> bool {
        let stepped = self.step(&scores::sample_rows(self.fit.problem, random), error);
        stepped.is_ok_and(|real| real.drift > TRUSTED_ERROR.max(HONEST_RATIO * real.growth * error))
    }

    /// Solves the fitted equations by other means, and judges that solution's misfit.
    fn compare_with_real_solution(&self, found: &mut Found, noise: Option<Noise>, random: &mut Rng) {
        let (Fit { problem, norm, control, .. }, solution) = (&*self.fit, self.task.solution());
        let rows = scores::sample_rows(problem, random);
        let residuals_of = |solution: &Solution| -> Vec<Vec<Vec<Vec<f64>>>> {
            let of_experiment = |(index, rows): (usize, &Vec<Points>)| {
                self.fit.rules[index]
                    .data
                    .iter()
                    .zip(rows)
                    .map(|(rule, rows)| rule.program.evaluate(solution, index, rows))
                    .collect()
            };
            rows.iter().enumerate().map(of_experiment).collect()
        };
        // An unfinished fit may not excuse its misfit by its own error.
        let error = found.scatter.max(found.estimate.min(MAX_EXCUSED_ERROR));
        // Nor may a law miss its data by far more than free fields do, however soon its fit has stopped.
        let free = self.free_misfit.filter(|&free| problem.hides_law() && self.misfit > EXPLAINED_RATIO * free);
        let error = free.map_or(error, |free| error.min(free));
        let stepped = self.step(&rows, error);
        let is_stepped = stepped.is_ok();
        if matches!(stepped, Err(Failure::Unstable)) && problem.hides_law() {
            found.doubts.push(Doubt::UnstableLaw);
        }
        let real = stepped.ok().or_else(|| {
            let enforced = finer::enforced(&self.task, control)?;
            let drift = distance(&norm.read(&enforced), &norm.read(solution), solution);
            Some(Real { residuals: residuals_of(&enforced), drift, uncertainty: 0.0, growth: 1.0, horizon: None })
        });
        let fitted = residuals_of(solution);
        found.second = real.as_ref().map(|real| {
            let is_conclusive = real.drift > CONCLUSIVE_RATIO * real.uncertainty;
            Second { error: if is_conclusive { real.drift / real.growth } else { 0.0 }, is_stepped }
        });
        let explained = real.as_ref().map_or(error, |real| real.uncertainty.max(real.growth * error));
        let allowance = (EXPLAINED_RATIO * explained).max(self.data_accuracy());
        if let Some(Real { drift, uncertainty, growth, .. }) = &real {
            let means = if is_stepped { "the stepper" } else { "a larger penalty" };
            let figures = format_args!(
                "it lies {drift:.1e} from the fit, and is good to {uncertainty:.1e}; an error of {error:.1e} grows {growth:.1} times"
            );
            control.decide(format!("solve again with {means}"), figures);
        }
        let horizon = real.as_ref().and_then(|real| real.horizon);
        // Where the stepper is less accurate than the fit, its own error would be all that it adds.
        let real = real.filter(|real| real.drift > CONCLUSIVE_RATIO * real.uncertainty);

        let sets = problem
            .experiments
            .iter()
            .enumerate()
            .flat_map(|(e, own)| own.data.iter().enumerate().map(move |(k, set)| (e, k, set)));
        let (mut columns, mut judged) = (self.measured.series.iter().zip(self.task.outlier_limits()), Vec::new());
        let (mut log_likelihood, mut levels) = (0.0, 0.0);
        for ((experiment, index, set), fit) in sets.zip(&mut found.data) {
            let (rows, fitted) = (&rows[experiment][index], &fitted[experiment][index]);
            let residuals = real.as_ref().map_or(fitted, |real| &real.residuals[experiment][index]);
            // The rows may be a sample, which shows what the real solution adds more closely than it shows the noise.
            let (with, without) = (scores::misfit(rows, residuals), scores::misfit(rows, fitted));
            fit.rms = if without > 0.0 { fit.rms * with / without } else { with };
            fit.horizon = horizon;
            for ((k, series), (column, &limit)) in set.series.iter().enumerate().zip(columns.by_ref()) {
                let sample = Sample {
                    rows,
                    real: &residuals[k],
                    fitted: &fitted[k],
                    precisions: &rows.columns[set.series.len() + k],
                    limit,
                };
                if column.count > 0 {
                    log_likelihood += sample.log_likelihood(column);
                    levels += f64::from(column.sigma.is_none());
                }
                // Free fields are measured against all series together.
                let free_misfit =
                    self.free_misfit.filter(|_| self.measured.series.len() == 1 && column.count >= FEW_ROWS);
                let shrinkage = noise.as_ref().map_or(1.0, |noise| noise.shrinkage);
                let adequacy =
                    (column.count > 0).then(|| sample.judge(problem, column, shrinkage, free_misfit, allowance));
                judged.extend(
                    adequacy.map(|own| Adequacy {
                        place: format!("`{}` in {}{}", series.label, set.file, own.place),
                        ..own
                    }),
                );
            }
        }
        let freedom = noise.map(|noise| self.fitted_rows() - noise.spare_rows);
        found.likelihood = freedom.and_then(|freedom| scores::likelihood(problem, log_likelihood, freedom + levels));
        found.adequacy =
            judged.into_iter().max_by(|a, b| a.excess(ADEQUATE_SHARE).total_cmp(&b.excess(ADEQUATE_SHARE)));
    }
}
