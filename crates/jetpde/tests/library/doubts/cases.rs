//! For each kind of doubt, a problem that deserves it.

use std::fs;

use jetpde::callback::{Callback, Review};
use jetpde::discover::Request;
use jetpde::{Method, Model, Options, Summary};
use rand::RngExt;

use crate::support::{attempt, normal, parse, step, table};

/// The kind, and the run for a seed.
type Case = (&'static str, fn(u64) -> Summary);

pub const CASES: [Case; 18] = [
    ("inaccurate", |seed| solve(CONTRADICTION, "", seed).summary),
    ("not-unique", |seed| solve(RESONANCE, "", seed).summary),
    ("unidentifiable", |seed| fit("-a*b*y", "a = 1, b = 2", &decay(60, seed), seed).summary),
    ("no-spare-rows", |seed| fit("-a*(y - b)", "a = 1, b = 0.1", &decay(3, seed), seed).summary),
    ("unchecked", checkpoint),
    ("missed-pulse", |seed| attempt(POINT_SOURCE, "", &by_networks(seed)).unwrap().summary),
    ("shock", |seed| solve(INVISCID, "", seed).summary),
    ("unfinished", |_| {
        jetpde::solve(parse(LONG_WAVE, "").unwrap(), &by_networks(0), &mut |now| now.steps < 150).unwrap().summary
    }),
    ("blow-up", |seed| solve(&ordinary("y^2", "y = 1 at t = 0"), "", seed).summary),
    ("kink", |seed| solve(ONE_NETWORK, "", seed).summary),
    ("outside-table", |_| {
        step(&(ordinary("k(y)", "y = 0.5 at t = 0") + TABLE), "y,k\n0,1\n0.5,1.2\n1,1.3").unwrap().summary
    }),
    ("noise", |seed| solve(&hidden("u, u_x"), &field(seed, 1.0, |_, _| 0.0), seed).summary),
    ("outliers", |seed| fit("-a*y", "a = 1", &spiked(seed), seed).summary),
    ("misfit", |seed| solve(FRICTIONLESS, &series(200, seed, 1e-3, |t| (-t).exp() * (10.0 * t).cos()), seed).summary),
    ("law-misfit", |seed| fit("N(y)", "N = { form = 'formula', degree = 1 }", &logistic(seed), seed).summary),
    ("rival", |seed| solve(&hidden("u_x, u_xxx"), &field(seed, 1e-3, |t, x| (x - t).sin()), seed).summary),
    ("unexplained", half_a_system),
    ("inherited", |seed| {
        let model = fit("-a*b*y", "a = 1, b = 2", &decay(60, seed), seed);
        model.forecast(Some(5.0), None, &Options::default(), &mut |_| true).unwrap().summary
    }),
];

const CONTRADICTION: &str = "fields = 'u'\nequations = 'u_x = 1'\nconditions = 'u = 0 on boundary'\ndomain.x = [0, 1]";
const RESONANCE: &str =
    "fields = 'u'\nequations = 'u_xx + pi^2*u = sin(2*pi*x)'\nconditions = 'u = 0 on boundary'\ndomain.x = [0, 1]";
const POINT_SOURCE: &str = "fields = 'u'\nequations = '-laplace(u) = 1 + 1e6*exp(-1e6*((x - 0.3)^2 + (y - 0.6)^2))'
    conditions = 'u = 0 on boundary'\ndomain = { x = [0, 1], y = [0, 1] }";
const INVISCID: &str = "fields = 'u'\nequations = 'u_t + u*u_x = 0'\nconditions = 'u = 0.5 + sin(x) at t = 0'
    domain = { t = [0, 2], x = [0, '2*pi'], periodic = ['x'] }";
const LONG_WAVE: &str =
    "fields = 'y'\nequations = 'y_tt = -y'\nconditions = ['y = 1 at t = 0', 'y_t = 0 at t = 0']\ndomain.t = [0, 5000]";
const ONE_NETWORK: &str =
    "fields = 'u'\nequations = 'd(if(x < 0.5, 1, 10)*u_x, x) = 0'\nconditions = 'u = x on boundary'
    domain.x = [0, 1]\nnetwork.hidden = [8]\ntraining.stages = [{ optimiser = 'lm', steps = 20 }]";
const FRICTIONLESS: &str =
    "fields = 'y'\nequations = 'y_tt = -a*y'\nunknowns.a = 90\ndomain.t = [0, 4]\ndata = [{ file = 'data.csv' }]";
const TABLE: &str = "\nfunctions.k = { file = 'data.csv', of = ['y'] }";

fn by_networks(seed: u64) -> Options {
    Options { seed, method: Some(Method::Network), ..Options::default() }
}

fn solve(text: &str, data: &str, seed: u64) -> Model {
    attempt(text, data, &Options { seed, ..Options::default() }).unwrap_or_else(|error| panic!("{error}"))
}

fn ordinary(rate: &str, condition: &str) -> String {
    format!("fields = 'y'\nequations = 'y_t = {rate}'\nconditions = '{condition}'\ndomain.t = [0, 4]")
}

pub fn fit(rate: &str, unknowns: &str, data: &str, seed: u64) -> Model {
    let text = format!(
        "fields = 'y'\nequations = 'y_t = {rate}'\ndomain.t = [0, 4]\nunknowns = {{ {unknowns} }}\ndata = [{{ file = 'data.csv' }}]"
    );
    solve(&text, data, seed)
}

fn hidden(arguments: &str) -> String {
    format!(
        "fields = 'u'\nequations = 'u_t = N({arguments})'\ndomain = {{ t = [0, 3], x = [0, 6] }}\nunknowns.N = 'formula'
         data = [{{ file = 'data.csv' }}]"
    )
}

pub fn series(count: usize, seed: u64, noise: f64, y: fn(f64) -> f64) -> String {
    table("t,y", count, seed, |index, random| {
        let t = 4.0 * index as f64 / (count - 1) as f64;
        vec![t, y(t) + noise * normal(random)]
    })
}

fn decay(count: usize, seed: u64) -> String {
    series(count, seed, 0.01, |t| (-t).exp())
}

fn logistic(seed: u64) -> String {
    series(200, seed, 1e-3, |t| 1.0 / (1.0 + (4.0 - 2.0 * t).exp()))
}

/// A third of the readings are far off.
fn spiked(seed: u64) -> String {
    table("t,y", 300, seed, |index, random| {
        let t = index as f64 / 75.0;
        vec![t, (-t).exp() + normal(random) * if index % 3 == 0 { 0.3 } else { 1e-3 }]
    })
}

fn field(seed: u64, noise: f64, u: fn(f64, f64) -> f64) -> String {
    table("t,x,u", 800, seed, |_, random| {
        let (t, x) = (random.random_range(0.0..3.0), random.random_range(0.0..6.0));
        vec![t, x, u(t, x) + noise * normal(random)]
    })
}

/// One quantity of a system with three frequencies.
fn half_a_system(seed: u64) -> Summary {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("data.csv");
    fs::write(&file, series(400, seed, 1e-3, |t| (5.0 * t).sin() + 0.5 * (11.0 * t).sin() + 0.2 * (19.0 * t).cos()))
        .unwrap();
    let request =
        Request { files: vec![file], coordinates: vec!["t".into()], time_order: Some(1), ..Request::default() };
    jetpde::discover(&request, &Options { seed, ..Options::default() }, &mut |_| true).unwrap().summary
}

/// The last state that a fit shows before its checks.
fn checkpoint(seed: u64) -> Summary {
    struct Keep(Option<Model>);
    impl Callback for Keep {
        fn review(&mut self, review: &mut Review) {
            self.0 = review.model();
        }
    }
    let (problem, mut keep) = (parse(&ordinary("-y", "y = 1 at t = 0"), "").unwrap(), Keep(None));
    jetpde::solve_with(problem, &Options { seed, ..Options::default() }, &mut [&mut keep]).unwrap();
    keep.0.unwrap().summary
}
