//! Shapes in one, two and three dimensions, their unions, differences and intersections, and points on and in them.
//!
//! ```
//! use jetpde_geometry::Shape;
//! use std::f64::consts::PI;
//!
//! let hole = Shape::disk([0.0, 0.0], 0.5)?;
//! let plate = Shape::rectangle([-1.0, -1.0], [1.0, 1.0])?.difference(&hole)?;
//! assert!(plate.contains(&[0.5, 0.0], 0.0) && !plate.contains(&[0.4, 0.0], 0.0));
//!
//! let area: f64 = plate.quadrature(500).weights.iter().sum();
//! assert!((area - (4.0 - PI / 4.0)).abs() < 1e-12);
//!
//! // The normal points out of the plate, and so into the hole.
//! let rim = plate.boundary(Some(&hole)).unwrap().quadrature(20);
//! assert!((rim.normals[0][0] + rim.x[0][0] / 0.5).abs() < 1e-12);
//! # Ok::<(), jetpde_geometry::Error>(())
//! ```
//!
//! A point of a primitive's surface bounds a combination if the combination lies on just one side of it. That one rule
//! removes seams and ghost edges and turns the normal on holes. Surfaces count as the same when they are closer than
//! the shape's resolution: 1e-12 of the extent of its primitives plus 16 roundings of their largest coordinate.
//!
//! In 1D and 2D the boundary is exact. In 3D faces are exact where only cuboids meet; along a cut by a sphere the area
//! is an estimate, while the points still lie on the boundary to rounding.

mod boundary;
mod chords;
mod curve;
mod error;
mod facet;
mod gauss;
mod nodes;
mod outline;
mod patch;
mod primitive;
mod roots;
mod shape;
mod space;
mod surface;
mod trapezoids;

pub use boundary::Boundary;
pub use error::Error;
pub use facet::Facet;
pub use gauss::gauss;
pub use nodes::Nodes;
pub use shape::Shape;

/// The most primitives in one shape of one or two dimensions. A primitive counts each time it is used.
pub const MAX_PRIMITIVES: usize = 256;
/// The most cuboids and spheres in one shape.
pub const MAX_SOLIDS: usize = 64;
/// The most vertices in one shape, over all its polygons, triangles and rectangles.
pub const MAX_VERTICES: usize = 2000;
/// The most points at which the edges of one shape's primitives meet each other.
pub const MAX_CROSSINGS: usize = 20_000;
