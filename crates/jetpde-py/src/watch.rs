//! Work runs on other threads, without the GIL. The calling thread stays free for signals, progress and callbacks, which Python
//! expects on it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use jetpde::callback::{Callback, Decision, Review};
use jetpde::{Error, Options, Progress};
use pyo3::exceptions::PyOSError;
use pyo3::import_exception;
use pyo3::prelude::*;
use serde_json::json;

use crate::pools::Lease;

import_exception!(jetpde._errors, InputError);
import_exception!(jetpde._errors, InternalError);

/// The time between looks at the progress and at Ctrl-C.
const TICK: Duration = Duration::from_millis(100);

pub fn raised(error: Error) -> PyErr {
    match &error {
        Error::Input(message) => InputError::new_err(message.clone()),
        // With its number, Python picks the subclass, such as `FileNotFoundError`.
        Error::Io { source, .. } => PyOSError::new_err((source.raw_os_error(), error.to_string())),
    }
}

fn panicked(cause: Box<dyn Any + Send>) -> PyErr {
    let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
    InternalError::new_err(format!("this is a fault in jetpde: {}", text.unwrap_or("a panic")))
}

/// Runs `work` on a pool, whose stacks are deep enough for expressions.
fn guarded<T: Send>(lease: &Lease, work: impl FnOnce() -> jetpde::Result<T> + Send) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(|| lease.pool.install(work))).map_err(panicked)?.map_err(raised)
}

/// Short work, which nothing watches.
pub fn quietly<T: Send>(py: Python, work: impl FnOnce() -> jetpde::Result<T> + Send) -> PyResult<T> {
    let lease = Lease::new(None).map_err(raised)?;
    py.detach(|| guarded(&lease, work))
}

/// What the callbacks ask for: to stop, weights for parts of the loss, and points for experiments.
#[derive(Default, FromPyObject)]
struct Orders(bool, Vec<(String, f64)>, Vec<(usize, Vec<Vec<f64>>)>);

#[derive(Default)]
struct Shared {
    progress: Mutex<Progress>,
    is_stopped: AtomicBool,
    /// Those that the watcher has not yet been told.
    decisions: Mutex<Vec<String>>,
}

/// The working side of [`watched`].
pub struct Relay<'a> {
    shared: &'a Shared,
    /// Takes a record with its problem's outline, and the way to answer.
    reviews: mpsc::Sender<(String, mpsc::Sender<Orders>)>,
    is_reviewed: bool,
    failure: Option<Error>,
}

impl Relay<'_> {
    /// Returns whether to go on.
    pub fn tell(&self, progress: &Progress) -> bool {
        self.shared.progress.lock().expect("nothing panics with the lock").clone_from(progress);
        !self.shared.is_stopped.load(Ordering::Relaxed)
    }
}

impl Callback for Relay<'_> {
    fn progress(&mut self, progress: &Progress) -> bool {
        self.tell(progress)
    }

    fn decision(&mut self, decision: &Decision) {
        self.shared.decisions.lock().expect("nothing panics with the lock").push(decision.to_string());
    }

    fn review(&mut self, review: &mut Review) {
        let (answer, answered) = mpsc::channel();
        let record = || format!("[{}, {}]", json!(review.record()), crate::model::outline(review.problem()));
        if !self.is_reviewed || self.reviews.send((record(), answer)).is_err() {
            return;
        }
        let Orders(stop, weights, points) = answered.recv().unwrap_or_default();
        let weighed = weights.iter().try_for_each(|(part, weight)| review.set_weight(part, *weight));
        let added = weighed
            .and_then(|()| points.iter().try_for_each(|(experiment, points)| review.add_points(*experiment, points)));
        self.failure = self.failure.take().or(added.err());
        if stop || self.failure.is_some() {
            review.stop();
        }
    }
}

/// Long work. The `watcher` is shown the progress and asked to review. An exception there, as from Ctrl-C, stops the work with its
/// best result so far, and is left in the watcher's `failure`.
pub fn watched<T: Send>(
    watcher: &Bound<PyAny>,
    options: Options,
    work: impl FnOnce(&Options, &mut Relay) -> jetpde::Result<T> + Send,
) -> PyResult<T> {
    let lease = Lease::new(options.threads).map_err(raised)?;
    let options = &Options { pool: Some(lease.pool.clone()), ..options };
    let (py, shared, (reviews, asked)) = (watcher.py(), Shared::default(), mpsc::channel());
    let mut relay =
        Relay { shared: &shared, reviews, is_reviewed: watcher.getattr("callbacks")?.is_truthy()?, failure: None };
    let asked = Mutex::new(asked);
    std::thread::scope(|scope| {
        // The relay goes with the work, which ends the wait below.
        let worker = scope.spawn(|| {
            guarded(&lease, move || {
                work(options, &mut relay).and_then(|found| relay.failure.take().map_or(Ok(found), Err))
            })
        });
        loop {
            let message = py.detach(|| asked.lock().expect("only this thread locks").recv_timeout(TICK));
            let explain = || {
                let decisions = std::mem::take(&mut *shared.decisions.lock().expect("nothing panics with the lock"));
                watcher.call_method1("explain", (decisions,)).map(drop)
            };
            if matches!(message, Err(mpsc::RecvTimeoutError::Disconnected)) {
                // The work is done, so an exception here has nothing to stop.
                explain().unwrap_or_else(|error| _ = watcher.setattr("failure", error.into_value(py)));
                return py.detach(|| worker.join()).map_err(panicked)?;
            }
            let attend = || {
                py.check_signals()?;
                explain()?;
                if let Ok((record, answer)) = message {
                    _ = answer.send(watcher.call_method1("review", (record,))?.extract()?);
                }
                let Progress { stage, steps, residual, estimated_error, .. } =
                    shared.progress.lock().expect("nothing panics with the lock").clone();
                watcher.call_method1("show", (stage, steps, residual, estimated_error)).map(drop)
            };
            if !shared.is_stopped.load(Ordering::Relaxed)
                && let Err(error) = attend()
            {
                shared.is_stopped.store(true, Ordering::Relaxed);
                _ = watcher.setattr("failure", error.into_value(py));
            }
        }
    })
}
