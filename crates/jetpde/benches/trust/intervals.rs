//! Whether 95% intervals hold the true numbers.

use std::f64::consts::PI;

use jetpde::Options;
use rand::RngExt;

use crate::support::{attempt, normal, table};

/// The data sets of each family for each seed. Each has two unknowns.
const DRAWS: u64 = 10;

pub struct Family {
    text: &'static str,
    data: fn(u64) -> String,
    truth: [(&'static str, f64); 2],
}

pub const FAMILIES: [(&str, &Family); 6] = [
    (
        "cooling, 40 rows",
        &Family {
            text: "fields = 'u'\nequations = 'u_t = -k*(u - room)'\ndomain.t = [0, 40]\nunknowns = { k = 0.5, room = 280 }",
            data: |seed| {
                table("t,u", 40, seed, |row, random| {
                    vec![row as f64, 293.0 + 60.0 * (-0.1 * row as f64).exp() + normal(random)]
                })
            },
            truth: [("k", 0.1), ("room", 293.0)],
        },
    ),
    (
        "oscillator, 200 rows",
        &Family {
            text: "fields = 'u'\nequations = 'u_tt + c*u_t + k*u = 0'\ndomain.t = [0, 10]\nunknowns = { c = 1, k = 5 }",
            data: |seed| {
                table("t,u", 200, seed, |row, random| {
                    let t = row as f64 / 20.0;
                    vec![t, (-0.2 * t).exp() * (3.0 * t).cos() + 0.03 * normal(random)]
                })
            },
            truth: [("c", 0.4), ("k", 9.04)],
        },
    ),
    (
        "drift and diffusion, 500 rows",
        &Family {
            text: "fields = 'u'\nequations = 'u_t + c*u_x = D*u_xx'\nunknowns = { c = 0.3, D = 0.5 }
               domain = { t = [0, 2], x = [0, '2*pi'], periodic = ['x'] }",
            data: |seed| {
                table("t,x,u", 500, seed, |_, random| {
                    let (t, x): (f64, f64) = (random.random_range(0.0..2.0), random.random_range(0.0..2.0 * PI));
                    let u = (-0.2 * t).exp() * (x - t).sin() + 0.5 * (-0.8 * t).exp() * (2.0 * (x - t)).cos();
                    vec![t, x, u + 0.02 * normal(random)]
                })
            },
            truth: [("c", 1.0), ("D", 0.2)],
        },
    ),
    ("decay, 80 rows, heavy tails", &Family { text: DECAY, data: |seed| decay(seed, 0.1, 0, 0.0), truth: DECAYED }),
    (
        "decay, 80 rows, multiplied noise",
        &Family { text: DECAY, data: |seed| decay(seed, 0.0, 1, 0.0), truth: DECAYED },
    ),
    (
        "decay, 80 rows, correlated noise",
        &Family { text: DECAY, data: |seed| decay(seed, 0.0, 0, 0.7), truth: DECAYED },
    ),
];

const DECAY: &str = "fields = 'u'\nequations = 'u_t = -k*u'\nconditions = 'u = a at t = 0'\ndomain.t = [0, 4]\nunknowns = { k = 1, a = 2 }";
const DECAYED: [(&str, f64); 2] = [("k", 0.7), ("a", 1.0)];

/// The share `wide` of its noise is four times as large. The noise grows with that `power` of the value, and has a `correlation` from row to row.
fn decay(seed: u64, wide: f64, power: i32, correlation: f64) -> String {
    let last = std::cell::Cell::new(None);
    table("t,u", 80, seed, |row, random| {
        let shock = normal(random) * if random.random_bool(wide) { 4.0 } else { 1.0 };
        let noise =
            last.get().map_or(shock, |last: f64| correlation * last + (1.0 - correlation.powi(2)).sqrt() * shock);
        last.set(Some(noise));
        let t = row as f64 / 20.0;
        let u = (-0.7 * t).exp();
        vec![t, u + 0.03 * u.powi(power) * noise]
    })
}

/// For each interval, whether it covers. A result without trust has none that does.
pub fn run(family: &Family, seed: u64) -> Vec<bool> {
    let text = format!("{}\ndata = [{{ file = 'data.csv' }}]", family.text);
    let covers = |seed: u64| {
        let summary = attempt(&text, &(family.data)(seed), &Options { seed, ..Options::default() }).unwrap().summary;
        family.truth.map(|(name, truth)| {
            let found = &summary.unknowns[name];
            summary.trusted
                && found.interval.is_some_and(|[low, high]| {
                    low.is_none_or(|low| low < truth) && high.is_none_or(|high| truth < high)
                })
        })
    };
    (DRAWS * seed..DRAWS * (seed + 1)).flat_map(covers).collect()
}
