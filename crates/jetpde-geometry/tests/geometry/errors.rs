use jetpde_geometry::{Error, MAX_PRIMITIVES, MAX_SOLIDS, MAX_VERTICES, Shape};

#[track_caller]
fn refused(result: Result<Shape, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn bad_primitives() {
    refused(Shape::disk([0.0; 2], 0.0), "radius must be positive");
    refused(Shape::ellipse([0.0; 2], 1.0, -1.0), "radius must be positive");
    refused(Shape::sphere([0.0, f64::NAN, 0.0], 1.0), "finite");
    refused(Shape::interval(0.0, f64::INFINITY), "finite");
    refused(Shape::rectangle([0.0, 1.0], [1.0, 0.0]), "1.0 is not below 0.0 in coordinate 2");
    refused(Shape::cuboid([0.0; 3], [1.0, 1.0, 0.0]), "coordinate 3");
    refused(Shape::disk([1e9; 2], 1e-9), "too thin");
    refused(Shape::polygon(&[]), "at least 3");
    refused(Shape::triangle([0.0; 2], [1.0; 2], [0.0; 2]), "has 2");
    refused(Shape::triangle([0.0; 2], [0.1, 0.3], [0.3, 0.9]), "no area");
    refused(Shape::polygon(&[[0.0, 0.0], [1.0, 1.0], [1.0, 0.0], [0.0, 1.0]]), "itself at [0.5, 0.5]");
    refused(Shape::interval(0.0, 1.0).unwrap().union(&Shape::disk([0.0; 2], 1.0).unwrap()), "1D");
}

#[test]
fn limits() {
    let doubled = |shape: Shape| (0..64).try_fold(shape, |shape, _| shape.union(&shape));
    refused(doubled(Shape::disk([0.0; 2], 1.0).unwrap()), &format!("{MAX_PRIMITIVES} primitives"));
    refused(doubled(Shape::sphere([0.0; 3], 1.0).unwrap()), &format!("{MAX_SOLIDS} primitives"));
    let parabola = |n: usize| Shape::polygon(&(0..n).map(|i| [i as f64, (i * i) as f64]).collect::<Vec<_>>());
    refused(parabola(MAX_VERTICES + 1), "vertices");
    let largest = parabola(MAX_VERTICES).unwrap();
    assert_eq!(largest.boundary(None).unwrap().pieces(), MAX_VERTICES);
    refused(largest.union(&parabola(3).unwrap()), "vertices");

    let teeth = (0..300).map(|i| [f64::from(i), f64::from(i % 2 * 300)]);
    let comb: Vec<_> = teeth.chain([[300.0, -1.0], [0.0, -1.0]]).collect();
    let turned: Vec<_> = comb.iter().map(|&[x, y]| [y, x]).collect();
    refused(Shape::polygon(&comb).unwrap().union(&Shape::polygon(&turned).unwrap()), "crossings");
}
