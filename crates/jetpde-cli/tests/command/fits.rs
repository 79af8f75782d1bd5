//! Intervals, experiments and the choice between models.

use crate::{Desk, assert_near};

const FIT: &str = "fields = 'c'\nequations = 'c_t = -k*c'\ndomain.t = [0, 4]\nunknowns.k = { start = 1, each = true }
    data = [{ file = 'wells.csv', by = 'well', noise = 'lognormal' }]";

fn fitted() -> Desk {
    let desk = Desk::new();
    let row = |k: i32| {
        let (t, (well, rate)) = (f64::from(k / 2) / 4.0, [("<east>", 0.5), ("west", 1.0)][k as usize % 2]);
        format!("{well},{t},{}\n", 8.0 * (-rate * t + 0.03 * f64::from(k * k).sin()).exp())
    };
    desk.write("wells.csv", &("well,t (h),c (mg/L)\n".to_owned() + &(0..32).map(row).collect::<String>()));
    desk.write("fit.toml", FIT);
    assert!(desk.run("solve fit.toml -o own", 0).out.contains("k[west] = "));
    desk
}

fn last_row(table: &str) -> Vec<f64> {
    table.lines().last().unwrap().split(',').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn any_experiment_has_bands_in_predictions_forecasts_and_the_report() {
    let desk = fitted();
    let table = desk.run("predict own/model.jetpde --grid t=3 --experiment 2 --expr c_t --interval", 0).out;
    assert!(table.starts_with("t,c,c_t,c_low,c_high,c_t_low,c_t_high\n"), "{table}");
    desk.run("simulate own/model.jetpde --grid t=3 --experiment 2 --interval -o on", 0);
    let (predicted, forecast) = (last_row(&table), last_row(&desk.read("on/solution.csv")));
    assert!((predicted[3]..predicted[4]).contains(&(8.0 * (-3f64).exp())), "{table}");
    assert_near(forecast[3], predicted[4], 1e-3);
    let report = desk.read("own/report.html");
    for text in [
        "<title>Fit of c to wells.csv",
        "c (mg/L)",
        "t (h)",
        "log(measured/fit)",
        "fill-opacity",
        "experiment &lt;east&gt;",
    ] {
        assert!(report.contains(text), "{text}");
    }
    desk.refuses("simulate own/model.jetpde --experiment 3 -o on", "no experiment 3");
    desk.refuses("simulate fit.toml --interval -o on", "fitted model");
    Desk::solved().refuses("predict run/model.jetpde --grid 3 --interval", "fitted to no data");
}

#[test]
fn compare_ranks_folders_and_models() {
    let desk = fitted();
    desk.write("one.toml", &FIT.replace(", each = true", ""));
    desk.run("solve one.toml -o one", 0);
    let ranked: serde_json::Value =
        serde_json::from_str(&desk.run("compare one own/model.jetpde --json", 0).out).unwrap();
    assert!(ranked[0]["model"] == "own/model.jetpde" && ranked[1]["weight"].as_f64().unwrap() < 1e-6, "{ranked}");
    assert!(desk.run("compare one own", 0).out.lines().last().unwrap().contains("not adequate"));
    desk.run("solve fit.toml --set data.sample=12 -o few", 0);
    desk.refuses("compare own few", "different data");
}
