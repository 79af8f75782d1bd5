//! The GFLOP/s of a whole Gauss-Newton step, beside faer's matrix product.

use std::hint::black_box;
use std::time::Instant;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use jetpde_optim::{Normal, RowGroup, Rows};
use rayon::prelude::*;

const ROWS: usize = 10_000;
const WEIGHTS: usize = 2_000;
const CHUNK: usize = 40;

/// Rows that cost next to nothing to make: windows on one sequence.
struct Windows(Vec<f64>);

impl RowGroup for Windows {
    fn blocks(&self) -> &[usize] {
        &[0]
    }
    fn chunks(&self) -> Vec<usize> {
        vec![CHUNK; ROWS / CHUNK]
    }
    fn fill(&self, chunk: usize, rows: &mut Rows) {
        rows.push(&[1.0; CHUNK], |k| &self.0[chunk * CHUNK + k..]);
    }
}

/// The best of five runs.
fn rate(flops: f64, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    flops / (0..5).map(time).fold(f64::INFINITY, f64::min) / 1e9
}

fn main() {
    let rows = [Windows((0..=ROWS + WEIGHTS).map(|k| ((k * k) as f64).sin()).collect())];
    let a = Mat::from_fn(WEIGHTS, WEIGHTS, |i, j| rows[0].0[i + j]);
    let (n, p) = (ROWS as f64, WEIGHTS as f64);
    println!("{ROWS} rows, {WEIGHTS} weights, float64; a step counts as nP² + P³/3");
    for threads in [1, rayon::current_num_threads()] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start").install(|| {
            // Each thread has a product of its own, which is the most that faer could reach on them together.
            let mut products = vec![Mat::<f64>::zeros(WEIGHTS, WEIGHTS); threads];
            let product = rate(2.0 * p.powi(3) * threads as f64, || {
                products
                    .par_iter_mut()
                    .for_each(|c| matmul(c.as_mut(), Accum::Replace, a.as_ref(), a.as_ref(), 1.0, Par::Seq));
            });
            let step = rate(n * p * p + p.powi(3) / 3.0, || {
                let mut normal = Normal::new(&[WEIGHTS]);
                normal.add_groups(&rows);
                black_box(normal.factor(&[1.0; WEIGHTS]).expect("damped").solve(&normal.gradient));
            });
            println!(
                "{threads} thread(s): step {step:.1} GFLOP/s, faer's product {product:.1} GFLOP/s, {:.0}%",
                100.0 * step / product
            );
        });
    }
}
