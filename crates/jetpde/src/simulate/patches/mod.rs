//! Steps on polynomial patches: for shapes, jumps in a flux, and constraints such as incompressibility.

mod canvas;
mod radau;
mod simulation;

use jetpde_expr::Call;

use super::initial::Initial;
use super::record::Recorder;
use super::system::{System, field_calls};
use crate::error::Result;
use crate::points::Points;
use crate::polynomial::{CellError, Failure, Form, Goal, Listener, Outcome, Round, Solver, Space, Watch, adapt};
use crate::solution::Piecewise;
use canvas::Cells;
use radau::{Radau, States};
pub(super) use simulation::simulate;

/// The first step of a stretch of time, the shortest and the longest, as shares of it.
const STEPS: [f64; 3] = [1e-5, 1e-13, 0.125];
/// A longer step needs a new linearisation, so it is taken only if it is this many times longer; and never more than the second.
const GROWTH: [f64; 2] = [2.0, 8.0];
/// A step may err by this share of the residual that the mesh leaves.
const RESIDUAL_SHARE: f64 = 0.03;
/// No mesh resolves the first moments where initial and boundary values disagree. Its errors count in full after this share of the time.
const SETTLING: f64 = 0.02;
/// The share of the accuracy that compression may take.
const COMPRESSION: f64 = 0.2;

struct Stepping<'a> {
    system: &'a System<'a>,
    initial: &'a Initial<'a>,
    stretches: Vec<[f64; 2]>,
    /// Those of the fields in the last run.
    spreads: Vec<f64>,
}

/// Steps a system that has been read without its rates until `end`, on finer and finer meshes.
pub(super) fn solve(system: &System, end: f64, probes: &Points, goal: Goal, listener: &dyn Listener) -> Result<Outcome> {
    let form = Form::read(system.problem, system.solution, system.index, Some(system.time))?;
    let initial = if system.is_fitted() { Initial::fitted(system) } else { Initial::of(system, form.initial.iter().copied())? };
    let mut start = probes.clone();
    start.x[system.time].fill(system.start);
    initial.at(system, &start)?;
    adapt(&form, &mut Stepping { system, initial: &initial, stretches: system.stretches(end), spreads: Vec::new() }, probes, goal, listener)
}

/// Whether a system has something that patches take and grids may not.
pub(super) fn suits(system: &System) -> bool {
    let (experiment, fields) = (system.experiment(), system.problem.fields.len());
    let has_constraint = system.states.iter().filter(|state| state.order == 0).count() < fields;
    let is_mixed = |call: &Call| call.order[system.time] > 0 && system.space.iter().any(|&axis| call.order[axis] > 0);
    let is_special = |call: &Call| is_mixed(call) || (system.space.len() > 1 && call.order.iter().sum::<u8>() > 2);
    let calls = experiment.equations.iter().flat_map(|equation| field_calls(&equation.residual()));
    let is_divided = experiment.shape.is_some() || experiment.has_flux_jump || experiment.equations.len() > fields;
    let has_sides = system.space.iter().any(|&axis| !system.is_periodic(axis));
    let is_beyond_grids = has_sides && (system.space.len() == 3 || calls.into_iter().any(|call| is_special(&call)));
    !system.space.is_empty() && (is_divided || has_constraint || is_beyond_grids)
}

impl Stepping<'_> {
    /// The fields and their rates at the start. Those that have no initial value are zero, until the first step finds them.
    fn start(&self, space: &Space) -> States {
        let orders = space.form.rules().flat_map(|rule| &rule.inputs).map(|input| input.rate).max().unwrap_or(0);
        let of_order = |order: u8| {
            space.project(|cell| {
                let values = self.initial.program().evaluate(self.system.solution, self.system.index, &cell.points);
                let state = |field: usize| self.system.states.iter().position(|state| (state.field, state.order) == (field, order));
                (0..space.form.fields).map(|field| state(field).map_or(vec![0.0; cell.points.len()], |state| values[state].clone())).collect()
            })
        };
        (0..orders).map(of_order).collect()
    }
}

impl Solver for Stepping<'_> {
    fn solve(&mut self, space: &Space, accuracy: f64, watch: &Watch) -> Result<Round, Failure> {
        let duration = self.stretches[self.stretches.len() - 1][1] - self.system.start;
        let mut recorder = Recorder::new(Cells(space), self.system.time, duration, COMPRESSION * accuracy);
        let (mut radau, mut y) = (Radau::new(space), self.start(space));
        let (mut errors, mut residual) = (vec![CellError::default(); space.cells.len()], 0.0);
        let (mut spreads, is_first_run) = (self.spreads.clone(), self.spreads.is_empty());
        spreads.resize(space.form.fields, 0.0);
        for &[first, last] in &self.stretches {
            // No step sees both sides of a jump.
            let (mut t, mut h, inside) = (first, STEPS[0] * duration, last - 8.0 * f64::EPSILON * last.abs());
            radau.restart();
            while t < inside {
                if is_first_run {
                    let now = space.spreads(&y[0]).into_iter().map(|(mean, spread)| spread.max(1e-4 * mean.abs()));
                    spreads.iter_mut().zip(now).for_each(|(spread, now)| *spread = spread.max(now));
                }
                // The steps that are left are made equal, so that the last needs no linearisation of its own.
                let count = ((inside - t) / h - 0.15).ceil().max(1.0);
                let end = if count == 1.0 { inside } else { t + (inside - t) / count };
                let allowed = accuracy.max(RESIDUAL_SHARE * residual);
                let step = radau.attempt(&y, [t, end], &spreads, allowed, watch)?;
                let factor = step.as_ref().map_or(0.25, |step| (0.85 * (allowed / step.error).powf(0.25)).clamp(0.2, GROWTH[1]));
                let Some(step) = step.filter(|step| step.error <= allowed) else {
                    h = factor.min(0.5) * (end - t);
                    if h < STEPS[1] * duration.max(t.abs()) {
                        return Err(Failure::Stuck(t));
                    }
                    continue;
                };
                let weight = (end - t) / duration * ((end - first) / (SETTLING * duration)).min(1.0).powi(4);
                errors.iter_mut().zip(&step.errors).for_each(|(sum, own)| sum.add(weight, own));
                residual = step.errors.iter().map(|own| own.residual).sum::<f64>().sqrt().min(1.0);
                y.clone_from(&step.states[3]);
                recorder.add([t, if count == 1.0 { last } else { end }], &radau.accept(step));
                let longer = (factor * (end - t)).min(STEPS[2] * duration);
                (t, h) = (end, if longer > GROWTH[0] * h { longer } else { h });
            }
        }
        self.spreads = recorder.spreads();
        self.spreads.resize(space.form.fields, 0.0);
        let fields = Piecewise::new(self.system.bounds.len(), recorder.finish());
        Ok(Round { fields, errors, sizes: self.spreads.clone(), stiffness: 1.0, reached: 1.0 })
    }
}
