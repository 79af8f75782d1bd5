//! The measurements of a problem, as rows of a fit.

use std::sync::Arc;

use jetpde_expr::{Expr, Node, Unary, Var};
use rand::seq::SliceRandom;

use crate::points::Points;
use crate::problem::{DataSet, FIELDS, Noise, Problem, Series, field_calls};
use crate::random::Rng;
use crate::solution::Solution;
use crate::statistics::{finite, quantile, range, spread};

/// All data that are fitted.
#[derive(Clone)]
pub(crate) struct Measured {
    pub sets: Vec<Set>,
    /// Every series of the problem, test data too, in the order that rules count them.
    pub series: Vec<Column>,
    /// For each experiment and field, whether it is measured all over the domain.
    pub covered: Vec<Vec<bool>>,
}

/// A data set's rows, in random order, with the columns that its rule reads. A missing value has no precision.
#[derive(Clone)]
pub(crate) struct Set {
    pub experiment: usize,
    pub index: usize,
    pub rows: Arc<Points>,
}

#[derive(Clone)]
pub(crate) struct Column {
    /// How many values are fitted.
    pub count: usize,
    /// Their spread.
    pub size: f64,
    /// The noise on a row of precision 1, where it is given.
    pub sigma: Option<f64>,
    /// The field, where the series is one field's value, measured all over the domain.
    pub covers: Option<usize>,
}

/// Anscombe's shifts of a count and of its mean, with which their roots differ by noise of 1/2 and next to no bias.
const SHIFTS: [f64; 2] = [0.375, 0.125];
/// Below this share of a value, the model's logarithm or root goes over to a line.
const SOFTENING: f64 = 1e-3;

/// What a series misses the value `y` by. Near the data that is the plain difference, and far from them it is what has even noise.
pub(crate) fn misfit(noise: Noise, series: &Series, y: Expr) -> Expr {
    let root = |expr: Expr| Expr::unary(Unary::Sqrt, expr);
    let positive = |expr: Expr| (root(expr.powi(2) + SOFTENING.powi(2)) + expr) * 0.5;
    match noise {
        Noise::Normal => &series.expr - y,
        Noise::Lognormal => Expr::unary(Unary::Log, positive(&series.expr / &y) / positive(1.0.into())) * y,
        Noise::Poisson => (root(positive(&series.expr + SHIFTS[1])) - root(&y + SHIFTS[0])) * root(y + SHIFTS[0]) * 2.0,
    }
}

/// The noise of each value's [`misfit`], where that varies; and whether its level is known too.
fn sigmas(noise: Noise, series: &Series) -> Option<(Vec<f64>, bool)> {
    let stated = |row: usize| series.sigma.as_ref().map_or(1.0, |sigma| sigma[row]);
    let values = series.values.iter().enumerate();
    match noise {
        Noise::Normal => series.sigma.clone().map(|sigma| (sigma, true)),
        Noise::Lognormal => Some((values.map(|(row, y)| y * stated(row)).collect(), series.sigma.is_some())),
        Noise::Poisson => Some((series.values.iter().map(|y| (y + SHIFTS[0]).sqrt()).collect(), true)),
    }
}

fn usual(sigmas: &[f64]) -> f64 {
    quantile(finite(sigmas), 0.5)
}

/// A data set as points, with the columns that its rule reads.
pub(crate) fn points_of(set: &DataSet) -> Points {
    let mut points = Points::new(set.points.clone());
    points.columns.extend(
        set.series.iter().map(|series| series.values.iter().map(|&v| if v.is_nan() { 0.0 } else { v }).collect()),
    );
    for series in &set.series {
        let known = sigmas(set.noise, series).map(|(sigma, _)| (usual(&sigma), sigma));
        let precision = |(row, value): (usize, &f64)| {
            if value.is_nan() { 0.0 } else { known.as_ref().map_or(1.0, |(usual, sigma)| usual / sigma[row]) }
        };
        points.columns.push(series.values.iter().enumerate().map(precision).collect());
    }
    points
}

/// The field that an expression reads, where it reads one value at the row's own point, and nothing unknown besides.
fn direct(expr: &Expr) -> Option<usize> {
    let [(_, call)] = &field_calls(expr)[..] else { return None };
    let here = call.arguments.iter().enumerate().all(|(axis, x)| *x == Expr::var(Var::Coordinate(axis)));
    let unknown = expr.any(|node| {
        matches!(node, Node::Var(Var::Unknown(_))) || matches!(node, Node::Call(call) if call.function != FIELDS)
    });
    (here && !unknown && call.order.iter().all(|&n| n == 0)).then_some(call.output)
}

/// Whether these series, between them, have values at eight or more places along each axis, over most of its range.
fn spans(series: &[(&DataSet, &Series)], bounds: &[[f64; 2]]) -> bool {
    bounds.iter().enumerate().all(|(axis, [low, high])| {
        let present = |(set, series): &(&DataSet, &Series)| -> Vec<f64> {
            set.points[axis].iter().zip(&series.values).filter(|(_, value)| !value.is_nan()).map(|(x, _)| *x).collect()
        };
        let x: Vec<f64> = series.iter().flat_map(present).collect();
        let mut bins = [false; 256];
        x.iter().for_each(|x| bins[((x - low) / (high - low) * 255.0) as usize % 256] = true);
        let [first, last] = range(&x);
        bins.iter().filter(|&&bin| bin).count() >= 8 && last - first >= 0.6 * (high - low)
    })
}

impl Measured {
    pub fn new(problem: &Problem, random: &mut Rng) -> Measured {
        let (mut sets, mut columns) = (Vec::new(), Vec::new());
        let mut covered: Vec<Vec<bool>> = Vec::new();
        for (experiment, own) in problem.experiments.iter().enumerate() {
            let fitted = own
                .data
                .iter()
                .filter(|set| !set.test)
                .flat_map(|set| set.series.iter().map(move |series| (set, series)));
            let measuring = |field: usize| {
                fitted.clone().filter(|(_, series)| direct(&series.expr) == Some(field)).collect::<Vec<_>>()
            };
            covered.push((0..problem.fields.len()).map(|field| spans(&measuring(field), &own.bounds)).collect());
            for (index, set) in own.data.iter().enumerate() {
                for series in &set.series {
                    let values: Vec<f64> = finite(&series.values).collect();
                    let (centre, deviation) = spread(&values);
                    let size =
                        [deviation, centre.abs()].into_iter().find(|size| *size > 1e-12 * centre.abs()).unwrap_or(1.0);
                    let covers = direct(&series.expr).filter(|&field| !set.test && covered[experiment][field]);
                    columns.push(Column {
                        count: if set.test { 0 } else { values.len() },
                        size,
                        sigma: sigmas(set.noise, series).filter(|own| own.1).map(|own| usual(&own.0)),
                        covers,
                    });
                }
                if !set.test {
                    let points = points_of(set);
                    let mut order: Vec<usize> = (0..points.len()).collect();
                    order.shuffle(random);
                    sets.push(Set { experiment, index, rows: Arc::new(points.select(&order)) });
                }
            }
        }
        Measured { sets, series: columns, covered }
    }

    pub fn covers_all(&self) -> bool {
        self.covered.iter().flatten().all(|&covered| covered)
    }

    /// The number of fitted values.
    pub fn count(&self) -> usize {
        self.series.iter().map(|series| series.count).sum()
    }
}

impl Set {
    /// The rows that fall in each patch of a solution.
    pub fn divide(&self, solution: &Solution) -> Vec<Set> {
        let mut rows = vec![Vec::new(); solution.patches.len()];
        solution
            .locate(self.experiment, &self.rows.x)
            .into_iter()
            .enumerate()
            .for_each(|(row, patch)| rows[patch].push(row));
        rows.iter().map(|rows| Set { rows: Arc::new(self.rows.select(rows)), ..*self }).collect()
    }
}
