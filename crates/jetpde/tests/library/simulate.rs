//! `simulate` against closed forms, and its refusals.

use std::f64::consts::PI;
use std::time::Instant;

use jetpde::problem::Source;
use jetpde::{Options, Problem, Simulation, Stop, simulate};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const LINE: &str = r#"t = [0, 1], x = [0, "2*pi"], periodic = ["x"]"#;

fn problem(fields: &[&str], equations: &[&str], conditions: &[&str], domain: &str, more: &str) -> Problem {
    let text = format!(
        "fields = {fields:?}\nequations = {equations:?}\nconditions = {conditions:?}\ndomain = {{ {domain} }}\n{more}"
    );
    Problem::parse(Source { name: "problem.toml".into(), text }, ".".as_ref(), 0).unwrap()
}

fn run(problem: &Problem, at: Option<Vec<Vec<f64>>>) -> Simulation {
    simulate(problem, at, &Options::default(), &mut |_| true).unwrap()
}

/// Checks every field at random points, each at a time of its own, against `exact` of the coordinates.
fn check<const N: usize>(problem: &Problem, exact: impl Fn(&[f64]) -> [f64; N]) -> Simulation {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let column = |&[low, high]: &[f64; 2]| (0..2000).map(|_| random.random_range(low..high)).collect();
    let simulation = run(problem, Some(problem.experiments[0].bounds.iter().map(column).collect()));
    let Simulation { summary, points, fields, .. } = &simulation;
    assert!(summary.trusted && summary.stop == Stop::Converged && summary.warnings.is_empty(), "{summary:?}");
    for (field, values) in fields.iter().enumerate() {
        let truth = (0..values.len()).map(|row| exact(&points.iter().map(|x| x[row]).collect::<Vec<_>>())[field]);
        let (error, size) = truth.zip(values).fold((0.0, 0.0), |(e, s), (u, v)| (e + (u - v).powi(2), s + u * u));
        let error = f64::sqrt(error / size);
        assert!(error < summary.estimated_error.max(1e-11), "field {field} is off by {error:e}: {summary:?}");
    }
    simulation
}

fn refusal(fields: &[&str], equations: &[&str], conditions: &[&str], domain: &str, more: &str) -> String {
    let problem = problem(fields, equations, conditions, domain, more);
    simulate(&problem, None, &Options::default(), &mut |_| true).unwrap_err().to_string()
}

#[test]
fn heat_in_si_units() {
    let domain = r#"x = [0, 0.02], t = [100, 200], periodic = ["x"]"#;
    let problem = problem(&["T"], &["8000*T_t = 1e-3*T_xx"], &["T = 300 + 50*sin(100*pi*x) at t = 100"], domain, "");
    let k = 100.0 * PI;
    check(&problem, |p| [300.0 + 50.0 * (k * p[0]).sin() * (-k * k * (p[1] - 100.0) / 8e6).exp()]);
}

#[test]
fn heat_from_a_square_wave_given_in_pieces() {
    let conditions = ["u = 1 at t = 0 where x < pi", "u = -1 at t = 0 where x >= pi"];
    let (problem, at) = (problem(&["u"], &["u_t = u_xx"], &conditions, LINE, ""), vec![vec![0.5], vec![1.0]]);
    let options = Options { tolerance: Some(2e-3), ..Options::default() };
    let simulation = simulate(&problem, Some(at), &options, &mut |_| true).unwrap();
    let exact: f64 = [1.0f64, 3.0, 5.0, 7.0].map(|k| 4.0 / (PI * k) * k.sin() * (-0.5 * k * k).exp()).iter().sum();
    let error = (simulation.fields[0][0] / exact - 1.0).abs();
    assert!(error < 1e-3 && error < simulation.summary.estimated_error, "{error}");
}

#[test]
fn advection_at_a_speed_that_changes() {
    let problem = problem(&["u"], &["u_t + 3*cos(t)*u_x = 0"], &["u = exp(sin(x)) at t = 0"], LINE, "");
    check(&problem, |p| [(p[1] - 3.0 * p[0].sin()).sin().exp()]);
}

#[test]
fn a_narrow_peak_is_not_missed() {
    let problem = problem(&["u"], &["u_t = 1e-4*u_xx"], &["u = 1 + exp(-(x - 3.03)^2/4e-4) at t = 0"], LINE, "");
    check(&problem, |p| [1.0 + (-(p[1] - 3.03).powi(2) / (4e-4 * (1.0 + p[0]))).exp() / (1.0 + p[0]).sqrt()]);
}

#[test]
fn diffusion_that_varies_in_space() {
    let equation = "u_t = d((2 + 1.9*sin(x))*u_x, x) + exp(-t)*(sin(x) - 1.9*cos(2*x))";
    check(&problem(&["u"], &[equation], &["u = sin(x) at t = 0"], LINE, ""), |p| [(-p[0]).exp() * p[1].sin()]);
}

#[test]
fn burgers_by_cole_and_hopf() {
    let problem = problem(&["u"], &["u_t + u*u_x = 0.5*u_xx"], &["u = sin(x)/(1.1 + cos(x)) at t = 0"], LINE, "");
    check(&problem, |p| [p[1].sin() / (1.1 * (0.5 * p[0]).exp() + p[1].cos())]);
}

#[test]
fn kdv_soliton() {
    let domain = r#"t = [0, 2], x = [-32, 32], periodic = ["x"]"#;
    let problem = problem(&["u"], &["u_t + u*u_x + u_xxx = 0"], &["u = 3*sech(x/2)^2 at t = 0"], domain, "");
    check(&problem, |p| [3.0 / (0.5 * (p[1] - p[0])).cosh().powi(2)]);
}

#[test]
fn schroedinger_soliton() {
    let equations = ["v_t = 0.5*u_xx + (u^2 + v^2)*u", "u_t = -0.5*v_xx - (u^2 + v^2)*v"];
    let domain = r#"t = [0, 2], x = [-30, 30], periodic = ["x"]"#;
    let problem = problem(&["u", "v"], &equations, &["u = sech(x) at t = 0", "v = 0 at t = 0"], domain, "");
    check(&problem, |p| [(0.5 * p[0]).cos() / p[1].cosh(), (0.5 * p[0]).sin() / p[1].cosh()]);
}

#[test]
fn a_wave_whose_velocity_comes_from_its_shape() {
    let problem = problem(&["u"], &["u_tt = 4*u_xx"], &["u_t = -2*u_x at t = 0", "u = exp(cos(x)) at t = 0"], LINE, "");
    check(&problem, |p| [(p[1] - 2.0 * p[0]).cos().exp()]);
}

#[test]
fn an_operator_on_the_highest_time_derivative() {
    let domain = r#"t = [0, 2], x = [-100, 100], periodic = ["x"]"#;
    let bbm = problem(&["u"], &["u_t - u_xxt + u_x + u*u_x = 0"], &["u = sech(x/4)^2 at t = 0"], domain, "");
    check(&bbm, |p| [(0.25 * (p[1] - p[0] / 0.75)).cosh().powi(-2)]);
    let start = ["u = sin(2*x) at t = 0", "u_t = 0 at t = 0"];
    let boussinesq = problem(&["u"], &["2*u_tt - 4*u_xxtt = 2*u_xx"], &start, LINE, "");
    check(&boussinesq, |p| [(2.0 * p[1]).sin() * (p[0] / 1.5).cos()]);
}

#[test]
fn two_dimensions_with_a_mixed_derivative() {
    let domain = r#"x = [0, "2*pi"], t = [0, 1], y = [0, "pi"], periodic = ["x", "y"]"#;
    let equation = "u_t + 2*t*u_y = 0.1*(laplace(u) + u_xy)";
    let problem = problem(&["u"], &[equation], &["u = sin(3*x - 2*y) + cos(x) at t = 0"], domain, "");
    check(&problem, |p| {
        let (x, t, y) = (p[0], p[1], p[2]);
        [(-0.7 * t).exp() * (3.0 * x - 2.0 * (y - t * t)).sin() + (-0.1 * t).exp() * x.cos()]
    });
}

#[test]
fn three_dimensions() {
    let domain = r#"t = [0, 1], x = [0, "2*pi"], y = [0, "2*pi"], z = [0, "2*pi"], periodic = ["x", "y", "z"]"#;
    let problem = problem(&["u"], &["u_t = 0.1*laplace(u) - u_y"], &["u = sin(x - 2*y + z) at t = 0"], domain, "");
    check(&problem, |p| [(-0.6 * p[0]).exp() * (p[1] - 2.0 * (p[2] - p[0]) + p[3]).sin()]);
}

#[test]
fn odes_with_coupled_derivatives() {
    let equations = ["b_t + (1 + t)*a_t = (1 + t)*a*(1 - a) - a*b", "2*a_t - b_t = 2*a*(1 - a) + a*b"];
    let problem = problem(&["a", "b"], &equations, &["2*a = 1 at t = 0", "b(t = 0) = 0.5"], "t = [0, 10]", "");
    check(&problem, |p| [1.0 / (1.0 + (-p[0]).exp()), 1.0 / (1.0 + p[0].exp())]);
}

#[test]
fn a_stiff_ode_takes_few_steps() {
    let problem = problem(&["y"], &["y_t = -1e7*(y - cos(t)) - sin(t)"], &["y = 2 at t = 0"], "t = [0, 10]", "");
    let simulation = check(&problem, |p| [p[0].cos() + (-1e7 * p[0]).exp()]);
    assert!(simulation.summary.work.steps < 50_000);
}

#[test]
fn a_force_that_switches_off() {
    let problem = problem(&["y"], &["y_t = if(t < 0.7, 1, 0) - y"], &["y = 0 at t = 0"], "t = [0, 3]", "");
    check(&problem, |p| [(p[0].min(0.7).exp() - 1.0) * (-p[0]).exp()]);
}

#[test]
fn chaos_is_followed_to_a_small_error() {
    let domain = r#"t = [0, 100], x = [0, "32*pi"], periodic = ["x"]"#;
    let start = ["u = cos(x/16)*(1 + sin(x/16)) at t = 0"];
    let problem = problem(&["u"], &["u_t = -u*u_x - u_xx - u_xxxx"], &start, domain, "");
    // The start is odd about x = 8π, and the exact solution stays so.
    let simulation = run(&problem, Some(vec![vec![100.0; 2], vec![8.0 * PI - 5.0, 8.0 * PI + 5.0]]));
    let u = &simulation.fields[0];
    assert!(simulation.summary.estimated_error < 1e-5 && (u[0] + u[1]).abs() < 1e-5 * u[0].abs(), "{simulation:?}");
}

#[test]
fn the_default_grid_is_scored_against_the_reference() {
    let reference = r#"reference = { u = "1.25*exp(-t)*cos(x)" }"#;
    let simulation = run(&problem(&["u"], &["u_t = u_xx"], &["u = cos(x) at t = 0"], LINE, reference), None);
    assert_eq!((simulation.fields[0].len(), simulation.points[0].last()), (101 * 256, Some(&1.0)));
    assert!((simulation.summary.errors["u"] - 0.2).abs() < 1e-9);
}

#[test]
fn space_wraps_and_time_does_not() {
    let problem = problem(&["u"], &["u_t = u_xx"], &["u = cos(x) at t = 0"], LINE, "");
    let at = vec![vec![1.5, 1.0 + 1e-9, -0.1, 0.0, 0.5], vec![0.0, -20.0, 0.0, 2.0 * PI, f64::NAN]];
    let Simulation { fields, outside, .. } = run(&problem, Some(at));
    assert_eq!(fields[0].iter().map(|u| u.is_nan()).collect::<Vec<_>>(), [true, false, true, false, true]);
    assert!(
        outside == 3 && (fields[0][1] - 20f64.cos() / 1f64.exp()).abs() < 1e-9 && (fields[0][3] - 1.0).abs() < 1e-9
    );
    assert!(simulate(&problem, Some(vec![vec![0.0]]), &Options::default(), &mut |_| true).is_err());
}

#[test]
fn a_blow_up_stops_with_its_time() {
    let problem = problem(&["u"], &["u_t = u_xx + u^2"], &["u = 1.6 at t = 0"], LINE, "");
    let Simulation { summary, fields, .. } = run(&problem, Some(vec![vec![0.5, 0.7], vec![0.0; 2]]));
    assert!(!summary.trusted && summary.doubts[0].contains("blows up") && summary.doubts[0].contains("t = 0.625"));
    assert!((fields[0][0] - 8.0).abs() < 1e-3 && fields[0][1].is_nan());
}

#[test]
fn an_ill_posed_problem_is_not_trusted() {
    assert!(!run(&problem(&["u"], &["u_t = -u_xx"], &["u = exp(sin(x)) at t = 0"], LINE, ""), None).summary.trusted);
}

#[test]
fn limits_keep_the_best_completed_resolution() {
    let problem = problem(&["u"], &["u_t + u*u_x = 0.05*u_xx"], &["u = sin(x) at t = 0"], LINE, "");
    let (plain, full) = (Options::default(), run(&problem, None).summary);
    let cut = simulate(&problem, None, &plain, &mut |progress| progress.estimated_error.is_none()).unwrap();
    assert!(
        cut.summary.stop == Stop::Interrupted && cut.summary.trusted && cut.fields[0].iter().all(|u| u.is_finite())
    );
    let loose = simulate(&problem, None, &Options { tolerance: Some(1e-3), ..plain.clone() }, &mut |_| true).unwrap();
    assert!(loose.summary.estimated_error < 1e-3 && loose.summary.work.steps < full.work.steps);
    let late = simulate(&problem, None, &Options { deadline: Some(Instant::now()), ..plain }, &mut |_| true).unwrap();
    assert!(late.summary.stop == Stop::Time && !late.summary.trusted);
}

#[test]
fn refusals_quote_the_statement_and_suggest_solve() {
    let (heat, start) = (&["u_t = u_xx"], &["u = sin(x) at t = 0"]);
    let cases = [
        (refusal(&["u"], heat, start, "t = [0, 1], x = [0, 1]", ""), "lacks a condition at x = 0", "u_t = u_xx"),
        (refusal(&["u"], &["u_xx = u"], &[], r#"x = [0, 1], periodic = ["x"]"#, ""), "no time", "u_xx = u"),
        (refusal(&["u"], &["u_t = D*u_xx"], start, LINE, "unknowns = { D = 1.0 }"), "`D` is unknown", "D*u_xx"),
        (refusal(&["u"], &["u_t = N(u)"], start, LINE, r#"unknowns = { N = "network" }"#), "`N` is unknown", "N(u)"),
        (refusal(&["u"], &["u_tt = u_xx"], start, LINE, ""), "`u_t` has no initial value", "u_tt = u_xx"),
        (refusal(&["u"], &["u_t^2 = u"], start, LINE, ""), "not linear", "u_t^2 = u"),
        (refusal(&["u"], &["u_t - x*u_xxt = u_x"], start, LINE, ""), "cannot solve for `u_t`", "u_xxt"),
        (refusal(&["u"], &["u_t = u(x = 1)"], start, LINE, ""), "another place", "u(x = 1)"),
        (refusal(&["u"], heat, &["u = 1 at t = 1"], LINE, ""), "only conditions `at t = 0`", "u = 1 at t = 1"),
        (refusal(&["u"], heat, &[start[0], "u_t = 0 at t = 0"], LINE, ""), "one initial value", "u_t = 0"),
    ];
    for (message, cause, quote) in cases {
        assert!([cause, quote, "jetpde solve"].iter().all(|part| message.contains(part)), "{message}");
    }
    assert!(refusal(&["u"], heat, &["u = log(x) at t = 0"], LINE, "").contains("no finite value at t = 0, x = 0"));
}

#[test]
fn a_grid_that_holds_only_unstable_waves_is_left_at_once() {
    let run = |extra: &str| {
        let text = format!(
            "fields = 'u'\nequations = 'u_t = -u*u_x - u_xx - u_xxxx{extra}'\nconditions = 'u = cos(x/16)*(1 + sin(x/16)) at t = 0'
             domain = {{ t = [0, 60], x = [0, '32*pi'], periodic = ['x'] }}"
        );
        let problem =
            jetpde::Problem::parse(jetpde::problem::Source { name: "ks.toml".into(), text }, ".".as_ref(), 0).unwrap();
        let options = jetpde::Options { tolerance: Some(1e-5), ..Default::default() };
        jetpde::simulate(&problem, Some(vec![vec![60.0], vec![40.0]]), &options, &mut |_| true).unwrap()
    };
    let (plain, disturbed) = (run(""), run(" - 1e-8*u^2*u_xxxx + 1e-8*u_xx^2"));
    assert!((plain.fields[0][0] - disturbed.fields[0][0]).abs() < 1e-3);
    assert!(disturbed.summary.work.steps < 2 * plain.summary.work.steps);
}
