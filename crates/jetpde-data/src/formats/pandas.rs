//! The frames that pandas writes to HDF5, as columns under their own names.

use crate::array::{Array, Part, Values};
use crate::cf::Attributes;
use crate::clock::{Timing, Unit};

/// A frame in the fixed format is an index, and for each type a matrix beside the names of its columns.
pub(super) fn unblock(variables: Vec<(Array, Attributes)>) -> Vec<(Array, Attributes)> {
    let find = |name: &str| variables.iter().find(|(array, _)| array.name == name);
    let columns = |(array, attributes): &(Array, Attributes)| {
        let (frame, member) = array.name.rsplit_once('.')?;
        if !(member.starts_with("axis") || member.starts_with("block"))
            || find(&format!("{frame}.block0_items")).is_none()
        {
            return None;
        }
        let Some(block) = array.name.strip_suffix("_values") else {
            let name = Some(attributes.text("name")).filter(|name| !["", "N."].contains(name)).unwrap_or("index");
            let index =
                || Array { name: format!("{frame}.{name}"), timing: timing(attributes.text("kind")), ..array.clone() };
            return Some((member == "axis1").then(index).into_iter().collect::<Vec<_>>());
        };
        let (labels, matrix) = (find(&format!("{block}_items"))?.0.labels.as_ref()?, array.numbers(Part::Whole).ok()?);
        let column = |(k, code): (usize, &f64)| {
            let (name, own) =
                (format!("{frame}.{}", labels.names.get(*code as usize)?), matrix.slice(&format!(":, {k}")).ok()?);
            Some(Array {
                timing: timing(attributes.text("value_type")),
                ..Array::new(name, own.shape, Values::Real(own.values))
            })
        };
        labels.codes.iter().enumerate().map(column).collect()
    };
    let unblocked: Vec<Option<Vec<Array>>> = variables.iter().map(columns).collect();
    let replaced = |(own, columns): ((Array, Attributes), Option<Vec<Array>>)| {
        columns.map_or(vec![own], |columns| columns.into_iter().map(|column| (column, Attributes::default())).collect())
    };
    variables.into_iter().zip(unblocked).flat_map(replaced).collect()
}

/// That of the integers which stand for a type such as `datetime64[ns]`.
pub(super) fn timing(kind: &str) -> Option<Timing> {
    let (family, rest) = kind.split_once("64")?;
    let unit: Unit =
        rest.trim_start_matches('[').split([']', ',']).find(|unit| !unit.is_empty()).unwrap_or("ns").parse().ok()?;
    let epoch = match family {
        "datetime" => Some(jiff::civil::date(1970, 1, 1).into()),
        "timedelta" => None,
        _ => return None,
    };
    Some(Timing { is_counted: false, ..Timing::counted(unit, epoch) })
}
