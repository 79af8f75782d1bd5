//! The SIMD kernels: one source, generic over a [`Vector`](vector::Vector), compiled for each level and precision.
//!
//! A kernel wraps its loops in `Vector::enable`, and all that they call is `#[inline(always)]`. A function that missed
//! inlining would be compiled without the instruction set, and be correct but many times slower.
#![allow(unsafe_code)]

mod activation;
mod dense;
mod elementary;
mod gradient;
mod pair;
mod pass;
mod tile;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use pass::{Direction, Pass};
pub use tile::Buffer;

use crate::{Lanes, Level, Workspace};
use vector::Array;

/// The entry to the kernels. It is not generic, so their machine code stays in this crate; and as other crates cannot
/// name it, it seals [`Real`](crate::Real).
pub trait Dispatch: Sized {
    /// Runs a pass at the workspace's level.
    fn run(pass: Pass<Self>, direction: Direction<Self>, work: &mut Workspace<Self>);
}

macro_rules! dispatch {
    ($real:ty, $lanes_in_128_bits:literal, $avx2:ident, $avx512:ident) => {
        impl Dispatch for $real {
            #[inline(never)]
            fn run(pass: Pass<Self>, direction: Direction<Self>, work: &mut Workspace<Self>) {
                match work.level() {
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx512 => pass.run::<x86::$avx512>(direction, work),
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx2 => pass.run::<x86::$avx2>(direction, work),
                    #[cfg(target_arch = "aarch64")]
                    Level::Neon => pass.run::<Array<Self, $lanes_in_128_bits, true>>(direction, work),
                    _ => pass.run::<Array<Self, $lanes_in_128_bits, false>>(direction, work),
                }
            }
        }
    };
}

dispatch!(f32, 4, F32x8, F32x16);
dispatch!(f64, 2, F64x4, F64x8);

/// The sines and the cosines of a batch of angles, which are accurate up to a million radians.
pub fn sin_cos(angles: &Lanes<f64>) -> [Lanes<f64>; 2] {
    match Level::best() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => elementary::sines_and_cosines::<x86::F64x8>(angles),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => elementary::sines_and_cosines::<x86::F64x4>(angles),
        _ => elementary::sines_and_cosines::<Array<f64, 2, { cfg!(target_arch = "aarch64") }>>(angles),
    }
}
