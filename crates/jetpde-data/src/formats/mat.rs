//! MATLAB's level 5 MAT files, which `save` writes with `-v6` and `-v7`.
//!
//! After a header of 128 bytes comes a list of elements, each a type, a size and that many bytes. A variable is an
//! element that holds further ones: flags, shape, name and values. Structs and cells are flattened into names such as
//! `run.time`, `runs(2).time` and `runs{2}`.

use std::io::Read;

use super::Budget;
use super::binary::{Kind, Scalar, unsigned};
use crate::array::{Array, Values};
use crate::error::{Error, Result};
use crate::tensor::{count, from_column_major};

const HEADER: usize = 128;
const RESAVE: &str = "save it from MATLAB with `save(name, '-v7')`";

// Types of element.
const MATRIX: u64 = 14;
const COMPRESSED: u64 = 15;

// Classes of variable, in the low byte of the flags.
const CELL: u64 = 1;
const STRUCT: u64 = 2;
const OBJECT: u64 = 3;
const CHAR: u64 = 4;
const SPARSE: u64 = 5;
const DOUBLE: u64 = 6;
const UINT64: u64 = 15;
const OPAQUE: u64 = 17;
const COMPLEX_FLAG: u64 = 0x800;

/// Whether a file starts as a MAT file of any version from 5 on does.
pub(super) fn is_one(start: &[u8]) -> bool {
    start.starts_with(b"MATLAB ") && start.contains(&0)
        || matches!(start.get(HEADER - 4..HEADER), Some(b"\x00\x01IM" | b"\x01\x00MI"))
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Array>> {
    let big_endian = match bytes.get(HEADER - 4..HEADER) {
        Some(b"\x00\x01IM") => false,
        Some(b"\x01\x00MI") => true,
        Some(_) => return Err(Error::new("this is not a MAT file of version 5 to 7.3").help(RESAVE)),
        None => return Err(Error::damaged("it ends inside its header")),
    };
    let mut file = Elements { bytes: &bytes[HEADER..], big_endian };
    let mut found = Found { arrays: Vec::new(), budget: Budget::new(bytes.len()) };
    while !file.bytes.is_empty() {
        let (kind, content) = file.clone().take()?;
        if kind == COMPRESSED {
            let mut inflated = Vec::new();
            flate2::read::ZlibDecoder::new(content)
                .take(found.budget.bytes() as u64 + 4096)
                .read_to_end(&mut inflated)
                .map_err(Error::damaged)?;
            Elements { bytes: &inflated, big_endian }.variable(None, 0, &mut found)?;
            file.take()?;
        } else {
            file.variable(None, 0, &mut found)?;
        }
    }
    // MATLAB keeps the insides of its objects in a last variable without a name.
    found.arrays.retain(|array| !array.name.is_empty());
    Ok(found.arrays)
}

struct Found {
    arrays: Vec<Array>,
    budget: Budget,
}

/// The elements that are left in a file or in a variable.
#[derive(Clone)]
struct Elements<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    /// The type and the content of the next element.
    fn take(&mut self) -> Result<(u64, &'a [u8])> {
        let bytes = self.bytes;
        let part = |start: usize, size: usize| {
            bytes.get(start..start.saturating_add(size)).ok_or_else(|| Error::damaged("it ends inside a variable"))
        };
        let tag = unsigned(part(0, 4)?, self.big_endian);
        // Up to four bytes share eight with a short tag, which has their size in its upper half.
        let (start, size) = match tag >> 16 {
            0 => (8, unsigned(part(4, 4)?, self.big_endian) as usize),
            size => (4, size as usize),
        };
        let content = part(start, size)?;
        let end = if tag == COMPRESSED { start + size } else { (start + size).next_multiple_of(8) };
        self.bytes = bytes.get(end..).unwrap_or_default();
        Ok((tag & 0xffff, content))
    }

    /// The next element as numbers. MATLAB stores them in the narrowest type that holds them, whatever their class.
    fn numbers(&mut self) -> Result<Vec<f64>> {
        let (code, content) = self.take()?;
        let scalar = |kind, size| Scalar::new(kind, size, self.big_endian);
        let scalar = match code {
            1 | 3 | 5 => scalar(Kind::Signed, 1 << (code / 2)),
            2 | 4 | 6 => scalar(Kind::Unsigned, 1 << (code / 2 - 1)),
            7 => scalar(Kind::Float, 4),
            9 => scalar(Kind::Float, 8),
            12 => scalar(Kind::Signed, 8),
            13 => scalar(Kind::Unsigned, 8),
            _ => None,
        };
        let scalar = scalar.ok_or_else(|| Error::damaged(format!("an element of type {code} in place of numbers")))?;
        Ok(scalar.decode(content, scalar.size))
    }

    fn values(&mut self, shape: &[usize]) -> Result<Vec<f64>> {
        let (count, values) = (count(shape)?, self.numbers()?);
        if values.len() != count {
            return Err(Error::damaged(format!("a variable has {} of its {count} values", values.len())));
        }
        Ok(from_column_major(&values, shape))
    }

    /// Adds the arrays of the next variable. A member of a struct or a cell has no name of its own, and takes `path`.
    fn variable(&mut self, path: Option<String>, depth: usize, found: &mut Found) -> Result<()> {
        found.budget.visit(depth)?;
        let (MATRIX, bytes) = self.take()? else { return Err(Error::damaged("a variable is expected")) };
        if bytes.is_empty() {
            found.arrays.push(Array::new(path.unwrap_or_default(), vec![0, 0], Values::Real(Vec::new())));
            return Ok(());
        }
        let mut parts = Elements { bytes, ..*self };
        let flags = parts.numbers()?.first().map_or(0, |&flags| flags as u64);
        let class = flags & 0xff;
        let shape: Vec<usize> =
            if class == OPAQUE { Vec::new() } else { parts.numbers()?.iter().map(|&length| length as usize).collect() };
        let name = path.unwrap_or(text(parts.take()?.1));
        match class {
            DOUBLE..=UINT64 => {
                found.budget.spend(&shape)?;
                let re = parts.values(&shape)?;
                let values = if flags & COMPLEX_FLAG == 0 {
                    Values::Real(re)
                } else {
                    Values::Complex(re, parts.values(&shape)?)
                };
                found.arrays.push(Array::new(name, shape, values));
            }
            CELL | STRUCT | OBJECT => {
                let before = found.arrays.len();
                parts.members(class, &name, count(&shape)?, depth + 1, found)?;
                if found.arrays.len() == before {
                    found.arrays.push(Array::other(name, shape, "an empty struct or cell"));
                }
            }
            CHAR => found.arrays.push(Array::other(name, shape, "text")),
            SPARSE => found.arrays.push(Array::other(name, shape, "a sparse matrix")),
            _ => found.arrays.push(Array::other(name, shape, "a MATLAB object")),
        }
        Ok(())
    }

    /// Adds the arrays in the `count` entries of a cell or a struct.
    fn members(&mut self, class: u64, name: &str, count: usize, depth: usize, found: &mut Found) -> Result<()> {
        if class == CELL {
            return (1..=count).try_for_each(|k| self.variable(Some(format!("{name}{{{k}}}")), depth, found));
        }
        if class == OBJECT {
            let _class_name = self.take()?;
        }
        let width = self.numbers()?.first().map_or(1, |&width| width as usize).max(1);
        let fields: Vec<String> = self.take()?.1.chunks(width).map(text).collect();
        for member in 0..count.saturating_mul(fields.len()) {
            let (k, field) = (member / fields.len() + 1, &fields[member % fields.len()]);
            let path = if count == 1 { format!("{name}.{field}") } else { format!("{name}({k}).{field}") };
            self.variable(Some(path), depth, found)?;
        }
        Ok(())
    }
}

/// A name, which ends at the first zero.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
