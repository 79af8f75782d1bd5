//! The `where` of a data set: a condition on the coordinates and on any columns of its file, text too.

use jetpde_expr::{Argument, Expr, Name, Var};

use super::document::Text;
use super::fault::{Checked, Fault, Span};
use super::scope::{Scope, Symbol, positional};
use crate::columns::Column;

/// Texts are compared as numbers that no column holds: multiples of this.
const TEXTS: f64 = -1e290;

pub(super) struct Filter {
    /// `Var::Column(k)` is the k-th of `columns`.
    pub expr: Expr,
    pub columns: Vec<String>,
    /// The quoted texts that are no numbers or dates.
    texts: Vec<String>,
}

impl Filter {
    /// After the scope's definitions are worked out.
    pub fn read(text: &Text, scope: &Scope) -> Checked<Filter> {
        let mut names = Names { scope, columns: Vec::new(), texts: Vec::new() };
        let expr = jetpde_expr::lower(&text.parse(jetpde_expr::parse_condition)?, &mut names)
            .map_err(|fault| text.place(fault))?;
        Ok(Filter { expr: positional(expr, &text.inside())?, columns: names.columns, texts: names.texts })
    }

    /// Whether it holds in a row of its `columns`, given the row's value of each coordinate.
    pub fn test(&self, columns: &[&Column]) -> impl Fn(usize, &dyn Fn(usize) -> f64) -> bool + use<'_> {
        let columns: Vec<Vec<f64>> = columns.iter().map(|column| self.numbers(column)).collect();
        move |row, coordinate| {
            let at = |var| match var {
                Var::Coordinate(axis) => coordinate(axis),
                Var::Column(index) => columns[index][row],
                _ => f64::NAN,
            };
            self.expr.value(at) != 0.0
        }
    }

    /// A column as the numbers that the expression compares.
    fn numbers(&self, column: &Column) -> Vec<f64> {
        let Some(labels) = &column.labels else { return column.values.clone() };
        let number = |label: &String| label.parse().unwrap_or(code(self.texts.iter().position(|text| text == label)));
        let numbers: Vec<f64> = labels.iter().map(number).collect();
        column.values.iter().map(|&k| if k.is_nan() { k } else { numbers[k as usize] }).collect()
    }

    /// A text that none of the columns holds, and so may be mistyped.
    pub fn stranger(&self, columns: &[&Column]) -> Option<&String> {
        self.texts
            .iter()
            .find(|text| !columns.iter().flat_map(|column| &column.labels).any(|labels| labels.contains(text)))
    }
}

/// The number of one of a filter's texts, or of any other.
fn code(position: Option<usize>) -> f64 {
    TEXTS * position.map_or(1, |k| k + 2) as f64
}

fn position(list: &mut Vec<String>, text: &str) -> usize {
    list.iter().position(|own| own == text).unwrap_or_else(|| {
        list.push(text.into());
        list.len() - 1
    })
}

struct Names<'a> {
    scope: &'a Scope,
    columns: Vec<String>,
    texts: Vec<String>,
}

impl jetpde_expr::Scope for Names<'_> {
    type Error = Fault;

    fn name(&mut self, name: &Name) -> Checked<Option<Expr>> {
        Ok(match self.scope.get(&name.text) {
            Some(&Symbol::Coordinate(index)) => Some(Expr::var(Var::Coordinate(index))),
            Some(Symbol::Defined(expr)) => Some(expr.clone()),
            None if name.text == "pi" || name.text == "π" => None,
            _ => Some(Expr::var(Var::Column(position(&mut self.columns, &name.text)))),
        })
    }

    fn text(&mut self, text: &Name) -> Checked<Option<Expr>> {
        let number = text.text.parse().ok().or(self.scope.date(&text.text));
        Ok(Some(Expr::number(number.unwrap_or_else(|| code(Some(position(&mut self.texts, text.text.trim())))))))
    }

    fn call(&mut self, _: &Name, _: &[Argument], _: Span) -> Checked<Option<Expr>> {
        Ok(None)
    }

    fn known(&self) -> Vec<String> {
        Vec::new()
    }
}
