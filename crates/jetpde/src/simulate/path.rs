//! A solution within one time step.

/// √6.
pub(super) const ROOT: f64 = 2.449489742783178;
/// The stages of Radau IIA of order five, as shares of a step.
pub(super) const RADAU_TIMES: [f64; 3] = [(4.0 - ROOT) / 10.0, (4.0 + ROOT) / 10.0, 1.0];

/// y at a few times, between which a polynomial interpolates.
#[derive(Clone)]
pub(super) struct Path {
    pub times: Vec<f64>,
    pub values: Vec<Vec<f64>>,
}

impl Path {
    /// The weight of each of its values at a time, by Lagrange's formula.
    pub fn weights(&self, t: f64) -> Vec<f64> {
        let weight = |own: &f64| self.times.iter().filter(|s| *s != own).map(|s| (t - s) / (own - s)).product();
        self.times.iter().map(weight).collect()
    }
}
