//! Initial values that no condition gives, as unknown numbers.

use jetpde_expr::{Expr, Var};
use serde::{Deserialize, Serialize};

use super::{Number, Place, Problem, Statement, field};

/// A field of a single coordinate, differentiated `order` times, at the start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FreeStart {
    pub experiment: usize,
    pub field: usize,
    pub order: u8,
    pub value: f64,
}

impl Problem {
    /// The problem with a further unknown for each of `starts`, in their order, and the condition that it is that initial value.
    pub(crate) fn with_free_starts(&self, starts: &[FreeStart]) -> Problem {
        let mut problem = self.clone();
        for &FreeStart { experiment, field: index, order, value } in starts {
            let left = field(index, vec![order]);
            let tag = if self.experiments.len() > 1 { format!("[{}]", self.tag(experiment)) } else { String::new() };
            let (name, own) = (self.text(&left) + &tag, &mut problem.experiments[experiment]);
            own.conditions.push(Statement {
                text: format!("{name} at the start"),
                span: self.scopes[experiment].symbols[&self.fields[index]].1.clone(),
                left,
                right: Expr::var(Var::Unknown(problem.numbers.len())),
                place: Place { fixed: vec![(0, own.bounds[0][0])], ..Place::default() },
                filter: None,
                fluxes: Vec::new(),
                mixed: Vec::new(),
                smooth: vec![0; self.fields.len()],
            });
            let guess = &self.guesses[index];
            let (min, max) = if order == 0 { (guess.min, guess.max) } else { (f64::NEG_INFINITY, f64::INFINITY) };
            problem.numbers.push(Number { name, start: value.clamp(min, max), min, max, prior: None });
        }
        problem
    }
}
