//! Sets of multi-indices, and the tables for arithmetic on series truncated to them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The term `factor · a[left] · b[right]` of a sum over the channels of two series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Term {
    pub factor: f64,
    pub left: usize,
    pub right: usize,
}

/// The sums that give channel k of a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    /// (a b)_k = Σ a_j b_(k-j).
    pub product: Vec<Term>,
    /// (a a)_k, with equal terms merged.
    pub square: Vec<Term>,
    /// σ(z)_k = Σ (j_d / k_d) z_j σ'(z)_(k-j), from the chain rule along a direction d. Empty for k = 0.
    pub chain: Vec<Term>,
    /// z̄_k = Σ_(j≥k) ȳ_j σ'(z)_(j-k), for y = σ(z).
    pub adjoint: Vec<Term>,
}

/// A downward-closed set of multi-indices, with its product tables.
///
/// Each multi-index is a *channel*, which holds one Taylor coefficient. Channels are sorted by total order, so channel
/// 0 is the value.
#[derive(Clone, Debug, PartialEq)]
pub struct Jets {
    orders: Vec<Vec<u8>>,
    rules: Vec<Rules>,
}

impl Jets {
    /// The smallest set that holds the value, the given multi-indices, and all below them.
    ///
    /// # Panics
    /// If a multi-index does not have `dimensions` entries.
    pub fn closure<'a>(dimensions: usize, orders: impl IntoIterator<Item = &'a [u8]>) -> Jets {
        let mut pending: Vec<Vec<u8>> = orders.into_iter().map(<[u8]>::to_vec).collect();
        let mut found = BTreeSet::from([vec![0; dimensions]]);
        while let Some(order) = pending.pop() {
            assert_eq!(order.len(), dimensions, "a multi-index needs one entry for each dimension");
            if found.insert(order.clone()) {
                for d in (0..dimensions).filter(|&d| order[d] > 0) {
                    let mut lower = order.clone();
                    lower[d] -= 1;
                    pending.push(lower);
                }
            }
        }
        let mut orders = Vec::from_iter(found);
        orders.sort_by(|a, b| rank(a).cmp(&rank(b)));
        let mut jets = Jets { orders, rules: Vec::new() };
        jets.rules = (0..jets.channels()).map(|k| jets.tabulate(k)).collect();
        jets
    }

    /// The number of multi-indices.
    pub fn channels(&self) -> usize {
        self.orders.len()
    }

    /// The channel of a multi-index, if it is in the set.
    pub fn channel(&self, order: &[u8]) -> Option<usize> {
        self.orders.binary_search_by(|other| rank(other).cmp(&rank(order))).ok()
    }

    /// The multi-index of a channel.
    pub fn order(&self, channel: usize) -> &[u8] {
        &self.orders[channel]
    }

    /// The factorial of a channel's multi-index: derivative = factorial × coefficient.
    pub fn factorial(&self, channel: usize) -> f64 {
        self.orders[channel].iter().flat_map(|&n| 1..=n).map(f64::from).product()
    }

    pub(crate) fn rules(&self) -> &[Rules] {
        &self.rules
    }

    /// The channel of k - j, if j ≤ k.
    fn difference(&self, k: usize, j: usize) -> Option<usize> {
        let order: Option<Vec<u8>> = self.order(k).iter().zip(self.order(j)).map(|(k, j)| k.checked_sub(*j)).collect();
        self.channel(&order?)
    }

    fn tabulate(&self, k: usize) -> Rules {
        let term = |left, right| Term { factor: 1.0, left, right };
        let product: Vec<Term> = (0..=k).filter_map(|j| Some(term(j, self.difference(k, j)?))).collect();
        let adjoint = (k..self.channels()).filter_map(|j| Some(term(j, self.difference(j, k)?))).collect();
        let merged = |t: &Term| Term { factor: if t.left == t.right { 1.0 } else { 2.0 }, ..*t };
        let square = product.iter().filter(|t| t.left <= t.right).map(merged).collect();

        // Any direction that k involves will do; the one of lowest order leaves the fewest terms.
        let order = self.order(k);
        let direction = (0..order.len()).filter(|&d| order[d] > 0).min_by_key(|&d| order[d]);
        let weighted = |t: &Term| {
            let factor = direction.map(|d| f64::from(self.order(t.left)[d]) / f64::from(order[d]))?;
            (factor > 0.0).then_some(Term { factor, ..*t })
        };
        let chain = product.iter().filter_map(weighted).collect();
        Rules { product, square, chain, adjoint }
    }
}

/// The sort key of a multi-index. It puts every channel after those that its recurrences read.
fn rank(order: &[u8]) -> (usize, Reverse<&[u8]>) {
    (order.iter().copied().map(usize::from).sum(), Reverse(order))
}
