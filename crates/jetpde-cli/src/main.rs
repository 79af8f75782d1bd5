//! The `jetpde` command.

fn main() -> std::process::ExitCode {
    jetpde_cli::run(std::env::args_os()).into()
}
