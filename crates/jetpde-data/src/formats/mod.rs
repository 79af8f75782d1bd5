//! One reader to a format. Each turns a file into named arrays.

mod binary;
mod comsol;
mod hdf5;
mod lzf;
mod mat;
mod netcdf;
mod numpy;
mod pandas;
mod parquet;
mod table;
mod text;
mod workbook;

use std::io::{Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::array::Array;
use crate::error::{Error, Result};
use crate::tensor::{MAX_VALUES, count};

const SUPPORTED: &str = "save the data as a text table, or as xlsx, Parquet, NPY, NPZ, MAT, HDF5 or NetCDF";
const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 100_000;
/// The most bytes that a compressed file may unpack to.
const MAX_BYTES: u64 = 4 << 30;
/// HDF5 may leave room of these sizes before its signature.
const HDF5_STARTS: [usize; 5] = [0, 512, 1024, 2048, 4096];

/// Chooses the reader by the first bytes. Text has no signature, so it is the default.
pub(crate) fn read(path: &Path, mut reader: Box<dyn Read + '_>) -> Result<Vec<Array>> {
    let start = |reader: &mut dyn Read| {
        let mut start = Vec::new();
        reader.take(4104).read_to_end(&mut start).map(|_| start).map_err(Error::damaged)
    };
    let (mut first, mut name) = (start(&mut reader)?, Path::new(path.file_stem().unwrap_or_default()));
    if first.starts_with(b"\x1f\x8b") {
        reader = Box::new(Bounded(flate2::read::MultiGzDecoder::new(Cursor::new(first).chain(reader)).take(MAX_BYTES)));
        (first, name) = (start(&mut reader)?, Path::new(name.file_stem().unwrap_or_default()));
    }
    let mut reader = first.as_slice().chain(reader);
    let mut bytes = || {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).map(|_| bytes).map_err(Error::damaged)
    };
    let is_hdf5 = HDF5_STARTS.iter().any(|&at| first.get(at..).is_some_and(|rest| rest.starts_with(b"\x89HDF\r\n")));
    let arrays = match first[..] {
        _ if is_hdf5 => guarded(|| hdf5::read(bytes()?))?,
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => numpy::read_npy(&name.to_string_lossy(), reader)?,
        [b'C', b'D', b'F', 1 | 2 | 5, ..] => guarded(|| netcdf::read(&bytes()?))?,
        [b'P', b'A', b'R', b'1', 0..0x20, ..] => guarded(|| parquet::read(bytes()?))?,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => guarded(|| workbook::read(&bytes()?))?,
        [b'P', b'K', 3 | 5, ..] => guarded(|| archive(&bytes()?))?,
        [0x80, 2..=5, ..] => return Err(numpy::pickle("the file")),
        _ if mat::is_one(&first) => mat::read(&bytes()?)?,
        _ => text::read(reader)?,
    };
    if arrays.is_empty() { Err(Error::new("the file holds no data")) } else { Ok(arrays) }
}

/// Fails at its limit, where `Take` would just end.
struct Bounded<R>(std::io::Take<R>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        match self.0.limit() {
            0 => Err(std::io::Error::other(format!("it unpacks to more than the limit of {MAX_BYTES} bytes"))),
            _ => self.0.read(buffer),
        }
    }
}

/// A ZIP file holds NumPy's arrays or a workbook.
fn archive(bytes: &[u8]) -> Result<Vec<Array>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Error::damaged)?;
    let holds = |end: &str| archive.file_names().flatten().any(|name| name.ends_with(end));
    if holds(".pkl") {
        return Err(numpy::pickle("the file"));
    } else if holds(".npy") || archive.is_empty() {
        return numpy::read_npz(bytes);
    } else if !holds(".xml") {
        return Err(Error::new("the file is an archive of other files").help("unpack it first"));
    } else if archive.decompressed_size().is_some_and(|size| size > MAX_BYTES.into()) {
        return Err(Error::new(format!("the workbook unpacks to more than the limit of {MAX_BYTES} bytes"))
            .help("save a sheet as CSV"));
    }
    // A checksum is compared at the end of its member, which the workbook's reader may never get to.
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(Error::damaged)?;
        std::io::copy(&mut Bounded(member.take(MAX_BYTES)), &mut std::io::sink()).map_err(Error::damaged)?;
    }
    workbook::read(bytes)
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
