//! Tapes against scalar evaluation and finite differences.

use jetpde_expr::{Adjoints, BATCH, Binary, Callees, Lanes, Node, Registers, Tape, Unary};

use super::*;

const UNKNOWNS: [f64; 2] = [0.7, -1.3];

/// The value of a variable in a lane.
fn point(unknowns: [f64; 2], lane: usize) -> impl Fn(Var) -> f64 {
    move |var| match var {
        Var::Unknown(index) => unknowns[index],
        X => -1.9 + 0.0613 * lane as f64,
        _ => 1.1 * (lane as f64).cos(),
    }
}

/// Every function is exp(Σₖ rate(k) zₖ), whose derivatives are multiples of itself.
fn rate(argument: usize) -> f64 {
    0.3 - 0.5 * argument as f64
}

fn multiple(order: &[u8]) -> f64 {
    order.iter().enumerate().map(|(k, &n)| rate(k).powi(n.into())).product()
}

fn without_calls(expr: &Expr) -> Expr {
    expr.rewrite(|expr| {
        let Node::Call(call) = expr.node() else { return None };
        let exponent = call.arguments.iter().enumerate().map(|(k, argument)| rate(k) * argument).sum();
        Some(multiple(&call.order) * Expr::unary(Unary::Exp, exponent))
    })
}

/// Both sides of a tape's callbacks.
struct World<'a> {
    tape: &'a Tape,
    results: Vec<Vec<Lanes>>,
    gradient: [Lanes; 2],
    /// The sites met going backward, and whether each was asked for the adjoints of its arguments.
    met: Vec<(usize, bool)>,
}

impl<'a> World<'a> {
    fn forward(tape: &'a Tape, registers: &mut Registers) -> Self {
        let mut world = World { tape, results: Vec::new(), gradient: [[0.0; BATCH]; 2], met: Vec::new() };
        tape.forward(registers, &mut world);
        world
    }

    fn backward(&mut self, registers: &mut Registers, seeds: &[(usize, &Lanes)]) -> [Lanes; 2] {
        self.gradient = [[0.0; BATCH]; 2];
        self.met.clear();
        self.tape.backward(registers, seeds, self);
        self.gradient
    }
}

impl Callees for World<'_> {
    fn variable(&mut self, var: Var, values: &mut Lanes) {
        *values = std::array::from_fn(|lane| point(UNKNOWNS, lane)(var));
    }

    fn call(&mut self, site: usize, arguments: &[Lanes], results: &mut [Lanes]) {
        assert_eq!(site, self.results.len());
        let value = |lane: usize| arguments.iter().enumerate().map(|(k, z)| rate(k) * z[lane]).sum::<f64>().exp();
        for (result, (_, order)) in results.iter_mut().zip(&self.tape.sites()[site].results) {
            *result = std::array::from_fn(|lane| multiple(order) * value(lane));
        }
        self.results.push(results.to_vec());
    }
}

impl Adjoints for World<'_> {
    fn unknown(&mut self, index: usize, adjoint: &Lanes) {
        self.gradient[index] = *adjoint;
    }

    fn call(&mut self, site: usize, results: &[Lanes], arguments: Option<&mut [Lanes]>) {
        self.met.push((site, arguments.is_some()));
        for (k, argument) in arguments.into_iter().flatten().enumerate() {
            for (bar, value) in results.iter().zip(&self.results[site]) {
                (0..BATCH).for_each(|lane| argument[lane] += bar[lane] * value[lane] * rate(k));
            }
        }
    }
}

#[test]
fn values_and_adjoints_match_scalar_evaluation_and_finite_differences() {
    let unary = UNARY.map(|f| format!("b*{f}(0.2 + a*x^2/3)"));
    let others = [
        "a*a - b/(a + x^2) + -b",
        "(b - x^2)^3 + (b - y^2)^-2 + (a*x)^10",
        "(a + x^2)^b + 2^(a*y) + a^1.5",
        "atan2(a*x, b + y) + mod(5*a*x, b)",
        "min(a*x, b*y) + 2*max(a*y, b*x)",
        "if(a*x < b*y or x > 1, a^2, b^3) + a*(x <= y)",
        "d(gamma(a + x^2), x)",
        "d(g(a*f(x, b*y))*d(f(x, b*y), x), x)",
        "f(a, a) + f(x, y)*g() + f(f(b, x), y)",
    ];
    let texts: Vec<_> = unary.iter().map(String::as_str).chain(others).collect();
    let outputs: Vec<_> = texts.iter().map(|text| expr(text)).collect();
    let tape = Tape::compile(&outputs);
    assert_eq!(tape.outputs(), texts.len());
    let mut registers = Registers::default();
    let mut world = World::forward(&tape, &mut registers);
    let seed: Lanes = std::array::from_fn(|lane| 1.0 + lane as f64);
    for (index, text) in texts.iter().enumerate() {
        let [by_a, by_b] = world.backward(&mut registers, &[(index, &seed)]);
        let reference = without_calls(&outputs[index]);
        for lane in 0..BATCH {
            let at = |da, db| reference.value(point([UNKNOWNS[0] + da, UNKNOWNS[1] + db], lane));
            assert_close(tape.output(&registers, index)[lane], at(0.0, 0.0), 1e-14, text);
            assert_close(by_a[lane] / seed[lane], slope(|h| at(h, 0.0)), 1e-8, text);
            assert_close(by_b[lane] / seed[lane], slope(|h| at(0.0, h)), 1e-8, text);
        }
    }
}

#[test]
fn seeds_add_up() {
    let tape = Tape::compile(&["3*a", "a", "3*a", "x"].map(expr));
    let mut registers = Registers::default();
    let seeds = [(0, &[1.0; BATCH]), (1, &[10.0; BATCH]), (2, &[100.0; BATCH]), (3, &[1000.0; BATCH])];
    assert_eq!(World::forward(&tape, &mut registers).backward(&mut registers, &seeds)[0], [313.0; BATCH]);
}

#[test]
fn the_branch_not_taken_spoils_nothing() {
    // One set of registers serves all the tapes, so stale NaNs would show too.
    let mut registers = Registers::default();
    for (text, flat) in [
        ("if(x > 0, a*log(a*x) + f(sqrt(a*x)), a)", "a"),
        ("if(x <= 0, b, b/(x + abs(x)))", "b"),
        ("a + sqrt(max(a*x, 0))", "a"),
        ("b + max(x, 0)^a", "b"),
    ] {
        let tape = Tape::compile(&[expr(text), expr(flat)]);
        let mut world = World::forward(&tape, &mut registers);
        let [found, expected] = [0, 1].map(|index| world.backward(&mut registers, &[(index, &[1.0; BATCH])]));
        for lane in (0..BATCH).filter(|&lane| point(UNKNOWNS, lane)(X) < 0.0) {
            assert_eq!(tape.output(&registers, 0)[lane], tape.output(&registers, 1)[lane], "{text}");
            assert_eq!(found.map(|bar| bar[lane]), expected.map(|bar| bar[lane]), "{text}");
        }
    }
}

#[test]
fn nan_in_the_branch_taken_shows() {
    let tape = Tape::compile(&["if(x < 0, sqrt(a*x), 0)", "max(0, log(x))", "min(log(x), 0)"].map(expr));
    let mut registers = Registers::default();
    assert!(World::forward(&tape, &mut registers).backward(&mut registers, &[(0, &[1.0; BATCH])])[0][0].is_nan());
    assert!((0..3).all(|index| tape.output(&registers, index)[0].is_nan()));
}

#[test]
fn calls_share_sites_and_idle_sites_are_skipped() {
    let tape = Tape::compile(&["d(f(x, y), y) + g(f(x, y))", "f(1, y)", "if(f(1, y) > 1, f(x, y), x)"].map(expr));
    let sites: Vec<_> = tape.sites().iter().map(|site| (site.function, site.results.len())).collect();
    assert_eq!(sites, [(0, 2), (1, 1), (0, 1)]);
    assert_eq!(tape.sites()[0].arguments, [expr("x"), expr("y")]);
    assert_eq!(tape.sites()[0].results, [(0, vec![0, 1]), (0, vec![0, 0])]);

    let mut registers = Registers::default();
    let mut world = World::forward(&tape, &mut registers);
    for (output, met) in [&[(1, true), (0, false)][..], &[(2, false)], &[(0, false)]].into_iter().enumerate() {
        world.backward(&mut registers, &[(output, &[1.0; BATCH])]);
        assert_eq!(world.met, met);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_tape_gives_the_bits_of_scalar_evaluation(text in any_text()) {
        // Whole powers are multiplied out and so round differently; a variable in the exponent prevents that.
        let output = expr(&text).rewrite(|node| match node.node() {
            Node::Binary(Binary::Pow, base, n) => Some(Expr::binary(Binary::Pow, base.clone(), n * expr("a/a"))),
            _ => None,
        });
        let tape = Tape::compile(std::slice::from_ref(&output));
        let mut registers = Registers::default();
        World::forward(&tape, &mut registers);
        for (lane, &found) in tape.output(&registers, 0).iter().enumerate().step_by(9) {
            let expected = output.value(point(UNKNOWNS, lane));
            prop_assert!(found == expected || found.is_nan() && expected.is_nan(), "{found} is not {expected}");
        }
    }
}
