//! Expressions, by precedence climbing.

use super::lexer::{Token, tokens};
use super::{Argument, Ast, AstKind, MAX_DEPTH, MAX_TOKENS, Name, Operator, Precedence};
use crate::error::{Error, Span, excerpt};

/// Reads one expression.
pub fn parse(text: &str) -> Result<Ast, Error> {
    let mut parser = Parser::new(text)?;
    let ast = parser.expression()?;
    parser.finish(ast)
}

/// Reads what may follow a `where`: an expression in which a single `=` compares.
pub fn parse_condition(text: &str) -> Result<Ast, Error> {
    let mut parser = Parser::new(text)?;
    let ast = parser.condition()?;
    parser.finish(ast)
}

/// Words with a meaning after an operand. Elsewhere they may be names.
const KEYWORDS: [&str; 6] = ["and", "or", "at", "on", "in", "where"];

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    position: usize,
    depth: usize,
    in_condition: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        Ok(Parser { text, tokens: tokens(text)?, position: 0, depth: 0, in_condition: false })
    }

    pub fn token(&self) -> Token {
        self.tokens[self.position].0
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].1.clone()
    }

    pub fn written(&self) -> &'a str {
        &self.text[self.span()]
    }

    pub fn is_keyword(&self) -> bool {
        KEYWORDS.contains(&self.written())
    }

    fn next_token(&self) -> Token {
        self.tokens.get(self.position + 1).map_or(Token::End, |next| next.0)
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.position - 1].1.clone()
    }

    /// Steps over `token` if it is next.
    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.token() == token;
        self.position += usize::from(found);
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.written() == word && self.eat(Token::Word)
    }

    /// Returns `result` if the text ends here.
    pub fn finish<T>(&self, result: T) -> Result<T, Error> {
        if self.token() == Token::End { Ok(result) } else { Err(self.unexpected()) }
    }

    pub fn expression(&mut self) -> Result<Ast, Error> {
        self.tighter_than(Precedence::Statement)
    }

    pub fn condition(&mut self) -> Result<Ast, Error> {
        self.in_condition = true;
        self.expression()
    }

    /// The longest expression whose operators all bind more tightly than `floor`.
    pub fn tighter_than(&mut self, floor: Precedence) -> Result<Ast, Error> {
        let mut left = self.operand()?;
        while let Some(level) = self.operator().map(Operator::precedence).filter(|&level| level > floor) {
            let mut rest = Vec::new();
            while let Some(operator) = self.operator().filter(|operator| operator.precedence() == level) {
                self.position += 1;
                rest.push((operator, self.tighter_than(level)?));
            }
            left = self.since(left.span.start, AstKind::Chain(Box::new(left), rest));
        }
        Ok(left)
    }

    fn operator(&self) -> Option<Operator> {
        match (self.token(), self.written()) {
            (Token::Operator(operator), _) => Some(operator),
            (Token::Equals, _) if self.in_condition => Some(Operator::Equal),
            (Token::Word, "and") => Some(Operator::And),
            (Token::Word, "or") => Some(Operator::Or),
            _ => None,
        }
    }

    /// A power or an atom, with any signs before it.
    fn operand(&mut self) -> Result<Ast, Error> {
        let start = self.span().start;
        let kind = if self.eat(Token::Operator(Operator::Sub)) {
            AstKind::Negate(Box::new(self.nested(Self::operand)?))
        } else if self.eat(Token::Operator(Operator::Add)) {
            self.nested(Self::operand)?.kind
        } else if self.eat_word("not") {
            AstKind::Not(Box::new(self.nested(|parser| parser.tighter_than(Precedence::Not))?))
        } else {
            let base = self.atom()?;
            if !self.eat(Token::Caret) {
                return Ok(base);
            }
            AstKind::Power(Box::new(base), Box::new(self.nested(Self::operand)?))
        };
        Ok(self.since(start, kind))
    }

    fn atom(&mut self) -> Result<Ast, Error> {
        let start = self.span().start;
        let kind = match self.token() {
            Token::Number(value) => {
                self.position += 1;
                AstKind::Number(value)
            }
            Token::Text => {
                let span = self.span();
                self.position += 1;
                AstKind::Text(Name { text: self.text[span.start + 1..span.end - 1].to_owned(), span })
            }
            Token::Open('(') => self.bracketed(')', Self::expression)?.kind,
            Token::Open(_) => AstKind::List(self.bracketed(']', |parser| parser.separated(Self::expression))?),
            _ => {
                let name = self.name("a value")?;
                if self.token() == Token::Open('(') {
                    // The test in `where if(x = 0, ...)` is a comparison, though it looks like a named argument.
                    let named = !(self.in_condition && name.text == "if");
                    let arguments = self.bracketed(')', |parser| parser.separated(|parser| parser.argument(named)))?;
                    AstKind::Call(name, arguments)
                } else {
                    AstKind::Name(name)
                }
            }
        };
        Ok(self.since(start, kind))
    }

    /// A name; `what` describes it for the error.
    pub fn name(&mut self, what: &str) -> Result<Name, Error> {
        let opens_clause = self.is_keyword() && matches!(self.next_token(), Token::Word | Token::Number(_));
        if opens_clause || !self.eat(Token::Word) {
            return Err(self.expected(what));
        }
        let span = self.previous_span();
        Ok(Name { text: self.text[span.clone()].trim_matches('`').to_owned(), span })
    }

    fn argument(&mut self, named: bool) -> Result<Argument, Error> {
        if named && self.token() == Token::Word && self.next_token() == Token::Equals {
            let name = self.name("a name")?;
            self.position += 1;
            return Ok(Argument::Named(name, self.expression()?));
        }
        let value = self.expression()?;
        Ok(if self.eat_word("on") {
            Argument::On(value, self.name("`boundary` or the name of a shape")?)
        } else if self.eat_word("in") {
            Argument::In(value, self.name("the name of a shape")?)
        } else {
            Argument::Plain(value)
        })
    }

    /// Items between commas, up to a closing bracket.
    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !matches!(self.token(), Token::Close(_) | Token::End) {
            items.push(item(self)?);
            if !self.eat(Token::Comma) {
                break;
            }
        }
        Ok(items)
    }

    /// What `inside` reads between the opening bracket, which is next, and `close`.
    fn bracketed<T>(&mut self, close: char, inside: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let open = self.span();
        self.position += 1;
        let result = self.nested(inside)?;
        if self.eat(Token::Close(close)) { Ok(result) } else { Err(self.unclosed(open, close)) }
    }

    /// Every cycle of the recursion passes through here, which bounds the stack and the depth of the tree.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn since(&self, start: usize, kind: AstKind) -> Ast {
        Ast { span: start..self.previous_span().end, kind }
    }
}

/// The errors. They are cold so that their strings stay out of the frames of the recursion.
impl Parser<'_> {
    #[cold]
    fn too_deep(&self) -> Error {
        Error::new(self.previous_span(), "the expression is nested too deeply")
            .with_help(format!("brackets, signs and powers may nest {MAX_DEPTH} deep; give the inner parts names"))
    }

    #[cold]
    fn unclosed(&self, open: Span, close: char) -> Error {
        let bracket = &self.text[open.clone()];
        let closes_later = || {
            let mut depth = 1;
            self.tokens[self.position..].iter().any(|(token, _)| {
                depth += i32::from(matches!(token, Token::Open(_))) - i32::from(matches!(token, Token::Close(_)));
                depth == 0 || *token == Token::Excess
            })
        };
        match self.token() {
            Token::Close(other) => {
                Error::new(self.span(), format!("`{other}` does not match the `{bracket}` before it"))
                    .with_help(format!("close it with `{close}`"))
            }
            _ if closes_later() => self.unexpected(),
            _ => Error::new(open, format!("this `{bracket}` is never closed")).with_help(format!("add a `{close}`")),
        }
    }

    /// The error where `what` should come next and does not.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let message = match self.token() {
            Token::Excess => return self.unexpected(),
            Token::End if self.position == 0 => "the expression is empty".to_owned(),
            Token::End => {
                let last = self.previous_span();
                return Error::new(last.clone(), format!("expected {what} after `{}`", excerpt(&self.text[last])));
            }
            _ => format!("expected {what}, found `{}`", excerpt(self.written())),
        };
        let help = match self.token() {
            Token::Operator(Operator::Union) => Some("write `abs(x)` for `|x|`, and `or` for `||`"),
            Token::Operator(Operator::Intersection) => Some("write `and` for `&&`"),
            _ => None,
        };
        Error { span: self.span(), message, help: help.map(String::from) }
    }

    /// The error for a token that cannot follow the operand before it.
    #[cold]
    pub fn unexpected(&self) -> Error {
        let (before, found) = (excerpt(&self.text[self.previous_span()]), excerpt(self.written()));
        let error = |message: &str| Error::new(self.span(), message);
        match self.token() {
            Token::Excess => error("the expression is too long")
                .with_help(format!("it may hold {MAX_TOKENS} numbers, names and symbols")),
            Token::Close(_) => {
                error(&format!("this `{found}` closes nothing")).with_help("remove it, or add the opening bracket")
            }
            Token::Equals => error("unexpected `=`").with_help("write `==` to compare"),
            Token::Comma => error("unexpected `,`")
                .with_help("commas separate arguments; write a decimal as `0.5`, and a point as `[x, y]`"),
            Token::Open('[') => error("unexpected `[`").with_help("group and call with `(` and `)`"),
            Token::Word | Token::Number(_) | Token::Open(_) if !self.is_keyword() => {
                let span = self.previous_span().start..self.span().end;
                let rest = if self.token() == Token::Open('(') { "...)" } else { "" };
                let help = match crate::lower::is_built_in(&before) {
                    true => format!("a function takes parentheses: `{before}({found})`"),
                    false => format!("to multiply, write `{before}*{found}{rest}`"),
                };
                Error::new(span, format!("an operator is missing between `{before}` and `{found}`")).with_help(help)
            }
            _ => error(&format!("unexpected `{found}`")),
        }
    }
}
