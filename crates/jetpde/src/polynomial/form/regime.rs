//! The equations that hold in one part of the domain: the degrees that suit them, and what is continuous between cells.

use jetpde_expr::{Expr, Var};
use pathfinding::matrix::Matrix;
use pathfinding::prelude::kuhn_munkres;

use super::rule::{Rule, Setting};
use crate::problem;
use crate::solution::legendre::total;

/// A statement that holds in a region.
pub(crate) struct Equation {
    pub residual: Expr,
    /// As in [`Statement`](crate::problem::Statement).
    pub fluxes: Vec<Expr>,
    pub smooth: Vec<u8>,
}

pub(crate) struct Regime {
    pub equations: Rule,
    /// How far below a cell's degree that of each field lies.
    pub field_drops: Vec<usize>,
    /// The same for the polynomials that each equation is tested against.
    pub test_drops: Vec<usize>,
    /// What is continuous across each axis, and last across a curved surface, where the coefficients do not jump.
    pub derivatives: Vec<Rule>,
    /// The same where they may.
    pub fluxes: Vec<Rule>,
}

/// The assignment of a column to each row that has the largest sum, if there is one that uses only the entries which are given.
pub(crate) fn assign(size: usize, entry: impl Fn(usize, usize) -> Option<i64>) -> Option<Vec<usize>> {
    const ABSENT: i64 = -1 << 40;
    let (_, columns) = kuhn_munkres(&Matrix::from_fn(size, size, |(row, column)| entry(row, column).unwrap_or(ABSENT)));
    columns.iter().enumerate().all(|(row, &column)| entry(row, column).is_some()).then_some(columns)
}

impl Regime {
    /// `None` unless each field can be given an equation of its own.
    pub fn new(setting: &Setting, fields: usize, equations: &[&Equation], has_jumps: bool) -> Option<Regime> {
        let rule = Rule::new(setting, &equations.iter().map(|own| own.residual.clone()).collect::<Vec<_>>());
        let (field_drops, test_drops) = drops(&rule, fields)?;
        let (coordinates, axes) = (setting.bounds().len(), &setting.axes);
        let normal = |across: usize| {
            let component = |coordinate| match axes.get(across) {
                Some(&own) => Expr::number(f64::from(own == coordinate)),
                None if axes.contains(&coordinate) => Expr::var(Var::Normal(coordinate)),
                None => Expr::number(0.0),
            };
            (0..coordinates).map(component).collect::<Vec<_>>()
        };
        let continuous = |with_fluxes| {
            (0..=axes.len())
                .map(|across| continuous(setting, &rule, equations, across, &normal(across), with_fluxes))
                .collect()
        };
        let (derivatives, fluxes) = (continuous(false), if has_jumps { continuous(true) } else { Vec::new() });
        Some(Regime { equations: rule, field_drops, test_drops, derivatives, fluxes })
    }
}

/// The weights of Douglis and Nirenberg, by Pryce's iteration: each equation is tested up to the lowest degree of its terms, and the
/// field that is assigned to it has just the degree for that. In a flow, the pressure comes out one degree below the velocity.
fn drops(rule: &Rule, fields: usize) -> Option<(Vec<usize>, Vec<usize>)> {
    if rule.rows() != fields {
        return None;
    }
    let mut orders = vec![vec![None; fields]; fields];
    for (row, input) in &rule.couplings {
        orders[*row][input.field] = orders[*row][input.field].max(Some(total(input.order)));
    }
    let assigned = assign(fields, |row, field| orders[row][field].map(|order| order as i64))?;
    let mut field_drops = vec![0; fields];
    loop {
        let lowest = |orders: &Vec<Option<usize>>| {
            orders.iter().zip(&field_drops).filter_map(|(order, drop)| Some((*order)? + drop)).max()
        };
        let test_drops: Vec<usize> = orders.iter().map(lowest).collect::<Option<_>>()?;
        let before = field_drops.clone();
        for (row, &field) in assigned.iter().enumerate() {
            field_drops[field] = test_drops[row] - orders[row][field]?;
        }
        if field_drops == before {
            return Some((field_drops, test_drops));
        }
    }
}

/// Each field's normal derivatives below its order `across` an axis, or across any; the fluxes may stand for the highest of those.
fn continuous(
    setting: &Setting,
    rule: &Rule,
    equations: &[&Equation],
    across: usize,
    normal: &[Expr],
    with_fluxes: bool,
) -> Rule {
    let along = |flux: &Expr| {
        flux.substitute(|var| if let Var::Normal(axis) = var { Some(normal[axis].clone()) } else { None })
    };
    let (mut quantities, mut orders) = (Vec::new(), vec![0; equations.len()]);
    for (row, equation) in equations.iter().enumerate() {
        let fluxes: Vec<Expr> = equation.fluxes.iter().filter(|_| with_fluxes).map(along).collect();
        let is_conserved = !fluxes.is_empty() && fluxes.iter().all(|flux| flux.as_number().is_none());
        for (_, input) in rule.couplings.iter().filter(|coupling| coupling.0 == row) {
            let order = if across < setting.axes.len() { input.order[across] } else { total(input.order) as u8 };
            let order = if is_conserved { order.min(equation.smooth[input.field]) } else { order };
            orders[input.field] = orders[input.field].max(order);
        }
        quantities.extend(fluxes.into_iter().filter(|_| is_conserved));
    }
    for (field, order) in orders.into_iter().enumerate() {
        let mut derivative = problem::field(field, vec![0; normal.len()]);
        for _ in 0..order {
            quantities.push(derivative.clone());
            derivative =
                normal.iter().enumerate().map(|(axis, n)| n * derivative.derivative(Var::Coordinate(axis))).sum();
        }
    }
    Rule::new(setting, &quantities)
}
