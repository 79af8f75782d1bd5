//! `jetpde predict`.

use std::io::{self, Seek, Write};
use std::ops::Range;

use jetpde::problem::Problem;
use jetpde::{Error, Options, Result, Staged};

use crate::arguments::Predict;
use crate::export::{Format, Table, pvd};
use crate::{console, folder, grid, inputs};

/// The rows of CSV that are made at once.
const PART: usize = 1 << 16;
/// The bytes for standard output that wait in memory rather than in a file.
const SPOOL: usize = 1 << 22;

/// Where the fields are wanted.
enum Places {
    /// A column per coordinate.
    Rows(Vec<Vec<f64>>),
    Grid(grid::Ticks),
}

impl Places {
    fn len(&self) -> usize {
        match self {
            Places::Rows(columns) => columns[0].len(),
            Places::Grid(ticks) => grid::size(ticks),
        }
    }

    fn part(&self, rows: Range<usize>) -> Vec<Vec<f64>> {
        match self {
            Places::Rows(columns) => columns.iter().map(|column| column[rows.clone()].to_vec()).collect(),
            Places::Grid(ticks) => grid::nodes(ticks, rows),
        }
    }
}

pub fn predict(arguments: &Predict) -> Result<bool> {
    let Predict { model: model_path, points: points_path, grid: items, out, expressions, view, layout, flags } =
        arguments;
    let (model, index) = (inputs::model(model_path, flags)?, view.experiment());
    let bounds = model.bounds(index)?;
    let places = match points_path {
        Some(path) => Places::Rows(inputs::rows(path, &model.problem, &[], layout)?.points),
        None => Places::Grid(grid::ticks(items, &model.problem, bounds)?),
    };
    let mut format = Format::Csv;
    if let Some(out) = out {
        let mut files = inputs::files_behind(model_path, &model, out.parent());
        files.extend(points_path.clone());
        folder::spare(out, &files)?;
        format = Format::of(out).ok_or_else(|| {
            folder::refusal(
                out,
                "has an extension that jetpde does not write; it writes .csv, .npz, .vtu, .vtk and .pvd",
            )
        })?;
    }
    let expressions: Vec<&str> = expressions.iter().map(String::as_str).collect();

    // The other formats are written column by column, and so need all the rows.
    let (rows, mut outside) = (places.len(), 0);
    let size = if format == Format::Csv { PART } else { rows.max(1) };
    let mut part = |start: usize| {
        let points = places.part(start..rows.min(start + size));
        let prediction = model.predict(index, &points, &expressions)?;
        outside += prediction.outside;
        let options = Options { threads: flags.threads, ..Options::default() };
        let bands = view.interval.then(|| model.bands(index, &points, &expressions, &options)).transpose()?;
        let mut table = Table::new(&model.problem, points, prediction.fields);
        expressions.iter().zip(prediction.expressions).for_each(|(header, column)| table.push(header, column));
        table.push_bands(bands.unwrap_or_default());
        Result::Ok(table)
    };
    let mut write = |mut file: &mut dyn Write| {
        for start in (0..rows.max(1)).step_by(size) {
            let table = part(start).map_err(io::Error::other)?;
            if start == 0 { table.write(format, &mut file)? } else { table.write_rows(&mut file)? }
        }
        Ok(())
    };
    match out {
        Some(out) if format == Format::Pvd => pvd::write(&part(0)?, out),
        Some(out) => Staged::write(out, |file| write(file)).and_then(Staged::commit),
        // Nothing is printed before the last row has turned out sound.
        None => console::output(|mut out| {
            let mut spool = tempfile::spooled_tempfile(SPOOL);
            write(&mut spool)?;
            spool.rewind()?;
            io::copy(&mut spool, &mut out).map(drop)
        }),
    }
    .map_err(|error| match error {
        Error::Io { path, source } => source.downcast().unwrap_or_else(|source| Error::Io { path, source }),
        other => other,
    })?;
    // A grid is expected to reach past a shape, but not past its box.
    if let Places::Grid(ticks) = &places
        && ticks.iter().enumerate().all(|(axis, x)| x.iter().all(|&x| model.spans(index, axis, x)))
    {
        outside = 0;
    }

    view.warning(model.problem.experiments.len()).filter(|_| !flags.quiet).into_iter().for_each(console::note);
    if !flags.quiet && !model.summary.trusted {
        console::note(format_args!("warning: the model is not trusted: {}", model.summary.doubts.join("; ")));
    }
    if let Some(inadequacy) = model.summary.inadequacy.as_ref().filter(|_| !flags.quiet) {
        console::note(format_args!("not adequate: {inadequacy}"));
    }
    if outside > 0 {
        console::note(format_args!(
            "not trusted: {outside} of {rows} rows lie outside the domain ({}) or lack a coordinate, and got NaN. \
             For later times, forecast with `jetpde simulate MODEL --until T --at POINTS -o DIR`.",
            domain(&model.problem, index),
        ));
    }
    Ok(outside == 0)
}

fn domain(problem: &Problem, experiment: usize) -> String {
    let ranges = problem.coordinates.iter().zip(&problem.experiments[experiment].bounds).enumerate();
    let ranges = ranges.map(|(axis, (coordinate, ends))| {
        let [low, high] = ends.map(|end| problem.date(axis, end).unwrap_or(format!("{end:?}")));
        format!("{} from {low} to {high}", coordinate.name)
    });
    let shape = problem.experiments[experiment].shape.as_ref().map(|_| "within its shape".to_owned());
    ranges.chain(shape).collect::<Vec<_>>().join(", ")
}
