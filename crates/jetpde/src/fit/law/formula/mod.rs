//! Unknown functions as formulas.
//!
//! The fields are fitted to the data alone, and the equations' `weak` form suggests the terms. Fields and coefficients are then
//! fitted together, and wherever the law binds in that fit, the choice of terms is revised.

pub(crate) mod compare;
mod report;
mod revise;
mod subsets;
mod weak;

use jetpde_expr::{Expr, Node, Var};

use crate::fit::assess::found::Found;
use crate::fit::context::{Fit, Start};
use crate::fit::joint::{Joint, inverse};
use crate::fit::monitor::control::Control;
use crate::fit::rows::measured::Measured;
use crate::fit::task::unknowns;
use crate::fit::tuning::formula::{
    ACCURATE_MISFIT, CLEAR_END, CLEAR_LEAD, MAX_ALTERNATIVE_LOSS, MAX_FURTHER_TERMS, MAX_TERMS, NUMBER_COMPLEXITY,
    OPERATION_COMPLEXITY, PLAIN_COMPLEXITY, TERM_WORTH, TRIALS, TWIN_ERROR, WEAK_FLOOR,
};
use crate::fit::tuning::misfit::{COARSE_ERROR, COARSE_RATIO};
use crate::problem::{FunctionKind, Problem};
use crate::random::Rng;
use crate::solution::{Callee, Solution};
use crate::summary::{Check, Doubt};
use subsets::{Regression, Subset};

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
        1.0 + OPERATION_COMPLEXITY * (self.term.size() - 1).min(6) as f64
            + NUMBER_COMPLEXITY * self.numbers().len() as f64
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
fn with_terms<'a>(
    problem: &Problem,
    solution: &Solution,
    terms: impl Iterator<Item = (&'a Candidate, f64)> + Clone,
) -> Solution {
    let mut solution = solution.clone();
    for (function, callee) in solution.callees.iter_mut().enumerate() {
        if let (Callee::Formula(formula), true) = (callee, problem.functions[function].kind.is_unknown()) {
            let own = terms.clone().filter(|(candidate, _)| candidate.function == function);
            (formula.terms, formula.coefficients) =
                own.map(|(candidate, coefficient)| (candidate.term.clone(), coefficient)).unzip();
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
    /// What the weak form found nearly as good.
    alternatives: Vec<Subset>,
    /// The shortest choices that leave next to nothing of the weak form, where there are several: their terms may be equal on these fields.
    twins: Vec<Vec<usize>>,
    /// The choices that have been fitted, each with the logarithm of its loss over that of the present choice.
    tried: Vec<(Subset, f64)>,
    rivals: Vec<Subset>,
    /// Whether the choice has stood up to a comparison with others.
    reviewed: bool,
    /// The floating-point operations that comparisons have taken.
    work: f64,
    /// For each number of terms, the best choice's relative error in the weak form.
    errors: Vec<f64>,
}

impl Search {
    fn new(problem: &Problem) -> Search {
        let candidates = candidates(problem);
        let largest = MAX_TERMS
            + MAX_FURTHER_TERMS
                * (problem.functions.iter().filter(|f| matches!(f.kind, FunctionKind::Formula(_))).count() - 1);
        Search {
            candidates,
            largest,
            chosen: Vec::new(),
            alternatives: Vec::new(),
            twins: Vec::new(),
            tried: Vec::new(),
            rivals: Vec::new(),
            reviewed: false,
            work: 0.0,
            errors: Vec::new(),
        }
    }

    fn terms(&self, columns: &[usize]) -> impl Iterator<Item = &Candidate> + Clone {
        columns.iter().map(|&index| &self.candidates[index])
    }

    /// Gives the solution the terms that the weak form suggests. A number inside a term is tried at values around its guess.
    /// Returns the relative errors of the best choices of up to as many terms. The fields have the relative `misfit`.
    fn suggest(
        &mut self,
        problem: &Problem,
        solution: &mut Solution,
        misfit: Option<f64>,
        random: &mut Rng,
        control: &Control,
    ) -> Vec<Vec<f64>> {
        // On exact data, what is left below the fields' own error is the networks' doing, and earns no term.
        let floor = (2.0 * misfit.unwrap_or(0.0).clamp(WEAK_FLOOR[0], WEAK_FLOOR[1])).powi(2);
        let mut variants: Vec<(usize, Option<(usize, f64)>)> = Vec::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            variants.push((index, None));
            for number in candidate.numbers() {
                let (own, guess) = (&problem.numbers[number], solution.numbers[number]);
                let values = (-24..=24).map(|k| if guess == 0.0 { 1.0 } else { guess } * 2f64.powf(f64::from(k) / 8.0));
                variants.extend(
                    values
                        .filter(|value| (own.min..=own.max).contains(value))
                        .map(|value| (index, Some((number, value)))),
                );
            }
        }
        let vary = |&(index, setting): &(usize, Option<(usize, f64)>)| {
            let value =
                |var| setting.filter(|&(number, _)| var == Var::Unknown(number)).map(|(_, value)| Expr::number(value));
            Candidate { term: self.candidates[index].term.substitute(value), ..self.candidates[index] }
        };
        let varied: Vec<Candidate> = variants.iter().map(vary).collect();
        let trial = with_terms(problem, solution, varied.iter().map(|candidate| (candidate, 0.0)));
        let unknowns: Vec<usize> = (0..problem.numbers.len()).chain(places(&trial, varied.iter())).collect();
        let families: Vec<usize> = variants.iter().map(|(index, _)| *index).collect();
        let search = |weak::Averages { residuals, mut columns }| {
            let own = columns.split_off(problem.numbers.len());
            let regression = Regression::new(columns, own, families.clone(), residuals.iter().map(|r| -r).collect());
            let mut sizes = regression.search(self.largest.min(residuals.len() / 4), &[], &|| control.is_interrupted());
            let whole = sizes[0][0].loss;
            // A width that fits nowhere into the domain has explained nothing.
            sizes
                .iter_mut()
                .flatten()
                .for_each(|subset| subset.loss = if whole > 0.0 { subset.loss / whole + floor } else { 1.0 });
            sizes
        };
        let cost = |subset: &Subset, per_term: f64| {
            let complexity: f64 =
                subset.columns.iter().map(|&column| self.candidates[families[column]].complexity()).sum();
            subset.loss.ln() + per_term * complexity
        };
        let averages = weak::averages(problem, &trial, &unknowns, random, control);
        let is_undefined = |variant: &usize| {
            averages[0].columns[problem.numbers.len() + variant].iter().any(|value| !value.is_finite())
        };
        let undefined: Vec<usize> =
            (0..variants.len()).filter(|&variant| variants[variant].1.is_none()).filter(is_undefined).collect();
        let widths: Vec<_> = averages.into_iter().map(search).collect();
        // Wide test functions are few and alike, so many terms fit them by chance. The gain of the last terms shows how much chance does.
        let rank = |sizes: &Vec<Vec<Subset>>| {
            let (half, last) = (sizes.len() / 2, sizes.len() - 1);
            let chance = (sizes[half][0].loss / sizes[last][0].loss).ln() / (last - half).max(1) as f64;
            let mut ranked: Vec<(f64, Subset)> = sizes
                .iter()
                .flatten()
                .map(|subset| (cost(subset, (4.0 * chance).clamp(0.7 * TERM_WORTH.ln(), 2.0)), subset.clone()))
                .collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            ranked
        };
        let mut widths: Vec<_> = widths.into_iter().map(|sizes| (rank(&sizes), sizes)).collect();
        widths.sort_by(|a, b| a.0[0].0.total_cmp(&b.0[0].0));
        let (ranked, sizes) = &widths[0];
        let best = &ranked[0].1;
        let plain = |subset: &Subset| Subset {
            columns: subset.columns.iter().map(|&column| families[column]).collect(),
            ..subset.clone()
        };
        let close = ranked.iter().filter(|(cost, _)| *cost < ranked[0].0 + TERM_WORTH.ln());
        self.chosen = plain(best).columns;
        // Noise blurs fronts, and products of high degree are the first to imitate that, so the plainest fair choice gets a trial too.
        let ornament = |(cost, subset): &&(f64, Subset)| {
            cost + 2.0
                * subset
                    .columns
                    .iter()
                    .map(|&column| self.candidates[families[column]].complexity() - PLAIN_COMPLEXITY)
                    .sum::<f64>()
        };
        let plainest = widths
            .iter()
            .flat_map(|(ranked, _)| ranked)
            .filter(|(_, other)| other.loss < MAX_ALTERNATIVE_LOSS)
            .min_by(|a, b| ornament(a).total_cmp(&ornament(b)));
        for (_, other) in plainest
            .into_iter()
            .chain(widths.iter().map(|(ranked, _)| &ranked[0]))
            .chain(close)
            .filter(|(_, other)| other.loss < MAX_ALTERNATIVE_LOSS)
        {
            let other = plain(other);
            let is_new =
                other.columns != self.chosen && self.alternatives.iter().all(|known| known.columns != other.columns);
            if is_new && self.alternatives.len() < TRIALS && other.columns.len() <= self.chosen.len() + 1 {
                self.alternatives.push(other);
            }
        }
        let is_twin = |subset: &Subset| subset.loss < TWIN_ERROR.powi(2);
        if let Some([first, second, ..]) = sizes.iter().find(|subsets| is_twin(&subsets[0])).map(Vec::as_slice)
            && is_twin(second)
        {
            self.twins = vec![plain(first).columns, plain(second).columns];
            self.alternatives.extend([plain(first), plain(second)]);
        }
        // A candidate such as log(u) that these fields leave undefined would spoil every later comparison.
        undefined
            .into_iter()
            .filter(|&variant| !self.chosen.contains(&families[variant]))
            .for_each(|variant| self.candidates[families[variant]].term = Expr::number(0.0));
        // Where every other choice that is no longer errs three times as much, and no longer one halves the error, the weak form is
        // comparison enough.
        let size = best.columns.len();
        let mut others = sizes[..=size].iter().flatten().filter(|other| plain(other).columns != self.chosen);
        self.reviewed = !control.is_interrupted()
            && others.all(|other| other.loss > CLEAR_LEAD * best.loss)
            && sizes.get(size + 1).is_none_or(|longer| CLEAR_END * longer[0].loss > best.loss);
        self.errors = sizes.iter().map(|subsets| subsets[0].loss.sqrt().min(1.0)).collect();
        best.columns
            .iter()
            .filter_map(|&column| variants[column].1)
            .for_each(|(number, value)| solution.numbers[number] = value);
        *solution = with_terms(problem, solution, self.terms(&self.chosen).zip(best.coefficients.iter().copied()));
        sizes[..=size].iter().map(|subsets| subsets.iter().map(|own| own.loss.sqrt().min(1.0)).collect()).collect()
    }
}

pub(crate) fn solve(fit: &mut Fit, measured: Measured) -> Found {
    let mut search = Search::new(fit.problem);
    let mut start: Start = inverse::start(fit, &measured);
    if measured.covers_all() {
        fit.control.stage("searching for terms");
        search.suggest(fit.problem, &mut start.solution, start.misfit, &mut fit.random, &fit.control);
    }
    let problem = fit.problem;
    let mut joint = Joint::new(fit, measured, start);
    let stop = joint.run(&mut |joint| search.revise(joint));
    let mut found = joint.conclude(stop);
    if !search.reviewed && found.doubts.is_empty() {
        found.doubts.push(Doubt::Unchecked(Check::Terms));
    }
    // Where samples miss a front, the fields are free there to suit a formula that lacks a term.
    if let Some(&[own, _, longer, ..]) = search.errors.get(search.chosen.len()..)
        && joint.misfit < ACCURATE_MISFIT
        && own > COARSE_ERROR.max(COARSE_RATIO * longer)
    {
        found.doubts.push(Doubt::CoarseData { left: own, by_longer: longer });
    }
    report::describe(problem, &search, &mut found);
    // An unknown number whose term was not chosen is no part of the result.
    let used = |index: &usize| {
        search.terms(&search.chosen).any(|candidate| candidate.numbers().contains(index))
            || unknowns::is_stated(problem, *index)
    };
    found.idle = (0..problem.numbers.len()).filter(|index| !used(index)).collect();
    found
}
