//! Threads that are kept from one call to the next. Starting them takes longer than a small solve or prediction does.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::ThreadPool;

/// A pool, with its process and the count that was asked for.
type Idle = (u32, Option<usize>, Arc<ThreadPool>);

thread_local! {
    /// Those of this Python thread.
    static IDLE: RefCell<Vec<Idle>> = const { RefCell::new(Vec::new()) };
}

/// A pool that nothing else uses until this is dropped. A callback that calls jetpde again gets another.
pub struct Lease {
    threads: Option<usize>,
    pub pool: Arc<ThreadPool>,
}

impl Lease {
    pub fn new(threads: Option<usize>) -> jetpde::Result<Lease> {
        let process = std::process::id();
        let kept = IDLE.with_borrow_mut(|idle| {
            // A fork has none of its parent's threads, and must not wait for them.
            idle.extract_if(.., |own| own.0 != process).for_each(std::mem::forget);
            Some(idle.swap_remove(idle.iter().position(|own| own.1 == threads)?).2)
        });
        Ok(Lease { threads, pool: kept.map_or_else(|| jetpde::thread_pool(threads).map(Arc::new), Ok)? })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        IDLE.with_borrow_mut(|idle| idle.push((std::process::id(), self.threads, self.pool.clone())));
    }
}
