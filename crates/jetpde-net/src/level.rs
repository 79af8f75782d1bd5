//! The choice of an instruction set at run time.

/// A SIMD instruction set that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Plain Rust, which runs anywhere.
    Portable,
    /// 128-bit vectors with fused multiply-add, on AArch64.
    Neon,
    /// 256-bit vectors with fused multiply-add, on x86-64.
    Avx2,
    /// 512-bit vectors, on x86-64.
    Avx512,
}

impl Level {
    /// The levels that this CPU runs, slowest first.
    pub fn available() -> impl Iterator<Item = Level> {
        [Level::Portable, Level::Neon, Level::Avx2, Level::Avx512].into_iter().filter(|level| level.is_available())
    }

    /// The fastest level that this CPU runs.
    pub fn best() -> Level {
        Level::available().last().unwrap_or(Level::Portable)
    }

    pub(crate) fn is_available(self) -> bool {
        match self {
            Level::Portable => true,
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Level::Neon => true,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Level::Avx2.is_available() && is_x86_feature_detected!("avx512f"),
            _ => false,
        }
    }
}
