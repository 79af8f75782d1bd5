//! The command line. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jetpde::Method;

use crate::data::Data;
use crate::discover::Discover;
use crate::export::Format;

const MAX_THREADS: usize = 1024;

/// Finds and solves the differential equations behind data
#[derive(Parser)]
#[command(name = "jetpde", version, after_help = "Exit status: 0 trusted, 1 written but not trusted, 2 bad input.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit the fields and every unknown of a problem
    Solve(Solve),
    /// Find the equations behind data, with no problem file
    Discover(Discover),
    /// Step a problem forward in time with a classical method, or forecast from a model
    Simulate(Simulate),
    /// Evaluate a model at the rows of a file
    Predict(Predict),
    /// Rank models that were fitted to the same data
    Compare(Compare),
    /// Show a problem as understood, without fitting
    Check(Check),
    /// Say what a data file holds, and how it will be read
    Data(Data),
    /// List the built-in examples, or write one into a folder and run it
    Example(Example),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of problem files, for editors
    Schema,
}

impl Command {
    pub fn flags(&self) -> Option<&Flags> {
        match self {
            Command::Solve(Solve { flags, .. })
            | Command::Discover(Discover { flags, .. })
            | Command::Simulate(Simulate { flags, .. })
            | Command::Predict(Predict { flags, .. })
            | Command::Compare(Compare { flags, .. })
            | Command::Check(Check { flags, .. })
            | Command::Data(Data { flags, .. })
            | Command::Example(Example { flags, .. }) => Some(flags),
            Command::Completions { .. } | Command::Schema => None,
        }
    }
}

#[derive(Args)]
pub struct Solve {
    /// The problem file
    pub problem: PathBuf,
    /// The result folder
    #[arg(short, long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args, Default)]
pub struct Simulate {
    /// A problem file, or a model to forecast from
    #[arg(value_name = "PROBLEM|MODEL")]
    pub source: PathBuf,
    /// The result folder
    #[arg(short, long, value_name = "DIR")]
    pub out: PathBuf,
    /// Write the solution at the rows of this file, not on a grid
    #[arg(long, value_name = "POINTS")]
    pub at: Option<PathBuf>,
    /// A regular grid in place of a file of points, as in t=0.5,x=-1:1:201; a count alone serves the other coordinates
    #[arg(long, value_name = "SPEC", value_delimiter = ',', conflicts_with = "at")]
    pub grid: Vec<String>,
    /// Write the solution in these formats too
    #[arg(long = "format", value_name = "FORMATS", value_delimiter = ',')]
    pub formats: Vec<Format>,
    /// The time or the date at which a model's forecast ends
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub until: Option<String>,
    /// Score the result against the fields in this file
    #[arg(long, value_name = "DATA")]
    pub compare: Option<PathBuf>,
    #[command(flatten)]
    pub view: View,
    #[command(flatten)]
    pub layout: Layout,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct Predict {
    /// The model.jetpde of a result folder
    pub model: PathBuf,
    /// A data file with a column per coordinate
    #[arg(required_unless_present = "grid")]
    pub points: Option<PathBuf>,
    /// A regular grid in place of a file of points, as in t=0.5,x=-1:1:201; a count alone serves the other coordinates
    #[arg(long, value_name = "SPEC", value_delimiter = ',', conflicts_with = "points")]
    pub grid: Vec<String>,
    /// The file to write: .csv, .npz, .vtu, .vtk or .pvd [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Add a column, such as "u_x"; may be repeated
    #[arg(long = "expr", value_name = "EXPR", allow_hyphen_values = true)]
    pub expressions: Vec<String>,
    #[command(flatten)]
    pub view: View,
    #[command(flatten)]
    pub layout: Layout,
    #[command(flatten)]
    pub flags: Flags,
}

/// What to give of a result.
#[derive(Args, Default)]
pub struct View {
    /// Which of several experiments, counted from 1 [default: 1]
    #[arg(long, value_name = "N", value_parser = ordinal, allow_negative_numbers = true)]
    experiment: Option<usize>,
    /// Add NAME_low and NAME_high: a 95% band, from the uncertainty of what was fitted
    #[arg(long)]
    pub interval: bool,
}

impl View {
    /// Counted from 0.
    pub fn experiment(&self) -> usize {
        self.experiment.map_or(0, |number| number - 1)
    }

    /// What to say where there are so many experiments, and the user has chosen none.
    pub fn warning(&self, count: usize) -> Option<String> {
        (count > 1 && self.experiment.is_none())
            .then(|| format!("warning: this is the first of {count} experiments; choose with --experiment N"))
    }
}

#[derive(Args)]
pub struct Compare {
    /// Result folders, or their models
    #[arg(value_name = "RESULT", required = true, num_args = 2..)]
    pub models: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct Check {
    /// The problem file
    pub problem: PathBuf,
    /// Draw the domain and the points into this PNG file, and not as text
    #[arg(short, long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct Example {
    /// The example to run
    pub name: Option<String>,
    /// The folder for its files and results [default: jetpde-NAME]
    #[arg(short, long, value_name = "DIR", requires = "name")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

/// How to find the problem's names in a data file.
#[derive(Args, Default)]
pub struct Layout {
    /// Take a coordinate or field from another column, as in u=usol; may be repeated
    #[arg(long, value_name = "NAME=COLUMN", value_parser = mapping)]
    pub columns: Vec<(String, String)>,
    /// The order of an array's axes, where their lengths cannot tell, as in x,t
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub axes: Option<Vec<String>>,
}

/// The flags that all commands share.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Shared flags")]
pub struct Flags {
    /// Limit the whole command's wall-clock time, and write the best result so far
    #[arg(long, value_name = "SECONDS", value_parser = positive, allow_negative_numbers = true)]
    pub time: Option<f64>,
    /// Stop once the estimated relative error is below this
    #[arg(long, value_name = "E", value_parser = positive, allow_hyphen_values = true)]
    pub tolerance: Option<f64>,
    /// How `solve` finds the fields: auto, network, polynomial or step
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = |name: &str| Method::named(name).map(Chosen))]
    pub method: Chosen,
    /// Seed every random choice
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub seed: u64,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N", value_parser = threads, allow_negative_numbers = true)]
    pub threads: Option<usize>,
    /// Change a value of the problem file, as in define.nu=0.1; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Carry on from the checkpoint or the result in the output folder
    #[arg(long)]
    pub resume: bool,
    /// Start a fit from this model, which has the same fields and domain; --resume goes first
    #[arg(long, value_name = "MODEL")]
    pub start: Option<PathBuf>,
    /// The time between the checkpoints of a fit [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = positive, allow_negative_numbers = true)]
    pub checkpoint: Option<f64>,
    /// Print the summary on standard output as JSON
    #[arg(long)]
    pub json: bool,
    /// How to print a formula
    #[arg(long, value_name = "AS", value_enum, default_value_t)]
    pub math: Math,
    /// Print only errors, and the reasons why a result is not trusted
    #[arg(short, long)]
    pub quiet: bool,
    /// Print each decision of a fit, with its reason
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,
}

/// A method, or none for `auto`.
#[derive(Clone, Copy, Default)]
pub struct Chosen(pub Option<Method>);

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Math {
    #[default]
    Text,
    Latex,
    Sympy,
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&value| value > 0.0).ok_or("expected a finite number above 0, such as 30 or 1e-3")
}

pub fn ordinal(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number, 1 or more")
}

fn threads(text: &str) -> Result<usize, String> {
    let count = ordinal(text).ok().filter(|&count| count <= MAX_THREADS);
    count.ok_or(format!("expected a whole number from 1 to {MAX_THREADS}"))
}

fn mapping(text: &str) -> Result<(String, String), &'static str> {
    let (name, column) = text.split_once('=').ok_or("expected NAME=COLUMN, as in u=usol")?;
    Ok((name.trim().into(), column.trim().into()))
}
