//! What Python hands over.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use jetpde::problem::Source;
use jetpde::{Array, Builder, DataFile, Error, Method, Options, Problem};
use jetpde_data::{Attributes, decode};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::model::{Model, packed};
use crate::watch::{quietly, raised};

pub type Column = PyBuffer<f64>;

pub fn vectors(py: Python, columns: &[Column]) -> PyResult<Vec<Vec<f64>>> {
    columns.iter().map(|column| column.to_vec(py)).collect()
}

/// An array with its attributes.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Entry {
    name: String,
    shape: Vec<usize>,
    axes: Vec<String>,
    texts: BTreeMap<String, String>,
    numbers: BTreeMap<String, (Vec<f64>, bool)>,
    bits: Option<u32>,
    /// It holds a real and perhaps an imaginary part; or else ticks of so many nanoseconds, which may be dates; or else text.
    parts: Vec<Column>,
    ticks: Option<(PyBuffer<i64>, i64, bool)>,
    cells: Option<Vec<String>>,
}

/// Arrays under the name that stands for their file.
#[derive(FromPyObject)]
pub struct Table(String, Vec<Entry>);

impl Table {
    pub fn file(self, py: Python) -> PyResult<DataFile> {
        let variable = |Entry { name, shape, axes, texts, numbers, bits, parts, ticks, cells }| {
            let mut parts = vectors(py, &parts)?.into_iter();
            let array = match (parts.next(), ticks) {
                (Some(re), _) => Array::from_values(&name, &shape, re, parts.next())
                    .map_err(|error| raised(Error::Input(error.message)))?,
                (None, Some((ticks, tick, are_dates))) => {
                    let ticks: Vec<Option<i64>> =
                        ticks.to_vec(py)?.into_iter().map(|own| Some(own).filter(|&own| own != i64::MIN)).collect();
                    Array::from_ticks(&name, &shape, &ticks, tick, are_dates)
                }
                (None, None) => Array::from_texts(&name, &shape, &cells.unwrap_or_default()),
            };
            Ok((array.along(&axes.iter().map(String::as_str).collect::<Vec<_>>()), Attributes { texts, numbers, bits }))
        };
        Ok(DataFile::new(&self.0, decode(self.1.into_iter().map(variable).collect::<PyResult<_>>()?)))
    }
}

/// A problem: a file or a text, keys to set in it, and what stands in for the files that it names.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Recipe {
    path: Option<PathBuf>,
    text: String,
    settings: Vec<(String, String)>,
    tables: Vec<Table>,
    laws: Vec<(String, Py<Model>, String)>,
    functions: Vec<(String, Vec<String>, Py<PyAny>)>,
}

impl Recipe {
    pub fn build(self, py: Python, seed: u64) -> PyResult<Problem> {
        let Recipe { path, text, settings, tables, laws, functions } = self;
        let files = tables.into_iter().map(|table| table.file(py)).collect::<PyResult<Vec<_>>>()?;
        // An exception in the user's own function is raised as it is.
        let failure = Mutex::new(None);
        let call = |function: &Py<PyAny>, x: &[Vec<f64>]| {
            let values = Python::attach(|py| function.call1(py, (packed(py, x),))?.extract::<Column>(py)?.to_vec(py));
            values.map_err(|error| {
                *failure.lock().expect("nothing panics with the lock") = Some(error);
                Error::Input(String::new())
            })
        };
        let problem = quietly(py, || {
            let source = path.as_deref().map_or(Ok(Source { name: "the problem".into(), text }), Source::read)?;
            let mut builder =
                Builder::from_text(source, path.as_deref().and_then(|path| path.parent()).unwrap_or("".as_ref()))
                    .seed(seed);
            builder = settings.iter().fold(builder, |builder, (key, value)| builder.set(key, value));
            builder = files.into_iter().fold(builder, Builder::attach);
            builder = laws.iter().fold(builder, |builder, (name, model, law)| builder.law(name, &model.get().0, law));
            for (name, arguments, function) in &functions {
                builder = builder
                    .function(name, &arguments.iter().map(String::as_str).collect::<Vec<_>>(), |x| call(function, x));
            }
            builder.build()
        });
        failure.into_inner().expect("nothing panics with the lock").map_or(problem, Err)
    }
}

/// The shared flags, which Python has checked.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Limits {
    time: Option<f64>,
    tolerance: Option<f64>,
    #[pyo3(from_py_with = method)]
    method: Option<Method>,
    seed: u64,
    threads: Option<usize>,
    start: Option<Py<Model>>,
}

fn method(name: &Bound<PyAny>) -> PyResult<Option<Method>> {
    Method::named(&name.extract::<String>()?).map_err(pyo3::exceptions::PyValueError::new_err)
}

impl Limits {
    /// The time counts from now.
    pub fn options(self) -> Options {
        let Limits { time, tolerance, method, seed, threads, start } = self;
        let deadline = time.and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        Options {
            deadline,
            tolerance,
            method,
            seed,
            threads,
            pool: None,
            start: start.map(|model| model.get().0.clone()),
        }
    }
}
