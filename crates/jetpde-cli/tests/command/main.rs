//! The command, run as a user runs it, on problems that solve in a moment.

mod dates;
mod discover;
mod example;
mod fits;
mod gallery;
mod output;
mod predict;
mod restart;
mod safety;
mod simulate;
mod solve;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// y = exp(-t).
const DECAY: &str = r#"
fields = ["y"]
equations = ["y_t = -k*y"]
conditions = ["y = 1 at t = 0"]
domain = { t = [0, 1] }
define = { k = 1 }
reference = { y = "exp(-k*t)" }
"#;

/// A folder to work in, which starts with `decay.toml`.
struct Desk(TempDir);

/// What a command printed.
struct Said {
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        desk.write("decay.toml", DECAY);
        desk
    }

    /// With the result of `decay.toml` in `run`.
    fn solved() -> Desk {
        let desk = Desk::new();
        desk.run("solve decay.toml -o run", 0);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn summary(&self, folder: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{folder}/summary.json"))).unwrap()
    }

    /// The headers and the rows of a CSV file.
    fn table(&self, name: &str) -> (Vec<String>, Vec<Vec<f64>>) {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        let headers = reader.headers().unwrap().iter().map(String::from).collect();
        (headers, reader.records().map(|row| row.unwrap().iter().map(|cell| cell.parse().unwrap()).collect()).collect())
    }

    /// The name and the bytes of each file of a folder.
    fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }

    fn names(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jetpde"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Said {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "jetpde {line}\n{out}{err}");
        Said { out, err }
    }

    /// Expects bad input, and a message that holds `cause`.
    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) -> String {
        let Said { out, err } = self.run(line, 2);
        assert!(out.is_empty() && err.contains(cause), "jetpde {line}\n{out}{err}");
        err
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
