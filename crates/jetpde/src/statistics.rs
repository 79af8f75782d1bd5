//! Summaries of samples. Each is 0 for an empty one.

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

pub(crate) fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value)).sqrt()
}

/// The mean, and the root mean square about it.
pub(crate) fn spread(values: &[f64]) -> (f64, f64) {
    let centre = mean(values.iter().copied());
    (centre, rms(values.iter().map(|value| value - centre)))
}

/// The value below which a fraction `q` of the sample lies.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, q: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    if values.is_empty() {
        return 0.0;
    }
    let rank = (q * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The least and the greatest value.
pub(crate) fn range(values: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0))
}

pub(crate) fn finite(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().copied().filter(|value| value.is_finite())
}

/// ‖found - truth‖/‖truth‖.
pub(crate) fn relative_error(found: &[f64], truth: &[f64]) -> f64 {
    let difference = rms(found.iter().zip(truth).map(|(a, b)| a - b));
    if difference == 0.0 { 0.0 } else { (difference / rms(truth.iter().copied())).min(f64::MAX) }
}

/// Values count as constant if their spread is below this share of their mean, and no more than their error explains.
const FLAT: f64 = 1e-6;
/// A spread of this many times the error is real.
const RESOLVED: f64 = 30.0;
/// One below this share of the mean is rounding.
const ROUNDING: f64 = 1e-11;

/// What the `error` of some values counts against: their spread about their mean, so that an offset hides nothing; or their size,
/// where they are constant. If the spread may be all error, it counts as no less than `least`.
pub(crate) fn error_scale(values: &[f64], error: f64, least: f64) -> f64 {
    let (centre, deviation) = spread(values);
    match deviation > RESOLVED * error {
        true if deviation > ROUNDING * centre.abs() => deviation,
        _ if deviation < FLAT * centre.abs() => centre.abs(),
        _ => deviation.max(least),
    }
}

/// How many standard errors a 95% interval reaches each way, where those have so many degrees of freedom.
pub(crate) fn reach(freedom: f64) -> f64 {
    use statrs::distribution::{ContinuousCDF, StudentsT};
    let freedom = if freedom > 1.0 { freedom.min(1e4) } else { 1.0 };
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |student| student.inverse_cdf(0.975))
}
