//! Expressions in the fields at a point, with their slopes by each derivative that they read.

use jetpde_expr::{Expr, Node, Var};

use super::blur::is_blurred;
use crate::engine::{Program, ScratchPool, Weights};
use crate::function::landmarks::step_of;
use crate::points::Points;
use crate::problem::FIELDS;
use crate::solution::Solution;
use crate::solution::legendre::{Point, Powers, filled, highest};

/// Evaluates expressions at points of the mesh, whose axes are some of an experiment's coordinates.
pub(crate) struct Setting<'a> {
    pub solution: &'a Solution,
    pub experiment: usize,
    /// The coordinate along each axis.
    pub axes: Vec<usize>,
    /// The one that is stepped.
    pub time: Option<usize>,
    weights: Weights<'a>,
    scratch: ScratchPool,
}

impl<'a> Setting<'a> {
    pub fn new(solution: &'a Solution, experiment: usize, time: Option<usize>) -> Setting<'a> {
        let axes = (0..solution.territories[experiment].bounds.len()).filter(|&axis| Some(axis) != time).collect();
        Setting { solution, experiment, axes, time, weights: Weights::of(solution), scratch: ScratchPool::default() }
    }

    /// The range of every coordinate.
    pub fn bounds(&self) -> &'a [[f64; 2]] {
        &self.solution.territories[self.experiment].bounds
    }

    /// A column per coordinate, with this value for the time.
    pub fn columns(&self, x: impl ExactSizeIterator<Item = Point> + Clone, time: f64) -> Vec<Vec<f64>> {
        let column = |coordinate| match self.axes.iter().position(|&own| own == coordinate) {
            Some(axis) => x.clone().map(|x| x[axis]).collect(),
            None => vec![time; x.len()],
        };
        (0..self.bounds().len()).map(column).collect()
    }

    /// Points at the start.
    pub fn points(&self, x: impl ExactSizeIterator<Item = Point> + Clone) -> Points {
        Points::new(self.columns(x, self.time.map_or(0.0, |time| self.bounds()[time][0])))
    }

    pub fn compile(&self, expressions: &[Expr]) -> Program {
        Program::compile(expressions, self.solution)
    }

    pub fn evaluate(&self, program: &Program, points: &Points) -> Vec<Vec<f64>> {
        self.scratch.with(|scratch| program.evaluate_here(&self.weights, self.experiment, points, scratch))
    }
}

/// A derivative of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Input {
    pub field: usize,
    pub order: Powers,
    /// Its order in the time that is stepped.
    pub rate: u8,
}

/// Some residuals, in which `Var::Column` stands for an input.
pub(crate) struct Rule {
    pub inputs: Vec<Input>,
    /// The pairs of a residual and an input that it depends on.
    pub couplings: Vec<(usize, Input)>,
    pub residuals: Program,
    /// One for each coupling.
    pub slopes: Program,
    /// Whether no slope depends on the fields.
    pub is_linear: bool,
    /// Whether none depends on the time either.
    pub is_constant: bool,
    /// Whether it is linear, and no slope varies in space but by jumps.
    pub is_uniform: bool,
    /// Whether it reads the spacing of the nodes, along each axis, as the columns after the inputs.
    pub is_blurred: bool,
}

impl Rule {
    /// From residuals that read the fields at their own point alone.
    pub fn new(setting: &Setting, residuals: &[Expr]) -> Rule {
        let mut inputs = Vec::new();
        let mut column = |expr: &Expr| match expr.node() {
            Node::Call(call) if call.function == FIELDS => {
                let order = filled(setting.axes.iter().map(|&axis| call.order[axis]));
                let input = Input { field: call.output, order, rate: setting.time.map_or(0, |time| call.order[time]) };
                let known = inputs.iter().position(|known| *known == input);
                inputs.extend(known.is_none().then_some(input));
                Some(Expr::var(Var::Column(known.unwrap_or(inputs.len() - 1))))
            }
            _ => None,
        };
        let residuals: Vec<Expr> = residuals.iter().map(|residual| residual.rewrite(&mut column)).collect();
        let (mut couplings, mut slopes) = (Vec::new(), Vec::new());
        for (row, residual) in residuals.iter().enumerate() {
            residual.walk(|part| {
                let &Node::Var(var @ Var::Column(input)) = part.node() else { return };
                couplings.push((row, inputs[input]));
                slopes.push(residual.derivative(var));
            });
        }
        let reads_fields = |expr: &Expr| expr.any(|node| matches!(node, Node::Var(Var::Column(_))));
        let is_time = |node: &Node| matches!(node, Node::Var(Var::Coordinate(axis)) if Some(*axis) == setting.time);
        // `floor(u)` has no slope, and yet is not linear.
        let steps = |expr: &Expr| {
            let mut found = false;
            expr.walk(|part| found |= step_of(part).is_some_and(|step| reads_fields(&step)));
            found
        };
        let is_linear = !slopes.iter().any(reads_fields) && !residuals.iter().any(steps);
        let is_flat = |slope: &Expr| {
            setting.axes.iter().all(|&axis| slope.derivative(Var::Coordinate(axis)).as_number() == Some(0.0))
        };
        let spacing = |expr: &Expr| {
            expr.substitute(|var| {
                if let Var::Argument(axis) = var { Some(Expr::var(Var::Column(inputs.len() + axis))) } else { None }
            })
        };
        let compile = |expressions: &[Expr]| setting.compile(&expressions.iter().map(spacing).collect::<Vec<_>>());
        Rule {
            residuals: compile(&residuals),
            slopes: compile(&slopes),
            is_uniform: is_linear && slopes.iter().all(is_flat),
            is_blurred: residuals.iter().any(is_blurred),
            inputs,
            couplings,
            is_linear,
            is_constant: is_linear && !slopes.iter().any(|slope| slope.any(is_time)),
        }
    }

    pub fn rows(&self) -> usize {
        self.residuals.outputs()
    }

    /// The highest order along each axis.
    pub fn orders(&self) -> Powers {
        highest(self.inputs.iter().map(|input| input.order))
    }
}
