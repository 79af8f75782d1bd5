//! `jetpde solve`.

use std::path::Path;

use jetpde::Options;
use jetpde::error::Result;
use jetpde::model::Model;

use crate::folder::{self, Folder};
use crate::restart::Restart;
use crate::run::Run;
use crate::table::Table;
use crate::{inputs, verdict};

pub fn solve(path: &Path, out: &Path, run: &Run) -> Result<bool> {
    let problem = inputs::problem(path, &run.flags)?;
    let files = inputs::files(path, &problem);
    let folder = Folder::plan(out, &folder::ALL, &files)?;
    let mut restart = Restart::plan(out, &files, run)?;
    run.note(format_args!("solving {} (Ctrl-C stops with the best result so far)", path.display()));
    let unknowns: Vec<String> = problem.numbers.iter().map(|number| number.name.clone()).collect();
    let model = run.watch(&unknowns, |options, mut observer| {
        let options = Options { start: restart.start.clone(), ..options.clone() };
        jetpde::solve_with(problem, &options, &mut [&mut observer, &mut restart.checkpoint])
    })?;
    folder.write(Some(&model), &on_grid(&model)?, &model.summary)?;
    restart.finish(run);
    verdict::announce(&model.summary, "the reference", out, run)
}

/// The fields on a regular grid, one experiment after another.
pub fn on_grid(model: &Model) -> Result<Table> {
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
