//! Which orders the data call for.

use super::Form;
use super::laws::Orders;
use crate::fit::Suggestion;

/// A term is worth this factor in the error.
const TERM: f64 = 1.3;
/// A higher order in space must shrink the error by this factor.
const SPACE: f64 = 1.3;
/// The same for the second order in time. It is larger, as the errors of different left sides compare only roughly,
/// and as the derivative of a law of first order is one of second order.
const TIME: f64 = 4.0;
/// An error below this leaves little for other orders to explain.
const CLOSE: f64 = 0.01;
/// A library of more candidates than this, for all laws together, is slow to search.
const DEAR: f64 = 150.0;

impl Suggestion {
    /// Its error, raised for each term.
    fn cost(&self) -> f64 {
        self.error().max(1e-7) * TERM.powi(self.terms() as i32)
    }

    /// Whether another formula of so many terms might prove as good as the best in a full fit.
    fn is_contested(&self, terms: usize) -> bool {
        let errors = self.errors.get(terms).map_or(&[][..], Vec::as_slice);
        matches!(*errors, [error, second, ..] if second < (10.0 * error).min(0.05).max(2.0 * error))
    }

    /// The numbers of terms that a full fit may end with: it often drops those that do not even halve the error.
    fn lengths(&self) -> impl Iterator<Item = usize> {
        (0..self.errors.len()).filter(|&terms| self.errors[terms][0] <= 2.0 * self.error())
    }
}

/// Whether the orders that are still to come, with so many `candidates` for each, are not worth their cost.
pub(super) fn suffice(orders: &[Orders], candidates: &[f64], found: &[Suggestion]) -> bool {
    let is_dear = |next: &Orders| next.space > 2 && candidates[found.len()] > DEAR;
    orders.get(found.len()).is_none_or(|next| is_dear(next) && found.iter().any(|own| own.error() < CLOSE))
}

/// The index of the simplest orders that do about as well as the best. Those of each order in time rise in space.
pub(super) fn choose(orders: &[Orders], found: &[Suggestion], form: Form) -> Option<usize> {
    let of = |time: usize| (0..found.len()).filter(move |&k| orders[k].time == time);
    let simplest = |time: usize| {
        let least = of(time).map(|k| found[k].cost()).reduce(f64::min)?;
        of(time).find(|&k| found[k].cost() <= SPACE * least)
    };
    let best = match (simplest(1), simplest(2)) {
        (Some(first), Some(second)) if TIME * found[second].cost() < found[first].cost() => second,
        (first, second) => first.or(second)?,
    };
    // A rival can be named only if the library holds it.
    let holds_rival = |terms| of(orders[best].time).find(|&k| k >= best && found[k].is_contested(terms));
    Some(found[best].lengths().filter_map(holds_rival).max().filter(|_| form == Form::Formula).unwrap_or(best))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For the orders 1 and 2 in time, and from 0 in space: the terms, the error, and the runner-up's error.
    fn chosen(table: [&[(usize, f64, f64)]; 2]) -> (usize, usize) {
        let rows =
            (1..).zip(table).flat_map(|(time, rows)| rows.iter().enumerate().map(move |(k, row)| (time, k, row)));
        let (orders, found): (Vec<_>, Vec<_>) = rows
            .map(|(time, space, &(terms, error, second))| {
                (
                    Orders { time, space, degree: 3 },
                    Suggestion { errors: [vec![vec![1.0]; terms], vec![vec![error, second]]].concat() },
                )
            })
            .unzip();
        let Orders { time, space, .. } = orders[choose(&orders, &found, Form::Formula).unwrap()];
        (time, space)
    }

    #[test]
    fn a_higher_order_must_earn_its_place() {
        let diffusing = [(0, 1.0, 1.0), (1, 0.2, 0.6), (2, 1e-3, 0.1), (2, 1e-3, 0.1), (3, 7e-4, 1e-3)];
        assert_eq!(chosen([&diffusing, &[(0, 1.0, 1.0), (3, 0.1, 0.2), (2, 5e-4, 0.1)]]), (1, 2));
    }

    #[test]
    fn a_wave_that_runs_mostly_one_way_is_of_second_order() {
        let first = [(0, 1.0, 1.0), (1, 0.05, 0.5), (1, 0.05, 0.5)];
        assert_eq!(chosen([&first, &[(0, 1.0, 1.0), (0, 1.0, 1.0), (1, 2e-3, 0.5)]]), (2, 2));
    }

    #[test]
    fn the_library_grows_to_hold_a_rival() {
        assert_eq!(chosen([&[(1, 1e-3, 0.3), (1, 1e-3, 0.3), (1, 1e-3, 3e-3), (1, 1e-3, 3e-3)], &[]]), (1, 2));
    }

    #[test]
    fn a_spare_term_does_not_hide_a_rival() {
        // One mode decays, so u and u_xx fit alike. The error of the fields earns u a second term, for which any will do.
        let suggestion = |second| Suggestion { errors: vec![vec![1.0], vec![2.6e-4, second], vec![1.9e-4, 2.2e-4]] };
        let orders = [0, 1, 2, 3].map(|space| Orders { time: 1, space, degree: 3 });
        assert_eq!(choose(&orders, &[0.3, 0.3, 4e-4, 4e-4].map(suggestion), Form::Formula), Some(2));
    }
}
