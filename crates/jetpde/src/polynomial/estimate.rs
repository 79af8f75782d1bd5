//! The error of a round from those before it, and what the next should aim at. These are pure functions of a few numbers.

use crate::statistics::{error_scale, rms};

/// No round aims to lower the residual by more than this factor, as the decay of the coefficients foretells no more.
const LEAP: f64 = 1e-3;
/// The same while the error is above [`RESOLVED`].
const FIRST_LEAP: f64 = 0.03;
pub(super) const RESOLVED: f64 = 0.03;
/// Short of the tolerance, a round aims at least at this.
const LEAST_LEAP: f64 = 0.3;
/// A finer solution is taken to be at most this many times better than the one before, whatever its residual.
const CREDIT: f64 = 8.0;
/// The error that a residual suggests is multiplied by this.
const CAUTION: f64 = 2.0;
/// The least error for each unit of residual.
const LEAST_AMPLIFICATION: f64 = 0.1;
/// A round whose residual is above this share of the last has changed too little to show how errors go with residuals.
const TELLING: f64 = 0.8;
/// An error below this is rounding.
pub(super) const ROUNDING: f64 = 1e-11;

/// What is known of the solution on one mesh.
pub(super) struct Estimate {
    /// The fields at the probes.
    reading: Vec<Vec<f64>>,
    pub residual: f64,
    /// The error for each unit of residual.
    amplification: f64,
    pub error: f64,
}

/// What the next round is to do.
#[derive(Debug, PartialEq)]
pub(super) struct Aim {
    /// The factor on the residual.
    pub gain: f64,
    /// Whether its mesh is finer everywhere, so that it may be the last.
    pub is_check: bool,
    /// That of its iterations and time steps.
    pub accuracy: f64,
}

impl Estimate {
    /// A field whose spread may be all error counts as having at least half its size.
    pub fn new(reading: Vec<Vec<f64>>, sizes: &[f64], residual: f64, last: Option<&Estimate>) -> Estimate {
        let Some(last) = last else { return Estimate { reading, residual, amplification: 1.0, error: 1.0 } };
        let of_field = |((now, before), size): ((&Vec<f64>, &Vec<f64>), &f64)| {
            let change = rms(now.iter().zip(before).map(|(now, before)| now - before));
            if change == 0.0 { 0.0 } else { (change / error_scale(now, change, 0.5 * size)).min(1.0) }
        };
        let change = reading.iter().zip(&last.reading).zip(sizes).map(of_field).fold(0.0, f64::max);
        // The change is the part of the last error that has gone with the residual.
        let amplification = match residual < TELLING * last.residual {
            true => change / (last.residual - residual).max(ROUNDING),
            false => last.amplification.max(change / residual.max(ROUNDING)),
        };
        let amplification = amplification.max(LEAST_AMPLIFICATION);
        // Two solutions that differ much may both be far off.
        let credited = change * (1.0 / CREDIT + 3.0 * change).min(1.0);
        Estimate {
            reading,
            residual,
            amplification,
            error: (CAUTION * amplification * residual).max(credited).min(1.0),
        }
    }

    /// The same, with an error that is known to be at least this.
    pub fn at_least(self, error: f64) -> Estimate {
        let amplification = self.amplification.max(error / CAUTION / self.residual.max(ROUNDING));
        Estimate { error: self.error.max(error).min(1.0), amplification, ..self }
    }

    /// The error that the residual suggests, without caution.
    pub fn expected(&self) -> f64 {
        self.amplification * self.residual
    }

    /// The last mesh but one may err by several tolerances, as the last gets credit for being finer.
    pub fn aim(&self, tolerance: f64, accuracy: f64, is_whole: bool) -> Aim {
        let expected = self.expected();
        if is_whole && expected < 0.8 * CREDIT * tolerance {
            let gain = (0.5 * tolerance / CAUTION / expected).min(1.0);
            return Aim { gain, is_check: true, accuracy: gain.clamp(0.03, 0.2) * accuracy };
        }
        let most = if is_whole && expected < RESOLVED { LEAP } else { FIRST_LEAP };
        let gain = (0.3 * CREDIT * tolerance / expected).clamp(most, LEAST_LEAP);
        Aim { gain, is_check: false, accuracy: (0.3 * gain * expected).max(2.0 * tolerance).min(accuracy) }
    }
}
