//! Whether the misfit of a real solution is compatible with noise, and where it is not.

use super::misfit::{NEIGHBOURHOOD, correlation_of};
use super::neighbours::nearest;
use crate::fit::rows::measured::Column;
use crate::fit::tuning::misfit::{ADEQUATE_SHARE, CHANCE_SIGMAS, OUTLIER_SIGMAS};
use crate::points::Points;
use crate::problem::Problem;
use crate::statistics::{mean, range, rms, spread};
use crate::summary::short;

/// The parts of a coordinate's range, of which the one with the largest misfit is named.
const PARTS: usize = 8;

/// What the series that is missed most shows. Figures are relative to its spread.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Adequacy {
    pub misfit: f64,
    /// The part of it that noise explains, and the rest.
    pub noise: f64,
    pub systematic: f64,
    /// What the fit's own error and the data's own accuracy may explain of that.
    pub allowance: f64,
    /// The series, its file, and where it is missed most.
    pub place: String,
}

impl Adequacy {
    /// The systematic misfit, over what would be explained if it were this share of the noise.
    pub fn excess(&self, share: f64) -> f64 {
        self.systematic / self.allowance.max(share * self.noise)
    }

    pub fn is_adequate(&self) -> bool {
        self.excess(ADEQUATE_SHARE) <= 1.0
    }
}

/// One series, at rows in random order.
pub(crate) struct Sample<'a> {
    pub rows: &'a Points,
    /// The residuals of a real solution, and of the fitted fields.
    pub real: &'a [f64],
    pub fitted: &'a [f64],
    /// Of each row; 0 where it has no value.
    pub precisions: &'a [f64],
    /// The weighted residual of the fitted fields past which a row is an outlier.
    pub limit: f64,
}

impl Sample<'_> {
    /// The rows that have a value and are no outliers.
    pub fn kept(&self) -> Vec<usize> {
        let is_kept =
            |&row: &usize| self.precisions[row] > 0.0 && (self.fitted[row] * self.precisions[row]).abs() <= self.limit;
        (0..self.rows.len()).filter(is_kept).collect()
    }

    /// That of the whole series around the real solution, for normal noise. An outlier counts as if it lay at the limit.
    pub fn log_likelihood(&self, series: &Column) -> f64 {
        let weighted = |row: usize| self.real[row] * self.precisions[row];
        let sigma = series.sigma.unwrap_or_else(|| rms(self.kept().into_iter().map(weighted)));
        let density = |row: usize| {
            let is_outlier = (self.fitted[row] * self.precisions[row]).abs() > self.limit;
            let z = if is_outlier { OUTLIER_SIGMAS } else { weighted(row) / sigma };
            (self.precisions[row] / (sigma * std::f64::consts::TAU.sqrt())).ln() - 0.5 * z * z
        };
        series.count as f64 * mean((0..self.rows.len()).filter(|&row| self.precisions[row] > 0.0).map(density))
    }

    /// The fitted fields have taken up so much of the noise that their misfit is `shrinkage` times too small. Fields that owe nothing to
    /// the statements miss the data by `free_misfit`.
    pub fn judge(
        &self,
        problem: &Problem,
        series: &Column,
        shrinkage: f64,
        free_misfit: Option<f64>,
        allowance: f64,
    ) -> Adequacy {
        let kept = self.kept();
        let weighted = |residuals: &[f64]| {
            kept.iter().map(|&row| residuals[row] * self.precisions[row] / series.size).collect::<Vec<_>>()
        };
        let (real, x) = (weighted(self.real), self.rows.select(&kept).x);
        let misfit = rms(real.iter().copied());
        let noise = match series.sigma {
            Some(sigma) => sigma / series.size * stated_noise(kept.len()),
            None => {
                let scaled = |x: &Vec<f64>| {
                    let unit = spread(x).1.max(f64::MIN_POSITIVE);
                    x.iter().take(4 * NEIGHBOURHOOD).map(|own| own / unit).collect()
                };
                let scaled: Vec<Vec<f64>> = x.iter().map(scaled).collect();
                let pairs: Vec<_> = nearest(&scaled, NEIGHBOURHOOD).map(|(i, j)| (real[i], real[j])).collect();
                let by_neighbours = misfit * (1.0 - correlation_of(&pairs)).sqrt();
                let by_fit = (shrinkage * rms(weighted(self.fitted))).min(free_misfit.unwrap_or(f64::INFINITY));
                by_neighbours.min(by_fit * (1.0 + CHANCE_SIGMAS / (2.0 * kept.len() as f64).sqrt()))
            }
        };
        let systematic = (misfit.powi(2) - noise.powi(2)).max(0.0).sqrt();
        Adequacy { misfit, noise: noise.min(misfit), systematic, allowance, place: worst_part(problem, &x, &real) }
    }
}

/// The most that the root mean square of so many values of unit noise can be by chance. The mean of n squares varies by √(2/n).
pub(crate) fn stated_noise(count: usize) -> f64 {
    (1.0 + CHANCE_SIGMAS * (2.0 / count as f64).sqrt()).sqrt()
}

/// The part of a coordinate's range in which the misfits are largest.
pub(crate) fn worst_part(problem: &Problem, x: &[Vec<f64>], misfits: &[f64]) -> String {
    let parts = x.iter().enumerate().flat_map(|(axis, x)| {
        let [low, high] = range(x);
        let edge = move |part: usize| low + (high - low) * part as f64 / PARTS as f64;
        (0..PARTS).filter(move |_| low < high).map(move |part| {
            let within = x.iter().zip(misfits).filter(|(x, _)| (edge(part)..=edge(part + 1)).contains(*x));
            (rms(within.map(|(_, misfit)| *misfit)), axis, edge(part), edge(part + 1))
        })
    });
    parts.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(String::new(), |(_, axis, low, high)| {
        format!(", most for {} from {} to {}", problem.coordinates[axis].name, short(low), short(high))
    })
}
