//! The derivatives of log Γ, which are needed to differentiate `gamma`.

/// The Bernoulli numbers B₂, B₄, ..., B₁₄.
const BERNOULLI: [f64; 7] = [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// ψₙ(x), the derivative of order n + 1 of log Γ. It is NaN at the poles 0, -1, -2, ...
pub(super) fn polygamma(n: u8, x: f64) -> f64 {
    if x > 0.0 {
        return on_positive_axis(n.into(), x);
    }
    let fraction = x - x.floor();
    if fraction == 0.0 {
        return f64::NAN;
    }
    // By the reflection formula ψₙ(x) - (-1)ⁿ ψₙ(1 - x) has period 1.
    let psi = |x| on_positive_axis(n.into(), x);
    psi(fraction) + (-1f64).powi(n.into()) * (psi(1.0 - x) - psi(x.ceil() - x))
}

/// ψₙ(x) = (-1)ⁿ⁺¹ n! Σₖ (x + k)⁻ⁿ⁻¹: the first terms one by one, and the tail by the Euler-Maclaurin formula.
fn on_positive_axis(n: i32, mut x: f64) -> f64 {
    let order = f64::from(n);
    let mut sum = 0.0;
    while x < 15.0 + order {
        sum += x.powi(-n - 1);
        x += 1.0;
    }
    sum += if n == 0 { -x.ln() } else { x.powi(-n) / order };
    sum += 0.5 * x.powi(-n - 1);
    // The factor of B₂ₖ is (n + 1)(n + 2)...(n + 2k - 1) / ((2k)! xⁿ⁺²ᵏ).
    let mut factor = 0.5 * (order + 1.0) * x.powi(-n - 2);
    for (k, bernoulli) in (1..).zip(BERNOULLI) {
        sum += bernoulli * factor;
        let m = f64::from(2 * k);
        factor *= (order + m) * (order + m + 1.0) / ((m + 1.0) * (m + 2.0) * x * x);
    }
    (1..=n).fold(-sum, |product, k| -product * f64::from(k))
}
