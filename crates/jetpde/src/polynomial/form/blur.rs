//! Steps at places that the fields decide, spread over the spacing of the nodes.
//!
//! A node would otherwise switch back and forth for ever, and Newton's method would not see that the step moves with the fields.

use jetpde_expr::{Binary, Expr, Node, Unary, Var};

use crate::problem::field_calls;

/// It keeps a step finite where its argument is flat.
const TINY: f64 = 1e-100;

/// `Var::Argument` stands for the spacing along an axis.
pub(super) fn is_blurred(expr: &Expr) -> bool {
    expr.any(|node| matches!(node, Node::Var(Var::Argument(_))))
}

/// sign(g) becomes a cubic that goes from -1 to 1 within one spacing to each side, and comparisons and choices likewise.
pub(super) fn blur(expr: &Expr, axes: &[usize]) -> Expr {
    let sign = |level: &Expr| {
        let calls = field_calls(level);
        let is_plain = !calls.is_empty() && calls.iter().all(|(_, call)| call.order.iter().all(|&n| n == 0));
        let rise =
            |(axis, &own): (usize, &usize)| Expr::var(Var::Argument(axis)) * level.derivative(Var::Coordinate(own));
        let width = Expr::unary(Unary::Sqrt, axes.iter().enumerate().map(|own| rise(own).powi(2)).sum::<Expr>() + TINY);
        let z =
            Expr::binary(Binary::Min, Expr::binary(Binary::Max, level / width, Expr::number(-1.0)), Expr::number(1.0));
        is_plain.then(|| 0.5 * &z * (3.0 - z.powi(2)))
    };
    expr.rewrite(|part| match part.node() {
        Node::Unary(Unary::Sign, level) => sign(level),
        Node::Binary(Binary::Less | Binary::LessEqual, a, b) => Some(0.5 + 0.5 * sign(&(b - a))?),
        Node::If(test, then, otherwise) if is_blurred(test) => Some(test * then + (1.0 - test) * otherwise),
        _ => None,
    })
}
