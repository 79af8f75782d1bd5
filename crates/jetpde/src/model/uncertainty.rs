//! How far the data leave a result open, in the form that its bands are made from.

use serde::{Deserialize, Serialize};

use crate::problem::{FreeStart, Problem};
use crate::solution::Solution;

/// The most by which a weight changes, in a difference that stands for a derivative.
const STEP: f64 = 1e-4;

/// Gives some columns of a solution.
type Reader<'a> = dyn Fn(&Solution) -> Option<Vec<Vec<f64>>> + 'a;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Uncertainty {
    /// How many standard errors a 95% band reaches each way.
    pub reach: f64,
    /// Where the result is a real solution: the initial values that were fitted, which count as further numbers.
    pub starts: Vec<FreeStart>,
    /// And one for each experiment.
    pub covariances: Vec<Covariance>,
    /// Where it is networks: changes of all [weights](Solution::weights), one after another, that are about as likely as the noise.
    #[serde(skip)]
    pub draws: Vec<f64>,
}

/// That of the numbers on which one experiment depends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Covariance {
    pub numbers: Vec<usize>,
    /// Row by row.
    pub matrix: Vec<f64>,
}

impl Covariance {
    /// The variance of a quantity with these slopes by the numbers.
    pub fn of(&self, slopes: &[f64]) -> f64 {
        let row = |(row, own): (&[f64], &f64)| own * row.iter().zip(slopes).map(|(a, b)| a * b).sum::<f64>();
        self.matrix.chunks(slopes.len().max(1)).zip(slopes).map(row).sum::<f64>().abs()
    }
}

impl Uncertainty {
    /// The standard deviation over the draws of whatever is `read` from a solution. `None` without draws, or where a reading fails.
    pub fn deviations(&self, solution: &Solution, read: &Reader) -> Option<Vec<Vec<f64>>> {
        let weights = solution.weights();
        let (centre, draws) = (self.draws.first().and_then(|_| read(solution))?, self.draws.chunks(weights.len()));
        let mut variances: Vec<Vec<f64>> = centre.iter().map(|column| vec![0.0; column.len()]).collect();
        for draw in draws.clone() {
            // Weights may have to move far to move the fields little, so only a short step stays linear.
            let shares = draw.iter().zip(&weights).map(|(change, weight)| (change / weight.abs().max(1.0)).abs());
            let step = (STEP / shares.fold(0.0, f64::max)).min(STEP.sqrt());
            let moved: Vec<f64> = weights.iter().zip(draw).map(|(weight, change)| weight + step * change).collect();
            let changes = read(&solution.with_weights(&moved))?.concat().into_iter().zip(centre.iter().flatten());
            for (variance, (moved, value)) in variances.iter_mut().flatten().zip(changes) {
                *variance += ((moved - value) / step).powi(2) / draws.len() as f64;
            }
        }
        variances.iter_mut().flatten().for_each(|variance| *variance = variance.sqrt());
        Some(variances)
    }

    /// Whether its parts are finite and fit a model, as they may not after a failed fit or in a damaged file.
    pub fn suits(&self, problem: &Problem, solution: &Solution) -> bool {
        let count = problem.numbers.len() + self.starts.len();
        let is_start = |start: &FreeStart| {
            start.experiment < problem.experiments.len()
                && start.field < problem.fields.len()
                && start.value.is_finite()
        };
        let is_whole = |own: &Covariance| {
            own.matrix.len() == own.numbers.len().pow(2)
                && own.numbers.iter().all(|&number| number < count)
                && own.matrix.iter().all(|entry| entry.is_finite())
        };
        let is_real = self.covariances.len() == problem.experiments.len()
            && self.covariances.iter().all(is_whole)
            && self.starts.iter().all(|start| is_start(start) && problem.coordinates.len() == 1);
        let is_drawn = self.covariances.is_empty() && self.draws.len().is_multiple_of(solution.weights().len());
        self.reach.is_finite() && (is_real || (is_drawn && !self.draws.is_empty()))
    }
}
