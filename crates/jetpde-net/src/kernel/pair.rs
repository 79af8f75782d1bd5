//! Two registers that act as one.

use std::ops::{Add, Div, Mul, Sub};

use super::vector::Vector;

/// One number for each point of a tile. Its halves are independent, so each hides the latency of the other.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pair<V>(pub [V; 2]);

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<V: Vector> $trait for Pair<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Pair([self.0[0].$method(other.0[0]), self.0[1].$method(other.0[1])])
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

// SAFETY: two arrays of lanes side by side are one array of lanes.
unsafe impl<V: Vector> Vector for Pair<V> {
    type Scalar = V::Scalar;

    #[inline(always)]
    fn enable(kernel: impl FnOnce()) {
        V::enable(kernel);
    }

    #[inline(always)]
    fn splat(value: V::Scalar) -> Self {
        Pair([V::splat(value); 2])
    }

    #[inline(always)]
    fn mul_add(self, a: Self, b: Self) -> Self {
        Pair([self.0[0].mul_add(a.0[0], b.0[0]), self.0[1].mul_add(a.0[1], b.0[1])])
    }

    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        Pair([self.0[0].at_most(limit.0[0]), self.0[1].at_most(limit.0[1])])
    }

    #[inline(always)]
    fn at_least(self, limit: Self) -> Self {
        Pair([self.0[0].at_least(limit.0[0]), self.0[1].at_least(limit.0[1])])
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Pair([self.0[0].power_of_two(), self.0[1].power_of_two()])
    }
}
