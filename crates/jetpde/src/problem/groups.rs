//! The `by` and `define` of `[[data]]`: experiments, and their constants, from the columns of a file.

use std::collections::{BTreeMap, HashMap};

use jetpde_expr::Expr;
use serde::{Deserialize, Serialize};

use super::data::{Request, uses};
use super::describe::number;
use super::document::{Table, Text};
use super::fault::Checked;
use super::filter::Filter;
use super::read::Inputs;
use super::scope::{Scope, Symbol};
use super::supply::Supply;
use crate::columns::{Column, Kind};

/// The most experiments that data are split into.
const MOST_GROUPS: usize = 10_000;

/// What one experiment takes from its data. A saved model keeps it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Group {
    /// Its value of the column that the data are split by.
    pub label: Option<String>,
    pub constants: BTreeMap<String, f64>,
}

impl Group {
    /// Its label, or else its position.
    pub(super) fn tag(&self, index: usize) -> String {
        self.label.clone().unwrap_or((index + 1).to_string())
    }

    /// Defines the constants that these `[[data]]` name.
    pub(super) fn declare(&self, tables: &[&Table], scope: &mut Scope) -> Checked<()> {
        for table in tables {
            for (name, value) in &table.section("define")?.entries {
                let Some(&constant) = self.constants.get(&name.value) else {
                    let (column, place) = (value.text()?, self.place());
                    return Err(column.fault(format!("`{}` has no value{place}", column.value)));
                };
                scope.undefine(&name.value);
                scope.declare(name, Symbol::Defined(Expr::number(constant)))?;
            }
        }
        Ok(())
    }

    fn place(&self) -> String {
        self.label.as_ref().map_or(String::new(), |label| format!(" for '{label}'"))
    }

    /// Takes a constant from one of its rows.
    fn note(&mut self, name: &Text, source: &Text, value: f64) -> Checked<()> {
        match *self.constants.entry(name.value.clone()).or_insert(value) {
            first if first == value && value.is_finite() => Ok(()),
            first => {
                let (column, place, values) = (&source.value, self.place(), [first, value].map(number).join(" and "));
                Err(source
                    .fault(format!("`{column}` is no constant{place}: it holds both {values}"))
                    .help("split the rows `by` a column that tells them apart, or give it as a table in [functions]"))
            }
        }
    }
}

/// The experiments of some `[[data]]`: one for each label, in rising order if those are numbers, or else a single one.
/// Where the tables belong to one of several `[[experiments]]`, its `index` is given.
pub(super) fn find(tables: &[&Table], index: Option<usize>, inputs: &Inputs, scope: &Scope) -> Checked<Vec<Group>> {
    let columns = tables.iter().map(|table| table.text("by")).collect::<Checked<Vec<_>>>()?;
    if let Some(by) = columns.iter().flatten().next() {
        if index.is_some() {
            return Err(by.fault("`by` makes experiments of its own").help("use either it or [[experiments]]"));
        } else if columns.iter().any(Option::is_none) {
            return Err(by.fault("not all data are split").help("give every [[data]] its `by`"));
        }
    }
    let supply = match *inputs {
        Inputs::Files { supply, .. } => supply,
        Inputs::Saved { groups: [], .. } => return Ok(vec![Group::default()]),
        Inputs::Saved { groups, .. } => {
            return Ok(index.map_or(groups.to_vec(), |index| vec![groups.get(index).cloned().unwrap_or_default()]));
        }
    };
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (table, by) in tables.iter().zip(columns) {
        if by.is_some() || table.get("define").is_some() {
            gather(table, by, supply, scope.clone(), &mut groups, &mut places)?;
        }
    }
    let value = |group: &Group| group.label.as_ref()?.parse::<f64>().ok();
    if groups.iter().all(|group| value(group).is_some()) {
        groups.sort_by(|a, b| value(a).unwrap_or_default().total_cmp(&value(b).unwrap_or_default()));
    }
    Ok(if groups.is_empty() { vec![Group::default()] } else { groups })
}

/// Adds what the rows of one table hold to the `groups`, whose `places` are by label.
fn gather(
    table: &Table,
    by: Option<&Text>,
    supply: &Supply,
    mut scope: Scope,
    groups: &mut Vec<Group>,
    places: &mut HashMap<Option<String>, usize>,
) -> Checked<()> {
    let (file, defined) = (table.require("file", "\"samples.csv\"")?.text()?, &table.section("define")?.entries);
    scope.resolve_constants();
    let filter =
        table.text("where")?.map(|text| Filter::read(text, &scope).map(|filter| (text, filter))).transpose()?;
    let mut request = Request::default();
    for (axis, name) in scope.coordinate_names().iter().enumerate() {
        request.add(name, table.section("columns")?.text(name)?, scope.kind(axis));
        request.wanted[axis].required |= filter.as_ref().is_some_and(|(_, filter)| uses(&filter.expr, axis));
    }
    let by = by.map(|by| (by, request.label(&by.value, by, &scope)));
    let mut constants = Vec::new();
    for (name, value) in defined {
        constants.push((name, value.text()?, request.add(&name.value, Some(value.text()?), Kind::Label(scope.clock))));
    }
    let first_label = request.wanted.len();
    if let Some((text, filter)) = &filter {
        filter.columns.iter().for_each(|name| _ = request.label(name, text, &scope));
    }
    let columns = request.read(table, supply, &scope)?;
    let column = |index: usize| columns[index].as_ref().expect("it is required");
    if let Some((_, source, _)) = constants.iter().find(|own| column(own.2).labels.is_some()) {
        return Err(source.fault(format!("`{}` holds text, but a constant is a number", source.value)));
    }

    let count = columns.iter().flatten().next().map_or(0, |column| column.values.len());
    let mut rows: Vec<usize> = (0..count).collect();
    if let Some((text, filter)) = &filter {
        let labels: Vec<&Column> = columns[first_label..].iter().flatten().collect();
        let passes = filter.test(&labels);
        rows.retain(|&row| passes(row, &|axis| column(axis).values[row]));
        if rows.is_empty() {
            return Err(text.fault(format!("{} has no usable rows: `where` holds for none", file.value)));
        }
    }
    for row in rows {
        let label = by.map(|(by, index)| {
            let help = format!("fill it in, or leave such rows out with `where = \"{0} == {0}\"`", by.value);
            let fault = || by.fault(format!("row {} of {} has no `{}`", row + 1, file.value, by.value)).help(help);
            column(index).label(row).ok_or_else(fault)
        });
        let label = label.transpose()?;
        let place = *places.entry(label.clone()).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { label, ..Group::default() });
        }
        if let Some((by, _)) = by.filter(|_| groups.len() > MOST_GROUPS) {
            return Err(by.fault(format!("`{}` has more values than the limit of {MOST_GROUPS} experiments", by.value)));
        }
        for &(name, source, index) in constants.iter().filter(|own| !column(own.2).values[row].is_nan()) {
            groups[place].note(name, source, column(index).values[row])?;
        }
    }
    Ok(())
}
