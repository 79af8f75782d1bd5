//! The covariance of the numbers at an optimum: H⁻¹·JᵀΣJ·H⁻¹, for the noise Σ that the residuals show. Where that is as assumed, it is σ²(JᵀJ)⁻¹.

use faer::Mat;

use super::arrow::Inverse;
use super::descent::{RIDGE, Solver};
use super::likelihood::{Likelihood, Point, Whitened};
use super::pattern::Pattern;
use crate::fit::tuning::shooting::{SHOWN, SUSPECTED};
use crate::model::Covariance;
use crate::statistics::reach;

/// A number is not identifiable if the others make its variance grow by more than this over the square of the slopes' error,
const UNRESOLVED: f64 = 0.1;
/// but never by less than the first or by more than the second.
const INFLATIONS: [f64; 2] = [1e4, 0.01 / RIDGE];

pub(super) struct Errors {
    /// One for each experiment: with the `pattern` that the noise clearly has, and with any that it may have.
    pub covariances: Vec<Covariance>,
    pub cautious: Vec<Covariance>,
    /// For each number: an experiment that depends on it, and its place among those numbers.
    pub homes: Vec<(usize, usize)>,
    pub identifiable: Vec<bool>,
    /// How many cautious standard errors a 95% interval reaches each way.
    pub reach: f64,
    pub pattern: Pattern,
}

impl Errors {
    /// `None` where the slopes are not finite.
    pub fn at(solver: &Solver, likelihood: &Likelihood, point: &Point) -> Option<Errors> {
        let (Likelihood { data, layout, .. }, quadratic) = (likelihood, likelihood.quadratic(point));
        let held = quadratic.held(likelihood, &point.numbers, &vec![0.0; point.numbers.len()]);
        let inverse = quadratic.inverse(&held)?;
        let plain: Vec<Mat<f64>> = (0..layout.numbers.len()).map(|experiment| inverse.block(experiment)).collect();
        let rows: Vec<Whitened> = (0..data.series.len()).map(|index| likelihood.whiten(index, point)).collect();
        let suspected = Pattern::of(likelihood, point, &rows, &plain, SUSPECTED);

        let priors = &quadratic.information.priors;
        let sandwich = |pattern: &Pattern| sandwich(likelihood, (&inverse, &plain), priors, &rows, pattern);
        let is_plain = suspected.correlation == 0.0 && suspected.power == 0.0;
        let shown = (!is_plain).then(|| Pattern::of(likelihood, point, &rows, &plain, SHOWN));
        let cautious = sandwich(&suspected);

        let mut homes = vec![(0, 0); point.numbers.len()];
        for (experiment, numbers) in layout.numbers.iter().enumerate().rev() {
            numbers.iter().enumerate().for_each(|(place, &number)| homes[number] = (experiment, place));
        }
        let step = solver.shooters.iter().map(|shooter| shooter.step()).fold(0.0, f64::max);
        let (limit, diagonal) =
            ((UNRESOLVED / (step * step)).clamp(INFLATIONS[0], INFLATIONS[1]), quadratic.information.diagonal());
        let is_identifiable = |(k, &(home, place)): (usize, &(usize, usize))| {
            !held[k] && plain[home][(place, place)] * diagonal[k] < limit
        };
        Some(Errors {
            covariances: shown.as_ref().map_or_else(|| cautious.clone(), sandwich),
            cautious,
            identifiable: homes.iter().enumerate().map(is_identifiable).collect(),
            homes,
            reach: reach(suspected.freedom),
            pattern: shown.unwrap_or(suspected),
        })
    }

    /// That of two numbers at these places among an experiment's.
    pub fn covariance(&self, experiment: usize, i: usize, j: usize) -> f64 {
        let own = &self.covariances[experiment];
        own.matrix[i * own.numbers.len() + j]
    }

    pub fn stderr(&self, number: usize) -> f64 {
        let (experiment, place) = self.homes[number];
        self.covariance(experiment, place, place).abs().sqrt()
    }
}

/// That of each experiment, from the inverse of the information and its blocks.
fn sandwich(
    likelihood: &Likelihood,
    (inverse, plain): (&Inverse, &[Mat<f64>]),
    priors: &[f64],
    rows: &[Whitened],
    pattern: &Pattern,
) -> Vec<Covariance> {
    // What each experiment's own noise does to its numbers, and what all noise does to the shared ones.
    let (Likelihood { data, layout, .. }, shared) = (likelihood, likelihood.layout.shared);
    let of_priors = |inverse: &Mat<f64>, numbers: &[usize], first: usize| {
        let size = numbers.len();
        let roots =
            Mat::from_fn(size, size, |i, j| if i >= first { priors[numbers[i]].sqrt() * inverse[(i, j)] } else { 0.0 });
        roots.transpose() * &roots
    };
    let of_experiment = |(experiment, inverse): (usize, &Mat<f64>)| {
        let caused = data.of(experiment).map(|index| {
            let follows = |k: usize| data.series[index].follows.get(k) == Some(&true);
            caused(rows[index].jacobian() * inverse, &pattern.deviations[index], pattern.correlation, &follows)
        });
        caused.fold(of_priors(inverse, &layout.numbers[experiment], shared), |sum, own| sum + own)
    };
    let owns: Vec<Mat<f64>> = plain.iter().enumerate().map(of_experiment).collect();
    let common = of_priors(&inverse.shared, &layout.numbers[0][..shared], 0);
    let common = owns.iter().fold(common, |sum, own| sum + own.get(..shared, ..shared));
    let covariance = |(experiment, own): (usize, &Mat<f64>)| {
        let (follows, size) = (inverse.follows(experiment), own.nrows());
        let whole = own + follows * (&common - own.get(..shared, ..shared)) * follows.transpose();
        let matrix = (0..size * size).map(|k| whole[(k / size, k % size)]).collect();
        Covariance { numbers: layout.numbers[experiment].clone(), matrix }
    };
    owns.iter().enumerate().map(covariance).collect()
}

/// TᵀΣT, where T is the `influence` of each row on the numbers, and the noise on a row that `follows` another has a `correlation` with it.
fn caused(mut influence: Mat<f64>, deviations: &[f64], correlation: f64, follows: &dyn Fn(usize) -> bool) -> Mat<f64> {
    // Each row's noise is a sum of independent shocks, of which each reaches all later rows.
    let root = (1.0 - correlation * correlation).sqrt();
    for column in 0..influence.ncols() {
        let mut later = 0.0;
        for (k, entry) in influence.col_as_slice_mut(column).iter_mut().enumerate().rev() {
            let total = *entry * deviations[k] + later;
            (*entry, later) = if follows(k) { (root * total, correlation * total) } else { (total, 0.0) };
        }
    }
    influence.transpose() * &influence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recursion_gives_the_variance_of_a_weighted_sum_of_an_autoregression() {
        let (weights, deviations) = ([1.0, -2.0, 0.5, 3.0, 1.0], [1.0, 2.0, 1.0, 0.5, 3.0]);
        let term = |i: usize, j: usize| {
            let correlation = f64::from((i < 3) == (j < 3)) * 0.6f64.powi(i.abs_diff(j) as i32);
            weights[i] * deviations[i] * correlation * weights[j] * deviations[j]
        };
        let found = caused(Mat::from_fn(5, 1, |k, _| weights[k]), &deviations, 0.6, &|k| k % 3 > 0);
        assert!((found[(0, 0)] - (0..25).map(|k| term(k / 5, k % 5)).sum::<f64>()).abs() < 1e-12);
    }
}
