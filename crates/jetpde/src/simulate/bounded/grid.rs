//! A grid on a box, and differences on it.

use crate::simulate::system::System;

/// Weights of the values at some nodes.
pub(super) type Stencil = Vec<(usize, f64)>;

/// A first or second derivative reaches this many nodes to each side, which gives it order eight.
pub(super) const REACH: usize = 4;

/// The nodes close up over about this many intervals next to a side. On even nodes, one-sided differences of high order
/// are unstable for the same reason that interpolation is.
const CROWDING: f64 = 2.0;

/// The members of an ensemble come in groups of so many, which the processor handles at once.
pub(super) const LANES: usize = 4;

/// The damping is the square of a difference of this order.
const ROUGHNESS: usize = 6;

pub(super) struct Axis {
    pub ticks: Vec<f64>,
    /// The widest interval.
    pub spacing: f64,
    /// How far apart neighbours along it are in the list of nodes.
    pub stride: usize,
    period: Option<f64>,
}

/// One axis for each space coordinate.
pub(super) struct Grid {
    pub axes: Vec<Axis>,
    pub nodes: usize,
}

impl Axis {
    pub fn new([low, high]: [f64; 2], periodic: bool, intervals: usize) -> Axis {
        let width = |k: usize| if periodic { 1.0 } else { ((k.min(intervals - 1 - k) as f64 + 0.5) / CROWDING).tanh() };
        let spacing = (high - low) / (0..intervals).map(width).sum::<f64>();
        let mut ticks = vec![low];
        (0..intervals - 1).for_each(|k| ticks.push(ticks[k] + spacing * width(k)));
        ticks.extend((!periodic).then_some(high));
        Axis { ticks, spacing, stride: 1, period: periodic.then_some(high - low) }
    }

    /// The derivative at x of the polynomial through `count` ticks from `first` on, which wrap or are moved inside.
    fn stencil(&self, x: f64, order: usize, first: isize, count: usize) -> Stencil {
        let n = self.ticks.len() as isize;
        let count = (count as isize).min(n);
        let first = if self.period.is_some() { first } else { first.clamp(0, n - count) };
        let index = |k: isize| k.rem_euclid(n) as usize;
        let offset = |k: isize| self.ticks[index(k)] + k.div_euclid(n) as f64 * self.period.unwrap_or(0.0) - x;
        let offsets: Vec<f64> = (first..first + count).map(|k| offset(k) / self.spacing).collect();
        let mut derivatives = vec![0.0; order + 1];
        let weight = |(j, own): (usize, &f64)| {
            // Lagrange's polynomial and its derivatives at x, one factor at a time.
            derivatives.fill(0.0);
            derivatives[0] = 1.0;
            let mut divisor = 1.0;
            for (_, other) in offsets.iter().enumerate().filter(|(k, _)| *k != j) {
                for p in (0..=order).rev() {
                    let lower = if p > 0 { p as f64 * derivatives[p - 1] } else { 0.0 };
                    derivatives[p] = lower - other * derivatives[p];
                }
                divisor *= own - other;
            }
            (index(first + j as isize), derivatives[order] / divisor * self.spacing.powi(-(order as i32)))
        };
        offsets.iter().enumerate().map(weight).collect()
    }

    pub fn interpolation(&self, x: f64) -> Stencil {
        self.derivative(x, 0)
    }

    /// A derivative between the ticks.
    pub fn derivative(&self, x: f64, order: u8) -> Stencil {
        let above = self.ticks.partition_point(|&tick| tick <= x);
        self.stencil(x, order.into(), above as isize - REACH as isize - 1, 2 * REACH + 2)
    }

    /// The derivative at a tick.
    pub fn difference(&self, tick: usize, order: u8) -> Stencil {
        let Some(lower) = usize::from(order).checked_sub(1) else { return vec![(tick, 1.0)] };
        let reach = REACH + lower / 2;
        self.stencil(self.ticks[tick], order.into(), tick as isize - reach as isize, 2 * reach + 1)
    }

    /// -DᵀD at each tick, for the high difference D. It damps the shortest wave at rate 1, and smooth ones hardly at all.
    pub fn damping(&self) -> Vec<Stencil> {
        let n = self.ticks.len();
        let mut rows = vec![Stencil::new(); n];
        for first in 0..if self.period.is_some() { n } else { n - ROUGHNESS } {
            let d = self.stencil(self.ticks[first], ROUGHNESS, first as isize, ROUGHNESS + 1);
            let size = d.iter().map(|(_, w)| w.abs()).sum::<f64>();
            for (&(i, a), &(j, b)) in d.iter().flat_map(|a| d.iter().map(move |b| (a, b))) {
                match rows[i].iter_mut().find(|(known, _)| *known == j) {
                    Some((_, weight)) => *weight -= a / size * b / size,
                    None => rows[i].push((j, -a / size * b / size)),
                }
            }
        }
        rows
    }

    /// The tick at which a node lies.
    pub fn tick(&self, node: usize) -> usize {
        node / self.stride % self.ticks.len()
    }

    /// Applies a stencil for each tick along every line. Each must vanish on constants, which then cause no rounding.
    /// Each node has a value for so many `members`.
    pub fn apply(&self, stencils: &[Stencil], members: usize, from: &[f64], to: &mut [f64]) {
        let stride = self.stride * members;
        match stride {
            1 => self.apply_in_groups::<1>(stencils, 1, from, to),
            _ if stride.is_multiple_of(LANES) && stride <= 4 * LANES => {
                self.apply_in_groups::<LANES>(stencils, stride / LANES, from, to);
            }
            _ => self.apply_to_lines(stencils, stride, from, to),
        }
    }

    /// Where neighbours lie a few `groups` of values apart, each sum stays in a register.
    fn apply_in_groups<const N: usize>(&self, stencils: &[Stencil], groups: usize, from: &[f64], to: &mut [f64]) {
        let (from, to, block) = (from.as_chunks::<N>().0, to.as_chunks_mut::<N>().0, groups * self.ticks.len());
        for (from, to) in from.chunks(block).zip(to.chunks_mut(block)) {
            for (tick, stencil) in stencils.iter().enumerate() {
                for group in 0..groups {
                    let (own, mut sum) = (from[tick * groups + group], [0.0; N]);
                    for &(k, w) in stencil {
                        let other = &from[k * groups + group];
                        for lane in 0..N {
                            sum[lane] += w * (other[lane] - own[lane]);
                        }
                    }
                    to[tick * groups + group] = sum;
                }
            }
        }
    }

    fn apply_to_lines(&self, stencils: &[Stencil], stride: usize, from: &[f64], to: &mut [f64]) {
        let block = stride * self.ticks.len();
        for (from, to) in from.chunks(block).zip(to.chunks_mut(block)) {
            for ((stencil, to), own) in stencils.iter().zip(to.chunks_mut(stride)).zip(from.chunks(stride)) {
                to.fill(0.0);
                for &(k, w) in stencil {
                    let (line, own) = (&from[k * stride..][..to.len()], &own[..to.len()]);
                    for i in 0..to.len() {
                        to[i] += w * (line[i] - own[i]);
                    }
                }
            }
        }
    }
}

impl Grid {
    pub fn new(system: &System, intervals: &[usize]) -> Grid {
        let axis = |(&axis, &n): (&usize, &usize)| Axis::new(system.bounds[axis], system.is_periodic(axis), n);
        let mut axes: Vec<Axis> = system.space.iter().zip(intervals).map(axis).collect();
        // Matrices have the narrowest band where a periodic axis, or else the shorter one, runs fastest.
        let mut turns: Vec<&mut Axis> = axes.iter_mut().collect();
        turns.sort_by_key(|axis| (axis.period.is_none(), axis.ticks.len()));
        let mut nodes = 1;
        for axis in turns {
            (axis.stride, nodes) = (nodes, nodes * axis.ticks.len());
        }
        Grid { axes, nodes }
    }

    /// A column per coordinate, with the start as the time.
    pub fn places(&self, system: &System, nodes: &[usize]) -> Vec<Vec<f64>> {
        let mut x = vec![vec![system.start; nodes.len()]; system.bounds.len()];
        for (axis, &coordinate) in self.axes.iter().zip(&system.space) {
            x[coordinate] = nodes.iter().map(|&node| axis.ticks[axis.tick(node)]).collect();
        }
        x
    }

    /// The product of a stencil along each axis.
    pub fn product(&self, along: impl Fn(usize, &Axis) -> Stencil) -> Stencil {
        self.axes.iter().enumerate().fold(vec![(0, 1.0)], |outer, (index, axis)| {
            let inner = along(index, axis);
            outer.iter().flat_map(|&(i, a)| inner.iter().map(move |&(j, b)| (i + j * axis.stride, a * b))).collect()
        })
    }

    /// About how many nodes a row of a matrix reaches to each side.
    pub fn band(&self) -> usize {
        REACH * self.axes.iter().map(|axis| axis.stride).max().unwrap_or(1)
    }
}
