//! The one place that reads the clock and talks to the observer.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::options::{Observer, Options, Progress};
use crate::summary::Stop;

pub(super) struct Control<'a> {
    deadline: Option<Instant>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    observer: Observer<'a>,
    progress: Progress,
    factorisations: usize,
    stop: Option<Stop>,
    reported: Instant,
    /// About the longest recent time between reports.
    gap: Duration,
    /// Kept free before the deadline, for checks that cost more than a few steps.
    reserve: Duration,
}

impl<'a> Control<'a> {
    pub fn new(options: &Options, observer: Observer<'a>) -> Control<'a> {
        let state = State {
            observer,
            progress: Progress::default(),
            factorisations: 0,
            stop: None,
            reported: Instant::now(),
            gap: Duration::ZERO,
            reserve: Duration::ZERO,
        };
        Control { deadline: options.deadline, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().expect("the observer has panicked")
    }

    /// Updates what the observer sees, and returns whether to go on.
    pub fn report(&self, update: impl FnOnce(&mut Progress)) -> bool {
        let state = &mut *self.state();
        update(&mut state.progress);
        if state.stop.is_none() && !(state.observer)(&state.progress) {
            state.stop = Some(Stop::Interrupted);
        }
        let now = Instant::now();
        (state.gap, state.reported) = (state.gap.mul_f64(0.9).max(now - state.reported), now);
        // Room for one more step, and for the checks on the result, which cost about two.
        if state.stop.is_none() && self.deadline.is_some_and(|deadline| now + state.reserve.max(3 * state.gap) >= deadline) {
            state.stop = Some(Stop::Time);
        }
        if state.stop.is_none() && super::knob("CPU", 0.0) > 0.0 && super::cpu() > super::knob("CPU", 0.0) {
            state.stop = Some(Stop::Time);
        }
        state.stop.is_none()
    }

    /// Keeps so much time free before the deadline, unless that is over a third of what is left. Returns whether it did.
    pub fn reserve(&self, time: Duration) -> bool {
        let affordable = self.deadline.is_none_or(|deadline| Instant::now() + 3 * time < deadline);
        if affordable {
            self.state().reserve = time;
        }
        affordable
    }

    pub fn stage(&self, name: &str) {
        self.report(|progress| progress.stage = name.into());
    }

    pub fn count(&self, steps: usize, factorisations: usize) {
        let mut state = self.state();
        state.progress.steps += steps;
        state.factorisations += factorisations;
    }

    /// The steps and the factorisations so far.
    pub fn counts(&self) -> (usize, usize) {
        let state = self.state();
        (state.progress.steps, state.factorisations)
    }

    /// Why the run was cut short, once it has been.
    pub fn stopped(&self) -> Option<Stop> {
        self.state().stop
    }
}
