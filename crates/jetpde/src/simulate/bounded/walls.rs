//! The boundary conditions on a grid: g(t, y) = 0, with one equation for each entry of y that they fix.

use jetpde_expr::{Expr, Node, Var};

use super::band::Factors;
use super::claims::{Claim, claims};
use super::grid::{Grid, Stencil};
use super::sides::Side;
use crate::engine::{Scratch, Weights};
use crate::error::Result;
use crate::points::Points;
use crate::problem::FIELDS;
use crate::simulate::compiled::Compiled;
use crate::simulate::system::{State, System, field_calls, intern};

/// Newton's method gives up on a nonlinear condition after so many iterations.
const ITERATIONS: usize = 30;

pub(super) struct Walls<'a> {
    /// The entries of y that are fixed, in rising order.
    pub fixed: Vec<usize>,
    members: usize,
    /// The sides, by index, that take values from the fitted fields.
    pub fitted: Vec<usize>,
    /// That of one evaluation.
    pub work: f64,
    pieces: Vec<Piece>,
    /// Whether the slopes of g are the same for every t and y.
    constant: bool,
    /// Those of the slopes of g by the fixed entries.
    factors: Option<Factors<f64>>,
    time: usize,
    weights: Weights<'a>,
    scratch: Scratch,
}

/// One expression at some nodes.
struct Piece {
    /// Each node once for each member.
    points: Points,
    /// The entry of y that each node fixes.
    targets: Vec<usize>,
    /// For each column and node, in entries of y.
    stencils: Vec<Vec<Stencil>>,
    residual: Compiled,
    /// By each column.
    slopes: Compiled,
}

impl<'a> Walls<'a> {
    pub fn new(system: &System<'a>, sides: &[Side], grid: &Grid, members: usize, until: f64) -> Result<Walls<'a>> {
        let mut claims = claims(system, sides, grid, until)?;
        let key = |claim: &Claim| (claim.side, claim.conditions.clone(), claim.state.field, claim.state.order);
        claims.sort_by_key(key);
        let (mut pieces, mut fitted, mut constant, mut work) = (Vec::new(), Vec::new(), true, 0.0);
        let (time, states) = (Var::Coordinate(system.time), system.states.len());
        for group in claims.chunk_by(|a, b| key(a) == key(b)) {
            let Claim { side, ref conditions, state, .. } = group[0];
            let conditions: Vec<_> = conditions.iter().map(|&index| &sides[side].conditions[index]).collect();
            if conditions.iter().any(|condition| condition.statement.is_none()) {
                intern(&mut fitted, side);
            }
            let mut parts: Vec<[Expr; 2]> = conditions.iter().map(|c| [c.fields.clone(), c.given.clone()]).collect();
            // A condition on u also holds for u_t, where that is a state.
            for order in state.order.. {
                let Some(state) = system.states.iter().position(|&known| known == State { order, ..state }) else {
                    break;
                };
                if parts.iter().flat_map(|part| field_calls(&part[0])).any(|call| system.input(&call).is_none()) {
                    break;
                }
                let mut inputs = Vec::new();
                let mut column = |expr: &Expr| match expr.node() {
                    Node::Call(call) if call.function == FIELDS => {
                        Some(Expr::var(Var::Column(intern(&mut inputs, system.input(call)?))))
                    }
                    _ => None,
                };
                let turns = parts.iter().zip(&conditions).rev();
                let (residual, _) = (turns
                    .map(|([fields, given], c)| (fields.rewrite(&mut column) - given, &c.filter)))
                .reduce(|(rest, _), (own, filter)| {
                    (Expr::choose(filter.clone().unwrap_or(1.0.into()), own, rest), filter)
                })
                .expect("a claim has a condition");
                let slopes: Vec<Expr> = (0..inputs.len()).map(|k| residual.derivative(Var::Column(k))).collect();
                let varies = |node: &Node| matches!(node, Node::Var(var) if *var == time || matches!(var, Var::Column(_) | Var::Unknown(_)));
                constant &= !slopes.iter().any(|slope| slope.any(varies));
                let mut calls = 0;
                residual.walk(|expr| calls += usize::from(matches!(expr.node(), Node::Call(_))));
                work += (30 * residual.size() + group.len() * (20 + 300 * calls)) as f64;

                let nodes: Vec<usize> = group.iter().map(|claim| claim.node).collect();
                let stencils = inputs.iter().map(|input| {
                    let at = |&node: &usize| grid.product(|k, axis| axis.difference(axis.tick(node), input.order[k]));
                    let entries =
                        |stencil: Stencil| stencil.iter().map(|&(n, w)| (n * states + input.state, w)).collect();
                    nodes.iter().map(at).map(entries).collect()
                });
                let columns = vec![vec![0.0; nodes.len()]; inputs.len()];
                let points = Points { columns, ..Points::new(grid.places(system, &nodes)) }.repeated(members);
                pieces.push(Piece {
                    targets: group.iter().map(|claim| claim.target * states + state).collect(),
                    stencils: stencils.collect(),
                    residual: Compiled::new(&[residual], system, &points),
                    slopes: Compiled::new(&slopes, system, &points),
                    points,
                });
                parts.iter_mut().flatten().for_each(|part| *part = part.derivative(time));
            }
        }
        let mut fixed: Vec<usize> = pieces.iter().flat_map(|piece| piece.targets.clone()).collect();
        fixed.sort_unstable();
        let (weights, scratch) = (Weights::of(system.solution), Scratch::default());
        Ok(Walls { fixed, members, fitted, work, pieces, constant, factors: None, time: system.time, weights, scratch })
    }

    /// Gives each member its numbers.
    pub fn set_unknowns(&mut self, members: &[Vec<f64>]) {
        self.pieces.iter_mut().for_each(|piece| piece.points.set_unknowns(members));
    }

    /// The places in y of the fixed entries of all members.
    fn places(&self) -> impl Iterator<Item = usize> {
        self.fixed.iter().flat_map(|entry| entry * self.members..(entry + 1) * self.members)
    }

    pub fn clear(&self, vector: &mut [f64]) {
        self.places().for_each(|place| vector[place] = 0.0);
    }

    /// Puts g in the fixed entries of `into`.
    pub fn residuals(&mut self, t: f64, y: &[f64], into: &mut [f64]) {
        for piece in &mut self.pieces {
            piece.load(self.time, self.members, t, y);
            piece.residual.evaluate(&self.weights, &piece.points, &mut self.scratch);
            for (target, g) in piece.targets.iter().zip(piece.residual.values[0].chunks(self.members)) {
                into[target * self.members..][..g.len()].copy_from_slice(g);
            }
        }
    }

    /// Each fixed entry, in order, with the slopes of its g by y for the first member.
    pub fn jacobian(&mut self, t: f64, y: &[f64]) -> Vec<(usize, Stencil)> {
        let mut rows = Vec::new();
        for piece in &mut self.pieces {
            piece.load(self.time, self.members, t, y);
            piece.slopes.evaluate(&self.weights, &piece.points, &mut self.scratch);
            for (point, &target) in piece.targets.iter().enumerate() {
                let columns = piece.stencils.iter().zip(&piece.slopes.values);
                let first = point * self.members;
                let row = columns.flat_map(|(own, slopes)| own[point].iter().map(|&(k, w)| (k, w * slopes[first])));
                rows.push((target, row.collect()));
            }
        }
        rows.sort_by_key(|row| row.0);
        rows
    }

    /// Solves for the fixed entries of y. They become NaN where that fails.
    pub fn impose(&mut self, t: f64, y: &mut [f64]) {
        if self.fixed.is_empty() {
            return;
        }
        let mut g = vec![0.0; y.len()];
        for _ in 0..ITERATIONS {
            if !self.constant || self.factors.is_none() {
                let rows = self.jacobian(t, y);
                let own = |&(entry, w): &(usize, f64)| Some((self.fixed.binary_search(&entry).ok()?, w));
                self.factors = Factors::new(rows.iter().map(|(_, row)| row.iter().filter_map(own).collect()));
            }
            self.residuals(t, y, &mut g);
            let Some(factors) = &self.factors else { break };
            let changes = factors.solve(&self.places().map(|place| g[place]).collect::<Vec<_>>());
            self.places().zip(&changes).for_each(|(place, change)| y[place] -= change);
            if self.constant {
                return;
            }
            // The next change would be about the square of this one.
            let size = y.iter().fold(0.0, |size, y| y.abs().max(size));
            if changes.iter().all(|change| change.abs() <= 1e-9 * size) {
                return;
            }
        }
        self.places().for_each(|place| y[place] = f64::NAN);
    }
}

impl Piece {
    fn load(&mut self, time: usize, members: usize, t: f64, y: &[f64]) {
        self.points.x[time].fill(t);
        for (column, stencils) in self.points.columns.iter_mut().zip(&self.stencils) {
            for (values, stencil) in column.chunks_mut(members).zip(stencils) {
                for (member, value) in values.iter_mut().enumerate() {
                    *value = stencil.iter().map(|&(entry, w)| w * y[entry * members + member]).sum();
                }
            }
        }
    }
}
