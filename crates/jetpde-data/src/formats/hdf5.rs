//! HDF5 files, and MATLAB's version 7.3, which is one. A dataset in a group is called `group.name`.

use std::collections::BTreeMap;

use hdf5_reader::group::Group;
use hdf5_reader::{Attribute, ByteOrder, Dataset, Datatype, Hdf5File, OpenOptions};

use super::Budget;
use super::binary::{Kind, Scalar, unsigned};
use crate::array::{Array, Values};
use crate::error::{Error, Result};
use crate::tensor::from_column_major;

/// The group in which MATLAB keeps the entries of cells.
const REFERENCES: &str = "#refs#";

enum Member {
    Group(Group),
    Dataset(Box<Dataset>),
}

struct Walk {
    is_matlab: bool,
    /// The members of [`REFERENCES`], by address.
    targets: BTreeMap<u64, Member>,
    budget: Budget,
    arrays: Vec<Array>,
}

pub(super) fn read(bytes: Vec<u8>) -> Result<Vec<Array>> {
    let (is_matlab, budget) = (bytes.starts_with(b"MATLAB"), Budget::new(bytes.len()));
    let options = OpenOptions::default().with_max_chunk_bytes(budget.bytes()).with_max_read_bytes(budget.bytes());
    let root =
        Hdf5File::from_vec_with_options(bytes, options).and_then(|file| file.root_group()).map_err(Error::damaged)?;
    let mut walk = Walk { is_matlab, targets: BTreeMap::new(), budget, arrays: Vec::new() };
    if let Ok(group) = root.group(REFERENCES) {
        let (groups, datasets) = group.members().map_err(Error::damaged)?;
        walk.targets.extend(groups.into_iter().map(|group| (group.address(), Member::Group(group))));
        walk.targets.extend(datasets.into_iter().map(|dataset| (dataset.address(), Member::Dataset(dataset.into()))));
    }
    walk.group(&root, "", 0)?;
    Ok(walk.arrays)
}

fn scalar(datatype: &Datatype) -> Option<Scalar> {
    let (kind, size, order) = match datatype {
        Datatype::FixedPoint { size, signed, byte_order } => {
            (if *signed { Kind::Signed } else { Kind::Unsigned }, size, byte_order)
        }
        Datatype::FloatingPoint { size, byte_order } => (Kind::Float, size, byte_order),
        Datatype::Enum { base, .. } => return scalar(base),
        _ => return None,
    };
    Scalar::new(kind, usize::from(*size), *order == ByteOrder::BigEndian)
}

impl Walk {
    fn group(&mut self, group: &Group, prefix: &str, depth: usize) -> Result<()> {
        self.budget.visit(depth)?;
        let (groups, datasets) = group.members().map_err(Error::damaged)?;
        let leaf = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        for dataset in datasets {
            self.dataset(&dataset, format!("{prefix}{}", leaf(dataset.name())), depth)?;
        }
        for group in groups.iter().filter(|group| !leaf(group.name()).starts_with('#')) {
            let name = format!("{prefix}{}", leaf(group.name()));
            if group.attribute("MATLAB_sparse").is_ok() {
                self.arrays.push(Array::other(name, Vec::new(), "a sparse matrix"));
            } else {
                self.group(group, &format!("{name}."), depth + 1)?;
            }
        }
        Ok(())
    }

    fn dataset(&mut self, dataset: &Dataset, name: String, depth: usize) -> Result<()> {
        self.budget.visit(depth)?;
        let attributes = dataset.attributes();
        let attribute = |name: &str| attributes.iter().find(|attribute| attribute.name == name);
        let class = attribute("MATLAB_class").and_then(|class| class.read_string().ok());
        let mut shape: Vec<usize> = dataset.shape().iter().map(|&length| length as usize).collect();
        if self.is_matlab {
            shape.reverse();
        }
        let other = match class.as_deref() {
            _ if attribute("MATLAB_empty").is_some() => Some("an empty array"),
            _ if attribute("MATLAB_object_decode").is_some() => Some("a MATLAB object"),
            Some("char") => Some("text"),
            _ if matches!(dataset.dtype(), Datatype::String { .. } | Datatype::VarLen { .. }) => Some("text"),
            _ => None,
        };
        if let Some(kind) = other {
            self.arrays.push(Array::other(name, shape, kind));
            return Ok(());
        }
        if let Err(error) = self.budget.spend(&shape) {
            self.arrays.push(Array::too_large(name, shape, error));
            return Ok(());
        }
        let bytes = match dataset.read_raw_bytes() {
            _ if shape.contains(&0) => Vec::new(),
            Ok(bytes) => bytes,
            Err(error) if error.to_string().contains("filter") => {
                self.arrays.push(Array::other(name, shape, "values that gzip cannot unpack"));
                return Ok(());
            }
            Err(error) => return Err(Error::damaged(error).within(&name)),
        };
        let (is_matlab, count) = (self.is_matlab, shape.iter().product::<usize>());
        let decode = |datatype: &Datatype, offset: usize| {
            let values = scalar(datatype)?.decode(bytes.get(offset..)?, (bytes.len() / count.max(1)).max(1));
            (values.len() == count).then(|| if is_matlab { from_column_major(&values, &shape) } else { values })
        };
        let array = |name: String, values: Option<Values>| match values {
            Some(values) => Array::new(name, shape.clone(), values),
            None => Array::other(name, shape.clone(), "a type that is no number"),
        };
        match dataset.dtype() {
            Datatype::Reference { size, .. } if is_matlab && (1..=8).contains(size) => {
                for (k, address) in bytes.chunks(usize::from(*size)).map(|bytes| unsigned(bytes, false)).enumerate() {
                    // Without a class of its own, it is a field of an array of structs.
                    let path = match name.rsplit_once('.').filter(|_| class.is_none()) {
                        Some((parent, field)) => format!("{parent}({}).{field}", k + 1),
                        None => format!("{name}{{{}}}", k + 1),
                    };
                    self.follow(address, path, depth + 1)?;
                }
            }
            Datatype::Compound { fields, .. } => {
                let mut parts = fields
                    .iter()
                    .map(|field| (field.name.as_str(), decode(&field.datatype, field.byte_offset as usize)));
                if matches!(&fields[..], [re, im] if matches!((&*re.name, &*im.name), ("r", "i") | ("re", "im") | ("real", "imag")))
                {
                    let mut part = || parts.next()?.1;
                    self.arrays.push(array(name, part().zip(part()).map(|(re, im)| Values::Complex(re, im))));
                } else {
                    fields.iter().skip(1).try_for_each(|_| self.budget.spend(&shape))?;
                    self.arrays.extend(
                        parts.map(|(field, values)| array(format!("{name}.{field}"), values.map(Values::Real))),
                    );
                }
            }
            datatype => {
                let number = |name: &str| attribute(name).and_then(|own: &Attribute| own.read_as_f64().ok());
                let (fill, scale, offset) =
                    (number("_FillValue"), number("scale_factor").unwrap_or(1.0), number("add_offset").unwrap_or(0.0));
                let is_single = matches!(datatype, Datatype::FloatingPoint { size: 4, .. });
                let fill = fill.map(|fill| if is_single { f64::from(fill as f32) } else { fill });
                let unpack = |value: f64| if Some(value) == fill { f64::NAN } else { scale * value + offset };
                self.arrays.push(array(
                    name,
                    decode(datatype, 0).map(|values| Values::Real(values.into_iter().map(unpack).collect())),
                ));
            }
        }
        Ok(())
    }

    /// Adds what a reference points to. It is out of `targets` meanwhile, which ends a cycle.
    fn follow(&mut self, address: u64, name: String, depth: usize) -> Result<()> {
        let target = self.targets.remove(&address).ok_or_else(|| Error::damaged("an entry of a cell is missing"))?;
        match &target {
            Member::Group(group) => self.group(group, &format!("{name}."), depth)?,
            Member::Dataset(dataset) => self.dataset(dataset, name, depth)?,
        }
        self.targets.insert(address, target);
        Ok(())
    }
}
