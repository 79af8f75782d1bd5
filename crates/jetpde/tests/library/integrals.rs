//! Integrals over space, and the zero mean of a field that nothing else pins.

use std::f64::consts::PI;
use std::path::Path;

use jetpde::problem::Source;
use jetpde::{Model, Options, Problem, Result};

fn parse(text: &str, folder: &Path) -> Result<Problem> {
    Problem::parse(Source { name: "test.toml".into(), text: format!("fields = ['u']\n{text}") }, folder, 0)
}

fn solve(text: &str, folder: &Path, tolerance: f64) -> Model {
    let options = Options { tolerance: Some(tolerance), ..Options::default() };
    let model = jetpde::solve(parse(text, folder).unwrap(), &options, &mut |_| true).unwrap();
    assert!(model.summary.trusted, "{:?}", model.summary.doubts);
    model
}

fn value(model: &Model, point: &[f64], expression: &str) -> f64 {
    model.predict(0, &point.iter().map(|&x| vec![x]).collect::<Vec<_>>(), &[expression]).unwrap().expressions[0][0]
}

#[test]
fn a_normalisation_gives_an_eigenvalue_in_any_units() {
    for length in [1.0, 1e-9] {
        let text = format!(
            "equations = ['-u_xx*L^2/2 = E*u']\nconditions = ['u = 0 on boundary', 'integral(u^2) = 1']\n\
             define.L = {length:e}\ndomain.x = [0, 'L']\nunknowns.E = {{ start = 3, min = 0, max = 10 }}"
        );
        let model = solve(&text, ".".as_ref(), 1e-6);
        assert!((model.summary.unknowns["E"].value - PI * PI / 2.0).abs() < 1e-4);
        assert!((value(&model, &[0.5 * length], "L*u^2") - 2.0).abs() < 1e-4);
    }
}

#[test]
fn a_nonlocal_equation_in_time() {
    let text =
        "equations = ['u_t = -integral(u)']\nconditions = ['u = 2*x at t = 0']\ndomain = { t = [0, 1], x = [0, 1] }";
    let model = solve(text, ".".as_ref(), 1e-3);
    assert!((value(&model, &[0.7, 0.9], "u") - 0.8 - (-0.7f64).exp()).abs() < 2e-3);
    assert!((value(&model, &[0.7, 0.1], "d(integral(u), t)") + (-0.7f64).exp()).abs() < 1e-2);
}

#[test]
fn a_measured_integral_gives_an_unknown() {
    let folder = tempfile::tempdir().unwrap();
    let rows = (1..=10).map(|i| f64::from(i) / 10.0).map(|t| format!("{t},{}\n", (-1.5 * t).exp()));
    std::fs::write(folder.path().join("mass.csv"), "t,mass\n".to_owned() + &rows.collect::<String>()).unwrap();
    let text = "equations = ['u_t = -k*u']\nconditions = ['u = 2*x at t = 0']\ndomain = { t = [0, 1], x = [0, 1] }\n\
                unknowns.k = 1\ndata = [{ file = 'mass.csv', columns = { 'integral(u)' = 'mass' } }]";
    assert!((solve(text, folder.path(), 1e-2).summary.unknowns["k"].value - 1.5).abs() < 2e-2);
}

#[test]
fn parts_of_a_plate() {
    let text = "equations = ['u = 1 + x']\ndomain = { x = [0, 2], y = [0, 1] }\n\
                shapes = { corner = 'disk([0, 0], 0.5)', left = 'rectangle([-1, 0], [0, 1])' }";
    let model = solve(text, ".".as_ref(), 1e-2);
    for (expression, exact) in [
        ("integral(exp(x)*sin(pi*y))", (2f64.exp() - 1.0) * 2.0 / PI),
        ("integral(1 in corner)", PI / 16.0),
        ("integral(dn(x^2 + y^2) on boundary)", 8.0),
        ("integral(n_x*y on left)", -0.5),
        ("integral((x - integral(x)/integral(1))^2)", 2.0 / 3.0),
        ("d(x*integral(x), x)", 2.0),
    ] {
        assert!((value(&model, &[0.3, 0.3], expression) - exact).abs() < 1e-9, "{expression}");
    }
}

#[test]
fn mistakes_are_explained() {
    for (equation, domain, cause) in [
        ("u_t = integral(u)", "t = [0, 1]", "no coordinate in space"),
        ("u = integral(u, x)", "x = [0, 1]", "takes one expression"),
        ("u = integral(dn(u))", "x = [0, 1]", "not over a boundary"),
        ("u = integral(u in nowhere)", "x = [0, 1]", "unknown shape"),
        ("u = integral(integral(integral(u)))", "x = [0, 1]", "nested too deeply"),
        ("u = integral(u(t = t/2))", "t = [0, 1], x = [0, 1]", "cannot depend on time"),
    ] {
        let error = parse(&format!("equations = ['{equation}']\ndomain = {{ {domain} }}"), ".".as_ref()).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn only_a_floating_field_gets_zero_mean() {
    for (statements, floats) in [
        ("'u_xx = t*cos(pi*x)', 'dn(u) = 0 on boundary'", true),
        ("'u_xx = sin(2*pi*x)', 'u = u(x = 1) at x = 0'", true),
        ("'u_x = t', 'u = 0 at x = 0'", false),
        ("'u_x = t', 'integral(u) = 1'", false),
        ("'u_t = u_xx', 'dn(u) = 0 on boundary'", false),
    ] {
        let problem =
            parse(&format!("equations = [{statements}]\ndomain = {{ t = [0, 1], x = [0, 1] }}"), ".".as_ref());
        assert_eq!(problem.unwrap().describe().contains("integral(u) = 0"), floats, "{statements}");
    }
}

#[test]
fn a_pressure_has_zero_mean_at_each_time_and_restores() {
    let folder = tempfile::tempdir().unwrap();
    let model = solve("equations = ['u_x = cos(t)']\ndomain = { t = [0, 2], x = [0, 1] }", folder.path(), 1e-3);
    assert!(model.summary.warnings[0].contains("zero mean"));
    assert!((value(&model, &[1.3, 0.9], "u") - 0.4 * 1.3f64.cos()).abs() < 1e-3);
    model.save(&folder.path().join("model")).unwrap();
    assert_eq!(Model::load(&folder.path().join("model")).unwrap().problem.describe(), model.problem.describe());
}

#[test]
fn a_measured_field_keeps_its_level() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("u.csv"), "x,u\n0,5\n0.5,5.5\n1,6\n").unwrap();
    let model = solve("equations = ['u_x = 1']\ndomain.x = [0, 1]\ndata = [{ file = 'u.csv' }]", folder.path(), 1e-3);
    model.save(&folder.path().join("model")).unwrap();
    let loaded = Model::load(&folder.path().join("model")).unwrap();
    assert!(loaded.problem.warnings.is_empty() && (value(&loaded, &[0.2], "u") - 5.2).abs() < 1e-2);
}
