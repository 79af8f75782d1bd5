//! Jets, Jacobians, sums and input adjoints against the scalar reference.

use jetpde_net::{Activation, BATCH, Jets, Lanes, Level, Network, Real, Sink, Workspace};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::reference::Reference;

const ACTIVATIONS: [Activation; 3] = [Activation::Tanh, Activation::Sin, Activation::Swish];

/// Random weights, and for each point a random input and seeds.
struct Case<'a> {
    network: &'a Network,
    jets: &'a Jets,
    weights: Vec<f64>,
    inputs: Vec<Vec<f64>>,
    seeds: Vec<Vec<f64>>,
}

/// What the kernels computed: for each point, but for `sum`.
#[derive(PartialEq)]
struct Results {
    outputs: Vec<Vec<f64>>,
    /// With respect to the weights, then the input.
    gradients: Vec<Vec<f64>>,
    sum: Vec<f64>,
}

/// Numbers that both precisions hold exactly.
fn random(rng: &mut ChaCha8Rng, length: usize, size: f32) -> Vec<f64> {
    (0..length).map(|_| rng.random_range(-size..size).into()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// One point to a lane, and NaN in the lanes left over.
fn to_lanes<T: Real>(points: &[Vec<f64>]) -> Vec<Lanes<T>> {
    let lane = |i: usize, lane: usize| T::from_f64(points.get(lane).map_or(f64::NAN, |point| point[i]));
    (0..points[0].len()).map(|i| std::array::from_fn(|l| lane(i, l))).collect()
}

fn to_points<T: Real>(lanes: &[Lanes<T>], count: usize) -> Vec<Vec<f64>> {
    (0..count).map(|lane| lanes.iter().map(|lanes| lanes[lane].to_f64()).collect()).collect()
}

/// Workspaces are shared between cases, so each pass meets the leftovers of another shape.
struct Checker {
    rng: ChaCha8Rng,
    workspaces: Vec<(Workspace<f32>, Workspace<f64>)>,
}

impl Checker {
    fn new() -> Self {
        let workspaces = Level::available().map(|l| (Workspace::with_level(l), Workspace::with_level(l))).collect();
        Checker { rng: ChaCha8Rng::seed_from_u64(1), workspaces }
    }

    fn case<'a>(&mut self, network: &'a Network, jets: &'a Jets, count: usize) -> Case<'a> {
        let rng = &mut self.rng;
        let scaled = |l: jetpde_net::Layer| random(rng, l.biases.end - l.weights.start, 1.5 / (l.inputs as f32).sqrt());
        let weights = network.layers().flat_map(scaled).collect();
        let mut points = |units| (0..count).map(|_| random(rng, units * jets.channels(), 1.0)).collect();
        Case { network, jets, weights, inputs: points(network.inputs), seeds: points(network.outputs) }
    }

    /// Checks gradients entry by entry where they are short, and along random directions where they are long.
    fn check(&mut self, network: &Network, jets: &Jets, count: usize) {
        let (case, reference) = (self.case(network, jets, count), Reference::new(jets));
        let length = network.weights() + case.inputs[0].len();
        let directions: Vec<Vec<f64>> = match length * count {
            ..500 => (0..length).map(|i| (0..length).map(|j| f64::from(i == j)).collect()).collect(),
            _ => (0..2).map(|_| random(&mut self.rng, length, 1.0)).collect(),
        };
        let mut runs = Vec::new();
        for (single, double) in &mut self.workspaces {
            runs.extend([(single.level(), 1e-4, case.run(single)), (double.level(), 1e-12, case.run(double))]);
        }
        for direction in &directions {
            let (dw, dx) = direction.split_at(network.weights());
            let exact: Vec<_> =
                case.inputs.iter().map(|x| reference.run(network, [&case.weights, dw], [x, dx])).collect();
            for (level, tolerance, results) in &runs {
                let close = |what: &str, found: f64, expected: f64, terms: &[f64]| {
                    assert!(
                        (found - expected).abs() <= tolerance * (1.0 + dot(terms, terms).sqrt()),
                        "{what}: {found} is not {expected}, at {level:?} with {count} points in {network:?}"
                    );
                };
                for (point, [output, change]) in exact.iter().enumerate() {
                    results.outputs[point].iter().zip(output).for_each(|(&a, &b)| close("output", a, b, output));
                    close(
                        "gradient",
                        dot(&results.gradients[point], direction),
                        dot(&case.seeds[point], change),
                        change,
                    );
                }
                for (weight, &sum) in results.sum.iter().enumerate() {
                    let column: Vec<f64> = results.gradients.iter().map(|gradient| gradient[weight]).collect();
                    close("sum", sum, column.iter().sum(), &column);
                }
            }
        }
    }
}

impl Case<'_> {
    fn run<T: Real>(&self, work: &mut Workspace<T>) -> Results {
        let (Case { network, jets, .. }, count) = (self, self.inputs.len());
        let weights: Vec<T> = self.weights.iter().map(|&w| T::from_f64(w)).collect();
        let (input, seeds) = (to_lanes::<T>(&self.inputs), to_lanes::<T>(&self.seeds));
        let (one, nan) = (T::from_f64(1.0), [T::from_f64(f64::NAN); BATCH]);

        let mut output = vec![nan; seeds.len()];
        network.forward(&weights, jets, &input, count, work, &mut output);

        // Sinks are added to, so they start at one; input adjoints are overwritten, so they start as NaN.
        let (mut rows, mut sum) = (vec![[one; BATCH]; weights.len()], vec![one; weights.len()]);
        let (mut adjoints, mut again) = (vec![nan; input.len()], vec![nan; input.len()]);
        network.backward(&weights, jets, &seeds, count, work, Sink::Rows(&mut rows), Some(&mut adjoints));
        network.backward(&weights, jets, &seeds, count, work, Sink::Sum(&mut sum), None);
        network.backward(&weights, jets, &seeds, count, work, Sink::None, Some(&mut again));
        assert_eq!(to_points(&adjoints, count), to_points(&again, count));

        rows.iter_mut().flatten().for_each(|entry| *entry = *entry - one);
        Results {
            outputs: to_points(&output, count),
            gradients: to_points(&[rows, adjoints].concat(), count),
            sum: sum.iter().map(|&entry| (entry - one).to_f64()).collect(),
        }
    }
}

fn jets(orders: &[&[u8]]) -> Jets {
    Jets::closure(orders[0].len(), orders.iter().copied())
}

fn network(inputs: usize, hidden: &[usize], outputs: usize, activation: Activation, residual: bool) -> Network {
    Network { inputs, hidden: hidden.to_vec(), outputs, activation, residual }
}

#[test]
fn pure_and_mixed_jets_to_fifth_order() {
    let sets: [&[&[u8]]; 7] = [
        &[&[]],
        &[&[5]],
        &[&[4, 0], &[0, 1]],
        &[&[3, 2]],
        &[&[4, 0], &[2, 2], &[0, 4]],
        &[&[2, 1, 2]],
        &[&[2, 0, 0, 0], &[0, 2, 0, 0], &[0, 0, 2, 0], &[0, 0, 0, 1], &[1, 1, 1, 0]],
    ];
    let mut checker = Checker::new();
    for orders in sets {
        for activation in ACTIVATIONS {
            for residual in [false, true] {
                checker.check(&network(3, &[3, 4, 4], 2, activation, residual), &jets(orders), 3);
            }
        }
    }
}

#[test]
fn every_count() {
    let (mut checker, jets) = (Checker::new(), jets(&[&[2, 0], &[1, 1]]));
    for count in (1..=BATCH).rev() {
        for activation in ACTIVATIONS {
            for residual in [false, true] {
                checker.check(&network(2, &[7, 7], 2, activation, residual), &jets, count);
            }
        }
    }
}

#[test]
fn every_width_tail() {
    let (mut checker, jets) = (Checker::new(), jets(&[&[2]]));
    for inputs in 1..=14 {
        for outputs in 1..=14 {
            checker.check(&network(inputs, &[], outputs, Activation::Tanh, true), &jets, 2);
        }
    }
    for width in 1..=65 {
        let activation = ACTIVATIONS[width % 3];
        checker.check(&network(1 + width % 6, &[width, width], 1 + width % 4, activation, width % 2 == 0), &jets, 35);
    }
}

#[test]
fn skip_connections_only_between_equal_hidden_widths() {
    let (mut checker, jets) = (Checker::new(), jets(&[&[1, 1]]));
    for hidden in [&[4][..], &[4, 4, 4, 4], &[5, 5, 3, 3, 4], &[2, 9, 2]] {
        for count in [1, 41] {
            checker.check(&network(4, hidden, 4, Activation::Swish, true), &jets, count);
        }
    }
}

#[test]
fn a_point_gives_the_same_bits_in_any_lane_and_company() {
    let (network, jets) = (network(2, &[9, 9], 1, Activation::Sin, true), jets(&[&[3, 0], &[0, 1]]));
    let mut checker = Checker::new();
    let case = checker.case(&network, &jets, BATCH);
    for (_, work) in &mut checker.workspaces {
        let together = case.run(work);
        assert!(together == case.run(&mut Workspace::<f64>::with_level(work.level())));
        for point in 0..BATCH {
            let (inputs, seeds) = (vec![case.inputs[point].clone()], vec![case.seeds[point].clone()]);
            let alone = Case { inputs, seeds, weights: case.weights.clone(), ..case }.run(work);
            assert_eq!(alone.outputs[0], together.outputs[point]);
            assert_eq!(alone.gradients[0], together.gradients[point]);
        }
    }
}

#[test]
fn each_derivative_is_the_finite_difference_of_the_one_below() {
    let (jets, h) = (jets(&[&[5, 0], &[3, 2]]), 1e-5);
    for activation in ACTIVATIONS {
        let network = network(2, &[8, 8], 1, activation, false);
        let weights = Checker::new().case(&network, &jets, 1).weights;
        let derivatives = |point: [f64; 2]| {
            let mut input = vec![[0.0; BATCH]; 2 * jets.channels()];
            for (d, series) in input.chunks_mut(jets.channels()).enumerate() {
                series[0][0] = point[d];
                series[jets.channel(&[[1, 0], [0, 1]][d]).unwrap()][0] = 1.0;
            }
            let mut output = vec![[0.0; BATCH]; jets.channels()];
            network.forward(&weights, &jets, &input, 1, &mut Workspace::default(), &mut output);
            output.iter().enumerate().map(|(c, lanes)| jets.factorial(c) * lanes[0]).collect::<Vec<f64>>()
        };
        let centre = derivatives([0.3, -0.2]);
        for (x, y) in [(1, 0), (0, 1)] {
            let [low, high] = [-h, h].map(|h| derivatives([0.3 + h * f64::from(x), -0.2 + h * f64::from(y)]));
            for c in 0..jets.channels() {
                if let Some(above) = jets.channel(&[jets.order(c)[0] + x, jets.order(c)[1] + y]) {
                    let difference = (high[c] - low[c]) / (2.0 * h);
                    assert!((difference - centre[above]).abs() < 1e-6, "{activation:?} {:?}", jets.order(above));
                }
            }
        }
    }
}
