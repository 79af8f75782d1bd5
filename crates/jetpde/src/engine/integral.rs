//! Integrals: a program of their own, run over quadrature nodes once for a whole batch.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use jetpde_expr::{BATCH, Expr, Lanes};
use jetpde_net::Sink;

use super::{Batch, Columns, Pass, Program, Scratch, Weights};
use crate::function::integral::Over;
use crate::function::landmarks::Landmarks;
use crate::points::Points;
use crate::solution::{Patch, Solution};

/// The integrals over one part of space, as the outputs of one program.
pub(super) struct Integrands {
    pub over: Over,
    pub program: Program,
    parts: Vec<Expr>,
    /// For each experiment, once it is needed: where the parts jump or have pulses.
    landmarks: Vec<OnceLock<Landmarks>>,
}

/// Quadrature nodes, arranged for a program. They serve every time at which the same patches cover space.
#[derive(Debug)]
pub(super) struct Nodes {
    points: Points,
    weights: Vec<f64>,
    batches: Vec<Batch>,
    /// The patches that the batches touch.
    pub patches: Vec<usize>,
}

/// The nodes made so far for one site, by the patches that cover space, and by the moment if their edges move.
pub(super) type Made = HashMap<(Vec<usize>, Vec<u64>), Arc<Nodes>>;

impl Integrands {
    pub fn new(over: Over, parts: Vec<Expr>, solution: &Solution) -> Integrands {
        let landmarks = solution.spaces.iter().map(|_| OnceLock::new()).collect();
        Integrands { over, program: Program::compile(&parts, solution), parts, landmarks }
    }

    /// The nodes for a `moment`: the values of the coordinates that are not in space.
    pub fn nodes(&self, solution: &Solution, experiment: usize, moment: &[f64], made: &mut Made) -> Arc<Nodes> {
        let space = &solution.spaces[experiment];
        let distance = |patch: &Patch| {
            let mut x: Vec<f64> = (0..space.bounds.len()).map(|axis| patch.region.centre(axis)).collect();
            space.others.iter().zip(moment).for_each(|(&axis, &at)| x[axis] = solution.wrap(experiment, axis, at));
            if patch.experiment == experiment {
                patch.region.distance(&x, patch.region.material.unwrap_or_default())
            } else {
                f64::NAN
            }
        };
        let distances: Vec<f64> = solution.patches.iter().map(distance).collect();
        let nearest = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let covering = (0..distances.len()).filter(|&patch| distances[patch] == nearest).collect();
        let make = |(covering, _): &(Vec<usize>, _)| {
            let landmarks = self.landmarks[experiment].get_or_init(|| solution.landmarks(&self.parts, &space.bounds));
            let cuts = |axis: usize| {
                let edges = covering.iter().flat_map(|&k| solution.patches[k].region.bounds[axis]);
                let edges =
                    edges.chain(solution.polynomials.get(experiment).into_iter().flat_map(|own| own.edges(axis)));
                let short = landmarks.pulses.iter().filter(|pulse| pulse.shares[axis] < 1.0);
                let middles = short.map(|pulse| pulse.bounds[axis][0].midpoint(pulse.bounds[axis][1]));
                edges.chain(landmarks.breaks(axis)).chain(middles).collect()
            };
            let mut rule = space.quadrature(self.over, &cuts);
            space.others.iter().zip(moment).for_each(|(&axis, &at)| rule.points.x[axis].fill(at));
            let (order, batches) = self.program.arrange(solution, experiment, &rule.points);
            let mut patches: Vec<usize> = batches.iter().flat_map(Batch::touched).collect();
            patches.sort_unstable();
            patches.dedup();
            let weights = order.iter().map(|&row| rule.weights[row]).collect();
            Arc::new(Nodes { points: rule.points.select(&order), weights, batches, patches })
        };
        let moves = space.others.iter().any(|axis| solution.territories[experiment].curved_axes.contains(axis));
        made.entry((covering, moment.iter().filter(|_| moves).map(|at| at.to_bits()).collect()))
            .or_insert_with_key(make)
            .clone()
    }
}

/// The integrals of one site of a batch.
pub(super) struct Integration<'a> {
    pub program: &'a Program,
    /// The output of the program behind each of the site's results.
    pub outputs: &'a [usize],
    pub weights: &'a Weights<'a>,
    pub experiment: usize,
    pub nodes: &'a Nodes,
    pub moment: &'a [f64],
}

impl Integration<'_> {
    /// Runs the program on each batch of nodes, and visits the pass with their weights.
    fn each(&self, scratch: &mut Scratch, mut visit: impl FnMut(&mut Pass, &[f64])) {
        let Integration { program, weights, experiment, nodes, moment, .. } = *self;
        for batch in &nodes.batches {
            let mut pass = Pass::at_moment(program, weights, experiment, &nodes.points, batch, moment, scratch);
            visit(&mut pass, &nodes.weights[batch.rows.clone()]);
        }
    }

    pub fn forward(&self, scratch: &mut Scratch, results: &mut [Lanes]) {
        results.fill([0.0; BATCH]);
        self.each(scratch, |pass, weights| {
            for (&output, result) in self.outputs.iter().zip(results.iter_mut()) {
                result[0] += weights.iter().zip(pass.output(output)).map(|(w, value)| w * value).sum::<f64>();
            }
        });
        results.iter_mut().for_each(|result| *result = [result[0]; BATCH]);
    }

    /// All `count` rows share each integral, so each gets the same gradient, times its own adjoint.
    pub fn backward(
        &self,
        scratch: &mut Scratch,
        adjoints: &[Lanes],
        count: usize,
        columns: &Columns,
        sink: &mut Sink<f64>,
    ) {
        for (&output, adjoint) in self.outputs.iter().zip(adjoints) {
            let adjoint = &adjoint[..count];
            match sink {
                _ if adjoint.iter().all(|&adjoint| adjoint == 0.0) => {}
                Sink::None => {}
                Sink::Sum(sums) => self.add_gradient(scratch, output, adjoint.iter().sum(), columns, sums),
                Sink::Rows(rows) => {
                    let mut gradient = vec![0.0; rows.len()];
                    self.add_gradient(scratch, output, 1.0, columns, &mut gradient);
                    for (column, slope) in rows.iter_mut().zip(gradient) {
                        column.iter_mut().zip(adjoint).for_each(|(entry, adjoint)| *entry += slope * adjoint);
                    }
                }
            }
        }
    }

    fn add_gradient(&self, scratch: &mut Scratch, output: usize, factor: f64, columns: &Columns, sums: &mut [f64]) {
        self.each(scratch, |pass, weights| {
            let mut seed = [0.0; BATCH];
            seed.iter_mut().zip(weights).for_each(|(seed, weight)| *seed = factor * weight);
            pass.backward(&[(output, &seed)], columns, Sink::Sum(sums));
        });
    }
}
