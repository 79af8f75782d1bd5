//! Models saved, loaded and asked for predictions.

use std::fs;
use std::path::Path;

use jetpde::problem::Source;
use jetpde::{Model, Options, Problem};

/// u = sin(x).
const PERIODIC: &str = r#"
fields = ["u"]
equations = ["u - u_xx = 2*sin(x)"]
domain = { x = [0, "2*pi"], periodic = ["x"] }
"#;

fn solved(text: &str, directory: &Path) -> Model {
    let problem = Problem::parse(Source { name: "test.toml".into(), text: text.into() }, directory, 0).unwrap();
    jetpde::solve(problem, &Options { tolerance: Some(1e-3), ..Options::default() }, &mut |_| true).unwrap()
}

fn refusal(path: &Path, bytes: &[u8]) -> String {
    fs::write(path, bytes).unwrap();
    Model::load(path).expect_err("the file is not whole").to_string()
}

#[test]
fn a_loaded_model_gives_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("model.jetpde"), solved(PERIODIC, folder.path()));
    model.save(&path).unwrap();
    let loaded = Model::load(&path).unwrap();
    let values = |model: &Model| model.predict(0, &model.grid(0).unwrap(), &["u_xx"]).unwrap().expressions;
    assert_eq!(values(&loaded), values(&model));
    assert_eq!(loaded.to_bytes(), model.to_bytes());

    let plain = folder.path().join("plain");
    fs::write(&plain, "").unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions(), fs::metadata(&plain).unwrap().permissions());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn periodic_coordinates_wrap_across_chunks() {
    let model = solved(PERIODIC, Path::new(""));
    let mut x: Vec<f64> = (0..40_000).map(|k| f64::from(k) / 1000.0 - 20.0).collect();
    (x[7], x[30_000]) = (f64::NAN, f64::INFINITY);
    let found = model.predict(0, std::slice::from_ref(&x), &["u_x"]).unwrap();
    assert_eq!(found.outside, 2);
    for ((x, u), u_x) in x.iter().zip(&found.fields[0]).zip(&found.expressions[0]) {
        assert!(if x.is_finite() { (u - x.sin()).hypot(u_x - x.cos()) < 1e-2 } else { u.is_nan() }, "at {x}");
    }
    assert!(model.predict(0, &[vec![0.0], vec![0.0]], &[]).is_err());
    assert!(model.predict(1, &[vec![0.0]], &[]).is_err());
}

#[test]
fn unknowns_are_kept_and_a_borrowed_law_stands_alone() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let rows: String = (0..=40).map(|k| f64::from(k) / 40.0).map(|t| format!("{t},{}\n", 2.0 * (-t).exp())).collect();
    fs::write(at("data.csv"), format!("t,y\n{rows}")).unwrap();
    let common =
        "fields = ['y']\nequations = ['y_t = f(y)']\nconditions = ['y = y0 at t = 0']\ndomain = { t = [0, 1] }";
    let learn = format!("{common}\nunknowns = {{ f = 'network', y0 = 1 }}\ndata = [{{ file = 'data.csv' }}]");
    solved(&learn, folder.path()).save(&at("first.jetpde")).unwrap();
    fs::remove_file(at("data.csv")).unwrap();
    let first = Model::load(&at("first.jetpde")).unwrap().predict(0, &[vec![0.5]], &["y0", "f(1.5)"]).unwrap();
    assert!((first.expressions[0][0] - 2.0).abs() < 1e-2 && (first.expressions[1][0] + 1.5).abs() < 3e-2, "{first:?}");

    let reuse = format!("{common}\ndefine = {{ y0 = 2 }}\nfunctions = {{ f = {{ model = 'first.jetpde' }} }}");
    solved(&reuse, folder.path()).save(&at("second.jetpde")).unwrap();
    fs::remove_file(at("first.jetpde")).unwrap();
    let second = Model::load(&at("second.jetpde")).unwrap().predict(0, &[vec![0.5]], &["f(1.5)"]).unwrap();
    assert_eq!(second.expressions[0], first.expressions[1]);
}

#[test]
fn damaged_and_newer_files_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (folder.path().join("model.jetpde"), solved(PERIODIC, folder.path()).to_bytes());
    for place in (0..bytes.len()).step_by(bytes.len() / 200) {
        assert!(refusal(&path, &bytes[..place]).contains("model.jetpde"));
        let mut changed = bytes.clone();
        changed[place] ^= 1;
        refusal(&path, &changed);
    }
    let version = br#"\"version\":"#;
    let mut newer = bytes.clone();
    newer[bytes.windows(version.len()).position(|window| window == version).unwrap() + version.len()] = b'9';
    assert!(refusal(&path, &newer).contains("use a newer jetpde"));
}

#[test]
fn fields_that_do_not_fit_the_problem_are_an_error() {
    let mut model = solved(PERIODIC, Path::new(""));
    model.problem.source.text = PERIODIC.replace("domain = {", "domain = { y = [0, 1],");
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(refusal(file.path(), &model.to_bytes()).contains("do not fit the problem"));
}

#[test]
fn figures_that_json_lacks_do_not_spoil_the_file() {
    let mut model = solved(PERIODIC, Path::new(""));
    model.summary.errors.insert("u".into(), f64::INFINITY);
    let file = tempfile::NamedTempFile::new().unwrap();
    model.save(file.path()).unwrap();
    assert_eq!(Model::load(file.path()).unwrap().summary.errors["u"], f64::MAX);
}

/// Each file of `models/1`, with what the release that wrote it gave at t = x = 0.7, y = 0.3 and r = 1.7.
const VERSION_1: [(&str, f64); 14] = [
    ("borrowed", 1.0570290923249501),
    ("experiments", 1.4093761793042596),
    ("expert", 0.6442175503438093),
    ("formula", 0.03557118884180177),
    ("materials", 0.4199821794844446),
    ("network", 1.4093761812285557),
    ("no-history", -0.30377122613891405),
    ("periodic", 0.3199311057540652),
    ("radial", 1.6999971317980143),
    ("stepped-field", 0.3999998976479242),
    ("stepped-source", 0.49000256935348313),
    ("table", 0.4965930334339952),
    ("windows", 0.5034176584295766),
    ("zero-mean", 0.7648599298743023),
];

#[test]
fn models_of_version_1_open_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/models/1");
    let load = |name: &str| Model::load(&folder.join(name).with_extension("jetpde")).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), VERSION_1.len());
    for (name, value) in VERSION_1 {
        let model = load(name);
        let place = |name: &str| match name {
            "y" => vec![0.3],
            "r" => vec![1.7],
            _ => vec![0.7],
        };
        let point: Vec<_> = model.problem.coordinates.iter().map(|coordinate| place(&coordinate.name)).collect();
        let found = model.predict(0, &point, &[]).unwrap().fields[0][0];
        assert!((found - value).abs() < 1e-11, "{name}: {found}");
        assert!(!model.history.is_empty() && model.summary.work.steps > 0, "{name}");
    }
    assert!((load("experiments").summary.unknowns["k"].value - 0.5).abs() < 1e-3);
    assert!((load("formula").call("u_t", &[vec![0.2]]).unwrap()[0] - 0.16).abs() < 1e-4);
    assert!((load("borrowed").call("f", &[vec![1.0]]).unwrap()[0] + 0.5).abs() < 1e-3);
}

/// Each file of `models/2`, with an expression that is zero for the exact solution of its problem.
const VERSION_2: [(&str, &str); 5] = [
    ("disk", "u - (1 - x^2 - y^2)/4"),
    ("experiments", "u - exp(-k*t)"),
    ("materials", "u - min(1.8*x, 0.8 + 0.2*x)"),
    ("network", "u - exp(-t)"),
    ("stepped", "u_t + exp(-t)*sin(x)"),
];

#[test]
fn models_of_version_2_open_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/models/2");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), VERSION_2.len());
    for (name, zero) in VERSION_2 {
        let model = Model::load(&folder.join(name).with_extension("jetpde")).unwrap();
        for experiment in 0..model.problem.experiments.len() {
            let found = model.predict(experiment, &model.grid(experiment).unwrap(), &[zero]).unwrap();
            assert!(found.expressions[0].iter().all(|value| value.abs() < 1e-3), "{name}");
        }
        assert!(model.summary.trusted && !model.history.is_empty(), "{name}");
    }
}
