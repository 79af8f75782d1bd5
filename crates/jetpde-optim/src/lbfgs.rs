//! Limited-memory BFGS (Nocedal and Wright, algorithm 7.4), with a search for the weak Wolfe conditions.
//!
//! A parameter that the gradient presses against its bound stays out of the step, and trial points are moved inside the bounds.

use std::collections::VecDeque;

use crate::{LeastSquares, Optimiser, State};

/// The share of the slope's promise that a step must keep.
const ARMIJO: f64 = 1e-4;
/// A step is too short while the slope is above this share of the first one.
const CURVATURE: f64 = 0.9;
/// Points tried along one direction.
const TRIALS: usize = 30;

/// The optimiser's state between steps.
#[derive(Clone, Debug)]
pub struct Lbfgs {
    history: usize,
    /// The latest steps, oldest first.
    pairs: VecDeque<Pair>,
}

/// A step s, and the change y of the gradient along it.
#[derive(Clone, Debug)]
struct Pair {
    s: Vec<f64>,
    y: Vec<f64>,
    sy: f64,
}

/// In eight partial sums, which the compiler keeps in vector registers.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let sums = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|k| sums[k] + a[k] * b[k]));
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn add(sum: &mut [f64], factor: f64, x: &[f64]) {
    sum.iter_mut().zip(x).for_each(|(sum, x)| *sum += factor * x);
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

impl Lbfgs {
    /// An optimiser that remembers so many steps.
    pub fn new(history: usize) -> Lbfgs {
        Lbfgs { history, pairs: VecDeque::new() }
    }

    /// Drops the remembered steps, as is due when the parameters change their meaning.
    pub fn forget(&mut self) {
        self.pairs.clear();
    }

    /// -H·g, by the two-loop recursion.
    fn direction(&self, state: &State, held: &[usize]) -> Vec<f64> {
        let mut d: Vec<f64> = state.gradient.iter().map(|g| -g).collect();
        held.iter().for_each(|&index| d[index] = 0.0);
        let mut alphas = Vec::with_capacity(self.pairs.len());
        for Pair { s, y, sy } in self.pairs.iter().rev() {
            let alpha = dot(s, &d) / sy;
            add(&mut d, -alpha, y);
            alphas.push(alpha);
        }
        // With no history, the step that would bring the loss to zero if it were linear.
        let scale = self.pairs.back().map_or_else(|| state.loss / dot(&d, &d), |last| last.sy / dot(&last.y, &last.y));
        d.iter_mut().for_each(|d| *d *= scale);
        for (Pair { s, y, sy }, alpha) in self.pairs.iter().zip(alphas.into_iter().rev()) {
            let beta = dot(y, &d) / sy;
            add(&mut d, alpha - beta, s);
        }
        held.iter().for_each(|&index| d[index] = 0.0);
        d
    }
}

/// A point along `direction` that meets the Wolfe conditions, or else the furthest that lowers the loss enough.
fn search(problem: &dyn LeastSquares, state: &State, direction: &[f64]) -> Option<State> {
    let slope = Some(dot(&state.gradient, direction)).filter(|slope| *slope < 0.0)?;
    let (mut short, mut long, mut length, mut best) = (0.0, f64::INFINITY, 1.0, None);
    for _ in 0..TRIALS {
        let mut theta = state.theta.clone();
        add(&mut theta, length, direction);
        let trial = State::with_gradient(problem, theta);
        if trial.loss >= state.loss + ARMIJO * length * slope {
            long = length;
        } else if dot(&trial.gradient, direction) < CURVATURE * slope {
            (short, best) = (length, Some(trial));
            length = (3.0 * short).min(short.midpoint(long));
            continue;
        } else {
            return Some(trial);
        }
        // The least of the parabola through the two losses and the first slope.
        let least = -0.5 * slope * long * long / (trial.loss - state.loss - slope * long);
        length = least.max(short + 0.1 * (long - short)).min(short.midpoint(long));
    }
    best
}

impl Optimiser for Lbfgs {
    fn start(&self, problem: &dyn LeastSquares, theta: Vec<f64>) -> State {
        State::with_gradient(problem, theta)
    }

    fn step(&mut self, problem: &dyn LeastSquares, state: &State) -> Option<State> {
        let pressed = problem.bounds().iter().filter(|bound| bound.blocks(&state.theta, &state.gradient));
        let held: Vec<usize> = pressed.map(|bound| bound.index).collect();
        let next = loop {
            match search(problem, state, &self.direction(state, &held)) {
                Some(next) => break next,
                None if self.pairs.is_empty() => return None,
                None => self.forget(),
            }
        };
        let (s, mut y) = (difference(&next.theta, &state.theta), difference(&next.gradient, &state.gradient));
        held.iter().for_each(|&index| y[index] = 0.0);
        let sy = dot(&s, &y);
        // Only a pair with positive curvature keeps H positive definite.
        if sy > 1e-10 * (dot(&s, &s) * dot(&y, &y)).sqrt() {
            self.pairs.push_back(Pair { s, y, sy });
        }
        self.pairs.drain(..self.pairs.len().saturating_sub(self.history));
        Some(next)
    }
}
