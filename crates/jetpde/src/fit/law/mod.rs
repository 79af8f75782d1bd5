//! Fits with data, in which a law may be hidden: as a `formula`, or as a network whose `reach` and `smoothness` are chosen.

pub(crate) mod evidence;
pub(crate) mod formula;
mod reach;
mod smoothness;

use super::assess::found::Found;
use super::context::Fit;
use super::joint::{Joint, inverse};
use super::rows::measured::Measured;
use crate::error::Result;

pub(crate) fn solve(fit: &mut Fit) -> Result<Found> {
    let measured = Measured::new(fit.problem, &mut fit.random);
    evidence::check(fit.problem, &measured)?;
    if fit.problem.seeks_formula() {
        return Ok(formula::solve(fit, measured));
    }
    let start = inverse::start(fit, &measured);
    let mut joint = Joint::new(fit, measured, start);
    let stop = joint.run(&mut reach::revise);
    let stop = smoothness::choose(&mut joint).unwrap_or(stop);
    Ok(joint.conclude(stop))
}
