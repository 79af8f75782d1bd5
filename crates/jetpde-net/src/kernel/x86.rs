//! AVX2 and AVX-512 registers.
//!
//! SAFETY, for every intrinsic here: these types are named only in the parent module, under the best level or a
//! workspace's, and a workspace holds only a level that the CPU runs.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, Div, Mul, Sub};

use super::vector::Vector;

macro_rules! vector {
    (
        $name:ident($register:ty) of $scalar:ty, $features:literal, $shift:ident::<$mantissa:literal>($bits:ty),
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $fmadd:ident $min:ident $max:ident
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($register);

        vector!($name: Add add $add, Sub sub $sub, Mul mul $mul, Div div $div);

        // SAFETY: a register is laid out as the array of its lanes.
        unsafe impl Vector for $name {
            type Scalar = $scalar;

            #[inline(always)]
            fn enable(kernel: impl FnOnce()) {
                #[target_feature(enable = $features)]
                fn enabled(kernel: impl FnOnce()) {
                    kernel();
                }
                unsafe { enabled(kernel) }
            }

            #[inline(always)]
            fn splat(value: $scalar) -> Self {
                Self(unsafe { $splat(value) })
            }

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                Self(unsafe { $fmadd(self.0, a.0, b.0) })
            }

            #[inline(always)]
            fn prefetch(address: *const Self) {
                unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
            }

            // Given a NaN, min and max return their second operand.
            #[inline(always)]
            fn at_most(self, limit: Self) -> Self {
                Self(unsafe { $min(limit.0, self.0) })
            }

            #[inline(always)]
            fn at_least(self, limit: Self) -> Self {
                Self(unsafe { $max(limit.0, self.0) })
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                unsafe { transmute::<$bits, Self>($shift::<$mantissa>(transmute::<Self, $bits>(self))) }
            }
        }
    };
    ($name:ident: $($trait:ident $method:ident $intrinsic:ident),*) => {$(
        impl $trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}

vector!(
    F32x8(__m256) of f32, "avx2,fma", _mm256_slli_epi32::<23>(__m256i),
    _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_fmadd_ps _mm256_min_ps _mm256_max_ps
);
vector!(
    F64x4(__m256d) of f64, "avx2,fma", _mm256_slli_epi64::<52>(__m256i),
    _mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_fmadd_pd _mm256_min_pd _mm256_max_pd
);
vector!(
    F32x16(__m512) of f32, "avx512f", _mm512_slli_epi32::<23>(__m512i),
    _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_fmadd_ps _mm512_min_ps _mm512_max_ps
);
vector!(
    F64x8(__m512d) of f64, "avx512f", _mm512_slli_epi64::<52>(__m512i),
    _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_fmadd_pd _mm512_min_pd _mm512_max_pd
);
