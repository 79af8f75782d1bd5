//! Small networks with Taylor jets and their adjoints, in SIMD kernels.
