//! A table whose arguments follow the grid, so that it can be read at all nodes at once.

use jetpde_expr::{Call, Expr, Node, Var};

use super::grid::Grid;
use crate::simulate::system::System;

/// A call of a table, in which each argument depends on the time and at most one space coordinate of its own.
#[derive(PartialEq)]
pub(super) struct Sheet {
    call: Call,
    /// That coordinate, for each argument.
    axes: Vec<Option<usize>>,
}

impl Sheet {
    pub fn of(system: &System, expr: &Expr) -> Option<Sheet> {
        let (Node::Call(call), false) = (expr.node(), system.space.is_empty()) else { return None };
        system.solution.table(call.function.checked_sub(1)?)?;
        let mut axes = Vec::new();
        for argument in &call.arguments {
            let reads = |&axis: &usize| argument.any(|node| *node == Node::Var(Var::Coordinate(system.space[axis])));
            let own: Vec<usize> = (0..system.space.len()).filter(reads).collect();
            let steered =
                argument.any(|node| matches!(node, Node::Call(_) | Node::Var(Var::Column(_) | Var::Unknown(_))));
            if steered || own.len() > 1 || own.iter().any(|&axis| axes.contains(&Some(axis))) {
                return None;
            }
            axes.push(own.first().copied());
        }
        Some(Sheet { call: call.clone(), axes })
    }

    /// Its value at each node.
    pub fn read(&self, system: &System, grid: &Grid, t: f64, column: &mut [f64]) {
        let ticks = |(argument, axis): (&Expr, &Option<usize>)| {
            let value = |&x: &f64| {
                let read = |var| if var == Var::Coordinate(system.time) { t } else { x };
                if let Node::Var(var) = argument.node() { read(*var) } else { argument.value(read) }
            };
            axis.map_or(&[0.0][..], |axis| &grid.axes[axis].ticks).iter().map(value).collect()
        };
        let ticks: Vec<Vec<f64>> = self.call.arguments.iter().zip(&self.axes).map(ticks).collect();
        let table = system.solution.table(self.call.function - 1).expect("a sheet calls a table");
        let values = table.on_lattice(&self.call.order, &ticks);
        // How far a step along an axis moves in `values`.
        let stride = |axis: usize| match self.axes.iter().position(|&own| own == Some(axis)) {
            Some(argument) => ticks[argument + 1..].iter().map(Vec::len).product(),
            None => 0,
        };
        let fast = grid.axes.iter().position(|axis| axis.stride == 1).unwrap_or(0);
        let (along, across): (usize, usize) = (stride(fast), stride(1 - fast));
        for (line, column) in column.chunks_mut(grid.axes[fast].ticks.len()).enumerate() {
            column.iter_mut().enumerate().for_each(|(k, value)| *value = values[line * across + k * along]);
        }
    }
}
