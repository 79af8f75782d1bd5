//! An entry of `[functions]` that is read from a data file.

use std::sync::Arc;

use super::document::Text;
use super::fault::{Checked, Fault};
use super::scope::{Scope, Symbol};
use super::supply::Supply;
use super::{FunctionKind, document};
use crate::columns::{Kind, Wanted};
use crate::function::table::{Interpolation, MAX_ARGUMENTS, Table};

pub(super) const KEYS: [&str; 6] = ["file", "of", "column", "columns", "axes", "interpolation"];

pub(super) fn read(name: &Text, options: &document::Table, supply: &Supply, scope: &Scope) -> Checked<FunctionKind> {
    options.allow(&KEYS)?;
    let file = options.require("file", "\"k.csv\"")?.text()?;
    let interpolation = match options.text("interpolation")? {
        None => Interpolation::Smooth,
        Some(word) => [Interpolation::Smooth, Interpolation::Linear, Interpolation::Step]
            [word.among("interpolation", &["smooth", "linear", "step"])?],
    };
    let (list, of) = (options.require("of", "[\"x\"]")?, options.texts("of")?);
    if !(1..=MAX_ARGUMENTS).contains(&of.len()) {
        return Err(Fault::new(&list.span, format!("a table has from 1 to {MAX_ARGUMENTS} arguments"))
            .help("name what it depends on, as in `of = [\"x\"]`"));
    }
    let mut names: Vec<String> = Vec::new();
    for text in std::iter::once(name).chain(of.iter().copied()) {
        if names.contains(&text.value) {
            return Err(text.fault(format!("`{}` is named twice", text.value)).help("give each argument its own name"));
        }
        names.push(text.value.clone());
    }

    let mappings = options.section("columns")?;
    mappings.entries.iter().try_for_each(|(key, _)| key.among("argument", &names).map(drop))?;
    let (mut wanted, mut origins) = (Vec::new(), Vec::new());
    for (index, text) in of.iter().copied().chain([name]).enumerate() {
        let (coordinate, mut mapping) = (index < of.len(), mappings.text(&text.value)?);
        if let Some(column) = options.text("column")?.filter(|_| !coordinate)
            && let Some(other) = mapping.replace(column)
        {
            return Err(other.fault("`column` names the values already").help("remove one of the two"));
        }
        origins.push(mapping.unwrap_or(text));
        let mapping = mapping.map(|text| text.value.clone());
        let kind = match scope.get(&text.value) {
            Some(&Symbol::Coordinate(axis)) if coordinate => scope.kind(axis),
            _ if coordinate && ["t", "time"].contains(&&*text.value) => Kind::Time(scope.clock),
            _ if coordinate => Kind::Coordinate,
            _ => Kind::Measured,
        };
        wanted.push(Wanted { name: text.value.clone(), mapping, required: true, kind });
    }
    let axes: Vec<String> = options.texts("axes")?.into_iter().map(|axis| axis.value.clone()).collect();
    let axes = (!axes.is_empty()).then_some(&axes[..]);
    let columns = supply.columns(&file.value, &wanted, axes, &names).map_err(|error| {
        let origin = error.wanted.map_or(file, |index| origins[index]);
        Fault { span: origin.inside(), message: error.message, help: error.help }
    })?;

    let columns: Vec<Vec<f64>> = columns.into_iter().flatten().map(|column| column.values).collect();
    let table = Table::new(names.split_off(1), &columns[..of.len()], &columns[of.len()], interpolation)
        .map_err(|flaw| file.fault(format!("the table in {} {}", file.value, flaw.cause)).help(flaw.help))?;
    Ok(FunctionKind::Table(Arc::new(table)))
}
