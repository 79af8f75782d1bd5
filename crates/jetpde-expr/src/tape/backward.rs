//! The adjoints of a batch.

use super::{Adjoints, BATCH, Lanes, Registers, Step, Tape, reserve};
use crate::algebra::select;
use crate::{Binary, Unary, Var};

impl Tape {
    /// Gives `adjoints` the derivatives of Σₖ `seeds[k].1` · output `seeds[k].0`, lane by lane.
    ///
    /// It may run any number of times after one [`forward`](Tape::forward). It skips the steps and sites that those
    /// outputs do not reach, or that depend on no call and no unknown. A zero adjoint times a NaN or infinite
    /// derivative is zero, so neither a branch not taken nor a lane with a zero seed spoils the result.
    pub fn backward(&self, registers: &mut Registers, seeds: &[(usize, &Lanes)], adjoints: &mut impl Adjoints) {
        let Registers { values, adjoints: bars, reached } = registers;
        reserve(bars, self.steps.len());
        reached.clear();
        reached.resize(self.steps.len(), false);
        for &(output, seed) in seeds {
            Sums { bars, reached, active: &self.active }.add(self.outputs[output], seed);
        }
        for (register, step) in self.steps.iter().enumerate().rev() {
            if let Step::Call(site) = *step {
                self.call(site, bars, reached, adjoints);
            } else if reached[register] {
                let (earlier, rest) = bars.split_at_mut(register);
                let (bar, y) = (&rest[0], &values[register]);
                let mut sums = Sums { bars: earlier, reached, active: &self.active };
                match *step {
                    Step::Var(Var::Unknown(index)) => adjoints.unknown(index, bar),
                    Step::Unary(op, x) => sums.with(x, |sum| unary(op, &values[x], y, bar, sum)),
                    Step::Binary(op, a, b) => {
                        sums.with(a, |sum| left(op, &values[a], &values[b], bar, sum));
                        sums.with(b, |sum| right(op, &values[a], &values[b], y, bar, sum));
                    }
                    Step::If(test, then, otherwise) => {
                        sums.with(then, |sum| branch(&values[test], true, bar, sum));
                        sums.with(otherwise, |sum| branch(&values[test], false, bar, sum));
                    }
                    Step::Copy(x) => sums.add(x, bar),
                    Step::Number(_) | Step::Var(_) | Step::Call(_) | Step::Result => {}
                }
            }
        }
    }

    fn call(&self, site: usize, bars: &mut [Lanes], reached: &mut [bool], adjoints: &mut impl Adjoints) {
        let frame = &self.frames[site];
        if !reached[frame.results.clone()].contains(&true) {
            return;
        }
        for register in frame.results.clone().filter(|&register| !reached[register]) {
            bars[register].fill(0.0);
        }
        let (arguments, results) = bars[frame.arguments.start..frame.results.end].split_at_mut(frame.arguments.len());
        if !self.active[frame.arguments.clone()].contains(&true) {
            return adjoints.call(site, results, None);
        }
        arguments.fill([0.0; BATCH]);
        adjoints.call(site, results, Some(arguments));
        reached[frame.arguments.clone()].fill(true);
        for lane in (0..BATCH).filter(|&lane| results.iter().all(|result| result[lane] == 0.0)) {
            arguments.iter_mut().for_each(|argument| argument[lane] = 0.0);
        }
    }
}

/// The adjoints that are still being summed.
struct Sums<'a> {
    bars: &'a mut [Lanes],
    reached: &'a mut [bool],
    active: &'a [bool],
}

impl Sums<'_> {
    /// Lets `add` add to the adjoint of `register`, if that is of any use.
    #[inline(always)]
    fn with(&mut self, register: usize, add: impl FnOnce(&mut Lanes)) {
        if self.active[register] {
            if !std::mem::replace(&mut self.reached[register], true) {
                self.bars[register].fill(0.0);
            }
            add(&mut self.bars[register]);
        }
    }

    #[inline]
    fn add(&mut self, register: usize, bar: &Lanes) {
        self.with(register, |sum| sum.iter_mut().zip(bar).for_each(|(sum, bar)| *sum += bar));
    }
}

/// `sum += bar*slope`, where zero times anything is zero.
#[inline(always)]
fn accumulate(sum: &mut Lanes, bar: &Lanes, slope: impl Fn(usize) -> f64) {
    for lane in 0..BATCH {
        let slope = slope(lane);
        sum[lane] += select((bar[lane] == 0.0) | (slope == 0.0), 0.0, bar[lane] * slope);
    }
}

fn unary(op: Unary, x: &Lanes, y: &Lanes, bar: &Lanes, sum: &mut Lanes) {
    use Unary::*;
    specialise!(op: Neg, Tan, Exp, Log, Sqrt, Tanh, Atan, Abs => {
        accumulate(sum, bar, #[inline(always)] |lane| op.slope(x[lane], y[lane]))
    });
}

fn left(op: Binary, a: &Lanes, b: &Lanes, bar: &Lanes, sum: &mut Lanes) {
    use Binary::*;
    specialise!(op: Add, Sub, Mul, Div, Min, Max => {
        accumulate(sum, bar, #[inline(always)] |lane| op.left_slope(a[lane], b[lane]))
    });
}

fn right(op: Binary, a: &Lanes, b: &Lanes, y: &Lanes, bar: &Lanes, sum: &mut Lanes) {
    use Binary::*;
    specialise!(op: Add, Sub, Mul, Div, Min, Max => {
        accumulate(sum, bar, #[inline(always)] |lane| op.right_slope(a[lane], b[lane], y[lane]))
    });
}

fn branch(test: &Lanes, taken_if: bool, bar: &Lanes, sum: &mut Lanes) {
    accumulate(sum, bar, |lane| f64::from((test[lane] != 0.0) == taken_if));
}
