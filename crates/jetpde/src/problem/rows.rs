//! Which rows of a data file take part.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::describe::number;
use super::fault::{Checked, Fault, Span};
use super::filter::Filter;
use super::scope::Scope;
use super::{DataSet, Noise, domain, place};
use crate::columns::Column;

/// Keeps the rows that have a value, pass the filter on their coordinates and on its own columns, and lie in the domain. Only rows that
/// are `located`, with all their coordinates in space from the file, can lie outside its shape.
pub(super) fn select(
    data: &mut DataSet,
    filter: Option<(&Filter, &[&Column])>,
    located: bool,
    scope: &Scope,
    span: &Span,
) -> Checked<()> {
    let count = data.points[0].len();
    let mut rows: Vec<usize> = (0..count).filter(|&row| data.series.iter().any(|s| !s.values[row].is_nan())).collect();
    let empty = |why: &str| Fault::new(span, format!("{} has no usable rows: {why}", data.file));
    if rows.is_empty() {
        return Err(empty("none has a value").help("`jetpde data` shows what a file holds"));
    }
    if let Some((filter, columns)) = filter {
        let passes = filter.test(columns);
        let chosen: Vec<usize> =
            rows.iter().copied().filter(|&row| passes(row, &|axis| data.points[axis][row])).collect();
        if chosen.is_empty() {
            return Err(empty("`where` holds for none").help(extent(data, &rows, scope)));
        }
        rows = chosen;
    }
    let enter = |index: usize, value| domain::enter(value, scope.bounds[index], scope.coordinates[index].periodic);
    let (shape, space) = (scope.shape.as_ref().filter(|_| located), scope.space());
    let within = |&row: &usize| {
        data.points.iter().enumerate().all(|(index, column)| enter(index, column[row]).is_some())
            && place::contains(shape, &scope.bounds, &space, |axis| data.points[axis][row], domain::SLACK)
    };
    let inside: Vec<usize> = rows.iter().copied().filter(within).collect();
    if inside.is_empty() {
        return Err(empty("all lie outside the domain").help(extent(data, &rows, scope)));
    }
    data.left_out = rows.len() - inside.len();
    keep(data, &inside);
    for (index, column) in data.points.iter_mut().enumerate() {
        column.iter_mut().for_each(|value| *value = enter(index, *value).unwrap_or(*value));
    }
    check_values(data, scope, span)
}

fn extent(data: &DataSet, rows: &[usize], scope: &Scope) -> String {
    let ranges = scope.coordinates.iter().zip(&data.points).map(|(coordinate, column)| {
        let date = |value| scope.clock.filter(|_| coordinate.role == super::Role::Time)?.spell(value);
        let end = |pick: fn(f64, f64) -> f64| {
            let value = rows.iter().map(|&row| column[row]).fold(f64::NAN, pick);
            date(value).unwrap_or(number(value))
        };
        format!("{} from {} to {}", coordinate.name, end(f64::min), end(f64::max))
    });
    format!("its rows have {}", ranges.collect::<Vec<_>>().join(", "))
}

fn check_values(data: &DataSet, scope: &Scope, span: &Span) -> Checked<()> {
    for series in &data.series {
        for (row, value) in series.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let (what, help) = match series.sigma.as_ref().map(|sigma| sigma[row]) {
                _ if value.is_infinite() => ("is infinite".into(), "leave a missing value empty, or write NaN"),
                _ if data.noise == Noise::Poisson && *value < 0.0 => {
                    (format!("is {}, which is no count,", number(*value)), "leave such rows out with `where`")
                }
                _ if data.noise == Noise::Lognormal && *value <= 0.0 => (
                    format!("is {}, which has no logarithm,", number(*value)),
                    "leave such rows out with `where`, or let `sigma` be an expression such as \"a + b*u\"",
                ),
                Some(sigma) if sigma <= 0.0 || !sigma.is_finite() => {
                    (format!("has a sigma of {sigma}"), "every row with a value needs a positive noise level")
                }
                _ => continue,
            };
            let point =
                scope.coordinates.iter().zip(&data.points).map(|(c, x)| format!("{} = {}", c.name, number(x[row])));
            let point = point.collect::<Vec<_>>().join(", ");
            return Err(Fault::new(span, format!("in {}, `{}` {what} at {point}", data.file, series.label)).help(help));
        }
    }
    Ok(())
}

/// Keeps `size` rows, drawn without replacement, in their order.
pub(super) fn sample(data: &mut DataSet, size: usize, seed: u64, stream: u64) {
    let count = data.points[0].len();
    if size < count {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream);
        let mut rows = rand::seq::index::sample(&mut random, count, size).into_vec();
        rows.sort_unstable();
        keep(data, &rows);
    }
}

/// A series that is left without a value goes too.
fn keep(data: &mut DataSet, rows: &[usize]) {
    let measured =
        data.series.iter_mut().flat_map(|series| std::iter::once(&mut series.values).chain(&mut series.sigma));
    for column in data.points.iter_mut().chain(measured) {
        *column = rows.iter().map(|&row| column[row]).collect();
    }
    data.series.retain(|series| series.values.iter().any(|value| !value.is_nan()));
}
