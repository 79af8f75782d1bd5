//! Passes over the graph that meet each distinct node once.

use std::collections::{HashMap, HashSet};

use super::{Call, Expr, Node, Var, select};

/// The distinct nodes under `roots`, children before parents and left before right.
pub(crate) fn distinct(roots: &[Expr]) -> Vec<&Expr> {
    let mut seen = HashSet::new();
    let mut order = Vec::new();
    let mut pending: Vec<_> = roots.iter().rev().map(|root| (root, false)).collect();
    while let Some((expr, children_done)) = pending.pop() {
        if children_done {
            order.push(expr);
        } else if seen.insert(expr) {
            pending.push((expr, true));
            pending.extend(expr.node().children().rev().map(|child| (child, false)));
        }
    }
    order
}

impl Expr {
    fn nodes(&self) -> Vec<&Expr> {
        distinct(std::slice::from_ref(self))
    }

    /// Computes a result for each node from those of its children, and returns the last.
    pub(super) fn fold<T: Clone>(&self, mut step: impl FnMut(&Expr, &[T]) -> T) -> T {
        let mut results: HashMap<&Expr, T> = HashMap::new();
        let mut children = Vec::new();
        for expr in self.nodes() {
            children.clear();
            children.extend(expr.node().children().map(|child| results[child].clone()));
            results.insert(expr, step(expr, &children));
        }
        results[self].clone()
    }

    /// Visits each distinct node once, children first.
    pub fn walk(&self, visit: impl FnMut(&Expr)) {
        self.nodes().into_iter().for_each(visit);
    }

    /// Whether any node passes `test`.
    pub fn any(&self, test: impl Fn(&Node) -> bool) -> bool {
        self.nodes().into_iter().any(|expr| test(expr.node()))
    }

    /// The number of distinct nodes.
    pub fn size(&self) -> usize {
        self.nodes().len()
    }

    /// Replaces nodes from the bottom up. The rule sees each node with its children already rewritten, and returns
    /// `None` to keep it. What it returns is not rewritten again.
    pub fn rewrite(&self, mut rule: impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        self.fold(|expr, children| {
            let rebuilt = expr.with_children(children);
            rule(&rebuilt).unwrap_or(rebuilt)
        })
    }

    /// Replaces variables, all at once.
    pub fn substitute(&self, with: impl Fn(Var) -> Option<Expr>) -> Expr {
        self.fold(|expr, children| match expr.node() {
            Node::Var(var) => with(*var).unwrap_or_else(|| expr.clone()),
            _ => expr.with_children(children),
        })
    }

    fn with_children(&self, children: &[Expr]) -> Expr {
        let child = |index: usize| children[index].clone();
        match self.node() {
            Node::Number(_) | Node::Var(_) => self.clone(),
            node if node.children().eq(children) => self.clone(),
            Node::Unary(op, _) => Expr::unary(*op, child(0)),
            Node::Binary(op, ..) => Expr::binary(*op, child(0), child(1)),
            Node::If(..) => Expr::choose(child(0), child(1), child(2)),
            Node::Call(call) => Expr::call(Call { arguments: children.to_vec(), order: call.order.clone(), ..*call }),
        }
    }

    /// The value at one point; a call gives NaN. For many points a [`Tape`](crate::Tape) is far quicker.
    pub fn value(&self, variable: impl Fn(Var) -> f64) -> f64 {
        self.fold(|expr, x| match expr.node() {
            Node::Number(value) => *value,
            Node::Var(var) => variable(*var),
            Node::Unary(op, _) => op.apply(x[0]),
            Node::Binary(op, ..) => op.apply(x[0], x[1]),
            Node::If(..) => select(x[0] != 0.0, x[1], x[2]),
            Node::Call(_) => f64::NAN,
        })
    }
}
