//! The values of a system's states at the start.

use jetpde_expr::{Call, Expr, Node, Var};

use super::system::{System, field_calls, refusal};
use crate::engine::Program;
use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::{FIELDS, Statement};

/// An expression in the coordinates for each state.
pub(super) struct Initial<'a> {
    program: Program,
    /// For each state, the condition that gives it.
    sources: Vec<Option<&'a Statement>>,
}

impl<'a> Initial<'a> {
    /// The fitted fields and their time derivatives.
    pub fn fitted(system: &System) -> Initial<'a> {
        let values: Vec<Expr> = system.states.iter().map(|&state| system.expr(state)).collect();
        Initial { program: Program::compile(&values, system.solution), sources: vec![None; values.len()] }
    }

    /// From the conditions that do not hold on the sides of a box.
    pub fn stated(system: &System<'a>) -> Result<Initial<'a>> {
        Initial::of(system, system.experiment().conditions.iter().filter(|c| system.sides(c).is_empty()))
    }

    /// Solves the conditions one state at a time, so that `u_t = -u_x at t = 0` can use the condition on `u`.
    pub fn of(system: &System, conditions: impl Iterator<Item = &'a Statement>) -> Result<Initial<'a>> {
        let (problem, count) = (system.problem, system.states.len());
        let mut open: Vec<_> = conditions.map(|c| Ok((c, residual(system, c)?))).collect::<Result<_>>()?;
        let (mut values, mut sources) = (vec![Expr::number(f64::NAN); count], vec![None; count]);
        while let Some(state) = open.iter().find_map(|(_, residual)| only_state(system, residual)) {
            let unknown = at_start(system, &system.expr(system.states[state]));
            for (condition, residual) in open.extract_if(.., |(_, r)| only_state(system, r) == Some(state)) {
                let (slope, name) = (residual.partial(&unknown), problem.text(&system.expr(system.states[state])));
                if !field_calls(&slope).is_empty() || slope.as_number() == Some(0.0) {
                    let message = format!("`simulate` cannot solve for `{name}`: the condition is not linear in it");
                    return Err(refusal(problem, Some(condition), &message));
                }
                let value = -residual.rewrite(|expr| (*expr == unknown).then(|| 0.0.into())) / slope;
                values[state] = match (&condition.filter, sources[state].replace(condition)) {
                    (Some(filter), _) => Expr::choose(filter.clone(), value, values[state].clone()),
                    (None, None) => value,
                    (None, Some(_)) => {
                        let message = format!("`{name}` already has an initial value");
                        return Err(problem.error(condition.span.clone(), &message, Some("keep one of the two")));
                    }
                };
            }
            open.iter_mut().for_each(|(_, residual)| *residual = insert(system, residual, state, &values[state]));
        }
        if let Some((condition, _)) = open.first() {
            let names: Vec<_> = system.states.iter().map(|&state| problem.text(&system.expr(state))).collect();
            let message =
                format!("`simulate` takes one initial value for each of `{}`, and this is none", names.join("`, `"));
            return Err(refusal(problem, Some(condition), &message));
        }
        match sources.iter().position(Option::is_none) {
            Some(state) => Err(missing(system, state)),
            None => Ok(Initial { program: Program::compile(&values, system.solution), sources }),
        }
    }

    /// It has an output for each state.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Each state at points whose time is the start.
    pub fn at(&self, system: &System, points: &Points) -> Result<Vec<Vec<f64>>> {
        let values = self.program.evaluate(system.solution, system.index, points);
        for ((column, source), &state) in values.iter().zip(&self.sources).zip(&system.states) {
            if let Some(row) = column.iter().position(|value| !value.is_finite()) {
                let place = points.x.iter().enumerate().map(|(axis, x)| format!("{} = {}", system.name(axis), x[row]));
                let (name, place) = (system.problem.text(&system.expr(state)), place.collect::<Vec<_>>().join(", "));
                let message = format!("`{name}` has no finite value at {place}");
                let help = "`simulate` needs an initial value at every point; `if(test, a, b)` can fill a gap";
                return Err(system.problem.error(source.map_or(0..0, |c| c.span.clone()), &message, Some(help)));
            }
        }
        Ok(values)
    }
}

fn at_start(system: &System, expr: &Expr) -> Expr {
    expr.substitute(|var| (var == Var::Coordinate(system.time)).then(|| system.start.into()))
}

/// The residual of a condition, in which every field is taken at the start and at the current point in space.
fn residual(system: &System, condition: &Statement) -> Result<Expr> {
    let (place, mut residual) = (&condition.place, system.residual(condition));
    let placed = place.fixed == [(system.time, system.start)];
    if placed {
        residual = at_start(system, &residual);
    }
    let here = field_calls(&at_start(system, &system.problem.field(0))).remove(0).arguments;
    let local = field_calls(&residual).iter().all(|call| call.arguments == here);
    if local && !place.boundary && (placed || place.fixed.is_empty()) {
        return Ok(residual);
    }
    let (time, start) = (system.name(system.time), system.start);
    let message = format!("`simulate` takes only conditions `at {time} = {start}` or on the sides of the box");
    Err(refusal(system.problem, Some(condition), &message))
}

/// The state that a residual holds, if it holds nothing else of the fields.
fn only_state(system: &System, residual: &Expr) -> Option<usize> {
    let [call]: [Call; 1] = field_calls(residual).try_into().ok()?;
    system.input(&call).filter(|input| input.order.iter().all(|&n| n == 0)).map(|input| input.state)
}

/// Puts `value` in place of a state, and its derivatives in place of those of the state.
fn insert(system: &System, residual: &Expr, state: usize, value: &Expr) -> Expr {
    residual.rewrite(|expr| match expr.node() {
        Node::Call(call) if call.function == FIELDS => {
            let input = system.input(call).filter(|input| input.state == state)?;
            let axes = system.space.iter().zip(input.order).flat_map(|(&axis, n)| std::iter::repeat_n(axis, n.into()));
            Some(axes.fold(value.clone(), |value, axis| value.derivative(Var::Coordinate(axis))))
        }
        _ => None,
    })
}

fn missing(system: &System, state: usize) -> Error {
    let (problem, state) = (system.problem, system.states[state]);
    let steps_it = |call: &Call| call.output == state.field && call.order[system.time] > state.order;
    let mut equations = system.experiment().equations.iter();
    let equation = equations.find(|equation| field_calls(&system.residual(equation)).iter().any(steps_it));
    let (name, time, start) = (problem.text(&system.expr(state)), system.name(system.time), system.start);
    let help = format!("add the condition \"{name} = ... at {time} = {start}\", or fit it to data with `jetpde solve`");
    problem.error(equation.map_or(0..0, |e| e.span.clone()), &format!("`{name}` has no initial value"), Some(&help))
}
