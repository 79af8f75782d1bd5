//! Expressions compiled for a solution, and points arranged in batches for them.

use std::ops::Range;
use std::sync::Arc;

use jetpde_expr::{BATCH, Call, Expr, Node, Site, Tape, Var};
use jetpde_net::Jets;
use rayon::prelude::*;

use super::integral::{Integrands, Made, Nodes};
use super::{Pass, Scratch, Weights};
use crate::function::integral::{Integral, Over};
use crate::function::table::Table;
use crate::points::Points;
use crate::problem::FIELDS;
use crate::solution::Solution;
use crate::solution::legendre::{Powers, filled};

/// A tape, with the jets that each of its calls needs.
pub(crate) struct Program {
    pub(super) tape: Tape,
    pub(super) plans: Vec<Plan>,
    pub(super) integrands: Vec<Integrands>,
    /// Whether it reads any of [`Solution::shared`].
    pub reads_shared: bool,
}

/// How one site of a tape is evaluated.
pub(super) enum Plan {
    Network(NetworkPlan),
    /// With the field and the order of each result.
    Polynomial(Vec<(usize, Powers)>),
    /// With the order of each result.
    Table(Arc<Table>, Vec<Vec<u8>>),
    /// An index into [`Program::integrands`], and the output there of each result.
    Integral(usize, Vec<usize>),
}

/// A call of the fields or of a law.
pub(super) struct NetworkPlan {
    pub jets: Jets,
    /// For each result, its output and its channel.
    pub slots: Vec<(usize, usize)>,
}

/// Up to [`BATCH`] points at which each call of the fields lands in the same patch, and each integral has one value.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub rows: Range<usize>,
    /// For each site that calls the fields, the patch.
    pub(super) patches: Vec<Option<usize>>,
    /// For each site that is an integral, the nodes.
    pub(super) nodes: Vec<Option<Arc<Nodes>>>,
}

impl Batch {
    /// Every patch that it reads, with repeats.
    pub fn touched(&self) -> impl Iterator<Item = usize> {
        self.patches.iter().flatten().chain(self.nodes.iter().flatten().flat_map(|nodes| &nodes.patches)).copied()
    }
}

impl Plan {
    fn new(site: &Site, solution: &Solution) -> Plan {
        if let Some(index) = site.function.checked_sub(solution.callees.len() + 1) {
            return Plan::Integral(index, site.results.iter().map(|(output, _)| *output).collect());
        }
        if site.function == FIELDS && !solution.polynomials.is_empty() {
            let wanted = site.results.iter().map(|(field, order)| (*field, filled(order.iter().copied())));
            return Plan::Polynomial(wanted.collect());
        }
        let orders = site.results.iter().map(|(_, order)| order);
        if let Some(table) = site.function.checked_sub(1).and_then(|index| solution.table(index)) {
            return Plan::Table(table.clone(), orders.cloned().collect());
        }
        let jets = Jets::closure(site.arguments.len(), orders.map(Vec::as_slice));
        let slot =
            |(output, order): &(usize, Vec<u8>)| (*output, jets.channel(order).expect("the closure holds each order"));
        Plan::Network(NetworkPlan { slots: site.results.iter().map(slot).collect(), jets })
    }
}

impl Program {
    /// The program holds each law's scales, so it must be compiled again when those change. Weights may change freely.
    pub fn compile(expressions: &[Expr], solution: &Solution) -> Program {
        let mut parts = Vec::new();
        let expanded: Vec<Expr> = expressions
            .iter()
            .map(|expr| solution.expand(&solution.expand_trials(&lift(expr, solution, &mut parts)), true))
            .collect();
        let compile = |(over, parts): (Over, Vec<Expr>)| Integrands::new(over, parts, solution);
        let integrands: Vec<Integrands> = parts.into_iter().map(compile).collect();
        let tape = Tape::compile(&expanded);
        let plans: Vec<Plan> = tape.sites().iter().map(|site| Plan::new(site, solution)).collect();
        let has_weights = |(site, plan): (&Site, &Plan)| match plan {
            Plan::Network(_) => site.function != FIELDS,
            Plan::Polynomial(_) | Plan::Table(..) => false,
            Plan::Integral(index, _) => integrands[*index].program.reads_shared,
        };
        let reads_shared = tape.sites().iter().zip(&plans).any(has_weights)
            || expanded.iter().any(|expr| expr.any(|node| matches!(node, Node::Var(Var::Unknown(_)))));
        Program { tape, plans, integrands, reads_shared }
    }

    pub fn has_integrals(&self) -> bool {
        !self.integrands.is_empty()
    }

    pub fn outputs(&self) -> usize {
        self.tape.outputs()
    }

    /// An order of the points that brings those of the same patches together, and the batches of that order.
    pub fn arrange(&self, solution: &Solution, experiment: usize, points: &Points) -> (Vec<usize>, Vec<Batch>) {
        let located: Vec<Option<Vec<usize>>> = (self.tape.sites().iter())
            .map(|site| {
                let has_networks = site.function == FIELDS && solution.polynomials.is_empty();
                has_networks.then(|| locate(solution, experiment, &site.arguments, points))
            })
            .collect();
        let key = |row: usize| located.iter().map(move |patches| patches.as_ref().map(|patches| patches[row]));
        let moment = |site: &Site, row| site.arguments.iter().map(|x| value(x, points, row)).collect::<Vec<f64>>();
        let integrals =
            self.tape.sites().iter().zip(&self.plans).filter(|(_, plan)| matches!(plan, Plan::Integral(..)));
        let moments = integrals.flat_map(|(site, _)| &site.arguments);
        let moments = moments.map(|x| (0..points.len()).map(|row| value(x, points, row).to_bits()).collect());
        let patches = located.iter().flatten().map(|patches| patches.iter().map(|&patch| patch as u64).collect());
        // Usually nothing tells the points apart.
        let keys: Vec<Vec<u64>> =
            patches.chain(moments).filter(|key: &Vec<u64>| key.iter().any(|&own| own != key[0])).collect();
        let compare = |a: &usize, b: &usize| keys.iter().map(|key| key[*a]).cmp(keys.iter().map(|key| key[*b]));
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(compare);
        let mut made: Vec<Made> = self.plans.iter().map(|_| Made::new()).collect();
        let (mut batches, mut start) = (Vec::new(), 0);
        for rows in order.chunk_by(|a, b| compare(a, b).is_eq()).flat_map(|run| run.chunks(BATCH)) {
            let nodes = self.tape.sites().iter().zip(&self.plans).zip(&mut made).map(|((site, plan), made)| {
                let Plan::Integral(index, _) = plan else { return None };
                Some(self.integrands[*index].nodes(solution, experiment, &moment(site, rows[0]), made))
            });
            batches.push(Batch {
                rows: start..start + rows.len(),
                patches: key(rows[0]).collect(),
                nodes: nodes.collect(),
            });
            start += rows.len();
        }
        (order, batches)
    }

    /// Each output at each point, on this thread. The program calls neither networks of the fields nor integrals.
    pub fn evaluate_here(
        &self,
        weights: &Weights,
        experiment: usize,
        points: &Points,
        scratch: &mut Scratch,
    ) -> Vec<Vec<f64>> {
        let mut values: Vec<Vec<f64>> = vec![vec![0.0; points.len()]; self.outputs()];
        let mut batch = Batch { rows: 0..0, patches: vec![None; self.plans.len()], nodes: Vec::new() };
        for start in (0..points.len()).step_by(BATCH) {
            batch.rows = start..points.len().min(start + BATCH);
            Pass::write(self, weights, experiment, points, &batch, scratch, &mut values);
        }
        values
    }

    /// Each output at each point, on all threads.
    pub fn evaluate(&self, solution: &Solution, experiment: usize, points: &Points) -> Vec<Vec<f64>> {
        let (order, batches) = self.arrange(solution, experiment, points);
        let (sorted, weights) = (points.select(&order), Weights::of(solution));
        let results: Vec<Vec<_>> = (batches.par_iter().with_min_len(4))
            .map_init(Scratch::default, |scratch, batch| {
                let pass = Pass::forward(self, &weights, experiment, &sorted, batch, scratch);
                (0..self.outputs()).map(|k| *pass.output(k)).collect()
            })
            .collect();
        let mut values = vec![vec![0.0; points.len()]; self.outputs()];
        for (batch, outputs) in batches.iter().zip(results) {
            for (column, lanes) in values.iter_mut().zip(outputs) {
                order[batch.rows.clone()].iter().zip(lanes).for_each(|(&row, value)| column[row] = value);
            }
        }
        values
    }
}

/// Moves the integrands of `expr` into `parts`. What stays of each is a call of a function past the problem's own, whose
/// arguments are the coordinates that are not in space.
fn lift(expr: &Expr, solution: &Solution, parts: &mut Vec<(Over, Vec<Expr>)>) -> Expr {
    let mut integrals = Integral::outermost(expr, &solution.spaces[0].others);
    // The largest first, as it may hold one of the others.
    integrals.sort_by_cached_key(|(whole, _)| std::cmp::Reverse(whole.size()));
    integrals.into_iter().fold(expr.clone(), |expr, (whole, Integral { over, integrand })| {
        let index = position(parts, |(own, _)| *own == over, (over, Vec::new()));
        let output = position(&mut parts[index].1, |own| *own == integrand, integrand.clone());
        let arguments: Vec<Expr> = whole.node().children().skip(1).cloned().collect();
        let function = solution.callees.len() + 1 + index;
        let call = Expr::call(Call { function, output, order: vec![0; arguments.len()], arguments });
        expr.rewrite(|part| (*part == whole).then(|| call.clone()))
    })
}

/// Of the first item that passes `test`, or else of `new`, which is added.
fn position<T>(list: &mut Vec<T>, test: impl Fn(&T) -> bool, new: T) -> usize {
    list.iter().position(test).unwrap_or_else(|| {
        list.push(new);
        list.len() - 1
    })
}

/// An expression that depends on nothing but the point.
fn value(expr: &Expr, points: &Points, row: usize) -> f64 {
    let read = |var| points.column(var).map_or(f64::NAN, |column| column[row]);
    match expr.node() {
        Node::Var(var) => read(*var),
        Node::Number(value) => *value,
        _ => expr.value(read),
    }
}

/// The patch in which a call of the fields lands, for each point. Its arguments depend on nothing but the point.
fn locate(solution: &Solution, experiment: usize, arguments: &[Expr], points: &Points) -> Vec<usize> {
    if solution.patches.len() == 1 {
        return vec![0; points.len()];
    }
    let column = |(axis, argument): (usize, &Expr)| {
        (0..points.len()).map(|row| solution.wrap(experiment, axis, value(argument, points, row))).collect()
    };
    solution.locate(experiment, &arguments.iter().enumerate().map(column).collect::<Vec<_>>())
}
