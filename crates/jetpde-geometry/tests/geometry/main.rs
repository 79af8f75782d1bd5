//! Shapes against closed forms and the divergence theorem.

mod errors;
mod plane;
mod random;
mod space;

use jetpde_geometry::{Nodes, Shape};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn row(columns: &[Vec<f64>], i: usize) -> Vec<f64> {
    columns.iter().map(|column| column[i]).collect()
}

/// The weighted sum of f(x, normal).
fn integrate(nodes: &Nodes, f: impl Fn(&[f64], &[f64]) -> f64) -> f64 {
    (0..nodes.len()).map(|i| nodes.weights[i] * f(&row(&nodes.x, i), &row(&nodes.normals, i))).sum()
}

fn volume(shape: &Shape) -> f64 {
    shape.quadrature(4000).weights.iter().sum()
}

fn measure(shape: &Shape, part: Option<&Shape>) -> f64 {
    shape.boundary(part).map_or(0.0, |boundary| boundary.measure())
}

#[track_caller]
fn close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}

/// The flux of a smooth field through the boundary, less the integral of its divergence.
fn divergence_defect(shape: &Shape, points: usize) -> f64 {
    let wave = |x: &[f64]| x.iter().zip([0.9, -0.6, 0.5]).map(|(x, k)| k * x).sum::<f64>() + 0.3;
    let along = |v: &[f64]| v.iter().zip([1.0, -0.7, 0.4]).map(|(v, a)| a * v).sum::<f64>();
    let flux = integrate(&shape.boundary(None).unwrap().quadrature(points), |x, n| wave(x).sin() * along(n));
    flux - integrate(&shape.quadrature(points), |x, _| wave(x).cos() * along(&[0.9, -0.6, 0.5][..x.len()]))
}

/// Samples lie on the boundary, with the shape behind each normal and not ahead, and quadrature nodes lie inside.
#[track_caller]
fn check_points(shape: &Shape) {
    let boundary = shape.boundary(None).unwrap();
    let (nodes, bounds) = (boundary.sample(200, &mut rng(1)), shape.bounds().unwrap());
    close(nodes.weights.iter().sum(), boundary.measure(), 1e-11);
    for i in 0..nodes.len() {
        let (x, n) = (row(&nodes.x, i), row(&nodes.normals, i));
        let moved = |t: f64| x.iter().zip(&n).map(|(x, n)| x + t * n).collect::<Vec<_>>();
        close(n.iter().map(|n| n * n).sum(), 1.0, 1e-14);
        close(shape.level(&x), 0.0, 1e-13);
        assert!(shape.contains(&x, 0.0) && shape.contains(&moved(1e-9), 2e-9), "{x:?} of {shape:?}");
        assert!(shape.level(&moved(-1e-9)) < 0.0 && !shape.contains(&moved(1e-9), 0.0), "{x:?} of {shape:?}");
        assert!(x.iter().zip(&bounds).all(|(x, [low, high])| low - 1e-5 <= *x && *x <= high + 1e-5));
    }
    let inner = shape.quadrature(200);
    assert!(inner.normals.is_empty());
    assert!((0..inner.len()).all(|i| inner.weights[i] > 0.0 && shape.contains(&row(&inner.x, i), 0.0)), "{shape:?}");
}

#[test]
fn intervals_have_each_end_once() {
    let interval = |a, b| Shape::interval(a, b).unwrap();
    let hole = interval(0.5, 0.75);
    let shape = interval(0.0, 0.1 + 0.2).union(&interval(0.3, 2.0)).unwrap().difference(&hole).unwrap();
    let shape = shape.difference(&interval(1.5, 2.0)).unwrap();
    let ends = shape.boundary(None).unwrap().sample(100, &mut rng(0));
    assert_eq!((ends.x, ends.normals), (vec![vec![0.0, 0.5, 0.75, 1.5]], vec![vec![-1.0, 1.0, -1.0, 1.0]]));
    assert_eq!((measure(&shape, Some(&hole)), shape.bounds()), (2.0, Some(vec![[0.0, 1.5]])));
    close(shape.level(&[0.3]), -0.2, 1e-15);
    assert!(!shape.contains(&[2.0], 0.1));
    close(divergence_defect(&shape, 30), 0.0, 1e-12);
    check_points(&shape);
}
