//! Levenberg-Marquardt with geodesic acceleration (Transtrum and Sethna, arXiv 1201.5885).

use crate::{Factor, LeastSquares, Optimiser, State};

/// Dampings tried in one step before it gives up.
const ATTEMPTS: usize = 14;

/// Steps by d + a/2, where d = -(JᵀJ + λ)⁻¹Jᵀr and a solves the same system for the second derivative of r along d.
#[derive(Clone, Debug)]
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

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

impl Optimiser for LevenbergMarquardt {
    fn step(&mut self, problem: &dyn LeastSquares, state: &State) -> Option<State> {
        let normal = problem.linearise(&state.theta);
        let diagonal = normal.diagonal();
        if !diagonal.iter().all(|d| d.is_finite()) {
            return None;
        }
        let start = self.damping;
        for _ in 0..ATTEMPTS {
            // Damping below the rounding error of a column would leave the matrix indefinite.
            let floor = knob("FLOOR", 4.0) * f64::EPSILON;
            let mut damping: Vec<f64> = diagonal.iter().map(|d| self.damping + floor * d).collect();
            for bound in problem.bounds() {
                let (value, slope) = (state.theta[bound.index], normal.gradient[bound.index]);
                if (value <= bound.min && slope > 0.0) || (value >= bound.max && slope < 0.0) {
                    damping[bound.index] = 1e30 * (1.0 + diagonal[bound.index]);
                }
            }
            self.factorisations += 1;
            if let Some(factor) = normal.factor(&damping) {
                let d = factor.solve(&normal.gradient);
                let chord = knob("CHORD", 0.0) as usize;
                if chord > 0 {
                    let mut delta = d.clone();
                    let mut best: Option<State> = None;
                    let mut last = f64::INFINITY;
                    for k in 0..=chord {
                        let trial = State::at(problem, state.theta.iter().zip(&delta).map(|(t, d)| t - d).collect());
                        let loss = trial.loss;
                        let go = k < chord && loss < last * knob("GAIN", 0.98);
                        if go {
                            let mut g = problem.pullback(&state.theta, &trial.residuals);
                            for i in 0..g.len() { g[i] -= damping[i] * delta[i]; }
                            for (x, c) in delta.iter_mut().zip(factor.solve(&g)) { *x += c; }
                        }
                        last = loss;
                        if loss < best.as_ref().map_or(state.loss, |b| b.loss) { best = Some(trial); }
                        if !go { break; }
                    }
                    if best.is_some() {
                        self.damping = (self.damping / knob("DOWN", 3.0)).max(1e-24);
                        return best;
                    }
                } else {
                let a = acceleration(problem, state, &factor, &d);
                for (s, change) in [(1.0, 1.0 / knob("DOWN", 3.0)), (0.5, knob("HALF", 1.5))] {
                    let theta = state.theta.iter().zip(&d).zip(&a).map(|((t, d), a)| t - s * d - 0.5 * s * s * a);
                    let trial = State::at(problem, theta.collect());
                    if trial.loss < state.loss {
                        self.damping = (self.damping * change).max(1e-24);
                        return Some(trial);
                    }
                }
                }
            }
            let least = f64::EPSILON * diagonal.iter().sum::<f64>() / diagonal.len() as f64;
            self.damping = (self.damping * knob("UP", 4.0)).max(least);
        }
        self.damping = start;
        None
    }
}

/// (JᵀJ + λ)⁻¹Jᵀr_dd, with the second derivative r_dd by central differences.
fn acceleration(problem: &dyn LeastSquares, state: &State, factor: &Factor, d: &[f64]) -> Vec<f64> {
    const H: f64 = 0.1;
    let along = |h: f64| problem.residuals(&state.theta.iter().zip(d).map(|(t, d)| t + h * d).collect::<Vec<_>>());
    let (ahead, behind) = (along(H), along(-H));
    let second: Vec<f64> = (ahead.iter().zip(&behind).zip(&state.residuals)).map(|((a, b), r)| (a - 2.0 * r + b) / (H * H)).collect();
    factor.solve(&problem.pullback(&state.theta, &second))
}
