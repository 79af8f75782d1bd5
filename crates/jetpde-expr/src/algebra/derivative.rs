//! Symbolic derivatives. Jumps are ignored: steps give 0, and `abs`, `min`, `max` and `if` go piece by piece.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::{Binary, Call, Expr, Node, Unary, Var};

impl Expr {
    /// The derivative by `var`, by the chain rule. On a [`Call`] it raises the order.
    ///
    /// # Panics
    /// If the order of a call in one argument would pass 255.
    pub fn derivative(&self, var: Var) -> Expr {
        self.partial(&Expr::var(var))
    }

    /// The derivative by the sub-expression `of`, taken as an independent variable: by `u`, that of `u*u_x` is `u_x`.
    pub fn partial(&self, of: &Expr) -> Expr {
        let zero = Expr::number(0.0);
        self.fold(|y, d: &[Expr]| match y.node() {
            _ if y == of => Expr::number(1.0),
            Node::Number(_) | Node::Var(_) => zero.clone(),
            _ if d.iter().all(|d| *d == zero) => zero.clone(),
            Node::Unary(Unary::Hold, _) => zero.clone(),
            Node::Unary(op, x) => chain(unary_slope(*op, x, y), &d[0]),
            Node::Binary(op, a, b) => binary_derivative(*op, [a, b], [&d[0], &d[1]], y),
            Node::If(test, ..) => Expr::choose(test.clone(), d[1].clone(), d[2].clone()),
            Node::Call(call) => (0..d.len()).filter(|&k| d[k] != zero).map(|k| raised(call, k) * &d[k]).sum(),
        })
    }
}

fn raised(call: &Call, argument: usize) -> Expr {
    let mut call = call.clone();
    call.order[argument] = call.order[argument].checked_add(1).expect("the order of a derivative is at most 255");
    Expr::call(call)
}

/// `slope*inner`. The slope goes inside a choice, so that `sqrt(max(x, 0))` has the derivative 0 and not ∞·0 at x < 0.
fn chain(slope: Expr, inner: &Expr) -> Expr {
    match inner.node() {
        Node::If(test, then, otherwise) => Expr::choose(test.clone(), &slope * then, &slope * otherwise),
        _ => slope * inner,
    }
}

/// The derivative of `y = op(x)` by `x`.
fn unary_slope(op: Unary, x: &Expr, y: &Expr) -> Expr {
    let of_x = |op| Expr::unary(op, x.clone());
    match op {
        Unary::Neg => Expr::number(-1.0),
        Unary::Not | Unary::Sign | Unary::Floor | Unary::Hold => Expr::number(0.0),
        Unary::Sin => of_x(Unary::Cos),
        Unary::Cos => -of_x(Unary::Sin),
        Unary::Tan => 1.0 + y.powi(2),
        Unary::Exp => y.clone(),
        Unary::Log => x.powi(-1),
        Unary::Sqrt => 0.5 / y,
        Unary::Tanh => 1.0 - y.powi(2),
        Unary::Sinh => of_x(Unary::Cosh),
        Unary::Cosh => of_x(Unary::Sinh),
        Unary::Sech => -y * of_x(Unary::Tanh),
        Unary::Atan => 1.0 / (1.0 + x.powi(2)),
        Unary::Abs => of_x(Unary::Sign),
        Unary::Erf => FRAC_2_SQRT_PI * Expr::unary(Unary::Exp, -x.powi(2)),
        Unary::Gamma => y * of_x(Unary::Polygamma(0)),
        Unary::Polygamma(n) => of_x(Unary::Polygamma(n.saturating_add(1))),
    }
}

/// The derivative of `y = op(a, b)`, given those of `a` and `b`.
fn binary_derivative(op: Binary, [a, b]: [&Expr; 2], [da, db]: [&Expr; 2], y: &Expr) -> Expr {
    let binary = |op, a: &Expr, b: &Expr| Expr::binary(op, a.clone(), b.clone());
    match op {
        Binary::Add => da + db,
        Binary::Sub => da - db,
        Binary::Mul => da * b + a * db,
        Binary::Div => (da - y * db) / b,
        Binary::Pow => {
            // a^b log a tends to 0 with a, so the logarithm is taken of 1 there.
            let base = Expr::choose(a.clone(), a.clone(), Expr::number(1.0));
            chain(b * binary(Binary::Pow, a, &(b - 1.0)), da) + chain(y * Expr::unary(Unary::Log, base), db)
        }
        Binary::Atan2 => (b * da - a * db) / (a.powi(2) + b.powi(2)),
        Binary::Min => Expr::choose(binary(Binary::LessEqual, a, b), da.clone(), db.clone()),
        Binary::Max => Expr::choose(binary(Binary::LessEqual, b, a), da.clone(), db.clone()),
        Binary::Mod => da - Expr::unary(Unary::Floor, a / b) * db,
        Binary::Less | Binary::LessEqual | Binary::Equal | Binary::And | Binary::Or => Expr::number(0.0),
    }
}
