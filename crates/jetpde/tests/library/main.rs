//! The library through its public surface, against closed forms.

mod callbacks;
mod discovery;
mod doubts;
mod expert;
mod fits;
mod forward;
mod groups;
mod integrals;
mod inverse;
mod layers;
mod model_file;
mod polynomial;
mod problem_file;
mod problem_shapes;
mod pulses;
mod refusals;
mod simulate;
mod support;
mod tables;
mod work;

use jetpde::{Method, Model, Options};
use support::{attempt, normal, table};

fn to(tolerance: f64) -> Options {
    Options { tolerance: Some(tolerance), ..Options::default() }
}

fn by_networks(tolerance: f64) -> Options {
    Options { method: Some(Method::Network), ..to(tolerance) }
}

fn solve(text: &str, data: &str, tolerance: f64) -> Model {
    attempt(text, data, &to(tolerance)).unwrap_or_else(|error| panic!("{error}"))
}
