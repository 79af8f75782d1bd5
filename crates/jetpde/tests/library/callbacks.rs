//! Fits that are watched, steered, and started from earlier models.

use std::path::Path;
use std::sync::Arc;

use jetpde::callback::{Callback, EarlyStop, Review};
use jetpde::problem::Source;
use jetpde::{Method, Model, Options, Problem, Stop};
use rand::RngExt;

use crate::{by_networks, normal, table};

/// Long enough for several windows.
const SWING: &str = "equations = ['y_t = cos(t)*y']\nconditions = ['y = 1 at t = 0']\ndomain.t = [0, 60]\n\
    reference.y = 'exp(sin(t))'\n";
const EXPERT: &str = "network.hidden = [8, 8]\ntraining.stages = [{ optimiser = 'lm', steps = 40 }]\n";

struct Reviewer<F>(F);

impl<F: FnMut(&mut Review) + Send> Callback for Reviewer<F> {
    fn review(&mut self, review: &mut Review) {
        self.0(review)
    }
}

fn problem(text: &str, folder: &Path) -> Problem {
    Problem::parse(Source { name: "test.toml".into(), text: format!("fields = ['y']\n{text}") }, folder, 0).unwrap()
}

fn from(model: &Model, tolerance: f64) -> Options {
    Options { start: Some(Arc::new(model.clone())), ..by_networks(tolerance) }
}

fn solved(text: &str, folder: &Path, options: &Options, review: impl FnMut(&mut Review) + Send) -> Model {
    jetpde::solve_with(problem(text, folder), options, &mut [&mut Reviewer(review)]).unwrap()
}

fn at(model: &Model, t: f64, expression: &str) -> f64 {
    model.predict(0, &[vec![t]], &[expression]).unwrap().expressions[0][0]
}

/// A folder with the values of each function on [0, 2], under its name.
fn data(files: &[(&str, &dyn Fn(f64) -> f64)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, y) in files {
        let rows: String = (0..=40).map(|k| f64::from(k) / 20.0).map(|t| format!("{t},{}\n", y(t))).collect();
        std::fs::write(folder.path().join(name), format!("t,y\n{rows}")).unwrap();
    }
    folder
}

#[test]
fn the_history_is_saved_and_the_same_on_any_threads() {
    let folder = data(&[("y.csv", &|t| (-1.5 * t).exp())]);
    let text = "equations = ['y_t = -k*y']\ndomain.t = [0, 2]\nunknowns.k = 1\ndata = [{ file = 'y.csv' }]";
    let steer = |review: &mut Review| review.set_weight("equations", 1.0 + review.history().len() as f64).unwrap();
    let [one, three] =
        [1, 3].map(|n| solved(text, folder.path(), &Options { threads: Some(n), ..by_networks(1e-5) }, steer));
    assert_eq!(one.history, three.history);
    let (first, last) = (&one.history[0], one.history.last().unwrap());
    assert!(first.steps < last.steps && last.residuals["y_t = -k*y"] < first.residuals["y_t = -k*y"]);
    assert!((last.unknowns[0] - 1.5).abs() < 1e-3 && last.misfit.unwrap() < 1e-3);
    one.save(&folder.path().join("model")).unwrap();
    assert_eq!(Model::load(&folder.path().join("model")).unwrap().history, one.history);
}

#[test]
fn an_early_stop_keeps_a_whole_result() {
    let mut impatient = EarlyStop::new(10, 1e-9);
    let model = jetpde::solve_with(problem(SWING, "".as_ref()), &by_networks(1e-14), &mut [&mut impatient]).unwrap();
    assert_eq!(model.summary.stop, Stop::Interrupted);
    assert!(model.summary.errors["y"] < 0.05);
}

#[test]
fn weights_move_the_fit_to_the_weighted_mean() {
    // The minimum of 3(y - 1)² + (y - 5)² is at y = 2.
    let text = format!("equations = ['y = 1 + t', 'y = 5 + t']\ndomain.t = [0, 1]\n{EXPERT}");
    let model = solved(&text, "".as_ref(), &Options::default(), |review| review.set_weight("y=1+t", 3.0).unwrap());
    assert!((at(&model, 0.5, "y - t") - 2.0).abs() < 0.02);

    // The same between two data sets, in an automatic fit.
    let folder = data(&[("a.csv", &|t| 1.0 + t), ("b.csv", &|t| 1.04 + t)]);
    let text = "equations = ['y_t = 1']\ndomain.t = [0, 2]\n\
        data = [{ file = 'a.csv', sigma = 0.02 }, { file = 'b.csv', sigma = 0.02 }]";
    let model = solved(text, folder.path(), &Options::default(), |review| review.set_weight("a.csv", 3.0).unwrap());
    assert!((at(&model, 0.5, "y - t") - 1.01).abs() < 1e-3);
}

#[test]
fn added_points_are_fitted_and_stay() {
    // Nothing else finds a spike that is as thin as rounding.
    let text = "equations = ['y = t + exp(-(1e14*(t - 0.3))^2)']\ndomain.t = [0, 1]\n";
    for settings in ["", EXPERT] {
        let [plain, steered] = [Vec::new(), vec![0.3, 7.0]].map(|points| {
            let mut latest = 0.0;
            solved(&format!("{text}{settings}"), "".as_ref(), &by_networks(1e-14), |review| {
                review.add_points(0, std::slice::from_ref(&points)).unwrap();
                latest = review.record().residuals.values().sum();
                if review.record().steps > 150 {
                    review.stop();
                }
            });
            latest
        });
        assert!(plain < 1e-4 && steered > 1e-3, "{plain} {steered}");
    }
}

#[test]
fn bad_steering_is_refused() {
    let mut refusals = Vec::new();
    solved(SWING, "".as_ref(), &by_networks(0.1), |review| {
        let results = [
            review.set_weight("y = 2 at t = 0", 1.0),
            review.set_weight("data", 1.0),
            review.set_weight("equations", -1.0),
            review.set_weight("equations", f64::NAN),
            review.add_points(1, &[vec![0.0]]),
            review.add_points(0, &[]),
        ];
        refusals = results.map(|result| result.is_err()).into();
        review.stop();
    });
    assert_eq!(refusals, [true; 6]);
}

#[test]
fn a_march_carries_on_from_its_first_pass_or_its_end_or_another_problem() {
    let (mut early, none) = (None, Path::new(""));
    let whole = solved(SWING, none, &by_networks(1e-3), |review| early = early.take().or_else(|| review.model()));
    let early = early.unwrap();
    assert!(!early.summary.trusted && (at(&early, 55.0, "y") - 55f64.sin().exp()).abs() > 0.05);
    assert!(solved(SWING, none, &from(&early, 1e-3), |_| ()).summary.errors["y"] < 1e-2);

    let again = solved(SWING, none, &from(&whole, 1e-2), |_| ()).summary;
    assert!(again.errors["y"] < 1e-2 && 4 * again.work.steps < whole.summary.work.steps);
    assert!(solved(SWING, none, &from(&whole, 1e-7), |_| ()).summary.errors["y"] < 1e-5);
    let changed = SWING.replace("cos(t)", "1.2*cos(t)").replace("sin(t)", "1.2*sin(t)");
    assert!(solved(&changed, none, &from(&whole, 1e-3), |_| ()).summary.errors["y"] < 1e-2);
}

#[test]
fn numbers_and_laws_are_carried_over_by_name() {
    let folder = data(&[("y.csv", &|t| 100.0 / (1.0 + t))]);
    let text = "equations = ['y_t = f(y)']\nconditions = ['y = a at t = 0']\ndomain.t = [0, 2]\n\
        data = [{ file = 'y.csv' }]\nunknowns = { a = 50, f = 'network' }\n";
    for settings in ["", EXPERT] {
        let text = format!("{text}{settings}");
        let first = solved(&text, folder.path(), &by_networks(1e-3), |_| ());
        // With no step taken, all is as the first fit left it.
        let changed = text
            .replace("{ a = 50", "{ b = 7, a = 50")
            .replace("'y = a at t = 0'", "'y = a at t = 0', 'y = b at t = 1'");
        let second = jetpde::solve(problem(&changed, folder.path()), &from(&first, 1e-3), &mut |_| false).unwrap();
        for expression in ["y", "a", "f(60)"] {
            assert!((at(&second, 1.0, expression) / at(&first, 1.0, expression) - 1.0).abs() < 1e-9, "{expression}");
        }
        let third = solved(&changed, folder.path(), &from(&first, 1e-3), |_| ());
        assert!((at(&third, 1.0, "b") - 50.0).abs() < 0.5 && (at(&third, 1.0, "f(60)") + 36.0).abs() < 1.0);
    }
}

#[test]
fn the_standard_error_of_an_unfinished_fit_covers_the_way_still_to_go() {
    // Noise in y_xxx first pulls k towards 0, and lets go only as the equation gains weight.
    let folder = tempfile::tempdir().unwrap();
    let rows = table("t,x,y", 4000, 0, |_, random| {
        let [t, x]: [f64; 2] = [random.random(), random.random_range(0.0..6.0)];
        vec![
            t,
            x,
            (x + t).sin() + 0.2 * (2.0 * x + 8.0 * t).sin() + 0.1 * (3.0 * x + 27.0 * t).sin() + 0.2 * normal(random),
        ]
    });
    std::fs::write(folder.path().join("y.csv"), rows).unwrap();
    let text = "equations = ['y_t + k*y_xxx = 0']\ndomain = { t = [0, 1], x = [0, 6] }\ndata = [{ file = 'y.csv' }]\n\
        unknowns.k = 0.1";
    let after = |mut reviews: usize| {
        let stop = |review: &mut Review| {
            reviews -= 1;
            if reviews == 0 {
                review.stop();
            }
        };
        let found = solved(text, folder.path(), &by_networks(1e-4), stop).summary.unknowns.remove("k").unwrap();
        (found.value, found.stderr.unwrap())
    };
    let ((early, wide), (last, narrow)) = (after(1), after(usize::MAX));
    assert!((last - 1.0).abs() < 3.0 * narrow && narrow < 0.025, "{last} ± {narrow}");
    assert!(wide > (early - last).hypot(narrow), "{early} ± {wide} on the way to {last} ± {narrow}");
}

#[test]
fn steering_turns_to_networks_and_watching_does_not() {
    let text = "equations = ['y_t = -y']\nconditions = ['y = 1 at t = 0']\ndomain.t = [0, 2]\nreference.y = 'exp(-t)'";
    let (options, mut seen) = (crate::to(1e-4), None);
    let watched = solved(text, "".as_ref(), &options, |review| seen = review.model());
    assert!(watched.summary.method == Method::Step && (at(&seen.unwrap(), 1.0, "y") - (-1f64).exp()).abs() < 1e-3);
    let steered = solved(text, "".as_ref(), &options, |review| review.set_weight("equations", 2.0).unwrap()).summary;
    assert!(steered.method == Method::Network && steered.errors["y"] < 1e-3, "{steered:?}");
}
