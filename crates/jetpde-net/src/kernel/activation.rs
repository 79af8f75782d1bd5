//! Activation functions applied to series, and the adjoint of that, for one layer in one tile.

use super::elementary::{logistic, sin_cos, tanh};
use super::tile::Shape;
use super::vector::Vector;
use crate::jets::Term;
use crate::{Activation, Jets};

/// Computes the series y = σ(z) and g = σ'(z). `scratch` has room for two more series.
pub fn activate<V: Vector>(
    activation: Activation,
    jets: &Jets,
    shape: Shape,
    z: &[V],
    y: &mut [V],
    g: &mut [V],
    scratch: &mut [V],
) {
    let rules = jets.rules().iter().enumerate().map(|(k, rules)| (shape.channel(k), rules));
    match activation {
        // g = 1 - y².
        Activation::Tanh => {
            values(activation, &z[..shape.units], y, g);
            for (k, rules) in rules.skip(1) {
                convolve(&mut y[k.clone()], 1.0, &rules.chain, z, g);
                convolve(&mut g[k], -1.0, &rules.square, y, y);
            }
        }
        // g' = -y.
        Activation::Sin => {
            values(activation, &z[..shape.units], y, g);
            for (k, rules) in rules.skip(1) {
                convolve(&mut y[k.clone()], 1.0, &rules.chain, z, g);
                convolve(&mut g[k], -1.0, &rules.chain, z, y);
            }
        }
        // With s the logistic function and p = s' = s - s²: y = z s and g = s + z p.
        Activation::Swish => {
            let (s, p) = scratch.split_at_mut(shape.size());
            values(activation, &z[..shape.units], s, p);
            for (k, rules) in rules.clone().skip(1) {
                convolve(&mut s[k.clone()], 1.0, &rules.chain, z, p);
                convolve(&mut p[k.clone()], -1.0, &rules.square, s, s);
                add(&mut p[k.clone()], &s[k]);
            }
            for (k, rules) in rules {
                convolve(&mut y[k.clone()], 1.0, &rules.product, z, s);
                convolve(&mut g[k.clone()], 1.0, &rules.product, z, p);
                add(&mut g[k.clone()], &s[k]);
            }
        }
    }
}

/// Computes z̄ from ȳ, for y = σ(z) and g = σ'(z).
pub fn pull_back<V: Vector>(jets: &Jets, shape: Shape, y_bar: &[V], g: &[V], z_bar: &mut [V]) {
    for (k, rules) in jets.rules().iter().enumerate() {
        convolve(&mut z_bar[shape.channel(k)], 1.0, &rules.adjoint, y_bar, g);
    }
}

/// sum += term.
pub fn add<V: Vector>(sum: &mut [V], term: &[V]) {
    V::enable(
        #[inline(always)]
        move || {
            for (sum, term) in sum.iter_mut().zip(term) {
                *sum = *sum + *term;
            }
        },
    );
}

/// Starts the recurrences: the value and the slope of tanh, of sin or, for swish, of the logistic function.
fn values<V: Vector>(activation: Activation, z: &[V], value: &mut [V], slope: &mut [V]) {
    V::enable(
        #[inline(always)]
        move || {
            let units = z.iter().zip(value).zip(slope);
            match activation {
                Activation::Tanh => {
                    for ((&z, value), slope) in units {
                        let y = tanh(z);
                        (*value, *slope) = (y, y.mul_add(V::constant(0.0) - y, V::constant(1.0)));
                    }
                }
                Activation::Sin => {
                    for ((&z, value), slope) in units {
                        (*value, *slope) = sin_cos(z);
                    }
                }
                Activation::Swish => {
                    for ((&z, value), slope) in units {
                        (*value, *slope) = logistic(z);
                    }
                }
            }
        },
    );
}

/// One channel of a product of series, for every unit: out = sign · Σ factor · a[left] · b[right].
fn convolve<V: Vector>(out: &mut [V], sign: f64, terms: &[Term], a: &[V], b: &[V]) {
    V::enable(
        #[inline(always)]
        move || {
            // Two terms to a sweep, which halves the traffic on `out`.
            let (first, rest) = terms.split_at(2 - terms.len() % 2);
            match *first {
                [s, t] => sweep::<V, 2, false>(out, sign, &[s, t], a, b),
                _ => sweep::<V, 1, false>(out, sign, &[first[0]], a, b),
            }
            for two in rest.as_chunks().0 {
                sweep::<V, 2, true>(out, sign, two, a, b);
            }
        },
    );
}

#[inline(always)]
fn sweep<V: Vector, const N: usize, const ADD: bool>(out: &mut [V], sign: f64, terms: &[Term; N], a: &[V], b: &[V]) {
    let shape = Shape { channels: 1, units: out.len() };
    let mut operands = [(V::constant(0.0), a, b); N];
    for (operand, term) in operands.iter_mut().zip(terms) {
        let (left, right) = (&a[term.left * shape.pitch()..], &b[term.right * shape.pitch()..]);
        *operand = (V::constant(sign * term.factor), &left[..shape.units], &right[..shape.units]);
    }
    for unit in 0..shape.units {
        let mut sum = out[unit];
        for (n, (factor, a, b)) in operands.iter().enumerate() {
            let (a, b) = (*factor * a[unit], b[unit]);
            sum = if ADD || n > 0 { a.mul_add(b, sum) } else { a * b };
        }
        out[unit] = sum;
    }
}
