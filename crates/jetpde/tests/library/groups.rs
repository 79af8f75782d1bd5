//! One file as many experiments.

use jetpde::{DataFile, Model, Options, Problem};

use crate::support::parse;
use crate::{normal, solve, table};

const DOSED: &str = "fields = 'y'\nequations = 'y_t = r - k*y'\nconditions = 'y = dose at t = 0'\ndomain.t = [0, 5]
    unknowns = { k = 1, r = { start = 1, each = true } }\nreport = { half = 'log(2)/k', level = 'r/k' }
    data = [{ file = 'data.csv', by = 'id', define = { dose = 'D' } }]";

/// The subject s has the dose 10 + s, and settles at 2 + s/10. The rows are in order of time.
fn subjects(count: usize) -> String {
    table("id,D,t,y", 10 * count, 0, |row, random| {
        let (id, t) = ((count - row % count) as f64, (row / count) as f64 / 2.0);
        let (dose, level) = (10.0 + id, 2.0 + id / 10.0);
        vec![id, dose, t, level + (dose - level) * (-0.5 * t).exp() + 0.01 * normal(random)]
    })
}

#[test]
fn each_group_has_its_constants_its_unknowns_and_its_forecast() {
    let model = solve(DOSED, &subjects(30), 1e-4);
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    let summary = &model.summary;
    assert!(summary.trusted && summary.unknowns.len() == 31 && summary.report.len() == 31, "{summary:?}");
    assert!(summary.data[6].group.as_deref() == Some("7") && summary.data[6].sigma == summary.data[0].sigma);
    let covered = |id: &usize| {
        let [low, high] = summary.report[&format!("level[{id}]")].interval.unwrap().map(Option::unwrap);
        (low..high).contains(&(2.0 + *id as f64 / 10.0)) && high - low < 0.03
    };
    assert!((1..=30).filter(covered).count() >= 26 && (summary.unknowns["k"].value - 0.5).abs() < 1e-3);
    let forecast =
        model.forecast_experiment(6, None, Some(vec![vec![0.0, 50.0]]), &Options::default(), &mut |_| true).unwrap();
    assert!((forecast.fields[0][0] - 17.0).abs() < 1e-9 && (forecast.fields[0][1] - 2.7).abs() < 0.03);
}

#[test]
fn steps_do_not_grow_with_the_groups() {
    let [few, many] = [20, 200].map(|count| solve(DOSED, &subjects(count), 1e-4).summary);
    assert!(many.trusted && many.work.steps <= 3 * few.work.steps, "{:?} {:?}", few.work, many.work);
}

#[test]
fn the_builder_splits_by_a_column() {
    let columns = [
        ("run", vec![1.0, 1.0, 2.0, 2.0, 3.0]),
        ("c", vec![5.0, 5.0, 7.0, 7.0, 0.0]),
        ("t", vec![1.0, 2.0, 1.0, 2.0, 1.0]),
    ];
    let file = DataFile::from_columns("log", columns.into_iter().chain([("y", vec![6.0, 7.0, 10.0, 13.0, 0.5])]));
    let problem =
        Problem::builder().field("y").range("t", 0.0, 2.0).equation("y_t = k").condition("y = start at t = 0");
    let problem =
        problem.each("k", 0.5).data(file).by("run").constant("start", "c").filter("run < 3").sigma(0.1).noise("normal");
    let model =
        jetpde::solve(problem.report("double", "2*k").build().unwrap(), &Options::default(), &mut |_| true).unwrap();
    assert!(model.summary.unknowns.len() == 2 && (model.summary.report["double[2]"].value - 6.0).abs() < 1e-3);
}

#[test]
fn mistakes_in_groups_are_named() {
    let rows = "id,D,t,y\nann,1,0,1\nann,1,1,2\nbo,2,0,1\nbo,,1,1\n";
    assert_eq!(parse(DOSED, rows).unwrap().numbers[2].name, "r[bo]");
    for (text, data, cause) in [
        (DOSED.into(), rows.replace("bo,,", "bo,3,"), "`D` is no constant for 'bo': it holds both 2 and 3"),
        (DOSED.into(), rows.replace("bo,2,", "bo,,"), "`D` has no value for 'bo'"),
        (DOSED.into(), rows.replace("bo,,", ",2,"), "row 4 of data.csv has no `id`"),
        (DOSED.replace("by =", "where = 't > 7', by ="), rows.into(), "`where` holds for none"),
        (DOSED.replace("'id'", "'name'"), rows.into(), "name"),
        (DOSED.replace("'D'", "'id'"), rows.into(), "holds text"),
    ] {
        let message = parse(&text, &data).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
