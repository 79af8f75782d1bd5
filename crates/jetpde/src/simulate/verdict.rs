//! What the summary of a simulation says.

use std::time::Instant;

use super::refine::{End, Outcome, TRUSTED, distance};
use super::rows::Rows;
use super::system::{Argument, System};
use crate::engine::Program;
use crate::summary::{Doubt, Method, Obstacle, Stop, Summary, short};

/// A law's argument may leave its range by this part of it unremarked, as samples seldom hit the extremes.
const MARGIN: f64 = 0.05;
/// The same for a table, whose argument may overshoot a little between steps.
const TABLE_MARGIN: f64 = 1e-3;

impl Outcome {
    /// The estimated error, or 1 where there is no telling.
    pub fn error(&self) -> f64 {
        let is_sound = self.run.end == End::Complete && self.shock.is_none();
        self.difference.filter(|_| is_sound).map_or(1.0, |difference| difference.max(self.run.floor))
    }
}

pub(super) fn summarise(system: &System, rows: &Rows, outcome: &Outcome, began: Instant) -> Summary {
    let run = &outcome.run;
    let mut summary = Summary::new(outcome.stop, 0.0, outcome.error());
    summary.work.steps = outcome.steps;
    summary.method = Method::Step;
    doubt(system, outcome).into_iter().for_each(|doubt| summary.doubt(doubt));
    let is_outside = |(argument, range): (&Argument, &[f64; 2])| {
        let name = &system.problem.functions[argument.function].name;
        system.solution.table(argument.function)?.overrun(name, argument.index, *range, TABLE_MARGIN)
    };
    let overruns = system.arguments.iter().zip(&run.ranges).filter_map(is_outside);
    overruns.for_each(|cause| summary.doubt(Doubt::OutsideTable(cause)));
    summary.warnings = [&system.problem.warnings[..], &run.warnings].concat();
    if outcome.diverged {
        let warning =
            "the learned law goes astray on a finer grid, so the result is that of the last grid that improved";
        summary.warnings.push(warning.into());
    }
    summary.warnings.extend(extrapolations(system, &run.ranges));

    for (field, reference) in system.experiment().reference.iter().enumerate() {
        let Some(reference) = reference else { continue };
        let program = Program::compile(std::slice::from_ref(reference), system.solution);
        let truth = program.evaluate(system.solution, system.index, &rows.points);
        let (error, size) = distance(&rows.as_asked(&run.fields[field]), &rows.as_asked(&truth[0]));
        if size > 0.0 {
            summary.errors.insert(system.problem.fields[field].clone(), error / size);
        }
    }
    Summary { seconds: began.elapsed().as_secs_f64(), ..summary }
}

/// Why a result is not accurate, if it is not.
pub(super) fn doubt(system: &System, outcome: &Outcome) -> Option<Doubt> {
    let reached = system.problem.spell([(system.time, outcome.run.reached)]);
    let inaccurate = |obstacle| Doubt::Inaccurate { error: outcome.error(), obstacle };
    (outcome.error() > TRUSTED).then(|| match (outcome.run.end, outcome.shock, outcome.difference) {
        (End::Stopped(stop), ..) => Doubt::Unfinished { reached, obstacle: Obstacle::Stopped(stop) },
        (_, Some(slope), _) => {
            let state = system.states[system.inputs[system.slopes[slope]].state];
            Doubt::Shock { field: system.problem.fields[state.field].clone() }
        }
        // A coarse grid may be the cause of either, and no finer one has confirmed it.
        (End::BlowUp | End::Stiff, ..) if outcome.stop != Stop::Stalled => {
            Doubt::Unfinished { reached, obstacle: Obstacle::Stopped(outcome.stop) }
        }
        (End::BlowUp, ..) if !outcome.is_settled && !system.is_learned() && !system.space.is_empty() => {
            Doubt::Unfinished { reached, obstacle: Obstacle::Coarse }
        }
        (End::BlowUp, ..) => Doubt::BlowUp { reached, is_learned: system.is_learned() },
        (End::Stiff, ..) => Doubt::Unfinished { reached, obstacle: Obstacle::Stiff },
        (End::Complete, _, None) => inaccurate(Obstacle::Stopped(outcome.stop)),
        (End::Complete, _, Some(difference)) if outcome.run.floor > difference => Doubt::UnstableLaw,
        (End::Complete, ..) => inaccurate(Obstacle::Resolution),
    })
}

/// A warning for each argument that took a learned law outside the range of its fit.
fn extrapolations(system: &System, ranges: &[[f64; 2]]) -> Vec<String> {
    let warn = |(argument, &[from, to]): (&Argument, &[f64; 2])| {
        let law = system.solution.law(argument.function)?;
        let [low, high] = law.seen[argument.index];
        let margin = MARGIN * (high - low);
        (from < low - margin || to > high + margin).then(|| {
            let (function, name) = (&system.problem.functions[argument.function].name, &law.arguments[argument.index]);
            let [from, to, low, high] = [from, to, low, high].map(short);
            format!("`{function}` is extrapolated: `{name}` spans [{from}, {to}] here, and [{low}, {high}] in its fit")
        })
    };
    system.arguments.iter().zip(ranges).filter_map(warn).collect()
}
