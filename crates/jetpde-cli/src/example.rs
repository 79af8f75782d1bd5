//! `jetpde example`: the files of `examples/`, built in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jetpde::error::{Error, Result};
use jetpde::model::Staged;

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

/// Makes data with `truth.toml`, learns a law from a part of it, and forecasts all of it.
fn learn_and_forecast(problem: &Path, run: &Run) -> Result<bool> {
    let beside = |name: &str| problem.with_file_name(name);
    // Each step must end by its share of the time. --set and --tolerance are meant for the fit, --json for the end.
    let step = |share: f64, is_fit: bool| {
        let mut step = run.clone();
        step.flags = Flags { time: run.flags.time.map(|time| share * time), json: false, ..step.flags };
        if !is_fit {
            step.flags = Flags { tolerance: None, settings: Vec::new(), ..step.flags };
        }
        step.flags.quiet |= run.flags.json;
        step
    };

    run.note("1. Make data with the true law");
    let truth = Simulate { source: beside("truth.toml"), out: beside("truth"), ..Simulate::default() };
    if !simulate(&truth, &step(0.5, false))? || run.is_interrupted() {
        return Ok(false);
    }

    run.note("\n2. Learn the law from scattered samples");
    let learned = solve_beside(problem, &step(0.85, true))?;
    if run.is_interrupted() {
        return Ok(learned);
    }

    run.note("\n3. Forecast the whole range with the learned law");
    let forecast = Simulate {
        source: beside(RESULT).join(MODEL),
        out: beside("forecast"),
        compare: Some(truth.out.join(SOLUTION)),
        ..Simulate::default()
    };
    let mut last = step(1.0, false);
    (last.flags.json, last.flags.quiet) = (run.flags.json, run.flags.quiet);
    Ok(simulate(&forecast, &last)? && learned)
}
