//! From expressions to a tape.

use std::collections::HashMap;

use super::{Frame, Site, Step, Tape};
use crate::algebra::distinct;
use crate::{Binary, Call, Expr, Node, Var};

/// Whole powers up to this are multiplied out. Past it the rounding errors of repeated squaring begin to show.
const MAX_MULTIPLIED_POWER: f64 = 1024.0;

impl Tape {
    /// A tape whose outputs are these expressions, in order.
    pub fn compile(outputs: &[Expr]) -> Tape {
        let nodes = distinct(outputs);
        let mut compiler = Compiler::default();
        for expr in &nodes {
            if let Node::Call(call) = expr.node() {
                compiler.calls.entry((call.function, &call.arguments)).or_default().push((expr, call));
            }
        }
        for expr in nodes {
            compiler.node(expr);
        }
        Tape { outputs: outputs.iter().map(|output| compiler.registers[output]).collect(), ..compiler.tape }
    }
}

#[derive(Default)]
struct Compiler<'a> {
    tape: Tape,
    /// The calls of the sites not yet emitted, by function and arguments.
    calls: HashMap<SiteKey<'a>, Vec<(&'a Expr, &'a Call)>>,
    registers: HashMap<&'a Expr, usize>,
    emitted: HashMap<Step, usize>,
}

type SiteKey<'a> = (usize, &'a [Expr]);

impl<'a> Compiler<'a> {
    fn node(&mut self, expr: &'a Expr) {
        let of = |child| self.registers[child];
        let register = match expr.node() {
            Node::Number(value) => self.emit(Step::Number(value.to_bits())),
            Node::Var(var) => self.emit(Step::Var(*var)),
            Node::Unary(op, a) => self.emit(Step::Unary(*op, of(a))),
            Node::Binary(op, a, b) => match (op, b.as_number()) {
                (Binary::Pow, Some(n)) if n.fract() == 0.0 && n.abs() <= MAX_MULTIPLIED_POWER => {
                    self.power(of(a), n as i32)
                }
                (Binary::Add | Binary::Mul, _) => self.emit(Step::Binary(*op, of(a).min(of(b)), of(a).max(of(b)))),
                _ => self.emit(Step::Binary(*op, of(a), of(b))),
            },
            Node::If(test, then, otherwise) => self.emit(Step::If(of(test), of(then), of(otherwise))),
            Node::Call(call) => return self.site(call),
        };
        self.registers.insert(expr, register);
    }

    /// `base^n` by repeated squaring.
    fn power(&mut self, base: usize, n: i32) -> usize {
        let step = match n {
            ..0 => Step::Binary(Binary::Div, self.power(base, 0), self.power(base, -n)),
            0 => Step::Number(1f64.to_bits()),
            1 => return base,
            _ if n % 2 == 1 => Step::Binary(Binary::Mul, base, self.power(base, n - 1)),
            _ => {
                let root = self.power(base, n / 2);
                Step::Binary(Binary::Mul, root, root)
            }
        };
        self.emit(step)
    }

    /// Emits the whole site of `call`, unless an earlier call has.
    fn site(&mut self, call: &'a Call) {
        let Some(calls) = self.calls.remove(&(call.function, &call.arguments)) else { return };
        let start = self.tape.steps.len();
        for argument in &call.arguments {
            self.push(Step::Copy(self.registers[argument]));
        }
        let middle = self.tape.steps.len();
        for (index, (expr, _)) in calls.iter().enumerate() {
            let register = self.push(if index == 0 { Step::Call(self.tape.sites.len()) } else { Step::Result });
            self.registers.insert(expr, register);
        }
        self.tape.frames.push(Frame { arguments: start..middle, results: middle..self.tape.steps.len() });
        let results = calls.iter().map(|(_, call)| (call.output, call.order.clone())).collect();
        self.tape.sites.push(Site { function: call.function, arguments: call.arguments.clone(), results });
    }

    /// The register that holds `step`, which is a new one only if no earlier step is the same.
    fn emit(&mut self, step: Step) -> usize {
        let register = self.emitted.get(&step).copied().unwrap_or_else(|| self.push(step));
        self.emitted.insert(step, register);
        register
    }

    fn push(&mut self, step: Step) -> usize {
        let active = &self.tape.active;
        let is_active = match step {
            Step::Var(Var::Unknown(_)) | Step::Call(_) | Step::Result => true,
            Step::Number(_) | Step::Var(_) => false,
            Step::Unary(op, a) => !op.is_step() && active[a],
            Step::Binary(op, a, b) => !op.is_step() && (active[a] || active[b]),
            Step::If(_, then, otherwise) => active[then] || active[otherwise],
            Step::Copy(a) => active[a],
        };
        self.tape.active.push(is_active);
        self.tape.steps.push(step);
        self.tape.steps.len() - 1
    }
}
