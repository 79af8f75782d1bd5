//! Dense products and factors, cut into fixed tiles. One task owns each tile of the result, so the bits do not depend on
//! the number of threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use rayon::join;

/// Halving stops at this side. Smaller tiles spend their time packing operands.
const TILE: usize = 320;

/// A cut near the middle, on a multiple of the product kernel's height.
fn half(size: usize) -> usize {
    (size / 2).next_multiple_of(16)
}

/// C += α·ABᵀ.
pub fn product(c: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>, alpha: f64) {
    if c.nrows().max(c.ncols()) <= TILE {
        matmul(c, Accum::Add, a, b.transpose(), alpha, Par::Seq);
    } else if c.nrows() >= c.ncols() {
        let cut = half(c.nrows());
        let ((c0, c1), (a0, a1)) = (c.split_at_row_mut(cut), a.split_at_row(cut));
        join(|| product(c0, a0, b, alpha), || product(c1, a1, b, alpha));
    } else {
        let cut = half(c.ncols());
        let ((c0, c1), (b0, b1)) = (c.split_at_col_mut(cut), b.split_at_row(cut));
        join(|| product(c0, a, b0, alpha), || product(c1, a, b1, alpha));
    }
}

/// The lower triangle of C += α·AAᵀ.
pub fn square(c: MatMut<f64>, a: MatRef<f64>, alpha: f64) {
    if c.nrows() <= TILE * 2 / 3 {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        return triangular::matmul(c, lower, Accum::Add, a, full, a.transpose(), full, alpha, Par::Seq);
    }
    let cut = half(c.nrows());
    let ((c00, _, c10, c11), (a0, a1)) = (c.split_at_mut(cut, cut), a.split_at_row(cut));
    join(|| product(c10, a1, a0, alpha), || join(|| square(c00, a0, alpha), || square(c11, a1, alpha)));
}

/// B ← B·L⁻ᵀ.
pub fn divide(b: MatMut<f64>, l: MatRef<f64>) {
    if b.nrows() <= TILE * 2 / 3 {
        return solve_lower_triangular_in_place(l, b.transpose_mut(), Par::Seq);
    }
    let cut = half(b.nrows());
    let (b0, b1) = b.split_at_row_mut(cut);
    join(|| divide(b0, l), || divide(b1, l));
}

/// Replaces the lower triangle of A by L, where A = LLᵀ. False where A is not positive definite.
pub fn cholesky(a: MatMut<f64>) -> bool {
    if a.nrows() <= TILE {
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(a.nrows(), Par::Seq, Default::default()));
        return cholesky_in_place(a, Default::default(), Par::Seq, MemStack::new(&mut scratch), Default::default())
            .is_ok();
    }
    let cut = half(a.nrows());
    let (mut a00, _, mut a10, mut a11) = a.split_at_mut(cut, cut);
    cholesky(a00.rb_mut()) && {
        divide(a10.rb_mut(), a00.rb());
        square(a11.rb_mut(), a10.rb(), -1.0);
        cholesky(a11)
    }
}
