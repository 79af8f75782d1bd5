//! Fits the fields and the unknowns of a problem: one nonlinear least-squares problem, whatever the job.

mod control;
mod layout;
mod rule;
mod sample;
mod scales;
mod shape;
mod system;
mod task;
mod term;

use std::time::Instant;

use jetpde_net::Activation;
use rand::SeedableRng;

use crate::error::Result;
use crate::model::Model;
use crate::options::{Observer, Options};
use crate::problem::Problem;
use crate::solution::{Patch, Region, Solution};
use crate::summary::{Stop, Summary};

type Rng = rand_chacha::ChaCha8Rng;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

fn truth(problem: &Problem, solution: &Solution) -> f64 {
    use crate::{engine::Program, points::Points, statistics::relative_error};
    let e = &problem.experiments[0];
    let mut worst: f64 = 0.0;
    for set in e.data.iter().filter(|set| set.test) {
        let points = Points::new(set.points.clone());
        for s in &set.series {
            worst = worst.max(relative_error(&Program::compile(&[s.expr.clone()], solution).evaluate(solution, 0, &points)[0], &s.values));
        }
    }
    let points = sample::Cell { bounds: e.bounds.clone(), side: None }.draw(2000, &mut Rng::seed_from_u64(1));
    for (f, r) in e.reference.iter().enumerate() {
        if let Some(r) = r {
            let v = Program::compile(&[problem.field(f), r.clone()], solution).evaluate(solution, 0, &points);
            worst = worst.max(relative_error(&v[0], &v[1]));
        }
    }
    worst
}

/// Fits.
pub fn solve(problem: Problem, options: &Options, observer: Observer) -> Result<Model> {
    let start = Instant::now();
    let control = control::Control::new(options, observer);
    options.on_threads(|| {
        let mut random = Rng::seed_from_u64(options.seed);
        let mut solution = Solution::start(&problem);
        let rules = rule::Rules::compile(&problem, &solution);
        let activation = if knob("SIN", 0.0) > 0.0 { Activation::Sin } else { Activation::Tanh };
        let design = shape::Design { activation, hidden: vec![knob("W", 12.0) as usize; knob("D", 3.0) as usize], frequency: knob("F", 1.5) };
        let region = Region { bounds: problem.experiments[0].bounds.clone() };
        solution.patches.push(Patch::random(&solution, 0, region, problem.fields.len(), &design, &mut random));
        let terms = layout::statements(&problem, &rules, &solution, 0);
        let mut task = task::Task::new(solution, rules, vec![0], terms, random);
        task.draw();
        task.guess_scales(0);
        task.refresh();
        let mut history = vec![];
        let mut next = 0.0;
        let mut rounds = 0;
        while control.stopped().is_none() && task.work < knob("WORK", 1e9) * 1e9 {
            task.round(knob("STEPS", 10.0) as usize, &control);
            rounds += 1;
            history.push(task.residual);
            if task.work > next || task.work >= knob("WORK", 1e9) * 1e9 {
                next = task.work * knob("EVERY", 2.0);
                eprintln!("{:5.1}s round {rounds:3} GF {:6.1} P {:4} loss {:.1e} res {:.1e} err {:.1e} lam {:.0e} fac {:?}", start.elapsed().as_secs_f64(), task.work / 1e9, task.size(), task.loss, task.residual, truth(&problem, &task.solution), task.optimiser.damping, control.counts());
            }
            let n = history.len();
            if n > 2 && history[n - 1] > knob("STALL", 0.7) * history[n - 3] && task.size() < knob("MAXP", 2000.0) as usize {
                task.widen(knob("GROW", 1.4), design.frequency);
                history.clear();
            }
        }
        Ok(Model { summary: Summary::new(Stop::Time, 0.0, task.residual), solution: task.solution, problem: problem.clone() })
    })
}
