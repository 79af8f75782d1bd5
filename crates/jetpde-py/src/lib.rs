//! `jetpde._native`, which the Python package in `python/jetpde` wraps. Arrays come in as buffers of doubles and go out as bytes,
//! and summaries go out as JSON.
//!
//! ```python
//! import jetpde
//! model = jetpde.solve(fields=["y"], equations=["y_t = -y"], conditions=["y = 1 at t = 0"], domain={"t": (0, 2)})
//! ```

mod inputs;
mod model;
mod pools;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;

use jetpde::discover::{Form, Periodic, Request};
use pyo3::prelude::*;

use inputs::{Column, Limits, Recipe, Table, vectors};
use model::{Model, Simulation};
use watch::{quietly, watched};

/// As in the command, and for the same reason. Python's own memory is not touched.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn solve(py: Python, recipe: Recipe, limits: Limits, watcher: &Bound<PyAny>) -> PyResult<Model> {
    let options = limits.options();
    let problem = recipe.build(py, options.seed)?;
    watched(watcher, options, |options, relay| jetpde::solve_with(problem, options, &mut [relay])).map(Model::from)
}

/// The keywords of `jetpde.discover`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Search {
    files: Vec<PathBuf>,
    tables: Vec<Table>,
    coordinates: Vec<String>,
    columns: Vec<(String, String)>,
    axes: Option<Vec<String>>,
    unit: Option<String>,
    periodic: Vec<(String, Option<[f64; 2]>)>,
    sample: Option<usize>,
    network: bool,
    order: Option<usize>,
    time_order: Option<usize>,
    degree: Option<usize>,
    extra: Vec<String>,
}

#[pyfunction]
fn discover(py: Python, search: Search, limits: Limits, watcher: &Bound<PyAny>) -> PyResult<Model> {
    let Search {
        files,
        tables,
        coordinates,
        columns,
        axes,
        unit,
        periodic,
        sample,
        network,
        order,
        time_order,
        degree,
        extra,
    } = search;
    let attached = tables.into_iter().map(|table| Ok(table.file(py)?.into())).collect::<PyResult<_>>()?;
    let periodic = periodic.into_iter().map(|(name, range)| Periodic { name, range }).collect();
    let unit = unit
        .map(|unit| unit.parse::<jetpde::Unit>())
        .transpose()
        .map_err(|error| watch::raised(jetpde::Error::Input(error.message)))?;
    let (form, options) = (if network { Form::Network } else { Form::Formula }, limits.options());
    let request = Request {
        files,
        attached,
        coordinates,
        columns,
        axes,
        unit,
        periodic,
        sample,
        form,
        order,
        time_order,
        degree,
        extra,
        ..Request::default()
    };
    watched(watcher, options, |options, relay| jetpde::discover::discover_with(&request, options, &mut [relay]))
        .map(Model::from)
}

/// A problem, read and checked.
#[pyclass(frozen, module = "jetpde._native")]
struct Problem(jetpde::Problem);

#[pymethods]
impl Problem {
    #[new]
    fn new(py: Python, recipe: Recipe) -> PyResult<Problem> {
        recipe.build(py, 0).map(Problem)
    }

    fn outline(&self) -> String {
        model::outline(&self.0)
    }

    fn simulate(
        &self,
        py: Python,
        experiment: usize,
        at: Option<Vec<Column>>,
        limits: Limits,
        watcher: &Bound<PyAny>,
    ) -> PyResult<Simulation> {
        let (at, options) = (at.map(|at| vectors(py, &at)).transpose()?, limits.options());
        let found = watched(watcher, options, |options, relay| {
            jetpde::simulate_experiment(&self.0, experiment, at, options, &mut |progress| relay.tell(progress))
        })?;
        Ok(model::simulation(py, found, Vec::new()))
    }
}

/// Ranks named models, as JSON.
#[pyfunction]
fn compare(py: Python, models: Vec<(String, Py<Model>)>) -> PyResult<String> {
    let summaries: Vec<_> = models.iter().map(|(name, model)| (name.as_str(), &model.get().0.summary)).collect();
    Ok(serde_json::json!(quietly(py, || jetpde::compare(&summaries))?).to_string())
}

/// A formula as input for SymPy.
#[pyfunction]
fn sympy_input(py: Python, formula: &str) -> PyResult<String> {
    let refusal =
        |error: jetpde_expr::Error| jetpde::Error::Input(format!("`{formula}` is no formula: {}", error.message));
    quietly(py, || jetpde_expr::parse(formula).map(|ast| jetpde_expr::sympy(&ast)).map_err(refusal))
}

/// Runs the command, and returns its exit status.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> PyResult<u8> {
    quietly(py, || Ok(jetpde_cli::run(words)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Model, Problem, compare, discover, main, solve, sympy_input};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
