//! Elementary functions of a vector: an exact reduction of the argument, then a Taylor polynomial.

use std::f64::consts::{FRAC_2_PI, LOG2_E};

use super::vector::{Float, Vector};
use crate::{BATCH, Lanes};

/// 1/n!.
const TAYLOR: [f64; 17] = {
    let mut table = [1.0; 17];
    let (mut n, mut factorial) = (1, 1.0);
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

/// 1/n! + s/(n + 2)! + s²/(n + 4)! + …, as far as 1/degree!.
#[inline(always)]
fn alternate_terms<V: Vector>(s: V, n: usize, degree: usize) -> V {
    let steps = (degree - n) / 2;
    let mut sum = V::constant(TAYLOR[n + 2 * steps]);
    for step in (0..steps).rev() {
        sum = sum.mul_add(s, V::constant(TAYLOR[n + 2 * step]));
    }
    sum
}

/// Writes x as n · period + r, and returns n + `ROUNDER`, n and r. The period is the sum of its `parts` (Cody-Waite).
#[inline(always)]
fn reduce<V: Vector>(x: V, reciprocal: f64, parts: &[f64]) -> (V, V, V) {
    let rounder = V::constant(V::Scalar::ROUNDER);
    let rounded = x.mul_add(V::constant(reciprocal), rounder);
    let n = rounded - rounder;
    let mut r = x;
    for part in parts {
        r = n.mul_add(V::constant(-part), r);
    }
    (rounded, n, r)
}

/// 2ⁿ and p such that exp x = 2ⁿ (1 + p), after clamping x to the range where that is a normal number.
#[inline(always)]
fn exp_parts<V: Vector>(x: V) -> (V, V) {
    let (limit, degree) = (V::Scalar::EXP_LIMIT, V::Scalar::EXP_DEGREE);
    let x = x.at_most(V::constant(limit)).at_least(V::constant(-limit));
    let (rounded, _, r) = reduce(x, LOG2_E, V::Scalar::LN_2);
    // Even and odd terms apart, which halves the chain of dependent operations.
    let s = r * r;
    let tail = alternate_terms(s, 3, degree).mul_add(r, alternate_terms(s, 2, degree));
    (rounded.power_of_two(), tail.mul_add(s, r))
}

/// tanh x = e / (e + 2), where e = exp(2x) - 1 is found without cancellation.
#[inline(always)]
pub fn tanh<V: Vector>(x: V) -> V {
    let (power, p) = exp_parts(x + x);
    let e = power.mul_add(p, power - V::constant(1.0));
    e / (e + V::constant(2.0))
}

/// s = 1 / (1 + exp(-x)), and its derivative s (1 - s).
#[inline(always)]
pub fn logistic<V: Vector>(x: V) -> (V, V) {
    let one = V::constant(1.0);
    let (power, p) = exp_parts(V::constant(0.0) - x);
    let e = power.mul_add(p, power);
    let s = one / (one + e);
    (s, e * s * s)
}

/// sin x and cos x.
#[inline(always)]
pub fn sin_cos<V: Vector>(x: V) -> (V, V) {
    let (zero, one, degree) = (V::constant(0.0), V::constant(1.0), V::Scalar::SIN_COS_DEGREE);
    let (_, n, r) = reduce(x, FRAC_2_PI, V::Scalar::HALF_PI);
    let s = zero - r * r;
    let sin = alternate_terms(s, 3, degree).mul_add(s * r, r);
    let cos = alternate_terms(s, 0, degree);

    // Rotate by m = n mod 4 quarter turns. For m in -2..=2, their cosine is 1 - |m| and their sine is m (2 - |m|).
    let (_, _, m) = reduce(n, 0.25, &[4.0]);
    let turn_cos = one - m.at_least(zero - m);
    let turn_sin = m.mul_add(turn_cos, m);
    (sin.mul_add(turn_cos, cos * turn_sin), cos * turn_cos - sin * turn_sin)
}

/// [`sin_cos`] of a whole batch.
pub fn sines_and_cosines<V: Vector<Scalar = f64>>(angles: &Lanes<f64>) -> [Lanes<f64>; 2] {
    let [mut sines, mut cosines] = [[0.0; BATCH]; 2];
    V::enable(
        #[inline(always)]
        || {
            for lane in (0..BATCH).step_by(V::LANES) {
                let (sin, cos) = sin_cos(V::load(&angles[lane..]));
                sin.store(&mut sines[lane..]);
                cos.store(&mut cosines[lane..]);
            }
        },
    );
    [sines, cosines]
}
