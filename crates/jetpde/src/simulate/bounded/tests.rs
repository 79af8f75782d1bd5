//! Boxes with sides, against closed forms.

use std::path::Path;

use crate::options::Options;
use crate::problem::{Problem, Source};
use crate::simulate::simulate;
use crate::summary::{Stop, Summary};

const LINE: &str = "t = [0, 1], x = [0, 1]";
const SQUARE: &str = "t = [0, 1], x = [0, 1], y = [0, 1.5]";

/// The fields are u, and v where there are two equations.
fn text(equations: &[&str], conditions: &[&str], domain: &str) -> String {
    let fields = &["u", "v"][..equations.len()];
    format!("fields = {fields:?}\nequations = {equations:?}\nconditions = {conditions:?}\ndomain = {{ {domain} }}\n")
}

fn parse(text: String, folder: &Path) -> Problem {
    Problem::parse(Source { name: "problem.toml".into(), text }, folder, 0).unwrap_or_else(|error| panic!("{error}"))
}

fn run(problem: &Problem, tolerance: f64) -> Summary {
    let options = Options { tolerance: Some(tolerance), ..Options::default() };
    simulate(problem, None, &options, &mut |_| true).unwrap_or_else(|error| panic!("{error}")).summary
}

/// The run must converge, and u be that close to `exact`, for which statements may write E.
fn check(equations: &[&str], conditions: &[&str], domain: &str, exact: &str, tolerance: f64) {
    let text = text(equations, conditions, domain) + "reference = { u = 'E' }";
    let summary = run(&parse(text.replace('E', &format!("({exact})")), ".".as_ref()), tolerance);
    assert!(summary.stop == Stop::Converged && summary.warnings.is_empty(), "{summary:?}");
    assert!(summary.errors["u"] < tolerance, "{summary:?}");
}

#[test]
fn heat_with_each_kind_of_condition() {
    let (heat, exact, start) = (&["u_t = u_xx"], "exp(-4*t)*sin(2*x + 1) + t + x^2/2", "u = E at t = 0");
    check(heat, &[start, "u = E on boundary"], LINE, exact, 1e-8);
    check(heat, &[start, "dn(u) = dn(E) on boundary"], LINE, exact, 1e-8);
    check(heat, &[start, "u(x = 0) = exp(-4*t)*sin(1) + t", "u_x + t*u = d(E, x) + t*E at x = 1"], LINE, exact, 1e-8);
    check(heat, &[start, "dn(u) + u^4 = dn(E) + E^4 on boundary"], LINE, exact, 1e-8);
}

#[test]
fn conditions_that_take_turns() {
    let conditions = [
        "u = E at t = 0",
        "u = E at x = 0 where t > 0",
        "u = E + max(t - 0.4, 0) at x = 1 where t < 0.4",
        "u_x = d(E, x) + min(t - 0.4, 0) at x = 1 where t >= 0.4",
    ];
    check(&["u_t = u_xx"], &conditions, LINE, "exp(-t)*cos(x)", 1e-7);
}

#[test]
fn a_side_that_jumps() {
    let erfc = |time: &str| format!("(1 - erf(x/sqrt(0.04*max({time}, 1e-30))))");
    let conditions = ["u = 0 at t = 0", "u = 1 at x = 0", "u = 0 at x = 1"];
    check(&["u_t = 0.01*u_xx"], &conditions, LINE, &format!("if(t > 0, {}, 0)", erfc("t")), 1e-3);
    let conditions = ["u = 0 at t = 0", "u = if(t > 0.305, 1, 0) at x = 0", "u = 0 at x = 1"];
    check(&["u_t = 0.01*u_xx"], &conditions, LINE, &format!("if(t > 0.305, {}, 0)", erfc("t - 0.305")), 1e-3);
}

#[test]
fn a_front_of_burgers() {
    let conditions = ["u = E at t = 0", "u = E on boundary"];
    check(&["u_t + u*u_x = 0.01*u_xx"], &conditions, LINE, "0.5 - 0.5*tanh(25*(x - 0.5*t - 0.6))", 1e-6);
}

#[test]
fn advection_needs_only_its_inflow() {
    check(&["u_t + 5*u_x = 0"], &["u = E at t = 0", "u = E at x = 0"], LINE, "sin(3*(x - 5*t))", 1e-7);
}

#[test]
fn waves() {
    let (wave, start) = (&["u_tt = 100*u_xx"], ["u = E at t = 0", "u_t = d(E, t) at t = 0"]);
    let with = |sides: [&'static str; 2]| [start, sides].concat();
    check(wave, &with(["u = 0 at x = 0", "u_x = 0 at x = 1"]), LINE, "sin(pi*x/2)*cos(5*pi*t)", 1e-7);
    check(wave, &with(["u = E at x = 0", "u_t + 10*u_x = 0 at x = 1"]), LINE, "sin(2*(x - 10*t))", 1e-7);
    let conditions = ["u = E at t = 0", "v = 0 at t = 0", "u = 0 on boundary"];
    check(&["u_t = 10*v_x", "v_t = 10*u_x"], &conditions, LINE, "sin(pi*x)*cos(10*pi*t)", 1e-7);
}

#[test]
fn schroedinger_in_a_well() {
    let conditions = ["u = E at t = 0", "v = 0 at t = 0", "u = 0 on boundary", "v = 0 on boundary"];
    check(&["u_t = -v_xx", "v_t = u_xx"], &conditions, LINE, "sin(pi*x)*cos(pi^2*t)", 1e-7);
}

#[test]
fn third_and_fourth_orders() {
    let (start, value) = ("u = E at t = 0", "u = E on boundary");
    check(&["u_t = -u_xxx"], &[start, value, "u_x = d(E, x) at x = 1"], LINE, "sin(2*x + 8*t)", 1e-6);
    check(&["u_t = -u_xxxx"], &[start, "u_x = d(E, x) on boundary", value], LINE, "exp(-16*t)*cos(2*x) + x*x", 1e-6);
    let hinged = [start, "u_t = 0 at t = 0", "u = 0 on boundary", "u_xx = 0 on boundary"];
    check(&["u_tt = -u_xxxx"], &hinged, LINE, "sin(pi*x)*cos(pi^2*t)", 1e-6);
}

#[test]
fn a_cantilever() {
    let b = 1.875104068711961f64;
    let ratio = (b.cosh() + b.cos()) / (b.sinh() + b.sin());
    let exact = format!("(cosh({b}*x) - cos({b}*x) - {ratio}*(sinh({b}*x) - sin({b}*x)))*cos({b}^2*t)");
    let start = ["u = E at t = 0", "u_t = 0 at t = 0"];
    let sides = ["u = 0 at x = 0", "u_x = 0 at x = 0", "u_xx = 0 at x = 1", "u_xxx = 0 at x = 1"];
    check(&["u_tt = -u_xxxx"], &[&start[..], &sides].concat(), LINE, &exact, 1e-5);
}

#[test]
fn heat_on_a_rectangle_with_mixed_sides() {
    let conditions = ["u = E at t = 0", "u = E on boundary where x < 0.5", "dn(u) = dn(E) on boundary where x >= 0.5"];
    check(&["u_t = laplace(u) + u_xy"], &conditions, SQUARE, "exp(-3*t)*sin(x - 2*y) + t + y^2/2", 1e-5);
}

#[test]
fn a_channel_with_one_periodic_direction() {
    let (domain, conditions) =
        ("x = [0, '2*pi'], y = [0, 1], t = [0, 1], periodic = ['x']", ["u = E at t = 0", "u = 0 on boundary"]);
    check(&["u_t + u_x = 0.1*laplace(u)"], &conditions, domain, "exp(-0.1*(1 + pi^2)*t)*sin(x - t)*sin(pi*y)", 1e-6);
}

#[test]
fn a_membrane() {
    let conditions = ["u = E at t = 0", "u_t = 0 at t = 0", "dn(u) = 0 on boundary"];
    check(&["u_tt = 9*laplace(u)"], &conditions, SQUARE, "cos(pi*x)*cos(pi*y/1.5)*cos(sqrt(13)*pi*t)", 1e-5);
}

#[test]
fn a_flow_and_its_sides_from_tables() {
    let folder = tempfile::tempdir().unwrap();
    let row = |k: usize| {
        let [t, x, y] = [k / 441, k / 21 % 21, k % 21].map(|k| k as f64 / 20.0);
        let (y, decay) = (1.5 * y, (-0.005 * t).exp());
        format!("{t},{x},{y},{},{}\n", 2.0 * t + 2.0 * x * y, decay * (x - t * t + 2.0 * y).sin())
    };
    let rows: String = (0..21 * 441).map(row).collect();
    std::fs::write(folder.path().join("flow.csv"), format!("t,x,y,a,w\n{rows}")).unwrap();
    let equation = "u_t + A(t, x, y)*u_x - x*y*u_y = 0.001*laplace(u)";
    let text = text(&[equation], &["u = W(t, x, y) at t = 0", "u = W(t, x, y) on boundary"], SQUARE)
        + "reference = { u = 'exp(-0.005*t)*sin(x - t^2 + 2*y)' }
           functions.A = { file = 'flow.csv', of = ['t', 'x', 'y'], column = 'a' }
           functions.W = { file = 'flow.csv', of = ['t', 'x', 'y'], column = 'w' }";
    let summary = run(&parse(text, folder.path()), 1e-5);
    assert!(summary.stop == Stop::Converged && summary.errors["u"] < 1e-5, "{summary:?}");
}

#[test]
fn a_blow_up_stops_with_its_time() {
    let text = text(&["u_t = u_xx + u^2"], &["u = 1.6 at t = 0", "u_x = 0 on boundary"], LINE);
    let summary = run(&parse(text, ".".as_ref()), 1e-8);
    assert!(
        !summary.trusted && summary.doubts[0].contains("blows up") && summary.doubts[0].contains("t = 0.625"),
        "{summary:?}"
    );
}

#[test]
fn rows_beyond_a_side_have_no_value() {
    let problem = parse(text(&["u_t = u_xx"], &["u = x at t = 0", "u = x on boundary"], LINE), ".".as_ref());
    let at = vec![vec![0.5; 2], vec![1.0 + 1e-9, 1.1]];
    let simulation = simulate(&problem, Some(at), &Options::default(), &mut |_| true).unwrap();
    assert!(simulation.outside == 1 && (simulation.fields[0][0] - 1.0).abs() < 1e-12);
}

#[test]
fn refusals_name_the_cause() {
    let cases: [(&str, &[&str], &str, &str); 8] = [
        ("u_t = u_xx", &["u = 0 at x = 0"], LINE, "lacks a condition at x = 1"),
        ("u_t = u_x", &[], LINE, "lacks a condition"),
        ("u_t = -u_xxxx", &["u = 0 on boundary"], LINE, "its order in `x` is 4"),
        ("u_t = u_xx", &["u = 0 on boundary where t < 0.5"], LINE, "lacks a condition"),
        ("u_t = laplace(u)", &["u = 0 on boundary where y < 1"], SQUARE, "on a part of it"),
        ("u_t = u_xx", &["u = 0 on boundary", "u_x = 0 at x = 1"], LINE, "all the conditions that it can take"),
        ("u_t = u_xx", &["u = 0 on boundary", "u = 1 at x = 0.5"], LINE, "or on the sides of the box"),
        ("u_t = u_xx", &["u_t = u on boundary"], LINE, "a condition on `u_t`"),
    ];
    for (equation, sides, domain, cause) in cases {
        let problem = parse(text(&[equation], &[&["u = 0 at t = 0"], sides].concat(), domain), ".".as_ref());
        let message = simulate(&problem, None, &Options::default(), &mut |_| true).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
