use crate::*;
use std::f64::consts::PI;

fn cuboid(low: [f64; 3], high: [f64; 3]) -> Shape {
    Shape::cuboid(low, high).unwrap()
}

fn sphere(centre: [f64; 3], r: f64) -> Shape {
    Shape::sphere(centre, r).unwrap()
}

#[test]
fn a_block_with_a_cavity_in_any_unit_and_place() {
    for (unit, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (0.7, 1e6)] {
        let cavity = sphere([offset; 3], 0.5 * unit);
        let shape = cuboid([offset - unit; 3], [offset + unit; 3]).difference(&cavity).unwrap();
        close(measure(&shape, None) / unit.powi(2), 24.0 + PI, 1e-8);
        close(measure(&shape, Some(&cavity)) / unit.powi(2), PI, 1e-8);
        close(volume(&shape) / unit.powi(3), 8.0 - PI / 6.0, 1e-5);
        close(shape.quadrature(4000).len() as f64, 4000.0, 1500.0);
        if unit == 1.0 {
            close(divergence_defect(&shape, 8000), 0.0, 1e-4);
            check_points(&shape);
        }
    }
}

#[test]
fn shared_faces() {
    let bar = cuboid([0.0; 3], [1.0; 3]).union(&cuboid([1.0, 0.0, 0.0], [2.0, 1.0, 1.0])).unwrap();
    close(bar.level(&[1.0, 0.5, 0.25]), -0.25, 1e-15);
    let notch = cuboid([0.7, 0.0, 0.6], [1.2, 1.0, 1.0]);
    let shape = bar.difference(&notch).unwrap();
    close(measure(&shape, None), 10.4, 1e-13);
    close(measure(&shape, Some(&notch)), 1.3, 1e-13);
    close(volume(&shape), 1.8, 1e-13);
    assert!(!shape.contains(&[0.9, 0.5, 1.0], 0.1));
    close(divergence_defect(&shape, 20_000), 0.0, 1e-8);
    check_points(&shape);
}

#[test]
fn cut_spheres() {
    let unit = sphere([0.0; 3], 1.0);
    let cap = unit.intersection(&cuboid([0.6, -1e3, -1e3], [1e3; 3])).unwrap();
    close(measure(&cap, Some(&unit)), 0.8 * PI, 2e-3);
    close(measure(&cap, None), 1.44 * PI, 4e-3);
    close(volume(&cap), 0.16 * PI * 2.6 / 3.0, 1e-5);
    for (found, expected) in cap.bounds().unwrap().concat().into_iter().zip([0.6, 1.0, -0.8, 0.8, -0.8, 0.8]) {
        close(found, expected, 1e-5);
    }
    let lens = unit.intersection(&sphere([0.6, 0.8, 0.0], 1.0)).unwrap();
    close(measure(&lens, None), 2.0 * PI, 5e-3);
    close(volume(&lens), 5.0 * PI / 12.0, 5e-3);
    close(lens.bounds().unwrap()[2][1], 0.75_f64.sqrt(), 1e-5);
    check_points(&lens);
}

#[test]
fn a_tiny_part_of_a_large_sphere_is_found() {
    let unit = sphere([0.0; 3], 1.0);
    let chip = unit.intersection(&cuboid([0.9, 0.0, 0.0], [1.1, 1e-3, 1e-3])).unwrap();
    let face = chip.boundary(Some(&unit)).unwrap();
    close(face.measure(), 1e-6, 1e-8);
    assert_eq!(face.sample(100, &mut rng(0)).len(), 100);
}

#[test]
fn a_crowd_of_primitives_keeps_the_quadrature_small() {
    let holes = (0..40).map(|i| sphere([0.31, 0.57, 0.83].map(|k| (k * f64::from(i)).fract()), 0.02));
    let shape = holes.fold(cuboid([-0.1; 3], [1.1; 3]), |shape, hole| shape.difference(&hole).unwrap());
    assert!(shape.quadrature(4000).len() < 20_000);
    close(volume(&shape), 1.728 - 40.0 * 4.0 / 3.0 * PI * 8e-6, 5e-4);
}

#[test]
fn touching_and_coinciding() {
    let (unit, cube) = (sphere([0.0; 3], 1.0), cuboid([-1.0; 3], [1.0; 3]));
    assert_eq!(unit.union(&cube).unwrap().boundary(None).unwrap().pieces(), 6);
    close(measure(&unit.union(&unit).unwrap(), None), 4.0 * PI, 1e-13);
    let touching =
        [unit.intersection(&sphere([1.2, 1.6, 0.0], 1.0)), cube.intersection(&cuboid([1.0, 0.0, 0.0], [2.0; 3]))];
    for empty in touching.into_iter().chain([unit.difference(&unit), unit.difference(&cube)]).map(Result::unwrap) {
        assert!(empty.bounds().is_none() && empty.quadrature(9).is_empty(), "{empty:?}");
    }
}
