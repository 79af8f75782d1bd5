//! The coefficients of a space, as a recorder sees them.

use rayon::prelude::*;

use crate::polynomial::Space;
use crate::simulate::record::{Canvas, Tile};
use crate::solution::Polynomial;

/// A vector holds the coefficients of each cell in turn.
pub(super) struct Cells<'a>(pub &'a Space<'a>);

impl Cells<'_> {
    fn split<'v>(&self, mut vector: &'v [f64]) -> Vec<&'v [f64]> {
        self.0.cells.iter().map(|cell| vector.split_off(..cell.size()).expect("it holds every cell")).collect()
    }
}

impl Canvas for Cells<'_> {
    fn moments(&self, vector: &[f64]) -> Vec<[f64; 2]> {
        let spreads = self.0.spreads(&self.split(vector)).into_iter().take(self.0.form.problem.fields.len());
        spreads.map(|(mean, spread)| [mean, spread * spread]).collect()
    }

    fn paint(&mut self, vectors: &[&[f64]], take: &(dyn Fn(Tile) -> Polynomial + Sync)) -> Vec<Polynomial> {
        let (vectors, fields): (Vec<_>, _) =
            (vectors.iter().map(|vector| self.split(vector)).collect(), self.0.form.problem.fields.len());
        let tile = |index: usize| {
            let cell = &self.0.cells[index];
            let of_vector =
                |cells: &Vec<&[f64]>| (0..fields).map(|field| cells[index][cell.field(field)].to_vec()).collect();
            let coefficients = vectors.iter().map(of_vector).collect();
            take(Tile { frame: cell.frame, material: Some(cell.material), terms: &cell.basis.terms, coefficients })
        };
        (0..self.0.cells.len()).into_par_iter().map(tile).collect()
    }
}
