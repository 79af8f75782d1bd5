//! Deep and long input, on a small stack.

use jetpde_expr::{MAX_DEPTH, MAX_TOKENS, Tape, parse_statement};

use super::*;

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}x{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_past_it() {
    on_small_stack(|| {
        // The last form passes through every precedence at each level, which takes the most stack.
        let forms = [("(", ")"), ("-", ""), ("+", ""), ("not ", ""), ("x^", ""), ("f(", ")")];
        for (open, close) in forms.into_iter().chain([("x or x and x < x + x*sin(", ")")]) {
            let ast = parse(&nested(open, close, MAX_DEPTH)).unwrap();
            assert_eq!(ast.clone(), ast);
            assert!(lower(&ast, &mut Plane).is_ok());
            for depth in [MAX_DEPTH + 1, 100_000] {
                let error = parse_statement(&format!("u = {}", nested(open, close, depth))).unwrap_err();
                assert!(error.message.contains("nested too deeply"), "{open}: {error}");
            }
        }
        assert!(parse(&"[".repeat(100_000)).unwrap_err().message.contains("nested too deeply"));
    });
}

#[test]
fn a_long_sum_passes_through_everything() {
    on_small_stack(|| {
        let terms = MAX_TOKENS / 2;
        let text = vec!["a"; terms].join(" + ");
        let sum = expr(&text);
        assert_eq!(sum.size(), terms);
        assert_eq!(sum.value(|_| 2.0), 2.0 * terms as f64);
        assert_eq!(sum.derivative(A).as_number(), Some(terms as f64));
        assert_eq!(sum.substitute(|_| Some(Expr::var(B))).text(&Plane), text.replace('a', "b"));
        assert_eq!(sum.rewrite(|_| None), sum);
        assert_eq!(Tape::compile(&[sum]).outputs(), 1);
    });
}

#[test]
fn text_past_the_length_limit_is_refused() {
    let sum = vec!["a"; MAX_TOKENS].join("+");
    for text in [format!("sin({sum})"), format!("-{sum}"), sum] {
        assert_eq!(parse(&text).unwrap_err().message, "the expression is too long");
    }
}

#[test]
fn messages_stay_short() {
    for text in ["q".repeat(100_000), format!("2{}", "q".repeat(100_000)), "9".repeat(100_000)] {
        let error = read(&text).unwrap_err();
        assert!(error.message.len() + error.help.unwrap().len() < 300);
    }
}
