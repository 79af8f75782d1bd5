//! Polynomial patches and time steps in `solve`: closed forms, problems without a solution, and the work taken.

use std::f64::consts::PI;

use jetpde::summary::Work;
use jetpde::{Method, Model, Options};

use crate::support::step;
use crate::{attempt, solve, to};

const SQUARE: &str = "x = [0, 1], y = [0, 1]";
const DISK: &str = "space = ['x', 'y'], shape = 'disk([0, 0], 1)'";
const FLOW: &str = "'u*u_x + v*u_y + p_x = nu*laplace(u)', 'u*v_x + v*v_y + p_y = nu*laplace(v)', 'u_x + v_y = 0'";

/// In one field, u.
fn single(equation: &str, conditions: &[&str], domain: &str) -> String {
    format!("fields = 'u'\nequations = '{equation}'\nconditions = {conditions:?}\ndomain = {{ {domain} }}\n")
}

/// The same, with the solution U, which the statements may use.
fn known(equation: &str, conditions: &[&str], domain: &str, solution: &str) -> String {
    single(equation, conditions, domain) + &format!("define.U = '{solution}'\nreference.u = 'U'\n")
}

/// Holds a result to its references and to its own estimate.
#[track_caller]
fn solved(text: &str, method: Method, tolerance: f64) -> Model {
    let model = solve(text, "", tolerance);
    let summary = &model.summary;
    let error = summary.errors.values().copied().reduce(f64::max).unwrap_or(0.0);
    assert!(summary.trusted && summary.method == method && summary.estimated_error <= tolerance, "{text}: {summary:?}");
    assert!(error < 10.0 * summary.estimated_error.max(1e-12), "{text}: {summary:?}");
    model
}

fn at(model: &Model, point: &[f64], expression: &str) -> f64 {
    let columns: Vec<Vec<f64>> = point.iter().map(|&x| vec![x]).collect();
    model.predict(0, &columns, &[expression]).unwrap().expressions[0][0]
}

/// Each limit on the coefficients is about half above what is taken.
#[test]
fn corners_layers_waves_and_narrow_sources_are_resolved_with_few_coefficients() {
    let given = ["u = U on boundary"];
    let notched = "space = ['x', 'y'], shape = 'disk([0, 0], 1) - triangle([0, 0], [-3, 1], [-3, -1])'";
    let ball = "space = ['x', 'y', 'z'], shape = 'sphere([0, 0, 0], 1)'";
    let far = "space = ['x', 'y'], shape = 'disk([5e5, 4e6], 30)'";
    for (equation, domain, solution, most) in [
        ("laplace(u) = 0", notched, "(x^2 + y^2)^0.28*cos(0.56*atan2(y, x))", 7500),
        ("laplace(u) = 0", SQUARE, "atan2(y, x - 0.3)", 58000),
        ("u_x - 1e-4*u_xx = 1", "x = [0, 1]", "x - exp((x - 1)*1e4)", 210),
        ("u_x - 1e-3*laplace(u) = 1e-3*pi^2*U", SQUARE, "sin(pi*y)*(1 - exp((x - 1)*1e3))", 1600),
        ("laplace(u) + 2500*u = 0", SQUARE, "sin(30*x + 40*y)", 11500),
        ("laplace(u) = laplace(U)", SQUARE, "x + exp(-1e4*((x - 0.3)^2 + (y - 0.6)^2))", 4000),
        ("laplace(u) = 0", ball, "exp(5*x/3)*sin(y)*cos(4*z/3)", 3500),
        ("laplace(u) = 0", far, "293 + exp((x - 5e5)/30)*cos((y - 4e6)/30)", 250),
    ] {
        let work = solved(&known(equation, &given, domain, solution), Method::Polynomial, 1e-5).summary.work;
        assert!(work.weights <= most, "{solution}: {work:?}");
    }
}

#[test]
fn conditions_of_every_kind_hold() {
    let periodic = format!("{SQUARE}, periodic = ['x']");
    let (clamped, mixed) = (
        ["u = 0 on boundary", "dn(u) = 0 on boundary"],
        ["u = U on boundary where y > 0 or x < 0.4", "dn(u) = 0 on boundary where y <= 0 and x >= 0.4"],
    );
    for text in [
        known("laplace(laplace(u)) = 64", &clamped, DISK, "(1 - x^2 - y^2)^2"),
        known("laplace(u) = 0", &mixed, SQUARE, "((x - 0.4)^2 + y^2)^0.25*cos(atan2(y, x - 0.4)/2)"),
        known("laplace(u) = -2*pi^2*U", &["dn(u) = 0 on boundary"], SQUARE, "cos(pi*x)*cos(pi*y)"),
        known("laplace(u) = (1 - 4*pi^2)*U", &["u = U on boundary"], &periodic, "sin(2*pi*x + 1)*exp(y)"),
        known("u_xx + 2*u_x/x + u^5 = 0", &["u = 1 at x = 0", "u_x = 0 at x = 0"], "x = [0, 10]", "(1 + x^2/3)^-0.5"),
    ] {
        solved(&text, Method::Polynomial, 1e-4);
    }
}

#[test]
fn a_flux_crosses_a_jump_in_space_or_in_the_field() {
    let law = "d(k*u_x, x) + d(k*u_y, y) = 0";
    let inclusion = "if(x^2 + y^2 < 0.25, 2*x/101, x*(1 - 99/404/(x^2 + y^2)))";
    let text = known(law, &["u = U on boundary"], "x = [-1, 1], y = [-1, 1]", inclusion);
    solved(&(text + "define.k = 'if(x^2 + y^2 < 0.25, 100, 1)'"), Method::Polynomial, 1e-6);
    let frozen = known("d(k*u_x, x) = 0", &["u = U on boundary"], "x = [0, 1]", "(x - 0.3)*if(x < 0.3, 0.5, 1)");
    solved(&(frozen + "define.k = 'if(u < 0, 2, 1)'"), Method::Polynomial, 1e-4);
}

#[test]
fn nonlinear_problems_need_no_guess() {
    let scherk = known(
        "d(u_x/s, x) + d(u_y/s, y) = 0",
        &["u = U on boundary"],
        "x = [-1.4, 1.4], y = [-1.4, 1.4]",
        "log(cos(y)/cos(x))",
    );
    solved(&(scherk + "define.s = 'sqrt(1 + u_x^2 + u_y^2)'"), Method::Polynomial, 1e-5);
    let porous = known("d(u^2*u_x, x) = -1", &["u = 0.1 on boundary"], "x = [0, 1]", "(0.001 + 1.5*x*(1 - x))^(1/3)");
    solved(&porous, Method::Polynomial, 1e-6);
    let kovasznay = format!(
        "fields = ['u', 'v', 'p']\nequations = [{FLOW}]\nconditions = ['u = U on boundary', 'v = V on boundary']
         domain = {{ x = [-0.5, 1], y = [-0.5, 1.5] }}\nreference = {{ u = 'U', v = 'V' }}
         define = {{ nu = 0.025, l = '20 - sqrt(400 + 4*pi^2)', U = '1 - exp(l*x)*cos(2*pi*y)', V = 'l/(2*pi)*exp(l*x)*sin(2*pi*y)' }}"
    );
    solved(&kovasznay, Method::Polynomial, 1e-6);
    // Blasius's wall shear.
    let wall = ["u = 0 at x = 0", "u_x = 0 at x = 0", "u_x = 1 at x = 15"];
    let layer = solved(&single("u_xxx + u*u_xx/2 = 0", &wall, "x = [0, 15]"), Method::Polynomial, 1e-8);
    assert!((at(&layer, &[0.0], "u_xx") - 0.332_057_336).abs() < 1e-7);
}

#[test]
fn newton_converges_in_the_cut_cells_around_a_cylinder() {
    for centre in [0.2, 0.23] {
        let text = format!(
            "fields = ['u', 'v', 'p']\nequations = [{FLOW}]\ndefine.nu = 1e-3
             conditions = ['u = 7*y*(0.41 - y)*if(x < 0.1, 1, 0) on boundary where x < 2.2', 'v = 0 on boundary', 'nu*u_x = p at x = 2.2']
             domain = {{ space = ['x', 'y'], shape = 'rectangle([0, 0], [2.2, 0.41]) - disk([{centre}, 0.2], 0.05)' }}"
        );
        solved(&text, Method::Polynomial, 1e-5);
    }
}

#[test]
fn shapes_and_constraints_are_stepped() {
    let (start, wall) = ("u = U at t = 0", "u = U on boundary");
    let drum = known(
        "u_tt = laplace(u)",
        &[start, "u_t = d(U, t) at t = 0", wall],
        &format!("t = [0, 2], {DISK}"),
        "sin(3*x + 4*y - 5*t)",
    );
    let model = solved(&drum, Method::Step, 1e-4);
    assert!((at(&model, &[1.3, 0.2, -0.4], "u_t") + 5.0 * 7.5f64.cos()).abs() < 5e-3);
    let vortices = format!(
        "fields = ['u', 'v', 'p']\nequations = [{}]\ndomain = {{ t = [0, 2], x = [0, 3], y = [0, 3] }}
         conditions = ['{start}', 'v = V at t = 0', '{wall}', 'v = V on boundary']\nreference = {{ u = 'U', v = 'V' }}
         define = {{ nu = 0.05, U = 'cos(x)*sin(y)*exp(-2*nu*t)', V = '-sin(x)*cos(y)*exp(-2*nu*t)' }}",
        FLOW.replace("'u*u_x", "'u_t + u*u_x").replace("'u*v_x", "'v_t + u*v_x")
    );
    solved(&vortices, Method::Step, 1e-4);
}

#[test]
fn a_sudden_start_is_stepped_alike_by_solve_and_simulate() {
    let text = single("u_t = laplace(u)", &["u = 1 at t = 0", "u = 0 on boundary"], &format!("t = [0, 0.2], {DISK}"));
    // The centre has Σ 2·exp(-j²t)/(j·J₁(j)), over the zeros j of J₀.
    let modes =
        [(2.404_825_557_7, 0.519_147_497_3), (5.520_078_110_3, -0.340_264_806_6), (8.653_727_912_9, 0.271_452_3)];
    let centre: f64 = modes.iter().map(|&(j, slope): &(f64, f64)| 2.0 * (-0.2 * j * j).exp() / (j * slope)).sum();
    assert!((at(&solved(&text, Method::Step, 1e-3), &[0.2, 0.0, 0.0], "u") - centre).abs() < 1e-4);
    let run = step(&text, "").unwrap();
    let distance = |row: &usize| (run.points[0][*row] - 0.2).abs() + run.points[1][*row].hypot(run.points[2][*row]);
    let nearest = (0..run.fields[0].len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
    assert!(run.summary.trusted && (run.fields[0][nearest] - centre).abs() < 2e-3, "{:?}", run.summary);
}

#[test]
fn a_beam_that_is_loaded_from_rest_is_stepped() {
    let conditions = ["u = 0 at t = 0", "u_t = 0 at t = 0", "u = 0 on boundary", "u_xx = 0 on boundary"];
    let text = single("u_tt + u_xxxx = sin(t)", &conditions, "t = [0, 3], x = [0, 1]");
    // The sum of its modes, each driven from rest.
    let mode = |n: f64, t: f64| {
        let rate = (n * PI).powi(2);
        4.0 / (n * PI) * (t.sin() - (rate * t).sin() / rate) / (rate * rate - 1.0) * (n * PI / 2.0).sin()
    };
    let middle: f64 = (0..20).map(|k| mode(f64::from(2 * k + 1), 2.0)).sum();
    assert!((at(&solved(&text, Method::Step, 1e-3), &[2.0, 0.5], "u") / middle - 1.0).abs() < 1e-3);
}

#[test]
fn a_branch_beyond_a_fold_is_found_and_a_missing_one_is_named() {
    let reactor =
        |equation: &str| attempt(&single(equation, &["u = 0 on boundary"], "x = [0, 1]"), "", &to(1e-4)).unwrap();
    // Bratu's problem has solutions up to a factor of 3.51.
    let summary = reactor("u_xx + 5*exp(u) = 0").summary;
    assert!(!summary.trusted && summary.doubts[0].contains("solutions end at"), "{summary:?}");
    let ignited = reactor("u_xx + 6*exp(u/(1 + 0.22*u)) = 0");
    assert!(ignited.summary.trusted && at(&ignited, &[0.5], "u") > 10.0, "{:?}", ignited.summary);
    assert!(at(&ignited, &[0.3], "u_xx/(6*exp(u/(1 + 0.22*u))) + 1").abs() < 1e-2);
}

#[test]
fn work_and_size_grow_with_the_time_range_and_no_faster() {
    let [short, long] = [10, 100].map(|end| {
        let (start, domain) = (["u = U at t = 0"], format!("t = [0, {end}], x = [0, 1], periodic = ['x']"));
        solved(&known("u_t + u_x = 0", &start, &domain, "exp(sin(2*pi*(x - t)))"), Method::Step, 1e-5).summary.work
    });
    let Work { steps, weights, .. } = short;
    assert!(long.steps <= 12 * steps && long.weights <= 12 * weights, "{short:?} {long:?}");
}

#[test]
fn a_long_chain_of_states_is_stepped() {
    // The lowest mode of a chain of n compartments between two empty ones.
    const N: usize = 200;
    let name = |k: usize| if k == 0 || k > N { "0".into() } else { format!("y{k}") };
    let list = |entry: &dyn Fn(usize) -> String| (1..=N).map(entry).collect::<Vec<_>>();
    let text = format!(
        "fields = {:?}\nequations = {:?}\nconditions = {:?}\ndomain.t = [0, 1]",
        list(&name),
        list(&|k| format!("y{k}_t = 1e4*({} - 2*y{k} + {})", name(k - 1), name(k + 1))),
        list(&|k| format!("y{k} = sin(pi*{k}/{}) at t = 0", N + 1)),
    );
    let (angle, model) = (PI / (N + 1) as f64, solved(&text, Method::Step, 1e-7));
    let exact = (70.0 * angle).sin() * (2e4 * (angle.cos() - 1.0)).exp();
    assert!((at(&model, &[1.0], "y70") - exact).abs() < 1e-7);
}

#[test]
fn a_problem_with_no_solution_or_many_is_not_trusted() {
    let (zero, insulated) = ("u = 0 on boundary", "dn(u) = 0 on boundary");
    let inflow = format!(
        "fields = ['u', 'v', 'p']\nequations = [{FLOW}]\ndomain = {{ {SQUARE} }}\ndefine.nu = 1
         conditions = ['u = 4*y*(1 - y)*(1 - x/5) on boundary', 'v = 0 on boundary']"
    );
    for text in [
        single("u_xx = cos(pi*x) + 0.05", &[insulated], "x = [0, 1]"),
        single("laplace(u) = 1", &[insulated], SQUARE),
        single("laplace(u) = -1", &[zero, "dn(u) = 0 at x = 0"], SQUARE),
        single("laplace(u) = 0", &["u = x on boundary", "u = 1 at x = 0.5, y = 0.5"], SQUARE),
        single("laplace(u) + 2*pi^2*u = 0", &[zero], SQUARE),
        single("laplace(u) + 2.404825557695773^2*u = x", &[zero], DISK),
        inflow,
    ] {
        let options = Options { method: Some(Method::Polynomial), ..to(1e-3) };
        let summary = attempt(&text, "", &options).unwrap().summary;
        assert!(!summary.trusted, "{text}: {summary:?}");
    }
}

#[test]
fn a_chosen_method_is_used_or_refused() {
    let heat =
        known("u_t = u_xx", &["u = U at t = 0", "u = U on boundary"], "t = [0, 1], x = [0, 2]", "exp(-t)*sin(x)");
    let with = |text: &str, data: &str, method| attempt(text, data, &Options { method: Some(method), ..to(1e-3) });
    for method in [Method::Step, Method::Polynomial, Method::Network] {
        let summary = with(&heat, "", method).unwrap().summary;
        assert!(summary.method == method && summary.trusted && summary.errors["u"] < 3e-3, "{summary:?}");
    }
    let steady = single("u_xx = 1", &["u = 0 on boundary"], "x = [0, 1]");
    assert!(with(&steady, "", Method::Step).unwrap_err().to_string().contains("time"));
    let fitted = steady.replace("= 1", "= q(x)") + "unknowns.q = 'network'\ndata = [{ file = 'data.csv' }]";
    assert!(
        with(&fitted, "x,u\n0.5,-0.125", Method::Polynomial).unwrap_err().to_string().contains("an unknown function")
    );
}

#[test]
fn threads_do_not_change_the_bits_of_patches() {
    let steady = single("laplace(u) = -exp(u)", &["u = 0 on boundary"], DISK);
    let stepped =
        single("u_t = laplace(u) + 1", &["u = 0 at t = 0", "u = 0 on boundary"], &format!("t = [0, 1], {DISK}"));
    for text in [steady, stepped] {
        let [one, three] = [1, 3].map(|count| {
            let model = attempt(&text, "", &Options { threads: Some(count), ..to(1e-3) }).unwrap();
            model.predict(0, &model.grid(0).unwrap(), &[]).unwrap().fields[0]
                .iter()
                .map(|u| u.to_bits())
                .collect::<Vec<_>>()
        });
        assert_eq!(one, three);
    }
}

#[test]
fn a_slope_converges_where_a_circle_touches_the_side_of_a_box() {
    let quarter = "space = ['x', 'y'], shape = 'rectangle([0, 0], [10, 10]) - disk([0, 0], 1)'";
    let sides = [
        "u = U on boundary where x^2 + y^2 > 50",
        "dn(u) = 0 on boundary where x^2 + y^2 <= 50 and x > 0",
        "u = 0 at x = 0",
    ];
    let model = solved(&known("laplace(u) = 0", &sides, quarter, "x*(1 + 1/(x^2 + y^2))"), Method::Polynomial, 1e-9);
    assert!((at(&model, &[0.0, 1.0], "u_x") - 2.0).abs() < 1e-6 && at(&model, &[1.0, 0.0], "u_y").abs() < 1e-6);
}
