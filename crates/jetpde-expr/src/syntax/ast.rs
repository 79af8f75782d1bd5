//! The syntax tree.

use crate::Span;

/// A name as written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// Its letters.
    pub text: String,
    /// Where it stands.
    pub span: Span,
}

/// An expression as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Ast {
    /// Where it stands, with any parentheses around it.
    pub span: Span,
    /// What it is.
    pub kind: AstKind,
}

/// The forms of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum AstKind {
    /// A finite number without a sign.
    Number(f64),
    /// `x`, `u_xx`, `pi`.
    Name(Name),
    /// `'blank'` or `'2020-03-01'`, without its quotes.
    Text(Name),
    /// `-a`.
    Negate(Box<Ast>),
    /// `not a`.
    Not(Box<Ast>),
    /// `base^exponent`.
    Power(Box<Ast>, Box<Ast>),
    /// `a - b + c`: a first operand, then operators of one precedence with their right operands, read left to right.
    /// Being flat, a long sum makes no deep tree.
    Chain(Box<Ast>, Vec<(Operator, Ast)>),
    /// `f(a, b)`.
    Call(Name, Vec<Argument>),
    /// `[a, b]`.
    List(Vec<Ast>),
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `or`.
    Or,
    /// `and`.
    And,
    /// `<`.
    Less,
    /// `<=`.
    LessEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterEqual,
    /// `==`, or `=` in a condition.
    Equal,
    /// `!=`.
    NotEqual,
    /// `+`.
    Add,
    /// `-`, which is also the difference of shapes.
    Sub,
    /// `|` between shapes. It binds like `-`, so `a | b - hole` takes the hole out of both.
    Union,
    /// `*`.
    Mul,
    /// `/`.
    Div,
    /// `&` between shapes. It binds like `*`.
    Intersection,
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Statement,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
}

impl Operator {
    pub(crate) fn precedence(self) -> Precedence {
        use Operator::*;
        match self {
            Or => Precedence::Or,
            And => Precedence::And,
            Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual => Precedence::Comparison,
            Add | Sub | Union => Precedence::Sum,
            Mul | Div | Intersection => Precedence::Product,
        }
    }
}

/// One argument of a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// `expr`.
    Plain(Ast),
    /// `name = expr`.
    Named(Name, Ast),
    /// `expr on NAME`.
    On(Ast, Name),
    /// `expr in NAME`.
    In(Ast, Name),
}

impl Argument {
    /// Where the whole argument stands.
    pub fn span(&self) -> Span {
        match self {
            Argument::Plain(value) => value.span.clone(),
            Argument::Named(name, value) => name.span.start..value.span.end,
            Argument::On(value, name) | Argument::In(value, name) => value.span.start..name.span.end,
        }
    }

    /// The expression, where the argument is nothing more.
    pub fn plain(&self) -> Option<&Ast> {
        match self {
            Argument::Plain(value) => Some(value),
            _ => None,
        }
    }
}

impl Ast {
    /// The name, where the expression is nothing more.
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            AstKind::Name(name) => Some(name),
            _ => None,
        }
    }
}
