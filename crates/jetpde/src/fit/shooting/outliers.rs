//! Values that no noise explains: sentinels such as -9999, which show before any fit, and spikes, which show in its misfit.

use super::data::{Data, Series};
use super::likelihood::{Likelihood, Point};
use crate::fit::assess::misfit::Scatter;
use crate::fit::tuning::misfit::{OUTLIER_ERRORS, OUTLIER_SIGMAS};
use crate::fit::tuning::shooting::SPIKE_GAP;
use crate::statistics::{quantile, rms};

/// A value's neighbours are so many on each side.
const NEIGHBOURS: usize = 4;
/// The fewest distinct values among which one can stand out.
const FEWEST: usize = 5;
/// Tails are heavy in so many rows or more, where the root mean square is this multiple of what the median gives. The core is so wide.
const CORE_ROWS: usize = 20;
const HEAVY_TAILS: f64 = 1.3;
const CORE_SIGMAS: f64 = 2.5;

/// For each series, which of its values are not far from all others of its pool.
pub(super) fn plausible(data: &Data) -> Vec<Vec<bool>> {
    let mut pooled = vec![Vec::new(); data.pools.len()];
    data.series.iter().for_each(|series| pooled[series.pool].extend(series.values.iter().map(|&y| series.scaled(y))));
    let ranges: Vec<[f64; 2]> = pooled.into_iter().map(bulk).collect();
    let within = |series: &Series| {
        let [low, high] = ranges[series.pool];
        series.values.iter().map(|&y| (low..=high).contains(&series.scaled(y))).collect()
    };
    data.series.iter().map(within).collect()
}

/// The range of some values, without up to two extreme ones at each end that a wide gap parts from it.
fn bulk(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    values.dedup();
    let last = values.len() - 1;
    let is_parted = |&(low, high): &(usize, usize)| {
        let (width, gap) = (values[last - high] - values[low], |k: usize| values[k] - values[k - 1]);
        (low == 0 || gap(low) > SPIKE_GAP * width) && (high == 0 || gap(last - high + 1) > SPIKE_GAP * width)
    };
    let trims = (0..9).map(|k| (k / 3, k % 3)).filter(|(low, high)| low + high + FEWEST <= values.len());
    let (low, high) = trims.filter(is_parted).max_by_key(|(low, high)| low + high).unwrap_or((0, 0));
    [values[low], values[last - high]]
}

/// Which values are no outliers around a point, whose own error is this share of the spread. Those that are not `plausible` stay out.
pub(super) fn inliers(likelihood: &Likelihood, point: &Point, error: f64, plausible: &[Vec<bool>]) -> Vec<Vec<bool>> {
    let (data, residuals) = (likelihood.data, residuals(likelihood, point));
    let pooled = pooled(data, &residuals, plausible);
    // The median alone would set aside the tails of any noise that is not quite normal.
    let limit = |residuals: &Vec<f64>| {
        let scatter = Scatter::of(residuals, 0.0);
        scatter.limit.max(scatter.limit * scatter.rms / median_sigma(residuals))
    };
    let (limits, misfits): (Vec<f64>, _) = (pooled.iter().map(limit).collect(), likelihood.misfits(point));
    let of_series = |index: usize| {
        let (series, own) = (&data.series[index], &residuals[index]);
        let is_outlier = |k: usize| {
            // Where the noise is larger all around, or a stretch is missed smoothly, no value stands out.
            let around = k.saturating_sub(NEIGHBOURS)..own.len().min(k + NEIGHBOURS + 1);
            let others =
                || around.clone().filter(|&other| other != k && plausible[index][other]).map(|other| own[other]);
            let nearer = || rms(others().filter(|other| other.abs() < 0.5 * own[k].abs()));
            own[k].abs() > limits[series.pool]
                && misfits[index][k].abs() > OUTLIER_ERRORS * error
                && own[k].abs() > OUTLIER_SIGMAS * median_sigma(&others().collect::<Vec<_>>()).max(nearer())
        };
        (0..own.len()).map(|k| plausible[index][k] && !is_outlier(k)).collect()
    };
    (0..data.series.len()).map(of_series).collect()
}

/// Where the misfit has heavy tails, which values lie in its core. Many outliers pull a fit so far that none stands out, and a fit of the
/// core alone undoes that (a concentration step of least trimmed squares).
pub(super) fn core(likelihood: &Likelihood, point: &Point, plausible: &[Vec<bool>]) -> Option<Vec<Vec<bool>>> {
    let (data, residuals) = (likelihood.data, residuals(likelihood, point));
    let limit = |residuals: &Vec<f64>| {
        let sigma = median_sigma(residuals);
        let is_heavy = residuals.len() >= CORE_ROWS && rms(residuals.iter().copied()) > HEAVY_TAILS * sigma;
        if is_heavy { CORE_SIGMAS * sigma } else { f64::INFINITY }
    };
    let limits: Vec<f64> = pooled(data, &residuals, plausible).iter().map(limit).collect();
    let of_series = |((series, own), plausible): ((&Series, &Vec<f64>), &Vec<bool>)| {
        own.iter().zip(plausible).map(|(r, is_plausible)| *is_plausible && r.abs() <= limits[series.pool]).collect()
    };
    let kept: Vec<Vec<bool>> = data.series.iter().zip(&residuals).zip(plausible).map(of_series).collect();
    (kept != *likelihood.kept).then_some(kept)
}

fn residuals(likelihood: &Likelihood, point: &Point) -> Vec<Vec<f64>> {
    let of_series = |series| likelihood.rows(series, &point.shots[series.experiment]).map(|row| row.residual).collect();
    likelihood.data.series.iter().map(|series: &Series| of_series(series)).collect()
}

/// The `plausible` residuals of each pool.
fn pooled(data: &Data, residuals: &[Vec<f64>], plausible: &[Vec<bool>]) -> Vec<Vec<f64>> {
    let mut pooled = vec![Vec::new(); data.pools.len()];
    for ((series, own), plausible) in data.series.iter().zip(residuals).zip(plausible) {
        pooled[series.pool].extend(own.iter().zip(plausible).filter(|own| *own.1).map(|own| *own.0));
    }
    pooled
}

/// For normal noise, the median of |r| is 0.6745σ.
fn median_sigma(residuals: &[f64]) -> f64 {
    quantile(residuals.iter().map(|r| r.abs()), 0.5) / 0.6745
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentinels_lie_outside_the_bulk_and_a_peak_does_not() {
        let with = |more: &[f64]| bulk([&[0.1, 0.2, 0.0, 0.3, 0.15], more].concat());
        assert_eq!(with(&[-9999.0, -9999.0, 999.0, -99.0]), [0.0, 0.3]);
        assert_eq!(with(&[5.0, 9.0, 4.0]), [0.0, 9.0]);
        assert_eq!(bulk(vec![0.0, 0.0, 1.0]), [0.0, 1.0]);
    }
}
