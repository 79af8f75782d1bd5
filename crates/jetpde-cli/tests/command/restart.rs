use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::{DECAY, Desk, assert_near};

fn steps(desk: &Desk, folder: &str) -> u64 {
    desk.summary(folder)["work"]["steps"].as_u64().unwrap()
}

#[test]
fn resume_starts_afresh_or_from_the_result() {
    let desk = Desk::new();
    assert!(
        desk.run("solve decay.toml -o run --resume --checkpoint 1e-9 --method network", 0)
            .err
            .contains("nothing to resume")
    );
    assert_eq!(desk.names("run"), ["model.jetpde", "report.html", "solution.csv", "solution.png", "summary.json"]);
    let first = steps(&desk, "run");
    assert!(
        desk.run("solve decay.toml -o run --resume --tolerance 1e-2 --method network", 0).err.contains("model.jetpde")
    );
    assert!(first > 0 && steps(&desk, "run") == 0);
}

#[test]
fn a_killed_run_leaves_a_checkpoint_beside_the_earlier_result() {
    let desk = Desk::solved();
    let before = desk.files("run");
    let endless = "training.stages = [{ optimiser = 'adam', steps = 10_000_000 }]\nnetwork.hidden = [8]";
    desk.write("long.toml", &format!("{DECAY}{endless}"));
    let mut command = desk.command("solve long.toml -o run --checkpoint 0.01 --threads 1 --time 120");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !desk.path("run/checkpoint.jetpde").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(before.iter().all(|(name, bytes)| desk.files("run")[name] == *bytes));

    desk.write("end.csv", "t\n1\n");
    assert!(desk.run("predict run/checkpoint.jetpde end.csv", 0).err.contains("not trusted"));
    let said = desk.run("solve long.toml -o run --resume --set training.stages=[\"lm\"]", 0);
    assert!(said.err.contains("checkpoint.jetpde") && !desk.path("run/checkpoint.jetpde").exists());
    assert_near(desk.summary("run")["errors"]["y"].as_f64().unwrap(), 0.0, 1e-3);
}

#[test]
fn a_changed_problem_starts_from_a_model_that_fits_it() {
    let desk = Desk::solved();
    desk.run("solve decay.toml -o other --start run/model.jetpde --set k=1.5", 0);
    assert_near(desk.summary("other")["errors"]["y"].as_f64().unwrap(), 0.0, 1e-3);

    desk.write("renamed.toml", &DECAY.replace('y', "z"));
    for (line, cause) in [
        ("renamed.toml --start run/model.jetpde", "its fields are y, and this problem's are z"),
        ("decay.toml --start run/model.jetpde --set t=[0,2]", "t = [0, 1], and this problem's are t = [0, 2]"),
        ("decay.toml --start run/model.jetpde --set network.hidden=[8]", "expert settings"),
        ("decay.toml --start decay.toml", "not a model"),
        ("decay.toml --start absent.jetpde", "absent.jetpde"),
    ] {
        desk.refuses(&format!("solve {line} -o new"), cause);
    }
    assert!(!desk.path("new").exists());
}

#[test]
fn a_file_of_the_checkpoints_name_is_spared() {
    let desk = Desk::new();
    fs::create_dir(desk.path("mine")).unwrap();
    desk.write("mine/checkpoint.jetpde", "my own");
    desk.refuses("solve decay.toml -o mine", "in the way");
}
