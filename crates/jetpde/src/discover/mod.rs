//! From data files to the law behind them, with no problem file: this module writes one, and solves it.
//!
//! ```
//! use jetpde::{DataFile, Options, discover::Request};
//!
//! let t: Vec<f64> = (0..400).map(|k| 0.02 * f64::from(k)).collect();
//! let u = t.iter().map(|t| 1.0 / (1.0 + (4.0 - t).exp())).collect();
//! let request = Request::of(DataFile::from_columns("growth", [("t", t), ("u", u)]));
//! let model = jetpde::discover(&request, &Options::default(), &mut |_| true)?;
//! let terms: Vec<&str> = model.summary.laws["u_t"].terms.iter().map(|term| term.term.as_str()).collect();
//! assert_eq!(terms, ["u", "u^2"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `layout` says what a file's arrays stand for, `dataset` reads them, and `period` finds their periods. `laws` lists
// the equations that may be tried, `text` writes each as a problem, and `choice` picks one.
mod choice;
mod dataset;
mod laws;
mod layout;
mod period;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use jetpde_data::{DataFile, Unit};

use crate::callback::Callback;
use crate::error::{Error, Result};
use crate::fit;
use crate::fit::Compared;
use crate::model::{Model, read_laws};
use crate::options::{Observer, Options, Progress};
use crate::problem::supply::Supply;
use crate::problem::{Problem, Source, settings};
use crate::summary::{Check, Doubt, Stop, Summary, Tried};
use dataset::Dataset;
use laws::{Laws, Orders};
pub use text::{HEADER, is_unedited};

/// The name of the problem's file in [`Request::directory`].
pub const PROBLEM: &str = "problem.toml";
/// The first fit of the fields reads about so many rows for each dimension of space.
const ROWS: usize = 20_000;
/// A formula that leaves this share of the averaged left sides is no law.
const UNEXPLAINED: f64 = 0.5;

/// What a law is sought as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// A sum of a few terms.
    #[default]
    Formula,
    /// A network. Formulas still choose its arguments.
    Network,
}

/// A coordinate along which every field is periodic.
#[derive(Clone, Debug, PartialEq)]
pub struct Periodic {
    /// Its name.
    pub name: String,
    /// The ends of a period; by default, they follow from the data.
    pub range: Option<[f64; 2]>,
}

/// The data, and whatever is known about them. Only `files` is needed.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// One for each experiment.
    pub files: Vec<PathBuf>,
    /// Arrays in memory, which stand in for those of `files` that are their names.
    pub attached: Vec<Arc<DataFile>>,
    /// The names of the coordinates; by default, those that the files declare, or else their time and any `x`, `y` and `z`.
    pub coordinates: Vec<String>,
    /// Names, each with its column or an expression in the file's names. Once a field is named, only those named are used.
    pub columns: Vec<(String, String)>,
    /// The order of an array's axes, where their lengths cannot tell.
    pub axes: Option<Vec<String>>,
    /// The unit of time in the laws. By default it is the files' own, or for dates one that suits the time between samples.
    pub unit: Option<Unit>,
    /// The periodic coordinates.
    pub periodic: Vec<Periodic>,
    /// Fit only so many rows of each file, drawn at random.
    pub sample: Option<usize>,
    /// What the laws are sought as.
    pub form: Form,
    /// The order in space; by default, it is chosen from 0 to 4.
    pub order: Option<usize>,
    /// The order in time; by default, it is chosen from 1 and 2.
    pub time_order: Option<usize>,
    /// The most factors in a candidate term; by default 3, or 2 where that gives too many.
    pub degree: Option<usize>,
    /// Further candidates. Names that the data do not explain are unknown numbers.
    pub extra: Vec<String>,
    /// `KEY=VALUE` edits of the problem.
    pub settings: Vec<String>,
    /// The folder that the paths in the problem's text start from. Nothing is written there.
    pub directory: PathBuf,
}

impl Request {
    /// For one experiment whose data are in memory.
    pub fn of(data: DataFile) -> Request {
        Request { files: vec![data.name().into()], attached: vec![Arc::new(data)], ..Request::default() }
    }

    fn in_memory(&self, file: &Path) -> Option<&Arc<DataFile>> {
        self.attached.iter().find(|own| Path::new(own.name()) == file)
    }
}

/// Finds a law in time for each field of some data files. The summary names each after its left side, such as `u_t`,
/// and the source of the model's problem is the file that gives it.
pub fn discover(request: &Request, options: &Options, mut observer: Observer) -> Result<Model> {
    discover_with(request, options, &mut [&mut observer])
}

/// Like [`discover`], with [callbacks](crate::callback) that are called in turn.
pub fn discover_with(request: &Request, options: &Options, callbacks: &mut [&mut dyn Callback]) -> Result<Model> {
    let began = Instant::now();
    let data = Dataset::read(request)?;
    let laws = Laws::new(request, &data)?;
    let (orders, usual) = laws.orders()?;
    let source = |orders: Orders, form, sample, files: &[PathBuf]| {
        let text = text::problem(request, &data, &laws, orders, form, sample, files);
        settings::apply(Source { name: "the problem built from the data".into(), text }, &request.settings)
    };
    let supply = Supply { files: request.attached.clone(), ..Supply::default() };
    let read = |orders, form, sample| {
        Problem::supplied(source(orders, form, sample, &request.files)?, &supply, read_laws, options.seed)
    };

    let share = (ROWS * data.space().len().max(1) / request.files.len()).max(ROWS / 10);
    let base = read(orders[usual], Form::Formula, Some(request.sample.map_or(share, |sample| sample.min(share))))?;
    let bare = |&orders: &Orders| Problem::restore(source(orders, Form::Formula, None, &request.files)?, &|_| None);
    let problems = orders.iter().map(bare).collect::<Result<Vec<_>>>()?;
    let sizes: Vec<f64> = orders.iter().map(|&own| laws.candidates(own) * data.fields.len() as f64).collect();
    let suffice = |found: &[fit::Suggestion]| choice::suffice(&orders, &sizes, found);
    let Compared { start, is_noise, suggestions, stop } = fit::compare(&base, &problems, suffice, options, callbacks)?;
    let chosen = choice::choose(&orders, &suggestions, request.form).unwrap_or(if is_noise { 0 } else { usual });

    let mut problem = read(orders[chosen], request.form, request.sample)?;
    let files = request
        .files
        .iter()
        .map(|file| {
            request.in_memory(file).map_or_else(|| text::relative(file, &request.directory), |_| Ok(file.clone()))
        })
        .collect::<Result<Vec<_>>>()?;
    let name = request.directory.join(PROBLEM).display().to_string();
    // The paths come after the statements, whose places in the text therefore hold.
    problem.source =
        Source { name, text: text::signed(&source(orders[chosen], request.form, request.sample, &files)?.text) };
    let mut goes_on: Observer = &mut |_: &Progress| stop != Some(Stop::Interrupted);
    let mut callbacks: Vec<_> = callbacks.iter_mut().map(|callback| &mut **callback as &mut dyn Callback).collect();
    callbacks.push(&mut goes_on);
    // Noise is not worth refining.
    let options = Options { tolerance: if is_noise { Some(1.0) } else { options.tolerance }, ..options.clone() };
    let mut model = fit::solve_from(problem, Some(start), &options, &mut callbacks)?;

    let summary = &mut model.summary;
    name_laws(summary, &laws, orders[chosen]);
    let tried = |(index, (&own, found)): (usize, (&Orders, &fit::Suggestion))| Tried {
        time: own.time,
        space: own.space,
        degree: own.degree,
        candidates: laws.candidates(own) as usize,
        terms: found.terms(),
        error: found.error(),
        chosen: index == chosen,
    };
    summary.orders = orders.iter().zip(&suggestions).enumerate().map(tried).collect();
    summary.warnings.splice(0..0, data.warnings.iter().cloned());
    (summary.stop, summary.seconds) = (stop.unwrap_or(summary.stop), began.elapsed().as_secs_f64());
    if is_noise {
        // Any other doubt follows from this one.
        summary.doubts.clear();
        summary.doubt_kinds.clear();
        summary.doubt(Doubt::Noise);
        return Ok(model);
    }
    let error = suggestions.get(chosen).map_or(1.0, |found| found.error());
    if orders.len() > 1 && !suffice(&suggestions) {
        summary.doubt(Doubt::Unchecked(Check::Orders { compared: suggestions.len(), all: orders.len() }));
    } else if error > UNEXPLAINED && !suggestions.is_empty() && request.form == Form::Formula {
        summary.doubt(Doubt::Unexplained { left: error });
    }
    Ok(model)
}

/// Puts each law under its left side.
fn name_laws(summary: &mut Summary, laws: &Laws, orders: Orders) {
    for (left, function) in laws.left_sides(orders).into_iter().zip(&laws.functions) {
        if let Some(mut law) = summary.laws.remove(function) {
            let (old, new) = (format!("for `{function}`"), format!("for `{left}`"));
            summary.doubts.iter_mut().for_each(|doubt| *doubt = doubt.replace(&old, &new));
            law.function = Some(function.clone());
            summary.laws.insert(left, law);
        }
    }
}

fn refusal(cause: impl std::fmt::Display, help: impl std::fmt::Display) -> Error {
    Error::Input(format!("{cause}\nhelp: {help}"))
}
