//! The meaning of names and calls in an expression: fields, derivatives, operators and declared functions.

use jetpde_expr::{Argument, Ast, Call, Expr, Name, Var, lower};

use super::fault::{Checked, Fault, Span, listed, suggest};
use super::limits::{self, MAX_ORDER};
use super::scope::{Scope, Symbol, field, positional};
use super::{FIELDS, FunctionKind, Role, coordinates, deltas, domain, field_calls, fluxes, integrals, place, suffix};

/// The spans of its faults are bytes of `text`.
pub(super) struct Lowering<'a> {
    pub scope: &'a mut Scope,
    pub text: &'a str,
}

impl jetpde_expr::Scope for Lowering<'_> {
    type Error = Fault;

    fn name(&mut self, name: &Name) -> Checked<Option<Expr>> {
        Ok(match self.scope.get(&name.text) {
            Some(&Symbol::Coordinate(index)) => Some(Expr::var(Var::Coordinate(index))),
            Some(&Symbol::Number(index)) => Some(Expr::var(Var::Unknown(index))),
            Some(Symbol::Defined(expr)) => Some(expr.clone()),
            Some(Symbol::Function(_)) => {
                return Err(Fault::new(&name.span, format!("`{}` is a function", name.text))
                    .help(format!("call it with what it depends on, as in `{}(x)`", name.text)));
            }
            Some(Symbol::Field(_) | Symbol::Pending(_)) | None => match self.field(name)? {
                None => self.suffixed(name)?,
                Some(field) => {
                    let orders = field_calls(&field).into_iter().flat_map(|(_, call)| call.order);
                    self.scope.written_axes.extend(orders.enumerate().filter(|(_, n)| *n > 0).map(|(axis, _)| axis));
                    Some(field)
                }
            },
        })
    }

    fn text(&mut self, text: &Name) -> Checked<Option<Expr>> {
        Ok(self.scope.date(&text.text).map(Expr::number))
    }

    fn call(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Checked<Option<Expr>> {
        if let Some(&Symbol::Function(index)) = self.scope.get(&name.text) {
            return self.function(index, arguments, &span).map(Some);
        }
        let named = arguments.iter().any(|argument| matches!(argument, Argument::Named(..)));
        let expr = match (name.text.as_str(), self.field(name)?) {
            (_, Some(field)) if named => self.replaced(&field, arguments)?,
            ("integral", _) => integrals::read(self, arguments, &span)?,
            ("d", _) => self.derivative(arguments, &span)?,
            ("laplace" | "dn", _) => self.operator(&name.text, arguments, &span)?,
            _ => return Ok(None),
        };
        Ok(Some(expr))
    }

    fn known(&self) -> Vec<String> {
        self.scope.symbols.keys().cloned().collect()
    }
}

impl Lowering<'_> {
    /// Explains `u(0, t)`, which fails only once `u` has proved not to be a built-in function as well as a field.
    pub fn advise(&self, fault: Fault) -> Fault {
        let name = Name { text: self.text[fault.span.clone()].into(), span: fault.span.clone() };
        if !self.text[fault.span.end..].trim_start().starts_with('(') || !matches!(self.field(&name), Ok(Some(_))) {
            return fault;
        }
        let (u, x) = (&name.text, &self.scope.coordinates[0].name);
        fault.help(format!("write `{u}` alone, `{u}({x} = 0)` for another place, or `{u}*(...)` to multiply"))
    }

    /// `u` or `u_xx`.
    fn field(&self, name: &Name) -> Checked<Option<Expr>> {
        let Scope { fields, coordinates, .. } = &*self.scope;
        match self.scope.get(&name.text) {
            Some(&Symbol::Field(index)) => return Ok(Some(field(index, vec![0; coordinates.len()]))),
            Some(_) => return Ok(None),
            None => {}
        }
        let coordinates = self.scope.coordinate_names();
        match &suffix::readings(&name.text, fields, &coordinates)[..] {
            [] => Ok(None),
            [(_, order)] if order.iter().sum::<usize>() > MAX_ORDER => Err(limits::order_fault(&name.span)),
            [(index, order)] => Ok(Some(field(*index, order.iter().map(|&count| count as u8).collect()))),
            [one, other, ..] => {
                let [one, other] = [one, other].map(|(k, order)| suffix::spell_out(&fields[*k], order, &coordinates));
                Err(Fault::new(&name.span, format!("`{}` is ambiguous", name.text))
                    .help(format!("write `{one}` or `{other}`")))
            }
        }
    }

    /// Another name with a suffix: a component of the normal, or a derivative that does not exist.
    fn suffixed(&self, name: &Name) -> Checked<Option<Expr>> {
        let Some((stem, suffix)) = name.text.rsplit_once('_') else { return Ok(None) };
        let unknown = |help: String| Err(Fault::new(&name.span, format!("unknown name `{}`", name.text)).help(help));
        match (self.scope.get(stem), self.scope.get(suffix)) {
            (_, Some(&Symbol::Coordinate(index))) if stem == "n" => match self.scope.coordinates[index].role {
                Role::Space => Ok(Some(Expr::var(Var::Normal(index)))),
                _ => unknown(format!("`{suffix}` is not a direction in space, so the normal has no such component")),
            },
            (Some(Symbol::Field(_)), _) => unknown(format!(
                "the suffix of a derivative is made of coordinates, which are {}",
                listed(&self.scope.coordinate_names())
            )),
            (Some(_), Some(Symbol::Coordinate(_))) => {
                unknown(format!("only a field takes a suffix: write `d({stem}, {suffix})`"))
            }
            (None, _) if !suffix::orders(suffix, &self.scope.coordinate_names()).is_empty() => {
                unknown(format!("`{stem}` is not a field; {}", suggest(stem, &self.scope.fields)))
            }
            _ => Ok(None),
        }
    }

    /// `u(x = 1)`.
    fn replaced(&mut self, field: &Expr, arguments: &[Argument]) -> Checked<Expr> {
        let mut values = vec![None; self.scope.coordinates.len()];
        for argument in arguments {
            let Argument::Named(name, ast) = argument else {
                return Err(Fault::new(&argument.span(), "this replaces no coordinate").help("name it, as in `x = 1`"));
            };
            let index = domain::coordinate(self.scope, name)?;
            let mut value = positional(lower(ast, self)?, &ast.span)?;
            if let (Some(number), false) = (value.as_number(), self.scope.bounds.is_empty()) {
                value = Expr::number(domain::fix(self.scope, index, number, &argument.span())?);
            }
            if values[index].replace(value).is_some() {
                return Err(Fault::new(&name.span, "this coordinate is already replaced").help("give it one value"));
            }
        }
        if let [first, .., last] | [first @ last] = arguments {
            let fixed =
                values.iter().enumerate().filter_map(|(index, value)| Some((index, value.as_ref()?.as_number()?)));
            place::at(fixed.collect(), &(first.span().start..last.span().end), self.scope)?;
        }
        Ok(field.substitute(|var| if let Var::Coordinate(index) = var { values[index].clone() } else { None }))
    }

    /// `d(expr, x)` and `d(expr, x, 2)`.
    fn derivative(&mut self, arguments: &[Argument], span: &Span) -> Checked<Expr> {
        let usage = |span: &Span, what: &str| Fault::new(span, what).help("write `d(expr, x)` or `d(expr, x, 2)`");
        let (operand, by, order) = match plain(arguments)?[..] {
            [operand, by] => (operand, by, None),
            [operand, by, order] => (operand, by, Some(order)),
            _ => return Err(usage(span, "`d` takes an expression, a coordinate and perhaps an order")),
        };
        let index =
            domain::coordinate(self.scope, by.as_name().ok_or_else(|| usage(&by.span, "expected a coordinate"))?)?;
        let order = match order {
            None => 1,
            Some(order) => match lower(order, self)?.as_number() {
                Some(n) if n > MAX_ORDER as f64 => return Err(limits::order_fault(&order.span)),
                Some(n) if n >= 0.0 && n.fract() == 0.0 => n as usize,
                _ => return Err(usage(&order.span, "the order must be a whole number, 0 or more")),
            },
        };
        let operand = lower(operand, self)?;
        self.scope.written_axes.insert(index);
        differentiate(&operand, index, order, span, self.scope)
    }

    /// `laplace(expr)` = Σ ∂²/∂x² and `dn(expr)` = Σ n_x ∂/∂x, over space. A periodic direction has no normal.
    fn operator(&mut self, name: &str, arguments: &[Argument], span: &Span) -> Checked<Expr> {
        let [operand] = plain(arguments)?[..] else {
            return Err(Fault::new(span, format!("`{name}` takes one argument")).help(format!("write `{name}(u)`")));
        };
        let operand = lower(operand, self)?;
        let mut terms = Vec::new();
        self.scope.uses_laplace |= name == "laplace";
        for (index, coordinate) in self.scope.coordinates.clone().into_iter().enumerate() {
            if coordinate.role != Role::Space || (name == "dn" && coordinate.periodic) {
                continue;
            }
            coordinates::check_cartesian(name, &coordinate.name, span, self.scope)?;
            terms.push(match name {
                // The normal derivative is taken on the boundary, so a jump inside is not in its way.
                "dn" => Expr::var(Var::Normal(index)) * derivative(&operand, index, span, self.scope)?,
                _ => differentiate(&operand, index, 2, span, self.scope)?,
            });
        }
        if terms.is_empty() {
            let lack = if name == "dn" { "boundary" } else { "coordinate" };
            return Err(Fault::new(span, format!("`{name}` has no meaning here: the domain has no {lack} in space"))
                .help("write the derivative by its coordinate, as in `u_t`"));
        }
        Ok(terms.into_iter().sum())
    }

    /// A call of `functions[index]`.
    fn function(&mut self, index: usize, arguments: &[Argument], span: &Span) -> Checked<Expr> {
        let arguments = plain(arguments)?;
        let spelling = |ast: &&Ast| self.text[ast.span.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        let written: Vec<String> = arguments.iter().map(spelling).collect();
        let function = &mut self.scope.functions[index];
        let name = &function.name;
        if written.is_empty() {
            return Err(Fault::new(span, format!("`{name}` needs an argument"))
                .help("call it with what it depends on; what depends on nothing is a number"));
        }
        if function.arguments.is_empty() {
            function.arguments.clone_from(&written);
        }
        let (own, origin) = match &function.kind {
            FunctionKind::Learned(law) => (&law.arguments, "it was learned as"),
            FunctionKind::Table(table) => (&table.arguments, "its table is of"),
            FunctionKind::Found(formula) => (&formula.arguments, "it was found as"),
            FunctionKind::Network(_) | FunctionKind::Formula(_) => (&function.arguments, "its first call is"),
        };
        let fault = |what| Fault::new(span, what).help(format!("{origin} `{name}({})`", own.join(", ")));
        if written.len() != own.len() {
            let plural = if own.len() == 1 { "" } else { "s" };
            return Err(fault(format!("`{name}` takes {} argument{plural}, not {}", own.len(), written.len())));
        }
        let displaced = |(given, own_here): (&String, &String)| {
            given != own_here && own.contains(given) && written.contains(own_here)
        };
        if !function.kind.is_unknown() && written.iter().zip(own).any(displaced) {
            return Err(fault(format!("`{name}` is called with its own arguments in another order")));
        }
        let arguments = arguments.into_iter().map(|ast| lower(ast, self)).collect::<Checked<Vec<_>>>()?;
        Ok(Expr::call(Call { function: FIELDS + 1 + index, output: 0, order: vec![0; arguments.len()], arguments }))
    }
}

fn differentiate(expr: &Expr, coordinate: usize, order: usize, span: &Span, scope: &mut Scope) -> Checked<Expr> {
    (0..order).try_fold(expr.clone(), |expr, _| {
        if !scope.defers && !scope.bounds.is_empty() {
            deltas::check(&expr, coordinate, span, scope)?;
        }
        derivative(&expr, coordinate, span, scope)
    })
}

/// Each derivative is checked, so that an expression that grows too fast is stopped early.
fn derivative(expr: &Expr, coordinate: usize, span: &Span, scope: &Scope) -> Checked<Expr> {
    let deferred = scope.defers.then(|| fluxes::defer(expr, coordinate)).flatten();
    let derivative = deferred.unwrap_or_else(|| expr.derivative(Var::Coordinate(coordinate)));
    limits::check(&derivative, span).map(|()| derivative)
}

fn plain(arguments: &[Argument]) -> Checked<Vec<&Ast>> {
    let refuse = |span| Fault::new(&span, "expected a plain expression").help("only a field takes `name = value`");
    arguments.iter().map(|argument| argument.plain().ok_or_else(|| refuse(argument.span()))).collect()
}
