//! Data files to and from one table type.
//!
//! A [`DataFile`] is a list of named [`Array`]s, whether it came from CSV, NPY, NPZ or MAT. A [`Grid`] works out how
//! arrays of different shapes belong together and spreads each into one long column. [`write_csv`] goes the other way.
//!
//! ```
//! use jetpde_data::{DataFile, Part, write_csv};
//!
//! let mut bytes = Vec::new();
//! write_csv(&mut bytes, &[("t", [0.0, 0.5]), ("u", [1.0, 0.25])])?;
//!
//! let file = DataFile::parse("decay.csv", &bytes)?;
//! let u = file.find("u", &[])?.expect("the column was written");
//! assert_eq!(u.numbers(Part::Whole)?.values(), [1.0, 0.25]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod error;
mod file;
mod formats;
mod grid;
mod tensor;
mod write;

pub use array::{Array, Part};
pub use error::Error;
pub use file::DataFile;
pub use grid::{Grid, Operand, Source};
pub use tensor::Tensor;
pub use write::write_csv;
