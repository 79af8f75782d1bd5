//! What the residuals show of the noise beyond the likelihood's assumptions: its level, how it grows with the value, and how neighbours correlate.

use faer::Mat;

use super::data::{Series, Sigma};
use super::likelihood::{Likelihood, Point, Whitened};
use crate::fit::tuning::shooting::PATTERN_ROWS;
use crate::fit::tuning::verdict::MIN_SPARE_ROWS;
use crate::problem::Noise;
use crate::statistics::rms;

/// The powers of the value that the noise may grow with, and the share of the usual value at which that levels off.
const POWERS: [f64; 6] = [0.25, 0.5, 0.75, 1.0, 1.25, 1.5];
const FLOOR: f64 = 0.1;
/// The correlations that are tried are 1 - 0.85ᵏ, for k up to this.
const CORRELATIONS: i32 = 32;
/// The fewest degrees of freedom that a pattern leaves.
const LEAST_FREEDOM: f64 = 3.0;

pub(super) struct Pattern {
    /// For each series, the standard deviation of each whitened row.
    pub deviations: Vec<Vec<f64>>,
    gains: [f64; 2],
    /// Between neighbours.
    pub correlation: f64,
    /// The largest power of the value with which a series' noise grows.
    pub power: f64,
    /// Those of the estimate of the noise. Infinite where it is all stated.
    pub freedom: f64,
    /// The rows beyond what the numbers take up, where the noise is estimated.
    pub spare_rows: Option<f64>,
}

impl Pattern {
    /// `covariances` are the inverse of the information, for each experiment. Growth and correlation must bring these `gains` in
    /// log-likelihood.
    pub fn of(
        likelihood: &Likelihood,
        point: &Point,
        rows: &[Whitened],
        covariances: &[Mat<f64>],
        gains: [f64; 2],
    ) -> Pattern {
        let data = likelihood.data;
        // For each value, the share of its noise that the fit leaves in the residual: one less its leverage.
        let left = |((series, rows), kept): ((&Series, &Whitened), &Vec<bool>)| {
            let (jacobian, influence) = (rows.jacobian(), rows.jacobian() * &covariances[series.experiment]);
            let leverage = |k: usize| jacobian.row(k) * influence.row(k).transpose();
            (0..kept.len()).map(|k| if kept[k] { (1.0 - leverage(k)).clamp(1e-9, 1.0) } else { 0.0 }).collect()
        };
        let left: Vec<Vec<f64>> = data.series.iter().zip(rows).zip(likelihood.kept.iter()).map(left).collect();
        let mut pattern = Pattern {
            deviations: rows.iter().map(|rows| vec![1.0; rows.residuals.len()]).collect(),
            gains,
            correlation: 0.0,
            power: 0.0,
            freedom: f64::INFINITY,
            spare_rows: None,
        };
        // Pools that are too short for a level of their own have one between them.
        let class = |&index: &usize| {
            let series = &data.series[index];
            Some(series.pool).filter(|&pool| likelihood.has_own_level(pool) || !likelihood.is_estimated(series))
        };
        let (mut order, mut freedom): (Vec<usize>, _) = ((0..rows.len()).collect(), 0.0);
        order.sort_by_key(class);
        for members in order.chunk_by(|a, b| class(a) == class(b)) {
            freedom += pattern.fit_level(likelihood, point, members, rows, &left);
        }
        pattern.freedom = pattern.spare_rows.map_or(f64::INFINITY, |_| freedom);
        pattern.fit_correlation(likelihood, point, rows, left.iter().flatten().sum());
        pattern
    }

    /// For some series that share one. Gives the degrees of freedom of that estimate.
    fn fit_level(
        &mut self,
        likelihood: &Likelihood,
        point: &Point,
        members: &[usize],
        rows: &[Whitened],
        left: &[Vec<f64>],
    ) -> f64 {
        let (mut values, mut squares, mut shares) = (Vec::new(), Vec::new(), Vec::new());
        for &index in members {
            let series = &likelihood.data.series[index];
            let model = &point.shots[series.experiment].responses[series.response].values;
            values.extend(series.rows.iter().map(|&row| model[row].abs() / likelihood.sizes[series.pool]));
            squares.extend(rows[index].residuals[..series.rows.len()].iter().map(|r| r * r));
            shares.extend(&left[index]);
        }
        let (spare, first): (f64, _) = (shares.iter().sum(), &likelihood.data.series[members[0]]);
        let floor = (FLOOR * rms(values.iter().copied())).max(f64::MIN_POSITIVE);
        let logarithms: Vec<f64> = values.iter().map(|value| (1.0 + value / floor).ln()).collect();
        let log_likelihood = |power: f64| {
            let scaled: f64 =
                squares.iter().zip(&logarithms).map(|(square, own)| square * (-2.0 * power * own).exp()).sum();
            -0.5 * spare * scaled.ln()
                - power * shares.iter().zip(&logarithms).map(|(a, b): (&f64, _)| a * b).sum::<f64>()
        };
        let may_grow = matches!((first.noise, &first.sigma), (Noise::Normal, Sigma::Unknown)) && spare >= PATTERN_ROWS;
        let (mut power, mut best) = (0.0, log_likelihood(0.0) + self.gains[0]);
        for (own, gain) in POWERS.into_iter().filter(|_| may_grow).map(|power| (power, log_likelihood(power))) {
            (power, best) = if gain > best { (own, gain) } else { (power, best) };
        }
        let mut shapes = logarithms.iter().map(|own| (power * own).exp());
        let expected: Vec<f64> = shapes.clone().zip(&shares).map(|(shape, share)| shape * shape * share).collect();
        let variance = squares.iter().sum::<f64>() / expected.iter().sum::<f64>();
        let is_estimated = likelihood.is_estimated(first);
        // Stated noise is believed unless the misfit is larger.
        let variance = if is_estimated {
            variance
        } else if spare < MIN_SPARE_ROWS {
            1.0
        } else {
            variance.max(1.0)
        };
        for &index in members {
            let own = self.deviations[index].iter_mut().take(left[index].len());
            own.zip(shapes.by_ref()).for_each(|(deviation, shape)| *deviation = variance.sqrt() * shape);
        }
        self.power = self.power.max(power);
        if is_estimated {
            *self.spare_rows.get_or_insert(0.0) += spare;
        }
        // Satterthwaite's count.
        let satterthwaite = expected.iter().sum::<f64>().powi(2) / expected.iter().map(|own| own * own).sum::<f64>();
        f64::from(is_estimated) * satterthwaite.max(LEAST_FREEDOM).min(spare)
    }

    /// Takes the noise for a first-order autoregression where that is likelier. The restricted likelihood allows for the slow part of it
    /// that the fit has taken up.
    fn fit_correlation(&mut self, likelihood: &Likelihood, point: &Point, rows: &[Whitened], spare: f64) {
        let restricted = |correlation: f64| {
            let root = (1.0 - correlation * correlation).sqrt();
            let decorrelated = |index: usize| {
                let (series, kept, deviations) =
                    (&likelihood.data.series[index], &likelihood.kept[index], &self.deviations[index]);
                rows[index].mixed(|k| match k < kept.len() && series.follows[k] && kept[k] && kept[k - 1] {
                    true => [1.0 / (root * deviations[k]), -correlation / (root * deviations[k - 1])],
                    false => [1.0 / deviations[k], 0.0],
                })
            };
            let squares = std::cell::Cell::new(0.0);
            let (information, gradient) = likelihood.normal_equations(&point.numbers, &|index| {
                let own = decorrelated(index);
                squares.set(
                    squares.get() + own.residuals.iter().take(likelihood.kept[index].len()).map(|r| r * r).sum::<f64>(),
                );
                own
            });
            let diagonal = information.diagonal();
            let damping: Vec<f64> = diagonal.iter().map(|d| 1e-10 * d).collect();
            let inverse =
                information.inverse(&damping, &diagonal.iter().map(|d| !d.is_normal()).collect::<Vec<_>>())?;
            let variance = (squares.get() - super::descent::dot(&gradient, &inverse.times(&gradient))) / spare;
            Some((-0.5 * (spare * variance.ln() + inverse.log_determinant), root.ln(), variance))
        };
        let residuals: Vec<Vec<f64>> =
            rows.iter().zip(likelihood.kept.iter()).map(|(rows, kept)| rows.residuals[..kept.len()].to_vec()).collect();
        let pairs = likelihood.neighbours(&residuals, None);
        let Some((plain, _, base)) = restricted(0.0).filter(|_| spare >= PATTERN_ROWS) else { return };
        let (mut best, mut last) = ((plain + self.gains[1], 0.0, base), plain);
        for correlation in (1..=CORRELATIONS).map(|k| 1.0 - 0.85f64.powi(k)) {
            let Some((gain, log_root, variance)) = restricted(correlation) else { break };
            let gain = gain - pairs.len() as f64 * log_root;
            best = if gain > best.0 { (gain, correlation, variance) } else { best };
            if gain <= std::mem::replace(&mut last, gain) {
                break;
            }
        }
        let (_, correlation, variance) = best;
        if correlation > 0.0 {
            self.deviations.iter_mut().flatten().for_each(|deviation| *deviation *= (variance / base).sqrt());
            // The variance of a mean is then about as unsure as with so many rows.
            let freedom = spare * (1.0 - correlation) / (1.0 + correlation);
            (self.correlation, self.freedom) = (correlation, self.freedom.min(freedom.max(LEAST_FREEDOM)));
        }
    }
}
