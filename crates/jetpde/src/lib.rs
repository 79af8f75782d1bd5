//! Finds and solves the differential equations behind data.

pub mod columns;
