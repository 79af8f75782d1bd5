//! Points with weights and normals.

use crate::space::Point;

/// Points with weights and, on a boundary, normals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    /// A column of coordinates per dimension.
    pub x: Vec<Vec<f64>>,
    /// A column of the outward unit normal per dimension. No columns for points inside a shape.
    pub normals: Vec<Vec<f64>>,
    /// The share of the length, area or volume that each point stands for.
    pub weights: Vec<f64>,
}

impl Nodes {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    pub(crate) fn interior(dimension: usize) -> Self {
        Self { x: vec![vec![]; dimension], ..Self::default() }
    }

    pub(crate) fn boundary(dimension: usize) -> Self {
        Self { normals: vec![vec![]; dimension], ..Self::interior(dimension) }
    }

    pub(crate) fn push(&mut self, x: Point, normal: Point, weight: f64) {
        self.x.iter_mut().zip(x).for_each(|(column, value)| column.push(value));
        self.normals.iter_mut().zip(normal).for_each(|(column, value)| column.push(value));
        self.weights.push(weight);
    }
}
