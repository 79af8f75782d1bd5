//! The conditions on each side of a box, whatever the grid.

use jetpde_expr::{Binary, Call, Expr, Node, Var};

use crate::engine::Program;
use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::{FIELDS, Statement};
use crate::simulate::system::{System, field_calls, refusal};

pub(super) struct Side<'a> {
    /// The index among the space coordinates, and 0 for the lower end or 1 for the upper.
    pub axis: usize,
    pub end: usize,
    /// Those that involve the fewest fields and derivatives come first, and those from a fitted field last.
    pub conditions: Vec<Condition<'a>>,
    /// For each field, the fewest and the most conditions that a point of it takes.
    pub counts: Vec<[usize; 2]>,
}

/// fields = given.
pub(super) struct Condition<'a> {
    /// In the states at the point itself.
    pub fields: Expr,
    /// Zero, or else a value of the fitted fields.
    pub given: Expr,
    /// None for one from the fitted fields, which only fills a gap.
    pub statement: Option<&'a Statement>,
    pub filter: Option<Expr>,
    /// The highest derivative across the side.
    pub order: u8,
}

impl<'a> Side<'a> {
    /// The bounded sides. With `fitted`, the solution's fields stand in for missing conditions.
    pub fn all(system: &System<'a>, fitted: bool) -> Result<Vec<Side<'a>>> {
        let bounded = (0..system.space.len()).filter(|&axis| !system.is_periodic(system.space[axis]));
        bounded.flat_map(|axis| [0, 1].map(|end| Side::read(system, axis, end, fitted))).collect()
    }

    fn read(system: &System<'a>, axis: usize, end: usize, fitted: bool) -> Result<Side<'a>> {
        let (problem, coordinate) = (system.problem, system.space[axis]);
        let mut conditions = Vec::new();
        for statement in &system.experiment().conditions {
            if system.sides(statement).contains(&(coordinate, end)) {
                conditions.push(Condition::read(system, statement, coordinate, end)?);
            }
        }
        let spread = |condition: &Condition| {
            let calls = field_calls(&condition.fields);
            calls.iter().any(|call| call.output != calls[0].output)
        };
        conditions.sort_by_key(|condition| (spread(condition), condition.order));
        let mut counts = Vec::new();
        for field in 0..problem.fields.len() {
            let order = usize::from(order(system, field, axis));
            if order > 2 && system.space.iter().filter(|&&other| !system.is_periodic(other)).count() > 1 {
                let message = "with two bounded coordinates, `simulate` takes no derivative above the second";
                return Err(refusal(problem, system.experiment().equations.get(field), message));
            }
            let mut fewest = order / 2;
            if fitted {
                // A flow may enter anywhere, so a first derivative gets values on both sides, unless the model has its own.
                let mut stated = system.experiment().conditions.iter().flat_map(|c| system.sides(c));
                let extra = match order {
                    1 => !stated.any(|side| side.0 == coordinate),
                    _ => order % 2 == 1 && odd_end(system, field, axis, order) == end,
                };
                fewest += usize::from(extra);
                conditions.extend((0..fewest).map(|order| Condition::fitted(system, field, coordinate, order)));
            }
            counts.push([fewest, order.div_ceil(2).max(1)]);
        }
        Ok(Side { axis, end, conditions, counts })
    }

    /// Such as `x = 0`.
    pub fn name(&self, system: &System) -> String {
        let coordinate = system.space[self.axis];
        format!("{} = {}", system.name(coordinate), system.bounds[coordinate][self.end])
    }

    /// The error for a field that has too few conditions here.
    pub fn lacks(&self, system: &System, field: usize) -> Error {
        let (problem, side, order) = (system.problem, self.name(system), order(system, field, self.axis));
        let (name, axis) = (&problem.fields[field], system.name(system.space[self.axis]));
        let message = format!(
            "`{name}` lacks a condition at {side}, or on a part of it: its order in `{axis}` is {order}, and it needs \
             as many on the two sides together"
        );
        let help = format!("add one such as \"{name} = ... at {side}\", make `{axis}` periodic, or use `jetpde solve`");
        problem.error(system.experiment().equations[field].span.clone(), &message, Some(&help))
    }
}

impl<'a> Condition<'a> {
    fn read(system: &System, statement: &'a Statement, coordinate: usize, end: usize) -> Result<Condition<'a>> {
        let (problem, residual) = (system.problem, system.residual(statement));
        let refuse = |message: &str| Err(refusal(problem, Some(statement), message));
        let (here, edge) = (field_calls(&problem.field(0)).remove(0).arguments, system.bounds[coordinate][end]);
        if crate::function::integral::has_integral(&residual) {
            return refuse("`simulate` cannot impose a condition with an integral");
        }
        for call in field_calls(&residual) {
            let local =
                |(axis, x): (usize, &Expr)| *x == here[axis] || axis == coordinate && x.as_number() == Some(edge);
            if !call.arguments.iter().enumerate().all(local) {
                return refuse(&format!("`simulate` cannot read `{}` from another place", problem.fields[call.output]));
            }
            if system.input(&call).is_none() {
                let found = problem.text(&Expr::call(call));
                return refuse(&format!("`simulate` cannot impose a condition on `{found}`, which an equation gives"));
            }
        }
        let on_side = |expr: &Expr| {
            expr.rewrite(|part| match part.node() {
                Node::Var(Var::Normal(axis)) => Some((if *axis == coordinate { [-1.0, 1.0][end] } else { 0.0 }).into()),
                Node::Call(call) if call.function == FIELDS => {
                    Some(Expr::call(Call { arguments: here.clone(), ..call.clone() }))
                }
                _ => None,
            })
        };
        let (fields, filter) = (on_side(&residual), statement.filter.as_ref().map(on_side));
        let order = field_calls(&fields).iter().map(|call| call.order[coordinate]).max().unwrap_or(0);
        Ok(Condition { fields, given: 0.0.into(), statement: Some(statement), filter, order })
    }

    /// A derivative of a field across the side equals that of the fitted one, which is held after its last time.
    fn fitted(system: &System, field: usize, coordinate: usize, order: usize) -> Condition<'a> {
        let fields = (0..order).fold(system.problem.field(field), |u, _| u.derivative(Var::Coordinate(coordinate)));
        let time = Var::Coordinate(system.time);
        let held = Expr::binary(Binary::Min, Expr::var(time), system.bounds[system.time][1].into());
        let given = fields.substitute(|var| (var == time).then(|| held.clone()));
        Condition { fields, given, statement: None, filter: None, order: order as u8 }
    }
}

/// The highest derivative of a field along a space axis in the rates.
pub(super) fn order(system: &System, field: usize, axis: usize) -> u8 {
    let own = system.inputs.iter().filter(|input| system.states[input.state].field == field);
    own.map(|input| input.order[axis]).max().unwrap_or(0)
}

/// The end that takes the extra condition of an odd order: the upper one for u_t = -u_xxx, and for u_t = u_xxxxx.
fn odd_end(system: &System, field: usize, axis: usize, order: usize) -> usize {
    let top = system.inputs.iter().position(|input| input.state == field && usize::from(input.order[axis]) == order);
    let slope = top.map_or(0.0.into(), |top| system.rates[field].derivative(Var::Column(top)));
    let slope = system.in_fields(&slope);
    let centre = Points::new(system.bounds.iter().map(|[low, high]| vec![low.midpoint(*high)]).collect());
    let slope = Program::compile(&[slope], system.solution).evaluate(system.solution, system.index, &centre)[0][0];
    usize::from((slope < 0.0) == (order % 4 == 3))
}
