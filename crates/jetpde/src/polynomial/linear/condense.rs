//! Solves a cell's own equations: the moments A·z = b leave only the null space of A to its faces.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_unit_upper_triangular_in_place};
use faer::{Mat, Par};
use jetpde_optim::dense::column_mut;

/// PAᵀ = [L₁; L₂]·U.
pub(super) struct Condensed {
    /// L₁ and U.
    factors: Mat<f64>,
    /// The coefficient in each row of PAᵀ.
    order: Vec<usize>,
    /// A column for each z with A·z = 0: Pᵀ[-L₁⁻ᵀL₂ᵀ; I].
    pub null: Mat<f64>,
}

impl Condensed {
    /// From Aᵀ. `None` where its columns are not independent.
    pub fn new(mut transposed: Mat<f64>) -> Option<Condensed> {
        let (size, moments) = transposed.shape();
        let (mut order, mut inverse) = (vec![0usize; size], vec![0usize; size]);
        let mut memory = MemBuffer::new(lu_in_place_scratch::<usize, f64>(size, moments, Par::Seq, Default::default()));
        lu_in_place(
            transposed.as_mut(),
            &mut order,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut memory),
            Default::default(),
        );
        (0..moments).all(|k| transposed[(k, k)].is_normal()).then_some(())?;
        let (top, bottom) = transposed.split_at_row(moments);
        let mut bound = bottom.transpose().to_owned();
        solve_unit_upper_triangular_in_place(top.transpose(), bound.as_mut(), Par::Seq);
        let entry = |row: usize, column: usize| match inverse[row].checked_sub(moments) {
            Some(free) => f64::from(free == column),
            None => -bound[(inverse[row], column)],
        };
        Some(Condensed { null: Mat::from_fn(size, size - moments, entry), factors: top.to_owned(), order })
    }

    /// One z with A·z = b.
    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        solve_lower_triangular_in_place(self.factors.transpose(), column_mut(&mut b), Par::Seq);
        solve_unit_upper_triangular_in_place(self.factors.transpose(), column_mut(&mut b), Par::Seq);
        let mut z = vec![0.0; self.order.len()];
        self.order.iter().zip(b).for_each(|(&index, value)| z[index] = value);
        z
    }
}
