//! Expressions as mathematics, in LaTeX or in MathML.

use super::{Argument, Ast, AstKind, Operator, Place, Precedence, Statement};

const GREEK: &str = "alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ \
    phi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω";

/// An expression in LaTeX, without dollar signs.
pub fn latex(ast: &Ast) -> String {
    Style::Latex.expression(ast)
}

/// An expression as the content of a `math` element.
pub fn mathml(ast: &Ast) -> String {
    Style::MathMl.expression(ast)
}

/// A statement as the content of a `math` element.
pub fn statement_mathml(Statement { left, right, place, filter }: &Statement) -> String {
    let style = Style::MathMl;
    let equation = |left: String, right: &Ast| left + &style.sign("=", "=") + &style.expression(right);
    let place = match place {
        Place::Everywhere => String::new(),
        Place::At(fixed) => {
            style.word("at") + &style.list(fixed.iter().map(|(name, value)| equation(style.name(&name.text), value)))
        }
        Place::On(name) => style.word("on") + &style.name(&name.text),
        Place::In(name) => style.word("in") + &style.name(&name.text),
    };
    let filter = filter.as_ref().map(|filter| style.word("where") + &style.expression(filter));
    equation(style.expression(left), right) + &place + &filter.unwrap_or_default()
}

impl Ast {
    /// How tightly it holds together.
    pub(super) fn precedence(&self) -> Precedence {
        match &self.kind {
            AstKind::Chain(_, rest) => rest[0].0.precedence(),
            AstKind::Not(_) => Precedence::Not,
            AstKind::Negate(_) => Precedence::Sign,
            _ => Precedence::Power,
        }
    }

    pub(super) fn is_atom(&self) -> bool {
        matches!(
            self.kind,
            AstKind::Number(_) | AstKind::Name(_) | AstKind::Text(_) | AstKind::Call(..) | AstKind::List(_)
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Latex,
    MathMl,
}

impl Style {
    fn sign(self, latex: &str, mathml: &str) -> String {
        if self == Style::Latex { format!(" {latex} ") } else { format!("<mo>{mathml}</mo>") }
    }

    fn word(self, word: &str) -> String {
        if self == Style::Latex { format!("\\text{{ {word} }}") } else { format!("<mtext>&ensp;{word}&ensp;</mtext>") }
    }

    /// A fraction, a power or a subscript.
    fn pair(self, tag: &str, a: &str, b: &str) -> String {
        match (self, tag) {
            (Style::MathMl, _) => format!("<{tag}><mrow>{a}</mrow><mrow>{b}</mrow></{tag}>"),
            (_, "mfrac") => format!("\\frac{{{a}}}{{{b}}}"),
            (_, "msup") => format!("{a}^{{{b}}}"),
            _ => format!("{a}_{{{b}}}"),
        }
    }

    fn fenced(self, open: &str, inside: &str, close: &str) -> String {
        match self {
            Style::Latex => format!("\\left{open}{inside}\\right{close}"),
            Style::MathMl => format!("<mrow><mo>{open}</mo>{inside}<mo>{close}</mo></mrow>"),
        }
    }

    fn list(self, items: impl Iterator<Item = String>) -> String {
        items.collect::<Vec<_>>().join(if self == Style::Latex { ", " } else { "<mo>,</mo>" })
    }

    fn gap(self) -> &'static str {
        if self == Style::Latex { "\\," } else { "<mspace width=\"0.17em\"></mspace>" }
    }

    /// Names hold only letters, digits and underscores, so none needs escaping. `spelled` makes each letter a symbol of its own.
    fn symbol(self, text: &str, spelled: bool) -> String {
        let greek = GREEK.split_whitespace().skip_while(|&name| name != text).nth(1).filter(|_| text.is_ascii());
        match (self, greek) {
            (Style::Latex, Some(_)) => format!("{{\\{text}}}"),
            (Style::Latex, None) if spelled || text.chars().count() == 1 => text.into(),
            (Style::Latex, None) => format!("\\mathrm{{{}}}", text.replace('_', "\\_")),
            (Style::MathMl, Some(letter)) => format!("<mi>{letter}</mi>"),
            (Style::MathMl, None) if text.bytes().all(|byte| byte.is_ascii_digit()) => format!("<mn>{text}</mn>"),
            (Style::MathMl, None) if spelled => text.chars().map(|letter| format!("<mi>{letter}</mi>")).collect(),
            (Style::MathMl, None) => format!("<mi>{text}</mi>"),
        }
    }

    fn name(self, text: &str) -> String {
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        match text.split_once('_').unwrap_or((stem, &text[stem.len()..])) {
            ("", _) | (_, "") => self.symbol(text, false),
            (base, suffix) => {
                let parts = suffix.split('_').map(|part| self.symbol(part, part.chars().all(|c| "txyzr".contains(c))));
                self.pair("msub", &self.symbol(base, false), &parts.collect::<Vec<_>>().join(self.gap()))
            }
        }
    }

    fn number(self, value: f64) -> String {
        let digits = |text: &str| {
            if self == Style::Latex { text.to_owned() } else { format!("<mn>{}</mn>", text.replace('-', "−")) }
        };
        match format!("{value:e}").split_once('e') {
            Some((mantissa, exponent)) if !is_plain(value) => {
                digits(mantissa) + &self.sign("\\times", "×") + &self.pair("msup", &digits("10"), &digits(exponent))
            }
            _ => digits(&value.to_string()),
        }
    }

    fn fenced_if(self, needed: bool, ast: &Ast) -> String {
        if needed { self.fenced("(", &self.expression(ast), ")") } else { self.expression(ast) }
    }

    fn expression(self, ast: &Ast) -> String {
        match &ast.kind {
            AstKind::Number(value) => self.number(*value),
            AstKind::Name(name) | AstKind::Text(name) => self.name(&name.text),
            AstKind::Negate(operand) => {
                let minus = if self == Style::Latex { "-" } else { "<mo form=\"prefix\">−</mo>" };
                minus.to_owned() + &self.fenced_if(operand.precedence() < Precedence::Product, operand)
            }
            AstKind::Not(operand) => {
                self.word("not") + &self.fenced_if(operand.precedence() < Precedence::Not, operand)
            }
            AstKind::Power(base, exponent) => {
                let is_long = matches!(base.kind, AstKind::Number(value) if !is_plain(value));
                self.pair("msup", &self.fenced_if(!base.is_atom() || is_long, base), &self.expression(exponent))
            }
            AstKind::Chain(first, rest) => self.chain(first, rest),
            AstKind::Call(name, arguments) => self.call(&name.text, arguments),
            AstKind::List(items) => self.fenced("[", &self.list(items.iter().map(|item| self.expression(item))), "]"),
        }
    }

    fn chain(self, first: &Ast, rest: &[(Operator, Ast)]) -> String {
        let level = rest[0].0.precedence();
        let mut text = self.fenced_if(first.precedence() < level && (rest[0].0 != Operator::Div), first);
        for (operator, operand) in rest {
            let right = self.fenced_if(
                operand.precedence() <= level || matches!(operand.kind, AstKind::Negate(_) if level >= Precedence::Sum),
                operand,
            );
            let base = if let AstKind::Power(base, _) = &operand.kind { base } else { operand };
            text += &match operator {
                Operator::Div => {
                    text = self.pair("mfrac", &text, &self.expression(operand));
                    continue;
                }
                Operator::Mul if matches!(base.kind, AstKind::Number(_)) => self.sign("\\cdot", "⋅"),
                Operator::Mul => self.gap().into(),
                Operator::Add => self.sign("+", "+"),
                Operator::Sub => self.sign("-", "−"),
                Operator::Or => self.word("or"),
                Operator::And => self.word("and"),
                Operator::Less => self.sign("<", "&lt;"),
                Operator::LessEqual => self.sign("\\le", "≤"),
                Operator::Greater => self.sign(">", "&gt;"),
                Operator::GreaterEqual => self.sign("\\ge", "≥"),
                Operator::Equal => self.sign("=", "="),
                Operator::NotEqual => self.sign("\\ne", "≠"),
                Operator::Union => self.sign("\\cup", "∪"),
                Operator::Intersection => self.sign("\\cap", "∩"),
            };
            text += &right;
        }
        text
    }

    fn call(self, name: &str, arguments: &[Argument]) -> String {
        let partial = if self == Style::Latex { "\\partial" } else { "<mi mathvariant=\"normal\">∂</mi>" };
        let operand = |ast: &Ast| self.gap().to_owned() + &self.fenced_if(!ast.is_atom(), ast);
        let by = |coordinate: &str| self.pair("msub", partial, coordinate);
        match (name, &arguments.iter().map(Argument::plain).collect::<Vec<_>>()[..]) {
            ("sqrt", [Some(a)]) if self == Style::Latex => format!("\\sqrt{{{}}}", self.expression(a)),
            ("sqrt", [Some(a)]) => format!("<msqrt>{}</msqrt>", self.expression(a)),
            ("abs", [Some(a)]) => self.fenced("|", &self.expression(a), "|"),
            ("laplace", [Some(a)]) => {
                let nabla = if self == Style::Latex { "\\nabla" } else { "<mi mathvariant=\"normal\">∇</mi>" };
                self.pair("msup", nabla, &self.number(2.0)) + &operand(a)
            }
            ("dn", [Some(a)]) => by(&self.name("n")) + &operand(a),
            ("d", [Some(a), Some(x)]) => by(&self.expression(x)) + &operand(a),
            ("d", [Some(a), Some(x), Some(n)]) => {
                self.pair("msup", &by(&self.expression(x)), &self.expression(n)) + &operand(a)
            }
            _ => {
                let argument = |argument: &Argument| match argument {
                    Argument::Plain(value) => self.expression(value),
                    Argument::Named(name, value) => {
                        self.name(&name.text) + &self.sign("=", "=") + &self.expression(value)
                    }
                    Argument::On(value, name) => self.expression(value) + &self.word("on") + &self.name(&name.text),
                    Argument::In(value, name) => self.expression(value) + &self.word("in") + &self.name(&name.text),
                };
                let head = if name == "integral" { self.sign("\\int", "∫") } else { self.name(name) };
                head + &self.fenced("(", &self.list(arguments.iter().map(argument)), ")")
            }
        }
    }
}

fn is_plain(value: f64) -> bool {
    value == 0.0 || (1e-3..1e6).contains(&value)
}
