//! Zeros of functions that are monotone between known knots.

use std::f64::consts::{PI, TAU};

/// The zeros of f between the first and the last knot. A knot where |f| is within `tolerance` is itself the zero, so
/// that a tangent touches once, whichever way it was rounded.
pub fn zeros(knots: &[f64], f: impl Fn(f64) -> f64, tolerance: f64) -> Vec<f64> {
    let values: Vec<f64> = knots.iter().map(|&t| f(t)).map(|v| if v.abs() <= tolerance { 0.0 } else { v }).collect();
    let mut found = vec![];
    for (i, &value) in values.iter().enumerate() {
        let next = values.get(i + 1).copied();
        if value == 0.0 {
            // Of a run of zeros keep the ends of the range, or else the first.
            let mut rest = values[i..].iter();
            if i == 0 || next.is_none() || (values[i - 1] != 0.0 && rest.any(|&v| v != 0.0)) {
                found.push(knots[i]);
            }
        } else if next.is_some_and(|next| next != 0.0 && (next < 0.0) != (value < 0.0)) {
            let (mut low, mut high) = (knots[i], knots[i + 1]);
            for _ in 0..56 {
                let middle = (low + high) / 2.0;
                if (f(middle) < 0.0) == (value < 0.0) { low = middle } else { high = middle }
            }
            found.push((low + high) / 2.0);
        }
    }
    found
}

/// The zeros in [-reach, reach] of the polynomial with these coefficients, lowest power first.
fn polynomial_zeros(coefficients: &[f64], reach: f64) -> Vec<f64> {
    if coefficients.iter().skip(1).all(|&c| c == 0.0) {
        return vec![];
    }
    let derivative: Vec<f64> = coefficients.iter().enumerate().skip(1).map(|(k, c)| k as f64 * c).collect();
    let knots = [vec![-reach], polynomial_zeros(&derivative, reach), vec![reach]].concat();
    zeros(&knots, |t| coefficients.iter().rev().fold(0.0, |sum, c| sum * t + c), 0.0)
}

/// The zeros in [0, 2π] of a cos θ + b sin θ + c sin 2θ, some of them twice. With t = tan(θ/2) it is a quartic on each
/// of two overlapping half circles.
pub fn trigonometric_zeros(a: f64, b: f64, c: f64) -> Vec<f64> {
    let half = |a: f64, b: f64, turn: f64| {
        let quartic = [a, 2.0 * b + 4.0 * c, 0.0, 2.0 * b - 4.0 * c, -a];
        polynomial_zeros(&quartic, 1.1).into_iter().map(move |t| (turn + 2.0 * libm::atan(t)).rem_euclid(TAU))
    };
    half(a, b, 0.0).chain(half(-a, -b, PI)).collect()
}
