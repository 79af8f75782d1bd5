//! From text to tokens.

use super::{MAX_TOKENS, Operator};
use crate::error::{Error, Span, excerpt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    /// A name or a keyword; only its position tells which.
    Word,
    /// Anything between quotes.
    Text,
    Operator(Operator),
    Caret,
    Equals,
    Comma,
    Open(char),
    Close(char),
    /// Stands for all that lies past [`MAX_TOKENS`], so that an earlier mistake is still the one reported.
    Excess,
    End,
}

/// Longer spellings come before their prefixes. The others are what a paste from a paper brings.
const SYMBOLS: &[(&[&str], Token)] = &[
    (&["**", "^"], Token::Caret),
    (&["+"], Token::Operator(Operator::Add)),
    (&["-", "\u{2212}", "\u{2010}", "\u{2011}", "\u{2013}"], Token::Operator(Operator::Sub)),
    (&["*", "×", "·", "\u{22c5}", "\u{2217}", "\u{2219}"], Token::Operator(Operator::Mul)),
    (&["/", "÷", "\u{2215}"], Token::Operator(Operator::Div)),
    (&["|"], Token::Operator(Operator::Union)),
    (&["&"], Token::Operator(Operator::Intersection)),
    (&["<=", "≤"], Token::Operator(Operator::LessEqual)),
    (&[">=", "≥"], Token::Operator(Operator::GreaterEqual)),
    (&["<"], Token::Operator(Operator::Less)),
    (&[">"], Token::Operator(Operator::Greater)),
    (&["=="], Token::Operator(Operator::Equal)),
    (&["!=", "≠"], Token::Operator(Operator::NotEqual)),
    (&["="], Token::Equals),
    (&[","], Token::Comma),
    (&["("], Token::Open('(')),
    (&["["], Token::Open('[')),
    (&[")"], Token::Close(')')),
    (&["]"], Token::Close(']')),
];

/// The tokens of `text`, ending in `End` or `Excess`.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Span)>, Error> {
    let mut tokens = Vec::new();
    let mut end = 0;
    loop {
        let rest = text[end..].trim_start_matches(is_blank);
        let start = text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            tokens.push((Token::End, end..end));
            return Ok(tokens);
        };
        if tokens.len() == MAX_TOKENS {
            tokens.push((Token::Excess, start..start + first.len_utf8()));
            return Ok(tokens);
        }
        let (token, length) = if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            number(rest, start)?
        } else if first.is_alphabetic() || first == '_' {
            (Token::Word, rest.find(|c| !continues_name(c)).unwrap_or(rest.len()))
        } else if let Some(length) = quoted(rest).filter(|_| start > end || !follows_value(&tokens)) {
            (if first == '`' { Token::Word } else { Token::Text }, length)
        } else {
            symbol(rest).ok_or_else(|| stray(first, start))?
        };
        end = start + length;
        tokens.push((token, start..end));
    }
}

/// The length of a text in quotes, or of a name in backquotes.
fn quoted(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|c| matches!(c, '\'' | '"' | '`'))?;
    Some(text[1..].find(quote)? + 2)
}

/// A quote right after a value is meant as a prime.
fn follows_value(tokens: &[(Token, Span)]) -> bool {
    matches!(tokens.last(), Some((Token::Word | Token::Number(_) | Token::Close(_), _)))
}

/// White space, the zero-width space and the byte-order mark.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

/// Letters, digits, subscript digits and combining accents. Superscripts are left out: `x²` is no name.
fn continues_name(c: char) -> bool {
    c.is_alphabetic() || matches!(c, '_' | '0'..='9' | '₀'..='₉' | '\u{300}'..='\u{36f}')
}

fn number(text: &str, start: usize) -> Result<(Token, usize), Error> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut rest = text.trim_start_matches(|c| is_digit(c) || c == '.');
    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-', '\u{2212}', '\u{2013}']).unwrap_or(exponent);
        if digits.starts_with(is_digit) {
            rest = digits.trim_start_matches(is_digit);
        }
    }
    let written = &text[..text.len() - rest.len()];
    let refuse = |why| Error::new(start..start + written.len(), format!("`{}` is {why}", excerpt(written)));
    match written.replace(['\u{2212}', '\u{2013}'], "-").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((Token::Number(value), written.len())),
        Ok(_) => Err(refuse("too large").with_help("numbers reach about 1e308")),
        Err(_) => Err(refuse("not a number").with_help("numbers look like `2`, `0.5` or `1e-3`")),
    }
}

fn symbol(text: &str) -> Option<(Token, usize)> {
    SYMBOLS.iter().find_map(|(spellings, token)| {
        spellings.iter().find(|spelling| text.starts_with(**spelling)).map(|spelling| (*token, spelling.len()))
    })
}

/// The error for a character that starts no token.
fn stray(c: char, start: usize) -> Error {
    let help = match c {
        '\'' | '"' | '′' | '″' | '’' => {
            Some("name the coordinate of a derivative: `u_x`, `u_xx` or `d(u, x, 2)`")
        }
        '∂' => Some("write a derivative as `u_x` or `d(u, x)`"),
        '∇' | '∆' => Some("write the Laplacian as `laplace(u)`, and a gradient by its components `u_x`, `u_y`"),
        '¹' | '²' | '³' | '⁰' | '⁴'..='⁻' => Some("write a power with `^`, as in `x^2`"),
        '√' => Some("write `sqrt(x)`"),
        '%' => Some("write a remainder as `mod(a, b)`"),
        '!' | '~' => Some("write `not`, or `!=` for \"differs from\"; the factorial of `n` is `gamma(n + 1)`"),
        '{' | '}' => Some("group with `(` and `)`"),
        '\\' => Some("write names without LaTeX's backslash, as in `sin(pi*x)`"),
        _ => None,
    };
    let shown = if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    Error { span: start..start + c.len_utf8(), message: format!("unexpected `{shown}`"), help: help.map(String::from) }
}
