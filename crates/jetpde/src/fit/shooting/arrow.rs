//! Normal equations with a block for each experiment, which meet only in the shared numbers. Their cost is linear in the experiments.
//!
//! With the shared numbers first, a block is [[·, Bᵀ], [B, A]]. A change x of the shared ones takes an experiment's own along as
//! U·x, where U = [I; -A⁻¹B], and the Schur complement S is the sum of Uᵀ·block·U.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};

/// Which numbers each experiment depends on.
pub(super) struct Layout {
    /// How many all have in common. They come first in each list.
    pub shared: usize,
    pub numbers: Vec<Vec<usize>>,
}

impl Layout {
    /// From those that each experiment uses, among `count`. One that several use counts as shared by all.
    pub fn new(count: usize, used: &[Vec<usize>]) -> Layout {
        let mut users = vec![0; count];
        used.iter().flatten().for_each(|&number| users[number] += 1);
        let shared: Vec<usize> = (0..count).filter(|&number| users[number] != 1).collect();
        let all = |used: &Vec<usize>| {
            shared.iter().chain(used.iter().filter(|&&number| users[number] == 1)).copied().collect()
        };
        Layout { numbers: used.iter().map(all).collect(), shared: shared.len() }
    }
}

/// A symmetric matrix over all numbers.
pub(super) struct Arrow<'a> {
    pub layout: &'a Layout,
    /// Each with its experiment.
    pub blocks: Vec<(usize, Mat<f64>)>,
    /// What is added to the diagonal beside them.
    pub priors: Vec<f64>,
}

pub(super) struct Inverse<'a> {
    layout: &'a Layout,
    /// For each block: its experiment, A⁻¹ and U.
    parts: Vec<(usize, Mat<f64>, Mat<f64>)>,
    /// S⁻¹.
    pub shared: Mat<f64>,
    pub log_determinant: f64,
}

/// The inverse and the logarithm of the determinant. Rows that are held are zero, and stay so.
fn invert(mut matrix: Mat<f64>, is_held: impl Fn(usize) -> bool) -> Option<(Mat<f64>, f64)> {
    let held: Vec<usize> = (0..matrix.nrows()).filter(|&k| is_held(k)).collect();
    held.iter().for_each(|&k| matrix[(k, k)] = 1.0);
    let factor = matrix.llt(Side::Lower).ok()?;
    let mut inverse = factor.inverse();
    held.iter().for_each(|&k| inverse[(k, k)] = 0.0);
    Some((inverse, (0..matrix.nrows()).map(|k| 2.0 * factor.L()[(k, k)].ln()).sum()))
}

impl<'a> Arrow<'a> {
    pub fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = self.priors.clone();
        for (experiment, block) in &self.blocks {
            self.layout.numbers[*experiment]
                .iter()
                .enumerate()
                .for_each(|(k, &number)| diagonal[number] += block[(k, k)]);
        }
        diagonal
    }

    /// xᵀ·self·x.
    pub fn square(&self, x: &[f64]) -> f64 {
        let of_block = |(experiment, block): &(usize, Mat<f64>)| {
            let own = || self.layout.numbers[*experiment].iter().map(|&number| x[number]).enumerate();
            own().flat_map(|(i, a)| own().map(move |(j, b)| a * block[(i, j)] * b)).sum::<f64>()
        };
        self.blocks.iter().map(of_block).sum::<f64>() + self.priors.iter().zip(x).map(|(p, x)| p * x * x).sum::<f64>()
    }

    /// With some `damping` on the diagonal, and without the numbers that are `held`. `None` unless it is positive definite.
    pub fn inverse(&self, damping: &[f64], held: &[bool]) -> Option<Inverse<'a>> {
        let (layout, count) = (self.layout, self.layout.shared);
        let added = |number: usize| if held[number] { 0.0 } else { self.priors[number] + damping[number] };
        let common = &layout.numbers[0][..count];
        let mut schur = Mat::from_fn(count, count, |i, j| if i == j { added(common[i]) } else { 0.0 });
        let (mut parts, mut log_determinant) = (Vec::new(), 0.0);
        for (experiment, block) in &self.blocks {
            let (numbers, size) = (&layout.numbers[*experiment], block.nrows());
            let entry = |i: usize, j: usize| match held[numbers[i]] || held[numbers[j]] {
                true => 0.0,
                false => block[(i, j)] + if i == j && i >= count { added(numbers[i]) } else { 0.0 },
            };
            let block = Mat::from_fn(size, size, entry);
            let (own, logarithm) = invert(block.get(count.., count..).to_owned(), |k| held[numbers[count + k]])?;
            let mut follows = Mat::identity(size, count);
            follows.get_mut(count.., ..).copy_from(-(&own * block.get(count.., ..count)));
            schur += block.get(..count, ..) * &follows;
            log_determinant += logarithm;
            parts.push((*experiment, own, follows));
        }
        let (shared, logarithm) = invert(schur, |k| held[common[k]])?;
        Some(Inverse { layout, parts, shared, log_determinant: log_determinant + logarithm })
    }
}

impl Inverse<'_> {
    pub fn times(&self, right: &[f64]) -> Vec<f64> {
        let (count, mut x) = (self.layout.shared, vec![0.0; right.len()]);
        let column = |numbers: &[usize]| Mat::from_fn(numbers.len(), 1, |k, _| right[numbers[k]]);
        let mut reduced = column(&self.layout.numbers[0][..count]);
        for (experiment, _, follows) in &self.parts {
            reduced += follows.get(count.., ..).transpose() * column(&self.layout.numbers[*experiment][count..]);
        }
        let shared = &self.shared * reduced;
        for (experiment, own, follows) in &self.parts {
            let (numbers, mut change) = (&self.layout.numbers[*experiment], follows * &shared);
            let mut rest = change.get_mut(count.., ..);
            rest += own * column(&numbers[count..]);
            numbers.iter().enumerate().for_each(|(k, &number)| x[number] = change[(k, 0)]);
        }
        x
    }

    /// U for the k-th block.
    pub fn follows(&self, k: usize) -> &Mat<f64> {
        &self.parts[k].2
    }

    /// Its entries among the numbers of the k-th block.
    pub fn block(&self, k: usize) -> Mat<f64> {
        let ((_, own, follows), count) = (&self.parts[k], self.layout.shared);
        let mut block = follows * &self.shared * follows.transpose();
        let mut rest = block.get_mut(count.., count..);
        rest += own;
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blocks_give_what_the_whole_matrix_does() {
        let layout = Layout::new(6, &[vec![0, 1, 3], vec![1, 2, 3, 5], vec![1, 4]]);
        let gram = |(e, numbers): (usize, &Vec<usize>)| {
            let rows = Mat::from_fn(7, numbers.len(), |i, j| (((i + e) * (j + 2) * (i + j + 1)) as f64).sin());
            (e, rows.transpose() * &rows)
        };
        let blocks = layout.numbers.iter().enumerate().map(gram).collect();
        let arrow = Arrow { layout: &layout, blocks, priors: vec![0.0, 0.5, 0.0, 0.0, 2.0, 0.0] };
        let mut whole = Mat::from_fn(6, 6, |i, j| if i == j { arrow.priors[i] + 0.1 } else { 0.0 });
        for ((_, block), numbers) in arrow.blocks.iter().zip(&layout.numbers) {
            for (i, j) in (0..numbers.len()).flat_map(|i| (0..numbers.len()).map(move |j| (i, j))) {
                whole[(numbers[i], numbers[j])] += block[(i, j)];
            }
        }
        let (inverse, dense) = (arrow.inverse(&[0.1; 6], &[false; 6]).unwrap(), whole.partial_piv_lu().inverse());
        assert!((inverse.log_determinant - whole.determinant().ln()).abs() < 1e-12);
        let x = inverse.times(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
        assert!((0..6).all(|k| (x[k] - dense[(k, 2)]).abs() < 1e-12));
        let (block, numbers) = (inverse.block(1), &layout.numbers[1]);
        assert!((0..16).all(|k| (block[(k / 4, k % 4)] - dense[(numbers[k / 4], numbers[k % 4])]).abs() < 1e-12));
        assert!((arrow.square(&x) + 0.1 * x.iter().map(|x| x * x).sum::<f64>() - dense[(2, 2)]).abs() < 1e-12);
    }
}
