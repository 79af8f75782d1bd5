//! Learned laws and forecasts, with laws and fields whose weights are set so that they have closed forms.

use std::f64::consts::PI;
use std::sync::Arc;

use jetpde_net::{Activation, Network};

use super::*;
use crate::law::Law;
use crate::problem::{FunctionKind, Source};
use crate::solution::{Feature, Patch, Region};
use crate::summary::Stop;

const HEAD: &str = "fields = ['u']\ndomain = { t = [0, 1], x = [0, '2*pi'], periodic = ['x'] }\n";

fn affine(inputs: usize) -> Network {
    Network { inputs, hidden: Vec::new(), outputs: 1, activation: Activation::Tanh, residual: false }
}

/// Steps u_t = a·u_xx + b·u_xxxx as a learned law that has seen arguments of size 2.
fn with_law([a, b]: [f64; 2], start: &str) -> Summary {
    let law = Arc::new(Law {
        arguments: vec!["u_xx".into(), "u_xxxx".into()],
        seen: vec![[-2.0, 2.0]; 2],
        centres: vec![0.0; 2],
        widths: vec![1.0; 2],
        offset: 0.0,
        size: 1.0,
        min: None,
        max: None,
        monomials: Vec::new(),
        network: affine(2),
        weights: vec![a, b, 0.0],
    });
    let text = format!(
        "{HEAD}equations = ['u_t = N(u_xx, u_xxxx)']\nconditions = ['u = {start} at t = 0']\n\
         functions = {{ N = {{ model = 'law' }} }}\nreference = {{ u = 'exp({}*t)*sin(x)' }}",
        b - a
    );
    let known = |_: &str| Some(FunctionKind::Learned(law.clone()));
    let problem = Problem::restore(Source { name: "problem.toml".into(), text }, &known).unwrap();
    simulate(&problem, None, &Options::default(), &mut |_| true).unwrap().summary
}

#[test]
fn a_band_of_growing_modes_is_not_filtered() {
    let summary = with_law([-0.1, -0.003], "sin(x)");
    assert!(summary.errors["u"] < 1e-8 && summary.warnings.is_empty(), "{summary:?}");
}

#[test]
fn a_wrong_sign_at_high_wavenumbers_is_filtered() {
    let summary = with_law([0.1, 0.003], "sin(x)");
    assert!(summary.trusted && summary.errors["u"] < 1e-8, "{summary:?}");
    assert!(summary.warnings[0].contains("wavenumbers above 7 along `x` are filtered"), "{summary:?}");
}

#[test]
fn a_filter_that_removes_part_of_the_solution_is_not_trusted() {
    let summary = with_law([0.1, 0.003], "sin(x) + sin(9*x)");
    assert!(!summary.trusted && summary.doubts[0].contains("unstable at wavenumbers"), "{summary:?}");
}

#[test]
fn arguments_outside_the_fit_are_named() {
    let summary = with_law([0.1, 0.0], "0.25*cos(2*x)");
    assert_eq!(summary.warnings, ["`N` is extrapolated: `u_xxxx` spans [-4, 4] here, and [-2, 2] in its fit"]);
}

#[test]
fn a_forecast_starts_from_the_fitted_fields_and_uses_the_fitted_numbers() {
    let text = format!("{HEAD}equations = ['u_tt = c^2*u_xx']\nunknowns = {{ c = 1.0 }}");
    let problem = Problem::parse(Source { name: "problem.toml".into(), text }, ".".as_ref(), 0).unwrap();
    // sin(x - 3t), in the coordinates 2t - 1 and x/π - 1 of the patch.
    let patch = Patch {
        experiment: 0,
        region: Region::new(problem.experiments[0].bounds.clone()),
        features: vec![Feature::Wave { k: vec![-1.5, PI], phase: PI - 1.5 }],
        network: affine(1),
        offsets: vec![0.0],
        sizes: vec![1.0],
        weights: vec![1.0, 0.0],
    };
    let solution = Solution { patches: vec![patch], numbers: vec![3.0], ..Solution::start(&problem) };
    let model = Model { problem, summary: Summary::new(Stop::Converged, 0.0, 0.0), history: Vec::new(), solution };
    let at = vec![vec![0.5, 4.0], vec![1.0, 2.0]];
    let forecast = |until| model.forecast(until, Some(at.clone()), &Options::default(), &mut |_| true);

    let u = &forecast(None).unwrap().fields[0];
    assert!((u[0] - (-0.5f64).sin()).abs() < 1e-8 && (u[1] - (-10f64).sin()).abs() < 1e-8, "{u:?}");
    assert_eq!(forecast(Some(2.0)).unwrap().outside, 1);
    assert!(forecast(Some(-1.0)).unwrap_err().to_string().contains("a time after the start"));
}
