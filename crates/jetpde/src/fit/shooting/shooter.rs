//! Expressions of one experiment's real solution, with their slopes by its numbers.

use std::sync::Arc;

use jetpde_expr::{Expr, Node, Var};
use rand::SeedableRng;

use crate::engine::Program;
use crate::fit::direct::{Forward, Part, Route};
use crate::fit::monitor::control::Control;
use crate::fit::tuning::shooting::{FIRST_WORK, SPARE_WORK, WORK_GROWTH};
use crate::fit::tuning::verdict::TRUSTED_ERROR;
use crate::function::landmarks::step_of;
use crate::points::Points;
use crate::polynomial::Mesh;
use crate::problem::{FIELDS, Problem};
use crate::random::Rng;
use crate::sampling::cell::Cell;
use crate::sampling::conditions;
use crate::simulate::solve::rings;
use crate::simulate::{Ensemble, Nudge, Plan, Readout};
use crate::solution::Solution;
use crate::statistics::{finite, rms};
use crate::summary::Method;

/// The relative step of a difference: where all solutions come from one smooth map, and where they only share a steady mesh.
const SMOOTH_STEP: [f64; 2] = [1e-7, 1e-5];
/// A step must move some value by this share of the relative step, or rounding would drown it. It is tried so often.
const LEAST_RESPONSE: f64 = 1e-3;
const TRIES: usize = 4;
/// It is at most this share of the number or its guess.
const LONGEST_STEP: f64 = 0.03;
/// The tolerance of the first solutions that are made one by one, and the factor from each resolution to the next.
const TOLERANCES: [f64; 2] = [3e-3, 0.05];
const PROBES: usize = 500;
/// The work of reading one value for one member.
const READING_WORK: f64 = 20.0;

/// An expression at some points.
pub(crate) struct Response {
    pub values: Vec<f64>,
    /// For each point in turn, one for each number.
    pub slopes: Vec<f64>,
}

/// What an experiment gives for some numbers.
pub(crate) struct Shot {
    /// Those that it depends on.
    pub numbers: Vec<f64>,
    /// One for each expression of each readout.
    pub responses: Vec<Response>,
    pub work: f64,
    /// The step in each number that its next difference should take.
    steps: Vec<f64>,
    /// The fields, where they were solved for alone.
    fields: Option<Solution>,
}

/// What all resolutions of an experiment share.
pub(crate) struct Course<'a, 'b> {
    problem: &'a Problem,
    start: &'a Solution,
    control: &'a Control<'b>,
    chosen: Option<Method>,
    experiment: usize,
    /// Those that it depends on.
    pub numbers: Vec<usize>,
    readouts: Vec<Readout>,
    /// Where all members can be stepped at once.
    plan: Option<Plan<'a>>,
    /// Whether no jump moves with the numbers. Across one that does, only a wide difference sees the slope.
    is_smooth: bool,
}

impl<'a, 'b> Course<'a, 'b> {
    pub fn new(
        (problem, start): (&'a Problem, &'a Solution),
        (control, chosen): (&'a Control<'b>, Option<Method>),
        experiment: usize,
        numbers: Vec<usize>,
        readouts: Vec<Readout>,
    ) -> Course<'a, 'b> {
        let has_grid = chosen != Some(Method::Polynomial) && !rings(problem) && !numbers.is_empty();
        let plan = has_grid.then(|| Plan::new((problem, start), experiment, &numbers, &readouts)).flatten();
        let moves = |step: Expr| {
            step.any(|node| {
                matches!(node, Node::Var(Var::Unknown(_)))
                    || matches!(node, Node::Call(call) if call.function == FIELDS)
            })
        };
        let mut is_smooth = true;
        for statement in problem.experiments[experiment].statements() {
            statement.residual().walk(|part| is_smooth &= !step_of(part).is_some_and(moves));
        }
        Course { problem, start, control, chosen, experiment, numbers, readouts, plan, is_smooth }
    }

    /// The coarsest resolution for all these `numbers` of the problem. `None` where its statements do not fix the fields.
    pub fn first(&self, numbers: &[f64]) -> Option<Shooter<'_, 'b>> {
        let means = match &self.plan {
            Some(plan) => Means::Together(Ensemble::new(plan)),
            None => {
                conditions::check_all(self.problem, self.start, self.experiment).ok()?;
                let probes = Cell::domain(self.start, self.experiment).draw(PROBES, &mut Rng::seed_from_u64(0));
                let apart = |&route: &Route| {
                    Apart { route, tolerance: TOLERANCES[0], mesh: None, probes: probes.clone() }.adapted(self, numbers)
                };
                Means::Apart(Route::all(self.problem, self.chosen).iter().find_map(apart)?)
            }
        };
        Some(Shooter { course: self, means })
    }

    /// Its own among all the numbers of the problem.
    pub fn own(&self, numbers: &[f64]) -> Vec<f64> {
        self.numbers.iter().map(|&number| numbers[number]).collect()
    }
}

/// A way to solve for one member at a time.
#[derive(Clone)]
struct Apart {
    route: Route,
    tolerance: f64,
    /// On patches, all members share one.
    mesh: Option<Arc<Mesh>>,
    probes: Points,
}

impl Apart {
    /// With the mesh that suits these numbers.
    fn adapted(self, course: &Course, numbers: &[f64]) -> Option<Apart> {
        let (part, _) = Apart { mesh: None, ..self.clone() }.solve(course, &course.own(numbers), None)?;
        (part.error < TRUSTED_ERROR && part.doubts.is_empty()).then_some(Apart { mesh: part.mesh, ..self })
    }

    fn solve(&self, course: &Course, member: &[f64], guess: Option<&Solution>) -> Option<(Part, Solution)> {
        let (&Course { problem, control, experiment, .. }, mut known) = (course, course.start.clone());
        course.numbers.iter().zip(member).for_each(|(&number, value)| known.numbers[number] = *value);
        let forward = Forward { problem, known: &known, guess, tolerance: self.tolerance, control, is_quiet: true };
        let part = forward.part(self.route, experiment, &self.probes, self.mesh.clone(), &[]).ok()??;
        known.polynomials = vec![part.fields.clone(); experiment + 1];
        part.is_whole.then_some((part, known))
    }

    /// As [`Ensemble::run`], with the work and the first member's fields.
    fn run(
        &self,
        course: &Course,
        members: &[Vec<f64>],
        guess: Option<&Solution>,
    ) -> Option<(Vec<Vec<f64>>, f64, Solution)> {
        use rayon::prelude::*;
        let read = |solution: &Solution| -> Vec<Vec<f64>> {
            let of_readout = |Readout { expressions, points }: &Readout| {
                Program::compile(expressions, solution).evaluate(solution, course.experiment, points)
            };
            course.readouts.iter().flat_map(of_readout).collect()
        };
        let solved =
            |member: &Vec<f64>| self.solve(course, member, guess).map(|(part, own)| (read(&own), part.work, own));
        let mut all: Vec<(Vec<Vec<f64>>, f64, Solution)> = members.par_iter().map(solved).collect::<Option<_>>()?;
        let interleaved = |k: usize| {
            let (all, points) = (&all, 0..all[0].0[k].len());
            points.flat_map(|point| all.iter().map(move |own| own.0[k][point])).collect()
        };
        let (columns, work) = ((0..all[0].0.len()).map(interleaved).collect(), all.iter().map(|own| own.1).sum());
        Some((columns, work, all.swap_remove(0).2))
    }
}

enum Means<'a> {
    Together(Ensemble<'a>),
    Apart(Apart),
}

/// An experiment at one resolution.
pub(crate) struct Shooter<'a, 'b> {
    pub course: &'a Course<'a, 'b>,
    means: Means<'a>,
}

impl<'a, 'b> Shooter<'a, 'b> {
    /// The next resolution for these `numbers`, after this one lay so far from the one before.
    pub fn finer(&self, numbers: &[f64], change: f64) -> Option<Shooter<'a, 'b>> {
        let means = match &self.means {
            Means::Together(ensemble) => Means::Together(ensemble.finer(change)?),
            Means::Apart(apart) => {
                let finer = Apart { tolerance: TOLERANCES[1] * apart.tolerance, ..apart.clone() };
                Means::Apart(finer.adapted(self.course, numbers)?)
            }
        };
        Some(Shooter { means, course: self.course })
    }

    /// By about this share, its values wobble as the numbers change.
    pub fn accuracy(&self) -> f64 {
        match &self.means {
            Means::Together(ensemble) => ensemble.accuracy(),
            Means::Apart(apart) => TOLERANCES[1] * apart.tolerance,
        }
    }

    /// The relative step of its differences, which is about the relative error of its slopes too.
    pub fn step(&self) -> f64 {
        match &self.means {
            Means::Together(_) if self.course.is_smooth => SMOOTH_STEP[0],
            Means::Apart(Apart { route: Route::Patches, .. }) if self.course.is_smooth => SMOOTH_STEP[1],
            _ => self.accuracy().sqrt(),
        }
    }

    pub fn takes_nudges(&self) -> bool {
        matches!(self.means, Means::Together(_)) && self.course.problem.coordinates.len() == 1
    }

    /// For its own numbers, after a shot `near` them. `None` where there is no solution, or it would take far more work than that one,
    /// or more than the most.
    pub fn shoot(&self, numbers: Vec<f64>, near: Option<&Shot>, nudges: &[Nudge], most_work: f64) -> Option<Shot> {
        let limit = near.map_or(FIRST_WORK, |near| WORK_GROWTH * near.work + SPARE_WORK).min(most_work);
        let guesses = self.course.numbers.iter().map(|&number| &self.course.problem.numbers[number]);
        let least: Vec<f64> = numbers.iter().map(|value| self.step() * value.abs()).collect();
        let most = guesses.clone().zip(&numbers).map(|(guess, value)| match guess.start {
            0.0 if *value == 0.0 => f64::INFINITY,
            0.0 => LONGEST_STEP * value.abs().max(1.0),
            start => LONGEST_STEP * start.abs().max(value.abs()),
        });
        let most: Vec<f64> = most.collect();
        let bounded = |k: usize, step: f64| {
            Some(step.max(least[k]).min(most[k])).filter(|&step| step > 0.0).unwrap_or(self.step())
        };
        // A number that had no effect nearby starts afresh.
        let known = |k: usize| near.map(|near| near.steps[k]).filter(|step| step.is_finite()).unwrap_or(0.0);
        let mut steps: Vec<f64> = (0..numbers.len()).map(|k| bounded(k, known(k))).collect();
        for attempt in 1.. {
            let inward = |((guess, value), step): ((&crate::problem::Number, &f64), &f64)| {
                if value + step > guess.max { -step } else { *step }
            };
            let signed: Vec<f64> = guesses.clone().zip(&numbers).zip(&steps).map(inward).collect();
            let shot = self.differences(&numbers, &signed, near, nudges, limit)?;
            let suited = |k: usize| match shot.steps[k] {
                // Nothing has moved, though it has before.
                step if step.is_infinite() && near.is_some() => steps[k],
                step => bounded(k, step.min(steps[k] / LEAST_RESPONSE.powi(2))),
            };
            let next: Vec<f64> = (0..numbers.len()).map(suited).collect();
            let is_fair = next.iter().zip(&steps).all(|(next, used)| (LEAST_RESPONSE..30.0).contains(&(next / used)));
            if is_fair || attempt == TRIES {
                return Some(shot);
            }
            steps = next;
        }
        None
    }

    fn differences(
        &self,
        numbers: &[f64],
        steps: &[f64],
        near: Option<&Shot>,
        nudges: &[Nudge],
        limit: f64,
    ) -> Option<Shot> {
        let mut members = vec![numbers.to_vec(); numbers.len() + 1];
        steps.iter().enumerate().for_each(|(k, step)| members[k + 1][k] += step);
        let (columns, work, fields) = match &self.means {
            Means::Together(ensemble) => {
                let mut work = 0.0;
                let columns = ensemble.run((&members, self.step()), nudges, &mut |more| {
                    work += more;
                    work < limit && self.course.control.allows_stepping()
                })?;
                (columns, work, None)
            }
            Means::Apart(apart) => {
                let (columns, work, fields) =
                    apart.run(self.course, &members, near.and_then(|near| near.fields.as_ref()))?;
                (columns, work, Some(fields))
            }
        };
        // Rounding has made the steps what they are.
        let inverses: Vec<f64> = (0..numbers.len()).map(|k| (members[k + 1][k] - numbers[k]).recip()).collect();
        let respond = |column: &Vec<f64>| {
            let slopes = |own: &[f64], k: usize| (own[k + 1] - own[0]) * inverses[k];
            let points = column.chunks(members.len());
            Response {
                values: points.clone().map(|own| own[0]).collect(),
                slopes: points.flat_map(|own| (0..numbers.len()).map(move |k| slopes(own, k))).collect(),
            }
        };
        let responses: Vec<Response> = columns.iter().map(respond).collect();
        let sizes: Vec<f64> = responses.iter().map(|response| rms(finite(&response.values))).collect();
        let step = |k: usize| {
            let reach = |(response, size): (&Response, &f64)| {
                size / rms(response
                    .slopes
                    .iter()
                    .skip(k)
                    .step_by(numbers.len())
                    .copied()
                    .filter(|slope| slope.is_finite()))
            };
            LEAST_RESPONSE * self.step() * responses.iter().zip(&sizes).map(reach).fold(f64::INFINITY, f64::min)
        };
        let work = work + READING_WORK * columns.iter().map(Vec::len).sum::<usize>() as f64;
        Some(Shot { numbers: numbers.into(), steps: (0..numbers.len()).map(step).collect(), responses, work, fields })
    }
}
