//! Grids, other formats, pictures and the report.

use std::process::Command;

use crate::{Desk, assert_near};

/// u = exp(-2t)·sin(x)·cos(y).
const PLANE: &str = "fields = 'u'\nequations = 'u_t = laplace(u)'\nconditions = 'u = sin(x)*cos(y) at t = 0'
    domain = { t = [0, 1], x = [0, '2*pi'], y = [0, '2*pi'], periodic = ['x', 'y'] }";

#[test]
fn a_grid_goes_to_npz_and_comes_back_as_a_long_table() {
    let desk = Desk::new();
    desk.write("plane.toml", PLANE);
    desk.run("simulate plane.toml -o out --grid t=0:1:3,x=1:2:4,y=0.5 --format npz,vtu,vtk", 0);
    desk.write("long.csv", &desk.run("data out/solution.npz --csv", 0).out);
    let (headers, rows) = desk.table("long.csv");
    assert_eq!((headers.join(","), rows.len()), ("t,x,u".into(), 12));
    rows.iter().for_each(|row| assert_near(row[2], (-2.0 * row[0]).exp() * row[1].sin() * 0.5f64.cos(), 1e-7));
    assert!(desk.read("out/solution.vtu").contains("NumberOfPoints=\"12\" NumberOfCells=\"6\""));

    desk.run("simulate plane.toml -o out --grid 3", 0);
    assert_eq!(desk.names("out"), ["report.html", "solution.csv", "solution.png", "summary.json"]);
}

#[test]
fn a_mistaken_grid_is_refused() {
    let desk = Desk::solved();
    assert_eq!(desk.run("predict run/model.jetpde --grid 5", 0).out.lines().count(), 6);
    desk.run("predict run/model.jetpde --grid t=0:2:5", 1);
    for (grid, cause) in [
        ("x=0:1:5", "no coordinate"),
        ("t=1:0:5", "rising"),
        ("t=0:1", "count"),
        ("9999999999", "limit"),
        ("t=0,t=1", "second time"),
        ("t=1,2", "already"),
        ("3 -o other.npy", "does not write"),
    ] {
        desk.refuses(&format!("predict run/model.jetpde --grid {grid}"), cause);
    }
}

#[test]
fn check_draws_each_conditions_points() {
    let desk = Desk::new();
    let said = desk.run("check decay.toml", 0).out;
    assert!(said.contains("\n  A....") && said.contains("A  y = 1 at t = 0"), "{said}");
    desk.run("check decay.toml -o points.png", 0);
    assert!(desk.files(".")["points.png"].starts_with(b"\x89PNG"));
    desk.refuses("check decay.toml -o decay.toml", "PNG");
}

#[test]
fn a_files_text_stays_text() {
    let desk = Desk::new();
    desk.write("<b>.csv", "t,y,=2+A1\n0,1,2\n0.5,,2\n1,0.3679,2\n");
    assert!(desk.run("data <b>.csv --csv", 0).out.starts_with("t,y,'=2+A1\n"));
    desk.write("decay.toml", &format!("# </pre><script>\n{}data = [{{ file = '<b>.csv' }}]", crate::DECAY));
    desk.run("solve decay.toml -o run", 0);
    let page = desk.read("run/report.html");
    assert!(page.contains("&lt;b&gt;.csv") && !page.contains("<b>") && !page.contains("<script>"));
    assert_eq!(desk.summary("run")["data"][0]["missing"], 1);
}

#[test]
#[ignore = "needs Chromium on the PATH"]
fn a_browser_shows_the_report_and_its_slider_moves_the_time() {
    let desk = Desk::new();
    desk.write("plane.toml", PLANE);
    desk.run("simulate plane.toml -o out", 0);
    let probe = "<script>slider.value = 10; slider.dispatchEvent(new Event('input'));
        const shown = [...frames].filter(frame => frame.offsetHeight > 100).map(frame => frame.querySelector('title').textContent);
        const isLowered = ({ children: [base, index] }) => index.getBoundingClientRect().bottom > base.getBoundingClientRect().bottom + 2;
        document.title = [document.querySelector('strong').innerText, shown, [...document.querySelectorAll('msub')].every(isLowered), performance.getEntriesByType('resource').length].join('|');</script>";
    desk.write("probe.html", &(desk.read("out/report.html") + probe));
    let mut browser = Command::new("chromium");
    browser.args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom".split(' '));
    // Chromium's sandbox refuses to start as root.
    browser.args((Command::new("id").arg("-u").output().unwrap().stdout == b"0\n").then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", desk.path("profile").display())).arg(desk.path("probe.html"));
    let page = String::from_utf8(browser.output().unwrap().stdout).unwrap();
    assert!(
        page.contains("<title>Trusted|u at t = 0.5|true|0</title>"),
        "{}",
        page.chars().take(400).collect::<String>()
    );
}
