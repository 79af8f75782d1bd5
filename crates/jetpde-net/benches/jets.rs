//! The kernels' speed on one thread, at each SIMD level, beside a large matrix product.
//!
//! Only the layers' matrix products count as work: two operations per matrix entry, channel and point going forward,
//! and four more going back (two in the first layer). The activations take time but count for nothing.

use std::any::type_name;
use std::hint::black_box;
use std::time::{Duration, Instant};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use jetpde_net::{Activation, BATCH, Jets, Lanes, Level, Network, Real, Sink, Workspace};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The shortest of many runs, which other load on the machine does not lengthen.
fn measure(operations: usize, mut run: impl FnMut()) -> String {
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    while start.elapsed() < Duration::from_millis(80) {
        let clock = Instant::now();
        run();
        best = best.min(clock.elapsed().as_secs_f64());
    }
    format!("{:5.1} ({:6.1} µs)", operations as f64 / best / 1e9, best * 1e6)
}

fn bench<T: Real>(network: &Network, jets: &Jets, level: Level) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut random = || T::from_f64(rng.random_range(-0.3..0.3));
    let weights: Vec<T> = (0..network.weights()).map(|_| random()).collect();
    let mut lanes = |n| -> Vec<Lanes<T>> { (0..n).map(|_| std::array::from_fn(|_| random())).collect() };
    let (input, seeds) = (lanes(network.inputs * jets.channels()), lanes(network.outputs * jets.channels()));
    let (mut output, mut rows, mut sum) = (seeds.clone(), lanes(weights.len()), weights.clone());

    let operations = |layer: jetpde_net::Layer| 2 * layer.weights.len() * jets.channels() * BATCH;
    let forward: usize = network.layers().map(operations).sum();
    let both = 3 * forward - network.layers().next().map_or(0, operations);
    let mut work = Workspace::with_level(level);
    let mut run = |sink: Option<Sink<T>>| {
        network.forward(&weights, jets, black_box(&input), BATCH, &mut work, black_box(&mut output));
        if let Some(sink) = sink {
            network.backward(&weights, jets, &seeds, BATCH, &mut work, black_box(sink), None);
        }
    };
    println!(
        "  {} {:8}  forward {}   + rows {}   + sum {}",
        type_name::<T>(),
        format!("{level:?}"),
        measure(forward, || run(None)),
        measure(both, || run(Some(Sink::Rows(&mut rows)))),
        measure(both, || run(Some(Sink::Sum(&mut sum)))),
    );
}

fn main() {
    println!("GFLOP/s (and time for {BATCH} points)");
    let cases = [("Burgers", 3, 20, Activation::Tanh, 2), ("Kuramoto-Sivashinsky", 4, 50, Activation::Sin, 4)];
    for (name, depth, width, activation, order) in cases {
        let network = Network { inputs: 2, hidden: vec![width; depth], outputs: 1, activation, residual: false };
        let jets = Jets::closure(2, [&[order, 0][..], &[0, 1]]);
        println!("{name}: {depth} x {width} {activation:?}, {} channels", jets.channels());
        Level::available().for_each(|level| bench::<f64>(&network, &jets, level));
        Level::available().for_each(|level| bench::<f32>(&network, &jets, level));
    }

    let n = 256;
    let (a, mut product) = (Mat::from_fn(n, n, |i, j| (i + 2 * j) as f64), Mat::zeros(n, n));
    let speed = measure(2 * n * n * n, || matmul(black_box(&mut product), Accum::Replace, &a, &a, 1.0, Par::Seq));
    println!("faer: {n} x {n} product, f64  {speed}");
}
