//! The memory that the passes work in.

use crate::kernel::Buffer;
use crate::{Level, Real};

/// Memory for one thread's passes. It keeps what [`backward`](crate::Network::backward) needs of the last
/// [`forward`](crate::Network::forward), and allocates only when it first meets a larger network or set of jets.
#[derive(Clone)]
pub struct Workspace<T> {
    /// Always a level that this CPU runs: the kernels' safety rests on it.
    level: Level,
    /// The number of weights, channels and points of the last forward pass.
    pub(crate) recorded: Option<[usize; 3]>,
    /// The series of each layer's input, and of σ' at each hidden unit.
    pub(crate) tape: Buffer<T>,
    pub(crate) scratch: Buffer<T>,
}

impl<T: Real> Workspace<T> {
    /// A workspace whose passes use the given instruction set.
    ///
    /// # Panics
    /// If the level is not among [`Level::available`].
    pub fn with_level(level: Level) -> Self {
        assert!(level.is_available(), "this CPU cannot run {level:?}");
        Workspace { level, recorded: None, tape: Buffer::default(), scratch: Buffer::default() }
    }

    /// The instruction set in use.
    pub fn level(&self) -> Level {
        self.level
    }
}

impl<T: Real> Default for Workspace<T> {
    /// A workspace at [`Level::best`].
    fn default() -> Self {
        Self::with_level(Level::best())
    }
}
