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
use crate::polynomial::{
    CellError, Failure, Form, Goal, Listener, Outcome, Round, Solver, Space, Watch, adapt, spreads,
};
use crate::solution::Piecewise;
use canvas::Cells;
use radau::{Radau, States};
pub(super) use simulation::simulate;

/// The first step of a stretch of time, the shortest and the longest, as shares of it.
const STEPS: [f64; 3] = [1e-5, 1e-13, 0.125];
/// A longer step needs a new linearisation, so it is taken only if it is this many times longer; and never more than the second.
const GROWTH: [f64; 2] = [2.0, 8.0];
/// A step may err by this share of the residual that the mesh leaves.
const RESIDUAL_SHARE: f64 = 0.1;
/// No mesh resolves the first moments where initial and boundary values disagree. Its errors count in full after this share of the time.
const SETTLING: f64 = 0.02;
/// Errors are relative to at least this share of the largest spread in space so far.
const PEAK_SHARE: f64 = 0.3;
/// A mesh is solved again if the spreads have come out so many times smaller than on the last.
const MISSCALED: f64 = 5.0;
/// A run is unstable if its residual is so many times that of a coarser mesh. Its steps may then err by so many times more, up to a limit.
const UNSTABLE: f64 = 3.0;
const LOOSENING: f64 = 8.0;
const LOOSEST: f64 = 1e-3;
/// The errors of so many steps add up to about what one may have.
const DRIFT_STEPS: f64 = 50.0;
/// A grid may refuse a pulse that takes more intervals than this.
const COARSE_GRID: usize = 48;
/// The share of the accuracy that compression may take.
const COMPRESSION: f64 = 0.2;

struct Stepping<'a> {
    system: &'a System<'a>,
    initial: &'a Initial<'a>,
    stretches: Vec<[f64; 2]>,
    /// Those of the fields in the last run.
    spreads: Vec<f64>,
    /// That of the last run.
    residual: f64,
}

/// Steps a system that has been read without its rates until `end`, on finer and finer meshes.
pub(super) fn solve(
    system: &System,
    end: f64,
    probes: &Points,
    goal: Goal,
    listener: &dyn Listener,
) -> Result<Outcome> {
    let form = Form::read(system.problem, system.solution, system.index, Some(system.time))?;
    let initial =
        if system.is_fitted() { Initial::fitted(system) } else { Initial::of(system, form.initial.iter().copied())? };
    let mut start = probes.clone();
    start.x[system.time].fill(system.start);
    initial.at(system, &start)?;
    adapt(
        &form,
        &mut Stepping {
            system,
            initial: &initial,
            stretches: system.stretches(end),
            spreads: Vec::new(),
            residual: f64::INFINITY,
        },
        probes,
        goal,
        listener,
    )
}

/// Whether a system has something that patches take and grids may not.
pub(super) fn suits(system: &System, end: f64) -> bool {
    let (experiment, fields) = (system.experiment(), system.problem.fields.len());
    let has_constraint = system.states.iter().filter(|state| state.order == 0).count() < fields;
    let is_mixed = |call: &Call| call.order[system.time] > 0 && system.space.iter().any(|&axis| call.order[axis] > 0);
    let is_special = |call: &Call| is_mixed(call) || (system.space.len() > 1 && call.order.iter().sum::<u8>() > 2);
    let calls = experiment.equations.iter().flat_map(|equation| field_calls(&equation.residual()));
    let is_divided = experiment.shape.is_some() || experiment.has_flux_jump || experiment.equations.len() > fields;
    let has_sides = system.space.iter().any(|&axis| !system.is_periodic(axis));
    let is_beyond_grids = has_sides && (system.space.len() == 3 || calls.into_iter().any(|call| is_special(&call)));
    let has_fine_detail = || system.intervals_for_pulses(end, COARSE_GRID).is_err();
    !system.space.is_empty() && (is_divided || has_constraint || is_beyond_grids || has_fine_detail())
}

impl Stepping<'_> {
    /// The fields and their rates at the start. Those that have no initial value are zero, until the first step finds them.
    fn start(&self, space: &Space) -> States {
        let orders = space.form.rules().flat_map(|rule| &rule.inputs).map(|input| input.rate).max().unwrap_or(0);
        let of_order = |order: u8| {
            space.project(|cell| {
                let values = self.initial.program().evaluate(self.system.solution, self.system.index, &cell.points);
                let state = |field: usize| {
                    self.system.states.iter().position(|state| (state.field, state.order) == (field, order))
                };
                (0..space.form.fields)
                    .map(|field| state(field).map_or(vec![0.0; cell.points.len()], |state| values[state].clone()))
                    .collect()
            })
        };
        (0..orders).map(of_order).collect()
    }
}

impl Solver for Stepping<'_> {
    fn solve(&mut self, space: &Space, accuracy: f64, watch: &Watch) -> Result<Round, Failure> {
        let (mut looser, used) = (accuracy, self.spreads.clone());
        // Least squares can join two waves that the mesh barely resolves into a pair of which one grows. Longer steps damp them.
        let mut round = loop {
            let most = if looser < LOOSEST { UNSTABLE * self.residual } else { f64::INFINITY };
            match self.run(space, looser, most, watch)? {
                Some(round) => break round,
                None => looser *= LOOSENING,
            }
        };
        // Spreads from a run that went astray would make any error look small.
        if used.iter().zip(&self.spreads).any(|(used, found)| *used > MISSCALED * found && *found > 0.0) {
            round = self.run(space, looser, f64::INFINITY, watch)?.unwrap_or(round);
        }
        let residual = round.errors.iter().map(|own| own.residual).sum::<f64>().sqrt();
        self.residual = if round.reached == 1.0 { residual.max(looser) } else { f64::INFINITY };
        Ok(Round { least_error: if looser > accuracy { round.least_error } else { 0.0 }, ..round })
    }
}

impl Stepping<'_> {
    /// `None` where the residual has passed the `most`.
    fn run(&mut self, space: &Space, accuracy: f64, most: f64, watch: &Watch) -> Result<Option<Round>, Failure> {
        let (start, end) = (self.system.start, self.stretches[self.stretches.len() - 1][1]);
        let mut course = Course {
            space,
            accuracy,
            most,
            steps: 0,
            duration: end - start,
            recorder: Recorder::new(Cells(space), self.system.time, end - start, COMPRESSION * accuracy),
            radau: Radau::new(space),
            y: self.start(space),
            errors: vec![CellError::default(); space.cells.len()],
            spreads: (0..space.form.fields).map(|field| self.spreads.get(field).copied().unwrap_or(0.0)).collect(),
        };
        let mut reached = end;
        for &stretch in &self.stretches {
            if let Some(stuck) = course.cross(stretch, watch)? {
                reached = stuck;
                break;
            }
        }
        if course.residual() > most {
            return Ok(None);
        }
        let (sizes, drift) = (course.recorder.spreads(), accuracy * (course.steps as f64 / DRIFT_STEPS).max(1.0));
        self.spreads = if reached == end { sizes.clone() } else { Vec::new() };
        let mut patches = course.recorder.finish();
        patches.extend((reached < end).then(|| self.system.unreached([reached, end])));
        let (fields, reached) = (Piecewise::new(self.system.bounds.len(), patches), (reached - start) / (end - start));
        Ok(Some(Round { fields, errors: course.errors, sizes, is_unique: Some(true), reached, least_error: drift }))
    }
}

/// A run in progress.
struct Course<'a> {
    space: &'a Space<'a>,
    accuracy: f64,
    /// The residual at which it is given up.
    most: f64,
    steps: usize,
    duration: f64,
    recorder: Recorder<Cells<'a>>,
    radau: Radau<'a>,
    y: States,
    errors: Vec<CellError>,
    /// What errors are relative to: those of the last run, or a share of the largest in this one.
    spreads: Vec<f64>,
}

impl Course<'_> {
    fn residual(&self) -> f64 {
        self.errors.iter().map(|own| own.residual).sum::<f64>().sqrt()
    }

    /// Steps through a stretch of time. Gives the time at which no step is short enough, if there is one.
    fn cross(&mut self, [first, last]: [f64; 2], watch: &Watch) -> Result<Option<f64>, Failure> {
        // No step sees both sides of a jump.
        let (mut t, mut h, inside) = (first, STEPS[0] * self.duration, last - 8.0 * f64::EPSILON * last.abs());
        let mut residual = 0.0;
        self.radau.restart();
        while t < inside {
            let now = spreads(self.space, &self.y[0]);
            self.spreads.iter_mut().zip(now).for_each(|(spread, now)| *spread = spread.max(PEAK_SHARE * now));
            // The steps that are left are made equal, so that the last needs no linearisation of its own.
            let count = ((inside - t) / h - 0.15).ceil().max(1.0);
            let end = if count == 1.0 { inside } else { t + (inside - t) / count };
            let allowed = self.accuracy.max(RESIDUAL_SHARE * residual);
            let step = self.radau.attempt(&self.y, [t, end], &self.spreads, allowed, watch)?;
            let factor =
                step.as_ref().map_or(0.25, |step| (0.85 * (allowed / step.error).powf(0.25)).clamp(0.2, GROWTH[1]));
            let Some(step) = step.filter(|step| step.error <= allowed) else {
                h = factor.min(0.5) * (end - t);
                if h < STEPS[1] * self.duration.max(t.abs()) {
                    return Ok(Some(t));
                }
                continue;
            };
            let weight = (end - t) / self.duration * ((end - first) / (SETTLING * self.duration)).min(1.0).powi(4);
            self.errors.iter_mut().zip(&step.errors).for_each(|(sum, own)| sum.add(weight, own));
            residual = step.errors.iter().map(|own| own.residual).sum::<f64>().sqrt().min(1.0);
            if self.residual() > self.most {
                return Ok(Some(t));
            }
            self.steps += 1;
            self.y.clone_from(&step.states[3]);
            self.recorder.add([t, if count == 1.0 { last } else { end }], &self.radau.accept(step));
            let longer = (factor * (end - t)).min(STEPS[2] * self.duration);
            h = if longer > GROWTH[0] * h { longer } else { h };
            t = end;
        }
        Ok(None)
    }
}
