//! A model, and what goes back to Python.

use std::path::PathBuf;
use std::sync::Arc;

use jetpde::problem::{DataSet, Noise, Role, Series};
use jetpde_report::{Report, Subject};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde_json::json;

use crate::inputs::{Column, Limits, vectors};
use crate::watch::{quietly, watched};

/// Columns of doubles, for `numpy.frombuffer`.
pub type Packed = Vec<Py<PyByteArray>>;

/// The summary, and the coordinates followed by the fields, and by how far any bands reach.
pub type Simulation = (String, Packed);

pub fn packed(py: Python, columns: &[Vec<f64>]) -> Packed {
    let bytes = |column: &Vec<f64>| column.iter().flat_map(|value| value.to_ne_bytes()).collect::<Vec<u8>>();
    columns.iter().map(|column| PyByteArray::new(py, &bytes(column)).unbind()).collect()
}

pub fn simulation(py: Python, mut found: jetpde::Simulation, bands: Vec<Vec<f64>>) -> Simulation {
    if found.outside > 0 {
        found.summary.trusted = false;
        found
            .summary
            .doubts
            .push(format!("{} points lie outside the domain, and got NaN: extend `until` or `domain`", found.outside));
    }
    (json!(found.summary).to_string(), packed(py, &[found.points, found.fields, bands].concat()))
}

/// A problem's names, ranges and text, as JSON.
pub fn outline(problem: &jetpde::Problem) -> String {
    let names = |keep: fn(Role) -> bool| -> Vec<&String> {
        problem.coordinates.iter().filter(|own| keep(own.role)).map(|own| &own.name).collect()
    };
    json!({
        "fields": problem.fields,
        "coordinates": names(|_| true),
        "space": names(|role| role == Role::Space),
        "numbers": problem.numbers.iter().map(|number| &number.name).collect::<Vec<_>>(),
        "bounds": problem.experiments.iter().map(|experiment| &experiment.bounds).collect::<Vec<_>>(),
        "labels": problem.experiments.iter().map(|experiment| experiment.label()).collect::<Vec<_>>(),
        "clock": problem.counting(),
        "text": problem.source.text,
    })
    .to_string()
}

#[pyclass(frozen, module = "jetpde._native")]
pub struct Model(pub Arc<jetpde::Model>);

impl From<jetpde::Model> for Model {
    fn from(model: jetpde::Model) -> Model {
        Model(model.into())
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Model> {
        quietly(py, || jetpde::Model::load(&path)).map(Model::from)
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Model> {
        quietly(py, || jetpde::Model::from_bytes(data)).map(Model::from)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        quietly(py, || self.0.save(&path))
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        quietly(py, || Ok(self.0.to_bytes()))
    }

    fn outline(&self) -> String {
        outline(&self.0.problem)
    }

    fn summary(&self) -> String {
        json!(self.0.summary).to_string()
    }

    fn history(&self) -> String {
        json!(self.0.history).to_string()
    }

    /// The fields followed by the expressions, and how many points lie outside.
    fn predict(
        &self,
        py: Python,
        experiment: usize,
        points: Vec<Column>,
        expressions: Vec<String>,
    ) -> PyResult<(Packed, usize)> {
        let (points, expressions): (_, Vec<&str>) =
            (vectors(py, &points)?, expressions.iter().map(String::as_str).collect());
        let found = quietly(py, || self.0.predict(experiment, &points, &expressions))?;
        Ok((packed(py, &[found.fields, found.expressions].concat()), found.outside))
    }

    /// How far the band of each of those reaches.
    fn bands(&self, py: Python, experiment: usize, points: Vec<Column>, expressions: Vec<String>) -> PyResult<Packed> {
        let (points, expressions): (_, Vec<&str>) =
            (vectors(py, &points)?, expressions.iter().map(String::as_str).collect());
        Ok(packed(py, &quietly(py, || self.0.bands(experiment, &points, &expressions, &Default::default()))?))
    }

    fn has_bands(&self) -> bool {
        self.0.has_bands()
    }

    /// Each series of an experiment's data: its label, its unit, whether it is lognormal, and the coordinates followed by its values.
    fn measurements(&self, py: Python, experiment: usize) -> Vec<(String, Option<String>, bool, Packed)> {
        let sets = self.0.problem.experiments.get(experiment).into_iter().flat_map(|own| &own.data);
        let series = sets.flat_map(|set| set.series.iter().map(move |series| (set, series)));
        let entry = |(set, series): (&DataSet, &Series)| {
            let columns = packed(py, &[&set.points[..], std::slice::from_ref(&series.values)].concat());
            (series.label.clone(), series.unit.clone(), set.noise == Noise::Lognormal, columns)
        };
        series.map(entry).collect()
    }

    fn call(&self, py: Python, name: &str, arguments: Vec<Column>) -> PyResult<Packed> {
        let arguments = vectors(py, &arguments)?;
        Ok(packed(py, &[quietly(py, || self.0.call(name, &arguments))?]))
    }

    fn forecast(
        &self,
        py: Python,
        view: (usize, bool),
        until: Option<f64>,
        at: Option<Vec<Column>>,
        limits: Limits,
        watcher: &Bound<PyAny>,
    ) -> PyResult<Simulation> {
        let (at, options) = (at.map(|at| vectors(py, &at)).transpose()?, limits.options());
        let (experiment, interval) = view;
        let (found, bands) = watched(watcher, options, |options, relay| {
            let found =
                self.0.forecast_experiment(experiment, until, at, options, &mut |progress| relay.tell(progress))?;
            let bands = interval.then(|| self.0.forecast_bands(&found, options, &mut |progress| relay.tell(progress)));
            Ok((found, bands.transpose()?.unwrap_or_default()))
        })?;
        Ok(simulation(py, found, bands))
    }

    /// The verdict and the findings as HTML, and the picture as PNG.
    fn brief(&self, py: Python) -> PyResult<(String, Vec<u8>)> {
        quietly(py, || Ok((jetpde_report::brief(&self.0.summary), Report::new(Subject::fitted(&self.0)).png())))
    }

    fn report(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let page = || Report::new(Subject::fitted(&self.0)).html();
        quietly(py, || {
            jetpde::Staged::write(&path, |file| std::io::Write::write_all(file, page().as_bytes()))?.commit()
        })
    }
}
