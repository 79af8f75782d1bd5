//! The verdict: each doubt, and what takes no trust away.

mod cases;

use jetpde::callback::{Callback, Decision};
use jetpde::{Options, Summary};

use crate::support::{attempt, parse, step};
use crate::{by_networks, solve, to};
use cases::{CASES, fit, series};

#[test]
fn each_case_gets_its_doubt() {
    let lacks =
        |(kind, summary): &(&str, Summary)| summary.trusted || !summary.doubt_kinds.iter().any(|own| own == kind);
    let missed: Vec<_> =
        CASES.iter().map(|(kind, run)| (*kind, run(0))).filter(lacks).map(|(kind, own)| (kind, own.doubts)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn the_manual_has_a_row_for_each_kind_and_no_other() {
    let (code, manual) =
        (include_str!("../../../src/summary/doubt.rs"), include_str!("../../../../../docs/verdict.md"));
    let body = code.split("pub fn kind").nth(1).unwrap().split("\n    }\n").next().unwrap();
    let kinds: Vec<&str> = body.split('"').skip(1).step_by(2).collect();
    let rows = manual
        .split("## Doubts")
        .nth(1)
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(rows.collect::<Vec<_>>(), kinds);
    assert!(CASES.iter().all(|(kind, _)| kinds.contains(kind)));
}

#[test]
fn much_noise_widens_the_interval_and_takes_no_trust_away() {
    let summary = fit("-a*y", "a = 3", &series(400, 0, 0.15, |t| (-t).exp()), 0).summary;
    let a = &summary.unknowns["a"];
    assert!(summary.trusted && summary.adequate == Some(true), "{summary:?}");
    assert!((0.02..0.2).contains(&a.stderr.unwrap()) && (a.value - 1.0).abs() < 3.0 * a.stderr.unwrap(), "{a:?}");
}

#[test]
fn the_misfit_is_that_of_a_real_solution() {
    // The best straight line through t² on [0, 4] has the slope 4, and misses it by 16/√180.
    let summary = fit("a", "a = 1", &series(400, 0, 1e-3, |t| t * t), 0).summary;
    assert!((summary.unknowns["a"].value - 4.0).abs() < 0.02, "{summary:?}");
    assert!((summary.data[0].rms / (16.0 / 180f64.sqrt()) - 1.0).abs() < 0.05, "{summary:?}");
    assert!(summary.trusted && summary.adequate == Some(false), "{summary:?}");
    assert!(summary.inadequacy.unwrap().contains("`y` in data.csv"));
}

#[test]
fn chaos_is_judged_over_the_time_that_can_be_foretold() {
    let system = |numbers: &str| {
        format!(
            "fields = ['a', 'b', 'c']\nequations = ['a_t = s*(b - a)', 'b_t = a*(r - c) - b', 'c_t = a*b - 8*c/3']
             domain.t = [0, 12]\n{numbers}"
        )
    };
    let start = "define = { s = 10, r = 28 }\nconditions = ['a = -8 at t = 0', 'b = 7 at t = 0', 'c = 27 at t = 0']";
    let truth = step(&system(start), "").unwrap();
    let data = crate::table("t,a,b,c", truth.points[0].len(), 0, |row, random| {
        let fields = truth.fields.iter().map(|field| field[row] + 0.1 * crate::normal(random));
        [truth.points[0][row]].into_iter().chain(fields).collect()
    });
    let summary = solve(&system("unknowns = { s = 5, r = 20 }\ndata = [{ file = 'data.csv' }]"), &data, 1e-4).summary;
    assert!(summary.trusted && summary.adequate == Some(true), "{summary:?}");
    assert!(summary.data[0].horizon.is_some_and(|horizon| horizon < 10.0) && summary.data[0].rms < 0.3, "{summary:?}");
}

#[test]
fn an_offset_hides_no_error() {
    let text = "fields = 'u'\nequations = 'u_xx = -9*sin(3*x)'\nconditions = 'u = 1000 + sin(3*x) on boundary'\ndomain.x = [0, 3]";
    let model = solve(text, "", 1e-4);
    let x: Vec<f64> = (0..=100).map(|k| 0.03 * f64::from(k)).collect();
    let errors = model.predict(0, &[x], &["u - 1000 - sin(3*x)"]).unwrap().expressions.remove(0);
    let error = (errors.iter().map(|error| error * error).sum::<f64>() / 101.0).sqrt() / 0.7;
    assert!(
        model.summary.trusted && error < 10.0 * model.summary.estimated_error && error < 1e-3,
        "{error}: {:?}",
        model.summary
    );
}

#[test]
fn stopping_early_buys_no_trust() {
    let text = "fields = 'u'\nequations = 'u_t + u*u_x = 0.02*u_xx'\nconditions = 'u = sin(x) at t = 0'
                domain = { t = [0, 2], x = [0, '2*pi'], periodic = ['x'] }";
    let truth = step(text, "").unwrap();
    for (steps, options) in
        [1, 10, 40, 80, 160].into_iter().flat_map(|steps| [(steps, to(1e-6)), (steps, by_networks(1e-6))])
    {
        let model = jetpde::solve(parse(text, "").unwrap(), &options, &mut |now| now.steps < steps).unwrap();
        let found = model.predict(0, &truth.points, &[]).unwrap().fields.remove(0);
        let squares: f64 = found.iter().zip(&truth.fields[0]).map(|(a, b)| (a - b).powi(2)).sum();
        let error = (squares / truth.fields[0].iter().map(|u| u * u).sum::<f64>()).sqrt();
        assert!(
            !model.summary.trusted || error < 10.0 * model.summary.estimated_error,
            "{steps}: {error}, {:?}",
            model.summary
        );
    }
}

#[test]
fn stiff_kinetics_are_not_said_to_blow_up() {
    let text = "fields = ['a', 'b', 'c']\ndomain.t = [0, 1e5]\nconditions = ['a = 1 at t = 0', 'b = 0 at t = 0', 'c = 0 at t = 0']
                equations = ['a_t = -0.04*a + 1e4*b*c', 'b_t = 0.04*a - 1e4*b*c - 3e7*b^2', 'c_t = 3e7*b^2']";
    let fitted = attempt(text, "", &Options { tolerance: Some(1e-2), ..Options::default() }).unwrap().summary;
    for summary in [step(text, "").unwrap().summary, fitted] {
        assert!(!summary.doubt_kinds.contains(&"blow-up".into()), "{summary:?}");
    }
}

#[test]
fn a_callback_is_told_why_a_fit_stops() {
    struct Log(Vec<String>);
    impl Callback for Log {
        fn decision(&mut self, decision: &Decision) {
            self.0.push(decision.to_string());
        }
    }
    let text = "fields = 'y'\nequations = 'y_t = -y'\nconditions = 'y = 1 at t = 0'\ndomain.t = [0, 1]";
    let mut log = Log(Vec::new());
    jetpde::solve_with(parse(text, "").unwrap(), &by_networks(1e-4), &mut [&mut log]).unwrap();
    assert!(log.0.iter().any(|line| line.contains("stop (converged): the estimated error is within")), "{:#?}", log.0);
    assert!(log.0.iter().any(|line| line.contains("solve again with the stepper")), "{:#?}", log.0);
}
