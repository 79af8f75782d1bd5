//! A file as one long table, with no problem to say what is wanted of it.

use jetpde_data::{Array, Clock, DataFile, Origin, Purpose};

use super::{Error, Kind, Wanted, select};

const SPACE: [&str; 3] = ["x", "y", "z"];

/// The rows of a file that have a value.
#[derive(Clone, Debug)]
pub struct LongTable {
    /// The name of each column, without its unit.
    pub names: Vec<String>,
    /// The columns, with NaN for a missing value.
    pub columns: Vec<Vec<f64>>,
    /// For each column that is a time, what it counts.
    pub clocks: Vec<Option<Clock>>,
    /// The first so many are coordinates.
    pub coordinates: usize,
    /// How many rows were dropped for having no value, or lacking a coordinate.
    pub dropped: usize,
    /// The arrays of numbers that do not fit the others.
    pub left_out: Vec<String>,
}

/// Whether a mapping refers to an array.
pub(crate) fn mentions(mapping: &str, array: &Array) -> bool {
    let mut words = mapping.split(|c: char| !c.is_alphanumeric() && !"_#.".contains(c));
    let quoted = mapping.contains(&format!("`{}`", array.name()));
    quoted || mapping == array.name() || words.any(|word| word == array.name() || word == array.bare_name())
}

fn lengths(array: &Array) -> Vec<usize> {
    array.shape().iter().copied().filter(|&length| length != 1).collect()
}

/// Whether each axis of `array` is one of `widest`.
fn fits(array: &Array, widest: &Array) -> bool {
    let (own, all) = (lengths(array), lengths(widest));
    let count = |lengths: &[usize], length: &usize| lengths.iter().filter(|own| *own == length).count();
    let shares_names = widest.axes().is_empty()
        || array.axes().iter().zip(array.shape()).all(|(axis, &length)| length == 1 || widest.axes().contains(axis));
    shares_names && own.iter().all(|length| count(&own, length) <= count(&all, length))
}

/// The shortest of an array's names that no other has too.
fn short_name<'a>(array: &'a Array, all: &[&Array]) -> &'a str {
    let is_alone = |name: &fn(&Array) -> &str| all.iter().filter(|other| name(other) == name(array)).count() == 1;
    [Array::leaf_name as fn(&Array) -> &str, Array::bare_name]
        .into_iter()
        .find(is_alone)
        .map_or(array.name(), |name| name(array))
}

/// The `mapped` names, and the arrays of numbers that fit the one with the most axes. Where the file does not say which are
/// coordinates, those are the times, those named `x`, `y` or `z`, and those with fewer axes.
pub fn long_table(file: &DataFile, mapped: &[(String, String)], axes: Option<&[String]>) -> Result<LongTable, Error> {
    let is_blank = |array: &Array| {
        array.name().starts_with('#') && array.range().is_some_and(|(_, missing)| missing == array.shape()[0])
    };
    let is_listed = |array: &&Array| {
        array.is_numeric()
            && array.origin() != Origin::Spread
            && array.purpose() != Purpose::Auxiliary
            && !is_blank(array)
    };
    let mut arrays: Vec<&Array> = file.arrays().iter().filter(is_listed).collect();
    if !arrays.iter().all(|array| array.is_scalar()) {
        arrays.retain(|array| !array.is_scalar());
    }
    let widest = arrays
        .iter()
        .copied()
        .rev()
        .max_by_key(|array| (lengths(array).len(), lengths(array).iter().product::<usize>()));
    let time = file.time().ok().flatten().map(Array::name);
    let is_coordinate = |name: &str| {
        let is_named = |own: &str| arrays.iter().any(|array| array.leaf_name() == own);
        let is_other_case = |own: &&str| name.eq_ignore_ascii_case(own) && !is_named(own);
        SPACE.contains(&name)
            || ["t", "time"].contains(&name)
            || SPACE.iter().any(is_other_case)
            || axes.is_some_and(|axes| axes.iter().any(|axis| axis == name))
    };
    let want = |name: &str, mapping: String, is_coordinate: bool| Wanted {
        name: name.into(),
        mapping: Some(mapping),
        required: true,
        kind: if is_coordinate { Kind::OwnTime } else { Kind::Measured },
    };

    let is_lower = |array: &Array| widest.is_some_and(|widest| lengths(array).len() < lengths(widest).len());
    let is_vector = |mapping: &str| arrays.iter().any(|array| is_lower(array) && mentions(mapping, array));
    let mut wanted: Vec<Wanted> = mapped
        .iter()
        .map(|(name, mapping)| want(name, mapping.clone(), is_coordinate(name) || is_vector(mapping)))
        .collect();
    // Slices and positions make a table of their own, which the whole arrays need not fit.
    let is_apart = mapped
        .iter()
        .any(|(_, mapping)| mapping.contains(['#', '[']) && !matches!(file.find(mapping, &[]), Ok(Some(_))));
    let mut left_out = Vec::new();
    for &array in &arrays {
        let name = short_name(array, &arrays);
        if mapped.iter().any(|(own, mapping)| own == name || mentions(mapping, array))
            || (is_apart && !is_coordinate(name) && time != Some(array.name()))
        {
            continue;
        } else if widest.is_some_and(|widest| !fits(array, widest)) {
            left_out.push(array.name().to_owned());
        } else if array.is_complex() {
            wanted.extend(
                ["re", "im"].map(|part| want(&format!("{name}_{part}"), format!("{part}(`{}`)", array.name()), false)),
            );
        } else {
            // A matrix called `y` beside a vector `t` holds the values.
            let is_alone = arrays.iter().all(|other| other.name() == array.name() || is_lower(other));
            let seems_one =
                (is_coordinate(name) && !is_alone) || is_lower(array) || array.is_time() || time == Some(array.name());
            let is_one = array.purpose() == Purpose::Coordinate || (seems_one && array.purpose() != Purpose::Field);
            wanted.push(want(name, array.name().into(), is_one));
        }
    }
    if wanted.is_empty() {
        return Err(Error { wanted: None, message: format!("{} holds no numbers", file.name()), help: None });
    }
    if wanted.len() > 1 && !wanted.iter().any(|wanted| wanted.kind.is_coordinate()) {
        wanted[0].kind = Kind::OwnTime;
    }
    wanted.sort_by_key(|wanted| !wanted.kind.is_coordinate());

    let found = select(file, &wanted, axes, &[])?.into_iter().flatten();
    let (mut columns, clocks): (Vec<Vec<f64>>, _) =
        found.map(|own| (own.values, own.timing.map(|timing| timing.clock))).unzip();
    let coordinates = wanted.iter().filter(|wanted| wanted.kind.is_coordinate()).count();
    let (points, values) = columns.split_at(if coordinates < columns.len() { coordinates } else { 0 });
    let kept: Vec<bool> = (0..columns[0].len())
        .map(|row| points.iter().all(|x| !x[row].is_nan()) && values.iter().any(|column| !column[row].is_nan()))
        .collect();
    for column in &mut columns {
        let mut keeps = kept.iter();
        column.retain(|_| keeps.next() == Some(&true));
    }
    let (names, dropped) = (wanted.into_iter().map(|wanted| wanted.name).collect(), kept.len() - columns[0].len());
    Ok(LongTable { names, columns, clocks, coordinates, dropped, left_out })
}
