//! Equations and conditions: their two sides, their place and their filter.

use jetpde_expr::{Ast, Expr, Var};

use super::document::Text;
use super::fault::{Checked, Fault};
use super::place::has_sides;
use super::scope::{Scope, constant, has_normal, is_known};
use super::{Place, Statement, domain, place};

pub(super) fn read(text: &Text, scope: &mut Scope) -> Checked<Statement> {
    let syntax = text.parse(jetpde_expr::parse_statement)?;
    let place = place(text, &syntax.place, scope)?;
    let (left, right) = (part(text, &syntax.left, &place, scope)?, part(text, &syntax.right, &place, scope)?);
    if !scope.is_fitted(&left) && !scope.is_fitted(&right) {
        return Err(text.fault("there is no field or unknown in this statement").help("a constant goes in [define]"));
    }
    if left == right {
        return Err(text.fault("both sides are the same, so this says nothing").help("correct it, or remove it"));
    }
    let filter = syntax.filter.map(|ast| filter(text, &ast, &place, scope)).transpose()?;
    let (fluxes, smooth) = (Vec::new(), vec![0; scope.fields.len()]);
    Ok(Statement {
        text: text.value.trim().into(),
        span: text.inside(),
        left,
        right,
        place,
        filter,
        fluxes,
        smooth,
        mixed: Vec::new(),
    })
}

fn place(text: &Text, place: &jetpde_expr::Place, scope: &mut Scope) -> Checked<Place> {
    use jetpde_expr::Place::{At, Everywhere, In, On};
    match place {
        Everywhere => Ok(Place::default()),
        At(values) => {
            let mut fixed = Vec::new();
            for (name, ast) in values {
                let index = domain::coordinate(scope, name).map_err(|fault| text.place(fault))?;
                let value = constant(&scope.lower(text, ast)?, &text.locate(&ast.span))?;
                fixed.push((index, domain::fix(scope, index, value, &text.locate(&(name.span.start..ast.span.end)))?));
            }
            let span = values.first().zip(values.last()).map_or(0..0, |(a, b)| a.0.span.start..b.1.span.end);
            place::at(fixed, &text.locate(&span), scope)
        }
        On(name) => place::on(name, scope).map_err(|fault| text.place(fault)),
        In(name) => place::inside(name, scope).map_err(|fault| text.place(fault)),
    }
}

/// An expression with the components of the normal that the place determines put in.
fn part(text: &Text, ast: &Ast, place: &Place, scope: &mut Scope) -> Checked<Expr> {
    let expr = scope.lower(text, ast)?;
    if !has_normal(&expr) {
        return Ok(expr);
    }
    let outward = |&(index, value): &(usize, f64)| {
        let end = scope.bounds[index].iter().position(|&end| end == value)?;
        has_sides(&scope.coordinates[index]).then_some((index, [-1.0, 1.0][end]))
    };
    let fault = |message| Fault::new(&text.locate(&ast.span), message);
    let side = match place.fixed.iter().filter_map(outward).collect::<Vec<_>>()[..] {
        [] if place.boundary => None,
        [side] => Some(side),
        [] => {
            return Err(fault("this uses the normal, but its place is not on the boundary")
                .help("`dn` and `n_x` need `on boundary`, `on` a shape, or `at` an end of a coordinate in space"));
        }
        _ => {
            return Err(
                fault("this uses the normal, but a corner has none").help("write out the derivative, such as `-u_x`")
            );
        }
    };
    Ok(expr.substitute(|var| match (var, side) {
        (Var::Normal(index), Some((axis, sign))) => Some(Expr::number(if index == axis { sign } else { 0.0 })),
        (Var::Normal(index), None) if scope.coordinates[index].periodic => Some(Expr::number(0.0)),
        _ => None,
    }))
}

fn filter(text: &Text, ast: &Ast, place: &Place, scope: &mut Scope) -> Checked<Expr> {
    let (filter, span) = (part(text, ast, place, scope)?, text.locate(&ast.span));
    if !is_known(&filter) {
        return Err(Fault::new(&span, "`where` may use only coordinates, constants and the normal")
            .help("to switch on a field or an unknown, write `if(u > 0, a, b)` in the statement"));
    }
    let held = |var| place.fixed.iter().find(|(index, _)| var == Var::Coordinate(*index)).map(|f| Expr::number(f.1));
    if filter.substitute(held).as_number() == Some(0.0) {
        return Err(Fault::new(&span, "this place holds no points: the condition is never true there")
            .help("correct the condition, or remove the statement"));
    }
    Ok(filter)
}
