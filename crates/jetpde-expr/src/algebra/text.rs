//! From an expression back to text.

use std::fmt;

use super::{Binary, Call, Expr, Node, Unary, Var};
use crate::syntax::Precedence;

/// How variables and calls are written. Each result must read as one operand, like `u_x` or `N(u, u_x)`.
pub trait Names {
    /// The text of a variable.
    fn var(&self, var: Var) -> String;

    /// The text of a call, given that of its arguments.
    fn call(&self, call: &Call, arguments: &[String]) -> String;
}

impl Expr {
    /// Infix text at full precision, with only the parentheses needed to parse it to the same expression.
    pub fn text(&self, names: &dyn Names) -> String {
        let mut printer = Printer { names, text: String::new(), starts: Vec::new(), tasks: vec![whole(self)] };
        while let Some(task) = printer.tasks.pop() {
            printer.run(task);
        }
        printer.text
    }
}

enum Task<'a> {
    /// An expression, in parentheses unless it binds more tightly than this.
    Above(Precedence, &'a Expr),
    /// An expression, in parentheses unless it binds at least as tightly as this.
    AtLeast(Precedence, &'a Expr),
    Literal(&'static str),
    /// Notes where an argument of a call starts.
    Argument,
    /// Replaces the arguments just written with the text of their call.
    Call(&'a Call),
}

fn whole(expr: &Expr) -> Task<'_> {
    Task::AtLeast(Precedence::Statement, expr)
}

struct Printer<'a> {
    names: &'a dyn Names,
    text: String,
    starts: Vec<usize>,
    /// What is still to write, last first.
    tasks: Vec<Task<'a>>,
}

impl<'a> Printer<'a> {
    fn run(&mut self, task: Task<'a>) {
        match task {
            Task::Above(floor, expr) => self.operand(expr, precedence(expr).is_some_and(|own| own <= floor)),
            Task::AtLeast(floor, expr) => self.operand(expr, precedence(expr).is_some_and(|own| own < floor)),
            Task::Literal(text) => self.text += text,
            Task::Argument => self.starts.push(self.text.len()),
            Task::Call(call) => {
                let starts = self.starts.split_off(self.starts.len() - call.arguments.len());
                let mut arguments: Vec<_> = starts.into_iter().rev().map(|start| self.text.split_off(start)).collect();
                arguments.reverse();
                self.text += &self.names.call(call, &arguments);
            }
        }
    }

    fn operand(&mut self, expr: &'a Expr, parenthesised: bool) {
        if parenthesised {
            self.text += "(";
            self.tasks.push(Task::Literal(")"));
        }
        match (expr.node(), precedence(expr)) {
            (Node::Number(value), _) => self.text += &number(*value),
            (Node::Var(var), _) => self.text += &self.names.var(*var),
            (Node::Unary(op, a), Some(own)) => self.then([Task::Literal(op.symbol()), Task::AtLeast(own, a)]),
            (Node::Unary(Unary::Polygamma(n), _), None) => self.function(&format!("polygamma({n}, "), expr),
            (Node::Unary(op, _), None) => self.function(&format!("{}(", op.symbol()), expr),
            (Node::Binary(op, a, b), Some(own)) => {
                let (a, b) = match own {
                    Precedence::Power => (Task::Above(own, a), Task::AtLeast(Precedence::Sign, b)),
                    Precedence::Comparison => (Task::Above(own, a), Task::Above(own, b)),
                    _ => (Task::AtLeast(own, a), Task::Above(own, b)),
                };
                self.then([a, Task::Literal(op.symbol()), b]);
            }
            (Node::Binary(op, ..), None) => self.function(&format!("{}(", op.symbol()), expr),
            (Node::If(..), _) => self.function("if(", expr),
            (Node::Call(call), _) => {
                self.tasks.push(Task::Call(call));
                self.then(call.arguments.iter().flat_map(|argument| [Task::Argument, whole(argument)]));
            }
        }
    }

    fn function(&mut self, opening: &str, expr: &'a Expr) {
        self.text += opening;
        self.tasks.push(Task::Literal(")"));
        self.then(expr.node().children().flat_map(|child| [Task::Literal(", "), whole(child)]).skip(1));
    }

    /// Does `tasks` next, in their order.
    fn then(&mut self, tasks: impl IntoIterator<Item = Task<'a>>) {
        let start = self.tasks.len();
        self.tasks.extend(tasks);
        self.tasks[start..].reverse();
    }
}

/// How tightly the text of `expr` holds together; `None` where nothing can split it.
fn precedence(expr: &Expr) -> Option<Precedence> {
    match expr.node() {
        Node::Number(value) if !value.is_finite() => Some(Precedence::Product),
        Node::Number(value) if *value < 0.0 => Some(Precedence::Sign),
        Node::Unary(Unary::Neg, _) => Some(Precedence::Sign),
        Node::Unary(Unary::Not, _) => Some(Precedence::Not),
        Node::Binary(Binary::Or, ..) => Some(Precedence::Or),
        Node::Binary(Binary::And, ..) => Some(Precedence::And),
        Node::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, ..) => Some(Precedence::Comparison),
        Node::Binary(Binary::Add | Binary::Sub, ..) => Some(Precedence::Sum),
        Node::Binary(Binary::Mul | Binary::Div, ..) => Some(Precedence::Product),
        Node::Binary(Binary::Pow, ..) => Some(Precedence::Power),
        _ => None,
    }
}

fn number(value: f64) -> String {
    if value.is_nan() {
        "0/0".to_owned()
    } else if value.is_infinite() {
        format!("{}/0", value.signum())
    } else if value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        struct Indices;
        impl Names for Indices {
            fn var(&self, var: Var) -> String {
                format!("{var:?}")
            }
            fn call(&self, call: &Call, arguments: &[String]) -> String {
                format!("f{}.{}{:?}({})", call.function, call.output, call.order, arguments.join(", "))
            }
        }
        formatter.write_str(&self.text(&Indices))
    }
}
