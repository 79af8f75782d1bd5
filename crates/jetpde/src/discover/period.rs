//! The period of a coordinate, from samples of one period.
//!
//! A grid either repeats its first point as its last, or stops a step short of that. The fields decide: they are
//! smooth across the seam only if it is closed at the right distance.

use std::f64::consts::PI;

use super::laws::powers;
use crate::statistics::{mean, range, spread};

/// The fields are judged around so many places on the seam.
const PLACES: usize = 48;
/// One way of closing the seam is clearly better if the other is rougher by this factor.
const CLEARLY: f64 = 1.5;

/// The distinct values, in rising order.
fn ticks(values: &[f64]) -> Vec<f64> {
    let (mut ticks, [low, high]) = (values.to_vec(), range(values));
    ticks.sort_by(f64::total_cmp);
    ticks.dedup_by(|next, kept| *next - *kept <= 1e-7 * (high - low));
    ticks
}

/// The step of the even grid that these values lie on, if any. Some of its points may be missing, and all rounded.
fn step(ticks: &[f64]) -> Option<f64> {
    let gaps = || ticks.windows(2).map(|pair| pair[1] - pair[0]);
    let least = gaps().reduce(f64::min)?;
    let usual = mean(gaps().filter(|&gap| gap < 1.5 * least));
    let steps: f64 = gaps().map(|gap| (gap / usual).round()).sum();
    let is_even = gaps().all(|gap| (gap / usual - (gap / usual).round()).abs() < 0.1);
    is_even.then(|| (ticks[ticks.len() - 1] - ticks[0]) / steps)
}

/// The significant digits that it takes to write a length, or its ratio to π.
fn digits(length: f64) -> Option<usize> {
    let is_short =
        |x: f64, decimals: usize| format!("{x:.decimals$e}").parse().is_ok_and(|y: f64| (y / x - 1.0).abs() < 2e-6);
    (0..4).find(|&decimals| is_short(length, decimals) || is_short(length / PI, decimals))
}

/// The squared norm of what the columns cannot explain of the last one.
fn leftover(mut columns: Vec<Vec<f64>>) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let sizes: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    let mut norm = 0.0;
    for (k, size) in sizes.into_iter().enumerate() {
        let (pivot, later) = columns[k..].split_first_mut().expect("there is a column for each size");
        norm = dot(pivot, pivot);
        for column in later.iter_mut().filter(|_| norm > 1e-16 * size) {
            let part = dot(pivot, column) / norm;
            column.iter_mut().zip(&*pivot).for_each(|(own, pivot)| *own -= part * pivot);
        }
    }
    norm
}

/// What local cubics leave of the fields across the seam, if the grid's ends coincide and if they are a step apart.
fn roughness(points: &[Vec<f64>], values: &[Vec<f64>], axis: usize, step: f64) -> [f64; 2] {
    let (count, [low, high]) = (points[0].len(), range(&points[axis]));
    let spacing = |column: &Vec<f64>| {
        let (distinct, [low, high]) = (ticks(column).len(), range(column));
        (high - low)
            / if 2 * distinct <= count { distinct as f64 } else { (count as f64).powf(1.0 / points.len() as f64) }
    };
    let (spacings, powers) = (points.iter().map(spacing).collect::<Vec<_>>(), powers(points.len(), 3));
    let across = |row: usize, gap: f64| match points[axis][row] {
        x if x < low.midpoint(high) => x - low + 0.5 * gap,
        x => x - high - 0.5 * gap,
    };
    let mut sums = [0.0; 2];
    for field in values {
        let mut rows: Vec<usize> = (0..count).filter(|&row| field[row].is_finite()).collect();
        let size = spread(&rows.iter().map(|&row| field[row]).collect::<Vec<_>>()).1.max(f64::MIN_POSITIVE);
        let centres: Vec<usize> = rows.iter().copied().step_by(rows.len() / PLACES + 1).collect();
        rows.retain(|&row| across(row, 0.0).abs() < 0.3 * (high - low));
        for centre in centres {
            let offset = |row: usize, k: usize, gap: f64| {
                (if k == axis { across(row, gap) } else { points[k][row] - points[k][centre] }) / spacings[k]
            };
            let distance = |row| (0..points.len()).map(|k| offset(row, k, 0.5 * step).powi(2)).sum::<f64>();
            let mut near: Vec<(f64, usize)> = rows.iter().map(|&row| (distance(row), row)).collect();
            if near.len() > 6 * powers.len() {
                near.select_nth_unstable_by(6 * powers.len(), |a, b| a.0.total_cmp(&b.0));
                near.truncate(6 * powers.len());
            }
            for (sum, gap) in sums.iter_mut().zip([0.0, step]) {
                let monomial = |row, powers: &[usize]| {
                    powers.iter().enumerate().map(|(k, &p)| offset(row, k, gap).powi(p as i32)).product()
                };
                let basis = powers.iter().map(|powers| near.iter().map(|&(_, row)| monomial(row, powers)).collect());
                // The floor keeps a field that is flat there from deciding by its rounding.
                *sum +=
                    1e-12 + leftover(basis.chain([near.iter().map(|&(_, row)| field[row] / size).collect()]).collect());
            }
        }
    }
    sums
}

/// The ends of the period along an axis, and whether they are more than a guess.
pub(super) fn period(points: &[Vec<f64>], values: &[Vec<f64>], axis: usize) -> ([f64; 2], bool) {
    let (ticks, [low, high]) = (ticks(&points[axis]), range(&points[axis]));
    let Some(step) = step(&ticks) else {
        // Random places fall short of each end by about their mean distance.
        let gap = (high - low) / ticks.len() as f64;
        return ([low - gap, high + gap], false);
    };
    let [repeated, short] = roughness(points, values, axis, step);
    // Where the fields cannot tell, a period is more often a round number.
    let [whole, longer] = [high - low, high + step - low].map(|length| digits(length).unwrap_or(usize::MAX));
    let is_clear = repeated.max(short) > CLEARLY * repeated.min(short);
    let repeats = if is_clear || whole == longer { repeated < short } else { whole < longer };
    ([low, if repeats { high } else { high + step }], is_clear || (whole != longer && repeats == (repeated < short)))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_grid_may_repeat_its_end_or_not_and_be_sampled() {
        let (length, mut random) = (3.71359, rand_chacha::ChaCha8Rng::seed_from_u64(0));
        for (steps, share, noise) in [(16, 1.0, 0.0), (128, 1.0, 0.02), (128, 0.15, 0.0), (64, 0.3, 0.02)] {
            for ends in [0, 1] {
                let (mut points, mut values) = (vec![Vec::new(); 2], Vec::new());
                for (i, j) in (0..100).flat_map(|i| (0..steps + ends).map(move |j| (i, j))) {
                    let (t, x) = (0.01 * f64::from(i), length * f64::from(j) / f64::from(steps));
                    if random.random_bool(share) {
                        points.iter_mut().zip([t, x]).for_each(|(column, value)| column.push(value));
                        values.push((2.0 * PI * x / length - t).sin() + noise * random.random_range(-1.0..1.0));
                    }
                }
                let ([low, high], is_sure) = period(&points, &[values], 1);
                assert!(
                    (is_sure || noise > 0.0) && (high - low - length).abs() < 1e-9,
                    "{steps} {share} {ends}: {low} {high} {is_sure}"
                );
            }
        }
    }
}
