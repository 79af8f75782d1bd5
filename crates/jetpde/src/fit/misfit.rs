//! What is left of the data after a fit.

use super::measured::points_of;
use super::rule::{Kind, Rules};
use super::task::Task;
use crate::problem::Problem;
use crate::solution::Solution;
use crate::statistics::{finite, quantile, rms};
use crate::summary::DataFit;

/// Rows of a term among which neighbours are sought.
const NEIGHBOURHOOD: usize = 1500;

/// The correlation between each misfit and its nearest neighbour's, less what chance would explain.
pub(super) fn correlation(task: &Task) -> f64 {
    correlation_by(task, |weight, _| weight)
}

/// The same, with the outliers at their full weight.
pub(super) fn plain_correlation(task: &Task) -> f64 {
    correlation_by(task, |_, greatest| greatest)
}

/// `weigh` is given a row's weight, and the greatest in its series and patch.
fn correlation_by(task: &Task, weigh: fn(f64, f64) -> f64) -> f64 {
    let (mut products, mut squares, mut count) = (0.0, 0.0, 0.0);
    for term in &task.terms {
        let Kind::Data { .. } = term.rule.kind else { continue };
        let (region, x) = (&task.solution.patches[term.patch].region, &term.points.x);
        let scales: Vec<f64> = (0..x.len()).map(|axis| 1.0 / region.half(axis)).collect();
        let distance =
            |i: usize, j: usize| x.iter().zip(&scales).map(|(x, scale)| ((x[i] - x[j]) * scale).powi(2)).sum::<f64>();
        for (residuals, weights) in term.residuals(&task.solution, &term.points).iter().zip(&term.weights) {
            let rows: Vec<usize> = (0..residuals.len()).filter(|&row| weights[row] > 0.0).take(NEIGHBOURHOOD).collect();
            let greatest = weights.iter().copied().fold(0.0, f64::max);
            for &i in rows.iter().take(NEIGHBOURHOOD / task.free.min(10)) {
                let others = rows.iter().filter(|&&j| j != i).map(|&j| (distance(i, j), j));
                let Some((_, j)) = others.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
                let (own, other) =
                    (weigh(weights[i], greatest) * residuals[i], weigh(weights[j], greatest) * residuals[j]);
                (products, squares, count) =
                    (products + own * other, squares + 0.5 * (own * own + other * other), count + 1.0);
            }
        }
    }
    let correlation: f64 = products / squares;
    if correlation > 2.5 / f64::sqrt(count) { correlation.min(0.995) } else { 0.0 }
}

/// The share of the loss that is no noise, where the data have this `misfit`.
pub(super) fn systematic(task: &Task, misfit: f64) -> f64 {
    let (statements, data) = ((task.physics * task.residual()).powi(2), misfit.powi(2));
    (statements + data * correlation(task)) / (statements + data)
}

/// The noise in some misfits, with outliers set aside.
pub(super) struct Scatter {
    /// The misfit past which a value is an outlier.
    pub limit: f64,
    /// The root mean square of the others.
    pub rms: f64,
}

impl Scatter {
    /// `own_error` is about how far the fit itself is off. Its errors gather at fronts, so they may be many times that.
    pub fn of(misfits: &[f64], own_error: f64) -> Scatter {
        // For Gaussian noise, the median of |r| is 0.6745σ. Few values tell too little of σ.
        let sigma = quantile(misfits.iter().map(|r| r.abs()), 0.5) / 0.6745;
        let limit = (sigma * (4.0 + 60.0 / misfits.len() as f64)).max(20.0 * own_error).max(f64::MIN_POSITIVE);
        Scatter { limit, rms: rms(misfits.iter().copied().filter(|r| r.abs() <= limit)) }
    }
}

/// How each data set is fitted, test sets too. `limits` are those of the fitted series.
pub(super) fn data_fits(problem: &Problem, rules: &[Rules], solution: &Solution, limits: &[f64]) -> Vec<DataFit> {
    let (mut fits, mut limits) = (Vec::new(), limits.iter().copied().chain(std::iter::repeat(f64::INFINITY)));
    for (index, experiment) in problem.experiments.iter().enumerate() {
        for (set, rule) in experiment.data.iter().zip(&rules[index].data) {
            let (points, mut misfits, mut noises, mut outliers) = (points_of(set), Vec::new(), Vec::new(), 0);
            for ((k, residuals), limit) in
                rule.program.evaluate(solution, index, &points).iter().enumerate().zip(limits.by_ref())
            {
                let present = || {
                    residuals
                        .iter()
                        .zip(&points.columns[set.series.len() + k])
                        .filter(|(_, precision)| **precision > 0.0)
                };
                let is_outlier = |(r, precision): &(&f64, &f64)| !set.test && (*r * *precision).abs() > limit;
                outliers += present().filter(is_outlier).count();
                noises.push(match &set.series[k].sigma {
                    Some(sigma) => rms(finite(sigma)),
                    None => rms(present().filter(|row| !is_outlier(row)).map(|(r, _)| *r)),
                });
                misfits.extend(present().map(|(r, _)| r));
            }
            let (file, used) = (set.file.clone(), points.len());
            fits.push(DataFit {
                file,
                test: set.test,
                used,
                left_out: set.left_out,
                missing: set.missing,
                rms: rms(misfits),
                sigma: rms(noises),
                outliers,
            });
        }
    }
    fits
}
