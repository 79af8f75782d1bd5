//! The built-in operations on numbers.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::polygamma::polygamma;

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `-x`.
    Neg,
    /// 1 where `x` is 0, and 0 elsewhere.
    Not,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The exponential.
    Exp,
    /// The natural logarithm.
    Log,
    /// The square root.
    Sqrt,
    /// The hyperbolic tangent.
    Tanh,
    /// The hyperbolic sine.
    Sinh,
    /// The hyperbolic cosine.
    Cosh,
    /// `1/cosh(x)`.
    Sech,
    /// The inverse tangent.
    Atan,
    /// The absolute value.
    Abs,
    /// -1, 0 or 1.
    Sign,
    /// The largest whole number not above `x`.
    Floor,
    /// The error function.
    Erf,
    /// Euler's gamma function.
    Gamma,
    /// That derivative of the digamma function Γ'/Γ.
    Polygamma(u8),
    /// `x` itself, held constant: its derivative is 0.
    Hold,
}

/// An operation on two values. Comparisons and logic give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a*b`.
    Mul,
    /// `a/b`.
    Div,
    /// `a^b`. A negative `a` needs a whole `b`.
    Pow,
    /// The angle of the point `(b, a)`.
    Atan2,
    /// The smaller, or NaN if either is NaN.
    Min,
    /// The larger, or NaN if either is NaN.
    Max,
    /// `a - b*floor(a/b)`, which has the sign of `b`.
    Mod,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessEqual,
    /// `a == b`.
    Equal,
    /// Neither is 0.
    And,
    /// Not both are 0.
    Or,
}

impl Unary {
    /// Those written `name(x)`.
    pub(crate) const FUNCTIONS: [Unary; 16] = {
        use Unary::*;
        [Sin, Cos, Tan, Exp, Log, Sqrt, Tanh, Sinh, Cosh, Sech, Atan, Abs, Sign, Floor, Erf, Gamma]
    };

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Unary::Neg => "-",
            Unary::Not => "not ",
            Unary::Sin => "sin",
            Unary::Cos => "cos",
            Unary::Tan => "tan",
            Unary::Exp => "exp",
            Unary::Log => "log",
            Unary::Sqrt => "sqrt",
            Unary::Tanh => "tanh",
            Unary::Sinh => "sinh",
            Unary::Cosh => "cosh",
            Unary::Sech => "sech",
            Unary::Atan => "atan",
            Unary::Abs => "abs",
            Unary::Sign => "sign",
            Unary::Floor => "floor",
            Unary::Erf => "erf",
            Unary::Gamma => "gamma",
            Unary::Polygamma(_) => "polygamma",
            Unary::Hold => "hold",
        }
    }

    /// Whether it is constant between its jumps, so that its derivative counts as 0.
    pub(crate) fn is_step(self) -> bool {
        matches!(self, Unary::Not | Unary::Sign | Unary::Floor | Unary::Hold)
    }

    #[inline(always)]
    pub(crate) fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Neg => -x,
            Unary::Hold => x,
            Unary::Not => f64::from(x == 0.0),
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            Unary::Tan => x.tan(),
            Unary::Exp => x.exp(),
            Unary::Log => x.ln(),
            Unary::Sqrt => x.sqrt(),
            Unary::Tanh => x.tanh(),
            Unary::Sinh => x.sinh(),
            Unary::Cosh => x.cosh(),
            Unary::Sech => x.cosh().recip(),
            Unary::Atan => x.atan(),
            Unary::Abs => x.abs(),
            Unary::Sign => sign(x),
            Unary::Floor => x.floor(),
            Unary::Erf => libm::erf(x),
            Unary::Gamma => libm::tgamma(x),
            Unary::Polygamma(n) => polygamma(n, x),
        }
    }

    /// The derivative at `x`, where the value is `y`.
    #[inline(always)]
    pub(crate) fn slope(self, x: f64, y: f64) -> f64 {
        match self {
            Unary::Neg => -1.0,
            Unary::Not | Unary::Sign | Unary::Floor | Unary::Hold => 0.0,
            Unary::Sin => x.cos(),
            Unary::Cos => -x.sin(),
            Unary::Tan => 1.0 + y * y,
            Unary::Exp => y,
            Unary::Log => 1.0 / x,
            Unary::Sqrt => 0.5 / y,
            Unary::Tanh => 1.0 - y * y,
            Unary::Sinh => x.cosh(),
            Unary::Cosh => x.sinh(),
            Unary::Sech => -y * x.tanh(),
            Unary::Atan => 1.0 / (1.0 + x * x),
            Unary::Abs => sign(x),
            Unary::Erf => FRAC_2_SQRT_PI * (-x * x).exp(),
            Unary::Gamma => y * polygamma(0, x),
            Unary::Polygamma(n) => polygamma(n.saturating_add(1), x),
        }
    }
}

impl Binary {
    /// Those written `name(a, b)`.
    pub(crate) const FUNCTIONS: [Binary; 4] = [Binary::Atan2, Binary::Min, Binary::Max, Binary::Mod];

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Binary::Add => " + ",
            Binary::Sub => " - ",
            Binary::Mul => "*",
            Binary::Div => "/",
            Binary::Pow => "^",
            Binary::Atan2 => "atan2",
            Binary::Min => "min",
            Binary::Max => "max",
            Binary::Mod => "mod",
            Binary::Less => " < ",
            Binary::LessEqual => " <= ",
            Binary::Equal => " == ",
            Binary::And => " and ",
            Binary::Or => " or ",
        }
    }

    /// Whether it is constant between its jumps, so that its derivatives count as 0.
    pub(crate) fn is_step(self) -> bool {
        matches!(self, Binary::Less | Binary::LessEqual | Binary::Equal | Binary::And | Binary::Or)
    }

    #[inline(always)]
    pub(crate) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Pow => a.powf(b),
            Binary::Atan2 => a.atan2(b),
            Binary::Min => select(a <= b || a.is_nan(), a, b),
            Binary::Max => select(b <= a || a.is_nan(), a, b),
            Binary::Mod => {
                let remainder = a % b;
                select(remainder != 0.0 && (remainder < 0.0) != (b < 0.0), remainder + b, remainder)
            }
            Binary::Less => f64::from(a < b),
            Binary::LessEqual => f64::from(a <= b),
            Binary::Equal => f64::from(a == b),
            Binary::And => f64::from(a != 0.0 && b != 0.0),
            Binary::Or => f64::from(a != 0.0 || b != 0.0),
        }
    }

    /// The derivative by `a`. A tie in `min` or `max` goes to `a`.
    #[inline(always)]
    pub(crate) fn left_slope(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add | Binary::Sub | Binary::Mod => 1.0,
            Binary::Mul => b,
            Binary::Div => 1.0 / b,
            Binary::Pow => select(b == 0.0, 0.0, b * a.powf(b - 1.0)),
            Binary::Atan2 => b / (a * a + b * b),
            Binary::Min => f64::from(a <= b),
            Binary::Max => f64::from(b <= a),
            Binary::Less | Binary::LessEqual | Binary::Equal | Binary::And | Binary::Or => 0.0,
        }
    }

    /// The derivative by `b`, where the value is `y`.
    #[inline(always)]
    pub(crate) fn right_slope(self, a: f64, b: f64, y: f64) -> f64 {
        match self {
            Binary::Add => 1.0,
            Binary::Sub => -1.0,
            Binary::Mul => a,
            Binary::Div => -y / b,
            Binary::Pow => select(a == 0.0, 0.0, y * a.ln()),
            Binary::Atan2 => -a / (a * a + b * b),
            Binary::Min | Binary::Max => 1.0 - self.left_slope(a, b),
            Binary::Mod => -(a / b).floor(),
            Binary::Less | Binary::LessEqual | Binary::Equal | Binary::And | Binary::Or => 0.0,
        }
    }
}

/// A choice between two values that are both computed, which compiles to a blend and not to a branch.
#[inline(always)]
pub(crate) fn select(test: bool, then: f64, otherwise: f64) -> f64 {
    if test { then } else { otherwise }
}

#[inline(always)]
fn sign(x: f64) -> f64 {
    select(x == 0.0, 0.0, x.signum())
}
