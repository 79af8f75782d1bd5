//! The SIMD kernels of the dense algebra: the products of a strip with other strips and with vectors.

use pulp::{Arch, Simd, WithSimd};

use crate::packed::{Line, SIDE};

/// A square of a strip: a line for each of its columns.
pub type Tile = [Line; SIDE];

/// C += sign·ABᵀ, for M strips A and their tiles C, and one strip B. All have the same length.
pub fn add_product<const M: usize>(arch: Arch, c: [&mut Tile; M], a: [&[Line]; M], b: &[Line], sign: f64) {
    arch.dispatch(Product { c, a, b, sign });
}

/// Ax, for a strip A.
pub fn times(arch: Arch, a: &[Line], x: &[f64]) -> Line {
    arch.dispatch(Times { a, x: &x[..a.len()] })
}

/// y -= Aᵀx, for as many columns of a strip A as `y` has lines. Each of those stands for the sum of its entries.
pub fn subtract_transposed(arch: Arch, y: &mut [Line], a: &[Line], x: [f64; SIDE]) {
    arch.dispatch(Transposed { y, a, x });
}

/// sum += a·b, entry by entry.
#[inline(always)]
fn add<S: Simd>(simd: S, sum: &mut Line, a: &Line, b: &[f64; SIDE]) {
    let factors = S::as_simd_f64s(&a.0).0.iter().zip(S::as_simd_f64s(b).0);
    for (sum, (a, b)) in S::as_mut_simd_f64s(&mut sum.0).0.iter_mut().zip(factors) {
        *sum = simd.mul_add_e_f64s(*a, *b, *sum);
    }
}

struct Times<'a> {
    a: &'a [Line],
    x: &'a [f64],
}

impl WithSimd for Times<'_> {
    type Output = Line;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Line {
        // Several sums hide each other's latency.
        let ((fours, rest), (factors, last)) = (self.a.as_chunks::<4>(), self.x.as_chunks::<4>());
        let mut sums = [Line::default(); 4];
        for (lines, factors) in fours.iter().zip(factors) {
            for k in 0..4 {
                add(simd, &mut sums[k], &lines[k], &[factors[k]; SIDE]);
            }
        }
        let mut total = Line::default();
        for (line, &factor) in rest.iter().zip(last) {
            add(simd, &mut total, line, &[factor; SIDE]);
        }
        for sum in sums {
            add(simd, &mut total, &sum, &[1.0; SIDE]);
        }
        total
    }
}

struct Transposed<'a> {
    y: &'a mut [Line],
    a: &'a [Line],
    x: [f64; SIDE],
}

impl WithSimd for Transposed<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let factors = self.x.map(|x| -x);
        for (y, line) in self.y.iter_mut().zip(self.a) {
            add(simd, y, line, &factors);
        }
    }
}

struct Product<'a, const M: usize> {
    c: [&'a mut Tile; M],
    a: [&'a [Line]; M],
    b: &'a [Line],
    sign: f64,
}

impl<const M: usize> WithSimd for Product<'_, M> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Product { c, a, b, sign } = self;
        // As many sums as the registers hold.
        if S::F64_LANES == SIDE {
            return sweep::<S, M, SIDE, 1>(simd, c, a, b, sign);
        }
        for (c, a) in c.into_iter().zip(a) {
            match S::F64_LANES {
                4 => sweep::<S, 1, 4, 2>(simd, [c], [a], b, sign),
                2 => sweep::<S, 1, 4, 4>(simd, [c], [a], b, sign),
                _ => sweep::<S, 1, 2, SIDE>(simd, [c], [a], b, sign),
            }
        }
    }
}

/// Takes N columns of C at a time. A line is V registers.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges unroll, which keeps the sums in registers")]
fn sweep<S: Simd, const M: usize, const N: usize, const V: usize>(
    simd: S,
    c: [&mut Tile; M],
    mut a: [&[Line]; M],
    b: &[Line],
    sign: f64,
) {
    for m in 0..M {
        a[m] = &a[m][..b.len()];
    }
    for part in 0..SIDE / N {
        let mut sums = [[[simd.splat_f64s(0.0); V]; M]; N];
        for k in 0..b.len() {
            for n in 0..N {
                let factor = simd.splat_f64s(b[k].0[part * N + n]);
                for m in 0..M {
                    for v in 0..V {
                        sums[n][m][v] = simd.mul_add_e_f64s(S::as_simd_f64s(&a[m][k].0).0[v], factor, sums[n][m][v]);
                    }
                }
            }
        }
        for n in 0..N {
            for m in 0..M {
                let line = S::as_mut_simd_f64s(&mut c[m][part * N + n].0).0;
                for v in 0..V {
                    line[v] = simd.mul_add_e_f64s(simd.splat_f64s(sign), sums[n][m][v], line[v]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_plain_sum() {
        let mut archs = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        archs.extend(pulp::x86::V3::try_new().map(Arch::V3));
        let entry = |strip: usize, row: usize, k: usize| ((100 * strip + 10 * row + k * k) as f64).sin();
        for (arch, depth) in archs.into_iter().flat_map(|arch| [0, 1, 37].map(|depth| (arch, depth))) {
            let strip = |s| (0..depth).map(|k| Line(from_fn(|row| entry(s, row, k)))).collect::<Vec<_>>();
            let (a, mut c) = ([0, 1, 2].map(strip), [[Line([1.0; SIDE]); SIDE]; 3]);
            add_product(arch, c.each_mut(), a.each_ref().map(Vec::as_slice), &strip(3), -1.0);
            for (m, n, row) in (0..3 * SIDE * SIDE).map(|i| (i / (SIDE * SIDE), i / SIDE % SIDE, i % SIDE)) {
                let sum: f64 = (0..depth).map(|k| entry(m, row, k) * entry(3, n, k)).sum();
                assert!((c[m][n].0[row] - (1.0 - sum)).abs() < 1e-13, "{arch:?}");
            }
            let (x, mut y): (Vec<f64>, _) = ((0..depth + SIDE).map(|k| entry(4, 0, k)).collect(), a[1].clone());
            subtract_transposed(arch, &mut y, &a[0], from_fn(|row| x[row]));
            for (row, found) in times(arch, &a[0], &x).0.into_iter().enumerate() {
                assert!((found - (0..depth).map(|k| entry(0, row, k) * x[k]).sum::<f64>()).abs() < 1e-13, "{arch:?}");
                assert!((0..depth).all(|k| (y[k].0[row] - entry(1, row, k) + entry(0, row, k) * x[row]).abs() < 1e-15));
            }
        }
    }
}
