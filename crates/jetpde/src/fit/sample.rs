//! Points on the part of a place that lies in a region.

use jetpde_expr::Expr;
use rand::RngExt;

use super::Rng;
use crate::engine::Program;
use crate::error::Result;
use crate::points::Points;
use crate::problem::{Place, Problem, Role};
use crate::solution::{Region, Solution};

/// A box that may be flat along some coordinates.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub bounds: Vec<[f64; 2]>,
    /// On a side of the domain: its coordinate, and the sign of the outward normal.
    pub side: Option<(usize, f64)>,
}

impl Cell {
    pub fn whole(region: &Region) -> Cell {
        Cell { bounds: region.bounds.clone(), side: None }
    }

    /// The cells that make up a place within a region.
    pub fn of_place(problem: &Problem, experiment: usize, place: &Place, region: &Region) -> Vec<Cell> {
        let domain = &problem.experiments[experiment].bounds;
        let flatten = |mut cell: Cell, axis: usize, value: f64| {
            let [low, high] = cell.bounds[axis];
            cell.bounds[axis] = [value; 2];
            (low <= value && (value < high || (value == high && high == domain[axis][1]))).then_some(cell)
        };
        let Some(cell) =
            place.fixed.iter().try_fold(Cell::whole(region), |cell, &(axis, value)| flatten(cell, axis, value))
        else {
            return Vec::new();
        };
        if !place.boundary {
            return vec![cell];
        }
        let walled = problem.coordinates.iter().enumerate().filter(|(_, c)| c.role == Role::Space && !c.periodic);
        let sides = walled.flat_map(|(axis, _)| [(axis, -1.0, domain[axis][0]), (axis, 1.0, domain[axis][1])]);
        sides
            .filter_map(|(axis, sign, value)| flatten(Cell { side: Some((axis, sign)), ..cell.clone() }, axis, value))
            .collect()
    }

    pub fn dimension(&self) -> usize {
        self.bounds.iter().filter(|[low, high]| low < high).count()
    }

    /// A randomly shifted Kronecker sequence: as even as a grid, for any count.
    pub fn draw(&self, count: usize, random: &mut Rng) -> Points {
        let dimension = self.dimension();
        let count = if dimension == 0 { 1 } else { count };
        // The root of φ^(d+1) = φ + 1, whose inverse powers are badly approximated by fractions.
        let phi = (0..40).fold(2.0, |phi: f64, _| (1.0 + phi).powf(1.0 / (dimension as f64 + 1.0)));
        let mut step = 1.0;
        let x = (self.bounds.iter())
            .map(|&[low, high]| {
                step /= if low < high { phi } else { 1.0 };
                let shift: f64 = random.random();
                (0..count).map(|i| low + (high - low) * (shift + step * i as f64).fract()).collect()
            })
            .collect();
        let normal = |(own, sign): (usize, f64)| {
            (0..self.bounds.len()).map(|axis| vec![if axis == own { sign } else { 0.0 }; count]).collect()
        };
        Points { x, normal: self.side.map_or(Vec::new(), normal), columns: Vec::new() }
    }
}

/// Refuses a statement whose place holds no points.
pub(super) fn check_places(problem: &Problem, solution: &Solution, random: &mut Rng) -> Result<()> {
    for (index, experiment) in problem.experiments.iter().enumerate() {
        let region = Region { bounds: experiment.bounds.clone() };
        for statement in experiment.equations.iter().chain(&experiment.conditions) {
            let filter = Program::compile(&[statement.filter.clone().unwrap_or(Expr::number(1.0))], solution);
            let mut passes = |cell: &Cell, count| {
                filter.evaluate(solution, index, &cell.draw(count, random))[0].iter().any(|&pass| pass != 0.0)
            };
            let cells = Cell::of_place(problem, index, &statement.place, &region);
            if ![64, 20_000].into_iter().any(|count| cells.iter().any(|cell| passes(cell, count))) {
                let help = "a `where` must leave a part of its place with some length or area; for a single point or side, use `at`";
                return Err(problem.error(statement.span.clone(), "this statement holds at no point", Some(help)));
            }
        }
    }
    Ok(())
}

/// `count` of the indices, without replacement, with probabilities in proportion to `weights` (Efraimidis and Spirakis).
pub(super) fn choose(weights: impl Iterator<Item = f64>, count: usize, random: &mut Rng) -> Vec<usize> {
    let mut keys: Vec<(f64, usize)> =
        weights.enumerate().map(|(index, w)| (-(1.0 - random.random::<f64>()).ln() / w, index)).collect();
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    keys.into_iter().take(count).map(|(_, index)| index).collect()
}
