//! The graph and its identity.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Binary, Unary};

/// A quantity whose value comes from outside.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Var {
    /// A coordinate of the point.
    Coordinate(usize),
    /// A component of the outward normal.
    Normal(usize),
    /// A column of a table.
    Column(usize),
    /// An unknown number; a tape gives its adjoint.
    Unknown(usize),
    /// An argument of the function that the expression defines.
    Argument(usize),
    /// A variable that an enclosing call binds, such as that of an integral.
    Dummy(usize),
}

/// A partial derivative of one output of a function that is evaluated elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Which function.
    pub function: usize,
    /// Which of its outputs.
    pub output: usize,
    /// How often it is differentiated by each argument.
    pub order: Vec<u8>,
    /// Where it is evaluated.
    pub arguments: Vec<Expr>,
}

/// The top of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// A constant.
    Number(f64),
    /// A variable.
    Var(Var),
    /// An operation on one value.
    Unary(Unary, Expr),
    /// An operation on two values.
    Binary(Binary, Expr, Expr),
    /// The second value where the first is not 0, otherwise the third.
    If(Expr, Expr, Expr),
    /// A function that is evaluated elsewhere.
    Call(Call),
}

impl Node {
    /// The operands or arguments, in order.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        let (operands, arguments): (_, &[Expr]) = match self {
            Node::Number(_) | Node::Var(_) => ([None; 3], &[]),
            Node::Unary(_, a) => ([Some(a), None, None], &[]),
            Node::Binary(_, a, b) => ([Some(a), Some(b), None], &[]),
            Node::If(a, b, c) => ([Some(a), Some(b), Some(c)], &[]),
            Node::Call(call) => ([None; 3], &call.arguments),
        };
        operands.into_iter().flatten().chain(arguments)
    }

    fn fingerprint(&self) -> u128 {
        let mut state = Fingerprint(0);
        match self {
            Node::Number(value) => (0u8, value.to_bits()).hash(&mut state),
            Node::Var(var) => (1u8, var).hash(&mut state),
            Node::Unary(op, a) => (2u8, op, a).hash(&mut state),
            Node::Binary(op, a, b) => (3u8, op, a, b).hash(&mut state),
            Node::If(a, b, c) => (4u8, a, b, c).hash(&mut state),
            Node::Call(call) => (5u8, call).hash(&mut state),
        }
        state.0
    }
}

/// A 128-bit hash, wide enough to stand for equality.
struct Fingerprint(u128);

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        // 2^128 over the golden ratio, made odd: each step below is then a bijection of the state.
        const GOLDEN: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        for chunk in bytes.chunks(8) {
            let word = chunk.iter().fold(1, |word, &byte| word << 8 | u128::from(byte));
            self.0 ^= word;
            for _ in 0..3 {
                self.0 = self.0.wrapping_mul(GOLDEN);
                self.0 ^= self.0 >> 64;
            }
        }
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

/// An immutable expression. Cloning, comparing and hashing take constant time; equal means of the same structure.
///
/// The constructors fold constants and drop zeros and ones. They take `0*x` to be 0 whatever `x` is.
#[derive(Clone)]
pub struct Expr(Arc<Shared>);

struct Shared {
    fingerprint: u128,
    node: Node,
}

impl Expr {
    pub(super) fn new(node: Node) -> Expr {
        Expr(Arc::new(Shared { fingerprint: node.fingerprint(), node }))
    }

    /// A constant.
    pub fn number(value: f64) -> Expr {
        // One NaN and one zero, so that equal constants have equal bits.
        Expr::new(Node::Number(if value.is_nan() { f64::NAN } else { value + 0.0 }))
    }

    /// A variable.
    pub fn var(var: Var) -> Expr {
        Expr::new(Node::Var(var))
    }

    /// A call.
    ///
    /// # Panics
    /// If it has not one order for each argument.
    pub fn call(call: Call) -> Expr {
        assert_eq!(call.order.len(), call.arguments.len(), "a call has one order for each argument");
        Expr::new(Node::Call(call))
    }

    /// The top node.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The value, if this is a constant.
    pub fn as_number(&self) -> Option<f64> {
        match self.node() {
            Node::Number(value) => Some(*value),
            _ => None,
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.0.fingerprint);
    }
}

impl Drop for Shared {
    /// Takes the graph apart in a loop, as the default would recurse once for each term of a long sum.
    fn drop(&mut self) {
        fn detach(shared: &mut Shared, orphans: &mut Vec<Expr>) {
            orphans.extend(shared.node.children().cloned());
            shared.node = Node::Number(0.0);
        }
        let mut orphans = Vec::new();
        detach(self, &mut orphans);
        while let Some(Expr(child)) = orphans.pop() {
            if let Some(mut last) = Arc::into_inner(child) {
                detach(&mut last, &mut orphans);
            }
        }
    }
}
