//! How strongly the shortest waves on a grid must be damped.
//!
//! Central differences do not damp them, and they arise wherever a flow leaves through a side that prescribes its value.

use super::grid::Grid;
use crate::simulate::system::System;

/// A learned law's growth at the shortest wave is damped this many times over, as longer waves grow too and feel less of it.
const OVERRULE: f64 = 8.0;

/// Growth by e to this power over the whole simulation is worth no warning.
const HARMLESS: f64 = 5.0;

pub(super) struct Damping {
    /// For each state and axis, the rate at which the shortest wave is damped.
    pub rates: Vec<Vec<f64>>,
    /// For each axis, whether a learned law has made short waves grow.
    pub ill_posed: Vec<bool>,
    duration: f64,
}

impl Damping {
    pub fn new(system: &System, duration: f64) -> Damping {
        let axes = system.space.len();
        Damping { rates: vec![vec![0.0; axes]; system.states.len()], ill_posed: vec![false; axes], duration }
    }

    /// From the slopes at each node, for each coupling of a state's rate to an input.
    pub fn choose(&mut self, system: &System, grid: &Grid, couplings: &[(usize, usize)], slopes: &[Vec<f64>]) {
        for (index, axis) in grid.axes.iter().enumerate() {
            let slope = |rate: usize, state: usize, order: u8| {
                let matches = |&(own, input): &(usize, usize)| {
                    let input = &system.inputs[input];
                    (own, input.state, input.order[index], input.order.iter().sum()) == (rate, state, order, order)
                };
                couplings.iter().position(matches).map(|coupling| &slopes[coupling])
            };
            let largest =
                |slopes: Option<&Vec<f64>>| slopes.into_iter().flatten().fold(0.0, |most, s| s.abs().max(most));
            for state in 0..system.states.len() {
                // Waves that two states carry between them travel at the geometric mean of their slopes.
                let speed = |order| {
                    let pair =
                        |other| (largest(slope(state, other, order)) * largest(slope(other, state, order))).sqrt();
                    (0..system.states.len()).map(pair).fold(0.0, f64::max) / axis.spacing.powi(order.into())
                };
                // The weakest decay that the even derivatives give the shortest wave, and whether the highest opposes it.
                let (mut decay, mut backward) = (vec![0.0; grid.nodes], false);
                for (order, sign) in [(2, 1.0), (4, -1.0), (6, 1.0)] {
                    let Some(slopes) = slope(state, state, order) else { continue };
                    let factor = sign * (2.0 / axis.spacing).powi(order.into());
                    decay.iter_mut().zip(slopes).for_each(|(decay, slope)| *decay += factor * slope);
                    backward = slopes.iter().any(|slope| sign * slope < 0.0);
                }
                let decay = decay.into_iter().fold(f64::INFINITY, f64::min);
                let overruled = backward && decay < 0.0 && (system.is_learned() || system.has_formula());
                self.ill_posed[index] |= overruled && -decay * self.duration > HARMLESS;
                let rate = speed(1) + speed(3) - if overruled { OVERRULE * decay } else { 0.5 * decay.max(0.0) };
                self.rates[state][index] = if rate.is_finite() { rate.max(0.0) } else { 0.0 };
            }
        }
    }
}
