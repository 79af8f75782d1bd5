//! `jetpde simulate`.

use std::path::Path;

use jetpde::problem::Problem;
use jetpde::summary::{Doubt, Summary};
use jetpde::{Error, Model, Result, Simulation};

use crate::arguments::{Layout, Simulate};
use crate::export::Table;
use crate::folder::Folder;
use crate::inputs::{self, Rows};
use crate::run::Run;
use crate::{grid, verdict};

/// What is stepped forward.
enum Subject {
    Problem(Box<Problem>),
    Model(Box<Model>),
}

pub fn simulate(arguments: &Simulate, run: &Run) -> Result<bool> {
    let Simulate { source, out, at, until, compare, formats, layout, view, .. } = arguments;
    let subject = Subject::load(arguments, run)?;
    let (problem, mut files) = match &subject {
        Subject::Problem(problem) => (&**problem, inputs::files(source, problem)),
        Subject::Model(model) => (&model.problem, inputs::files_behind(source, model, None)),
    };
    let (index, experiment) = (view.experiment(), problem.experiment(view.experiment())?);
    let time = |text: &String| {
        let value = problem.value(problem.time().unwrap_or(0), text);
        value.ok_or_else(|| {
            Error::Input(format!("--until: `{text}` is no finite number, nor a date of a model that has dates"))
        })
    };
    let until = &until.as_ref().map(time).transpose()?;
    files.extend(at.iter().chain(compare).cloned());
    let mut asked = at.as_ref().map(|path| inputs::rows(path, problem, &[], layout)).transpose()?;
    if !arguments.grid.is_empty() {
        let mut bounds = experiment.bounds.clone();
        problem.time().zip(*until).into_iter().for_each(|(time, until)| bounds[time][1] = until);
        asked =
            Some(Rows { points: grid::points(&grid::ticks(&arguments.grid, problem, &bounds)?), fields: Vec::new() });
    }
    let data = compare.as_ref().map(|path| measurements(path, problem, layout)).transpose()?;
    let folder = Folder::plan(out, false, formats, &files)?;

    // One run serves both files: the rows of --at come first, and those of --compare last.
    let points = [&asked, &data].into_iter().flatten().map(|rows| rows.points.clone());
    let points = points.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| [a, b].concat()).collect());
    run.note(format_args!("simulating {}", source.display()));
    let mut simulation = run.watch(&[], |options, observer| match &subject {
        Subject::Problem(problem) => jetpde::simulate_experiment(problem, index, points, options, observer),
        Subject::Model(model) => model.forecast_experiment(index, *until, points, options, observer),
    })?;
    let mut bands = match &subject {
        Subject::Model(model) if view.interval => {
            run.watch(&[], |options, observer| model.forecast_bands(&simulation, options, observer))?
        }
        _ => Vec::new(),
    };

    let Simulation { summary, points, fields, outside, .. } = &mut simulation;
    let basis = compare.as_ref().map_or("the reference".into(), |path| path.display().to_string());
    if let Some(data) = &data {
        score(summary, problem, fields, data, &basis);
    }
    if let Some(asked) = &asked {
        points
            .iter_mut()
            .chain(&mut *fields)
            .chain(&mut bands)
            .for_each(|column| column.truncate(asked.points[0].len()));
        // The rows outside may all be those of --compare, which are merely not scored.
        if *outside > 0 && fields.iter().flatten().any(|value| value.is_nan()) {
            summary.doubt(Doubt::OutsideDomain);
        }
    }
    let mut table = Table::new(problem, points.clone(), fields.clone());
    table.push_bands(bands.clone());
    let subject = jetpde_report::Subject::simulated(problem, &simulation).with_bands(bands);
    folder.write(None, &table, &simulation.summary, subject)?;
    view.warning(problem.experiments.len()).into_iter().for_each(|warning| run.note(warning));
    verdict::announce(&simulation.summary, &basis, out, run)
}

impl Subject {
    fn load(Simulate { source, until, view, .. }: &Simulate, run: &Run) -> Result<Subject> {
        if Model::is_at(source) || source.extension().is_some_and(|extension| extension == "jetpde") {
            return Ok(Subject::Model(inputs::model(source, &run.flags)?.into()));
        }
        let problem = inputs::problem(source, &run.flags)?;
        if until.is_some() {
            let advice = "a problem ends where its [domain] does, which `--set \"t=[0, 20]\"` changes";
            return Err(Error::Input(format!("--until is for a model: {advice}")));
        }
        if view.interval {
            return Err(Error::Input("--interval is for a fitted model: a problem has nothing uncertain".into()));
        }
        Ok(Subject::Problem(problem.into()))
    }
}

fn measurements(path: &Path, problem: &Problem, layout: &Layout) -> Result<Rows> {
    let rows = inputs::rows(path, problem, &problem.fields, layout)?;
    if !rows.fields.iter().flatten().flatten().any(|value| value.is_finite()) {
        let (names, first) = (problem.fields.join(" or "), &problem.fields[0]);
        let advice = format!("name the column with `--columns {first}=COLUMN`");
        return Err(Error::Input(format!("{} has no values of {names} to compare with: {advice}", path.display())));
    }
    Ok(rows)
}

/// Records the relative L2 error of each measured field. The data's rows are the last ones of `fields`.
fn score(summary: &mut Summary, problem: &Problem, fields: &[Vec<f64>], data: &Rows, file: &str) {
    summary.errors.clear();
    for ((name, found), measured) in problem.fields.iter().zip(fields).zip(&data.fields) {
        let Some(measured) = measured else { continue };
        let pairs = found.iter().rev().zip(measured.iter().rev()).filter(|(_, measured)| measured.is_finite());
        let (mut misfit, mut size, mut unscored) = (0.0_f64, 0.0_f64, 0);
        for (found, &measured) in pairs {
            if found.is_finite() {
                (misfit, size) = (misfit.hypot(found - measured), size.hypot(measured));
            } else {
                unscored += 1;
            }
        }
        if unscored > 0 {
            summary.warnings.push(format!("{unscored} rows of {file} have no simulated {name}, and are not scored"));
        }
        if size > 0.0 {
            summary.errors.insert(name.clone(), misfit / size);
        } else {
            summary.warnings.push(format!("{name} has no relative error: no scored value in {file} differs from 0"));
        }
    }
}
