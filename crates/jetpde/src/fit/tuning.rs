//! The empirical thresholds of a fit. Errors and misfits are relative, and residuals scaled, so none has units.
//!
//! [`Tuning`] steers the decision to stop or to grow, whose tests fail if any of its fields is far off. Each module holds the
//! constants of one procedure.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// With no limit given, a fair result is not refined past this many floating-point operations.
    pub default_work: f64,
    /// The error that is fair at that work. It grows in proportion to more.
    pub fair_error: f64,
    /// Limit on that error.
    pub max_fair_error: f64,
    /// A fit that gains no more has converged if its error is below this.
    pub rounding_error: f64,
    /// With a residual and a misfit below this, there is no more to gain.
    pub rounding_misfit: f64,
    /// Limit on the estimated error over the residual.
    pub error_per_residual: f64,
    /// Fields have settled once they change by this share of their scatter.
    pub settled_change: f64,
    /// The same in a run that is given time and no tolerance.
    pub settled_change_given_time: f64,
    /// The penalty weight μ is raised while μ·‖r_pde‖ < ratio·‖r_data‖.
    pub penalty_ratio: f64,
    /// From this penalty on, a fit takes in the rows of data that it has left out.
    pub all_rows_penalty: f64,
    /// At this one, the statements leave the noise of dense data little room.
    pub binding_penalty: f64,
    /// The same for patches with interfaces.
    pub firm_penalty: f64,
    /// Limit on the penalty: the steps would only get shorter.
    pub max_penalty: f64,
    /// The usual factor by which it is raised.
    pub penalty_step: f64,
    /// The least factor by which it is raised towards its target.
    pub min_penalty_step: f64,
    /// The largest.
    pub max_penalty_step: f64,
    /// Below this misfit, a law can be judged at any penalty.
    pub binding_misfit: f64,
    /// Few rows may pull the fields no further than this from the statements.
    pub max_sparse_residual: f64,
    /// Within this ratio, the residual is the networks' own error.
    pub max_residual_per_misfit: f64,
    /// Above this correlation of neighbours, a misfit is no noise.
    pub systematic_correlation: f64,
    /// Below this misfit, that does not keep a fit from converging.
    pub min_systematic_misfit: f64,
    /// After so many refinements without a gain, the fields are compared with a real solution.
    pub suspect_stalls: usize,
}

pub(crate) const TUNING: Tuning = Tuning {
    default_work: 2e12,
    fair_error: 1e-2,
    max_fair_error: 0.04,
    rounding_error: 1e-8,
    rounding_misfit: 1e-11,
    error_per_residual: 0.1,
    settled_change: 0.3,
    settled_change_given_time: 0.1,
    penalty_ratio: 0.5,
    all_rows_penalty: 2.0,
    binding_penalty: 3.0,
    firm_penalty: 12.0,
    max_penalty: 1e3,
    penalty_step: 3.2,
    min_penalty_step: 2.0,
    max_penalty_step: 4.0,
    binding_misfit: 3e-3,
    max_sparse_residual: 1e-2,
    max_residual_per_misfit: 5.0,
    systematic_correlation: 0.8,
    min_systematic_misfit: 1e-3,
    suspect_stalls: 2,
};

/// Points, scales and the weights of rows.
pub(crate) mod collocation {
    /// Optimiser steps in a round.
    pub const STEPS: usize = 5;
    /// A round ends early once its loss has fallen by this factor.
    pub const MAX_LOSS_DROP: f64 = 4.0;
    /// Fresh points that are looked at for each one that is fitted.
    pub const CANDIDATES: usize = 3;
    /// Rows of equations for each weight, at first.
    pub const DENSITY: f64 = 3.0;
    /// The same in two or more coordinates without data. Rows are most of the cost there, and a fit that needs more soon gets them.
    pub const PLANAR_DENSITY: f64 = 2.0;
    /// Rows of data for each weight, at first.
    pub const DATA_DENSITY: f64 = 5.0;
    /// n equations at one point say as much as one does at n to this power.
    pub const SYSTEM_EXPONENT: f64 = 0.7;
    /// The weight of a boundary condition. Its error reaches the fields whole, while most of an equation's residual averages out.
    pub const BOUNDARY_WEIGHT: f64 = 3.0;
    /// The same for any other condition.
    pub const CONDITION_WEIGHT: f64 = 2.0;
    /// A residual above this multiple of the mean counts by its size, not its square.
    pub const HUBER_THRESHOLD: f64 = 4.0;
    /// The share of a row's own terms in what it is divided by.
    pub const LOCAL_SCALING: f64 = 0.3;
    /// Limit on a field's size over the one that it set out with.
    pub const MIN_SHRINKAGE: f64 = 1e-3;
    /// Limit on a field's size over its offset.
    pub const MIN_SIZE_PER_OFFSET: f64 = 1e-4;
    /// Limit on a field's size over the differences of its level between patches.
    pub const MIN_SIZE_PER_SHIFT: f64 = 0.05;
    /// Above this residual no size shrinks: a fit that has barely begun is still flat.
    pub const MAX_RESIDUAL_TO_SHRINK: f64 = 0.03;
    /// The most steps towards the fields of `[guess]`.
    pub const GUESS_STEPS: usize = 20;
    /// The distance from those that will do.
    pub const GUESS_RESIDUAL: f64 = 1e-3;
    /// The damping afterwards. Short first steps stay on the branch that the guess has picked.
    pub const GUESS_DAMPING: f64 = 1e-3;
    /// Limit on the unit of an unknown number, over its value.
    pub const MAX_UNIT_PER_VALUE: f64 = 10.0;
}

/// When a task has slowed, and how it grows.
pub(crate) mod growth {
    /// Two rounds are slow if they leave this share of the residual.
    pub const SLOW_RATIO: f64 = 0.85;
    /// A gain is clear if it leaves less than this share.
    pub const GAIN_RATIO: f64 = 0.8;
    /// Refinements in a row without a clear gain, before a task counts as exhausted.
    pub const MAX_STALLS: usize = 4;
    /// The residual at which rounding has taken over.
    pub const ROUNDING_RESIDUAL: f64 = 2e-11;
    /// A solution is kept for the error estimate if it has this share of the last one's residual.
    pub const SNAPSHOT_RATIO: f64 = 0.75;
    /// Points are added where the residual on fresh ones is this many times that on the fitted ones.
    pub const OVERFIT_RATIO: f64 = 2.0;
    /// They grow by this factor.
    pub const DENSITY_FACTOR: f64 = 1.5;
    /// Limit on the rows of equations for each weight.
    pub const MAX_DENSITY: f64 = 15.0;
    /// The factor on the widths of a network with several hidden layers.
    pub const DEEP_WIDENING: f64 = 1.15;
    /// The same with one.
    pub const SHALLOW_WIDENING: f64 = 1.4;
    /// Only patches with this share of the largest residual grow.
    pub const MIN_SHARE_OF_WORST: f64 = 0.3;
    /// For one, two and more coordinates, the weights past which two patches are cheaper than a wider one.
    pub const FULL_WEIGHTS: [usize; 3] = [200, 1000, 1500];
    /// Limit on the weights of a patch.
    pub const MAX_WEIGHTS: usize = 2400;
    /// A patch is cut along an axis where its total variation is above this.
    pub const MAX_VARIATION: f64 = 6.0;
}

/// Races between designs of network.
pub(crate) mod race {
    /// The steps after which the learners are compared, each with the factor by which a residual may still be expected to fall.
    pub const LAPS: [(usize, f64); 9] = {
        let any = f64::INFINITY;
        [(10, any), (15, any), (20, any), (25, 40.0), (30, 40.0), (40, 40.0), (50, 40.0), (60, 3.0), (90, 1.0)]
    };
    /// From these steps on, only the best of each activation stays.
    pub const MIDDLE_STEPS: usize = 25;
    /// From these on, a lead counts in full.
    pub const LATE_STEPS: usize = 60;
    /// So it does below this residual.
    pub const DECIDED_RESIDUAL: f64 = 5e-4;
    /// Limit on a residual over the leader's, at first.
    pub const EARLY_ALLOWANCE: f64 = 6.0;
    /// The same from [`MIDDLE_STEPS`] on.
    pub const MIDDLE_ALLOWANCE: f64 = 4.0;
    /// The same from [`LATE_STEPS`] on.
    pub const LATE_ALLOWANCE: f64 = 3.0;
    /// The same for a tanh network behind a sine one, until then.
    pub const SHARP_ALLOWANCE: f64 = 30.0;
    /// A late residual above this means a front or a singularity.
    pub const FRONT_RESIDUAL: f64 = 1e-3;
    /// There a sine network must lead by this factor.
    pub const SMOOTH_HANDICAP: f64 = 4.0;
}

/// Windows of time, and sweeps through them.
pub(crate) mod window {
    /// The residual at which a steady problem counts as roughly solved.
    pub const ROUGH_RESIDUAL: f64 = 2e-3;
    /// The same for a window of an ordinary differential equation.
    pub const ORDINARY_RESIDUAL: f64 = 1e-4;
    /// The same for one of a partial differential equation.
    pub const PARTIAL_RESIDUAL: f64 = 5e-4;
    /// The residual that will do at first where the fields are singular, or come from an earlier model.
    pub const FAIR_RESIDUAL: f64 = 2e-2;
    /// Above this residual, a march gives up.
    pub const FAILED_RESIDUAL: f64 = 0.1;
    /// The lowest residual that a race runs to.
    pub const RACE_RESIDUAL: f64 = 1e-5;
    /// It runs to this share of the tolerance.
    pub const RESIDUAL_PER_ERROR: f64 = 0.3;
    /// A window is shortened if its fields come to rest within this share of it: they may break the equations on too little of it to show.
    pub const MIN_ACTIVE_SHARE: f64 = 0.1;
    /// Limit on ‖δu‖/‖δr‖. Above it, a window is shortened.
    pub const MAX_AMPLIFICATION: f64 = 1e3;
    /// Above this ‖δu‖/‖δr‖, the statements leave the fields open.
    pub const MAX_UNIQUE_AMPLIFICATION: f64 = 2e4;
    /// How often a window is shortened, or a long domain halved.
    pub const MAX_RETRIES: usize = 5;
    /// A domain that cannot be fitted is halved if one side is this many times the next.
    pub const MAX_ASPECT: f64 = 6.0;
    /// The length of the next window over that of one which took up to so many steps.
    pub const GROWTH_BY_STEPS: [(usize, f64); 3] = [(15, 1.7), (30, 1.2), (60, 0.9)];
    /// The same after more steps.
    pub const MIN_GROWTH: f64 = 0.7;
    /// Limit on a window's length over the time since the start.
    pub const MIN_LENGTH: f64 = 1e-9;
    /// What has decayed by this factor is followed no more closely: it is mostly the earlier windows' error.
    pub const MIN_DECAY: f64 = 1e-6;
    /// The steps in which an earlier model's window must come to solve a changed problem.
    pub const MENDING_STEPS: usize = 60;
    /// The steps that a window may take in one sweep.
    pub const SWEEP_STEPS: usize = 40;
    /// A sweep aims to lower the residual by at most this factor.
    pub const MAX_GAIN: f64 = 3.0;
    /// And by at least this one.
    pub const MIN_GAIN: f64 = 1.5;
    /// It aims this far past the tolerance.
    pub const OVERSHOOT: f64 = 1.15;
    /// Sweeps end once no window that may gain has this share of the whole residual.
    pub const MIN_OPEN_SHARE: f64 = 0.2;
    /// A statement whose residual is this share of its terms, all over a patch, does not hold there.
    pub const VIOLATED_RESIDUAL: f64 = 0.15;
    /// The sweeps in a row that may leave one so.
    pub const MAX_VIOLATED_SWEEPS: usize = 12;
}

/// Fields fitted to the data alone. Errors are held-out misfits, relative to the spread.
pub(crate) mod smoothing {
    /// With fewer rows than this, none can be spared to judge the fit.
    pub const FEW_ROWS: usize = 150;
    /// The share of the rows that is held out.
    pub const HELD_SHARE: f64 = 0.12;
    /// Rows for each weight, at first.
    pub const FIRST_DENSITY: f64 = 3.0;
    /// Past so many, no more are taken.
    pub const MAX_DATA_DENSITY: f64 = 40.0;
    /// The error that is good enough to start from, for equations of up to the second order.
    pub const GOAL: f64 = 1e-3;
    /// Each further derivative magnifies the error by about this factor.
    pub const ERROR_PER_ORDER: f64 = 5.0;
    /// The error that will do with few rows.
    pub const LOOSE_GOAL: f64 = 0.03;
    /// The most rounds for one patch.
    pub const SMOOTHING_ROUNDS: usize = 30;
    /// A round is slow if it leaves this share of the error.
    pub const SLOW_ROUND: f64 = 0.7;
    /// A round or a cut is useful if it leaves less than this share.
    pub const USEFUL_GAIN: f64 = 0.9;
    /// Pieces replace their patch if they leave less than this share.
    pub const KEPT_GAIN: f64 = 0.95;
    /// Both of those, for a patch of many waves.
    pub const WAVY_ALLOWANCE: f64 = 1.1;
    /// A rougher design wins if it leaves less than this share.
    pub const ROUGHER_GAIN: f64 = 0.93;
    /// Above this correlation of neighbouring misfits, a patch lacks weights.
    pub const COARSE_CORRELATION: f64 = 0.15;
    /// Above this ratio of the held-out error to the fitted one, it lacks rows.
    pub const NOISE_FITTING: f64 = 1.07;
    /// The total variation that a small network resolves along an axis.
    pub const RESOLVED_VARIATION: f64 = 3.5;
    /// Above this error, the halves of a patch start afresh.
    pub const FAILED_ERROR: f64 = 0.2;
    /// Above this one, a patch of many waves is cut without more training.
    pub const FAR_ERROR: f64 = 0.3;
    /// Above this one, next to nothing is explained yet.
    pub const UNEXPLAINED_ERROR: f64 = 0.5;
}

/// Fields and unknowns together. A ratio is the target of μ·‖r_pde‖/‖r_data‖.
pub(crate) mod joint {
    /// The penalty weight μ at the start.
    pub const FIRST_PENALTY: f64 = 0.1;
    /// The damping at the start, and after a change of law.
    pub const FIRST_DAMPING: f64 = 1e-4;
    /// The ratio for a misfit that is noise, with interfaces, until the penalty is firm.
    pub const SPARSE_NOISE_RATIO: f64 = 0.8;
    /// The same without interfaces, until it binds.
    pub const DENSE_NOISE_RATIO: f64 = 0.4;
    /// After that, the squared ratio is this share of the noise that the fields can absorb.
    pub const NOISE_PULL: f64 = 0.03;
    /// The ratio for a hidden law: the less of the loss the statements' own error makes up, the finer the terms that the data decide.
    pub const LAW_RATIO: f64 = 0.2;
    /// The factor on the penalty in a trial of whether the residual yields.
    pub const TRIAL_PENALTY_STEP: f64 = 10.0;
    /// The steps of that trial.
    pub const TRIAL_STEPS: usize = 3;
    /// The residual yields if less than this share of it is left.
    pub const YIELDED_RESIDUAL: f64 = 0.5;
    /// The further refinements that pass before the next trial.
    pub const PENALTY_PAUSE: usize = 2;
    /// A stage that is cut short of these steps shows nothing.
    pub const MIN_STAGE_STEPS: usize = 4;
    /// The stages between estimates of the scatter.
    pub const SCATTER_INTERVAL: usize = 3;
    /// After a change of law, the fields have at least this many times their scatter yet to move.
    pub const CHANGE_PER_SCATTER: f64 = 3.0;
    /// The most rounds in which another law is brought to bind.
    pub const CHANGE_ROUNDS: usize = 12;
    /// The factor on the penalty in each of those.
    pub const CHANGE_STEP: f64 = 3.0;
    /// They end once two have left this share of the loss.
    pub const SETTLED_LOSS: f64 = 0.97;
    /// With three or more coordinates, a patch with more total variation in time is cut.
    pub const MAX_VARIATION_IN_TIME: f64 = 0.9;
    /// Below this correlation of neighbouring misfits, more rows average noise away.
    pub const NOISY_CORRELATION: f64 = 0.5;
    /// The rows for each weight that are then taken.
    pub const NOISY_DATA_DENSITY: f64 = 60.0;
    /// Limit on the ratio between two series' estimated noises.
    pub const MAX_NOISE_RATIO: f64 = 30.0;
    /// A series of fewer values is short.
    pub const SHORT_SERIES: usize = 100;
    /// The limit for a short one.
    pub const MAX_SHORT_NOISE_RATIO: f64 = 3.0;
}

/// The unknowns alone, with the fields held.
pub(crate) mod regression {
    /// Limit on its rounds.
    pub const MAX_ROUNDS: i32 = 12;
    /// The rounds in which the priors of a hidden law narrow.
    pub const MIN_ROUNDS: i32 = 5;
    /// However many weights the fields have, the unknowns need no more points than so many would get.
    pub const ENOUGH_WEIGHTS: f64 = 2000.0;
    /// The noise on a row, over the residual. The errors of held fields' derivatives are not independent, so few rows count.
    pub const HELD_NOISE: f64 = 0.02;
    /// Above this residual, the numbers are tried at other powers of ten.
    pub const SCAN_RESIDUAL: f64 = 0.1;
    /// Those are taken if they leave less than this share of it.
    pub const SCAN_GAIN: f64 = 0.7;
}

/// Unknown functions as networks.
pub(crate) mod network_law {
    /// About how many of a law's weights the data determine.
    pub const DETERMINED_WEIGHTS: f64 = 30.0;
    /// Limit on the width of their prior.
    pub const MIN_PRIOR_WIDTH: f64 = 0.03;
    /// The share of the fields' own error that the priors of monomials count as noise.
    pub const OWN_ERROR_SHARE: f64 = 0.15;
    /// Limit on the weight of such a prior, over the penalty.
    pub const FIRMEST_PRIOR: f64 = 0.6;
    /// The factor by which each reach must shrink the residual. A network that sees derivatives gains much from their errors alone.
    pub const REACH_WORTH: [f64; 3] = [1.0, 1.5, 30.0];
    /// What chance gives a wider reach, in the logarithm of the loss, times the rows.
    pub const REACH_CHANCE: f64 = 60.0;
    /// What the cube of the systematic share of the loss adds to that.
    pub const REACH_SYSTEMATIC_COST: f64 = 0.5;
}

/// Unknown functions as formulas. A cost is in the logarithm of the loss.
pub(crate) mod formula {
    /// Limit on the terms of one formula.
    pub const MAX_TERMS: usize = 10;
    /// What each further formula adds to the limit for all.
    pub const MAX_FURTHER_TERMS: usize = 4;
    /// For each equation of the weak form, over all patches; a patch gets at least a twentieth of them.
    pub const TEST_FUNCTIONS: usize = 400;
    /// Their widths, in wavelengths. Narrow ones keep the noise, and wide ones lose the signal.
    pub const TEST_WIDTHS: [f64; 3] = [0.4, 1.0, 2.5];
    /// In the weak form, a term must shrink the squared residual by this factor.
    pub const TERM_WORTH: f64 = 1.6;
    /// Limits on the fields' own error, below which that residual earns no term.
    pub const WEAK_FLOOR: [f64; 2] = [1e-7, 2e-4];
    /// A choice that leaves more of it gets no trial.
    pub const MAX_ALTERNATIVE_LOSS: f64 = 0.25;
    /// The weak form decides alone if all other choices that are no longer leave this many times as much,
    pub const CLEAR_LEAD: f64 = 9.0;
    /// and no longer one gains this factor.
    pub const CLEAR_END: f64 = 4.0;
    /// What an operation adds to a term's complexity of 1.
    pub const OPERATION_COMPLEXITY: f64 = 0.12;
    /// What an unknown number adds.
    pub const NUMBER_COMPLEXITY: f64 = 0.3;
    /// What is taken off for each term, where the plainest choice is sought.
    pub const PLAIN_COMPLEXITY: f64 = 0.8;
    /// The cost of the rest.
    pub const ORNAMENT_COST: f64 = 0.05;
    /// Limit on the cost of the plainest choice, for it to get a trial.
    pub const MAX_PLAIN_LOSS: f64 = 0.1;
    /// Other choices of terms that are fitted in one revision, from each source.
    pub const TRIALS: usize = 3;
    /// Limit on those of a whole run.
    pub const MAX_FITTED_CHOICES: usize = 24;
    /// The foretold gain that earns a trial, in costs of a term; and the most that a simpler choice may be foretold to lose.
    pub const MIN_HOPE: f64 = 0.05;
    /// After this gain, the other trials are out of date.
    pub const LEAP: f64 = 0.05;
    /// This multiple of the present residual is taken for the networks' own error, and does not count.
    pub const NETWORK_ALLOWANCE: f64 = 1.2;
    /// Below this misfit, a fit is accurate.
    pub const ACCURATE_MISFIT: f64 = 1e-2;
    /// Below this one, smooth data count as exact.
    pub const EXACT_MISFIT: f64 = 1e-3;
    /// Above this systematic share, the loss is no noise.
    pub const SMOOTH_SHARE: f64 = 0.3;
    /// What that share adds to the cost of a term.
    pub const SYSTEMATIC_COST: f64 = 0.2;
    /// What its cube adds in an accurate fit.
    pub const ACCURATE_TERM_COST: f64 = 8.0;
    /// And in any other.
    pub const POOR_TERM_COST: f64 = 0.1;
    /// On noisy data, a rival costs less than this over the rows.
    pub const RIVAL_CHANCE: f64 = 6.0;
    /// Two choices are twins if each leaves less than this share of the weak form.
    pub const TWIN_ERROR: f64 = 1e-2;
    /// A twin is a rival if it costs less than this over the rows.
    pub const TWIN_CHANCE: f64 = 50.0;
    /// On exact data, a rival has less than this multiple of the result's misfit,
    pub const RIVAL_MISFIT_RATIO: f64 = 20.0;
    /// or less than this.
    pub const MIN_RIVAL_MISFIT: f64 = 1e-5;
    /// The shares of the time that may have passed when `discover` has fitted the fields, and when it takes up its last orders.
    pub const COMPARISON_SHARES: [f64; 2] = [0.4, 0.6];
    /// Fields that miss held-out data by this share of their spread have explained nothing.
    pub const NOISE_MISFIT: f64 = 0.93;
}

/// The estimated error, and the verdict.
pub(crate) mod verdict {
    /// Limit on the error of a trusted result, apart from what the noise causes.
    pub const TRUSTED_ERROR: f64 = 0.05;
    /// An error within so many times that is lost in it.
    pub const SCATTERS: f64 = 3.0;
    /// A fit has not converged if a second solution shows this many times the error that it believed.
    pub const HONEST_RATIO: f64 = 10.0;
    /// An earlier solution shows the error if it had this many times the residual.
    pub const EARLIER_RESIDUAL: f64 = 1.4;
    /// The error over the residual, where there is no such solution.
    pub const UNKNOWN_AMPLIFICATION: f64 = 10.0;
    /// Limit on that ratio.
    pub const MIN_AMPLIFICATION: f64 = 0.5;
    /// Above this ‖δu‖/‖δr‖, statements and data leave the fields open.
    pub const MAX_DATA_AMPLIFICATION: f64 = 1e5;
    /// Above this one in polynomials, rounding alone could move them.
    pub const MAX_POLYNOMIAL_AMPLIFICATION: f64 = 1e8;
    /// A pulse has been missed if it leaves this many times the residual that the fit has seen.
    pub const UNSEEN_RATIO: f64 = 3.0;
    /// A front is steep if it would cross the field's range so many times over the domain.
    pub const SHOCK_STEEPNESS: f64 = 50.0;
    /// It is a shock if it is also this many times steeper than at the start.
    pub const SHOCK_STEEPENING: f64 = 10.0;
    /// With fewer rows than this over the degrees of freedom, nothing shows the noise.
    pub const MIN_SPARE_ROWS: f64 = 0.5;
    /// Limit on the share of the rows that counts as spare, as the degrees of freedom are only estimated.
    pub const MIN_SPARE_SHARE: f64 = 0.1;
}

/// The second solution. Work of the stepper is in about nanoseconds.
pub(crate) mod second {
    /// A distance is the fit's error if it is this many times the second solution's own.
    pub const CONCLUSIVE_RATIO: f64 = 3.0;
    /// The stepper's tolerance, over the fit's error or misfit.
    pub const REFERENCE_SHARE: f64 = 0.1;
    /// Limits on that tolerance.
    pub const REFERENCE_TOLERANCE: [f64; 2] = [1e-8, 1e-3];
    /// The work that the stepper earns for each operation of the fit: about a tenth of the time.
    pub const STEPPING_PER_OPERATION: f64 = 2e-3;
    /// Its least work without data.
    pub const MIN_STEPPING: f64 = 1e7;
    /// The same with data.
    pub const MIN_DATA_STEPPING: f64 = 2e8;
    /// Its most, where that may decide the trust.
    pub const MAX_STEPPING: f64 = 1e9;
    /// It starts again only with this many times the work.
    pub const STEPPING_GROWTH: f64 = 3.0;
    /// Sweeps end if the residual has fallen to this share, and the true error has not fallen.
    pub const MISLED_RESIDUAL: f64 = 0.5;
    /// The steps in a finer space.
    pub const FINER_STEPS: usize = 2;
    /// What they cost, in steps of the fit.
    pub const FINER_COST: f64 = 4.0;
    /// Limit on the weights of a network that is widened for them.
    pub const MAX_FINER_WEIGHTS: usize = 1200;
    /// The share of the time that a fit keeps for its checks; without data, at most.
    pub const CHECK_SHARE: f64 = 0.06;
    /// The relative distance between two starts that show how errors grow.
    pub const TWIN_DISTANCE: f64 = 1e-3;
    /// A stretch ends where the fit's error would have grown to this,
    pub const FORETOLD_ERROR: f64 = 0.05;
    /// but by no less and no more than these factors.
    pub const GROWTH_LIMITS: [f64; 2] = [10.0, 100.0];
    /// The share of the stepper's work for a first try at the whole range.
    pub const FIRST_PASS_SHARE: f64 = 0.3;
    /// Equations under which an error grows so many times are sensitive.
    pub const SENSITIVE_GROWTH: f64 = 5.0;
    /// The time that can be foretold is then cut into so many stretches.
    pub const STRETCHES_PER_HORIZON: usize = 4;
    /// The error at the start of such a stretch may be so many times the mean,
    pub const WORST_START: f64 = 10.0;
    /// or so many where that comes from noise.
    pub const WORST_NOISY_START: f64 = 2.0;
    /// A distance within this share of what is explained needs no closer look.
    pub const CLEAR_AGREEMENT: f64 = 0.6;
    /// Limit on the distance between two solutions that agree.
    pub const MAX_DRIFT: f64 = 0.25;
    /// Limit on a stretch, as a share of the range.
    pub const MIN_HORIZON: f64 = 1.0 / 256.0;
}

/// What is left of the data.
pub(crate) mod misfit {
    /// A correlation of n pairs is real above this over √n.
    pub const CHANCE_CORRELATION: f64 = 2.5;
    /// Limit on a correlation.
    pub const MAX_CORRELATION: f64 = 0.995;
    /// Above this one, the widening of the standard errors gets a warning.
    pub const WARNED_CORRELATION: f64 = 0.3;
    /// A value is an outlier past so many standard deviations,
    pub const OUTLIER_SIGMAS: f64 = 4.0;
    /// and this many over the count of values more,
    pub const OUTLIER_ALLOWANCE: f64 = 60.0;
    /// and past this multiple of the fit's own error.
    pub const OUTLIER_ERRORS: f64 = 20.0;
    /// A misfit is noise within so many standard errors of its mean square.
    pub const CHANCE_SIGMAS: f64 = 3.0;
    /// A model is adequate if its systematic misfit is within this share of the noise,
    pub const ADEQUATE_SHARE: f64 = 0.5;
    /// or within this multiple of the fit's own error, as that grows,
    pub const EXPLAINED_RATIO: f64 = 3.0;
    /// or within what computed data are good to, along one coordinate and along more.
    pub const DATA_ACCURACY: [f64; 2] = [3e-5, 1e-3];
    /// Limit on the fit's own error in that, apart from what the noise causes.
    pub const MAX_EXCUSED_ERROR: f64 = 3e-3;
    /// Limit on the systematic misfit of a trusted result.
    pub const MAX_SYSTEMATIC_MISFIT: f64 = 0.5;
    /// Limit on its whole misfit.
    pub const UNEXPLAINED_MISFIT: f64 = 0.9;
    /// Data are all noise if free fields miss them by this much.
    pub const ALL_NOISE_MISFIT: f64 = 0.95;
    /// Accurate data are too coarse if a formula leaves this share of the weak form,
    pub const COARSE_ERROR: f64 = 0.05;
    /// and this many times what one with two more terms does.
    pub const COARSE_RATIO: f64 = 8.0;
}

/// The methods without networks.
pub(crate) mod direct {
    /// A result that has stopped short of its tolerance is left to no other method if its error is below this.
    pub const FAIR_ERROR: f64 = 0.05;
    /// Without a deadline, about the nanoseconds that grids may take; and the same while their error is large.
    pub const GRID_WORK: [f64; 2] = [8e9, 4e10];
    /// The floating-point operations that polynomial patches may.
    pub const PATCH_WORK: f64 = 2e12;
    /// About how fast one core does those, on small meshes.
    pub const OPERATIONS_PER_NANOSECOND: f64 = 5.0;
}

/// Fits through real solutions. Work is in about nanoseconds of one core, and shifts are in standard errors.
pub(crate) mod shooting {
    /// Limit on the work of a first solution.
    pub const FIRST_WORK: f64 = 1e10;
    /// A later one may take so many times that of the one before,
    pub const WORK_GROWTH: f64 = 20.0;
    /// and this much more.
    pub const SPARE_WORK: f64 = 3e6;
    /// A descent has settled once its next step would be this short: in the search, and at the end.
    pub const SETTLED: [f64; 2] = [0.3, 0.01];
    /// Limit on its steps.
    pub const MOST_STEPS: usize = 80;
    /// The damping at first: with numbers on a log scale, and near an optimum.
    pub const FIRST_DAMPING: [f64; 2] = [1e-2, 1e-7];
    /// The most by which a step changes the logarithm of a number.
    pub const LONGEST_LEAP: f64 = 1.5;
    /// Numbers leave the log scale when two steps in a row gain less than this share of the loss.
    pub const SLOW_GAIN: f64 = 0.01;
    /// A resolution serves the search if the next changes the fitted values by less than this share of their spread,
    pub const ROUGH_CHANGE: f64 = 0.01;
    /// or by less than this share of the noise. The next is fine enough if it also shifts the optimum by less than this.
    pub const NEGLIGIBLE: f64 = 0.5;
    /// Refinement goes on past the tolerance while a solution takes less work than this,
    pub const CHEAP_WORK: f64 = 2e7;
    /// but not past this accuracy,
    pub const FINEST: f64 = 1e-9;
    /// and without a deadline, not at all past this work.
    pub const DEAR_WORK: f64 = 4e9;
    /// The work of further starts, beside that of the first: where the misfit looks like noise, and where it does not.
    pub const SEARCH_WORK: [f64; 2] = [1.5e6, 2e8];
    /// In the latter case, they may also take so many times the first.
    pub const SEARCH_RATIO: f64 = 10.0;
    /// They end when so many have found the best optimum, or at the second number.
    pub const STARTS: [usize; 2] = [8, 96];
    /// They lie within this factor of a guess at first, and within the second in the end.
    pub const SCATTER: [f64; 2] = [8.0, 3e3];
    /// A misfit below this share of the spread leaves no room for a much better optimum.
    pub const SMALL_MISFIT: f64 = 0.01;
    /// Above this systematic misfit, networks look for a better start.
    pub const SUSPECT_MISFIT: f64 = 0.3;
    /// Their own result stands if it is trusted, and no real solution comes within this multiple of its misfit.
    pub const RIVAL_MISFIT: f64 = 1.3;
    /// An optimum fits within the noise if it has at most this much less log-likelihood: half the 95% point of χ².
    pub const RIVAL_LOSS: f64 = 1.92;
    /// Two are the same if they lie within this shift of each other, or their numbers within this share.
    pub const SAME_OPTIMUM: (f64, f64) = (2.0, 0.03);
    /// A series has a noise level of its own from so many more rows than numbers.
    pub const OWN_NOISE_ROWS: usize = 5;
    /// From so many spare rows, the misfit can show how the noise varies and correlates.
    pub const PATTERN_ROWS: f64 = 12.0;
    /// The gains in log-likelihood for which it is taken to vary with the value, and to correlate: for intervals, which must cover it if it does;
    pub const SUSPECTED: [f64; 2] = [1.5, 0.5];
    /// and for standard errors, which are the classical ones unless it clearly does.
    pub const SHOWN: [f64; 2] = [4.0, 4.0];
    /// An extreme value is suspect if it lies further from the next than this multiple of the range of all others.
    pub const SPIKE_GAP: f64 = 3.0;
    /// Suspects are fitted after all if that leaves the noise below this multiple.
    pub const READMITTED: f64 = 1.5;
    /// The likelihood is a parabola if all standard errors are below this share of their numbers.
    pub const PARABOLIC: f64 = 0.03;
    /// With more experiments, the profile of one's own number holds all others.
    pub const PROFILED_TOGETHER: usize = 8;
}

/// The smoothness of unknown functions.
pub(crate) mod smoothness {
    /// It is chosen where the misfit is above this share of the spread. Below it, a network is the more accurate.
    pub const LEAST_NOISE: f64 = 1e-3;
    /// The step between frequencies, in waves over the range of an argument.
    pub const SPACING: f64 = 0.5;
    /// The highest of them, for one argument and for two.
    pub const HIGHEST: [f64; 2] = [12.0, 2.5];
    /// With so many directions on a ring, no direction is special in the terms up to the fourth degree.
    pub const FEWEST_ANGLES: f64 = 5.0;
    /// How often the fit is linearised and the smoothness chosen.
    pub const ROUNDS: usize = 2;
    /// A network that follows the noise may have a loss that is smaller by so many rows' worth.
    pub const CHANCE_LOSS: f64 = 150.0;
}
