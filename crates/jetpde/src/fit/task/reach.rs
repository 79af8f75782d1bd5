//! How much of a hidden law is left to its network.
//!
//! Data lie on a thin sheet in the space of a law's arguments, and many laws agree on that sheet. Those that lean on a derivative
//! which they do not need are unstable off it. So a law of the fields' derivatives is kept as plain as the data allow: its network
//! sees no arguments, or only those that are no derivatives, or all; and the monomials that it can do without fade.

use super::Task;
use crate::function::law::Law;
use crate::problem::{FunctionKind, Problem};
use crate::random::Rng;
use crate::sampling::uses::derivatives;
use crate::solution::design::random_weights;
use crate::solution::{Callee, Solution};

/// The arguments that a network sees.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Reach {
    Nothing,
    Values,
    All,
}

impl Reach {
    pub const LEVELS: [Reach; 3] = [Reach::Nothing, Reach::Values, Reach::All];

    fn sees(self, is_derivative: bool) -> bool {
        self == Reach::All || (self == Reach::Values && !is_derivative)
    }
}

impl Law {
    /// The places in [`Law::weights`] of the first layer's weights on an argument.
    fn column(&self, argument: usize) -> impl Iterator<Item = usize> + use<> {
        let (layer, first) = (self.network.layers().next().expect("a network has a layer"), self.monomials.len());
        layer.weights.skip(argument).step_by(layer.inputs).map(move |k| first + k)
    }

    fn sees(&self, argument: usize) -> bool {
        self.column(argument).any(|k| self.weights[k] != 0.0)
    }

    fn is_blind(&self) -> bool {
        !(0..self.arguments.len()).any(|argument| self.sees(argument))
    }

    /// For each weight, whether a fit may move it. A network that sees nothing is left with its last bias.
    pub(crate) fn movable(&self) -> Vec<bool> {
        if !self.prior.is_empty() {
            return self.prior.iter().map(|&width| width > 0.0).collect();
        }
        let mut movable = vec![true; self.weights.len()];
        if self.is_blind() {
            movable[self.monomials.len()..self.weights.len() - 1].fill(false);
        }
        let unseen = (0..self.arguments.len()).filter(|&argument| !self.sees(argument));
        unseen.flat_map(|argument| self.column(argument)).for_each(|k| movable[k] = false);
        movable
    }
}

/// The network laws that have a polynomial and a derivative among their arguments: each function's index, and which arguments those are.
#[derive(Default)]
pub(crate) struct HiddenLaws(Vec<(usize, Vec<bool>)>);

impl HiddenLaws {
    pub fn of(problem: &Problem) -> HiddenLaws {
        let has_polynomial = |function: &usize| matches!(&problem.functions[*function].kind, FunctionKind::Network(options) if options.degree != Some(0));
        let marked = (0..problem.functions.len())
            .filter(has_polynomial)
            .map(|function| (function, derivatives(problem, function)));
        HiddenLaws(marked.filter(|(_, marks)| marks.contains(&true)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least reach that covers what the networks of a solution see.
    pub fn reach(&self, solution: &Solution) -> Reach {
        let covers = |reach: &Reach| {
            self.0.iter().all(|(function, marks)| {
                let law = solution.law(*function).expect("a network function has a law");
                marks.iter().enumerate().all(|(argument, &mark)| reach.sees(mark) || !law.sees(argument))
            })
        };
        Reach::LEVELS.into_iter().find(covers).unwrap_or(Reach::All)
    }

    /// The solution in which the networks have this reach. An argument that comes into view does not yet change the law.
    pub fn with_reach(&self, solution: &Solution, reach: Reach, random: &mut Rng) -> Solution {
        let mut solution = solution.clone();
        for (function, marks) in &self.0 {
            let Callee::Law(law) = &mut solution.callees[*function] else { continue };
            let (first, last) = (law.monomials.len(), law.weights.len() - 1);
            if law.is_blind() {
                let seen = marks.iter().filter(|&&mark| reach.sees(mark)).count().max(1);
                let drawn = random_weights(&law.network, 2.0 / (seen as f64).sqrt(), 0.0, random);
                law.weights[first..last].copy_from_slice(&drawn[..last - first]);
            }
            for (argument, &mark) in marks.iter().enumerate() {
                if !(reach.sees(mark) && law.sees(argument)) {
                    law.column(argument).for_each(|k| law.weights[k] = if reach.sees(mark) { 1e-12 } else { 0.0 });
                }
            }
        }
        solution
    }

    /// Draws each monomial towards zero, as a prior would if a row had the noise `noise`. The prior's width follows the coefficient
    /// down to `narrowest`, so one that the data need is hardly held.
    pub fn prune(&self, task: &mut Task, noise: f64, narrowest: f64) {
        for (function, _) in &self.0 {
            let (first, law) = (task.solution.first_weight(*function), task.solution.law(*function));
            let coefficients = law.map_or(&[][..], |law| &law.weights[..law.monomials.len()]);
            for free in task.shared.iter_mut().filter(|free| (first..first + coefficients.len()).contains(&free.index))
            {
                free.decay = noise / coefficients[free.index - first].abs().max(narrowest);
            }
        }
    }
}
