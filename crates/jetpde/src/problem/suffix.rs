//! Derivatives by suffix: `u_xxt`, `u_theta`, and `u_x_t` with separators.

/// The ways to read `name` as a field and how often it is differentiated by each coordinate. An ambiguous name gives
/// more than one, though not all.
pub(crate) fn readings(name: &str, fields: &[String], coordinates: &[String]) -> Vec<(usize, Vec<usize>)> {
    let suffixes = fields
        .iter()
        .enumerate()
        .filter_map(|(k, field)| Some((k, name.strip_prefix(field.as_str())?.strip_prefix('_')?)));
    suffixes
        .flat_map(|(field, suffix)| orders(suffix, coordinates).into_iter().map(move |order| (field, order)))
        .collect()
}

/// The ways to read a suffix alone.
pub(super) fn orders(suffix: &str, coordinates: &[String]) -> Vec<Vec<usize>> {
    // Two readings of each prefix are enough to show an ambiguity, and keep the work linear.
    let mut found = vec![Vec::new(); suffix.len() + 1];
    found[0].push(vec![0; coordinates.len()]);
    for start in 0..suffix.len() {
        for order in std::mem::take(&mut found[start]) {
            let rest = &suffix[start..];
            for (index, name) in coordinates.iter().enumerate() {
                let separated = || rest.strip_prefix('_').filter(|_| start > 0)?.strip_prefix(name.as_str());
                let Some(after) = rest.strip_prefix(name.as_str()).or_else(separated) else { continue };
                let mut order = order.clone();
                order[index] += 1;
                let slot = &mut found[suffix.len() - after.len()];
                if slot.len() < 2 && !slot.contains(&order) {
                    slot.push(order);
                }
            }
        }
    }
    found.pop().filter(|_| !suffix.is_empty()).unwrap_or_default()
}

/// `u_xxt`, with `separator` between the coordinates.
pub(crate) fn spell(field: &str, order: &[usize], coordinates: &[String], separator: &str) -> String {
    let names = coordinates.iter().zip(order).flat_map(|(name, &count)| std::iter::repeat_n(name.as_str(), count));
    format!("{field}_{}", names.collect::<Vec<_>>().join(separator))
}

/// `d(d(u, x, 2), t)`, which is never ambiguous.
pub(super) fn spell_out(field: &str, order: &[usize], coordinates: &[String]) -> String {
    coordinates.iter().zip(order).fold(field.to_owned(), |inner, (name, count)| match count {
        0 => inner,
        1 => format!("d({inner}, {name})"),
        _ => format!("d({inner}, {name}, {count})"),
    })
}
