//! Polynomial patches: Legendre polynomials on boxes that overlap the domain, for equations as they are written.
//!
//! `form` reads an experiment, and `domain` finds what each box of a `mesh` holds. A `space` has the cells and faces of one mesh, and
//! `linear` gives Newton's steps on it, which `steady` takes. `adapt` repeats that on the meshes that `refine` chooses.

mod adapt;
mod anderson;
mod cost;
mod domain;
mod estimate;
mod form;
mod linear;
mod mesh;
mod newton;
mod refine;
mod space;
mod steady;
mod watch;

pub(crate) use adapt::{Goal, Mesh, Outcome, Round, Solver, adapt};
pub(crate) use form::Form;
pub(crate) use linear::{CellError, Linear};
pub(crate) use newton::spreads;
pub(crate) use space::{Coefficients, Space, State, add};
pub(crate) use steady::Steady;
pub(crate) use watch::{Failure, Listener, Watch};
