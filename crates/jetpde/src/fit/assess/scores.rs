//! The figures of each data set, for the summary.

use jetpde_expr::{Expr, Var};

use super::adequacy::Sample;
use crate::engine::Program;
use crate::fit::rows::measured::points_of;
use crate::points::Points;
use crate::problem::{DataSet, Problem};
use crate::random::{Rng, choose};
use crate::solution::Solution;
use crate::statistics::{finite, rms};
use crate::summary::{DataFit, Likelihood};

/// The most rows of a data set at which a real solution is compared with it.
const ROWS: usize = 20_000;

/// For each experiment and data set, its rows in random order, or a sample of them.
pub(crate) fn sample_rows(problem: &Problem, random: &mut Rng) -> Vec<Vec<Points>> {
    let mut sample = |set: &DataSet| {
        let points = points_of(set);
        points.select(&choose((0..points.len()).map(|_| 1.0), ROWS, random))
    };
    problem.experiments.iter().map(|experiment| experiment.data.iter().map(&mut sample).collect()).collect()
}

/// How each data set is fitted by the fields of a solution, test sets too. `limits` are those of the fitted series.
pub(crate) fn data_fits(problem: &Problem, solution: &Solution, limits: &[f64]) -> Vec<DataFit> {
    let (mut fits, mut limits) = (Vec::new(), limits.iter().copied());
    for (index, experiment) in problem.experiments.iter().enumerate() {
        for set in &experiment.data {
            let (rows, mut noises, mut outliers) = (points_of(set), Vec::new(), 0);
            let misfits = set.series.iter().enumerate().map(|(k, series)| &series.expr - Expr::var(Var::Column(k)));
            let residuals = Program::compile(&misfits.collect::<Vec<_>>(), solution).evaluate(solution, index, &rows);
            for ((series, own), precisions) in set.series.iter().zip(&residuals).zip(&rows.columns[set.series.len()..])
            {
                let limit = limits.next().filter(|_| !set.test).unwrap_or(f64::INFINITY);
                let kept = Sample { rows: &rows, real: own, fitted: own, precisions, limit }.kept();
                outliers += precisions.iter().filter(|precision| **precision > 0.0).count() - kept.len();
                noises.push(
                    series
                        .sigma
                        .as_ref()
                        .map_or_else(|| rms(kept.iter().map(|&row| own[row])), |sigma| rms(finite(sigma))),
                );
            }
            fits.push(DataFit {
                file: set.file.clone(),
                group: experiment.label().map(Into::into),
                test: set.test,
                used: rows.len(),
                left_out: set.left_out,
                missing: set.missing,
                rms: misfit(&rows, &residuals),
                horizon: None,
                sigma: rms(noises),
                outliers,
            });
        }
    }
    fits
}

/// The root mean square of the residuals of all series, at the rows that have values.
pub(crate) fn misfit(rows: &Points, residuals: &[Vec<f64>]) -> f64 {
    let pairs =
        residuals.iter().zip(&rows.columns[residuals.len()..]).flat_map(|(own, precisions)| own.iter().zip(precisions));
    rms(pairs.filter(|(_, precision)| **precision > 0.0).map(|(residual, _)| *residual))
}

/// The criteria of a result for which so many `numbers` were fitted.
pub(crate) fn likelihood(problem: &Problem, log_likelihood: f64, numbers: f64) -> Option<Likelihood> {
    let sets = problem.experiments.iter().flat_map(|experiment| &experiment.data).filter(|set| !set.test);
    let values = sets.flat_map(|set| &set.series).flat_map(|series| finite(&series.values));
    let add = |(count, sum): (usize, u64), value: f64| {
        (count + 1, sum + u64::from(crc32fast::hash(&(value + 0.0).to_le_bytes())))
    };
    let (count, sum) = values.fold((0, 0), add);
    log_likelihood.is_finite().then(|| Likelihood {
        log_likelihood,
        aic: 2.0 * numbers - 2.0 * log_likelihood,
        bic: (count as f64).ln() * numbers - 2.0 * log_likelihood,
        data_checksum: format!("{count}-{sum:x}"),
    })
}
