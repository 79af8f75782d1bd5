//! Expressions as straight-line programs over batches of points, with reverse-mode derivatives.

/// Runs `$body` with `$op` bound to a constant for each listed variant, so that the loop in it is compiled for that
/// operation alone and vectorises. The other operations call into the maths library and share one loop.
macro_rules! specialise {
    ($op:ident: $($variant:path),* => $body:expr) => {
        match $op {
            $($variant => {
                let $op = $variant;
                $body
            })*
            _ => $body,
        }
    };
}

mod backward;
mod compile;
mod forward;

use std::ops::Range;

use crate::{Binary, Expr, Unary, Var};

/// The number of points evaluated together.
pub const BATCH: usize = 64;

/// One value for each point of a batch.
pub type Lanes = [f64; BATCH];

/// All calls of one function at the same arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// Which function.
    pub function: usize,
    /// Where it is evaluated.
    pub arguments: Vec<Expr>,
    /// The output and the order of each partial derivative that is needed.
    pub results: Vec<(usize, Vec<u8>)>,
}

/// Supplies what a tape cannot compute.
pub trait Callees {
    /// Fills in the values of a variable.
    fn variable(&mut self, var: Var, values: &mut Lanes);

    /// Fills in all the results of a site, in the order of [`Site::results`]. They hold stale values before.
    fn call(&mut self, site: usize, arguments: &[Lanes], results: &mut [Lanes]);
}

/// Receives the adjoints that leave a tape, each at most once in a pass.
pub trait Adjoints {
    /// Takes the adjoint of [`Var::Unknown`]`(index)`.
    fn unknown(&mut self, index: usize, adjoint: &Lanes);

    /// Takes the adjoints of a site's results, and adds those of its arguments to `arguments`. That is `Some`, and
    /// zeroed, only where an argument depends on a call or an unknown.
    ///
    /// A site in a branch not taken may have NaN arguments in lanes where all of `results` are 0. The tape discards
    /// what is added in those lanes; a callee with weights of its own must skip them too.
    fn call(&mut self, site: usize, results: &[Lanes], arguments: Option<&mut [Lanes]>);
}

/// Expressions compiled for evaluation. What they have in common is computed once.
#[derive(Clone, Debug, Default)]
pub struct Tape {
    /// Step `r` fills register `r`, from earlier registers only.
    steps: Vec<Step>,
    /// Whether each register varies smoothly with a call or an unknown, and so has an adjoint worth computing.
    active: Vec<bool>,
    sites: Vec<Site>,
    frames: Vec<Frame>,
    outputs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    /// A constant, by its bits.
    Number(u64),
    Var(Var),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    If(usize, usize, usize),
    /// Puts an argument of a site next to the others.
    Copy(usize),
    /// Fills all the results of that site, of which this register is the first.
    Call(usize),
    /// A later result of the call before.
    Result,
}

/// The registers of a site: its arguments, and right after them its results.
#[derive(Clone, Debug)]
struct Frame {
    arguments: Range<usize>,
    results: Range<usize>,
}

/// The working memory of a tape. It grows on first use, and may be reused for any tape.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    values: Vec<Lanes>,
    adjoints: Vec<Lanes>,
    /// Which adjoints the current backward pass has written; the others are stale and stand for 0.
    reached: Vec<bool>,
}

impl Tape {
    /// The sites, each after those that its arguments use. Callees know a site by its index here.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    /// The values of an output after [`forward`](Tape::forward).
    pub fn output<'a>(&self, registers: &'a Registers, index: usize) -> &'a Lanes {
        &registers.values[self.outputs[index]]
    }
}

/// Makes `registers` at least `count` long.
fn reserve(registers: &mut Vec<Lanes>, count: usize) {
    if registers.len() < count {
        registers.resize(count, [0.0; BATCH]);
    }
}
