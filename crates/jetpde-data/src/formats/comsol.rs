//! COMSOL's exports in sections: first a grid or the nodes of a mesh, and then the values of each expression.

use crate::array::{Array, Values};
use crate::cells::Cells;
use crate::cells::number::{Evidence, Notation};
use crate::error::{Error, Result};
use crate::tensor::{count, gather};

use super::table::wide;

/// Whether a line opens the first section.
pub(super) fn opens(line: &str) -> bool {
    matches!(line.strip_prefix('%').map(str::trim), Some("Grid" | "Coordinates"))
}

/// A title, and the rows of numbers below it with their lines.
struct Section {
    title: String,
    rows: Vec<(u64, String)>,
}

fn numbers(row: &str) -> impl Iterator<Item = &str> {
    row.split([' ', '\t', ',']).filter(|cell| !cell.is_empty())
}

/// From the line that [`opens`] on. Each section becomes a column of one long table.
pub(super) fn read(lines: impl Iterator<Item = Result<(u64, String)>>) -> Result<Vec<Array>> {
    let mut sections: Vec<Section> = Vec::new();
    for line in lines {
        let (line, text) = line?;
        match (text.strip_prefix('%'), sections.last_mut()) {
            (Some(title), _) => sections.push(Section { title: title.trim().into(), rows: Vec::new() }),
            (None, last) => last.into_iter().for_each(|section| section.rows.push((line, text.clone()))),
        }
    }
    let column = |name: &str, cells: &mut dyn Iterator<Item = &str>| {
        let (mut column, mut evidence) = (Cells::default(), Evidence::default());
        cells.for_each(|cell| column.push(cell, &mut evidence));
        column.to_array(name.into(), Notation::Point, &|row| format!("value {} of `{name}`", row + 1))
    };
    let (places, mut arrays) = (&sections[0].rows, Vec::new());
    if sections[0].title == "Grid" {
        // The values run along x first.
        let ticks: Vec<Array> =
            ["x", "y", "z"].iter().zip(places).map(|(name, row)| column(name, &mut numbers(&row.1))).collect();
        let shape: Vec<usize> = ticks.iter().rev().map(|own| own.shape[0]).collect();
        let nodes = count(&shape)?;
        for (axis, own) in ticks.into_iter().enumerate() {
            let strides: Vec<usize> = (0..shape.len()).rev().map(|other| usize::from(other == axis)).collect();
            let values = gather(own.numbers(crate::Part::Whole)?.values(), &shape, &strides);
            arrays.push(Array::new(own.name, vec![nodes], Values::Real(values)));
        }
    } else {
        let names =
            ["x", "y", "z"].into_iter().enumerate().take(places.first().map_or(0, |row| numbers(&row.1).count()));
        arrays.extend(
            names.map(|(axis, name)| column(name, &mut places.iter().filter_map(|row| numbers(&row.1).nth(axis)))),
        );
    }
    let nodes = arrays.first().map_or(0, |array| array.shape[0]);
    for Section { title, rows } in
        sections[1..].iter().filter(|own| !own.rows.is_empty() && !own.title.starts_with("Elements"))
    {
        let name = title.strip_prefix("Data (").and_then(|rest| rest.strip_suffix(')')).unwrap_or(title);
        arrays.push(column(name, &mut rows.iter().flat_map(|row| numbers(&row.1))));
        let found = arrays[arrays.len() - 1].shape[0];
        if found != nodes {
            return Err(Error::damaged(format!(
                "`{name}`, from line {}, has {found} values for {nodes} points",
                rows[0].0
            )));
        }
    }
    if nodes > 0 {
        wide::gather(&mut arrays, Notation::Point);
    }
    Ok(arrays)
}
