//! What is refused before a fit, beside its nearest neighbour that is not.

use crate::support::{parse, step};

const LINE: &str = "domain.x = [0, 1]";
const STRIP: &str = "domain = { t = [0, 1], x = [0, 1] }";
const SQUARE: &str = "domain = { x = [0, 1], y = [0, 1] }";
const PLATE: &str = "domain = { space = ['x', 'y'], shape = 'plate - hole' }
                     shapes = { plate = 'rectangle([0, 0], [2, 2])', hole = 'disk([1, 1], 0.3)' }";

fn problem(equation: &str, conditions: &[&str], rest: &str) -> String {
    format!("fields = 'u'\nequations = '{equation}'\nconditions = {conditions:?}\n{rest}")
}

/// The message with which `jetpde check` would refuse a problem for networks.
fn refusal(text: &str, data: &str) -> Option<String> {
    parse(text, data)
        .and_then(|problem| jetpde::survey(&problem, &crate::by_networks(1e-3)))
        .err()
        .map(|error| error.to_string())
}

#[test]
fn a_missing_condition_is_named() {
    let cases: [(&str, &[&str], &str, &str); 8] = [
        ("laplace(u) = 1", &["u = 0 on plate", "dn(u) = 0 on hole"], PLATE, "on hole"),
        ("laplace(u) = 1", &["u = 0 on boundary where y < 1", "u = 1 at y = 1"], SQUARE, "at y = 1"),
        ("u_t = u_xx", &["u = 0 on boundary", "u = x*(1 - x) at t = 0"], STRIP, "`u` lacks a condition at t = 0"),
        ("u_t = u_xx", &["u = x at t = 0", "u = 0 at x = 0", "u = 1 at x = 1"], STRIP, "at x = 1"),
        (
            "u_t = u_xx",
            &["u = 0 at t = 0", "u = 0 at x = 0", "u = t at x = 1 where t < 0.5", "u_x = 0 at x = 1 where t >= 0.5"],
            STRIP,
            "at x = 1, near t",
        ),
        (
            "u_tt = u_xx",
            &["u = 0 on boundary", "u = sin(pi*x) at t = 0", "u_t = 0 at t = 0"],
            STRIP,
            "`u_t` lacks a condition at t = 0",
        ),
        ("u_xxxx = 1", &["u = 0 on boundary", "u_x = 0 at x = 0", "u_xx = 0 at x = 1"], LINE, "of order 4"),
        ("u_t + u_x = 0", &["u = x at t = 0", "u_x = 1 at x = 1", "u = -t at x = 0"], STRIP, "at x = 0"),
    ];
    for (equation, conditions, domain, expected) in cases {
        assert_eq!(refusal(&problem(equation, conditions, domain), ""), None);
        let message = refusal(&problem(equation, &conditions[..conditions.len() - 1], domain), "").unwrap_or_default();
        assert!(message.contains(expected), "{equation}: {message}");
    }
}

#[test]
fn data_may_stand_in_for_conditions() {
    let text = problem("u_xx = 0", &[], &format!("{LINE}\ndata = [{{ file = 'data.csv' }}]"));
    assert_eq!(refusal(&text, "x,u\n0,0\n0.5,1\n1,2"), None);
}

#[test]
fn what_would_be_misread_is_refused_with_its_remedy() {
    let (ends, start): (&[&str], &[&str]) = (&["u = 0 on boundary"], &["u = 1 at t = 0"]);
    let steps = format!("{LINE}\nfunctions.k = {{ file = 'data.csv', of = ['x'], interpolation = 'step' }}");
    let rows = crate::table("x,k", 101, 0, |row, _| vec![row as f64 / 100.0, 1.0 + (row % 2) as f64]);
    let radius = "domain.r = [1, 2]";
    let (timeless, timed) =
        ("domain = { tau = [0, 1], x = [0, 1] }", "domain = { tau = [0, 1], x = [0, 1], time = 'tau' }");
    let heated: &[&str] = &["u = 0 on boundary", "u = sin(pi*x) at tau = 0"];
    let history: &[&str] = &["u = 1 where t <= 0"];
    let cases = [
        (
            problem("u_xx = d(if(x > 0.5, 1, 0), x)", ends, LINE),
            "delta function",
            problem("d(u_x - if(x > 0.5, 1, 0), x) = 0", ends, LINE),
        ),
        (
            problem("u_xx = d(abs(x - 0.5), x, 2)", ends, LINE),
            "delta function",
            problem("u_xx = d(abs(x - 0.5), x)", ends, LINE),
        ),
        (
            problem("d(if(u < 0.1, 2, 1)*u_x, x) = -1", ends, LINE),
            "tanh",
            problem("d(max(u, 0.1)*u_x, x) = -1", ends, LINE),
        ),
        (
            problem("d(k(x)*u_x, x) = 1", ends, &steps),
            "over 64 steps",
            problem("d(k(x)*u_x, x) = 1", ends, &steps.replace("'step'", "'linear'")),
        ),
        (problem("laplace(u) = 1", ends, radius), "u_rr + u_r/r", problem("u_rr + u_r/r = 1", ends, radius)),
        (
            problem("u_tau = laplace(u)", heated, timeless),
            "time = \"tau\"",
            problem("u_tau = laplace(u)", heated, timed),
        ),
        (
            problem("u_t = -u(t = t - 1)", start, "domain.t = [0, 3]"),
            "history",
            problem("u_t = -u(t = t - 1) where t > 0", history, "domain.t = [-1, 3]"),
        ),
    ];
    for (misread, remedy, mended) in cases {
        let message = refusal(&misread, &rows).unwrap_or_default();
        assert!(message.contains(remedy), "{misread}: {message}");
        assert_eq!(refusal(&mended, &rows), None);
    }
}

#[test]
fn the_stepper_keeps_a_flux_across_a_jump() {
    let text = problem("u_t = 30*d(if(x > 0.5, 9, 1)*u_x, x)", &["u = x on boundary", "u = x at t = 0"], STRIP);
    let run = step(&text, "").unwrap();
    for row in (0..run.fields[0].len()).filter(|&row| run.points[0][row] == 1.0) {
        let x = run.points[1][row];
        assert!((run.fields[0][row] - (1.8 * x).min(0.8 + 0.2 * x)).abs() < 1e-4, "at {x}");
    }
    assert!(run.summary.trusted && run.points[0].contains(&1.0));
}
