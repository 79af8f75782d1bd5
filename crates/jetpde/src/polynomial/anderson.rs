//! Anderson's acceleration of an iteration x ← x + f(x).
//!
//! A few soft modes, such as the bending of a slender beam, are lost in the ridge of the normal equations and converge only slowly.
//! So do steps with an old linearisation. A combination of the last few steps removes both.

use faer::prelude::SolveLstsq;
use faer::{Col, Mat};

use super::space::{Coefficients, add};

/// The most earlier steps that are combined.
const DEPTH: usize = 8;

/// For each earlier step: x + f, and f as a vector whose length is its norm.
#[derive(Default)]
pub(super) struct Anderson(Vec<(Coefficients, Vec<f64>)>);

impl Anderson {
    /// The next x: the combination of the plain iterates whose steps cancel best.
    pub fn next(&mut self, plain: Coefficients, step: Vec<f64>) -> Coefficients {
        let (earlier, mut next) = (&self.0[self.0.len().saturating_sub(DEPTH)..], plain.clone());
        if !earlier.is_empty() {
            let differences = Mat::from_fn(step.len(), earlier.len(), |row, column| step[row] - earlier[column].1[row]);
            let shares = differences.qr().solve_lstsq(Col::from_fn(step.len(), |row| step[row]));
            for (share, (other, _)) in shares.iter().zip(earlier).filter(|_| shares.is_all_finite()) {
                add(&mut next, *share, other);
                add(&mut next, -share, &plain);
            }
        }
        self.0.push((plain, step));
        next
    }
}
