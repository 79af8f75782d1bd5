//! The rows of some terms as a least-squares problem in the weights that are free to move.

use std::collections::BTreeMap;

use jetpde_expr::{BATCH, Lanes};
use jetpde_net::Sink;
use jetpde_optim::{Bound, LeastSquares, Normal, RowGroup, Rows};
use rayon::prelude::*;

use super::term::Term;
use crate::engine::{Batch, Columns, Pass, Scratch, ScratchPool, Weights};
use crate::solution::Solution;

/// The partial sums that a group's Jᵀw is taken in. Fixed, so that rounding does not depend on the threads.
const PARTIAL_SUMS: usize = 24;

/// The rows of a data set for each weight that show the curvature of its loss about as well as all its rows do.
const SKETCH: usize = 8;

/// The rows of data for each weight that count as work.
const COUNTED: usize = 5;

/// An entry of [`Solution::shared`] that is free to move.
#[derive(Clone, Debug)]
pub(crate) struct Free {
    pub index: usize,
    /// The optimiser sees the value divided by this.
    pub unit: f64,
    /// `decay` times the distance from `centre` is one more residual.
    pub decay: f64,
    pub centre: f64,
    /// The standard deviation of a prior that the problem states.
    pub stated: Option<f64>,
    pub min: f64,
    pub max: f64,
}

/// θ holds the weights of each free patch, and then the free shared entries: a block each.
pub(crate) struct System<'a> {
    solution: &'a Solution,
    /// The first so many patches are free.
    patches: usize,
    shared: &'a [Free],
    /// Where each block starts in θ, and where the last one ends.
    starts: Vec<usize>,
    groups: Vec<Group<'a>>,
    bounds: Vec<Bound>,
    pool: &'a ScratchPool,
    /// Whether JᵀJ may come from a share of the data.
    sketches: bool,
}

/// Batches that touch the same blocks.
struct Group<'a> {
    blocks: Vec<usize>,
    items: Vec<Item<'a>>,
}

impl<'a> Group<'a> {
    /// The items, each with a factor on its rows. Given so many `weights`, a share of a long data set stands for all of it: its
    /// rows are in random order.
    fn sketch(&self, weights: Option<usize>) -> Vec<(&Item<'a>, f64)> {
        let mut sketch = Vec::new();
        for items in self.items.chunk_by(|a, b| std::ptr::eq(a.term, b.term)) {
            let enough = weights.filter(|_| items[0].term.is_data()).map(|weights| (SKETCH * weights).max(2000));
            // A smaller saving would not make up for the pass that the gradient then takes.
            let stride = enough.map(|enough| even_rows(items) / enough).filter(|&stride| stride >= 3).unwrap_or(1);
            let rows = |stride: usize| items.iter().step_by(stride).map(Item::rows).sum::<usize>() as f64;
            let factor = (rows(1) / rows(stride)).sqrt();
            sketch.extend(items.iter().step_by(stride).map(|item| (item, factor)));
        }
        sketch
    }
}

/// The rows of a term's items, counted as Σw²/max w² in the series where that is least. A few rows that weigh much, or the only
/// ones that have a value, must not be left to chance.
fn even_rows(items: &[Item]) -> usize {
    let series = items[0].term.weights.len();
    let count = |k: usize| {
        let squares = || items.iter().flat_map(|item| item.weights(k)).map(|w| w * w);
        (squares().sum::<f64>() / squares().fold(0.0, f64::max)) as usize
    };
    series * (0..series).map(count).min().unwrap_or(0)
}

/// A batch of a term. Its rows are those of each residual in turn.
struct Item<'a> {
    term: &'a Term,
    batch: &'a Batch,
    first_row: usize,
}

impl Item<'_> {
    fn rows(&self) -> usize {
        self.batch.rows.len() * self.term.weights.len()
    }

    /// The weights of one residual's rows.
    fn weights(&self, residual: usize) -> &[f64] {
        &self.term.weights[residual][self.batch.rows.clone()]
    }

    fn forward<'s>(&'s self, weights: &'s Weights, scratch: &'s mut Scratch) -> Pass<'s> {
        Pass::forward(&self.term.rule.program, weights, self.term.experiment, &self.term.points, self.batch, scratch)
    }
}

/// A row without weight counts for nothing, even where it is not finite.
pub(crate) fn weighted(weight: f64, value: f64) -> f64 {
    if weight == 0.0 { 0.0 } else { weight * value }
}

impl<'a> System<'a> {
    pub fn new(
        solution: &'a Solution,
        terms: &'a [Term],
        patches: usize,
        shared: &'a [Free],
        pool: &'a ScratchPool,
    ) -> System<'a> {
        let mut starts = vec![0];
        for size in solution.patches[..patches]
            .iter()
            .map(|patch| patch.weights.len())
            .chain((!shared.is_empty()).then_some(shared.len()))
        {
            starts.push(starts[starts.len() - 1] + size);
        }
        let mut by_blocks: BTreeMap<Vec<usize>, Vec<Item>> = BTreeMap::new();
        for (term, batch) in terms.iter().flat_map(|term| term.batches.iter().map(move |batch| (term, batch))) {
            let mut blocks: Vec<usize> = batch.touched().filter(|&patch| patch < patches).collect();
            blocks.extend((term.rule.program.reads_shared && !shared.is_empty()).then_some(patches));
            blocks.sort_unstable();
            blocks.dedup();
            if !blocks.is_empty() {
                by_blocks.entry(blocks).or_default().push(Item { term, batch, first_row: 0 });
            }
        }
        let mut groups: Vec<Group> = by_blocks.into_iter().map(|(blocks, items)| Group { blocks, items }).collect();
        let mut rows = 0;
        for item in groups.iter_mut().flat_map(|group| &mut group.items) {
            item.first_row = rows;
            rows += item.rows();
        }
        let bound = |(k, free): (usize, &Free)| Bound {
            index: starts[patches] + k,
            min: free.min / free.unit,
            max: free.max / free.unit,
        };
        let bounds = shared
            .iter()
            .enumerate()
            .filter(|(_, free)| free.min.is_finite() || free.max.is_finite())
            .map(bound)
            .collect();
        System { solution, patches, shared, starts, groups, bounds, pool, sketches: false }
    }

    /// Takes JᵀJ from a share of any long data set. That only turns the steps a little: the loss and its gradient are exact.
    pub fn sketched(self) -> System<'a> {
        System { sketches: true, ..self }
    }

    /// θ, as the solution has it now.
    pub fn theta(&self) -> Vec<f64> {
        let shared = self.solution.shared();
        let patches = self.solution.patches[..self.patches].iter().flat_map(|patch| &patch.weights).copied();
        patches.chain(self.shared.iter().map(|free| shared[free.index] / free.unit)).collect()
    }

    /// The solution at θ.
    pub fn solution_at(&self, theta: &[f64]) -> Solution {
        let (weights, mut solution) = (self.weights(theta), self.solution.clone());
        (0..self.patches).for_each(|patch| solution.patches[patch].weights.copy_from_slice(weights.patches[patch]));
        solution.set_shared(&weights.shared);
        solution
    }

    /// For each row, whether it has weight and belongs to a term that passes `test`.
    fn rows_where(&self, test: fn(&Term) -> bool) -> Vec<bool> {
        let rows = self.items().flat_map(|item| {
            (0..item.term.weights.len()).flat_map(|k| item.weights(k)).map(move |&w| w != 0.0 && test(item.term))
        });
        rows.chain(self.decays().map(|_| false)).collect()
    }

    pub fn data_rows(&self) -> Vec<bool> {
        self.rows_where(Term::is_data)
    }

    pub fn statement_rows(&self) -> Vec<bool> {
        self.rows_where(|term| !term.is_data())
    }

    /// Where the shared entries start in θ.
    pub fn first_shared(&self) -> usize {
        self.starts[self.patches]
    }

    /// The floating-point operations in JᵀJ and its factor, roughly: a clock that is the same on every machine. Data count only up to
    /// a limit, or a longer data set would get fewer steps, and with them worse unknowns.
    pub fn cost(&self) -> f64 {
        let cost = |group: &Group| {
            let width = group.blocks.iter().map(|&block| self.starts[block + 1] - self.starts[block]).sum::<usize>();
            let rows = |is_data: bool| -> usize {
                group.items.iter().filter(|item| item.term.is_data() == is_data).map(Item::rows).sum()
            };
            let (rows, width) = ((rows(false) + rows(true).min(COUNTED * width)) as f64, width as f64);
            // The passes through the networks cost about as much as 400 more columns.
            (rows + width / 3.0) * width * (width + 400.0)
        };
        self.groups.iter().map(cost).sum()
    }

    fn weights<'s>(&'s self, theta: &'s [f64]) -> Weights<'s> {
        let mut weights = Weights::of(self.solution);
        for patch in 0..self.patches {
            weights.patches[patch] = &theta[self.starts[patch]..self.starts[patch + 1]];
        }
        for (free, theta) in self.shared.iter().zip(&theta[self.first_shared()..]) {
            weights.shared[free.index] = (free.unit * theta).clamp(free.min, free.max);
        }
        weights
    }

    fn items(&self) -> impl Iterator<Item = &Item<'a>> {
        self.groups.iter().flat_map(|group| &group.items)
    }

    /// The entries of θ that decay, each with the derivative of its residual, and where that is zero.
    fn decays(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        self.shared
            .iter()
            .enumerate()
            .filter(|(_, free)| free.decay > 0.0)
            .map(|(k, free)| (self.first_shared() + k, free.decay * free.unit, free.centre / free.unit))
    }

    /// ‖r‖² and Jᵀw over the terms' rows, from one pass forward and one back. `w` is given a row's index and its residual.
    fn pull(&self, theta: &[f64], w: impl Fn(usize, f64) -> f64 + Sync) -> (f64, Vec<f64>) {
        let weights = self.weights(theta);
        let partial = |layout: &Layout, items: &[Item], scratch: &mut Scratch| {
            let (mut squares, mut sum) = (0.0, vec![0.0; layout.width]);
            for item in items {
                let mut pass = item.forward(&weights, scratch);
                let mut seeds = vec![[0.0; BATCH]; item.term.weights.len()];
                for (k, seed) in seeds.iter_mut().enumerate() {
                    let first = item.first_row + k * item.batch.rows.len();
                    for (lane, (&weight, &value)) in item.weights(k).iter().zip(pass.output(k)).enumerate() {
                        let residual = weighted(weight, value);
                        (squares, seed[lane]) = (squares + residual * residual, weight * w(first + lane, residual));
                    }
                }
                layout.backward(&mut pass, &seeds.iter().enumerate().collect::<Vec<_>>(), Sink::Sum(&mut sum));
            }
            (squares, sum)
        };
        let add = |(squares, mut sum): (f64, Vec<f64>), (more, part): (f64, Vec<f64>)| {
            sum.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
            (squares + more, sum)
        };
        let sums: Vec<_> = (self.groups.par_iter().with_max_len(1))
            .filter_map(|group| {
                let layout = self.layout(group, &weights);
                let parts = group.items.par_chunks(group.items.len().div_ceil(PARTIAL_SUMS).max(2)).with_max_len(1);
                let sums: Vec<_> =
                    parts.map(|items| self.pool.with(|scratch| partial(&layout, items, scratch))).collect();
                Some((layout, sums.into_iter().reduce(add)?))
            })
            .collect();
        let (mut loss, mut gradient) = (0.0, vec![0.0; theta.len()]);
        for (layout, (squares, sum)) in sums {
            loss += squares;
            layout.entries.iter().for_each(|&(index, column, unit)| gradient[index] += unit * sum[column]);
        }
        (loss, gradient)
    }

    fn layout(&self, group: &Group, weights: &Weights) -> Layout {
        let mut layout = Layout::default();
        for &block in &group.blocks {
            let first = self.starts[block];
            if block < self.patches {
                let size = self.starts[block + 1] - first;
                layout.patches.push((block, layout.width));
                layout.entries.extend((0..size).map(|k| (first + k, layout.width + k, 1.0)));
                layout.width += size;
            } else {
                layout.shared = Some(layout.width);
                layout.entries.extend(
                    self.shared.iter().enumerate().map(|(k, free)| (first + k, layout.width + free.index, free.unit)),
                );
                layout.width += weights.shared.len();
            }
        }
        layout
    }
}

/// Where a group's derivatives are collected: its free patches, then all that is shared, free or not.
#[derive(Default)]
struct Layout {
    patches: Vec<(usize, usize)>,
    shared: Option<usize>,
    width: usize,
    /// For each entry of θ in the group: its index, its column here, and its unit.
    entries: Vec<(usize, usize, f64)>,
}

impl Layout {
    fn backward(&self, pass: &mut Pass, seeds: &[(usize, &Lanes)], sink: Sink<f64>) {
        let patch = |patch: usize| self.patches.iter().find(|(own, _)| *own == patch).map(|(_, start)| *start);
        pass.backward(seeds, &Columns { patch: &patch, shared: self.shared }, sink);
    }
}

impl LeastSquares for System<'_> {
    fn residuals(&self, theta: &[f64]) -> Vec<f64> {
        let weights = self.weights(theta);
        let mut residuals = vec![0.0; self.items().map(Item::rows).sum()];
        let mut rest = residuals.as_mut_slice();
        let parts: Vec<_> = self.items().filter_map(|item| Some((item, rest.split_off_mut(..item.rows())?))).collect();
        parts.into_par_iter().with_max_len(2).for_each(|(item, part)| {
            self.pool.with(|scratch| {
                let pass = item.forward(&weights, scratch);
                for (k, rows) in part.chunks_mut(item.batch.rows.len()).enumerate() {
                    rows.iter_mut()
                        .zip(item.weights(k))
                        .zip(pass.output(k))
                        .for_each(|((row, &w), &r)| *row = weighted(w, r));
                }
            })
        });
        residuals.extend(self.decays().map(|(index, decay, centre)| decay * (theta[index] - centre)));
        residuals
    }

    fn pullback(&self, theta: &[f64], w: &[f64]) -> Vec<f64> {
        let (_, mut gradient) = self.pull(theta, |row, _| w[row]);
        let first_decay = w.len() - self.decays().count();
        self.decays().zip(&w[first_decay..]).for_each(|((index, decay, _), w)| gradient[index] += decay * w);
        gradient
    }

    fn loss_and_gradient(&self, theta: &[f64]) -> (f64, Vec<f64>) {
        let (mut loss, mut gradient) = self.pull(theta, |_, residual| 2.0 * residual);
        for (index, decay, centre) in self.decays() {
            loss += (decay * (theta[index] - centre)).powi(2);
            gradient[index] += 2.0 * decay * decay * (theta[index] - centre);
        }
        (loss, gradient)
    }

    fn linearise(&self, theta: &[f64]) -> Normal {
        let weights = self.weights(theta);
        let mut normal = Normal::new(&self.starts.windows(2).map(|ends| ends[1] - ends[0]).collect::<Vec<_>>());
        let jacobian = |group| {
            let layout = self.layout(group, &weights);
            Jacobian {
                items: group.sketch(self.sketches.then_some(layout.entries.len())),
                group,
                layout,
                weights: &weights,
                pool: self.pool,
            }
        };
        let jacobians: Vec<_> = self.groups.iter().map(jacobian).collect();
        normal.add_groups(&jacobians);
        if jacobians.iter().any(|jacobian| jacobian.items.len() < jacobian.group.items.len()) {
            normal.gradient = self.pull(theta, |_, residual| residual).1;
        }
        self.decays()
            .for_each(|(index, decay, centre)| normal.add_prior(index, decay, decay * (theta[index] - centre)));
        normal
    }

    fn bounds(&self) -> &[Bound] {
        &self.bounds
    }
}

/// A group's rows of J at one θ.
struct Jacobian<'a> {
    group: &'a Group<'a>,
    /// See [`Group::sketch`].
    items: Vec<(&'a Item<'a>, f64)>,
    layout: Layout,
    weights: &'a Weights<'a>,
    pool: &'a ScratchPool,
}

impl RowGroup for Jacobian<'_> {
    fn blocks(&self) -> &[usize] {
        &self.group.blocks
    }

    fn chunks(&self) -> Vec<usize> {
        self.items.iter().map(|(item, _)| item.rows()).collect()
    }

    fn fill(&self, chunk: usize, rows: &mut Rows) {
        let ((item, factor), entries) = (self.items[chunk], &self.layout.entries);
        self.pool.with(|scratch| {
            let mut columns = std::mem::take(&mut scratch.jacobian);
            let (mut pass, count) = (item.forward(self.weights, scratch), item.batch.rows.len());
            for k in 0..item.term.weights.len() {
                let mut seed = [0.0; BATCH];
                seed.iter_mut().zip(item.weights(k)).for_each(|(seed, weight)| *seed = factor * weight);
                columns.clear();
                columns.resize(self.layout.width, [0.0; BATCH]);
                self.layout.backward(&mut pass, &[(k, &seed)], Sink::Rows(&mut columns));
                for &(_, column, unit) in entries.iter().filter(|(.., unit)| *unit != 1.0) {
                    columns[column].iter_mut().for_each(|entry| *entry *= unit);
                }
                for lane in (0..count).filter(|&lane| seed[lane] == 0.0) {
                    columns.iter_mut().for_each(|column| column[lane] = 0.0);
                }
                let residuals: Lanes = std::array::from_fn(|lane| weighted(seed[lane], pass.output(k)[lane]));
                rows.push(&residuals[..count], |entry| &columns[entries[entry].1]);
            }
            scratch.jacobian = columns;
        })
    }
}
