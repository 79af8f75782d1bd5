//! Expressions compiled for a solution, and points arranged in batches for them.

use std::ops::Range;
use std::sync::Arc;

use jetpde_expr::{BATCH, Expr, Node, Site, Tape, Var};
use jetpde_net::Jets;
use rayon::prelude::*;

use super::{Pass, Scratch, Weights};
use crate::points::Points;
use crate::problem::FIELDS;
use crate::solution::Solution;
use crate::table::Table;

/// A tape, with the jets that each of its calls needs.
pub(crate) struct Program {
    pub(super) tape: Tape,
    pub(super) plans: Vec<Plan>,
    /// Whether it reads any of [`Solution::shared`].
    pub reads_shared: bool,
}

/// How one site of a tape is evaluated.
pub(super) enum Plan {
    Network(NetworkPlan),
    /// With the order of each result.
    Table(Arc<Table>, Vec<Vec<u8>>),
}

/// A call of the fields or of a law.
pub(super) struct NetworkPlan {
    pub jets: Jets,
    /// For each result, its output and its channel.
    pub slots: Vec<(usize, usize)>,
}

/// Up to [`BATCH`] points at which each call of the fields lands in the same patch.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub rows: Range<usize>,
    /// For each site that calls the fields, the patch.
    pub patches: Vec<Option<usize>>,
}

impl Plan {
    fn new(site: &Site, solution: &Solution) -> Plan {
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
        let expand = |expr: &Expr| match expr.node() {
            Node::Call(call) if call.function != FIELDS => {
                solution.law(call.function - 1).map(|law| law.expand(call, solution.first_weight(call.function - 1)))
            }
            _ => None,
        };
        let expanded: Vec<Expr> = expressions.iter().map(|expr| expr.rewrite(expand)).collect();
        let tape = Tape::compile(&expanded);
        let plans: Vec<Plan> = tape.sites().iter().map(|site| Plan::new(site, solution)).collect();
        let has_weights = |(site, plan): (&Site, &Plan)| match plan {
            Plan::Network(_) => site.function != FIELDS,
            Plan::Table(..) => false,
        };
        let reads_shared = tape.sites().iter().zip(&plans).any(has_weights)
            || expanded.iter().any(|expr| expr.any(|node| matches!(node, Node::Var(Var::Unknown(_)))));
        Program { tape, plans, reads_shared }
    }

    pub fn outputs(&self) -> usize {
        self.tape.outputs()
    }

    /// An order of the points that brings those of the same patches together, and the batches of that order.
    pub fn arrange(&self, solution: &Solution, experiment: usize, points: &Points) -> (Vec<usize>, Vec<Batch>) {
        let located: Vec<Option<Vec<usize>>> = (self.tape.sites().iter())
            .map(|site| (site.function == FIELDS).then(|| locate(solution, experiment, &site.arguments, points)))
            .collect();
        let key = |row: usize| located.iter().map(move |patches| patches.as_ref().map(|patches| patches[row]));
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| key(a).cmp(key(b)));
        let (mut batches, mut start) = (Vec::new(), 0);
        for rows in order.chunk_by(|&a, &b| key(a).eq(key(b))).flat_map(|run| run.chunks(BATCH)) {
            batches.push(Batch { rows: start..start + rows.len(), patches: key(rows[0]).collect() });
            start += rows.len();
        }
        (order, batches)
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

/// The patch in which a call of the fields lands, for each point. Its arguments depend on nothing but the point.
fn locate(solution: &Solution, experiment: usize, arguments: &[Expr], points: &Points) -> Vec<usize> {
    if solution.patches.len() == 1 {
        return vec![0; points.len()];
    }
    let column = |(axis, argument): (usize, &Expr)| {
        let value = |row: usize| {
            let read = |var| points.column(var).map_or(f64::NAN, |column| column[row]);
            match argument.node() {
                Node::Var(var) => read(*var),
                Node::Number(value) => *value,
                _ => argument.value(read),
            }
        };
        (0..points.len()).map(|row| solution.wrap(experiment, axis, value(row))).collect()
    };
    solution.locate(experiment, &arguments.iter().enumerate().map(column).collect::<Vec<_>>())
}
