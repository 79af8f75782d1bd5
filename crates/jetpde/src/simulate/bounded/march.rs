//! Steps through time on one grid.

use super::explicit::Explicit;
use super::lines::Lines;
use super::radau::Radau;
use super::resolution::{MOST_ENTRIES, Resolution};
use super::step::{ErrorScale, Integrator};
use crate::simulate::path::Path;
use crate::simulate::refine::{CALM, End};
use crate::summary::Stop;

/// The first step as a part of the longest, and the shortest as a part of the duration.
const STEPS: [f64; 2] = [1e-2, 1e-13];

/// Without a grid, implicit steps are cheaper than so many explicit ones that stability holds back.
const STIFF_STEPS: f64 = 200.0;

/// What becomes of the steps.
pub(super) trait Sink {
    /// Whether it needs the path of a step that ends at this time.
    fn wants(&self, until: f64) -> bool;

    fn take(&mut self, lines: &Lines, span: [f64; 2], path: &Path);

    /// Takes the work of an attempt, and gives any reason to stop.
    fn spend(&mut self, work: f64) -> Option<Stop>;

    /// May move y at the end of a stretch of time, and says whether it has.
    fn pause(&mut self, _time: f64, _y: &mut [f64]) -> bool {
        false
    }
}

/// Where a march has ended.
pub(super) struct Arrival {
    pub end: End,
    pub time: f64,
    pub y: Vec<f64>,
    pub longest_step: f64,
}

/// The integrator that is likely to need less work.
fn integrator(lines: &mut Lines, duration: f64) -> Box<dyn Integrator> {
    let (axes, states) = (lines.grid.axes.len(), lines.system.states.len());
    if axes == 1 {
        return Box::new(Radau::new(duration));
    }
    let (stable, band) = (Explicit::stable(&lines.jacobian()), lines.grid.band() * states);
    let entries = lines.grid.nodes * states;
    let (factors, solves) = (2 * entries * band * band, 12 * entries * band * lines.members.div_ceil(2));
    let implicit = 30.0 * factors as f64 + 200.0 * (7.0 * lines.cost + solves as f64);
    let is_stiff = match axes {
        0 => duration > STIFF_STEPS * stable,
        _ => entries * band <= MOST_ENTRIES[1] && implicit < 6.0 * lines.cost * duration / stable,
    };
    if is_stiff { Box::new(Radau::new(duration)) } else { Box::new(Explicit::new(stable)) }
}

/// From y at the start of the first stretch to the end of the last.
pub(super) fn march(
    lines: &mut Lines,
    mut y: Vec<f64>,
    mut stretches: &[[f64; 2]],
    resolution: &Resolution,
    sink: &mut dyn Sink,
) -> Arrival {
    let (start, end) = (stretches[0][0], stretches[stretches.len() - 1][1]);
    lines.survey(start, &y);
    lines.damp();
    let mut integrator = integrator(lines, end - start);
    let mut scale = ErrorScale { scales: lines.norms(&y), allowed: resolution.allowed };
    let shortest = STEPS[1] * (end - start).max(start.abs());
    let (mut t, mut wish, mut longest_step) = (start, STEPS[0] * resolution.longest, 0.0f64);
    let mut calm_scales = scale.scales.clone();
    let outcome = loop {
        // A stretch ends just before a jump and the next begins just after it, so that no step sees both sides.
        let [first, last] = stretches[0];
        let gap = if last < end { 8.0 * f64::EPSILON * last.abs() } else { 0.0 };
        let limit = last - gap;
        let h = integrator.choose(wish).min(resolution.longest).min((last - first) / resolution.fewest_steps.floor());
        let (h, next) = if t + 1.001 * h < limit { (h, t + h) } else { (limit - t, limit) };
        let (attempt, error) = integrator.attempt(lines, t, h, &y, &scale).unwrap_or((Vec::new(), f64::INFINITY));
        let suited = h * (0.9 * error.powf(-1.0 / integrator.order())).clamp(0.2, 5.0);
        // A step that was cut short says little about the next.
        wish = if error <= 1.0 && next == limit { suited.max(wish) } else { suited };
        if error <= 1.0 {
            if let Some(path) = integrator.accept(lines, &y, sink.wants(next)) {
                sink.take(lines, [t, next], &path);
            }
            (t, y, longest_step) = (next, attempt, longest_step.max(h));
            scale.note(lines, &y);
            if h > CALM * (end - start) {
                calm_scales.clone_from(&scale.scales);
            }
            if t == limit {
                (t, stretches) = (last + gap, &stretches[1..]);
                integrator.restart(sink.pause(last, &mut y));
            }
            if lines.grid.axes.is_empty() && end - t > STIFF_STEPS * h && integrator.is_held_back(h) {
                integrator = Box::new(Radau::new(end - start));
            }
        } else {
            scale.note_refused(lines, &attempt, error);
        }
        match sink.spend(std::mem::take(&mut lines.work)) {
            _ if t == end => break End::Complete,
            _ if wish < shortest => break End::of_failure(&calm_scales, &scale.scales),
            Some(stop) => break End::Stopped(stop),
            None => {}
        }
    };
    Arrival { end: outcome, time: t, y, longest_step }
}
