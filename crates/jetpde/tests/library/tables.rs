//! Known functions that are read from data files.

use std::fs;
use std::path::Path;

use jetpde::problem::Source;
use jetpde::{Model, Options, Problem, Result};

/// A problem in which `k` is `f` from 0 to `end`.
fn problem(text: &str, end: f64, f: fn(f64) -> f64, folder: &Path) -> Result<Problem> {
    let rows = (0..=60).map(|i| end * f64::from(i) / 60.0).map(|s| format!("{s},{}\n", f(s)));
    fs::write(folder.join("k.csv"), "place,value\n".to_owned() + &rows.collect::<String>()).unwrap();
    let table = r#"functions.k = { file = "k.csv", of = ["s"], column = "value", columns = { s = "place" } }"#;
    Problem::parse(Source { name: "test.toml".into(), text: format!("fields = ['u']\n{table}\n{text}") }, folder, 0)
}

fn solve(equation: &str, end: f64, f: fn(f64) -> f64) -> Result<Model> {
    let text = format!("equations = ['{equation}']\nconditions = ['u = 0 at x = 0']\ndomain.x = [0, 1]");
    let problem = problem(&text, end, f, tempfile::tempdir().unwrap().path())?;
    jetpde::solve(problem, &Options { tolerance: Some(1e-6), ..Options::default() }, &mut |_| true)
}

#[test]
fn a_table_of_a_field_is_fitted_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.jetpde");
    solve("u_x = k(u)", 2.0, |u| 1.0 + u * u).unwrap().save(&path).unwrap();
    let model = Model::load(&path).unwrap();
    assert!(model.summary.trusted);
    let found = model.predict(0, &[vec![0.9]], &["d(k(x), x)"]).unwrap();
    assert!((found.fields[0][0] - 0.9f64.tan()).abs() < 1e-5);
    assert!((found.expressions[0][0] - 1.8).abs() < 1e-10);
    let refusal = model.predict(0, &[vec![0.9]], &["k(3*x)"]).unwrap_err().to_string();
    assert!(refusal.contains("is read at 2.7"), "{refusal}");
}

#[test]
fn a_table_must_cover_the_coordinates_where_it_is_used() {
    let refusal = solve("u_x = k(x)", 0.9999, f64::exp).err().unwrap().to_string();
    assert!(refusal.contains("the table `k` covers s from 0 to 0.9999, but is read at 1"), "{refusal}");
    assert!(solve("u_x = if(x < 0.5, k(x), x)", 0.5, |x| x).unwrap().summary.trusted);
}

#[test]
fn a_result_outside_a_table_is_doubted() {
    let summary = solve("u_x = k(u)", 1.0, |u| 1.0 + u).unwrap().summary;
    assert!(!summary.trusted && summary.doubts[0].contains("is read at 1.718"), "{:?}", summary.doubts);
}

#[test]
fn simulate_reads_tables() {
    let text = "equations = ['u_t = k(t)']\nconditions = ['u = 0 at t = 0']\ndomain.t = [0, 1]";
    let simulate = |end| {
        let problem = problem(text, end, f64::cos, tempfile::tempdir().unwrap().path())?;
        jetpde::simulate(&problem, Some(vec![vec![1.0]]), &Options::default(), &mut |_| true)
    };
    assert!((simulate(1.0).unwrap().fields[0][0] - 1f64.sin()).abs() < 1e-4);
    assert!(simulate(0.5).unwrap_err().to_string().contains("the table `k` covers"));
}
