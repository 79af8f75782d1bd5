//! A box with sides: differences of high order, and steps that are implicit where that is cheaper.

// `sides` reads the conditions, `claims` gives them nodes of a `grid`, and `walls` evaluates them there. `lines` does the
// same for the equations, with `damping` and `sheet`. `explicit` and `radau` take each `step` of a `march`, the latter with `band`.
mod band;
mod canvas;
mod claims;
mod damping;
pub(super) mod ensemble;
mod explicit;
mod grid;
mod lines;
mod march;
mod radau;
mod resolution;
mod sampler;
mod sheet;
mod sides;
mod step;
#[cfg(test)]
mod tests;
mod walls;

use super::initial::Initial;
use super::path::Path;
use super::record::Recorder;
use super::refine::{Discretisation, End, Run, Watch, difference};
use super::rows::Rows;
use super::system::{Input, System, refusal};
use crate::error::Result;
use crate::summary::{Stop, short};
use canvas::Nodal;
use lines::Lines;
use march::{Sink, march};
use resolution::Resolution;
use sampler::Sampler;
use sides::Side;

/// The resolution of the next run, and what the last one showed.
pub(super) struct Bounded<'a> {
    system: &'a System<'a>,
    initial: &'a Initial<'a>,
    rows: &'a Rows,
    sides: Vec<Side<'a>>,
    resolution: Resolution,
    /// The fields of the last run, and how far they lay from those before.
    last: Vec<Vec<f64>>,
    change: f64,
}

impl<'a> Bounded<'a> {
    pub fn new(system: &'a System, initial: &'a Initial, rows: &'a Rows) -> Result<Bounded<'a>> {
        let resolution = Resolution::first(system, initial, rows.end)?;
        let sides = Side::all(system, system.is_fitted())?;
        Ok(Bounded { system, initial, rows, sides, resolution, last: Vec::new(), change: 0.0 })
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

/// Takes the fields at the rows, and everywhere if they are recorded.
struct Output<'a, 'b> {
    sampler: Sampler<'a>,
    recorder: Option<Recorder<Nodal>>,
    watch: &'a mut Watch<'b>,
}

impl Sink for Output<'_, '_> {
    fn wants(&self, until: f64) -> bool {
        self.recorder.is_some() || !self.sampler.due(until).is_empty()
    }

    fn take(&mut self, lines: &Lines, span: [f64; 2], path: &Path) {
        self.sampler.sample(lines, path, span[1]);
        self.recorder.iter_mut().for_each(|recorder| recorder.add(span, &Nodal::path(lines.system, path)));
    }

    fn spend(&mut self, work: f64) -> Option<Stop> {
        self.watch.spend(1, work)
    }
}

impl Discretisation for Bounded<'_> {
    fn run(&mut self, watch: &mut Watch) -> Result<Run> {
        let (system, start, end) = (self.system, self.system.start, self.rows.end);
        let mut lines = Lines::new(system, &self.sides, &self.resolution.intervals, end)?;
        let sizes: Vec<_> = lines.grid.axes.iter().map(|axis| axis.ticks.len().to_string()).collect();
        watch.stage(format!("stepping on {} points", sizes.join(" x ")));
        let y = lines.initial(self.initial)?;
        if y.iter().any(|y| !y.is_finite()) {
            let mut statements = self.sides.iter().flat_map(|side| &side.conditions).filter_map(|c| c.statement);
            let message = "the boundary conditions do not fix finite values on the sides at the start";
            return Err(refusal(system.problem, statements.next(), message));
        }
        // Initial values that miss a boundary condition are not smooth on the grid, so they are not read from it.
        let times = &self.rows.points.x[system.time];
        let first: Vec<usize> = (0..times.partition_point(|&t| t <= start)).collect();
        let mut fields = self.initial.at(system, &self.rows.points.select(&first))?;
        fields.truncate(system.problem.fields.len());
        let inputs: Vec<Input> =
            (0..fields.len()).map(|state| Input { state, order: vec![0; system.space.len()] }).collect();
        let recorder = watch
            .compression
            .map(|tolerance| Recorder::new(Nodal::new(system, &lines.grid), system.time, end - start, tolerance));
        let mut output = Output { sampler: Sampler::new(&lines, self.rows, &inputs, fields), recorder, watch };
        let arrival = march(&mut lines, y, &self.rows.stretches, &self.resolution, &mut output);
        if arrival.end == End::Complete {
            lines.survey(arrival.time, &arrival.y);
            self.resolution.longest = 0.75 * arrival.longest_step;
        }
        let mut fields = output.sampler.columns;
        fields.iter_mut().for_each(|values| values.resize(times.len(), f64::NAN));
        self.change = if self.last.is_empty() { 1.0 } else { difference(&fields, &self.last) };
        self.last.clone_from(&fields);
        Ok(Run {
            fields,
            patches: output.recorder.map_or(Vec::new(), Recorder::finish),
            end: arrival.end,
            reached: arrival.time,
            warnings: self.warnings(&lines),
            ranges: lines.ranges,
            floor: 0.0,
        })
    }

    fn refine(&mut self) -> Option<f64> {
        self.resolution.refine(self.system, self.change)
    }
}
