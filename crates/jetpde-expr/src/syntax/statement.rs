//! Statements: `left = right`, a place, a filter.

use super::lexer::Token;
use super::parser::Parser;
use super::{Ast, AstKind, Name, Operator, Precedence};
use crate::Error;

/// An equation or a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What stands before the `=`.
    pub left: Ast,
    /// What stands after it.
    pub right: Ast,
    /// Where it holds.
    pub place: Place,
    /// The condition after `where`.
    pub filter: Option<Ast>,
}

/// Where a statement holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// No place is written.
    Everywhere,
    /// `at x = 0, y = 1`. No name comes twice.
    At(Vec<(Name, Ast)>),
    /// `on boundary`, `on wall`.
    On(Name),
    /// `in core`.
    In(Name),
}

const FORM: &str = "write `left = right`, then at most one place (`at t = 0`, `on boundary`), then `where CONDITION`";

/// Reads `left = right`, then optionally a place, then optionally `where CONDITION`.
pub fn parse_statement(text: &str) -> Result<Statement, Error> {
    let mut parser = Parser::new(text)?;
    let left = parser.expression()?;
    if !parser.eat(Token::Equals) {
        let side_ends = parser.token() == Token::End || parser.is_keyword();
        return Err(if side_ends { missing_equals(&left) } else { parser.unexpected() });
    }
    let right = parser.expression()?;
    let place = place(&mut parser)?;
    let filter = if parser.eat_word("where") { Some(parser.condition()?) } else { None };
    if parser.token() == Token::Equals {
        return Err(Error::new(parser.span(), "a statement has only one `=`, and this is a second")
            .with_help("write `a = b = c` as two statements; to compare, write `==`"));
    }
    if parser.is_keyword() {
        return Err(parser.unexpected().with_help(FORM));
    }
    parser.finish(Statement { left, right, place, filter })
}

fn missing_equals(left: &Ast) -> Error {
    let help = match &left.kind {
        AstKind::Chain(_, rest) if rest[0].0 == Operator::Equal => "write a single `=`; `==` only compares",
        _ => "write `left = right`, for instance with `= 0` after this",
    };
    Error::new(left.span.clone(), "the statement has no `=`").with_help(help)
}

fn place(parser: &mut Parser) -> Result<Place, Error> {
    Ok(if parser.eat_word("at") {
        Place::At(coordinates(parser)?)
    } else if parser.eat_word("on") {
        let name = parser.name("`boundary` or the name of a shape")?;
        if parser.token() == Token::Equals {
            return Err(parser.unexpected().with_help("fix a coordinate with `at`, as in `at x = 0`"));
        }
        Place::On(name)
    } else if parser.eat_word("in") {
        Place::In(parser.name("the name of a shape")?)
    } else {
        Place::Everywhere
    })
}

/// `x = 0, y = 1`.
fn coordinates(parser: &mut Parser) -> Result<Vec<(Name, Ast)>, Error> {
    const HELP: &str = "write `at x = 0` or `at x = 0, y = 1`; other places are `on boundary` and `where x < 1`";
    let mut fixed: Vec<(Name, Ast)> = Vec::new();
    loop {
        let name = parser.name("a coordinate").map_err(|error| error.with_help(HELP))?;
        if fixed.iter().any(|(earlier, _)| earlier.text == name.text) {
            return Err(Error::new(name.span, "this coordinate is already fixed")
                .with_help("write one statement for each of its values"));
        }
        if !parser.eat(Token::Equals) {
            return Err(parser.expected("`=`").with_help(HELP));
        }
        fixed.push((name, parser.tighter_than(Precedence::Comparison)?));
        if !parser.eat(Token::Comma) && !parser.eat_word("and") {
            return Ok(fixed);
        }
    }
}
