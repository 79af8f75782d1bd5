//! Looks for the optima of the likelihood: from the guesses, by way of the data, and from scattered starts.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use rayon::prelude::*;

use super::descent::{Descent, Solver, Way, anchor, descend};
use super::likelihood::{Likelihood, Point};
use crate::fit::assess::misfit::correlation_of;
use crate::fit::tuning::misfit::MAX_SYSTEMATIC_MISFIT;
use crate::fit::tuning::shooting::{
    PATTERN_ROWS, RIVAL_LOSS, SAME_OPTIMUM, SCATTER, SEARCH_RATIO, SEARCH_WORK, SMALL_MISFIT, SPARE_WORK, STARTS,
    WORK_GROWTH,
};
use crate::problem::Number;
use crate::random::Rng;
use crate::simulate::Nudge;

/// Starts that run at once. They know only of the optima of earlier batches, so results do not depend on the threads.
const BATCH: usize = 4;
/// The most nudges of one field, and their gain in each stage.
const MOST_NUDGES: usize = 64;
const GAINS: [f64; 2] = [1.0, 0.3];
/// A solution may take so many times the work of a good one.
const DEARER: f64 = 4.0;
/// A start is hopeless if after so many steps it has this multiple of the best misfit.
const HOPELESS: (usize, f64) = (6, 3.0);
/// Pairs of numbers are swapped if there are no more than so many.
const MOST_SWAPPED: usize = 5;

pub(super) struct Optimum {
    pub descent: Descent,
    pub loss: f64,
    /// How many starts have led to it.
    hits: usize,
}

impl Likelihood<'_> {
    /// Each kept misfit with that of the neighbour before it.
    pub fn neighbours(&self, misfits: &[Vec<f64>], pool: Option<usize>) -> Vec<(f64, f64)> {
        let series = self.data.series.iter().zip(misfits).zip(self.kept.iter());
        let pairs = series.filter(|((series, _), _)| pool.is_none_or(|pool| pool == series.pool)).flat_map(
            |((series, own), kept)| {
                (1..own.len()).filter(|&k| series.follows[k] && kept[k] && kept[k - 1]).map(|k| (own[k], own[k - 1]))
            },
        );
        pairs.collect()
    }

    /// Whether the misfit is so small, or so much like noise, that no optimum can be much better.
    pub fn is_explained(&self, point: &Point) -> bool {
        let misfits = self.misfits(point);
        let (misfit, pairs) = (self.rms(&misfits), self.neighbours(&misfits, None));
        let can_tell = pairs.len() as f64 >= 2.0 * PATTERN_ROWS + point.numbers.len() as f64;
        misfit < SMALL_MISFIT || (can_tell && misfit < MAX_SYSTEMATIC_MISFIT && correlation_of(&pairs) == 0.0)
    }

    /// Whether a point lies at an `optimum`, as far as the data can tell.
    pub fn is_at(&self, optimum: &Point, point: &Point) -> bool {
        let (mut own, (shift, share)) = (self.clone(), SAME_OPTIMUM);
        let change: Vec<f64> = point.numbers.iter().zip(&optimum.numbers).map(|(a, b)| a - b).collect();
        change.iter().zip(&optimum.numbers).all(|(change, value)| change.abs() <= share * value.abs()) || {
            own.relevel(optimum);
            own.quadratic(optimum).information.square(&change) < shift * shift
        }
    }
}

pub(super) struct Search<'s, 'a, 'b> {
    pub solver: &'s Solver<'a, 'b>,
    pub likelihood: &'s Likelihood<'s>,
    /// For each number, whether it is an initial value that the data show, and so needs no search.
    pub measured: &'s [bool],
    /// The best comes first.
    pub optima: Vec<Optimum>,
}

impl Search<'_, '_, '_> {
    pub fn add(&mut self, descent: Descent) {
        let loss = self.likelihood.profiled_loss(&descent.point);
        let is_same = |own: &&mut Optimum| {
            self.likelihood.is_at(&own.descent.point, &descent.point) && loss > own.loss - RIVAL_LOSS
        };
        match self.optima.iter_mut().find(is_same) {
            Some(optimum) => optimum.hits += 1,
            None if loss.is_finite() => self.optima.push(Optimum { descent, loss, hits: 1 }),
            None => {}
        }
        self.optima.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    }

    fn is_explained(&self) -> bool {
        self.optima.first().is_some_and(|best| self.likelihood.is_explained(&best.descent.point))
    }

    /// The share of the data's spread that the best optimum misses.
    fn misfit(&self) -> f64 {
        self.optima
            .first()
            .map_or(f64::INFINITY, |best| self.likelihood.rms(&self.likelihood.misfits(&best.descent.point)))
    }

    /// That of one solution. Where an optimum has the rough shape of the data, a better one takes about as much.
    fn most_work(&self) -> f64 {
        let best = self.optima.first().map_or(f64::INFINITY, |best| best.descent.point.work());
        if self.misfit() < MAX_SYSTEMATIC_MISFIT { DEARER * best } else { WORK_GROWTH * best + SPARE_WORK }
    }

    /// A descent from some numbers. One that is `nudged` first follows the data more and more loosely: its misfit is then that of short
    /// forecasts, which has far fewer false optima than that of a whole oscillation.
    fn from(&self, mut numbers: Vec<f64>, is_nudged: bool) -> Option<Descent> {
        let (near, mut work) = (self.optima.first().map(|best| &best.descent.point), 0.0);
        let way = Way { most_work: self.most_work(), ..Way::FAR };
        for gain in GAINS.into_iter().filter(|_| is_nudged) {
            let nudges = self.nudges(gain);
            let way = Way { nudges: &nudges, most_work: way.most_work + SPARE_WORK, ..way };
            let point = self.solver.point(numbers, near, false, way)?;
            let descent = descend(self.solver, &mut self.likelihood.clone(), point, way);
            (numbers, work) = (descent.point.numbers, work + descent.work);
        }
        let is_near = |optimum: &Optimum, point: &Point| {
            point
                .numbers
                .iter()
                .zip(&optimum.descent.point.numbers)
                .all(|(a, b)| (a - b).abs() <= SAME_OPTIMUM.1 * b.abs())
                && self.likelihood.profiled_loss(point) > optimum.loss
        };
        // Where the data are explained, a start that does not soon come near to explaining them as well is given up.
        let (steps, hopeless) =
            (AtomicUsize::new(0), if self.is_explained() { HOPELESS.1 * self.misfit() } else { f64::INFINITY });
        let is_hopeless = |point: &Point| {
            steps.fetch_add(1, Ordering::Relaxed) >= HOPELESS.0
                && self.likelihood.rms(&self.likelihood.misfits(point)) > hopeless
        };
        let is_new = |point: &Point| !is_hopeless(point) && !self.optima.iter().any(|optimum| is_near(optimum, point));
        let point = self.solver.point(numbers, near, false, way)?;
        let descent = descend(self.solver, &mut self.likelihood.clone(), point, Way { watch: &is_new, ..way });
        Some(Descent { work: descent.work + work, ..descent })
    }

    /// For each experiment, those of the fields that it measures.
    fn nudges(&self, gain: f64) -> Vec<Vec<Nudge>> {
        let Likelihood { data, kept, .. } = self.likelihood;
        let mut all = vec![Vec::new(); self.solver.shooters.len()];
        for (series, kept) in data.series.iter().zip(kept.iter()) {
            let Some(field) = series.field.filter(|_| self.solver.shooters[series.experiment].takes_nudges()) else {
                continue;
            };
            let rows = data.places(series, 0).into_iter().zip(&series.values).zip(kept).filter(|own| *own.1);
            let nudges = rows.map(|((time, &value), _)| Nudge { time, field, value, gain });
            all[series.experiment].extend(nudges.step_by(series.values.len().div_ceil(MOST_NUDGES)));
        }
        all.iter_mut().for_each(|nudges| nudges.sort_by(|a, b| a.time.total_cmp(&b.time)));
        all
    }

    /// Tries other starts than the `guesses`: a few where the best optimum explains the data, and many where it does not.
    pub fn run(&mut self, guesses: &[f64], random: &mut Rng) {
        let first = self.optima.first().map_or(0.0, |best| best.descent.work);
        let (mut count, mut work) = (0, 0.0);
        let can_nudge = self.nudges(1.0).iter().any(|nudges| !nudges.is_empty());
        if can_nudge && !self.is_explained() {
            self.from(guesses.into(), true).into_iter().for_each(|descent| self.add(descent));
        }
        let mut swaps = self.swaps();
        while count < STARTS[1] && self.solver.control.stopped().is_none() {
            let is_explained = self.is_explained();
            // The more an optimum misses, the likelier is a better one.
            let doubt = if is_explained { 0.0 } else { (self.misfit() / MAX_SYSTEMATIC_MISFIT).min(1.0).powi(2) };
            let budget = SEARCH_WORK[0] + doubt * SEARCH_WORK[1].max(SEARCH_RATIO * first);
            let is_sure = self.optima.first().is_some_and(|best| best.hits >= STARTS[0]);
            if work + first > budget || is_sure {
                break;
            }
            let start = |k: usize| {
                let best = self.optima.first().map(|best| &best.descent.point.numbers[..]);
                let centre = best.filter(|_| k % 4 == 3).unwrap_or(guesses);
                let factor = SCATTER[0] * (SCATTER[1] / SCATTER[0]).powf(k as f64 / STARTS[1] as f64);
                let numbers = swaps.pop().unwrap_or_else(|| self.scattered(centre, best, factor, random));
                (numbers, can_nudge && !is_explained && k % 2 == 1)
            };
            let starts: Vec<(Vec<f64>, bool)> = (count..count + BATCH).map(start).collect();
            let descents: Vec<_> =
                starts.into_par_iter().map(|(numbers, is_nudged)| self.from(numbers, is_nudged)).collect();
            for descent in descents {
                work += descent.as_ref().map_or(self.most_work().min(first), |descent| descent.work);
                descent.into_iter().for_each(|descent| self.add(descent));
            }
            count += BATCH;
        }
        let figures = format_args!("{count} further starts have shown {} optima", self.optima.len());
        self.solver.control.decide("end the search", figures);
    }

    /// The best numbers with each pair exchanged, as two rates often can be.
    fn swaps(&self) -> Vec<Vec<f64>> {
        let (numbers, mut swaps) = (&self.likelihood.problem.numbers, Vec::new());
        for best in self.optima.first().into_iter().filter(|_| numbers.len() <= MOST_SWAPPED) {
            for (i, j) in (0..numbers.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
                let mut own = best.descent.point.numbers.clone();
                own.swap(i, j);
                let is_inside =
                    numbers.iter().zip(&own).all(|(number, value)| (number.min..=number.max).contains(value));
                swaps.extend((is_inside && own[i] * own[j] > 0.0).then_some(own));
            }
        }
        swaps.reverse();
        swaps
    }

    /// Numbers within a `factor` of a centre. Those that each experiment has of one name move alike, and a zero starts from the `best`, or from one.
    fn scattered(&self, centre: &[f64], best: Option<&[f64]>, factor: f64, random: &mut Rng) -> Vec<f64> {
        let mut draws = std::collections::HashMap::new();
        let scatter = |(k, number): (usize, &Number)| {
            let name = number.name.split('[').next().map(str::to_owned);
            let draw: f64 = *draws.entry(name).or_insert_with(|| random.random_range(-1.0..1.0));
            let from = anchor(number);
            let distance = [centre[k], best.map_or(from, |best| best[k])]
                .into_iter()
                .map(|own| own - from)
                .find(|own| *own != 0.0);
            let value = from + distance.unwrap_or(if number.max > from { 1.0 } else { -1.0 }) * factor.powf(draw);
            match number.max - number.min {
                _ if self.measured[k] => centre[k],
                width if width.is_finite() && !(number.min..=number.max).contains(&value) => {
                    number.min + width * draw.abs()
                }
                _ => value.clamp(number.min, number.max),
            }
        };
        self.likelihood.problem.numbers.iter().enumerate().map(scatter).collect()
    }
}
