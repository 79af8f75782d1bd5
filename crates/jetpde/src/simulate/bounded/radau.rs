//! Radau IIA of order five, for M y' = f, where M is 0 and f is the boundary condition in the fixed entries, and else 1.
//!
//! Newton's method keeps its Jacobian and its factors for as long as it converges. In the eigenvectors of the method's
//! matrix, the three stages need one real and one complex solve.

use rustfft::num_complex::Complex64 as Complex;

use super::band::Factors;
use super::grid::Stencil;
use super::lines::Lines;
use super::step::{ErrorScale, Integrator, add, combine};
use crate::simulate::path::{Path, RADAU_TIMES as TIMES, ROOT};

const ERROR: [f64; 3] = [(-13.0 - 7.0 * ROOT) / 3.0, (-13.0 + 7.0 * ROOT) / 3.0, -1.0 / 3.0];

/// The eigenvalues of the inverse of the method's matrix, a real basis of its eigenvectors, and the inverse of that.
const REAL: f64 = 3.637834252744496;
const PAIR: Complex = Complex::new(2.6810828736277523, -3.050430199247411);
const BASIS: [[f64; 3]; 3] = [
    [0.09443876248897524, -0.1412552950209542, 0.03002919410514742],
    [0.2502131229653333, 0.2041293522937999, -0.3829421127572619],
    [1.0, 1.0, 0.0],
];
const INVERSE: [[f64; 3]; 3] = [
    [4.178718591551904, 0.3276828207610624, 0.5233764454994495],
    [-4.178718591551904, -0.3276828207610624, 0.4766235545005504],
    [0.5028726349457868, -2.571926949855605, 0.5960392048282249],
];

const ITERATIONS: usize = 7;

/// The ranges of the arguments are noted at least once in this many steps.
const SURVEY: usize = 4;

pub(super) struct Radau {
    /// A step this short may pass a jump in a boundary value, which no polynomial follows.
    brief: f64,
    /// Empty when it must be found again.
    jacobian: Vec<Stencil>,
    /// Whether it is that of the start of this step.
    fresh: bool,
    /// The step h, and the factors of λM/h - J for each eigenvalue.
    factors: Option<(f64, Factors<f64>, Factors<Complex>)>,
    /// The last attempt, and the last step.
    tried: Option<Path>,
    last: Option<Path>,
    steps: usize,
}

impl Radau {
    pub fn new(duration: f64) -> Radau {
        let brief = 1e-7 * duration;
        Radau { brief, jacobian: Vec::new(), fresh: false, factors: None, tried: None, last: None, steps: 0 }
    }

    fn factorise(&mut self, lines: &mut Lines, t: f64, h: f64, y: &[f64]) -> Option<()> {
        if self.jacobian.is_empty() {
            lines.survey(t, y);
            lines.damp();
            (self.jacobian, self.fresh, self.factors) = (lines.jacobian(), true, None);
            lines.walls.jacobian(t, y).into_iter().for_each(|(entry, row)| self.jacobian[entry] = row);
        }
        if self.factors.as_ref().is_none_or(|factors| factors.0 != h) {
            self.factors = None;
            let row = |(entry, row): (usize, &Stencil), shift: Complex| {
                let mass = lines.walls.fixed.binary_search(&entry).is_err().then_some((entry, shift / h));
                row.iter().map(|&(k, w)| (k, Complex::from(-w))).chain(mass).collect::<Vec<_>>()
            };
            let rows = || self.jacobian.iter().enumerate();
            let real = Factors::new(rows().map(|r| row(r, REAL.into()).iter().map(|&(k, w)| (k, w.re)).collect()))?;
            let pair = Factors::new(rows().map(|r| row(r, PAIR)))?;
            lines.work += (2 * pair.products[0] + 40 * pair.products[1]) as f64;
            self.factors = Some((h, real, pair));
        }
        Some(())
    }

    /// The stages less y, by Newton's method from `z`.
    fn solve(
        &self,
        lines: &mut Lines,
        t: f64,
        y: &[f64],
        mut z: [Vec<f64>; 3],
        scale: &ErrorScale,
    ) -> Option<[Vec<f64>; 3]> {
        let (h, real, pair) = self.factors.as_ref()?;
        let mut before = f64::NAN;
        for _ in 0..ITERATIONS {
            let f = [0, 1, 2].map(|k| right_side(lines, t + TIMES[k] * h, &add(y, 1.0, &z[k])));
            let mut rates = z.clone();
            rates.iter_mut().for_each(|rate| lines.walls.clear(rate));
            let (mut right, mut rights) = (Vec::with_capacity(y.len()), Vec::with_capacity(y.len()));
            for k in 0..y.len() {
                let (f, w) = (
                    mix(&INVERSE, [f[0][k], f[1][k], f[2][k]]),
                    mix(&INVERSE, [rates[0][k], rates[1][k], rates[2][k]]),
                );
                right.push(f[0] - REAL / h * w[0]);
                rights.push(Complex::new(f[1], f[2]) - PAIR / h * Complex::new(w[1], w[2]));
            }
            let mut changes = rates;
            for (k, (real, pair)) in real.solve(&right).into_iter().zip(pair.solve(&rights)).enumerate() {
                for (stage, change) in mix(&BASIS, [real, pair.re, pair.im]).into_iter().enumerate() {
                    changes[stage][k] = change;
                    z[stage][k] += change;
                }
            }
            lines.work += (3 * pair.products[1] * lines.members.div_ceil(2) + 25 * y.len() + 300) as f64;

            let size = scale.measure(lines, &changes, &add(y, 1.0, &z[2]));
            let rate = size / before;
            // A small change that does not shrink is rounding error.
            if size < 0.01 || rate < 0.5 && size * rate < 0.01 || rate >= 0.5 && size < 0.3 {
                return Some(z);
            }
            if rate > 0.9 || !size.is_finite() {
                break;
            }
            before = size;
        }
        None
    }
}

#[inline(always)]
fn mix(matrix: &[[f64; 3]; 3], [a, b, c]: [f64; 3]) -> [f64; 3] {
    let row = |k: usize| matrix[k][0] * a + matrix[k][1] * b + matrix[k][2] * c;
    [row(0), row(1), row(2)]
}

fn right_side(lines: &mut Lines, t: f64, y: &[f64]) -> Vec<f64> {
    let mut f = lines.rates(t, y);
    lines.walls.residuals(t, y, &mut f);
    f
}

impl Integrator for Radau {
    fn order(&self) -> f64 {
        4.0
    }

    /// A new step needs new factors, so it changes only by much.
    fn choose(&self, wish: f64) -> f64 {
        match &self.factors {
            Some((h, ..)) if (0.9 * h..2.0 * h).contains(&wish) => *h,
            Some((h, ..)) if wish < *h => 0.8 * wish,
            _ => wish,
        }
    }

    fn attempt(&mut self, lines: &mut Lines, t: f64, h: f64, y: &[f64], scale: &ErrorScale) -> Option<(Vec<f64>, f64)> {
        let guess = TIMES.map(|time| match &self.last {
            Some(last) if h > self.brief => add(&combine(last.weights(t + time * h), &last.values), -1.0, y),
            _ => vec![0.0; y.len()],
        });
        let z = loop {
            match self.factorise(lines, t, h, y).and_then(|()| self.solve(lines, t, y, guess.clone(), scale)) {
                Some(z) => break z,
                None if self.fresh => return None,
                None => self.jacobian.clear(),
            }
        };
        let end = add(y, 1.0, &z[2]);
        let mut defect = add(&lines.rates(t, y), 1.0 / h, &combine(ERROR, &z));
        lines.walls.clear(&mut defect);
        let mut error = scale.measure(lines, &[self.factors.as_ref()?.1.solve(&defect)], &end);
        // That estimate is blind to stiff parts that follow a force. How far the last cubic missed shows their y''''.
        if let Some(last) = self.last.as_ref().filter(|_| h > self.brief) {
            let reach: f64 = last.times.iter().map(|time| (t + h - time) / h).product();
            error = error.max(0.02 / reach * scale.measure(lines, &[add(&z[2], -1.0, &guess[2])], &end));
        }
        let values = [y.to_vec()].into_iter().chain(z.iter().map(|z| add(y, 1.0, z))).collect();
        self.tried = Some(Path { times: [t].into_iter().chain(TIMES.map(|time| t + time * h)).collect(), values });
        Some((end, error))
    }

    fn restart(&mut self, has_moved: bool) {
        self.last.take_if(|_| has_moved);
    }

    fn accept(&mut self, lines: &mut Lines, _: &[f64], wanted: bool) -> Option<Path> {
        (self.last, self.fresh, self.steps) = (self.tried.take(), false, self.steps + 1);
        let last = self.last.as_ref()?;
        if self.steps.is_multiple_of(SURVEY) && !lines.ranges.is_empty() {
            lines.survey(last.times[3], &last.values[3]);
        }
        wanted.then(|| last.clone())
    }
}
