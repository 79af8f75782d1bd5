//! The fit, linearised at its result: how far the fields move when the residuals do.

use jetpde_optim::{Factor, LeastSquares};
use rand::RngExt;

use crate::fit::rows::system::System;
use crate::fit::rows::term::{Term, Zone};
use crate::fit::task::Task;
use crate::fit::tuning::verdict::MAX_DATA_AMPLIFICATION;
use crate::fit::tuning::window::MAX_UNIQUE_AMPLIFICATION;
use crate::random::Rng;
use crate::statistics::{mean, rms};

/// The damping of the weights, relative to the mean of the diagonal of JᵀJ: as little as rounding allows.
const DAMPING: f64 = 1e-12;
/// The most weights of a patch that are linearised: the cost is their cube.
pub(crate) const LARGEST: usize = 3000;
/// The random draws that stand for a trace, unless it is over no more than so many rows.
const DRAWS: usize = 6;
const EXACT_ROWS: usize = 16;

pub(crate) struct Linearised<'a> {
    task: &'a Task,
    pub system: System<'a>,
    pub theta: Vec<f64>,
    /// The diagonal of JᵀJ.
    pub diagonal: Vec<f64>,
    /// Jᵀr.
    gradient: Vec<f64>,
    /// Of M = JᵀJ + λ.
    pub factor: Factor,
    /// The fields at the probes, each divided by its size.
    fields: Vec<Term>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// J·v by central differences.
fn push_forward(system: &System, theta: &[f64], v: &[f64]) -> Vec<f64> {
    let h = 1e-4 / v.iter().fold(f64::MIN_POSITIVE, |largest, v| v.abs().max(largest));
    let along = |h: f64| system.residuals(&theta.iter().zip(v).map(|(t, v)| t + h * v).collect::<Vec<_>>());
    along(h).into_iter().zip(along(-h)).map(|(ahead, behind)| (ahead - behind) / (2.0 * h)).collect()
}

impl<'a> Linearised<'a> {
    /// `None` where the Jacobian is not finite, or too large.
    pub fn new(task: &'a Task) -> Option<Linearised<'a>> {
        if !task.holds_fields() && task.patches().iter().any(|patch| patch.weights.len() > LARGEST) {
            return None;
        }
        let system = task.system();
        let theta = system.theta();
        let normal = system.linearise(&theta);
        let diagonal = normal.diagonal();
        let usual = mean(diagonal[..system.first_shared()].iter().copied());
        let factor = [1.0, 1e2, 1e4, 1e6].into_iter().find_map(|more| {
            let own = |(index, d): (usize, &f64)| {
                if index < system.first_shared() { DAMPING * usual + 1e-15 * d } else { 1e-15 * d + 1e-200 }
            };
            normal.factor(&diagonal.iter().enumerate().map(|entry| more * own(entry)).collect::<Vec<_>>())
        })?;
        let fields = (0..task.free())
            .map(|patch| {
                let mut term = Term::new(
                    &task.rules()[task.patches()[patch].experiment].values,
                    task.solution(),
                    patch,
                    Zone::Cells(Vec::new()),
                );
                term.place(task.solution(), task.probes(patch));
                let count = term.points.len();
                let weight = |size: &f64| vec![1.0 / size / ((count * task.free()) as f64).sqrt(); count];
                term.weights = task.patches()[patch].sizes.iter().map(weight).collect();
                term
            })
            .collect();
        Some(Linearised { task, system, theta, diagonal, gradient: normal.gradient, factor, fields })
    }

    /// Eliminates the fields. The loss is then `least + ‖Rδ + z‖²` for a change δ of the shared entries; this returns `least`, the
    /// columns of R, and z.
    pub fn reduce(&self) -> (f64, Vec<Vec<f64>>, Vec<f64>) {
        let (residuals, mut z) = (self.system.residuals(&self.theta), self.factor.solve_lower(&self.gradient));
        let loss = dot(&residuals, &residuals);
        // Rounding may promise more than there is to gain.
        ((loss - dot(&z, &z)).max(1e-6 * loss), self.factor.last_block(), z.split_off(self.system.first_shared()))
    }

    /// A column of M⁻¹, within the shared entries.
    pub fn inverse(&self, entry: usize) -> Vec<f64> {
        let mut unit = vec![0.0; self.theta.len()];
        unit[self.system.first_shared() + entry] = 1.0;
        self.factor.solve(&unit).split_off(self.system.first_shared())
    }

    /// Φ, whose rows are the scaled fields.
    fn probe(&self) -> System<'_> {
        self.task.system_of(&self.fields, self.task.free(), &[])
    }

    /// The largest change of the fields for a unit change of the residuals, sup ‖Φδ‖/‖Jδ‖, by power iteration. It is huge
    /// where no row constrains some change of the fields.
    pub fn amplification(&self, random: &mut Rng) -> f64 {
        let (probe, weights) = (self.probe(), &self.theta[..self.system.first_shared()]);
        let mut change: Vec<f64> = probe.residuals(weights).iter().map(|_| random.random_range(-1.0..1.0)).collect();
        let mut amplification = 0.0;
        for _ in 0..4 {
            let mut pull = probe.pullback(weights, &change);
            pull.resize(self.theta.len(), 0.0);
            let delta = self.factor.solve(&pull);
            change = push_forward(&probe, weights, &delta[..weights.len()]);
            let norm = dot(&change, &change).sqrt();
            amplification = norm / dot(&delta, &pull).sqrt();
            change.iter_mut().for_each(|c| *c /= norm);
        }
        amplification * (self.task.free() as f64).sqrt() * self.task.penalty()
    }

    /// Whether the statements and the data fix the fields. With data, a change may be larger, as few rows may be all that see it.
    pub fn is_unique(&self, random: &mut Rng) -> bool {
        let has_data = self.task.terms().iter().any(Term::is_data);
        let limit = if has_data { MAX_DATA_AMPLIFICATION * self.task.penalty() } else { MAX_UNIQUE_AMPLIFICATION };
        // A field that nothing moves has no amplification at all.
        let amplification = self.amplification(random);
        amplification <= limit || amplification.is_nan()
    }

    /// The step that these residuals would cause, and Jᵀ times them.
    fn step_for(&self, residuals: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let pull = self.system.pullback(&self.theta, residuals);
        (self.factor.solve(&pull), pull)
    }

    /// For noise of size 1 on each weighted row of data: the root mean square change of the scaled fields, and the degrees of
    /// freedom that follow the noise. Both are traces, which are exact for few rows, and else averages over random signs (Hutchinson).
    pub fn response_to_noise(&self, random: &mut Rng) -> (f64, f64) {
        let (probe, weights, measured) =
            (self.probe(), &self.theta[..self.system.first_shared()], self.system.data_rows());
        let rows: Vec<usize> = (0..measured.len()).filter(|&row| measured[row]).collect();
        let alone = |&row: &usize| {
            (0..measured.len()).map(|other| f64::from(other == row) * (rows.len() as f64).sqrt()).collect()
        };
        let noises: Vec<Vec<f64>> = match rows.len() <= EXACT_ROWS {
            true => rows.iter().map(alone).collect(),
            false => (0..DRAWS).map(|_| signs(&measured, random)).collect(),
        };
        let respond = |noise: &Vec<f64>| {
            let (delta, pull) = self.step_for(noise);
            let change = push_forward(&probe, weights, &delta[..weights.len()]);
            (dot(&change, &change).sqrt(), dot(&pull, &delta))
        };
        let (changes, freedoms): (Vec<f64>, Vec<f64>) = noises.iter().map(respond).unzip();
        (rms(changes), mean(freedoms))
    }

    /// So many changes of [`Solution::weights`](crate::solution::Solution::weights) that are about as likely as noise of this `level` on the
    /// rows of data and on the priors.
    pub fn draws(&self, count: usize, level: f64, random: &mut Rng) -> Vec<Vec<f64>> {
        let uncertain: Vec<bool> = self.system.statement_rows().into_iter().map(|is_statement| !is_statement).collect();
        let centre = self.system.solution_at(&vec![0.0; self.theta.len()]).weights();
        let draw = |_| {
            let (delta, _) = self.step_for(&signs(&uncertain, random));
            self.system
                .solution_at(&delta)
                .weights()
                .iter()
                .zip(&centre)
                .map(|(moved, centre)| level * (moved - centre))
                .collect()
        };
        (0..count).map(draw).collect()
    }
}

/// ±1 where a row is marked, and else 0.
fn signs(marks: &[bool], random: &mut Rng) -> Vec<f64> {
    marks.iter().map(|&mark| f64::from(mark) * if random.random() { 1.0 } else { -1.0 }).collect()
}
