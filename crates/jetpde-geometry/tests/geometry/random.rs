//! Random trees of primitives on a coarse grid, so that shared edges, shared corners and tangents are common.

use crate::*;
use rand::RngExt;

/// The grid's step is 0.3 units, which binary numbers do not hold exactly.
fn tree(random: &mut ChaCha8Rng, dimension: usize, depth: u32, unit: f64, offset: f64) -> Shape {
    if depth > 0 {
        let [a, b] = [depth - 1, random.random_range(0..depth)].map(|d| tree(random, dimension, d, unit, offset));
        let operations = [Shape::union, Shape::union, Shape::difference, Shape::intersection];
        return operations[random.random_range(0..4)](&a, &b).unwrap();
    }
    loop {
        let mut steps =
            |range: std::ops::Range<i32>| [0; 3].map(|_| 0.3 * unit * f64::from(random.random_range(range.clone())));
        let ([p, q, r], size) = ([0; 3].map(|_| steps(-3..3).map(|x| x + offset)), steps(1..6));
        let (far, flat) = ([0, 1, 2].map(|k| p[k] + size[k]), |x: [f64; 3]| [x[0], x[1]]);
        let primitive = match (dimension, random.random_range(0..4)) {
            (2, 0) => Shape::rectangle(flat(p), flat(far)),
            (2, 1) => Shape::triangle(flat(p), flat(q), flat(r)),
            (2, 2) => Shape::disk(flat(p), size[0]),
            (2, _) => Shape::ellipse(flat(p), size[0], size[1]),
            (_, 0) => Shape::sphere(p, size[0]),
            _ => Shape::cuboid(p, far),
        };
        if let Ok(primitive) = primitive {
            return primitive;
        }
    }
}

#[test]
fn trees_in_the_plane() {
    for seed in 0..250 {
        println!("seed {seed}");
        let shape = tree(&mut rng(seed), 2, 3, 1.0, 0.0);
        let (area, length) = (volume(&shape), measure(&shape, None));
        let pieces = |shape: &Shape| shape.boundary(None).map(|boundary| boundary.pieces());
        for (unit, offset) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 1e5)] {
            let moved = tree(&mut rng(seed), 2, 3, unit, offset);
            close(volume(&moved) / (unit * unit), area, 1e-8);
            close(measure(&moved, None) / unit, length, 1e-7);
            assert_eq!(pieces(&moved), pieces(&shape));
        }
        let other = tree(&mut rng(!seed), 2, 1, 1.0, 0.0);
        close(volume(&shape.difference(&other).unwrap()) + volume(&shape.intersection(&other).unwrap()), area, 1e-10);
        if shape.bounds().is_some() {
            close(divergence_defect(&shape, 3000), 0.0, 1e-5);
            check_points(&shape);
        }
    }
}

#[test]
fn trees_in_space() {
    for seed in 0..20 {
        println!("seed {seed}");
        let shape = tree(&mut rng(seed), 3, 2, 1.0, 0.0);
        if shape.bounds().is_some() {
            close(divergence_defect(&shape, 8000), 0.0, 1e-3 * measure(&shape, None));
            check_points(&shape);
        } else {
            let mut random = rng(seed);
            assert!((0..1000).all(|_| !shape.contains(&[0; 3].map(|_| random.random_range(-2.0..2.0)), 0.0)));
        }
    }
}

#[test]
fn a_line_enters_and_leaves_only_where_it_crosses_a_facet() {
    for seed in 0..200 {
        let (mut random, dimension) = (rng(seed), 2 + seed as usize % 2);
        let shape = tree(&mut random, dimension, 2, 1.0, 0.0);
        let (axis, facets) = (random.random_range(0..dimension), shape.facets());
        let through: Vec<f64> = (0..dimension).map(|_| random.random_range(-0.9..0.9)).collect();
        let at = |value: f64| (0..dimension).map(|k| if k == axis { value } else { through[k] }).collect::<Vec<_>>();
        for [from, to] in (-300..300).map(|k| [k, k + 1].map(|k| 0.01 * f64::from(k) + 0.003)) {
            let bounds: Vec<[f64; 2]> = at(from).into_iter().zip(at(to)).map(<[f64; 2]>::from).collect();
            let mut crossings =
                facets.iter().filter(|own| own.meets(&bounds)).flat_map(|own| own.crossings(&through, axis));
            let is_crossed = crossings.any(|(value, _)| (from..=to).contains(&value));
            assert!(
                is_crossed || shape.contains(&at(from), 0.0) == shape.contains(&at(to), 0.0),
                "seed {seed}, at {from}"
            );
        }
    }
}
