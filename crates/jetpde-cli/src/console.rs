//! Standard output and standard error, whose reader may have gone.

use std::fmt::Display;
use std::io::{self, ErrorKind, StdoutLock, Write};

use jetpde::{Error, Result};

/// Writes to standard output. A closed pipe, as under `| head`, is no failure.
pub fn output(write: impl FnOnce(StdoutLock) -> io::Result<()>) -> Result<()> {
    match write(io::stdout().lock()) {
        Err(source) if source.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Io { path: "standard output".into(), source })
        }
        _ => Ok(()),
    }
}

/// A line on standard output.
pub fn print(text: impl Display) -> Result<()> {
    output(|mut out| writeln!(out, "{text}"))
}

/// A line on standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
