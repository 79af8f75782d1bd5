//! Known equations: accuracy, the honesty of the estimate, and the verdict.

use jetpde::{Model, Options};

use crate::{attempt, by_networks, to};

/// By the method that `solve` picks, and by networks.
fn both(text: &str, tolerance: f64) -> [Model; 2] {
    [to(tolerance), by_networks(tolerance)].map(|options| attempt(text, "", &options).unwrap())
}

/// Holds a result to its reference, and to its own estimate.
fn assert_solved(models: &[Model], limit: f64) {
    for Model { summary, .. } in models {
        let error = summary.errors.values().copied().reduce(f64::max).expect("there is a reference");
        assert!(summary.trusted && error < limit && error < 30.0 * summary.estimated_error.max(1e-12), "{summary:?}");
    }
}

#[test]
fn units_do_not_matter() {
    let in_units = |length: f64, size: f64| {
        let text = format!(
            "fields = 'y'\nequations = 'y_xx = (2/L)^2*y'\nconditions = ['y = S at x = 0', 'y = S*exp(2) at x = L']
             domain.x = [0, 'L']\ndefine = {{ L = {length:e}, S = {size:e} }}\nreference.y = 'S*exp(2*x/L)'"
        );
        both(&text, 1e-7)
    };
    // Powers of two change no rounding, so the whole fit is the same, but for a first look at the size of the fields.
    let [plain, scaled] = [in_units(1.0, 1.0), in_units(2f64.powi(-30), 2f64.powi(40))];
    assert_solved(&plain, 1e-6);
    assert_solved(&scaled, 1e-6);
    for (plain, scaled) in plain.iter().zip(&scaled) {
        let [plain, scaled] = [plain.summary.work, scaled.summary.work];
        assert!(plain.weights == scaled.weights && plain.steps.abs_diff(scaled.steps) < 3 && plain.steps < 250);
    }
}

#[test]
fn threads_do_not_change_the_bits() {
    let text = "fields = 'u'\nequations = 'laplace(u) = 0'\nconditions = 'u = exp(x)*sin(y) on boundary'
                domain = { x = [0, 1], y = [0, 1] }\nreference.u = 'exp(x)*sin(y)'";
    let [one, three] =
        [1, 3].map(|threads| attempt(text, "", &Options { threads: Some(threads), ..by_networks(1e-3) }).unwrap());
    assert_solved(std::slice::from_ref(&one), 3e-3);
    let at = |model: &Model| model.predict(0, &[vec![0.3], vec![0.8]], &[]).unwrap().fields;
    assert_eq!(at(&one), at(&three));
}

#[test]
fn growth_from_a_tiny_seed_is_not_mistaken_for_rest() {
    let text = "fields = 'y'\nequations = 'y_t = y*(1 - y)'\nconditions = 'y = 1e-12 at t = 0'\ndomain.t = [0, 40]
                reference.y = '1/(1 + (1e12 - 1)*exp(-t))'";
    assert_solved(&both(text, 1e-4), 1e-3);
}

#[test]
fn a_wave_over_a_long_time_is_not_mistaken_for_rest() {
    let text = "fields = 'u'\nequations = 'u_t + u_x = 0'\nconditions = 'u = exp(sin(2*pi*x)) at t = 0'
                domain = { t = [0, 100], x = [0, 1], periodic = ['x'] }\nreference.u = 'exp(sin(2*pi*(x - t)))'";
    assert_solved(&both(text, 3e-2), 3e-2);
}

#[test]
fn a_pulse_that_travels_far_is_not_mistaken_for_a_front() {
    let text = "fields = 'u'\nequations = 'u_t + 6*u*u_x + u_xxx = 0'\nconditions = 'u = 2/cosh(x + 5)^2 + 0.5/cosh(x/2)^2 at t = 0'
                domain = { t = [0, 5], x = [-20, 20], periodic = ['x'] }";
    let model = attempt(text, "", &by_networks(1e-2)).unwrap();
    assert!(model.summary.trusted && model.summary.work.weights < 2500, "{:?}", model.summary);
    // KdV conserves the integral of u².
    let [first, last] = [0.0, 5.0].map(|t| {
        let points = [vec![t; 400], (-200..200).map(|k| f64::from(k) / 10.0).collect()];
        model.predict(0, &points, &["u^2"]).unwrap().expressions[0].iter().sum::<f64>()
    });
    assert!((last / first - 1.0).abs() < 1e-2, "{first} became {last}");
}

#[test]
fn a_source_that_is_switched_off_ends_a_window() {
    let text = "fields = 'y'\nequations = 'y_t + y = if(t < 1, 1, 0)'\nconditions = 'y = 0 at t = 0'\ndomain.t = [0, 3]
                reference.y = 'if(t < 1, 1 - exp(-t), (exp(1) - 1)*exp(-t))'";
    assert_solved(&both(text, 1e-6), 1e-5);
}

#[test]
fn flux_is_continuous_however_the_layers_are_written() {
    let rest = "fields = 'T'\nconditions = ['T = 0 at x = 0', 'T = 1 at x = 1']\ndomain.x = [0, 1]
                reference.T = 'if(x < 0.25, x, 0.25 + (x - 0.25)/3)/0.5'";
    for equations in
        ["'d(if(x < 0.25, 1, 3)*T_x, x) = 0'", "['d(T_x, x) = 0 where x < 0.25', '0 = d(3*T_x, x) where x > 0.25']"]
    {
        assert_solved(&both(&format!("equations = {equations}\n{rest}"), 1e-6), 1e-5);
    }
}

#[test]
fn a_guess_picks_an_overtone() {
    let text =
        "fields = 'y'\nequations = '-y_xx = lambda*y/x^2'\nconditions = ['y = 0 on boundary', 'integral(y^2/x^2) = 1']
                domain.x = [1, 'exp(1)']\nunknowns.lambda = 30\nguess.y = '2*sin(2*pi*(x - 1)/(exp(1) - 1))'";
    for seed in 0..5 {
        let found = attempt(text, "", &Options { seed, ..to(1e-4) }).unwrap().summary.unknowns["lambda"].value;
        assert!((found - 4.0 * std::f64::consts::PI.powi(2) - 0.25).abs() < 1e-2, "seed {seed}: {found}");
    }
}

#[test]
fn ill_posed_problems_are_not_trusted() {
    for (equation, conditions, domain, reason) in [
        ("u_tt = -u", "['u = 1 at t = 0', 'u = -1 at t = pi']", "t = [0, 'pi']", "not unique"),
        ("u_t = 1 + u^2", "'u = 0 at t = 0'", "t = [0, 2]", "at t = 1.57"),
        ("u_x = 1", "['u = 0 at x = 0', 'u = 0 at x = 1']", "x = [0, 1]", "hardest to satisfy"),
    ] {
        let text = format!("fields = 'u'\nequations = '{equation}'\nconditions = {conditions}\ndomain.{domain}");
        for Model { summary, .. } in both(&text, 1e-4) {
            assert!(!summary.trusted && summary.doubts.join(" ").contains(reason), "{equation}: {summary:?}");
        }
    }
}
