//! Where two patches meet, and points there.
//!
//! A point lies a negligible step inside one patch, and its columns hold the coordinates a step inside the other. A jump in a
//! coefficient therefore falls between the two, and the fields are read from the right patch without being told.

use super::cell::Cell;
use crate::points::Points;
use crate::random::Rng;
use crate::solution::{Patch, Solution};

/// Where two patches meet.
#[derive(Clone)]
pub(crate) enum Interface {
    /// A flat cell of the near patch, and that of the far one.
    Face { near: Cell, far: Cell, axis: usize },
    /// A curved jump between two materials.
    Curve { near: Cell, far: Cell },
}

impl Interface {
    /// As dense as `interior` points in a patch.
    pub fn draw(&self, interior: usize, times: usize, random: &mut Rng) -> Points {
        match self {
            Interface::Face { near, far, axis } => {
                let beyond = |points: &Points| {
                    let mut x = points.x.clone();
                    x[*axis].fill(far.bounds[*axis][0]);
                    x
                };
                let mut points = near
                    .draw_where(times * near.count(interior), random, |points| far.holds(&Points::new(beyond(points))));
                points.columns = beyond(&points);
                points
            }
            Interface::Curve { near, far } => {
                let mut flat = near.clone();
                flat.bounds[0][1] = flat.bounds[0][0];
                crossings(near, far, 3 * times * flat.count(interior), random)
            }
        }
    }
}

/// Points where lines from one material to another pass straight from the first into the second, by bisection.
fn crossings(near: &Cell, far: &Cell, count: usize, random: &mut Rng) -> Points {
    let territory = &near.territory;
    let (from, to) = (near.draw(count, random), far.draw(count, random));
    let rows: Vec<usize> = (0..from.len().min(to.len())).collect();
    let shuffled = crate::random::choose((0..to.len()).map(|_| 1.0), rows.len(), random);
    let (mut from, mut to) = (from.select(&rows), to.select(&shuffled));
    for axis in (0..from.x.len()).filter(|axis| !territory.curved_axes.contains(axis)) {
        to.x[axis].clone_from(&from.x[axis]);
    }
    // The ends stay well over a rounding error apart, as an equation may round its own comparison differently.
    for _ in 0..40 {
        let middle: Vec<Vec<f64>> =
            from.x.iter().zip(&to.x).map(|(a, b)| a.iter().zip(b).map(|(a, b)| 0.5 * (a + b)).collect()).collect();
        for (row, material) in territory.materials(&middle).into_iter().enumerate() {
            let end = if Some(material) == near.material { &mut from } else { &mut to };
            end.x.iter_mut().zip(&middle).for_each(|(x, middle)| x[row] = middle[row]);
        }
    }
    for (a, b) in from.x.iter_mut().flatten().zip(to.x.iter_mut().flatten()) {
        (*a, *b) = (2.0 * *a - *b, 2.0 * *b - *a);
    }
    let within = |cell: &Cell, points: &Points| {
        let boxed =
            |row: usize| points.x.iter().zip(&cell.bounds).all(|(x, &[low, high])| (low..=high).contains(&x[row]));
        cell.holds(points).into_iter().enumerate().map(|(row, holds)| holds && boxed(row)).collect::<Vec<bool>>()
    };
    let (near_holds, far_holds) = (within(near, &from), within(far, &to));
    let curve = (near.material.unwrap_or(0) ^ far.material.unwrap_or(0)).trailing_zeros() as usize;
    let slope = |axis: usize| {
        let h = 1e-6 * (near.bounds[axis][1] - near.bounds[axis][0]);
        let [ahead, behind] = [h, -h].map(|h| {
            let mut x = from.x.clone();
            x[axis].iter_mut().for_each(|x| *x += h);
            territory.level(curve, &x)
        });
        ahead.iter().zip(behind).map(|(ahead, behind)| (ahead - behind) / (2.0 * h)).collect::<Vec<f64>>()
    };
    let mut normal: Vec<Vec<f64>> = (0..from.x.len()).map(slope).collect();
    for &row in &rows {
        let length = normal.iter().map(|n| n[row] * n[row]).sum::<f64>().sqrt();
        normal.iter_mut().for_each(|n| n[row] /= length);
    }
    let kept: Vec<usize> =
        rows.into_iter().filter(|&row| near_holds[row] && far_holds[row] && normal[0][row].is_finite()).collect();
    Points { x: from.x, normal, columns: to.x, ..Points::default() }.select(&kept)
}

/// The interfaces of a patch with another of its experiment: across the first's lower faces, or a curve if `curved`.
pub(crate) fn interfaces(solution: &Solution, own: &Patch, other: &Patch, curved: bool) -> Vec<Interface> {
    let [mut near, mut far] = [own, other].map(|patch| Cell::whole(solution, own.experiment, &patch.region));
    let overlap: Vec<[f64; 2]> =
        near.bounds.iter().zip(&far.bounds).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]).collect();
    let open = |axis: usize| overlap[axis][0] < overlap[axis][1];
    let mut interfaces = Vec::new();
    if curved && near.material != far.material && (0..overlap.len()).all(open) {
        interfaces.push(Interface::Curve { near: near.clone(), far: far.clone() });
    }
    for axis in (0..overlap.len()).filter(|&axis| (0..overlap.len()).all(|other| other == axis || open(other))) {
        let low = own.region.bounds[axis][0];
        let face = match solution.periods[own.experiment][axis] {
            Some([first, last]) if low == first && own.region.bounds[axis][1] < last => last,
            _ => low,
        };
        if other.region.bounds[axis][1] == face {
            let step = near.territory.step(axis);
            (near.bounds, far.bounds) = (overlap.clone(), overlap.clone());
            (near.bounds[axis], far.bounds[axis]) = ([low + step; 2], [face - step; 2]);
            interfaces.push(Interface::Face { near: near.clone(), far: far.clone(), axis });
        }
    }
    interfaces
}
