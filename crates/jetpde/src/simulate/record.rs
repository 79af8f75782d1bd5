//! Keeps a stepped solution as polynomial patches: consecutive steps are merged into slabs of time for as long as the tolerance allows.

use std::array::from_fn;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use jetpde_geometry::gauss;

use super::path::Path;
use super::system::System;
use crate::solution::legendre::{AXES, Factors, Frame, Point, Powers, filled, reference, terms};
use crate::solution::{Material, Polynomial};

/// The coefficients of a slab in time.
const TERMS: usize = 14;
/// So many steps are merged at once, or as many as have this number of entries.
const BATCH: (usize, usize) = (16, 1 << 22);
/// A field that barely varies is kept to the tolerance times this share of its mean.
const FLAT: f64 = 1e-7;

/// How a method lays out the fields at one time in a vector.
pub(super) trait Canvas {
    /// The mean of each field, and its mean square about that.
    fn moments(&self, vector: &[f64]) -> Vec<[f64; 2]>;

    /// Hands over the polynomials in space of each cell, for some vectors at once.
    fn paint(&mut self, vectors: &[&[f64]], take: &(dyn Fn(Tile) -> Polynomial + Sync)) -> Vec<Polynomial>;
}

/// A cell in space.
pub(super) struct Tile<'a> {
    pub frame: Frame,
    pub material: Option<Material>,
    pub terms: &'a [Powers],
    /// For each vector and each field, those of the first few terms.
    pub coefficients: Vec<Vec<Vec<f64>>>,
}

/// A vector as a polynomial over a span of time.
struct Slab {
    span: [f64; 2],
    /// A column for each Legendre polynomial.
    coefficients: Mat<f64>,
    /// How far it is from the steps that it stands for, as a share of what is allowed.
    loss: f64,
}

pub(super) struct Recorder<C> {
    canvas: C,
    /// The coordinate that is time, and the length of its range.
    time: usize,
    duration: f64,
    tolerance: f64,
    /// For each field: the time so far, the mean over it, and the integral of the square about that.
    spreads: Vec<[f64; 3]>,
    steps: Vec<Slab>,
    /// The last slab, which may yet grow.
    open: Option<Slab>,
    patches: Vec<Polynomial>,
    rule: Vec<(f64, f64)>,
    /// The polynomials at its nodes, times their weights.
    weighted: Mat<f64>,
}

/// The polynomials over a span at some times, each row times a weight.
fn table(span: [f64; 2], times: impl Iterator<Item = f64>, weights: &[f64]) -> Mat<f64> {
    let z: Vec<Point> = times.map(|t| reference(&[span; AXES], &[t; AXES])).collect();
    let factors = Factors::new(1, &z, [TERMS as u8 - 1; AXES], [0; AXES]);
    let mut table = factors.zeros(TERMS);
    factors.add_columns(&terms(1, TERMS - 1), [0; AXES], weights, 1.0, &mut table);
    table.truncate(z.len(), TERMS);
    table
}

impl<C: Canvas> Recorder<C> {
    /// The error that it adds to each field is about `tolerance` times the field's spread.
    pub fn new(canvas: C, time: usize, duration: f64, tolerance: f64) -> Recorder<C> {
        let rule = gauss(TERMS);
        let (nodes, weights): (Vec<f64>, Vec<f64>) = rule.iter().copied().unzip();
        let weighted = table([0.0, 1.0], nodes.into_iter(), &weights);
        Recorder {
            canvas,
            time,
            duration,
            tolerance,
            spreads: Vec::new(),
            steps: Vec::new(),
            open: None,
            patches: Vec::new(),
            rule,
            weighted,
        }
    }

    fn nodes(&self, [start, end]: [f64; 2]) -> impl Iterator<Item = f64> {
        self.rule.iter().map(move |(s, _)| start + s * (end - start))
    }

    /// Adds the step that follows the last.
    pub fn add(&mut self, span: [f64; 2], path: &Path) {
        let (size, count) = (path.values[0].len(), path.values.len());
        let weights: Vec<Vec<f64>> = self.nodes(span).map(|t| path.weights(t)).collect();
        let mut coefficients = Mat::zeros(size, count);
        for (degree, (index, values)) in
            (0..count).flat_map(|degree| path.values.iter().enumerate().map(move |own| (degree, own)))
        {
            let factor: f64 =
                weights.iter().enumerate().map(|(node, own)| own[index] * self.weighted[(node, degree)]).sum();
            coefficients
                .col_as_slice_mut(degree)
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += factor * value);
        }
        let (length, moments) = (span[1] - span[0], self.canvas.moments(coefficients.col_as_slice(0)));
        let slopes = self.canvas.moments(coefficients.col_as_slice(1));
        self.spreads.resize(moments.len(), [0.0; 3]);
        for (([time, mean, integral], [own, square]), [drift, more]) in self.spreads.iter_mut().zip(moments).zip(slopes)
        {
            *integral += length * (square + drift * drift + more + (own - *mean).powi(2) * *time / (*time + length));
            *time += length;
            *mean += (own - *mean) * length / *time;
        }
        self.steps.push(Slab { span, coefficients, loss: 0.0 });
        if self.steps.len() == BATCH.0 || self.steps.len() * size * count > BATCH.1 {
            let steps = std::mem::take(&mut self.steps);
            self.absorb(steps);
        }
    }

    /// The root mean square of each field about its mean. Before the end it is too small, which is safe.
    pub fn spreads(&self) -> Vec<f64> {
        self.spreads
            .iter()
            .map(|[_, mean, integral]| (integral / self.duration).sqrt().max(FLAT * mean.abs()))
            .collect()
    }

    fn allowed(&self) -> Vec<f64> {
        let spreads = self.spreads();
        // A field that is so much smaller than another is its rounding.
        let least =
            spreads.iter().map(|spread| super::refine::NEGLIGIBLE * spread).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        spreads.into_iter().map(|spread| self.tolerance * spread.max(least)).collect()
    }

    fn absorb(&mut self, mut steps: Vec<Slab>) {
        if let Some(longer) =
            self.open.as_ref().and_then(|open| self.merge(&[open].into_iter().chain(&steps).collect::<Vec<_>>()))
        {
            self.open = Some(longer);
        } else if let Some(slab) =
            if steps.len() == 1 { steps.pop() } else { self.merge(&steps.iter().collect::<Vec<_>>()) }
        {
            self.close();
            self.open = Some(slab);
        } else {
            let later = steps.split_off(steps.len() / 2);
            self.absorb(steps);
            self.absorb(later);
        }
    }

    /// The projection of some slabs on one, if it is close enough to each.
    fn merge(&self, parts: &[&Slab]) -> Option<Slab> {
        let (span, size) = ([parts[0].span[0], parts[parts.len() - 1].span[1]], parts[0].coefficients.nrows());
        // For each part, the coefficients over it of each polynomial of the whole.
        let restriction = |part: &&Slab| table(span, self.nodes(part.span), &[1.0; TERMS]).transpose() * &self.weighted;
        let (restrictions, mut coefficients): (Vec<Mat<f64>>, _) =
            (parts.iter().map(restriction).collect(), Mat::zeros(size, TERMS));
        for (Slab { span: [start, end], coefficients: own, .. }, restriction) in
            parts.iter().copied().zip(&restrictions)
        {
            let share = (end - start) / (span[1] - span[0]);
            matmul(
                coefficients.as_mut(),
                Accum::Add,
                own,
                restriction.get(.., ..own.ncols()).transpose(),
                share,
                Par::Seq,
            );
        }
        let (allowed, mut loss, mut error) = (self.allowed(), 0.0, Mat::zeros(size, TERMS));
        for (part, restriction) in parts.iter().zip(&restrictions) {
            // Over a short part, the whole has next to nothing in higher degrees than the part's own.
            let (own, mut squares) = (&part.coefficients, vec![0.0; allowed.len()]);
            let columns = TERMS.min(own.ncols() + 2);
            matmul(
                error.get_mut(.., ..columns),
                Accum::Replace,
                &coefficients,
                restriction.get(.., ..columns),
                1.0,
                Par::Seq,
            );
            for degree in 0..columns {
                let error = error.col_as_slice_mut(degree);
                (degree < own.ncols())
                    .then(|| error.iter_mut().zip(own.col_as_slice(degree)).for_each(|(error, own)| *error -= own));
                squares
                    .iter_mut()
                    .zip(self.canvas.moments(error))
                    .for_each(|(sum, [mean, square])| *sum += mean * mean + square);
            }
            loss = squares
                .iter()
                .zip(&allowed)
                .map(|(square, allowed)| (square.sqrt() / allowed).hypot(part.loss))
                .fold(loss, f64::max);
            (loss <= 1.0).then_some(())?;
        }
        Some(Slab { span, coefficients, loss })
    }

    /// Turns the open slab into patches.
    fn close(&mut self) {
        let Some(Slab { span, coefficients, .. }) = self.open.take() else { return };
        let (allowed, time) = (self.allowed(), self.time);
        let vectors: Vec<&[f64]> = (0..coefficients.ncols()).map(|degree| coefficients.col_as_slice(degree)).collect();
        self.patches.extend(self.canvas.paint(&vectors, &|tile| tile.patch(time, span, &allowed)));
    }

    pub fn finish(mut self) -> Vec<Polynomial> {
        let steps = std::mem::take(&mut self.steps);
        if !steps.is_empty() {
            self.absorb(steps);
        }
        self.close();
        self.patches
    }
}

/// The axes of space, with one more at the place of time.
fn with_time<T: Copy>(space: [T; AXES], time: usize, value: T) -> [T; AXES] {
    from_fn(|axis| if axis == time { value } else { space[axis - usize::from(axis > time)] })
}

impl Tile<'_> {
    /// Its patch over a span of time, without the smallest terms: they add up to less than each field is `allowed`.
    fn patch(&self, time: usize, span: [f64; 2], allowed: &[f64]) -> Polynomial {
        let coefficient = |degree: usize, term: usize, field: usize| {
            self.coefficients[degree][field].get(term).copied().unwrap_or(0.0)
        };
        let all =
            || (0..self.coefficients.len()).flat_map(|degree| (0..self.terms.len()).map(move |term| (degree, term)));
        let size = |(degree, term)| {
            (0..allowed.len())
                .map(|field| (coefficient(degree, term, field) / allowed[field]).powi(2))
                .fold(0.0, f64::max)
        };
        let sizes: Vec<f64> = all().map(size).collect();
        let mut least = 0.25;
        while sizes.iter().filter(|&&size| size < least).sum::<f64>() > 1.0 {
            least /= 4.0;
        }
        let kept: Vec<(usize, usize)> = all().zip(sizes).filter(|own| own.1 >= least).map(|own| own.0).collect();
        Polynomial {
            frame: with_time(self.frame, time, span),
            material: self.material,
            terms: kept.iter().map(|&(degree, term)| with_time(self.terms[term], time, degree as u8)).collect(),
            coefficients: (0..allowed.len())
                .flat_map(|field| kept.iter().map(move |&(degree, term)| coefficient(degree, term, field)))
                .collect(),
        }
    }
}

impl System<'_> {
    /// The patch of a span of time that no step has got to. Its fields are NaN.
    pub fn unreached(&self, span: [f64; 2]) -> Polynomial {
        let mut frame: Frame = filled(self.bounds.iter().copied());
        frame[self.time] = span;
        Polynomial {
            frame,
            material: None,
            terms: vec![[0; AXES]],
            coefficients: vec![f64::NAN; self.problem.fields.len()],
        }
    }
}
