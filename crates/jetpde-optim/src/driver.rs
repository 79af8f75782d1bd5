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

impl Bound {
    pub(crate) fn clamp(&self, theta: &mut [f64]) {
        theta[self.index] = theta[self.index].clamp(self.min, self.max);
    }

    /// Whether descent would take the parameter out of the interval.
    pub(crate) fn blocks(&self, theta: &[f64], gradient: &[f64]) -> bool {
        let (value, slope) = (theta[self.index], gradient[self.index]);
        (value <= self.min && slope > 0.0) || (value >= self.max && slope < 0.0)
    }
}

/// Minimise ‖r(θ)‖².
pub trait LeastSquares: Sync {
    /// r(θ). A value that is not finite rejects θ.
    fn residuals(&self, theta: &[f64]) -> Vec<f64>;

    /// Jᵀw at θ, without forming J.
    fn pullback(&self, theta: &[f64], w: &[f64]) -> Vec<f64>;

    /// ‖r‖² and its gradient 2Jᵀr at θ. A problem overrides this to get both from one pass forward and one back.
    fn loss_and_gradient(&self, theta: &[f64]) -> (f64, Vec<f64>) {
        let residuals = self.residuals(theta);
        let gradient = self.pullback(theta, &residuals).into_iter().map(|g| 2.0 * g).collect();
        (residuals.iter().map(|r| r * r).sum(), gradient)
    }

    /// JᵀJ and Jᵀr at θ, from rows that are added in the order of the residuals.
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
    /// r(θ); empty in a state [with a gradient](State::with_gradient).
    pub residuals: Vec<f64>,
    /// The gradient of the loss, in such a state; else empty.
    pub gradient: Vec<f64>,
    /// ‖r‖², infinite where a residual is not finite.
    pub loss: f64,
}

impl State {
    /// Evaluates the problem at θ, moved inside its bounds.
    pub fn at(problem: &dyn LeastSquares, mut theta: Vec<f64>) -> State {
        problem.bounds().iter().for_each(|bound| bound.clamp(&mut theta));
        let residuals = problem.residuals(&theta);
        let loss: f64 = residuals.iter().map(|r| r * r).sum();
        State { theta, residuals, gradient: Vec::new(), loss: if loss.is_nan() { f64::INFINITY } else { loss } }
    }

    /// Evaluates the loss and its gradient at θ, moved inside its bounds. The loss is infinite where either is not finite.
    pub fn with_gradient(problem: &dyn LeastSquares, mut theta: Vec<f64>) -> State {
        problem.bounds().iter().for_each(|bound| bound.clamp(&mut theta));
        let (loss, gradient) = problem.loss_and_gradient(&theta);
        let finite = loss.is_finite() && gradient.iter().all(|g| g.is_finite());
        State { theta, residuals: Vec::new(), gradient, loss: if finite { loss } else { f64::INFINITY } }
    }
}

/// A direction and a step rule.
pub trait Optimiser {
    /// The point θ, with what [`step`](Optimiser::step) needs to know of it.
    fn start(&self, problem: &dyn LeastSquares, theta: Vec<f64>) -> State {
        State::at(problem, theta)
    }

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
    /// The final r, where the optimiser works with residuals.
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
    let mut state = optimiser.start(problem, theta.to_vec());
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
