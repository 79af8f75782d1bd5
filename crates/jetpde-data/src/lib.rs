//! Data files to and from one table type.
