//! The equations averaged over smooth bumps, which removes most of the noise in the fields' derivatives.
//!
//! A bump Π(1 - s²)⁶ lies within one patch. It vanishes so smoothly that a plain sum over a grid is accurate, and that
//! integrating by parts would change nothing: the average of a derivative depends only on the field's values.

use jetpde_expr::{Expr, Var};
use rand::RngExt;
use rayon::prelude::*;

use super::super::sample::{Cell, passing};
use super::super::{Rng, fork};
use crate::engine::Program;
use crate::points::Points;
use crate::problem::{Problem, Statement};
use crate::solution::{Patch, Solution};
use crate::statistics::rms;

/// Bumps for each equation, over all patches; a patch gets at least a twentieth of them.
const BUMPS: usize = 600;

/// The equations' averages, as linear functions of some unknowns about the solution's values of those.
pub(super) struct Averages {
    pub residuals: Vec<f64>,
    /// For each unknown, the derivative of each residual.
    pub columns: Vec<Vec<f64>>,
}

/// Grid points along each of so many coordinates.
fn resolution(coordinates: usize) -> usize {
    match coordinates {
        1 => 400,
        2 => 96,
        3 => 28,
        _ => (3e4f64.powf(1.0 / coordinates as f64) as usize).max(3),
    }
}

/// The indices of a bump's grid points, with weights that sum to 1. Its width is a random part of the patch's.
fn bump(coordinates: usize, random: &mut Rng) -> Vec<(usize, f64)> {
    let side = resolution(coordinates);
    let mut nodes = vec![(0, 1.0)];
    for _ in 0..coordinates {
        let width = random.random_range((14.0 / side as f64).clamp(0.15, 0.7)..0.95) * side as f64;
        let centre = 0.5 * width + random.random::<f64>() * (side as f64 - width);
        let along: Vec<(usize, f64)> = (0..side).map(|k| (k, 1.0 - (2.0 * (k as f64 + 0.5 - centre) / width).powi(2))).filter(|(_, w)| *w > 0.0).collect();
        let total: f64 = along.iter().map(|(_, w)| w.powi(6)).sum();
        nodes = nodes.iter().flat_map(|&(index, weight)| along.iter().map(move |&(k, w)| (index * side + k, weight * w.powi(6) / total))).collect();
    }
    nodes
}

/// For each bump of a patch that lies where the equation holds, the average of each of the program's outputs.
fn patch_averages(program: &Program, equation: &Statement, solution: &Solution, patch: &Patch, bumps: usize, mut random: Rng) -> Vec<Vec<f64>> {
    let bounds = &patch.region.bounds;
    let (side, coordinates) = (resolution(bounds.len()), bounds.len() as u32);
    let column = |(axis, &[low, high]): (usize, &[f64; 2])| {
        let step = side.pow(coordinates - 1 - axis as u32);
        (0..side.pow(coordinates)).map(|index| low + (high - low) * ((index / step % side) as f64 + 0.5) / side as f64).collect()
    };
    let grid = Points::new(bounds.iter().enumerate().map(column).collect());
    let cell = Cell { inside: equation.place.inside.clone(), ..Cell::whole(solution, patch.experiment, &patch.region) };
    let filter = equation.filter.as_ref().map(|filter| Program::compile(std::slice::from_ref(filter), solution));
    let (inside, passes) = (cell.holds(&grid), passing(filter.as_ref(), solution, patch.experiment)(&grid));
    let values = program.evaluate(solution, patch.experiment, &grid);
    let drawn = (0..10 * bumps).map(|_| bump(bounds.len(), &mut random));
    let whole: Vec<_> = drawn.filter(|nodes| nodes.iter().all(|&(index, _)| inside[index] && passes[index])).take(bumps).collect();
    whole.par_iter().map(|nodes| values.iter().map(|values| nodes.iter().map(|&(index, weight)| weight * values[index]).sum()).collect()).collect()
}

/// The averages of every equation that holds one of the `unknowns`, which count as in [`Solution::shared`]. Each equation's rows
/// are divided by the size of its residuals.
pub(super) fn averages(problem: &Problem, solution: &Solution, unknowns: &[usize], random: &mut Rng) -> Averages {
    let mut all = Averages { residuals: Vec::new(), columns: vec![Vec::new(); unknowns.len()] };
    let bumps = BUMPS / solution.patches.len().min(20);
    for (index, experiment) in problem.experiments.iter().enumerate() {
        for equation in experiment.equations.iter().filter(|equation| equation.place.fixed.is_empty() && !equation.place.boundary) {
            let residual = solution.expand(&(&equation.left - &equation.right), false);
            let mut outputs: Vec<Expr> = unknowns.iter().map(|&unknown| residual.derivative(Var::Unknown(unknown))).collect();
            if outputs.iter().all(|slope| slope.as_number() == Some(0.0)) {
                continue;
            }
            outputs.push(residual);
            let program = Program::compile(&outputs, solution);
            let patches = solution.patches.iter().filter(|patch| patch.experiment == index);
            let mut rows: Vec<Vec<f64>> = patches.flat_map(|patch| patch_averages(&program, equation, solution, patch, bumps, fork(random))).collect();
            rows.retain(|row| row[unknowns.len()].is_finite());
            let size = rms(rows.iter().map(|row| row[unknowns.len()])).max(f64::MIN_POSITIVE);
            for (k, column) in all.columns.iter_mut().chain([&mut all.residuals]).enumerate() {
                column.extend(rows.iter().map(|row| row[k] / size));
            }
        }
    }
    all
}
