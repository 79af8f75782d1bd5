//! What callbacks have changed: the weights of parts of the loss, and added points.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::control::Control;
use super::rule::Kind;
use super::sample::passing;
use super::task::Task;
use super::term::{Term, Zone};
use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::{Problem, Statement};
use crate::solution::Solution;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Steering {
    /// By a statement's text.
    statements: BTreeMap<String, f64>,
    /// By experiment and data set.
    data: BTreeMap<(usize, usize), f64>,
    /// By experiment, as [`bits`].
    points: BTreeMap<usize, BTreeSet<Vec<u64>>>,
}

/// The coordinates of a point, in a form that can be looked up.
fn bits(x: &[Vec<f64>], row: usize) -> Vec<u64> {
    x.iter().map(|column| column[row].to_bits()).collect()
}

impl Steering {
    pub fn set_weight(&mut self, problem: &Problem, part: &str, weight: f64) -> Result<()> {
        if !(weight >= 0.0 && weight.is_finite()) {
            return Err(Error::Input(format!("the weight of `{part}` is {weight}: give a finite number, 0 or more")));
        }
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let (mut statements, mut data) = (Vec::new(), Vec::new());
        for (index, experiment) in problem.experiments.iter().enumerate() {
            for (group, members) in [("equations", &experiment.equations), ("conditions", &experiment.conditions)] {
                let meant = |statement: &&Statement| part == group || squeezed(part) == squeezed(&statement.text);
                statements.extend(members.iter().filter(meant).map(|statement| (statement.text.clone(), weight)));
            }
            let sets = experiment.data.iter().enumerate().filter(|(_, set)| part == "data" || part == set.file);
            data.extend(sets.map(|(set, _)| ((index, set), weight)));
        }
        if statements.is_empty() && data.is_empty() {
            let advice = "give a statement or a data file as written, or `equations`, `conditions` or `data`";
            return Err(Error::Input(format!("the problem has no `{part}` to weigh: {advice}")));
        }
        self.statements.extend(statements);
        self.data.extend(data);
        Ok(())
    }

    pub fn add_points(&mut self, problem: &Problem, experiment: usize, x: &[Vec<f64>]) -> Result<()> {
        let (count, coordinates) = (problem.experiments.len(), problem.coordinates.len());
        if experiment >= count {
            return Err(Error::Input(format!("there is no experiment {experiment}: the problem has {count}, from 0")));
        }
        if x.len() != coordinates || x.iter().any(|column| column.len() != x[0].len()) {
            return Err(Error::Input(format!("points need {coordinates} columns of one length, one per coordinate")));
        }
        self.points.entry(experiment).or_default().extend((0..x[0].len()).map(|row| bits(x, row)));
        Ok(())
    }

    /// The added points that belong to a term.
    fn points_of(&self, term: &Term, solution: &Solution) -> Points {
        let mut points = Points::default();
        let (Some(added), Zone::Cells(cells), Kind::Equation, None) =
            (self.points.get(&term.experiment), &term.zone, term.rule.kind, &term.rule.moments)
        else {
            return points;
        };
        for cell in cells {
            let within = |(&x, [low, high]): (&u64, &[f64; 2])| (*low..=*high).contains(&f64::from_bits(x));
            let rows = || added.iter().filter(|point| point.iter().zip(&cell.bounds).all(within));
            let column = |axis: usize| rows().map(|point| f64::from_bits(point[axis])).collect();
            let near = Points::new((0..cell.bounds.len()).map(column).collect());
            if near.len() > 0 {
                let holds = cell.holds(&near);
                let passes = passing(term.rule.filter.as_ref(), solution, term.experiment)(&near);
                points.append(&near.select(&(0..near.len()).filter(|&k| holds[k] && passes[k]).collect::<Vec<_>>()));
            }
        }
        points
    }
}

impl Task {
    /// Takes up what callbacks have changed since the last round.
    pub(super) fn steer(&mut self, control: &Control) {
        self.steer_by(control.steering());
    }

    pub(super) fn steer_by(&mut self, steering: Option<Arc<Steering>>) {
        if steering != self.steering {
            self.unpin();
            self.steering = steering;
            self.pin();
            self.weigh();
        }
    }

    /// Joins the added points to the terms' own. The weights must be set again.
    pub(super) fn pin(&mut self) {
        let Some(steering) = &self.steering else { return };
        for term in &mut self.terms {
            let mut points = steering.points_of(term, &self.solution);
            if points.len() > 0 {
                points.append(&term.points);
                term.place(&self.solution, &points);
            }
        }
    }

    /// Takes the added points out again, so that the others can be renewed.
    pub(super) fn unpin(&mut self) {
        let Some(steering) = &self.steering else { return };
        for term in self.terms.iter_mut().filter(|term| term.rule.kind == Kind::Equation) {
            let Some(added) = steering.points.get(&term.experiment) else { continue };
            let own = (0..term.points.len()).filter(|&row| !added.contains(&bits(&term.points.x, row)));
            term.place(&self.solution, &term.points.select(&own.collect::<Vec<_>>()));
        }
    }

    /// Multiplies the rows' weights by the roots of the callbacks' weights.
    pub(super) fn emphasise(&mut self) {
        let Some(steering) = &self.steering else { return };
        for term in &mut self.terms {
            for (label, weights) in term.rule.labels.iter().zip(&mut term.weights) {
                let weight = match term.rule.kind {
                    Kind::Data { set, .. } => steering.data.get(&(term.experiment, set)),
                    Kind::Equation | Kind::Condition => steering.statements.get(label),
                    _ => None,
                };
                let root = weight.map_or(1.0, |weight| weight.sqrt());
                weights.iter_mut().for_each(|own| *own *= root);
            }
        }
    }
}
