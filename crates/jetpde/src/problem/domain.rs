//! `[domain]`: the coordinates, their roles and their ranges.

use jetpde_data::Clock;
use jetpde_expr::Name;

use super::describe::number;
use super::document::{Table, Text, Value};
use super::fault::{Checked, Fault, Span, suggest};
use super::scope::{Scope, Symbol};
use super::{Coordinate, Role, shapes};

/// The keys that are not coordinates.
const OPTIONS: [&str; 6] = ["time", "unit", "periodic", "parameters", "space", "shape"];

/// How far outside its range a value may lie, as a share of the range, and still count as on its end.
pub(super) const SLACK: f64 = 1e-6;

/// `time = [0, 1]` is a coordinate with that name, and `time = "tau"` an option.
fn is_range((key, value): &(Text, Value)) -> bool {
    match key.value.as_str() {
        "time" | "unit" => value.list().len() == 2,
        key => !OPTIONS.contains(&key),
    }
}

pub(super) fn declare(table: &Table, scope: &mut Scope) -> Checked<()> {
    let (mut names, shaped) = (Vec::new(), table.texts("space")?);
    if let (Some(shape), []) = (table.get("shape"), &shaped[..]) {
        return Err(Fault::new(&shape.span, "the coordinates of this shape have no names")
            .help("add `space = [\"x\", \"y\"]`, in place of their ranges"));
    }
    for entry @ (name, value) in &table.entries {
        if name.value == "space" {
            for name in &shaped {
                if table.get(&name.value).is_some() {
                    return Err(has_no_range(name));
                }
                scope.declare(name, Symbol::Coordinate(names.len()))?;
                names.push(name.value.as_str());
            }
        }
        if !is_range(entry) {
            continue;
        }
        // A word or a list of declared names is what an option takes, so this is a slip for one.
        let is_key = |value: &Value| value.text().is_ok_and(|text| table.get(&text.value).is_some());
        let is_option = OPTIONS[4..].iter().any(|key| jetpde_expr::nearest(&name.value, [*key]).is_some());
        let is_key = |value: &Value| is_key(value) || is_option && value.text().is_ok();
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
    let is_shaped = |name: &str| shaped.iter().any(|shaped| shaped.value == name);
    let usual = |name| coordinates.iter().position(|c| c.name == name && c.role == Role::Space && !is_shaped(name));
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
    for coordinate in coordinates.iter().filter(|_| !shaped.is_empty()) {
        let (name, span) = (&coordinate.name, &table.require("space", "[\"x\", \"y\"]")?.span);
        match (is_shaped(name), coordinate.role == Role::Space) {
            (true, false) => {
                return Err(Fault::new(span, format!("`{name}` cannot be both space and time or a parameter"))
                    .help("keep one of the two"));
            }
            (false, true) => {
                return Err(Fault::new(
                    span,
                    format!("`{name}` is a coordinate in space too, but is not in this list"),
                )
                .help("a shape spans all of space: add it here and drop its range, or list it in `parameters`"));
            }
            _ => {}
        }
    }
    scope.coordinates = coordinates;
    Ok(())
}

/// The `unit` of time, and its start if that is a date. A saved model from before dates were read may have `2000-1-1` as a difference.
pub(super) fn clock(table: &Table, is_new: bool, scope: &Scope) -> Checked<Option<Clock>> {
    let time = scope.coordinates.iter().find(|coordinate| coordinate.role == Role::Time);
    let ends = time.and_then(|time| table.get(&time.name)).map_or(&[][..], Value::list);
    let unit = table.get("unit").filter(|_| scope.get("unit").is_none()).map(Value::text).transpose()?;
    let epoch = ends.first().and_then(Value::date).and_then(jetpde_data::date);
    let ranges = table.entries.iter().filter(|entry| is_range(entry)).flat_map(|(_, range)| range.list());
    let is_counted = |end: &&Value| unit.is_some() && epoch.is_some() && ends.iter().any(|own| std::ptr::eq(own, *end));
    if let Some(end) = ranges.filter(|end| is_new && end.date().is_some()).find(|end| !is_counted(end)) {
        return Err(Fault::new(&end.span, "a date needs a range of time that starts with one, and a unit").help(
            "write `t = [\"2020-01-01\", \"2020-06-01\"]` and `unit = \"day\"`: the unit is that of the equations",
        ));
    }
    let Some(unit) = unit else { return Ok(None) };
    if time.is_none() {
        return Err(unit
            .fault("this is the unit of time, but no coordinate is time")
            .help("name it, as in `time = \"day\"`"));
    }
    Ok(Some(Clock { unit: unit.value.parse().map_err(|error: jetpde_data::Error| unit.fault(error.message))?, epoch }))
}

fn has_no_range(name: &Text) -> Fault {
    name.fault(format!("`{}` takes its range from the domain's `shape`, and cannot have another", name.value))
        .help("remove the range; to cut the shape, write `shape = \"a & rectangle([0, 0], [1, 1])\"`")
}

fn ends<'a>(name: &Text, value: &'a Value) -> Checked<[&'a Value; 2]> {
    match value.list() {
        [low, high] => Ok([low, high]),
        _ => Err(Fault::new(&value.span, format!("the coordinate `{}` needs a range, `[low, high]`", name.value))
            .help("a constant goes in [define]; the other keys of [domain] are `time`, `unit`, `periodic`, `parameters`, `space` and `shape`")),
    }
}

/// Sets the shape and the ranges: the shared ones, or those that an experiment gives in their place.
pub(super) fn extent(shared: &Table, own: Option<&Table>, scope: &mut Scope) -> Checked<()> {
    let (names, space) = (scope.coordinate_names(), scope.space());
    let entry = |name: &String| shared.entries.iter().find(|entry| entry.0.value == *name && is_range(entry));
    let (mut ranges, mut shape): (Vec<_>, _) = (names.iter().map(entry).collect(), shared.text("shape")?);
    if let Some(own) = own {
        shape = own.text("shape")?.or(shape);
        for entry @ (key, _) in own.entries.iter().filter(|(key, _)| key.value != "shape") {
            let repeats_space = key.value == "space"
                && own.texts("space")?.iter().map(|name| &name.value).eq(space.iter().map(|&index| &names[index]));
            if repeats_space {
                continue;
            }
            if OPTIONS.contains(&key.value.as_str()) && !names.contains(&key.value) {
                return Err(key
                    .fault("an experiment may change only the ranges and the shape")
                    .help("move this to the shared [domain]"));
            }
            let index = key.among("coordinate", &names)?;
            if shape.is_some() && space.contains(&index) {
                return Err(has_no_range(key));
            }
            ranges[index] = Some(entry);
        }
    }
    let (mut bounds, mut built) = (vec![None; names.len()], None);
    if let Some(text) = shape {
        if let Some(&index) = space.iter().find(|&&index| scope.coordinates[index].periodic) {
            return Err(text
                .fault(format!("a domain with a `shape` cannot be periodic in `{}`", names[index]))
                .help("tie the two sides with conditions, as in `u = u(x = 1) at x = 0`, and likewise for `u_x`"));
        }
        let (shape, enclosure) = shapes::read(text, scope)?;
        space.iter().zip(enclosure).for_each(|(&index, range)| bounds[index] = Some(range));
        built = Some(shape);
    }
    let mut range = |(name, value): &(Text, Value)| {
        let [low, high] = ends(name, value)?;
        if scope.clock.is_some()
            && let Some(end) =
                [low, high].into_iter().find(|end| end.date().is_some_and(|date| scope.date(date).is_none()))
        {
            return Err(Fault::new(&end.span, "this is a date, but the shared range of time starts with none")
                .help("give it one"));
        }
        let (low, high) = (scope.constant(low)?, scope.constant(high)?);
        if low >= high || !(high - low).is_finite() {
            let fault = if low >= high { "is empty" } else { "is too wide" };
            return Err(Fault::new(&value.span, format!("the range of `{}` {fault}", name.value))
                .help("write `[low, high]`, with the smaller end first"));
        }
        Ok([low, high])
    };
    let bounds = bounds.into_iter().zip(ranges).map(|given| match given {
        (Some(bounds), _) => Ok(bounds),
        (None, Some(entry)) => range(entry),
        (None, None) => {
            Err(Fault::new(shared.get("space").map_or(&shared.span, |list| &list.span), "`shape` is missing").help(
                "add it, as in `shape = \"disk([0, 0], 1)\"`, or give these coordinates ranges in place of `space`",
            ))
        }
    });
    (scope.bounds, scope.shape) = (bounds.collect::<Checked<_>>()?, built);
    Ok(())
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
