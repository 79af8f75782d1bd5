//! Every example, solved to a loose tolerance and held to its known answer.

use std::fs;
use std::path::Path;

use crate::{Desk, assert_near};

/// How far a field may be from its `[reference]`, and an unknown from its true value, relative to their size.
const ERROR: f64 = 0.03;
/// These take too long, and have no closed form.
const LONG: [&str; 8] = ["burgers", "kdv", "ks", "chaos", "schroedinger", "wake", "deephpm", "viscous-burgers"];

fn is_solved(name: &str, unknowns: &[(&str, f64)]) {
    let desk = Desk::new();
    desk.run(&format!("example {name} -o . --tolerance 1e-2"), 0);
    let summary = desk.summary("run");
    let errors = summary["errors"].as_object().unwrap();
    assert!(errors.len() + unknowns.len() > 0, "{name} has no known answer");
    errors.values().for_each(|error| assert_near(error.as_f64().unwrap(), 0.0, ERROR));
    assert_eq!(summary["unknowns"].as_object().unwrap().len(), unknowns.len());
    for (unknown, truth) in unknowns {
        assert_near(summary["unknowns"][unknown]["value"].as_f64().unwrap(), *truth, ERROR * truth.abs());
    }
}

/// A test for each example, with the true values of its unknowns.
macro_rules! gallery {
    ($($name:ident $(($($unknown:ident = $truth:expr),+))?),+ $(,)?) => {
        const TESTED: &[&str] = &[$(stringify!($name)),+];
        $(#[test]
        fn $name() {
            is_solved(&stringify!($name).replace('_', "-"), &[$($((stringify!($unknown), $truth)),+)?]);
        })+
    };
}

gallery! {
    aquifer,
    beam,
    buckling(P = 10.12),
    cooling(k = 0.08, room = 21.0),
    double_layer,
    fin,
    fisher,
    fuel_plate,
    helmholtz,
    hole,
    inclusion,
    kinetics(k1 = 1.2, k2 = 0.4),
    liouville,
    orbit,
    pellet,
    recycle,
    reservoir,
    ring,
    stokes,
    struck_string,
    torsion,
}

/// An example, a place, an expression, and its value there.
const VALUES: [(&str, &str, &str, f64); 5] = [
    // Botella and Peyret (1998).
    ("cavity", "x,y\n0.5,0.1717", "u", -0.388_569_8),
    // John and Matthies (2001).
    ("cylinder", "x,y\n1,0.2", "drag", 5.579_535_2),
    // The rest are from NGSolve, at order 8 or more.
    ("stressed-plate", "x,y\n10,0", "syy", 1_388.738_325),
    ("scattering", "x,y\n0.3,0.1", "a", -0.660_749),
    ("bore", "t,x,y\n0.5,2,1", "T", 0.366_832),
];

#[test]
fn engineering_examples_give_the_published_values() {
    for (name, place, expression, value) in VALUES {
        let desk = Desk::new();
        desk.run(&format!("example {name} -o . --tolerance 1e-4"), 0);
        desk.write("place.csv", place);
        let table = desk.run(&format!("predict run/model.jetpde place.csv --expr 1*{expression}"), 0).out;
        assert_near(table.trim().rsplit(',').next().unwrap().parse().unwrap(), value, 1e-3 * value.abs());
    }
}

#[test]
fn no_example_is_left_out() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let is_tested = TESTED.contains(&name.replace('-', "_").as_str()) || VALUES.iter().any(|own| own.0 == name);
        assert!(is_tested || LONG.contains(&name.as_str()), "{name}");
    }
}

#[test]
fn outliers_are_counted_and_test_data_are_forecast() {
    let desk = Desk::new();
    desk.run("example cooling -o .", 0);
    let data = &desk.summary("run")["data"];
    assert_eq!(data[0]["outliers"], 3);
    assert_near(data[1]["rms"].as_f64().unwrap(), 0.3, 0.2);
}
