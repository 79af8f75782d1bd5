//! What the two integrators have in common.

use super::lines::Lines;
use crate::simulate::path::Path;
use crate::simulate::refine::relative;

pub(super) trait Integrator {
    /// The power of the step with which the estimate of its error grows.
    fn order(&self) -> f64;

    /// The step to take where accuracy would allow `wish`.
    fn choose(&self, wish: f64) -> f64;

    /// y at t + h, and its error in units of what is allowed. None where the step fails outright.
    fn attempt(
        &mut self,
        lines: &mut Lines,
        t: f64,
        h: f64,
        y: &[f64],
        scale: &mut ErrorScale,
    ) -> Option<(Vec<f64>, f64)>;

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
    pub fn measure(&mut self, lines: &Lines, errors: &[Vec<f64>], y: &[f64]) -> f64 {
        let mut sizes = lines.norms(y);
        if !sizes.iter().all(|size| size.is_finite()) {
            return f64::INFINITY;
        }
        for (scale, size) in self.scales.iter_mut().zip(&mut sizes) {
            // A state that grows from nothing has the same relative error in a step however short.
            *scale = if *scale == 0.0 { 0.01 * *size } else { *scale };
            *size = size.max(*scale);
        }
        // The fields soon show any error in their time derivatives, where the shortest waves would count far too much.
        let fields = lines.system.problem.fields.len();
        errors.iter().map(|error| relative(&lines.norms(error)[..fields], &sizes[..fields])).fold(0.0, f64::max)
            / self.allowed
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
