//! A system on a grid: y' = f(t, y), where y holds the states of one node after another.
//!
//! An ensemble steps several members at once, which differ in some numbers. Each entry of y then has a value for each member in turn.

use jetpde_expr::{BATCH, Expr, Var};

use super::damping::Damping;
use super::grid::{Grid, LANES, Stencil};
use super::sheet::Sheet;
use super::sides::Side;
use super::walls::Walls;
use crate::engine::{Scratch, Weights};
use crate::error::Result;
use crate::points::Points;
use crate::simulate::compiled::Compiled;
use crate::simulate::initial::Initial;
use crate::simulate::system::{System, intern};

pub(super) struct Lines<'a> {
    pub system: &'a System<'a>,
    pub grid: Grid,
    /// One, or a multiple of [`LANES`].
    pub members: usize,
    /// By about this share, their numbers differ.
    pub spread: f64,
    /// They replace the rates of the entries that they fix.
    pub walls: Walls<'a>,
    pub damping: Damping,
    /// The range so far of each of the system's arguments.
    pub ranges: Vec<[f64; 2]>,
    /// The work of one evaluation, and all that has been done since this was last taken.
    pub cost: f64,
    pub work: f64,
    /// For each axis, order and tick.
    differences: Vec<Vec<Vec<Stencil>>>,
    /// For each axis and tick.
    dampers: Vec<Vec<Stencil>>,
    /// The columns after those of the inputs.
    sheets: Vec<Sheet>,
    /// The pairs of a state and an input on which its rate depends.
    couplings: Vec<(usize, usize)>,
    rates: Compiled,
    /// The slope of each coupling, then the system's arguments.
    survey: Compiled,
    /// What that has given for the first member.
    surveyed: Vec<Vec<f64>>,
    points: Points,
    weights: Weights<'a>,
    scratch: Scratch,
    /// Each state at the nodes, and room for one more.
    planes: Vec<Vec<f64>>,
    spare: Vec<f64>,
}

impl<'a> Lines<'a> {
    pub fn new(system: &'a System, sides: &[Side], intervals: &[usize], until: f64) -> Result<Lines<'a>> {
        let grid = Grid::new(system, intervals);
        let members = if system.varied.is_empty() { 1 } else { (system.varied.len() + 1).next_multiple_of(LANES) };
        let (couplings, survey) = system.survey();
        let mut sheets = Vec::new();
        let mut hoist = |expr: &Expr| {
            expr.rewrite(|part| {
                Some(Expr::var(Var::Column(system.inputs.len() + intern(&mut sheets, Sheet::of(system, part)?))))
            })
        };
        let [rates, survey] = [&system.rates, &survey].map(|list| list.iter().map(&mut hoist).collect::<Vec<_>>());
        let columns = vec![vec![0.0; grid.nodes]; system.inputs.len() + sheets.len()];
        let points = Points { columns, ..Points::new(grid.places(system, &(0..grid.nodes).collect::<Vec<_>>())) };
        let (points, size) = (points.repeated(members), grid.nodes * members);
        let differences = grid.axes.iter().enumerate().map(|(index, axis)| {
            let highest = system.inputs.iter().map(|input| input.order[index]).max().unwrap_or(0);
            (0..=highest).map(|order| (0..axis.ticks.len()).map(|k| axis.difference(k, order)).collect()).collect()
        });
        let walls = Walls::new(system, sides, &grid, members, until)?;
        let passes = points.columns.len() + system.states.len() * grid.axes.len();
        let on_grid =
            (grid.nodes * members.div_ceil(LANES) * 10 * passes) as f64 + 0.3 * (size * system.weights()) as f64;
        let tape = (4 + size * 30 / BATCH) * rates.iter().map(Expr::size).sum::<usize>();
        Ok(Lines {
            system,
            cost: on_grid + tape as f64 + walls.work + 200.0,
            members,
            spread: 1.0,
            work: 0.0,
            walls,
            damping: Damping::new(system, until - system.start),
            ranges: vec![[f64::INFINITY, f64::NEG_INFINITY]; system.tracked().len()],
            differences: differences.collect(),
            dampers: grid.axes.iter().map(|axis| axis.damping()).collect(),
            sheets,
            couplings,
            rates: Compiled::new(&rates, system, &points),
            survey: Compiled::new(&survey, system, &points),
            surveyed: Vec::new(),
            points,
            weights: Weights::of(system.solution),
            scratch: Scratch::default(),
            planes: vec![vec![0.0; size]; system.states.len()],
            spare: vec![0.0; size],
            grid,
        })
    }

    /// Gives each member its numbers.
    pub fn set_unknowns(&mut self, members: &[Vec<f64>]) {
        self.points.set_unknowns(members);
        self.walls.set_unknowns(members);
    }

    /// y at the start, where it meets the boundary conditions.
    pub fn initial(&mut self, initial: &Initial) -> Result<Vec<f64>> {
        self.points.x[self.system.time].fill(self.system.start);
        let mut y = interleave(&initial.at(self.system, &self.points)?, self.members);
        self.walls.impose(self.system.start, &mut y);
        Ok(y)
    }

    /// f(t, y), with zeros in the fixed entries.
    pub fn rates(&mut self, t: f64, y: &[f64]) -> Vec<f64> {
        self.load(t, y);
        self.rates.evaluate(&self.weights, &self.points, &mut self.scratch);
        for (state, values) in self.rates.values.iter_mut().enumerate() {
            for ((axis, damper), &rate) in self.grid.axes.iter().zip(&self.dampers).zip(&self.damping.rates[state]) {
                if rate > 0.0 {
                    axis.apply(damper, self.members, &self.planes[state], &mut self.spare);
                    values.iter_mut().zip(&self.spare).for_each(|(value, damped)| *value += rate * damped);
                }
            }
        }
        let mut f = interleave(&self.rates.values, self.members);
        self.walls.clear(&mut f);
        self.work += self.cost;
        f
    }

    /// Finds the slopes of the rates and the ranges of the arguments at y.
    pub fn survey(&mut self, t: f64, y: &[f64]) {
        self.load(t, y);
        self.survey.evaluate(&self.weights, &self.points, &mut self.scratch);
        let of_first = |values: &Vec<f64>| values.iter().step_by(self.members).copied().collect();
        self.surveyed = self.survey.values.iter().map(of_first).collect();
        let (slopes, arguments) = self.surveyed.split_at_mut(self.couplings.len());
        slopes.iter_mut().flatten().filter(|slope| !slope.is_finite()).for_each(|slope| *slope = 0.0);
        // The rates of a node on a side are not used.
        let (states, fixed) = (self.planes.len(), &self.walls.fixed);
        for (&(state, _), slopes) in self.couplings.iter().zip(slopes) {
            fixed.iter().filter(|&entry| entry % states == state).for_each(|entry| slopes[entry / states] = f64::NAN);
        }
        for (range, values) in self.ranges.iter_mut().zip(arguments) {
            *range = values.iter().fold(*range, |[low, high], &value| [low.min(value), high.max(value)]);
        }
        self.work += 4.0 * self.cost;
    }

    /// Suits the damping to the last survey.
    pub fn damp(&mut self) {
        self.damping.choose(self.system, &self.grid, &self.couplings, &self.surveyed);
    }

    /// The slopes of f by y at the last survey, row by row. Repeats add up.
    pub fn jacobian(&mut self) -> Vec<Stencil> {
        let (states, grid) = (self.planes.len(), &self.grid);
        let mut rows = vec![Stencil::new(); grid.nodes * states];
        for (&(state, input), slopes) in self.couplings.iter().zip(&self.surveyed) {
            let input = &self.system.inputs[input];
            for (node, &slope) in slopes.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
                let stencil =
                    grid.product(|k, axis| self.differences[k][usize::from(input.order[k])][axis.tick(node)].clone());
                rows[node * states + state].extend(stencil.iter().map(|&(n, w)| (n * states + input.state, slope * w)));
            }
        }
        for (entry, row) in rows.iter_mut().enumerate() {
            for ((axis, damper), &rate) in grid.axes.iter().zip(&self.dampers).zip(&self.damping.rates[entry % states])
            {
                let (tick, step) = (axis.tick(entry / states), axis.stride * states);
                let terms = damper[tick].iter().filter(|_| rate > 0.0);
                row.extend(terms.map(|&(k, w)| (entry - tick * step + k * step, rate * w)));
            }
        }
        self.walls.fixed.iter().for_each(|&entry| rows[entry].clear());
        self.work += 20.0 * rows.iter().map(Vec::len).sum::<usize>() as f64;
        rows
    }

    /// The root mean square of each state.
    pub fn norms(&self, y: &[f64]) -> Vec<f64> {
        let (width, members) = (self.planes.len() * self.members, self.members);
        let power = |state: usize| {
            let mut sums = [0.0; LANES];
            for node in y[state * members..].chunks(width) {
                match node[..members].as_chunks::<LANES>() {
                    ([], [value]) => sums[0] += value * value,
                    (groups, _) => groups.iter().for_each(|own| (0..LANES).for_each(|k| sums[k] += own[k] * own[k])),
                }
            }
            sums.iter().sum::<f64>()
        };
        (0..self.planes.len()).map(|state| (power(state) / self.spare.len() as f64).sqrt()).collect()
    }

    /// Puts the time, the inputs and the sheets on the grid.
    fn load(&mut self, t: f64, y: &[f64]) {
        let (system, members) = (self.system, self.members);
        let moved = self.points.x[system.time][0] != t || t == system.start;
        self.points.x[system.time].fill(t);
        separate(y, members, &mut self.planes);
        let (inputs, sheets) = self.points.columns.split_at_mut(system.inputs.len());
        for (input, column) in system.inputs.iter().zip(inputs) {
            column.copy_from_slice(&self.planes[input.state]);
            for ((axis, differences), &order) in self.grid.axes.iter().zip(&self.differences).zip(&input.order) {
                if order > 0 {
                    axis.apply(&differences[usize::from(order)], members, column, &mut self.spare);
                    std::mem::swap(column, &mut self.spare);
                }
            }
        }
        for (sheet, column) in self.sheets.iter().zip(sheets).filter(|_| moved) {
            sheet.read(system, &self.grid, t, &mut self.spare[..self.grid.nodes]);
            column.chunks_exact_mut(members).zip(&self.spare).for_each(|(values, value)| values.fill(*value));
        }
    }
}

/// y, from a plane for each state.
fn interleave(planes: &[Vec<f64>], members: usize) -> Vec<f64> {
    let mut y = vec![0.0; planes.len() * planes[0].len()];
    for (state, plane) in planes.iter().enumerate() {
        copy_groups([members, planes.len() * members], members, plane, &mut y[state * members..]);
    }
    y
}

/// The reverse.
fn separate(y: &[f64], members: usize, planes: &mut [Vec<f64>]) {
    let states = planes.len();
    for (state, plane) in planes.iter_mut().enumerate() {
        copy_groups([states * members, members], members, &y[state * members..], plane);
    }
}

/// Copies groups of `width` values, whose starts are so many `steps` apart on either side.
fn copy_groups(steps: [usize; 2], width: usize, from: &[f64], to: &mut [f64]) {
    let pairs = from.chunks(steps[0]).zip(to.chunks_mut(steps[1]));
    // With a known width, no copy is a call.
    match width {
        1 => pairs.for_each(|(from, to)| to[0] = from[0]),
        LANES => pairs.for_each(|(from, to)| to[..LANES].copy_from_slice(&from[..LANES])),
        _ => pairs.for_each(|(from, to)| to[..width].copy_from_slice(&from[..width])),
    }
}
