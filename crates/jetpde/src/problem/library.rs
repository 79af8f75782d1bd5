//! The candidate terms of an unknown function of the form "formula".

use jetpde_expr::{Expr, Node, Var};

use super::document::{Table, Text};
use super::fault::{Checked, Fault, Span, listed};
use super::scope::{Scope, Symbol, is_name};
use super::{Experiment, FunctionKind};

/// The search holds a square matrix of this side for each subset in its beam, and the fit one row of this length per point.
pub(crate) const MAX_CANDIDATES: usize = 1000;

/// What a formula may be made of.
#[derive(Clone)]
pub struct Library {
    /// The candidates, in `Var::Argument` and the unknown numbers.
    pub terms: Vec<Expr>,
    /// The highest degree of the products of arguments. `None` where `terms` replaces them.
    degree: Option<usize>,
    /// The terms that the file lists.
    listed: Vec<Text>,
    span: Span,
}

impl Library {
    /// The candidates need the arguments, so [`complete`] fills them in.
    pub(super) fn read(form: &Text, options: Option<&Table>) -> Checked<Library> {
        let mut library = Library { terms: Vec::new(), degree: Some(3), listed: Vec::new(), span: form.inside() };
        let Some(options) = options else { return Ok(library) };
        options.allow(&["form", "degree", "extra", "terms"])?;
        if let Some(degree) = options.get("degree") {
            if options.get("terms").is_some() {
                return Err(Fault::new(&degree.span, "`terms` replaces the products that `degree` limits")
                    .help("remove one of the two"));
            }
            library.degree = Some(degree.count(32)?);
        }
        if let Some(terms) = options.get("terms") {
            library.degree = None;
            if terms.list().is_empty() {
                return Err(
                    Fault::new(&terms.span, "there are no terms").help("list the candidates, or remove `terms`")
                );
            }
        }
        library.listed = options.texts("terms")?.into_iter().chain(options.texts("extra")?).cloned().collect();
        Ok(library)
    }
}

/// The powers in the constant, and in every product of up to `degree` arguments, by rising degree.
pub(crate) fn powers(arguments: usize, degree: usize) -> Vec<Vec<u8>> {
    let mut powers = vec![vec![0; arguments]];
    let mut start = 0;
    for _ in 0..degree {
        let end = powers.len();
        for index in start..end {
            // Raising only the last argument used, or a later one, gives each product once.
            for k in powers[index].iter().rposition(|&p| p > 0).unwrap_or(0)..arguments {
                let mut raised = powers[index].clone();
                raised[k] += 1;
                powers.push(raised);
            }
        }
        start = end;
    }
    powers
}

fn product(powers: &[u8]) -> Expr {
    powers.iter().enumerate().fold(Expr::number(1.0), |term, (k, &p)| term * Expr::var(Var::Argument(k)).powi(p.into()))
}

/// Works out each library's terms, now that the equations have shown the arguments.
pub(super) fn complete(scope: &mut Scope, experiments: &[Experiment], reads_data: bool) -> Checked<()> {
    for index in 0..scope.functions.len() {
        let function = scope.functions[index].clone();
        let FunctionKind::Formula(mut library) = function.kind else { continue };
        let (name, arguments) = (&function.name, &function.arguments);
        if reads_data && !experiments.iter().flat_map(|experiment| &experiment.data).any(|set| !set.test) {
            return Err(Fault::new(&library.span, format!("there are no data to find a formula for `{name}` from"))
                .help("add [[data]]"));
        }
        // There are (n + d)!/(n! d!) products.
        let count = library
            .degree
            .map_or(0.0, |degree| (1..=degree).map(|k| (arguments.len() + k) as f64 / k as f64).product());
        if count.round() + library.listed.len() as f64 > MAX_CANDIDATES as f64 {
            let message = format!(
                "the library of `{name}` is too large: it has {:.0} terms, and the limit is {MAX_CANDIDATES}",
                count + library.listed.len() as f64
            );
            return Err(
                Fault::new(&library.span, message).help("lower `degree`, drop some arguments, or list the `terms`")
            );
        }
        library.terms =
            library.degree.iter().flat_map(|&degree| powers(arguments.len(), degree)).map(|p| product(&p)).collect();
        let mut inner = scope.clone();
        for (k, argument) in arguments.iter().enumerate().filter(|(_, argument)| is_name(argument)) {
            inner
                .symbols
                .insert(argument.clone(), (Symbol::Defined(Expr::var(Var::Argument(k))), library.span.clone()));
        }
        for text in &library.listed {
            let term = inner.interior(text)?;
            if term.any(|node| matches!(node, Node::Call(_) | Node::Var(Var::Coordinate(_)))) {
                return Err(text
                    .fault(format!("a term of `{name}` may use only its arguments, constants and unknown numbers"))
                    .help(format!("its arguments are {}; add what is missing to its call", listed(arguments))));
            }
            if !library.terms.contains(&term) {
                library.terms.push(term);
            }
        }
        scope.functions[index].kind = FunctionKind::Formula(library);
    }
    Ok(())
}
