//! Why a shape cannot be made.

/// Why a shape cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is infinite, not a number, or too large to take volumes of.
    #[error("the numbers of a shape must be finite and at most 1e100 in size, but one is {0:?}")]
    NotFinite(f64),
    /// A radius or semi-axis is zero or negative.
    #[error("a radius must be positive, but it is {0:?}")]
    Radius(f64),
    /// The low end is not below the high end.
    #[error("{low:?} is not below {high:?} in coordinate {}; give the low end or corner first, then the high one", axis + 1)]
    Reversed {
        /// The coordinate, from 0.
        axis: usize,
        /// The number given first.
        low: f64,
        /// The number given second.
        high: f64,
    },
    /// The shape's width is lost in the rounding of its coordinates.
    #[error("the shape is only {0:?} wide, too thin for the size of its coordinates; widen it, or move or rescale it")]
    Thin(f64),
    /// A polygon has fewer than three distinct vertices.
    #[error("a polygon needs at least 3 different vertices, but this one has {0}")]
    FewVertices(usize),
    /// Two edges in a row lie on top of each other, as they do when all vertices are on one line.
    #[error("the edges at the vertex {0:?} lie on top of each other and enclose no area; move or remove a vertex")]
    Folded([f64; 2]),
    /// Two edges of a polygon cross or touch.
    #[error(
        "the polygon crosses or touches itself at {0:?}; list the vertices in order around it, and cut holes with a difference"
    )]
    SelfCrossing([f64; 2]),
    /// The operands have different dimensions.
    #[error("a shape in {0}D cannot be combined with one in {1}D; use shapes of the same dimension")]
    Dimensions(usize, usize),
    /// A limit on size is passed.
    #[error("a shape may have at most {limit} {what}; simplify it")]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// The most allowed.
        limit: usize,
    },
}

pub(crate) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<usize, Error> {
    if count <= limit { Ok(count) } else { Err(Error::TooMany { what, limit }) }
}
