//! The verdict on a fit, by whatever method.

use super::adequacy::Adequacy;
use super::found::Found;
use crate::fit::tuning::misfit::MAX_SYSTEMATIC_MISFIT;
use crate::fit::tuning::verdict::{HONEST_RATIO, SCATTERS, TRUSTED_ERROR};
use crate::problem::Problem;
use crate::summary::{Check, Doubt, Obstacle, Stop};

pub(crate) struct Verdict {
    /// The estimated relative error.
    pub error: f64,
    pub stop: Stop,
    /// The result is trusted if there are none.
    pub doubts: Vec<Doubt>,
}

pub(crate) fn assess(problem: &Problem, found: &Found) -> Verdict {
    let mut doubts = [problem.inherited_doubts(), found.doubts.clone()].concat();
    if found.is_unique == Some(false) {
        doubts.push(Doubt::NotUnique);
    }
    let is_open = |index: &usize| {
        !found.idle.contains(index)
            && found.unknowns.get(&problem.numbers[*index].name).is_some_and(|own| !own.identifiable)
    };
    let open: Vec<String> =
        (0..problem.numbers.len()).filter(is_open).map(|k| problem.numbers[k].name.clone()).collect();
    if !open.is_empty() {
        doubts.push(Doubt::Unidentifiable(open));
    }
    doubts.extend(found.adequacy.as_ref().and_then(|adequacy| of_misfit(problem, adequacy, found.stop)));

    // Noise widens the intervals, and takes no trust away. Nor does an error that is lost in it.
    let second = found.second.map_or(0.0, |second| second.error);
    let error = found.estimate.max(second);
    let is_explained = doubts.iter().any(|doubt| {
        matches!(
            doubt,
            Doubt::Unfinished { .. }
                | Doubt::Inaccurate { .. }
                | Doubt::BlowUp { .. }
                | Doubt::Shock { .. }
                | Doubt::MissedPulse { .. }
                | Doubt::Misfit { .. }
                | Doubt::LawMisfit { .. }
        )
    });
    let is_finite = !matches!(found.obstacle, Obstacle::NotFinite(_)) && !found.estimate.is_nan();
    if (error > TRUSTED_ERROR.max(SCATTERS * found.scatter) || !is_finite) && !is_explained {
        let obstacle = match found.stop {
            Stop::Time | Stop::Interrupted | Stop::Finished if is_finite => Obstacle::Stopped(found.stop),
            _ if second > found.estimate && found.second.is_some_and(|second| second.is_stepped) => {
                Obstacle::Disagreement
            }
            _ => found.obstacle.clone(),
        };
        doubts.push(Doubt::Inaccurate { error: error.min(1.0), obstacle });
    }

    // A check that did not run is no pass. It is worth naming only where nothing else is wrong.
    let is_determined =
        found.is_unique.is_some() && problem.numbers.iter().all(|number| found.unknowns.contains_key(&number.name));
    if doubts.is_empty() && !is_determined {
        doubts.push(Doubt::Unchecked(Check::Uniqueness));
    } else if doubts.is_empty() && found.second.is_none() {
        doubts.push(Doubt::Unchecked(Check::SecondSolution));
    }

    // What is missed of adequate data is the fields' own error.
    let missed = found
        .adequacy
        .as_ref()
        .filter(|adequacy| adequacy.is_adequate())
        .map_or(0.0, |own| own.systematic.min(own.misfit));
    let is_contradicted = found.stop == Stop::Converged && second > HONEST_RATIO * found.estimate.max(found.scatter);
    Verdict {
        error: error.max(found.scatter).max(found.function_error).max(missed),
        stop: if is_contradicted { Stop::Stalled } else { found.stop },
        doubts,
    }
}

/// The user answers for an equation that misses the data a little, but jetpde for a law that it has found.
fn of_misfit(problem: &Problem, adequacy: &Adequacy, stop: Stop) -> Option<Doubt> {
    let is_found = problem.hides_law() && adequacy.excess(1.0) > 1.0;
    if is_found {
        Some(Doubt::LawMisfit {
            is_formula: problem.seeks_formula(),
            misfit: adequacy.misfit,
            noise: adequacy.noise,
            stop,
        })
    } else {
        (adequacy.systematic > MAX_SYSTEMATIC_MISFIT).then_some(Doubt::Misfit { share: adequacy.misfit })
    }
}
