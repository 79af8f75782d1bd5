//! A scalar network in truncated polynomial arithmetic, which shares no recurrence with the kernels.
//!
//! It composes each activation's own Taylor series with its argument, and differentiates in forward mode, through one
//! more variable ε with ε² = 0.

use jetpde_net::{Activation, Jets, Network};

/// The coefficients of the channels, then those of ε times the channels.
type Polynomial = Vec<f64>;

pub struct Reference {
    channels: usize,
    degree: usize,
    /// (i, j, k) where monomial i times monomial j is monomial k.
    products: Vec<(usize, usize, usize)>,
}

impl Reference {
    pub fn new(jets: &Jets) -> Self {
        let channels = jets.channels();
        let monomials: Vec<Vec<u8>> =
            (0..2 * channels).map(|m| [jets.order(m % channels), &[(m / channels) as u8]].concat()).collect();
        let mut products = Vec::new();
        for (i, a) in monomials.iter().enumerate() {
            for (j, b) in monomials.iter().enumerate() {
                let sum: Vec<u8> = a.iter().zip(b).map(|(a, b)| a + b).collect();
                products.extend(monomials.iter().position(|m| *m == sum).map(|k| (i, j, k)));
            }
        }
        let degree = monomials.iter().map(|m| m.iter().sum::<u8>()).max().unwrap().into();
        Reference { channels, degree, products }
    }

    /// The output's jets, and their derivative along a change of the weights and of the input.
    pub fn run(&self, network: &Network, [weights, dw]: [&[f64]; 2], [input, dx]: [&[f64]; 2]) -> [Vec<f64>; 2] {
        let n = self.channels;
        let mut x: Vec<Polynomial> = input.chunks(n).zip(dx.chunks(n)).map(|(x, dx)| [x, dx].concat()).collect();
        let mut next = 0;
        for (depth, &width) in network.hidden.iter().chain([&network.outputs]).enumerate() {
            let mut z = vec![vec![0.0; 2 * n]; width];
            for z in &mut z {
                for x in &x {
                    (0..2 * n).for_each(|c| z[c] += weights[next] * x[c]);
                    (0..n).for_each(|c| z[n + c] += dw[next] * x[c]);
                    next += 1;
                }
            }
            for z in &mut z {
                z[0] += weights[next];
                z[n] += dw[next];
                next += 1;
            }
            if depth < network.hidden.len() {
                z = z.iter().map(|z| self.compose(network.activation, z)).collect();
                if network.residual && width == x.len() {
                    z.iter_mut().flatten().zip(x.iter().flatten()).for_each(|(y, x)| *y += x);
                }
            }
            x = z;
        }
        [0, n].map(|start| x.iter().flat_map(|x| x[start..start + n].to_vec()).collect())
    }

    /// Σ σ⁽ⁿ⁾(z₀) (z - z₀)ⁿ / n!, by Horner's rule.
    fn compose(&self, activation: Activation, z: &Polynomial) -> Polynomial {
        let mut sum = vec![0.0; z.len()];
        for n in (0..=self.degree).rev() {
            let mut next = vec![0.0; z.len()];
            for &(i, j, k) in self.products.iter().filter(|(_, j, _)| *j > 0) {
                next[k] += sum[i] * z[j] / (n + 1) as f64;
            }
            next[0] = derivative(activation, n, z[0]);
            sum = next;
        }
        sum
    }
}

/// σ⁽ⁿ⁾(z).
fn derivative(activation: Activation, n: usize, z: f64) -> f64 {
    // The logistic function is (1 + tanh(z/2)) / 2.
    let logistic = |n| (f64::from(n == 0) + tanh_derivative(n, z / 2.0) / 2f64.powi(n as i32)) / 2.0;
    match activation {
        Activation::Tanh => tanh_derivative(n, z),
        Activation::Sin => [z.sin(), z.cos(), -z.sin(), -z.cos()][n % 4],
        Activation::Swish => z * logistic(n) + n as f64 * logistic(n.saturating_sub(1)),
    }
}

/// Every derivative of t = tanh z is a polynomial in t, since (tᵖ)' = p (tᵖ⁻¹ - tᵖ⁺¹).
fn tanh_derivative(n: usize, z: f64) -> f64 {
    let mut polynomial = vec![0.0, 1.0];
    for _ in 0..n {
        let mut next = vec![0.0; polynomial.len() + 1];
        for (p, c) in polynomial.iter().enumerate().skip(1) {
            next[p - 1] += p as f64 * c;
            next[p + 1] -= p as f64 * c;
        }
        polynomial = next;
    }
    let t = z.tanh();
    polynomial.iter().rev().fold(0.0, |sum, c| sum * t + c)
}
