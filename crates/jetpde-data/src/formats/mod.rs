//! One reader to a format. Each turns the bytes of a file into named arrays.

mod binary;
mod cells;
mod csv;
mod mat;
mod numpy;

use std::path::Path;

use crate::array::Array;
use crate::error::{Error, Result};

const SUPPORTED: &str = "save the data as CSV, NPY, NPZ or MAT (version 5 to 7)";

/// Chooses the reader by the extension. Text goes by many, so it is the default.
pub(crate) fn read(path: &Path, bytes: &[u8]) -> Result<Vec<Array>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let arrays = match extension.as_str() {
        "npy" => numpy::read_npy(&path.file_stem().unwrap_or_default().to_string_lossy(), bytes)?,
        "npz" => numpy::read_npz(bytes)?,
        "mat" => mat::read(bytes)?,
        "pkl" | "pickle" => return Err(numpy::pickle("the file")),
        _ => csv::read(bytes)?,
    };
    if arrays.is_empty() { Err(Error::new("the file holds no data")) } else { Ok(arrays) }
}
