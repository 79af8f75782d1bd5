//! Constructors that simplify, and the overloaded operators.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Binary, Expr, Node, Unary};

impl Expr {
    /// `op(a)`.
    pub fn unary(op: Unary, a: Expr) -> Expr {
        match (op, a.node()) {
            (_, Node::Number(value)) => Expr::number(op.apply(*value)),
            (Unary::Neg, Node::Unary(Unary::Neg, inner)) => inner.clone(),
            _ => Expr::new(Node::Unary(op, a)),
        }
    }

    /// `op(a, b)`.
    pub fn binary(op: Binary, a: Expr, b: Expr) -> Expr {
        match (op, a.as_number(), b.as_number()) {
            (_, Some(a), Some(b)) => Expr::number(op.apply(a, b)),
            (Binary::Add, Some(0.0), _) | (Binary::Mul, Some(1.0), _) | (Binary::Mul, _, Some(0.0)) => b,
            (Binary::Add | Binary::Sub, _, Some(0.0))
            | (Binary::Mul | Binary::Div | Binary::Pow, _, Some(1.0))
            | (Binary::Mul | Binary::Div, Some(0.0), _) => a,
            (Binary::Sub, Some(0.0), _) | (Binary::Mul, Some(-1.0), _) => -b,
            (Binary::Mul | Binary::Div, _, Some(-1.0)) => -a,
            (Binary::Pow, _, Some(0.0)) => Expr::number(1.0),
            _ => match (op, b.node()) {
                (Binary::Add, Node::Unary(Unary::Neg, b)) => a - b,
                (Binary::Sub, Node::Unary(Unary::Neg, b)) => a + b,
                _ => Expr::new(Node::Binary(op, a, b)),
            },
        }
    }

    /// `then` where `test` is not 0, and `otherwise` elsewhere. The branch not taken may be NaN.
    pub fn choose(test: Expr, then: Expr, otherwise: Expr) -> Expr {
        match test.as_number() {
            Some(0.0) => otherwise,
            None if then != otherwise => Expr::new(Node::If(test, then, otherwise)),
            _ => then,
        }
    }

    /// A whole power.
    pub fn powi(&self, exponent: i32) -> Expr {
        Expr::binary(Binary::Pow, self.clone(), Expr::number(exponent.into()))
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Expr {
        Expr::number(value)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Expr {
        expr.clone()
    }
}

macro_rules! overload {
    ($op:ident, $method:ident) => {
        overload!($op, $method: Expr, Expr; Expr, &Expr; &Expr, Expr; &Expr, &Expr);
        overload!($op, $method: Expr, f64; &Expr, f64; f64, Expr; f64, &Expr);
    };
    ($op:ident, $method:ident: $($left:ty, $right:ty);*) => {$(
        impl $op<$right> for $left {
            type Output = Expr;
            fn $method(self, right: $right) -> Expr {
                Expr::binary(Binary::$op, self.into(), right.into())
            }
        }
    )*};
}

overload!(Add, add);
overload!(Sub, sub);
overload!(Mul, mul);
overload!(Div, div);

impl Neg for Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        Expr::unary(Unary::Neg, self)
    }
}

impl Neg for &Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        -self.clone()
    }
}

impl<T: Into<Expr>> std::iter::Sum<T> for Expr {
    fn sum<I: Iterator<Item = T>>(terms: I) -> Expr {
        terms.fold(Expr::number(0.0), |sum, term| sum + term.into())
    }
}
