//! Fields that a problem fixes only up to a constant in space, such as a pressure. They are given zero mean.

use jetpde_expr::{Expr, Node, Var};

use super::{Experiment, FIELDS, Place, Problem, Statement};
use crate::function::integral::{Integral, Over, is_integrated};

/// The condition that picks one of the solutions.
#[derive(Clone)]
pub struct ZeroMean {
    /// The index of the field.
    pub field: usize,
    /// `integral(p) = 0`.
    pub statement: Statement,
}

impl Problem {
    /// Gives zero mean to each field whose level no statement or measurement would notice.
    pub(super) fn fix_gauges(&mut self) {
        let space = self.space();
        for experiment in 0..self.experiments.len() {
            for field in 0..self.fields.len() {
                // A trial form is there to set the level.
                let bare = self.expert.as_ref().is_none_or(|expert| expert.network.trials[field].is_none());
                if bare && !space.is_empty() && floats(&self.experiments[experiment], field, &space) {
                    self.give_zero_mean(experiment, field);
                }
            }
        }
    }

    /// Adds the condition and its warning. A saved model has no data to decide by, so it lists these fields.
    pub(crate) fn give_zero_mean(&mut self, experiment: usize, field: usize) {
        let (name, others) = (&self.fields[field], self.scopes[experiment].others());
        let over = if others.is_empty() { Over::Whole } else { Over::Roughly };
        let statement = Statement {
            text: format!("integral({name}) = 0"),
            span: self.scopes[experiment].symbols[name].1.clone(),
            left: Integral { over, integrand: self.field(field) }.expr(&others),
            right: Expr::number(0.0),
            place: Place::default(),
            filter: None,
            fluxes: Vec::new(),
            mixed: Vec::new(),
            smooth: vec![0; self.fields.len()],
        };
        let names: Vec<&str> = others.iter().map(|&axis| self.coordinates[axis].name.as_str()).collect();
        let freedom =
            if names.is_empty() { "a constant".into() } else { format!("a function of {}", names.join(", ")) };
        let warning = format!(
            "`{name}` appears only differentiated in space, so it is fixed up to {freedom}. It is given zero mean; for \
             another level, add a condition on `{name}`"
        );
        self.experiments[experiment].zero_means.push(ZeroMean { field, statement });
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// Whether adding a function of the coordinates outside `space` to a field changes no row of the fit.
fn floats(experiment: &Experiment, field: usize, space: &[usize]) -> bool {
    let residuals = experiment.equations.iter().chain(&experiment.conditions).map(|s| &s.left - &s.right);
    let series = experiment.data.iter().filter(|set| !set.test).flat_map(|set| &set.series);
    residuals.chain(series.map(|series| series.expr.clone())).all(|row| {
        // Values may still cancel, as in the tie `p = p(x = 1)`.
        let mut slope = Expr::number(0.0);
        row.walk(|part| match part.node() {
            Node::Call(call)
                if (call.function, call.output) == (FIELDS, field)
                    && space.iter().all(|&axis| call.order[axis] == 0) =>
            {
                let now = |(axis, x): (usize, &Expr)| space.contains(&axis) || *x == Expr::var(Var::Coordinate(axis));
                let plain = call.order.iter().all(|&n| n == 0) && call.arguments.iter().enumerate().all(now);
                let own =
                    Some(row.partial(part)).filter(|own| plain && !is_integrated(call) && own.as_number() != Some(0.0));
                slope = &slope + own.unwrap_or(Expr::number(f64::NAN));
            }
            _ => {}
        });
        slope.as_number() == Some(0.0)
    })
}
