//! The work and the memory that a space takes.

use super::{Cell, Space};

/// A pass over the nodes runs this many times slower than a product of matrices with as many operations.
const SLOWNESS: f64 = 20.0;

impl Cell {
    /// The entries of its Jacobian.
    fn table(&self) -> f64 {
        (self.points.len() * self.size()) as f64
    }

    fn free(&self) -> f64 {
        (self.size() - self.moments()) as f64
    }
}

impl Space<'_> {
    /// The floating-point operations of a linearisation, or as many as take the same time.
    pub fn operations(&self) -> f64 {
        let of_cell = |cell: &Cell| (2.0 * cell.table() + 3.0 * (cell.size() * cell.moments()) as f64) * cell.moments() as f64;
        self.cells.iter().map(of_cell).sum::<f64>() + self.elimination.operations() + 2.0 * self.step_operations()
    }

    /// The same for a residual and the step that removes it.
    pub fn step_operations(&self) -> f64 {
        SLOWNESS * (self.cells.iter().map(|cell| 8.0 * cell.table() + 5e4).sum::<f64>() + 4.0 * self.elimination.entries())
    }

    /// About the most bytes that a linearisation holds at once.
    pub fn memory(&self) -> f64 {
        let of_cell = |(cell, sides): (&Cell, &Vec<_>)| {
            let tests = if cell.basis.is_whole() { 0.0 } else { 2.0 * cell.table() };
            tests + (cell.size() as f64).powi(2) + sides.len() as f64 * (1.5 * cell.free().powi(2) + 40.0 * cell.free()) + 30.0 * cell.points.len() as f64
        };
        8.0 * (self.cells.iter().zip(&self.sides).map(of_cell).sum::<f64>() + 2.0 * self.elimination.entries())
    }
}
