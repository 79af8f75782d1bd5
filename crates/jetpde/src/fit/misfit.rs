//! What is left of the data after a fit.

use super::measured::points_of;
use super::rule::{Kind, Rules};
use super::task::Task;
use crate::problem::Problem;
use crate::solution::Solution;
use crate::statistics::{quantile, rms};
use crate::summary::DataFit;

/// Rows of a term among which neighbours are sought.
const NEIGHBOURHOOD: usize = 1500;

/// The correlation between each misfit and its nearest neighbour's, less what chance would explain.
pub(super) fn correlation(task: &Task) -> f64 {
    let (mut products, mut squares, mut count) = (0.0, 0.0, 0.0);
    for term in &task.terms {
        let Kind::Data { .. } = term.rule.kind else { continue };
        let (region, x) = (&task.solution.patches[term.patch].region, &term.points.x);
        let scales: Vec<f64> = (0..x.len()).map(|axis| 1.0 / region.half(axis)).collect();
        let distance =
            |i: usize, j: usize| x.iter().zip(&scales).map(|(x, scale)| ((x[i] - x[j]) * scale).powi(2)).sum::<f64>();
        for (residuals, weights) in term.residuals(&task.solution, &term.points).iter().zip(&term.weights) {
            let rows: Vec<usize> = (0..residuals.len()).filter(|&row| weights[row] > 0.0).take(NEIGHBOURHOOD).collect();
            for &i in rows.iter().take(NEIGHBOURHOOD / task.free.min(10)) {
                let others = rows.iter().filter(|&&j| j != i).map(|&j| (distance(i, j), j));
                let Some((_, j)) = others.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
                let (own, other) = (weights[i] * residuals[i], weights[j] * residuals[j]);
                (products, squares, count) =
                    (products + own * other, squares + 0.5 * (own * own + other * other), count + 1.0);
            }
        }
    }
    let correlation: f64 = products / squares;
    if correlation > 2.5 / f64::sqrt(count) { correlation.min(0.995) } else { 0.0 }
}

/// How each data set is fitted, test sets too.
pub(super) fn data_fits(problem: &Problem, rules: &[Rules], solution: &Solution) -> Vec<DataFit> {
    let mut fits = Vec::new();
    for (index, experiment) in problem.experiments.iter().enumerate() {
        for (set, rule) in experiment.data.iter().zip(&rules[index].data) {
            let (mut misfits, mut noises, mut outliers) = (Vec::new(), Vec::new(), 0);
            for (series, residuals) in set.series.iter().zip(rule.program.evaluate(solution, index, &points_of(set))) {
                let own: Vec<f64> = residuals
                    .into_iter()
                    .zip(&series.values)
                    .filter(|(_, value)| !value.is_nan())
                    .map(|(r, _)| r)
                    .collect();
                // For Gaussian noise, the median of |r| is 0.6745σ.
                let limit = 5.0 * quantile(own.iter().map(|r| r.abs()), 0.5) / 0.6745;
                outliers += own.iter().filter(|r| r.abs() > limit).count();
                noises.push(match &series.sigma {
                    Some(sigma) => rms(crate::statistics::finite(sigma)),
                    None => rms(own.iter().copied().filter(|r| r.abs() <= limit)),
                });
                misfits.extend(own);
            }
            let used = set.points.first().map_or(0, Vec::len);
            fits.push(DataFit {
                file: set.file.clone(),
                test: set.test,
                used,
                left_out: set.left_out,
                rms: rms(misfits),
                sigma: rms(noises),
                outliers,
            });
        }
    }
    fits
}
