//! The values of a batch.

use super::{BATCH, Callees, Lanes, Registers, Step, Tape, reserve};
use crate::algebra::select;
use crate::{Binary, Unary};

impl Tape {
    /// Evaluates all outputs at one batch of points. Each variable and each site is asked for once.
    pub fn forward(&self, registers: &mut Registers, callees: &mut impl Callees) {
        reserve(&mut registers.values, self.steps.len());
        for (register, step) in self.steps.iter().enumerate() {
            let (earlier, rest) = registers.values.split_at_mut(register);
            let y = &mut rest[0];
            match *step {
                Step::Number(bits) => y.fill(f64::from_bits(bits)),
                Step::Var(var) => callees.variable(var, y),
                Step::Unary(op, x) => unary(op, &earlier[x], y),
                Step::Binary(op, a, b) => binary(op, &earlier[a], &earlier[b], y),
                Step::If(test, then, otherwise) => choose(&earlier[test], &earlier[then], &earlier[otherwise], y),
                Step::Copy(x) => *y = earlier[x],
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
fn fill(y: &mut Lanes, value: impl Fn(usize) -> f64) {
    (0..BATCH).for_each(|lane| y[lane] = value(lane));
}

fn unary(op: Unary, x: &Lanes, y: &mut Lanes) {
    use Unary::*;
    specialise!(op: Neg, Not, Sqrt, Abs, Sign => fill(y, #[inline(always)] |lane| op.apply(x[lane])));
}

fn binary(op: Binary, a: &Lanes, b: &Lanes, y: &mut Lanes) {
    use Binary::*;
    specialise!(op: Add, Sub, Mul, Div, Min, Max, Less, LessEqual, Equal, And, Or => {
        fill(y, #[inline(always)] |lane| op.apply(a[lane], b[lane]))
    });
}

fn choose(test: &Lanes, then: &Lanes, otherwise: &Lanes, y: &mut Lanes) {
    fill(y, |lane| select(test[lane] != 0.0, then[lane], otherwise[lane]));
}
