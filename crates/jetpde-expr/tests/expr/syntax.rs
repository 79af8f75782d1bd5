//! What text means, and what its mistakes are told.

use jetpde_expr::{AstKind, Operator, Place, parse_condition, parse_statement};

use super::*;

#[test]
fn constants_have_their_usual_values() {
    for (text, value) in [
        ("1 + 2*3 - 4/8", 6.5),
        ("8 - 4 - 2", 2.0),
        ("8/4/2", 1.0),
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**3**2", 512.0),
        ("2^-1*4", 2.0),
        ("2^-2^2", 0.0625),
        ("(-2)^3", -8.0),
        ("+1 - -1", 2.0),
        (".5 + 5. + 1e-3*1E+3", 6.5),
        ("cos(pi) + cos(π)", -2.0),
        ("mod(-1, 3) + 10*mod(1, -3) + mod(6, -3)", -18.0),
        ("sign(0) + sign(-3) + floor(-0.5)", -2.0),
        ("min(3, 1, 2) + max(1, 5)", 6.0),
        ("4*atan2(1, -1)/pi", 3.0),
        ("gamma(5) + sech(0) + log(exp(2))", 27.0),
        ("erf(1)", 0.8427007929497149),
        ("3 > 2 > 1", 1.0),
        ("-3 < -2 < -1", 1.0),
        ("0 < 2 < 1", 0.0),
        ("1 or 1 and 0", 1.0),
        ("not 1 == 2 and 1 != 2", 1.0),
        ("if(2 >= 2, 7, 8) + if(2 > 2, 70, 80)", 87.0),
    ] {
        assert_close(expr(text).as_number().unwrap(), value, 1e-15, text);
    }
}

#[test]
fn pasted_text_reads_like_typed_text() {
    let pasted = "\u{feff}−2\u{a0}×\u{202f}θ·x – 1e−3\u{200b} ≤\ty÷2\r\n";
    assert_eq!(expr(pasted), expr("-2*θ*x - 1e-3 <= y/2"));
    for name in ["ν", "λ₁", "Größe_2", "u_xxt", "_k", "e\u{301}", "at"] {
        assert_eq!(parse(name).unwrap().as_name().unwrap().text, name);
    }
}

#[test]
fn a_declared_name_may_be_that_of_a_function() {
    struct Gas;
    impl Scope for Gas {
        type Error = Error;
        fn name(&mut self, name: &Name) -> Result<Option<Expr>, Error> {
            Ok(["gamma", "pi"].contains(&name.text.as_str()).then(|| Expr::number(4.0)))
        }
        fn call(&mut self, _: &Name, _: &[Argument], _: Span) -> Result<Option<Expr>, Error> {
            Ok(None)
        }
        fn known(&self) -> Vec<String> {
            vec!["gamma".into(), "pi".into()]
        }
    }
    assert_eq!(lower(&parse("gamma(gamma)*pi").unwrap(), &mut Gas), Ok(Expr::number(24.0)));
}

#[test]
fn statements_have_a_place_and_a_filter() {
    let text = "k*dn(T) = (h + 1)*T at x = -1, y = 2*pi where 0 < t < 1 and z = 0";
    let statement = parse_statement(text).unwrap();
    assert_eq!((&text[statement.left.span], &text[statement.right.span]), ("k*dn(T)", "(h + 1)*T"));
    let Place::At(fixed) = statement.place else { panic!("{:?}", statement.place) };
    let fixed: Vec<_> = fixed.iter().map(|(name, value)| (name.text.as_str(), &text[value.span.clone()])).collect();
    assert_eq!(fixed, [("x", "-1"), ("y", "2*pi")]);
    assert_eq!(&text[statement.filter.unwrap().span], "0 < t < 1 and z = 0");

    let place = |text| parse_statement(text).unwrap().place;
    assert_eq!(place("u_t = u_xx where x > 0"), Place::Everywhere);
    assert_eq!(place("u = 0 on boundary"), Place::On(Name { text: "boundary".into(), span: 9..17 }));
    assert_eq!(place("u(x = 1) = 0 in core"), Place::In(Name { text: "core".into(), span: 16..20 }));
}

#[test]
fn one_equals_sign_compares_in_a_condition() {
    let condition = parse_condition("x = 0 or if(y = 1, a = 2, b)").unwrap();
    assert_eq!(lower(&condition, &mut Plane), read("x == 0 or if(y == 1, a == 2, b)"));
}

#[test]
fn arguments_take_four_forms() {
    let text = "f([1, 2], x = 1, u^2 on wall, u in core)";
    let AstKind::Call(_, arguments) = parse(text).unwrap().kind else { panic!() };
    assert!(matches!(arguments[..], [Argument::Plain(_), Argument::Named(..), Argument::On(..), Argument::In(..)]));
    let written: Vec<_> = arguments.iter().map(|argument| &text[argument.span()]).collect();
    assert_eq!(written, ["[1, 2]", "x = 1", "u^2 on wall", "u in core"]);
    assert!(matches!(&arguments[0].plain().unwrap().kind, AstKind::List(items) if items.len() == 2));
}

#[test]
fn shapes_combine_left_to_right_with_intersections_first() {
    let text = "left | right & lens - hole";
    let AstKind::Chain(_, rest) = parse(text).unwrap().kind else { panic!() };
    let rest: Vec<_> = rest.into_iter().map(|(operator, shape)| (operator, &text[shape.span])).collect();
    assert_eq!(rest, [(Operator::Union, "right & lens"), (Operator::Sub, "hole")]);
}

#[track_caller]
fn assert_told(text: &str, error: Error, quoted: &str, advice: &str) {
    let said = format!("{error}; {}", error.help.as_deref().unwrap_or(""));
    assert!(said.contains(advice), "{text}: {said}");
    assert_eq!(&text[error.span], quoted, "{text}: {said}");
}

#[test]
fn mistakes_in_expressions_are_located_and_explained() {
    for (text, quoted, advice) in [
        (" ", "", "empty"),
        ("1 + 2x", "2x", "`2*x`"),
        ("2(x)", "2(", "`2*(...)`"),
        ("sin(2x)", "2x", "`2*x`"),
        ("(x)(y)", ")(", "operator is missing"),
        ("x(1 - x)", "x", "`x*(...)`"),
        ("sin x", "sin x", "`sin(x)`"),
        ("sin + 1", "sin", "`sin(...)`"),
        ("sin(x*(1 + y)", "(", "never closed"),
        ("x*(1 + y))", ")", "closes nothing"),
        ("(x]", "]", "does not match"),
        ("x +", "+", "expected a value after"),
        ("x * / y", "/", "expected a value"),
        ("ln(x)", "ln", "`log`"),
        ("y''", "'", "`u_xx`"),
        ("x²", "²", "`x^2`"),
        ("e^x", "e", "`exp(x)`"),
        ("0,5", ",", "`0.5`"),
        ("1.2.3", "1.2.3", "not a number"),
        ("1e999", "1e999", "too large"),
        ("1 + sin(x, y)", "sin(x, y)", "takes 1 argument, not 2"),
        ("max(x)", "max(x)", "2 or more"),
        ("if(x, y)", "if(x, y)", "takes 3 arguments, not 2"),
        ("if(x = 0, 1, 2)", "x = 0", "`==`"),
        ("polygamma(0.5, x)", "polygamma(0.5, x)", "whole number"),
        ("θ*viscosty", "viscosty", "did you mean `viscosity`"),
        ("X", "X", "did you mean `x`"),
        ("z", "z", "x, y, a, b"),
        ("Sin(x)", "Sin", "did you mean `sin`"),
        ("sqtr(x)", "sqtr", "did you mean `sqrt`"),
        ("bessel(x)", "bessel", "sin, cos"),
        ("x < 1 && y < 1", "&", "`and`"),
        ("(x < 1)&(y < 1)", "&", "`and`"),
        ("|x|", "|", "`abs(x)`"),
        ("2*[x + 1]", "[x + 1]", "group with `(`"),
    ] {
        assert_told(text, read(text).unwrap_err(), quoted, advice);
    }
}

#[test]
fn mistakes_in_statements_are_located_and_explained() {
    for (text, quoted, advice) in [
        ("u_t + u_x", "u_t + u_x", "has no `=`"),
        ("u at x = 0", "u", "has no `=`"),
        ("u == 0", "u == 0", "single `=`"),
        ("u = v = 0", "=", "second"),
        ("u =", "=", "expected a value after"),
        ("u = at t = 0", "at", "expected a value"),
        ("sin(u = 0", "(", "never closed"),
        ("u*(1 - u = 0", "(", "never closed"),
        ("u = sin(x at t = 0", "(", "never closed"),
        ("u = 0 at boundary", "boundary", "`on boundary`"),
        ("u = 0 on x = 0", "=", "`at x = 0`"),
        ("u = 0 at x = 0, x = 1", "x", "already fixed"),
        ("u = 0 at t = 0 on boundary", "on", "at most one place"),
        ("u = 0 where x < 1 on boundary", "on", "then `where"),
        ("u = 0 on", "on", "name of a shape"),
    ] {
        assert_told(text, parse_statement(text).unwrap_err(), quoted, advice);
    }
}

/// Reads `text` in every way. Each gives a result, or an error whose span can be quoted.
fn check_spans(text: &str) {
    let errors = [read(text).err(), parse_condition(text).err(), parse_statement(text).err()];
    for error in errors.into_iter().flatten() {
        assert!(text.get(error.span.clone()).is_some(), "{text:?}: {error:?}");
    }
}

const PIECES: &[&str] = &[
    "x", "θ", "f", "sin", "if", "1", ".", "e", "2.5", "+", "-", "−", "*", "^", "<", "=", "!", "(", "(", ")", ")", "[",
    "]", ",", "|", "&", " ", "\u{a0}", " not ", " and ", " at ", " on ", " in ", " where ",
];

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn no_characters_cause_a_panic(characters in prop::collection::vec(any::<char>(), 0..8)) {
        check_spans(&String::from_iter(characters));
    }

    #[test]
    fn no_tokens_cause_a_panic(pieces in prop::collection::vec(select(PIECES), 0..10)) {
        check_spans(&pieces.concat());
        check_spans(&format!("x = {}", pieces.concat()));
    }

    #[test]
    fn no_slip_in_good_text_causes_a_panic(text in any_text(), at: prop::sample::Index, piece in select(PIECES)) {
        let (before, after) = text.split_at(at.index(text.len()));
        check_spans(before);
        check_spans(&format!("{before}{piece}{}", &after[1..]));
    }
}
