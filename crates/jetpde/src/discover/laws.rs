//! The equations that may be tried: their left sides, their arguments and the sizes of their libraries.

use jetpde_expr::{Argument, Expr, Name, Scope, Span, Var};

use super::dataset::Dataset;
use super::layout::unused;
use super::{Form, Request, refusal};
use crate::error::Result;
use crate::problem::{MAX_CANDIDATES, suffix};

/// The highest order in space that is tried unasked, and that may be asked for.
const HIGHEST: [usize; 2] = [4, 8];

#[derive(Clone, Copy, Debug)]
pub(super) struct Orders {
    pub time: usize,
    pub space: usize,
    /// The most factors in a product of arguments.
    pub degree: usize,
}

pub(super) struct Laws<'a> {
    request: &'a Request,
    data: &'a Dataset,
    /// The unknown function of each field.
    pub functions: Vec<String>,
    /// The unknown numbers in the extra terms.
    pub numbers: Vec<String>,
    /// The coordinates and derivatives in the extra terms, which are arguments at any order.
    needed: Vec<String>,
    /// The least order in time that is above theirs.
    least_time: usize,
}

/// Collects the names that an expression needs declared.
struct Mentioned(Vec<String>);

impl Scope for Mentioned {
    type Error = jetpde_expr::Error;

    fn name(&mut self, name: &Name) -> Result<Option<Expr>, Self::Error> {
        let is_free = !matches!(name.text.as_str(), "pi" | "π");
        if is_free && !self.0.contains(&name.text) {
            self.0.push(name.text.clone());
        }
        Ok(is_free.then(|| Expr::var(Var::Argument(0))))
    }

    fn call(&mut self, _: &Name, _: &[Argument], _: Span) -> Result<Option<Expr>, Self::Error> {
        Ok(None)
    }

    fn known(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Every way to give `count` variables powers that sum to at most `degree`, by rising sum.
pub(super) fn powers(count: usize, degree: usize) -> Vec<Vec<usize>> {
    let extend =
        |own: Vec<usize>| (0..=degree - own.iter().sum::<usize>()).rev().map(move |p| [&own[..], &[p]].concat());
    let mut all = (0..count).fold(vec![Vec::new()], |all, _| all.into_iter().flat_map(extend).collect());
    all.sort_by_key(|powers| powers.iter().sum::<usize>());
    all
}

impl<'a> Laws<'a> {
    pub fn new(request: &'a Request, data: &'a Dataset) -> Result<Laws<'a>> {
        if request.form == Form::Network && !request.extra.is_empty() {
            return Err(refusal("a network has no terms for --extra to add to", "remove --extra or --form"));
        }
        let mut mentioned = Mentioned(Vec::new());
        for term in &request.extra {
            jetpde_expr::parse(term).and_then(|ast| jetpde_expr::lower(&ast, &mut mentioned)).map_err(|error| {
                refusal(
                    format!("--extra `{term:.200}`: {}", error.message),
                    error.help.as_deref().unwrap_or("write a term such as sin(a*u)"),
                )
            })?;
        }
        let mut laws =
            Laws { request, data, functions: Vec::new(), numbers: Vec::new(), needed: Vec::new(), least_time: 1 };
        for name in mentioned.0.iter().filter(|name| !data.fields.contains(name)) {
            if let Some((_, order)) = suffix::readings(name, &data.fields, &data.coordinates).first() {
                laws.least_time = laws.least_time.max(order[0] + 1);
                laws.needed.push(name.clone());
            } else if data.coordinates.contains(name) {
                laws.needed.push(name.clone());
            } else if data.fields.iter().any(|field| name.starts_with(&format!("{field}_"))) {
                let help = format!("the coordinates are {}", data.coordinates.join(", "));
                return Err(refusal(format!("--extra: `{name}` is no derivative of a field"), help));
            } else {
                laws.numbers.push(name.clone());
            }
        }
        let mut taken = [&data.fields[..], &data.coordinates, &laws.numbers].concat();
        for field in &data.fields {
            let name = unused(&if data.fields.len() == 1 { "N".into() } else { format!("N{field}") }, &taken);
            taken.push(name.clone());
            laws.functions.push(name);
        }
        Ok(laws)
    }

    /// Each field's derivative of these orders, of which the first is in time.
    fn derivatives(&self, order: Vec<usize>) -> impl Iterator<Item = String> {
        let Dataset { fields, coordinates, .. } = self.data;
        let separator = if coordinates.iter().all(|name| name.chars().count() == 1) { "" } else { "_" };
        let is_value = order.iter().all(|&count| count == 0);
        fields.iter().map(
            move |field| if is_value { field.clone() } else { suffix::spell(field, &order, coordinates, separator) },
        )
    }

    pub fn left_sides(&self, orders: Orders) -> Vec<String> {
        self.derivatives(vec![orders.time]).collect()
    }

    /// The fields and their derivatives in space, then those in time that are below the left sides.
    pub fn arguments(&self, orders: Orders) -> Vec<String> {
        let in_space = powers(self.data.space().len(), orders.space).into_iter().map(|own| [vec![0], own].concat());
        let all = in_space.chain((1..orders.time).map(|time| vec![time]));
        let mut arguments: Vec<String> = all.flat_map(|order| self.derivatives(order)).collect();
        arguments.extend(self.needed.iter().filter(|name| !arguments.contains(name)).cloned().collect::<Vec<_>>());
        arguments
    }

    /// The size of each law's library: n arguments have (n + d)!/(n! d!) products of degree up to d.
    pub fn candidates(&self, orders: Orders) -> f64 {
        let count = self.arguments(orders).len();
        let products: f64 = (1..=orders.degree).map(|k| (count + k) as f64 / k as f64).product();
        products.round() + self.request.extra.len() as f64
    }

    /// These orders with the degree that was asked for, or else with the highest that is affordable.
    fn affordable(&self, time: usize, space: usize) -> Option<Orders> {
        let (limit, laws) = (MAX_CANDIDATES as f64, self.functions.len() as f64);
        let within = |degree, limit| Some(Orders { time, space, degree }).filter(|&own| self.candidates(own) <= limit);
        match self.request.degree {
            Some(degree) => within(degree, limit),
            None => within(3, limit / laws).or_else(|| within(2, limit.min(3.0 * limit / laws))),
        }
    }

    /// All orders to compare, by rising order in space, and the index of those to take if none can be compared.
    pub fn orders(&self) -> Result<(Vec<Orders>, usize)> {
        let Request { order, time_order, degree, .. } = *self.request;
        if time_order.is_some_and(|time| !(1..=2).contains(&time)) || order > Some(HIGHEST[1]) {
            let cause = format!("the order is 1 or 2 in time, and at most {} in space", HIGHEST[1]);
            return Err(refusal(cause, "for others, write a problem file"));
        }
        if degree.is_some_and(|degree| !(1..=32).contains(&degree)) {
            return Err(refusal("the degree must be from 1 to 32", "it counts the factors of a term: u^2*u_x has 3"));
        }
        let times: Vec<usize> =
            (self.least_time..=2).filter(|&time| time_order.is_none_or(|own| own == time)).collect();
        if times.is_empty() {
            return Err(refusal("an --extra term holds the left side of a law", "use only lower derivatives in time"));
        }
        let (spaces, usual) = match order {
            Some(1..) if self.data.space().is_empty() => {
                return Err(refusal("--order is the order in space, and the data have only time", "use --time-order"));
            }
            Some(order) => (order..=order, order),
            None if self.data.space().is_empty() => (0..=0, 0),
            None => (0..=HIGHEST[0], 2),
        };
        let all: Vec<Orders> =
            spaces.flat_map(|space| times.iter().filter_map(move |&time| self.affordable(time, space))).collect();
        match all.iter().position(|orders| orders.space == usual) {
            Some(index) => Ok((all, index)),
            None => {
                let least = Orders { time: times[0], space: usual, degree: degree.unwrap_or(2) };
                let (laws, size) = (self.functions.len(), self.candidates(least));
                Err(refusal(
                    format!(
                        "the library is too large: order {usual} in space and degree {} give {size:.0} terms for each \
                         field, of which there are {laws}. The limit is {MAX_CANDIDATES} for each, and without \
                         --degree {} in all",
                        least.degree,
                        3 * MAX_CANDIDATES
                    ),
                    "lower --degree or --order, or choose fewer fields with --columns",
                ))
            }
        }
    }
}
