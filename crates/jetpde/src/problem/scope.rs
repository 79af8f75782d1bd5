//! What each name means in one experiment.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use jetpde_data::Clock;
use jetpde_expr::{Argument, Ast, AstKind, Call, Expr, Name, Node, Var};
use jetpde_geometry::Shape;

use super::calls::Lowering;
use super::document::{Kind, Table, Text, Value};
use super::fault::{Checked, Fault, Span};
use super::{Coordinate, FIELDS, Function, FunctionKind, Mapping, Role, limits};
use crate::columns;

const KEYWORDS: [&str; 7] = ["at", "on", "in", "where", "and", "or", "not"];

#[derive(Clone)]
pub(super) enum Symbol {
    Coordinate(usize),
    Field(usize),
    Number(usize),
    Function(usize),
    /// An entry of `[define]` that nothing has needed yet.
    Pending(Arc<(Text, Ast)>),
    Defined(Expr),
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub fields: Vec<String>,
    pub coordinates: Vec<Coordinate>,
    /// What the time counts, where it has a unit.
    pub clock: Option<Clock>,
    /// Empty until the ends of the domain, which may use definitions, are worked out.
    pub bounds: Vec<[f64; 2]>,
    /// That of the domain, unless it is a box.
    pub shape: Option<Shape>,
    /// The entries of `[shapes]`, whose names are apart from all others.
    pub shapes: BTreeMap<String, Shape>,
    /// Whether derivatives of fields stay as written, for `fluxes` to read.
    pub defers: bool,
    /// Whether what would be misread is refused. It is for the statements of a new problem, but a saved one must open.
    pub is_strict: bool,
    /// Whether a derivative has been taken across a jump.
    pub has_flux_jump: bool,
    /// Why networks and grids could not follow one such jump, which lies on no switch.
    pub loose_jump: Option<Fault>,
    pub uses_laplace: bool,
    /// The coordinates by which something has been differentiated by name.
    pub written_axes: BTreeSet<usize>,
    /// A function has no arguments until its first call.
    pub functions: Vec<Function>,
    /// With the place of each declaration.
    pub symbols: BTreeMap<String, (Symbol, Span)>,
    /// One for each data set so far.
    pub mappings: Vec<Mapping>,
    /// The first data file that says what its time counts, and that.
    pub counted: Option<(String, Clock)>,
    pub warnings: Vec<String>,
}

/// A derivative of a field at the current point.
pub(crate) fn field(output: usize, order: Vec<u8>) -> Expr {
    let arguments = (0..order.len()).map(|index| Expr::var(Var::Coordinate(index))).collect();
    Expr::call(Call { function: FIELDS, output, order, arguments })
}

pub(crate) fn is_name(text: &str) -> bool {
    !KEYWORDS.contains(&text)
        && jetpde_expr::parse(text).is_ok_and(|ast| ast.as_name().is_some_and(|name| name.text == text))
}

/// Whether it needs only a point to be evaluated, and perhaps the normal there.
pub(super) fn is_known(expr: &Expr) -> bool {
    !expr.any(|node| matches!(node, Node::Call(_) | Node::Var(Var::Unknown(_))))
}

pub(super) fn has_normal(expr: &Expr) -> bool {
    expr.any(|node| matches!(node, Node::Var(Var::Normal(_))))
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.symbols.get(name).map(|(symbol, _)| symbol)
    }

    pub fn coordinate_names(&self) -> Vec<String> {
        self.coordinates.iter().map(|coordinate| coordinate.name.clone()).collect()
    }

    pub fn space(&self) -> Vec<usize> {
        (0..self.coordinates.len()).filter(|&index| self.coordinates[index].role == Role::Space).collect()
    }

    /// The time of a date, if the range of time is given in dates.
    pub fn date(&self, text: &str) -> Option<f64> {
        self.clock?.time(jetpde_data::date(text)?)
    }

    /// What a coordinate is to a data file.
    pub fn kind(&self, axis: usize) -> columns::Kind {
        if self.coordinates[axis].role == Role::Time {
            columns::Kind::Time(self.clock)
        } else {
            columns::Kind::Coordinate
        }
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Whether the fit can change its value.
    pub fn is_fitted(&self, expr: &Expr) -> bool {
        expr.any(|node| match node {
            Node::Call(call) => {
                call.function == FIELDS || self.functions.get(call.function - 1).is_some_and(|f| f.kind.is_unknown())
            }
            node => matches!(node, Node::Var(Var::Unknown(_))),
        })
    }

    pub fn declare(&mut self, name: &Text, symbol: Symbol) -> Checked<()> {
        if !is_name(&name.value) {
            return Err(name.fault(format!("`{}` cannot be a name", name.value)).help(format!(
                "a name is a letter, then letters, digits or `_`, and is none of the words {}",
                KEYWORDS.join(", ")
            )));
        }
        let earlier = match self.symbols.insert(name.value.clone(), (symbol, name.inside())) {
            None => return Ok(()),
            Some((Symbol::Coordinate(_), _)) => "a coordinate",
            Some((Symbol::Field(_), _)) => "a field",
            Some((Symbol::Number(_), _)) => "an unknown",
            Some((Symbol::Function(_), _)) => "a function",
            Some((Symbol::Pending(_) | Symbol::Defined(_), _)) => "a definition",
        };
        let message = format!("`{}` is declared twice: it is also {earlier}", name.value);
        Err(name.fault(message).help("rename or remove one of the two"))
    }

    pub fn declare_function(&mut self, name: &Text, kind: FunctionKind) -> Checked<()> {
        self.declare(name, Symbol::Function(self.functions.len()))?;
        self.functions.push(Function { name: name.value.clone(), arguments: Vec::new(), kind });
        Ok(())
    }

    /// Declares the entries of a `[define]`. They are worked out when needed, so their order is free.
    pub fn define(&mut self, table: &Table) -> Checked<()> {
        for (name, value) in &table.entries {
            let symbol = match &value.kind {
                Kind::Text(text) if self.dated(value).is_none() => {
                    Symbol::Pending(Arc::new((text.clone(), text.parse(jetpde_expr::parse)?)))
                }
                _ => Symbol::Defined(Expr::number(self.constant(value)?)),
            };
            self.declare(name, symbol)?;
        }
        Ok(())
    }

    /// Drops a shared definition, for an experiment to replace.
    pub fn undefine(&mut self, name: &str) {
        if matches!(self.get(name), Some(Symbol::Pending(_) | Symbol::Defined(_))) {
            self.symbols.remove(name);
        }
    }

    /// Works out the remaining definitions, so that a mistake in an unused one shows too.
    pub fn resolve_all(&mut self) -> Checked<()> {
        self.symbols.keys().cloned().collect::<Vec<_>>().iter().try_for_each(|name| self.resolve(name))
    }

    /// Works out those that need nothing which is still to be declared.
    pub fn resolve_constants(&mut self) {
        self.symbols.keys().cloned().collect::<Vec<_>>().iter().for_each(|name| _ = self.resolve(name));
    }

    /// Works out a definition after those that it uses: depth first, on a stack of its own, as chains can be long.
    fn resolve(&mut self, name: &str) -> Checked<()> {
        let mut stack = vec![(name.to_owned(), false)];
        // The definitions begun and not finished, which are the path to the current one.
        let mut open = HashSet::new();
        while let Some((name, ready)) = stack.pop() {
            let Some(Symbol::Pending(definition)) = self.get(&name).cloned() else { continue };
            let (text, ast) = &*definition;
            if ready {
                let expr = self.lower_resolved(text, ast)?;
                open.remove(&name);
                self.symbols.entry(name).and_modify(|(symbol, _)| *symbol = Symbol::Defined(expr));
                continue;
            }
            open.insert(name.clone());
            stack.push((name, true));
            for used in names(ast) {
                if open.contains(&used.text) {
                    let path = stack.iter().filter(|(_, ready)| *ready).map(|(name, _)| name.as_str());
                    let cycle: Vec<_> = path.skip_while(|name| *name != used.text).chain([&*used.text]).collect();
                    let message = format!("`{}` is defined in terms of itself: {}", used.text, cycle.join(" -> "));
                    return Err(Fault::new(&text.locate(&used.span), message)
                        .help("give it a value; what an equation determines is a field or an unknown"));
                }
                stack.push((used.text.clone(), false));
            }
        }
        Ok(())
    }

    /// The meaning of `ast`, which is all or part of `text`.
    pub fn lower(&mut self, text: &Text, ast: &Ast) -> Checked<Expr> {
        names(ast).into_iter().try_for_each(|name| self.resolve(&name.text))?;
        self.lower_resolved(text, ast)
    }

    fn lower_resolved(&mut self, text: &Text, ast: &Ast) -> Checked<Expr> {
        let mut lowering = Lowering { scope: self, text: &text.value };
        let expr = jetpde_expr::lower(ast, &mut lowering).map_err(|fault| lowering.advise(fault));
        expr.and_then(|expr| limits::check(&expr, &ast.span).map(|()| expr)).map_err(|fault| text.place(fault))
    }

    /// An expression that has a value at every point of the domain.
    pub fn interior(&mut self, text: &Text) -> Checked<Expr> {
        let expr = self.lower(text, &text.parse(jetpde_expr::parse)?)?;
        if has_normal(&expr) {
            return Err(text.fault("there is no normal here").help("write out the derivative, such as `-u_x`"));
        }
        Ok(expr)
    }

    fn dated(&self, value: &Value) -> Option<f64> {
        self.date(value.date()?)
    }

    /// A number, a date, or a string that holds an expression.
    fn value(&mut self, value: &Value) -> Checked<Expr> {
        match &value.kind {
            _ if let Some(time) = self.dated(value) => Ok(Expr::number(time)),
            Kind::Number(number) if number.is_finite() => Ok(Expr::number(*number)),
            Kind::Number(_) => Err(Fault::new(&value.span, "this is not a finite number")),
            Kind::Text(text) => self.interior(text),
            _ => Err(value.expected("a number, or an expression in quotes")),
        }
    }

    pub fn constant(&mut self, value: &Value) -> Checked<f64> {
        constant(&self.value(value)?, &value.span)
    }

    /// An expression in the coordinates.
    pub fn formula(&mut self, value: &Value) -> Checked<Expr> {
        let expr = self.value(value)?;
        positional(expr, &value.span)
    }
}

pub(super) fn constant(expr: &Expr, span: &Span) -> Checked<f64> {
    expr.as_number().ok_or_else(|| {
        Fault::new(span, "this must be a constant").help("it may use numbers, `pi` and the constants of [define]")
    })
}

/// Refuses all but an expression in the coordinates.
pub(super) fn positional(expr: Expr, span: &Span) -> Checked<Expr> {
    if is_known(&expr) && !has_normal(&expr) {
        return Ok(expr);
    }
    Err(Fault::new(span, "this may depend only on coordinates and constants")
        .help("remove the fields, unknowns, declared functions and normals from it"))
}

/// The names that stand for values in `ast`.
fn names(ast: &Ast) -> Vec<&Name> {
    match &ast.kind {
        AstKind::Number(_) | AstKind::Text(_) => vec![],
        AstKind::Name(name) => vec![name],
        AstKind::Negate(a) | AstKind::Not(a) => names(a),
        AstKind::Power(a, b) => [names(a), names(b)].concat(),
        AstKind::Chain(first, rest) => {
            names(first).into_iter().chain(rest.iter().flat_map(|(_, a)| names(a))).collect()
        }
        AstKind::List(items) => items.iter().flat_map(names).collect(),
        AstKind::Call(_, arguments) => arguments
            .iter()
            .flat_map(|(Argument::Plain(a) | Argument::Named(_, a) | Argument::On(a, _) | Argument::In(a, _))| names(a))
            .collect(),
    }
}
