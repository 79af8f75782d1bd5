//! `--grid`: a regular grid in place of a file of points.

use std::ops::Range;

use jetpde::problem::Problem;
use jetpde::{Error, Result};

const MAX_POINTS: usize = 50_000_000;

/// The values of each coordinate.
pub type Ticks = Vec<Vec<f64>>;

/// Reads items such as `x=-1:1:101`, `t=0.5` and `50`. The last is the count for coordinates that no item names, over their `bounds`.
pub fn ticks(items: &[String], problem: &Problem, bounds: &[[f64; 2]]) -> Result<Ticks> {
    let names: Vec<&str> = problem.coordinates.iter().map(|coordinate| coordinate.name.as_str()).collect();
    let refusal = |item: &str, why: &str| {
        let x = names[names.len() - 1];
        Error::Input(format!(
            "--grid: `{item}` {why}\nhelp: write `{x}=LOW:HIGH:COUNT`, `{x}=VALUE`, or a count for the other coordinates"
        ))
    };
    let count = |text: &str| text.trim().parse().ok().filter(|&count: &usize| count >= 2);
    let (mut named, mut others) = (vec![None; names.len()], None);
    for item in items {
        let Some((name, range)) = item.split_once('=') else {
            others = Some(count(item).ok_or_else(|| refusal(item, "is no count of 2 or more"))?);
            continue;
        };
        let axis = names.iter().position(|own| *own == name.trim());
        let axis = axis.ok_or_else(|| refusal(item, &format!("names no coordinate; they are {}", names.join(", "))))?;
        if named[axis].is_some() {
            return Err(refusal(item, "names a coordinate for the second time"));
        }
        let value = |text: &str| problem.value(axis, text);
        // A date may hold colons itself.
        let ends =
            |text: &str| text.match_indices(':').find_map(|(k, _)| Some([value(&text[..k])?, value(&text[k + 1..])?]));
        let span = range
            .rsplit_once(':')
            .and_then(|(both, points)| ends(both).filter(|[low, high]| low < high).zip(count(points)));
        let read = value(range).map(|value| ([value; 2], 1)).or(span);
        named[axis] = Some(read.ok_or_else(|| refusal(item, "is neither a value nor a rising range with a count"))?);
    }
    if let Some(count) = others.filter(|_| named.iter().all(Option::is_some)) {
        return Err(refusal(&count.to_string(), "is a count, but every coordinate has its values already"));
    }
    let usual = if named.iter().filter(|own| own.is_none()).count() > 2 { 41 } else { 101 };
    let axes: Vec<([f64; 2], usize)> =
        named.iter().zip(bounds).map(|(own, &ends)| own.unwrap_or((ends, others.unwrap_or(usual)))).collect();
    if axes.iter().map(|(_, count)| *count as f64).product::<f64>() > MAX_POINTS as f64 {
        return Err(refusal(&items.join(","), &format!("is past the limit of {MAX_POINTS} points")));
    }
    let spaced = |([low, high], count): ([f64; 2], usize)| {
        (0..count).map(|k| k as f64 / (count - 1).max(1) as f64).map(|s| (1.0 - s) * low + s * high).collect()
    };
    Ok(axes.into_iter().map(spaced).collect())
}

/// The number of nodes.
pub fn size(ticks: &[Vec<f64>]) -> usize {
    ticks.iter().map(Vec::len).product()
}

/// Some nodes, as a column per coordinate. The last varies fastest.
pub fn nodes(ticks: &Ticks, nodes: Range<usize>) -> Vec<Vec<f64>> {
    let column = |(axis, own): (usize, &Vec<f64>)| {
        let stride = size(&ticks[axis + 1..]);
        nodes.clone().map(|node| own[node / stride % own.len()]).collect()
    };
    ticks.iter().enumerate().map(column).collect()
}

/// All the [`nodes`].
pub fn points(ticks: &Ticks) -> Vec<Vec<f64>> {
    nodes(ticks, 0..size(ticks))
}

/// The ticks of points that are the [`points`] of a grid, in that order.
pub fn recognise(columns: &[Vec<f64>]) -> Option<Ticks> {
    let (mut ticks, mut stride) = (Vec::new(), 1);
    for column in columns.iter().rev() {
        let values = column.iter().step_by(stride);
        let rising = values.clone().zip(values.clone().skip(1)).take_while(|(a, b)| a < b).count() + 1;
        ticks.insert(0, values.take(rising).copied().collect());
        stride *= rising;
    }
    (stride == columns[0].len() && points(&ticks) == columns).then_some(ticks)
}
