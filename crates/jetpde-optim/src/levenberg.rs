//! Levenberg-Marquardt, with steps that follow the curve of the valley.
//!
//! With J taken at θ and M = JᵀJ + λ, a step δ solves Jᵀr(θ + δ) + λδ = 0, by the iteration δ ← δ - M⁻¹(Jᵀr(θ + δ) + λδ).
//! The first iterate is the plain damped step. The second adds the geodesic acceleration of Transtrum and Sethna
//! (arXiv 1201.5885), and each further one another order. An iterate costs a pass through the residuals and none through
//! JᵀJ, so they go on until the loss is near what the linear model promised.

use crate::{Factor, LeastSquares, Normal, Optimiser, State};

/// Dampings tried in one step before it gives up.
const ATTEMPTS: usize = 12;

/// Iterates for one damping.
const ITERATES: usize = 12;

/// The optimiser's state between steps.
#[derive(Clone, Copy, Debug)]
pub struct LevenbergMarquardt {
    /// λ, which adapts from step to step.
    pub damping: f64,
    /// How many factorisations it has made.
    pub factorisations: usize,
}

impl Default for LevenbergMarquardt {
    fn default() -> Self {
        LevenbergMarquardt { damping: 1e-2, factorisations: 0 }
    }
}

impl Optimiser for LevenbergMarquardt {
    fn step(&mut self, problem: &dyn LeastSquares, state: &State) -> Option<State> {
        let normal = problem.linearise(&state.theta);
        let diagonal = normal.diagonal();
        if !diagonal.iter().all(|d| d.is_finite()) {
            return None;
        }
        let least = f64::EPSILON * diagonal.iter().sum::<f64>() / diagonal.len() as f64;
        let start = self.damping;
        for _ in 0..ATTEMPTS {
            // Damping below the rounding error of a column would leave the matrix indefinite.
            let mut damping: Vec<f64> = diagonal.iter().map(|d| self.damping + 4.0 * f64::EPSILON * d).collect();
            for bound in problem.bounds() {
                if bound.blocks(&state.theta, &normal.gradient) {
                    damping[bound.index] = 1e30 * (1.0 + diagonal[bound.index]);
                }
            }
            self.factorisations += 1;
            if let Some((next, change)) =
                normal.factor(&damping).and_then(|factor| follow(problem, state, &normal, &factor, &damping))
            {
                self.damping = (self.damping * change).max(least);
                return Some(next);
            }
            self.damping *= 4.0;
        }
        self.damping = start;
        None
    }
}

/// The best iterate that lowers the loss, and the factor for the next damping.
fn follow(
    problem: &dyn LeastSquares,
    state: &State,
    normal: &Normal,
    factor: &Factor,
    damping: &[f64],
) -> Option<(State, f64)> {
    let mut delta: Vec<f64> = factor.solve(&normal.gradient).into_iter().map(|d| -d).collect();
    // ‖r‖² - ‖r + Jδ‖² = δᵀ(λδ - Jᵀr)
    let promise: f64 =
        delta.iter().zip(&normal.gradient).zip(damping).map(|((d, g), lambda)| d * (lambda * d - g)).sum();
    let enough = (state.loss - 0.5 * promise).min(5.0 * (state.loss - promise).max(1e-8 * state.loss));
    let (mut best, mut lowest, mut misses): (Option<State>, _, _) = (None, f64::INFINITY, 0);
    for iterate in 1..=ITERATES {
        let trial = State::at(problem, state.theta.iter().zip(&delta).map(|(t, d)| t + d).collect());
        if trial.loss < enough.min(state.loss) {
            let ease = match iterate {
                1 => 6.0,
                2..=4 => 2.5,
                _ => 1.5,
            };
            return Some((trial, 1.0 / ease));
        }
        misses += usize::from(trial.loss > 0.97 * lowest);
        lowest = lowest.min(trial.loss);
        let last = iterate == ITERATES || misses == 2 || !trial.loss.is_finite();
        if !last {
            let kept = normal.pullback(&trial.residuals);
            let mut gradient = kept.unwrap_or_else(|| problem.pullback(&state.theta, &trial.residuals));
            gradient.iter_mut().zip(damping).zip(&delta).for_each(|((g, lambda), d)| *g += lambda * d);
            delta.iter_mut().zip(factor.solve(&gradient)).for_each(|(d, correction)| *d -= correction);
        }
        if trial.loss < best.as_ref().unwrap_or(state).loss {
            best = Some(trial);
        }
        if last {
            break;
        }
    }
    best.map(|best| (best, 1.5))
}
