//! Newton's method on one mesh. A step is damped until the next one, with the same linearisation, is shorter (Deuflhard's test).

use super::anderson::Anderson;
use super::linear::Linear;
use super::space::{Coefficients, Residual, Space, State, add};
use super::watch::{Failure, Watch};

const MOST_LINEARISATIONS: usize = 12;
/// The most steps with one of them.
const MOST_STEPS: usize = 25;
/// That of a nonlinear problem is kept while each of its steps is below this share of the last.
const CONTRACTION: f64 = 0.4;
/// The shortest share of a step that is tried.
const LEAST_DAMPING: f64 = 0.2;
/// A step is negligible below this share of the accuracy, and below the second of the residual that the mesh leaves.
const NEGLIGIBLE: [f64; 2] = [0.03, 3e-4];
/// The equations are linearised again where the spreads of the fields have come out this many times larger than was assumed.
const MISSCALED: f64 = 30.0;
/// A field that is nearly constant has at least this share of its mean as its spread, or else rounding would count as its error.
const FLAT: f64 = 1e-4;
/// Steps below this may be rounding alone.
const ROUNDING: f64 = 1e-9;

/// The problem F(u) = share·bias.
pub(super) struct Newton<'a, 'b> {
    pub space: &'a Space<'a>,
    pub bias: Option<(f64, &'b Residual)>,
    pub accuracy: f64,
    pub watch: &'b Watch<'b>,
}

/// Fields, their last linearisation and their residual.
pub(super) struct Solved<'a> {
    pub fields: Coefficients,
    pub linear: Linear<'a>,
    pub residual: Residual,
}

pub(super) fn at_rest(fields: &Coefficients) -> State<'_> {
    State::new(0.0, std::slice::from_ref(fields))
}

/// What the errors of some fields are relative to.
pub(crate) fn spreads(space: &Space, fields: &Coefficients) -> Vec<f64> {
    space.spreads(fields).into_iter().map(|(mean, spread)| spread.max(FLAT * mean.abs())).collect()
}

impl<'a> Newton<'a, '_> {
    /// From some fields, whose spreads at the solution are about as `assumed`; zeros say that nothing is known.
    pub fn solve(&self, mut fields: Coefficients, assumed: &[f64]) -> Result<Solved<'a>, Failure> {
        let (mut residual, mut assumed) = (self.residual(&fields)?, assumed.to_vec());
        for iteration in 0..MOST_LINEARISATIONS {
            let linear = Linear::new(self.space, at_rest(&fields), 0.0, &assumed, self.watch)?;
            let mut solved = Solved { fields, linear, residual };
            let (is_converged, found) = (self.steps(&mut solved)?, spreads(self.space, &solved.fields));
            let sizes = solved.linear.least_sizes().into_iter().zip(&assumed).map(|(size, spread)| size.max(*spread));
            let is_outgrown = found.iter().zip(sizes).any(|(found, size)| *found > MISSCALED * size);
            let was_blind = iteration == 0 && assumed.iter().all(|spread| *spread == 0.0);
            if is_converged && !is_outgrown && !was_blind {
                return Ok(solved);
            }
            Solved { fields, residual, .. } = solved;
            assumed = found;
        }
        Err(Failure::Diverged)
    }

    fn residual(&self, fields: &Coefficients) -> Result<Residual, Failure> {
        let mut residual = self.space.residual(at_rest(fields));
        self.bias.inspect(|(share, bias)| residual.add(-share, bias));
        self.watch.spend(self.space.cost.step, 0).map(|()| residual)
    }

    /// Takes steps with one linearisation while they serve. Returns whether they have converged.
    fn steps(&self, solved: &mut Solved) -> Result<bool, Failure> {
        let (linear, is_linear) = (&solved.linear, self.space.form.rules().all(|rule| rule.is_linear));
        let (mut step, mut anderson, mut damping, mut taken) =
            (linear.solve(&solved.residual), Anderson::default(), 1.0, 0);
        let mut size = Some(linear.norm(&step, |_| true)).filter(|size| size.is_finite()).ok_or(Failure::Singular)?;
        while taken < MOST_STEPS {
            let mut trial = solved.fields.clone();
            add(&mut trial, damping, &step);
            // The first step is Newton's own, and far longer than the rest.
            if taken > 0 {
                trial = anderson.next(trial, linear.vector(&step, |_| true));
            }
            let residual = self.residual(&trial)?;
            let next = linear.solve(&residual);
            let next_size = linear.norm(&next, |_| true);
            let left = if taken > 0 || is_linear { linear.size(&residual).min(1.0) } else { 0.0 };
            // Steps that shrink slowly have many more to come.
            let to_come = next_size / (1.0 - next_size / size).max(0.01);
            let is_converged = to_come < (NEGLIGIBLE[0] * self.accuracy).max(NEGLIGIBLE[1] * left)
                || (next_size < ROUNDING && next_size >= CONTRACTION * size);
            if !(is_converged || next_size < (1.0 - 0.25 * damping) * size || (is_linear && next_size.is_finite())) {
                damping *= 0.5;
                match taken {
                    0 if damping >= LEAST_DAMPING => continue,
                    0 => return Err(Failure::Diverged),
                    _ => return Ok(false),
                }
            }
            solved.fields = trial;
            solved.residual = residual;
            if is_converged || (!is_linear && (damping < 1.0 || next_size > CONTRACTION * size)) {
                return Ok(is_converged);
            }
            (step, size) = (next, next_size);
            taken += 1;
        }
        // What is left of a linear problem's steps is rounding, unless it is large.
        if is_linear && size > self.accuracy.max(ROUNDING) { Err(Failure::Singular) } else { Ok(is_linear) }
    }
}
