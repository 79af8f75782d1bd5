//! What joins two patches: the quantities that are continuous between them, and points where they meet.
//!
//! A tie's point lies a negligible step inside one patch, and its columns hold the coordinates a step inside the other. A jump in
//! a coefficient therefore falls between the two, and the fields are read from the right patch without being told.

use jetpde_expr::{Expr, Var};

use super::Rng;
use super::rule::{Kind, Rule, Rules, field_at, field_calls};
use super::sample::{Cell, passing};
use super::term::{Term, Zone};
use crate::engine::Program;
use crate::points::Points;
use crate::problem::{Place, Statement};
use crate::solution::{Patch, Solution};

/// Where two patches meet.
#[derive(Clone)]
pub(super) enum Seam {
    /// A flat cell of the near patch, and that of the far one.
    Face { near: Cell, far: Cell, axis: usize },
    /// A curved jump between two materials.
    Curve { near: Cell, far: Cell },
}

impl Seam {
    /// As dense as `interior` points in a patch.
    pub fn draw(&self, interior: usize, times: usize, random: &mut Rng) -> Points {
        match self {
            Seam::Face { near, far, axis } => {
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
            Seam::Curve { near, far } => {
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
    let shuffled = super::sample::choose((0..to.len()).map(|_| 1.0), rows.len(), random);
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
    Points { x: from.x, normal, columns: to.x }.select(&kept)
}

/// The seams of a patch with another of its experiment: across the first's lower faces, or a curve if `curved`.
fn seams(solution: &Solution, own: &Patch, other: &Patch, curved: bool) -> Vec<Seam> {
    let [mut near, mut far] = [own, other].map(|patch| Cell::whole(solution, own.experiment, &patch.region));
    let overlap: Vec<[f64; 2]> =
        near.bounds.iter().zip(&far.bounds).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]).collect();
    let open = |axis: usize| overlap[axis][0] < overlap[axis][1];
    let mut seams = Vec::new();
    if curved && near.material != far.material && (0..overlap.len()).all(open) {
        seams.push(Seam::Curve { near: near.clone(), far: far.clone() });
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
            seams.push(Seam::Face { near: near.clone(), far: far.clone(), axis });
        }
    }
    seams
}

/// The equations that hold at the first of some points.
fn holding<'a>(equations: &'a [Statement], solution: &Solution, patch: &Patch, x: &[Vec<f64>]) -> Vec<&'a Statement> {
    let point = Points::new(x.to_vec()).select(&[0]);
    let holds = |equation: &&Statement| {
        let cell = Cell { inside: equation.place.inside.clone(), ..Cell::domain(solution, patch.experiment) };
        let filter = equation.filter.as_ref().map(|filter| Program::compile(std::slice::from_ref(filter), solution));
        let whole = equation.place.fixed.is_empty() && !equation.place.boundary;
        whole
            && (cell.inside.is_none() || cell.holds(&point)[0])
            && passing(filter.as_ref(), solution, patch.experiment)(&point)[0]
    };
    equations.iter().filter(holds).collect()
}

/// What is continuous across a surface with this normal, as a pair of expressions each: the fluxes of equations in conservation form,
/// and each field's normal derivatives below those, or else below the equations' order.
fn continuous(near: &[&Statement], far: &[&Statement], normal: &[Expr], fields: usize) -> Vec<[Expr; 2]> {
    let crossed = |axis: &usize| normal[*axis].as_number() != Some(0.0);
    let across = |flux: &Expr| {
        flux.substitute(|var| if let Var::Normal(axis) = var { Some(normal[axis].clone()) } else { None })
    };
    let (mut pairs, mut orders) = (Vec::new(), vec![0; fields]);
    for (index, equation) in near.iter().enumerate() {
        let partner =
            far.get(index).filter(|other| near.len() == far.len() && other.fluxes.len() == equation.fluxes.len());
        let fluxes: Vec<[Expr; 2]> = partner
            .iter()
            .flat_map(|other| equation.fluxes.iter().zip(&other.fluxes))
            .map(|(a, b)| [a, b].map(across))
            .collect();
        let conserved = !fluxes.is_empty() && fluxes.iter().all(|[flux, _]| flux.as_number().is_none());
        for (_, call) in field_calls(&(&equation.left - &equation.right)) {
            let order = (0..normal.len()).filter(crossed).map(|axis| call.order[axis]).max().unwrap_or(0);
            orders[call.output] =
                orders[call.output].max(if conserved { order.min(equation.smooth[call.output]) } else { order });
        }
        pairs.extend(fluxes.into_iter().filter(|_| conserved));
    }
    for (field, order) in orders.into_iter().enumerate() {
        let mut derivative = field_at((field, vec![0; normal.len()]), Var::Coordinate);
        for _ in 0..order {
            pairs.push([derivative.clone(), derivative.clone()]);
            derivative =
                normal.iter().enumerate().map(|(axis, n)| n * derivative.derivative(Var::Coordinate(axis))).sum();
        }
    }
    pairs
}

/// The ties of a patch to those below it, across periodic seams too, and to earlier ones of other materials.
pub(super) fn ties(rules: &[Rules], solution: &Solution, patch: usize, random: &mut Rng) -> Vec<Term> {
    let own = &solution.patches[patch];
    let (equations, dimensions) = (&rules[own.experiment].equations, own.region.bounds.len());
    let mut terms = Vec::new();
    for (neighbour, other) in
        solution.patches.iter().enumerate().filter(|(k, other)| *k != patch && other.experiment == own.experiment)
    {
        for seam in seams(solution, own, other, neighbour < patch) {
            let points = seam.draw(1000, 1, random);
            if points.len() == 0 {
                continue;
            }
            let component = |axis: usize| match &seam {
                Seam::Face { axis: crossed, .. } => Expr::number(f64::from(axis == *crossed)),
                Seam::Curve { near, .. } if near.territory.curved_axes.contains(&axis) => Expr::var(Var::Normal(axis)),
                Seam::Curve { .. } => Expr::number(0.0),
            };
            let (near, far) =
                (holding(equations, solution, own, &points.x), holding(equations, solution, other, &points.columns));
            let beyond = |expr: &Expr| {
                expr.substitute(
                    |var| if let Var::Coordinate(axis) = var { Some(Expr::var(Var::Column(axis))) } else { None },
                )
            };
            let pairs = continuous(&near, &far, &(0..dimensions).map(component).collect::<Vec<_>>(), own.sizes.len());
            let residuals: Vec<_> =
                pairs.iter().map(|[near, far]| ("continuity between patches".to_owned(), near - beyond(far))).collect();
            if !residuals.is_empty() {
                let rule = Rule::new(Kind::Tie, Place::default(), None, residuals, solution);
                terms.push(Term::new(&rule, solution, patch, Zone::Seam { seam, neighbour }));
            }
        }
    }
    terms
}
