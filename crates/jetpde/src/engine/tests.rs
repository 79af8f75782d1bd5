use jetpde_expr::BATCH;
use jetpde_net::{Activation, Network, Sink};

use super::{Columns, Pass, Program, Scratch, Weights};
use crate::points::Points;
use crate::problem::{Problem, Source};
use crate::solution::{Feature, Patch, Region, Solution};

const TEXT: &str = r#"
fields = ["u"]
equations = ["u_t = a*u_xx"]
domain = { t = [0, 1], x = [0, 2] }
unknowns = { a = 0.7 }
functions = { k = { file = "k.csv", of = ["s"] } }
"#;

/// Four unrelated patches, so that the field jumps at t = 0.5 and at x = 0.6.
fn example() -> (Problem, Solution) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.csv"), "s,k\n-3,1\n-1,4\n0,2\n1,3\n3,0\n").unwrap();
    let problem = Problem::parse(Source { name: "test".into(), text: TEXT.into() }, folder.path(), 0).unwrap();
    let network = Network { inputs: 2, hidden: vec![3], outputs: 1, activation: Activation::Tanh, residual: false };
    let halves = Region::new(problem.experiments[0].bounds.clone()).cut(0, 0.5);
    let patch = |(k, region): (usize, Region)| Patch {
        experiment: 0,
        region,
        features: vec![Feature::Axis(0), Feature::Axis(1)],
        weights: (0..network.weights()).map(|i| ((i * i + 7 * k) as f64).sin()).collect(),
        network: network.clone(),
        offsets: vec![0.1],
        sizes: vec![0.8],
    };
    let patches = halves.iter().flat_map(|half| half.cut(1, 0.6)).enumerate().map(patch).collect();
    let solution = Solution::start(&problem).with_patches(patches);
    (problem, solution)
}

fn points() -> Points {
    Points::new(vec![vec![0.2, 0.2, 0.3, 0.9, 0.2], vec![0.1, 0.4, 1.5, 1.0, 1.9]])
}

#[test]
fn integrals_are_split_at_the_edges_of_patches() {
    let (problem, solution) = example();
    let text = "integral(u_x) - integral(n_x*u on boundary) - u(x = 0.6 - 1e-14) + u(x = 0.6)";
    let program = Program::compile(&[problem.expression(0, text).unwrap()], &solution);
    let values = program.evaluate(&solution, 0, &points()).swap_remove(0);
    assert!(values.iter().all(|value| value.abs() < 1e-12), "{values:?}");
}

#[test]
fn gradients_through_integrals_and_tables_match_differences() {
    let (problem, solution) = example();
    let text = "u*integral(a*k(u)*(x - integral(u^2))^2) + d(k(u), x)*d(integral(u_x^2 on boundary), t)";
    let program = Program::compile(&[problem.expression(0, text).unwrap()], &solution);
    assert!(program.reads_shared);
    let size = solution.patches[0].weights.len();
    let slopes = |column: usize| {
        let [ahead, behind] = [1e-6, -1e-6].map(|step| {
            let mut moved = solution.clone();
            *moved.patches.get_mut(column / size).map_or(&mut moved.numbers[0], |p| &mut p.weights[column % size]) +=
                step;
            program.evaluate(&moved, 0, &points()).swap_remove(0)
        });
        ahead.iter().zip(behind).map(|(ahead, behind)| (ahead - behind) / 2e-6).collect::<Vec<_>>()
    };
    let (order, batches) = program.arrange(&solution, 0, &points());
    let (sorted, weights, mut scratch) = (points().select(&order), Weights::of(&solution), Scratch::default());
    for batch in &batches {
        let patch = |patch| batch.touched().any(|own| own == patch).then_some(patch * size);
        let columns = Columns { patch: &patch, shared: Some(4 * size) };
        let seed = std::array::from_fn(|lane| f64::from(lane < batch.rows.len()));
        let (mut rows, mut sums) = (vec![[0.0; BATCH]; 4 * size + 1], vec![0.0; 4 * size + 1]);
        let mut pass = Pass::forward(&program, &weights, 0, &sorted, batch, &mut scratch);
        pass.backward(&[(0, &seed)], &columns, Sink::Rows(&mut rows));
        pass.backward(&[(0, &seed)], &columns, Sink::Sum(&mut sums));
        for (column, (lanes, sum)) in rows.iter().zip(sums).enumerate() {
            let slopes = slopes(column);
            for (&row, found) in order[batch.rows.clone()].iter().zip(lanes) {
                assert!((found - slopes[row]).abs() < 1e-6 * (1.0 + found.abs()), "column {column}, row {row}");
            }
            assert!((sum - lanes[..batch.rows.len()].iter().sum::<f64>()).abs() < 1e-10);
        }
    }
}
