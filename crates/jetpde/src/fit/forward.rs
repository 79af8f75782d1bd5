//! Problems without data. An initial-value problem marches through windows of time, and any other is one window.
//!
//! A first pass finds the windows and solves each roughly. Sweeps then go through them in order, each to a third of the last
//! sweep's residual, so that there is a whole solution to return at any moment.

use super::estimate::History;
use super::learner::{Halt, Learner, race};
use super::linear::Linearised;
use super::rule::{field_calls, orders_along};
use super::shape::Design;
use super::task::Task;
use super::{Fit, Found, knob, unknowns};
use crate::problem::Problem;
use crate::solution::{Patch, Region, Solution};
use crate::summary::Stop;
use jetpde_expr::{Expr, Var};

/// The residual at which a window counts as solved in the first pass.
const ROUGH: f64 = 2e-3;
/// A window that fails is tried again at a third of its length, up to this many times.
const RETRIES: usize = 5;
/// A window is shortened where it amplifies its residual more than this: a small residual would prove little there.
const TOUCHY: f64 = 1e3;
/// Past this amplification, the statements leave the fields open.
const UNDETERMINED: f64 = 2e4;
/// A patch is cut along an axis where its fields swing more often than this.
pub(super) const SWINGS: f64 = 6.0;

/// Patches that are solved together, after those of the window before, unless it `opens` an experiment.
struct Window {
    learner: Learner,
    opens: bool,
}

impl Window {
    fn patches(&self) -> &[Patch] {
        &self.learner.best.1.patches[..self.learner.task.free]
    }
}

/// The time coordinate, where nothing at one time depends on a later one.
pub(super) fn marching_axis(problem: &Problem) -> Option<usize> {
    let time = problem.time().filter(|&time| !problem.coordinates[time].periodic)?;
    let causal = problem.experiments.iter().all(|experiment| {
        let mut statements = experiment.equations.iter().chain(&experiment.conditions);
        orders_along(problem, experiment, time).iter().any(|&order| order > 0)
            && statements.all(|statement| {
                let calls = field_calls(&(&statement.left - &statement.right));
                let fixed = statement.place.fixed.iter().find(|(axis, _)| *axis == time);
                fixed.is_none_or(|&(_, value)| value == experiment.bounds[time][0])
                    && calls.iter().all(|(_, call)| call.arguments[time] == Expr::var(Var::Coordinate(time)))
            })
    });
    causal.then_some(time)
}

/// The windows of all experiments.
pub(super) struct March<'a, 'b> {
    fit: &'a mut Fit<'b>,
    /// The axis to march along.
    time: Option<usize>,
    /// Whether the unknowns are sought too.
    seeks: bool,
    windows: Vec<Window>,
    doubts: Vec<String>,
    /// Whether the first pass gave up on following some experiment.
    pub lost: bool,
}

impl<'a, 'b> March<'a, 'b> {
    /// The first pass. Unless it `seeks` the unknowns, they keep their starting guesses.
    pub fn rough(fit: &'a mut Fit<'b>, seeks: bool) -> March<'a, 'b> {
        let (problem, time) = (fit.problem, marching_axis(fit.problem).filter(|_| !seeks));
        let mut march = March { fit, time, seeks, windows: Vec::new(), doubts: Vec::new(), lost: false };
        let whole =
            problem.experiments.iter().enumerate().map(|(index, e)| (index, Region { bounds: e.bounds.clone() }));
        match time {
            Some(time) => whole.for_each(|(experiment, region)| march.march(experiment, region, time)),
            None if seeks => march.settle(whole.collect()),
            None => whole.for_each(|region| march.settle(vec![region])),
        }
        march
    }

    pub fn design(&self) -> Design {
        self.windows[0].learner.design.clone()
    }

    pub fn solution(&self) -> Solution {
        self.windows[0].learner.best.1.with_patches(self.windows.iter().flat_map(Window::patches).cloned().collect())
    }

    /// A task for these patches, which follow `before`.
    fn task(&mut self, solution: &Solution, own: Vec<Patch>, before: &[Patch]) -> Task {
        let free = own.len();
        let solution = solution.with_patches(own.into_iter().chain(before.iter().cloned()).collect());
        let mut task = Task::new(solution, self.fit.rules.clone(), free, self.fit.fork());
        task.add_statements(self.fit.problem);
        task.add_ties();
        if self.seeks {
            task.shared = unknowns::free(self.fit.problem, &task.solution);
        }
        task
    }

    /// New networks of each design, on these regions.
    fn contenders(&mut self, regions: &[(usize, Region)], before: &[Patch]) -> Vec<Learner> {
        let (problem, start) = (self.fit.problem, self.fit.start.clone());
        let contender = |design: Design| {
            let mut random = self.fit.fork();
            let patch = |(experiment, region): &(usize, Region)| {
                Patch::random(&start, *experiment, region.clone(), problem.fields.len(), &design, &mut random)
            };
            let mut task = self.task(&start, regions.iter().map(patch).collect(), before);
            task.guess_scales();
            Learner::new(task, design)
        };
        Design::contenders(problem.coordinates.len()).into_iter().map(contender).collect()
    }

    fn amplification(&mut self, learner: &Learner) -> f64 {
        Linearised::new(&learner.task).map_or(f64::INFINITY, |linear| linear.amplification(&mut self.fit.random))
    }

    /// The residual that races run to: low enough to tell the designs apart.
    fn race_target(&self) -> f64 {
        self.fit.tolerance.map_or(1e-6, |tolerance| (0.3 * tolerance).clamp(1e-6, ROUGH))
    }

    /// One window for all these regions. Where no network can begin to fit them, they are cut along their longest side.
    fn settle(&mut self, mut regions: Vec<(usize, Region)>) {
        let mut best: Option<Learner> = None;
        for _ in 0..RETRIES {
            let learner = race(self.contenders(&regions, &[]), self.race_target(), None, &self.fit.control);
            let (residual, side) = (learner.best.0, self.fit.long_side(&regions[0].1));
            best = best.filter(|best| best.best.0 < 2.0 * residual).or(Some(learner));
            let Some(axis) = side.filter(|_| residual > ROUGH && self.fit.control.stopped().is_none()) else { break };
            let halves = |(experiment, region): &(usize, Region)| {
                region.cut(axis, region.centre(axis)).map(|half| (*experiment, half))
            };
            regions = regions.iter().flat_map(halves).collect();
        }
        self.windows.extend(best.map(|learner| Window { learner, opens: true }));
    }

    /// Solves one experiment window by window. A window is as long as a small network can manage.
    fn march(&mut self, experiment: usize, whole: Region, time: usize) {
        let [first, last] = whole.bounds[time];
        let (mut start, mut length, mut lost) = (first, (last - first) * knob("FIRST", 1.0), false);
        while start < last {
            let previous = self
                .windows
                .last()
                .filter(|_| start > first)
                .map(|window| (window.patches().to_vec(), window.learner.design.clone()));
            let before = previous.as_ref().map_or(&[][..], |(patches, _)| patches);
            let mut attempt = 0;
            let learner = loop {
                let over = lost || self.fit.control.stopped().is_some();
                let end = if over || start + 1.3 * length >= last { last } else { start + length };
                let during = |region: &Region| {
                    let mut region = region.clone();
                    region.bounds[time] = [start, end];
                    region
                };
                let regions: Vec<_> = if before.is_empty() {
                    vec![during(&whole)]
                } else {
                    before.iter().map(|p| during(&p.region)).collect()
                };
                let mut contenders = Vec::new();
                // Fields over space carry on from the shape that the last window has learned.
                if let Some((_, design)) =
                    previous.as_ref().filter(|_| over || (whole.bounds.len() > 1 && knob("NOHOLD", 0.0) == 0.0))
                {
                    let held =
                        before.iter().zip(&regions).map(|(patch, region)| patch.held(time, region.clone())).collect();
                    let mut task = self.task(&self.fit.start.clone(), held, before);
                    task.refresh();
                    contenders.push(Learner::new(task, design.clone()));
                }
                if contenders.is_empty() || (attempt > 0 && !over) {
                    contenders.extend(self.contenders(
                        &regions.into_iter().map(|region| (experiment, region)).collect::<Vec<_>>(),
                        before,
                    ));
                }
                if over {
                    break contenders.swap_remove(0);
                }
                let rough = if whole.bounds.len() == 1 { knob("ROUGH1", 1e-4) } else { knob("ROUGH", 5e-4) };
                let target = if before.is_empty() { self.race_target().min(rough) } else { rough };
                let learner = race(contenders, target, (attempt < RETRIES).then_some(rough), &self.fit.control);
                let solved = learner.best.0 <= rough && self.amplification(&learner) < TOUCHY;
                if knob("TRACE", 0.0) > 0.0 {
                    eprintln!(
                        "{:.1}s window {start:.3e} {end:.3e} res {:.1e} K {:.1e} steps {} {:?} P {}",
                        super::cpu(),
                        learner.best.0,
                        self.amplification(&learner),
                        learner.task.steps,
                        learner.design,
                        learner.task.patches()[0].weights.len()
                    );
                }
                if solved || attempt == RETRIES || self.fit.control.stopped().is_some() {
                    length = (end - start)
                        * if learner.task.steps <= 25 || attempt == RETRIES {
                            2.0
                        } else if learner.task.steps <= 60 {
                            1.3
                        } else {
                            1.0
                        };
                    // Windows that shrink without end are closing in on a singularity.
                    let vanishing = end < last && end - start < 1e-9 * (end - first);
                    if self.fit.control.stopped().is_none() && (vanishing || (!solved && learner.best.0 > 0.1)) {
                        let name = &self.fit.problem.coordinates[time].name;
                        self.doubts.push(format!(
                            "no solution could be followed past {name} = {start:.6}: it may blow up there, or the statements may \
                             contradict each other. Check them, or end the domain earlier"
                        ));
                        lost = true;
                    } else if learner.best.0 <= rough && !solved {
                        // Shorter windows did not help, so the fields are undetermined: the final check will say so.
                        lost = true;
                    }
                    break learner;
                }
                (attempt, length) = (attempt + 1, (end - start) / 3.0);
            };
            self.lost |= lost;
            let opens = start == first;
            start = learner.task.patches()[0].region.bounds[time][1];
            self.windows.push(Window { learner, opens });
        }
    }

    /// The axis along which a full patch would be cut.
    fn cut_axis(time: Option<usize>, task: &Task, patch: usize) -> Option<usize> {
        let swings = task.swings(patch);
        let (axis, most) = swings.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        if swings.len() == 1 || (most > SWINGS && time.is_none_or(|time| most > 3.0 * swings[time])) {
            Some(axis)
        } else {
            time
        }
    }

    /// Cuts some patches of a window in two, or the whole window where time is the axis for any of them.
    fn cut(&mut self, index: usize, full: &[usize]) {
        let Window { learner, opens } = self.windows.remove(index);
        let (own, before) = learner.task.solution.patches.split_at(learner.task.free);
        let axis =
            |patch: usize| full.contains(&patch).then(|| March::cut_axis(self.time, &learner.task, patch)).flatten();
        let axes: Vec<Option<usize>> = (0..own.len()).map(axis).collect();
        let parts: Vec<Vec<Patch>> = match self.time.filter(|time| axes.contains(&Some(*time))) {
            Some(time) => {
                (0..2).map(|half| own.iter().map(|patch| patch.halves(time)[half].clone()).collect()).collect()
            }
            None => vec![
                own.iter()
                    .zip(axes)
                    .flat_map(|(patch, axis)| axis.map_or(vec![patch.clone()], |axis| patch.halves(axis).into()))
                    .collect(),
            ],
        };
        let mut before = before.to_vec();
        for (k, part) in parts.into_iter().enumerate() {
            let mut task = self.task(&learner.task.solution, part.clone(), &before);
            (task.optimiser, task.density) = (learner.task.optimiser, learner.task.density);
            task.work = if k == 0 { learner.task.work } else { 0.0 };
            // Twice, so that the points gather again where they are needed.
            task.refresh();
            task.refresh();
            let learner = Learner { pace: learner.pace.clone(), ..Learner::new(task, learner.design.clone()) };
            self.windows.insert(index + k, Window { learner, opens: opens && k == 0 });
            before = part;
        }
    }

    /// Brings each window to `target`, as far as it will go. Returns whether any can go further.
    fn sweep(&mut self, target: f64) -> bool {
        let (mut index, mut open, time) = (0, false, self.time);
        while index < self.windows.len() && self.fit.control.stopped().is_none() {
            let before = (!self.windows[index].opens).then(|| self.windows[index - 1].patches().to_vec());
            let learner = &mut self.windows[index].learner;
            if let Some(before) = before {
                let reached = learner.best.0;
                learner.task.follow(&before);
                learner.forget();
                // A window that has nothing more to give must still catch up with the one before.
                if learner.pace.is_exhausted() && learner.best.0 > 2.0 * reached {
                    learner.pace.barren -= 1;
                    learner.improve(1.5 * reached, learner.task.steps + 50, &|_, _| false, &self.fit.control);
                }
            }
            let cuttable = |task: &Task, patch| March::cut_axis(time, task, patch).is_some();
            match learner.improve(target, learner.task.steps + 100, &cuttable, &self.fit.control) {
                Halt::Full(full) => self.cut(index, &full),
                halt => (index, open) = (index + 1, open || halt != Halt::Exhausted),
            }
        }
        open
    }

    /// The root mean square of the windows' residuals, each weighted by its duration.
    fn residual(&self) -> f64 {
        let duration = |window: &Window| self.time.map_or(1.0, |time| window.patches()[0].region.half(time));
        let squares: f64 = self.windows.iter().map(|window| duration(window) * window.learner.best.0.powi(2)).sum();
        (squares / self.windows.iter().map(duration).sum::<f64>()).sqrt()
    }

    /// Looks for changes of the fields that no row notices, while the patches are few: many small ones, each with scales of its own,
    /// amplify a residual by their mere number.
    fn check_uniqueness(&mut self) {
        for window in self.windows.iter().filter(|window| window.opens && window.learner.best.0 <= ROUGH) {
            let amplification =
                Linearised::new(&window.learner.task).map_or(0.0, |linear| linear.amplification(&mut self.fit.random));
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!("K {amplification:.1e}");
            }
            if amplification > UNDETERMINED && self.doubts.is_empty() {
                self.doubts.push(super::verdict::UNDETERMINED.into());
            }
        }
    }

    /// Sweeps until the tolerance is met, nothing more is gained, or the run is stopped.
    pub fn refine(mut self) -> Found {
        self.check_uniqueness();
        let mut history = History::default();
        let (mut target, mut open) = (self.residual(), !self.lost);
        let mut estimate = history.record(&self.fit.gauge, &self.solution(), target);
        self.fit.control.stage("refining");
        let stop = loop {
            self.fit.control.report(|progress| progress.estimated_error = Some(estimate));
            let work: f64 = self.windows.iter().map(|window| window.learner.task.work).sum();
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!(
                    "{:.1}s GF {:.0} windows {} P {:?} est {estimate:.1e} res {:.1e} err {:.1e}",
                    super::cpu(),
                    work / 1e9,
                    self.windows.len(),
                    self.windows.iter().flat_map(|w| w.patches()).map(|p| p.weights.len()).max().unwrap(),
                    self.residual(),
                    super::truth(self.fit.problem, &self.solution())
                );
            }
            if let Some(stop) = self.fit.stop(estimate, open, work) {
                break stop;
            }
            // Windows that stop at a target are a little below it.
            let moving = self.windows.iter().filter(|window| !window.learner.pace.is_exhausted());
            target = moving
                .map(|window| window.learner.best.0)
                .fold(0.0, f64::max)
                .min(3.0 * target)
                .min(self.residual() * 1.5)
                / 3.0;
            open = self.sweep(target);
            // A sweep that was cut short has improved only the early windows.
            if self.fit.control.stopped().is_none() || self.windows.len() == 1 {
                estimate = history.record(&self.fit.gauge, &self.solution(), self.residual());
            }
        };
        self.conclude(stop, estimate)
    }

    fn conclude(mut self, stop: Stop, estimate: f64) -> Found {
        let mut found = Found::new(self.solution(), stop, estimate);
        found.doubts = std::mem::take(&mut self.doubts);
        let Learner { task, best, .. } = &self.windows[0].learner;
        if let Some(linear) = self.seeks.then(|| Linearised::new(task)).flatten() {
            found.unknowns = unknowns::estimates(self.fit.problem, task, &linear, best.0);
        }
        let terms = self.windows.iter().flat_map(|window| &window.learner.task.terms);
        found.worst =
            terms.max_by(|a, b| a.misfit.total_cmp(&b.misfit)).map(|term| (term.misfit, term.rule.labels.join("`, `")));
        found
    }
}
