//! How far a result can be trusted.
//!
//! A method fills in what it has `found`, and the `verdict` is a pure function of that. The fit's own view of its error comes from
//! `estimate` and `linear`. Every other file looks by means that the fit did not use: the stepper in `reference` and `real`, another
//! trial space in `polynomial` and `finer`, and the structure of the statements in `features`.

pub(crate) mod adequacy;
pub(crate) mod derived;
pub(crate) mod estimate;
pub(crate) mod features;
pub(crate) mod finer;
pub(crate) mod found;
pub(crate) mod functions;
pub(crate) mod linear;
pub(crate) mod metrics;
pub(crate) mod misfit;
pub(crate) mod neighbours;
pub(crate) mod numbers;
pub(crate) mod polynomial;
pub(crate) mod probes;
pub(crate) mod real;
pub(crate) mod reference;
pub(crate) mod report;
pub(crate) mod scores;
pub(crate) mod verdict;
