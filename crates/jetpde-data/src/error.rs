//! What went wrong with a file, and what to do about it.

/// A fault in a data file, or in what was asked of it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The place and the cause.
    pub message: String,
    /// A way to fix it.
    pub help: Option<String>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error without advice.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    /// Adds a way to fix it.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Puts the name of a file, or of something in it, before the message.
    pub fn within(self, place: &str) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub(crate) fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::new(format!("the file is cut short or damaged ({})", excerpt(&cause.to_string())))
            .help("copy or save it again")
    }
}

/// Text from a file, cut to a length that suits a message.
pub(crate) fn excerpt(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
