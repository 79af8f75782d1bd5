//! The result folder: checked before the work, and touched only once the result is complete.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jetpde::summary::Summary;
use jetpde::{Error, Model, Result, Staged};
use jetpde_report::{Report, Subject};

use crate::export::{Format, Table, pvd};
use crate::verdict;

pub const MODEL: &str = "model.jetpde";
pub const SOLUTION: &str = "solution.csv";
pub const SUMMARY: &str = "summary.json";
const PICTURE: &str = "solution.png";
const REPORT: &str = "report.html";
/// The files of every result.
const ALWAYS: [&str; 4] = [SOLUTION, PICTURE, REPORT, SUMMARY];
const FILM: &str = "solution.pvd";
const EXPORTS: [(Format, &str); 4] =
    [(Format::Npz, "solution.npz"), (Format::Vtu, "solution.vtu"), (Format::Vtk, "solution.vtk"), (Format::Pvd, FILM)];

pub struct Folder {
    path: PathBuf,
    /// The further files for the solution.
    exports: Vec<(Format, &'static str)>,
    /// Files of an earlier result that the new one does not replace, and what a killed run has left half written.
    stale: Vec<PathBuf>,
}

impl Folder {
    /// Checks that a result, with a model or not, can be written without harm to `inputs` or to other files. Makes nothing.
    pub fn plan(path: &Path, has_model: bool, formats: &[Format], inputs: &[PathBuf]) -> Result<Folder> {
        let exports: Vec<_> = EXPORTS.into_iter().filter(|(format, _)| formats.contains(format)).collect();
        let names: Vec<&str> =
            has_model.then_some(MODEL).into_iter().chain(ALWAYS).chain(exports.iter().map(|(_, name)| *name)).collect();
        let absolute = std::path::absolute(path).map_err(failed(path))?;
        let absent = |path: &Path| path.symlink_metadata().is_err_and(|cause| cause.kind() == ErrorKind::NotFound);
        let nearest = absolute.ancestors().find(|path| !absent(path)).unwrap_or(&absolute);
        if let Err(cause) = tempfile::tempfile_in(nearest) {
            return Err(refusal(
                path,
                &format!("cannot be used as a result folder: no file can be made there ({})", cause.kind()),
            ));
        }
        // A run that is killed while it moves its files into place has its model there, but no summary yet.
        let holds_result = Model::is_at(&path.join(MODEL)) && !path.join(SUMMARY).exists()
            || fs::read(path.join(SUMMARY)).is_ok_and(|bytes| {
                serde_json::from_slice::<serde_json::Value>(&bytes).is_ok_and(|own| own["trusted"].is_boolean())
            });
        for file in names.iter().map(|name| path.join(name)).filter(|file| file.exists()) {
            spare(&file, inputs)?;
            if !holds_result || !file.is_file() {
                return Err(refusal(&file, "is in the way, and is not part of an earlier result"));
            }
        }
        // A fitted model is never stale: it may have taken hours, and it holds its own summary.
        let others =
            EXPORTS.iter().map(|(_, name)| *name).filter(|name| !names.contains(name)).map(|name| path.join(name));
        let mut stale: Vec<_> =
            others.filter(|file| holds_result && file.is_file() && !is_among(file, inputs)).collect();
        if stale.contains(&path.join(FILM)) {
            stale.extend(pvd::frames(&path.join(FILM)));
        }
        stale.extend(Staged::abandoned(path));
        Ok(Folder { path: path.to_owned(), exports, stale })
    }

    /// Like [`Folder::write`], with a model's fields on a regular grid, one experiment after another.
    pub fn write_model(self, model: &Model) -> Result<()> {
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
        self.write(Some(model), &all, &model.summary, Subject::fitted(model))
    }

    /// Replaces the earlier result, if any, once every new file is on the disk.
    pub fn write(self, model: Option<&Model>, solution: &Table, summary: &Summary, subject: Subject) -> Result<()> {
        let report = Report::new(subject);
        fs::create_dir_all(&self.path).map_err(failed(&self.path))?;
        let all_but_the_picture = || {
            let mut staged = Vec::new();
            if let Some(model) = model {
                staged.push(Staged::write(&self.path.join(MODEL), |file| file.write_all(&model.to_bytes()))?);
            }
            for &(format, name) in
                [(Format::Csv, SOLUTION)].iter().chain(&self.exports).filter(|own| own.0 != Format::Pvd)
            {
                staged.push(Staged::write(&self.path.join(name), |file| solution.write(format, file))?);
            }
            staged.push(Staged::write(&self.path.join(REPORT), |file| file.write_all(report.html().as_bytes()))?);
            Result::Ok(staged)
        };
        let (picture, staged) = rayon::join(|| report.png(), all_but_the_picture);
        let mut staged = staged?;
        staged.push(Staged::write(&self.path.join(PICTURE), |file| file.write_all(&picture))?);
        staged.push(Staged::write(&self.path.join(SUMMARY), |file| writeln!(file, "{}", verdict::json(summary)))?);
        staged.into_iter().try_for_each(Staged::commit)?;
        if self.exports.contains(&(Format::Pvd, FILM)) {
            pvd::write(solution, &self.path.join(FILM))?;
        }
        self.stale.iter().try_for_each(|file| match fs::remove_file(file) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failed(file)(cause)),
            _ => Ok(()),
        })
    }
}

/// Refuses an output that is also an input.
pub fn spare(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    if is_among(output, inputs) {
        return Err(refusal(output, "is an input of this command or of its model, and would be overwritten"));
    }
    Ok(())
}

/// Turns what the operating system said of `path` into an error.
pub fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Io { path: path.to_owned(), source }
}

fn is_among(file: &Path, files: &[PathBuf]) -> bool {
    file.canonicalize().is_ok_and(|file| files.iter().any(|other| other.canonicalize().is_ok_and(|o| o == file)))
}

pub fn refusal(path: &Path, why: &str) -> Error {
    Error::Input(format!("{} {why}: choose another place with -o", path.display()))
}
