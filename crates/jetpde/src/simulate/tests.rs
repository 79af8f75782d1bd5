//! Learned laws and forecasts, with laws and fields whose weights are set so that they have closed forms.

use std::f64::consts::PI;
use std::sync::Arc;

use jetpde_expr::{Expr, Var};
use jetpde_net::{Activation, Network};

use super::*;
use crate::function::formula::Formula;
use crate::function::law::Law;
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
        prior: Vec::new(),
        doubts: Vec::new(),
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
    let model = Model {
        problem,
        summary: Summary::new(Stop::Converged, 0.0, 0.0),
        history: Vec::new(),
        uncertainty: None,
        solution,
    };
    let at = vec![vec![0.5, 4.0], vec![1.0, 2.0]];
    let forecast = |until| model.forecast(until, Some(at.clone()), &Options::default(), &mut |_| true);

    let u = &forecast(None).unwrap().fields[0];
    assert!((u[0] - (-0.5f64).sin()).abs() < 1e-8 && (u[1] - (-10f64).sin()).abs() < 1e-8, "{u:?}");
    assert_eq!(forecast(Some(2.0)).unwrap().outside, 1);
    assert!(forecast(Some(-1.0)).unwrap_err().to_string().contains("a time after the start"));
}

/// Steps u_t = N(x, u_x, u_xx), where N is a formula that a fit found.
fn with_formula(law: impl Fn([Expr; 3]) -> Expr, rest: &str) -> Summary {
    let terms = vec![law([0, 1, 2].map(|k| Expr::var(Var::Argument(k))))];
    let formula = Arc::new(Formula {
        arguments: ["x", "u_x", "u_xx"].map(String::from).into(),
        terms,
        coefficients: vec![1.0],
        doubts: Vec::new(),
    });
    let text = format!("{rest}\nequations = ['u_t = N(x, u_x, u_xx)']\nfunctions = {{ N = {{ model = 'law' }} }}");
    let known = |_: &str| Some(FunctionKind::Found(formula.clone()));
    let problem = Problem::restore(Source { name: "problem.toml".into(), text }, &known).unwrap();
    simulate(&problem, None, &Options { tolerance: Some(1e-6), ..Options::default() }, &mut |_| true).unwrap().summary
}

#[test]
fn a_formula_is_remarked_on_only_where_it_is_ill_posed() {
    let periodic = format!("{HEAD}conditions = ['u = sin(x) at t = 0']\nreference = {{ u = 'exp(0.1*t)*sin(x)' }}");
    assert!(with_formula(|[_, _, u_xx]| u_xx * 0.1, &periodic).warnings.is_empty());
    let summary = with_formula(|[_, _, u_xx]| u_xx * -0.1, &periodic);
    assert!(summary.errors["u"] < 1e-6 && summary.warnings[0].contains("ill-posed as written"), "{summary:?}");

    let bounded = "fields = ['u']\ndomain = { t = [0, 3], x = [0, 1] }\nreference = { u = 'sin(x - t)' }\n\
                   conditions = ['u = sin(x) at t = 0', 'u = sin(x - t) on boundary']";
    let summary = with_formula(|[x, u_x, u_xx]| u_xx * (x - 0.5) * 0.004 - u_x, bounded);
    assert!(summary.trusted && summary.errors["u"] < 2e-3, "{summary:?}");
    assert!(summary.warnings[0].contains("ill-posed as written"), "{summary:?}");
}

#[test]
fn a_forecast_fills_missing_sides_from_the_fitted_field() {
    let forecast = |conditions: &str, at: [f64; 2]| {
        let text = format!(
            "fields = ['u']\nequations = ['u_t = u_xx']\nconditions = [{conditions}]\ndomain = {{ t = [0, 1], x = [0, 1] }}"
        );
        let problem = Problem::parse(Source { name: "problem.toml".into(), text }, ".".as_ref(), 0).unwrap();
        // sin(t + x), in the coordinates 2t - 1 and 2x - 1 of the patch.
        let patch = Patch {
            experiment: 0,
            region: Region::new(problem.experiments[0].bounds.clone()),
            features: vec![Feature::Wave { k: vec![0.5, 0.5], phase: 1.0 }],
            network: affine(1),
            offsets: vec![0.0],
            sizes: vec![1.0],
            weights: vec![1.0, 0.0],
        };
        let solution = Solution { patches: vec![patch], ..Solution::start(&problem) };
        let model = Model {
            problem,
            summary: Summary::new(Stop::Converged, 0.0, 0.0),
            history: Vec::new(),
            uncertainty: None,
            solution,
        };
        let options = Options { tolerance: Some(1e-5), ..Options::default() };
        let forecast = model.forecast(None, Some(at.map(|x| vec![x]).into()), &options, &mut |_| true).unwrap();
        (forecast.fields[0][0], forecast.summary.warnings.concat())
    };
    let (u, warning) = forecast("", [0.5, 1.0]);
    assert!(
        (u - 1.5f64.sin()).abs() < 1e-6 && warning.contains("x = 0, x = 1") && !warning.contains("held"),
        "{warning}"
    );
    // The steady state is the line between the sides.
    let (u, warning) = forecast("'u = 0 at x = 0'", [5.0, 0.5]);
    assert!(
        (u - 0.5 * 2f64.sin()).abs() < 1e-6 && warning.contains("at x = 1,") && warning.contains("held"),
        "{warning}"
    );
    let (u, warning) = forecast("'u = x*sin(1) on boundary'", [5.0, 0.5]);
    assert!((u - 0.5 * 1f64.sin()).abs() < 1e-6 && warning.is_empty(), "{warning}");
}
