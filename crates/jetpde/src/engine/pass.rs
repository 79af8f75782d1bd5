//! One batch through a program: jets forward, adjoints back.

use std::sync::Mutex;

use jetpde_expr::{Adjoints, BATCH, Callees, Lanes, Registers, Var};
use jetpde_net::{Network, Sink};

use super::integral::Integration;
use super::precision::Kernels;
use super::program::{NetworkPlan, Plan};
use super::{Batch, Program};
use crate::function::table::Table;
use crate::points::Points;
use crate::solution::Solution;

/// A solution, seen with weights that may be an optimiser's trial rather than its own.
pub(crate) struct Weights<'a> {
    pub solution: &'a Solution,
    pub patches: Vec<&'a [f64]>,
    /// As in [`Solution::shared`].
    pub shared: Vec<f64>,
}

impl Weights<'_> {
    pub fn of(solution: &Solution) -> Weights<'_> {
        let patches = solution.patches.iter().map(|patch| patch.weights.as_slice()).collect();
        Weights { solution, patches, shared: solution.shared() }
    }
}

/// Memory that passes reuse.
#[derive(Default)]
pub(crate) struct Scratch {
    registers: Registers,
    buffers: Buffers,
    /// For the caller, who may collect rows of the Jacobian here.
    pub jacobian: Vec<Lanes>,
}

#[derive(Default)]
struct Buffers {
    sites: Vec<Kept>,
    input: Vec<Lanes>,
    output: Vec<Lanes>,
}

/// What a site keeps from the forward pass for the backward ones.
#[derive(Default)]
struct Kept {
    network: Kernels,
    /// Those of a table.
    arguments: Vec<Lanes>,
    /// Those of an integral, and the memory for its integrands.
    moment: Vec<f64>,
    inner: Scratch,
}

/// Lends scratch memory to tasks on any thread.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<Scratch>>);

impl ScratchPool {
    pub fn with<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        let free = || self.0.lock().expect("nothing panics while the pool is locked");
        let mut scratch = free().pop().unwrap_or_default();
        let result = work(&mut scratch);
        free().push(scratch);
        result
    }
}

/// Where the derivatives by each group of weights go in a sink. `None` leaves a group out.
pub(crate) struct Columns<'a> {
    pub patch: &'a dyn Fn(usize) -> Option<usize>,
    pub shared: Option<usize>,
}

/// A batch that has been through a program.
pub(crate) struct Pass<'a> {
    registers: &'a mut Registers,
    calls: Calls<'a>,
}

/// Answers the tape's calls.
struct Calls<'a> {
    program: &'a Program,
    weights: &'a Weights<'a>,
    experiment: usize,
    points: &'a Points,
    batch: &'a Batch,
    /// Empty, or the coordinates that are not in space, in place of those of the points.
    moment: &'a [f64],
    /// The lanes that are read.
    width: usize,
    buffers: &'a mut Buffers,
}

impl<'a> Pass<'a> {
    pub fn forward(
        program: &'a Program,
        weights: &'a Weights,
        experiment: usize,
        points: &'a Points,
        batch: &'a Batch,
        scratch: &'a mut Scratch,
    ) -> Pass<'a> {
        Pass::at_moment(program, weights, experiment, points, batch, &[], scratch)
    }

    /// As [`Pass::forward`], with `moment` for the coordinates that are not in space.
    pub(super) fn at_moment(
        program: &'a Program,
        weights: &'a Weights,
        experiment: usize,
        points: &'a Points,
        batch: &'a Batch,
        moment: &'a [f64],
        scratch: &'a mut Scratch,
    ) -> Pass<'a> {
        let Scratch { registers, buffers, .. } = scratch;
        buffers.sites.resize_with(buffers.sites.len().max(program.plans.len()), Kept::default);
        let mut calls = Calls { program, weights, experiment, points, batch, moment, width: BATCH, buffers };
        program.tape.forward(registers, &mut calls);
        Pass { registers, calls }
    }

    /// Writes each output into the batch's rows of a column. For a few rows that is far quicker than a pass that may go back.
    pub fn write(
        program: &Program,
        weights: &Weights,
        experiment: usize,
        points: &Points,
        batch: &Batch,
        scratch: &mut Scratch,
        columns: &mut [Vec<f64>],
    ) {
        let (Scratch { registers, buffers, .. }, width) = (scratch, batch.rows.len());
        buffers.sites.resize_with(buffers.sites.len().max(program.plans.len()), Kept::default);
        let mut calls = Calls { program, weights, experiment, points, batch, moment: &[], width, buffers };
        program.tape.forward_narrow(width, registers, &mut calls);
        for (output, column) in columns.iter_mut().enumerate() {
            column[batch.rows.clone()].copy_from_slice(&program.tape.output(registers, output)[..width]);
        }
    }

    pub fn output(&self, index: usize) -> &Lanes {
        self.calls.program.tape.output(self.registers, index)
    }

    /// Adds the derivatives of Σ seed·output by the weights to `sink`.
    pub fn backward(&mut self, seeds: &[(usize, &Lanes)], columns: &Columns, sink: Sink<f64>) {
        let tape = &self.calls.program.tape;
        tape.backward(self.registers, seeds, &mut Backward { calls: &mut self.calls, columns, sink });
    }
}

impl<'a> Calls<'a> {
    /// The network behind a site, its weights, and for a law where those start among the shared ones.
    fn network(&self, site: usize) -> (&'a Network, &'a [f64], usize) {
        let Weights { solution, patches, shared } = self.weights;
        if let Some(patch) = self.batch.patches[site] {
            return (&solution.patches[patch].network, patches[patch], 0);
        }
        let function = self.program.tape.sites()[site].function - 1;
        let law = solution.law(function).expect("a function has values before it is called");
        let first = solution.first_weight(function) + law.monomials.len();
        (&law.network, &shared[first..][..law.network.weights()], first)
    }

    /// For each result of a site: its place among the network's outputs, and the factor from there to the derivative.
    fn slots(&self, site: usize, plan: &'a NetworkPlan) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let patch = self.batch.patches[site].map(|patch| &self.weights.solution.patches[patch]);
        plan.slots.iter().map(move |&(output, channel)| {
            let unit = patch.map_or(1.0, |patch| patch.unit(output, plan.jets.order(channel)));
            (output * plan.jets.channels() + channel, unit * plan.jets.factorial(channel))
        })
    }
}

impl Callees for Calls<'_> {
    fn variable(&mut self, var: Var, values: &mut Lanes) {
        let mut held = self.weights.solution.spaces[self.experiment].others.iter().zip(self.moment);
        if let Some((_, &value)) = held.find(|(axis, _)| var == Var::Coordinate(**axis)) {
            return values.fill(value);
        }
        match (var, self.points.column(var)) {
            (_, Some(column)) => {
                let column = &column[self.batch.rows.clone()];
                let (own, spare) = values[..self.width].split_at_mut(column.len());
                own.copy_from_slice(column);
                spare.fill(column[0]);
            }
            (Var::Unknown(index), None) => values[..self.width].fill(self.weights.shared[index]),
            (_, None) => values.fill(f64::NAN),
        }
    }

    fn call(&mut self, site: usize, arguments: &[Lanes], results: &mut [Lanes]) {
        match &self.program.plans[site] {
            Plan::Network(plan) => self.call_network(site, plan, arguments, results),
            Plan::Polynomial(wanted) => {
                let count = self.batch.rows.len();
                let x: Vec<&[f64]> = arguments.iter().map(|x| &x[..count]).collect();
                let columns = self.weights.solution.polynomial_values(self.experiment, &x, wanted);
                for (result, column) in results.iter_mut().zip(columns) {
                    result.fill(column[0]);
                    result[..count].copy_from_slice(&column);
                }
            }
            Plan::Integral(index, outputs) => {
                self.buffers.sites[site].moment = arguments.iter().map(|argument| argument[0]).collect();
                let (integration, scratch) = self.integration(site, *index, outputs);
                integration.forward(scratch, results);
            }
            Plan::Table(table, orders) => {
                arguments.clone_into(&mut self.buffers.sites[site].arguments);
                table.evaluate(orders, arguments, self.batch.rows.len(), results);
            }
        }
    }
}

impl<'a> Calls<'a> {
    fn integration(&mut self, site: usize, index: usize, outputs: &'a [usize]) -> (Integration<'_>, &mut Scratch) {
        let Kept { moment, inner, .. } = &mut self.buffers.sites[site];
        let nodes = self.batch.nodes[site].as_ref().expect("the batch was arranged for this program");
        let (program, weights, experiment) = (&self.program.integrands[index].program, self.weights, self.experiment);
        (Integration { program, outputs, weights, experiment, nodes, moment }, inner)
    }

    fn call_network(&mut self, site: usize, plan: &'a NetworkPlan, arguments: &[Lanes], results: &mut [Lanes]) {
        let (solution, jets, count) = (self.weights.solution, &plan.jets, self.batch.rows.len());
        let ((network, weights, _), slots) = (self.network(site), self.slots(site, plan));
        let Buffers { sites, input, output } = self.buffers;
        input.resize(network.inputs * jets.channels(), [0.0; BATCH]);
        if let Some(patch) = self.batch.patches[site] {
            output.clear();
            output.extend(
                arguments.iter().enumerate().map(|(axis, x)| x.map(|x| solution.wrap(self.experiment, axis, x))),
            );
            solution.patches[patch].feature_jets(jets, output, input);
        } else {
            for (k, channels) in input.chunks_mut(jets.channels()).enumerate() {
                for (c, channel) in channels.iter_mut().enumerate().skip(1) {
                    channel
                        .fill(f64::from(jets.order(c).iter().enumerate().all(|(other, &n)| n == u8::from(other == k))));
                }
                channels[0] = arguments[k];
            }
        }
        output.resize(network.outputs * jets.channels(), [0.0; BATCH]);
        sites[site].network.in_single(solution.single).forward(network, weights, jets, input, count, output);
        for ((slot, factor), result) in slots.zip(results.iter_mut()) {
            *result = output[slot].map(|value| factor * value);
        }
        if let Some(patch) = self.batch.patches[site] {
            for (&(field, channel), result) in plan.slots.iter().zip(results) {
                if channel == 0 {
                    result.iter_mut().for_each(|value| *value += solution.patches[patch].offsets[field]);
                }
            }
        }
    }
}

struct Backward<'a, 'b> {
    calls: &'b mut Calls<'a>,
    columns: &'b Columns<'b>,
    sink: Sink<'b, f64>,
}

impl Adjoints for Backward<'_, '_> {
    fn unknown(&mut self, index: usize, adjoint: &Lanes) {
        let Some(column) = self.columns.shared.map(|start| start + index) else { return };
        match &mut self.sink {
            Sink::Rows(rows) => rows[column].iter_mut().zip(adjoint).for_each(|(row, adjoint)| *row += adjoint),
            Sink::Sum(sums) => sums[column] += adjoint[..self.calls.batch.rows.len()].iter().sum::<f64>(),
            Sink::None => {}
        }
    }

    fn call(&mut self, site: usize, results: &[Lanes], arguments: Option<&mut [Lanes]>) {
        match (&self.calls.program.plans[site], arguments) {
            (Plan::Network(plan), arguments) => self.network(site, plan, results, arguments),
            (Plan::Table(table, orders), Some(arguments)) => self.table(site, table, orders, results, arguments),
            // The arguments of the fields depend on no weight.
            (Plan::Table(..), None) | (Plan::Polynomial(_), _) => {}
            (Plan::Integral(index, outputs), _) => {
                let count = self.calls.batch.rows.len();
                let (integration, scratch) = self.calls.integration(site, *index, outputs);
                integration.backward(scratch, results, count, self.columns, &mut self.sink);
            }
        }
    }
}

impl<'a> Backward<'a, '_> {
    /// The slope of a result by an argument is the table's derivative of one order more.
    fn table(&mut self, site: usize, table: &Table, orders: &[Vec<u8>], results: &[Lanes], arguments: &mut [Lanes]) {
        let Buffers { sites, output: slopes, .. } = self.calls.buffers;
        let count = self.calls.batch.rows.len();
        slopes.resize(orders.len(), [0.0; BATCH]);
        for (axis, argument) in arguments.iter_mut().enumerate() {
            let mut raised = orders.to_vec();
            raised.iter_mut().for_each(|order| order[axis] += 1);
            table.evaluate(&raised, &sites[site].arguments, count, slopes);
            for (slope, adjoint) in slopes.iter().zip(results) {
                (0..count).for_each(|lane| argument[lane] += slope[lane] * adjoint[lane]);
            }
        }
    }

    fn network(&mut self, site: usize, plan: &'a NetworkPlan, results: &[Lanes], arguments: Option<&mut [Lanes]>) {
        let calls = &mut *self.calls;
        let (jets, count) = (&plan.jets, calls.batch.rows.len());
        let ((network, weights, first), slots) = (calls.network(site), calls.slots(site, plan));
        let start = match calls.batch.patches[site] {
            Some(patch) => (self.columns.patch)(patch),
            None => self.columns.shared.map(|start| start + first),
        };
        let sink = match (&mut self.sink, start) {
            (Sink::Rows(rows), Some(start)) => Sink::Rows(&mut rows[start..][..weights.len()]),
            (Sink::Sum(sums), Some(start)) => Sink::Sum(&mut sums[start..][..weights.len()]),
            _ if arguments.is_some() => Sink::None,
            _ => return,
        };
        let Buffers { sites, input, output } = calls.buffers;
        output.clear();
        output.resize(network.outputs * jets.channels(), [0.0; BATCH]);
        for ((slot, factor), adjoint) in slots.zip(results) {
            output[slot] = adjoint.map(|adjoint| factor * adjoint);
        }
        input.resize(network.inputs * jets.channels(), [0.0; BATCH]);
        sites[site].network.backward(network, weights, jets, output, count, sink, arguments.is_some().then_some(input));
        // Moving an argument moves only the value channel of its input.
        for (argument, channels) in arguments.into_iter().flatten().zip(input.chunks(jets.channels())) {
            argument.iter_mut().zip(&channels[0]).for_each(|(argument, adjoint)| *argument += adjoint);
        }
    }
}
