//! The scales and the points that a fit would start with, found without a step.

use std::fmt;

use super::context::Fit;
use super::joint::inverse;
use super::rows::measured::Measured;
use super::rows::rule::Kind;
use super::task::Task;
use super::{direct, expert};
use crate::error::Result;
use crate::options::{Options, Progress};
use crate::problem::Problem;
use crate::sampling::conditions;
use crate::statistics::{mean, rms};
use crate::summary::Method;

/// How a fit of one experiment starts. It measures its scales again as it goes, and adds points as its networks grow.
#[derive(Clone, Debug)]
pub struct Survey {
    /// One per field.
    pub fields: Vec<FieldScale>,
    /// The equations and conditions, by place.
    pub statements: Vec<StatementScale>,
}

/// A field is its offset, plus its size times a network's output.
#[derive(Clone, Debug)]
pub struct FieldScale {
    /// Its name.
    pub name: String,
    /// Its usual value.
    pub offset: f64,
    /// Its usual distance from that.
    pub size: f64,
}

/// How a statement enters the loss.
#[derive(Clone, Debug)]
pub struct StatementScale {
    /// As written.
    pub text: String,
    /// The usual size of its terms, which its residual is divided by.
    pub scale: f64,
    /// How many points it is fitted at.
    pub points: usize,
    /// Those points: a column per coordinate.
    pub places: Vec<Vec<f64>>,
}

/// Surveys each experiment of a problem. It refuses what a fit would, such as a missing condition.
pub fn survey(problem: &Problem, options: &Options) -> Result<Vec<Survey>> {
    options.on_threads(|| {
        let mut halt = |_: &Progress| false;
        let mut fit = Fit::new(problem, options, vec![&mut halt])?;
        conditions::check(problem, &fit.start)?;
        if options.method == Some(Method::Network) || direct::objection(problem).is_some() {
            problem.refuse_loose_jumps()?;
        }
        fit.control.stage("surveying");
        let task = match &problem.expert {
            Some(settings) => expert::first_task(&mut fit, settings),
            None => {
                let measured = Measured::new(problem, &mut fit.random);
                inverse::first_task(&mut fit, &measured).0
            }
        };
        Ok((0..problem.experiments.len()).map(|experiment| Survey::of(problem, &task, experiment)).collect())
    })
}

impl Survey {
    /// Several patches are pooled.
    fn of(problem: &Problem, task: &Task, experiment: usize) -> Survey {
        let patches = || task.patches().iter().filter(|patch| patch.experiment == experiment);
        let field = |(k, name): (usize, &String)| {
            let offset = mean(patches().map(|patch| patch.offsets[k]));
            let size = rms(patches().map(|patch| patch.sizes[k].hypot(patch.offsets[k] - offset)));
            FieldScale { name: name.clone(), offset, size }
        };
        let mut statements = Vec::new();
        for rule in task.rules()[experiment].statements.iter().filter(|rule| rule.kind != Kind::Bound) {
            let terms = || task.terms().iter().filter(|term| std::sync::Arc::ptr_eq(&term.rule, rule));
            statements.extend(rule.labels.iter().enumerate().map(|(k, text)| {
                StatementScale {
                    text: text.clone(),
                    scale: rms(terms().map(|term| term.scales[k])),
                    points: terms().map(|term| term.points.len()).sum(),
                    places: (0..problem.coordinates.len())
                        .map(|axis| terms().flat_map(|term| &term.points.x[axis]).copied().collect())
                        .collect(),
                }
            }));
        }
        Survey { fields: problem.fields.iter().enumerate().map(field).collect(), statements }
    }
}

/// An indented line for each field and statement.
impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for FieldScale { name, offset, size } in &self.fields {
            writeln!(f, "  {name}: offset {offset:.3e}, size {size:.1e}")?;
        }
        self.statements.iter().try_for_each(|StatementScale { text, scale, points, .. }| {
            writeln!(f, "  {text}: scale {scale:.1e}, {points} point{}", if *points == 1 { "" } else { "s" })
        })
    }
}
