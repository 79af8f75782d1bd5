//! Quadrature rules on [0, 1], as (node, weight).

use std::f64::consts::PI;

/// The most nodes in one panel. Higher orders gain nothing in double precision.
const ORDER: usize = 32;

/// Gauss-Legendre on [0, 1] in equal panels: about `count` nodes, each with its weight.
pub fn gauss(count: usize) -> Vec<(f64, f64)> {
    let panels = count.div_ceil(ORDER).max(1);
    let order = count.div_ceil(panels).max(1);
    let rule: Vec<_> = (0..order).map(|i| node(order, i)).collect();
    let width = 1.0 / panels as f64;
    (0..panels).flat_map(|p| rule.iter().map(move |(s, w)| ((p as f64 + s) * width, w * width))).collect()
}

/// Gauss after the substitution s = (1 - cos πt)/2, which makes a square root at either end smooth.
pub fn gauss_for_roots(count: usize) -> Vec<(f64, f64)> {
    let substitute = |(t, w): (f64, f64)| ((1.0 - libm::cos(PI * t)) / 2.0, w * libm::sin(PI * t));
    let rule: Vec<_> = gauss(count).into_iter().map(substitute).collect();
    let total: f64 = rule.iter().map(|(_, w)| w).sum();
    rule.into_iter().map(|(s, w)| (s, w / total)).collect()
}

/// The i-th zero of the Legendre polynomial P_n, by Newton's method.
fn node(n: usize, i: usize) -> (f64, f64) {
    let mut x = -libm::cos(PI * (i as f64 + 0.75) / (n as f64 + 0.5));
    let mut slope = 1.0;
    for _ in 0..6 {
        let (mut previous, mut p) = (1.0, x);
        for k in (2..=n).map(|k| k as f64) {
            (previous, p) = (p, ((2.0 * k - 1.0) * x * p - (k - 1.0) * previous) / k);
        }
        slope = n as f64 * (previous - x * p) / (1.0 - x * x);
        x -= p / slope;
    }
    ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
}
