//! How well a fit determines the unknown numbers.

use std::collections::BTreeMap;

use super::linear::Linearised;
use crate::fit::task::Task;
use crate::problem::Problem;
use crate::statistics::reach;
use crate::summary::Estimate;

/// An unknown that had yet to `drift` when the fit ended is that much less sure.
pub(crate) fn widened(stderr: f64, drift: Option<&f64>) -> f64 {
    drift.map_or(stderr, |drift| stderr.hypot(*drift))
}

/// The numbers with their standard errors, where a weighted row has the noise `noise`: their covariance is noise²·M⁻¹.
/// A number's `drift`, if it has one, widens its error, but says nothing of whether the data can fix it.
pub(crate) fn estimates(
    problem: &Problem,
    task: &Task,
    linear: &Linearised,
    noise: f64,
    drift: &[f64],
) -> BTreeMap<String, Estimate> {
    let (first, count) = (linear.system.first_shared(), problem.numbers.len());
    let inverse: Vec<Vec<f64>> = (0..count).map(|k| linear.inverse(k)).collect();
    let stderr = |k: usize| noise * inverse[k][k].sqrt() * task.shared()[k].unit;
    let correlation = |i: usize, j: usize| inverse[i][j] / (inverse[i][i] * inverse[j][j]).sqrt();
    let identifiable = |k: usize| {
        // How much the variance grows because the fields, or another number, can make up for a change of this one.
        let by_all = inverse[k][k] * linear.diagonal[first + k] / task.penalty().powi(2);
        let by_one = (0..count)
            .filter(|&j| j != k)
            .map(|j| 1.0 / (1.0 - correlation(k, j).powi(2)).max(1e-300))
            .fold(1.0, f64::max);
        let vague = stderr(k) > 0.5 * task.solution().numbers[k].abs();
        linear.diagonal[first + k] > 0.0 && by_all < 1e9 && by_one < 1e8 && !(vague && by_all.max(by_one) > 1e4)
    };
    let identifiable: Vec<bool> = (0..count).map(identifiable).collect();
    let estimate = |k: usize| {
        let others = (0..count).filter(|&j| j != k && identifiable[j] && identifiable[k]);
        let correlations = others.map(|j| (problem.numbers[j].name.clone(), correlation(k, j))).collect();
        let stderr = identifiable[k].then(|| widened(stderr(k), drift.get(k)));
        Estimate {
            identifiable: identifiable[k],
            correlations,
            ..Estimate::new(task.solution().numbers[k], stderr, reach(f64::INFINITY))
        }
    };
    (0..count).map(|k| (problem.numbers[k].name.clone(), estimate(k))).collect()
}
