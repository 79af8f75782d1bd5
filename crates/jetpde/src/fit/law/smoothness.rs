//! Lets noisy data choose how smooth an unknown function is.
//!
//! The function becomes a Gaussian process: its polynomial, and waves whose amplitudes have normal priors that fall with the frequency as
//! Matérn's spectrum does. A layer of sine units with fixed weights is just that. The size and the length of the process count by how
//! likely they make the data, with the amplitudes integrated out of the linearised fit (MacKay's evidence).

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use jetpde_net::{Activation, Network};
use rayon::prelude::*;

use crate::fit::assess::linear::Linearised;
use crate::fit::joint::Joint;
use crate::fit::rows::system::Free;
use crate::fit::tuning::smoothness::{CHANCE_LOSS, FEWEST_ANGLES, HIGHEST, LEAST_NOISE, ROUNDS, SPACING};
use crate::function::law::Law;
use crate::problem::FunctionKind;
use crate::sampling::uses::{derivatives, sample_uses};
use crate::solution::Callee;
use crate::statistics::{finite, range};
use crate::summary::Stop;

/// The width of the prior of a function's level, and of a wave that it hardly holds.
const WIDE: f64 = 10.0;
const NARROWEST: f64 = 1e-9;
/// The values of each hyperparameter, which are all equally likely beforehand: the least, the factor and the count.
const GRIDS: [(f64, f64, i32); 4] = [(1e-4, 3.0, 12), (0.04, 1.5, 10), (1.5, 3.0, 3), (1e-3, 1e3, 2)];
/// Those of the fit that is first linearised.
const FIRST: Hyperparameters = [0.3, 0.3, 4.0, 1.0];

/// The standard deviation of the waves, their length as a share of the range, Matérn's ν, and the size of the polynomial.
type Hyperparameters = [f64; 4];

/// One node of a quadrature of the spectrum.
struct Wave {
    /// In waves over the range of each argument.
    frequency: [f64; 2],
    weight: f64,
}

/// Rings of waves, as dense as the range of the arguments can tell apart. The innermost are denser, as a very smooth function has no others.
fn waves(arguments: usize) -> Vec<Wave> {
    let even = (1..).map(|k| f64::from(k) * SPACING).take_while(|&radius| radius <= HIGHEST[arguments - 1]);
    let radii = [SPACING / 4.0, SPACING / 2.0].into_iter().chain(even);
    let ring = |radius: f64| {
        let (width, length) = (SPACING.min(0.75 * radius), PI * radius);
        let count = if arguments == 1 { 1.0 } else { (length / SPACING).ceil().max(FEWEST_ANGLES) };
        let weight = if arguments == 1 { width } else { width * length / count };
        (0..count as u32).map(move |k| {
            let (sine, cosine) = (PI * f64::from(k) / count).sin_cos();
            Wave { frequency: [radius * cosine, radius * sine], weight }
        })
    };
    radii.flat_map(ring).collect()
}

/// An unknown function, with a sine and a cosine unit for each wave.
struct Process {
    function: usize,
    waves: Vec<Wave>,
}

impl Process {
    /// Puts waves over the `ranges` of its arguments in place of a law's network.
    fn new(function: usize, law: &mut Law, ranges: &[[f64; 2]]) -> Process {
        let (inputs, waves) = (ranges.len(), waves(ranges.len()));
        let units = || waves.iter().flat_map(|wave| [(wave, 0.0), (wave, FRAC_PI_2)]);
        let rate = |wave: &Wave, k: usize| TAU * wave.frequency[k] * law.widths[k] / (ranges[k][1] - ranges[k][0]);
        let rates = units().flat_map(|(wave, _)| (0..inputs).map(move |k| rate(wave, k)));
        let polynomial = law.weights[..law.monomials.len()].iter().copied();
        let amplitudes = units().map(|_| 0.0).chain(law.weights.last().copied());
        law.weights = polynomial.chain(rates).chain(units().map(|unit| unit.1)).chain(amplitudes).collect();
        law.network =
            Network { inputs, hidden: vec![2 * waves.len()], outputs: 1, activation: Activation::Sin, residual: false };
        let process = Process { function, waves };
        law.prior = process.widths(law, FIRST);
        process
    }

    /// That of each weight's prior.
    fn widths(&self, law: &Law, [size, length, smoothness, polynomial]: Hyperparameters) -> Vec<f64> {
        let inputs = law.arguments.len();
        let power = |Wave { frequency: [a, b], weight }: &Wave| {
            let spectrum = 1.0 + (TAU * a.hypot(*b) * length).powi(2) / (2.0 * smoothness);
            weight * spectrum.powf(-smoothness - 0.5 * inputs as f64)
        };
        let total: f64 = self.waves.iter().map(power).sum();
        let waves = self.waves.iter().flat_map(|wave| [(size * (power(wave) / total).sqrt()).max(NARROWEST); 2]);
        let fixed = std::iter::repeat_n(0.0, (inputs + 1) * 2 * self.waves.len());
        law.monomials.iter().map(|_| polynomial).chain(fixed).chain(waves).chain([WIDE]).collect()
    }
}

/// What the data and the statements alone say of the free shared entries: their log-likelihood is pull·θ - θᵀ·information·θ/2.
struct Evidence {
    information: Mat<f64>,
    pull: Mat<f64>,
}

impl Evidence {
    fn of(joint: &Joint) -> Option<Evidence> {
        let (linear, free) = (Linearised::new(&joint.task)?, joint.task.shared());
        let ((_, columns, z), count) = (linear.reduce(), free.len());
        let root = Mat::from_fn(count, count, |i, j| columns[j].get(i).copied().unwrap_or(0.0) / joint.row_noise());
        let mut information = root.transpose() * &root;
        let theta = Mat::from_fn(count, 1, |k, _| linear.theta[linear.system.first_shared() + k]);
        let pull = &information * theta - root.transpose() * Mat::from_fn(count, 1, |k, _| z[k] / joint.row_noise());
        // The priors of the weights are part of that fit, but have their means at zero.
        for (k, free) in free.iter().enumerate().filter(|(_, free)| !joint.task.has_units(free.index)) {
            information[(k, k)] -= (free.decay / joint.row_noise()).powi(2);
        }
        Some(Evidence { information, pull })
    }

    /// The logarithm of the marginal likelihood under priors of these widths, but for a constant.
    fn under(&self, widths: &[f64]) -> f64 {
        let count = widths.len();
        let scaled =
            Mat::from_fn(count, count, |i, j| widths[i] * self.information[(i, j)] * widths[j] + f64::from(i == j));
        let Ok(factor) = scaled.llt(Side::Lower) else { return f64::NEG_INFINITY };
        let pull = Mat::from_fn(count, 1, |k, _| widths[k] * self.pull[(k, 0)]);
        0.5 * (pull.transpose() * factor.solve(&pull))[(0, 0)]
            - (0..count).map(|k| factor.L()[(k, k)].ln()).sum::<f64>()
    }
}

/// Fits on with each suitable function as such a process. `None` where there is none, or its network has done clearly better.
pub(super) fn choose(joint: &mut Joint) -> Option<Stop> {
    let (problem, before) = (joint.fit.problem, (joint.task.clone(), joint.loss(0.0)));
    let (mut solution, mut processes) = (joint.task.solution().clone(), Vec::new());
    for (index, function) in problem.functions.iter().enumerate().filter(|_| joint.misfit > LEAST_NOISE) {
        let is_open = matches!(&function.kind, FunctionKind::Network(options) if options.hidden.is_none() && options.activation.is_none());
        if !is_open || function.arguments.len() > HIGHEST.len() || derivatives(problem, index).contains(&true) {
            continue;
        }
        let arguments = sample_uses(problem, &solution, index, &mut joint.fit.random);
        let ranges: Vec<_> =
            arguments[..function.arguments.len()].iter().map(|own| range(&finite(own).collect::<Vec<_>>())).collect();
        if let (Callee::Law(law), true) = (&mut solution.callees[index], ranges.iter().all(|[low, high]| low < high)) {
            processes.push(Process::new(index, law, &ranges));
        }
    }
    if processes.is_empty() || joint.fit.control.stopped().is_some() {
        return None;
    }
    joint.fit.control.stage("choosing the smoothness");
    joint.change_law(solution);
    for _ in 0..ROUNDS {
        let Some(evidence) = Evidence::of(joint).filter(|_| joint.fit.control.stopped().is_none()) else { break };
        let mut solution = joint.task.solution().clone();
        for process in &processes {
            let (first, law) = (solution.first_weight(process.function), solution.law(process.function)?.clone());
            let under = |candidate: Hyperparameters| {
                let own = process.widths(&law, candidate);
                let width = |free: &Free| match free.index.checked_sub(first).and_then(|k| own.get(k)) {
                    Some(width) => *width,
                    None if joint.task.has_units(free.index) => 1.0 / NARROWEST.sqrt(),
                    None => joint.row_noise() / free.decay,
                };
                evidence.under(&joint.task.shared().iter().map(width).collect::<Vec<_>>())
            };
            let likeliest = weighed(&under);
            let (_, [size, length, smoothness, _]) = likeliest.first()?;
            let figures =
                format_args!("a size of {size:.1e} and a smoothness of {smoothness:.1} then make the data likeliest");
            let name = &problem.functions[process.function].name;
            joint.fit.control.decide(format_args!("vary `{name}` over about {length:.2} of its range"), figures);
            let mut variances = vec![0.0; law.weights.len()];
            for (weight, candidate) in likeliest {
                variances
                    .iter_mut()
                    .zip(process.widths(&law, candidate))
                    .for_each(|(sum, width)| *sum += weight * width * width);
            }
            if let Callee::Law(own) = &mut solution.callees[process.function] {
                own.prior = variances.into_iter().map(f64::sqrt).collect();
            }
        }
        joint.change_law(solution);
    }
    let stop = joint.run(&mut |_| false);
    if joint.loss(0.0) > before.1 * (1.0 + CHANCE_LOSS / joint.fitted_rows()) {
        joint.fit.control.decide("keep the network", "it fits clearly better than waves do");
        joint.resume(before.0);
        return None;
    }
    Some(stop)
}

/// The hyperparameters with their posterior probabilities, the likeliest first. That alone would leave out all that the data cannot
/// show to be there, and give a band that is too narrow.
fn weighed(evidence: &(dyn Fn(Hyperparameters) -> f64 + Sync)) -> Vec<(f64, Hyperparameters)> {
    let candidate = |mut index: i32| {
        GRIDS.map(|(least, factor, count)| {
            let step = index % count;
            index /= count;
            least * factor.powi(step)
        })
    };
    let all = (0..GRIDS.iter().map(|grid| grid.2).product()).into_par_iter().map(candidate);
    let mut scored: Vec<_> = all.map(|own| (evidence(own), own)).filter(|own| own.0.is_finite()).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.first().map_or(0.0, |own| own.0);
    let total: f64 = scored.iter().map(|own| (own.0 - best).exp()).sum();
    scored.into_iter().map(|(evidence, own)| ((evidence - best).exp() / total, own)).collect()
}
