//! The accuracy of the vector functions, seen through a network of one unit.

use jetpde_net::{Activation, BATCH, Jets, Level, Network, Real, Workspace};

/// σ(x) and σ'(x) for each x.
fn evaluate<T: Real>(activation: Activation, level: Level, xs: &[f64]) -> Vec<[f64; 2]> {
    let network = Network { inputs: 1, hidden: vec![1], outputs: 1, activation, residual: false };
    let (jets, weights) = (Jets::closure(1, [&[1][..]]), [1.0, 0.0, 1.0, 0.0].map(T::from_f64));
    let (mut work, mut results) = (Workspace::with_level(level), Vec::new());
    for xs in xs.chunks(BATCH) {
        let (mut input, mut output) = ([[T::from_f64(1.0); BATCH]; 2], [[T::default(); BATCH]; 2]);
        input[0].iter_mut().zip(xs).for_each(|(lane, &x)| *lane = T::from_f64(x));
        network.forward(&weights, &jets, &input, xs.len(), &mut work, &mut output);
        results.extend((0..xs.len()).map(|lane| output.map(|lanes| lanes[lane].to_f64())));
    }
    results
}

/// Both signs of numbers up to `limit`, spaced evenly and geometrically, and of those nearest to multiples of π/2.
fn arguments<T: Real>(limit: f64) -> Vec<f64> {
    let fractions = (0..=20_000).map(|i| f64::from(i) / 20_000.0);
    let spread = fractions.flat_map(|t| [limit * t, 4.0 * t, limit * 1e-30f64.powf(t)]);
    let zeros = (1..).map(|n| f64::from(n) * std::f64::consts::FRAC_PI_2).take_while(|&x| x < limit);
    spread.chain(zeros).flat_map(|x| [x, -x]).map(|x| T::from_f64(x).to_f64()).collect()
}

fn check_relative_error<T: Real>(epsilon: f64) {
    let check = |activation, limit, channel: usize, exact: fn(f64) -> f64| {
        let xs = arguments::<T>(limit);
        for level in Level::available() {
            for (&x, found) in xs.iter().zip(evaluate::<T>(activation, level, &xs)) {
                let (found, exact) = (found[channel], exact(x));
                let close = (found - exact).abs() <= 4.0 * epsilon * exact.abs();
                assert!(close, "{activation:?} at {x}, {level:?}: {found} is not {exact}");
            }
        }
    };
    check(Activation::Tanh, 25.0, 0, f64::tanh);
    check(Activation::Sin, 1e5, 0, f64::sin);
    check(Activation::Sin, 1e5, 1, f64::cos);
    check(Activation::Swish, 80.0, 0, |x| x / (1.0 + (-x).exp()));
}

#[test]
fn relative_error_is_a_few_ulp() {
    check_relative_error::<f32>(f32::EPSILON.into());
    check_relative_error::<f64>(f64::EPSILON);
}

fn check_extremes<T: Real>() {
    for level in Level::available() {
        for activation in [Activation::Tanh, Activation::Sin, Activation::Swish] {
            let results = evaluate::<T>(activation, level, &[f64::NAN, 0.0]);
            assert!(results[0].iter().all(|y| y.is_nan()));
            assert_eq!(results[1][0], 0.0);
        }
        for x in [50.0, 1e3, 1e30, f64::INFINITY] {
            assert_eq!(evaluate::<T>(Activation::Tanh, level, &[x, -x]), [[1.0, 0.0], [-1.0, 0.0]]);
        }
        assert!(evaluate::<T>(Activation::Sin, level, &[f64::INFINITY])[0][0].is_nan());
        let swish = evaluate::<T>(Activation::Swish, level, &[1e6, -1e6]);
        assert_eq!(swish[0], [1e6, 1.0]);
        assert!(swish[1].iter().all(|y| y.abs() < 1e-30));
    }
}

#[test]
fn nan_stays_nan_and_large_arguments_saturate() {
    check_extremes::<f32>();
    check_extremes::<f64>();
}

#[test]
fn a_batch_of_angles_has_its_sines_and_cosines() {
    for angles in arguments::<f64>(1e6).as_chunks::<BATCH>().0.iter().step_by(7) {
        let [sines, cosines] = jetpde_net::sin_cos(angles);
        for ((x, sin), cos) in angles.iter().zip(sines).zip(cosines) {
            assert!((sin - x.sin()).abs() < 1e-15 && (cos - x.cos()).abs() < 1e-15, "{x}");
        }
    }
}
