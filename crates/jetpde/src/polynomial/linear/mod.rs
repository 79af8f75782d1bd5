//! One linearisation, and the steps that it gives.
//!
//! In each cell the equations' moments are zeroed exactly. The few coefficients that this leaves free minimise the rows on the faces,
//! through normal equations with a block for each cell.

mod condense;
mod errors;
mod mode;
mod scales;

use std::collections::HashMap;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use jetpde_optim::dense::{add_square, column, column_mut};
use jetpde_optim::{Entry, SparseFactor};
use rayon::prelude::*;

use super::space::{Cell, Coefficients, Face, Residual, Side, Space, State};
use super::watch::{Failure, Watch};
use crate::solution::frames::widths_of;
use crate::solution::legendre::{Point, stretch};
use condense::Condensed;
pub(crate) use errors::CellError;
use scales::{Slopes, WAVE, field_sizes, row_sizes};

/// The shares by which the diagonal of the normal equations is raised, in turn, until rounding leaves them positive definite.
const RIDGES: [f64; 3] = [1e-14, 1e-12, 1e-9];
/// Whole cells share their condensation if their scaled slopes are constant, and agree but for so many last bits.
const ROUNDED_BITS: u32 = 12;

pub(crate) struct Linear<'a> {
    space: &'a Space<'a>,
    cells: Vec<CellScales>,
    /// For each cell, its place in `condensed`.
    shared: Vec<usize>,
    condensed: Vec<Condensed>,
    faces: Vec<LinearFace<'a>>,
    factor: SparseFactor,
}

struct CellScales {
    fields: Vec<f64>,
    equations: Vec<f64>,
    /// How far each equation moves if the fields do by their sizes, in a wave that the cell barely resolves.
    finest: Vec<f64>,
    /// The units of length on its faces.
    reaches: Point,
}

struct LinearFace<'a> {
    sides: Vec<Slopes<'a>>,
    /// For each row, the reciprocal of its size.
    weights: Vec<f64>,
}

/// The sign of each side in a face's rows.
const SIGNS: [f64; 2] = [1.0, -1.0];

impl<'a> Linear<'a> {
    /// Around a state. A step moves its n-th rate `shift`ⁿ times as far as its fields, whose `spreads` are about these.
    pub fn new(
        space: &'a Space,
        state: State,
        shift: f64,
        spreads: &[f64],
        watch: &Watch,
    ) -> Result<Linear<'a>, Failure> {
        watch.spend(space.cost.linearisation, 1)?;
        let linearise = |(index, cell): (usize, &'a Cell)| {
            let (rule, fields) = (&cell.regime.equations, spreads.len());
            let slopes = Slopes::new(
                rule,
                space.evaluate(index, (rule, &rule.slopes), (&cell.points, &cell.basis.factors), state),
                shift,
            );
            let widths = widths_of(&cell.frame);
            let responses = slopes.responses(fields, fields, &widths, WAVE);
            let sizes = field_sizes(&responses, spreads, &cell.regime.field_drops);
            let finest =
                row_sizes(&slopes.responses(fields, fields, &widths, WAVE.max(cell.basis.degree as f64)), &sizes);
            let [block, domain] = [&space.blocks[cell.block].bounds, &space.domain.bounds].map(widths_of);
            let reaches = slopes.reaches(&sizes, &cell.regime.field_drops, &block, &domain);

            let scales = CellScales { equations: row_sizes(&responses, &sizes), fields: sizes, finest, reaches };
            (key(cell, &slopes, &scales), slopes, scales)
        };
        let linearised: Vec<_> = space.cells.par_iter().enumerate().map(linearise).collect();
        let (mut known, mut first, mut shared) = (HashMap::new(), Vec::new(), Vec::new());
        for (index, (key, ..)) in linearised.iter().enumerate() {
            let place = key.as_ref().map_or(first.len(), |key| *known.entry(key).or_insert(first.len()));
            first.extend((place == first.len()).then_some(index));
            shared.push(place);
        }
        let condense =
            |&index: &usize| Condensed::new(moments(&space.cells[index], &linearised[index].1, &linearised[index].2));
        let condensed: Vec<Condensed> =
            first.par_iter().map(condense).collect::<Option<_>>().ok_or(Failure::Singular)?;
        let cells: Vec<CellScales> = linearised.into_iter().map(|own| own.2).collect();
        watch.spend(0.0, 0)?;

        let faces: Vec<LinearFace> =
            space.faces.par_iter().map(|face| LinearFace::new(space, face, &cells, state, shift)).collect();
        let element = |index: usize| {
            let face = &space.faces[index];
            let rows = |k: usize| faces[index].rows(space, face, k, &cells, &condensed[shared[face.sides[k].cell]]);
            products(face, &(0..face.sides.len()).map(rows).collect::<Vec<_>>())
        };
        let pairs: Vec<[usize; 2]> = space.faces.iter().map(Face::cells).collect();
        let proceed = || watch.spend(0.0, 0).is_ok();
        let factor = RIDGES
            .into_iter()
            .find_map(|ridge| proceed().then(|| space.elimination.factor(&pairs, &element, ridge, &proceed))?);
        watch.spend(0.0, 0)?;
        Ok(Linear { space, cells, shared, condensed, faces, factor: factor.ok_or(Failure::Singular)? })
    }

    /// The step that removes a residual, as far as it can.
    pub fn solve(&self, residual: &Residual) -> Coefficients {
        let Space { cells, faces, sides, .. } = self.space;
        let particular = |(index, cell): (usize, &Cell)| {
            let mut moments = vec![0.0; cell.moments()];
            for (equation, values) in residual.cells[index].iter().enumerate() {
                let (own, factor) =
                    (&mut moments[cell.equation(equation)], -1.0 / self.cells[index].equations[equation]);
                let tests = cell.basis.tests.get(..values.len(), ..own.len());
                matmul(column_mut(own), Accum::Replace, tests.transpose(), column(values), factor, Par::Seq);
            }
            self.scaled(index, self.condensed[self.shared[index]].solve(moments))
        };
        let mut step: Coefficients = cells.par_iter().enumerate().map(particular).collect();
        let weighted = |(index, face): (usize, &Face)| {
            let mut rows = residual.faces[index].clone();
            self.add_change(index, &step, &mut rows);
            for (row, weight) in rows.iter_mut().zip(&self.faces[index].weights) {
                face.measure.weigh(row, *weight);
                face.measure.weigh_back(row, *weight);
            }
            rows
        };
        let rows: Vec<Vec<Vec<f64>>> = faces.par_iter().enumerate().map(weighted).collect();
        let gradient = |(index, cell): (usize, &Cell)| {
            let mut gradient = vec![0.0; cell.size()];
            for &(face, k) in &sides[index] {
                for (row, input, slopes) in self.faces[face].sides[k].iter() {
                    let weights: Vec<f64> =
                        slopes.iter().zip(&rows[face][row]).map(|(slope, value)| slope * value).collect();
                    let (factor, own) =
                        (SIGNS[k] * stretch(&cell.frame, input.order), &mut gradient[cell.field(input.field)]);
                    faces[face].sides[k].factors.add_moments(&cell.basis.terms, input.order, &weights, factor, own);
                }
            }
            self.reduce(index, gradient)
        };
        let mut free: Vec<Vec<f64>> = cells.par_iter().enumerate().map(gradient).collect();
        self.space.elimination.solve(&self.factor, &mut free);
        super::space::add(&mut step, -1.0, &self.expand(&free));
        step
    }

    /// A gradient by the free coefficients of a cell, from that by all.
    fn reduce(&self, cell: usize, gradient: Vec<f64>) -> Vec<f64> {
        let null = &self.condensed[self.shared[cell]].null;
        let mut free = vec![0.0; null.ncols()];
        matmul(
            column_mut(&mut free),
            Accum::Replace,
            null.transpose(),
            column(&self.scaled(cell, gradient)),
            1.0,
            Par::Seq,
        );
        free
    }

    /// The coefficients that the free ones stand for.
    fn expand(&self, free: &[Vec<f64>]) -> Coefficients {
        let expand = |(index, free): (usize, &Vec<f64>)| {
            let null = &self.condensed[self.shared[index]].null;
            let mut coefficients = vec![0.0; null.nrows()];
            matmul(column_mut(&mut coefficients), Accum::Replace, null, column(free), 1.0, Par::Seq);
            self.scaled(index, coefficients)
        };
        free.par_iter().enumerate().map(expand).collect()
    }

    /// A vector of a cell, times the size of the field of each entry.
    fn scaled(&self, cell: usize, mut vector: Vec<f64>) -> Vec<f64> {
        for (field, size) in self.cells[cell].fields.iter().enumerate() {
            vector[self.space.cells[cell].field(field)].iter_mut().for_each(|entry| *entry *= size);
        }
        vector
    }

    /// Adds the change that a step makes in the rows of a face.
    fn add_change(&self, face: usize, step: &Coefficients, rows: &mut [Vec<f64>]) {
        for ((side, slopes), sign) in self.space.faces[face].sides.iter().zip(&self.faces[face].sides).zip(SIGNS) {
            for (row, input, slopes) in slopes.iter() {
                let values =
                    self.space.cells[side.cell].values(&side.factors, &step[side.cell], input.field, input.order);
                rows[row]
                    .iter_mut()
                    .zip(slopes)
                    .zip(values)
                    .for_each(|((sum, slope), value)| *sum += sign * slope * value);
            }
        }
    }
}

/// What the moments of a whole cell with constant slopes depend on.
fn key(cell: &Cell, slopes: &Slopes, scales: &CellScales) -> Option<Vec<u64>> {
    let scaled = |(row, input, slopes): (usize, super::form::Input, &[f64])| {
        let scaled = slopes[0] * stretch(&cell.frame, input.order) * scales.fields[input.field] / scales.equations[row];
        slopes
            .iter()
            .all(|&slope| slope == slopes[0])
            .then(|| (scaled.to_bits() + (1 << (ROUNDED_BITS - 1))) >> ROUNDED_BITS)
    };
    let kind = [std::sync::Arc::as_ptr(&cell.regime).addr() as u64, cell.basis.degree as u64];
    cell.basis.is_whole().then(|| slopes.iter().map(scaled).chain(kind.map(Some)).collect())?
}

/// Aᵀ: the derivative of each moment of a cell's equations by each coefficient, both in their own units.
fn moments(cell: &Cell, slopes: &Slopes, scales: &CellScales) -> Mat<f64> {
    let (basis, mut transposed) = (&cell.basis, Mat::zeros(cell.size(), cell.moments()));
    for (equation, size) in scales.equations.iter().enumerate() {
        for (field, unit) in scales.fields.iter().enumerate() {
            let Some(jacobian) = jacobian(cell, &basis.factors, slopes, (equation, field), &|_| unit / size) else {
                continue;
            };
            let block = transposed.get_mut(cell.field(field), cell.equation(equation));
            let tests = basis.tests.get(.., ..block.ncols());
            matmul(block, Accum::Replace, jacobian.transpose(), tests, 1.0, Par::Seq);
        }
    }
    transposed
}

/// The derivatives of one row at some points by the coefficients of one field, each point times its weight. `None` where they are zero.
fn jacobian(
    cell: &Cell,
    factors: &crate::solution::legendre::Factors,
    slopes: &Slopes,
    (row, field): (usize, usize),
    weight: &dyn Fn(usize) -> f64,
) -> Option<Mat<f64>> {
    let mut jacobian = None;
    for (_, input, slopes) in slopes.iter().filter(|own| (own.0, own.1.field) == (row, field)) {
        let weights: Vec<f64> = slopes.iter().enumerate().map(|(point, slope)| weight(point) * slope).collect();
        let matrix = jacobian.get_or_insert_with(|| factors.zeros(cell.field(field).len()));
        factors.add_columns(&cell.basis.terms, input.order, &weights, stretch(&cell.frame, input.order), matrix);
    }
    jacobian
}

impl<'a> LinearFace<'a> {
    fn new(space: &Space, face: &'a Face, cells: &[CellScales], state: State, shift: f64) -> LinearFace<'a> {
        let of_side = |side: &'a Side| {
            let rule = side.rule();
            Slopes::new(
                rule,
                space.evaluate(side.cell, (rule, &rule.slopes), (&side.points, &side.factors), state),
                shift,
            )
        };
        let reach =
            |axis: usize| face.sides.iter().map(|side| cells[side.cell].reaches[axis]).fold(f64::INFINITY, f64::min);
        let linear = LinearFace { sides: face.sides.iter().map(of_side).collect(), weights: Vec::new() };
        LinearFace { weights: linear.weights_at(face, cells, &std::array::from_fn(reach)), ..linear }
    }

    /// The reciprocal of the size of each row, with these units of length.
    fn weights_at(&self, face: &Face, cells: &[CellScales], widths: &Point) -> Vec<f64> {
        let mut sizes = vec![0.0; face.sides[0].rule().rows()];
        for (side, slopes) in face.sides.iter().zip(&self.sides) {
            let fields = &cells[side.cell].fields;
            let own = row_sizes(&slopes.responses(sizes.len(), fields.len(), widths, WAVE), fields);
            sizes.iter_mut().zip(own).for_each(|(size, own)| *size = own.max(*size));
        }
        sizes.into_iter().map(|size| if size > 0.0 { 1.0 / size } else { 0.0 }).collect()
    }

    /// The derivatives of all its weighted rows by the free coefficients on one side.
    fn rows(&self, space: &Space, face: &Face, k: usize, cells: &[CellScales], condensed: &Condensed) -> Mat<f64> {
        let (side, points) = (&face.sides[k], face.measure.roots.len());
        let (cell, mut rows) =
            (&space.cells[side.cell], Mat::zeros(self.weights.len() * points, condensed.null.ncols()));
        for (row, weight) in self.weights.iter().enumerate() {
            for (field, size) in cells[side.cell].fields.iter().enumerate() {
                let weight = |point: usize| SIGNS[k] * weight * size * face.measure.roots[point];
                let Some(jacobian) = jacobian(cell, &side.factors, &self.sides[k], (row, field), &weight) else {
                    continue;
                };
                let (own, null) = (rows.subrows_mut(row * points, points), condensed.null.get(cell.field(field), ..));
                matmul(own, Accum::Add, jacobian.get(..points, ..), null, 1.0, Par::Seq);
            }
        }
        for column in 0..rows.ncols() {
            rows.col_as_slice_mut(column).chunks_mut(points).for_each(|row| face.measure.emphasise(row));
        }
        rows
    }
}

/// What the rows of a face add to the normal equations.
fn products(face: &Face, rows: &[Mat<f64>]) -> Vec<Entry> {
    let square = |(side, rows): (&Side, &Mat<f64>)| {
        let mut matrix = Mat::zeros(rows.ncols(), rows.ncols());
        add_square(matrix.as_mut(), rows.transpose(), 1.0);
        Entry { blocks: [side.cell; 2], matrix }
    };
    let mut entries: Vec<Entry> = face.sides.iter().zip(rows).map(square).collect();
    if let ([near, far], [ours, theirs]) = (&face.sides[..], rows) {
        let mut matrix = Mat::zeros(ours.ncols(), theirs.ncols());
        matmul(matrix.as_mut(), Accum::Replace, ours.transpose(), theirs, 1.0, Par::Seq);
        entries.push(Entry { blocks: [near.cell, far.cell], matrix });
    }
    entries
}
