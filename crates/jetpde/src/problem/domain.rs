//! `[domain]`: the coordinates, their roles and their ranges.

use jetpde_expr::Name;

use super::describe::number;
use super::document::{Table, Text, Value};
use super::fault::{Checked, Fault, Span, suggest};
use super::scope::{Scope, Symbol};
use super::{Coordinate, Role};

/// The keys that are not coordinates.
const OPTIONS: [&str; 3] = ["time", "periodic", "parameters"];

/// How far outside its range a value may lie, as a share of the range, and still count as on its end.
const SLACK: f64 = 1e-6;

/// `time = [0, 1]` is a coordinate with that name, and `time = "tau"` an option.
fn ranges(table: &Table) -> impl Iterator<Item = &(Text, Value)> {
    table.entries.iter().filter(|(key, value)| match key.value.as_str() {
        "time" => value.list().len() == 2,
        key => !OPTIONS.contains(&key),
    })
}

pub(super) fn declare(table: &Table, scope: &mut Scope) -> Checked<()> {
    let mut names = Vec::new();
    for (name, value) in ranges(table) {
        // A word or a list of declared names is what an option takes, so this is a slip for one.
        let is_key = |value: &Value| value.text().is_ok_and(|text| table.get(&text.value).is_some());
        if value.list().iter().all(is_key) && !value.list().is_empty() {
            return Err(name.fault(format!("unknown key `{}`", name.value)).help(suggest(&name.value, &OPTIONS)));
        }
        ends(name, value)?;
        scope.declare(name, Symbol::Coordinate(names.len()))?;
        names.push(name.value.as_str());
    }
    if names.is_empty() {
        return Err(Fault::new(&table.span, "the domain has no coordinates").help("add a range, as in `x = [0, 1]`"));
    }
    let mut coordinates: Vec<_> =
        names.iter().map(|&name| Coordinate { name: name.into(), role: Role::Space, periodic: false }).collect();
    for name in table.texts("periodic")? {
        coordinates[name.among("coordinate", &names)?].periodic = true;
    }
    for name in table.texts("parameters")? {
        coordinates[name.among("coordinate", &names)?].role = Role::Parameter;
    }
    let usual = |name| coordinates.iter().position(|c| c.name == name && c.role == Role::Space);
    let time = match table.get("time").filter(|_| !names.contains(&"time")) {
        Some(value) => {
            let name = value.text()?;
            let index = name.among("coordinate", &names)?;
            if coordinates[index].role == Role::Parameter {
                return Err(name.fault("a coordinate cannot be both time and a parameter").help("keep one of the two"));
            }
            Some(index)
        }
        None => usual("time").or(usual("t")),
    };
    if let Some(time) = time {
        coordinates[time].role = Role::Time;
    }
    scope.coordinates = coordinates;
    Ok(())
}

fn ends<'a>(name: &Text, value: &'a Value) -> Checked<[&'a Value; 2]> {
    match value.list() {
        [low, high] => Ok([low, high]),
        _ => Err(Fault::new(&value.span, format!("the coordinate `{}` needs a range, `[low, high]`", name.value))
            .help("a constant goes in [define]; the other keys of [domain] are `time`, `periodic` and `parameters`")),
    }
}

/// The shared ranges, or those that an experiment gives in their place.
pub(super) fn bounds(shared: &Table, own: Option<&Table>, scope: &mut Scope) -> Checked<Vec<[f64; 2]>> {
    let mut ranges: Vec<_> = ranges(shared).collect();
    let names = scope.coordinate_names();
    for entry in own.into_iter().flat_map(|own| &own.entries) {
        if OPTIONS.contains(&entry.0.value.as_str()) && !names.contains(&entry.0.value) {
            return Err(entry
                .0
                .fault("an experiment may change only the ranges")
                .help("move this to the shared [domain]"));
        }
        ranges[entry.0.among("coordinate", &names)?] = entry;
    }
    let range = |(name, value): &(Text, Value)| {
        let [low, high] = ends(name, value)?;
        let (low, high) = (scope.constant(low)?, scope.constant(high)?);
        if low >= high || !(high - low).is_finite() {
            let fault = if low >= high { "is empty" } else { "is too wide" };
            return Err(Fault::new(&value.span, format!("the range of `{}` {fault}", name.value))
                .help("write `[low, high]`, with the smaller end first"));
        }
        Ok([low, high])
    };
    ranges.into_iter().map(range).collect()
}

/// The point of a range that `value` stands for: wrapped where it is periodic, and none where it is outside.
pub(super) fn enter(value: f64, [low, high]: [f64; 2], periodic: bool) -> Option<f64> {
    let size = high - low;
    if periodic && value.is_finite() && !(low..high).contains(&value) {
        return Some((low + (value - low).rem_euclid(size)).min(high));
    }
    (low - SLACK * size..=high + SLACK * size).contains(&value).then(|| value.clamp(low, high))
}

/// The index of the coordinate with this name.
pub(super) fn coordinate(scope: &Scope, name: &Name) -> Checked<usize> {
    match scope.get(&name.text) {
        Some(&Symbol::Coordinate(index)) => Ok(index),
        _ => Err(Fault::new(&name.span, format!("unknown coordinate `{}`", name.text))
            .help(suggest(&name.text, &scope.coordinate_names()))),
    }
}

/// A value at which a coordinate is held. One within rounding of an end is that end, so `0.1 + 0.2` is a side of
/// `[0.3, 1]`.
pub(super) fn fix(scope: &Scope, index: usize, value: f64, span: &Span) -> Checked<f64> {
    let (name, [low, high]) = (&scope.coordinates[index].name, scope.bounds[index]);
    let Some(value) = enter(value, [low, high], false) else {
        return Err(Fault::new(span, format!("`{name} = {}` is outside the domain", number(value))).help(format!(
            "`{name}` runs from {} to {}",
            number(low),
            number(high)
        )));
    };
    Ok([low, high].into_iter().find(|end| (value - end).abs() <= 1e-12 * (high - low)).unwrap_or(value))
}
