//! What Python hands over.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use jetpde::problem::Source;
use jetpde::{Array, Builder, DataFile, Error, Method, Options, Problem};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::model::{Model, packed};
use crate::watch::{quietly, raised};

pub type Column = PyBuffer<f64>;

pub fn vectors(py: Python, columns: &[Column]) -> PyResult<Vec<Vec<f64>>> {
    columns.iter().map(|column| column.to_vec(py)).collect()
}

/// An array's name, shape and names of axes, and its real and imaginary parts. One that holds no numbers has no parts.
#[derive(FromPyObject)]
struct Entry(String, Vec<usize>, Vec<String>, Vec<Column>);

/// Arrays under the name that stands for their file.
#[derive(FromPyObject)]
pub struct Table(String, Vec<Entry>);

impl Table {
    pub fn file(self, py: Python) -> PyResult<DataFile> {
        let array = |Entry(name, shape, axes, parts)| {
            let mut parts = vectors(py, &parts)?.into_iter();
            let Some(re) = parts.next() else { return Ok(Array::other(name, shape, "text or dates")) };
            let array = Array::from_values(&name, &shape, re, parts.next())
                .map_err(|error| raised(Error::Input(error.message)))?;
            Ok(array.along(&axes.iter().map(String::as_str).collect::<Vec<_>>()))
        };
        Ok(DataFile::new(&self.0, self.1.into_iter().map(array).collect::<PyResult<_>>()?))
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
        Options { deadline, tolerance, method, seed, threads, start: start.map(|model| model.get().0.clone()) }
    }
}
