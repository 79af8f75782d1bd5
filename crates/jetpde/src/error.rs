//! What can go wrong.

use std::path::PathBuf;

/// A failure, worded for the user. The text has no leading `error:`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input: the message names the place and the cause, and suggests the fix.
    #[error("{0}")]
    Input(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
}

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
