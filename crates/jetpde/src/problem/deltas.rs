//! The derivative of a jump, which is a delta function and not zero.
//!
//! Where fields are differentiated with it, as in `d(k*u_x, x)`, and the jump is a switch, the flux across it stands for the delta.
//! Where it is no switch, the jump is *loose*: polynomial patches make the flux a field of its own, and the other methods refuse it.
//! Any other such derivative is refused at once.

use jetpde_expr::{Enclosure, Expr, Node, Var};
use rand::{RngExt, SeedableRng};

use super::fault::{Checked, Fault, Span};
use super::scope::Scope;
use super::switches::{self, MAX_STEPS};
use super::{FunctionKind, Role, field_calls};
use crate::function::integral::INTEGRAL;
use crate::function::landmarks::{axes_of, edges, step_of};
use crate::random::Rng;

/// Pairs of random points between which a jump is sought.
const TRIALS: usize = 200;
/// A change of less than this share of the value is rounding, or the mismatch of rounded constants.
const CONTINUOUS: f64 = 1e-6;
/// A jump stays the same across a gap this many times wider. A steep but continuous change grows.
const WIDENING: f64 = 1e7;

/// Checks that `expr` can be differentiated along a coordinate, and notes a jump that the flux must carry.
pub(super) fn check(expr: &Expr, axis: usize, span: &Span, scope: &mut Scope) -> Checked<()> {
    let causes = jumps(expr, axis, scope);
    if causes.is_empty() {
        return Ok(());
    }
    scope.has_flux_jump = true;
    let (name, has_fields) = (&scope.coordinates[axis].name, !field_calls(expr).is_empty());
    let fault = if causes.iter().any(|cause| axes_of(cause).is_empty()) {
        Fault::new(span, "this differentiates a jump at a place that a field, an unknown or a table decides").help(
            "smooth the jump over a small width w: for `if(u < c, a, b)`, write `a + (b - a)*(1 + tanh((u - c)/w))/2`",
        )
    } else if !has_fields {
        Fault::new(span, "this differentiates a jump, which gives a delta function").help(format!(
            "move the jump into the flux, as in `d(u_{name} - if({name} > a, 1, 0), {name})`, or smooth it with `tanh`"
        ))
    } else if !switches::are_listed(expr, scope) {
        Fault::new(
            span,
            format!(
                "this differentiates over {MAX_STEPS} steps, or steps whose argument is not linear in one coordinate"
            ),
        )
        .help("use fewer steps, or read a table with `interpolation = \"linear\"`")
    } else {
        return Ok(());
    };
    let is_flux = scope.coordinates[axis].role == Role::Space
        && field_calls(expr).iter().any(|(_, call)| call.order.iter().any(|&n| n > 0));
    if is_flux {
        scope.loose_jump.get_or_insert(fault);
    } else if scope.is_strict {
        return Err(fault);
    }
    Ok(())
}

/// What decides the places at which `expr` jumps along a coordinate: step functions, and the arguments of tables.
fn jumps(expr: &Expr, axis: usize, scope: &Scope) -> Vec<Expr> {
    let varies = |part: &Expr| part.any(|node| *node == Node::Var(Var::Coordinate(axis)));
    let mut causes = Vec::new();
    expr.walk(|part| match part.node() {
        Node::Call(call) if call.function != INTEGRAL => {
            let function = call.function.checked_sub(1).and_then(|index| scope.functions.get(index));
            if let Some(FunctionKind::Table(table)) = function.map(|function| &function.kind) {
                let arguments = call.arguments.iter().enumerate();
                let jumping = arguments.filter(|(k, argument)| table.jumps(*k, call.order[*k]) && varies(argument));
                causes.extend(jumping.map(|(_, argument)| argument.clone()));
            }
        }
        _ => causes.extend(step_of(part).filter(|step| varies(step) && jumps_with(expr, step, &scope.bounds))),
    });
    causes
}

/// Whether `expr` jumps where `step` does. Fields, functions and unknowns may have any values.
fn jumps_with(expr: &Expr, step: &Expr, bounds: &[[f64; 2]]) -> bool {
    let mut atoms: Vec<Expr> = Vec::new();
    let [step, expr] = [step, expr].map(|expr| {
        expr.rewrite(|part| {
            let is_atom =
                matches!(part.node(), Node::Call(_) | Node::Var(Var::Unknown(_) | Var::Normal(_) | Var::Dummy(_)));
            let known = is_atom.then(|| atoms.iter().position(|atom| atom == part))?;
            atoms.extend(known.is_none().then(|| part.clone()));
            Some(Expr::var(Var::Coordinate(bounds.len() + known.unwrap_or(atoms.len() - 1))))
        })
    });
    let range = |axis: usize| bounds.get(axis).copied().unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
    let (moving, mut step_over) = (axes_of(&step), Enclosure::new(&step));
    let [least, most] = step_over.over(|var| if let Var::Coordinate(axis) = var { range(axis) } else { [0.0; 2] });
    let mut expr_over = Enclosure::new(&expr);
    let at = |enclosure: &mut Enclosure, x: &[f64]| {
        enclosure.over(|var| if let Var::Coordinate(axis) = var { [x[axis]; 2] } else { [0.0; 2] })[0]
    };

    let mut random = Rng::seed_from_u64(0);
    let mut draw = |axis: usize| match bounds.get(axis) {
        Some(&[low, high]) => random.random_range(low..high),
        None if moving.contains(&axis) => random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-2..12)),
        None => random.random_range(0.5..1.5),
    };
    // Along one coordinate the places are known, however close they are.
    let known = match moving[..] {
        [axis] if axis < bounds.len() => Some((axis, edges(&step, bounds[axis]))),
        _ => None,
    };
    let mut is_crossed = known.is_some();
    for trial in 0..if least < most { TRIALS } else { 0 } {
        let mut a: Vec<f64> = (0..bounds.len() + atoms.len()).map(&mut draw).collect();
        let mut b = a.clone();
        moving.iter().for_each(|&axis| b[axis] = draw(axis));
        if let Some((axis, places)) = &known {
            let Some(&place) = places.iter().cycle().nth(trial) else { break };
            let gap = 4.0 * f64::EPSILON * bounds[*axis][0].abs().max(bounds[*axis][1].abs());
            a[*axis] = place - gap;
            b[*axis] = place + gap;
        } else if !close_in(&mut a, &mut b, |x| at(&mut step_over, x)) {
            continue;
        }
        let beyond =
            |from: &[f64], to: &[f64]| from.iter().zip(to).map(|(a, b)| b + WIDENING * (b - a)).collect::<Vec<_>>();
        let [before, after, far_before, far_after] =
            [&a, &b, &beyond(&b, &a), &beyond(&a, &b)].map(|x| at(&mut expr_over, x));
        let change = (after - before).abs();
        is_crossed |= change.is_finite();
        if change > CONTINUOUS * (before.abs() + after.abs()) && 2.0 * change > (far_after - far_before).abs() {
            return true;
        }
    }
    // What may jump, in a place that was not found, is taken to.
    least < most && !is_crossed
}

/// Bisects until two points lie on the two sides of a change of `step`, within rounding. Returns whether it differs between them.
fn close_in(a: &mut Vec<f64>, b: &mut Vec<f64>, mut step: impl FnMut(&[f64]) -> f64) -> bool {
    let first = step(a);
    if first == step(b) {
        return false;
    }
    for _ in 0..100 {
        let middle: Vec<f64> = a.iter().zip(&*b).map(|(a, b)| a.midpoint(*b)).collect();
        if step(&middle) == first { *a = middle } else { *b = middle }
    }
    true
}
