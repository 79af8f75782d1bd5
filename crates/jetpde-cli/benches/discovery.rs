//! The table of `docs/discovery.md`: each system's law, learned on default settings and then solved from the true start alone.
//! Words after `--` keep only the rows whose names hold one of them.

#[path = "../../../examples/wake/flow.rs"]
mod flow;

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use serde_json::Value;
use toml_edit::DocumentMut;

/// The name of a row, its example, the noise over the spread of the field, the law's arguments where they are not the example's, and the paper's error.
const ROWS: [(&str, &str, f64, &str, &str); 13] = [
    ("Burgers", "burgers", 0.0, "", "4.78e-3"),
    ("Burgers, 1% noise", "burgers", 0.01, "", "2.64e-2"),
    ("Burgers, 2% noise", "burgers", 0.02, "", "1.09e-1"),
    ("Burgers, 5% noise", "burgers", 0.05, "", "4.56e-1"),
    ("Burgers, order 1", "burgers", 0.0, "u, u_x", "1.14"),
    ("Burgers, order 2", "burgers", 0.0, "u, u_x, u_xx", "1.29e-2"),
    ("Burgers, order 3", "burgers", 0.0, "u, u_x, u_xx, u_xxx", "3.42e-2"),
    ("Burgers, order 4", "burgers", 0.0, "u, u_x, u_xx, u_xxx, u_xxxx", "5.54e-2"),
    ("Korteweg-de Vries", "kdv", 0.0, "", "6.28e-2"),
    ("Kuramoto-Sivashinsky", "ks", 0.0, "", "7.63e-2"),
    ("chaotic Kuramoto-Sivashinsky", "chaos", 0.0, "", "unsolved"),
    ("Schrödinger", "schroedinger", 0.0, "", "6.28e-3"),
    ("cylinder wake", "wake", 0.0, "", "5.79e-3"),
];

/// Runs a command that writes the folder `out`, and returns its summary.
fn run(words: &[&str], out: &str) -> Value {
    assert!(jetpde_cli::run([&["jetpde"], words, &["-q", "-o", out]].concat()) < 2, "{words:?} was refused");
    serde_json::from_str(&fs::read_to_string(format!("{out}/summary.json")).unwrap()).unwrap()
}

/// Adds Gaussian noise to the last column of a CSV file.
fn disturb(from: &str, to: &str, level: f64) {
    let (text, mut random) = (fs::read_to_string(from).unwrap(), rand_chacha::ChaCha8Rng::seed_from_u64(0));
    let (header, body) = text.split_once('\n').unwrap();
    let rows: Vec<(&str, f64)> =
        body.lines().map(|line| line.rsplit_once(',').unwrap()).map(|(x, u)| (x, u.parse().unwrap())).collect();
    let mean = |f: fn(f64) -> f64| rows.iter().map(|row| f(row.1)).sum::<f64>() / rows.len() as f64;
    let sigma = level * (mean(|u| u * u) - mean(|u| u).powi(2)).sqrt();
    let mut normal = || (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos();
    let lines: Vec<String> = rows.iter().map(|(x, u)| format!("{x},{}", u + sigma * normal())).collect();
    fs::write(to, format!("{header}\n{}", lines.join("\n"))).unwrap();
}

/// The cells for a network and for a formula. It works in the present folder.
fn measure(example: &Path, noise: f64, arguments: &str) -> [String; 2] {
    let read = |name: &str| Some(fs::read_to_string(example.join(name)).ok()?.parse::<DocumentMut>().unwrap());
    let mut learn = read("learn.toml").unwrap();
    if !arguments.is_empty() {
        learn["equations"] = toml_edit::value(format!("u_t = N({arguments})"));
    }
    let (truth, forecast) = if let Some(mut problem) = read("truth.toml") {
        run(&["simulate", example.join("truth.toml").to_str().unwrap()], "truth");
        problem["equations"] = learn["equations"].clone();
        for (name, _) in learn["unknowns"].as_table_like().unwrap().iter() {
            problem["functions"][name]["model"] = toml_edit::value("run/model.jetpde");
        }
        ("truth/solution.csv", problem)
    } else {
        flow::write(fs::File::create("flow.csv").unwrap(), || true).unwrap();
        ("flow.csv", read("forecast.toml").unwrap())
    };
    disturb(truth, "measured.csv", noise);
    fs::write("forecast.toml", forecast.to_string()).unwrap();
    ["network", "formula"].map(|form| {
        fs::write(
            "learn.toml",
            learn.to_string().replace("\"formula\"", &format!("{form:?}")).replace(truth, "measured.csv"),
        )
        .unwrap();
        let fit = run(&["solve", "learn.toml"], "run");
        let found = run(&["simulate", "forecast.toml", "--compare", truth], "forecast");
        let error = found["errors"].as_object().unwrap().values().filter_map(Value::as_f64).fold(0.0, f64::max);
        let verdict = if fit["trusted"] == true && found["trusted"] == true { "" } else { ", not trusted" };
        format!("{error:.1e} in {:.0} s{verdict}", fit["seconds"].as_f64().unwrap())
    })
}

fn main() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    println!("| System | Paper | Network | Formula |\n| --- | --- | --- | --- |");
    for (name, example, noise, arguments, paper) in ROWS {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            println!("| {name} | {paper} | {} |", measure(&examples.join(example), noise, arguments).join(" | "));
        }
    }
}
