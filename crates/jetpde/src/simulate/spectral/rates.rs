//! A system on a grid: y' = L y + N(t, y), for the Fourier coefficients y of its states.

use jetpde_expr::{BATCH, Expr};

use super::grid::{Complex, Grid};
use super::linear::{self, Coupling};
use super::phi::Operator;
use crate::engine::{Scratch, Weights};
use crate::error::Result;
use crate::points::Points;
use crate::simulate::compiled::Compiled;
use crate::simulate::initial::Initial;
use crate::simulate::rows::{product, spaced};
use crate::simulate::system::System;

pub(super) struct Rates<'a> {
    pub system: &'a System<'a>,
    pub grid: Grid,
    /// L.
    pub linear: Operator,
    /// Along each axis, the highest harmonic that is kept.
    pub limits: Vec<usize>,
    /// The range so far of each of the system's arguments.
    pub ranges: Vec<[f64; 2]>,
    /// For each mode, 1/points where it is kept, or else 0.
    mask: Vec<f64>,
    /// One for each input.
    symbols: Vec<Vec<Complex>>,
    /// For each state and mode, the inverse of the operator on its time derivative.
    yields: Vec<Complex>,
    /// The pairs of a state and an input on which its rate depends.
    couplings: Vec<(usize, usize)>,
    rates: Compiled,
    /// The slope of each coupling, then the system's arguments.
    survey: Compiled,
    points: Points,
    /// The times at which the rates may be read.
    span: [f64; 2],
    weights: Weights<'a>,
    scratch: Scratch,
    series: Vec<Complex>,
}

/// The points of a grid at the start.
fn nodes(system: &System, sizes: &[usize]) -> Vec<Vec<f64>> {
    let mut ticks = vec![vec![system.start]; system.bounds.len()];
    for (&axis, &size) in system.space.iter().zip(sizes) {
        ticks[axis] = spaced(system.bounds[axis], size).collect();
    }
    product(&ticks)
}

impl<'a> Rates<'a> {
    pub fn new(system: &'a System, sizes: &[usize]) -> Rates<'a> {
        let grid = Grid::new(sizes, &super::periods(system));
        let columns = vec![vec![0.0; grid.points()]; system.inputs.len()];
        let points = Points { columns, ..Points::new(nodes(system, sizes)) };
        let (couplings, survey) = system.survey();
        let mut yields = vec![Complex::ONE; system.states.len() * grid.modes()];
        for (input, coefficient) in &system.inertia {
            let own = yields[input.state * grid.modes()..].iter_mut();
            own.zip(grid.symbol(&input.order)).for_each(|(sum, symbol)| *sum += coefficient * symbol);
        }
        yields.iter_mut().for_each(|sum| *sum = sum.inv());
        let mut rates = Rates {
            system,
            linear: Operator::zero(system.states.len(), grid.modes()),
            limits: Vec::new(),
            ranges: vec![[f64::INFINITY, f64::NEG_INFINITY]; system.tracked().len()],
            mask: Vec::new(),
            symbols: system.inputs.iter().map(|input| grid.symbol(&input.order)).collect(),
            yields,
            couplings,
            rates: Compiled::new(&system.rates, system, &points),
            survey: Compiled::new(&survey, system, &points),
            points,
            span: [f64::NEG_INFINITY, f64::INFINITY],
            weights: Weights::of(system.solution),
            scratch: Scratch::default(),
            series: vec![Complex::ZERO; grid.modes()],
            grid,
        };
        rates.keep((0..sizes.len()).map(|axis| rates.grid.top(axis)).collect());
        rates
    }

    /// y at the start. With `oversampling` above 1, the values are read on so many times more points along each axis: those of a kink
    /// would otherwise alias into the lowest modes, where they stay.
    pub fn initial(&mut self, initial: &Initial, oversampling: usize) -> Result<Vec<Complex>> {
        let sizes: Vec<usize> = self.grid.sizes.iter().map(|size| oversampling * size).collect();
        let mut fine = Grid::new(&sizes, &super::periods(self.system));
        let (places, share) = (fine.places_of(&self.grid), self.grid.points() as f64 / fine.points() as f64);
        let (mut y, mut series) = (Vec::new(), vec![Complex::ZERO; fine.modes()]);
        for mut values in initial.at(self.system, &Points::new(nodes(self.system, &sizes)))? {
            fine.analyse(&mut values, &mut series);
            y.extend(places.iter().zip(&self.mask).map(|(&place, mask)| series[place] * (share * mask)));
        }
        Ok(y)
    }

    /// Keeps the time a rounding error inside a stretch, as the rates may jump at its ends.
    pub fn confine(&mut self, [start, end]: [f64; 2]) {
        let inset = (8.0 * f64::EPSILON * start.abs().max(end.abs())).min(0.25 * (end - start));
        self.span = [start + inset, end - inset];
    }

    /// N(t, y).
    pub fn nonlinear(&mut self, t: f64, y: &[Complex], n: &mut [Complex]) {
        self.load(t, y);
        self.rates.evaluate(&self.weights, &self.points, &mut self.scratch);
        for (values, series) in self.rates.values.iter_mut().zip(n.chunks_mut(self.grid.modes())) {
            self.grid.analyse(values, series);
            series.iter_mut().zip(&self.mask).for_each(|(c, mask)| *c *= mask);
        }
        if !self.system.inertia.is_empty() {
            // A mode that is not kept may have no inverse.
            n.iter_mut().zip(&self.yields).filter(|(c, _)| **c != Complex::ZERO).for_each(|(c, factor)| *c *= factor);
        }
        self.linear.apply(-1.0, y, n);
    }

    /// Chooses L and the limits afresh around y, for a simulation that lasts `duration`.
    pub fn linearise(&mut self, t: f64, y: &[Complex], duration: f64) {
        self.load(t, y);
        self.survey.evaluate(&self.weights, &self.points, &mut self.scratch);
        let (slopes, arguments) = self.survey.values.split_at_mut(self.couplings.len());
        for (range, values) in self.ranges.iter_mut().zip(arguments) {
            *range = values.iter().fold(*range, |[low, high], &value| [low.min(value), high.max(value)]);
        }
        let term = |(&(state, input), slopes): (&(usize, usize), &mut Vec<f64>)| {
            Coupling::typical(state, &self.system.inputs[input], slopes)
        };
        let terms: Vec<Coupling> = self.couplings.iter().zip(slopes).map(term).collect();
        let states = self.system.states.len();
        if self.system.is_learned() || self.system.has_formula() {
            let limit = |axis| linear::stable_limit(&terms, self.system, &self.grid, axis, duration);
            self.keep((0..self.limits.len()).map(limit).collect());
        }
        self.linear = Operator::zero(states, self.grid.modes());
        for (term, &(_, input)) in terms.iter().zip(&self.couplings) {
            let entry = self.linear.entry(term.state, term.input.state).iter_mut().zip(&self.symbols[input]);
            entry
                .zip(&self.yields[term.state * self.grid.modes()..])
                .zip(&self.mask)
                .filter(|(_, mask)| **mask > 0.0)
                .for_each(|(((l, symbol), factor), _)| *l += symbol * factor * term.slope);
        }
    }

    /// Removes the modes that are not kept, and those about to decay into subnormal numbers, which are very slow.
    pub fn filter(&self, y: &mut [Complex]) {
        for (c, &mask) in y.iter_mut().zip(self.mask.iter().cycle()) {
            if mask == 0.0 || c.l1_norm() < 1e-140 {
                *c = Complex::ZERO;
            }
        }
    }

    /// The work of one stage of a step: transforms, products with operators, and the tape in whole batches.
    pub fn work(&self) -> f64 {
        let system = self.system;
        let (states, nodes) = (system.states.len(), system.rates.iter().map(Expr::size).sum::<usize>());
        let transforms = (system.inputs.len() + states) * (1 + 2 * system.space.len());
        let on_grid = (transforms + 3 * states * states) as f64 + 0.3 * system.weights() as f64;
        (self.grid.points() + 8) as f64 * on_grid + (self.grid.points().div_ceil(BATCH) * 30 * nodes) as f64
    }

    fn keep(&mut self, limits: Vec<usize>) {
        let (grid, scale) = (&self.grid, 1.0 / self.grid.points() as f64);
        let kept = |mode: usize| grid.harmonics.iter().zip(&limits).all(|(j, &limit)| j[mode].unsigned_abs() <= limit);
        self.mask = (0..grid.modes()).map(|mode| if kept(mode) { scale } else { 0.0 }).collect();
        self.limits = limits;
    }

    /// Puts the time and the inputs on the grid.
    fn load(&mut self, t: f64, y: &[Complex]) {
        self.points.x[self.system.time].fill(t.clamp(self.span[0], self.span[1]));
        for ((input, symbol), column) in self.system.inputs.iter().zip(&self.symbols).zip(&mut self.points.columns) {
            let state = &y[input.state * symbol.len()..];
            self.series.iter_mut().zip(symbol).zip(state).for_each(|((c, symbol), y)| *c = symbol * y);
            self.grid.synthesise(&mut self.series, column);
        }
    }
}
