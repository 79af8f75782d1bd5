//! Steps an experiment for several values of its numbers at once.
//!
//! All members take the same steps with the same factors, so their differences are those of one smooth map, and give its derivatives to
//! rounding (Bock's internal numerical differentiation). That costs far less than a run for each.

use std::sync::Mutex;

use jetpde_expr::{Call, Expr, Node, Var};

use super::lines::Lines;
use super::march::{Sink, march};
use super::resolution::Resolution;
use super::sampler::Sampler;
use super::sides::Side;
use crate::engine::{Program, Scratch, Weights};
use crate::function::integral::has_integral;
use crate::points::Points;
use crate::problem::{FIELDS, Problem};
use crate::simulate::check::axis;
use crate::simulate::initial::Initial;
use crate::simulate::path::Path;
use crate::simulate::refine::End;
use crate::simulate::rows::Rows;
use crate::simulate::system::{Input, State, System, intern};
use crate::solution::Solution;
use crate::summary::Stop;

/// The longest step at first, as a share of the time; and the factor by which each refinement shortens it.
const LONGEST: [f64; 2] = [0.125, 0.75];
/// The relative error that a step may add at first. Most data are far noisier.
const FIRST_ALLOWED: f64 = 3e-4;
/// A nudge comes this share of the time after its row, so that the row sees the state before it.
const NUDGE_DELAY: f64 = 1e-9;
/// The caller is asked whether to go on after so much work.
const WORK_PER_QUESTION: f64 = 1e6;

/// Expressions that are wanted at some points.
#[derive(Clone)]
pub(crate) struct Readout {
    pub expressions: Vec<Expr>,
    pub points: Points,
}

/// A measured value of a field without space, towards which the members are moved.
#[derive(Clone, Copy)]
pub(crate) struct Nudge {
    pub time: f64,
    pub field: usize,
    pub value: f64,
    /// The share of the way.
    pub gain: f64,
}

/// A [`Readout`] in terms of the sampled inputs.
struct Reading {
    program: Program,
    points: Points,
    /// For each column of the program: an input, and for each point its place among the rows, if it is inside the domain.
    sources: Vec<(usize, Vec<Option<usize>>)>,
}

/// What all runs of an experiment share.
pub(crate) struct Plan<'a> {
    system: System<'a>,
    initial: Initial<'a>,
    sides: Vec<Side<'a>>,
    rows: Rows,
    inputs: Vec<Input>,
    readings: Vec<Reading>,
    first: Resolution,
}

impl<'a> Plan<'a> {
    /// For an experiment whose `varied` numbers differ between members. `None` where it cannot be stepped on a grid from its own conditions.
    pub fn new(
        (problem, solution): (&'a Problem, &'a Solution),
        experiment: usize,
        varied: &[usize],
        readouts: &[Readout],
    ) -> Option<Plan<'a>> {
        let system = System::varying(problem, solution, experiment, axis(problem)?, varied.into()).ok()?;
        let (initial, sides) = (Initial::stated(&system).ok()?, Side::all(&system, false).ok()?);
        let (mut at, mut inputs, mut parts) =
            (Points::new(vec![Vec::new(); system.bounds.len()]), Vec::new(), Vec::new());
        for Readout { expressions, points } in readouts {
            let mut calls = Vec::new();
            let expressions: Vec<Expr> =
                expressions.iter().map(|expr| in_columns(&system, expr, &mut calls)).collect::<Option<_>>()?;
            let (mut sites, mut sources, first) = (Vec::new(), Vec::new(), at.len());
            for call in &calls {
                let site = intern(&mut sites, &call.arguments);
                sources.push((intern(&mut inputs, system.input(call)?), first + site * points.len()));
            }
            for arguments in sites {
                at.append(&Points::new(Program::compile(arguments, solution).evaluate(solution, experiment, points)));
            }
            parts.push((Program::compile(&expressions, solution), points, sources));
        }
        let rows = Rows::alone(&system, &at.x, system.bounds[system.time][1]).ok()?;
        let mut places = vec![None; at.len()];
        rows.origins.iter().flatten().enumerate().for_each(|(place, &origin)| places[origin] = Some(place));
        let reading = |(program, points, sources): (Program, &Points, Vec<(usize, usize)>)| {
            let sources = sources.into_iter().map(|(input, first)| (input, places[first..][..points.len()].to_vec()));
            Reading { program, points: points.clone(), sources: sources.collect() }
        };
        let readings = parts.into_iter().map(reading).collect();
        let longest = LONGEST[0] * (rows.end - system.start);
        let first = Resolution {
            longest,
            fewest_steps: 1.0,
            allowed: FIRST_ALLOWED,
            ..Resolution::first(&system, &initial, rows.end).ok()?
        };
        // A side that lacks a condition shows only on a grid.
        if !sides.is_empty() {
            Lines::new(&system, &sides, &first.intervals, rows.end).ok()?;
        }
        Some(Plan { system, initial, sides, rows, inputs, readings, first })
    }
}

/// An expression with a column in place of each call of the fields, which it adds to `calls`. The equations stand in for the highest
/// derivatives by time. `None` where it needs more than the states at points.
fn in_columns(system: &System, expr: &Expr, calls: &mut Vec<Call>) -> Option<Expr> {
    let rate =
        |call: &Call| {
            let below = State { field: call.output, order: call.order[system.time].checked_sub(1)? };
            let rate = system.in_fields(&system.rates[system.states.iter().position(|&state| state == below)?]);
            let axes = system.space.iter().flat_map(|&axis| std::iter::repeat_n(axis, call.order[axis].into()));
            let rate = axes.fold(rate, |rate, axis| rate.derivative(Var::Coordinate(axis)));
            Some(rate.substitute(|var| {
                if let Var::Coordinate(axis) = var { Some(call.arguments[axis].clone()) } else { None }
            }))
        };
    let in_states = system.with_numbers(expr).rewrite(|part| match part.node() {
        Node::Call(call) if call.function == FIELDS && system.input(call).is_none() => rate(call),
        _ => None,
    });
    (!has_integral(expr)).then(|| {
        in_states.rewrite(|part| match part.node() {
            Node::Call(call) if call.function == FIELDS => Some(Expr::var(Var::Column(intern(calls, call.clone())))),
            _ => None,
        })
    })
}

/// An experiment at one resolution.
pub(crate) struct Ensemble<'a> {
    plan: &'a Plan<'a>,
    resolution: Resolution,
    /// Those that no run is using.
    idle: Mutex<Vec<Lines<'a>>>,
}

impl<'a> Ensemble<'a> {
    pub fn new(plan: &'a Plan) -> Ensemble<'a> {
        Ensemble { plan, resolution: plan.first.clone(), idle: Mutex::default() }
    }

    /// The relative error that a step may add.
    pub fn accuracy(&self) -> f64 {
        self.resolution.allowed
    }

    /// The next resolution, after this one lay so far from the one before.
    pub fn finer(&self, change: f64) -> Option<Ensemble<'a>> {
        let mut resolution = Resolution { longest: LONGEST[1] * self.resolution.longest, ..self.resolution.clone() };
        let has_grid = !resolution.intervals.is_empty();
        resolution.refine(&self.plan.system, if has_grid { change } else { 0.0 })?;
        (has_grid || resolution.allowed < self.accuracy()).then(|| Ensemble { resolution, ..Ensemble::new(self.plan) })
    }

    /// Each expression of each readout, with a value for each of the `members` at each point. There is one member more than numbers vary,
    /// and they lie about the share `spread` apart.
    /// `spend` takes work, in about nanoseconds, and says whether to go on. `None` where the run does not reach its end.
    pub fn run(
        &self,
        (members, spread): (&[Vec<f64>], f64),
        nudges: &[Nudge],
        spend: &mut dyn FnMut(f64) -> bool,
    ) -> Option<Vec<Vec<f64>>> {
        let Plan { system, sides, rows, readings, .. } = self.plan;
        let idle = || self.idle.lock().expect("nothing panics under this lock");
        let spare = idle().pop();
        let mut lines = spare.or_else(|| Lines::new(system, sides, &self.resolution.intervals, rows.end).ok())?;
        lines.spread = spread;
        let padded: Vec<Vec<f64>> = members.iter().cycle().take(lines.members).cloned().collect();
        let sampled = self.step(&mut lines, &padded, nudges, spend);
        idle().push(lines);

        let (sampled, weights, mut scratch) = (sampled?, Weights::of(system.solution), Scratch::default());
        let read = |Reading { program, points, sources }: &Reading| {
            let mut points = points.repeated(members.len());
            points.set_unknowns(members);
            for (input, places) in sources {
                let values = |place: Option<usize>| (0..members.len()).map(move |member| (place, member));
                let value = |(place, member): (Option<usize>, usize)| {
                    place.map_or(f64::NAN, |place| sampled[*input][place * padded.len() + member])
                };
                points.columns.push(places.iter().copied().flat_map(values).map(value).collect());
            }
            program.evaluate_here(&weights, system.index, &points, &mut scratch)
        };
        Some(readings.iter().flat_map(read).collect())
    }

    /// The inputs at the rows.
    fn step(
        &self,
        lines: &mut Lines,
        members: &[Vec<f64>],
        nudges: &[Nudge],
        spend: &mut dyn FnMut(f64) -> bool,
    ) -> Option<Vec<Vec<f64>>> {
        let Plan { system, initial, rows, inputs, .. } = self.plan;
        lines.set_unknowns(members);
        let y = lines.initial(initial).ok().filter(|y| y.iter().all(|y| y.is_finite()))?;
        let delay = NUDGE_DELAY * (rows.end - system.start);
        let mut breaks: Vec<f64> = nudges.iter().map(|nudge| nudge.time + delay).filter(|&t| t < rows.end).collect();
        breaks.extend(rows.stretches.iter().flatten());
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        let stretches: Vec<[f64; 2]> = breaks.windows(2).map(|ends| [ends[0], ends[1]]).collect();
        let sampler = Sampler::new(lines, rows, inputs, self.at_start(members)?);
        let mut course = Course { sampler, nudges, members: members.len(), spend, work: 0.0 };
        let end = march(lines, y, &stretches, &self.resolution, &mut course).end;
        (course.spend)(course.work);
        (end == End::Complete).then_some(course.sampler.columns)
    }

    /// Initial values that miss a boundary condition are not smooth on the grid, so rows at the start are not read from it if they can help it.
    fn at_start(&self, members: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
        let Plan { system, initial, rows, inputs, .. } = self.plan;
        let count = rows.points.x[system.time].partition_point(|&t| t <= system.start);
        if count == 0 || system.space.is_empty() || inputs.iter().flat_map(|input| &input.order).any(|&n| n > 0) {
            return Some(vec![Vec::new(); inputs.len()]);
        }
        let mut points = rows.points.select(&(0..count).collect::<Vec<_>>()).repeated(members.len());
        points.set_unknowns(members);
        let states = initial.at(system, &points).ok()?;
        Some(inputs.iter().map(|input| states[input.state].clone()).collect())
    }
}

/// A run in progress.
struct Course<'a> {
    sampler: Sampler<'a>,
    /// Those to come, in order of time.
    nudges: &'a [Nudge],
    members: usize,
    spend: &'a mut dyn FnMut(f64) -> bool,
    /// That which the caller has yet to hear of.
    work: f64,
}

impl Sink for Course<'_> {
    fn wants(&self, until: f64) -> bool {
        !self.sampler.due(until).is_empty()
    }

    fn take(&mut self, lines: &Lines, span: [f64; 2], path: &Path) {
        self.sampler.sample(lines, path, span[1]);
    }

    fn spend(&mut self, work: f64) -> Option<Stop> {
        self.work += work;
        (self.work > WORK_PER_QUESTION && !(self.spend)(std::mem::take(&mut self.work))).then_some(Stop::Stalled)
    }

    fn pause(&mut self, time: f64, y: &mut [f64]) -> bool {
        let (due, later) = self.nudges.split_at(self.nudges.partition_point(|nudge| nudge.time < time));
        for Nudge { field, value, gain, .. } in due {
            y[field * self.members..][..self.members].iter_mut().for_each(|y| *y += gain * (value - *y));
        }
        self.nudges = later;
        !due.is_empty()
    }
}
