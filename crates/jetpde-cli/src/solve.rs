//! `jetpde solve`.

use std::path::Path;

use jetpde::error::Result;
use jetpde::model::Model;

use crate::folder::{self, Folder};
use crate::run::Run;
use crate::table::Table;
use crate::{inputs, verdict};

pub fn solve(path: &Path, out: &Path, run: &Run) -> Result<bool> {
    let problem = inputs::problem(path, &run.flags)?;
    let folder = Folder::plan(out, &folder::ALL, &inputs::files(path, &problem))?;
    run.note(format_args!("solving {} (Ctrl-C stops with the best result so far)", path.display()));
    let unknowns: Vec<String> = problem.numbers.iter().map(|number| number.name.clone()).collect();
    let model = run.watch(&unknowns, |options, observer| jetpde::solve(problem, options, observer))?;
    folder.write(Some(&model), &on_grid(&model)?, &model.summary)?;
    verdict::announce(&model.summary, "the reference", out, run)
}

/// The fields on a regular grid, one experiment after another.
fn on_grid(model: &Model) -> Result<Table> {
    let (mut all, count) = (Table::default(), model.problem.experiments.len());
    for experiment in 0..count {
        let points = model.grid(experiment)?;
        let fields = model.predict(experiment, &points, &[])?.fields;
        let mut table = Table::new(&model.problem, points, fields);
        if count > 1 {
            table.push("experiment", vec![(experiment + 1) as f64; table.rows()]);
        }
        all.append(table);
    }
    Ok(all)
}
