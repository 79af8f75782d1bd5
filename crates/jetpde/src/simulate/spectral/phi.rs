//! A small matrix for each mode, and the functions of it that an exponential integrator needs.

use super::grid::Complex;

/// A square matrix for each mode, stored entry by entry so that loops run along the modes.
#[derive(Clone)]
pub(super) struct Operator {
    size: usize,
    modes: usize,
    entries: Vec<Complex>,
}

impl Operator {
    pub fn zero(size: usize, modes: usize) -> Operator {
        Operator { size, modes, entries: vec![Complex::ZERO; size * size * modes] }
    }

    pub fn entry(&mut self, row: usize, column: usize) -> &mut [Complex] {
        &mut self.entries[(column * self.size + row) * self.modes..][..self.modes]
    }

    /// y += factor·A·x, where x and y hold one series after another.
    pub fn apply(&self, factor: f64, x: &[Complex], y: &mut [Complex]) {
        for (column, x) in self.entries.chunks(self.size * self.modes).zip(x.chunks(self.modes)) {
            for (a, y) in column.chunks(self.modes).zip(y.chunks_mut(self.modes)) {
                y.iter_mut().zip(a).zip(x).for_each(|((y, a), x)| *y += a * x * factor);
            }
        }
    }

    /// factor·A·B + Σ weight·term.
    fn times(&self, factor: f64, other: &Operator, terms: &[(f64, &Operator)]) -> Operator {
        let (mut result, column) = (Operator::zero(self.size, self.modes), self.size * self.modes);
        for (x, y) in other.entries.chunks(column).zip(result.entries.chunks_mut(column)) {
            self.apply(factor, x, y);
        }
        for (weight, term) in terms {
            result.entries.iter_mut().zip(&term.entries).for_each(|(sum, term)| *sum += term * weight);
        }
        result
    }

    fn plus_identity(mut self, factor: f64) -> Operator {
        (0..self.size).for_each(|k| self.entry(k, k).iter_mut().for_each(|entry| *entry += factor));
        self
    }

    /// A bound on the norm of every matrix.
    fn bound(&self) -> f64 {
        self.size as f64 * self.entries.iter().map(Complex::l1_norm).fold(0.0, f64::max)
    }
}

/// exp(z) - 1, φ₁(z), φ₂(z) and φ₃(z) at z = hL, where φ_k(z) = Σ_j z^j/(j + k)!.
///
/// The first is kept without its 1, so that slow modes lose no digits in the doublings that the fast ones need.
pub(super) struct Phi(pub [Operator; 4]);

impl Phi {
    /// By a Taylor series at a fraction of `h`, and doubling.
    pub fn new(linear: &Operator, h: f64) -> Phi {
        let doublings = (16.0 * h * linear.bound()).log2().ceil().clamp(0.0, 200.0) as i32;
        let h = h / 2f64.powi(doublings);
        // φ_k = z·φ_(k+1) + 1/k!. For |z| ≤ 1/16, what lies past φ₁₁ is below rounding.
        let lower = |above: &Operator, k: u32| {
            linear.times(h, above, &[]).plus_identity(1.0 / (1..=k).map(f64::from).product::<f64>())
        };
        let third = (3..=11).rev().fold(Operator::zero(linear.size, linear.modes), |above, k| lower(&above, k));
        let second = lower(&third, 2);
        let first = lower(&second, 1);
        (0..doublings).fold(Phi([linear.times(h, &first, &[]), first, second, third]), |phi, _| phi.doubled())
    }

    /// From 2^k φ_k(2z) = exp(z) φ_k(z) + Σ_(j=1..k) φ_j(z)/(k - j)!.
    pub fn doubled(&self) -> Phi {
        let [e, first, second, third] = &self.0;
        Phi([
            e.times(1.0, e, &[(2.0, e)]),
            e.times(0.5, first, &[(1.0, first)]),
            e.times(0.25, second, &[(0.5, second), (0.25, first)]),
            e.times(0.125, third, &[(0.25, third), (0.125, second), (0.0625, first)]),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_and_stiff_modes_match_the_closed_forms() {
        let z = [Complex::new(-1e9, 0.0), Complex::new(-0.7, 2.0), Complex::new(0.0, 300.0), Complex::new(1.5, 0.0)];
        let mut linear = Operator::zero(1, z.len());
        linear.entry(0, 0).copy_from_slice(&z);
        let Phi(found) = Phi::new(&linear, 1.0);
        for (mode, z) in z.into_iter().enumerate() {
            let first = (z.exp() - 1.0) / z;
            let second = (first - 1.0) / z;
            for (found, exact) in found.iter().zip([z.exp() - 1.0, first, second, (second - 0.5) / z]) {
                assert!((found.entries[mode] / exact - 1.0).norm() < 1e-12, "{z}");
            }
        }
    }
}
