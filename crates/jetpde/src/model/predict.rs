//! A model's values at given points.

use jetpde_expr::{Call, Expr, Var};

use super::Model;
use crate::engine::Program;
use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::{FIELDS, Statement};
use crate::sampling::lookup::lookups;

/// How far outside the domain a point may lie, relative to its size: coordinates in files are rounded.
const MARGIN: f64 = 1e-6;
/// Rows evaluated at once, which bounds the working memory.
const CHUNK: usize = 1 << 14;
/// About how many points a grid has.
const GRID: f64 = 20_000.0;

/// Columns with a value for each point, in the points' order.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// A column per field.
    pub fields: Vec<Vec<f64>>,
    /// A column per expression.
    pub expressions: Vec<Vec<f64>>,
    /// How many points lie outside the domain, or lack a coordinate. Their values are NaN.
    pub outside: usize,
}

fn point(columns: &[Vec<f64>], row: usize) -> Vec<f64> {
    columns.iter().map(|column| column[row]).collect()
}

impl Model {
    /// The fields and further `expressions` of an experiment, counted from 0, at `points`: a column per coordinate.
    pub fn predict(&self, experiment: usize, points: &[Vec<f64>], expressions: &[&str]) -> Result<Prediction> {
        let problem = &self.problem;
        let bounds = self.bounds(experiment)?;
        let rows = points.first().map_or(0, Vec::len);
        if points.len() != bounds.len() || points.iter().any(|column| column.len() != rows) {
            let names: Vec<&str> = problem.coordinates.iter().map(|coordinate| coordinate.name.as_str()).collect();
            return Err(Error::Input(format!("the points need columns of one length for {}", names.join(", "))));
        }
        let fields = (0..problem.fields.len()).map(|index| Ok(problem.field(index)));
        let outputs = fields.chain(expressions.iter().map(|text| problem.expression(experiment, text)));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let program = Program::compile(&outputs, &self.solution);
        let lookups = outputs.iter().flat_map(|expr| lookups(problem, expr));
        let error = (3.0 * self.summary.estimated_error).min(0.05);
        let lookups: Vec<_> = lookups.map(|lookup| (if lookup.is_fixed() { 0.0 } else { error }, lookup)).collect();

        let wrapped = |axis: usize, row: usize| self.solution.wrap(experiment, axis, points[axis][row]);
        let (run, space) = (&problem.experiments[experiment], problem.space());
        let is_inside = |&row: &usize| {
            points.iter().enumerate().all(|(axis, x)| self.spans(experiment, axis, x[row]))
                && (run.shape.is_none() || run.contains(&space, &point(points, row)))
        };
        let (mut columns, mut outside) = (vec![vec![f64::NAN; rows]; program.outputs()], rows);
        for start in (0..rows).step_by(CHUNK) {
            let inside: Vec<usize> = (start..rows.min(start + CHUNK)).filter(is_inside).collect();
            let x = (0..bounds.len()).map(|axis| inside.iter().map(|&row| wrapped(axis, row)).collect()).collect();
            let x = Points::new(x);
            for (error, lookup) in &lookups {
                if let Some(cause) = lookup.overrun(&self.solution, experiment, &x, *error) {
                    return Err(Error::Input(format!("{cause}: {}", lookup.remedy())));
                }
            }
            let values = program.evaluate(&self.solution, experiment, &x);
            for (column, values) in columns.iter_mut().zip(values) {
                inside.iter().zip(values).for_each(|(&row, value)| column[row] = value);
            }
            outside -= inside.len();
        }
        let expressions = columns.split_off(problem.fields.len());
        Ok(Prediction { fields: columns, expressions, outside })
    }

    /// Whether a value of a coordinate lies in its range, but for rounding. A periodic one wraps.
    ///
    /// # Panics
    /// If there is no such experiment or coordinate.
    pub fn spans(&self, experiment: usize, axis: usize, x: f64) -> bool {
        let [low, high] = self.problem.experiments[experiment].bounds[axis];
        let margin = MARGIN * (high - low);
        (low - margin..=high + margin).contains(&self.solution.wrap(experiment, axis, x))
    }

    /// The values of one of the problem's functions, such as a learned law, given a column for each of its arguments.
    pub fn call(&self, name: &str, arguments: &[Vec<f64>]) -> Result<Vec<f64>> {
        let name = self.summary.laws.get(name).and_then(|law| law.function.as_deref()).unwrap_or(name);
        let index = self.problem.functions.iter().position(|function| function.name == name);
        let index = index.ok_or_else(|| Error::Input(format!("the model has no function `{name}`")))?;
        let (names, rows) = (&self.problem.functions[index].arguments, arguments.first().map_or(0, Vec::len));
        if arguments.len() != names.len() || arguments.iter().any(|column| column.len() != rows) {
            return Err(Error::Input(format!("`{name}` needs columns of one length for {}", names.join(", "))));
        }
        let columns = (0..names.len()).map(|k| Expr::var(Var::Column(k))).collect();
        let call = Expr::call(Call {
            function: FIELDS + 1 + index,
            output: 0,
            order: vec![0; names.len()],
            arguments: columns,
        });
        let mut points = Points::new(self.bounds(0)?.iter().map(|[low, _]| vec![*low; rows]).collect());
        points.columns = arguments.to_vec();
        Ok(Program::compile(&[call], &self.solution).evaluate(&self.solution, 0, &points).swap_remove(0))
    }

    /// What each equation leaves at `points` of the domain, left side less right: a column per equation, with NaN where it does not hold.
    pub fn residuals(&self, experiment: usize, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let inside = self.predict(experiment, points, &[])?.fields.swap_remove(0);
        let (run, space, points) =
            (&self.problem.experiments[experiment], self.problem.space(), Points::new(points.to_vec()));
        let residual = |equation: &Statement| {
            let outputs = [&equation.left - &equation.right, equation.filter.clone().unwrap_or(Expr::number(1.0))];
            let values = Program::compile(&outputs, &self.solution).evaluate(&self.solution, experiment, &points);
            let holds = |row: usize| {
                !inside[row].is_nan()
                    && values[1][row] != 0.0
                    && equation.place.fills(run, &space, &point(&points.x, row))
            };
            (0..points.len()).map(|row| if holds(row) { values[0][row] } else { f64::NAN }).collect()
        };
        Ok(run.equations.iter().map(residual).collect())
    }

    /// A regular grid over an experiment's domain, ends included: a column per coordinate, the last varying fastest.
    /// Points outside the domain's shape are left out.
    pub fn grid(&self, experiment: usize) -> Result<Vec<Vec<f64>>> {
        let bounds = self.bounds(experiment)?;
        // Past 14 coordinates even the corners are too many, so further coordinates stay at their centres.
        let varied = bounds.len().min(GRID.log2() as usize) as u32;
        let count = match varied {
            1 => 1001,
            2 => 101,
            _ => GRID.powf(1.0 / f64::from(varied)) as usize,
        };
        let column = |(axis, &[low, high]): (u32, &[f64; 2])| {
            let share = |row: usize| match varied.checked_sub(axis + 1) {
                Some(faster) => (row / count.pow(faster) % count) as f64 / (count - 1) as f64,
                None => 0.5,
            };
            (0..count.pow(varied)).map(share).map(|s| (1.0 - s) * low + s * high).collect()
        };
        let grid: Vec<Vec<f64>> = (0..).zip(bounds).map(column).collect();
        let (run, space) = (&self.problem.experiments[experiment], self.problem.space());
        let rows: Vec<usize> = (0..grid[0].len()).filter(|&row| run.contains(&space, &point(&grid, row))).collect();
        Ok(grid.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect())
    }

    /// The range of each coordinate in an experiment.
    pub fn bounds(&self, experiment: usize) -> Result<&[[f64; 2]]> {
        Ok(&self.problem.experiment(experiment)?.bounds)
    }
}
