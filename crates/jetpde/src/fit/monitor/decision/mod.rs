//! When a fit stops, and how it goes on if it does not. These are pure functions of what has been observed.

use std::fmt;

use crate::fit::tuning::Tuning;
use crate::summary::Stop;

/// What a run may spend, and has spent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub tolerance: Option<f64>,
    /// Whether the user gave neither a tolerance nor a deadline.
    pub is_default: bool,
    /// The floating-point operations so far.
    pub work: f64,
    /// Why the clock or a callback has ended the run.
    pub cut_short: Option<Stop>,
}

/// A joint fit at the end of a stage. Misfits and changes are relative to the spread of the data and of the fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    pub budget: Budget,
    pub is_first_stage: bool,
    /// The penalty weight μ of the statements against the data.
    pub penalty: f64,
    /// ‖r_pde‖, on fresh points.
    pub residual: f64,
    /// ‖r_data‖.
    pub misfit: f64,
    /// That of fields which were fitted to the data alone.
    pub free_misfit: Option<f64>,
    /// Between neighbouring misfits; 0 where chance would explain it.
    pub correlation: f64,
    /// What μ·‖r_pde‖ should be.
    pub target: f64,
    /// Whether the stage ended because μ·‖r_pde‖ fell below that.
    pub is_below_target: bool,
    /// What the fields have yet to change.
    pub change: f64,
    /// The error that the noise causes in them; 0 until it is known.
    pub scatter: f64,
    /// The stages in a row that have gained nothing.
    pub stalls: usize,
    pub is_exhausted: bool,
    /// Whether the patches are joined by interface rows. Dense data can do without.
    pub has_interfaces: bool,
    /// The measured values, and the weights of all patches.
    pub rows: usize,
    pub weights: usize,
    /// Whether some rows of data are left out of the steps.
    pub has_spare_data: bool,
    /// Whether the fit is much better on its collocation points than on fresh ones.
    pub is_overfitted: bool,
    /// Whether other laws have been tried since the stage ended.
    pub is_law_revised: bool,
    /// Whether the residual gives way to a larger penalty. `None` until that is tried.
    pub residual_yields: Option<bool>,
    /// Whether a real solution of the equations lies far from the fields. `None` until one is computed.
    pub is_contradicted: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Stop(Stop),
    /// Compare the law with others, and then decide again.
    ReviseLaw,
    /// Find out whether the residual yields, and then decide again.
    TryPenalty,
    /// Compute a real solution, and then decide again.
    SolveAgain,
    /// Multiply the penalty weight by this factor.
    RaisePenalty(f64),
    AddPoints,
    /// Widen or cut patches.
    Refine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    CutShort,
    ToleranceMet,
    WithinNoise,
    NoMoreGain,
    WorkSpent,
    StatementsBind,
    BelowTarget,
    Overfitted,
    SparseData,
    MayYield,
    Yields,
    Slowed,
    Stalled,
    Contradicted,
}

impl Budget {
    /// Whether a search for terms that has spent this work on other laws may fit more. Where no law fits, each would replace the last.
    pub fn allows_comparison(&self, tuning: &Tuning) -> bool {
        !self.is_default || self.work < tuning.default_work
    }

    /// Why to stop at this estimated error, if there is a reason. `open` says whether more work may still help.
    pub fn stop(&self, estimate: f64, open: bool, tuning: &Tuning) -> Option<(Stop, Reason)> {
        // The more work it has taken, the less a result must achieve to count as fair.
        let fair_error = (tuning.fair_error * self.work / tuning.default_work).min(tuning.max_fair_error);
        let is_fair = self.is_default && self.work > tuning.default_work && estimate < fair_error;
        match self.cut_short {
            Some(stop) => Some((stop, Reason::CutShort)),
            None if estimate <= self.tolerance.unwrap_or(0.0) => Some((Stop::Converged, Reason::ToleranceMet)),
            None if !open && estimate < tuning.rounding_error => Some((Stop::Converged, Reason::NoMoreGain)),
            None if !open => Some((Stop::Stalled, Reason::NoMoreGain)),
            None => is_fair.then_some((Stop::Stalled, Reason::WorkSpent)),
        }
    }
}

impl Observation {
    pub fn estimated_error(&self, tuning: &Tuning) -> f64 {
        self.change.max(self.scatter).max(tuning.error_per_residual * self.residual)
    }

    /// Whether the networks could pass through all the data, whatever the statements say.
    fn is_sparse(&self) -> bool {
        self.rows < self.weights
    }

    /// Whether only noise is left of dense data.
    fn misfit_is_noise(&self) -> bool {
        !self.has_interfaces && self.correlation == 0.0
    }

    fn misfit_is_systematic(&self, tuning: &Tuning) -> bool {
        self.misfit > tuning.min_systematic_misfit && self.correlation > tuning.systematic_correlation
    }

    /// Whether the fields have stopped changing, as far as the noise lets that matter.
    fn has_settled(&self, tuning: &Tuning) -> bool {
        // Networks that have the weights to take up the noise, and gain nothing from more, would only go on to follow it.
        let follows_noise = self.stalls > 0 && self.misfit_is_noise() && 2 * self.weights > self.rows;
        let share = match self.budget.tolerance {
            _ if follows_noise => 1.0,
            Some(_) => tuning.settled_change,
            None => tuning.settled_change_given_time,
        };
        self.change < share * self.scatter
    }

    /// Whether the statements have a say in the fields. Dense data pinned those before the networks grew.
    fn heeds_statements(&self) -> bool {
        let is_pinned = !self.is_sparse() || !self.has_interfaces;
        self.penalty >= 1.0 || (is_pinned && !self.is_below_target && !self.is_first_stage)
    }

    fn penalty_is_light(&self, tuning: &Tuning) -> bool {
        self.has_interfaces && self.penalty < tuning.firm_penalty
    }

    /// Whether few rows pull the fields well away from the statements.
    fn is_pulled_by_few_rows(&self, tuning: &Tuning) -> bool {
        self.penalty_is_light(tuning) && self.is_sparse() && self.residual.min(self.misfit) > tuning.max_sparse_residual
    }

    fn has_converged(&self, tuning: &Tuning) -> bool {
        let is_gaining_weight = self.penalty_is_light(tuning) && self.is_below_target;
        // A misfit that is no noise has no scatter to hide in.
        let is_unexplained = self.has_interfaces && self.misfit_is_systematic(tuning);
        // Until the statements bind, noise in the derivatives shrinks the coefficients by more than the fields show.
        let is_biased = self.misfit_is_noise() && self.penalty < tuning.binding_penalty;
        let lacks_rows = self.penalty >= tuning.all_rows_penalty && self.has_spare_data;
        let is_early =
            self.is_pulled_by_few_rows(tuning) || is_gaining_weight || is_unexplained || is_biased || lacks_rows;
        self.budget.cut_short.is_none() && self.has_settled(tuning) && self.heeds_statements() && !is_early
    }

    fn stop(&self, tuning: &Tuning) -> Option<(Stop, Reason)> {
        if self.has_converged(tuning) {
            return Some((Stop::Converged, Reason::WithinNoise));
        }
        let open = !self.is_exhausted && self.residual.max(self.misfit) > tuning.rounding_misfit;
        let estimate = if self.heeds_statements() || !open { self.estimated_error(tuning) } else { f64::INFINITY };
        self.budget.stop(estimate, open, tuning)
    }

    /// Whether the law holds tightly enough to be judged.
    fn statements_bind(&self, tuning: &Tuning) -> bool {
        let is_minor = self.penalty * self.residual < tuning.penalty_ratio * self.misfit;
        let by_weight = self.penalty >= tuning.binding_penalty && (self.is_below_target || is_minor || self.stalls > 0);
        let is_steady = (self.heeds_statements() || !self.is_sparse()) && !self.is_below_target;
        by_weight || (is_steady && self.misfit < tuning.binding_misfit)
    }

    /// Whether the statements have all the weight that dense data call for: they bind the noise, or where the misfit is the networks'
    /// own error, they hold about as closely as that allows.
    fn penalty_suffices(&self, tuning: &Tuning) -> bool {
        let is_close = self.free_misfit.is_some_and(|free| self.misfit < free)
            && self.residual < tuning.max_residual_per_misfit * self.misfit;
        !self.has_interfaces && if self.correlation == 0.0 { self.penalty >= tuning.binding_penalty } else { is_close }
    }
}

/// What a joint fit does next.
pub(crate) fn decide(seen: &Observation, tuning: &Tuning) -> (Action, Reason) {
    let stop = seen.stop(tuning);
    let may_revise = seen.budget.cut_short.is_none() && !seen.is_law_revised;
    if may_revise && (stop.is_some() || seen.statements_bind(tuning)) {
        return (Action::ReviseLaw, stop.map_or(Reason::StatementsBind, |(_, reason)| reason));
    }
    if let Some((stop, reason)) = stop {
        return (Action::Stop(stop), reason);
    }
    if seen.is_below_target {
        let factor = seen.target / (seen.penalty * seen.residual);
        return (
            Action::RaisePenalty(factor.max(tuning.min_penalty_step).min(tuning.max_penalty_step)),
            Reason::BelowTarget,
        );
    }
    if seen.is_overfitted {
        return (Action::AddPoints, Reason::Overfitted);
    }
    if (seen.is_sparse() && seen.penalty < 1.0) || seen.is_pulled_by_few_rows(tuning) {
        return (Action::RaisePenalty(tuning.penalty_step), Reason::SparseData);
    }
    let may_rise = seen.penalty < tuning.max_penalty && !seen.penalty_suffices(tuning);
    match seen.residual_yields {
        None if may_rise => (Action::TryPenalty, Reason::MayYield),
        Some(true) => (Action::RaisePenalty(tuning.penalty_step), Reason::Yields),
        _ => refine(seen, tuning),
    }
}

/// Ever shorter patches can hide a conflict between data and statements in their many interfaces: the residual then falls, and the
/// fields come no nearer to a real solution.
fn refine(seen: &Observation, tuning: &Tuning) -> (Action, Reason) {
    match seen.is_contradicted {
        None if seen.stalls >= tuning.suspect_stalls => (Action::SolveAgain, Reason::Stalled),
        Some(true) => (Action::Stop(Stop::Stalled), Reason::Contradicted),
        _ => (Action::Refine, Reason::Slowed),
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Action::Stop(stop) => write!(f, "stop ({stop})"),
            Action::ReviseLaw => f.write_str("compare the law with others"),
            Action::TryPenalty => f.write_str("try a larger penalty weight"),
            Action::RaisePenalty(factor) => write!(f, "raise the penalty weight {factor:.1} times"),
            Action::SolveAgain => f.write_str("solve again with the stepper"),
            Action::AddPoints => f.write_str("add collocation points"),
            Action::Refine => f.write_str("widen or cut patches"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Reason::CutShort => "the run was cut short",
            Reason::ToleranceMet => "the estimated error is within the tolerance",
            Reason::WithinNoise => "the fields change by less than the noise moves them",
            Reason::NoMoreGain => "more work gains nothing",
            Reason::WorkSpent => "the default work is spent, and the result is fair",
            Reason::StatementsBind => "the statements bind",
            Reason::BelowTarget => "the statements make up too little of the loss",
            Reason::Overfitted => "the residual is much larger on fresh points",
            Reason::SparseData => "the networks can pass through these few data",
            Reason::MayYield => "the residual may be the data's pull",
            Reason::Yields => "the residual is the data's pull",
            Reason::Slowed => "the steps have slowed",
            Reason::Stalled => "larger networks have gained nothing",
            Reason::Contradicted => "no real solution lies near the fields",
        })
    }
}

#[cfg(test)]
mod tests;
