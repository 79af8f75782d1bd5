//! What the files hold between them: the fields, the coordinates and their ranges.

use std::path::Path;
use std::sync::Arc;

use jetpde_data::{Clock, DataFile, Timing, Unit};

use super::layout::{Column, Layout, unreadable};
use super::period::period;
use super::{Request, refusal};
use crate::columns::{self, Kind, Wanted};
use crate::error::Result;
use crate::statistics::{finite, mean, quantile, range};

pub(super) struct Dataset {
    /// Time first.
    pub coordinates: Vec<String>,
    /// What the time counts, where that is known.
    pub clock: Option<Clock>,
    pub periodic: Vec<String>,
    pub fields: Vec<String>,
    /// One for each file.
    pub runs: Vec<Run>,
    pub warnings: Vec<String>,
}

pub(super) struct Run {
    pub columns: Vec<Column>,
    /// The range of each coordinate.
    pub bounds: Vec<[f64; 2]>,
}

/// The rows of a file that have a place and a value.
struct Table {
    layout: Layout,
    timing: Option<Timing>,
    /// A column for each coordinate, and for each field.
    points: Vec<Vec<f64>>,
    values: Vec<Vec<f64>>,
}

fn names(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|(name, _)| name.clone()).collect()
}

fn is_constant(values: &[f64]) -> bool {
    let [low, high] = range(&finite(values).collect::<Vec<_>>());
    high - low <= 1e-14 * high.abs()
}

/// Whether `x` follows a path in time, and so is a field. Neighbours in a random sample are a third of the range apart.
fn is_path(t: &[f64], x: &[f64]) -> bool {
    let mut rows: Vec<usize> = (0..t.len()).collect();
    rows.sort_by(|&a, &b| t[a].total_cmp(&t[b]));
    let [low, high] = range(x);
    rows.windows(2).filter(|pair| t[pair[0]] == t[pair[1]]).count() <= t.len() / 10
        && mean(rows.windows(2).map(|pair| (x[pair[1]] - x[pair[0]]).abs())) < 0.1 * (high - low)
}

impl Table {
    fn read(path: &Path, request: &Request) -> Result<Table> {
        let file = request
            .in_memory(path)
            .map_or_else(|| DataFile::read(path).map(Arc::new).map_err(unreadable), |own| Ok(own.clone()))?;
        let layout = Layout::of(&file, request)?;
        let count = layout.coordinates.len();
        let all = [&layout.coordinates[..], &layout.fields].concat();
        let want = |(k, (name, column)): (usize, &Column)| Wanted {
            name: name.clone(),
            mapping: Some(column.clone()),
            required: true,
            kind: match k {
                0 => Kind::OwnTime,
                _ if k < count => Kind::Coordinate,
                _ => Kind::Measured,
            },
        };
        let wanted: Vec<Wanted> = all.iter().enumerate().map(want).collect();
        let found = columns::select(&file, &wanted, request.axes.as_deref(), &names(&all)).map_err(|error| {
            let flags = "here, choose the fields with `--columns NAME=COLUMN`, and give axes as `--axes x,t`";
            refusal(error.message, error.help.map_or(flags.into(), |help| format!("{help}\nnote: {flags}")))
        })?;
        let timing = found[0].as_ref().and_then(|column| column.timing);
        let mut points: Vec<Vec<f64>> = found.into_iter().flatten().map(|column| column.values).collect();
        let is_usable = |&row: &usize| {
            points[..count].iter().all(|x| x[row].is_finite()) && points[count..].iter().any(|u| !u[row].is_nan())
        };
        let rows: Vec<usize> = (0..points[0].len()).filter(is_usable).collect();
        points.iter_mut().for_each(|column| *column = rows.iter().map(|&row| column[row]).collect());
        let (values, name, time) = (points.split_off(count), file.name(), &all[0].0);
        if rows.len() < 2 {
            return Err(refusal(
                format!("{name} holds too few samples to find a law from"),
                "`jetpde data` shows what it holds",
            ));
        }
        if is_constant(&points[0]) {
            let cause = format!("{name} holds the single time {time} = {}, so it shows no law", points[0][0]);
            return Err(refusal(cause, "add data at other times"));
        }
        if let Some(axis) =
            (1..count).find(|&axis| request.coordinates.is_empty() && is_path(&points[0], &points[axis]))
        {
            return Err(refusal(
                format!(
                    "cannot tell whether `{}` is a coordinate in {name}: it has one value at each time",
                    all[axis].0
                ),
                format!("if it is a field, give `--coordinates {time}`"),
            ));
        }
        if let Some(field) = (0..values.len()).find(|&k| {
            request.coordinates.is_empty() && count == 1 && values.len() > 1 && is_place(&points[0], &values[k])
        }) {
            let field = &layout.fields[field].0;
            return Err(refusal(
                format!("`{field}` looks like a coordinate in {name}: it takes the same few values at each time"),
                format!("give `--coordinates {time},{field}`; or `--coordinates {time}` if it is a field"),
            ));
        }
        Ok(Table { layout, timing, points, values })
    }
}

fn distinct(values: &[f64]) -> Vec<f64> {
    let mut values: Vec<f64> = finite(values).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// Whether the rows are about the nodes of a grid of `t` and `x`.
fn is_place(t: &[f64], x: &[f64]) -> bool {
    let [times, places] = [t, x].map(|own| distinct(own).len());
    places > 1 && 2 * times <= t.len() && times * places <= 2 * t.len()
}

/// Chooses one clock for all files, and puts their times on it.
fn synchronise(tables: &mut [Table], request: &Request) -> Result<Option<Clock>> {
    let Some(first) = tables.iter().find_map(|table| table.timing) else {
        return Ok(request.unit.map(|unit| Clock { unit, epoch: None }));
    };
    let has_dates = |table: &Table| table.timing.map(|own| own.clock.epoch.is_some());
    let is_unlike = |table: &Table| match has_dates(table) {
        Some(own) => own != first.clock.epoch.is_some(),
        None => request.unit.is_none() || first.clock.epoch.is_some(),
    };
    // Plain numbers beside a file that counts in a unit are taken to count the same, as the user has put them together.
    let is_plain = tables.iter().all(|table| {
        table.timing.is_none_or(|own| own.is_counted && own.clock == Clock { epoch: None, ..first.clock })
    });
    if let Some(k) = tables.iter().position(is_unlike).filter(|_| !is_plain) {
        let cause = format!("the time in {} is not of the same kind as in the other files", request.files[k].display());
        return Err(refusal(
            cause,
            "give dates in all files or in none; for plain numbers beside clock times, give their `--unit`",
        ));
    }
    let usual_step = |table: &Table| {
        let steps: Vec<f64> = distinct(&table.points[0]).windows(2).map(|pair| pair[1] - pair[0]).collect();
        Some(quantile(steps, 0.5) * table.timing?.clock.unit.seconds())
    };
    let suiting = || Unit::suiting(tables.iter().filter_map(usual_step).fold(f64::INFINITY, f64::min));
    let unit = request
        .unit
        .or((first.is_counted && first.clock.epoch.is_none()).then_some(first.clock.unit))
        .unwrap_or_else(suiting);
    let clock = Clock { unit, epoch: first.clock.date(range(&tables[0].points[0])[0]) };
    for table in tables {
        table
            .timing
            .map(|timing| timing.convert(&mut table.points[0], Some(&clock)))
            .transpose()
            .map_err(unreadable)?;
    }
    Ok(Some(clock))
}

impl Dataset {
    pub fn read(request: &Request) -> Result<Dataset> {
        let mut tables = request.files.iter().map(|path| Table::read(path, request)).collect::<Result<Vec<_>>>()?;
        let clock = synchronise(&mut tables, request)?;
        let Some(first) = tables.first() else { return Err(refusal("there are no data", "give a file")) };
        let (mut coordinates, mut fields) = (names(&first.layout.coordinates), names(&first.layout.fields));
        let mut warnings = Vec::new();
        if let [_, ..] = &first.layout.ignored[..] {
            let ignored = first.layout.ignored.join("`, `");
            warnings.push(format!("only the fields that --columns names are used, and not `{ignored}`"));
        }
        for (Table { layout, values, .. }, path) in tables.iter_mut().zip(&request.files) {
            let own = names(&layout.fields);
            if names(&layout.coordinates) != coordinates
                || own.len() != fields.len()
                || own.iter().any(|f| !fields.contains(f))
            {
                let holds =
                    |fields: &[String], axes: &[String]| format!("{} over {}", fields.join(", "), axes.join(", "));
                let (here, there) = (holds(&own, &names(&layout.coordinates)), holds(&fields, &coordinates));
                let cause =
                    format!("{} holds {here}, but {} holds {there}", path.display(), request.files[0].display());
                return Err(refusal(cause, "experiments need the same names: choose the fields with --columns"));
            }
            let order = fields.iter().filter_map(|field| own.iter().position(|own| own == field));
            (layout.fields, *values) =
                order.map(|k| (layout.fields[k].clone(), std::mem::take(&mut values[k]))).unzip();
        }

        for k in (0..fields.len()).rev() {
            if tables.iter().all(|table| is_constant(&table.values[k])) {
                let name = fields.remove(k);
                if fields.is_empty() {
                    return Err(refusal(
                        format!("the field `{name}` is constant, so it shows no law"),
                        "choose another with --columns",
                    ));
                }
                warnings.push(format!("the field `{name}` is constant, and is left out"));
                tables.iter_mut().for_each(|table| _ = (table.layout.fields.remove(k), table.values.remove(k)));
            }
        }
        for k in (1..coordinates.len()).rev() {
            if tables.iter().all(|table| is_constant(&table.points[k])) {
                warnings
                    .push(format!("the coordinate `{}` has a single value, and is left out", coordinates.remove(k)));
                tables.iter_mut().for_each(|table| _ = (table.layout.coordinates.remove(k), table.points.remove(k)));
            }
        }

        let run = |Table { layout, points, .. }: &Table| Run {
            columns: [&layout.coordinates[..], &layout.fields].concat(),
            bounds: points.iter().map(|column| range(column)).collect(),
        };
        let mut data = Dataset {
            coordinates,
            clock,
            periodic: Vec::new(),
            fields,
            runs: tables.iter().map(run).collect(),
            warnings,
        };
        data.wrap(request, &tables)?;
        Ok(data)
    }

    /// Gives each periodic coordinate its period as its range.
    fn wrap(&mut self, request: &Request, tables: &[Table]) -> Result<()> {
        for wanted in &request.periodic {
            let Some(axis) =
                (1..self.coordinates.len()).find(|&k| self.coordinates[k].eq_ignore_ascii_case(&wanted.name))
            else {
                let help = format!("the coordinates are {}, of which the first is time", self.coordinates.join(", "));
                return Err(refusal(format!("--periodic: `{}` is not a coordinate in space", wanted.name), help));
            };
            let name = &self.coordinates[axis];
            for (run, table) in self.runs.iter_mut().zip(tables) {
                let (ends, is_sure) =
                    wanted.range.map_or_else(|| period(&table.points, &table.values, axis), |own| (own, true));
                let warning = format!(
                    "the data leave the period of `{name}` uncertain; it is taken as `--periodic {name}={}:{}`",
                    ends[0], ends[1]
                );
                if !is_sure && !self.warnings.contains(&warning) {
                    self.warnings.push(warning);
                }
                run.bounds[axis] = ends;
            }
            self.periodic.push(name.clone());
        }
        Ok(())
    }

    /// The coordinates other than time.
    pub fn space(&self) -> &[String] {
        &self.coordinates[1..]
    }
}
