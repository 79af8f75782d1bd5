//! Expressions that are evaluated again and again at the same places.

use jetpde_expr::Expr;

use super::system::{System, field_calls};
use crate::engine::{Batch, Pass, Program, Scratch, Weights};
use crate::points::Points;

/// Expressions, with room for their values on a grid.
pub(super) struct Compiled {
    program: Program,
    experiment: usize,
    /// None where they read fitted fields, whose patch changes with the time.
    batches: Option<Vec<Batch>>,
    pub values: Vec<Vec<f64>>,
}

impl Compiled {
    pub fn new(expressions: &[Expr], system: &System, points: &Points) -> Compiled {
        let program = Program::compile(expressions, system.solution);
        // With no call of the fields, the points stay in their order.
        let fixed = expressions.iter().all(|expr| field_calls(expr).is_empty());
        let batches = fixed.then(|| program.arrange(system.solution, system.index, points).1);
        Compiled {
            program,
            experiment: system.index,
            batches,
            values: vec![vec![0.0; points.len()]; expressions.len()],
        }
    }

    pub fn evaluate(&mut self, weights: &Weights, points: &Points, scratch: &mut Scratch) {
        let Some(batches) = &self.batches else {
            return self.values = self.program.evaluate(weights.solution, self.experiment, points);
        };
        for batch in batches {
            Pass::write(&self.program, weights, self.experiment, points, batch, scratch, &mut self.values);
        }
    }
}
