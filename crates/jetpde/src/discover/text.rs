//! The text of a problem file.

use std::path::{Component, Path, PathBuf};

use toml_edit::{Array, InlineTable, Value};

use super::dataset::{Dataset, Run};
use super::laws::{Laws, Orders};
use super::{Form, Request};
use crate::error::{Error, Result};

/// The first line of every problem that [`discover`](super::discover) builds.
pub const HEADER: &str =
    "# Written by `jetpde discover`, which replaces it unless it is edited. `jetpde solve` runs it.";

/// A problem with a last line by which an edit shows.
pub(super) fn signed(text: &str) -> String {
    format!("{text}\n# Checksum of the above: {:08x}\n", crc32fast::hash(text.as_bytes()))
}

/// Whether the text of a problem is as [`discover`](super::discover) left it.
pub fn is_unedited(text: &str) -> bool {
    text.rsplit_once("\n# Checksum").is_some_and(|(above, _)| signed(above) == text)
}

fn list<T: AsRef<str>>(texts: &[T]) -> Value {
    Array::from_iter(texts.iter().map(AsRef::as_ref)).into()
}

fn table<'a, V: Into<Value>>(entries: impl IntoIterator<Item = (&'a str, V)>) -> Value {
    InlineTable::from_iter(entries).into()
}

/// A table under its header.
fn section<'a>(header: &str, entries: impl IntoIterator<Item = (&'a str, Value)>) -> String {
    format!("\n{header}\n{}", toml_edit::Table::from_iter(entries))
}

/// `files` has the path to write for each experiment.
pub(super) fn problem(
    request: &Request,
    data: &Dataset,
    laws: &Laws,
    orders: Orders,
    form: Form,
    sample: Option<usize>,
    files: &[PathBuf],
) -> String {
    let arguments = laws.arguments(orders).join(", ");
    let equations = laws.left_sides(orders).into_iter().zip(&laws.functions);
    let equations: Vec<String> =
        equations.map(|(left, function)| format!("{left} = {function}({arguments})")).collect();
    let mut text = section(HEADER, [("fields", list(&data.fields)), ("equations", list(&equations))]).split_off(1);

    let ranges = |run: &Run| -> Vec<(&str, Value)> {
        let names = data.coordinates.iter().map(String::as_str);
        let range =
            |(axis, ends): (usize, &[f64; 2])| match ends.map(|end| data.clock.filter(|_| axis == 0)?.spell(end)) {
                [Some(first), Some(last)] => list(&[first, last]),
                _ => Array::from_iter(*ends).into(),
            };
        names.zip(run.bounds.iter().enumerate().map(range)).collect()
    };
    let (mut domain, time) = (ranges(&data.runs[0]), data.coordinates[0].as_str());
    domain.extend((time != "t" && time != "time").then(|| ("time", time.into())));
    domain.extend(data.clock.map(|clock| ("unit", clock.unit.to_string().into())));
    domain.extend((!data.periodic.is_empty()).then(|| ("periodic", list(&data.periodic))));
    text += &section("[domain]", domain);

    let formula = [("form", "formula".into()), ("degree", (orders.degree as i64).into())];
    let extra = (!request.extra.is_empty()).then(|| ("extra", list(&request.extra)));
    let law = if form == Form::Network { "network".into() } else { table(formula.into_iter().chain(extra)) };
    let numbers = laws.numbers.iter().map(|name| (name.as_str(), 1.0.into()));
    text += &section("[unknowns]", laws.functions.iter().map(|name| (name.as_str(), law.clone())).chain(numbers));

    for (run, file) in data.runs.iter().zip(files) {
        let mapped = run.columns.iter().filter(|(name, column)| name != column);
        let columns: Vec<_> = mapped.map(|(name, column)| (name.as_str(), column.as_str())).collect();
        let mut entries = vec![("file", file.to_string_lossy().as_ref().into())];
        entries.extend((!columns.is_empty()).then(|| ("columns", table(columns))));
        entries.extend(request.axes.as_ref().map(|axes| ("axes", list(axes))));
        entries.extend(sample.map(|sample| ("sample", i64::from(sample.min(u32::MAX as usize) as u32).into())));
        if let [_] = files {
            text += &section("[[data]]", entries);
        } else {
            text += &section("[[experiments]]", [("domain", table(ranges(run)))]);
            text += &section("[[experiments.data]]", entries);
        }
    }
    text
}

/// The way to `file` from `directory`, which need not exist yet. Links are followed first, as `..` follows them too.
pub(super) fn relative(file: &Path, directory: &Path) -> Result<PathBuf> {
    let resolve = |path: &Path| -> Result<PathBuf> {
        let absolute = std::path::absolute(Path::new(".").join(path));
        let absolute = absolute.map_err(|source| Error::Io { path: path.to_owned(), source })?;
        Ok(absolute.components().fold(PathBuf::new(), |mut so_far, part| {
            if part == Component::ParentDir {
                so_far.pop();
            } else {
                so_far.push(part);
            }
            so_far.canonicalize().unwrap_or(so_far)
        }))
    };
    // The file keeps its own name, which may name its array.
    let folder = resolve(file.parent().unwrap_or(Path::new("")))?;
    let (file, directory) = (folder.join(file.file_name().unwrap_or_default()), resolve(directory)?);
    let shared = file.components().zip(directory.components()).take_while(|(a, b)| a == b).count();
    let up = directory.components().skip(shared).map(|_| Component::ParentDir);
    Ok(if shared == 0 { file.clone() } else { up.chain(file.components().skip(shared)).collect() })
}
