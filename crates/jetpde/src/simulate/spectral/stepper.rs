//! Exponential time differencing of fourth order, in blocks of equal steps that check their own accuracy.

use super::grid::Complex;
use super::phi::Phi;
use super::rates::Rates;

/// The steps of a block.
pub(super) const STEPS: usize = 8;

/// The evaluations of the rates in a block: four for each step, and half as many again for the check.
pub(super) const STAGES: usize = 6 * STEPS;

/// Steps of one length, around one linear part.
pub(super) struct Stepper {
    h: f64,
    /// At h/2, h and 2h.
    phi: [Phi; 3],
}

/// y at equally spaced times, between which a polynomial interpolates.
pub(super) struct Block {
    pub start: f64,
    pub h: f64,
    pub nodes: Vec<Vec<Complex>>,
    /// For each state, the error that the steps added.
    pub step_errors: Vec<f64>,
    /// For each state, the error of the interpolation.
    pub interpolation_errors: Vec<f64>,
}

impl Stepper {
    pub fn new(rates: &Rates, h: f64) -> Stepper {
        let half = Phi::new(&rates.linear, 0.5 * h);
        let whole = half.doubled();
        let double = whole.doubled();
        Stepper { h, phi: [half, whole, double] }
    }

    /// Takes [`STEPS`] steps from y, and checks them against steps of twice the length.
    pub fn block(&self, rates: &mut Rates, start: f64, y: &[Complex]) -> Block {
        let (h, mut work) = (self.h, std::array::from_fn(|_| y.to_vec()));
        let (mut nodes, mut check) = (vec![y.to_vec()], y.to_vec());
        for k in 0..STEPS {
            let t = start + k as f64 * h;
            let mut next = nodes[k].clone();
            step(rates, [&self.phi[0], &self.phi[1]], t, h, &mut next, &mut work);
            nodes.push(next);
            if k % 2 == 0 {
                step(rates, [&self.phi[1], &self.phi[2]], t, 2.0 * h, &mut check, &mut work);
            }
        }
        // Doubling the step multiplies the error by 16.
        check.iter_mut().zip(&nodes[STEPS]).for_each(|(check, y)| *check = (*check - y) / 15.0);
        // The last term of Newton's interpolation formula is at most 1/63 of the eighth difference.
        let binomials = [1.0, -8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0];
        let last_term = combine(&nodes, binomials.map(|binomial| binomial / 63.0));
        Block {
            start,
            h,
            nodes,
            step_errors: rates.grid.norms(&check),
            interpolation_errors: rates.grid.norms(&last_term),
        }
    }
}

impl Block {
    /// The weight of each node at a time, by Lagrange's formula.
    pub fn weights(&self, t: f64) -> [f64; STEPS + 1] {
        let s = (t - self.start) / self.h;
        std::array::from_fn(|j| {
            let others = (0..=STEPS).filter(|&k| k != j).map(|k| k as f64);
            let (above, below) = others.fold((1.0, 1.0), |(above, below), k| (above * (s - k), below * (j as f64 - k)));
            above / below
        })
    }

    pub fn at(&self, t: f64) -> Vec<Complex> {
        combine(&self.nodes, self.weights(t))
    }
}

fn combine(nodes: &[Vec<Complex>], weights: [f64; STEPS + 1]) -> Vec<Complex> {
    let mut sum = vec![Complex::ZERO; nodes[0].len()];
    for (node, weight) in nodes.iter().zip(weights) {
        sum.iter_mut().zip(node).for_each(|(sum, y)| *sum += y * weight);
    }
    sum
}

/// One step of ETDRK4 with Krogstad's stages, which cost the same as those of Cox and Matthews and err less.
fn step(rates: &mut Rates, [half, whole]: [&Phi; 2], t: f64, h: f64, y: &mut [Complex], work: &mut [Vec<Complex>; 5]) {
    let (Phi([half_e, half_first, half_second, _]), Phi([e, first, second, third])) = (half, whole);
    let [n, a, b, c, stage] = work;
    let change = |rates: &mut Rates, t: f64, stage: &[Complex], n: &[Complex], change: &mut [Complex]| {
        rates.nonlinear(t, stage, change);
        change.iter_mut().zip(n).for_each(|(change, n)| *change -= n);
    };
    // a, b and c are N at the three stages, less N at the start.
    rates.nonlinear(t, y, n);
    stage.copy_from_slice(y);
    half_e.apply(1.0, y, stage);
    half_first.apply(0.5 * h, n, stage);
    change(rates, t + 0.5 * h, stage, n, a);
    half_second.apply(h, a, stage);
    change(rates, t + 0.5 * h, stage, n, b);

    stage.copy_from_slice(y);
    e.apply(1.0, y, stage);
    first.apply(h, n, stage);
    y.copy_from_slice(stage);
    second.apply(2.0 * h, b, stage);
    change(rates, t + h, stage, n, c);

    for ((a, b), c) in a.iter_mut().zip(b.iter_mut()).zip(c.iter()) {
        (*a, *b) = (2.0 * (*a + *b) - c, c - *a - *b);
    }
    second.apply(h, a, y);
    third.apply(4.0 * h, b, y);
}
