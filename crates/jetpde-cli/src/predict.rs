//! `jetpde predict`.

use jetpde::error::Result;
use jetpde::model::Staged;
use jetpde::problem::Problem;

use crate::arguments::Predict;
use crate::table::Table;
use crate::{console, folder, inputs};

pub fn predict(arguments: &Predict) -> Result<bool> {
    let Predict { model: model_path, points: points_path, out, expressions, experiment, layout, flags } = arguments;
    let model = inputs::model(model_path, flags)?;
    let points = inputs::rows(points_path, &model.problem, &[], layout)?.points;
    if let Some(out) = out {
        folder::spare(out, &[model_path.clone(), points_path.clone()])?;
    }
    let index = experiment.map_or(0, |number| number - 1);
    let expressions: Vec<&str> = expressions.iter().map(String::as_str).collect();
    let prediction = model.predict(index, &points, &expressions)?;

    let mut table = Table::new(&model.problem, points, prediction.fields);
    expressions.iter().zip(prediction.expressions).for_each(|(header, column)| table.push(header, column));
    match out {
        Some(out) => Staged::write(out, |file| table.write(file))?.commit()?,
        None => console::output(|out| table.write(out))?,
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
