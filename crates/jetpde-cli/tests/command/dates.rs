//! Files with dates and labels, from the data to the files that are written.

use crate::{Desk, assert_near};

/// u = exp(-hours/20), from noon on the last day of March, with a blank after each sample.
fn logger(desk: &Desk) {
    let row = |hour: usize| {
        let (day, clock) = (["31.03", "01.04", "02.04"][(12 + hour) / 24], (12 + hour) % 24);
        format!("{day}.2021;{clock}:00;sample;{}\n{day}.2021;{clock}:00;blank;0\n", (-(hour as f64) / 20.0).exp())
            .replace("0.9", "0,9")
            .replace(";0.", ";0,")
    };
    desk.write("log.csv", &(0..=40).map(row).fold("Date;Time;kind;u\n".to_owned(), |text, row| text + &row));
    desk.write(
        "samples.csv",
        &desk.read("log.csv").lines().filter(|row| !row.contains("blank")).collect::<Vec<_>>().join("\n"),
    );
}

const FIT: &str = r#"
fields = "u"
equations = "u_t = -k*u"
conditions = "u = 1 at t = '2021-03-31 12:00'"
domain = { t = ["2021-03-31 12:00", 2021-04-03], unit = "day" }
unknowns = { k = 1 }
data = [{ file = "log.csv", where = "kind != 'blank' and t < '2021-04-02'" }]
"#;

fn last(table: &str) -> (&str, f64) {
    let (date, value) = table.lines().last().unwrap().split_once(',').unwrap();
    (date, value.parse().unwrap())
}

#[test]
fn a_law_is_found_in_a_log_and_forecasts_in_dates() {
    let desk = Desk::new();
    logger(&desk);
    assert!(desk.run("discover samples.csv -o run", 0).out.contains("t counts hours from 2021-03-31 12:00"));
    assert_near(desk.summary("run")["laws"]["u_t"]["terms"][0]["coefficient"].as_f64().unwrap(), -0.05, 1e-5);
    let table = desk.run("predict run/model.jetpde samples.csv", 0).out;
    assert!(table.starts_with("t,u\n2021-03-31 12:00:00,") && last(&table).0 == "2021-04-02 04:00:00", "{table}");

    desk.run("simulate run/model.jetpde --until 2021-04-04T16:00 -o later --format npz", 0);
    for file in ["later/solution.csv", "later/solution.npz"] {
        let table = desk.run(&format!("data {file} --csv"), 0).out;
        assert_eq!(last(&table).0, "2021-04-04 16:00:00");
        assert_near(last(&table).1, (-5f64).exp(), 1e-5);
    }
    desk.run("discover samples.csv -o daily --unit day", 0);
    assert_near(desk.summary("daily")["laws"]["u_t"]["terms"][0]["coefficient"].as_f64().unwrap(), -1.2, 1e-4);
}

#[test]
fn a_problem_takes_dates_and_chooses_rows_by_labels() {
    let desk = Desk::new();
    logger(&desk);
    desk.write("fit.toml", FIT);
    desk.run("solve fit.toml -o run", 0);
    let summary = desk.summary("run");
    assert_near(summary["unknowns"]["k"]["value"].as_f64().unwrap(), 1.2, 1e-4);
    assert!(summary["data"][0]["used"] == 36 && summary["clock"]["unit"] == "day", "{summary}");
    let table = desk.run("predict run/model.jetpde --grid t=2021-04-01:2021-04-01T08:00:3", 0).out;
    assert!(table.lines().count() == 4 && last(&table).0 == "2021-04-01 08:00:00", "{table}");
    assert_near(last(&table).1, (-1f64).exp(), 1e-4);

    desk.write("typo.toml", &FIT.replace("'blank'", "'blnak'"));
    assert!(desk.run("check typo.toml", 0).out.contains("no row has the label 'blnak'"));
    desk.write("unitless.toml", &FIT.replace(", unit = \"day\"", ""));
    desk.refuses("check unitless.toml", "unit = \"day\"");
    desk.write(
        "plain.toml",
        "fields = 'u'\nequations = 'u_t = -u'\ndomain.t = [0, 40]\ndata = [{ file = 'samples.csv' }]",
    );
    desk.refuses("check plain.toml", "[\"2021-03-31 12:00\", \"2021-04-02 04:00\"]");
}

#[test]
fn files_in_different_units_are_converted_or_refused() {
    let desk = Desk::new();
    for (name, per_hour) in [("h", 1.0), ("min", 60.0)] {
        let rows: String = (0..=40)
            .map(f64::from)
            .map(|t| format!("{},{}\n", t * per_hour, per_hour.sqrt() * (-t / 20.0).exp()))
            .collect();
        desk.write(&format!("{name}.csv"), &format!("time ({name}),u\n{rows}"));
    }
    desk.run("discover h.csv min.csv -o run", 0);
    assert_near(desk.summary("run")["laws"]["u_t"]["terms"][0]["coefficient"].as_f64().unwrap(), -0.05, 1e-5);
    desk.write("run/plain.toml", &desk.read("run/problem.toml").replace("unit = \"hour\"", ""));
    desk.refuses("check run/plain.toml", "counts minutes, but ../h.csv counts hours");
}

#[test]
fn a_column_serves_one_name_and_a_model_takes_its_own_file() {
    let desk = Desk::new();
    let rows: String =
        (0..=30).map(f64::from).map(|t| format!("{},{}\n", 1e3 * t, 20.0 + 60.0 * (-t / 10.0).exp())).collect();
    desk.write("cooling.csv", &format!("ms,T\n{rows}"));
    let text = "fields = 'u'\nequations = 'u_t = k*(20 - u)'\ndomain.t = [0, 30]\nunknowns.k = 1\n[[data]]\nfile = 'cooling.csv'\ncolumns.u = 'T'\n";
    desk.write("fit.toml", text);
    desk.refuses("check fit.toml", "nothing is called `t`");
    desk.write("fit.toml", &format!("{text}columns.t = 'ms/1000'"));
    desk.run("solve fit.toml -o run", 0);
    let table = desk.run("predict run/model.jetpde cooling.csv", 0).out;
    assert_eq!(last(&table).0, "30.0");
    assert_near(last(&table).1, 20.0 + 60.0 * (-3f64).exp(), 1e-2);
}

#[test]
fn a_place_is_not_taken_for_a_field() {
    let desk = Desk::new();
    let rows: String =
        (0..60).map(|k| format!("2020-01-{:02},{},{}\n", 1 + k / 3, k % 3, f64::from(k).sin())).collect();
    desk.write("soil.csv", &format!("date,depth,c\n{rows}"));
    desk.refuses("discover soil.csv -o run", "--coordinates t,depth");
}
