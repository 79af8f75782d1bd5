//! Unknown functions as formulas.
//!
//! The fields are fitted to the data alone, and the equations' `weak` form suggests the terms. Fields and coefficients are then
//! fitted together. At each stage of that fit it is linearised with every candidate set free and the fields eliminated, which gives
//! the loss that any other choice of terms would reach; an information criterion on that loss has the last word.

pub(super) mod compare;
mod report;
mod subsets;
mod weak;

use jetpde_expr::{Expr, Node, Var};

use super::inverse::{self, Start};
use super::joint::Joint;
use super::linear::Linearised;
use super::measured::Measured;
use super::{Fit, Found, knob, misfit, unknowns};
use crate::problem::{FunctionKind, Problem};
use crate::solution::{Callee, Solution};
use subsets::{Regression, Subset};

/// The most terms that one formula may have.
const LARGEST: usize = 10;
/// In the weak form, a term must shrink the squared residual by this factor.
const WORTH: f64 = 1.6;
/// The choice of terms changes at most this often in a fit.
const CHANGES: usize = 8;

/// A term that a function may have.
#[derive(Clone)]
struct Candidate {
    function: usize,
    term: Expr,
}

impl Candidate {
    fn numbers(&self) -> Vec<usize> {
        let mut numbers = Vec::new();
        self.term.walk(|part| {
            if let Node::Var(Var::Unknown(index)) = part.node() {
                numbers.push(*index);
            }
        });
        numbers
    }

    /// 1 for a plain argument, and a little more for each operation, so that the simpler of two equal fits wins.
    fn complexity(&self) -> f64 {
        1.0 + 0.04 * (self.term.size() - 1).min(8) as f64 + 0.3 * self.numbers().len() as f64
    }
}

/// The candidates of all formulas, in the order of the functions.
fn candidates(problem: &Problem) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (function, own) in problem.functions.iter().enumerate() {
        if let FunctionKind::Formula(library) = &own.kind {
            candidates.extend(library.terms.iter().map(|term| Candidate { function, term: term.clone() }));
        }
    }
    candidates
}

/// The solution in which the unknown formulas have just these terms, which are in the order of the functions.
fn with_terms<'a>(problem: &Problem, solution: &Solution, terms: impl Iterator<Item = (&'a Candidate, f64)> + Clone) -> Solution {
    let mut solution = solution.clone();
    for (function, callee) in solution.callees.iter_mut().enumerate() {
        if let (Callee::Formula(formula), true) = (callee, problem.functions[function].kind.is_unknown()) {
            let own = terms.clone().filter(|(candidate, _)| candidate.function == function);
            (formula.terms, formula.coefficients) = own.map(|(candidate, coefficient)| (candidate.term.clone(), coefficient)).unzip();
        }
    }
    solution
}

/// Where each of these terms' coefficients is in [`Solution::shared`], for a solution that has just these.
fn places<'a>(solution: &Solution, terms: impl Iterator<Item = &'a Candidate>) -> Vec<usize> {
    let mut next: Vec<usize> = (0..solution.callees.len()).map(|function| solution.first_weight(function)).collect();
    let place = |candidate: &Candidate| {
        next[candidate.function] += 1;
        next[candidate.function] - 1
    };
    terms.map(place).collect()
}

/// The search for the terms.
struct Search {
    candidates: Vec<Candidate>,
    largest: usize,
    /// The candidates in use.
    chosen: Vec<usize>,
    /// The choices that have been fitted and left.
    left: Vec<Vec<usize>>,
    rivals: Vec<Subset>,
    /// For each number of terms, the best choice's relative error in the weak form.
    errors: Vec<f64>,
}

impl Search {
    fn new(problem: &Problem) -> Search {
        let candidates = candidates(problem);
        let largest = LARGEST + 4 * (problem.functions.iter().filter(|f| matches!(f.kind, FunctionKind::Formula(_))).count() - 1);
        Search { candidates, largest, chosen: Vec::new(), left: Vec::new(), rivals: Vec::new(), errors: Vec::new() }
    }

    fn terms(&self, columns: &[usize]) -> impl Iterator<Item = &Candidate> + Clone {
        columns.iter().map(|&index| &self.candidates[index])
    }

    /// Gives the solution the terms that the weak form suggests. A number inside a term is tried at values around its guess.
    /// Returns the relative errors of the best choices of as many terms.
    fn suggest(&mut self, fit: &mut Fit, solution: &mut Solution) -> Vec<f64> {
        let problem = fit.problem;
        let mut variants: Vec<(usize, Option<(usize, f64)>)> = Vec::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            variants.push((index, None));
            for number in candidate.numbers() {
                let (own, guess) = (&problem.numbers[number], solution.numbers[number]);
                let values = (-24..=24).map(|k| if guess == 0.0 { 1.0 } else { guess } * 2f64.powf(f64::from(k) / 8.0));
                variants.extend(values.filter(|value| (own.min..=own.max).contains(value)).map(|value| (index, Some((number, value)))));
            }
        }
        let vary = |&(index, setting): &(usize, Option<(usize, f64)>)| {
            let value = |var| setting.filter(|&(number, _)| var == Var::Unknown(number)).map(|(_, value)| Expr::number(value));
            Candidate { term: self.candidates[index].term.substitute(value), ..self.candidates[index] }
        };
        let varied: Vec<Candidate> = variants.iter().map(vary).collect();
        let trial = with_terms(problem, solution, varied.iter().map(|candidate| (candidate, 0.0)));
        let unknowns: Vec<usize> = (0..problem.numbers.len()).chain(places(&trial, varied.iter())).collect();
        let weak::Averages { residuals, mut columns } = weak::averages(problem, &trial, &unknowns, &mut fit.random);
        let own = columns.split_off(problem.numbers.len());
        let regression = Regression::new(columns, own, variants.iter().map(|(index, _)| *index).collect(), residuals.iter().map(|r| -r).collect());
        let sizes = regression.search(self.largest.min(residuals.len() / 4), &[]);
        self.errors = sizes.iter().map(|subsets| (subsets[0].loss / sizes[0][0].loss).sqrt().min(1.0)).collect();
        let cost = |subset: &Subset| {
            let complexity: f64 = subset.columns.iter().map(|&column| self.candidates[variants[column].0].complexity()).sum();
            (subset.loss + 1e-14 * sizes[0][0].loss).ln() + WORTH.ln() * complexity
        };
        let best = sizes.iter().flatten().min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("the empty subset is there");
        best.columns.iter().filter_map(|&column| variants[column].1).for_each(|(number, value)| solution.numbers[number] = value);
        self.chosen = best.columns.iter().map(|&column| variants[column].0).collect();
        *solution = with_terms(problem, solution, self.terms(&self.chosen).zip(best.coefficients.iter().copied()));
        if knob("TRACE", 0.0) > 0.0 { eprintln!("{:.1}s weak {} errors {:.2?}", super::cpu(), report::text(problem, &self.candidates, &Subset { columns: self.chosen.clone(), ..best.clone() }, None), self.errors.iter().map(|e| e.log10()).collect::<Vec<_>>()); }
        sizes[best.columns.len()].iter().map(|subset| (subset.loss / sizes[0][0].loss).sqrt().min(1.0)).collect()
    }

    /// Compares all choices of terms in the linearised fit, and takes a better one if there is one. Returns whether it did.
    fn review(&mut self, joint: &mut Joint) -> bool {
        let (problem, shared) = (joint.fit.problem, joint.task.solution.shared());
        let mut values = vec![0.0; self.candidates.len()];
        self.chosen.iter().zip(places(&joint.task.solution, self.terms(&self.chosen))).for_each(|(&index, place)| values[index] = shared[place]);
        let mut task = joint.task_for(with_terms(problem, &joint.task.solution, self.candidates.iter().zip(values)));
        task.measure_numbers();
        let Some(linear) = Linearised::new(&task) else { return false };

        // With the fields eliminated, the loss is `least + ‖R(θ - θ₀) + z‖²` in the shared entries θ.
        let (least, mut upper, z) = linear.reduce();
        let places = places(&task.solution, self.candidates.iter());
        let (mut target, mut forced, mut columns): (Vec<f64>, _, _) = (z.iter().map(|z| -z).collect(), Vec::new(), Vec::new());
        for ((free, theta), column) in task.shared.iter().zip(&linear.theta[linear.system.first_shared()..]).zip(upper.drain(..)) {
            if places.binary_search(&free.index).is_ok() {
                target.iter_mut().zip(&column).for_each(|(target, r)| *target += r * theta);
                columns.push(column.iter().map(|r| r / free.unit).collect());
            } else {
                forced.push(column);
            }
        }
        let regression = Regression::new(forced, columns, (0..self.candidates.len()).collect(), target);
        let sizes = regression.search(self.largest.min(self.chosen.len() + 3), &self.chosen);

        // Noise that is independent from row to row calls for the extended Bayesian criterion. The share of the loss that is
        // systematic, the error of the networks or of the data's source, is no evidence: spurious terms explain much of that.
        let rows = linear.system.data_rows().iter().filter(|&&measured| measured).count() as f64;
        let (statements, data) = ((joint.task.physics * joint.task.residual()).powi(2), joint.misfit.powi(2));
        let systematic = (statements + data * misfit::correlation(&joint.task)) / (statements + data);
        let penalty = (rows.ln() + 2.0 * (self.candidates.len() as f64).ln()) / rows + (0.1 * systematic + 8.0 * systematic.powi(3)).ln_1p();
        let cost = |subset: &Subset| (least + subset.loss).ln() + penalty * self.terms(&subset.columns).map(Candidate::complexity).sum::<f64>();
        let current = regression.fit(&self.chosen);
        let fresh = |subset: &&Subset| self.left.iter().filter(|left| **left == subset.columns).count() < 2;
        let best = sizes.iter().flatten().filter(fresh).min_by(|a, b| cost(a).total_cmp(&cost(b)));
        let better = best.filter(|best| cost(best) < cost(&current) - 0.05 * penalty && self.left.len() < CHANGES);
        if knob("TRACE", 0.0) > 0.0 { eprintln!("{:.1}s review sys {systematic:.2} pen {penalty:.1e} now {:.3?} sizes {:.3?} -> {:?}", super::cpu(), (current.loss / least).ln_1p(), sizes.iter().map(|s| (s[0].loss / least).ln_1p()).collect::<Vec<_>>(), better.map(|b| report::text(problem, &self.candidates, b, None))); }
        let choice = better.unwrap_or(&current);

        // A rival is as small, and fits within odds of 1 in 50, or within what the networks' own error can hide.
        let exact = systematic > 0.3 && joint.misfit < 1e-3;
        let margin = if exact { 400f64.ln() } else { 8.0 / rows + 0.1 * systematic };
        let is_rival = |other: &&Subset| other.columns != choice.columns && ((least + other.loss) / (least + choice.loss)).ln() < margin;
        self.rivals = sizes.get(choice.columns.len()).into_iter().flatten().filter(is_rival).take(5).cloned().collect();
        let Some(better) = better else { return false };
        self.left.push(std::mem::replace(&mut self.chosen, better.columns.clone()));
        joint.change_law(with_terms(problem, &joint.task.solution, self.terms(&self.chosen).zip(better.coefficients.iter().copied())));
        true
    }
}

/// Whether the problem has a formula to find.
pub(super) fn is_sought(problem: &Problem) -> bool {
    problem.functions.iter().any(|function| matches!(function.kind, FunctionKind::Formula(_)))
}

pub(super) fn solve(fit: &mut Fit, measured: Measured) -> Found {
    let mut search = Search::new(fit.problem);
    let mut start: Start = inverse::start(fit, &measured);
    if measured.covers_all() {
        fit.control.stage("searching for terms");
        search.suggest(fit, &mut start.solution);
    }
    let (free_misfit, problem) = (start.misfit, fit.problem);
    let mut joint = Joint::new(fit, measured, start);
    // The less of the loss the statements' own error makes up, the finer the terms that noisy data can decide.
    joint.slack = knob("FSLACK", 0.2);
    let stop = joint.run(&mut |joint| search.review(joint));
    let mut found = joint.conclude(stop);
    report::describe(problem, &search, &mut found);
    // An unknown number whose term was not chosen is no part of the result.
    let used = |index: &usize| search.terms(&search.chosen).any(|candidate| candidate.numbers().contains(index)) || unknowns::is_stated(problem, *index);
    found.idle = (0..problem.numbers.len()).filter(|index| !used(index)).collect();
    if let Some(free) = free_misfit.filter(|&free| joint.misfit > 1e-2 && joint.misfit > 1.5 * free) {
        found.doubts.push(format!(
            "no formula from the library fits: the best misses the data by {:.1}% of their spread, where free fields miss them by {:.1}%. \
             Add arguments or `extra` terms, raise `degree`, or try the form \"network\"",
            100.0 * joint.misfit,
            100.0 * free
        ));
    }
    found
}
