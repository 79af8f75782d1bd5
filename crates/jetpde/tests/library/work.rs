//! The speed of networks, by the counts that decide it. Each limit is about a third above what the fit takes, as rounding differs between machines.

use jetpde::summary::Work;
use jetpde::{Model, Options};
use rand::RngExt;

use crate::{attempt, by_networks, normal, table, to};

fn solve(text: &str, tolerance: f64) -> Model {
    attempt(text, "", &by_networks(tolerance)).unwrap()
}

#[track_caller]
fn assert_within(model: &Model, steps: usize, factorisations: usize, weights: usize) {
    let Work { steps: taken, factorisations: made, weights: used, .. } = model.summary.work;
    assert!(model.summary.trusted, "{:?}", model.summary);
    assert!(taken <= steps && made <= factorisations && used <= weights, "{:?}", model.summary.work);
}

#[test]
fn a_clear_leader_ends_the_race_for_a_wave() {
    let text =
        "fields = 'u'\nequations = 'laplace(u) + k^2*u = -k^2*sin(k*x)*sin(k*y)'\nconditions = 'u = 0 on boundary'
                domain = { x = [0, 1], y = [0, 1] }\ndefine.k = '4*pi'\nreference.u = 'sin(k*x)*sin(k*y)'";
    let model = solve(text, 3e-3);
    assert_within(&model, 70, 115, 460);
    assert!(model.summary.errors["u"] < 3e-3);
}

#[test]
fn a_front_takes_one_small_network() {
    let text = "fields = 'u'\nequations = 'u_t + u*u_x = 0.01/pi*u_xx'\ndomain = { t = [0, 1], x = [-1, 1] }
                conditions = ['u = -sin(pi*x) at t = 0', 'u = 0 on boundary']";
    let model = solve(text, 1e-3);
    assert_within(&model, 175, 245, 450);
    // The steepest slope, from Basdevant et al. (1986).
    let slope = model.predict(0, &[vec![0.5105], vec![0.0]], &["u_x"]).unwrap().expressions[0][0];
    assert!((slope / -152.005 - 1.0).abs() < 1e-2, "{slope}");
}

#[test]
fn steps_grow_no_faster_than_the_time_range() {
    let [short, long] = [300, 3000].map(|end| {
        let text = "fields = 'y'\nequations = 'y_tt = -y'\nconditions = ['y = 1 at t = 0', 'y_t = 0 at t = 0']";
        solve(&format!("{text}\ndomain.t = [0, {end}]\nreference.y = 'cos(t)'"), 1e-4)
    });
    assert_within(&short, 930, 1330, 1300);
    let Work { steps, factorisations, weights, .. } = short.summary.work;
    assert_within(&long, 12 * steps, 12 * factorisations, 12 * weights);
}

#[test]
fn a_string_learns_its_frequency_once() {
    let text = "fields = 'u'\nequations = 'u_tt = u_xx'\ndomain = { t = [0, 40], x = [0, 1] }
                conditions = ['u = sin(pi*x) at t = 0', 'u_t = 0 at t = 0', 'u = 0 on boundary']
                reference.u = 'sin(pi*x)*cos(pi*t)'";
    let model = solve(text, 1e-3);
    assert_within(&model, 550, 730, 5400);
    assert!(model.summary.errors["u"] < 3e-3);
}

#[test]
fn every_row_of_a_long_data_set_counts_on_any_number_of_threads() {
    const ROWS: usize = 20_000;
    let data = table("t,y", ROWS, 0, |_, random| {
        let t: f64 = random.random_range(0.0..2.0);
        vec![t, (-1.5 * t).exp() + 0.05 * normal(random)]
    });
    let text = "fields = 'y'\nequations = 'y_t = -k*y'\nconditions = 'y = 1 at t = 0'\ndomain.t = [0, 2]
                unknowns.k = 1\ndata = [{ file = 'data.csv' }]";
    let [one, two] = [1, 2].map(|count| attempt(text, &data, &Options { threads: Some(count), ..to(1e-4) }).unwrap());
    assert_within(&one, 190, 300, 145);
    let found = &one.summary.unknowns["k"];
    assert_eq!(found.value, two.summary.unknowns["k"].value);

    // Gauss-Newton on the closed form gives the best k for these very rows.
    let row = |line: &str| line.split_once(',').map(|(t, y)| [t, y].map(|cell| cell.parse::<f64>().unwrap())).unwrap();
    let rows: Vec<[f64; 2]> = data.lines().skip(1).map(row).collect();
    let curvature = |k: f64| rows.iter().map(|[t, _]| (t * (-k * t).exp()).powi(2)).sum::<f64>();
    let slope = |k: f64| rows.iter().map(|[t, y]| t * (-k * t).exp() * (y - (-k * t).exp())).sum::<f64>();
    let best = (0..5).fold(1.5, |k, _| k - slope(k) / curvature(k));
    let stderr = 0.05 / curvature(best).sqrt();
    assert!((found.value - best).abs() < 0.3 * stderr, "{found:?} is not {best} ± {stderr}");
    assert!((found.stderr.unwrap() / stderr - 1.0).abs() < 0.15, "{found:?} is not {best} ± {stderr}");
}
