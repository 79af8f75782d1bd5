//! The boundary in space. Each face of a primitive is split into patches that bound the shape, patches that do not,
//! and a narrow band of doubtful ones along the cuts of spheres, on which each point is tested.

use crate::Nodes;
use crate::boundary::Probe;
use crate::gauss::gauss;
use crate::patch::{Patch, Sheet};
use crate::primitive::Primitive;
use crate::space::{Hull, Point, norm, sub};

/// Splitting stops at this many doubtful patches on a face, or at this depth.
const DOUBTFUL: usize = 1024;
const DEPTH: usize = 80;
/// The number of points that measure a doubtful patch.
const TRIALS: usize = 8;
/// The number of patches that the search for a bound follows.
const BEAM: usize = 512;

#[derive(Debug, PartialEq)]
pub struct Surface {
    probe: Probe,
    faces: Vec<Face>,
}

#[derive(Debug, PartialEq)]
struct Face {
    /// The index of its primitive.
    owner: usize,
    /// The patches that certainly bound the shape, then the doubtful ones.
    patches: Vec<Patch>,
    certain: usize,
    /// The area of the patches before each one, and lastly of all.
    before: Vec<f64>,
    /// How much of that bounds the shape.
    area: f64,
    hull: Hull,
    /// Some points of the boundary with their normals, for when none are hit by chance.
    witnesses: Vec<(Point, Point)>,
}

/// The i-th point of a shifted low-discrepancy sequence in the unit square, from the plastic number.
fn scatter(i: usize, shift: [f64; 2]) -> [f64; 2] {
    [(shift[0] + i as f64 * 0.754_877_666_246_692_7).fract(), (shift[1] + i as f64 * 0.569_840_290_998_053_2).fract()]
}

/// Judges the points and patches of one primitive's surface.
struct Judge<'a> {
    probe: &'a Probe,
    /// The primitives before it with which it may share a surface.
    earlier: Vec<&'a Primitive>,
}

impl<'a> Judge<'a> {
    fn new(probe: &'a Probe, owner: usize) -> Self {
        let mut earlier = probe.shape.primitives();
        let own = earlier[owner];
        earlier.truncate(owner);
        earlier.retain(|&other| match (own, other) {
            (Primitive::Cuboid(a), Primitive::Cuboid(b)) => a.meets(b, probe.reach()),
            (Primitive::Sphere(a, r), Primitive::Sphere(b, s)) => norm(sub(*a, *b)) + (r - s).abs() <= probe.reach(),
            _ => false,
        });
        Self { probe, earlier }
    }

    /// The point with its outward normal, if it is on the boundary.
    fn point(&self, patch: &Patch, fractions: [f64; 2]) -> Option<(Point, Point)> {
        let (x, normal) = patch.at(fractions);
        self.probe.outward(x, normal, &self.earlier).map(|sign| (x, normal.map(|n| sign * n)))
    }

    /// `Probe::outward` for a whole patch: 1 if all of it is on the boundary, -1 if none, and 0 if that is unknown.
    fn patch(&self, patch: &Patch) -> f64 {
        let side = |p: &Primitive, sign: f64| patch.side(p, sign * self.probe.reach(), self.probe.resolution);
        let shapes = [&self.probe.shape].into_iter().chain(&self.probe.part);
        let bounds = shapes.map(|shape| -shape.fold(&|p| side(p, -1.0)) * shape.fold(&|p| side(p, 1.0)));
        let unshared = self.earlier.iter().map(|p| side(p, -1.0) * side(p, 1.0));
        bounds.chain(unshared).fold(1.0, f64::min)
    }
}

impl Face {
    fn new(probe: &Probe, owner: usize, mut doubtful: Vec<Patch>) -> Self {
        let (judge, primitives) = (Judge::new(probe, owner), probe.primitives());
        let mut patches = vec![];
        for depth in 0..=DEPTH {
            doubtful.retain(|patch| {
                let verdict = judge.patch(patch);
                patches.extend((verdict > 0.0).then_some(*patch));
                verdict == 0.0
            });
            if depth == DEPTH || doubtful.len() >= DOUBTFUL {
                break;
            }
            doubtful = doubtful.iter().flat_map(|patch| patch.split(&primitives, probe.resolution)).collect();
        }
        let certain = patches.len();
        patches.extend(doubtful);
        let (mut area, mut before, mut witnesses) = (0.0, vec![0.0], vec![]);
        for (i, patch) in patches.iter().enumerate() {
            let trials = if i < certain { 1 } else { TRIALS };
            let hits: Vec<_> =
                (0..trials).filter_map(|k| judge.point(patch, scatter(i * TRIALS + k, [0.5; 2]))).collect();
            area += patch.area() * if i < certain { 1.0 } else { hits.len() as f64 / trials as f64 };
            before.push(before[i] + patch.area());
            witnesses.extend(hits.into_iter().take(16 - witnesses.len()));
        }
        let hull = Hull::of(patches.iter().flat_map(|patch| [patch.hull.low, patch.hull.high]));
        Self { owner, patches, certain, before, area, hull, witnesses }
    }
}

impl Surface {
    pub fn new(probe: Probe) -> Self {
        // Where a sphere only touches, a cap of about this area is within the probe's reach.
        let radii = probe.primitives().into_iter().map(|p| if let Primitive::Sphere(_, r) = p { *r } else { 0.0 });
        let speck = 32.0 * probe.reach() * radii.fold(0.0, f64::max);
        let mut faces = vec![];
        for (owner, primitive) in probe.shape.primitives().into_iter().enumerate() {
            faces.extend(Patch::faces(primitive).into_iter().map(|patches| Face::new(&probe, owner, patches)));
        }
        faces.retain(|face| !face.witnesses.is_empty() && (face.certain == face.patches.len() || face.area > speck));
        Self { probe, faces }
    }

    pub fn areas(&self) -> Vec<f64> {
        self.faces.iter().map(|face| face.area).collect()
    }

    /// `count` points of a low-discrepancy sequence on one face.
    pub fn sample(&self, face: usize, count: usize, shift: [f64; 2], nodes: &mut Nodes) {
        let face = &self.faces[face];
        let judge = Judge::new(&self.probe, face.owner);
        let attempt = |i| {
            let [u, v] = scatter(i, shift);
            let s = u * face.before[face.patches.len()];
            let k = face.before.partition_point(|&area| area <= s).min(face.patches.len()) - 1;
            judge.point(&face.patches[k], [(s - face.before[k]) / face.patches[k].area(), v])
        };
        let hits = (0..count.saturating_mul(256)).filter_map(attempt).chain(face.witnesses.iter().copied());
        let points: Vec<_> = hits.take(count).collect();
        points.iter().for_each(|&(x, normal)| nodes.push(x, normal, face.area / points.len() as f64));
    }

    /// Products of Gauss rules on a face made of a few whole patches, and otherwise a fixed sample.
    pub fn quadrature(&self, index: usize, count: usize, nodes: &mut Nodes) {
        let face = &self.faces[index];
        if face.certain < face.patches.len() || face.certain > count.max(8) {
            return self.sample(index, count, [0.5; 2], nodes);
        }
        let judge = Judge::new(&self.probe, face.owner);
        for patch in &face.patches {
            let (share, [width, height]) = (count as f64 * patch.area() / face.area, patch.widths());
            let rows = (share * height / width).sqrt().min(share / 2.0).round().max(2.0);
            let up = gauss(rows as usize);
            for (u, w) in gauss((share / rows).round().max(2.0) as usize) {
                for &(v, weight) in &up {
                    if let Some((x, normal)) = judge.point(patch, [u, v]) {
                        nodes.push(x, normal, w * weight * patch.area());
                    }
                }
            }
        }
    }

    /// At most the distance to the boundary, and equal to it but for the width of the doubtful band and the bulge of
    /// a sphere's patches.
    pub fn distance(&self, x: Point) -> f64 {
        self.faces.iter().fold(f64::INFINITY, |least, face| {
            let off_sheet = match face.patches[0].sheet {
                Sheet::Plane(..) => face.hull.distance(x),
                Sheet::Sphere(centre, r) => (norm(sub(x, centre)) - r).abs().max(face.hull.distance(x)),
            };
            let mut nearest = least;
            for patch in &face.patches {
                if nearest <= off_sheet {
                    break;
                }
                nearest = nearest.min(patch.hull.distance(x).max(off_sheet));
            }
            nearest
        })
    }

    pub fn hull(&self) -> Hull {
        Hull { low: [0, 1, 2].map(|k| -self.support(k, -1.0)), high: [0, 1, 2].map(|k| self.support(k, 1.0)) }
    }

    /// The greatest value of sign * x[axis], by branch and bound on the most promising doubtful patches.
    fn support(&self, axis: usize, sign: f64) -> f64 {
        let top = |patch: &Patch| (sign * patch.hull.low[axis]).max(sign * patch.hull.high[axis]);
        let judges: Vec<_> = self.faces.iter().map(|face| Judge::new(&self.probe, face.owner)).collect();
        let primitives = self.probe.primitives();
        let (mut best, mut beam) = (f64::NEG_INFINITY, vec![]);
        for (face, judge) in self.faces.iter().zip(&judges) {
            let (certain, doubtful) = face.patches.split_at(face.certain);
            best = certain.iter().map(top).chain(face.witnesses.iter().map(|w| sign * w.0[axis])).fold(best, f64::max);
            beam.extend(doubtful.iter().map(|&patch| (judge, patch)));
        }
        for _ in 0..DEPTH {
            let hits = beam.iter().filter_map(|(judge, patch)| judge.point(patch, [0.5; 2]));
            best = hits.map(|(x, _)| sign * x[axis]).fold(best, f64::max);
            beam.retain(|(_, patch)| top(patch) > best + self.probe.resolution);
            beam.sort_by(|a, b| top(&b.1).total_cmp(&top(&a.1)));
            for (judge, patch) in std::mem::take(&mut beam).into_iter().take(BEAM) {
                for half in patch.split(&primitives, self.probe.resolution) {
                    match judge.patch(&half) {
                        1.0 => best = best.max(top(&half)),
                        -1.0 => {}
                        _ => beam.push((judge, half)),
                    }
                }
            }
        }
        best
    }
}
