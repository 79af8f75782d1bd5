//! From syntax to algebra: names get their meaning.

use crate::error::{Error, Span, excerpt, nearest};
use crate::syntax::Precedence;
use crate::{Argument, Ast, AstKind, Binary, Expr, Name, Operator, Unary};

/// Gives names their meaning. It is asked first, so a declared name hides a built-in one.
pub trait Scope {
    /// What [`lower`] fails with.
    type Error: From<Error>;

    /// The value of a name, or `None` if it is not declared.
    fn name(&mut self, name: &Name) -> Result<Option<Expr>, Self::Error>;

    /// The value of a text in quotes, or `None` if it has none.
    fn text(&mut self, _text: &Name) -> Result<Option<Expr>, Self::Error> {
        Ok(None)
    }

    /// The value of the call that covers `span`, or `None` to try the built-in functions.
    fn call(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Result<Option<Expr>, Self::Error>;

    /// The declared names, from which a misspelt one gets its suggestion.
    fn known(&self) -> Vec<String>;
}

/// The expression that `ast` means. Numbers, operators, `pi`, `if` and the built-in functions need no help from `scope`.
pub fn lower<S: Scope>(ast: &Ast, scope: &mut S) -> Result<Expr, S::Error> {
    // Each form has a function of its own, which keeps this frame small in unoptimised builds too.
    match &ast.kind {
        AstKind::Number(value) => Ok(Expr::number(*value)),
        AstKind::Name(name) => named(name, scope),
        AstKind::Text(text) => quoted(text, scope),
        AstKind::Negate(operand) => lower(operand, scope).map(|operand| -operand),
        AstKind::Not(operand) => lower(operand, scope).map(|operand| Expr::unary(Unary::Not, operand)),
        AstKind::Power(base, exponent) => power(base, exponent, scope),
        AstKind::Chain(first, rest) => chain(first, rest, scope),
        AstKind::Call(name, arguments) => call(name, arguments, &ast.span, scope),
        AstKind::List(_) => Err(misplaced_list(ast).into()),
    }
}

fn named<S: Scope>(name: &Name, scope: &mut S) -> Result<Expr, S::Error> {
    match scope.name(name)? {
        Some(value) => Ok(value),
        None if matches!(name.text.as_str(), "pi" | "π") => Ok(Expr::number(std::f64::consts::PI)),
        None => Err(unknown_name(name, &scope.known()).into()),
    }
}

fn quoted<S: Scope>(text: &Name, scope: &mut S) -> Result<Expr, S::Error> {
    let help =
        "quotes hold a date, where the range of time is given as dates; or a label, in the `where` of a data set";
    scope.text(text)?.ok_or_else(|| Error::new(text.span.clone(), "this text has no value here").with_help(help).into())
}

fn power<S: Scope>(base: &Ast, exponent: &Ast, scope: &mut S) -> Result<Expr, S::Error> {
    Ok(Expr::binary(Binary::Pow, lower(base, scope)?, lower(exponent, scope)?))
}

fn chain<S: Scope>(first: &Ast, rest: &[(Operator, Ast)], scope: &mut S) -> Result<Expr, S::Error> {
    let mut left = lower(first, scope)?;
    let mut end = first.span.end;
    // `a < b < c` is `a < b and b < c`.
    let mut all_hold = None;
    for (operator, operand) in rest {
        let right = lower(operand, scope)?;
        let result = combine(*operator, left, right.clone(), end..operand.span.start)?;
        end = operand.span.end;
        left = if operator.precedence() == Precedence::Comparison {
            all_hold = all_hold.into_iter().chain([result]).reduce(|a, b| Expr::binary(Binary::And, a, b));
            right
        } else {
            result
        };
    }
    Ok(all_hold.unwrap_or(left))
}

fn combine(operator: Operator, a: Expr, b: Expr, span: Span) -> Result<Expr, Error> {
    Ok(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Or => Expr::binary(Binary::Or, a, b),
        Operator::And => Expr::binary(Binary::And, a, b),
        Operator::Less => Expr::binary(Binary::Less, a, b),
        Operator::LessEqual => Expr::binary(Binary::LessEqual, a, b),
        Operator::Greater => Expr::binary(Binary::Less, b, a),
        Operator::GreaterEqual => Expr::binary(Binary::LessEqual, b, a),
        Operator::Equal => Expr::binary(Binary::Equal, a, b),
        Operator::NotEqual => Expr::unary(Unary::Not, Expr::binary(Binary::Equal, a, b)),
        Operator::Union | Operator::Intersection => {
            return Err(
                Error::new(span, "`|` and `&` only combine shapes").with_help("join conditions with `or`, `and`")
            );
        }
    })
}

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
    If,
    Polygamma,
}

fn functions() -> impl Iterator<Item = (&'static str, Function)> {
    let unary = Unary::FUNCTIONS.map(|op| (op.symbol(), Function::Unary(op)));
    let binary = Binary::FUNCTIONS.map(|op| (op.symbol(), Function::Binary(op)));
    unary.into_iter().chain(binary).chain([("if", Function::If), ("polygamma", Function::Polygamma)])
}

pub(crate) fn is_built_in(name: &str) -> bool {
    functions().any(|(known, _)| known == name)
}

fn call<S: Scope>(name: &Name, arguments: &[Argument], span: &Span, scope: &mut S) -> Result<Expr, S::Error> {
    if let Some(value) = scope.call(name, arguments, span.clone())? {
        return Ok(value);
    }
    let Some((_, function)) = functions().find(|(known, _)| *known == name.text) else {
        return Err(unknown_function(name, &scope.known()).into());
    };
    let mut values = Vec::new();
    for argument in arguments {
        values.push(lower(argument.plain().ok_or_else(|| not_plain(name, argument))?, scope)?);
    }
    Ok(function.apply(name, &values, span)?)
}

impl Function {
    fn apply(self, name: &Name, values: &[Expr], span: &Span) -> Result<Expr, Error> {
        match (self, values) {
            (Function::Unary(op), [x]) => Ok(Expr::unary(op, x.clone())),
            (Function::Binary(op), [a, b]) => Ok(Expr::binary(op, a.clone(), b.clone())),
            (Function::Binary(op @ (Binary::Min | Binary::Max)), [first, rest @ ..]) if !rest.is_empty() => {
                Ok(rest.iter().fold(first.clone(), |a, b| Expr::binary(op, a, b.clone())))
            }
            (Function::If, [test, then, otherwise]) => Ok(Expr::choose(test.clone(), then.clone(), otherwise.clone())),
            (Function::Polygamma, [order, x]) => match order.as_number() {
                Some(n) if f64::from(n as u8) == n => Ok(Expr::unary(Unary::Polygamma(n as u8), x.clone())),
                _ => Err(Error::new(span.clone(), "the order of `polygamma` must be a whole number from 0 to 255")),
            },
            _ => {
                let (count, example) = match self {
                    Function::Unary(_) => ("1 argument", "x"),
                    Function::Binary(Binary::Min | Binary::Max) => ("2 or more arguments", "a, b"),
                    Function::Binary(Binary::Atan2) => ("2 arguments", "y, x"),
                    Function::Binary(_) => ("2 arguments", "a, b"),
                    Function::If => ("3 arguments", "a < b, then, otherwise"),
                    Function::Polygamma => ("2 arguments", "order, x"),
                };
                Err(Error::new(span.clone(), format!("`{}` takes {count}, not {}", name.text, values.len()))
                    .with_help(format!("write `{}({example})`", name.text)))
            }
        }
    }
}

#[cold]
fn misplaced_list(list: &Ast) -> Error {
    Error::new(list.span.clone(), "expected a value, found a list").with_help("group with `(` and `)`")
}

#[cold]
fn not_plain(name: &Name, argument: &Argument) -> Error {
    match argument {
        Argument::Named(..) => Error::new(argument.span(), format!("`{}` takes no named arguments", name.text))
            .with_help("give the value alone; to compare, write `==`"),
        _ => Error::new(argument.span(), format!("`{}` takes no place", name.text)),
    }
}

#[cold]
fn unknown_name(name: &Name, known: &[String]) -> Error {
    let text = excerpt(&name.text);
    let help = if is_built_in(&text) {
        Some(format!("declare it, or call the function of that name: `{text}(...)`"))
    } else if text == "e" {
        Some("write `exp(x)` for `e^x`".to_owned())
    } else {
        let close = nearest(&name.text, known.iter().map(String::as_str).chain(["pi"]));
        close.map(|close| format!("did you mean `{close}`?")).or_else(|| listing(known))
    };
    Error { span: name.span.clone(), message: format!("unknown name `{text}`"), help }
}

fn listing(known: &[String]) -> Option<String> {
    const SHOWN: usize = 20;
    let names: Vec<_> = known.iter().take(SHOWN).map(|name| excerpt(name)).collect();
    let more = if known.len() > SHOWN { ", ..." } else { "" };
    (!names.is_empty()).then(|| format!("the names known here are {}{more}", names.join(", ")))
}

#[cold]
fn unknown_function(name: &Name, known: &[String]) -> Error {
    let text = excerpt(&name.text);
    if text == "pi" || known.contains(&name.text) {
        return Error::new(name.span.clone(), format!("`{text}` is not a function"))
            .with_help(format!("to multiply, write `{text}*(...)`"));
    }
    let spelling = match text.as_str() {
        "ln" => Some("`log`, which is the natural logarithm"),
        "log10" | "lg" => Some("`log(x)/log(10)`"),
        "log2" => Some("`log(x)/log(2)`"),
        "pow" => Some("`a^b`"),
        "arctan" => Some("`atan`"),
        "asin" | "arcsin" => Some("`atan2(x, sqrt(1 - x^2))`"),
        "acos" | "arccos" => Some("`atan2(sqrt(1 - x^2), x)`"),
        "cot" => Some("`1/tan(x)`"),
        "erfc" => Some("`1 - erf(x)`"),
        "ceil" => Some("`-floor(-x)`"),
        "heaviside" | "step" => Some("`if(x < 0, 0, 1)`"),
        _ => None,
    };
    let candidates = known.iter().map(String::as_str).chain(functions().map(|(known, _)| -> &str { known }));
    let help = match (spelling, nearest(&name.text, candidates)) {
        (Some(spelling), _) => format!("write {spelling}"),
        (None, Some(close)) => format!("did you mean `{close}`?"),
        (None, None) => {
            format!("the built-in functions are {}", functions().map(|f| f.0).collect::<Vec<_>>().join(", "))
        }
    };
    Error::new(name.span.clone(), format!("unknown function `{text}`")).with_help(help)
}
