//! The standard deviations that the numbers' covariance gives any expression of a real solution.

use super::shooter::{Course, Response, Shot};
use crate::fit::monitor::control::Control;
use crate::model::Covariance;
use crate::problem::Problem;
use crate::simulate::Readout;
use crate::solution::Solution;
use crate::statistics::{finite, rms};

/// Two resolutions must agree on them to this share.
const AGREEMENT: f64 = 0.03;

/// An expression at some points.
pub(crate) struct Band {
    pub values: Vec<f64>,
    pub deviations: Vec<f64>,
}

/// One for each expression of a readout. `known` has the numbers, and at most so many `refinements` are made.
pub(crate) fn deviations(
    (problem, known): (&Problem, &Solution),
    control: &Control,
    (experiment, covariance): (usize, &Covariance),
    readout: Readout,
    refinements: usize,
) -> Option<Vec<Band>> {
    let course = Course::new((problem, known), (control, None), experiment, covariance.numbers.clone(), vec![readout]);
    let of_shot = |shot: &Shot| -> Vec<Band> {
        let count = shot.numbers.len();
        let of_point = |slopes: &[f64], k: usize| covariance.of(&slopes[k * count..][..count]).sqrt();
        let band = |Response { values, slopes }: &Response| Band {
            values: values.clone(),
            deviations: (0..values.len()).map(|k| of_point(slopes, k)).collect(),
        };
        shot.responses.iter().map(band).collect()
    };
    let mut shooter = course.first(&known.numbers)?;
    let mut shot = shooter.shoot(course.own(&known.numbers), None, &[], f64::INFINITY)?;
    let mut deviations = of_shot(&shot);
    for _ in 0..refinements {
        let Some(finer) = shooter.finer(&known.numbers, AGREEMENT) else { break };
        let Some(next) = finer.shoot(shot.numbers.clone(), Some(&shot), &[], f64::INFINITY) else { break };
        let coarse = std::mem::replace(&mut deviations, of_shot(&next));
        let agree = |(fine, coarse): (&Band, &Band)| {
            let changes: Vec<f64> = fine.deviations.iter().zip(&coarse.deviations).map(|(a, b)| a - b).collect();
            rms(finite(&changes)) <= AGREEMENT * rms(finite(&fine.deviations))
        };
        if deviations.iter().zip(&coarse).all(agree) {
            break;
        }
        (shooter, shot) = (finer, next);
    }
    Some(deviations)
}
