//! A problem and its expressions as text, in the user's names.

use jetpde_expr::{Call, Expr, Names, Var};
use jetpde_geometry::Shape;

use super::fault::clip;
use super::{DataSet, FIELDS, Function, FunctionKind, Guess, Problem, Role, Statement, Switch, suffix};
use crate::function::integral::Integral;
use crate::summary::short;

/// Characters shown of one side of a statement.
const SHOWN: usize = 2000;

/// The shortest digits that read back the same, with an exponent where that is shorter to read.
pub(super) fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

struct UserNames<'a>(&'a Problem);

impl Names for UserNames<'_> {
    fn var(&self, var: Var) -> String {
        match var {
            Var::Coordinate(index) => self.0.coordinates[index].name.clone(),
            Var::Normal(index) => format!("n_{}", self.0.coordinates[index].name),
            Var::Unknown(index) => self.0.numbers[index].name.clone(),
            Var::Column(index) => format!("column{}", index + 1),
            Var::Argument(index) => format!("argument{}", index + 1),
            Var::Dummy(index) => format!("dummy{}", index + 1),
        }
    }

    fn call(&self, call: &Call, arguments: &[String]) -> String {
        if let Some(integral) = Integral::of(call, &self.0.scopes[0].others()) {
            return self.0.integral_text(&integral);
        }
        if call.function != FIELDS {
            let marks = match call.order[..] {
                [count] => "'".repeat(count.into()),
                _ if call.order.iter().all(|&count| count == 0) => String::new(),
                _ => format!("'{:?}", call.order),
            };
            return format!("{}{marks}({})", self.0.functions[call.function - 1].name, arguments.join(", "));
        }
        let replaced = (0..arguments.len()).filter(|&index| call.arguments[index] != Expr::var(Var::Coordinate(index)));
        let replaced: Vec<_> = replaced.map(|k| format!("{} = {}", self.0.coordinates[k].name, arguments[k])).collect();
        let name = self.derivative(call.output, call.order.iter().map(|&count| count.into()).collect());
        if replaced.is_empty() { name } else { format!("{name}({})", replaced.join(", ")) }
    }
}

impl UserNames<'_> {
    /// The shortest spelling that reads back as this derivative.
    fn derivative(&self, field: usize, order: Vec<usize>) -> String {
        let Problem { fields, scopes, .. } = self.0;
        let coordinates = scopes[0].coordinate_names();
        let reads_back = |name: &String| {
            scopes.iter().all(|scope| !scope.symbols.contains_key(name))
                && suffix::readings(name, fields, &coordinates) == [(field, order.clone())]
        };
        let spellings = ["", "_"].map(|separator| suffix::spell(&fields[field], &order, &coordinates, separator));
        spellings
            .into_iter()
            .find(reads_back)
            .unwrap_or_else(|| suffix::spell_out(&fields[field], &order, &coordinates))
    }
}

impl Problem {
    /// An expression in the user's names: `u_xx`, `u(x = 1)`, `N(u, u_x)`. A derivative of a function is `k'(u)`, or
    /// `N'[1, 0](u, u_x)` with the order for each argument.
    pub fn text(&self, expr: &Expr) -> String {
        expr.text(&UserNames(self))
    }

    /// Values of some coordinates, to four digits: `x = 0.37, y = 0.58`.
    pub(crate) fn spell(&self, values: impl IntoIterator<Item = (usize, f64)>) -> String {
        let spell = |(axis, value): (usize, f64)| {
            format!("{} = {}", self.coordinates[axis].name, self.date(axis, value).unwrap_or(short(value)))
        };
        values.into_iter().map(spell).collect::<Vec<_>>().join(", ")
    }

    /// The problem as understood, with definitions and derivatives written out.
    pub fn describe(&self) -> String {
        let prior = |[mean, deviation]: [f64; 2]| format!(", with the prior {} ± {}", number(mean), number(deviation));
        let numbers = (self.numbers.iter())
            .map(|n| n.name.clone() + &guess(Some(n.start), n.min, n.max) + &n.prior.map(prior).unwrap_or_default());
        let functions = |unknown| self.functions.iter().filter(move |f| f.kind.is_unknown() == unknown).map(function);
        let mut lines = vec![format!("fields: {}", self.fields.join(", "))];
        lines.extend(self.counting().map(|counting| counting.to_string()));
        lines.extend(section("unknowns", numbers.chain(functions(true))));
        lines.extend(section("functions", functions(false)));
        lines.extend(section(
            "report",
            self.report.iter().map(|own| format!("{} = {}", own.name, self.text(&own.expr))),
        ));
        lines.extend(section("guesses", self.describe_guesses()));
        match &self.experiments[..] {
            [_] => lines.extend(self.describe_experiment(0)),
            many => lines.extend(
                (0..many.len())
                    .flat_map(|index| section(&format!("experiment {}", index + 1), self.describe_experiment(index))),
            ),
        }
        lines.extend(section("settings", self.expert.iter().flat_map(|expert| expert.describe())));
        lines.extend(section("warnings", self.warnings.iter().cloned()));
        lines.join("\n") + "\n"
    }

    fn describe_guesses(&self) -> impl Iterator<Item = String> {
        let given = self.fields.iter().zip(&self.guesses).filter(|(_, given)| **given != Guess::default());
        given.map(|(name, Guess { start, min, max })| {
            let start = start.as_ref().map_or(String::new(), |start| format!(", starting at {}", self.shown(start)));
            format!("{name}{start}{}", guess(None, *min, *max))
        })
    }

    /// A shape's bounding box and its size.
    fn describe_shape(&self, shape: &Shape) -> String {
        let rounded = |value: f64| number(format!("{value:.5e}").parse().unwrap_or(value));
        let ranges = self.space().into_iter().zip(shape.bounds().unwrap_or_default());
        let range = |(axis, [low, high]): (usize, [f64; 2])| {
            format!("{} from {} to {}", self.coordinates[axis].name, rounded(low), rounded(high))
        };
        let size: f64 = shape.quadrature(4000).weights.iter().sum();
        let size = number(format!("{size:.2e}").parse().unwrap_or(size));
        let measure = ["length", "area", "volume"][shape.dimension() - 1];
        format!("{}; {measure} about {size}", ranges.map(range).collect::<Vec<_>>().join(", "))
    }

    fn describe_experiment(&self, index: usize) -> Vec<String> {
        let (experiment, shapes) = (&self.experiments[index], &self.scopes[index].shapes);
        let shape = experiment.shape.iter().map(|shape| format!("a shape with {}", self.describe_shape(shape)));
        let named = shapes.iter().map(|(name, shape)| format!("{name}: {}", self.describe_shape(shape)));
        let switches = experiment.switches.iter().map(|switch| match switch {
            Switch::Level(level) => format!("where {} changes sign", self.shown(level)),
            Switch::Shape(shape) => {
                let name = shapes.iter().find(|(_, other)| *other == shape).map_or("a shape", |(name, _)| name);
                format!("on the edge of {name}")
            }
        });
        let fluxes = experiment.equations.iter().flat_map(|equation| &equation.fluxes);
        let fluxes = fluxes.filter(|_| !experiment.switches.is_empty()).map(|flux| self.shown(flux));
        let domain = self.coordinates.iter().zip(&experiment.bounds).map(|(coordinate, &[low, high])| {
            let role = match coordinate.role {
                Role::Time => "time",
                Role::Space => "space",
                Role::Parameter => "parameter",
            };
            let periodic = if coordinate.periodic { ", periodic" } else { "" };
            format!("{} from {} to {} ({role}{periodic})", coordinate.name, number(low), number(high))
        });
        let gauges = experiment.zero_means.iter().map(|gauge| &gauge.statement);
        let reference = self.fields.iter().zip(&experiment.reference);
        let reference = reference.filter_map(|(name, expr)| Some(format!("{name} = {}", self.shown(expr.as_ref()?))));
        [
            section("domain", domain.chain(shape)),
            section("shapes", named),
            section("equations", experiment.equations.iter().map(|statement| self.statement(statement))),
            section("switches", switches),
            section("continuous across switches", fluxes),
            section(
                "conditions",
                experiment.conditions.iter().chain(gauges).map(|statement| self.statement(statement)),
            ),
            section("reference", reference),
            section("data", experiment.data.iter().map(data)),
        ]
        .concat()
    }

    fn shown(&self, expr: &Expr) -> String {
        clip(&self.text(expr), SHOWN)
    }

    fn statement(&self, statement: &Statement) -> String {
        let mut text = format!("{} = {}", self.shown(&statement.left), self.shown(&statement.right));
        for (position, &(index, value)) in statement.place.fixed.iter().enumerate() {
            let lead = if position == 0 { " at" } else { "," };
            text += &format!("{lead} {} = {}", self.coordinates[index].name, number(value));
        }
        if statement.place.boundary || statement.place.inside.is_some() {
            let word = if statement.place.boundary { "on" } else { "in" };
            text += &format!(" {word} {}", statement.place.name.as_deref().unwrap_or("boundary"));
        }
        if let Some(filter) = &statement.filter {
            text += &format!(" where {}", self.shown(filter));
        }
        text
    }
}

/// Nothing where there are no lines.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.into_iter().map(|line| format!("  {line}")).collect();
    if !lines.is_empty() {
        lines.insert(0, format!("{title}:"));
    }
    lines
}

fn guess(start: Option<f64>, min: f64, max: f64) -> String {
    let parts = [("starting at", start.unwrap_or(f64::NAN)), ("at least", min), ("at most", max)];
    let given = parts.into_iter().filter(|(_, value)| value.is_finite());
    given.map(|(words, value)| format!(", {words} {}", number(value))).collect()
}

fn function(function: &Function) -> String {
    let kind = match &function.kind {
        FunctionKind::Network(options) => {
            let hidden = options.hidden.as_ref().map_or(String::new(), |widths| format!(" with layers {widths:?}"));
            format!("a network{hidden}{}", guess(options.start, options.min, options.max))
        }
        FunctionKind::Formula(library) => format!("a formula, from {} candidate terms", library.terms.len()),
        FunctionKind::Found(formula) => format!("found as a formula in {}", formula.arguments.join(", ")),
        FunctionKind::Learned(law) => format!("learned as a function of {}", law.arguments.join(", ")),
        FunctionKind::Table(table) => {
            let axes = table.arguments.iter().zip(table.shape()).zip(table.ranges());
            let axis = |((name, count), [low, high]): (_, [f64; 2])| {
                format!("{count} values of {name} from {} to {}", number(low), number(high))
            };
            format!("a table at {}", axes.map(axis).collect::<Vec<_>>().join(", "))
        }
    };
    format!("{}({}), {kind}", function.name, function.arguments.join(", "))
}

fn data(data: &DataSet) -> String {
    let label = |series: &super::Series| series.label.clone() + if series.sigma.is_some() { " with sigma" } else { "" };
    let labels = data.series.iter().map(label).collect::<Vec<_>>().join(", ");
    let purpose = if data.test { "scored only" } else { "used" };
    format!("{}: {labels}; {} rows {purpose}, {} left out", data.file, data.points[0].len(), data.left_out)
}
