//! `[report]`: numbers that follow from the result.

use jetpde_expr::{Expr, Node, Var};

use super::document::Table;
use super::fault::Checked;
use super::scope::Scope;
use super::{Experiment, field_calls};

#[derive(Clone)]
pub(crate) struct Derived {
    /// With the experiment's tag, where each has its own.
    pub name: String,
    pub experiment: usize,
    pub expr: Expr,
}

/// The entries become definitions, so that they may use each other and `predict` knows them.
pub(super) fn read(table: &Table, experiments: &[Experiment], scopes: &mut [Scope]) -> Checked<Vec<Derived>> {
    scopes.iter_mut().try_for_each(|scope| scope.define(table))?;
    let mut report = Vec::new();
    for (name, _) in &table.entries {
        let all = scopes.iter_mut().map(|scope| scope.interior(name)).collect::<Checked<Vec<Expr>>>()?;
        let varies = |axis: &usize| {
            let var = Var::Coordinate(*axis);
            let is_free = |expr: &Expr| expr.any(|node| *node == Node::Var(var));
            // An integral names the coordinates that it is over.
            let is_integrated = |expr: &Expr| expr.derivative(var).as_number() == Some(0.0);
            all.iter().any(|expr| is_free(expr) && !is_integrated(expr))
        };
        if let Some(axis) = (0..scopes[0].coordinates.len()).find(varies) {
            let (coordinate, field) = (&scopes[0].coordinates[axis].name, &scopes[0].fields[0]);
            return Err(name
                .fault(format!("`{}` is no single number: it depends on `{coordinate}`", name.value))
                .help(format!("read fields at a place, as in `{field}({coordinate} = 1)`, or use `predict --expr`")));
        }
        let is_shared = all.len() == 1 || (all.iter().all(|expr| *expr == all[0]) && field_calls(&all[0]).is_empty());
        for (experiment, expr) in all.into_iter().enumerate().take(if is_shared { 1 } else { usize::MAX }) {
            let tag =
                if is_shared { String::new() } else { format!("[{}]", experiments[experiment].group.tag(experiment)) };
            report.push(Derived { name: name.value.clone() + &tag, experiment, expr });
        }
    }
    Ok(report)
}
