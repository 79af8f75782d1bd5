use crate::*;
use std::f64::consts::{PI, SQRT_2, TAU};

fn rectangle(x0: f64, y0: f64, x1: f64, y1: f64) -> Shape {
    Shape::rectangle([x0, y0], [x1, y1]).unwrap()
}

fn disk(x: f64, y: f64, r: f64) -> Shape {
    Shape::disk([x, y], r).unwrap()
}

#[track_caller]
fn check(shape: &Shape, area: f64, perimeter: f64, pieces: usize) {
    close(volume(shape), area, 1e-11);
    close(measure(shape, None), perimeter, 1e-11);
    assert_eq!(shape.boundary(None).unwrap().pieces(), pieces);
    close(divergence_defect(shape, 3000), 0.0, 1e-8);
    check_points(shape);
}

#[test]
fn primitives() {
    check(&disk(1.0, 2.0, 0.5), PI / 4.0, PI, 1);
    check(&Shape::ellipse([0.0; 2], 2.0, 1.0).unwrap(), TAU, 9.688_448_220_547_676, 1);
    check(&Shape::triangle([0.0, 0.0], [0.0, 3.0], [4.0, 0.0]).unwrap(), 6.0, 12.0, 3);
    let mut ell = [[0.0, 0.0], [1.0, 0.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0], [0.0, 1.0], [0.0, 0.0]];
    check(&Shape::polygon(&ell).unwrap(), 3.0, 8.0, 6);
    ell.reverse();
    check(&Shape::polygon(&ell[1..]).unwrap(), 3.0, 8.0, 6);
}

#[test]
fn shared_edges() {
    let (left, right) = (rectangle(0.0, 0.0, 0.1 + 0.2, 1.0), rectangle(0.3, 0.0, 1.0, 1.0));
    let square = left.union(&right).unwrap();
    check(&square, 1.0, 4.0, 6);
    close(square.level(&[0.3, 0.5]), -0.3, 1e-15);
    close(measure(&square, Some(&right)), 2.4, 1e-14);
    check(&square.union(&square).unwrap().intersection(&square).unwrap(), 1.0, 4.0, 6);

    let notch = rectangle(0.4, 0.5, 0.6, 1.0);
    let notched = square.difference(&notch).unwrap();
    check(&notched, 0.9, 5.0, 10);
    close(measure(&notched, Some(&notch)), 1.2, 1e-14);
    close(notched.level(&[0.5, 1.0]), 0.1, 1e-15);
    assert!(!notched.contains(&[0.5, 1.0], 0.05));
    assert_eq!(square.difference(&right).unwrap().bounds(), Some(vec![[0.0, 0.1 + 0.2], [0.0, 1.0]]));
}

#[test]
fn round_shapes_that_cross_touch_and_coincide() {
    let (unit, square) = (disk(0.0, 0.0, 1.0), rectangle(-1.0, -1.0, 1.0, 1.0));
    let lens = unit.intersection(&disk(0.6, 0.8, 1.0)).unwrap();
    check(&lens, TAU / 3.0 - 0.75_f64.sqrt(), 2.0 * TAU / 3.0, 2);
    check(&square.difference(&unit).unwrap(), 4.0 - PI, 8.0 + TAU, 5);
    check(&square.union(&unit).unwrap(), 4.0, 8.0, 4);
    check(&unit.difference(&disk(0.3, 0.4, 0.5)).unwrap(), 0.75 * PI, 3.0 * PI, 2);
    check(&unit.difference(&lens).unwrap().union(&lens).unwrap(), PI, TAU, 1);
    let ellipse = |a, b| Shape::ellipse([0.0; 2], a, b).unwrap();
    let overlap = ellipse(2.0, 1.0).intersection(&ellipse(1.0, 2.0)).unwrap();
    close(volume(&overlap), 8.0 * 0.5_f64.atan(), 1e-12);
    // The circle of curvature at the ellipse's tip.
    check(&ellipse(2.0, 1.0).union(&disk(1.5, 0.0, 0.5)).unwrap(), TAU, 9.688_448_220_547_676, 1);
}

#[test]
fn empty_results() {
    let (square, unit) = (rectangle(0.0, 0.0, 1.0, 1.0), disk(0.0, 0.0, 1.0));
    let touching = [square.intersection(&rectangle(1.0, 0.0, 2.0, 1.0)), unit.intersection(&disk(1.2, 1.6, 1.0))];
    for empty in touching.into_iter().chain([square.difference(&square), unit.difference(&unit)]).map(Result::unwrap) {
        assert!(empty.bounds().is_none() && empty.boundary(None).is_none() && empty.quadrature(9).is_empty());
        assert!(!empty.contains(&[1.0, 0.0], 1e-6));
    }
    assert!(square.boundary(Some(&unit)).is_none());
}

#[test]
fn a_clipped_house_in_any_unit_and_place() {
    // The circle meets the roof at (±a, 2 - a).
    let a = 1.0 - 0.62_f64.sqrt();
    let angle = 2.0 * (a / 1.8).asin();
    let area = 3.0 - a * a + 1.62 * (angle - angle.sin());
    for (unit, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (0.7, 1e6), (1e-9, 1.0), (0.3, -1e9)] {
        let at = |x: f64, y: f64| [offset + unit * x, offset + unit * y];
        let left = Shape::rectangle(at(-1.0, 0.0), at(0.0, 1.0)).unwrap();
        let right = Shape::polygon(&[at(0.0, 0.0), at(1.0, 0.0), at(1.0, 1.0), at(0.0, 1.0)]).unwrap();
        let roof = Shape::triangle(at(-1.0, 1.0), at(1.0, 1.0), at(0.0, 2.0)).unwrap();
        let lens = Shape::disk(at(0.0, 0.0), 1.8 * unit).unwrap();
        let house = left.union(&right).unwrap().union(&roof).unwrap().intersection(&lens).unwrap();
        let tolerance = 1e-13 + 1e-14 * offset.abs() / unit;
        close(volume(&house) / (unit * unit), area, tolerance);
        close(measure(&house, Some(&roof)) / unit, 2.0 * SQRT_2 * (1.0 - a), tolerance);
        close(measure(&house, Some(&lens)) / unit, 1.8 * angle, tolerance);
        close((house.bounds().unwrap()[1][1] - offset) / unit, 1.8, tolerance);
        close(house.level(&at(0.0, 1.0)) / unit, -SQRT_2 / 2.0, tolerance);
        assert_eq!(house.boundary(None).unwrap().pieces(), 7);
        let slopes = house.boundary(Some(&roof)).unwrap().sample(50, &mut rng(0));
        for (x, n) in (0..slopes.len()).map(|i| (slopes.x[0][i] - offset, row(&slopes.normals, i))) {
            close(n[0], x.signum() / SQRT_2, tolerance);
            close(n[1], 1.0 / SQRT_2, tolerance);
        }
    }
}

#[test]
fn samples_are_even_by_length_and_reach_small_pieces() {
    let speck = disk(0.0, 0.0, 1e-6);
    let boundary = Shape::ellipse([0.0; 2], 5.0, 1.0).unwrap().difference(&speck).unwrap().boundary(None).unwrap();
    let mut random = rng(0);
    let nodes = boundary.sample(1000, &mut random);
    assert_eq!(nodes.len(), 1003);
    assert_eq!((0..1003).filter(|&i| speck.contains(&row(&nodes.x, i), 0.0)).count(), 3);
    assert_ne!(nodes, boundary.sample(1000, &mut random));
    let moment = |nodes: &Nodes| integrate(nodes, |x, _| x[0] * x[0]);
    close(moment(&nodes) / moment(&boundary.quadrature(400)), 1.0, 1e-3);
}

#[test]
fn the_level_is_the_distance_to_an_ellipse() {
    let ellipse = Shape::ellipse([1.0, 2.0], 5.0, 1.0).unwrap();
    let nodes = ellipse.boundary(None).unwrap().sample(50, &mut rng(0));
    for (i, distance) in (0..50).zip([-0.1, 0.1, 3.0].into_iter().cycle()) {
        close(ellipse.level(&[0, 1].map(|k| nodes.x[k][i] + distance * nodes.normals[k][i])), distance, 1e-12);
    }
}

#[test]
fn quadrature_has_about_the_size_asked_for() {
    let holed = rectangle(-3.0, -2.0, 3.0, 2.0).difference(&disk(0.0, 0.0, 0.5)).unwrap();
    for shape in [holed, rectangle(0.0, 0.0, 1e6, 1.0), rectangle(0.0, 0.0, 1.0, 1e6)] {
        close(shape.quadrature(2000).len() as f64, 2000.0, 200.0);
    }
}
