//! The polynomials on a mesh, and the points at which the statements are imposed on them.

mod basis;
mod faces;
mod measure;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jetpde_optim::Elimination;
use rayon::prelude::*;

use super::cost::Cost;
use super::domain::{Domain, Node, Piece};
use super::form::{Form, Regime, Rule};
use super::mesh::Block;
use crate::engine::Program;
use crate::error::Result;
use crate::points::Points;
use crate::solution::frames::widths_of;
use crate::solution::legendre::{Factors, Frame, Powers, count, stretch};
use crate::solution::{Material, Piecewise, Polynomial};
pub(crate) use basis::Basis;
use faces::importance;
pub(crate) use faces::{Face, Side};

/// The nodes along an axis, beyond the degree. With fewer, the residual between them would go unseen.
const EXTRA_NODES: usize = 2;

/// For each cell, the coefficients of its fields in turn.
pub(crate) type Coefficients = Vec<Vec<f64>>;

/// The fields at one time, and then their derivatives by it.
#[derive(Clone, Copy)]
pub(crate) struct State<'a> {
    pub time: f64,
    pub rates: &'a [Coefficients],
    /// Whether steps in the fields are read as they are written, and not spread over the spacing of the nodes.
    pub is_sharp: bool,
}

impl<'a> State<'a> {
    pub fn new(time: f64, rates: &'a [Coefficients]) -> State<'a> {
        State { time, rates, is_sharp: false }
    }
}

/// The part of a block that one material fills.
pub(crate) struct Cell {
    pub block: usize,
    pub material: Material,
    /// The box around it, over which its polynomials are Legendre's.
    pub frame: Frame,
    pub regime: Arc<Regime>,
    pub basis: Arc<Basis>,
    pub points: Points,
    /// Where each field starts among its coefficients, and where the last one ends.
    starts: Vec<usize>,
    /// The same for each equation among its moments.
    test_starts: Vec<usize>,
    /// The share of the domain's box that it fills.
    pub volume: f64,
    /// How much the mean square of its rows counts.
    pub importance: f64,
}

pub(crate) struct Space<'a> {
    pub form: &'a Form<'a>,
    pub domain: &'a Domain<'a>,
    pub blocks: Vec<Block>,
    pub cells: Vec<Cell>,
    pub faces: Vec<Face<'a>>,
    /// For each cell, its faces and its side of each.
    pub sides: Vec<Vec<(usize, usize)>>,
    pub elimination: Elimination,
    pub cost: Cost,
}

/// For each cell and each face, a column for each of some expressions.
#[derive(Clone)]
pub(crate) struct Residual {
    pub cells: Vec<Vec<Vec<f64>>>,
    /// On an interface, the first side less the second.
    pub faces: Vec<Vec<Vec<f64>>>,
}

impl Cell {
    pub fn field(&self, field: usize) -> Range<usize> {
        self.starts[field]..self.starts[field + 1]
    }

    pub fn equation(&self, equation: usize) -> Range<usize> {
        self.test_starts[equation]..self.test_starts[equation + 1]
    }

    /// The number of its coefficients.
    pub fn size(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The number of its moments.
    pub fn moments(&self) -> usize {
        self.test_starts[self.test_starts.len() - 1]
    }

    /// A derivative of a field, at the points of some factors.
    pub fn values(&self, factors: &Factors, coefficients: &[f64], field: usize, order: Powers) -> Vec<f64> {
        factors.sum(&self.basis.terms, order, &coefficients[self.field(field)], stretch(&self.frame, order))
    }
}

fn starts(axes: usize, degree: usize, drops: &[usize]) -> Vec<usize> {
    let ends = drops.iter().scan(0, |end, drop| {
        *end += count(axes, degree - drop);
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

impl<'a> Space<'a> {
    pub fn new(form: &'a Form<'a>, domain: &'a Domain<'a>, blocks: Vec<Block>, cost: Cost) -> Result<Space<'a>> {
        let (axes, orders) = (form.axes(), form.orders());
        let whole = |degree: usize| {
            let nodes = domain.tensor(&domain.bounds, degree + EXTRA_NODES);
            (degree, Arc::new(Basis::new(axes, degree, orders, 0, &domain.bounds, &nodes, true)))
        };
        let mut degrees: Vec<usize> = blocks.iter().map(|block| block.degree).collect();
        degrees.sort_unstable();
        degrees.dedup();
        let shared: BTreeMap<usize, Arc<Basis>> = degrees.into_par_iter().map(whole).collect();
        let of_block = |(block, &Block { bounds, degree, .. }): (usize, &Block)| {
            let cell = |Piece { labels, frame, nodes, is_whole }: Piece| {
                let regime = form.regime(nodes[nodes.len() / 2].x)?;
                let drop = regime.test_drops.iter().copied().min().unwrap_or(0);
                let own = || Arc::new(Basis::new(axes, degree, orders, drop, &frame, &nodes, false));
                let volume = nodes.iter().map(|node: &Node| node.weight).sum::<f64>() / domain.volume();
                Ok(Cell {
                    block,
                    material: labels[0].expect("a part lies inside"),
                    frame,
                    basis: if is_whole { shared[&degree].clone() } else { own() },
                    points: form.setting.points(nodes.iter().map(|node| node.x)),
                    starts: starts(axes, degree, &regime.field_drops),
                    test_starts: starts(axes, degree, &regime.test_drops),
                    volume,
                    importance: importance(domain, &bounds) * volume / domain.share(&bounds),
                    regime,
                })
            };
            let (parts, sheets) = domain.pieces(&bounds, degree + EXTRA_NODES);
            Ok((parts.into_iter().map(cell).collect::<Result<Vec<Cell>>>()?, sheets))
        };
        let (cells, sheets): (Vec<_>, Vec<_>) = blocks.par_iter().enumerate().map(of_block).collect::<Result<_>>()?;
        let cells: Vec<Cell> = cells.into_iter().flatten().collect();
        let faces = faces::all(form, domain, &blocks, &cells, sheets)?;

        let (mut sides, pairs): (_, Vec<_>) = (vec![Vec::new(); cells.len()], faces.iter().map(Face::cells).collect());
        for (index, face) in faces.iter().enumerate() {
            face.sides.iter().enumerate().for_each(|(k, side)| sides[side.cell].push((index, k)));
        }
        let sizes: Vec<usize> = cells.iter().map(|cell| cell.size() - cell.moments()).collect();
        Ok(Space { form, domain, blocks, elimination: Elimination::new(&sizes, &pairs), cells, faces, sides, cost })
    }

    /// A program of a rule at some points of a cell, whose factors there are given.
    pub fn evaluate(
        &self,
        cell: usize,
        (rule, program): (&Rule, &Program),
        (points, factors): (&Points, &Factors),
        state: State,
    ) -> Vec<Vec<f64>> {
        let mut points = points.clone();
        self.form.setting.time.inspect(|&time| points.x[time].fill(state.time));
        // The slopes of a linear rule read no field.
        if !(rule.is_linear && std::ptr::eq(program, &rule.slopes)) {
            let values = rule.inputs.iter().map(|input| {
                self.cells[cell].values(factors, &state.rates[usize::from(input.rate)][cell], input.field, input.order)
            });
            points.columns = values.collect();
            if rule.is_blurred {
                let Cell { block, basis, .. } = &self.cells[cell];
                let (spacings, count) =
                    (widths_of(&self.blocks[*block].bounds).map(|width| width / basis.degree as f64), points.len());
                points.columns.extend(spacings.map(|spacing| vec![if state.is_sharp { 0.0 } else { spacing }; count]));
            }
        }
        self.form.setting.evaluate(program, &points)
    }

    /// Whether the conditions may contradict the equations or each other, or a flux may leak at a jump that no cell follows, in a way that refining would hide.
    pub fn is_overdetermined(&self) -> bool {
        self.form.fields > self.form.problem.fields.len() || self.faces.iter().any(|face| face.is_surplus)
    }

    /// The residual that errors are judged by, from the one that was minimised.
    pub fn true_residual(&self, state: State, minimised: Residual) -> Residual {
        if self.form.all.is_blurred { self.residual(State { is_sharp: true, ..state }) } else { minimised }
    }

    pub fn residual(&self, state: State) -> Residual {
        let of_cell = |(index, cell): (usize, &Cell)| {
            let rule = &cell.regime.equations;
            self.evaluate(index, (rule, &rule.residuals), (&cell.points, &cell.basis.factors), state)
        };
        let of_side = |side: &Side| {
            self.evaluate(side.cell, (side.rule(), &side.rule().residuals), (&side.points, &side.factors), state)
        };
        let of_face = |face: &Face| {
            let mut rows = of_side(&face.sides[0]);
            face.sides[1..].iter().for_each(|side| add(&mut rows, -1.0, &of_side(side)));
            rows
        };
        let (cells, faces) = rayon::join(
            || self.cells.par_iter().enumerate().map(of_cell).collect(),
            || self.faces.par_iter().map(of_face).collect(),
        );
        Residual { cells, faces }
    }

    /// The polynomials nearest to the values of the fields that a function gives at the nodes of a cell.
    pub fn project(&self, values: impl Fn(&Cell) -> Vec<Vec<f64>> + Sync) -> Coefficients {
        let project = |cell: &Cell| {
            let fields = values(cell).into_iter().enumerate();
            fields.flat_map(|(field, values)| cell.basis.project(&values, cell.field(field).len())).collect()
        };
        self.cells.par_iter().map(project).collect()
    }

    /// The mean of each field, and its root mean square about that.
    pub fn spreads(&self, fields: &[impl AsRef<[f64]>]) -> Vec<(f64, f64)> {
        let volume: f64 = self.cells.iter().map(|cell| cell.volume).sum();
        let spread = |field: usize| {
            let parts =
                self.cells.iter().zip(fields).map(|(cell, own)| {
                    (cell.volume / volume, cell.basis.orthonormal(&own.as_ref()[cell.field(field)]))
                });
            let parts: Vec<(f64, f64, f64)> =
                parts.map(|(share, own)| (share, own[0], own[1..].iter().map(|c| c * c).sum())).collect();
            let mean: f64 = parts.iter().map(|(share, own, _)| share * own).sum();
            (mean, parts.iter().map(|(share, own, rest)| share * ((own - mean).powi(2) + rest)).sum::<f64>().sqrt())
        };
        (0..self.form.fields).map(spread).collect()
    }

    /// Gives zero mean to each field whose level is free.
    pub fn centre(&self, fields: &mut Coefficients) {
        for (field, _) in &self.form.gauges {
            let (mean, _) = self.spreads(fields)[*field];
            self.cells.iter().zip(&mut *fields).for_each(|(cell, own)| own[cell.field(*field).start] -= mean);
        }
    }

    /// The first few fields, as a function of the mesh's axes.
    pub fn piecewise(&self, fields: &Coefficients, count: usize) -> Piecewise {
        let patch = |(cell, own): (&Cell, &Vec<f64>)| {
            let terms = cell.basis.terms.clone();
            let padded = |field| own[cell.field(field)].iter().copied().chain(std::iter::repeat(0.0)).take(terms.len());
            Polynomial {
                frame: cell.frame,
                material: Some(cell.material),
                coefficients: (0..count).flat_map(padded).collect(),
                terms,
            }
        };
        Piecewise::new(self.form.axes(), self.cells.iter().zip(fields).map(patch).collect())
    }
}

/// a += factor·b.
pub(crate) fn add(a: &mut [Vec<f64>], factor: f64, b: &[Vec<f64>]) {
    for (a, b) in a.iter_mut().zip(b) {
        a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
    }
}

impl Residual {
    /// self += factor·other.
    pub fn add(&mut self, factor: f64, other: &Residual) {
        let pairs = self.cells.iter_mut().zip(&other.cells).chain(self.faces.iter_mut().zip(&other.faces));
        pairs.for_each(|(own, other)| add(own, factor, other));
    }
}
