//! Shapes, guesses and jumps in problem files.

use std::f64::consts::PI;

use jetpde::Result;
use jetpde::problem::{Problem, Source, Switch};
use jetpde_expr::{Expr, Node, Var};

const PLATE: &str = r#"fields = ["u"]
equations = ["laplace(u) = 0"]
conditions = ["u = 1 on plate", "dn(u) = 0 on hole", "dn(u) = 2 at y = 0", "u = 3 on rim", "u = 4 on boundary"]
domain = { space = ["x", "y"], shape = "part" }
define = { r = "w/4", w = 2 }
[shapes]
part = "plate - hole"
rim = "hole"
plate = "rectangle([0, 0], [2*w, w])"
hole = "disk([2, 1], r)"
"#;

fn read(text: &str, csv: &str) -> Result<Problem> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("d.csv"), csv).unwrap();
    Problem::parse(Source { name: "p.toml".into(), text: text.into() }, folder.path(), 0)
}

#[track_caller]
fn parse(text: &str) -> Problem {
    read(text, "").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refused(text: &str, words: &str) {
    let message = read(text, "").err().unwrap_or_else(|| panic!("accepted; expected {words}")).to_string();
    assert!(message.contains(words), "expected {words} in\n{message}");
}

/// Equations for `u`, and perhaps `p`, on the unit square and in time.
fn square(equations: &[&str]) -> Problem {
    let fields = if equations.iter().any(|text| text.contains("p_")) { "['u', 'p']" } else { "'u'" };
    parse(&format!(
        "fields = {fields}\nequations = {equations:?}\ndomain = {{ t = [0, 1], x = [0, 1], y = [0, 1] }}\n\
         define = {{ k = 'if(x < 0.5, 2, 7)', c = '3 + x', q = '-k*u_x', loss = 'd(q, x)' }}\n\
         shapes = {{ core = 'disk([0.5, 0.5], 0.2)', all = 'rectangle([0, 0], [1, 1])', shell = 'all - core' }}"
    ))
}

#[test]
fn a_plate_with_a_hole() {
    let problem = parse(PLATE);
    let experiment = &problem.experiments[0];
    assert_eq!(experiment.bounds, [[0.0, 4.0], [0.0, 2.0]]);
    let places: Vec<_> = experiment.conditions.iter().map(|condition| &condition.place).collect();
    for (index, length) in [(0, 12.0), (1, PI), (4, 12.0 + PI)] {
        assert!((places[index].surface.as_ref().unwrap().measure() - length).abs() < 1e-6);
    }
    assert!(places[1] == places[3] && places[0] != places[1] && places[0] != places[4]);
    assert_eq!(problem.text(&experiment.conditions[2].left), "-u_y");
    let contains = |x| experiment.contains(&problem.space(), &[x, 1.0]);
    assert_eq!([1.0, 1.500001, 1.5001, 2.0, f64::NAN].map(contains), [true, true, false, false, false]);
    let text = problem.describe();
    assert!(text.contains("hole: x from 1.5 to 2.5, y from 0.5 to 1.5; area about 0.785"), "{text}");
    assert!(text.contains("= 0 on hole") && text.contains("area about 7.21"), "{text}");
}

#[test]
fn experiments_have_their_own_shapes() {
    let problem = parse(
        "fields = 'u'\nequations = 'u_t = laplace(u)'\ndefine = { r = 1 }\n\
         domain = { t = [0, 5], space = ['x', 'y'], shape = 'disk([0, 0], r)' }\n\
         experiments = [{}, { define = { r = 2 } }, { domain = { shape = 'triangle([0, 0], [3, 0], [0, 1])' } }]",
    );
    assert_eq!(problem.space(), [1, 2]);
    for (experiment, high) in problem.experiments.iter().zip([1.0, 2.0, 3.0]) {
        assert!((experiment.bounds[1][1] - high).abs() < 1e-12 && experiment.bounds[0] == [0.0, 5.0]);
    }
}

#[test]
fn a_named_side_of_a_box_leaves_out_periodic_sides() {
    let problem = parse(
        "fields = 'u'\nequations = 'laplace(u) = 0'\nconditions = 'u = 0 on low'\n\
         domain = { x = [0, 3], y = [0, 1], periodic = 'x' }\nshapes.low = 'rectangle([0, 0], [3, 0.5])'",
    );
    let surface = problem.experiments[0].conditions[0].place.surface.as_ref().unwrap();
    assert!((surface.measure() - 3.0).abs() < 1e-4, "{}", surface.measure());
}

#[test]
fn mistakes_in_shapes_are_named() {
    for (old, new, words) in [
        ("plate - hole", "hole - plate", "this shape is empty"),
        ("plate - hole", "plate - hoel", "did you mean `hole`?"),
        ("plate - hole", "plate + hole", "combine only with"),
        ("disk([2, 1], r)", "rim", "hole -> rim -> hole"),
        ("disk([2, 1], r)", "disc([2, 1], r)", "did you mean `disk`?"),
        ("disk([2, 1], r)", "disk(2, 1, r)", "write `disk([x, y], radius)`"),
        ("disk([2, 1], r)", "disk([2, 1], x)", "must be a constant"),
        ("disk([2, 1], r)", "disk([2, 1], -r)", "radius"),
        ("disk([2, 1], r)", "sphere([2, 1, 0], r)", "dimension 3, but the domain has 2"),
        ("disk([2, 1], r)", "polygon([1, 1], [2, 2], [2, 1], [1, 2])", "cross"),
        ("rim = \"hole\"", "rim = 'disk([1, 1], 0.1)'", "no part of the domain's boundary belongs to `rim`"),
        ("on rim", "in hole", "`hole` lies outside the domain"),
        ("on rim", "at x = 2, y = 1", "holds no points"),
        ("3 on rim", "u(x = 2, y = 1)", "holds no points"),
        ("at y = 0", "at y = 0.2", "not on the boundary"),
        ("shape = \"part\"", "shape = 'hole | disk([2, 2], 2)'", "belongs to `plate`"),
        ("shape = \"part\"", "t = [0, 1]", "`shape` is missing"),
        ("shape = \"part\"", "shap = 'part'", "did you mean `shape`?"),
        ("space = [\"x\", \"y\"]", "x = [0, 1], y = [0, 1]", "have no names"),
        ("space =", "x = [0, 1], space =", "takes its range from"),
        ("space =", "z = [0, 1], space =", "`z` is a coordinate in space too"),
        ("space =", "periodic = 'x', space =", "cannot be periodic"),
    ] {
        refused(&PLATE.replace(old, new), words);
    }
    let disk = "fields = 'u'\nequations = 'u = 0 at y = 1'\ndomain = { space = ['x', 'y'], shape = 'disk([0, 0], 1)' }";
    refused(disk, "only touches it");
    parse(&disk.replace("at y = 1", "at y = 1, x = 0"));
    let doubling: String = (0..40).map(|k| format!("s{} = 's{k} | s{k}'\n", k + 1)).collect();
    refused(&format!("{PLATE}s0 = 'hole'\n{doubling}"), "primitives");
}

#[test]
fn rows_outside_the_shape_are_left_out() {
    let problem = read(&format!("{PLATE}[[data]]\nfile = 'd.csv'"), "x,y,u\n1,1,5\n2,1,6\n9,1,7\n2,1.5,8\n").unwrap();
    let data = &problem.experiments[0].data[0];
    assert_eq!((data.left_out, &data.series[0].values[..]), (2, &[5.0, 8.0][..]));
    // The middle of the box, which stands in for the coordinates that a sensor's file lacks, is in the hole.
    let sensor = format!("{PLATE}[[data]]\nfile = 'd.csv'\ncolumns = {{ 'u(x = 1, y = 1)' = 's' }}");
    assert_eq!(read(&sensor, "s\n1\n2\n").unwrap().experiments[0].data[0].points[0].len(), 2);
}

#[test]
fn a_model_has_no_values_outside_its_shape() {
    let problem =
        parse("fields = 'u'\nequations = 'u = x'\ndomain = { space = 'x', shape = 'interval(0, 1) | interval(3, 4)' }");
    let options = jetpde::Options { tolerance: Some(1e-2), ..Default::default() };
    let model = jetpde::solve(problem, &options, &mut |_| true).unwrap();
    let prediction = model.predict(0, &[vec![0.5, 2.0, 1.000001, 1.001]], &[]).unwrap();
    assert_eq!(prediction.fields[0].iter().map(|u| u.is_nan()).collect::<Vec<_>>(), [false, true, false, true]);
    assert_eq!(prediction.outside, 2);
    let grid = model.grid(0).unwrap();
    assert_eq!((grid[0].len(), model.predict(0, &grid, &[]).unwrap().outside), (502, 0));
}

#[test]
fn guesses() {
    let text = "fields = ['u', 'v', 'w']\nequations = 'u = v*w'\ndomain.x = [0, 1]\ndefine.top = 3\n\
                [guess]\nu = { start = 'sin(x)', min = 0, max = 'top' }\nw = 2";
    let problem = parse(text);
    let [u, v, w] = &problem.guesses[..] else { panic!("one guess per field") };
    assert_eq!((problem.text(u.start.as_ref().unwrap()), u.min, u.max), ("sin(x)".into(), 0.0, 3.0));
    assert!(v.start.is_none() && v.min == f64::NEG_INFINITY && w.start == Some(2.0.into()) && w.max == f64::INFINITY);
    assert!(problem.describe().contains("u, starting at sin(x), at least 0, at most 3\n  w, starting at 2\n"));
    refused(&text.replace("w = 2", "z = 2"), "unknown field `z`");
    refused(&text.replace("sin(x)", "v"), "only on coordinates");
    refused(&text.replace("sin(x)", "4"), "outside its bounds");
    refused(&text.replace("min = 0", "min = 3"), "`min` must be below `max`");
    refused(&format!("{text}\n[[experiments]]\n[[experiments]]\ndefine.top = 4"), "differs between the experiments");
}

#[test]
fn each_switch_inside_the_domain_is_listed_once() {
    let cases: [(&[&str], &[&str]); 10] = [
        (&["u = k + if(x >= 0.5, 1, 0) + sign(1 - 2*x) + if(u > 0, 1, 0) + if(x > 1, 1, 0) + abs(y)"], &["x - 0.5"]),
        (&["u = 0 where y < 0.25", "u = 1 where y >= 0.25"], &["y - 0.25"]),
        (&["u = floor(4*t) + mod(x, 0.5)"], &["t - 0.25", "t - 0.5", "t - 0.75", "x - 0.5"]),
        (&["u = abs(x - 0.5) + max(y, 0.25) + min(x, y)"], &["x - 0.5", "y - 0.25", "x - y"]),
        (&["u = if(abs(x - 0.5) < 0.1, 1, 0) + sign(0.2 - 2*abs(x - 0.5))"], &["abs(x - 0.5) - 0.1"]),
        (&["u = if(mod(floor(2*x) + floor(2*y), 2) < 1, 1, 0)"], &["x - 0.5", "y - 0.5"]),
        (&["u = if((x - 0.3)^2 + y^2 < 0.0001, 1, 0) + if(x^2 + y^2 < 3, 1, 0)"], &["(x - 0.3)^2 + y^2 - 0.0001"]),
        (&["u = 1 in core", "u = 2 in shell", "u_t = 0 in all"], &["shape"]),
        (&["u = k on boundary"], &[]),
        (&["u = floor(1000*x)"], &[]),
    ];
    for (equations, expected) in cases {
        let problem = square(equations);
        let text =
            |switch: &Switch| if let Switch::Level(level) = switch { problem.text(level) } else { "shape".into() };
        assert_eq!(problem.experiments[0].switches.iter().map(text).collect::<Vec<_>>(), expected);
        assert_eq!(problem.warnings.len(), usize::from(equations[0].contains("floor(1000")), "{equations:?}");
    }
    assert!(square(&["u = floor(9*x*y)"]).warnings[0].contains("treats as if smooth"));
    assert!(square(&["d(k*u_x, x) = 0"]).describe().contains("where x - 0.5 changes sign"));
}

#[test]
fn the_rows_of_a_table_of_steps_are_switches() {
    let text = "fields = 'u'\nequations = 'k(2*x)*u_xx = 1'\ndomain.x = [0, 1]\n\
                functions.k = { file = 'd.csv', of = ['z'], interpolation = 'step' }";
    let rows = "z,k\n0,1\n0.5,3\n1.5,2\n2,2\n";
    let problem = read(text, rows).unwrap();
    assert!(problem.describe().contains("  where x - 0.25 changes sign\n  where x - 0.75 changes sign\n"));
    assert!(problem.experiments[0].switches.len() == 2 && problem.warnings[0].contains("continuous gradient"));
    assert!(read(&text.replace("step", "smooth"), rows).unwrap().experiments[0].switches.is_empty());
}

/// The value at a point, with a different arbitrary number for each derivative and each component of the normal.
fn probe(expr: &Expr, x: f64) -> f64 {
    let arbitrary = |expr: &Expr| match expr.node() {
        Node::Call(call) => {
            Some(call.order.iter().fold(call.output as f64, |seed, &k| 7.3 * seed + f64::from(k) + 0.4).sin().into())
        }
        _ => None,
    };
    expr.rewrite(arbitrary).value(|var| if let Var::Normal(axis) = var { [0.36, 0.48, 0.8][axis] } else { x })
}

#[test]
fn fluxes_do_not_depend_on_how_the_physics_is_written() {
    // The normal is written as its numbers: n_t = 0.36, n_x = 0.48, n_y = 0.8.
    let cases: [(&str, &[&str], &[u8]); 15] = [
        ("d(k*u_x, x) = 0", &["k*u_x*0.48"], &[1]),
        ("c*u_t + loss = 1", &["k*u_x*0.48"], &[1]),
        ("u_t = d(k*d(u, x), x)/(c*k)", &["k*u_x*0.48"], &[1]),
        ("if(x < 0.5, d(2*u_x, x), d(7*u_x, x)) = 0", &["k*u_x*0.48"], &[1]),
        ("u_yy + d(k*u_x, x) = u_x", &["k*u_x*0.48 + u_y*0.8"], &[1]),
        ("u_tt = d(k*u_x, x)", &["k*u_x*0.48 - u_t*0.36"], &[1]),
        ("u_t + d(c*u, x) = d(k*u_x, x)", &["(k*u_x - c*u)*0.48"], &[1]),
        ("u_t + d(k*u, x) = 0", &["k*u*0.48 + u*0.36"], &[0]),
        ("u_tt + d(k*u_xx, x, 2) = 0", &["d(k*u_xx, x)*0.48", "k*u_xx*0.48^2"], &[2]),
        ("laplace(k*u) = 1", &["k*u_x*0.48 + k*u_y*0.8", "k*u*(0.48^2 + 0.8^2)"], &[0]),
        ("laplace(u) = k", &["u_x*0.48 + u_y*0.8"], &[1]),
        ("u_t + p_x = d(k*u_x, x)", &["(k*u_x - p)*0.48"], &[1, 0]),
        ("d(k*u_x, x) + u_xy = 0", &["(k*u_x + u_y/2)*0.48 + u_x/2*0.8"], &[1]),
        ("u_t = u_xx + k", &[], &[2]),
        ("u = d(c^2, x)", &[], &[0]),
    ];
    for (equation, fluxes, smooth) in cases {
        let problem = square(&[equation]);
        let statement = &problem.experiments[0].equations[0];
        assert_eq!((statement.fluxes.len(), &statement.smooth[..]), (fluxes.len(), smooth), "{equation}");
        for (found, expected) in statement.fluxes.iter().zip(fluxes) {
            let expected = problem.expression(0, expected).unwrap();
            let agrees = |x| (probe(found, x) - probe(&expected, x)).abs() < 1e-12;
            assert!(agrees(0.2) && agrees(0.7), "{equation}: {}", problem.text(found));
        }
        // Without conditions, some of these leave the level of a field open, which has a warning of its own.
        assert!(problem.warnings.iter().all(|warning| warning.contains("zero mean")), "{:?}", problem.warnings);
    }
}

#[test]
fn a_jumping_factor_outside_the_derivative_warns() {
    let pieces = ["2*laplace(u) = 1 in core", "laplace(u) = 0 in shell"];
    for equations in [&["k*laplace(u) = 1"][..], &["u_t = k*u_xx"], &pieces] {
        assert!(square(equations).warnings[0].contains("continuous gradient"), "{equations:?}");
    }
    for equation in ["u_t = c*u_xx + k*u_x", "u_t = if(t < 0.5, 1, 2)*u_xx", "u_t = (1 + abs(x - 0.5))*u_xx"] {
        assert_eq!(square(&[equation]).warnings, [""; 0]);
    }
}
