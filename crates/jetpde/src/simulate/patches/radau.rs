//! Radau IIA of order five on polynomial patches, for equations of any order in time, and for constraints.
//!
//! The rates at the stages are Y' = A⁻¹(Y - y)/h. A sweep corrects the stages in turn, as if A⁻¹ were a lower triangle with one value
//! on its diagonal: so one real linearisation serves all stages, and it is kept while the sweeps converge.

use std::array::from_fn;

use crate::polynomial::{CellError, Coefficients, Failure, Linear, Space, State, Watch, add};
use crate::simulate::path::{Path, RADAU_TIMES};

/// A⁻¹.
const RATES: [[f64; 3]; 3] = [
    [3.224744871391589, 1.1678400846904053, -0.2531972647421808],
    [-3.5678400846904053, 0.7752551286084112, 1.053197264742181],
    [5.531972647421808, -7.531972647421808, 5.0],
];
/// The triangle that stands for it. For any stable linear problem, a sweep then leaves at most 0.37 of the error in the long run.
const SPLITTING: [[f64; 3]; 3] = [[3.913, 0.0, 0.0], [-3.232, 3.913, 0.0], [8.602, -6.206, 3.913]];

/// For the first step, whose start may be far from the conditions, and for the rest.
const MOST_SWEEPS: [usize; 2] = [30, 10];
/// The sweeps end once they change the stages by this share of the allowed error.
const SETTLED: f64 = 0.3;
/// After more sweeps than this, equations with changing slopes are linearised again.
const SLOW_SWEEPS: usize = 5;
/// A linearisation serves steps of this range of lengths, relative to its own.
const SERVES: [f64; 2] = [0.75, 1.3];
/// The error of a step is this share of the fourth-order term that the last step's cubic missed.
const MISSED: f64 = 0.02;

/// The fields and their rates, below the order in time.
pub(super) type States = Vec<Coefficients>;

pub(super) struct Radau<'a> {
    space: &'a Space<'a>,
    /// The order of each field in time. The error is measured on those that have one.
    orders: Vec<usize>,
    /// The step that it is for, and the spreads of the fields.
    linear: Option<(Linear<'a>, f64, Vec<f64>)>,
    /// The times of the last step, and the states then.
    last: Option<(Path, [States; 4])>,
}

/// A step that has converged.
pub(super) struct Step {
    times: [f64; 4],
    /// The start, then the stages.
    pub states: [States; 4],
    pub error: f64,
    /// Those of the mesh.
    pub errors: Vec<CellError>,
}

/// Σ weight·vector.
fn combine<'a>(terms: impl IntoIterator<Item = (f64, &'a Coefficients)>) -> Coefficients {
    let mut terms = terms.into_iter();
    let (weight, first) = terms.next().expect("a sum has a term");
    let mut sum: Coefficients = first.iter().map(|own| own.iter().map(|entry| weight * entry).collect()).collect();
    terms.for_each(|(weight, vector)| add(&mut sum, weight, vector));
    sum
}

impl<'a> Radau<'a> {
    pub fn new(space: &'a Space) -> Radau<'a> {
        let rates = |field: usize| {
            space.form.all.inputs.iter().filter(move |input| input.field == field).map(|input| input.rate.into())
        };
        Radau {
            space,
            orders: (0..space.form.fields).map(|field| rates(field).max().unwrap_or(0)).collect(),
            linear: None,
            last: None,
        }
    }

    /// Forgets the last step, which says nothing past a jump.
    pub fn restart(&mut self) {
        self.last = None;
    }

    /// Takes a step from y over a span, whose sweeps get within the `allowed` error. `None` where they do not converge.
    pub fn attempt(
        &mut self,
        y: &States,
        [t, end]: [f64; 2],
        spreads: &[f64],
        allowed: f64,
        watch: &Watch,
    ) -> Result<Option<Step>, Failure> {
        let (h, is_constant) = (end - t, self.space.form.rules().all(|rule| rule.is_constant));
        let times = [t, t + RADAU_TIMES[0] * h, t + RADAU_TIMES[1] * h, end];
        let predict = |time: f64| match &self.last {
            Some((path, last)) => (0..y.len())
                .map(|order| combine(path.weights(time).into_iter().zip(last.iter().map(|own| &own[order]))))
                .collect(),
            None => y.clone(),
        };
        let predicted: [States; 4] = from_fn(|k| if k == 0 { y.clone() } else { predict(times[k]) });
        let is_outgrown = |used: &[f64]| spreads.iter().zip(used).any(|(now, used)| *now > 8.0 * used);
        self.linear.take_if(|(_, own, used)| !(SERVES[0]..SERVES[1]).contains(&(h / *own)) || is_outgrown(used));
        loop {
            let is_fresh = self.linear.is_none();
            if is_fresh {
                let rates = rates(&predicted, 2, h);
                match Linear::new(self.space, State::new(times[2], &rates), SPLITTING[0][0] / h, spreads, watch) {
                    Ok(linear) => self.linear = Some((linear, h, spreads.to_vec())),
                    Err(Failure::Singular) => return Ok(None),
                    Err(failure) => return Err(failure),
                }
            }
            let mut states = predicted.clone();
            let Some((sweeps, errors)) = self.settle(&mut states, times, allowed, watch)? else {
                if is_fresh || is_constant {
                    return Ok(None);
                }
                self.linear = None;
                continue;
            };
            let missed = self.norm(&combine([(1.0, &states[3][0]), (-1.0, &predicted[3][0])]));
            let reach =
                self.last.as_ref().map(|(path, _)| path.times.iter().map(|time| (end - time) / h).product::<f64>());

            self.linear.take_if(|_| sweeps > SLOW_SWEEPS && !is_constant && !is_fresh);
            return Ok(Some(Step { times, states, error: reach.map_or(0.0, |reach| MISSED * missed / reach), errors }));
        }
    }

    fn norm(&self, change: &Coefficients) -> f64 {
        self.linear.as_ref().map_or(f64::NAN, |own| own.0.norm(change, |field| self.orders[field] > 0))
    }

    /// Sweeps until the stages have settled. Returns how often, and the errors of the mesh at the end of the step.
    fn settle(
        &self,
        states: &mut [States; 4],
        times: [f64; 4],
        allowed: f64,
        watch: &Watch,
    ) -> Result<Option<(usize, Vec<CellError>)>, Failure> {
        let Some((linear, length, _)) = &self.linear else { return Ok(None) };
        let (h, mut first) = (times[3] - times[0], f64::INFINITY);
        for sweep in 1..=MOST_SWEEPS[usize::from(self.last.is_some())] {
            watch.spend(3.0 * self.space.cost.step, 0)?;
            let old = states.clone();
            // For each stage that is done, the change of its states.
            let (mut changes, mut size, mut highest): (Vec<States>, f64, _) = (Vec::new(), 0.0, None);
            for stage in 0..3 {
                let shift = SPLITTING[stage][stage] / length;
                let mut rates = rates(&old, stage + 1, h);
                for order in 0..old[0].len() {
                    let own = combine([(1.0, &rates[order]), (-1.0, &old[stage + 1][order])]);
                    add(&mut rates[order + 1], shift, &own);
                    changes
                        .iter()
                        .zip(SPLITTING[stage])
                        .for_each(|(earlier, weight)| add(&mut rates[order + 1], weight / length, &earlier[order]));
                }
                let step = linear.solve(&self.space.residual(State::new(times[stage + 1], &rates)));
                rates.iter_mut().zip(0..).for_each(|(rate, order)| add(rate, shift.powi(order), &step));
                highest = rates.pop();
                changes.push(
                    rates.iter().zip(&old[stage + 1]).map(|(new, old)| combine([(1.0, new), (-1.0, old)])).collect(),
                );
                size = size.hypot(self.norm(&step) / 3f64.sqrt());
                states[stage + 1] = rates;
            }
            if size < SETTLED * allowed && (sweep > 1 || self.last.is_some()) {
                // With the rates that the last sweep solved for, the residual is the mesh's alone.
                let rates: States = states[3].iter().cloned().chain(highest).collect();
                let residual = self.space.residual(State { is_sharp: true, ..State::new(times[3], &rates) });
                return Ok(Some((sweep, linear.errors(&states[3][0], &residual, None))));
            }
            first = if sweep == 1 { size } else { first };
            if !size.is_finite() || (sweep > 2 && size > first * 0.7f64.powi(sweep as i32 - 2)) {
                break;
            }
        }
        Ok(None)
    }

    /// Keeps a step to predict the next from, and gives the fields within it as one vector at each of its times.
    pub fn accept(&mut self, step: Step) -> Path {
        let fields = |states: &States| {
            let mut fields = states[0].clone();
            self.space.centre(&mut fields);
            fields.concat()
        };
        // The start of a first step may break the constraints and the conditions.
        let skipped = usize::from(self.last.is_none());
        let path =
            Path { times: step.times[skipped..].into(), values: step.states[skipped..].iter().map(fields).collect() };
        let mut states = step.states;
        if skipped == 1 {
            states[0] = (0..states[0].len())
                .map(|order| {
                    combine(path.weights(step.times[0]).into_iter().zip(states[1..].iter().map(|own| &own[order])))
                })
                .collect();
        }
        self.last = Some((Path { times: step.times.into(), values: Vec::new() }, states));
        path
    }
}

/// The fields at a stage, and the rate of each state there.
fn rates(states: &[States; 4], stage: usize, h: f64) -> States {
    let weights = RATES[stage - 1].map(|weight| weight / h);
    let start = -weights.iter().sum::<f64>();
    let rate = |order: usize| combine([start].into_iter().chain(weights).zip(states.iter().map(|own| &own[order])));
    [states[stage][0].clone()].into_iter().chain((0..states[0].len()).map(rate)).collect()
}

#[cfg(test)]
mod tests {
    use faer::{Mat, c64};

    use super::*;

    #[test]
    fn the_rates_of_a_cubic_are_exact() {
        for (weights, time) in RATES.iter().zip(RADAU_TIMES) {
            for power in 1..=3 {
                let rate: f64 = weights.iter().zip(RADAU_TIMES).map(|(weight, node)| weight * node.powi(power)).sum();
                assert!((rate - f64::from(power) * time.powi(power - 1)).abs() < 1e-13);
            }
        }
    }

    #[test]
    fn the_sweeps_contract_in_the_whole_left_half_plane() {
        use faer::prelude::Solve;
        for (radius, turn) in (-20..=30).flat_map(|k| (0..=4).map(move |turn| (1.2f64.powi(k), f64::from(turn)))) {
            let z = c64::from_polar(radius, std::f64::consts::PI * (0.5 + turn / 8.0));
            let left = Mat::from_fn(3, 3, |i, j| SPLITTING[i][j] - z * f64::from(i == j));
            let right = Mat::from_fn(3, 3, |i, j| c64::from(SPLITTING[i][j] - RATES[i][j]));
            assert!(left.partial_piv_lu().solve(right).eigenvalues().unwrap().iter().all(|value| value.norm() < 0.37));
        }
    }
}
