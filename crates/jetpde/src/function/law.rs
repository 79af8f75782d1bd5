//! An unknown function, as learned.

use jetpde_expr::{Call, Expr, Unary, Var};
use jetpde_net::Network;
use serde::{Deserialize, Serialize};

/// A learned function of named arguments.
///
/// With z = (argument - centre)/width, it is `offset + size·(Σ c_k z^p_k + network(z))`, kept inside its bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Law {
    /// The arguments, as written where the function was learned.
    pub arguments: Vec<String>,
    /// The range of each argument in the fit. Outside it, the law is an extrapolation.
    pub seen: Vec<[f64; 2]>,
    pub(crate) centres: Vec<f64>,
    pub(crate) widths: Vec<f64>,
    pub(crate) offset: f64,
    pub(crate) size: f64,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
    /// The powers p_k.
    pub(crate) monomials: Vec<Vec<u8>>,
    pub(crate) network: Network,
    /// The coefficients c_k, then the network's weights.
    #[serde(skip)]
    pub(crate) weights: Vec<f64>,
    /// During a fit that has chosen them: the standard deviation of each weight's prior. One of zero holds its weight.
    #[serde(skip)]
    pub(crate) prior: Vec<f64>,
    /// Those of the model that it was taken from.
    #[serde(skip)]
    pub(crate) doubts: Vec<String>,
}

impl Law {
    /// The derivative that `call` asks for, in terms of the bare network, which keeps the call's function number, and of the
    /// coefficients, which become the unknowns from `first` on.
    pub(crate) fn expand(&self, call: &Call, first: usize) -> Expr {
        let z: Vec<Expr> = (0..self.arguments.len())
            .map(|k| (Expr::var(Var::Argument(k)) - self.centres[k]) * (1.0 / self.widths[k]))
            .collect();
        let polynomial: Expr = (self.monomials.iter().enumerate())
            .map(|(k, powers)| {
                z.iter().zip(powers).fold(Expr::var(Var::Unknown(first + k)), |term, (z, &p)| term * z.powi(p.into()))
            })
            .sum();
        let network = Expr::call(Call { function: call.function, output: 0, order: vec![0; z.len()], arguments: z });
        crate::function::formula::apply(self.bound(polynomial + network), call)
    }

    /// A smooth map from the real line into the bounds, that takes 0 to the offset.
    fn bound(&self, y: Expr) -> Expr {
        let exp = |y: Expr| Expr::unary(Unary::Exp, y);
        match (self.min, self.max) {
            (None, None) => y * self.size + self.offset,
            (Some(edge), None) | (None, Some(edge)) => exp(y) * (self.offset - edge) + edge,
            (Some(min), Some(max)) => {
                Expr::number(max - min) / (exp(-y) * ((max - self.offset) / (self.offset - min)) + 1.0) + min
            }
        }
    }

    /// Whether the parts have the sizes that they claim, as they may not in a damaged file.
    pub(crate) fn is_whole(&self) -> bool {
        let mut lengths = [self.seen.len(), self.centres.len(), self.widths.len(), self.network.inputs]
            .into_iter()
            .chain(self.monomials.iter().map(Vec::len));
        lengths.all(|length| length == self.arguments.len())
            && self.network.outputs == 1
            && crate::function::holds(&self.network, self.weights.len().saturating_sub(self.monomials.len()))
    }
}
