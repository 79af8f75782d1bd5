//! What an expression must satisfy once its definitions and derivatives are written out.

use std::collections::HashMap;

use jetpde_expr::{Binary, Expr, Node};

use super::fault::{Checked, Fault, Span};

/// The total order of a derivative.
pub(super) const MAX_ORDER: usize = 16;
/// Operations and operands, with repeats.
const MAX_SIZE: usize = 1_000_000;
const MAX_DEPTH: usize = 1000;

pub(super) fn order_fault(span: &Span) -> Fault {
    Fault::new(span, format!("this derivative's order is above the limit of {MAX_ORDER}"))
        .help("name a lower derivative as a field of its own")
}

pub(super) fn check(expr: &Expr, span: &Span) -> Checked<()> {
    let mut extents: HashMap<Expr, (usize, usize)> = HashMap::new();
    let (mut finite, mut order) = (true, 0);
    expr.walk(|part: &Expr| {
        match part.node() {
            Node::Number(number) => finite &= number.is_finite(),
            Node::Binary(Binary::Div, _, divisor) => finite &= divisor.as_number() != Some(0.0),
            Node::Call(call) => order = call.order.iter().map(|&count| usize::from(count)).sum::<usize>().max(order),
            _ => {}
        }
        let extent = part
            .node()
            .children()
            .map(|child| extents[child])
            .fold((1usize, 1), |(size, depth), child| (size.saturating_add(child.0), depth.max(child.1 + 1)));
        extents.insert(part.clone(), extent);
    });
    let (size, depth) = extents[expr];
    if !finite {
        Err(Fault::new(span, "this holds a constant that is not a finite number")
            .help("look for a division by zero, an overflow, or a root or logarithm of a negative number"))
    } else if order > MAX_ORDER {
        Err(order_fault(span))
    } else if depth > MAX_DEPTH {
        Err(Fault::new(span, format!("written out, this is nested too deeply: the limit is {MAX_DEPTH} levels"))
            .help("shorten the chain of definitions, or group the terms of a long sum with brackets"))
    } else if size > MAX_SIZE {
        Err(Fault::new(span, format!("written out, this is too large: the limit is {MAX_SIZE} operations"))
            .help("name a repeated part as a field of its own, with an equation"))
    } else {
        Ok(())
    }
}
