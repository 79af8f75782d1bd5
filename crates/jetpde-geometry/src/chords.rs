//! Quadrature in 1D and 3D, one coordinate after another: Gauss rules between the places where a primitive begins or
//! ends, down to exact chords in the last coordinate.

use crate::gauss::{gauss, gauss_for_roots};
use crate::primitive::Primitive;
use crate::space::{Point, distinct};
use crate::{Nodes, Shape};

struct Sweep<'a> {
    shape: &'a Shape,
    bounds: &'a [[f64; 2]],
    /// The number of nodes across the bounds, in each coordinate.
    density: f64,
}

pub fn quadrature(shape: &Shape, points: usize) -> Nodes {
    let Some(bounds) = shape.bounds() else { return Nodes::interior(shape.dimension()) };
    let nodes = |density| {
        let mut nodes = Nodes::interior(shape.dimension());
        Sweep { shape, bounds: &bounds, density }.along(0, &shape.primitives(), [0.0; 3], 1.0, &mut nodes);
        nodes
    };
    let filled = nodes(8.0).weights.iter().sum::<f64>() / bounds.iter().map(|[a, b]| b - a).product::<f64>();
    let (points, filled) = (points as f64, filled.max(1e-12));
    // However thin a shell is, every column through it has a few nodes.
    nodes(if shape.dimension() == 1 { points / filled } else { libm::cbrt(points / filled).min(points.sqrt() / 2.0) })
}

/// The extent of a primitive in the coordinate `axis`, where the coordinates before it are those of x.
fn section(primitive: &Primitive, axis: usize, x: Point) -> Option<[f64; 2]> {
    if let Primitive::Sphere(centre, r) = primitive {
        let squared = r * r - (0..axis).map(|k| (x[k] - centre[k]) * (x[k] - centre[k])).sum::<f64>();
        return (squared > 0.0).then(|| [centre[axis] - squared.sqrt(), centre[axis] + squared.sqrt()]);
    }
    let hull = primitive.hull();
    hull.excess(x)[..axis].iter().all(|&e| e <= 0.0).then_some([hull.low[axis], hull.high[axis]])
}

impl Sweep<'_> {
    fn along(&self, axis: usize, primitives: &[&Primitive], mut x: Point, weight: f64, nodes: &mut Nodes) {
        let ([low, high], last) = (self.bounds[axis], axis + 1 == self.bounds.len());
        let sections: Vec<_> = primitives.iter().filter_map(|&p| Some((p, section(p, axis, x)?))).collect();
        let breaks = sections.iter().flat_map(|(_, ends)| ends.map(|end| end.clamp(low, high))).collect();
        let breaks = distinct(breaks, self.shape.resolution());
        // Resolving every primitive of a crowd would multiply the count of nodes many times over.
        if !last && breaks.len() as f64 > (1.5 * self.density).max(12.0) {
            for (s, w) in gauss(2 * self.density.ceil() as usize) {
                x[axis] = low + s * (high - low);
                self.along(axis + 1, primitives, x, weight * w * (high - low), nodes);
            }
            return;
        }
        for span in breaks.windows(2) {
            let (width, middle) = (span[1] - span[0], (span[0] + span[1]) / 2.0);
            x[axis] = middle;
            let met: Vec<_> = sections.iter().filter(|(_, [a, b])| *a < middle && middle < *b).map(|s| s.0).collect();
            if met.is_empty() || (last && !self.shape.holds(x, self.shape.level_bound(x))) {
                continue;
            }
            let count = (self.density * width / (high - low)).round() as usize;
            // A sphere's chords end like square roots. The areas of its slices are polynomial.
            let round = axis == 1 && met.iter().any(|p| matches!(p, Primitive::Sphere(..)));
            for (s, w) in if round { gauss_for_roots(count.max(5)) } else { gauss(count.max(2)) } {
                x[axis] = span[0] + s * width;
                if last {
                    nodes.push(x, [0.0; 3], weight * w * width);
                } else {
                    self.along(axis + 1, &met, x, weight * w * width, nodes);
                }
            }
        }
    }
}
