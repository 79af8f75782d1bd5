//! `[[data]]`: what a file's columns measure.

use std::collections::HashMap;

use jetpde_expr::{Expr, Node, Var};

use super::document::{Kind, Table, Text, Value};
use super::fault::{Checked, Fault, listed};
use super::filter::Filter;
use super::read::Inputs;
use super::scope::{Scope, field};
use super::supply::Supply;
use super::{DataSet, FIELDS, Mapping, Noise, Series, rows};
use crate::columns::{self, Column, Wanted};

const KEYS: [&str; 10] = ["file", "columns", "axes", "where", "by", "define", "sample", "sigma", "noise", "use"];

/// A quantity that the file may hold. Columns are positions in the `Request`.
struct Observed {
    label: String,
    expr: Expr,
    column: usize,
    mapped: bool,
}

enum Sigma {
    Number(f64),
    Column(usize),
    Modelled(Expr),
}

/// The columns to read, the coordinates first, and the text that asked for each.
#[derive(Default)]
pub(super) struct Request<'a> {
    pub wanted: Vec<Wanted>,
    origins: Vec<Option<&'a Text>>,
}

impl<'a> Request<'a> {
    pub fn add(&mut self, name: &str, mapping: Option<&'a Text>, kind: columns::Kind) -> usize {
        let (required, file_side) = (mapping.is_some(), mapping.map(|text| text.value.clone()));
        self.wanted.push(Wanted { name: name.into(), mapping: file_side, required, kind });
        self.origins.push(mapping);
        self.wanted.len() - 1
    }

    /// A column that rows are chosen by, which `origin` names.
    pub fn label(&mut self, name: &str, origin: &'a Text, scope: &Scope) -> usize {
        let index = self.add(name, Some(origin), columns::Kind::Label(scope.clock));
        self.wanted[index].mapping = Some(name.into());
        index
    }

    /// From the file of a `[[data]]`.
    pub fn read(&self, table: &Table, supply: &Supply, scope: &Scope) -> Checked<Vec<Option<Column>>> {
        let (file, axes) = (table.require("file", "\"samples.csv\"")?.text()?, axes(table)?);
        let declared: Vec<String> = scope.symbols.keys().cloned().collect();
        supply.columns(&file.value, &self.wanted, (!axes.is_empty()).then_some(&axes), &declared).map_err(|error| {
            let origin = error.wanted.and_then(|index| self.origins[index]).unwrap_or(file);
            Fault { span: origin.inside(), message: error.message, help: error.help }
        })
    }
}

fn axes(table: &Table) -> Checked<Vec<String>> {
    Ok(table.texts("axes")?.into_iter().map(|axis| axis.value.clone()).collect())
}

/// The columns of a file that is split into experiments, which is read only once.
pub(super) struct Split {
    columns: Vec<Option<Column>>,
    /// Those of each label.
    rows: HashMap<String, Vec<usize>>,
}

impl Split {
    fn new(columns: Vec<Option<Column>>, by: usize) -> Split {
        let (by, mut rows) = (columns[by].as_ref().expect("it is required"), HashMap::<_, Vec<_>>::new());
        for (row, label) in (0..by.values.len()).filter_map(|row| Some((row, by.label(row)?))) {
            rows.entry(label).or_default().push(row);
        }
        Split { columns, rows }
    }

    fn part(&self, label: &str) -> Option<Vec<Option<Column>>> {
        let rows = self.rows.get(label)?;
        Some(self.columns.iter().map(|column| Some(column.as_ref()?.select(rows))).collect())
    }
}

/// Which rows of a `[[data]]` an experiment takes.
pub(super) struct Share<'a> {
    /// Tells the table from all others. Each draws a different sample from one seed.
    pub origin: u64,
    pub label: Option<&'a str>,
    pub split: &'a mut Option<Split>,
}

/// None for a saved model, whose files are not read, and where a split file has no rows for the experiment.
pub(super) fn read(table: &Table, inputs: &Inputs, share: Share, scope: &mut Scope) -> Checked<Option<DataSet>> {
    table.allow(&KEYS)?;
    let file = table.require("file", "\"samples.csv\"")?.text()?;
    let test = table.text("use")?.map(|word| word.among("use", &["fit", "test"])).transpose()? == Some(1);
    let sample = table.get("sample").map(|value| value.count(u32::MAX as usize)).transpose()?;
    let filter = table.text("where")?.map(|text| Filter::read(text, scope)).transpose()?;
    let noise = noise(table)?;

    let mut request = Request::default();
    let observed = observed(table.section("columns")?, &mut request, scope)?;
    let sigmas = sigmas(table.get("sigma"), &observed, &mut request, scope)?;
    let mapped = request.wanted.iter().filter_map(|wanted| Some((wanted.name.clone(), wanted.mapping.clone()?)));
    scope.mappings.push(Mapping { file: file.value.clone(), columns: mapped.collect(), axes: axes(table)? });
    let Inputs::Files { supply, seed, .. } = *inputs else { return Ok(None) };
    let by = table.text("by")?.map(|by| request.label(&by.value, by, scope));
    let first_label = request.wanted.len();
    for (filter, text) in filter.iter().zip(table.text("where")?) {
        filter.columns.iter().for_each(|name| _ = request.label(name, text, scope));
    }
    if share.split.is_none() {
        let found = request.read(table, supply, scope)?;
        check_counting(&found, file, scope)?;
        let labels: Vec<&Column> = found[first_label..].iter().flatten().collect();
        if let Some(text) = filter.as_ref().and_then(|filter| filter.stranger(&labels)) {
            scope.warn(format!("{}: no row has the label '{text}' that `where` names", file.value));
        }
        *share.split = Some(match by {
            Some(by) => Split::new(found, by),
            None => Split { columns: found, rows: HashMap::new() },
        });
    }
    let found = match share.label {
        Some(label) => share.split.as_ref().and_then(|split| split.part(label)),
        None => share.split.take().map(|split| split.columns),
    };
    let Some(mut found) = found else { return Ok(None) };
    let labels = found.split_off(first_label);
    let labels: Vec<&Column> = labels.iter().flatten().collect();
    let units: Vec<Option<String>> = found.iter().map(|column| column.as_ref()?.unit.clone()).collect();
    let mut columns: Vec<Option<Vec<f64>>> = found.into_iter().map(|column| Some(column?.values)).collect();
    let absent: Vec<usize> = (0..scope.coordinates.len()).filter(|&index| columns[index].is_none()).collect();
    let mut series = Vec::new();
    for (Observed { label, expr, column, .. }, sigma) in observed.into_iter().zip(sigmas) {
        let Some(values) = columns[column].take() else { continue };
        if let Some(&index) = absent.iter().find(|&&index| uses(&expr, index)) {
            let name = &scope.coordinates[index].name;
            scope.warn(format!("{}: the column `{label}` is ignored, as the file has no `{name}`", file.value));
            continue;
        }
        let (sigma, modelled_sigma) = match sigma {
            Some(Sigma::Number(level)) => (Some(vec![level; values.len()]), None),
            Some(Sigma::Column(column)) => (columns[column].clone(), None),
            Some(Sigma::Modelled(expr)) => (None, Some(expr)),
            None => (None, None),
        };
        series.push(Series { label, expr, values, sigma, modelled_sigma, unit: units[column].clone() });
    }
    let Some(count) = series.first().map(|series| series.values.len()) else {
        return Err(file
            .fault(format!("{} has no column for any of the fields {}", file.value, listed(&scope.fields)))
            .help(format!(
                "name it with `columns = {{ {} = \"...\" }}`; `jetpde data` lists a file",
                scope.fields[0]
            )));
    };
    if let (Some(filter), Some(value)) = (&filter, table.get("where"))
        && let Some(&index) = absent.iter().find(|&&index| uses(&filter.expr, index))
    {
        let message = format!("{} has no `{}` to choose rows by", file.value, scope.coordinates[index].name);
        return Err(Fault::new(&value.span, message).help("`where` may use the columns that the file holds"));
    }
    let points = columns.into_iter().zip(&scope.bounds);
    let points = points.map(|(column, [low, high])| column.unwrap_or_else(|| vec![low.midpoint(*high); count]));
    let missing = series.iter().flat_map(|series| &series.values).filter(|value| value.is_nan()).count();
    let (units, origin) = (units[..scope.coordinates.len()].to_vec(), share.origin);
    let points = points.collect();
    let mut data =
        DataSet { file: file.value.clone(), test, left_out: 0, missing, points, units, series, noise, origin };
    let located = scope.space().iter().all(|axis| !absent.contains(axis));
    rows::select(&mut data, filter.as_ref().map(|filter| (filter, &labels[..])), located, scope, &file.inside())?;
    if let Some(size) = sample {
        rows::sample(&mut data, size, seed, origin);
    }
    Ok(Some(data))
}

/// Without a unit of the problem's own, the numbers of all files are taken as they are, so they must count the same.
fn check_counting(columns: &[Option<Column>], file: &Text, scope: &mut Scope) -> Checked<()> {
    let time = (0..scope.coordinates.len()).find(|&axis| scope.kind(axis) == columns::Kind::Time(None));
    let Some(timing) = time.and_then(|axis| columns[axis].as_ref()?.timing) else { return Ok(()) };
    let (first, clock) = scope.counted.get_or_insert((file.value.clone(), timing.clock));
    if clock.unit == timing.clock.unit && (clock.epoch == timing.clock.epoch || scope.mappings.len() == 1) {
        return Ok(());
    }
    Err(file
        .fault(format!("{} counts {}, but {first} counts {clock}", file.value, timing.clock))
        .help("give [domain] a `unit`, with the range of time as dates if the files have those"))
}

fn noise(table: &Table) -> Checked<Noise> {
    let Some(name) = table.text("noise")? else { return Ok(Noise::Normal) };
    let noise =
        [Noise::Normal, Noise::Lognormal, Noise::Poisson][name.among("noise", &["normal", "lognormal", "poisson"])?];
    match table.get("sigma").filter(|_| noise == Noise::Poisson) {
        Some(sigma) => {
            Err(Fault::new(&sigma.span, "the noise of a count follows from its mean").help("remove `sigma`"))
        }
        None => Ok(noise),
    }
}

pub(super) fn uses(expr: &Expr, coordinate: usize) -> bool {
    expr.any(|node| matches!(node, Node::Var(Var::Coordinate(index)) if *index == coordinate))
}

/// Asks for the coordinates, the expressions in `columns`, and the fields that need no mapping.
fn observed<'a>(columns: &'a Table, request: &mut Request<'a>, scope: &mut Scope) -> Checked<Vec<Observed>> {
    let coordinates = scope.coordinate_names();
    for (axis, name) in coordinates.iter().enumerate() {
        request.add(name, columns.text(name)?, scope.kind(axis));
    }
    let mut observed = Vec::new();
    for (key, value) in columns.entries.iter().filter(|(key, _)| !coordinates.contains(&key.value)) {
        let expr = scope.interior(key)?;
        if !scope.is_fitted(&expr) {
            return Err(key
                .fault("there is no field or unknown in this")
                .help("the problem's name goes on the left and the file's on the right, as in `u = \"usol\"`"));
        }
        let column = request.add(&key.value, Some(value.text()?), columns::Kind::Measured);
        observed.push(Observed { label: key.value.clone(), expr, column, mapped: true });
    }
    for (index, wanted) in request.wanted[..coordinates.len()].iter_mut().enumerate() {
        wanted.required |= observed.is_empty() || observed.iter().any(|observed| uses(&observed.expr, index));
    }
    for (index, name) in scope.fields.iter().enumerate() {
        // In `"T - 273.15" = "T"` the file's `T` is spoken for, and is not the field.
        let spoken_for = |observed: &Observed| {
            let mapping = request.wanted[observed.column].mapping.as_deref().unwrap_or("");
            mapping.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.eq_ignore_ascii_case(name))
                && observed.expr.any(|node| matches!(node, Node::Call(f) if f.function == FIELDS && f.output == index))
        };
        let expr = field(index, vec![0; coordinates.len()]);
        if !observed.iter().any(|observed| observed.mapped && (observed.expr == expr || spoken_for(observed))) {
            observed.push(Observed {
                label: name.clone(),
                expr,
                column: request.add(name, None, columns::Kind::Measured),
                mapped: false,
            });
        }
    }
    Ok(observed)
}

/// The noise level of each observed quantity.
fn sigmas<'a>(
    value: Option<&'a Value>,
    observed: &[Observed],
    request: &mut Request<'a>,
    scope: &mut Scope,
) -> Checked<Vec<Option<Sigma>>> {
    let fields = scope.fields.clone();
    let mut level = |value: &'a Value| match &value.kind {
        Kind::Number(level) if *level > 0.0 && level.is_finite() => Ok(Sigma::Number(*level)),
        Kind::Number(_) => Err(Fault::new(&value.span, "a noise level must be positive and finite")
            .help("leave `sigma` out to have it estimated")),
        Kind::Text(text) => Ok(match scope.interior(text).ok().filter(|expr| scope.is_fitted(expr)) {
            Some(expr) => Sigma::Modelled(expr),
            None => Sigma::Column(request.add("sigma", Some(text), columns::Kind::Noise)),
        }),
        _ => Err(value.expected("a number, the name of a column, or an expression in fields and unknowns")),
    };
    let Some(Value { kind: Kind::Table(table), .. }) = value else {
        return observed.iter().map(|_| value.map(&mut level).transpose()).collect();
    };
    let mut names: Vec<&str> = observed.iter().map(|observed| observed.label.as_str()).collect();
    names.extend(fields.iter().map(String::as_str).filter(|name| observed.iter().all(|o| o.label != *name)));
    table.entries.iter().try_for_each(|(key, _)| key.among("field or observed quantity", &names).map(drop))?;
    // A sensor, `T(x = 0.2)`, has the level of its field unless it has its own.
    let of_field = |observed: &Observed| match observed.expr.node() {
        Node::Call(call) if call.function == FIELDS && call.order.iter().all(|&count| count == 0) => {
            table.get(&fields[call.output])
        }
        _ => None,
    };
    observed.iter().map(|one| table.get(&one.label).or(of_field(one)).map(&mut level).transpose()).collect()
}
