//! Finds and solves the differential equations behind data.

pub mod columns;
pub mod error;
pub mod law;
pub mod problem;
