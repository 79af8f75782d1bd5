//! Expressions with derivatives, compiled to tapes that run over batches of points.
