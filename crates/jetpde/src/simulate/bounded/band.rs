//! LU factors of a real or complex matrix whose rows each have a band of their own.

use rustfft::num_complex::ComplexFloat;

use super::grid::LANES;

/// The diagonal is the pivot unless it is this much smaller than another entry, as exchanges widen the bands.
const THRESHOLD: f64 = 0.01;

/// The entries of a row from the column `first` on.
struct Row<T> {
    /// Its place in the matrix, and the factor that made its largest entry 1.
    origin: usize,
    scale: T,
    first: usize,
    entries: Vec<T>,
}

/// Row k holds L before column k, and U from there on.
pub(super) struct Factors<T> {
    rows: Vec<Row<T>>,
    /// Of the diagonal of U.
    inverses: Vec<T>,
    /// The products that the factorisation took, and those that a solve takes.
    pub products: [usize; 2],
}

impl<T: ComplexFloat<Real = f64> + From<f64>> Factors<T> {
    /// From the columns and entries of each row, where repeats add up. None if the matrix is singular.
    pub fn new(matrix: impl Iterator<Item = Vec<(usize, T)>>) -> Option<Factors<T>> {
        let row = |(origin, sparse): (usize, Vec<(usize, T)>)| {
            let (first, last) = (sparse.iter().map(|e| e.0).min()?, sparse.iter().map(|e| e.0).max()?);
            let mut entries = vec![T::zero(); last + 1 - first];
            sparse.iter().for_each(|&(column, entry)| entries[column - first] = entries[column - first] + entry);
            let scale: T = entries.iter().map(|entry| entry.l1_norm()).fold(0.0, f64::max).recip().into();
            entries.iter_mut().for_each(|entry| *entry = *entry * scale);
            Some(Row { origin, scale, first, entries })
        };
        let mut waiting: Vec<Row<T>> = matrix.enumerate().map(row).collect::<Option<_>>()?;
        waiting.sort_by_key(|row| std::cmp::Reverse(row.first));
        let (mut rows, mut open, mut products) = (Vec::new(), Vec::new(), 0);
        for k in 0..waiting.len() {
            open.extend(std::iter::from_fn(|| waiting.pop_if(|row| row.first == k)));
            let size = |row: &Row<T>| row.entries.get(k - row.first).map_or(0.0, |entry| entry.l1_norm());
            let merit = |row: &Row<T>| if row.origin == k { size(row) / THRESHOLD } else { size(row) };
            let best = (0..open.len()).max_by(|&a, &b| merit(&open[a]).total_cmp(&merit(&open[b])))?;
            let pivot: Row<T> = open.swap_remove(best);
            if !size(&pivot).is_normal() {
                return None;
            }
            let (inverse, upper) = (pivot.entries[k - pivot.first].recip(), &pivot.entries[k + 1 - pivot.first..]);
            for row in open.iter_mut().filter(|row| size(row) > 0.0) {
                let at = k - row.first;
                row.entries.resize(row.entries.len().max(at + 1 + upper.len()), T::zero());
                let factor = row.entries[at] * inverse;
                row.entries[at] = factor;
                row.entries[at + 1..].iter_mut().zip(upper).for_each(|(entry, &u)| *entry = *entry - factor * u);
                products += upper.len();
            }
            rows.push(pivot);
        }
        let stored = rows.iter().map(|row| row.entries.len()).sum();
        let inverses = rows.iter().enumerate().map(|(k, row)| row.entries[k - row.first].recip()).collect();
        Some(Factors { rows, inverses, products: [products, stored] })
    }

    /// For one right side, or for a multiple of [`LANES`] of them, which take turns in each row.
    pub fn solve(&self, right: &[T]) -> Vec<T> {
        if right.len() == self.rows.len() { self.solve_one(right) } else { self.solve_many(right.as_chunks().0) }
    }

    fn solve_many(&self, right: &[[T; LANES]]) -> Vec<T> {
        let (groups, mut x) = (right.len() / self.rows.len(), right.to_vec());
        for (k, row) in self.rows.iter().enumerate() {
            for group in 0..groups {
                let mut sum = right[row.origin * groups + group];
                sum.iter_mut().for_each(|value| *value = *value * row.scale);
                subtract(&mut sum, &row.entries[..k - row.first], &x, row.first * groups + group, groups);
                x[k * groups + group] = sum;
            }
        }
        for (k, row) in self.rows.iter().enumerate().rev() {
            for at in k * groups..(k + 1) * groups {
                let mut sum = x[at];
                subtract(&mut sum, &row.entries[k + 1 - row.first..], &x, at + groups, groups);
                sum.iter_mut().for_each(|value| *value = *value * self.inverses[k]);
                x[at] = sum;
            }
        }
        x.into_flattened()
    }

    fn solve_one(&self, right: &[T]) -> Vec<T> {
        let mut x: Vec<T> = Vec::with_capacity(right.len());
        for row in &self.rows {
            x.push(right[row.origin] * row.scale - dot(&row.entries, &x[row.first..]));
        }
        for (k, row) in self.rows.iter().enumerate().rev() {
            let upper = &row.entries[k - row.first..];
            x[k] = (x[k] - dot(&upper[1..], &x[k + 1..])) * self.inverses[k];
        }
        x
    }
}

/// sum -= Σ entry·x, over the x from `first` on that lie a `stride` apart.
#[inline(always)]
fn subtract<T: ComplexFloat>(sum: &mut [T; LANES], entries: &[T], x: &[[T; LANES]], first: usize, stride: usize) {
    for (k, &entry) in entries.iter().enumerate() {
        let x = &x[first + k * stride];
        for lane in 0..LANES {
            sum[lane] = sum[lane] - entry * x[lane];
        }
    }
}

/// Over the shorter of the two, in four sums that do not wait for each other.
fn dot<T: ComplexFloat>(a: &[T], b: &[T]) -> T {
    let count = a.len().min(b.len());
    let (a, b, mut sums) = (a[..count].chunks_exact(4), b[..count].chunks_exact(4), [T::zero(); 4]);
    let rest = a.remainder().iter().zip(b.remainder()).fold(T::zero(), |sum, (&a, &b)| sum + a * b);
    a.zip(b).for_each(|(a, b)| (0..4).for_each(|k| sums[k] = sums[k] + a[k] * b[k]));
    sums.into_iter().fold(rest, |sum, part| sum + part)
}
