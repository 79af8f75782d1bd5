//! The values of a batch.

use super::{BATCH, Callees, Lanes, Registers, Step, Tape, reserve};
use crate::algebra::select;
use crate::{Binary, Unary};

/// A narrow pass works on whole groups of so many lanes.
const GROUP: usize = 4;

impl Tape {
    /// Evaluates all outputs at one batch of points. Each variable and each site is asked for once.
    pub fn forward(&self, registers: &mut Registers, callees: &mut impl Callees) {
        self.run(BATCH, registers, callees);
    }

    /// The same for the first `width` lanes, which is quicker where those are few. The others are stale, so no backward pass may follow.
    pub fn forward_narrow(&self, width: usize, registers: &mut Registers, callees: &mut impl Callees) {
        match width <= GROUP {
            true => self.run(GROUP, registers, callees),
            false => self.run(width.next_multiple_of(GROUP).min(BATCH), registers, callees),
        }
    }

    #[inline(always)]
    fn run(&self, width: usize, registers: &mut Registers, callees: &mut impl Callees) {
        reserve(&mut registers.values, self.steps.len());
        for (register, step) in self.steps.iter().enumerate() {
            let (earlier, rest) = registers.values.split_at_mut(register);
            let y = &mut rest[0][..width];
            match *step {
                Step::Number(bits) => y.fill(f64::from_bits(bits)),
                Step::Var(var) => callees.variable(var, &mut rest[0]),
                Step::Unary(op, x) => unary(op, &earlier[x], y),
                Step::Binary(op, a, b) => binary(op, &earlier[a], &earlier[b], y),
                Step::If(test, then, otherwise) => choose(&earlier[test], &earlier[then], &earlier[otherwise], y),
                Step::Copy(x) => y.copy_from_slice(&earlier[x][..width]),
                Step::Call(site) => {
                    let frame = &self.frames[site];
                    callees.call(site, &earlier[frame.arguments.clone()], &mut rest[..frame.results.len()]);
                }
                Step::Result => {}
            }
        }
    }
}

#[inline(always)]
fn fill(y: &mut [f64], value: impl Fn(usize) -> f64) {
    for (group, first) in y.as_chunks_mut::<GROUP>().0.iter_mut().zip((0..BATCH).step_by(GROUP)) {
        // All are read before any is written, which lets them share a vector. `array::from_fn` is not always inlined.
        let mut values = [0.0; GROUP];
        for (lane, own) in values.iter_mut().enumerate() {
            *own = value(first + lane);
        }
        *group = values;
    }
}

#[inline(always)]
fn unary(op: Unary, x: &Lanes, y: &mut [f64]) {
    use Unary::*;
    specialise!(op: Neg, Not, Sqrt, Abs, Sign => fill(y, #[inline(always)] |lane| op.apply(x[lane])));
}

#[inline(always)]
fn binary(op: Binary, a: &Lanes, b: &Lanes, y: &mut [f64]) {
    use Binary::*;
    specialise!(op: Add, Sub, Mul, Div, Min, Max, Less, LessEqual, Equal, And, Or => {
        fill(y, #[inline(always)] |lane| op.apply(a[lane], b[lane]))
    });
}

#[inline(always)]
fn choose(test: &Lanes, then: &Lanes, otherwise: &Lanes, y: &mut [f64]) {
    fill(y, |lane| select(test[lane] != 0.0, then[lane], otherwise[lane]));
}
