//! The one place that reads the clock and talks to the callbacks.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::history::{Chronicle, Standing};
use crate::callback::review::Review;
use crate::callback::steering::Steering;
use crate::callback::{Callback, Decision, Record};
use crate::options::{Options, Progress};
use crate::problem::Problem;
use crate::summary::Stop;

/// How long the final checks may go on after an interruption, or past the deadline.
const GRACE: Duration = Duration::from_millis(300);

pub(crate) struct Control<'a> {
    problem: &'a Problem,
    began: Instant,
    deadline: Option<Instant>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    callbacks: Vec<&'a mut dyn Callback>,
    chronicle: Chronicle,
    steering: Option<Arc<Steering>>,
    progress: Progress,
    factorisations: usize,
    stop: Option<Stop>,
    reported: Instant,
    /// About the longest recent time between reports.
    gap: Duration,
    /// When a callback asked for a prompt end, as on Ctrl-C.
    interrupted: Option<Instant>,
    /// Whether the fit has ended, and the final checks run.
    is_checking: bool,
    /// Kept free before the deadline, for checks that cost more than a few steps.
    reserve: Duration,
}

impl<'a> Control<'a> {
    pub fn new(problem: &'a Problem, options: &Options, callbacks: Vec<&'a mut dyn Callback>) -> Control<'a> {
        let state = State {
            callbacks,
            chronicle: Chronicle::default(),
            steering: None,
            progress: Progress::default(),
            factorisations: 0,
            stop: None,
            reported: Instant::now(),
            gap: Duration::ZERO,
            interrupted: None,
            is_checking: false,
            reserve: Duration::ZERO,
        };
        Control { problem, began: Instant::now(), deadline: options.deadline, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().expect("a callback has panicked")
    }

    /// Updates what the callbacks see, and returns whether to go on.
    pub fn report(&self, update: impl FnOnce(&mut Progress)) -> bool {
        let state = &mut *self.state();
        update(&mut state.progress);
        let now = Instant::now();
        if state.interrupted.is_none() && !state.callbacks.iter_mut().all(|callback| callback.progress(&state.progress))
        {
            state.interrupted = Some(now);
            state.stop = Some(Stop::Interrupted);
        }
        if state.is_checking {
            return state.interrupted.is_none_or(|then| now < then + GRACE);
        }
        state.gap = state.gap.mul_f64(0.9).max(now - state.reported);
        state.reported = now;
        // Room for one more step, and for the linearised checks, which cost about two.
        if state.stop.is_none() && self.deadline.is_some_and(|deadline| now + state.reserve + 3 * state.gap >= deadline)
        {
            state.stop = Some(Stop::Time);
        }
        state.stop.is_none()
    }

    pub fn has_deadline(&self) -> bool {
        self.deadline.is_some()
    }

    /// Whether the user is waiting for a prompt end. Work that no deadline may cut asks this.
    pub fn is_interrupted(&self) -> bool {
        self.report(|_| ());
        self.state().interrupted.is_some()
    }

    /// Ends the fit. From here on, only an interruption stops the steps.
    pub fn begin_checks(&self) {
        self.state().is_checking = true;
        self.stage("checking the result");
    }

    /// Goes back to fitting, by another method.
    pub fn resume(&self) {
        self.state().is_checking = false;
        self.allows_stepping();
    }

    /// Whether a check that costs about so many steps may run.
    pub fn allows_check(&self, steps: u32) -> bool {
        self.report(|_| ());
        let state = self.state();
        state.interrupted.is_none_or(|then| Instant::now() + steps * state.gap < then + GRACE)
    }

    /// Whether the stepper may go on. It can be broken off at any moment, so it keeps to the deadline too.
    pub fn allows_stepping(&self) -> bool {
        // Its many short steps are no measure of the fit's.
        let gap = self.state().gap;
        let goes_on = self.report(|_| ());
        self.state().gap = gap;
        goes_on && self.deadline.is_none_or(|deadline| Instant::now() < deadline + GRACE)
    }

    /// Keeps this share of the time so far free before the deadline.
    pub fn reserve_share(&self, share: f64) {
        self.state().reserve = self.began.elapsed().mul_f64(share);
    }

    /// Adds to the history, and lets the callbacks steer. Nothing else may be running, or the result would depend on the threads.
    pub fn review(&self, standing: Standing) {
        let State { callbacks, chronicle, steering, progress, stop, .. } = &mut *self.state();
        chronicle.push(standing.record(progress));
        let (problem, history, seconds) = (self.problem, &chronicle.records, self.began.elapsed().as_secs_f64());
        let mut review = Review { problem, history, whole: standing.whole, steering, stop, seconds };
        callbacks.iter_mut().for_each(|callback| callback.review(&mut review));
    }

    /// What the callbacks have changed, if anything.
    pub fn steering(&self) -> Option<Arc<Steering>> {
        self.state().steering.clone()
    }

    pub fn history(&self) -> Vec<Record> {
        self.state().chronicle.records.clone()
    }

    /// Keeps so much time free before the deadline, unless that is over a third of what is left. Returns whether it did.
    pub fn reserve(&self, time: Duration) -> bool {
        let affordable = self.deadline.is_none_or(|deadline| Instant::now() + 3 * time < deadline);
        if affordable {
            self.state().reserve = time;
        }
        affordable
    }

    /// Tells the callbacks what the fit has decided, and why.
    pub fn decide(&self, action: impl Display, reason: impl Display) {
        let State { callbacks, progress, .. } = &mut *self.state();
        let decision = Decision { steps: progress.steps, action: action.to_string(), reason: reason.to_string() };
        callbacks.iter_mut().for_each(|callback| callback.decision(&decision));
    }

    pub fn stage(&self, name: &str) {
        self.report(|progress| name.clone_into(&mut progress.stage));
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
