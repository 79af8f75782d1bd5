//! A mistake at a place in the problem's text, and how it is shown.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::Source;
use crate::error::Error;

/// Bytes of the source.
pub(super) type Span = Range<usize>;

/// The result of reading one part of a problem.
pub(super) type Checked<T> = Result<T, Fault>;

/// Characters quoted before the mistake, and from its start on. They keep a message short however long its line is.
const BEFORE: usize = 70;
const AFTER: usize = 90;

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl From<jetpde_expr::Error> for Fault {
    fn from(error: jetpde_expr::Error) -> Fault {
        Fault { span: error.span, message: error.message, help: error.help }
    }
}

impl Fault {
    pub fn new(span: &Span, message: impl Into<String>) -> Fault {
        Fault { span: span.clone(), message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Fault {
        Fault { help: Some(help.into()), ..self }
    }

    /// `file:line:column: message`, then the line with the span underlined, then the help.
    pub fn render(&self, source: &Source) -> Error {
        let start = source.text.floor_char_boundary(self.span.start);
        let (head, tail) = source.text.split_at(start);
        let line = 1 + head.matches('\n').count();
        let before = head.rsplit('\n').next().unwrap_or("").trim_start_matches('\u{feff}');
        let column = before.chars().count();

        let mut quoted = match before.char_indices().nth_back(BEFORE) {
            Some((cut, _)) => format!("...{}", &before[cut..]),
            None => before.to_owned(),
        };
        let from = quoted.len();
        quoted += &clip(tail.lines().next().unwrap_or(""), AFTER);
        let to = quoted.ceil_char_boundary(from + self.span.len());

        let title = format!("{}:{line}:{}: {}", clip(&source.name, 250), column + 1, shorten(&self.message, 450));
        let snippet = Snippet::source(&quoted).line_start(line).annotation(AnnotationKind::Primary.span(from..to));
        let help = self.help.as_ref().map(|help| Level::HELP.message(shorten(help, 350)));
        let report = Level::ERROR.no_name().secondary_title(title).element(snippet).elements(help);
        Error::Input(Renderer::plain().term_width(BEFORE + AFTER + 20).render(&[report]))
    }
}

/// At most `most` characters of `text`, and a mark where there were more.
pub(super) fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

/// Drops the middle of a long sentence, which is where it quotes the input.
fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth_back(most / 2) {
        Some((cut, _)) if text.chars().count() > most + 3 => clip(text, most / 2) + &text[cut..],
        _ => text.to_owned(),
    }
}

/// "`a`, `b`, `c`".
pub(super) fn listed<S: AsRef<str>>(names: &[S]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// The choice that `word` is a slip for, or else all of them.
pub(super) fn suggest<S: AsRef<str>>(word: &str, choices: &[S]) -> String {
    match jetpde_expr::nearest(word, choices.iter().map(S::as_ref)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if choices.is_empty() => "there is none to choose from".to_owned(),
        None => format!("the choices are {}", listed(choices)),
    }
}
