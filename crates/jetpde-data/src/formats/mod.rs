//! One reader to a format. Each turns a file into named arrays.

mod binary;
mod hdf5;
mod mat;
mod netcdf;
mod numpy;
mod table;
mod text;
mod xlsx;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::array::Array;
use crate::error::{Error, Result};
use crate::tensor::{MAX_VALUES, count};

const SUPPORTED: &str = "save the data as a text table, or as xlsx, NPY, NPZ, MAT, HDF5 or NetCDF";
const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 100_000;

/// Chooses the reader by the extension. Text goes by many, so it is the default.
pub(crate) fn read(path: &Path, mut reader: impl Read) -> Result<Vec<Array>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut bytes = || {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).map(|_| bytes).map_err(|error| Error::new(error.to_string()))
    };
    let arrays = match extension.as_str() {
        "npy" => numpy::read_npy(&path.file_stem().unwrap_or_default().to_string_lossy(), reader)?,
        "npz" => numpy::read_npz(&bytes()?)?,
        "mat" => match bytes()? {
            bytes if bytes.starts_with(b"MATLAB 7.3") => guarded(|| hdf5::read(bytes))?,
            bytes => mat::read(&bytes)?,
        },
        "h5" | "hdf5" | "hdf" | "he5" => guarded(|| hdf5::read(bytes()?))?,
        "nc" | "nc4" | "cdf" | "netcdf" => guarded(|| netcdf::read(bytes()?))?,
        "xlsx" | "xlsm" => guarded(|| xlsx::read(&bytes()?))?,
        "xls" | "xlsb" | "ods" => {
            return Err(Error::new("this kind of spreadsheet is not read").help("save it as xlsx or CSV"));
        }
        "pkl" | "pickle" | "pt" | "pth" | "joblib" => return Err(numpy::pickle("the file")),
        _ => text::read(reader)?,
    };
    if arrays.is_empty() { Err(Error::new("the file holds no data")) } else { Ok(arrays) }
}

/// Runs a reader that rests on a library, which a damaged file could make panic.
fn guarded(read: impl FnOnce() -> Result<Vec<Array>>) -> Result<Vec<Array>> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Error::damaged("its parts contradict each other")))
}

/// What a file may still unpack to. It is spent before anything is allocated.
struct Budget {
    values: usize,
    entries: usize,
}

impl Budget {
    /// Compression shrinks a byte at most about a thousandfold.
    fn new(file_size: usize) -> Budget {
        Budget { values: file_size.saturating_mul(1100).clamp(1 << 20, MAX_VALUES), entries: MAX_ENTRIES }
    }

    /// The most bytes that the values left can take.
    fn bytes(&self) -> usize {
        self.values.saturating_mul(16)
    }

    fn spend(&mut self, shape: &[usize]) -> Result<()> {
        let message =
            format!("the arrays claim more values than the file can hold, or together pass the limit of {MAX_VALUES}");
        self.values = self
            .values
            .checked_sub(count(shape)?)
            .ok_or_else(|| Error::new(message).help("save a part of the data"))?;
        Ok(())
    }

    /// Counts an array or a group.
    fn visit(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!("structs, cells or groups are nested deeper than {MAX_DEPTH}")));
        }
        let excess = || {
            Error::new(format!("the file is past the limit of {MAX_ENTRIES} arrays")).help("join them into larger ones")
        };
        self.entries = self.entries.checked_sub(1).ok_or_else(excess)?;
        Ok(())
    }
}
