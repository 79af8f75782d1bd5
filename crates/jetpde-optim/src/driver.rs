//! What a problem offers, what an optimiser does with it, and the loop between them.

use crate::Normal;

/// The interval that one parameter must stay in.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// The parameter.
    pub index: usize,
    /// Its least value.
    pub min: f64,
    /// Its greatest value.
    pub max: f64,
}

/// Minimise ‖r(θ)‖².
pub trait LeastSquares: Sync {
    /// r(θ). A value that is not finite rejects θ.
    fn residuals(&self, theta: &[f64]) -> Vec<f64>;

    /// Jᵀw at θ, without forming J.
    fn pullback(&self, theta: &[f64], w: &[f64]) -> Vec<f64>;

    /// JᵀJ and Jᵀr at θ.
    fn linearise(&self, theta: &[f64]) -> Normal;

    /// The parameters that are bounded.
    fn bounds(&self) -> &[Bound] {
        &[]
    }
}

/// A point of the search.
#[derive(Clone, Debug)]
pub struct State {
    /// θ.
    pub theta: Vec<f64>,
    /// r(θ).
    pub residuals: Vec<f64>,
    /// ‖r‖², infinite where a residual is not finite.
    pub loss: f64,
}

impl State {
    /// Evaluates the problem at θ, moved inside its bounds.
    pub fn at(problem: &dyn LeastSquares, mut theta: Vec<f64>) -> State {
        for bound in problem.bounds() {
            theta[bound.index] = theta[bound.index].clamp(bound.min, bound.max);
        }
        let residuals = problem.residuals(&theta);
        let loss: f64 = residuals.iter().map(|r| r * r).sum();
        State { theta, residuals, loss: if loss.is_nan() { f64::INFINITY } else { loss } }
    }
}

/// A direction and a step rule.
pub trait Optimiser {
    /// The next point, or `None` where no step makes progress.
    fn step(&mut self, problem: &dyn LeastSquares, state: &State) -> Option<State>;
}

/// How a run of [`minimise`] ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The steps taken.
    pub steps: usize,
    /// The final ‖r‖².
    pub loss: f64,
    /// The final r.
    pub residuals: Vec<f64>,
    /// No step made progress.
    pub stalled: bool,
}

/// Takes up to `steps` steps from `theta`. The observer sees each point before a step leaves it, and returns whether to go on.
pub fn minimise(
    problem: &dyn LeastSquares,
    theta: &mut [f64],
    optimiser: &mut dyn Optimiser,
    steps: usize,
    mut observer: impl FnMut(&State) -> bool,
) -> Outcome {
    let mut state = State::at(problem, theta.to_vec());
    let (mut taken, mut stalled) = (0, false);
    while taken < steps && !stalled && observer(&state) {
        match optimiser.step(problem, &state) {
            Some(next) => (state, taken) = (next, taken + 1),
            None => stalled = true,
        }
    }
    theta.copy_from_slice(&state.theta);
    Outcome { steps: taken, loss: state.loss, residuals: state.residuals, stalled }
}
