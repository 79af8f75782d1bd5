//! Fits through real solutions, against regressions whose answers are closed forms.

use std::f64::consts::PI;

use jetpde::{Method, Model, Options, compare};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::support::{attempt, parse};
use crate::{by_networks, normal, solve, table};

/// In y over t, with these keys beside the file's.
fn ode(equation: &str, start: &str, end: f64, unknowns: &str, keys: &str) -> String {
    format!(
        "fields = 'y'\nequations = '{equation}'\nconditions = [{start}]\ndomain.t = [0, {end}]\nunknowns = {{ {unknowns} }}
         data = [{{ file = 'data.csv', {keys} }}]\n"
    )
}

/// y = k·t, whose fit is a regression through the origin.
fn line(unknowns: &str, keys: &str) -> String {
    ode("y_t = k", "'y = 0 at t = 0'", 20.0, unknowns, keys)
}

/// At t = 1, 2, ..., 20.
fn series(seed: u64, value: impl Fn(f64, &mut ChaCha8Rng) -> f64) -> String {
    table("t,y", 20, seed, |row, random| vec![row as f64 + 1.0, value(row as f64 + 1.0, random)])
}

fn rows(data: &str) -> Vec<[f64; 2]> {
    let row = |line: &str| line.split_once(',').map(|(t, y)| [t.parse().unwrap(), y.parse().unwrap()]).unwrap();
    data.lines().skip(1).map(row).collect()
}

fn sum(data: &str, term: impl Fn(f64, f64) -> f64) -> f64 {
    rows(data).into_iter().map(|[t, y]| term(t, y)).sum()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() < share, "{found} is not {expected}");
}

#[track_caller]
fn trusted(text: &str, data: &str) -> Model {
    let model = solve(text, data, 1e-4);
    assert!(model.summary.trusted && model.summary.method != Method::Network, "{text}: {:?}", model.summary);
    model
}

fn ends(estimate: &jetpde::summary::Estimate) -> [f64; 2] {
    estimate.interval.unwrap().map(Option::unwrap)
}

/// Errors that alternate, and so show no pattern.
fn zigzag(t: f64, _: &mut ChaCha8Rng) -> f64 {
    2.0 * t + if t % 2.0 == 0.0 { 3.0 } else { -3.0 }
}

#[test]
fn a_regression_has_its_textbook_errors_likelihood_and_bands() {
    let data = series(0, zigzag);
    let (tt, ty) = (sum(&data, |t, _| t * t), sum(&data, |t, y| t * y));
    let (slope, squares) = (ty / tt, sum(&data, |t, y| (y - ty / tt * t).powi(2)));
    // Student's 97.5% point for 19 degrees of freedom.
    let (stderr, student) = ((squares / 19.0 / tt).sqrt(), 2.093_024);
    let model = trusted(&(line("k = 100", "") + "report = { half = 'k/2', last = 'y(t = 20)' }"), &data);
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    let (summary, k) = (&model.summary, &model.summary.unknowns["k"]);
    assert_near(k.value, slope, 1e-3);
    assert_near(k.stderr.unwrap(), stderr, 1e-3);
    assert_near(ends(k)[1] - ends(k)[0], 2.0 * student * stderr, 1e-2);
    assert_near(summary.report["half"].stderr.unwrap(), stderr / 2.0, 1e-3);
    assert_near(summary.report["last"].stderr.unwrap(), 20.0 * stderr, 1e-3);
    let (likelihood, expected) =
        (summary.likelihood.as_ref().unwrap(), -10.0 * ((2.0 * PI * squares / 20.0).ln() + 1.0));
    assert_near(likelihood.log_likelihood, expected, 1e-5);
    assert_near(likelihood.bic, 2.0 * 20f64.ln() - 2.0 * expected, 1e-5);

    let bands = model.bands(0, &[vec![5.0, 30.0]], &["y_t"], &Options::default()).unwrap();
    assert_near(bands[0][0], 5.0 * student * stderr, 1e-2);
    assert_near(bands[1][0], student * stderr, 1e-2);
    assert!(bands[0][1].is_nan());
    let forecast = model.forecast(None, Some(vec![vec![30.0]]), &Options::default(), &mut |_| true).unwrap();
    assert_near(
        model.forecast_bands(&forecast, &Options::default(), &mut |_| true).unwrap()[0][0],
        30.0 * student * stderr,
        1e-2,
    );
}

#[test]
fn an_interval_follows_the_profile_and_may_have_no_end() {
    // In 1/τ the fit is linear, so the ends for τ are the reciprocals of those for that.
    let data = series(0, |t, _| 0.01 * t + if t % 2.0 == 0.0 { 1.0 } else { -1.0 });
    let (tt, ty) = (sum(&data, |t, _| t * t), sum(&data, |t, y| t * y));
    let fit = |sigma: f64| {
        let text =
            ode("y_t = 1/tau", "'y = 0 at t = 0'", 20.0, "tau = { start = 10, min = 0 }", &format!("sigma = {sigma}"));
        solve(&text, &data, 1e-4).summary.unknowns["tau"].interval.unwrap()
    };
    let data_noise = (sum(&data, |t, y| (y - ty / tt * t).powi(2)) / 19.0).sqrt();
    let [low, high] = fit(data_noise);
    assert_near(low.unwrap(), 1.0 / (ty / tt + 1.96 * data_noise / tt.sqrt()), 0.03);
    assert_eq!(high, None);

    let data = series(0, |t, _| 0.01 * t + if t % 2.0 == 0.0 { 0.1 } else { -0.1 });
    let (slope, reach) = (sum(&data, |t, y| t * y) / tt, 1.96 * 0.15 / tt.sqrt());
    let text = ode("y_t = 1/tau", "'y = 0 at t = 0'", 20.0, "tau = 10", "sigma = 0.15") + "report.rate = '1/tau'";
    let summary = solve(&text, &data, 1e-4).summary;
    for (end, sign) in [(0, 1.0), (1, -1.0)] {
        assert_near(ends(&summary.unknowns["tau"])[end], 1.0 / (slope + sign * reach), 0.02);
        assert_near(ends(&summary.report["rate"])[end], slope - sign * reach, 0.02);
    }
}

#[test]
fn each_kind_of_noise_has_its_own_optimum_by_either_method() {
    let data = series(1, |t, random| (3.0 * t * (0.2 * normal(random)).exp()).round());
    let counted = sum(&data, |_, y| y) / sum(&data, |t, _| t);
    let geometric = (sum(&data, |t, y| (y / t).ln()) / 20.0).exp();
    let with_prior = (sum(&data, |t, y| t * y) / 64.0 + 2.0 / 0.01) / (sum(&data, |t, _| t * t) / 64.0 + 1.0 / 0.01);
    for (text, expected) in [
        (line("k = 1", "noise = 'poisson'"), counted),
        (line("k = 1", "noise = 'lognormal'"), geometric),
        (line("k = { prior = [2, 0.1] }", "sigma = 8"), with_prior),
    ] {
        let k = trusted(&text, &data).summary.unknowns["k"].clone();
        assert!((k.value - expected).abs() < 0.02 * k.stderr.unwrap(), "{text}: {k:?} {expected}");
        let by_networks = attempt(&text, &data, &by_networks(1e-4)).unwrap().summary.unknowns["k"].value;
        assert!((by_networks - expected).abs() < 2.0 * k.stderr.unwrap(), "{text}: {by_networks} {expected}");
    }
    // With σ = b·y, the ratios y/t are a normal sample of mean k and deviation b·k.
    let mean = sum(&data, |t, y| y / t) / 20.0;
    let deviation = (sum(&data, |t, y| (y / t - mean).powi(2)) / 20.0).sqrt();
    let unknowns = trusted(&line("k = 1, b = 1", "sigma = 'b*y'"), &data).summary.unknowns;
    assert_near(unknowns["k"].value, mean, 1e-3);
    assert_near(unknowns["b"].value, deviation / mean, 5e-3);
}

#[test]
fn sentinels_are_left_out_and_a_true_peak_is_not() {
    let clean = series(0, zigzag);
    let is_lost = |t: f64| (7.0..10.0).contains(&t);
    let summary =
        trusted(&line("k = 1", ""), &series(0, |t, random| if is_lost(t) { -9999.0 } else { zigzag(t, random) }))
            .summary;
    let kept = |term: fn(f64, f64) -> f64| sum(&clean, |t, y| if is_lost(t) { 0.0 } else { term(t, y) });
    assert_near(summary.unknowns["k"].value, kept(|t, y| t * y) / kept(|t, _| t * t), 1e-3);
    assert_eq!(summary.data[0].outliers, 3);

    let data = series(2, |t, random| 5e3 * (-2.0 * t).exp() + 0.1 * normal(random));
    assert_eq!(trusted(&ode("y_t = -k*y", "", 20.0, "k = 1", ""), &data).summary.data[0].outliers, 0);
}

#[test]
fn intervals_cover_under_noise_of_every_pattern() {
    const RUNS: u64 = 150;
    let text = ode("y_t = -k*y", "", 4.0, "k = 1", "");
    for (name, correlation, power, has_tails) in [
        ("normal", 0.0, 0, false),
        ("tails", 0.0, 0, true),
        ("multiplied", 0.0, 1, false),
        ("correlated", 0.7f64, 0, false),
    ] {
        let covers = |&seed: &u64| {
            let last = std::cell::Cell::new(None);
            let data = table("t,y", 80, seed, |row, random| {
                let shock = normal(random) * if has_tails && random.random_bool(0.1) { 4.0 } else { 1.0 };
                let noise = last
                    .get()
                    .map_or(shock, |last: f64| correlation * last + (1.0 - correlation.powi(2)).sqrt() * shock);
                let (t, _) = (row as f64 / 20.0, last.set(Some(noise)));
                vec![t, (-0.7 * t).exp() + 0.03 * (-0.7 * t).exp().powi(power) * noise]
            });
            let [low, high] = ends(&trusted(&text, &data).summary.unknowns["k"]);
            low < 0.7 && 0.7 < high
        };
        let share = (0..RUNS).filter(covers).count() as f64 / RUNS as f64;
        assert!((0.9..0.995).contains(&share), "{name}: {share}");
    }
}

#[test]
fn a_twin_optimum_is_listed_and_the_nearer_is_the_result() {
    let data = series(3, |t, random| 10.0 * ((-0.1 * t).exp() - (-0.8 * t).exp()) + 0.05 * normal(random));
    for (guesses, fast) in [("a = 1, b = 0.2", "a"), ("a = 0.2, b = 1", "b")] {
        let text = ode("y_tt + (a + b)*y_t + a*b*y = 0", "'y = 0 at t = 0'", 20.0, guesses, "");
        let summary = trusted(&text, &data).summary;
        assert_near(summary.unknowns[fast].value, 0.8, 0.05);
        assert_near(summary.initial_values["y_t"].value, 7.0, 0.05);
        assert_near(summary.alternatives[0].unknowns[fast], 0.1, 0.05);
        assert!(summary.alternatives.len() == 1 && summary.warnings[0].contains("fit as well"), "{summary:?}");
    }
}

#[test]
fn poor_guesses_find_a_frequency_a_sign_and_a_time() {
    let noisy = |count: usize, value: &dyn Fn(f64) -> f64| {
        table("t,y", count, 4, |row, random| {
            let t = 20.0 * row as f64 / count as f64;
            vec![t, value(t) + 0.01 * normal(random)]
        })
    };
    let stopped = |t: f64| (t - 7.3).max(0.0);
    for (equation, start, guess, data, truth) in [
        ("y_tt = -k*y", "", "k = 0.5", noisy(300, &|t| (3.0 * t).cos()), 9.0),
        ("y_t = -(y - k)", "", "k = 3", noisy(40, &|t| (-t).exp() - 2.0), -2.0),
        ("y_t = -y/k", "'y = 1 at t = 0'", "k = 0", noisy(40, &|t| (-t / 4.0).exp()), 4.0),
        ("y_t = -k*y*log(y)", "'y = 0.01 at t = 0'", "k = 0", noisy(40, &|t| 0.01f64.powf((-0.3 * t).exp())), 0.3),
        ("y_t = if(t > k, 1, 0)", "'y = 0 at t = 0'", "k = 3", noisy(40, &stopped), 7.3),
    ] {
        let k = trusted(&ode(equation, start, 20.0, guess, ""), &data).summary.unknowns["k"].clone();
        assert!(
            (k.value - truth).abs() < 4.0 * k.stderr.unwrap() && k.stderr.unwrap() < 0.02 * truth.abs(),
            "{equation}: {k:?}"
        );
    }
}

#[test]
fn steady_and_stepped_fields_on_a_disk_are_fitted_through_patches() {
    let disk = "space = ['x', 'y'], shape = 'disk([0, 0], 1)'";
    let place = |row: usize| (0.1 + 0.02 * row as f64, row as f64);
    // u = (1 - r²)/(4k) + c is linear in 1/k and c.
    let data = table("x,y,u", 40, 5, |row, random| {
        let (r, angle) = place(row);
        vec![r * angle.cos(), r * angle.sin(), (1.0 - r * r) / 2.0 + 3.0 + 0.005 * normal(random)]
    });
    let text = format!(
        "fields = 'u'\nequations = 'k*laplace(u) = -1'\nconditions = 'u = c on boundary'\ndomain = {{ {disk} }}
         unknowns = {{ k = 2, c = 0 }}\ndata = [{{ file = 'data.csv' }}]\nreport.total = 'integral(u - c)'"
    );
    let summary = trusted(&text, &data).summary;
    let shapes: Vec<f64> = (0..40).map(|row| (1.0 - place(row).0.powi(2)) / 4.0).collect();
    let values = data.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
    let centred: Vec<f64> = shapes.iter().map(|shape| shape - shapes.iter().sum::<f64>() / 40.0).collect();
    let slope =
        centred.iter().zip(values).map(|(a, b)| a * b).sum::<f64>() / centred.iter().map(|a| a * a).sum::<f64>();
    let (k, total) = (&summary.unknowns["k"], &summary.report["total"]);
    assert_near(k.value, 1.0 / slope, 3e-4);
    assert_near(total.value, PI / 8.0 * slope, 3e-4);
    assert_near(total.stderr.unwrap() / total.value, k.stderr.unwrap() / k.value, 0.3);

    let data = table("t,x,y,u", 40, 6, |row, random| {
        let ((r, angle), t) = (place(row), 0.2 + 0.2 * (row % 5) as f64);
        vec![t, r * angle.cos(), r * angle.sin(), r * r + 1.2 * t + 0.005 * normal(random)]
    });
    let text = format!(
        "fields = 'u'\nequations = 'u_t = k*laplace(u)'\nconditions = ['u = x^2 + y^2 at t = 0', 'dn(u) = 2 on boundary']
         domain = {{ t = [0, 1], {disk} }}\nunknowns.k = 1\ndata = [{{ file = 'data.csv', sigma = 0.006 }}]"
    );
    let k = trusted(&text, &data).summary.unknowns["k"].clone();
    // ∂u/∂k = 4t.
    assert_near(k.stderr.unwrap(), 0.006 / (4.0 * (8.0f64 * 2.2).sqrt()), 0.03);
    assert!((k.value - 0.3).abs() < 3.0 * k.stderr.unwrap(), "{k:?}");
}

#[test]
fn sensors_of_a_value_a_flux_and_a_rate_are_fitted_on_a_grid() {
    let data = table("t,a,b,c", 30, 0, |row, _| {
        let (t, rate) = (row as f64 / 30.0, 0.2 * PI * PI);
        let height = 3.0 * (-rate * t).exp();
        vec![t, height * (0.3 * PI).sin(), 0.2 * PI * height, -rate * height]
    });
    let text =
        "fields = 'u'\nequations = 'u_t = D*u_xx'\nconditions = ['u = A*sin(pi*x) at t = 0', 'u = 0 on boundary']
         domain = { t = [0, 1], x = [0, 1] }\nunknowns = { D = 1, A = 1 }
         data = [{ file = 'data.csv', columns = { 'u(x = 0.3)' = 'a', 'D*u_x(x = 0)' = 'b', 'u_t(x = 0.5)' = 'c' } }]";
    let [one, three] = [1, 3]
        .map(|count| attempt(text, &data, &Options { threads: Some(count), ..Options::default() }).unwrap().summary);
    assert!(one.trusted && one.adequate == Some(true), "{one:?}");
    assert_near(one.unknowns["D"].value, 0.2, 1e-6);
    assert_eq!(one.unknowns["A"].value, three.unknowns["A"].value);
}

#[test]
fn the_band_of_an_unknown_function_holds_it() {
    let data = table("t,y", 150, 7, |row, random| {
        let t = row as f64 / 149.0;
        vec![t, (5.0 * t).sin() + 0.02 * normal(random)]
    });
    let model = solve(&ode("y_t = q(t)", "'y = 0 at t = 0'", 1.0, "q = 'network'", ""), &data, 1e-4);
    let (model, t) =
        (Model::from_bytes(&model.to_bytes()).unwrap(), [(1..20).map(|k| f64::from(k) / 20.0).collect::<Vec<_>>()]);
    let found = model.predict(0, &t, &["q(t)"]).unwrap().expressions.remove(0);
    let reaches = model.bands(0, &t, &["q(t)"], &Options::default()).unwrap().remove(1);
    let missed = (0..19).filter(|&k| (found[k] - 5.0 * (5.0 * t[0][k]).cos()).abs() > reaches[k]).count();
    assert!(model.summary.trusted && missed <= 3 && reaches.iter().all(|&reach| reach < 0.4), "{found:?} {reaches:?}");
}

#[test]
fn models_of_the_same_data_are_ranked_and_no_others() {
    let data = series(8, |t, random| 2.0 * t + 0.05 * t * t + 0.3 * normal(random));
    let straight = trusted(&line("k = 1", ""), &data).summary;
    let curved = trusted(&ode("y_t = k + c*t", "'y = 0 at t = 0'", 20.0, "k = 1, c = 0", ""), &data).summary;
    let ranked = compare(&[("straight", &straight), ("curved", &curved)]).unwrap();
    assert!(ranked[0].model == "curved" && ranked[0].weight > 0.999 && !ranked[1].adequate, "{ranked:?}");
    let fewer = trusted(&line("k = 1", "where = 't < 15'"), &data).summary;
    assert!(
        compare(&[("a", &straight), ("b", &fewer)])
            .unwrap_err()
            .to_string()
            .contains("different data (20 and 14 rows)")
    );
}

#[test]
fn mistakes_in_noise_priors_and_reports_are_named() {
    for (text, cause) in [
        (line("k = 1", "noise = 'poisson'"), "is -1, which is no count, at t = 1"),
        (line("k = 1", "noise = 'lognormal'"), "no logarithm"),
        (line("k = 1", "noise = 'poison'"), "did you mean `poisson`"),
        (line("k = 1", "noise = 'poisson', sigma = 1"), "follows from its mean"),
        (line("k = { prior = [1, 0] }", ""), "positive standard deviation"),
        (line("k = 1", "") + "report.a = 'k*y'", "depends on `t`"),
    ] {
        let message = parse(&text, &series(0, zigzag)).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

/// The first attempts at a step blow up, long before the system is seen to be stiff.
#[test]
fn robertsons_rates_are_found_from_a_trace_of_the_intermediate() {
    let model = "fields = ['A', 'B', 'C']\nconditions = ['A = 1 at t = 0', 'B = 0 at t = 0', 'C = 0 at t = 0']\ndomain.t = [0, 1e4]
        equations = ['A_t = b*B*C - a*A', 'B_t = a*A - b*B*C - c*B^2', 'C_t = c*B^2']\n";
    // The values of the test set for initial value problems, which many solvers agree on.
    let data = "t,A,B\n0.4,0.98517,3.3864e-5\n4,0.90552,2.2405e-5\n40,0.71583,9.1855e-6\n400,0.45052,3.2229e-6\n4000,0.18320,8.9424e-7\n";
    let rest = "unknowns = { a = 0.01, b = 3e3, c = 1e7 }\ndata = [{ file = 'data.csv', noise = 'lognormal' }]";
    let unknowns = trusted(&format!("{model}{rest}"), data).summary.unknowns;
    for (name, rate) in [("a", 0.04), ("b", 1e4), ("c", 3e7)] {
        assert!((unknowns[name].value / rate - 1.0).abs() < 2e-3, "{name}: {:?}", unknowns[name]);
    }
}

#[test]
fn slopes_hold_where_stability_limits_the_steps() {
    let text = "fields = 'u'\nequations = 'u_t = a*u_xx + b*u_yy'\nunknowns = { a = 1, b = 1 }\ndata = [{ file = 'data.csv' }]
        conditions = ['u = (sin(x) + sin(2*x))*sin(y) at t = 0', 'u = 0 on boundary']\ndomain = { t = [0, 3], x = [0, 'pi'], y = [0, 'pi'] }";
    let data = table("t,x,y,u", 60, 0, |_, random| {
        let [t, x, y]: [f64; 3] = [(); 3].map(|()| random.random_range(0.0..3.0));
        let u = ((-0.4 * t).exp() * x.sin() + (-1.3 * t).exp() * (2.0 * x).sin()) * y.sin();
        vec![t, x, y, u + 1e-3 * normal(random)]
    });
    let summary = trusted(text, &data).summary;
    assert_near(summary.unknowns["a"].value, 0.3, 5e-3);
    assert_near(summary.unknowns["b"].value, 0.1, 5e-3);
    assert!(summary.work.steps < 200, "{:?}", summary.work);
}

#[test]
fn a_crowd_of_spikes_hides_none() {
    let data = table("t,y", 50, 0, |row, random| {
        let (t, spike) = (row as f64 / 5.0, if row % 6 == 4 { random.random_range(0.2..1.0) } else { 0.0 });
        vec![t, (-0.3 * t).exp() + 0.01 * normal(random) + spike]
    });
    let summary = trusted(&ode("y_t = -k*y", "", 10.0, "k = 1", ""), &data).summary;
    assert_eq!(summary.data[0].outliers, 8);
    assert_near(summary.unknowns["k"].value, 0.3, 0.02);
}
