//! Dense steps of a Cholesky factorisation, on all threads. They are cut into the same parts whatever the number of threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

/// The most rows or columns that one thread takes at once.
const PANEL: usize = 192;

/// A slice as a matrix of one column.
pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

/// The same, to write to.
pub fn column_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let length = values.len();
    MatMut::from_column_major_slice_mut(values, length, 1)
}

/// Replaces the lower triangle of A by L, where A = LLᵀ. `None` where A is not positive definite.
pub fn cholesky(a: MatMut<f64>) -> Option<()> {
    let mut memory = MemBuffer::new(cholesky_in_place_scratch::<f64>(a.nrows(), Par::Seq, Default::default()));
    cholesky_in_place(a, Default::default(), Par::Seq, MemStack::new(&mut memory), Default::default()).ok().map(drop)
}

/// Adds `factor`·AAᵀ to the lower triangle of C.
pub fn add_square(c: MatMut<f64>, a: MatRef<f64>, factor: f64) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(c, lower, Accum::Add, a, full, a.transpose(), full, factor, Par::Seq);
}

/// Turns the first `columns` of a symmetric matrix into those of its factor, and the rest into their Schur `complement`.
pub(crate) fn eliminate(
    mut columns: MatMut<f64>,
    complement: MatMut<f64>,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Option<()> {
    let own = columns.ncols();
    for first in (0..own).step_by(PANEL) {
        let width = PANEL.min(own - first);
        let (mut diagonal, _, mut below, later) = columns.rb_mut().get_mut(first.., first..).split_at_mut(width, width);
        cholesky(diagonal.rb_mut())?;
        divide(below.rb_mut(), diagonal.rb());
        subtract_square(later, below.rb());
        (width < PANEL || proceed()).then_some(())?;
    }
    subtract_square(complement, columns.rb().get(own.., ..));
    Some(())
}

/// B ← BL⁻ᵀ.
fn divide(b: MatMut<f64>, lower: MatRef<f64>) {
    if b.nrows() <= PANEL {
        return solve_lower_triangular_in_place(lower, b.transpose_mut(), Par::Seq);
    }
    let half = (b.nrows() / 2).next_multiple_of(8);
    let (top, bottom) = b.split_at_row_mut(half);
    rayon::join(|| divide(top, lower), || divide(bottom, lower));
}

/// Takes the first columns of AAᵀ from C, on and below the diagonal.
fn subtract_square(c: MatMut<f64>, a: MatRef<f64>) {
    let width = c.ncols();
    if width <= PANEL {
        let ((square, below), (top, bottom)) = (c.split_at_row_mut(width), a.split_at_row(width));
        add_square(square, top, -1.0);
        return matmul(below, Accum::Add, bottom, top.transpose(), -1.0, Par::Seq);
    }
    let half = (width / 2).next_multiple_of(8);
    let (left, right) = c.split_at_col_mut(half);
    rayon::join(|| subtract_square(left, a), || subtract_square(right.get_mut(half.., ..), a.get(half.., ..)));
}
