//! What the long commands share: the clock, Ctrl-C and the progress line.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jetpde::callback::{Callback, Decision};
use jetpde::{Observer, Options, Progress};

use crate::arguments::Flags;
use crate::console;

/// The exit status of a process that Ctrl-C ended.
const ABORTED: i32 = 130;
/// A longer limit is as good as none, and would overflow the clock.
pub const MAX_SECONDS: f64 = 1e9;

#[derive(Clone)]
pub struct Run {
    pub flags: Flags,
    start: Instant,
    interrupted: Arc<AtomicBool>,
}

impl Run {
    /// From here on, a first Ctrl-C stops the work with its best result so far, and a second ends the process.
    pub fn begin(flags: &Flags, start: Instant) -> Run {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&interrupted);
        // This fails only where the process has a handler already, which then keeps its job.
        let _ = ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(ABORTED);
            }
            console::note("\nstopping with the best result so far; press Ctrl-C again to quit without it");
        });
        Run { flags: flags.clone(), start, interrupted }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// A line on standard error, unless the run is quiet.
    pub fn note(&self, text: impl Display) {
        if !self.flags.quiet {
            console::note(text);
        }
    }

    /// Runs `work` under the flags' limits, with a progress line that shows the unknown numbers under these names.
    pub fn watch<R>(&self, unknowns: &[String], work: impl FnOnce(&Options, Observer) -> R) -> R {
        let Flags { time, tolerance, method, seed, threads, quiet, verbose, .. } = self.flags;
        // The time limit covers writing the result too.
        let budget = |seconds: f64| Duration::from_secs_f64((seconds - (0.1 * seconds).min(0.5)).min(MAX_SECONDS));
        let deadline = time.map(|seconds| self.start + budget(seconds));
        let options = Options { deadline, tolerance, method: method.0, seed, threads, ..Options::default() };

        // The spinner hides itself where standard error is not a terminal.
        let line = if quiet || verbose { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}").expect("the template is valid");
        line.set_style(style);
        if !line.is_hidden() {
            line.enable_steady_tick(Duration::from_millis(150));
        }
        let result = work(&options, &mut |progress| {
            if !line.is_hidden() {
                line.set_message(describe(progress, unknowns));
            }
            !self.is_interrupted()
        });
        line.finish_and_clear();
        result
    }
}

/// Prints the decisions of a fit under `--verbose`.
impl Callback for &Run {
    fn decision(&mut self, decision: &Decision) {
        if self.flags.verbose {
            console::note(format_args!("{:.2} s, {decision}", self.start.elapsed().as_secs_f64()));
        }
    }
}

fn describe(progress: &Progress, unknowns: &[String]) -> String {
    let mut parts = vec![progress.stage.clone(), format!("step {}", progress.steps)];
    parts.extend(progress.residual.map(|residual| format!("residual {residual:.1e}")));
    parts.extend(progress.estimated_error.map(|error| format!("error about {error:.1e}")));
    parts.extend(unknowns.iter().zip(&progress.unknowns).map(|(name, value)| format!("{name} = {value:.4e}")));
    parts.join(", ")
}
