//! Quadrature in the plane. Vertical cuts split the shape into trapezoids with one curve below and one above, and
//! each gets a product of Gauss rules.

use crate::Nodes;
use crate::curve::Curve;
use crate::gauss::{gauss, gauss_for_roots};
use crate::outline::Piece;
use crate::space::distinct;
use std::collections::BTreeMap;
use std::f64::consts::PI;

/// A stretch of boundary that is the graph of a function of x.
struct Graph {
    curve: Curve,
    span: [f64; 2],
    /// 1 on the upper half of an ellipse and -1 on the lower.
    half: f64,
    /// Whether the shape lies above it.
    floor: bool,
}

impl Graph {
    fn height(&self, x: f64) -> f64 {
        match self.curve {
            Curve::Segment(p, q) => p[1] + (x - p[0]) / (q[0] - p[0]) * (q[1] - p[1]),
            Curve::Ellipse(e) => {
                let u = (x - e.centre[0]) / e.a;
                e.centre[1] + self.half * e.b * (1.0 - u * u).max(0.0).sqrt()
            }
        }
    }

    /// The integral of the height above `base`.
    fn integral(&self, [left, right]: [f64; 2], base: f64) -> f64 {
        let Curve::Ellipse(e) = self.curve else { return (right - left) * (self.height((left + right) / 2.0) - base) };
        let antiderivative = |x: f64| {
            let u = ((x - e.centre[0]) / e.a).clamp(-1.0, 1.0);
            (u * ((1.0 - u) * (1.0 + u)).sqrt() + libm::asin(u)) / 2.0
        };
        (right - left) * (e.centre[1] - base) + self.half * e.a * e.b * (antiderivative(right) - antiderivative(left))
    }
}

struct Trapezoid<'a> {
    floor: &'a Graph,
    ceiling: &'a Graph,
    span: [f64; 2],
}

impl Trapezoid<'_> {
    fn area(&self) -> f64 {
        let base = self.floor.height(self.span[0]);
        self.ceiling.integral(self.span, base) - self.floor.integral(self.span, base)
    }

    fn fill(&self, count: f64, fewest: usize, nodes: &mut Nodes) {
        let (area, width) = (self.area(), self.span[1] - self.span[0]);
        let curved = [self.floor, self.ceiling].iter().any(|graph| matches!(graph.curve, Curve::Ellipse(_)));
        // The substitution for square roots costs resolution, so it gets twice the columns.
        let aspect = area / (width * width) / if curved { 2.0 } else { 1.0 };
        let rows = (count * aspect).sqrt().min(count / 8.0).max(count.sqrt() / 4.0).round().max(fewest as f64);
        let columns = (count / rows).round() as usize;
        let across = if curved { gauss_for_roots(columns.max(4 + 2 * fewest)) } else { gauss(columns.max(fewest)) };
        let (up, first) = (gauss(rows as usize), nodes.len());
        for (s, w) in across {
            let x = self.span[0] + s * width;
            let (bottom, top) = (self.floor.height(x), self.ceiling.height(x));
            if top > bottom {
                up.iter().for_each(|(t, v)| {
                    nodes.push([x, bottom + t * (top - bottom), 0.0], [0.0; 3], w * v * (top - bottom));
                });
            }
        }
        let scale = area / nodes.weights[first..].iter().sum::<f64>();
        nodes.weights[first..].iter_mut().for_each(|w| *w *= scale);
    }
}

pub fn quadrature(pieces: &[Piece], resolution: f64, points: usize) -> Nodes {
    let graphs = graphs(pieces);
    let trapezoids = trapezoids(&graphs, resolution);
    let area: f64 = trapezoids.iter().map(Trapezoid::area).sum();
    let mut nodes = Nodes::interior(2);
    // A sliver has little area but may be long, so its order rises too as points allow.
    let fewest = (points / (8 * trapezoids.len().max(1))).isqrt().clamp(2, 6);
    for trapezoid in trapezoids {
        trapezoid.fill(trapezoid.area() / area * points as f64, fewest, &mut nodes);
    }
    nodes
}

/// In the order of their left ends.
fn graphs(pieces: &[Piece]) -> Vec<Graph> {
    let mut graphs = vec![];
    for piece in pieces {
        for range in piece.turns(PI).windows(2) {
            let (a, b) = (piece.curve.at(range[0])[0], piece.curve.at(range[1])[0]);
            let t = (range[0] + range[1]) / 2.0;
            let (half, floor) = (libm::sin(t).signum(), piece.normal(t)[1] < 0.0);
            graphs.push(Graph { curve: piece.curve, span: [a.min(b), a.max(b)], half, floor });
        }
    }
    graphs.sort_by(|a, b| a.span[0].total_cmp(&b.span[0]));
    graphs
}

/// Sweeps from left to right. A trapezoid grows for as long as its floor and its ceiling stay neighbours.
fn trapezoids(graphs: &[Graph], resolution: f64) -> Vec<Trapezoid<'_>> {
    let breaks = distinct(graphs.iter().flat_map(|graph| graph.span).collect(), resolution);
    let mut waiting = (0..graphs.len()).peekable();
    let (mut active, mut open, mut found) = (vec![], BTreeMap::new(), Vec::<Trapezoid>::new());
    for slab in breaks.windows(2) {
        let middle = (slab[0] + slab[1]) / 2.0;
        active.extend(std::iter::from_fn(|| waiting.next_if(|&i| graphs[i].span[0] < middle)));
        active.retain(|&i| graphs[i].span[1] > middle);
        // Two graphs may touch in the slab, but not at three places.
        let stations = [0.2, 0.5, 0.8].map(|s| slab[0] + s * (slab[1] - slab[0]));
        let height = |i: usize| stations.iter().map(|&x| graphs[i].height(x)).sum::<f64>();
        active.sort_by(|&i, &j| height(i).total_cmp(&height(j)));
        let before = std::mem::take(&mut open);
        for pair in active.windows(2).map(|pair| (pair[0], pair[1])) {
            let (floor, ceiling) = (&graphs[pair.0], &graphs[pair.1]);
            if floor.floor && !ceiling.floor {
                let index = before.get(&pair).copied().unwrap_or_else(|| {
                    found.push(Trapezoid { floor, ceiling, span: [slab[0]; 2] });
                    found.len() - 1
                });
                found[index].span[1] = slab[1];
                open.insert(pair, index);
            }
        }
    }
    found.retain(|trapezoid| trapezoid.area() > 0.0);
    found
}
