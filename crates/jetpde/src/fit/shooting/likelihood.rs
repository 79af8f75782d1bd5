//! The negative log-likelihood of the data around a real solution, and Fisher's quadratic model of it.

use std::sync::Arc;

use faer::{Mat, MatRef};

use super::arrow::{Arrow, Layout};
use super::data::{Data, Series, Sigma, size_of};
use super::shooter::Shot;
use crate::fit::tuning::shooting::OWN_NOISE_ROWS;
use crate::problem::{Noise, Problem};

/// Below this share of a lognormal value, the model's logarithm goes over to a straight line, so that a poor guess has a slope.
const SOFTENING: f64 = 1e-4;
/// The least mean of a count.
const LEAST_MEAN: f64 = 1e-6;
/// The least noise, as a share of the spread.
const ROUNDING: f64 = 1e-12;

/// Values of all numbers, and what each experiment gives for them.
#[derive(Clone)]
pub(super) struct Point {
    pub numbers: Vec<f64>,
    pub shots: Vec<Arc<Shot>>,
}

/// One value against the model's, in units of its noise.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub residual: f64,
    /// The slope of that by the model's value.
    pub slope: f64,
    /// What it adds to the loss.
    pub loss: f64,
    /// What else its negative log-density holds.
    pub constant: f64,
}

/// The rows of a series, with zeros for its outliers. Where the noise is modelled, as many more follow for its level.
pub(super) struct Whitened {
    pub residuals: Vec<f64>,
    slopes: Vec<f64>,
}

impl Whitened {
    pub fn jacobian(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.slopes, self.residuals.len(), self.slopes.len() / self.residuals.len())
    }
}

/// The loss, and its expansion.
pub(super) struct Quadratic<'a> {
    pub loss: f64,
    pub gradient: Vec<f64>,
    /// Fisher's information, which stands for the Hessian.
    pub information: Arrow<'a>,
    /// The sum of the squares of the model's values, in units of their noise.
    pub signal: f64,
}

#[derive(Clone)]
pub(super) struct Likelihood<'a> {
    pub problem: &'a Problem,
    pub data: &'a Data,
    pub layout: &'a Layout,
    /// Whether all noise that is not stated counts as normal, at one share of each spread. That has the fewest false optima.
    pub is_rough: bool,
    /// For each pool: the level of its noise, or 1 where its rows have their own; and its spread without the outliers.
    pub levels: Vec<f64>,
    pub sizes: Vec<f64>,
    /// For each series, which of its values are no outliers.
    pub kept: Arc<Vec<Vec<bool>>>,
    /// The one experiment that counts, if not all do.
    pub focus: Option<usize>,
}

impl<'a> Likelihood<'a> {
    pub fn new(problem: &'a Problem, data: &'a Data, layout: &'a Layout) -> Likelihood<'a> {
        let kept = Arc::new(data.series.iter().map(|series| vec![true; series.values.len()]).collect());
        let (levels, sizes) = (vec![1.0; data.pools.len()], data.pools.iter().map(|pool| pool.size).collect());
        Likelihood { problem, data, layout, is_rough: true, levels, sizes, kept, focus: None }
    }

    pub fn keep(&mut self, kept: Vec<Vec<bool>>) {
        let mut pooled = vec![Vec::new(); self.sizes.len()];
        for (series, kept) in self.data.series.iter().zip(&kept) {
            pooled[series.pool]
                .extend(series.values.iter().zip(kept).filter(|own| *own.1).map(|own| series.scaled(*own.0)));
        }
        self.sizes = pooled.iter().map(|values| size_of(values)).collect();
        self.kept = Arc::new(kept);
    }

    /// Whether the level of a series' noise comes from its misfit.
    pub fn is_estimated(&self, series: &Series) -> bool {
        match series.sigma {
            Sigma::Stated(_) => false,
            Sigma::Unknown if series.noise != Noise::Poisson => true,
            _ => self.is_rough,
        }
    }

    /// Whether a pool is long enough for a level of its own. A short one could be fitted exactly, and would then outweigh all others.
    pub fn has_own_level(&self, pool: usize) -> bool {
        !self.is_rough && self.data.pools[pool].count >= self.layout.numbers[0].len() + OWN_NOISE_ROWS
    }

    /// Each value of a series, outliers too.
    pub fn rows<'b>(&'b self, series: &'b Series, shot: &'b Shot) -> impl Iterator<Item = Row> + 'b {
        let (model, level) = (&shot.responses[series.response].values, self.levels[series.pool]);
        series.rows.iter().zip(&series.values).enumerate().map(move |(k, (&row, &y))| {
            let mean = model[row];
            if series.noise == Noise::Poisson && !self.is_rough {
                // `max` would hide NaN.
                let mean = if mean < LEAST_MEAN { LEAST_MEAN } else { mean };
                let (saturated, slope) = (if y > 0.0 { y * y.ln() } else { 0.0 } - y, mean.sqrt().recip());
                let loss = mean - y * mean.ln() + saturated;
                return Row { residual: (mean - y) * slope, slope, loss, constant: libm::lgamma(y + 1.0) - saturated };
            }
            let (misfit, slope) = match series.noise {
                Noise::Lognormal => {
                    let unit = 2.0 * SOFTENING * y;
                    ((mean / unit).asinh() - (y / unit).asinh(), mean.hypot(unit).recip())
                }
                _ => (mean - y, 1.0),
            };
            let (sigma, moving) = match &series.sigma {
                Sigma::Stated(sigmas) => (sigmas[k], 0.0),
                &Sigma::Modelled(response) if !self.is_rough => {
                    let sigma = shot.responses[response].values[row];
                    (sigma, sigma.ln())
                }
                _ => (level, 0.0),
            };
            // The rest of the constant is left to `log_likelihood`, as logarithms are dear.
            Row {
                residual: misfit / sigma,
                slope: slope / sigma,
                loss: 0.5 * (misfit / sigma).powi(2) + moving,
                constant: 0.0,
            }
        })
    }

    /// The indices of the series that count.
    pub fn counted(&self) -> std::ops::Range<usize> {
        self.focus.map_or(0..self.data.series.len(), |experiment| self.data.of(experiment))
    }

    /// The rows of a series that are no outliers.
    pub fn kept_rows<'b>(&'b self, index: usize, point: &'b Point) -> impl Iterator<Item = Row> + 'b {
        let series = &self.data.series[index];
        self.rows(series, &point.shots[series.experiment]).zip(&self.kept[index]).filter(|own| *own.1).map(|own| own.0)
    }

    /// Each number that has a prior, with its distance from the mean in standard deviations, and the slope of that.
    fn priors<'b>(&'b self, numbers: &'b [f64]) -> impl Iterator<Item = (usize, f64, f64)> + 'b {
        let priors = self.problem.numbers.iter().enumerate().filter_map(|(k, number)| Some((k, number.prior?)));
        priors.map(|(k, [mean, deviation])| (k, (numbers[k] - mean) / deviation, deviation.recip()))
    }

    /// At the present levels of noise, but for a constant. NaN where the model has no value.
    pub fn loss(&self, point: &Point) -> f64 {
        let data: f64 = self.counted().flat_map(|index| self.kept_rows(index, point)).map(|row| row.loss).sum();
        data + self.priors(&point.numbers).map(|(_, z, _)| 0.5 * z * z).sum::<f64>()
    }

    /// For each pool: the count of its kept rows and the sum of their squared residuals, if its level is estimated.
    fn squares(&self, point: &Point) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); self.levels.len()];
        for (index, series) in self.data.series.iter().enumerate().filter(|(_, series)| self.is_estimated(series)) {
            let sum = &mut sums[series.pool];
            self.kept_rows(index, point).for_each(|row| *sum = (sum.0 + 1.0, sum.1 + row.residual.powi(2)));
        }
        sums
    }

    /// Takes the likeliest levels of noise.
    pub fn relevel(&mut self, point: &Point) {
        self.levels.fill(1.0);
        let sums = self.squares(point);
        let shares: f64 = sums.iter().zip(&self.sizes).map(|((_, squares), size)| squares / (size * size)).sum();
        let common = (shares / sums.iter().map(|sum| sum.0).sum::<f64>()).sqrt();
        for (pool, &(count, squares)) in sums.iter().enumerate().filter(|(_, sum)| sum.0 > 0.0) {
            let level = if self.has_own_level(pool) { (squares / count).sqrt() } else { common * self.sizes[pool] };
            self.levels[pool] = level.max(ROUNDING * self.sizes[pool]);
        }
    }

    /// The loss at its likeliest levels, by which optima are compared.
    pub fn profiled_loss(&self, point: &Point) -> f64 {
        let mut own = self.clone();
        own.relevel(point);
        own.loss(point) + own.squares(point).iter().zip(&own.levels).map(|(sum, level)| sum.0 * level.ln()).sum::<f64>()
    }

    /// At the present levels. An outlier counts as if it lay at `limit`, so that no model gains by setting rows aside.
    pub fn log_likelihood(&self, point: &Point, limit: f64) -> f64 {
        let of_series = |(series, kept): (&Series, &Vec<bool>)| -> f64 {
            let of_row = |(k, row): (usize, Row)| {
                let loss = if kept[k] { row.loss } else { row.loss.min(0.5 * limit * limit) };
                let sigma =
                    if let Sigma::Stated(sigmas) = &series.sigma { sigmas[k] } else { self.levels[series.pool] };
                let width = sigma * std::f64::consts::TAU.sqrt();
                loss + match series.noise {
                    Noise::Normal => width.ln(),
                    Noise::Lognormal => (width * series.values[k]).ln(),
                    Noise::Poisson => row.constant,
                }
            };
            self.rows(series, &point.shots[series.experiment]).enumerate().map(of_row).sum()
        };
        -self.data.series.iter().zip(self.kept.iter()).map(of_series).sum::<f64>()
    }

    pub fn whiten(&self, index: usize, point: &Point) -> Whitened {
        let series = &self.data.series[index];
        let (shot, kept) = (&point.shots[series.experiment], &self.kept[index]);
        let count = shot.numbers.len();
        let mut whitened = Whitened { residuals: Vec::new(), slopes: Vec::new() };
        let mut push = |response: usize, k: usize, residual: f64, slope: f64| {
            let slopes = &shot.responses[response].slopes[series.rows[k] * count..][..count];
            whitened.residuals.push(if kept[k] { residual } else { 0.0 });
            whitened.slopes.extend(slopes.iter().map(|own| if kept[k] { slope * own } else { 0.0 }));
        };
        self.rows(series, shot).enumerate().for_each(|(k, row)| push(series.response, k, row.residual, row.slope));
        if let (&Sigma::Modelled(response), false) = (&series.sigma, self.is_rough) {
            // The score of log σ is 1 - r², and its information 2.
            for (k, row) in self.rows(series, shot).enumerate() {
                let (root, sigma) = (std::f64::consts::SQRT_2, shot.responses[response].values[series.rows[k]]);
                push(response, k, (1.0 - row.residual.powi(2)) / root, root / sigma);
            }
        }
        whitened
    }

    /// From the rows of each series that counts, which need not be its own.
    pub fn normal_equations(&self, numbers: &[f64], rows: &dyn Fn(usize) -> Whitened) -> (Arrow<'a>, Vec<f64>) {
        let (mut gradient, mut priors) = (vec![0.0; numbers.len()], vec![0.0; numbers.len()]);
        for (number, z, slope) in self.priors(numbers) {
            (gradient[number], priors[number]) = (z * slope, slope * slope);
        }
        let experiments = self.focus.map_or(0..self.layout.numbers.len(), |experiment| experiment..experiment + 1);
        let block = |experiment: usize| {
            let own = &self.layout.numbers[experiment];
            let mut block = Mat::zeros(own.len(), own.len());
            for whitened in self.data.of(experiment).map(rows) {
                let jacobian = whitened.jacobian();
                let pull = jacobian.transpose() * jetpde_optim::dense::column(&whitened.residuals);
                own.iter().enumerate().for_each(|(k, &number)| gradient[number] += pull[(k, 0)]);
                block += jacobian.transpose() * jacobian;
            }
            (experiment, block)
        };
        (Arrow { layout: self.layout, blocks: experiments.map(block).collect(), priors }, gradient)
    }

    pub fn quadratic(&self, point: &Point) -> Quadratic<'a> {
        let (information, gradient) = self.normal_equations(&point.numbers, &|index| self.whiten(index, point));
        let signal = |index: usize| {
            let series = &self.data.series[index];
            let (shot, kept) = (&point.shots[series.experiment], &self.kept[index]);
            let values = series.rows.iter().map(|&row| shot.responses[series.response].values[row]);
            let scaled = self.rows(series, shot).zip(values).map(|(row, value)| row.slope * value);
            scaled.zip(kept).filter(|own| *own.1).map(|own| own.0 * own.0).sum::<f64>()
        };
        Quadratic { loss: self.loss(point), gradient, information, signal: self.counted().map(signal).sum() }
    }

    /// For each series, the misfit of each value as a share of its pool's spread.
    pub fn misfits(&self, point: &Point) -> Vec<Vec<f64>> {
        let of_series = |series: &Series| {
            let model = &point.shots[series.experiment].responses[series.response].values;
            let misfit = |(&row, &y): (&usize, &f64)| {
                series.scaled(model[row].max(if series.noise == Noise::Lognormal { SOFTENING * y } else { f64::MIN }))
                    - series.scaled(y)
            };
            series.rows.iter().zip(&series.values).map(|own| misfit(own) / self.sizes[series.pool]).collect()
        };
        self.data.series.iter().map(of_series).collect()
    }

    /// The root mean square of some figures of each value, over those that are kept.
    pub fn rms(&self, figures: &[Vec<f64>]) -> f64 {
        let pairs = figures.iter().flatten().zip(self.kept.iter().flatten());
        crate::statistics::rms(pairs.filter(|own| *own.1).map(|own| *own.0))
    }
}

impl Whitened {
    /// With each row replaced by `mix` of itself and the one before.
    pub fn mixed(&self, mix: impl Fn(usize) -> [f64; 2]) -> Whitened {
        let count = self.slopes.len() / self.residuals.len();
        let blend = |values: &[f64], width: usize| {
            let entry = |k: usize| {
                let [own, before] = mix(k / width);
                own * values[k] + if before == 0.0 { 0.0 } else { before * values[k - width] }
            };
            (0..values.len()).map(entry).collect()
        };
        Whitened { residuals: blend(&self.residuals, 1), slopes: blend(&self.slopes, count) }
    }
}
