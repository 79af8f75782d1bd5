//! Functions learned by a fit.

/// A learned function.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Law {
    /// Its arguments, as written where it was learned.
    pub arguments: Vec<String>,
}
