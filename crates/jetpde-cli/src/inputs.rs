//! The files that commands read.

use std::path::{Path, PathBuf};

use jetpde::columns::{self, Column, Kind, Wanted};
use jetpde::problem::{Mapping, Problem};
use jetpde::{DataFile, Error, Model, Result};
use toml_edit::visit::{self, Visit};
use toml_edit::{DocumentMut, Item};

use crate::arguments::{Flags, Layout};

pub fn problem(path: &Path, flags: &Flags) -> Result<Problem> {
    if Model::is_at(path) {
        let advice = "give a TOML file, or use the model with `predict` or `simulate`";
        return Err(Error::Input(format!("{} is a model, not a problem: {advice}", path.display())));
    }
    Problem::load(path, &flags.settings, flags.seed)
}

pub fn model(path: &Path, flags: &Flags) -> Result<Model> {
    if !flags.settings.is_empty() {
        let advice = "use it in a problem file, under [functions]";
        return Err(Error::Input(format!("--set cannot change a model: to run its law with other values, {advice}")));
    }
    Model::load(path)
}

/// The problem file at `path`, and the data and model files that it names.
pub fn files(path: &Path, problem: &Problem) -> Vec<PathBuf> {
    struct Named(Vec<String>);
    impl<'a> Visit<'a> for Named {
        fn visit_table_like_kv(&mut self, key: &'a str, item: &'a Item) {
            self.0.extend(item.as_str().filter(|_| matches!(key, "file" | "model")).map(String::from));
            visit::visit_item(self, item);
        }
    }
    let mut named = Named(Vec::new());
    named.visit_document(&problem.source.text.parse::<DocumentMut>().unwrap_or_default());
    let directory = path.parent().unwrap_or(Path::new(""));
    named.0.iter().map(|name| directory.join(name)).chain([path.to_owned()]).collect()
}

/// The model file at `path`, and the files that it may have been fitted from. Their paths start from wherever its fit was run, which
/// is taken to be here or above the model; or else they lie in the folder `beside`.
pub fn files_behind(path: &Path, model: &Model, beside: Option<&Path>) -> Vec<PathBuf> {
    let named = files(Path::new(&model.problem.source.name), &model.problem);
    let absolute = std::path::absolute(path).unwrap_or_default();
    let starts = absolute.ancestors().skip(1).chain([Path::new("")]);
    let from_there = starts.flat_map(|start| named.iter().map(move |file| start.join(file)));
    let by_name = named.iter().filter_map(|file| Some(beside?.join(file.file_name()?)));
    from_there.chain(by_name).chain([path.to_owned()]).collect()
}

/// The rows of a data file.
pub struct Rows {
    /// A column per coordinate.
    pub points: Vec<Vec<f64>>,
    /// For each field that was asked for, its column if the file has one.
    pub fields: Vec<Option<Vec<f64>>>,
}

/// Reads the problem's coordinates from a file, and those of `fields` that it has.
pub fn rows(path: &Path, problem: &Problem, fields: &[String], layout: &Layout) -> Result<Rows> {
    let count = problem.coordinates.len();
    let declared: Vec<String> = problem.coordinates.iter().map(|c| &c.name).chain(&problem.fields).cloned().collect();
    if let Some((name, _)) = layout.columns.iter().find(|(name, _)| !declared.contains(name)) {
        let advice = format!("before `=` comes one of {}", declared.join(", "));
        return Err(Error::Input(format!("--columns: `{name}` is not a coordinate or a field; {advice}")));
    }
    let file = DataFile::read(path).map_err(|error| Error::Input(with_help(error.message, error.help)))?;
    let select = |fitted: Option<&Mapping>| {
        let mappings = || fitted.iter().flat_map(|own| &own.columns).chain(&layout.columns);
        let want = |(index, name): (usize, &String)| Wanted {
            name: name.clone(),
            mapping: mappings().rfind(|(own, _)| own == name).map(|(_, column)| column.clone()),
            required: index < count,
            kind: if index < count { problem.kind(index) } else { Kind::Measured },
        };
        let wanted: Vec<Wanted> = declared[..count].iter().chain(fields).enumerate().map(want).collect();
        let axes = layout.axes.as_deref().or(fitted.map(|own| &own.axes[..]).filter(|axes| !axes.is_empty()));
        columns::select(&file, &wanted, axes, &declared)
    };
    // The file that was fitted is read as it was then, and so is another that lacks the problem's own names.
    let (same, others): (Vec<_>, Vec<_>) =
        problem.mappings().partition(|own| Path::new(&own.file).file_name() == path.file_name());
    let mut readings = same.into_iter().map(Some).chain([None]).chain(others.into_iter().map(Some));
    let found = readings.find_map(|fitted| select(fitted).ok()).map_or_else(|| select(None).map_err(misread), Ok)?;
    let mut found: Vec<Option<Vec<f64>>> =
        found.into_iter().map(|own| own.map(|column: Column| column.values)).collect();
    let fields = found.split_off(count);
    Ok(Rows { points: found.into_iter().flatten().collect(), fields })
}

pub fn with_help(message: String, help: Option<String>) -> String {
    message + &help.map(|help| format!("\nhelp: {help}")).unwrap_or_default()
}

/// The error for a file's columns. Advice in the words of a problem file gets the flags too.
pub fn misread(error: columns::Error) -> Error {
    let text = with_help(error.message, error.help);
    let flags = "\nnote: here, give columns as `--columns NAME=COLUMN` and axes as `--axes x,t`";
    Error::Input(if text.contains("`columns`") || text.contains("`axes") { text + flags } else { text })
}
