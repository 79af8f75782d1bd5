use jetpde_expr::{latex, parse, parse_statement, statement_mathml, sympy};

#[test]
fn laws_are_written_for_latex_and_for_sympy() {
    for (text, in_latex, in_sympy) in [
        ("-0.5*u*u_x + 2e-9*u_xx^2", r"-0.5\,u\,u_{x} + 2 \times 10^{-9}\,u_{xx}^{2}", "-0.5*u*u_x + 2e-9*u_xx**2"),
        ("(a + b)/(c*E)*3", r"\frac{a + b}{c\,E} \cdot 3", "(a + b)/(c*Symbol('E'))*3"),
        ("exec(u)", r"\mathrm{exec}\left(u\right)", "Function('exec')(u)"),
        ("a - (b - c)", r"a - \left(b - c\right)", "a - (b - c)"),
        ("(-gamma)^-k", r"\left(-{\gamma}\right)^{-k}", "(-Symbol('gamma'))**(-k)"),
        ("abs(sin(pi*x))", r"\left|\mathrm{sin}\left({\pi}\,x\right)\right|", "Abs(sin(pi*x))"),
        (
            "if(0 < u <= 1, u, 0)",
            r"\mathrm{if}\left(0 < u \le 1, u, 0\right)",
            "Piecewise((u, And(Lt(0, u), Le(u, 1))), (0, True))",
        ),
    ] {
        let ast = parse(text).unwrap();
        assert_eq!((latex(&ast).as_str(), sympy(&ast).as_str()), (in_latex, in_sympy));
    }
}

#[test]
fn a_statement_keeps_its_place_in_mathml() {
    let found = statement_mathml(&parse_statement("T_t = nu on wall where x < 1").unwrap());
    let expected = "<msub><mrow><mi>T</mi></mrow><mrow><mi>t</mi></mrow></msub><mo>=</mo><mi>ν</mi><mtext>&ensp;on&ensp;</mtext>\
        <mi>wall</mi><mtext>&ensp;where&ensp;</mtext><mi>x</mi><mo>&lt;</mo><mn>1</mn>";
    assert_eq!(found, expected);
}
