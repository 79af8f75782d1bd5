//! What the kernels ask of a SIMD register, and a register in plain Rust.

use std::ops::{Add, Div, Mul, Sub};

use crate::Real;

/// The facts about a floating-point format that the elementary functions need.
pub trait Float: Real {
    /// Adding this rounds a number to an integer n, and leaves n + the exponent's bias in the low bits.
    const ROUNDER: f64;
    /// ln 2 as a sum whose parts, but for the last, are short enough to multiply by an exponent exactly.
    const LN_2: &[f64];
    /// π/2 likewise, for multiples up to 2¹⁶ in `f32` and 2²⁰ in `f64`.
    const HALF_PI: &[f64];
    /// exp and its reciprocal are normal numbers up to here.
    const EXP_LIMIT: f64;
    /// The degree of the Taylor polynomial that gives exp to rounding error on |r| ≤ (ln 2)/2.
    const EXP_DEGREE: usize;
    /// The same for sin and cos on |r| ≤ π/4.
    const SIN_COS_DEGREE: usize;

    /// self · a + b, rounded once.
    fn fused(self, a: Self, b: Self) -> Self;
    /// 2ⁿ, where self = n + `ROUNDER`.
    fn power_of_two(self) -> Self;
}

impl Float for f32 {
    const ROUNDER: f64 = ((3 << 22) + 127) as f64;
    const LN_2: &[f64] = &[0.693145751953125, 1.428606765330187e-06];
    const HALF_PI: &[f64] =
        &[1.5703125, 0.000484466552734375, -6.407499313354492e-07, 9.89530235528946e-10, 2.5633440682570896e-12];
    const EXP_LIMIT: f64 = 86.0;
    const EXP_DEGREE: usize = 7;
    const SIN_COS_DEGREE: usize = 9;

    #[inline(always)]
    fn fused(self, a: f32, b: f32) -> f32 {
        self.mul_add(a, b)
    }

    #[inline(always)]
    fn power_of_two(self) -> f32 {
        f32::from_bits(self.to_bits() << 23)
    }
}

impl Float for f64 {
    const ROUNDER: f64 = ((3u64 << 51) + 1023) as f64;
    const LN_2: &[f64] = &[0.6931471806019545, -4.2009150726810846e-11];
    const HALF_PI: &[f64] = &[1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];
    const EXP_LIMIT: f64 = 707.0;
    const EXP_DEGREE: usize = 13;
    const SIN_COS_DEGREE: usize = 16;

    #[inline(always)]
    fn fused(self, a: f64, b: f64) -> f64 {
        self.mul_add(a, b)
    }

    #[inline(always)]
    fn power_of_two(self) -> f64 {
        f64::from_bits(self.to_bits() << 52)
    }
}

/// A SIMD register.
///
/// # Safety
/// The type is laid out as `[Scalar; LANES]`, and aligned to at most 64 bytes.
pub unsafe trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Scalar: Float;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Scalar>();

    /// Runs a kernel, which must be `#[inline(always)]`, in a function compiled for this vector's instruction set.
    fn enable(kernel: impl FnOnce());
    fn splat(value: Self::Scalar) -> Self;
    /// self · a + b, rounded once if the hardware can.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The lesser of the two. NaN in `self` stays NaN.
    fn at_most(self, limit: Self) -> Self;
    /// The greater of the two. NaN in `self` stays NaN.
    fn at_least(self, limit: Self) -> Self;
    /// See [`Float::power_of_two`].
    fn power_of_two(self) -> Self;

    /// Hints that an address, which need not be valid, will soon be read.
    #[inline(always)]
    fn prefetch(_address: *const Self) {}

    #[inline(always)]
    fn constant(value: f64) -> Self {
        Self::splat(Self::Scalar::from_f64(value))
    }

    /// The first `LANES` numbers of a slice.
    #[inline(always)]
    fn load(from: &[Self::Scalar]) -> Self {
        // SAFETY: the slice has the size and the layout of `Self`.
        unsafe { from[..Self::LANES].as_ptr().cast::<Self>().read_unaligned() }
    }

    /// Overwrites the first `LANES` numbers of a slice.
    #[inline(always)]
    fn store(self, to: &mut [Self::Scalar]) {
        // SAFETY: the slice has the size and the layout of `Self`.
        unsafe { to[..Self::LANES].as_mut_ptr().cast::<Self>().write_unaligned(self) }
    }

    #[inline(always)]
    fn lanes(&mut self) -> &mut [Self::Scalar] {
        // SAFETY: `Self` is laid out as this slice.
        unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(self).cast(), Self::LANES) }
    }

    /// The sum of the lanes, added pairwise.
    #[inline(always)]
    fn sum(mut self) -> Self::Scalar {
        let lanes = self.lanes();
        for step in (0..Self::LANES.ilog2()).rev() {
            for lane in 0..1 << step {
                let other = lanes[lane + (1 << step)];
                lanes[lane] += other;
            }
        }
        lanes[0]
    }
}

/// A register in plain Rust, which the compiler maps to the target's baseline SIMD: NEON, SSE2 or none.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Array<T, const N: usize, const FUSED: bool>([T; N]);

impl<T: Float, const N: usize, const FUSED: bool> Array<T, N, FUSED> {
    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        Self(std::array::from_fn(lane))
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<T: Float, const N: usize, const FUSED: bool> $trait for Array<T, N, FUSED> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|i| self.0[i].$method(other.0[i]))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

// SAFETY: it wraps an array, and `enable` asserts that the alignment adds no padding.
unsafe impl<T: Float, const N: usize, const FUSED: bool> Vector for Array<T, N, FUSED> {
    type Scalar = T;

    #[inline(never)]
    fn enable(kernel: impl FnOnce()) {
        const { assert!(Self::LANES == N) };
        kernel();
    }

    #[inline(always)]
    fn splat(value: T) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    fn mul_add(self, a: Self, b: Self) -> Self {
        if FUSED { Self::from_fn(|i| self.0[i].fused(a.0[i], b.0[i])) } else { self * a + b }
    }

    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        Self::from_fn(|i| if limit.0[i] < self.0[i] { limit.0[i] } else { self.0[i] })
    }

    #[inline(always)]
    fn at_least(self, limit: Self) -> Self {
        Self::from_fn(|i| if limit.0[i] > self.0[i] { limit.0[i] } else { self.0[i] })
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self::from_fn(|i| self.0[i].power_of_two())
    }
}
