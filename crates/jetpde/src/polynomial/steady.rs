//! A problem without time steps on one mesh, and the continuation that brings it within reach of Newton's method.
//!
//! Where it fails from the start u₀, it solves F(u) = (1 - s)·F(u₀) for s from 0 to 1. From rest, that raises the loads and the boundary
//! values in proportion, and with them a flow's Reynolds number.

use jetpde_expr::Expr;

use super::adapt::{Round, Solver};
use super::form::Form;
use super::newton::{Newton, Solved, at_rest, spreads};
use super::space::{Coefficients, Residual, Space, add};
use super::watch::{Failure, Watch};
use crate::engine::Program;
use crate::solution::legendre::{AXES, points, total};
use crate::solution::{Piecewise, Solution};
use crate::statistics::quantile;

/// Short of s = 1, the accuracy is this.
const ROUGHLY: f64 = 0.3;
/// A mesh that leaves more residual than this is refined before s grows.
const COARSE: f64 = 0.1;
/// The most values of s that may fail on one mesh.
const MOST_FAILURES: usize = 4;
/// Two meshes that get this equally far have met a fold.
pub(super) const SAME_REACH: f64 = 2e-3;
/// Another branch is sought at these multiples of the way from u₀ to the fold.
const LEAPS: [f64; 4] = [4.0, 16.0, 64.0, 256.0];

#[derive(Default)]
pub(crate) struct Steady<'e> {
    /// A solution to start from, in place of the guesses.
    earlier: Option<&'e Solution>,
    /// The fields on the last mesh, and the s that they are for.
    last: Option<(Piecewise, f64)>,
    /// The next step in s, if one has failed.
    stride: Option<f64>,
    /// Those of the fields so far.
    spreads: Vec<f64>,
    was_unique: bool,
    /// u₀, where there is no guess.
    levels: Vec<f64>,
}

impl Solver for Steady<'_> {
    fn solve(&mut self, space: &Space, accuracy: f64, watch: &Watch) -> Result<Round, Failure> {
        let is_linear = space.form.rules().all(|rule| rule.is_linear);
        let (mut solved, reached) = if is_linear {
            (self.directly(space, accuracy, watch)?, 1.0)
        } else {
            self.by_continuation(space, accuracy, watch)?
        };
        let mode = solved.linear.softest_mode();
        // Fine meshes are softer, and can be too soft for the arithmetic.
        if is_linear && self.was_unique && mode.is_unique == Some(false) {
            return Err(Failure::Singular);
        }
        self.was_unique |= mode.is_unique == Some(true);
        let residual = if reached == 1.0 {
            space.true_residual(at_rest(&solved.fields), solved.residual)
        } else {
            solved.residual
        };
        let errors = solved.linear.errors(&solved.fields, &residual, Some(&mode.influences));
        self.last = (!is_linear).then(|| (space.piecewise(&solved.fields, space.form.fields), reached));
        space.centre(&mut solved.fields);
        let fields = space.piecewise(&solved.fields, space.form.problem.fields.len());
        Ok(Round {
            fields,
            errors,
            sizes: solved.linear.least_sizes(),
            is_unique: mode.is_unique,
            reached,
            least_error: 0.0,
        })
    }
}

impl<'e> Steady<'e> {
    pub fn new(earlier: Option<&'e Solution>) -> Steady<'e> {
        Steady { earlier, ..Steady::default() }
    }

    fn directly<'a>(&mut self, space: &'a Space, accuracy: f64, watch: &Watch) -> Result<Solved<'a>, Failure> {
        let zero: Coefficients = space.cells.iter().map(|cell| vec![0.0; cell.size()]).collect();
        self.spreads.resize(space.form.fields, 0.0);
        self.newton(space, zero, None, accuracy, watch)
    }

    fn by_continuation<'a>(
        &mut self,
        space: &'a Space,
        accuracy: f64,
        watch: &Watch,
    ) -> Result<(Solved<'a>, f64), Failure> {
        let start = self.start(space);
        let bias = space.residual(at_rest(&start));
        let (mut fields, mut reached) = match self.last.take() {
            Some((last, reached)) => (carry(space, &last), reached),
            None => (start.clone(), 0.0),
        };
        let before = reached;
        let (mut best, mut failures, mut failure) = (None, 0, Failure::Diverged);
        // Fields from a coarser mesh are first brought to this one.
        let mut s = if reached > 0.0 { reached } else { 1.0 };
        while failures < MOST_FAILURES + usize::from(best.is_none()) * 2 * MOST_FAILURES {
            let (accuracy, bias) = if s < 1.0 { (ROUGHLY, Some((1.0 - s, &bias))) } else { (accuracy, None) };
            match self.newton(space, fields.clone(), bias, accuracy, watch) {
                Ok(solved) => {
                    let is_coarse = solved.linear.size(&solved.residual) > COARSE;
                    self.stride = self.stride.map(|stride| if s > reached { 2.0 * (s - reached) } else { stride });
                    (fields, reached) = (solved.fields.clone(), s);
                    if s == 1.0 || (is_coarse && best.is_some()) {
                        return Ok((solved, s));
                    }
                    best = Some((solved, s));
                }
                Err(stop @ Failure::Stopped(_)) => return Err(stop),
                Err(own) => {
                    (failures, failure) = (failures + 1, own);
                    // What a coarse mesh has found may be no solution at all.
                    if s == reached {
                        (fields, reached) = (start.clone(), 0.0);
                    }
                    self.stride = Some((s - reached) / 4.0);
                }
            }
            s = self.stride.map_or(1.0, |stride| reached + stride);
            s = if s > 0.9 + 0.1 * reached { 1.0 } else { s };
            watch.listener.decide(
                format_args!("go on to {s:.3} of the loads"),
                format_args!("Newton's method has reached {reached:.3}"),
            );
        }
        if best.is_some() && (reached - before).abs() < SAME_REACH * reached {
            for factor in LEAPS {
                let mut beyond = start.clone();
                add(&mut beyond, -factor, &start);
                add(&mut beyond, factor, &fields);
                if let Ok(solved) = self.newton(space, beyond, None, accuracy, watch) {
                    watch
                        .listener
                        .decide(format_args!("leap to another branch"), format_args!("this one ends at a fold"));
                    return Ok((solved, 1.0));
                }
            }
        }
        best.ok_or(failure)
    }

    /// u₀: the guesses, and for other fields the usual value on the boundary.
    fn start(&mut self, space: &Space) -> Coefficients {
        let Form { setting, problem, fields, .. } = space.form;
        let constant = |levels: &[f64]| {
            let guess = |field: usize| problem.guesses.get(field).and_then(|guess| guess.start.clone());
            let program = setting.compile(
                &(0..*fields).map(|field| guess(field).unwrap_or(Expr::number(levels[field]))).collect::<Vec<_>>(),
            );
            space.project(|cell| setting.evaluate(&program, &cell.points))
        };
        if let Some(earlier) = self.earlier {
            let field =
                |field: usize| if field < problem.fields.len() { problem.field(field) } else { Expr::number(0.0) };
            let program = Program::compile(&(0..*fields).map(field).collect::<Vec<_>>(), earlier);
            let start = space.project(|cell| program.evaluate(earlier, setting.experiment, &cell.points));
            self.spreads = space.spreads(&start).into_iter().map(|(_, spread)| spread).collect();
            return start;
        }
        if self.levels.is_empty() {
            let given = boundary_values(space);
            self.levels = given.iter().map(|values| quantile(values.iter().copied(), 0.5)).collect();
            self.spreads = given.iter().map(|values| crate::statistics::spread(values).1).collect();
            let residual = space.residual(at_rest(&constant(&self.levels)));
            if residual.cells.iter().flatten().flatten().any(|value| !value.is_finite()) {
                self.levels.iter_mut().filter(|level| **level == 0.0).for_each(|level| *level = 1.0);
            }
        }
        constant(&self.levels)
    }

    /// Solves F(u) = share·bias.
    fn newton<'a>(
        &mut self,
        space: &'a Space,
        fields: Coefficients,
        bias: Option<(f64, &Residual)>,
        accuracy: f64,
        watch: &Watch,
    ) -> Result<Solved<'a>, Failure> {
        let solved = Newton { space, bias, accuracy, watch }.solve(fields, &self.spreads)?;
        self.spreads = spreads(space, &solved.fields);
        Ok(solved)
    }
}

/// The fields of an earlier mesh on this one.
fn carry(space: &Space, earlier: &Piecewise) -> Coefficients {
    let wanted: Vec<_> = (0..space.form.fields).map(|field| (field, [0; AXES])).collect();
    space.project(|cell| earlier.evaluate(&points(&cell.points.x), &vec![cell.material; cell.points.len()], &wanted))
}

/// For each field, the values that conditions on it alone give it.
fn boundary_values(space: &Space) -> Vec<Vec<f64>> {
    let zero: Coefficients = space.cells.iter().map(|cell| vec![0.0; cell.size()]).collect();
    let mut values = vec![Vec::new(); space.form.fields];
    for side in space.faces.iter().filter(|face| face.statement.is_some()).map(|face| &face.sides[0]) {
        let rule = side.rule();
        let mut plain = rule.couplings.iter().enumerate().filter(|(_, (_, input))| total(input.order) == 0);
        let (Some((coupling, (_, input))), None, true) = (plain.next(), plain.next(), rule.is_linear) else { continue };
        let [residuals, slopes] = [&rule.residuals, &rule.slopes]
            .map(|program| space.evaluate(side.cell, (rule, program), (&side.points, &side.factors), at_rest(&zero)));
        let own = residuals[0].iter().zip(&slopes[coupling]).map(|(residual, slope)| -residual / slope);
        values[input.field].extend(own.filter(|value| value.is_finite()));
    }
    values
}
