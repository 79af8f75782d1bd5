//! The weights of the data in a joint fit, and the priors that go with them.

use super::Joint;
use crate::fit::assess::misfit;
use crate::fit::rows::measured::Column;
use crate::fit::tuning::TUNING;
use crate::fit::tuning::joint::{MAX_NOISE_RATIO, MAX_SHORT_NOISE_RATIO, SHORT_SERIES};
use crate::fit::tuning::network_law::{FIRMEST_PRIOR, OWN_ERROR_SHARE};
use crate::statistics::mean;

impl Joint<'_, '_> {
    /// That on a weighted row of data, as the priors take it.
    pub fn row_noise(&self) -> f64 {
        self.misfit.min(self.free_misfit.unwrap_or(1.0))
            * (self.task.free() as f64 / self.measured.count() as f64).sqrt()
    }

    /// Weighs each series by its noise, such that all the data's rows together have the norm [`Joint::misfit`] per patch.
    pub(super) fn weigh_data(&mut self) {
        let (series, misfits) = (&self.measured.series, self.task.misfits(false));
        let fitted = || (0..series.len()).filter(|&k| !misfits[k].is_empty());
        let scatter = |(own, series): (&Vec<f64>, &Column)| {
            let scatter = misfit::Scatter::of(own, series.size * self.task.residual());
            // Many rows that are missed together are the fit's error, and setting them aside would keep it.
            let is_crowd = 8 * own.iter().filter(|r| r.abs() > scatter.limit).count() > own.len();
            if is_crowd && misfit::plain_correlation(&self.task) > TUNING.systematic_correlation {
                misfit::Scatter::of(own, f64::MAX / 100.0)
            } else {
                scatter
            }
        };
        let scatters: Vec<_> = misfits.iter().zip(series).map(scatter).collect();
        let found = |k: usize| (scatters[k].rms / series[k].size).clamp(1e-14, 1e14);
        // A series that is fitted closely gains weight, and so is fitted closer still: hence a floor.
        let worst = fitted().map(found).fold(0.0, f64::max);
        let floor =
            |k: usize| worst / if series[k].count < SHORT_SERIES { MAX_SHORT_NOISE_RATIO } else { MAX_NOISE_RATIO };
        let noise = |k: usize| series[k].sigma.map_or(found(k).max(floor(k)), |sigma| sigma / series[k].size);
        let (usual, count) = (mean(fitted().map(|k| noise(k).ln())).exp(), self.measured.count() as f64);
        let pooled = |own: &dyn Fn(usize) -> f64| {
            (fitted().map(|k| (usual * own(k) / noise(k)).powi(2) * series[k].count as f64).sum::<f64>() / count).sqrt()
        };
        self.misfit = pooled(&found);
        self.capped_misfit = pooled(&|k| found(k).max(scatters[k].capped / series[k].size));
        let share = (self.task.free() as f64 / count).sqrt();
        let weight = |k: usize| if series[k].count == 0 { 0.0 } else { share * usual / noise(k) / series[k].size };
        let limits = scatters.iter().map(|scatter| scatter.limit).collect();
        self.task.edit().series_weights((0..series.len()).map(weight).collect()).outlier_limits(limits);
        let noise = self.row_noise();
        self.task.set_decay(noise);
        self.task.set_priors(share * usual);
        // The networks' own error does not average out, and any spare monomial would take up some of it.
        let (own, patches) =
            ((self.task.penalty() * self.task.residual()).min(self.misfit), (self.task.free() as f64).sqrt());
        let (noise, firmest) =
            (noise.hypot(OWN_ERROR_SHARE * own * patches), FIRMEST_PRIOR * self.task.penalty().min(1.0) * patches);
        self.hidden.prune(&mut self.task, noise, noise / firmest);
    }
}
