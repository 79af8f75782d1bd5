//! Compares the chosen terms with other choices.
//!
//! The joint fit is linearised with every candidate set free and the fields eliminated, which foretells the loss of any choice at
//! once. The promising ones are then really fitted, and an information criterion on their loss has the last word.

use super::subsets::{Regression, Subset};
use super::{Candidate, Search, places, with_terms};
use crate::fit::assess::linear::Linearised;
use crate::fit::assess::misfit;
use crate::fit::joint::Joint;
use crate::fit::tuning::TUNING;
use crate::fit::tuning::formula::{
    ACCURATE_MISFIT, ACCURATE_TERM_COST, EXACT_MISFIT, LEAP, MAX_FITTED_CHOICES, MAX_PLAIN_LOSS, MIN_HOPE,
    MIN_RIVAL_MISFIT, NETWORK_ALLOWANCE, ORNAMENT_COST, PLAIN_COMPLEXITY, POOR_TERM_COST, RIVAL_CHANCE,
    RIVAL_MISFIT_RATIO, SMOOTH_SHARE, SYSTEMATIC_COST, TRIALS, TWIN_CHANCE,
};

/// What it takes for a term to be kept, or for a choice to be told from another, in the logarithm of the loss.
struct Standard {
    per_term: f64,
    /// Choices that differ by less than this are rivals.
    margin: f64,
    /// Whether what is left of the data is small, and no noise.
    smooth: bool,
    /// Whether the data are exact, for all that the networks can tell.
    exact: bool,
}

impl Standard {
    /// Noise that is independent from row to row calls for the extended Bayesian criterion. The share of the loss that is systematic,
    /// the error of the networks or of the data's source, is no evidence: spurious terms explain much of that.
    fn of(joint: &Joint, candidates: usize) -> Standard {
        let (rows, systematic) = (joint.fitted_rows(), misfit::systematic(&joint.task, joint.misfit));
        // A poor fit is systematic too, but there a term that mends a part of it is a step towards the law.
        let (accurate, exact) =
            (joint.misfit < ACCURATE_MISFIT, systematic > SMOOTH_SHARE && joint.misfit < EXACT_MISFIT);
        let doubt = SYSTEMATIC_COST * systematic
            + if accurate { ACCURATE_TERM_COST } else { POOR_TERM_COST } * systematic.powi(3);
        let per_term = (rows.ln() + 2.0 * (candidates as f64).ln()) / rows + doubt.ln_1p();
        // Networks serve some true formulas less well than others, but a rival must still fit exact data closely.
        let as_exact =
            (RIVAL_MISFIT_RATIO * joint.misfit).clamp(MIN_RIVAL_MISFIT, (2.0 * joint.misfit).max(EXACT_MISFIT));
        Standard {
            per_term,
            margin: if exact { 2.0 * (as_exact / joint.misfit).ln() } else { RIVAL_CHANCE / rows },
            smooth: accurate && systematic > SMOOTH_SHARE,
            exact,
        }
    }
}

impl Search {
    /// The present choice, with the fit's coefficients.
    fn present(&self, joint: &Joint) -> Subset {
        let shared = joint.task.solution().shared();
        let coefficients =
            places(joint.task.solution(), self.terms(&self.chosen)).into_iter().map(|place| shared[place]).collect();
        Subset { columns: self.chosen.clone(), coefficients, loss: 0.0 }
    }

    /// The best choices in the linearised fit, each with the logarithm of its loss over that of the present choice.
    fn foretell(&self, joint: &mut Joint) -> Option<Vec<(Subset, f64)>> {
        let (present, mut values) = (self.present(joint), vec![0.0; self.candidates.len()]);
        present.columns.iter().zip(present.coefficients).for_each(|(&index, coefficient)| values[index] = coefficient);
        let mut task =
            joint.task_for(with_terms(joint.fit.problem, joint.task.solution(), self.candidates.iter().zip(values)));
        task.measure_numbers();
        let linear = Linearised::new(&task)?;

        // With the fields eliminated, the loss is `least + ‖R(θ - θ₀) + z‖²` in the shared entries θ.
        let (least, upper, z) = linear.reduce();
        let places = places(task.solution(), self.candidates.iter());
        let (mut target, mut forced, mut columns): (Vec<f64>, _, _) =
            (z.iter().map(|z| -z).collect(), Vec::new(), Vec::new());
        for ((free, theta), column) in
            task.shared().iter().zip(&linear.theta[linear.system.first_shared()..]).zip(upper)
        {
            if places.binary_search(&free.index).is_ok() {
                target.iter_mut().zip(&column).for_each(|(target, r)| *target += r * theta);
                columns.push(column.iter().map(|r| r / free.unit).collect());
            } else {
                forced.push(column);
            }
        }
        let regression = Regression::new(forced, columns, (0..self.candidates.len()).collect(), target);
        let now = least + regression.fit(&self.chosen).loss;
        let others = regression
            .search(self.largest.min(self.chosen.len() + 3), &self.chosen, &|| joint.fit.control.is_interrupted())
            .into_iter()
            .flatten();
        let ratio = |subset: Subset| {
            let ratio = ((least + subset.loss) / now).ln();
            (subset, ratio)
        };
        Some(others.filter(|subset| subset.columns != self.chosen).map(ratio).collect())
    }

    /// Takes a better choice of terms if there is one, and notes the rivals. Returns whether the choice has changed.
    pub(super) fn revise(&mut self, joint: &mut Joint) -> bool {
        if !joint.fit.budget(self.work).allows_comparison(&TUNING) {
            return false;
        }
        let (problem, standard) = (joint.fit.problem, Standard::of(joint, self.candidates.len()));
        let Some(mut foretold) = self.foretell(joint) else { return false };
        let complexity = |columns: &[usize]| self.terms(columns).map(Candidate::complexity).sum::<f64>();
        let own = complexity(&self.chosen);
        let cost = |(subset, ratio): &(Subset, f64)| ratio + standard.per_term * (complexity(&subset.columns) - own);
        foretold.sort_by(|a, b| cost(a).total_cmp(&cost(b)));

        // The linearised fit is sure of smooth data. With noise it can be far off for a choice that would move the fields.
        let hope = |subset: &Subset| {
            if standard.smooth || subset.columns.len() > self.chosen.len() {
                -MIN_HOPE * standard.per_term
            } else {
                (2.0 * standard.per_term).min(MIN_HOPE)
            }
        };
        let is_new = |subset: &Subset, known: &[Subset]| {
            self.tried.iter().map(|(tried, _)| tried).chain(known).all(|known| known.columns != subset.columns)
        };
        let promising =
            foretold.iter().filter(|other| cost(other) < hope(&other.0) && (standard.exact || is_new(&other.0, &[])));
        let mut trials: Vec<Subset> = Vec::new();
        for (subset, _) in promising {
            // The best of each size, so that a simpler choice is not crowded out by variations on a longer one.
            if trials.len() < if standard.smooth { 1 } else { TRIALS }
                && trials.iter().all(|trial| trial.columns.len() != subset.columns.len())
            {
                trials.push(subset.clone());
            }
        }
        let ornament = |other: &&(Subset, f64)| {
            other.1 + ORNAMENT_COST * (complexity(&other.0.columns) - PLAIN_COMPLEXITY * other.0.columns.len() as f64)
        };
        let plainest = foretold
            .iter()
            .filter(|other| !standard.smooth && complexity(&other.0.columns) < own)
            .min_by(|a, b| ornament(a).total_cmp(&ornament(b)));
        if let Some((subset, _)) = plainest.filter(|(subset, ratio)| *ratio < MAX_PLAIN_LOSS && is_new(subset, &trials))
        {
            trials.insert(0, subset.clone());
        }
        for other in self.alternatives.iter().rev().filter(|other| !standard.smooth && other.columns != self.chosen) {
            if is_new(other, &trials) {
                trials.insert(0, other.clone());
            }
        }
        // A choice of the same size that comes close is fitted too, as the networks have so far served only the present one.
        let close = |(subset, ratio): &&(Subset, f64)| {
            subset.columns.len() == self.chosen.len() && joint.misfit * (0.5 * ratio).exp() < EXACT_MISFIT
        };
        if let Some((subset, _)) =
            foretold.iter().find(close).filter(|(subset, _)| standard.exact && is_new(subset, &trials))
        {
            trials.push(subset.clone());
        }
        trials.truncate(MAX_FITTED_CHOICES.saturating_sub(self.tried.len()));

        // The present choice gets the same steps as the others, or they would win by those alone.
        if !trials.is_empty() {
            joint.change_law(joint.task.solution().clone());
        }

        // The networks' own error varies from one fit to the next, and must not decide between them.
        let allowance =
            (NETWORK_ALLOWANCE * joint.task.penalty() * joint.task.residual()).min(0.5 * joint.misfit).powi(2);
        let (present, loss, incumbent) = (self.present(joint), joint.loss(allowance), joint.task.clone());
        let (mut best_cost, mut best, mut results) = (0.0, None, Vec::new());
        let mut work = 0.0;
        for trial in trials {
            joint.change_law(with_terms(
                problem,
                incumbent.solution(),
                self.terms(&trial.columns).zip(trial.coefficients.iter().copied()),
            ));
            work += joint.task.effort().work - incumbent.effort().work;
            let shared = joint.task.solution().shared();
            let coefficients = places(joint.task.solution(), self.terms(&trial.columns))
                .into_iter()
                .map(|place| shared[place])
                .collect();
            let result = (Subset { coefficients, ..trial }, (joint.loss(allowance) / loss).ln());
            if joint.fit.control.stopped().is_some() {
                joint.resume(incumbent.clone());
                break;
            }
            if cost(&result) < best_cost {
                best_cost = cost(&result);
                best = Some((results.len(), joint.task.clone()));
            }
            results.push(result);
            joint.resume(incumbent.clone());
            // After a leap, the other trials were foretold from too far away to be worth fitting.
            if best_cost < -LEAP {
                break;
            }
        }

        self.work += work;
        let changed = best.is_some();
        if let Some((index, task)) = best {
            let (winner, ratio) = results.swap_remove(index);
            self.tried.extend(results.into_iter().chain([(present, 0.0)]));
            self.tried.iter_mut().for_each(|(_, own)| *own -= ratio);
            let reason = format!("its loss is {:.3} times that of the last choice", ratio.exp());
            joint
                .fit
                .control
                .decide(format!("take {}", super::report::text(problem, &self.candidates, &winner, None)), reason);
            self.chosen = winner.columns;
            joint.resume(task);
        } else {
            self.tried.extend(results);
        }
        let untried = foretold.iter().filter(|(other, _)| {
            standard.exact && !changed && self.tried.iter().all(|(tried, _)| tried.columns != other.columns)
        });
        let known = self.tried.iter().chain(untried);
        let is_rival = |(other, ratio): &&(Subset, f64)| {
            // Under each of two twins the fields can follow other parts of the noise, so their losses differ more by chance.
            let is_twin = self.twins.contains(&other.columns)
                && other.columns.len() <= self.chosen.len()
                && *ratio < TWIN_CHANCE / joint.fitted_rows();
            let is_close = other.columns.len() == self.chosen.len() && *ratio < standard.margin;
            other.columns != self.chosen && (is_twin || is_close)
        };
        self.reviewed |= joint.fit.control.stopped().is_none();
        // No later comparison would confirm this choice.
        self.reviewed &= !changed || joint.fit.budget(self.work).allows_comparison(&TUNING);
        self.rivals = known.filter(is_rival).take(5).map(|(other, _)| other.clone()).collect();
        changed
    }
}
