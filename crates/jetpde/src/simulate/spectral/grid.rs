//! A periodic grid, and the Fourier series of real functions on it.

use std::f64::consts::TAU;
use std::sync::Arc;

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

use crate::simulate::rows::product;

pub(super) type Complex = rustfft::num_complex::Complex64;

/// Values and coefficients are stored with the last axis fastest, and along it only the harmonics from 0 up.
/// With no axes there is one point and one mode, which makes a system of ODEs.
pub(super) struct Grid {
    /// The points along each axis, an even number.
    pub sizes: Vec<usize>,
    /// For each axis and mode, the number of waves in a period.
    pub harmonics: Vec<Vec<isize>>,
    /// For each axis, the wavenumber of the first harmonic.
    pub fundamentals: Vec<f64>,
    /// How often each mode counts in Parseval's sum: twice where its conjugate is not stored.
    counts: Vec<f64>,
    last: Option<Real>,
    /// For each of the other axes, forward and inverse.
    others: Vec<[Arc<dyn Fft<f64>>; 2]>,
    lines: Vec<Complex>,
    scratch: Vec<Complex>,
}

type Real = (Arc<dyn RealToComplex<f64>>, Arc<dyn ComplexToReal<f64>>);

impl Grid {
    pub fn new(sizes: &[usize], periods: &[f64]) -> Grid {
        let ticks = |(axis, &n): (usize, &usize)| {
            let (n, stored) = (n as isize, if axis + 1 == sizes.len() { n / 2 + 1 } else { n });
            (0..stored as isize).map(|j| if j > n / 2 { j - n } else { j }).collect()
        };
        let harmonics = product(&sizes.iter().enumerate().map(ticks).collect::<Vec<_>>());
        let counts = harmonics.last().map_or(vec![1.0], |last| last.iter().map(|&j| 1.0 + f64::from(j > 0)).collect());
        let (mut real, mut complex) = (RealFftPlanner::new(), FftPlanner::new());
        let last = sizes.last().map(|&n| (real.plan_fft_forward(n), real.plan_fft_inverse(n)));
        let others = sizes[..sizes.len().saturating_sub(1)].iter();
        let others: Vec<_> = others.map(|&n| [complex.plan_fft_forward(n), complex.plan_fft_inverse(n)]).collect();
        let needs = last.iter().flat_map(|(forward, inverse)| [forward.get_scratch_len(), inverse.get_scratch_len()]);
        let need = needs.chain(others.iter().flatten().map(|fft| fft.get_inplace_scratch_len())).max();
        let (lines, scratch) = (vec![Complex::ZERO; counts.len()], vec![Complex::ZERO; need.unwrap_or(0)]);
        let fundamentals = periods.iter().map(|period| TAU / period).collect();
        Grid { sizes: sizes.to_vec(), harmonics, fundamentals, counts, last, others, lines, scratch }
    }

    pub fn points(&self) -> usize {
        self.sizes.iter().product()
    }

    pub fn modes(&self) -> usize {
        self.counts.len()
    }

    /// The highest harmonic in use along an axis. The one above it has no sine, and so no derivative.
    pub fn top(&self, axis: usize) -> usize {
        self.sizes[axis] / 2 - 1
    }

    /// Where each mode of a coarser grid is stored in this one.
    pub fn places_of(&self, coarse: &Grid) -> Vec<usize> {
        let mut places = vec![0; coarse.modes()];
        for (axis, (harmonics, &n)) in coarse.harmonics.iter().zip(&self.sizes).enumerate() {
            let stored = if axis + 1 == self.sizes.len() { n / 2 + 1 } else { n };
            places
                .iter_mut()
                .zip(harmonics)
                .for_each(|(place, j)| *place = *place * stored + j.rem_euclid(n as isize) as usize);
        }
        places
    }

    /// What a derivative multiplies each mode by: Π (ik)^order.
    pub fn symbol(&self, order: &[u8]) -> Vec<Complex> {
        let ik = |axis: usize, mode: usize| Complex::I * self.fundamentals[axis] * self.harmonics[axis][mode] as f64;
        let symbol = |mode| order.iter().enumerate().map(|(axis, &n)| ik(axis, mode).powu(n.into())).product();
        (0..self.modes()).map(symbol).collect()
    }

    /// The root mean square of each of several series.
    pub fn norms(&self, series: &[Complex]) -> Vec<f64> {
        self.norms_where(series, |_| true)
    }

    /// The same, of the harmonics above `limit` along an axis.
    pub fn norms_above(&self, series: &[Complex], axis: usize, limit: usize) -> Vec<f64> {
        self.norms_where(series, |mode| self.harmonics[axis][mode].unsigned_abs() > limit)
    }

    fn norms_where(&self, series: &[Complex], counted: impl Fn(usize) -> bool) -> Vec<f64> {
        let power =
            |c: &[Complex]| (0..c.len()).filter(|&m| counted(m)).map(|m| self.counts[m] * c[m].norm_sqr()).sum();
        series.chunks(self.modes()).map(power).map(f64::sqrt).collect()
    }

    /// The coefficients of `values`, times the number of points. It overwrites `values`.
    pub fn analyse(&mut self, values: &mut [f64], series: &mut [Complex]) {
        let Some((forward, _)) = &self.last else { return series[0] = values[0].into() };
        for (values, series) in values.chunks_mut(forward.len()).zip(series.chunks_mut(forward.complex_len())) {
            forward.process_with_scratch(values, series, &mut self.scratch).expect("the lengths are the plan's");
        }
        self.transform_others(series, 0);
    }

    /// The values of `series`, which it overwrites.
    pub fn synthesise(&mut self, series: &mut [Complex], values: &mut [f64]) {
        self.transform_others(series, 1);
        let Some((_, inverse)) = &self.last else { return values[0] = series[0].re };
        for (values, series) in values.chunks_mut(inverse.len()).zip(series.chunks_mut(inverse.complex_len())) {
            // These are real but for rounding, and the transform insists on it.
            (series[0].im, series[values.len() / 2].im) = (0.0, 0.0);
            inverse.process_with_scratch(series, values, &mut self.scratch).expect("the lengths are the plan's");
        }
    }

    fn transform_others(&mut self, series: &mut [Complex], direction: usize) {
        let mut stride = series.len();
        for (plans, &n) in self.others.iter().zip(&self.sizes) {
            stride /= n;
            let lines = &mut self.lines[..n * stride];
            for slab in series.chunks_mut(n * stride) {
                transpose(slab, lines, stride);
                plans[direction].process_with_scratch(lines, &mut self.scratch);
                transpose(lines, slab, n);
            }
        }
    }
}

/// Transposes a matrix whose rows have `width` entries.
fn transpose(from: &[Complex], to: &mut [Complex], width: usize) {
    let height = from.len() / width;
    faer::MatMut::from_column_major_slice_mut(to, height, width)
        .copy_from(faer::MatRef::from_row_major_slice(from, height, width));
}
