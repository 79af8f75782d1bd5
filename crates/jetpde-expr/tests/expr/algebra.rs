//! Simplification, derivatives, rewriting and printing.

use std::f64::consts::{LN_2, PI};

use jetpde_expr::Node;

use super::*;

#[test]
fn constructors_fold_constants_and_drop_zeros_and_ones() {
    assert_eq!(expr("(0*y + 1*x^1/1 - 0)*y^0 + if(1 < 2, 0, a) + 0/b"), expr("--x"));
    let x = Expr::var(X);
    assert_eq!([&x, &x].into_iter().sum::<Expr>() - 2.0 * -x.powi(2), expr("x + x - 2*-x^2"));
    assert_ne!(expr("x - y"), expr("y - x"));
}

#[test]
fn derivatives_to_fourth_order_match_finite_differences() {
    let unary = UNARY.map(|f| format!("{f}(0.3 + x*x/2)"));
    let others = [
        "x^3 - 1/x + x^-2",
        "(1 + x^2)^x + 2^x + (2 + x)^1.5",
        "sin(x)/(2 + x)",
        "abs(x)*x + gamma(x)",
        "atan2(x^2, 1 - x)",
        "min(x^2, sin(x)) + max(x^3, cos(2*x))",
        "mod(7*x, 2 + x^2)",
        "if(x < 0, exp(x), x^5) + x*(x > 0 and not x == 1)",
    ];
    for text in unary.iter().map(String::as_str).chain(others) {
        let mut f = expr(text);
        for _ in 0..4 {
            let derivative = f.derivative(X);
            for x in [-1.4, -0.6, 0.45, 1.1] {
                assert_close(derivative.value(|_| x), slope(|h| f.value(|_| x + h)), 1e-7, text);
            }
            f = derivative;
        }
    }
}

#[test]
fn polygamma_matches_closed_forms() {
    let (euler, zeta_3) = (0.5772156649015329, 1.2020569031595942);
    for (text, value) in [
        ("polygamma(0, 1)", -euler),
        ("polygamma(0, -0.5)", 2.0 - euler - 2.0 * LN_2),
        ("polygamma(0, -1000000.25) - polygamma(0, 1000001.25)", PI),
        ("polygamma(1, 1)", PI * PI / 6.0),
        ("polygamma(1, -0.5)", PI * PI / 2.0 + 4.0),
        ("polygamma(2, 1)", -2.0 * zeta_3),
        ("polygamma(3, 0.5)", PI.powi(4)),
        ("polygamma(7, 1)", 5040.0 * PI.powi(8) / 9450.0),
    ] {
        assert_close(expr(text).as_number().unwrap(), value, 1e-14, text);
    }
    assert!(expr("polygamma(1, -2)").as_number().unwrap().is_nan());
}

#[test]
fn derivatives_stay_finite_where_the_function_is_flat() {
    for (text, x) in [("d(sqrt(max(x, 0)), x)", -1.0), ("d(if(x > 0, log(x), 1), x)", 0.0), ("d(x^(a + 2), a)", 0.0)] {
        assert_eq!(expr(text).value(|_| x), 0.0, "{text}");
    }
}

#[test]
fn the_chain_rule_raises_the_order_of_calls() {
    let flux = expr("d(g(f(x, y))*d(f(x, y), x), x)");
    assert_eq!(flux.text(&Plane), "g1(f(x, y))*f10(x, y)*f10(x, y) + g(f(x, y))*f20(x, y)");
    assert_eq!(expr("d(f(1, y), x)"), Expr::number(0.0));
    assert_eq!(expr("d(d(f(x, y), x), y)"), expr("d(d(f(x, y), y), x)"));
}

#[test]
fn a_partial_holds_other_derivatives_fixed() {
    let (u, u_x) = (expr("f(x)"), expr("d(f(x), x)"));
    let law = &u * &u_x + expr("g(f(x))");
    assert_eq!(law.partial(&u).text(&Plane), "f1(x) + g1(f(x))");
    assert_eq!(law.partial(&u_x), u);
}

#[test]
fn substitution_is_simultaneous_and_simplifies() {
    let with = |var| [(X, expr("y")), (Y, expr("x")), (A, expr("0"))].into_iter().find(|p| p.0 == var).map(|p| p.1);
    assert_eq!(expr("f(x, y) - x + a*b").substitute(with), expr("f(y, x) - y"));
}

#[test]
fn a_rule_sees_rewritten_children() {
    let doubled = expr("f(f(x))").rewrite(|expr| match expr.node() {
        Node::Call(call) => Some(2.0 * &call.arguments[0]),
        _ => None,
    });
    assert_eq!(doubled, expr("2*(2*x)"));
}

#[test]
fn shared_nodes_are_met_once() {
    let mut met = Vec::new();
    expr("sin(x)*y + sin(x)").walk(|expr| met.push(expr.text(&Plane)));
    assert_eq!(met, ["x", "sin(x)", "y", "sin(x)*y", "sin(x)*y + sin(x)"]);

    // As a tree this has 2^100 leaves.
    let power = (0..100).fold(Expr::var(X), |power, _| &power * &power);
    assert_eq!(power.size(), 101);
    assert_eq!(power.derivative(X).value(|_| 1.0), 2f64.powi(100));
    assert!(power.any(|node| *node == Node::Var(X)) && !power.any(|node| *node == Node::Var(Y)));
}

#[test]
fn text_has_only_the_parentheses_it_needs() {
    for text in [
        "x - (y - 1) - a/(b*x)",
        "-x^2 + (-x)^y^2*(x^y)^-2",
        "-0.25*x + 1e-20*(-2)^y",
        "if(x < 0 and (y <= 1 or not a == b), f(x + 1, g()), polygamma(2, x))",
        "(x < y) < 1",
        "x^(-1/0)",
    ] {
        assert_eq!(expr(text).text(&Plane), text);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn text_parses_to_the_same_expression(text in any_text()) {
        for original in [expr(&text), expr(&text).derivative(X)] {
            prop_assert_eq!(expr(&original.text(&Plane)), original);
        }
    }
}
