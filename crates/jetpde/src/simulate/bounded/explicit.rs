//! The method of Dormand and Prince, with the boundary conditions imposed at each stage.

use super::grid::Stencil;
use super::lines::Lines;
use super::step::{ErrorScale, Integrator, combine, onto};
use crate::simulate::path::Path;

/// The stages after the first. The last is the result.
const STAGES: [&[f64]; 6] = [
    &[0.2],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
const TIMES: [f64; 6] = [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
const ERROR: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0];

/// The multiple of s²(1 - s)² that raises Hermite's cubic to fourth order.
const QUARTIC: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// The damping is chosen afresh after this many steps.
const REFRESH: usize = 32;

/// As multiples of the longest stable step: the most that is tried, and the least that stability may account for.
const STABLE_STEPS: [f64; 2] = [4.0, 0.6];

pub(super) struct Explicit {
    /// About the longest stable step.
    stable: f64,
    /// The start and the length of the last attempt, and the rates at its stages.
    span: [f64; 2],
    rates: Vec<Vec<f64>>,
    /// The rates at the start of the next one.
    first: Option<Vec<f64>>,
    steps: usize,
}

impl Explicit {
    pub fn new(stable: f64) -> Explicit {
        Explicit { stable, span: [0.0; 2], rates: Vec::new(), first: None, steps: 0 }
    }

    /// About the longest stable step, from the power method on the sizes of the Jacobian's entries.
    pub fn stable(jacobian: &[Stencil]) -> f64 {
        let (mut x, mut growths) = (vec![1.0; jacobian.len()], [0.0; 2]);
        for turn in 0..12 {
            x = jacobian.iter().map(|row| row.iter().map(|&(k, w)| w.abs() * x[k]).sum()).collect();
            let growth = x.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            x.iter_mut().for_each(|x| *x /= growth);
            growths[turn % 2] = growth;
        }
        // Two turns, as a wave passes from u to u_t and back.
        3.0 / (growths[0] * growths[1]).sqrt()
    }
}

impl Integrator for Explicit {
    fn order(&self) -> f64 {
        5.0
    }

    fn choose(&self, wish: f64) -> f64 {
        wish.min(STABLE_STEPS[0] * self.stable)
    }

    fn restart(&mut self, _: bool) {
        self.first = None;
    }

    fn is_held_back(&self, h: f64) -> bool {
        h > STABLE_STEPS[1] * self.stable
    }

    fn attempt(&mut self, lines: &mut Lines, t: f64, h: f64, y: &[f64], scale: &ErrorScale) -> Option<(Vec<f64>, f64)> {
        let first = self.first.get_or_insert_with(|| lines.rates(t, y)).clone();
        (self.span, self.rates) = ([t, h], vec![first]);
        let mut stage = Vec::new();
        for (weights, time) in STAGES.iter().zip(TIMES) {
            stage = onto(y.to_vec(), weights.iter().map(|weight| h * weight), &self.rates);
            lines.walls.impose(t + time * h, &mut stage);
            self.rates.push(lines.rates(t + time * h, &stage));
        }
        let error = scale.measure(lines, &[combine(ERROR.map(|weight| h * weight), &self.rates)], &stage);
        Some((stage, error))
    }

    fn accept(&mut self, lines: &mut Lines, y: &[f64], wanted: bool) -> Option<Path> {
        let [t, h] = self.span;
        let mut at = |s: f64| {
            let weight = |k: usize| {
                let (whole, first, last) = (STAGES[5].get(k).unwrap_or(&0.0), f64::from(k == 0), f64::from(k == 6));
                let cubic = first - whole + s * (2.0 * whole - first - last);
                s * whole + s * (1.0 - s) * (cubic + s * (1.0 - s) * QUARTIC[k])
            };
            let mut value = onto(y.to_vec(), (0..7).map(|k| h * weight(k)), &self.rates);
            lines.walls.impose(t + s * h, &mut value);
            value
        };
        let parts = [0.0, 0.2, 0.5, 0.8, 1.0];
        let path = wanted.then(|| Path { times: parts.map(|s| t + s * h).into(), values: parts.map(&mut at).into() });
        self.steps += 1;
        if self.steps.is_multiple_of(REFRESH) {
            let end = at(1.0);
            lines.survey(t + h, &end);
            lines.damp();
            // On a grid that would cost as much as the steps, and changes little.
            if lines.grid.axes.is_empty() {
                self.stable = Explicit::stable(&lines.jacobian());
            }
            self.first = None;
        } else {
            self.first = self.rates.pop();
        }
        path
    }
}
