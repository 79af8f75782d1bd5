//! Wide tables, whose headers give a coordinate: a column for each time or sensor.
//!
//! Such columns are gathered into a matrix for each field, beside a vector for each coordinate in the headers.

use super::number::Notation;
use crate::array::{Array, Origin, Values, without_unit};
use crate::error::Error;

/// What the field and the coordinate are called where the headers do not say.
const FIELD: &str = "values";
const COORDINATE: &str = "header";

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
    let rest = rest.trim_end_matches([')', ']']);
    let at = match rest.matches('=').count() {
        1 => vec![assignment(rest, notation)?],
        _ => rest.split([',', ';']).map(|part| assignment(part, notation)).collect::<Option<_>>()?,
    };
    let field = field.trim_end_matches(['(', '[', ' ', '_', ',']);
    Some((if field.is_empty() { FIELD } else { field }.into(), at))
}

/// Adds the gathered arrays to a table's columns, if it is wide.
pub(super) fn gather(columns: &mut Vec<Array>, notation: Notation) {
    // A corner such as `t\x` names both coordinates.
    let corner =
        columns[0].name.split_once('\\').map(|(down, across)| (down.trim().to_owned(), across.trim().to_owned()));
    let bare = corner.as_ref().map_or(COORDINATE, |(_, across)| across);
    let labelled =
        |(k, column): (usize, &Array)| Some((k, label(&column.name, bare, notation).filter(|_| column.is_numeric())?));
    let labels: Vec<(usize, Label)> = columns.iter().enumerate().filter_map(labelled).collect();
    let Some((_, (first, at))) = labels.first() else { return };
    let names: Vec<&String> = at.iter().map(|(name, ..)| name).collect();
    let is_taken = |name: &str| columns.iter().any(|column| column.bare_name() == without_unit(name));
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
        let values = match units.next().and_then(|first| Some((first, units.find(|unit| *unit != first)?))) {
            Some((a, b)) => Values::Flawed(
                Error::new(format!("the headers give `{name}` in both `{a}` and `{b}`"))
                    .help("write them all in one unit"),
            ),
            None => Values::Real(places.iter().map(|at| at[k].1).collect()),
        };
        derived(name, vec![width], &["columns"], values)
    };
    let mut arrays: Vec<Array> = names.iter().enumerate().map(coordinate).collect();
    for (name, slots) in fields {
        let mut values = Values::Real(vec![f64::NAN; rows * width]);
        for (place, column) in
            slots.into_iter().enumerate().filter_map(|(place, slot)| Some((place, &columns[slot?].values)))
        {
            match (&mut values, column) {
                (Values::Real(all), Values::Real(own)) => {
                    all[place..].iter_mut().step_by(width).zip(own).for_each(|(all, own)| *all = *own)
                }
                (Values::Real(_), flawed) => values = flawed.clone(),
                _ => {}
            }
        }
        arrays.push(derived(name, vec![rows, width], &["rows", "columns"], values));
    }
    labels.iter().for_each(|(k, _)| columns[*k].origin = Origin::Spread);
    columns.iter_mut().for_each(|column| column.axes = vec!["rows".into()]);
    if let Some((down, _)) = corner {
        columns[0].name = down;
    }
    columns.extend(arrays);
}
