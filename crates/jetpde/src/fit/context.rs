//! What all parts of a fit share.

use std::sync::Arc;

use rand::SeedableRng;

use super::assess::estimate::ErrorNorm;
use super::monitor::control::Control;
use super::monitor::decision::Budget;
use super::rows::rule::Rules;
use super::task::earlier::carry_over;
use super::task::unknowns;
use crate::callback::Callback;
use crate::error::Result;
use crate::options::Options;
use crate::problem::Problem;
use crate::random::{Rng, fork};
use crate::sampling::{cell, pulses, tables};
use crate::solution::{Patch, Solution};

pub(crate) struct Fit<'a> {
    pub problem: &'a Problem,
    pub control: Control<'a>,
    pub tolerance: Option<f64>,
    /// Whether the user gave neither a tolerance nor a deadline.
    pub unlimited: bool,
    /// The starting guesses and the known functions.
    pub start: Solution,
    /// The model to start from, its patches if they are networks, and what could not be carried over from it.
    pub earlier_fields: Option<&'a Solution>,
    pub earlier: Option<&'a [Patch]>,
    pub dropped: Vec<String>,
    /// Fields that are already fitted to the data alone.
    pub prepared: Option<Start>,
    pub rules: Arc<[Rules]>,
    pub norm: ErrorNorm,
    pub random: Rng,
}

impl<'a> Fit<'a> {
    pub fn new(problem: &'a Problem, options: &'a Options, callbacks: Vec<&'a mut dyn Callback>) -> Result<Fit<'a>> {
        let mut random = Rng::seed_from_u64(options.seed);
        let mut start = Solution::start(problem);
        unknowns::start_laws(problem, &mut start, &mut random);
        let dropped = options.start.as_ref().map(|model| carry_over(problem, model, &mut start)).transpose()?;
        cell::check_places(problem, &start, &mut random)?;
        tables::check(problem, &start)?;
        pulses::check_integrands(problem, &start)?;
        pulses::cut_around(problem, &mut start);
        let unlimited = options.tolerance.is_none() && options.deadline.is_none();
        let earlier_fields = options.start.as_ref().map(|model| &model.solution);
        Ok(Fit {
            problem,
            control: Control::new(problem, options, callbacks),
            tolerance: options.tolerance.or(unlimited.then_some(Options::TOLERANCE)),
            unlimited,
            rules: Rules::compile(problem, &start),
            norm: ErrorNorm::new(problem, &start, &mut random),
            start,
            earlier_fields,
            earlier: earlier_fields.map(|solution| &solution.patches[..]).filter(|patches| !patches.is_empty()),
            dropped: dropped.unwrap_or_default(),
            prepared: None,
            random,
        })
    }

    pub fn fork(&mut self) -> Rng {
        fork(&mut self.random)
    }

    /// What the run may spend, once it has done so much `work`.
    pub fn budget(&self, work: f64) -> Budget {
        Budget { tolerance: self.tolerance, is_default: self.unlimited, work, cut_short: self.control.stopped() }
    }
}

/// Fields to start a joint fit from.
#[derive(Clone)]
pub(crate) struct Start {
    pub solution: Solution,
    /// The first-layer frequency of their networks.
    pub frequency: f64,
    /// Where they were fitted to the data alone: the held-out misfit, relative to the data's spread.
    pub misfit: Option<f64>,
}
