//! Unknown numbers and functions: their start and their scales.

use jetpde_expr::{Node, Var};
use jetpde_net::{Activation, Network};
use jetpde_optim::{LeastSquares, State};

use super::Task;
use crate::fit::rows::system::Free;
use crate::fit::tuning::collocation::MAX_UNIT_PER_VALUE;
use crate::fit::tuning::network_law::{DETERMINED_WEIGHTS, MIN_PRIOR_WIDTH};
use crate::function::law::Law;
use crate::problem::{FIELDS, FunctionKind, NetworkOptions, Number, Problem, powers};
use crate::random::Rng;
use crate::sampling::uses::{Use, derivatives, sample_uses, uses};
use crate::solution::design::random_weights;
use crate::solution::{Callee, Solution};
use crate::statistics::{finite, mean, range, rms, spread};

/// Every unknown number, and the weights of every unknown function.
pub(crate) fn free(problem: &Problem, solution: &Solution) -> Vec<Free> {
    let entry = |index, min, max| Free { index, unit: 1.0, decay: 0.0, centre: 0.0, stated: None, min, max };
    let of_number = |(index, number): (usize, &Number)| Free {
        centre: number.prior.map_or(0.0, |[mean, _]| mean),
        stated: number.prior.map(|[_, deviation]| deviation),
        ..entry(index, number.min, number.max)
    };
    let mut free: Vec<Free> = problem.numbers.iter().enumerate().map(of_number).collect();
    for function in (0..problem.functions.len()).filter(|&function| problem.functions[function].kind.is_unknown()) {
        let (first, count) = (solution.first_weight(function), solution.callees[function].weights().len());
        let movable = solution.law(function).map_or(vec![true; count], Law::movable);
        free.extend((0..count).filter(|&k| movable[k]).map(|k| entry(first + k, f64::NEG_INFINITY, f64::INFINITY)));
    }
    free
}

/// Whether an unknown number appears in a statement or in fitted data, and not only in a formula's library.
pub(crate) fn is_stated(problem: &Problem, number: usize) -> bool {
    problem.experiments.iter().any(|experiment| {
        let sides = experiment
            .equations
            .iter()
            .chain(&experiment.conditions)
            .flat_map(|statement| [&statement.left, &statement.right]);
        let series = experiment.data.iter().flat_map(|set| &set.series).map(|series| &series.expr);
        sides.chain(series).any(|expr| expr.any(|node| matches!(node, Node::Var(Var::Unknown(own)) if *own == number)))
    })
}

impl Task {
    /// Whether an entry of [`Solution::shared`] has units: a number or a formula's coefficient, and not a network law's weight.
    pub fn has_units(&self, index: usize) -> bool {
        let weights = |function| self.solution.first_weight(function)..self.solution.first_weight(function + 1);
        (0..self.solution.callees.len())
            .all(|function| self.solution.law(function).is_none() || !weights(function).contains(&index))
    }

    /// The same task, on the same points and with the same weights, for a solution whose laws differ.
    pub fn with_laws(&self, problem: &Problem, solution: Solution) -> Task {
        Task { shared: free(problem, &solution), solution, ..self.clone() }
    }

    /// Gives each such entry the unit that makes its column of the Jacobian as long as those of the weights.
    pub fn measure_numbers(&mut self) {
        let entries: Vec<usize> = (0..self.shared.len()).filter(|&k| self.has_units(self.shared[k].index)).collect();
        if entries.is_empty() {
            return;
        }
        let free: Vec<Free> = entries.iter().map(|&k| self.shared[k].clone()).collect();
        let system = self.system_of(self.terms(), 0, &free);
        for (k, square) in entries.into_iter().zip(system.linearise(&system.theta()).diagonal()) {
            let free = &mut self.shared[k];
            let (unit, value) = (
                free.unit * self.weights.penalty / square.sqrt(),
                self.solution.numbers.get(free.index).map_or(0.0, |value| value.abs()),
            );
            // While the fields are still flat a number may have next to no effect, which is no reason for a leap.
            let unit = if !self.hold_fields && value > 0.0 { unit.min(MAX_UNIT_PER_VALUE * value) } else { unit };
            if unit.is_normal() {
                free.unit = unit;
            }
        }
    }

    /// Draws each number that has a prior towards its mean, where a row has the noise `noise`.
    pub fn set_priors(&mut self, noise: f64) {
        self.shared.iter_mut().for_each(|free| free.decay = free.stated.map_or(free.decay, |width| noise / width));
    }

    /// Draws each law's network towards zero, as a prior would if a row had the noise `noise`. The prior's width follows the weights,
    /// so a network that the data need is hardly held, and one that they do not need fades: what the polynomial can express is then
    /// left to that, which extrapolates better. Priors that are stated or chosen have their own widths.
    pub fn set_decay(&mut self, noise: f64) {
        for function in 0..self.solution.callees.len() {
            let Some(law) = self.solution.law(function) else { continue };
            let (first, weights) = (self.solution.first_weight(function), &law.weights[law.monomials.len()..]);
            let width = (weights.iter().map(|w| w * w).sum::<f64>() / DETERMINED_WEIGHTS).sqrt().max(MIN_PRIOR_WIDTH);
            for free in self.shared.iter_mut().filter(|free| (first..first + law.weights.len()).contains(&free.index)) {
                let usual = if free.index < first + law.monomials.len() { 1.0 } else { width };
                free.decay = noise / law.prior.get(free.index - first).unwrap_or(&usual);
            }
        }
    }
}

/// Tries each number at other powers of ten, with the fields held, and keeps what is clearly better. Steps cannot mend a guess that is
/// so far off that its term has vanished, as in exp(-E/(R*T)). Returns whether any has changed.
pub(crate) fn scan(problem: &Problem, task: &mut Task) -> bool {
    let count = problem.numbers.len();
    let system = task.system_of(task.terms(), 0, &task.shared[..count]);
    let mut best = State::at(&system, system.theta());
    // A number that enters linearly needs no search.
    let nonlinear = |k: &usize| {
        let var = Var::Unknown(*k);
        let mut equations = problem.experiments.iter().flat_map(|experiment| &experiment.equations);
        equations.any(|equation| {
            (&equation.left - &equation.right).derivative(var).any(|node| matches!(node, Node::Var(own) if *own == var))
        })
    };
    for k in (0..count).filter(nonlinear) {
        let start = best.theta.clone();
        for power in (1..=24).flat_map(|half_decades| [half_decades, -half_decades]) {
            let mut theta = start.clone();
            theta[k] *= 10f64.powf(0.5 * f64::from(power));
            let trial = State::at(&system, theta);
            if trial.loss < 0.5 * best.loss {
                best = trial;
            }
        }
    }
    let changed = best.theta != system.theta();
    let solution = system.solution_at(&best.theta);
    task.edit().solution(solution);
    changed
}

/// A law of no particular scale, that is about constant. `derivatives` says which arguments hold one.
fn new_law(arguments: &[String], options: &NetworkOptions, derivatives: &[bool], random: &mut Rng) -> Law {
    let inputs = arguments.len();
    let hidden = options.hidden.clone().unwrap_or(vec![if inputs == 1 { 10 } else { 12 }; 2]);
    let network = Network {
        inputs,
        hidden,
        outputs: 1,
        activation: options.activation.unwrap_or(Activation::Tanh),
        residual: false,
    };
    // By default, a law of derivatives has the cubic terms of reactions and of transport too: those with at most one derivative.
    let sum =
        |powers: &[u8], all: bool| powers.iter().zip(derivatives).map(|(p, &is)| p * u8::from(all || is)).sum::<u8>();
    let is_usual = |powers: &Vec<u8>| sum(powers, true) < 3 || (derivatives.contains(&true) && sum(powers, false) < 2);
    let mut monomials = powers(inputs, options.degree.unwrap_or(3)).split_off(1);
    monomials.retain(|powers| options.degree.is_some() || is_usual(powers));
    let mut weights = vec![0.0; monomials.len()];
    weights.extend(random_weights(&network, 2.0 / (inputs as f64).sqrt(), 0.0, random));
    let (min, max) = (Some(options.min).filter(|min| min.is_finite()), Some(options.max).filter(|max| max.is_finite()));
    let (centres, widths, seen) = (vec![0.0; inputs], vec![1.0; inputs], vec![[0.0; 2]; inputs]);
    let mut law = Law {
        arguments: arguments.to_vec(),
        seen,
        centres,
        widths,
        offset: 0.0,
        size: 1.0,
        min,
        max,
        monomials,
        network,
        weights,
        prior: Vec::new(),
        doubts: Vec::new(),
    };
    law.start_at(options.start.unwrap_or(0.0));
    law
}

impl Law {
    /// Sets the offset, or one near it that is strictly inside the bounds.
    fn start_at(&mut self, value: f64) {
        self.offset = match (self.min, self.max) {
            (Some(min), Some(max)) if value <= min || value >= max => 0.5 * (min + max),
            (Some(min), None) if value <= min => min + self.size,
            (None, Some(max)) if value >= max => max - self.size,
            _ => value,
        };
    }
}

/// Gives each unknown function a law, so that expressions can be evaluated.
pub(crate) fn start_laws(problem: &Problem, solution: &mut Solution, random: &mut Rng) {
    for (index, function) in problem.functions.iter().enumerate() {
        if let FunctionKind::Network(options) = &function.kind {
            let mut law = new_law(&function.arguments, options, &derivatives(problem, index), random);
            // A function that multiplies a field is a coefficient, and a zero one would switch its term off.
            let multiplies = |(residual, expr, _): &Use| {
                residual.partial(expr).any(|node| matches!(node, Node::Call(call) if call.function == FIELDS))
            };
            if options.start.is_none()
                && (0..problem.experiments.len()).flat_map(|e| uses(problem, e, index)).any(|u| multiplies(&u.0))
            {
                law.start_at(1.0);
            }
            solution.callees[index] = Callee::Law(law);
        }
    }
}

/// Scales each unknown function to the arguments that these fields give it, and to what its statements lack.
pub(crate) fn scale_laws(problem: &Problem, solution: &mut Solution, random: &mut Rng) {
    for (index, function) in problem.functions.iter().enumerate() {
        let FunctionKind::Network(options) = &function.kind else { continue };
        if solution.law(index).is_some_and(Law::is_scaled) {
            continue;
        }
        let columns = sample_uses(problem, solution, index, random);
        let ([residual, slope], Callee::Law(law)) =
            (&columns[function.arguments.len()..], &mut solution.callees[index])
        else {
            continue;
        };
        for (k, values) in columns[..function.arguments.len()].iter().enumerate() {
            let values: Vec<f64> = finite(values).collect();
            let ([low, high], (centre, deviation)) = (range(&values), spread(&values));
            // Derivatives are small nearly everywhere and large at fronts: the width is a compromise between the two.
            let width = (deviation * (high - low) / 2.0).sqrt();
            law.centres[k] = if centre.abs() < deviation { 0.0 } else { centre };
            law.widths[k] = [width, centre.abs()].into_iter().find(|width| *width > 1e-9 * centre.abs()).unwrap_or(1.0);
        }
        // What the function would have to be, weighted by its effect: r ≈ r₀ + slope·(value - offset).
        let wanted =
            || residual.iter().zip(slope).filter(|(r, s)| (*r * *s).is_finite()).map(|(r, s)| (s * law.offset - r, *s));
        let effect = rms(wanted().map(|(_, s)| s));
        let constant = mean(wanted().map(|(want, s)| want * s)) / effect.powi(2);
        let size = rms(wanted().map(|(want, _)| want)) / effect;
        if size.is_normal() {
            law.size = size;
            law.start_at(options.start.unwrap_or(constant));
        }
    }
}
