//! Puts the sections of a file together.

use std::collections::HashSet;

use jetpde_expr::{Expr, Node, Var};

use super::document::{self, Kind, Table, Text};
use super::fault::{Checked, Fault};
use super::scope::{Scope, Symbol};
use super::supply::{ReadLaws, Supply};
use super::unknowns::Owner;
use super::{Experiment, FIELDS, FunctionKind, Group, Problem, Source, Statement};
use super::{
    coordinates, data, domain, expert, fluxes, functions, groups, guess, report, shapes, statement, switches, unknowns,
};

pub(super) const KEYS: [&str; 16] = [
    "fields",
    "equations",
    "conditions",
    "domain",
    "shapes",
    "define",
    "unknowns",
    "functions",
    "guess",
    "reference",
    "report",
    "data",
    "experiments",
    "network",
    "training",
    "sampling",
];
const EXPERIMENT_KEYS: [&str; 5] = ["data", "conditions", "define", "unknowns", "domain"];

/// Where the things that a problem refers to come from.
pub(super) enum Inputs<'a> {
    Files { supply: &'a Supply, read_laws: ReadLaws, seed: u64 },
    Saved { known: &'a dyn Fn(&str) -> Option<FunctionKind>, groups: &'a [Group] },
}

pub(super) fn problem(source: &Source, inputs: &Inputs) -> Checked<Problem> {
    let root = document::parse(&source.text)?;
    root.allow(&KEYS)?;
    misplaced(&root)?;

    let (mut shared, mut numbers) = (Scope::default(), Vec::new());
    fields(&root, &mut shared)?;
    let domain = root.require("domain", "{ t = [0, 1], x = [-1, 1] }")?.table()?;
    domain::declare(domain, &mut shared)?;
    shared.clock = domain::clock(domain, matches!(inputs, Inputs::Files { .. }), &shared)?;
    unknowns::declare(root.section("unknowns")?, Owner::Shared, &mut shared, &mut numbers)?;
    functions::declare(root.section("functions")?, inputs, &mut shared)?;
    shared.define(root.section("define")?)?;

    let tables = root.tables("experiments")?;
    if let (Some(data), [_, ..]) = (root.get("data"), &tables[..]) {
        return Err(Fault::new(&data.span, "these data belong to no experiment")
            .help("move them into one, as [[experiments.data]]"));
    }
    let mut owns = Vec::new();
    if tables.is_empty() {
        owns.extend(groups::find(&root.tables("data")?, None, inputs, &shared)?.into_iter().map(|group| (None, group)));
    }
    for (index, own) in tables.into_iter().enumerate() {
        own.allow(&EXPERIMENT_KEYS)?;
        owns.push((Some(own), groups::find(&own.tables("data")?, Some(index), inputs, &shared)?.swap_remove(0)));
    }
    let (mut experiments, mut scopes, mut splits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (own, group)) in owns.into_iter().enumerate() {
        let (mut scope, tag) = (shared.clone(), group.tag(index));
        unknowns::declare(root.section("unknowns")?, Owner::Each(&tag), &mut scope, &mut numbers)?;
        if let Some(own) = own {
            let (unknowns, define) = (own.section("unknowns")?, own.section("define")?);
            unknowns.entries.iter().chain(&define.entries).for_each(|(name, _)| scope.undefine(&name.value));
            unknowns::declare(unknowns, Owner::One(&tag), &mut scope, &mut numbers)?;
            scope.define(define)?;
        }
        group.declare(&own.unwrap_or(&root).tables("data")?, &mut scope)?;
        let is_named = own.is_some() || group.label.is_some();
        let part = Part { own, index, group, splits: &mut splits };
        experiments.push(experiment(&root, part, inputs, &mut scope).map_err(|fault| match is_named {
            true => Fault { message: format!("in experiment {tag}: {}", fault.message), ..fault },
            false => fault,
        })?);
        // What the calls so far have shown carries over to the next experiment.
        (shared.functions, shared.warnings) = (scope.functions.clone(), scope.warnings.clone());
        shared.counted.clone_from(&scope.counted);
        scopes.push(scope);
    }
    scopes[0].functions.clone_from(&shared.functions);
    super::library::complete(&mut scopes[0], &experiments, matches!(inputs, Inputs::Files { .. }))?;
    shared.functions.clone_from(&scopes[0].functions);
    scopes.iter_mut().for_each(|scope| scope.functions.clone_from(&shared.functions));
    if let Inputs::Files { .. } = inputs {
        unused(&experiments, &scopes)?;
    }
    let guesses = guess::read(root.section("guess")?, &mut scopes)?;
    let report = report::read(root.section("report")?, &experiments, &mut scopes)?;
    scopes[0].warnings.clone_from(&shared.warnings);
    let expert = expert::read(&root, inputs, &experiments, &mut scopes)?;
    shared.warnings.clone_from(&scopes[0].warnings);
    let sought = shared.functions.iter().find(|function| matches!(function.kind, FunctionKind::Formula(_)));
    if let (Some(function), Some(_)) = (sought, &expert) {
        let message = "the search for a formula chooses its own networks and steps, so it takes no expert settings";
        return Err(
            Fault::new(&shared.symbols[&function.name].1, message).help("remove [network], [training] and [sampling]")
        );
    }

    let Scope { fields, coordinates, mut functions, warnings, .. } = shared;
    for function in functions.iter_mut().filter(|function| function.arguments.is_empty()) {
        match &function.kind {
            FunctionKind::Learned(law) => function.arguments.clone_from(&law.arguments),
            FunctionKind::Found(formula) => function.arguments.clone_from(&formula.arguments),
            FunctionKind::Table(table) => function.arguments.clone_from(&table.arguments),
            _ => {}
        }
    }
    Ok(Problem {
        source: source.clone(),
        fields,
        coordinates,
        numbers,
        functions,
        experiments,
        guesses,
        warnings,
        report,
        expert,
        scopes,
    })
}

/// TOML gives a key to the last `[header]` above it, which is rarely meant of a top-level key.
fn misplaced(root: &Table) -> Checked<()> {
    for (section, value) in &root.entries {
        let own: &[&str] = if section.value == "experiments" { &EXPERIMENT_KEYS } else { &[] };
        let tables = value.list().iter().filter_map(|value| value.table().ok()).filter(|table| table.headed);
        for (key, value) in tables.flat_map(|table| &table.entries) {
            let name = key.value.as_str();
            let alike = matches!(value.kind, Kind::List(_) | Kind::Table(_)) || KEYS[..3].contains(&name);
            if alike && KEYS.contains(&name) && !own.contains(&name) {
                return Err(key
                    .fault(format!("`{name}` is a top-level key, but here it belongs to [{}]", section.value))
                    .help("move it above the first [section]"));
            }
        }
    }
    Ok(())
}

fn fields(root: &Table, scope: &mut Scope) -> Checked<()> {
    let list = root.require("fields", "[\"u\"]")?;
    for name in root.texts("fields")? {
        scope.declare(name, Symbol::Field(scope.fields.len()))?;
        scope.fields.push(name.value.clone());
    }
    if scope.fields.is_empty() {
        return Err(Fault::new(&list.span, "there are no fields").help("name what to solve for: `fields = [\"u\"]`"));
    }
    Ok(())
}

/// What sets one experiment apart.
struct Part<'a> {
    /// Its entry of `[[experiments]]`.
    own: Option<&'a Table>,
    index: usize,
    group: Group,
    /// For each `[[data]]`, its file, if an earlier experiment has read it.
    splits: &'a mut Vec<Option<data::Split>>,
}

fn experiment(root: &Table, part: Part, inputs: &Inputs, scope: &mut Scope) -> Checked<Experiment> {
    let Part { own, index, group, splits } = part;
    shapes::declare(root.section("shapes")?, scope)?;
    domain::extent(root.section("domain")?, own.map(|own| own.section("domain")).transpose()?, scope)?;
    let unread = scope.clone();
    scope.is_strict = matches!(inputs, Inputs::Files { .. });
    let statements = |texts: Vec<&Text>, scope: &mut Scope| -> Checked<Vec<Statement>> {
        texts.into_iter().map(|text| statement::read(text, scope)).collect()
    };
    let mut equations = statements(root.texts("equations")?, scope)?;
    coordinates::check_time(&equations, scope)?;
    let (has_flux_jump, loose_jump) = (scope.has_flux_jump, scope.loose_jump.take());
    let mut conditions = statements(root.texts("conditions")?, scope)?;
    if let Some(own) = own {
        conditions.extend(statements(own.texts("conditions")?, scope)?);
    }
    if let Some(fault) = scope.loose_jump.take().filter(|_| scope.is_strict) {
        return Err(fault);
    }
    scope.is_strict = false;
    fluxes::find(&mut equations, &root.texts("equations")?, unread, loose_jump.is_some(), scope)?;
    let switches = switches::find(&equations, scope);
    let mut reference = vec![None; scope.fields.len()];
    for (name, value) in &root.section("reference")?.entries {
        let field = name.among("field", &scope.fields)?;
        reference[field] = Some(scope.formula(value)?);
    }
    scope.resolve_all()?;
    let mut data = Vec::new();
    let tables = own.unwrap_or(root).tables("data")?;
    splits.resize_with(tables.len(), || None);
    for ((table, split), position) in tables.into_iter().zip(splits).zip(0..) {
        let origin = own.map_or(0, |_| (index as u64) << 32) + position;
        data.extend(data::read(table, inputs, data::Share { origin, label: group.label.as_deref(), split }, scope)?);
    }
    Ok(Experiment {
        group,
        bounds: scope.bounds.clone(),
        shape: scope.shape.clone(),
        switches,
        has_flux_jump,
        loose_jump,
        equations,
        conditions,
        zero_means: Vec::new(),
        data,
        reference,
    })
}

/// Nothing could determine a field or an unknown that is in no fitted row.
fn unused(experiments: &[Experiment], scopes: &[Scope]) -> Checked<()> {
    let (mut fields, mut numbers, mut functions) = (HashSet::new(), HashSet::new(), HashSet::new());
    for (index, experiment) in experiments.iter().enumerate() {
        let statements = experiment.equations.iter().chain(&experiment.conditions);
        let series = experiment.data.iter().filter(|data| !data.test).flat_map(|data| &data.series);
        let observed = series.flat_map(|series| series.modelled_sigma.iter().chain([&series.expr]));
        for expr in statements.flat_map(|s| [&s.left, &s.right]).chain(observed) {
            expr.walk(|part: &Expr| {
                match part.node() {
                    Node::Call(call) if call.function == FIELDS => fields.insert((index, call.output)),
                    Node::Call(call) => functions.insert(call.function - 1),
                    Node::Var(Var::Unknown(number)) => numbers.insert(*number),
                    _ => false,
                };
            });
        }
    }
    for function in &scopes[0].functions {
        if let FunctionKind::Formula(library) = &function.kind {
            let uses = |number: &usize| {
                library
                    .terms
                    .iter()
                    .any(|term| term.any(|node| matches!(node, Node::Var(Var::Unknown(own)) if own == number)))
            };
            let declared = scopes[0]
                .symbols
                .values()
                .filter_map(|(symbol, _)| if let Symbol::Number(number) = symbol { Some(*number) } else { None });
            numbers.extend(declared.filter(uses));
        }
    }
    for (index, scope) in scopes.iter().enumerate() {
        for (name, (symbol, span)) in &scope.symbols {
            let mut message = match *symbol {
                Symbol::Field(field) if !fields.contains(&(index, field)) => format!("the field `{name}`"),
                Symbol::Number(number) if !numbers.contains(&number) => format!("the unknown `{name}`"),
                Symbol::Function(k) if scope.functions[k].kind.is_unknown() && !functions.contains(&k) => {
                    format!("the unknown function `{name}`")
                }
                _ => continue,
            } + " is in no equation, condition or fitted data";
            if scopes.len() > 1 && matches!(symbol, Symbol::Field(_)) {
                message += &format!(" of experiment {}", index + 1);
            }
            return Err(Fault::new(span, message).help("nothing could determine it: use it, or remove it"));
        }
    }
    Ok(())
}
