//! A set of points, with what expressions may read at each.

use jetpde_expr::Var;

/// Points stored by columns of one length.
#[derive(Clone, Debug, Default)]
pub(crate) struct Points {
    /// One column per coordinate.
    pub x: Vec<Vec<f64>>,
    /// On a boundary, the outward normal: one column per coordinate.
    pub normal: Vec<Vec<f64>>,
    /// What `Var::Column` reads, such as measured values.
    pub columns: Vec<Vec<f64>>,
    /// The first few unknowns, where they differ from point to point.
    pub unknowns: Vec<Vec<f64>>,
}

impl Points {
    pub fn new(x: Vec<Vec<f64>>) -> Points {
        Points { x, ..Points::default() }
    }

    pub fn len(&self) -> usize {
        self.x.iter().chain(&self.columns).next().map_or(0, Vec::len)
    }

    /// The values of a variable that differs from point to point.
    pub fn column(&self, var: Var) -> Option<&[f64]> {
        match var {
            Var::Coordinate(axis) => self.x.get(axis),
            Var::Normal(axis) => self.normal.get(axis),
            Var::Column(index) => self.columns.get(index),
            Var::Unknown(index) => self.unknowns.get(index),
            Var::Argument(_) | Var::Dummy(_) => None,
        }
        .map(Vec::as_slice)
    }

    pub fn select(&self, rows: &[usize]) -> Points {
        let pick = |columns: &[Vec<f64>]| columns.iter().map(|c| rows.iter().map(|&row| c[row]).collect()).collect();
        Points {
            x: pick(&self.x),
            normal: pick(&self.normal),
            columns: pick(&self.columns),
            unknowns: pick(&self.unknowns),
        }
    }

    /// Each point so many times in a row.
    pub fn repeated(&self, times: usize) -> Points {
        self.select(&(0..self.len() * times).map(|k| k / times).collect::<Vec<_>>())
    }

    /// Gives the points of each run of repeats the unknowns of these `members` in turn.
    pub fn set_unknowns(&mut self, members: &[Vec<f64>]) {
        let column = |unknown| members.iter().map(|member| member[unknown]).cycle().take(self.len()).collect();
        self.unknowns = (0..members[0].len()).map(column).collect();
    }

    pub fn append(&mut self, other: &Points) {
        for (own, more) in
            [(&mut self.x, &other.x), (&mut self.normal, &other.normal), (&mut self.columns, &other.columns)]
        {
            own.resize(own.len().max(more.len()), Vec::new());
            own.iter_mut().zip(more).for_each(|(own, more)| own.extend(more));
        }
    }
}
