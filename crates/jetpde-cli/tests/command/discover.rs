use std::f64::consts::TAU;

use super::{Desk, assert_near};

/// A table with a row for each of `count` indices.
fn table(header: &str, count: u32, row: impl Fn(f64) -> Vec<f64>) -> String {
    let line = |k| row(f64::from(k)).iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n";
    format!("{header}\n{}", (0..count).map(line).collect::<String>())
}

/// A field on a grid of 30 times in [0, 1], and of 32 places that leave out the end of [0, 2π].
fn field(header: &str, u: impl Fn(f64, f64) -> f64) -> String {
    table(header, 30 * 32, |k| {
        let (t, x) = ((k / 32.0).floor() / 29.0, TAU * (k % 32.0) / 32.0);
        vec![t, x, u(t, x)]
    })
}

#[track_caller]
fn assert_law(desk: &Desk, folder: &str, name: &str, expected: &[(&str, f64)]) {
    let law = &desk.summary(folder)["laws"][name];
    let terms = law["terms"].as_array().expect("there is a law of this name");
    assert!(terms.iter().map(|term| term["term"].as_str().unwrap()).eq(expected.iter().map(|own| own.0)), "{law}");
    terms.iter().zip(expected).for_each(|(term, own)| assert_near(term["coefficient"].as_f64().unwrap(), own.1, 0.01));
}

#[test]
fn a_discovered_law_can_be_solved_again_forecast_and_reused() {
    let desk = Desk::new();
    let exact = |t: f64, x: f64| (-0.3 * t).exp() * (x - t).sin() + (-1.2 * t).exp() * (2.0 * (x - t)).cos() + 0.5;
    desk.write("dye.csv", &field("T (s),X,dye level", exact));
    let said = desk.run("discover dye.csv --periodic x -o out/run --tolerance 1e-3", 0);
    let law = [("dye_level_x", -1.0), ("dye_level_xx", 0.3)];
    assert_law(&desk, "out/run", "dye_level_t", &law);
    assert!(["dye_level_t = -", " ± ", "chosen"].iter().all(|part| said.out.contains(part)), "{}", said.out);

    desk.run("solve out/run/problem.toml -o again --tolerance 1e-3", 0);
    assert_law(&desk, "again", "N", &law);

    desk.write("later.csv", "t,x\n2,1\n");
    desk.run("simulate out/run/model.jetpde --at later.csv -o forecast", 0);
    assert_near(desk.table("forecast/solution.csv").1[0][2], exact(2.0, 1.0), 0.01);

    let problem = r#"
        fields = ["c"]
        equations = ["c_t = F(c, c_x, c_xx)"]
        conditions = ["c = sin(x) at t = 0"]
        domain = { t = [0, 2], x = [0, "2*pi"], periodic = ["x"] }
        functions = { F = { model = "out/run/model.jetpde", name = "dye_level_t" } }
    "#;
    desk.write("reuse.toml", problem);
    desk.run("simulate reuse.toml --at later.csv -o reuse", 0);
    assert_near(desk.table("reuse/solution.csv").1[0][2], (-0.6f64).exp() * (-1f64).sin(), 0.01);
}

#[test]
fn several_files_share_a_law_of_second_order() {
    let desk = Desk::new();
    for (name, phase) in [("a.csv", 0.0), ("b.csv", 2.0)] {
        let row = |k: f64| vec![0.03 * k, (-0.006 * k).exp() * (0.06 * k + phase).cos()];
        desk.write(name, &table("t,x", 300, row));
    }
    desk.refuses("discover a.csv b.csv -o run", "--coordinates t");
    desk.run("discover a.csv b.csv --coordinates t -o run --tolerance 1e-3", 0);
    assert_law(&desk, "run", "x_tt", &[("x", -4.04), ("x_t", -0.4)]);
}

#[test]
fn new_names_in_an_extra_term_are_unknown_numbers() {
    let desk = Desk::new();
    // u_t = sin(1.5 u).
    desk.write("a.csv", &table("t,u", 300, |k| vec![0.02 * k, 2.0 * (0.03 * k - 4.0).exp().atan() / 1.5]));
    desk.run("discover a.csv --extra sin(a*u) -o run --tolerance 1e-3", 0);
    assert_law(&desk, "run", "u_t", &[("sin(a*u)", 1.0)]);
    assert_near(desk.summary("run")["unknowns"]["a"]["value"].as_f64().unwrap(), 1.5, 0.01);
}

#[test]
fn noise_is_not_trusted() {
    let desk = Desk::new();
    desk.write("noise.csv", &table("t,u", 1000, |k| vec![k, (1e4 * (k * k).sin()).fract()]));
    assert!(desk.run("discover noise.csv -o run --tolerance 0.1", 1).err.contains("look like noise"));
    assert_eq!(desk.summary("run")["trusted"], false);
}

#[test]
fn data_that_can_show_no_law_are_refused() {
    let desk = Desk::new();
    desk.write("few.csv", &table("t,u", 5, |k| vec![k, k * k]));
    desk.write("flat.csv", &field("t,x,u", |_, _| 2.0));
    desk.write("once.csv", &table("t,x,u", 100, |k| vec![3.0, k, k.sin()]));
    desk.write("path.csv", &table("t,x,v", 100, |k| vec![k, (0.1 * k).sin(), (0.1 * k).cos()]));
    desk.write("wave.csv", &field("t,x,u", |t, x| (x - t).sin()));
    for (line, cause) in [
        ("few.csv", "too few samples"),
        ("flat.csv", "`u` is constant"),
        ("once.csv", "single time"),
        ("path.csv", "--coordinates t"),
        ("wave.csv few.csv", "few.csv holds u over t, but"),
        ("wave.csv --degree 20", "library is too large"),
        ("wave.csv --periodic y", "`y` is not a coordinate"),
        ("wave.csv --extra sin(u", "--extra `sin(u`"),
        ("wave.csv --extra u_tt", "left side"),
    ] {
        desk.refuses(&format!("discover {line} -o run"), cause);
    }
    assert!(!desk.path("run").exists());
    desk.write("problem.toml", "# mine");
    desk.refuses("discover wave.csv -o .", "is in the way");
}
