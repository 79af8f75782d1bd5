//! What the two integrators have in common.

use super::lines::Lines;
use crate::simulate::path::Path;
use crate::simulate::refine::relative;

/// The relative error that a step may add to slopes by the numbers: a multiple of that in the values, and the least.
const SLOPE_ERROR: [f64; 2] = [100.0, 1e-3];

/// An attempt with this relative error says nothing of the size of y.
const BLOWN_UP: f64 = 10.0;

pub(super) trait Integrator {
    /// The power of the step with which the estimate of its error grows.
    fn order(&self) -> f64;

    /// The step to take where accuracy would allow `wish`.
    fn choose(&self, wish: f64) -> f64;

    /// y at t + h, and its error in units of what is allowed. None where the step fails outright.
    fn attempt(&mut self, lines: &mut Lines, t: f64, h: f64, y: &[f64], scale: &ErrorScale) -> Option<(Vec<f64>, f64)>;

    /// Keeps the last attempt, and gives y within it if that is `wanted`.
    fn accept(&mut self, lines: &mut Lines, y: &[f64], wanted: bool) -> Option<Path>;

    /// Begins a stretch of time, at which the rates may jump; and says whether y has too.
    fn restart(&mut self, has_moved: bool);

    /// Whether stability holds steps of this length back, and not accuracy.
    fn is_held_back(&self, _: f64) -> bool {
        false
    }
}

/// Measures errors against the largest size that each state has had.
pub(super) struct ErrorScale {
    pub scales: Vec<f64>,
    /// The relative error that a step may add.
    pub allowed: f64,
}

impl ErrorScale {
    /// The largest of some errors in y, in units of what is allowed.
    pub fn measure(&self, lines: &Lines, errors: &[Vec<f64>], y: &[f64]) -> f64 {
        let mut sizes = lines.norms(y);
        if !sizes.iter().all(|size| size.is_finite()) {
            return f64::INFINITY;
        }
        sizes.iter_mut().zip(&self.scales).for_each(|(size, scale)| *size = size.max(*scale));
        // The fields soon show any error in their time derivatives, where the shortest waves would count far too much.
        let fields = lines.system.problem.fields.len();
        let share = |error: &[f64]| relative(&lines.norms(error)[..fields], &sizes[..fields]);
        // Slopes can be wrong where the values are right: a wave at the limit of stability stays small, but its size depends on the numbers.
        let allowed_apart = lines.spread * (SLOPE_ERROR[0] * self.allowed).max(SLOPE_ERROR[1]);
        let in_units = |error: &Vec<f64>| {
            let apart = error.chunks(lines.members).flat_map(|own| own.iter().map(|error| error - own[0]));
            let of_slopes = if lines.members > 1 { share(&apart.collect::<Vec<_>>()) / allowed_apart } else { 0.0 };
            (share(error) / self.allowed).max(of_slopes)
        };
        errors.iter().map(in_units).fold(0.0, f64::max)
    }

    /// A state that grows from nothing has the same relative error in a step however short. So it takes its scale from an attempt that
    /// was refused with this `error`, unless that has blown up.
    pub fn note_refused(&mut self, lines: &Lines, y: &[f64], error: f64) {
        if error * self.allowed < BLOWN_UP {
            let unknown = self.scales.iter_mut().zip(lines.norms(y)).filter(|(scale, _)| **scale == 0.0);
            unknown.for_each(|(scale, size)| *scale = 0.01 * size);
        }
    }

    pub fn note(&mut self, lines: &Lines, y: &[f64]) {
        self.scales.iter_mut().zip(lines.norms(y)).for_each(|(scale, size)| *scale = scale.max(size));
    }
}

/// Σ weight·vector.
pub(super) fn combine(weights: impl IntoIterator<Item = f64>, vectors: &[Vec<f64>]) -> Vec<f64> {
    onto(vec![0.0; vectors[0].len()], weights, vectors)
}

/// sum + Σ weight·vector.
pub(super) fn onto(mut sum: Vec<f64>, weights: impl IntoIterator<Item = f64>, vectors: &[Vec<f64>]) -> Vec<f64> {
    for (weight, vector) in weights.into_iter().zip(vectors).filter(|(weight, _)| *weight != 0.0) {
        sum.iter_mut().zip(vector).for_each(|(sum, y)| *sum += weight * y);
    }
    sum
}

/// a + factor·b.
pub(super) fn add(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}
