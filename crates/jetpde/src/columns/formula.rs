//! The arithmetic of a mapping, evaluated at the points of a grid.

use std::sync::Arc;

use jetpde_data::{Error, Grid, Operand, Source, Timing};
use jetpde_expr::{Argument, BATCH, Callees, Expr, Lanes, Name, Registers, Scope, Span, Tape, Var};

use super::{Column, Kind, Wanted};

/// An expression in which `Var::Column(k)` is the grid's operand number `operands[k]`.
pub(super) struct Formula {
    text: String,
    expr: Expr,
    operands: Vec<usize>,
    /// Those of its operand, if it is just that.
    timing: Option<Timing>,
    labels: Option<Arc<[String]>>,
    unit: Option<String>,
}

/// The name that stands for an operand while its mapping is parsed.
pub(super) fn placeholder(operand: usize) -> String {
    format!("operand{operand}x")
}

impl Formula {
    /// One operand as it is.
    pub fn operand(text: &str, operand: usize, all: &[Operand]) -> Self {
        let (timing, labels, unit) = match &all[operand].source {
            Source::Values(tensor) => (tensor.timing, tensor.labels.clone(), tensor.unit.clone()),
            Source::Index(_) => (None, None, None),
        };
        Self { text: text.into(), expr: Expr::var(Var::Column(0)), operands: vec![operand], timing, labels, unit }
    }

    /// `plain` is `text` with placeholders for its `operands`, which are positions in `all`.
    pub fn parse(text: &str, plain: &str, mut operands: Vec<usize>, all: &[Operand]) -> Result<Self, Error> {
        operands.sort_unstable();
        operands.dedup();
        let is_written = |&&k: &&usize| matches!(&all[k].source, Source::Values(own) if own.timing.is_some_and(|timing| !timing.is_counted));
        if let Some(&operand) = operands.first().filter(|&&first| plain.trim() == placeholder(first)) {
            return Ok(Self::operand(text, operand, all));
        } else if let Some(&k) = operands.iter().find(is_written) {
            return Err(Error::new(format!("`{}` holds dates or times, which take no arithmetic", all[k].label)).help(
                "name the column alone, and give [domain] a `unit`, with the range of time as dates if it has those",
            ));
        }
        let restore =
            |said: String| operands.iter().fold(said, |said, &k| said.replace(&placeholder(k), &all[k].label));
        let expr = jetpde_expr::parse(plain)
            .and_then(|ast| jetpde_expr::lower(&ast, &mut Placeholders(&operands)))
            .map_err(|error| Error {
                message: format!(
                    "the mapping is neither a name in the file nor an expression: {}",
                    restore(error.message)
                ),
                help: error.help.map(restore),
            })?;
        Ok(Self { text: text.into(), expr, operands, timing: None, labels: None, unit: None })
    }

    pub fn operands(&self) -> &[usize] {
        &self.operands
    }

    /// Its values, in the terms that are wanted.
    pub fn column(&self, grid: &Grid, wanted: &Wanted) -> Result<Column, Error> {
        let mut values = self.evaluate(grid)?;
        let named = |error: Error| Error { message: format!("`{}` {}", self.text, error.message), ..error };
        match (self.timing, wanted.kind) {
            (None, _) | (_, Kind::OwnTime) => {}
            (Some(timing), Kind::Time(clock)) => timing.convert(&mut values, clock.as_ref()).map_err(named)?,
            (Some(timing), _) if timing.is_counted => {}
            (Some(timing), Kind::Label(clock)) => timing.convert(&mut values, clock.as_ref()).map_err(named)?,
            (Some(_), _) => {
                let error = Error::new(format!("holds dates or times, but `{}` is not the time", wanted.name));
                return Err(named(error.help("if it is, say so with `time = \"NAME\"` in [domain]")));
            }
        }
        Ok(Column { values, timing: self.timing, labels: self.labels.clone(), unit: self.unit.clone() })
    }

    /// The value at each point: missing where an operand is, and an error where it is otherwise not finite.
    fn evaluate(&self, grid: &Grid) -> Result<Vec<f64>, Error> {
        let columns: Vec<Vec<f64>> = self.operands.iter().map(|&operand| grid.column(operand)).collect();
        let (tape, mut registers) = (Tape::compile(std::slice::from_ref(&self.expr)), Registers::default());
        let mut values = Vec::with_capacity(grid.rows());
        for start in (0..grid.rows()).step_by(BATCH) {
            tape.forward(&mut registers, &mut Batch { columns: &columns, start });
            for (row, &value) in (start..grid.rows()).zip(tape.output(&registers, 0)) {
                let missing = columns.iter().any(|column| column[row].is_nan());
                if !missing && !value.is_finite() {
                    return Err(Error::new(format!("`{}` is {value} in row {} of the data", self.text, row + 1))
                        .help("every value must be finite, or NaN in the file where it is missing"));
                }
                values.push(if missing { f64::NAN } else { value });
            }
        }
        Ok(values)
    }
}

struct Placeholders<'a>(&'a [usize]);

impl Scope for Placeholders<'_> {
    type Error = jetpde_expr::Error;

    fn name(&mut self, name: &Name) -> Result<Option<Expr>, Self::Error> {
        Ok(self.0.iter().position(|&operand| placeholder(operand) == name.text).map(|k| Expr::var(Var::Column(k))))
    }

    fn call(&mut self, _: &Name, _: &[Argument], _: Span) -> Result<Option<Expr>, Self::Error> {
        Ok(None)
    }

    fn known(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The rows from `start` on.
struct Batch<'a> {
    columns: &'a [Vec<f64>],
    start: usize,
}

impl Callees for Batch<'_> {
    fn variable(&mut self, var: Var, values: &mut Lanes) {
        let Var::Column(k) = var else { unreachable!("a mapping has no variables but its operands") };
        values.iter_mut().zip(&self.columns[k][self.start..]).for_each(|(lane, &value)| *lane = value);
    }

    fn call(&mut self, _: usize, _: &[Lanes], _: &mut [Lanes]) {
        unreachable!("a mapping calls only built-in functions")
    }
}
