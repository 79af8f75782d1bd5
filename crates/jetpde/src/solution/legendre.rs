//! Products of Legendre polynomials, one along each axis, and their derivatives.
//!
//! The polynomials are φₖ = √(2k + 1)·Pₖ(z), whose mean square over [-1, 1] is 1. SIMD lanes run across points.

use std::array::from_fn;

use faer::Mat;
use pulp::Arch;

/// The most axes: time and three of space.
pub(crate) const AXES: usize = 4;
const LANES: usize = 8;

/// A point. Its coordinates past those in use are 0.
pub(crate) type Point = [f64; AXES];
/// A box.
pub(crate) type Frame = [[f64; 2]; AXES];
/// For each axis: the degree of a product's factor, or the order of a derivative.
pub(crate) type Powers = [u8; AXES];
type Line = [f64; LANES];

/// The points whose columns are `x`.
pub(crate) fn points(x: &[Vec<f64>]) -> Vec<Point> {
    (0..x[0].len()).map(|row| from_fn(|axis| x.get(axis).map_or(0.0, |x| x[row]))).collect()
}

/// The first few of some values, and zeros for the rest.
pub(crate) fn filled<T: Copy + Default>(values: impl IntoIterator<Item = T>) -> [T; AXES] {
    let mut values = values.into_iter();
    from_fn(|_| values.next().unwrap_or_default())
}

pub(crate) fn total(powers: Powers) -> usize {
    powers.into_iter().map(usize::from).sum()
}

/// The largest power along each axis.
pub(crate) fn highest(all: impl IntoIterator<Item = Powers>) -> Powers {
    all.into_iter().fold([0; AXES], |most, powers| from_fn(|axis| most[axis].max(powers[axis])))
}

/// How many products have at most this total degree.
pub(crate) fn count(axes: usize, degree: usize) -> usize {
    (1..=axes).fold(1, |count, k| count * (degree + k) / k)
}

/// Those products, the lowest total degree first.
pub(crate) fn terms(axes: usize, degree: usize) -> Vec<Powers> {
    let mut terms = vec![[0; AXES]];
    for axis in 0..axes {
        let raised = |term: Powers| {
            (0..=degree - total(term)).map(move |k| from_fn(|a| if a == axis { k as u8 } else { term[a] }))
        };
        terms = terms.into_iter().flat_map(raised).collect();
    }
    terms.sort_by_key(|&term| total(term));
    terms
}

/// The coordinates z, which span [-1, 1] over a frame. They are 0 where it is flat.
pub(crate) fn reference(frame: &Frame, x: &Point) -> Point {
    from_fn(|axis| match frame[axis] {
        [low, high] if low < high => ((x[axis] - low) - (high - x[axis])) / (high - low),
        _ => 0.0,
    })
}

/// A derivative by x over the same derivative by z.
pub(crate) fn stretch(frame: &Frame, order: Powers) -> f64 {
    frame
        .iter()
        .zip(order)
        .filter(|(_, n)| *n > 0)
        .map(|([low, high], n)| (2.0 / (high - low)).powi(n.into()))
        .product()
}

/// The polynomials of each axis and their derivatives by z, at some points.
#[derive(Default)]
pub(crate) struct Factors {
    axes: usize,
    points: usize,
    /// For each eight points: by axis, then by order, then by degree.
    lines: Vec<Line>,
    /// Where each axis starts among the lines of eight points, and where the last one ends.
    starts: [usize; AXES + 1],
    degrees: Powers,
}

/// Runs a kernel with the widest SIMD instructions at hand. Only a closure that is known to be `FnOnce` is compiled for them.
#[inline(always)]
fn widely(kernel: impl FnOnce()) {
    Arch::new().dispatch(kernel);
}

/// Runs a kernel for the number of axes in use.
macro_rules! dispatch {
    ($this:ident.$kernel:ident($($argument:expr),*)) => {
        widely(
            #[inline(always)]
            || match $this.axes {
                1 => $this.$kernel::<1>($($argument),*),
                2 => $this.$kernel::<2>($($argument),*),
                3 => $this.$kernel::<3>($($argument),*),
                _ => $this.$kernel::<4>($($argument),*),
            },
        )
    };
}

impl Factors {
    pub fn new(axes: usize, z: &[Point], degrees: Powers, orders: Powers) -> Factors {
        let mut factors = Factors::default();
        factors.fill(axes, z, degrees, orders);
        factors
    }

    /// Moves them to other points, in the same memory.
    pub fn fill(&mut self, axes: usize, z: &[Point], degrees: Powers, orders: Powers) {
        let mut starts = [0; AXES + 1];
        for axis in 0..AXES {
            let lines =
                if axis < axes { (usize::from(degrees[axis]) + 1) * (usize::from(orders[axis]) + 1) } else { 0 };
            starts[axis + 1] = starts[axis] + lines;
        }
        let mut lines = std::mem::take(&mut self.lines);
        lines.resize(z.len().div_ceil(LANES) * starts[AXES], [0.0; LANES]);
        *self = Factors { axes, points: z.len(), lines, starts, degrees };
        widely(
            #[inline(always)]
            || {
                for (z, lines) in z.chunks(LANES).zip(self.lines.chunks_mut(starts[AXES])) {
                    for axis in 0..axes {
                        let z = from_fn(|lane| z.get(lane).map_or(0.0, |z| z[axis]));
                        recur(&z, usize::from(degrees[axis]) + 1, &mut lines[starts[axis]..starts[axis + 1]]);
                    }
                }
            },
        );
    }

    /// `factor`·Σ coefficient·∂ᵒʳᵈᵉʳ term, at each point.
    pub fn sum(&self, terms: &[Powers], order: Powers, coefficients: &[f64], factor: f64) -> Vec<f64> {
        let mut sums = Vec::with_capacity(self.points.next_multiple_of(LANES));
        dispatch!(self.sum_in(terms, order, coefficients, factor, &mut sums));
        sums.truncate(self.points);
        sums
    }

    /// The transpose of [`Factors::sum`]: adds `factor`·Σ weight·∂ᵒʳᵈᵉʳ term over the points to the moment of each term.
    pub fn add_moments(&self, terms: &[Powers], order: Powers, weights: &[f64], factor: f64, moments: &mut [f64]) {
        dispatch!(self.add_moments_in(terms, order, weights, factor, moments));
    }

    /// A matrix of zeros with a row for each point, and more to fill the last lanes.
    pub fn zeros(&self, columns: usize) -> Mat<f64> {
        Mat::zeros(self.points.next_multiple_of(LANES), columns)
    }

    /// Adds `factor`·weight·∂ᵒʳᵈᵉʳ term to the column of each term, in a matrix of [`Factors::zeros`].
    pub fn add_columns(&self, terms: &[Powers], order: Powers, weights: &[f64], factor: f64, matrix: &mut Mat<f64>) {
        dispatch!(self.add_columns_in(terms, order, weights, factor, matrix));
    }

    /// For each eight points, the factors of one derivative along each axis.
    #[inline(always)]
    fn chunks<const N: usize>(&self, order: Powers) -> impl Iterator<Item = [&[Line]; N]> {
        self.lines.chunks(self.starts[AXES]).map(move |lines| {
            from_fn(|axis| {
                let length = usize::from(self.degrees[axis]) + 1;
                &lines[self.starts[axis]..self.starts[axis + 1]][usize::from(order[axis]) * length..][..length]
            })
        })
    }

    #[inline(always)]
    fn sum_in<const N: usize>(
        &self,
        terms: &[Powers],
        order: Powers,
        coefficients: &[f64],
        factor: f64,
        sums: &mut Vec<f64>,
    ) {
        for factors in self.chunks::<N>(order) {
            let mut sum = [0.0; LANES];
            for (term, &coefficient) in terms.iter().zip(coefficients) {
                sum = add(&sum, &product(&factors, term, [coefficient; LANES]));
            }
            sums.extend(sum.map(|sum| factor * sum));
        }
    }

    #[inline(always)]
    fn add_moments_in<const N: usize>(
        &self,
        terms: &[Powers],
        order: Powers,
        weights: &[f64],
        factor: f64,
        moments: &mut [f64],
    ) {
        let mut sums = vec![[0.0; LANES]; moments.len()];
        for (factors, weights) in self.chunks::<N>(order).zip(weights.chunks(LANES)) {
            let weights = padded(weights, factor);
            for (term, sum) in terms.iter().zip(&mut sums) {
                *sum = add(sum, &product(&factors, term, weights));
            }
        }
        for (moment, [a, b, c, d, e, f, g, h]) in moments.iter_mut().zip(sums) {
            *moment += ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
    }

    #[inline(always)]
    fn add_columns_in<const N: usize>(
        &self,
        terms: &[Powers],
        order: Powers,
        weights: &[f64],
        factor: f64,
        matrix: &mut Mat<f64>,
    ) {
        let weights = weights.chunks(LANES).map(|weights| padded(weights, factor));
        let chunks: Vec<([&[Line]; N], Line)> = self.chunks::<N>(order).zip(weights).collect();
        for (index, term) in terms.iter().enumerate().take(matrix.ncols()) {
            for (sum, (factors, weights)) in matrix.col_as_slice_mut(index).as_chunks_mut().0.iter_mut().zip(&chunks) {
                *sum = add(sum, &product(factors, term, *weights));
            }
        }
    }
}

#[inline(always)]
fn padded(values: &[f64], factor: f64) -> Line {
    from_fn(|lane| values.get(lane).map_or(0.0, |value| factor * value))
}

#[inline(always)]
fn add(a: &Line, b: &Line) -> Line {
    from_fn(|lane| a[lane] + b[lane])
}

#[inline(always)]
fn product<const N: usize>(factors: &[&[Line]; N], term: &Powers, mut product: Line) -> Line {
    for axis in 0..N {
        let factor = &factors[axis][usize::from(term[axis])];
        product = from_fn(|lane| product[lane] * factor[lane]);
    }
    product
}

/// φₖ₊₁⁽ᵐ⁾ = aₖ(zφₖ⁽ᵐ⁾ + mφₖ⁽ᵐ⁻¹⁾) - (aₖ/aₖ₋₁)φₖ₋₁⁽ᵐ⁾, with aₖ = √((2k + 1)(2k + 3))/(k + 1). Each order has `length` lines.
#[inline(always)]
fn recur(z: &Line, length: usize, lines: &mut [Line]) {
    let (orders, zero, mut earlier) = (lines.len() / length, [0.0; LANES], 1.0);
    (0..orders).for_each(|m| lines[m * length] = [f64::from(m == 0); LANES]);
    for k in 0..length - 1 {
        let a = (((2 * k + 1) * (2 * k + 3)) as f64).sqrt() / (k + 1) as f64;
        let b = a / earlier;
        for m in 0..orders {
            let now = lines[m * length + k];
            let lower = if m > 0 { lines[(m - 1) * length + k] } else { zero };
            let before = if k > 0 { lines[m * length + k - 1] } else { zero };
            lines[m * length + k + 1] =
                from_fn(|lane| a * (z[lane] * now[lane] + m as f64 * lower[lane]) - b * before[lane]);
        }
        earlier = a;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The m-th derivative of φₖ, from Pₖ(z) = Σⱼ C(k, j)·C(k + j, j)·((z - 1)/2)ʲ.
    fn scalar(k: u8, m: u8, z: f64) -> f64 {
        let choose = |n: u8, j: u8| (0..j).map(|i| f64::from(n - i) / f64::from(i + 1)).product::<f64>();
        let falling = |j: u8| (0..m).map(|i| f64::from(j - i) / 2.0).product::<f64>();
        let term = |j: u8| choose(k, j) * choose(k + j, j) * falling(j) * ((z - 1.0) / 2.0).powi((j - m).into());
        f64::from(2 * k + 1).sqrt() * (m..=k).map(term).sum::<f64>()
    }

    #[test]
    fn every_kernel_agrees_with_the_explicit_sum() {
        for axes in 1..=AXES {
            let (terms, order) = (terms(axes, 5), from_fn(|axis| if axis < axes { [2, 0, 1, 1][axis] } else { 0 }));
            assert_eq!(terms.len(), count(axes, 5));
            let z: Vec<Point> = (0..11).map(|k| from_fn(|axis| f64::sin((7 * k + 3 * axis) as f64))).collect();
            let [coefficients, weights] =
                [terms.len(), z.len()].map(|n| (0..n).map(|k| (k as f64).cos()).collect::<Vec<_>>());
            let exact = |p: usize, j: usize| (0..axes).map(|a| scalar(terms[j][a], order[a], z[p][a])).product::<f64>();
            let close = |a: f64, b: f64| assert!((a - b).abs() < 1e-10 * (1.0 + b.abs()), "{a} is not {b}");

            let factors = Factors::new(axes, &z, [5; AXES], [2; AXES]);
            let (mut moments, mut matrix) = (vec![0.0; terms.len()], factors.zeros(terms.len()));
            factors.add_moments(&terms, order, &weights, 2.0, &mut moments);
            factors.add_columns(&terms, order, &weights, 2.0, &mut matrix);
            for (p, sum) in factors.sum(&terms, order, &coefficients, 2.0).into_iter().enumerate() {
                close(sum, (0..terms.len()).map(|j| 2.0 * coefficients[j] * exact(p, j)).sum());
            }
            for (j, moment) in moments.into_iter().enumerate() {
                close(moment, (0..z.len()).map(|p| 2.0 * weights[p] * exact(p, j)).sum());
                (0..z.len()).for_each(|p| close(matrix[(p, j)], 2.0 * weights[p] * exact(p, j)));
            }
        }
    }
}
