//! From text to a tree with spans. Names have no meaning yet.

mod ast;
mod lexer;
mod parser;
mod statement;
mod sympy;
mod typeset;

pub(crate) use ast::Precedence;
pub use ast::{Argument, Ast, AstKind, Name, Operator};
pub use parser::{parse, parse_condition};
pub use statement::{Place, Statement, parse_statement};
pub use sympy::sympy;
pub use typeset::{latex, mathml, statement_mathml};

/// How deeply brackets, signs, `not` and powers may nest.
pub const MAX_DEPTH: usize = 200;

/// How many numbers, names and symbols one text may hold.
pub const MAX_TOKENS: usize = 100_000;
