//! NumPy's NPY files, and NPZ archives of them.

use std::io::{Cursor, Read};

use super::Budget;
use super::binary::{Kind, Scalar, unsigned};
use crate::array::{Array, Values};
use crate::clock::Unit;
use crate::error::{Error, Result};
use crate::tensor::{count, from_column_major};

const PICKLE: &str = "a pickle";

/// The array takes the name of the file. The fields of a structured array keep their own.
pub(super) fn read_npy(name: &str, reader: impl Read) -> Result<Vec<Array>> {
    let arrays = read_arrays(name, "", reader, &mut Budget::new(usize::MAX))?;
    match arrays.first().map(|array| &array.values) {
        Some(Values::Other(PICKLE, error)) => Err(error.clone()),
        _ => Ok(arrays),
    }
}

pub(super) fn read_npz(bytes: &[u8]) -> Result<Vec<Array>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Error::damaged)?;
    let (mut arrays, mut budget) = (Vec::new(), Budget::new(bytes.len()));
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(Error::damaged)?;
        let path = member.name().map_err(Error::damaged)?.into_owned();
        if let Some(name) = path.strip_suffix(".npy") {
            arrays.extend(
                read_arrays(name, &format!("{name}."), &mut member, &mut budget)
                    .map_err(|error| error.within(&path))?,
            );
            // The checksum is compared at the end of the member.
            std::io::copy(&mut member, &mut std::io::sink()).map_err(Error::damaged)?;
        }
    }
    // jetpde notes the order of a grid's axes, which their lengths may not tell.
    let comment = String::from_utf8_lossy(archive.comment());
    let axes: Vec<&str> = comment.strip_prefix("axes: ").into_iter().flat_map(|names| names.split(',')).collect();
    let named = |array: Array| match axes.iter().find(|axis| **axis == array.name) {
        Some(own) => array.along(&[own]),
        None => array.along(&axes),
    };
    Ok(arrays.into_iter().map(named).collect())
}

pub(super) fn pickle(what: &str) -> Error {
    Error::new(format!("{what} is a pickle of Python objects, which is not read because loading one can run any code"))
        .help("save plain numeric arrays, such as `numpy.savez(\"data.npz\", x=x, t=t, u=u)`")
}

/// One array, or one for each field of a structured array, whose names start with `prefix`.
fn read_arrays(name: &str, prefix: &str, mut reader: impl Read, budget: &mut Budget) -> Result<Vec<Array>> {
    let length_size = match take(&mut reader, 8)?.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => 2,
        Some(_) => 4,
        None => return Err(Error::new("this is not an NPY file").help("write it with `numpy.save`, not as a pickle")),
    };
    let length = unsigned(&take(&mut reader, length_size)?, false) as usize;
    let text = String::from_utf8_lossy(&take(&mut reader, length)?).into_owned();
    let header = Header::parse(&text).ok_or_else(|| Error::damaged(format!("its header is {}", text.trim())))?;
    let Header { shape, fortran_order, .. } = header;
    if header.types.contains("'|O'") {
        let values = Values::Other(PICKLE, pickle(&format!("`{name}`")));
        return Ok(vec![Array::new(name.into(), shape, values)]);
    }
    let Some(fields) = fields(header.types) else {
        return Ok(vec![Array::other(name.into(), shape, "nested records")]);
    };
    let stride = fields.iter().map(|(_, field)| field.size).fold(0, usize::saturating_add);
    fields.iter().try_for_each(|_| budget.visit(0).and_then(|()| budget.spend(&shape)))?;
    let bytes = take(&mut reader, count(&shape)?.saturating_mul(stride))?;

    let decode = |scalar: Scalar, offset: usize| {
        let values = scalar.decode(bytes.get(offset..).unwrap_or_default(), stride);
        if fortran_order { from_column_major(&values, &shape) } else { values }
    };
    let (mut arrays, mut offset) = (Vec::new(), 0);
    for (member, field) in fields {
        let (name, shape) = (member.map_or(name.into(), |member| format!("{prefix}{member}")), shape.clone());
        let cells = || bytes.chunks(stride.max(1)).map(|record| &record[offset..offset + field.size]);
        let is_in_order = !fortran_order || shape.len() < 2;
        match field.storage() {
            // A field without a name is padding.
            _ if member == Some("") => {}
            _ if is_in_order && matches!(field.code, 'S' | 'U') => {
                arrays.push(Array::from_texts(
                    &name,
                    &shape,
                    &cells().map(|cell| field.text(cell)).collect::<Vec<_>>(),
                ));
            }
            _ if is_in_order
                && field.size == 8
                && let Some(array) = field.times(&name, &shape, cells()) =>
            {
                arrays.push(array)
            }
            Ok(scalar) if field.code == 'c' => {
                let values = Values::Complex(decode(scalar, offset), decode(scalar, offset + scalar.size));
                arrays.push(Array::new(name, shape, values));
            }
            Ok(scalar) => arrays.push(Array::new(name, shape, Values::Real(decode(scalar, offset)))),
            Err(kind) => arrays.push(Array::other(name, shape, kind)),
        }
        offset += field.size;
    }
    Ok(arrays)
}

/// The next `size` bytes. The buffer grows with the bytes that are there, not with what a header claims.
fn take(reader: impl Read, size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(size as u64).read_to_end(&mut bytes).map_err(Error::damaged)?;
    if bytes.len() < size {
        Err(Error::damaged(format!("{} bytes are missing", size - bytes.len())))
    } else {
        Ok(bytes)
    }
}

/// `{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }`
struct Header<'a> {
    types: &'a str,
    fortran_order: bool,
    shape: Vec<usize>,
}

impl<'a> Header<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let value = |key| Some(text.split_once(key)?.1.trim_start());
        let types = value("'descr':")?;
        let types =
            if types.starts_with('[') { &types[..=types.rfind(']')?] } else { types.split([',', '}']).next()? };
        let lengths = value("'shape':")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        // Python 2 wrote `3L`.
        let shape =
            lengths.filter(|n| !n.is_empty()).map(|n| n.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
        Some(Self { types, fortran_order: value("'fortran_order':")?.starts_with("True"), shape })
    }
}

/// The one nameless field of `'<f8'`, or the named ones of `[('t', '<f8'), ('n', '<i4')]`. None for anything deeper.
fn fields(types: &str) -> Option<Vec<(Option<&str>, Field)>> {
    let pieces: Vec<&str> = types.split('\'').collect();
    if let ["", plain, _] = pieces[..] {
        return Some(vec![(None, Field::parse(plain)?)]);
    }
    let fields = pieces[1..].chunks(4).map(|field| match field {
        [name, between, plain, after] if between.trim() == "," && after.starts_with(')') => {
            Some((Some(*name), Field::parse(plain)?))
        }
        _ => None,
    });
    fields.collect()
}

/// A type such as `<f8`: byte order, code and size.
struct Field {
    big_endian: bool,
    code: char,
    size: usize,
    /// That of a date or a duration, as in `<M8[ms]`.
    unit: String,
}

impl Field {
    fn parse(text: &str) -> Option<Self> {
        let mut chars = text.chars();
        let (big_endian, code) = (chars.next()? == '>', chars.next()?);
        let size = chars.as_str().split('[').next()?.parse::<u32>().ok()? as usize;
        let unit = text.split(['[', ']']).nth(1).unwrap_or_default().into();
        Some(Self { big_endian, code, size: if code == 'U' { 4 * size } else { size }, unit })
    }

    fn text(&self, cell: &[u8]) -> String {
        let letters = cell.chunks(4).filter_map(|bytes| char::from_u32(unsigned(bytes, self.big_endian) as u32));
        let text = if self.code == 'U' { letters.collect() } else { String::from_utf8_lossy(cell).into_owned() };
        text.trim_end_matches('\0').into()
    }

    /// Its cells as dates or durations, if they are those.
    fn times<'a>(&self, name: &str, shape: &[usize], cells: impl Iterator<Item = &'a [u8]>) -> Option<Array> {
        let are_dates = self.code == 'M';
        let ticks = cells.map(|cell| Some(unsigned(cell, self.big_endian) as i64).filter(|&ticks| ticks != i64::MIN));
        let unit = match &*self.unit {
            // Months and years differ in length, so they are read as the text of their first days.
            "M" | "Y" if are_dates => {
                let month = |k: i64| if self.unit == "Y" { k.saturating_mul(12) } else { k };
                let text = |k: i64| format!("{:04}-{:02}-01", 1970 + k.div_euclid(12), k.rem_euclid(12) + 1);
                return Some(Array::from_texts(
                    name,
                    shape,
                    &ticks.map(|k| k.map(month).map_or(String::new(), text)).collect::<Vec<_>>(),
                ));
            }
            "W" => "week",
            "D" => "day",
            "m" => "minute",
            unit => unit,
        };
        let tick = (unit.parse::<Unit>().ok()?.seconds() * 1e9).round() as i64;
        Some(Array::from_ticks(name, shape, &ticks.collect::<Vec<_>>(), tick, are_dates))
    }

    /// How each real number is stored, or else what the field holds.
    fn storage(&self) -> std::result::Result<Scalar, &'static str> {
        let (kind, size) = match self.code {
            'b' | 'u' => (Kind::Unsigned, self.size),
            'i' => (Kind::Signed, self.size),
            'f' => (Kind::Float, self.size),
            'c' => (Kind::Float, self.size / 2),
            'S' | 'U' => return Err("text"),
            'M' | 'm' => return Err("times in an unusual unit"),
            _ => return Err("raw bytes"),
        };
        Scalar::new(kind, size, self.big_endian).ok_or("half or extended precision")
    }
}
