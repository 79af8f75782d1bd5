//! The norm of a row over the points of a face.
//!
//! Least squares conserve nothing, and what they lose of a flux or a force spreads far, whereas short waves in a row die out within a
//! cell. So the mean of a row and its linear part count more than the rest.

use crate::polynomial::domain::Node;

/// How many times more.
const EMPHASIS: f64 = 30.0;
/// A coordinate is constant on a face, or follows the others, if it leaves less than this share of its variation over the cell.
const DEPENDENT: f64 = 0.05;

pub(crate) struct Measure {
    /// The square root of each point's weight.
    pub roots: Vec<f64>,
    /// Orthonormal vectors that span the linear functions, times the roots.
    linear: Vec<Vec<f64>>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Measure {
    /// For nodes with these weights, in a block of these widths.
    pub fn new(nodes: &[Node], weights: impl Iterator<Item = f64>, widths: &[f64]) -> Measure {
        let roots: Vec<f64> = weights.map(f64::sqrt).collect();
        let length = dot(&roots, &roots).sqrt();
        let mut measure = Measure { linear: vec![roots.iter().map(|root| root / length).collect()], roots };
        for (axis, width) in widths.iter().enumerate() {
            let mut own: Vec<f64> = nodes
                .iter()
                .zip(&measure.roots)
                .map(|(node, root)| root * (node.x[axis] - nodes[0].x[axis]) / width)
                .collect();
            measure.add_linear_part(&mut own, -1.0);
            let left = dot(&own, &own).sqrt();
            measure.linear.extend((left > DEPENDENT * length).then(|| own.iter().map(|entry| entry / left).collect()));
        }
        measure
    }

    fn add_linear_part(&self, values: &mut [f64], factor: f64) {
        for unit in &self.linear {
            let part = factor * dot(unit, values);
            values.iter_mut().zip(unit).for_each(|(value, unit)| *value += part * unit);
        }
    }

    /// Turns values that have been multiplied by the roots into a vector whose length is their norm.
    pub fn emphasise(&self, values: &mut [f64]) {
        self.add_linear_part(values, EMPHASIS - 1.0);
    }

    /// The vector whose length is the norm of `factor` times some values.
    pub fn weigh(&self, values: &mut [f64], factor: f64) {
        values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= factor * root);
        self.emphasise(values);
    }

    /// The transpose of [`Measure::weigh`].
    pub fn weigh_back(&self, values: &mut [f64], factor: f64) {
        self.emphasise(values);
        values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= factor * root);
    }

    pub fn square(&self, values: &[f64], factor: f64) -> f64 {
        let mut values = values.to_vec();
        self.weigh(&mut values, factor);
        dot(&values, &values)
    }

    /// The weighted sum.
    pub fn integral(&self, values: &[f64]) -> f64 {
        values.iter().zip(&self.roots).map(|(value, root)| root * root * value).sum()
    }
}
