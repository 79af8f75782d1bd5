//! The `jetpde` command.

fn main() {}
