//! The threads that a run works on.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::error::{Error, Result};

/// How often a helper looks for work in vain, which takes about a millisecond, before it starts to take naps.
const VIGIL: usize = 2000;
const NAP: Duration = Duration::from_micros(250);

/// So many threads, or one per core, with the deep stacks that expressions need. Unlike a global pool, it survives a fork.
pub fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(16 << 20).build();
    pool.map_err(|cause| Error::Input(format!("cannot start threads: {cause}")))
}

/// Runs `work` on one thread of an idle pool, while the others stay awake to help. A step has dozens of parallel parts, many of
/// which take no longer than it takes to wake a thread.
pub(crate) fn briskly<R: Send>(pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> R {
    let (work, is_done) = (Mutex::new(Some(work)), AtomicBool::new(false));
    let outcomes = pool.broadcast(|_| {
        let first = work.lock().expect("nothing panics under this lock").take();
        if let Some(work) = first {
            let outcome = catch_unwind(AssertUnwindSafe(work));
            is_done.store(true, Ordering::Relaxed);
            return Some(outcome);
        }
        let mut idle = 0;
        while !is_done.load(Ordering::Relaxed) {
            idle = if rayon::yield_now() == Some(Yield::Executed) { 0 } else { idle + 1 };
            if idle > VIGIL { std::thread::sleep(NAP) } else { std::thread::yield_now() }
        }
        None
    });
    outcomes.into_iter().flatten().next().expect("one thread did the work").unwrap_or_else(|panic| resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn helpers_take_work_even_after_a_nap() {
        let meeting = Barrier::new(2);
        let leaders = briskly(&thread_pool(Some(3)).unwrap(), || {
            std::thread::sleep(40 * NAP);
            rayon::join(|| meeting.wait().is_leader(), || meeting.wait().is_leader())
        });
        assert_ne!(leaders.0, leaders.1);
    }

    #[test]
    #[should_panic(expected = "on purpose")]
    fn a_panic_releases_the_helpers() {
        briskly(&thread_pool(Some(2)).unwrap(), || panic!("on purpose"))
    }
}
