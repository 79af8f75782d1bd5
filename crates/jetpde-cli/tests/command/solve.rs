use std::fs;

use crate::{DECAY, Desk, assert_near};

#[test]
fn writes_a_result_folder() {
    let desk = Desk::new();
    let said = desk.run("solve decay.toml -o deep/run --set k=2", 0);
    assert!(said.out.starts_with("trusted") && said.out.contains("against the reference"), "{}", said.out);
    assert_eq!(desk.names("deep/run"), ["model.jetpde", "report.html", "solution.csv", "solution.png", "summary.json"]);
    let (headers, rows) = desk.table("deep/run/solution.csv");
    assert_eq!(headers, ["t", "y"]);
    assert_eq!((rows[0][0], rows[rows.len() - 1][0]), (0.0, 1.0));
    rows.iter().for_each(|row| assert_near(row[1], (-2.0 * row[0]).exp(), 1e-3));
}

#[test]
fn json_is_the_summary_and_quiet_is_silent() {
    let desk = Desk::new();
    let said = desk.run("solve decay.toml -o run --json --quiet", 0);
    assert_eq!((said.out, said.err), (desk.read("run/summary.json"), String::new()));
}

#[test]
fn the_method_is_named_and_can_be_chosen() {
    let desk = Desk::new();
    for (flag, method) in [("auto", "step"), ("polynomial", "polynomial"), ("network", "network")] {
        assert!(desk.run(&format!("solve decay.toml -o run --method {flag}"), 0).out.contains(&format!("`{method}`")));
        assert_eq!(desk.summary("run")["method"], method);
        desk.table("run/solution.csv").1.iter().for_each(|row| assert_near(row[1], (-row[0]).exp(), 1e-3));
    }
    desk.refuses("solve decay.toml -o run --method elements", "polynomial or step");
}

#[test]
fn experiments_are_told_apart() {
    let desk = Desk::new();
    let runs = "experiments = [{ define = { k = 1 } }, { define = { k = 2 } }]";
    desk.write("two.toml", &DECAY.replace("define = { k = 1 }", runs));
    desk.run("solve two.toml -o run", 0);
    let (headers, rows) = desk.table("run/solution.csv");
    assert_eq!((headers.join(","), rows[rows.len() - 1][2]), ("t,y,experiment".into(), 2.0));
    rows.iter().for_each(|row| assert_near(row[1], (-row[2] * row[0]).exp(), 1e-3));

    desk.write("end.csv", "t\n1\n");
    desk.run("predict run/model.jetpde end.csv -o y.csv --experiment 2", 0);
    assert_near(desk.table("y.csv").1[0][1], (-2.0_f64).exp(), 1e-3);
    assert!(desk.run("predict run/model.jetpde end.csv", 0).err.contains("--experiment"));
    desk.refuses("predict run/model.jetpde end.csv --experiment 3", "no experiment 3");
}

#[test]
fn a_problem_without_a_solution_is_written_but_not_trusted() {
    let desk = Desk::new();
    desk.write("none.toml", &DECAY.replace(r#""y = 1 at t = 0""#, r#""y = 1 at t = 0", "y = 5 at t = 1""#));
    assert!(desk.run("solve none.toml -o run --quiet --time 1", 1).err.contains("not trusted: "));
    assert_eq!(desk.summary("run")["trusted"], false);
    assert_eq!(desk.names("run").len(), 5);
}

#[test]
fn bad_input_makes_no_folder_and_spares_an_earlier_result() {
    let desk = Desk::solved();
    let before = desk.files("run");
    desk.write("typo.toml", &DECAY.replace("-k*y", "-rate*y"));
    for (line, cause) in [
        ("solve typo.toml", "rate"),
        ("solve absent.toml", "absent.toml"),
        ("solve run/model.jetpde", "is a model"),
        ("solve decay.toml --set q=1", "`q`"),
        ("solve decay.toml --time -1", "above 0"),
        ("solve decay.toml --time NaN", "above 0"),
        ("solve decay.toml --tolerance 0", "above 0"),
        ("solve decay.toml --threads 0", "from 1 to"),
    ] {
        desk.refuses(&format!("{line} -o new"), cause);
        desk.refuses(&format!("{line} -o run"), cause);
    }
    assert!(!desk.path("new").exists());
    assert_eq!(desk.files("run"), before);
}

#[test]
fn an_unusable_folder_is_found_before_the_fit() {
    let desk = Desk::new();
    fs::create_dir(desk.path("mine")).unwrap();
    desk.write("mine/solution.csv", "my own");
    for (folder, cause) in
        [("decay.toml", "cannot be used"), ("decay.toml/run", "cannot be used"), ("mine", "in the way")]
    {
        assert!(!desk.refuses(&format!("solve decay.toml -o {folder}"), cause).contains("solving"));
    }
    assert_eq!(desk.read("mine/solution.csv"), "my own");
}

#[test]
fn data_in_the_result_folder_are_not_overwritten() {
    let desk = Desk::solved();
    desk.write("again.toml", &format!("{DECAY}data = [{{ file = \"run/solution.csv\" }}]"));
    desk.refuses("solve again.toml -o run", "is an input");
}

#[test]
fn check_shows_the_problem_and_survives_a_closed_pipe() {
    let desk = Desk::new();
    assert!(desk.run("check decay.toml --set k=3", 0).out.contains("3*y"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = desk.command("check decay.toml").stdout(writer.try_clone().unwrap()).stderr(writer).status();
    assert_eq!(status.unwrap().code(), Some(0));
}

#[test]
fn check_shows_scales_and_points_and_refuses_an_empty_place() {
    let desk = Desk::new();
    let text = "fields = ['T']\nequations = ['laplace(T) = 0']\ndomain = { x = [0, 1], y = [0, 1] }\n\
        conditions = ['T = 300 + 20*sin(2*pi*y) at x = 0', 'dn(T) = 0 on boundary where x > 0']\n";
    desk.write("plate.toml", &format!("{text}sampling = {{ interior = 77, boundary = 12 }}"));
    let said = desk.run("check plate.toml", 0).out;
    assert!(said.contains(", 77 points") && said.contains(", 12 points"), "{said}");

    // The sine has a root mean square of 14.
    desk.write("plate.toml", text);
    let said = desk.run("check plate.toml", 0).out;
    let (offset, size) = said.split_once("T: offset ").unwrap().1.split_once(", size ").unwrap();
    assert_near(offset.parse().unwrap(), 300.0, 1.0);
    assert_near(size.lines().next().unwrap().parse().unwrap(), 14.0, 1.5);

    desk.write("plate.toml", &text.replace("x > 0", "x > 2"));
    desk.refuses("check plate.toml", "holds no points");
}

/// Far too many oscillations to finish.
const ENDLESS: &str = r#"
fields = ["u"]
equations = ["laplace(u) = sin(900*x*y)"]
conditions = ["u = 0 on boundary"]
domain = { x = [0, 1], y = [0, 1] }
"#;

#[test]
fn the_time_limit_gives_the_best_result_so_far() {
    let desk = Desk::new();
    desk.write("endless.toml", ENDLESS);
    desk.run("solve endless.toml -o run --time 0.001", 1);
    assert_eq!(desk.summary("run")["stop"], "time");
}

/// Starts a long fit into `run`, and sends it a signal once it has begun.
#[cfg(unix)]
fn signalled(desk: &Desk, signal: &str) -> std::process::ExitStatus {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    desk.write("endless.toml", ENDLESS);
    let mut command = desk.command("solve endless.toml -o run --time 120 --threads 1");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.starts_with("solving"), "{first}");
    assert!(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap().success());
    child.wait().unwrap()
}

#[cfg(unix)]
#[test]
fn ctrl_c_writes_the_best_result_so_far() {
    let desk = Desk::new();
    assert_eq!(signalled(&desk, "INT").code(), Some(1));
    assert_eq!(desk.summary("run")["stop"], "interrupted");
    desk.write("centre.csv", "x,y\n0.5,0.5\n");
    assert!(desk.run("predict run/model.jetpde centre.csv", 0).err.contains("not trusted"));
}

#[cfg(unix)]
#[test]
fn a_killed_run_leaves_the_earlier_result_whole() {
    let desk = Desk::solved();
    let before = desk.files("run");
    assert_eq!(signalled(&desk, "KILL").code(), None);
    assert_eq!(desk.files("run"), before);
}
