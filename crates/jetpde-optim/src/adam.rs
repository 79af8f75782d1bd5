//! Adam (Kingma and Ba, arXiv 1412.6980), and schedules for its learning rate.

use std::f64::consts::PI;

use crate::{LeastSquares, Optimiser, State};

/// The decay of the averages of the gradient and of its square.
const BETAS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

/// The factor on the learning rate after n steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// 1.
    Constant,
    /// factor^⌊n/every⌋.
    Step {
        /// The steps between cuts.
        every: usize,
        /// What each cut multiplies by.
        factor: f64,
    },
    /// factor^(n/every).
    Exponential {
        /// The steps in which the rate changes by `factor`.
        every: usize,
        /// The change in so many steps.
        factor: f64,
    },
    /// 1/(1 + factor·n/every).
    InverseTime {
        /// The steps in which the divisor grows by `factor`.
        every: usize,
        /// Its growth in so many steps.
        factor: f64,
    },
    /// Half a cosine from 1 down to `factor`, where it stays.
    Cosine {
        /// The steps that the fall takes.
        every: usize,
        /// The final value.
        factor: f64,
    },
}

impl Schedule {
    /// The factor after `steps` steps.
    pub fn factor(self, steps: usize) -> f64 {
        let n = steps as f64;
        match self {
            Schedule::Constant => 1.0,
            Schedule::Step { every, factor } => libm::pow(factor, (steps / every) as f64),
            Schedule::Exponential { every, factor } => libm::pow(factor, n / every as f64),
            Schedule::InverseTime { every, factor } => 1.0 / (1.0 + factor * n / every as f64),
            Schedule::Cosine { every, factor } => {
                factor + 0.5 * (1.0 - factor) * (1.0 + libm::cos(PI * (n / every as f64).min(1.0)))
            }
        }
    }
}

/// The optimiser's state between steps. Its steps need not lower the loss.
#[derive(Clone, Debug)]
pub struct Adam {
    rate: f64,
    schedule: Schedule,
    steps: usize,
    /// For each parameter, the running averages of the gradient and of its square.
    moments: Vec<[f64; 2]>,
}

impl Adam {
    /// An optimiser that has taken no step.
    pub fn new(rate: f64, schedule: Schedule) -> Adam {
        Adam { rate, schedule, steps: 0, moments: Vec::new() }
    }

    /// One step on a problem that holds for this step alone, such as a mini-batch: unlike [`Optimiser::step`], it does not
    /// evaluate the point that it reaches. Returns false, and leaves θ, where the loss or the gradient is not finite.
    pub fn descend(&mut self, problem: &dyn LeastSquares, theta: &mut [f64]) -> bool {
        let state = State::with_gradient(problem, theta.to_vec());
        if state.loss.is_finite() {
            theta.copy_from_slice(&self.advance(&state));
            problem.bounds().iter().for_each(|bound| bound.clamp(theta));
        }
        state.loss.is_finite()
    }

    fn advance(&mut self, state: &State) -> Vec<f64> {
        let rate = self.rate * self.schedule.factor(self.steps);
        self.steps += 1;
        self.moments.resize(state.theta.len(), [0.0; 2]);
        // The averages start at zero, which these factors undo.
        let [first, second] = BETAS.map(|beta| 1.0 / (1.0 - libm::pow(beta, self.steps as f64)));
        let moved = |((theta, g), [m, v]): ((&f64, &f64), &mut [f64; 2])| {
            *m += (1.0 - BETAS[0]) * (g - *m);
            *v += (1.0 - BETAS[1]) * (g * g - *v);
            theta - rate * first * *m / ((second * *v).sqrt() + EPSILON)
        };
        state.theta.iter().zip(&state.gradient).zip(&mut self.moments).map(moved).collect()
    }
}

impl Optimiser for Adam {
    fn start(&self, problem: &dyn LeastSquares, theta: Vec<f64>) -> State {
        State::with_gradient(problem, theta)
    }

    fn step(&mut self, problem: &dyn LeastSquares, state: &State) -> Option<State> {
        let theta = state.loss.is_finite().then(|| self.advance(state))?;
        Some(State::with_gradient(problem, theta)).filter(|next| next.loss.is_finite())
    }
}
