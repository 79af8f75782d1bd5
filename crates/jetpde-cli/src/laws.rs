//! Laws, for people.

use jetpde::summary::{LawSummary, Summary, Term, Tried, supported};

use crate::arguments::Math;

/// Each law with what is known of it, and what was compared on the way.
pub fn lines(summary: &Summary, math: Math) -> Vec<String> {
    let mut lines: Vec<String> = summary.laws.iter().flat_map(|(name, own)| law(name, own, math)).collect();
    // The formulas of a system are sought together, and share these.
    if let Some(law) = summary.laws.values().find(|law| law.errors.len() > 1) {
        let most = summary.laws.values().map(|law| law.terms.len()).sum::<usize>() + 2;
        let sizes = law.errors.iter().enumerate().take(most + 1).skip(most.saturating_sub(5).max(1));
        let sizes: Vec<String> = sizes.map(|(terms, error)| format!("{terms}: {error:.1e}")).collect();
        lines.push(format!("error of the averaged equations by number of terms  {}", sizes.join("  ")));
    }
    if summary.orders.len() > 1 {
        lines.push("order in time  in space  degree  candidates  terms    error".into());
        let mut orders: Vec<&Tried> = summary.orders.iter().collect();
        orders.sort_by_key(|tried| tried.time);
        lines.extend(orders.iter().map(|Tried { time, space, degree, candidates, terms, error, chosen }| {
            let mark = if *chosen { "  chosen" } else { "" };
            format!("{time:>13}{space:>10}{degree:>8}{candidates:>12}{terms:>7}{error:>9.1e}{mark}")
        }));
    }
    lines
}

fn law(name: &str, law: &LawSummary, math: Math) -> Vec<String> {
    let call = |name: &str| format!("{name}({})", law.arguments.join(", "));
    let left = if law.function.is_some() { name.to_owned() } else { call(name) };
    if law.formula.is_none() {
        let right = law.function.as_deref().map_or(String::new(), |function| call(function) + ", ");
        return vec![format!("{left} = {right}a network")];
    }
    let right = match math {
        Math::Text => None,
        Math::Latex => law.latex.clone(),
        Math::Sympy => law.sympy.clone(),
    };
    let mut lines = vec![format!("{left} = {}", right.unwrap_or_else(|| Term::rounded_sum(&law.terms)))];
    let width = law.terms.iter().map(|term| term.term.chars().count()).max().unwrap_or(0);
    lines.extend(law.terms.iter().map(|term| {
        let error = term.stderr.map_or("(no standard error)".into(), |stderr| format!("± {stderr:.1e}"));
        let sign = if term.coefficient < 0.0 { "" } else { " " };
        format!("  {:width$}  {sign}{} {error}", term.term, supported(term.coefficient, term.stderr))
    }));
    lines.extend(law.rivals.iter().map(|rival| format!("  fits as well: {}", shortened(rival))));
    lines
}

/// A formula whose long coefficients are cut to four digits.
fn shortened(formula: &str) -> String {
    let shorten = |word: &str| {
        let (number, rest) = word.split_at(word.find('*').unwrap_or(word.len()));
        number.parse().ok().filter(|_| number.len() > 8).map_or(word.to_owned(), |value| supported(value, None) + rest)
    };
    formula.split(' ').map(shorten).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_has_the_digits_that_its_errors_support() {
        let term = |term: &str, coefficient, stderr| Term { term: term.into(), coefficient, stderr: Some(stderr) };
        let found = LawSummary {
            arguments: vec!["u".into(), "u_x".into()],
            formula: Some(String::new()),
            terms: vec![term("u*u_x", -0.99987654, 2e-3), term("1", 0.123456789, 3e-6)],
            rivals: vec!["-1.23456789*u + 2.5e-9*u_x".into()],
            ..LawSummary::default()
        };
        let expected = [
            "N(u, u_x) = -0.9999*u*u_x + 0.1234568",
            "  u*u_x  -0.9999 ± 2.0e-3",
            "  1       0.1234568 ± 3.0e-6",
            "  fits as well: -1.235*u + 2.5e-9*u_x",
        ];
        assert_eq!(law("N", &found, Math::Text), expected);
    }
}
