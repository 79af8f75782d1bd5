//! A problem's equations as a system of first order in time, whatever the grid.

use jetpde_expr::{Call, Expr, Node, Var};

use crate::error::{Error, Result};
use crate::problem::{Experiment, FIELDS, Place, Problem, Role, Statement};
use crate::solution::{Callee, Solution};

/// The advice on whatever cannot be stepped.
const USE_SOLVE: &str = "`jetpde solve` has no such limit";

/// y' = rates(t, x, inputs), where y holds each field and its time derivatives below the highest.
pub(super) struct System<'a> {
    pub problem: &'a Problem,
    /// The values of the numbers and functions.
    pub solution: &'a Solution,
    /// That of the experiment.
    pub index: usize,
    /// The range of each coordinate.
    pub bounds: &'a [[f64; 2]],
    /// The index of the time coordinate.
    pub time: usize,
    /// When the stepping starts.
    pub start: f64,
    /// Those of the space coordinates.
    pub space: Vec<usize>,
    /// The fields come first, in their order.
    pub states: Vec<State>,
    /// The time derivative of each state.
    pub rates: Vec<Expr>,
    /// What `Var::Column` stands for in the rates.
    pub inputs: Vec<Input>,
    /// Each argument of each call in the rates of a learned law, or of a table that the fields steer.
    pub arguments: Vec<Argument>,
    /// The inputs that would grow without bound in a shock.
    pub slopes: Vec<usize>,
    /// Terms c·∂y' that stand beside y' on the left, as in u_t - u_xxt.
    pub inertia: Vec<(Input, f64)>,
    /// The numbers that stay unknown. In its expressions, `Var::Unknown(k)` is the k-th of these.
    pub varied: Vec<usize>,
}

/// Calls of the fields, each with a coefficient.
type Terms = Vec<(Call, f64)>;

/// A field, differentiated `order` times by time.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct State {
    pub field: usize,
    pub order: u8,
}

/// A state, differentiated along each space coordinate.
#[derive(Clone, PartialEq)]
pub(super) struct Input {
    pub state: usize,
    pub order: Vec<u8>,
}

/// What the problem's function `function` gets as its argument `index`.
#[derive(PartialEq)]
pub(super) struct Argument {
    pub function: usize,
    pub index: usize,
    pub value: Expr,
}

impl<'a> System<'a> {
    /// Only the states of an experiment. A field that has no derivative by time has none.
    pub fn without_rates(
        problem: &'a Problem,
        solution: &'a Solution,
        index: usize,
        time: usize,
    ) -> Result<System<'a>> {
        let Experiment { bounds, equations, .. } = &problem.experiments[index];
        let mut orders = vec![0; problem.fields.len()];
        for call in equations.iter().flat_map(|equation| field_calls(&equation.residual())) {
            orders[call.output] = call.order[time].max(orders[call.output]);
        }
        let highest = orders.iter().copied().max().filter(|&order| order > 0);
        let message = "no field has a time derivative, so there is nothing to step";
        let highest = highest.ok_or_else(|| refusal(problem, equations.first(), message))?;
        let all = (0..highest).flat_map(|order| (0..orders.len()).map(move |field| State { field, order }));
        Ok(System {
            problem,
            solution,
            index,
            bounds,
            time,
            start: bounds[time][0],
            space: (0..bounds.len()).filter(|&axis| axis != time).collect(),
            states: all.filter(|state| state.order < orders[state.field]).collect(),
            rates: Vec::new(),
            inputs: Vec::new(),
            arguments: Vec::new(),
            slopes: Vec::new(),
            inertia: Vec::new(),
            varied: Vec::new(),
        })
    }

    /// Reads the equations of an experiment, with any coordinate as time.
    pub fn along(problem: &'a Problem, solution: &'a Solution, index: usize, time: usize) -> Result<System<'a>> {
        System::varying(problem, solution, index, time, Vec::new())
    }

    /// The same, with some numbers left open.
    pub fn varying(
        problem: &'a Problem,
        solution: &'a Solution,
        index: usize,
        time: usize,
        varied: Vec<usize>,
    ) -> Result<System<'a>> {
        let Experiment { shape, equations, has_flux_jump, .. } = &problem.experiments[index];
        if shape.is_some() {
            return Err(Error::Input("a grid needs a box, but this domain has a shape".into()));
        } else if *has_flux_jump {
            let equation = equations.iter().find(|equation| !equation.fluxes.is_empty());
            return Err(refusal(
                problem,
                equation,
                "a grid cannot keep a flux continuous across a jump inside `d` or `laplace`",
            ));
        }
        let mut system = System { varied, ..System::without_rates(problem, solution, index, time)? };
        let residuals: Vec<Expr> = equations.iter().map(|equation| system.residual(equation)).collect();
        let highest = system.highest(&residuals)?;
        let (solved, beside) = system.solve_for(&highest, &residuals)?;

        for State { field, order } in system.states.clone() {
            let next = State { field, order: order + 1 };
            let rate = if next == highest[field] { solved[field].clone() } else { system.expr(next) };
            system.add_rate(&rate);
        }
        for (mut call, coefficient) in beside {
            call.order[time] -= 1;
            system.inertia.extend(system.input(&call).map(|input| (input, coefficient)));
        }
        let inviscid = problem.inviscid(system.experiment());
        let is_slope = |input: &Input| {
            let axes = system.space.iter().zip(&input.order).filter(|(_, order)| **order == 1);
            axes.into_iter().any(|(&axis, _)| inviscid.contains(&(system.states[input.state].field, axis)))
        };
        system.slopes = (0..system.inputs.len()).filter(|&k| is_slope(&system.inputs[k])).collect();
        Ok(system)
    }

    pub fn experiment(&self) -> &'a Experiment {
        &self.problem.experiments[self.index]
    }

    /// Whether there are fitted fields, which stand in for conditions that the problem lacks.
    pub fn is_fitted(&self) -> bool {
        self.solution.patch_count() > 0
    }

    /// What a run notes the range of: the arguments, then the slopes.
    pub fn tracked(&self) -> Vec<Expr> {
        let slopes = self.slopes.iter().map(|&input| Expr::var(Var::Column(input)));
        self.arguments.iter().map(|argument| argument.value.clone()).chain(slopes).collect()
    }

    pub fn name(&self, axis: usize) -> &str {
        &self.problem.coordinates[axis].name
    }

    /// Whether a learned law drives the system.
    pub fn is_learned(&self) -> bool {
        self.arguments.iter().any(|argument| self.solution.law(argument.function).is_some())
    }

    /// Whether a formula that a fit found drives it.
    pub fn has_formula(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(self.solution.callees[argument.function], Callee::Formula(_)))
    }

    /// What a warning says of a law whose growth rate rises with the wavenumber.
    pub fn instability(&self) -> &'static str {
        match self.is_learned() {
            true => "the learned law makes short waves grow without bound",
            false => "the formula is ill-posed as written: it makes short waves grow without bound",
        }
    }

    /// The weights of all calls of learned laws.
    pub fn weights(&self) -> usize {
        let calls = self.arguments.iter().filter(|argument| argument.index == 0);
        calls.filter_map(|call| self.solution.law(call.function)).map(|law| law.weights.len()).sum()
    }

    pub fn is_periodic(&self, axis: usize) -> bool {
        self.problem.coordinates[axis].periodic
    }

    /// The sides of the box on which a condition holds: a coordinate, and 0 for its lower end or 1 for its upper.
    pub fn sides(&self, condition: &Statement) -> Vec<(usize, usize)> {
        let (place, calls) = (&condition.place, field_calls(&self.residual(condition)));
        let holds = |&(axis, end): &(usize, usize)| {
            let edge = self.bounds[axis][end];
            // As in `u(x = 0) = 1`.
            let called =
                || !calls.is_empty() && calls.iter().all(|call| call.arguments[axis].as_number() == Some(edge));
            place.fixed == [(axis, edge)] || place.fixed.is_empty() && (place.boundary || called())
        };
        let bounded = self.space.iter().filter(|&&axis| !self.is_periodic(axis) && place.name.is_none());
        bounded.flat_map(|&axis| [(axis, 0), (axis, 1)]).filter(holds).collect()
    }

    /// The pairs of a state and an input on which its rate depends; and the slope of each, then what is [tracked](System::tracked).
    pub fn survey(&self) -> (Vec<(usize, usize)>, Vec<Expr>) {
        let mut pairs = Vec::new();
        for (state, rate) in self.rates.iter().enumerate() {
            rate.walk(|part| {
                pairs.extend(if let Node::Var(Var::Column(input)) = part.node() { Some((state, *input)) } else { None })
            });
        }
        pairs.sort_unstable();
        let slopes =
            pairs.into_iter().map(|(state, input)| ((state, input), self.rates[state].derivative(Var::Column(input))));
        let (couplings, mut survey): (Vec<_>, Vec<_>) = slopes.filter(|(_, s)| s.as_number() != Some(0.0)).unzip();
        survey.extend(self.tracked());
        (couplings, survey)
    }

    /// An input as a call of the fields.
    pub fn call(&self, input: &Input) -> Expr {
        let axes = self.space.iter().zip(&input.order).flat_map(|(&axis, &n)| std::iter::repeat_n(axis, n.into()));
        axes.fold(self.expr(self.states[input.state]), |expr, axis| expr.derivative(Var::Coordinate(axis)))
    }

    /// A state as a call of the fields.
    pub fn expr(&self, state: State) -> Expr {
        (0..state.order).fold(self.problem.field(state.field), |expr, _| expr.derivative(Var::Coordinate(self.time)))
    }

    /// The state that a call of the fields differentiates in space, if it is one.
    pub fn input(&self, call: &Call) -> Option<Input> {
        let state = State { field: call.output, order: call.order[self.time] };
        let order = self.space.iter().map(|&axis| call.order[axis]).collect();
        Some(Input { state: self.states.iter().position(|&known| known == state)?, order })
    }

    /// left - right, with the values of the unknown numbers.
    pub fn residual(&self, statement: &Statement) -> Expr {
        self.with_numbers(&statement.residual())
    }

    /// An expression with the values of the numbers that are not varied.
    pub fn with_numbers(&self, expr: &Expr) -> Expr {
        expr.substitute(|var| {
            let Var::Unknown(number) = var else { return None };
            let place = self.varied.iter().position(|&own| own == number);
            Some(place.map_or(self.solution.numbers[number].into(), |place| Expr::var(Var::Unknown(place))))
        })
    }

    /// What an expression in the inputs is in the fields.
    pub fn in_fields(&self, expr: &Expr) -> Expr {
        expr.substitute(|var| if let Var::Column(k) = var { Some(self.call(&self.inputs[k])) } else { None })
    }

    /// The highest time derivative of each field.
    fn highest(&self, residuals: &[Expr]) -> Result<Vec<State>> {
        let problem = self.problem;
        let equations = &self.experiment().equations;
        let mut highest: Vec<State> = (0..problem.fields.len()).map(|field| State { field, order: 0 }).collect();
        for (equation, residual) in equations.iter().zip(residuals) {
            if equation.place != Place::default() || equation.filter.is_some() {
                let help = "join the pieces with `if(test, a, b)`, or use `jetpde solve`";
                return Err(problem.error(
                    equation.span.clone(),
                    "`simulate` needs equations that hold everywhere",
                    Some(help),
                ));
            }
            if crate::function::integral::has_integral(residual) {
                return Err(refusal(problem, Some(equation), "`simulate` cannot step an equation with an integral"));
            }
            for call in field_calls(residual) {
                if !call.arguments.iter().enumerate().all(|(axis, x)| *x == Expr::var(Var::Coordinate(axis))) {
                    let message =
                        format!("`simulate` cannot read `{}` from another place", problem.fields[call.output]);
                    return Err(refusal(problem, Some(equation), &message));
                }
                highest[call.output].order = highest[call.output].order.max(call.order[self.time]);
            }
        }
        if let Some(State { field, .. }) = highest.iter().find(|top| top.order == 0) {
            let uses = residuals.iter().rposition(|r| field_calls(r).iter().any(|call| call.output == *field));
            let message = format!("`{}` has no time derivative, so `simulate` cannot step it", problem.fields[*field]);
            return Err(refusal(problem, equations.get(uses.unwrap_or(0)), &message));
        }
        if equations.len() != highest.len() {
            let (fields, count) = (highest.len(), equations.len());
            let message = format!("`simulate` needs one equation for each field, not {count} for {fields}");
            return Err(refusal(problem, equations.last(), &message));
        }
        Ok(highest)
    }

    /// Solves the equations for the highest time derivatives, by Gauss-Jordan elimination on expressions. Their
    /// derivatives in space stay beside them, and come second, with their coefficients.
    fn solve_for(&self, highest: &[State], residuals: &[Expr]) -> Result<(Vec<Expr>, Terms)> {
        let (problem, zero) = (self.problem, Expr::number(0.0));
        let equations = &self.experiment().equations;
        let mut tops: Vec<Expr> = highest.iter().map(|&top| self.expr(top)).collect();
        for call in residuals.iter().flat_map(field_calls) {
            if call.order[self.time] == highest[call.output].order {
                intern(&mut tops, Expr::call(call));
            }
        }
        let top_in = |expr: &Expr| {
            let mut calls = field_calls(expr).into_iter();
            calls.find(|call| call.order[self.time] == highest[call.output].order)
        };
        // Each row holds the coefficients of the highest derivatives, then the right side.
        let mut rows: Vec<(&Statement, Vec<Expr>)> = Vec::new();
        for (equation, residual) in equations.iter().zip(residuals) {
            let rest = residual.rewrite(|expr| tops.contains(expr).then(|| zero.clone()));
            let own = field_calls(residual).into_iter().map(Expr::call).collect::<Vec<_>>();
            let coefficient = |top: &Expr| if own.contains(top) { residual.partial(top) } else { zero.clone() };
            let row: Vec<Expr> = tops.iter().map(coefficient).chain([-rest]).collect();
            if let Some(call) = row.iter().filter(|entry| **entry != zero).find_map(top_in) {
                let top = problem.text(&Expr::call(call));
                let message = format!("`simulate` cannot solve for `{top}`: the equation is not linear in it");
                return Err(refusal(problem, Some(equation), &message));
            }
            rows.push((equation, row));
        }
        for column in 0..highest.len() {
            // A number is the safer pivot, as an expression may vanish somewhere.
            let merit = |row: &usize| rows[*row].1[column].as_number().map_or(f64::MIN_POSITIVE, f64::abs);
            let best = (column..rows.len()).rev().max_by(|a, b| merit(a).total_cmp(&merit(b)));
            let Some(best) = best.filter(|row| merit(row) > 0.0) else {
                let message = format!("the equations cannot be solved for `{}`", problem.text(&tops[column]));
                return Err(refusal(problem, Some(rows[column].0), &message));
            };
            rows.swap(column, best);
            let pivot: Vec<Expr> = rows[column]
                .1
                .iter()
                .map(|entry| if *entry == zero { zero.clone() } else { entry / &rows[column].1[column] })
                .collect();
            for (_, row) in rows.iter_mut().filter(|(_, row)| row[column] != zero) {
                *row = row.iter().zip(&pivot).map(|(entry, pivot)| entry - &row[column] * pivot).collect();
            }
            rows[column].1 = pivot;
        }
        let mut beside = Vec::new();
        for (field, (equation, row)) in rows.iter().enumerate() {
            for (top, entry) in tops.iter().zip(row).skip(highest.len()).filter(|(_, entry)| **entry != zero) {
                let call = field_calls(top).remove(0);
                let Some(coefficient) = entry.as_number().filter(|_| call.output == field) else {
                    let (own, found) = (problem.text(&tops[field]), problem.text(top));
                    let message = format!(
                        "`simulate` cannot solve for `{own}`: `{found}` must be of the same field, with a constant coefficient"
                    );
                    return Err(refusal(problem, Some(equation), &message));
                };
                beside.push((call, coefficient));
            }
        }
        Ok((rows.iter().map(|(_, row)| row[tops.len()].clone()).collect(), beside))
    }

    /// Adds the rate of the next state, with a column in place of each call of the fields.
    fn add_rate(&mut self, rate: &Expr) {
        let is_input = |node: &Node| matches!(node, Node::Var(Var::Column(_)));
        let rate = rate.rewrite(|expr| match expr.node() {
            Node::Call(call) if call.function == FIELDS => {
                let input = self.input(call).expect("the highest time derivatives are eliminated");
                Some(Expr::var(Var::Column(intern(&mut self.inputs, input))))
            }
            Node::Call(call) if self.solution.law(call.function - 1).is_some() || expr.any(is_input) => {
                for (index, value) in call.arguments.iter().cloned().enumerate() {
                    intern(&mut self.arguments, Argument { function: call.function - 1, index, value });
                }
                None
            }
            _ => None,
        });
        self.rates.push(rate);
    }
}

/// Refuses a problem whose statements use an unknown.
pub(super) fn require_known(problem: &Problem, index: usize) -> Result<()> {
    let experiment = problem.experiment(index)?;
    for statement in experiment.equations.iter().chain(&experiment.conditions) {
        if let Some(name) = unknown_in(problem, &(&statement.left - &statement.right)) {
            let message = format!("`{name}` is unknown, and `simulate` fits nothing");
            let help = "fit it with `jetpde solve`, then simulate the model that it writes";
            return Err(problem.error(statement.span.clone(), &message, Some(help)));
        }
    }
    Ok(())
}

fn unknown_in<'a>(problem: &'a Problem, expr: &Expr) -> Option<&'a str> {
    let mut name = None;
    expr.walk(|expr| match expr.node() {
        Node::Var(Var::Unknown(index)) => name = Some(&problem.numbers[*index].name),
        Node::Call(call) if problem.function(call).is_some_and(|function| function.kind.is_unknown()) => {
            name = Some(&problem.functions[call.function - 1].name);
        }
        _ => {}
    });
    name.map(String::as_str)
}

pub(super) fn time_axis(problem: &Problem) -> Result<usize> {
    let refuse = |message: &str| Err(refusal(problem, problem.experiments[0].equations.first(), message));
    let Some(time) = problem.time() else {
        return refuse("the problem has no time coordinate, so `simulate` has nothing to step");
    };
    for coordinate in &problem.coordinates {
        let name = &coordinate.name;
        match coordinate.role {
            Role::Time if coordinate.periodic => return refuse(&format!("`simulate` cannot make `{name}` periodic")),
            Role::Parameter => return refuse(&format!("`simulate` needs one value of `{name}`, not a range")),
            _ => {}
        }
    }
    Ok(time)
}

/// An error that points at a statement and suggests `solve`.
pub(super) fn refusal(problem: &Problem, statement: Option<&Statement>, message: &str) -> Error {
    problem.error(statement.map_or(0..0, |statement| statement.span.clone()), message, Some(USE_SOLVE))
}

/// The distinct calls of the fields.
pub(super) fn field_calls(expr: &Expr) -> Vec<Call> {
    crate::problem::field_calls(expr).into_iter().map(|(_, call)| call).collect()
}

/// The index of `item`, which is added if it is new.
pub(super) fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
