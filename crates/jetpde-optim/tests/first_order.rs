//! Adam and L-BFGS, against closed forms.

use std::sync::atomic::{AtomicUsize, Ordering};

use jetpde_optim::{Adam, Bound, Lbfgs, LeastSquares, Normal, Schedule, minimise};

/// Rosenbrock's valley, r = (10(y - x²), 1 - x), which counts its evaluations.
#[derive(Default)]
struct Valley {
    bounds: Vec<Bound>,
    passes: AtomicUsize,
}

impl LeastSquares for Valley {
    fn residuals(&self, p: &[f64]) -> Vec<f64> {
        self.passes.fetch_add(1, Ordering::Relaxed);
        vec![10.0 * (p[1] - p[0] * p[0]), 1.0 - p[0]]
    }
    fn pullback(&self, p: &[f64], w: &[f64]) -> Vec<f64> {
        vec![-20.0 * p[0] * w[0] - w[1], 10.0 * w[0]]
    }
    fn linearise(&self, _: &[f64]) -> Normal {
        panic!("a first-order method must not form JᵀJ")
    }
    fn bounds(&self) -> &[Bound] {
        &self.bounds
    }
}

#[test]
fn lbfgs_descends_the_valley_in_few_passes() {
    let (valley, mut p) = (Valley::default(), [-1.2, 1.0]);
    minimise(&valley, &mut p, &mut Lbfgs::new(10), 100, |state| state.loss > 1e-20);
    assert!((p[0] - 1.0).abs() < 1e-9 && (p[1] - 1.0).abs() < 1e-9, "{p:?}");
    assert!(valley.passes.into_inner() < 80);
}

#[test]
fn adam_first_moves_each_parameter_by_its_rate_and_then_takes_one_pass_a_step() {
    let (valley, mut p) = (Valley::default(), [-1.2, 1.0]);
    let mut adam = Adam::new(0.05, Schedule::Cosine { every: 5000, factor: 0.0 });
    assert!(adam.descend(&valley, &mut p));
    assert!((p[0] + 1.15).abs() < 1e-9 && (p[1] - 1.05).abs() < 1e-9, "{p:?}");
    minimise(&valley, &mut p, &mut adam, 4999, |_| true);
    assert!((p[0] - 1.0).abs() < 1e-3, "{p:?}");
    assert_eq!(valley.passes.into_inner(), 5001);
}

#[test]
fn both_end_on_a_bound_that_is_in_the_way() {
    let valley = Valley { bounds: vec![Bound { index: 0, min: -2.0, max: 0.5 }], ..Valley::default() };
    let (mut p, mut q) = ([-1.2, 1.0], [-1.2, 1.0]);
    minimise(&valley, &mut p, &mut Lbfgs::new(10), 200, |_| true);
    minimise(&valley, &mut q, &mut Adam::new(0.05, Schedule::Cosine { every: 3000, factor: 0.0 }), 3000, |_| true);
    assert!([p, q].iter().all(|[x, y]| *x == 0.5 && (y - 0.25).abs() < 1e-5), "{p:?} {q:?}");
}

#[test]
fn a_start_that_is_not_finite_stalls() {
    let valley = Valley::default();
    assert!(minimise(&valley, &mut [f64::NAN, 0.0], &mut Lbfgs::new(5), 5, |_| true).stalled);
    assert!(minimise(&valley, &mut [f64::NAN, 0.0], &mut Adam::new(0.1, Schedule::Constant), 5, |_| true).stalled);
}

#[test]
fn schedules_follow_their_formulas() {
    let (every, factor) = (100, 0.25);
    for (schedule, expected) in [
        (Schedule::Step { every, factor }, [1.0, 0.25]),
        (Schedule::Exponential { every, factor }, [0.5, 0.125]),
        (Schedule::InverseTime { every, factor }, [1.0 / 1.125, 1.0 / 1.375]),
        (Schedule::Cosine { every, factor }, [0.625, 0.25]),
    ] {
        assert!([50, 150].iter().zip(expected).all(|(&n, e)| (schedule.factor(n) - e).abs() < 1e-14), "{schedule:?}");
    }
}
