//! An experiment as polynomial patches see it: equations in regions, and conditions on surfaces and at points.

mod blur;
mod regime;
mod rule;

use std::sync::{Arc, Mutex};

use jetpde_expr::{Expr, Node, Var};

use crate::engine::Program;
use crate::error::{Error, Result};
use crate::function::integral::has_integral;
use crate::problem::{Experiment, Problem, Statement, field_calls};
use crate::solution::Solution;
use crate::solution::legendre::{Point, Powers, filled};
use blur::blur;
use regime::Equation;
pub(crate) use regime::{Regime, assign};
pub(crate) use rule::{Input, Rule, Setting};

/// The most axes of a mesh.
const MOST_AXES: usize = 3;

pub(crate) struct Form<'a> {
    pub problem: &'a Problem,
    pub setting: Setting<'a>,
    /// Those of the problem, and then any fluxes that have become fields.
    pub fields: usize,
    equations: Vec<(&'a Statement, Option<Program>, Equation)>,
    pub conditions: Vec<Condition<'a>>,
    /// Those that hold at one time, if that is stepped.
    pub initial: Vec<&'a Statement>,
    /// For each field whose level is free, the rule that it is zero.
    pub gauges: Vec<(usize, Rule)>,
    /// The equations of all regions as one rule, which tells what they read.
    pub all: Rule,
    /// Those met so far, each with the equations that it has.
    regimes: Mutex<Vec<(Vec<usize>, Arc<Regime>)>>,
}

pub(crate) struct Condition<'a> {
    pub statement: &'a Statement,
    pub rule: Rule,
    pub filter: Option<Program>,
    pub site: Site,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Site {
    /// The boundary, or the part of it that the statement names.
    Boundary,
    /// Where an axis has a value.
    Plane(usize, f64),
    Point(Point),
}

impl<'a> Form<'a> {
    /// Reads an experiment whose functions are all known. Every coordinate but a `time` to step along becomes an axis.
    pub fn read(problem: &'a Problem, solution: &'a Solution, index: usize, time: Option<usize>) -> Result<Form<'a>> {
        let (experiment, setting) = (&problem.experiments[index], Setting::new(solution, index, time));
        let first = experiment.statements().next().expect("a problem has an equation");
        let is_curved = experiment.shape.is_some() || solution.territories[index].curves() > 0;
        if !(1..=MOST_AXES).contains(&setting.axes.len()) {
            return Err(refusal(
                problem,
                first,
                &format!("take 1 to {MOST_AXES} coordinates, not {}", setting.axes.len()),
            ));
        } else if is_curved && setting.axes != problem.space() {
            return Err(refusal(
                problem,
                first,
                "take shapes and curved jumps only where all their coordinates are in space",
            ));
        }
        let (mut equations, mut conditions, mut initial) = (Vec::new(), Vec::new(), Vec::new());
        let (known, mut fields) =
            (|expr: &Expr| solution.with_numbers(&solution.expand(expr, false)), problem.fields.len());
        for statement in experiment.statements() {
            let residual = known(&statement.residual());
            let held = held(problem, statement, &residual)?;
            let moves =
                |expr: &Expr| expr.any(|node| time.is_some_and(|time| *node == Node::Var(Var::Coordinate(time))));
            let filter = || statement.filter.as_ref().map(|filter| setting.compile(std::slice::from_ref(filter)));
            let value = |axis: usize| held[setting.axes[axis]];
            let fixed: Vec<usize> = (0..setting.axes.len()).filter(|&axis| value(axis).is_some()).collect();
            let site = match fixed[..] {
                _ if time.is_some_and(|time| held[time].is_some()) => {
                    initial.push(statement);
                    continue;
                }
                _ if statement.filter.as_ref().is_some_and(moves) => {
                    return Err(refusal(
                        problem,
                        statement,
                        "cannot step a statement whose `where` depends on the time",
                    ));
                }
                [] if statement.place.boundary => Site::Boundary,
                [] if !statement.mixed.is_empty() => {
                    if solution.territories[index].curves() > 0 {
                        problem.refuse_loose_jumps()?;
                    }
                    for residual in statement.mixed.iter().map(|residual| blur(&known(residual), &setting.axes)) {
                        equations.push((
                            statement,
                            filter(),
                            Equation { residual, fluxes: Vec::new(), smooth: Vec::new() },
                        ));
                    }
                    fields += statement.mixed.len() - 1;
                    continue;
                }
                [] => {
                    let fluxes = statement.fluxes.iter().map(known).collect();
                    equations.push((
                        statement,
                        filter(),
                        Equation { residual, fluxes, smooth: statement.smooth.clone() },
                    ));
                    continue;
                }
                _ if statement.place.boundary => {
                    return Err(refusal(problem, statement, "cannot read a field at another place"));
                }
                [axis] => Site::Plane(axis, value(axis).unwrap_or_default()),
                _ if fixed.len() == setting.axes.len() => {
                    Site::Point(filled(fixed.iter().filter_map(|&axis| value(axis))))
                }
                _ => {
                    return Err(refusal(
                        problem,
                        statement,
                        "cannot impose a condition along a line in three dimensions",
                    ));
                }
            };
            conditions.push(Condition { statement, rule: Rule::new(&setting, &[residual]), filter: filter(), site });
        }
        if equations.is_empty() {
            return Err(refusal(problem, first, "need an equation that holds in a region"));
        }
        let gauge = |field: usize| (field, Rule::new(&setting, &[problem.field(field)]));
        if !experiment.zero_means.is_empty() && setting.axes != problem.space() {
            return Err(refusal(problem, first, "cannot give a field zero mean at each value of another coordinate"));
        }
        Ok(Form {
            problem,
            fields,
            all: Rule::new(&setting, &equations.iter().map(|own| own.2.residual.clone()).collect::<Vec<_>>()),
            gauges: experiment.zero_means.iter().map(|own| gauge(own.field)).collect(),
            equations,
            conditions,
            initial,
            regimes: Mutex::default(),
            setting,
        })
    }

    pub fn experiment(&self) -> &'a Experiment {
        &self.problem.experiments[self.setting.experiment]
    }

    pub fn axes(&self) -> usize {
        self.setting.axes.len()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.conditions.iter().map(|condition| &condition.rule).chain([&self.all])
    }

    /// The highest order of the equations along each axis.
    pub fn orders(&self) -> Powers {
        self.all.orders()
    }

    /// Whether more than the derivatives of the fields is needed to join cells across a jump.
    pub fn has_jumps(&self) -> bool {
        self.experiment().has_flux_jump || self.equations.len() > self.fields
    }

    /// The equations that hold at a point.
    pub fn regime(&self, x: Point) -> Result<Arc<Regime>> {
        let passes =
            |filter: &Program| self.setting.evaluate(filter, &self.setting.points([x].into_iter()))[0][0] != 0.0;
        let holds = |&index: &usize| {
            let (statement, filter, _) = &self.equations[index];
            statement.place.inside.as_ref().is_none_or(|shape| shape.contains(&x, 0.0))
                && filter.as_ref().is_none_or(passes)
        };
        let holding: Vec<usize> = (0..self.equations.len()).filter(holds).collect();
        let mut regimes = self.regimes.lock().expect("nothing panics under this lock");
        if let Some((_, regime)) = regimes.iter().find(|(own, _)| *own == holding) {
            return Ok(regime.clone());
        }
        let equations: Vec<&Equation> = holding.iter().map(|&index| &self.equations[index].2).collect();
        let regime = Regime::new(&self.setting, self.fields, &equations, self.has_jumps());
        let regime = Arc::new(regime.ok_or_else(|| self.refusal("need one equation for each field, everywhere"))?);
        regimes.push((holding, regime.clone()));
        Ok(regime)
    }

    /// An error that points at the first equation.
    pub fn refusal(&self, what: &str) -> Error {
        refusal(self.problem, self.equations[0].0, what)
    }
}

/// The value of each coordinate that a statement holds fixed, by its place or as in `u(x = 0) = 1`.
fn held(problem: &Problem, statement: &Statement, residual: &Expr) -> Result<Vec<Option<f64>>> {
    let calls = field_calls(residual);
    if has_integral(residual) || calls.is_empty() {
        return Err(refusal(problem, statement, "take only statements about the fields at a point, without integrals"));
    }
    let value = |axis: usize| {
        let placed = statement.place.fixed.iter().find(|own| own.0 == axis).map(|own| own.1);
        let of_call =
            |x: &Expr| if *x == Expr::var(Var::Coordinate(axis)) { Some(placed) } else { x.as_number().map(Some) };
        let is_free = placed.is_none()
            && residual
                .rewrite(|part| calls.iter().any(|own| own.0 == *part).then(|| Expr::var(Var::Column(0))))
                .any(|node| *node == Node::Var(Var::Coordinate(axis)));
        let first = of_call(&calls[0].1.arguments[axis])?;
        let is_local = calls.iter().all(|(_, call)| of_call(&call.arguments[axis]) == Some(first));
        (is_local && (first == placed || (placed.is_none() && !is_free))).then_some(first)
    };
    let held: Option<Vec<_>> = (0..problem.coordinates.len()).map(value).collect();
    held.ok_or_else(|| refusal(problem, statement, "cannot read a field at another place"))
}

fn refusal(problem: &Problem, statement: &Statement, what: &str) -> Error {
    let help = "`jetpde solve --method network` has no such limit";
    problem.error(statement.span.clone(), &format!("polynomial patches {what}"), Some(help))
}
