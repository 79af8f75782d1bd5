//! Data files as one table type.
//!
//! A [`DataFile`] is a list of named [`Array`]s, whether it came from a text table, a workbook, Parquet, NumPy, MATLAB, HDF5 or NetCDF. A [`Grid`] works out how
//! arrays of different shapes belong together and spreads each into one long column.
//!
//! ```
//! use jetpde_data::{DataFile, Part};
//!
//! let file = DataFile::parse("decay.csv", b"t,u\n0,1\n0.5,0.25\n")?;
//! let u = file.find("u", &[])?.expect("the file has this column");
//! assert_eq!(u.numbers(Part::Whole)?.values(), [1.0, 0.25]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod cells;
mod cf;
mod clock;
mod customs;
mod error;
mod file;
mod formats;
mod grid;
mod tensor;

pub use array::{Array, Origin, Part, Purpose};
pub use cells::time::{Order, date};
pub use cf::{Attributes, decode};
pub use clock::{Clock, Timing, Unit};
pub use error::Error;
pub use file::DataFile;
pub use grid::{Grid, Operand, Source};
pub use tensor::Tensor;
