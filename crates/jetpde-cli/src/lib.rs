//! The jetpde command, as a function. `docs/command.md` describes it.
//!
//! ```
//! assert_eq!(jetpde_cli::run(["jetpde", "example"]), 0);
//! assert_eq!(jetpde_cli::run(["jetpde", "check", "no-such-file.toml"]), 2);
//! ```

mod arguments;
mod check;
mod compare;
mod console;
mod data;
mod discover;
mod example;
mod export;
mod folder;
mod grid;
mod inputs;
mod laws;
mod predict;
mod restart;
mod run;
mod simulate;
mod solve;
mod verdict;

use std::ffi::OsString;
use std::io::Write;
use std::time::Instant;

use clap::{CommandFactory, Parser};
use jetpde::Result;

use arguments::{Arguments, Command};
use run::Run;

/// Runs a command line, whose first word is the program's name. Returns the exit status: 0 for a trusted result, 1 for
/// a doubtful one, and 2 for bad input.
pub fn run(words: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let start = Instant::now();
    let command = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments.command,
        Err(message) => {
            let _ = message.print();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    match execute(&command, start) {
        Ok(trusted) => u8::from(!trusted),
        Err(error) => {
            console::note(format_args!("error: {error}"));
            2
        }
    }
}

/// Returns whether the result can be trusted.
fn execute(command: &Command, start: Instant) -> Result<bool> {
    let flags = &command.flags().cloned().unwrap_or_default();
    jetpde::thread_pool(flags.threads)?.install(|| match command {
        Command::Solve(arguments) => solve::solve(&arguments.problem, &arguments.out, &Run::begin(flags, start)),
        Command::Discover(arguments) => discover::discover(arguments, &Run::begin(flags, start)),
        Command::Simulate(arguments) => simulate::simulate(arguments, &Run::begin(flags, start)),
        Command::Predict(arguments) => predict::predict(arguments),
        Command::Compare(arguments) => compare::compare(arguments),
        Command::Check(arguments) => check::check(arguments),
        Command::Data(arguments) => data::data(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "jetpde", &mut script);
            console::output(|mut out| out.write_all(&script)).map(|()| true)
        }
        Command::Schema => console::print(include_str!("../../../docs/problem.schema.json").trim_end()).map(|()| true),
        Command::Example(arguments) => match &arguments.name {
            Some(name) => example::run(name, arguments.out.as_deref(), &Run::begin(flags, start)),
            None => console::print(example::list()).map(|()| true),
        },
    })
}
