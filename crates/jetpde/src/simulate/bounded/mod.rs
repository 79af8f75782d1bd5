//! A box with sides: differences of high order, and steps that are implicit where that is cheaper.

// `sides` reads the conditions, `claims` gives them nodes of a `grid`, and `walls` evaluates them there. `lines` does the
// same for the equations, with `damping` and `sheet`. `explicit` and `radau` take each `step`, the latter with `band`.
mod band;
mod canvas;
mod claims;
mod damping;
mod explicit;
mod grid;
mod lines;
mod radau;
mod sampler;
mod sheet;
mod sides;
mod step;
#[cfg(test)]
mod tests;
mod walls;

use super::initial::Initial;
use super::record::Recorder;
use super::refine::{CALM, Discretisation, End, Run, Watch, difference};
use super::rows::Rows;
use super::system::{Input, System, refusal};
use crate::error::{Error, Result};
use crate::points::Points;
use crate::summary::short;
use canvas::Nodal;
use explicit::Explicit;
use grid::{Axis, Grid};
use lines::Lines;
use radau::Radau;
use sampler::Sampler;
use sides::Side;
use step::{ErrorScale, Integrator};

/// For one and two space coordinates, the intervals along each: the fewest, the most for a first run, and those on which
/// the initial values are inspected.
const INTERVALS: [[usize; 3]; 2] = [[24, 512, 4096], [14, 64, 256]];

/// The most entries of y, and of the banded factors, which bounds the memory at about a gigabyte.
const MOST_ENTRIES: [usize; 2] = [1 << 18, 1 << 24];

/// The relative error that a step may add: in the first run, and at the least.
const ALLOWED: [f64; 2] = [3e-5, 1e-11];

/// The first step as a part of the longest, and the shortest as a part of the duration.
const STEPS: [f64; 2] = [1e-2, 1e-13];

/// The resolution of the next run, and what the last one showed.
pub(super) struct Bounded<'a> {
    system: &'a System<'a>,
    initial: &'a Initial<'a>,
    rows: &'a Rows,
    sides: Vec<Side<'a>>,
    intervals: Vec<usize>,
    /// The relative error that a step may add.
    allowed: f64,
    /// A bound on the steps. It is below the longest of the last run, or else the two could share their error.
    longest: f64,
    /// The fewest steps in a stretch of time. They grow too, for the same reason.
    fewest_steps: f64,
    /// The fields of the last run, and how far they lay from those before.
    last: Vec<Vec<f64>>,
    change: f64,
}

impl<'a> Bounded<'a> {
    pub fn new(system: &'a System, initial: &'a Initial, rows: &'a Rows) -> Result<Bounded<'a>> {
        let (problem, axes) = (system.problem, system.space.len());
        let refuse = |message: &str| Err(refusal(problem, system.experiment().equations.first(), message));
        let Some(&[fewest, most, inspected]) = INTERVALS.get(axes.max(1) - 1) else {
            return refuse(&format!(
                "`simulate` takes at most 2 space coordinates unless all are periodic, not {axes}"
            ));
        };
        if !system.inertia.is_empty() {
            return refuse("`simulate` takes a space derivative of the highest time derivative only in periodic space");
        }
        if system.inputs.iter().any(|input| input.order.iter().any(|&order| order > 6)) {
            return refuse("`simulate` takes a derivative above the sixth only in periodic space");
        }
        let sides = Side::all(system, system.is_fitted())?;
        // Two coarse grids could both miss a narrow peak, and agree.
        let values = |intervals: &[usize]| {
            let grid = Grid::new(system, intervals);
            let points = Points::new(grid.places(system, &(0..grid.nodes).collect::<Vec<_>>()));
            Ok::<_, Error>((initial.at(system, &points)?, grid))
        };
        let mut intervals = system.intervals_for_pulses(rows.end, inspected)?;
        intervals.iter_mut().for_each(|count| *count = fewest.max(*count));
        let (truth, fine) = values(&vec![inspected; axes])?;
        for (axis, intervals) in intervals.iter_mut().enumerate() {
            while *intervals < most {
                let mut trial = vec![inspected; axes];
                trial[axis] = *intervals;
                let (states, grid) = values(&trial)?;
                if difference(&truth, &spread(&states, &grid, &fine, axis)) < 1e-3 {
                    break;
                }
                *intervals = (*intervals * 5 / 4).min(most);
            }
        }
        let longest = (rows.end - system.start) / 24.0;
        Ok(Bounded {
            system,
            initial,
            rows,
            sides,
            intervals,
            longest,
            fewest_steps: 2.0,
            allowed: ALLOWED[0],
            last: Vec::new(),
            change: 0.0,
        })
    }

    /// The integrator that is likely to need less work.
    fn integrator(&self, lines: &mut Lines, entries: usize) -> Box<dyn Integrator> {
        let duration = self.rows.end - self.system.start;
        if self.intervals.len() < 2 {
            return Box::new(Radau::new(duration));
        }
        let (stable, band) = (Explicit::stable(&lines.jacobian()), lines.grid.band() * self.system.states.len());
        let (factors, solves) = (2 * entries * band * band, 12 * entries * band);
        let implicit = 30.0 * factors as f64 + 200.0 * (7.0 * lines.cost + solves as f64);
        match entries * band <= MOST_ENTRIES[1] && implicit < 6.0 * lines.cost * duration / stable {
            true => Box::new(Radau::new(duration)),
            false => Box::new(Explicit::new(stable)),
        }
    }

    fn warnings(&self, lines: &Lines) -> Vec<String> {
        let (system, mut warnings) = (self.system, Vec::new());
        if !lines.walls.fitted.is_empty() {
            let sides: Vec<_> = lines.walls.fitted.iter().map(|&side| self.sides[side].name(system)).collect();
            let (sides, time, last) = (sides.join(", "), system.name(system.time), system.bounds[system.time][1]);
            let held = format!(", and are held at their last values after {time} = {}", short(last));
            let held = if self.rows.end > last { &held } else { "" };
            warnings.push(format!(
                "the model lacks conditions at {sides}, so values there come from the fitted fields{held}"
            ));
        }
        for (&axis, _) in system.space.iter().zip(&lines.damping.ill_posed).filter(|(_, ill_posed)| **ill_posed) {
            let (cause, axis) = (system.instability(), system.name(axis));
            warnings.push(format!("{cause} in places, so the shortest waves along `{axis}` are damped"));
        }
        warnings
    }
}

impl Discretisation for Bounded<'_> {
    fn run(&mut self, watch: &mut Watch) -> Result<Run> {
        let (system, start, end) = (self.system, self.system.start, self.rows.end);
        let mut lines = Lines::new(system, &self.sides, &self.intervals, end)?;
        let sizes: Vec<_> = lines.grid.axes.iter().map(|axis| axis.ticks.len().to_string()).collect();
        watch.stage(format!("stepping on {} points", sizes.join(" x ")));
        let mut y = lines.initial(self.initial)?;
        if y.iter().any(|y| !y.is_finite()) {
            let mut statements = self.sides.iter().flat_map(|side| &side.conditions).filter_map(|c| c.statement);
            let message = "the boundary conditions do not fix finite values on the sides at the start";
            return Err(refusal(system.problem, statements.next(), message));
        }
        lines.survey(start, &y);
        lines.damp();
        let mut integrator = self.integrator(&mut lines, y.len());
        let mut scale = ErrorScale { scales: lines.norms(&y), allowed: self.allowed };
        // Initial values that miss a boundary condition are not smooth on the grid, so they are not read from it.
        let times = &self.rows.points.x[system.time];
        let first: Vec<usize> = (0..times.partition_point(|&t| t <= start)).collect();
        let mut fields = self.initial.at(system, &self.rows.points.select(&first))?;
        fields.truncate(system.problem.fields.len());
        let mut sampler = Sampler::new(system, self.rows, fields);
        let mut recorder = watch
            .compression
            .map(|tolerance| Recorder::new(Nodal::new(system, &lines.grid), system.time, end - start, tolerance));

        let shortest = STEPS[1] * (end - start).max(start.abs());
        let (mut t, mut wish, mut taken) = (start, STEPS[0] * self.longest, 0.0f64);
        let (mut stretches, mut calm_scales) = (&self.rows.stretches[..], scale.scales.clone());
        let outcome = loop {
            // A stretch ends just before a jump and the next begins just after it, so that no step sees both sides.
            let [first, last] = stretches[0];
            let gap = if last < end { 8.0 * f64::EPSILON * last.abs() } else { 0.0 };
            let limit = last - gap;
            let h = integrator.choose(wish).min(self.longest).min((last - first) / self.fewest_steps.floor());
            let (h, next) = if t + 1.001 * h < limit { (h, t + h) } else { (limit - t, limit) };
            let (attempt, error) =
                integrator.attempt(&mut lines, t, h, &y, &mut scale).unwrap_or((Vec::new(), f64::INFINITY));
            let suited = h * (0.9 * error.powf(-1.0 / integrator.order())).clamp(0.2, 5.0);
            // A step that was cut short says little about the next.
            wish = if error <= 1.0 && next == limit { suited.max(wish) } else { suited };
            if error <= 1.0 {
                let wanted = recorder.is_some() || !sampler.due(next).is_empty();
                if let Some(path) = integrator.accept(&mut lines, &y, wanted) {
                    sampler.sample(&lines.grid, &path, next);
                    recorder.iter_mut().for_each(|recorder| recorder.add([t, next], &Nodal::path(system, &path)));
                }
                (t, y, taken) = (next, attempt, taken.max(h));
                scale.note(&lines, &y);
                if h > CALM * (end - start) {
                    calm_scales.clone_from(&scale.scales);
                }
                if t == limit {
                    (t, stretches) = (last + gap, &stretches[1..]);
                }
            }
            match watch.spend(1, std::mem::take(&mut lines.work)) {
                _ if t == end => break End::Complete,
                _ if wish < shortest => break End::of_failure(&calm_scales, &scale.scales),
                Some(stop) => break End::Stopped(stop),
                None => {}
            }
        };
        if outcome == End::Complete {
            lines.survey(t, &y);
            self.longest = 0.75 * taken;
        }
        let mut fields = sampler.fields;
        fields.iter_mut().for_each(|values| values.resize(times.len(), f64::NAN));
        self.change = if self.last.is_empty() { 1.0 } else { difference(&fields, &self.last) };
        self.last.clone_from(&fields);
        let patches = recorder.map_or(Vec::new(), Recorder::finish);
        Ok(Run {
            fields,
            patches,
            end: outcome,
            reached: t,
            warnings: self.warnings(&lines),
            ranges: lines.ranges,
            floor: 0.0,
        })
    }

    fn refine(&mut self) -> Option<f64> {
        // Steps need not be far more accurate than the grid.
        self.allowed = (3e-4 * self.change).clamp(self.allowed / 100.0, self.allowed / 6.0).max(ALLOWED[1]);
        self.fewest_steps *= 1.3;
        let axes = self.intervals.len();
        let ratio: f64 = if axes == 1 { 1.6 } else { 1.35 };
        self.intervals.iter_mut().for_each(|n| *n = (*n as f64 * ratio).ceil() as usize);
        // Nor can they be more accurate than the rounding in the highest difference.
        let gain =
            |input: &Input| input.order.iter().zip(&self.intervals).map(|(&p, &n)| (n as f64).powi(p.into())).product();
        let gain = self.system.inputs.iter().map(gain).fold(0.0, f64::max);
        self.allowed = self.allowed.max(0.1 * f64::EPSILON * gain).min(ALLOWED[0]);
        let entries = self.intervals.iter().product::<usize>() * self.system.states.len();
        (entries <= MOST_ENTRIES[0]).then_some(ratio.powi(axes as i32) * 1.6)
    }
}

/// Values on a grid, interpolated to one that differs from it along one axis.
fn spread(states: &[Vec<f64>], from: &Grid, to: &Grid, axis: usize) -> Vec<Vec<f64>> {
    let stencils: Vec<_> = to.axes[axis].ticks.iter().map(|&x| from.axes[axis].interpolation(x)).collect();
    let at = |values: &[f64], node: usize| {
        let others = from.axes.iter().zip(&to.axes).enumerate().filter(|(k, _)| *k != axis);
        let line: usize = others.map(|(_, (from, to)): (usize, (&Axis, &Axis))| from.stride * to.tick(node)).sum();
        stencils[to.axes[axis].tick(node)].iter().map(|&(k, w)| w * values[line + k * from.axes[axis].stride]).sum()
    };
    states.iter().map(|values| (0..to.nodes).map(|node| at(values, node)).collect()).collect()
}
