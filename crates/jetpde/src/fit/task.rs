//! Some patches and their terms, improved in rounds: a few optimiser steps, then new scales and new points.

use std::sync::Arc;

use jetpde_optim::{LevenbergMarquardt, minimise};

use super::control::Control;
use super::rule::{Kind, Rules};
use super::sample::Cell;
use super::system::{Free, System, weighted};
use super::term::{Term, Zone};
use super::{Rng, knob};
use crate::engine::ScratchPool;
use crate::points::Points;
use crate::solution::Solution;
use crate::statistics::mean;

/// Points at which a patch's fields are sized up.
const PROBES: usize = 512;

#[derive(Clone)]
pub(super) struct Task {
    pub solution: Solution,
    pub rules: Arc<[Rules]>,
    /// The patches that move. The others only stand across a tie.
    pub free: Vec<usize>,
    pub shared: Vec<Free>,
    pub terms: Vec<Term>,
    /// The weight of a row of each data series, before its own precision.
    pub series: Vec<f64>,
    /// The weight of all other rows.
    pub physics: f64,
    /// Rows of equations for each weight of a patch.
    pub density: f64,
    /// Rows of data for each weight of a patch, at most.
    pub data_density: f64,
    /// For each patch, points spread over it.
    pub probes: Vec<Points>,
    /// For each patch, the usual size of each of its rules' derivatives.
    pub magnitudes: Vec<Vec<f64>>,
    /// For each patch and field, the least size that it may be given.
    pub floors: Vec<Vec<f64>>,
    pub optimiser: LevenbergMarquardt,
    pub random: Rng,
    /// The root mean square of the scaled statements and ties on fresh points, summed over the terms of a patch.
    pub residual: f64,
    /// The root of the loss at the end of the last round.
    pub loss: f64,
    /// The floating-point operations spent on this task.
    pub work: f64,
    pub pool: Arc<ScratchPool>,
}

impl Task {
    /// A task with no points yet: see [`Task::draw`].
    pub fn new(solution: Solution, rules: Arc<[Rules]>, free: Vec<usize>, terms: Vec<Term>, mut random: Rng) -> Task {
        let probes = solution.patches.iter().map(|patch| Cell::whole(&patch.region).draw(PROBES, &mut random)).collect();
        Task {
            floors: solution.patches.iter().map(|patch| patch.sizes.iter().map(|size| 1e-3 * size).collect()).collect(),
            magnitudes: Vec::new(),
            solution,
            rules,
            free,
            shared: Vec::new(),
            terms,
            series: Vec::new(),
            physics: 1.0,
            density: knob("DENS", 2.5),
            data_density: 5.0,
            probes,
            optimiser: LevenbergMarquardt::default(),
            random,
            residual: f64::INFINITY,
            loss: f64::INFINITY,
            work: 0.0,
            pool: Arc::default(),
        }
    }

    /// How many points the whole of a term's patch would get.
    fn interior(&self, term: &Term) -> usize {
        let weights = self.solution.patches[term.patch].weights.len() as f64;
        if term.is_data() {
            return (self.data_density * weights / term.rule.labels.len() as f64) as usize;
        }
        let equations = self.rules[term.experiment].statements.iter().filter(|rule| rule.kind == Kind::Equation);
        let equations = equations.map(|rule| rule.labels.len()).max().unwrap_or(1) as f64;
        // The equations of a system share their points, but say less together than as many separate points would.
        (self.density * weights / equations.powf(0.7)) as usize
    }

    /// Gives every term new points, as many as the networks' present size calls for.
    pub fn draw(&mut self) {
        let mut terms = std::mem::take(&mut self.terms);
        for term in &mut terms {
            let points = term.draw(&self.solution, self.interior(term), &mut self.random);
            term.place(&self.solution, &points);
        }
        terms.retain(|term| term.points.len() > 0);
        self.terms = terms;
    }

    pub fn system(&self) -> System<'_> {
        System::new(&self.solution, &self.terms, &self.free, &self.shared, &self.pool)
    }

    /// Takes some steps, and then [`Task::refresh`]es. Returns whether the optimiser could take them all.
    pub fn round(&mut self, steps: usize, control: &Control) -> bool {
        let mut optimiser = LevenbergMarquardt { factorisations: 0, ..self.optimiser };
        let system = self.system();
        let mut theta = system.theta();
        let outcome = minimise(&system, &mut theta, &mut optimiser, steps, |_| control.report(|_| ()));
        control.count(outcome.steps, optimiser.factorisations);
        (self.work, self.solution) = (self.work + system.cost() * outcome.steps.max(1) as f64, system.solution_at(&theta));
        (self.optimiser, self.loss) = (optimiser, outcome.loss.sqrt());
        self.refresh();
        control.report(|progress| {
            progress.residual = Some(if self.residual > 0.0 { self.residual } else { self.loss });
            progress.unknowns.clone_from(&self.solution.numbers);
        });
        !outcome.stalled
    }

    /// Measures the residual on fresh points, moves points to where it is large, and weighs all rows anew.
    pub fn refresh(&mut self) {
        self.measure_fields();
        let (mut terms, mut square) = (std::mem::take(&mut self.terms), 0.0);
        for term in terms.iter_mut().filter(|term| !term.is_data()) {
            let fresh = term.draw(&self.solution, self.interior(term), &mut self.random);
            let sizes = self.term_sizes(term, &fresh);
            term.scales = sizes.iter().map(|sizes| super::scales::usual(sizes)).collect();
            let (weights, residuals) = (self.statement_weights(term, &sizes), term.residuals(&self.solution, &fresh));
            let misfit = |row: usize| weights.iter().zip(&residuals).map(|(w, r)| weighted(w[row], r[row]).powi(2)).sum::<f64>().sqrt();
            let misfit: Vec<f64> = (0..fresh.len()).map(misfit).collect();
            square += mean(misfit.iter().map(|m| m * m));
            term.renew(&self.solution, &fresh, &misfit, &mut self.random);
        }
        self.terms = terms;
        self.residual = if square.is_nan() { f64::INFINITY } else { (square / self.free.len().max(1) as f64).sqrt() };
        self.weigh();
    }

    /// Sets the weight of every row.
    pub fn weigh(&mut self) {
        let weights = |term: &Term| match (term.rule.kind, &term.zone) {
            (Kind::Data { first, .. }, Zone::Data { rows, held }) => {
                // A subset stands for all the rows.
                let share = ((rows.len() - held) as f64 / term.points.len() as f64).sqrt();
                let precisions = &term.points.columns[term.rule.labels.len()..];
                precisions.iter().zip(&self.series[first..]).map(|(column, w)| column.iter().map(|p| share * w * p).collect()).collect()
            }
            _ => {
                let mut weights = self.statement_weights(term, &self.term_sizes(term, &term.points));
                let share = self.physics / (term.points.len() as f64).sqrt();
                weights.iter_mut().flatten().for_each(|w| *w *= share);
                weights
            }
        };
        let weights: Vec<Vec<Vec<f64>>> = self.terms.iter().map(weights).collect();
        self.terms.iter_mut().zip(weights).for_each(|(term, weights)| term.weights = weights);
    }

    /// The weights of the largest free network.
    pub fn size(&self) -> usize {
        self.free.iter().map(|&patch| self.solution.patches[patch].weights.len()).max().unwrap_or(0)
    }

    /// Widens every free network, to about `factor` times its weights.
    pub fn widen(&mut self, factor: f64, frequency: f64) {
        for &patch in &self.free {
            let patch = &mut self.solution.patches[patch];
            let ratio = if patch.network.hidden.len() > 1 { factor.sqrt() } else { factor };
            let hidden = patch.network.hidden.iter().map(|&width| (width as f64 * ratio).ceil() as usize).collect();
            patch.widen(hidden, frequency, &mut self.random);
        }
        self.draw();
        self.refresh();
    }
}
