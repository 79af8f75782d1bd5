//! What must be continuous across a switch, so that an equation holds no delta function there.
//!
//! Across a surface with normal n, `d(G, x)` holds the delta function [G]·n_x, where [G] is the jump of G. So in
//! Σ c·d(G, x) the flux Σ c·G·n_x must not jump. Where G holds derivatives in turn, the same goes for the flux.

use std::collections::HashMap;

use jetpde_expr::{Binary, Call, Expr, Node, Unary, Var};

use super::document::Text;
use super::fault::{Checked, clip};
use super::scope::{Scope, field};
use super::{FIELDS, Role, Statement, switches};
use crate::function::landmarks::step_of;

/// The `Call::function` of a derivative that is not carried out. Its output is the coordinate.
const DEFERRED: usize = usize::MAX;

/// `d(operand, x)` as written, where the operand holds a field.
pub(super) fn defer(operand: &Expr, axis: usize) -> Option<Expr> {
    let call = || Call { function: DEFERRED, output: axis, order: vec![0], arguments: vec![operand.clone()] };
    (!derivatives(operand).is_empty()).then(|| Expr::call(call()))
}

/// The expression with the derivatives that stayed as written carried out.
pub(super) fn carry_out(expr: &Expr) -> Expr {
    expr.rewrite(|part| match part.node() {
        Node::Call(call) if call.function == DEFERRED => {
            Some(call.arguments[0].derivative(Var::Coordinate(call.output)))
        }
        _ => None,
    })
}

/// Fills in `fluxes` and `smooth`, and `mixed` if a jump `is_loose`. `written` is a copy of `scope` from before it read the equations, `texts`.
pub(super) fn find(
    equations: &mut [Statement],
    texts: &[&Text],
    mut written: Scope,
    is_loose: bool,
    scope: &mut Scope,
) -> Checked<()> {
    written.defers = true;
    let mut forms = Vec::new();
    for (equation, text) in equations.iter_mut().zip(texts).filter(|(equation, _)| equation.fills_space()) {
        let syntax = text.parse(jetpde_expr::parse_statement)?;
        forms.push((Form::new(&(written.lower(text, &syntax.left)? - written.lower(text, &syntax.right)?)), equation));
    }
    let orders: Vec<_> = forms.iter().map(|(form, _)| form.orders(&form.residual, scope.fields.len())).collect();
    let (mut coefficients, mut fields) = (HashMap::new(), scope.fields.len());
    for ((form, equation), own) in forms.into_iter().zip(&orders) {
        // A field's highest derivative in the whole system counts as `d` of the one below, which may jump.
        let smooth = |(field, &(order, depth)): (usize, &(u8, u8))| {
            let leads = form.explicit && orders.iter().all(|other| other[field].0 <= order);
            order.saturating_sub(depth.max(leads.into()))
        };
        equation.smooth = own.iter().enumerate().map(smooth).collect();
        if form.explicit {
            equation.fluxes = form.fluxes(&equation.smooth, scope);
        }
        if is_loose {
            equation.mixed = form.mixed(fields, scope);
            fields += equation.mixed.len() - 1;
        }
        if form.operands.is_empty() && coefficient_jumps(&form.residual, equation, &mut coefficients, scope) {
            scope.warn(format!(
                "in `{}` the factor of the highest derivative jumps. It is solved as written, with a continuous \
                 gradient; for a continuous flux put the factor inside, as in `d(k*u_x, x) + d(k*u_y, y)`",
                clip(&equation.text, 80)
            ));
        }
    }
    Ok(())
}

/// Whether the factor of the highest derivative in space jumps, or differs from the one that an `earlier` equation
/// has in another part of the domain.
fn coefficient_jumps(residual: &Expr, equation: &Statement, earlier: &mut HashMap<Expr, f64>, scope: &Scope) -> bool {
    let in_space = |order: &[u8]| scope.space().into_iter().map(|axis| order[axis]).sum::<u8>();
    let all = derivatives(residual);
    let highest = all.iter().map(|(_, order)| in_space(order)).fold(2, u8::max);
    let is_partial = equation.place.inside.is_some() || equation.filter.is_some();
    all.into_iter().filter(|(_, order)| in_space(order) == highest).any(|(index, order)| {
        let derivative = field(index, order);
        let factor = residual.partial(&derivative);
        match factor.as_number() {
            Some(factor) => is_partial && *earlier.entry(derivative).or_insert(factor.abs()) != factor.abs(),
            None => switches::jumps_in_space(&factor, scope),
        }
    })
}

/// The field and the order, where this is a field or its derivative at the current point.
fn as_derivative(expr: &Expr) -> Option<(usize, Vec<u8>)> {
    let Node::Call(call) = expr.node() else { return None };
    (call.function == FIELDS && *expr == field(call.output, call.order.clone()))
        .then(|| (call.output, call.order.clone()))
}

fn derivatives(expr: &Expr) -> Vec<(usize, Vec<u8>)> {
    let mut found = Vec::new();
    expr.walk(|part: &Expr| found.extend(as_derivative(part)));
    found
}

/// An equation's residual, in which `Var::Argument(k)` stands for `d(G, x)` with the G and x of `operands[k]`.
struct Form {
    residual: Expr,
    operands: Vec<Operand>,
    /// Whether it has a `d` or a `laplace`. That of a bare field is carried out, and is not among the operands.
    explicit: bool,
}

struct Operand {
    inner: Expr,
    axis: usize,
    /// The derivative, carried out.
    expanded: Expr,
}

/// `factor*inner` times the components of the normal along `axes`.
struct Delta {
    factor: Expr,
    inner: Expr,
    axes: Vec<usize>,
}

impl Form {
    fn new(deferred: &Expr) -> Form {
        let mut form = Form { residual: deferred.clone(), operands: Vec::new(), explicit: false };
        form.residual = deferred.rewrite(|expr| {
            let Node::Call(Call { function: DEFERRED, output: axis, arguments, .. }) = expr.node() else { return None };
            let expanded = form.expand(&arguments[0]).derivative(Var::Coordinate(*axis));
            form.explicit = true;
            if as_derivative(&arguments[0]).is_some() {
                return Some(expanded);
            }
            form.operands.push(Operand { inner: arguments[0].clone(), axis: *axis, expanded });
            Some(Expr::var(Var::Argument(form.operands.len() - 1)))
        });
        form
    }

    fn expand(&self, expr: &Expr) -> Expr {
        expr.substitute(|var| if let Var::Argument(k) = var { Some(self.operands[k].expanded.clone()) } else { None })
    }

    /// The residual in which each operand that may jump in space is a new field, from `first` on; then each of those less its operand.
    fn mixed(&self, first: usize, scope: &Scope) -> Vec<Expr> {
        let (mut derivatives, mut definitions): (Vec<Expr>, _) = (Vec::new(), Vec::new());
        let written = |expr: &Expr, derivatives: &[Expr]| {
            expr.substitute(|var| if let Var::Argument(k) = var { Some(derivatives[k].clone()) } else { None })
        };
        for Operand { inner, axis, .. } in &self.operands {
            let (mut inner, mut may_jump) = (written(inner, &derivatives), false);
            inner.walk(|part| {
                may_jump |=
                    step_of(part).is_some() || matches!(part.node(), Node::Call(call) if call.function != FIELDS)
            });
            if may_jump && scope.coordinates[*axis].role == Role::Space {
                let flux = field(first + definitions.len(), vec![0; scope.coordinates.len()]);
                definitions.push(&flux - std::mem::replace(&mut inner, flux.clone()));
            }
            derivatives.push(inner.derivative(Var::Coordinate(*axis)));
        }
        [vec![written(&self.residual, &derivatives)], definitions].concat()
    }

    /// The outermost written derivatives in `expr`, each with what stands for it.
    fn outermost(&self, expr: &Expr) -> Vec<(Expr, &Operand)> {
        let mut found = Vec::new();
        expr.walk(|part: &Expr| {
            if let Node::Var(Var::Argument(k)) = part.node() {
                found.push((part.clone(), &self.operands[*k]));
            }
        });
        found
    }

    /// For each field, the order of its highest derivative in `expr`, and how many written `d`s are around that.
    fn orders(&self, expr: &Expr, fields: usize) -> Vec<(u8, u8)> {
        let mut orders = vec![(0, 0); fields];
        let (mut layer, mut depth) = (vec![expr], 0u8);
        while !layer.is_empty() {
            for (index, order) in layer.iter().flat_map(|expr| derivatives(expr)) {
                orders[index] = orders[index].max((order.iter().sum::<u8>().saturating_add(depth), depth));
            }
            layer = layer.iter().flat_map(|expr| self.outermost(expr)).map(|(_, operand)| &operand.inner).collect();
            let mut seen = std::collections::HashSet::new();
            layer.retain(|expr| seen.insert(*expr));
            depth = depth.saturating_add(1);
        }
        orders
    }

    /// The flux, then the flux of the flux, and so on down to the derivatives that are `smooth`.
    fn fluxes(&self, smooth: &[u8], scope: &Scope) -> Vec<Expr> {
        let mut terms = vec![Delta { factor: Expr::number(1.0), inner: self.residual.clone(), axes: Vec::new() }];
        let mut fluxes = Vec::new();
        loop {
            terms = merged(terms.iter().flat_map(|term| self.jumps(term, smooth)));
            if terms.is_empty() {
                return fluxes;
            }
            // The order is independent of how the equation is arranged: highest derivatives first, space before time.
            terms.sort_by_cached_key(|term| {
                let order = self.orders(&term.inner, smooth.len()).into_iter().max();
                let is_space = term.axes.iter().all(|&axis| scope.coordinates[axis].role == Role::Space);
                (!is_space, std::cmp::Reverse(order.map(|(order, _)| order)), term.axes.clone())
            });
            let unit = unit(&terms);
            let product = |term: &Delta| {
                let normals = term.axes.iter().map(|&axis| Expr::var(Var::Normal(axis)));
                normals.fold(Product::of(&(&term.factor / &unit)).expr() * &term.inner, |a, b| a * b)
            };
            fluxes.push(self.expand(&terms.iter().map(product).sum()));
        }
    }

    /// The strengths of the delta functions in a term.
    fn jumps(&self, term: &Delta, smooth: &[u8]) -> Vec<Delta> {
        let mut parts: Vec<_> =
            self.outermost(&term.inner).into_iter().map(|(at, d)| (at, 1.0, d.inner.clone(), d.axis)).collect();
        for (index, order) in derivatives(&term.inner) {
            let total: u8 = order.iter().sum();
            // A mixed derivative is shared evenly among its directions.
            for axis in (0..order.len()).filter(|&axis| order[axis] > 0 && total > smooth[index]) {
                let mut lower = order.clone();
                lower[axis] -= 1;
                let share = f64::from(order[axis]) / f64::from(total);
                parts.push((field(index, order.clone()), share, field(index, lower), axis));
            }
        }
        let jump = |(derivative, share, inner, axis): (Expr, f64, Expr, usize)| {
            let mut axes = [&term.axes[..], &[axis]].concat();
            axes.sort_unstable();
            // A sign belongs to the factor, so that `d(-k*u_x, x)` has the flux of `-d(k*u_x, x)`.
            let (sign, inner) =
                if Product::of(&inner).number < 0.0 { (-1.0, Product::of(&-inner).expr()) } else { (1.0, inner) };
            Delta { factor: sign * share * &term.factor * term.inner.partial(&derivative), inner, axes }
        };
        parts.into_iter().map(jump).collect()
    }
}

/// Adds up the terms that differ only in their factors.
fn merged(terms: impl Iterator<Item = Delta>) -> Vec<Delta> {
    let mut merged: Vec<Delta> = Vec::new();
    for term in terms {
        match merged.iter_mut().find(|other| other.inner == term.inner && other.axes == term.axes) {
            Some(other) => other.factor = &other.factor + term.factor,
            None => merged.push(term),
        }
    }
    merged.retain(|term| term.factor.as_number() != Some(0.0));
    merged
}

/// The first factor. Where an `if` switches that term off, it is the next one.
fn unit(terms: &[Delta]) -> Expr {
    let is_zero = |expr: &Expr| expr.as_number() == Some(0.0);
    terms.iter().rev().fold(Expr::number(1.0), |next, Delta { factor, .. }| {
        let may_vanish = factor.any(|node| matches!(node, Node::If(_, a, b) if is_zero(a) || is_zero(b)));
        if may_vanish { Expr::choose(factor.clone(), factor.clone(), next) } else { factor.clone() }
    })
}

/// A number times powers of expressions, in which equal factors cancel.
struct Product {
    number: f64,
    powers: Vec<(Expr, i32)>,
}

impl Product {
    fn of(expr: &Expr) -> Product {
        let (mut powers, mut numbers) = (Vec::<(Expr, i32)>::new(), [1.0, 1.0]);
        let mut pending = vec![(expr, 1)];
        while let Some((expr, power)) = pending.pop() {
            match expr.node() {
                Node::Number(number) => numbers[usize::from(power < 0)] *= number,
                Node::Unary(Unary::Neg, a) => {
                    numbers[0] = -numbers[0];
                    pending.push((a, power));
                }
                Node::Binary(Binary::Mul, a, b) => pending.extend([(b, power), (a, power)]),
                Node::Binary(Binary::Div, a, b) => pending.extend([(b, -power), (a, power)]),
                _ => match powers.iter_mut().find(|(base, _)| base == expr) {
                    Some((_, total)) => *total += power,
                    None => powers.push((expr.clone(), power)),
                },
            }
        }
        Product { number: numbers[0] / numbers[1], powers }
    }

    fn expr(&self) -> Expr {
        self.powers.iter().fold(Expr::number(self.number), |product, (base, power)| match *power {
            power @ 0.. => product * base.powi(power),
            power => product / base.powi(-power),
        })
    }
}
