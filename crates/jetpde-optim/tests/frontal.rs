//! The sparse factorisation, against products with the dense matrix.

use faer::Mat;
use jetpde_optim::{Elimination, Entry};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The pairs of neighbours on a square grid.
fn grid(side: usize) -> Vec<[usize; 2]> {
    let along = (0..side * side).filter(|k| k % side > 0).map(|k| [k, k - 1]);
    along.chain((side..side * side).map(|k| [k - side, k])).collect()
}

#[test]
fn it_solves_sums_of_random_elements() {
    for seed in 0..20 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let side = random.random_range(2..9);
        // The last block is coupled to no other, and some are empty.
        let sizes: Vec<usize> = (0..=side * side).map(|_| random.random_range(0..40)).collect();
        let pairs = [grid(side), vec![[0, side * side - 1], [side * side; 2]]].concat();
        let mut rows = |block: usize| Mat::from_fn(90, sizes[block], |_, _| random.random_range(-1.0..1.0));
        let rows: Vec<[Mat<f64>; 2]> = pairs.iter().map(|pair| pair.map(&mut rows)).collect();
        let element = |k: usize| {
            let parts = if pairs[k][0] == pairs[k][1] { &[[0, 0]][..] } else { &[[0, 0], [1, 1], [0, 1]] };
            let entry = |&[i, j]: &[usize; 2]| Entry {
                blocks: [pairs[k][i], pairs[k][j]],
                matrix: rows[k][i].transpose() * &rows[k][j],
            };
            parts.iter().map(entry).collect::<Vec<_>>()
        };
        let x: Vec<Mat<f64>> = sizes.iter().map(|&size| Mat::from_fn(size, 1, |_, _| random.random())).collect();
        let mut b: Vec<Mat<f64>> = sizes.iter().map(|&size| Mat::zeros(size, 1)).collect();
        for Entry { blocks: [i, j], matrix } in (0..pairs.len()).flat_map(element) {
            b[i] += &matrix * &x[j];
            if i != j {
                b[j] += matrix.transpose() * &x[i];
            }
        }
        let elimination = Elimination::new(&sizes, &pairs);
        let mut found: Vec<Vec<f64>> = b.iter().map(|b| b.col_as_slice(0).to_vec()).collect();
        elimination.solve(&elimination.factor(&pairs, &element, 0.0, &|| true).unwrap(), &mut found);
        for (found, x) in found.iter().zip(&x) {
            assert!(found.iter().zip(x.col_as_slice(0)).all(|(a, b)| (a - b).abs() < 1e-10), "seed {seed}");
        }
        assert!(elimination.factor(&pairs, &element, -2.0, &|| true).is_none());
    }
}

#[test]
fn the_order_takes_far_less_work_than_a_band() {
    const SIDE: usize = 100;
    let operations = Elimination::new(&[1; SIDE * SIDE], &grid(SIDE)).operations();
    assert!(operations < 0.2 * SIDE.pow(4) as f64, "{operations}");
}
