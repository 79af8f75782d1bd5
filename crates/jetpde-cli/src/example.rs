//! `jetpde example`: the files of `examples/`, built in.

#[path = "../../../examples/wake/flow.rs"]
mod flow;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jetpde::{Error, Result, Staged};

use crate::arguments::{Flags, Simulate};
use crate::folder::{MODEL, SOLUTION, failed};
use crate::run::Run;
use crate::simulate::simulate;
use crate::solve::solve;

/// The subfolder for the result of an example's fit.
const RESULT: &str = "run";

struct Example {
    name: &'static str,
    /// The names and texts of its files. The first line of the first is a comment that describes it.
    files: &'static [(&'static str, &'static str)],
    /// Runs it, given the path of its first file.
    steps: fn(&Path, &Run) -> Result<bool>,
}

/// A name alone stands for `examples/NAME.toml`, which is solved. With data files, it stands for `examples/NAME/NAME.toml`.
macro_rules! example {
    ($name:literal) => {
        Example { name: $name, files: &[example!(@file "", concat!($name, ".toml"))], steps: solve_beside }
    };
    ($name:literal, [$($file:literal),+]) => {
        example!($name, [concat!($name, ".toml"), $($file),+], solve_beside)
    };
    ($name:literal, [$($file:expr),+], $steps:expr) => {
        Example { name: $name, files: &[$(example!(@file concat!($name, "/"), $file)),+], steps: $steps }
    };
    (@file $folder:expr, $file:expr) => {
        ($file, include_str!(concat!("../../../examples/", $folder, $file)))
    };
}

const EXAMPLES: &[Example] = &[
    example!("burgers", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("kdv", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("ks", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("chaos", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("schroedinger", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("wake", ["learn.toml", "forecast.toml"], wake),
    example!("deephpm", ["learn.toml", "truth.toml"], learn_and_forecast),
    example!("beam"),
    example!("helmholtz"),
    example!("viscous-burgers"),
    example!("fisher"),
    example!("ring"),
    example!("struck-string"),
    example!("orbit"),
    example!("hole"),
    example!("torsion"),
    example!("pellet"),
    example!("stokes"),
    example!("cavity"),
    example!("cylinder"),
    example!("stressed-plate"),
    example!("scattering"),
    example!("bore"),
    example!("recycle"),
    example!("double-layer"),
    example!("fuel-plate"),
    example!("inclusion"),
    example!("reservoir", ["storm.csv"]),
    example!("buckling"),
    example!("fin"),
    example!("liouville"),
    example!("cooling", ["log.csv"]),
    example!("aquifer", ["wells.csv"]),
    example!("kinetics", ["pure.csv", "mixed.csv"]),
];

pub fn list() -> String {
    let width = EXAMPLES.iter().map(|example| example.name.len()).max().unwrap_or(0);
    let line = |example: &Example| {
        let description = example.files[0].1.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        format!("{:width$}  {description}", example.name)
    };
    EXAMPLES.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn run(name: &str, out: Option<&Path>, run: &Run) -> Result<bool> {
    let Some(example) = EXAMPLES.iter().find(|example| example.name == name) else {
        return Err(Error::Input(format!("there is no example `{name}`. The examples are:\n{}", list())));
    };
    let folder = out.map_or_else(|| PathBuf::from(format!("jetpde-{name}")), Path::to_owned);
    let is_new = fs::create_dir(&folder).is_ok();
    fs::create_dir_all(&folder).map_err(failed(&folder))?;
    for (file, text) in example.files {
        let path = folder.join(file);
        if !path.exists() {
            Staged::write(&path, |file| file.write_all(text.as_bytes()))?.commit()?;
        } else if fs::read(&path).map_err(failed(&path))? != text.as_bytes() {
            run.note(format_args!("using your edited {}; delete it to get the original back", path.display()));
        }
    }
    (example.steps)(&folder.join(example.files[0].0), run).inspect_err(|_| {
        // Bad input, such as a mistaken --set, leaves nothing behind.
        if is_new && !folder.join(RESULT).exists() {
            let _ = fs::remove_dir_all(&folder);
        }
    })
}

fn solve_beside(problem: &Path, run: &Run) -> Result<bool> {
    solve(problem, &problem.with_file_name(RESULT), run)
}

/// The run of one of an example's steps, which must end by its share of the time. --set and --tolerance are meant for the fit, and
/// --json for the last step.
fn step(run: &Run, share: f64, is_fit: bool) -> Run {
    let mut step = run.clone();
    step.flags.time = run.flags.time.map(|time| share * time);
    if !is_fit {
        step.flags = Flags { tolerance: None, settings: Vec::new(), ..step.flags };
    }
    if share < 1.0 {
        step.flags = Flags { json: false, quiet: run.flags.quiet || run.flags.json, ..step.flags };
    }
    step
}

/// Makes data with `truth.toml`, learns a law from a part of it, and forecasts all of it.
fn learn_and_forecast(problem: &Path, run: &Run) -> Result<bool> {
    let beside = |name: &str| problem.with_file_name(name);
    run.note("1. Make data with the true law");
    let truth = Simulate { source: beside("truth.toml"), out: beside("truth"), ..Simulate::default() };
    if !simulate(&truth, &step(run, 0.5, false))? || run.is_interrupted() {
        return Ok(false);
    }
    learn(problem, beside(RESULT).join(MODEL), truth.out.join(SOLUTION), run)
}

/// The same, with data from the flow solver and a problem of its own for the forecast.
fn wake(problem: &Path, run: &Run) -> Result<bool> {
    let data = problem.with_file_name("flow.csv");
    if !data.exists() {
        run.note("1. Make data with a flow solver");
        Staged::write(&data, |file| flow::write(file, || !run.is_interrupted()))?.commit()?;
    }
    learn(problem, problem.with_file_name("forecast.toml"), data, run)
}

/// Solves `problem`, then simulates `source` and compares that with the `truth`.
fn learn(problem: &Path, source: PathBuf, truth: PathBuf, run: &Run) -> Result<bool> {
    run.note("\n2. Learn the law from scattered samples");
    let learned = solve_beside(problem, &step(run, 0.85, true))?;
    if run.is_interrupted() {
        return Ok(learned);
    }
    run.note("\n3. Forecast the whole range with the learned law");
    let out = problem.with_file_name("forecast");
    Ok(simulate(&Simulate { source, out, compare: Some(truth), ..Simulate::default() }, &step(run, 1.0, false))?
        && learned)
}
