//! The values of everything that a fit seeks: fields, numbers and functions.

pub(crate) mod design;
pub(crate) mod frames;
pub(crate) mod legendre;
mod patch;
mod piecewise;
mod reshape;
mod territory;
mod trial;

use std::sync::Arc;

pub(crate) use patch::{Feature, Patch, Region};
pub(crate) use piecewise::{Piecewise, Polynomial};
pub(crate) use territory::{Material, Territory};

use jetpde_expr::{Expr, Node, Var};

use crate::function::formula::Formula;
use crate::function::integral::Space;
use crate::function::landmarks::Landmarks;
use crate::function::law::Law;
use crate::function::table::Table;
use crate::problem::expert::Trial;
use crate::problem::{FIELDS, Function, FunctionKind, Problem};
use legendre::Powers;

/// What stands for a function of the problem.
#[derive(Clone, Debug)]
pub(crate) enum Callee {
    /// An unknown function that has no values yet.
    Unset,
    Law(Law),
    Formula(Formula),
    Table(Arc<Table>),
}

impl Callee {
    /// What a fit may change of it.
    pub fn weights(&self) -> &[f64] {
        match self {
            Callee::Law(law) => &law.weights,
            Callee::Formula(formula) => &formula.coefficients,
            Callee::Unset | Callee::Table(_) => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Solution {
    /// The patches of all experiments, where networks stand for the fields.
    pub patches: Vec<Patch>,
    /// Otherwise, the fields of each experiment.
    pub polynomials: Vec<Arc<Piecewise>>,
    /// For each experiment and coordinate, the interval of a period.
    pub periods: Vec<Vec<Option<[f64; 2]>>>,
    /// One per experiment.
    pub territories: Vec<Arc<Territory>>,
    /// For each experiment, what its integrals are over.
    pub spaces: Arc<[Space]>,
    pub numbers: Vec<f64>,
    /// One for each of the problem's functions.
    pub callees: Vec<Callee>,
    /// Whether the networks' kernels run in `f32`.
    pub single: bool,
    /// For each field, its trial form; or nothing at all.
    pub trials: Vec<Option<Trial>>,
}

impl Solution {
    /// The starting guesses and the known functions, with no fields yet.
    pub fn start(problem: &Problem) -> Solution {
        let periods = |bounds: &[[f64; 2]]| {
            problem.coordinates.iter().zip(bounds).map(|(c, &ends)| c.periodic.then_some(ends)).collect()
        };
        let callee = |function: &Function| match &function.kind {
            FunctionKind::Learned(law) => Callee::Law(Law::clone(law)),
            FunctionKind::Table(table) => Callee::Table(table.clone()),
            FunctionKind::Found(formula) => Callee::Formula(Formula::clone(formula)),
            FunctionKind::Formula(_) => Callee::Formula(Formula::empty(&function.arguments)),
            FunctionKind::Network(_) => Callee::Unset,
        };
        Solution {
            patches: Vec::new(),
            polynomials: Vec::new(),
            single: false,
            territories: problem.experiments.iter().map(|own| Arc::new(Territory::new(problem, own))).collect(),
            trials: problem.expert.as_ref().map_or(Vec::new(), |expert| expert.network.trials.clone()),
            periods: problem.experiments.iter().map(|experiment| periods(&experiment.bounds)).collect(),
            spaces: problem.spaces().collect(),
            numbers: problem.numbers.iter().map(|number| number.start).collect(),
            callees: problem.functions.iter().map(callee).collect(),
        }
    }

    fn polynomial_patches(&self) -> impl Iterator<Item = &Polynomial> {
        self.polynomials.iter().flat_map(|fields| &fields.patches)
    }

    /// The patches of either kind.
    pub fn patch_count(&self) -> usize {
        self.patches.len() + self.polynomial_patches().count()
    }

    /// The weights of all the patches' networks, or the coefficients of their polynomials.
    pub fn patch_weights(&self) -> usize {
        let coefficients = self.polynomial_patches().map(|patch| patch.coefficients.len());
        self.patches.iter().map(|patch| patch.weights.len()).chain(coefficients).sum()
    }

    /// Some derivatives of an experiment's polynomial fields, at the points whose columns are `x`.
    pub fn polynomial_values(&self, experiment: usize, x: &[&[f64]], wanted: &[(usize, Powers)]) -> Vec<Vec<f64>> {
        let wrapped = |(axis, x): (usize, &&[f64])| x.iter().map(|&x| self.wrap(experiment, axis, x)).collect();
        let x: Vec<Vec<f64>> = x.iter().enumerate().map(wrapped).collect();
        let materials = self.territories[experiment].materials(&x);
        self.polynomials[experiment].evaluate(&legendre::points(&x), &materials, wanted)
    }

    /// The same numbers and functions, with other patches.
    pub fn with_patches(&self, patches: Vec<Patch>) -> Solution {
        Solution {
            patches,
            polynomials: Vec::new(),
            single: self.single,
            trials: self.trials.clone(),
            periods: self.periods.clone(),
            territories: self.territories.clone(),
            spaces: self.spaces.clone(),
            numbers: self.numbers.clone(),
            callees: self.callees.clone(),
        }
    }

    /// The law that stands for the problem's function `index`.
    pub fn law(&self, index: usize) -> Option<&Law> {
        match self.callees.get(index)? {
            Callee::Law(law) => Some(law),
            _ => None,
        }
    }

    /// The table that stands for the problem's function `index`.
    pub fn table(&self, index: usize) -> Option<&Arc<Table>> {
        match self.callees.get(index)? {
            Callee::Table(table) => Some(table),
            _ => None,
        }
    }

    /// An expression with the values of the unknown numbers.
    pub fn with_numbers(&self, expr: &Expr) -> Expr {
        expr.substitute(|var| if let Var::Unknown(index) = var { Some(self.numbers[index].into()) } else { None })
    }

    /// Where the known parts of some expressions jump or have pulses, within a box.
    pub fn landmarks(&self, expressions: &[Expr], bounds: &[[f64; 2]]) -> Landmarks {
        Landmarks::find(expressions, bounds, &|call| self.table(call.function.checked_sub(1)?).map(|table| &**table))
    }

    /// What all patches share, as `Var::Unknown` counts it: the numbers, then each function's weights.
    pub fn shared(&self) -> Vec<f64> {
        self.numbers.iter().chain(self.callees.iter().flat_map(Callee::weights)).copied().collect()
    }

    pub fn set_shared(&mut self, shared: &[f64]) {
        let weights = self.callees.iter_mut().filter_map(|callee| match callee {
            Callee::Law(law) => Some(&mut law.weights),
            Callee::Formula(formula) => Some(&mut formula.coefficients),
            Callee::Unset | Callee::Table(_) => None,
        });
        self.numbers.iter_mut().chain(weights.flatten()).zip(shared).for_each(|(own, value)| *own = *value);
    }

    /// The shared entries, and then those of the patches of each experiment in turn.
    pub fn weights(&self) -> Vec<f64> {
        let mut patches: Vec<&Patch> = self.patches.iter().collect();
        patches.sort_by_key(|patch| patch.experiment);
        self.shared().into_iter().chain(patches.into_iter().flat_map(|patch| patch.weights.clone())).collect()
    }

    /// The solution with other [weights](Solution::weights).
    pub fn with_weights(&self, weights: &[f64]) -> Solution {
        let mut solution = self.clone();
        solution.set_shared(weights);
        solution.patches.sort_by_key(|patch| patch.experiment);
        let own = solution.patches.iter_mut().flat_map(|patch| &mut patch.weights);
        own.zip(&weights[self.shared().len()..]).for_each(|(own, weight)| *own = *weight);
        solution
    }

    /// Where the weights of function `index` start in [`Solution::shared`].
    pub fn first_weight(&self, index: usize) -> usize {
        self.numbers.len() + self.callees[..index].iter().map(|callee| callee.weights().len()).sum::<usize>()
    }

    /// Writes out each call of a formula, and with `laws` of a network law too, with its weights as unknowns.
    pub fn expand(&self, expr: &Expr, laws: bool) -> Expr {
        expr.rewrite(|part| match part.node() {
            Node::Call(call) if call.function != FIELDS => match self.callees.get(call.function - 1)? {
                Callee::Law(law) => laws.then(|| law.expand(call, self.first_weight(call.function - 1))),
                Callee::Formula(formula) => Some(formula.expand(call, self.first_weight(call.function - 1))),
                Callee::Unset | Callee::Table(_) => None,
            },
            _ => None,
        })
    }

    /// A coordinate, moved into its period where it has one.
    pub fn wrap(&self, experiment: usize, axis: usize, x: f64) -> f64 {
        match self.periods[experiment][axis] {
            Some([low, high]) if x < low || x > high => low + (x - low).rem_euclid(high - low),
            _ => x,
        }
    }

    /// For each of the points whose wrapped coordinates are the columns `x`, the patch that holds it, or else the nearest.
    pub fn locate(&self, experiment: usize, x: &[Vec<f64>]) -> Vec<usize> {
        let own: Vec<usize> = (0..self.patches.len()).filter(|&k| self.patches[k].experiment == experiment).collect();
        let (mut point, mut last) = (vec![0.0; x.len()], own.first().copied().unwrap_or(0));
        if own.len() < 2 {
            return vec![last; x[0].len()];
        }
        let locate = |(row, material): (usize, Material)| {
            point.iter_mut().zip(x).for_each(|(own, column)| *own = column[row]);
            let distance = |patch: usize| self.patches[patch].region.distance(&point, material);
            if distance(last) > 0.0 {
                let distances = own.iter().map(|&patch| (distance(patch), patch));
                last = distances.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(last, |(_, patch)| patch);
            }
            last
        };
        self.territories[experiment].materials(x).into_iter().enumerate().map(locate).collect()
    }
}
