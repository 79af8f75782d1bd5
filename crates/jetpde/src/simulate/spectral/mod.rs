//! Periodic space: Fourier derivatives, and an exponential integrator around the typical linear part of the rates.

mod canvas;
mod fine;
mod grid;
mod linear;
mod pace;
mod phi;
mod rates;
mod sampler;
mod stepper;

use super::initial::Initial;
use super::record::Recorder;
use super::refine::{CALM, Discretisation, End, Run, Watch, relative};
use super::rows::Rows;
use super::system::{System, refusal};
use crate::error::Result;
use crate::summary::short;
use canvas::Modal;
use grid::Complex;
use pace::{Pace, Ruling};
use rates::Rates;
use sampler::Sampler;
use stepper::{STAGES, STEPS, Stepper};

/// By the number of space coordinates, the points along each: the fewest, the most for a first run, and those on which
/// the initial values are inspected.
const SIDES: [[usize; 3]; 4] = [[1, 1, 1], [32, 1024, 8192], [16, 64, 256], [8, 16, 48]];

/// Rough initial values are read on so many times more points along each axis, by the number of axes.
const OVERSAMPLING: [usize; 4] = [1, 32, 4, 2];

/// The most points × states², which bounds the memory at about a gigabyte.
const MOST_ENTRIES: usize = 1 << 21;

/// The relative error that a block may add: in the first run, and at the least.
const ALLOWED: [f64; 2] = [1e-4, 1e-14];

/// The error of interpolation may be this many times more, as it does not add up from block to block.
const INTERPOLATION: f64 = 30.0;

/// A run on a small grid starts again on a finer one once its [`tail`] is above this.
const HOPELESS: f64 = 0.3;

/// The linear part is chosen afresh after this many blocks, and whenever the step changes.
const REFRESH: usize = 8;

/// The resolution of the next run, and what the last one showed.
pub(super) struct Spectral<'a> {
    system: &'a System<'a>,
    initial: &'a Initial<'a>,
    rows: &'a Rows,
    sizes: Vec<usize>,
    /// The relative error that a block may add.
    allowed: f64,
    /// For each stretch of time, a block is at most its length, halved this many times.
    depths: Vec<u32>,
    /// Along each axis, the [`tail`] at the start and its root mean square over time, added in squares.
    tails: Vec<f64>,
    /// Whether the harmonics of the initial values fall only slowly.
    is_rough: bool,
}

/// Where a learned law was filtered along one axis.
#[derive(Clone, Copy)]
struct Cut {
    /// The lowest limit.
    harmonic: usize,
    /// The largest relative size of the harmonics near the limit and above it.
    loss: f64,
}

impl<'a> Spectral<'a> {
    pub fn new(system: &'a System, initial: &'a Initial, rows: &'a Rows) -> Result<Spectral<'a>> {
        let axes = system.space.len();
        let Some(&[fewest, most, inspected]) = SIDES.get(axes) else {
            let message = format!("`simulate` takes at most 3 space coordinates, not {axes}");
            return Err(refusal(system.problem, system.experiment().equations.first(), &message));
        };
        // Two coarse grids could both miss a narrow peak, and agree.
        let mut rates = Rates::new(system, &vec![inspected; axes]);
        let y = rates.initial(initial, 1)?;
        let needed = system.intervals_for_pulses(rows.end, inspected)?;
        let size = |axis: usize| {
            let holds =
                |n: &usize| relative(&rates.grid.norms_above(&y, axis, n / 2 - 1), &rates.grid.norms(&y)) < 1e-3;
            std::iter::successors(Some(fewest), |n| Some(2 * n))
                .take_while(|&n| n < most)
                .find(holds)
                .unwrap_or(most)
                .max(smooth_size(needed[axis]))
        };
        let (sizes, tails) = ((0..axes).map(size).collect(), vec![0.0; axes]);
        let is_rough = (0..axes).any(|axis| tail(&rates, &y, &rates.grid.norms(&y), axis) > ALLOWED[1]);
        Ok(Spectral {
            system,
            initial,
            rows,
            sizes,
            allowed: ALLOWED[0],
            depths: vec![1; rows.stretches.len()],
            tails,
            is_rough,
        })
    }

    fn stage(&self) -> String {
        let sizes: Vec<_> = self.sizes.iter().map(usize::to_string).collect();
        if sizes.is_empty() { "stepping".into() } else { format!("stepping on {} points", sizes.join(" x ")) }
    }

    fn warning(&self, rates: &Rates, axis: usize, cut: Cut) -> String {
        let wavenumber = short(rates.grid.fundamentals[axis] * cut.harmonic as f64);
        format!(
            "{}, so wavenumbers above {wavenumber} along `{}` are \
             filtered out; those near that limit hold {:.0e} of the solution",
            self.system.instability(),
            self.system.name(self.system.space[axis]),
            cut.loss
        )
    }
}

/// A run in progress.
struct Course<'a> {
    rates: Rates<'a>,
    sampler: Sampler<'a>,
    recorder: Option<Recorder<Modal>>,
    time: f64,
    y: Vec<Complex>,
    /// The largest size of each state so far, and what that was after the last block of an ordinary length.
    scales: Vec<f64>,
    calm_scales: Vec<f64>,
    /// Along each axis, the sum that becomes [`Spectral::tails`].
    tails: Vec<f64>,
    cuts: Vec<Option<Cut>>,
}

impl Spectral<'_> {
    /// Steps through one stretch of time. `None` where the grid has been found hopeless, and made finer.
    fn cross(&mut self, stretch: usize, course: &mut Course, watch: &mut Watch) -> Option<End> {
        let Course { rates, sampler, recorder, time, y, scales, calm_scales, tails, cuts } = course;
        let ([start, end], duration) = (self.rows.stretches[stretch], self.rows.end - self.system.start);
        let (mut pace, block_work) = (Pace::new(self.depths[stretch]), STAGES as f64 * rates.work());
        rates.confine([start, end]);
        loop {
            rates.linearise(*time, y, duration);
            note_cuts(rates, y, scales, cuts);
            rates.filter(y);
            let (depth, length) = (pace.depth, (end - start) * pace.length());
            let stepper = Stepper::new(rates, length / STEPS as f64);
            // The φ functions take about as many products of operators as a block takes of operators and states.
            let mut work = 0.5 * self.system.states.len() as f64 * block_work;
            for _ in 0..REFRESH {
                let mut block = stepper.block(rates, *time, y);
                let norms = rates.grid.norms(&block.nodes[STEPS]);
                let sizes: Vec<f64> = scales.iter().zip(norms).map(|(scale, norm)| scale.max(norm)).collect();
                let step_error = relative(&block.step_errors, &sizes) / self.allowed;
                let interpolation_error =
                    relative(&block.interpolation_errors, &sizes) / (INTERPOLATION * self.allowed);
                // An overflowing size would make any error look small.
                let overflow = if sizes.iter().all(|size| size.is_finite()) { 0.0 } else { f64::INFINITY };
                match pace.rule(step_error + overflow, interpolation_error) {
                    Ruling::GiveUp => return Some(End::of_failure(calm_scales, scales)),
                    Ruling::Retry => {}
                    Ruling::Accept => {
                        *time = if pace.done() < 1.0 { start + (end - start) * pace.done() } else { end };
                        work += sampler.sample(&block, *time);
                        recorder
                            .iter_mut()
                            .for_each(|own| own.add([block.start, *time], &Modal::path(self.system, &block)));
                        *y = block.nodes.swap_remove(STEPS);
                        *scales = sizes;
                        if length > CALM * (end - start) {
                            calm_scales.clone_from(scales);
                        }
                        for (axis, sum) in tails.iter_mut().enumerate() {
                            let tail = tail(rates, y, scales, axis);
                            *sum += length / duration * tail.powi(2);
                            // On too coarse a grid an instability finds no short waves to drain it, and may spend all the work.
                            if tail > HOPELESS && self.sizes[axis] < SIDES[self.sizes.len()][1] {
                                self.sizes[axis] *= 2;
                                return None;
                            }
                        }
                    }
                }
                match watch.spend(STEPS, std::mem::take(&mut work) + block_work) {
                    _ if *time == self.rows.end => {}
                    Some(stop) => return Some(End::Stopped(stop)),
                    None => {}
                }
                if pace.done() == 1.0 {
                    self.depths[stretch] = pace.shallowest;
                    return Some(End::Complete);
                } else if pace.depth != depth {
                    break;
                }
            }
        }
    }
}

impl Discretisation for Spectral<'_> {
    fn run(&mut self, watch: &mut Watch) -> Result<Run> {
        watch.stage(self.stage());
        let mut rates = Rates::new(self.system, &self.sizes);
        let y = rates.initial(self.initial, if self.is_rough { OVERSAMPLING[self.sizes.len()] } else { 1 })?;
        let scales = rates.grid.norms(&y);
        let (time, duration) = (self.system.time, self.rows.end - self.system.start);
        let mut course = Course {
            recorder: watch
                .compression
                .map(|own| Recorder::new(Modal::new(self.system, &rates.grid), time, duration, own)),
            sampler: Sampler::new(self.system, self.rows, &rates.grid),
            // Diffusion soon hides a jump in the initial values, but not the error of sampling it, so they count in full.
            tails: (0..self.sizes.len()).map(|axis| tail(&rates, &y, &scales, axis).powi(2)).collect(),
            cuts: vec![None; self.sizes.len()],
            time: self.system.start,
            calm_scales: scales.clone(),
            rates,
            y,
            scales,
        };
        let mut end = End::Complete;
        for stretch in 0..self.rows.stretches.len() {
            let Some(own) = self.cross(stretch, &mut course, watch) else { return self.run(watch) };
            end = own;
            if end != End::Complete {
                break;
            }
        }

        let Course { mut rates, sampler, recorder, time: reached, y, tails, cuts, .. } = course;
        if end == End::Complete {
            rates.linearise(reached, &y, reached - self.system.start);
        }
        // A coarse grid may be the cause of a blow-up.
        self.tails = tails.iter().map(|tail| if end == End::Complete { f64::sqrt(*tail) } else { 1.0 }).collect();
        let warnings =
            cuts.iter().enumerate().filter_map(|(axis, cut)| Some(self.warning(&rates, axis, (*cut)?))).collect();
        let floor = cuts.iter().flatten().map(|cut| cut.loss).fold(0.0, f64::max);
        let patches = recorder.map_or(Vec::new(), Recorder::finish);
        Ok(Run { fields: sampler.fields, patches, end, reached, ranges: rates.ranges, floor, warnings })
    }

    fn refine(&mut self) -> Option<f64> {
        // A 32nd of the error halves the steps. While the grid's error is far larger, that would only chase its noise.
        let tail = self.tails.iter().copied().fold(0.0, f64::max);
        self.allowed = (1e-3 * tail).clamp(self.allowed / 32.0, self.allowed / 2.0).max(ALLOWED[1]);
        self.depths.iter_mut().for_each(|depth| *depth += 1);
        let before: usize = self.sizes.iter().product();
        for (size, &tail) in self.sizes.iter_mut().zip(&self.tails) {
            // A grid that is fine enough still changes, so that its points are new.
            *size = smooth_size(if tail > 100.0 * self.allowed { 2 * *size } else { *size + 1 });
        }
        let after: usize = self.sizes.iter().product();
        let fits = self.sizes.is_empty() || after * self.system.states.len().pow(2) <= MOST_ENTRIES;
        fits.then_some(2.0 * after as f64 / before as f64)
    }
}

/// The relative size of the top quarter of the harmonics along an axis.
fn tail(rates: &Rates, y: &[Complex], scales: &[f64], axis: usize) -> f64 {
    relative(&rates.grid.norms_above(y, axis, 3 * rates.grid.top(axis) / 4), scales)
}

/// Records the axes along which the rates keep fewer harmonics than the grid has, before y loses the rest.
fn note_cuts(rates: &Rates, y: &[Complex], scales: &[f64], cuts: &mut [Option<Cut>]) {
    for (axis, (cut, &harmonic)) in cuts.iter_mut().zip(&rates.limits).enumerate() {
        if harmonic < rates.grid.top(axis) {
            let loss = relative(&rates.grid.norms_above(y, axis, 7 * harmonic / 8), scales);
            let before = cut.unwrap_or(Cut { harmonic, loss });
            *cut = Some(Cut { harmonic: harmonic.min(before.harmonic), loss: loss.max(before.loss) });
        }
    }
}

fn periods(system: &System) -> Vec<f64> {
    system.space.iter().map(|&axis| system.bounds[axis][1] - system.bounds[axis][0]).collect()
}

/// The first size from `least` on that transforms quickly: 4, 5, 6 or 7 times a power of two.
fn smooth_size(least: usize) -> usize {
    least.next_multiple_of((least.next_power_of_two() / 8).max(2))
}
