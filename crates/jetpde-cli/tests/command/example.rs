use std::fs;
use std::path::Path;

use crate::{DECAY, Desk};

#[test]
fn every_example_is_listed_and_the_plain_ones_are_valid() {
    let desk = Desk::new();
    let list = desk.run("example", 0).out;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(list.lines().any(|line| line.starts_with(&format!("{name} "))), "{name} is not in\n{list}");
        if path.is_file() {
            assert!(desk.command("check").arg(&path).output().unwrap().status.success(), "{name}");
        }
    }
}

#[test]
fn an_example_runs_and_keeps_edits() {
    let desk = Desk::new();
    desk.run("example beam", 0);
    assert!(desk.summary("jetpde-beam/run")["errors"]["w"].as_f64().unwrap() < 1e-3);

    desk.write("jetpde-beam/beam.toml", DECAY);
    assert!(desk.run("example beam", 0).err.contains("your edited"));
    assert_eq!(desk.read("jetpde-beam/beam.toml"), DECAY);
    assert_eq!(desk.table("jetpde-beam/run/solution.csv").0, ["t", "y"]);
}

#[test]
fn the_main_example_makes_data_fits_and_forecasts() {
    let desk = Desk::new();
    // Small stand-ins for its two files keep this quick.
    desk.write("truth.toml", &DECAY.replace("[0, 1]", "[0, 2]"));
    desk.write("learn.toml", &format!("{DECAY}data = [{{ file = 'truth/solution.csv', sample = 50 }}]"));
    assert_eq!(desk.run("example burgers -o . --json", 0).out, desk.read("forecast/summary.json"));
    assert!(desk.summary("forecast")["errors"]["y"].as_f64().unwrap() < 1e-3);
    assert_eq!(desk.table("forecast/solution.csv").1.last().unwrap()[0], 2.0);
}

#[test]
fn a_mistake_leaves_no_folder() {
    let desk = Desk::new();
    desk.refuses("example bean", "beam");
    desk.refuses("example beam --set load=1", "`load`");
    assert_eq!(desk.names("."), ["decay.toml"]);
}
