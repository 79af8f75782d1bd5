//! A table of cases, which holds each threshold of the decision to within a factor of three.

use super::*;
use crate::fit::tuning::TUNING;

const BUDGET: Budget = Budget { tolerance: Some(1e-4), is_default: true, work: 1e9, cut_short: None };

/// Dense, noisy data, whose fit has slowed before it has settled.
const DENSE: Observation = Observation {
    budget: BUDGET,
    is_first_stage: false,
    penalty: 5.0,
    residual: 0.02,
    misfit: 0.1,
    free_misfit: Some(0.1),
    correlation: 0.0,
    target: 0.01,
    is_below_target: false,
    change: 0.05,
    scatter: 0.01,
    stalls: 0,
    is_exhausted: false,
    has_interfaces: false,
    rows: 10_000,
    weights: 1000,
    has_spare_data: false,
    is_overfitted: false,
    is_law_revised: true,
    residual_yields: None,
    is_contradicted: None,
};
const SETTLED: Observation = Observation { change: 0.002, ..DENSE };
/// A few rows, on patches with interfaces.
const SPARSE: Observation = Observation { has_interfaces: true, rows: 50, penalty: 20.0, ..DENSE };
/// Exact data.
const CLEAN: Observation =
    Observation { residual: 1e-5, misfit: 1e-5, correlation: 0.9, change: 1e-3, scatter: 1e-7, ..DENSE };

fn cases() -> Vec<(Observation, Action)> {
    use Action::*;
    let (converged, stalled) = (Stop(super::Stop::Converged), Stop(super::Stop::Stalled));
    let spent = |work, change| Observation { budget: Budget { work, ..BUDGET }, change, ..CLEAN };
    let timed = Budget { tolerance: None, is_default: false, ..BUDGET };
    let exact =
        |error| Observation { budget: timed, residual: error, misfit: error, change: error, scatter: 0.0, ..CLEAN };
    let below = |target| Observation { is_below_target: true, target, ..DENSE };
    let unrevised = Observation { is_law_revised: false, ..DENSE };
    let smooth = Observation { change: 0.002, correlation: 0.9, residual: 1e-2, ..SPARSE };
    let interrupted = Budget { cut_short: Some(super::Stop::Interrupted), ..BUDGET };
    vec![
        (DENSE, Refine),
        (Observation { budget: interrupted, ..unrevised }, Stop(super::Stop::Interrupted)),
        // The tolerance, and the work.
        (Observation { change: 5e-5, residual: 5e-4, ..CLEAN }, converged),
        (Observation { change: 5e-5, residual: 2e-3, ..CLEAN }, TryPenalty),
        (spent(1e12, 1e-3), Refine),
        (spent(3e12, 1e-2), stalled),
        (spent(3e12, 2e-2), Refine),
        (spent(1e14, 3e-2), stalled),
        (spent(1e14, 6e-2), Refine),
        (Observation { is_exhausted: true, ..exact(5e-9) }, converged),
        (Observation { is_exhausted: true, ..exact(2e-8) }, stalled),
        (exact(5e-12), converged),
        (exact(2e-11), Refine),
        // Noise.
        (SETTLED, converged),
        (Observation { change: 0.005, ..DENSE }, Refine),
        (Observation { change: 0.005, stalls: 1, weights: 6000, ..DENSE }, converged),
        (Observation { budget: timed, ..SETTLED }, Refine),
        (Observation { budget: timed, change: 5e-4, ..DENSE }, converged),
        (Observation { penalty: 2.0, ..SETTLED }, TryPenalty),
        (Observation { has_spare_data: true, ..SETTLED }, Refine),
        (Observation { has_spare_data: true, penalty: 1.5, correlation: 0.3, ..SETTLED }, converged),
        // A misfit that is no noise.
        (Observation { misfit: 2e-3, ..smooth }, TryPenalty),
        (Observation { misfit: 5e-4, ..smooth }, converged),
        (Observation { correlation: 0.5, ..smooth }, converged),
        // The penalty.
        (below(0.11), RaisePenalty(2.0)),
        (below(10.0), RaisePenalty(4.0)),
        (Observation { penalty: 0.5, residual: 1e-3, ..SPARSE }, RaisePenalty(3.2)),
        (Observation { penalty: 8.0, ..SPARSE }, RaisePenalty(3.2)),
        (Observation { penalty: 8.0, residual: 5e-3, ..SPARSE }, TryPenalty),
        (SPARSE, TryPenalty),
        (Observation { penalty: 500.0, ..SPARSE }, TryPenalty),
        (Observation { penalty: 1e3, ..SPARSE }, Refine),
        (Observation { residual_yields: Some(true), ..SPARSE }, RaisePenalty(3.2)),
        (Observation { residual_yields: Some(false), ..SPARSE }, Refine),
        (Observation { residual: 3e-5, ..CLEAN }, Refine),
        (Observation { residual: 1e-4, ..CLEAN }, TryPenalty),
        (Observation { is_overfitted: true, ..DENSE }, AddPoints),
        // Refinements that gain nothing.
        (Observation { stalls: 1, ..DENSE }, Refine),
        (Observation { stalls: 2, ..DENSE }, SolveAgain),
        (Observation { stalls: 2, is_contradicted: Some(false), ..DENSE }, Refine),
        (Observation { stalls: 2, is_contradicted: Some(true), ..DENSE }, stalled),
        // The law.
        (unrevised, Refine),
        (Observation { residual: 5e-3, ..unrevised }, ReviseLaw),
        (Observation { change: 0.002, ..unrevised }, ReviseLaw),
        (Observation { misfit: 2e-3, ..unrevised }, ReviseLaw),
        (Observation { misfit: 5e-3, ..unrevised }, Refine),
    ]
}

#[test]
fn each_case_gets_its_action() {
    for (seen, action) in cases() {
        assert_eq!(decide(&seen, &TUNING).0, action, "{seen:?}");
    }
}

#[test]
fn only_a_run_with_limits_of_its_own_compares_laws_past_the_default_work() {
    let allows = |work, is_default| Budget { work, is_default, ..BUDGET }.allows_comparison(&TUNING);
    assert_eq!([allows(1e12, true), allows(3e12, true), allows(3e12, false)], [true, false, true]);
}

#[test]
fn no_threshold_can_be_three_times_off_unnoticed() {
    macro_rules! fields {
        ($($name:ident),+) => {{
            // The pattern fails to compile if a field is left out.
            let Tuning { $($name: _),+ } = TUNING;
            [$((stringify!($name), (|factor| Tuning { $name: (factor * TUNING.$name as f64) as _, ..TUNING }) as fn(f64) -> Tuning)),+]
        }};
    }
    let scalings = fields!(
        default_work,
        fair_error,
        max_fair_error,
        rounding_error,
        rounding_misfit,
        error_per_residual,
        settled_change,
        settled_change_given_time,
        penalty_ratio,
        all_rows_penalty,
        binding_penalty,
        firm_penalty,
        max_penalty,
        penalty_step,
        min_penalty_step,
        max_penalty_step,
        binding_misfit,
        max_sparse_residual,
        max_residual_per_misfit,
        systematic_correlation,
        min_systematic_misfit,
        suspect_stalls
    );
    for ((name, scaled), factor) in scalings.iter().flat_map(|field| [(field, 3.0), (field, 1.0 / 3.0)]) {
        let tuning = scaled(factor);
        let is_noticed = cases().iter().any(|(seen, action)| decide(seen, &tuning).0 != *action);
        assert!(is_noticed, "{name} may be {factor} times its value");
    }
}
