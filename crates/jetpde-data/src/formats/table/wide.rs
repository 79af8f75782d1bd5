//! Wide tables, whose headers give a coordinate: a column for each time or sensor.
//!
//! Such columns are gathered into a matrix for each field, beside a vector for each coordinate in the headers.

use crate::array::{Array, Origin, Part, Values, without_unit};
use crate::cells::number::Notation;
use crate::clock::{Timing, Unit};
use crate::error::Error;

/// What the field and the coordinate are called where the headers do not say.
const FIELD: &str = "values";
const COORDINATE: &str = "header";
const LENGTHS: [&str; 8] = ["km", "m", "cm", "mm", "um", "µm", "in", "ft"];
/// Names such as `T5cm` give a place only if a field has so many. `t2m` and `u10m` alone are names like any other.
const LEAST_SENSORS: usize = 3;

/// A coordinate's name, its value, and any unit after that.
type Setting = (String, f64, String);
/// A field's name, and the coordinates at which it is given.
type Label = (String, Vec<Setting>);

/// `t=0.1`, `t = 0.1 s` or `t=0,1`.
fn assignment(text: &str, notation: Notation) -> Option<Setting> {
    let (name, value) = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()))?;
    let number = value.split([' ', '[']).next()?.trim_end_matches(char::is_alphabetic);
    let (unit, value) = (value[number.len()..].trim(), notation.read(number).ok().filter(|value| value.is_finite())?);
    let is_name = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_name.then(|| (name.into(), value, unit.into()))
}

/// Reads `u (m/s) @ t=0.1, p=2`, `T(x=0.2)`, `T x=0.2`, `T_x=0.2`, `x=0.2` or `0.2`. The last takes the name `bare`.
fn label(header: &str, bare: &str, notation: Notation) -> Option<Label> {
    if let Ok(value) = notation.read(header) {
        return value.is_finite().then(|| (FIELD.into(), vec![(bare.into(), value, String::new())]));
    }
    let header = without_unit(header);
    let name = header[..header.find('=')?].trim_end();
    let (field, rest) = match header.split_once('@') {
        Some(parts) => parts,
        None => header.split_at(name.rfind(['(', '[', ' ', '_']).map_or(0, |gap| gap + 1)),
    };
    // COMSOL numbers the solutions of a sweep, as in `@ 2: t=0.5, D=1`.
    let rest = rest.split_once(':').map_or(rest, |(_, rest)| rest).trim_end_matches([')', ']']);
    let at = match rest.matches('=').count() {
        1 => vec![assignment(rest, notation)?],
        _ => rest.split([',', ';']).map(|part| assignment(part, notation)).collect::<Option<_>>()?,
    };
    let field = field.trim_end_matches(['(', '[', ' ', '_', ',']);
    Some((if field.is_empty() { FIELD } else { field }.into(), at))
}

/// Reads `T5cm`, `T_10cm`, `T (0.5 m)` or `c 30min`: a length gives `x`, and a time `t`.
fn sensor(header: &str, notation: Notation) -> Option<Label> {
    [header, without_unit(header)].into_iter().find_map(|header| {
        let (field, rest) = header.split_at(header.find(|c: char| c.is_ascii_digit())?);
        let rest = rest.trim_end_matches([')', ']']);
        let number = rest.trim_end_matches(char::is_alphabetic);
        let unit = &rest[number.len()..];
        let name = if LENGTHS.contains(&unit) { "x" } else { unit.parse::<Unit>().ok().map(|_| "t")? };
        let sign = if field.ends_with("_-") || field.ends_with(" -") || field.ends_with("(-") { -1.0 } else { 1.0 };
        let value = notation.read(&number.trim_end_matches([' ', '_']).replace(['p', '_'], ".")).ok()?;
        let field = field.trim_end_matches(['(', '[', ' ', '_', '-', '@']).trim_end_matches(" at");
        Some((if field.is_empty() { FIELD } else { field }.into(), vec![(name.into(), sign * value, unit.into())]))
    })
}

/// Adds the gathered arrays to a table's columns, if it is wide.
pub(in crate::formats) fn gather(columns: &mut Vec<Array>, notation: Notation) {
    // A corner such as `t\x` names both coordinates.
    let corner =
        columns[0].name.split_once('\\').map(|(down, across)| (down.trim().to_owned(), across.trim().to_owned()));
    let bare = corner.as_ref().map_or(COORDINATE, |(_, across)| across);
    let read = |label: &dyn Fn(&str) -> Option<Label>| -> Vec<(usize, Label)> {
        let numeric = columns.iter().enumerate().filter(|(_, column)| column.is_numeric());
        numeric.filter_map(|(k, column)| Some((k, label(&column.name)?))).collect()
    };
    let mut labels = read(&|header| label(header, bare, notation));
    if labels.is_empty() {
        let sensors = read(&|header| sensor(header, notation));
        let is_series = |(_, (field, _)): &&(usize, Label)| {
            sensors.iter().filter(|(_, own)| own.0 == *field).nth(LEAST_SENSORS - 1).is_some()
        };
        labels = sensors.iter().filter(is_series).cloned().collect();
    }
    let Some((_, (first, at))) = labels.first() else { return };
    let names: Vec<&String> = at.iter().map(|(name, ..)| name).collect();
    let others = columns.iter().enumerate().filter(|(k, _)| labels.binary_search_by_key(k, |own| own.0).is_err());
    let others: Vec<&str> = others.map(|(_, column)| column.bare_name()).collect();
    let is_taken = |name: &str| others.contains(&without_unit(name));
    let is_usable = |(_, (field, at)): &(usize, Label)| {
        at.iter().map(|(name, ..)| name).eq(names.iter().copied()) && !is_taken(field)
    };
    if (labels.len() < 2 && first == FIELD) || names.iter().any(|name| is_taken(name)) || !labels.iter().all(is_usable)
    {
        return;
    }

    // Each column goes to the first place of its coordinates that its field has not filled.
    let mut places: Vec<&[Setting]> = Vec::new();
    let mut fields: Vec<(&String, Vec<Option<usize>>)> = Vec::new();
    for (column, (field, at)) in &labels {
        let index = fields.iter().position(|(own, _)| *own == field).unwrap_or_else(|| {
            fields.push((field, Vec::new()));
            fields.len() - 1
        });
        let slots = &mut fields[index].1;
        slots.resize(places.len(), None);
        match (0..places.len()).find(|&k| slots[k].is_none() && places[k] == &at[..]) {
            Some(place) => slots[place] = Some(*column),
            None => {
                places.push(at);
                slots.push(Some(*column));
            }
        }
    }
    // Fields that hardly share their places would fill the memory with gaps.
    if fields.len() * places.len() > 8 * labels.len() {
        return;
    }

    let (rows, width) = (columns[0].shape[0], places.len());
    let derived = |name: &str, shape, axes: &[&str], values| Array {
        origin: Origin::Gathered,
        ..Array::new(name.into(), shape, values).along(axes)
    };
    let coordinate = |(k, name): (usize, &&String)| {
        let mut units = places.iter().map(|at| &at[k].2).filter(|unit| !unit.is_empty());
        let unit = units.next();
        let values = match unit.and_then(|first| Some((first, units.find(|unit| *unit != first)?))) {
            Some((a, b)) => Values::Flawed(
                Error::new(format!("the headers give `{name}` in both `{a}` and `{b}`"))
                    .help("write them all in one unit"),
            ),
            None => Values::Real(places.iter().map(|at| at[k].1).collect()),
        };
        let timing = unit.and_then(|unit| unit.parse().ok()).map(|unit| Timing::counted(unit, None));
        Array { timing, ..derived(name, vec![width], &["columns"], values) }
    };
    let mut arrays: Vec<Array> = names.iter().enumerate().map(coordinate).collect();
    for (name, slots) in fields {
        let own = || slots.iter().enumerate().filter_map(|(place, slot)| Some((place, &columns[(*slot)?])));
        let matrix = |part: Part| {
            let mut all = vec![f64::NAN; rows * width];
            for (place, column) in own() {
                all[place..]
                    .iter_mut()
                    .step_by(width)
                    .zip(column.numbers(part)?.values)
                    .for_each(|(all, own)| *all = own);
            }
            Ok(all)
        };
        let values = match own().any(|(_, column)| column.is_complex()) {
            true => matrix(Part::Real).and_then(|re| Ok(Values::Complex(re, matrix(Part::Imaginary)?))),
            false => matrix(Part::Real).map(Values::Real),
        };
        let values = values.unwrap_or_else(Values::Flawed);
        arrays.push(derived(name, vec![rows, width], &["rows", "columns"], values));
    }
    labels.iter().for_each(|(k, _)| columns[*k].origin = Origin::Spread);
    columns.iter_mut().for_each(|column| column.axes = vec!["rows".into()]);
    if let Some((down, _)) = corner {
        columns[0].name = down;
    }
    columns.extend(arrays);
}
