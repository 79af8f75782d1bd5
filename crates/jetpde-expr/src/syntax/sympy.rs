//! Expressions as input for SymPy.

use super::{Ast, AstKind, Operator, Precedence};

/// An expression for SymPy's `sympify`. A name that SymPy might take for one of its own, as it does `E` and `gamma`, is
/// written as a `Symbol`.
pub fn sympy(ast: &Ast) -> String {
    let fenced_if = |needed: bool, ast: &Ast| if needed { format!("({})", sympy(ast)) } else { sympy(ast) };
    match &ast.kind {
        AstKind::Number(value) if value.fract() == 0.0 && *value < 1e15 => value.to_string(),
        AstKind::Number(value) => format!("{value:?}"),
        AstKind::Name(name) | AstKind::Text(name) => symbol(&name.text),
        AstKind::Negate(operand) => format!("-{}", fenced_if(operand.precedence() < Precedence::Product, operand)),
        AstKind::Not(operand) => format!("Not({})", sympy(operand)),
        AstKind::Power(base, exponent) => {
            format!("{}**{}", fenced_if(!base.is_atom(), base), fenced_if(!exponent.is_atom(), exponent))
        }
        AstKind::Chain(first, rest) if ast.precedence() >= Precedence::Sum => {
            let link = |(operator, operand): &(Operator, Ast)| {
                name(*operator).to_owned() + &fenced_if(operand.precedence() <= ast.precedence(), operand)
            };
            fenced_if(first.precedence() < ast.precedence(), first) + &rest.iter().map(link).collect::<String>()
        }
        AstKind::Chain(first, rest) => {
            let operands: Vec<String> =
                [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand)).map(sympy).collect();
            let pairs = rest
                .iter()
                .zip(operands.windows(2))
                .map(|((operator, _), pair)| format!("{}({})", name(*operator), pair.join(", ")));
            match ast.precedence() {
                Precedence::Comparison if rest.len() > 1 => format!("And({})", pairs.collect::<Vec<_>>().join(", ")),
                _ => format!("{}({})", name(rest[0].0), operands.join(", ")),
            }
        }
        AstKind::Call(function, arguments) => {
            let arguments: Vec<String> = arguments.iter().filter_map(|argument| argument.plain()).map(sympy).collect();
            match (function.text.as_str(), &arguments[..]) {
                ("if", [condition, then, otherwise]) => {
                    format!("Piecewise(({then}, {condition}), ({otherwise}, True))")
                }
                (own @ ("abs" | "min" | "max" | "mod"), _) => {
                    format!("{}{}({})", own[..1].to_uppercase(), &own[1..], arguments.join(", "))
                }
                (own, _) if crate::lower::is_built_in(own) => format!("{own}({})", arguments.join(", ")),
                // `sympify` runs Python, so no other name may be called as it is.
                (own, _) => format!("Function('{own}')({})", arguments.join(", ")),
            }
        }
        AstKind::List(items) => format!("[{}]", items.iter().map(sympy).collect::<Vec<_>>().join(", ")),
    }
}

fn symbol(name: &str) -> String {
    let stem = name.split('_').next().unwrap_or(name);
    let is_free = stem.len() == 1 && stem.bytes().all(|byte| byte.is_ascii_lowercase());
    match name {
        "pi" | "π" => "pi".into(),
        _ if is_free => name.into(),
        _ => format!("Symbol('{name}')"),
    }
}

fn name(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => " + ",
        Operator::Sub => " - ",
        Operator::Mul => "*",
        Operator::Div => "/",
        Operator::Union => " | ",
        Operator::Intersection => " & ",
        Operator::Or => "Or",
        Operator::And => "And",
        Operator::Less => "Lt",
        Operator::LessEqual => "Le",
        Operator::Greater => "Gt",
        Operator::GreaterEqual => "Ge",
        Operator::Equal => "Eq",
        Operator::NotEqual => "Ne",
    }
}
