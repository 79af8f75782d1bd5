//! Multifrontal Cholesky, for a symmetric matrix of many small dense blocks.
//!
//! The blocks are ordered by approximate minimum degree. Consecutive ones that couple to nearly the same others form a *front*, which is
//! eliminated as one dense matrix and hands its Schur complement to its parent. Separate branches run in parallel.

use std::ops::Range;
use std::sync::OnceLock;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::ReborrowMut;
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;
use faer::{Accum, Mat, MatMut, MatRef, Par, unzip, zip};
use rayon::prelude::*;

use crate::dense;

/// A block joins the front before it if that front already couples to this share of what the block does.
const NESTED: f64 = 0.8;
/// The elements of a front that are made at once.
const WAVE: usize = 16;

/// The part of a symmetric matrix in the rows of one block and the columns of another. On the diagonal only its lower triangle is read.
pub struct Entry {
    /// The two blocks.
    pub blocks: [usize; 2],
    /// Entries for the same two add up.
    pub matrix: Mat<f64>,
}

/// How matrices with the same blocks in use are eliminated.
pub struct Elimination {
    /// The place of each block in the order of elimination. All else is by place.
    places: Vec<usize>,
    /// Where each block starts among the unknowns, and where the last one ends.
    starts: Vec<usize>,
    fronts: Vec<Front>,
}

struct Front {
    own: Range<usize>,
    /// The later blocks that it couples to, in order.
    rest: Vec<usize>,
    children: Vec<usize>,
}

/// L, where LLᵀ is the matrix: the columns of each front.
pub struct SparseFactor(Vec<Mat<f64>>);

impl Elimination {
    /// For blocks of these sizes, of which these pairs are coupled.
    pub fn new(sizes: &[usize], pairs: &[[usize; 2]]) -> Elimination {
        let (order, places) = minimum_degree(sizes.len(), pairs);
        let mut starts = vec![0];
        order.iter().enumerate().for_each(|(place, &block)| starts.push(starts[place] + sizes[block]));
        let mut below = vec![Vec::new(); sizes.len()];
        for [i, j] in pairs.iter().map(|pair| pair.map(|block| places[block])).filter(|[i, j]| i != j) {
            below[i.min(j)].push(i.max(j));
        }
        let mut this = Elimination { places, starts, fronts: Vec::new() };
        for place in 0..sizes.len() {
            let mut rest = std::mem::take(&mut below[place]);
            rest.sort_unstable();
            rest.dedup();
            if let [parent, others @ ..] = &rest[..] {
                below[*parent].extend(others);
            }
            let joins = |front: &Front| {
                front.rest.first() == Some(&place)
                    && this.width(&front.rest[1..]) as f64 >= NESTED * this.width(&rest) as f64
            };
            let first = this.fronts.last().filter(|front| joins(front)).map(|front| front.own.start);
            this.fronts.pop_if(|_| first.is_some());
            this.fronts.push(Front { own: first.unwrap_or(place)..place + 1, rest, children: Vec::new() });
        }
        for child in 0..this.fronts.len() {
            let Some(parent) = this.fronts[child].rest.first().map(|&place| this.front_of(place)) else { continue };
            this.fronts[parent].children.push(child);
        }
        this
    }

    fn size(&self, place: usize) -> usize {
        self.starts[place + 1] - self.starts[place]
    }

    fn width(&self, places: &[usize]) -> usize {
        places.iter().map(|&place| self.size(place)).sum()
    }

    fn front_of(&self, place: usize) -> usize {
        self.fronts.partition_point(|front| front.own.end <= place)
    }

    /// The unknowns that a front eliminates.
    fn span(&self, front: &Front) -> Range<usize> {
        self.starts[front.own.start]..self.starts[front.own.end]
    }

    /// Each front's count of own unknowns, and of the rest.
    fn shapes(&self) -> impl Iterator<Item = (f64, f64)> {
        self.fronts.iter().map(|front| (self.span(front).len() as f64, self.width(&front.rest) as f64))
    }

    /// The floating-point operations of a factorisation.
    pub fn operations(&self) -> f64 {
        self.shapes().map(|(own, rest)| own * (own * own / 3.0 + own * rest + rest * rest)).sum()
    }

    /// The numbers in a factor.
    pub fn entries(&self) -> f64 {
        self.shapes().map(|(own, rest)| own * (own + rest)).sum()
    }

    /// The factor of a sum of elements, with its diagonal raised by the share `ridge`. Each element is made when it is needed, and
    /// lies within its pair of `blocks`. `None` where the sum is not positive definite, or once `proceed` has returned false.
    pub fn factor(
        &self,
        blocks: &[[usize; 2]],
        element: &(dyn Fn(usize) -> Vec<Entry> + Sync),
        ridge: f64,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Option<SparseFactor> {
        let mut assigned = vec![Vec::new(); self.fronts.len()];
        for (index, [i, j]) in blocks.iter().enumerate() {
            assigned[self.front_of(self.places[*i].min(self.places[*j]))].push(index);
        }
        let columns = self.fronts.iter().map(|_| OnceLock::new()).collect();
        let job = Job { elimination: self, assigned, element, ridge, proceed, columns };
        let roots: Vec<usize> = (0..self.fronts.len()).filter(|&front| self.fronts[front].rest.is_empty()).collect();
        roots.par_iter().try_for_each(|&root| job.eliminate(root).map(drop))?;
        job.columns.into_iter().map(OnceLock::into_inner).collect::<Option<_>>().map(SparseFactor)
    }

    /// Solves LLᵀx = b in place, with a part of b for each block.
    pub fn solve(&self, factor: &SparseFactor, b: &mut [Vec<f64>]) {
        let range = |place: usize| self.starts[place]..self.starts[place + 1];
        let mut x = vec![0.0; self.starts[self.places.len()]];
        b.iter().zip(&self.places).for_each(|(b, &place)| x[range(place)].copy_from_slice(b));
        let mut rest = Vec::new();
        for (front, columns) in self.fronts.iter().zip(&factor.0) {
            let (diagonal, below) = columns.split_at_row(columns.ncols());
            let mut own = dense::column_mut(&mut x[self.span(front)]);
            solve_lower_triangular_in_place(diagonal, own.rb_mut(), Par::Seq);
            rest.resize(below.nrows(), 0.0);
            matmul(dense::column_mut(&mut rest), Accum::Replace, below, own, 1.0, Par::Seq);
            let mut known = &rest[..];
            for &place in &front.rest {
                x[range(place)].iter_mut().zip(known).for_each(|(x, known)| *x -= known);
                known = &known[self.size(place)..];
            }
        }
        for (front, columns) in self.fronts.iter().zip(&factor.0).rev() {
            let (diagonal, below) = columns.split_at_row(columns.ncols());
            rest.clear();
            front.rest.iter().for_each(|&place| rest.extend_from_slice(&x[range(place)]));
            let mut own = dense::column_mut(&mut x[self.span(front)]);
            matmul(own.rb_mut(), Accum::Add, below.transpose(), dense::column(&rest), -1.0, Par::Seq);
            solve_upper_triangular_in_place(diagonal.transpose(), own, Par::Seq);
        }
        b.iter_mut().zip(&self.places).for_each(|(b, &place)| b.copy_from_slice(&x[range(place)]));
    }
}

/// A factorisation in progress.
struct Job<'a> {
    elimination: &'a Elimination,
    /// The elements of each front.
    assigned: Vec<Vec<usize>>,
    element: &'a (dyn Fn(usize) -> Vec<Entry> + Sync),
    ridge: f64,
    proceed: &'a (dyn Fn() -> bool + Sync),
    columns: Vec<OnceLock<Mat<f64>>>,
}

impl Job<'_> {
    /// Eliminates a front after all below it, and gives its Schur complement.
    fn eliminate(&self, top: usize) -> Option<Mat<f64>> {
        let fronts = &self.elimination.fronts;
        // A chain is followed in a loop, as it may be long.
        let only_child =
            |&front: &usize| fronts[front].children.first().copied().filter(|_| fronts[front].children.len() == 1);
        let chain: Vec<usize> = std::iter::successors(Some(top), only_child).collect();
        let branches = &fronts[chain[chain.len() - 1]].children;
        let mut complements: Vec<Mat<f64>> =
            branches.par_iter().map(|&child| self.eliminate(child)).collect::<Option<_>>()?;
        for &index in chain.iter().rev() {
            let (front, mut matrix) = (&fronts[index], Frontal::new(self.elimination, &fronts[index]));
            for (&child, complement) in front.children.iter().zip(complements) {
                matrix.add_complement(&fronts[child].rest, complement.as_ref());
            }
            for wave in self.assigned[index].chunks(WAVE) {
                let elements: Vec<Vec<Entry>> = wave.par_iter().map(|&element| (self.element)(element)).collect();
                elements.iter().flatten().for_each(|entry| matrix.add_entry(entry, self.ridge));
            }
            let Frontal { mut columns, mut complement, .. } = matrix;
            dense::eliminate(columns.as_mut(), complement.as_mut(), self.proceed)?;
            self.columns[index].get_or_init(|| columns);
            complements = vec![complement];
        }
        complements.pop()
    }
}

/// The blocks in the order of elimination, and the place of each in it.
fn minimum_degree(count: usize, pairs: &[[usize; 2]]) -> (Vec<usize>, Vec<usize>) {
    let mut entries: Vec<[usize; 2]> = pairs.iter().map(|&[i, j]| [i.max(j), i.min(j)]).collect();
    entries.sort_unstable();
    entries.dedup();
    let starts: Vec<usize> = (0..=count).map(|column| entries.partition_point(|entry| entry[0] < column)).collect();
    let rows: Vec<usize> = entries.iter().map(|entry| entry[1]).collect();
    let upper = SymbolicSparseColMatRef::new_checked(count, count, &starts, None, &rows);
    let (mut order, mut places) = (vec![0; count], vec![0; count]);
    let mut memory = MemBuffer::new(amd::order_scratch::<usize>(count, rows.len()));
    amd::order(&mut order, &mut places, upper, Default::default(), MemStack::new(&mut memory))
        .expect("the indices fit a usize");
    (order, places)
}

/// The lower triangle of a front's matrix, as it is assembled.
struct Frontal<'a> {
    elimination: &'a Elimination,
    /// Its blocks, each with its first row.
    rows: Vec<(usize, usize)>,
    columns: Mat<f64>,
    complement: Mat<f64>,
}

impl<'a> Frontal<'a> {
    fn new(elimination: &'a Elimination, front: &Front) -> Frontal<'a> {
        let (own, rest) = (elimination.span(front).len(), elimination.width(&front.rest));
        let mut next = 0;
        let row = |place: usize| {
            next += elimination.size(place);
            (place, next - elimination.size(place))
        };
        let rows = front.own.clone().chain(front.rest.iter().copied()).map(row).collect();
        Frontal { elimination, rows, columns: Mat::zeros(own + rest, own), complement: Mat::zeros(rest, rest) }
    }

    fn row(&self, place: usize) -> usize {
        self.rows[self.rows.partition_point(|own| own.0 < place)].1
    }

    /// Adds a part, which lies on or below the diagonal, from this row and column on. Returns the sum.
    fn add(&mut self, row: usize, column: usize, part: MatRef<f64>) -> MatMut<'_, f64> {
        let (own, (height, width)) = (self.columns.ncols(), part.shape());
        let mut sum = match column.checked_sub(own) {
            Some(column) => self.complement.submatrix_mut(row - own, column, height, width),
            None => self.columns.submatrix_mut(row, column, height, width),
        };
        zip!(sum.rb_mut(), part).for_each(|unzip!(sum, entry)| *sum += *entry);
        sum
    }

    fn add_entry(&mut self, entry: &Entry, ridge: f64) {
        let [i, j] = entry.blocks.map(|block| self.elimination.places[block]);
        let part = if i < j { entry.matrix.transpose() } else { entry.matrix.as_ref() };
        let mut sum = self.add(self.row(i.max(j)), self.row(i.min(j)), part);
        if i == j {
            (0..part.nrows()).for_each(|k| sum[(k, k)] += ridge * part[(k, k)] + f64::MIN_POSITIVE);
        }
    }

    /// Adds the Schur complement of a child on these blocks.
    fn add_complement(&mut self, places: &[usize], complement: MatRef<f64>) {
        // Blocks that follow each other in both matrices are added as one: its start there and here, and its size.
        let (mut runs, mut start): (Vec<[usize; 3]>, usize) = (Vec::new(), 0);
        for &place in places {
            let (row, size) = (self.row(place), self.elimination.size(place));
            match runs.last_mut() {
                Some([_, first, length]) if *first + *length == row && row != self.columns.ncols() => *length += size,
                _ => runs.push([start, row, size]),
            }
            start += size;
        }
        for (k, &[from_column, column, width]) in runs.iter().enumerate() {
            for &[from_row, row, height] in &runs[k..] {
                self.add(row, column, complement.submatrix(from_row, from_column, height, width));
            }
        }
    }
}
