//! A fit that starts from an earlier model, of the same problem or of a changed one.

use super::Fit;
use super::learner::Learner;
use super::shape::Design;
use super::windows::{March, ROUGH, TOUCHY, Window, marching_axis};
use crate::error::{Error, Result};
use crate::law::Law;
use crate::model::Model;
use crate::problem::{FunctionKind, Problem};
use crate::solution::{Callee, Patch, Solution};
use crate::statistics::rms;

/// A window with a residual below this was solved, and for much the same problem.
const FAIR: f64 = 0.02;
/// Any other window is kept if so many steps bring it to this residual.
const MENDING: (usize, f64) = (60, 5e-4);

/// Why the fields of `earlier` cannot start `problem`, if they cannot.
fn mismatch(problem: &Problem, earlier: &Problem) -> Option<String> {
    let lists = |what: &str, list: &dyn Fn(&Problem) -> Vec<String>| {
        let (theirs, ours) = (list(earlier).join(", "), list(problem).join(", "));
        (theirs != ours).then(|| format!("its {what} are {theirs}, and this problem's are {ours}"))
    };
    let coordinates = |problem: &Problem| {
        let names =
            problem.coordinates.iter().map(|c| format!("{}{}", c.name, if c.periodic { " (periodic)" } else { "" }));
        names.collect()
    };
    let ranges = |problem: &Problem| {
        let bounds =
            problem.experiments.iter().flat_map(|experiment| problem.coordinates.iter().zip(&experiment.bounds));
        bounds.map(|(coordinate, [low, high])| format!("{} = [{low}, {high}]", coordinate.name)).collect()
    };
    // Patches have no meaning without their trial forms, and expert settings fix the patches' networks.
    let networks = |problem: &Problem| {
        let network = &problem.expert.as_ref()?.network;
        let trials = network.trials.iter().map(|trial| trial.as_ref().map(|trial| problem.text(&trial.form)));
        Some((network.shape.clone(), network.waves.clone(), trials.collect::<Vec<_>>()))
    };
    let pairs = || problem.experiments.iter().zip(&earlier.experiments);
    let unless = |same: bool, why: &str| (!same).then(|| why.to_owned());
    (lists("fields", &|problem| problem.fields.clone()))
        .or_else(|| lists("coordinates", &coordinates))
        .or_else(|| {
            unless(problem.experiments.len() == earlier.experiments.len(), "it has another number of experiments")
        })
        .or_else(|| lists("ranges", &ranges))
        .or_else(|| unless(pairs().all(|(a, b)| a.shape == b.shape), "its domain has another shape"))
        .or_else(|| unless(pairs().all(|(a, b)| a.switches == b.switches), "its equations jump in other places"))
        .or_else(|| {
            unless(problem.expert.is_some() == earlier.expert.is_some(), "only one of the two has expert settings")
        })
        .or_else(|| unless(networks(problem) == networks(earlier), "it has another [network]"))
}

/// Gives `start` the model's unknown numbers and functions, by name. Returns a warning for each that does not fit.
pub(super) fn carry_over(problem: &Problem, model: &Model, start: &mut Solution) -> Result<Vec<String>> {
    if let Some(why) = mismatch(problem, &model.problem) {
        let advice = "undo that change, or solve afresh, without --resume or --start";
        return Err(Error::Input(format!(
            "cannot start from the model of {}: {why}; {advice}",
            model.problem.source.name
        )));
    }
    for (number, value) in problem.numbers.iter().zip(&mut start.numbers) {
        if let Some(index) = model.problem.numbers.iter().position(|earlier| earlier.name == number.name) {
            *value = model.solution.numbers[index].clamp(number.min, number.max);
        }
    }
    let mut warnings = Vec::new();
    for (function, callee) in problem.functions.iter().zip(&mut start.callees) {
        let index = model.problem.functions.iter().position(|earlier| earlier.name == function.name);
        let (FunctionKind::Network(_), Callee::Law(law), Some(earlier)) =
            (&function.kind, callee, index.and_then(|index| model.solution.law(index)))
        else {
            continue;
        };
        let form = |law: &Law| (law.arguments.clone(), law.network.clone(), law.min, law.max);
        if form(law) == form(earlier) {
            *law = earlier.clone();
        } else {
            warnings.push(format!(
                "`{}` starts afresh: in the earlier model it has other arguments, layers or bounds",
                function.name
            ));
        }
    }
    Ok(warnings)
}

impl Law {
    /// Whether it has been given scales, on which its weights then depend.
    pub(super) fn is_scaled(&self) -> bool {
        self.size != 1.0 || self.widths.iter().any(|&width| width != 1.0)
    }
}

/// The design that a patch may have grown from. Weights that are uniform in ±f have the root mean square f/√3.
pub(super) fn design(patch: &Patch) -> Design {
    let first = patch.network.layers().take(1).flat_map(|layer| &patch.weights[layer.weights]);
    let frequency = (3f64.sqrt() * rms(first.copied())).clamp(1.5, 8.0);
    Design { activation: patch.network.activation, hidden: patch.network.hidden.clone(), frequency }
}

/// The patches of an experiment, by their span of time and in its order.
fn by_span(patches: &[Patch], experiment: usize, time: Option<usize>) -> Vec<Vec<Patch>> {
    let span = |patch: &Patch| time.map_or([0.0; 2], |time| patch.region.bounds[time]);
    let mut own: Vec<Patch> = patches.iter().filter(|patch| patch.experiment == experiment).cloned().collect();
    own.sort_by(|a, b| span(a)[0].total_cmp(&span(b)[0]));
    own.chunk_by(|a, b| span(a) == span(b)).map(<[Patch]>::to_vec).collect()
}

impl<'a, 'b> March<'a, 'b> {
    /// Stands for the first pass over a problem without data.
    pub(super) fn resume(fit: &'a mut Fit<'b>, seeks: bool, patches: &[Patch]) -> March<'a, 'b> {
        let experiments = 0..fit.problem.experiments.len();
        // The patches of a fit to data may overlap in time, and must then be solved together.
        let is_layered = |&time: &usize| {
            let follows = |pair: &[Vec<Patch>]| pair[0][0].region.bounds[time][1] == pair[1][0].region.bounds[time][0];
            experiments.clone().all(|experiment| by_span(patches, experiment, Some(time)).windows(2).all(follows))
        };
        let time = marching_axis(fit.problem).filter(|_| !seeks).filter(is_layered);
        let mut march = March { fit, time, seeks, windows: Vec::new(), doubts: Vec::new(), lost: false };
        if seeks {
            march.adopt(patches.to_vec(), true);
            return march;
        }
        for experiment in experiments {
            for (index, own) in by_span(patches, experiment, time).into_iter().enumerate() {
                if !march.adopt(own, index == 0) {
                    break;
                }
            }
            time.inspect(|&time| march.march(experiment, time));
        }
        march
    }

    /// Makes these patches the next window, unless marching afresh from there is the better way. Returns whether it did.
    fn adopt(&mut self, own: Vec<Patch>, opens: bool) -> bool {
        let before = self.windows.last().filter(|_| !opens).map_or(Vec::new(), |window| window.patches().to_vec());
        let design = design(&own[0]);
        let mut task = self.task(&self.fit.start.clone(), own, &before);
        // The points gather again where they are needed, and the damping is what such a loss would have brought it to.
        (0..3).for_each(|_| task.refresh());
        let residual = task.residual();
        task.optimiser.damping = residual.powi(2).clamp(1e-12, 1e-3);
        let (mut learner, (steps, solved)) = (Learner::new(task, design), MENDING);
        learner.improve(if residual <= FAIR { ROUGH } else { solved }, steps, &|_, _| false, &self.fit.control);
        let kept = self.time.is_none()
            || residual <= FAIR
            || self.fit.control.stopped().is_some()
            || (learner.best.0 <= solved && self.amplification(&learner) < TOUCHY);
        self.windows.extend(kept.then_some(Window { learner, opens }));
        kept
    }

    /// Where the windows of an experiment end so far, and the length of the last.
    pub(super) fn reached(&self, experiment: usize, time: usize) -> Option<(f64, f64)> {
        let last = self.windows.last()?.patches().iter().find(|patch| patch.experiment == experiment)?;
        let [start, end] = last.region.bounds[time];
        Some((end, end - start))
    }
}
