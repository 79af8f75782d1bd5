//! `jetpde predict`.

use jetpde::problem::Problem;
use jetpde::{Result, Staged};

use crate::arguments::Predict;
use crate::export::{Format, Table};
use crate::{console, folder, grid, inputs};

pub fn predict(arguments: &Predict) -> Result<bool> {
    let Predict { model: model_path, points: points_path, grid: items, out, expressions, experiment, layout, flags } =
        arguments;
    let (model, index) = (inputs::model(model_path, flags)?, experiment.map_or(0, |number| number - 1));
    let bounds = model.bounds(index)?;
    let points = match points_path {
        Some(path) => inputs::rows(path, &model.problem, &[], layout)?.points,
        None => grid::points(&grid::ticks(items, &model.problem, bounds)?),
    };
    let mut format = Format::Csv;
    if let Some(out) = out {
        folder::spare(out, &[model_path].into_iter().chain(points_path).cloned().collect::<Vec<_>>())?;
        format = Format::of(out).ok_or_else(|| folder::refusal(out, "is not named as CSV, NPZ, VTU or VTK is"))?;
    }
    let expressions: Vec<&str> = expressions.iter().map(String::as_str).collect();
    let mut prediction = model.predict(index, &points, &expressions)?;
    // A grid is expected to reach past a shape, but not past its box.
    if points_path.is_none()
        && points.iter().zip(bounds).all(|(x, [low, high])| {
            x.iter().all(|x| (low - 1e-6 * (high - low)..=high + 1e-6 * (high - low)).contains(x))
        })
    {
        prediction.outside = 0;
    }

    let mut table = Table::new(&model.problem, points, prediction.fields);
    expressions.iter().zip(prediction.expressions).for_each(|(header, column)| table.push(header, column));
    match out {
        Some(out) => Staged::write(out, |file| table.write(format, file))?.commit()?,
        None => console::output(|out| table.write(format, out))?,
    }

    let count = model.problem.experiments.len();
    if !flags.quiet && count > 1 && experiment.is_none() {
        console::note(format_args!("warning: this is the first of {count} experiments; choose with --experiment N"));
    }
    if !flags.quiet && !model.summary.trusted {
        console::note(format_args!("warning: the model is not trusted: {}", model.summary.doubts.join("; ")));
    }
    if prediction.outside > 0 {
        console::note(format_args!(
            "not trusted: {} of {} rows lie outside the domain ({}) or lack a coordinate, and got NaN. \
             For later times, forecast with `jetpde simulate MODEL --until T --at POINTS -o DIR`.",
            prediction.outside,
            table.rows(),
            domain(&model.problem, index),
        ));
    }
    Ok(prediction.outside == 0)
}

fn domain(problem: &Problem, experiment: usize) -> String {
    let ranges = problem.coordinates.iter().zip(&problem.experiments[experiment].bounds);
    let ranges = ranges.map(|(c, [low, high])| format!("{} from {low:?} to {high:?}", c.name));
    let shape = problem.experiments[experiment].shape.as_ref().map(|_| "within its shape".to_owned());
    ranges.chain(shape).collect::<Vec<_>>().join(", ")
}
