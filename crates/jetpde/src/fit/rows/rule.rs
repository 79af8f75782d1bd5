//! The kinds of rows in a fit, compiled: statements by place, and measurements.

use std::sync::Arc;

use jetpde_expr::{Binary, Call, Expr, Node, Var};
use jetpde_net::Jets;

use super::integrals;
use super::integrals::Moments;
use super::measured::misfit;
use crate::engine::Program;
use crate::problem::{FIELDS, Place, Problem, Statement};
use crate::solution::Solution;

/// A field and one of its multi-indices.
pub(crate) type Derivative = (usize, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Holds in a part of the domain that has its full dimension.
    Equation,
    /// Holds on a place of lower dimension.
    Condition,
    /// Keeps a field within its bounds.
    Bound,
    /// Joins two patches. The columns of its points are the coordinates on the far side.
    Interface,
    /// A data set, whose series are numbered from `first` among all those of the problem. The columns of its points are each
    /// series' values, then each one's precision.
    Data { set: usize, first: usize },
}

/// Residuals that are evaluated together, at the same points.
pub(crate) struct Rule {
    pub kind: Kind,
    pub place: Place,
    pub filter: Option<Program>,
    /// What each residual stands for, in the user's words.
    pub labels: Vec<String>,
    pub residuals: Vec<Expr>,
    pub program: Program,
    /// Where a residual reads a field.
    pub inputs: Vec<Input>,
    /// For each input, the residual's derivative by it, and then its own value. After those, the residuals.
    pub sensitivities: Program,
    pub moments: Option<Moments>,
}

pub(crate) struct Input {
    pub residual: usize,
    pub derivative: Derivative,
    /// Where it is read.
    pub arguments: Vec<Expr>,
    /// Read on the far side of an interface.
    pub far: bool,
}

/// The rules of one experiment.
pub(crate) struct Rules {
    pub statements: Vec<Arc<Rule>>,
    /// The equations, from which interfaces are made.
    pub equations: Vec<Statement>,
    /// The fields less their guesses.
    pub guess: Option<Arc<Rule>>,
    pub data: Vec<Arc<Rule>>,
    /// Each field's value, then every other derivative that a rule reads.
    pub derivatives: Vec<Derivative>,
    /// Evaluates those.
    pub probe: Program,
    /// The fields themselves, as if they were residuals.
    pub values: Arc<Rule>,
}

/// A derivative of a field, at the point that `var` spells.
pub(crate) fn field_at((output, order): Derivative, var: fn(usize) -> Var) -> Expr {
    let arguments = (0..order.len()).map(|axis| Expr::var(var(axis))).collect();
    Expr::call(Call { function: FIELDS, output, order, arguments })
}

impl Rule {
    pub fn new(
        kind: Kind,
        place: Place,
        filter: Option<&Expr>,
        residuals: Vec<(String, Expr)>,
        solution: &Solution,
    ) -> Arc<Rule> {
        let (labels, residuals): (Vec<_>, Vec<_>) = residuals.into_iter().unzip();
        let (mut inputs, mut sensitivities) = (Vec::new(), Vec::new());
        for (index, residual) in residuals.iter().enumerate() {
            for (call, pair) in integrals::sensitivities(residual, &solution.spaces[0].others) {
                let far = call.arguments.iter().any(|x| x.any(|node| matches!(node, Node::Var(Var::Column(_)))));
                inputs.push(Input {
                    residual: index,
                    derivative: (call.output, call.order),
                    arguments: call.arguments,
                    far,
                });
                sensitivities.extend(pair);
            }
        }
        sensitivities.extend(residuals.iter().cloned());
        let compile = |expressions: &[Expr]| Program::compile(expressions, solution);
        let filter = filter.map(|filter| compile(std::slice::from_ref(filter)));
        let moments = Moments::new(&residuals, &place, &solution.spaces[0]);
        Arc::new(Rule {
            moments,
            kind,
            place,
            filter,
            labels,
            program: compile(&residuals),
            inputs,
            sensitivities: compile(&sensitivities),
            residuals,
        })
    }
}

impl Rules {
    /// The rules of each experiment.
    pub fn compile(problem: &Problem, solution: &Solution) -> Arc<[Rules]> {
        let mut series = 0;
        (0..problem.experiments.len()).map(|index| Rules::new(problem, index, solution, &mut series)).collect()
    }

    fn new(problem: &Problem, index: usize, solution: &Solution, series: &mut usize) -> Rules {
        let experiment = &problem.experiments[index];
        let dimensions = problem.coordinates.len();
        let mut statements = Vec::new();
        let mut rest = integrals::statements(experiment, &solution.spaces[index]);
        while let Some(first) = rest.first().cloned() {
            let alike = rest.extract_if(.., |other| other.place == first.place && other.filter == first.filter);
            let residuals = alike.map(|statement| (statement.text, statement.left - statement.right)).collect();
            let kind =
                if first.place.fixed.is_empty() && !first.place.boundary { Kind::Equation } else { Kind::Condition };
            statements.push(Rule::new(kind, first.place.clone(), first.filter.as_ref(), residuals, solution));
        }

        let (mut starts, mut limits) = (Vec::new(), Vec::new());
        for (index, guess) in problem.guesses.iter().enumerate() {
            let (name, field) = (&problem.fields[index], problem.field(index));
            starts.extend(guess.start.as_ref().map(|start| (format!("the guess of {name}"), &field - start)));
            for (bound, side, sign) in [(guess.min, Binary::Min, ">="), (guess.max, Binary::Max, "<=")] {
                let beyond = Expr::binary(side, &field - bound, Expr::number(0.0));
                limits.extend(bound.is_finite().then(|| (format!("{name} {sign} {bound}"), beyond)));
            }
        }
        let everywhere = |kind, residuals: Vec<_>| {
            (!residuals.is_empty()).then(|| Rule::new(kind, Place::default(), None, residuals, solution))
        };
        statements.extend(everywhere(Kind::Bound, limits));
        let guess = everywhere(Kind::Condition, starts);

        let mut data = Vec::new();
        for (set, measured) in experiment.data.iter().enumerate() {
            let residuals = measured
                .series
                .iter()
                .enumerate()
                .map(|(k, s)| (s.label.clone(), misfit(measured.noise, s, Expr::var(Var::Column(k)))));
            data.push(Rule::new(
                Kind::Data { set, first: *series },
                Place::default(),
                None,
                residuals.collect(),
                solution,
            ));
            *series += measured.series.len();
        }

        let mut derivatives: Vec<Derivative> =
            (0..problem.fields.len()).map(|field| (field, vec![0; dimensions])).collect();
        for input in statements.iter().chain(&data).flat_map(|rule| &rule.inputs) {
            // Ties read the derivatives below those in the equations.
            let (field, order) = &input.derivative;
            let jets = Jets::closure(dimensions, [order.as_slice()]);
            for lower in (0..jets.channels()).map(|channel| (*field, jets.order(channel).to_vec())) {
                if !derivatives.contains(&lower) {
                    derivatives.push(lower);
                }
            }
        }
        let probed: Vec<Expr> =
            derivatives.iter().map(|derivative| field_at(derivative.clone(), Var::Coordinate)).collect();
        let values = problem.fields.iter().cloned().zip(probed.clone()).collect();
        let values = Rule::new(Kind::Equation, Place::default(), None, values, solution);
        Rules {
            statements,
            equations: experiment.equations.clone(),
            guess,
            data,
            derivatives,
            values,
            probe: Program::compile(&probed, solution),
        }
    }
}
