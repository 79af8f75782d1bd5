//! HDF5 files, and those of NetCDF 4 and of MATLAB's version 7.3, which are such. A dataset in a group is called `group.name`.

use std::collections::BTreeMap;

use hdf5_reader::filters::FilterRegistry;
use hdf5_reader::group::Group;
use hdf5_reader::{ByteOrder, Dataset, Datatype, Hdf5File, OpenOptions};

use super::binary::{Kind, Scalar, unsigned};
use super::{Budget, lzf, pandas};
use crate::array::{Array, Values};
use crate::cf::{self, Attributes};
use crate::error::{Error, Result, excerpt};
use crate::tensor::from_column_major;

/// The number of h5py's own filter.
const LZF: u16 = 32000;
/// How NetCDF marks a dataset that only stands for a dimension, and how it renames a variable that has the name of one.
const BARE_DIMENSION: &str = "This is a netCDF dimension but not a netCDF variable";
const RENAMED: &str = "_nc4_non_coord_";
/// An object header of version 1 that has no messages, and the most members that get one.
const EMPTY_OBJECT: [u8; 16] = [1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const MOST_BLANKED: usize = 32;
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
    variables: Vec<(Array, Attributes)>,
    /// The name of each dimension scale, by address.
    scales: BTreeMap<u64, String>,
    /// For each variable, the address of the scale along each axis that has one.
    dimensions: Vec<Vec<Option<u64>>>,
    /// The member that has kept its group from being listed, and its address.
    obstacle: Option<(Array, u64)>,
}

/// The library lists no group that has a member which it cannot open, such as a virtual dataset. So that is blanked, and the file read again.
pub(super) fn read(mut bytes: Vec<u8>) -> Result<Vec<Array>> {
    let mut blanked = Vec::new();
    loop {
        let (file, mut walk) = open(bytes)?;
        let error = match file.root_group().map_err(Error::damaged).and_then(|root| walk.all(&root)) {
            Ok(arrays) => return Ok(arrays.into_iter().chain(blanked).collect()),
            Err(error) => error,
        };
        let (array, address) = walk.obstacle.filter(|_| blanked.len() < MOST_BLANKED).ok_or(error.clone())?;
        bytes = file.root_group().and_then(|root| root.file_data()).map_err(Error::damaged)?.to_vec();
        let start = address.saturating_add(file.superblock().base_address) as usize;
        bytes.get_mut(start..).and_then(<[u8]>::first_chunk_mut).map(|header| *header = EMPTY_OBJECT).ok_or(error)?;
        blanked.push(array);
    }
}

/// From the library's "child 'u' at 0x1000: cause".
fn obstacle(message: &str, prefix: &str) -> Option<(Array, u64)> {
    let (name, rest) = message.strip_prefix("child '")?.split_once("' at 0x")?;
    let (address, cause) = rest.split_once(": ")?;
    let name = format!("{prefix}{name}");
    let error = Error::new(format!("`{name}` cannot be opened ({})", excerpt(cause)))
        .help("copy its values into a plain dataset");
    Some((
        Array::new(name, Vec::new(), Values::Other("a virtual or damaged dataset", error)),
        u64::from_str_radix(address, 16).ok()?,
    ))
}

fn open(bytes: Vec<u8>) -> Result<(Hdf5File, Walk)> {
    let (is_matlab, budget) = (bytes.starts_with(b"MATLAB"), Budget::new(bytes.len()));
    let (mut filters, most) = (FilterRegistry::new(), budget.bytes());
    let fault = || hdf5_reader::error::Error::InvalidData("a chunk is no LZF".into());
    filters.register(LZF, Box::new(move |_, bytes, _| lzf::unpack(bytes, most).ok_or_else(fault)));
    let options =
        OpenOptions::default().with_filter_registry(filters).with_max_chunk_bytes(most).with_max_read_bytes(most);
    let file = Hdf5File::from_vec_with_options(bytes, options).map_err(Error::damaged)?;
    let (targets, scales, variables, dimensions, obstacle) = Default::default();
    Ok((file, Walk { is_matlab, targets, budget, variables, scales, dimensions, obstacle }))
}

fn attributes(dataset: &Dataset) -> Attributes {
    let mut found =
        Attributes { bits: scalar(dataset.dtype()).and_then(Scalar::integer_bits), ..Attributes::default() };
    for attribute in dataset.attributes() {
        let numbers = scalar(&attribute.datatype)
            .map(|own| (own.decode(&attribute.raw_data, own.size), own.integer_bits().is_some()));
        found.numbers.extend(numbers.map(|numbers| (attribute.name.clone(), numbers)));
        let text = attribute.read_string().or_else(|_| attribute.read_strings().map(|texts| texts.join(" ")));
        found.texts.extend(text.ok().map(|text| (attribute.name, text)));
    }
    // Only NetCDF tells HDF5 to fill with its own default.
    if let Some((scalar, bytes)) =
        scalar(dataset.dtype()).zip(dataset.fill_value().and_then(|fill| fill.value.as_ref()))
        && let Some(fill) = scalar.default_fill().filter(|fill| scalar.decode(bytes, scalar.size) == [*fill])
    {
        found.fill_by_default(fill);
    }
    found
}

/// The address of the scale along each axis, or nothing for a dataset that has none.
fn dimensions(dataset: &Dataset) -> Vec<Option<u64>> {
    let size = dataset.vlen_reference_size();
    let first = |list: &[u8]| {
        Some(unsigned(dataset.resolve_vlen_reference_bytes(list, size - 8).ok()?.get(..size - 8)?, false))
    };
    dataset
        .attribute("DIMENSION_LIST")
        .map_or(Vec::new(), |lists| lists.raw_data.chunks(size).take(dataset.ndim()).map(first).collect())
}

/// How the numbers of a dataset are stored. The library leaves out which bits of an integer count.
fn stored(dataset: &Dataset) -> Option<Scalar> {
    let scalar = scalar(dataset.dtype())?;
    let Datatype::FixedPoint { .. } = dataset.dtype() else { return Some(scalar) };
    let message = dataset.raw_datatype().ok()?;
    scalar.narrowed(unsigned(message.get(8..10)?, false) as usize, unsigned(message.get(10..12)?, false) as usize)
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
    fn all(&mut self, root: &Group) -> Result<Vec<Array>> {
        if let Ok(group) = root.group(REFERENCES) {
            let (groups, datasets) = group.members().map_err(Error::damaged)?;
            self.targets.extend(groups.into_iter().map(|group| (group.address(), Member::Group(group))));
            self.targets
                .extend(datasets.into_iter().map(|dataset| (dataset.address(), Member::Dataset(dataset.into()))));
        }
        self.group(root, "", 0)?;
        let named = |((array, attributes), dimensions): ((Array, Attributes), &Vec<Option<u64>>)| {
            let name = |(k, scale): (usize, &Option<u64>)| {
                scale.and_then(|own| self.scales.get(&own).cloned()).unwrap_or(format!("axis {k}"))
            };
            let axes: Vec<String> = dimensions.iter().enumerate().map(name).collect();
            (array.along(&axes.iter().map(String::as_str).collect::<Vec<_>>()), attributes)
        };
        Ok(cf::decode(pandas::unblock(self.variables.drain(..).zip(&self.dimensions).map(named).collect())))
    }

    fn group(&mut self, group: &Group, prefix: &str, depth: usize) -> Result<()> {
        self.budget.visit(depth)?;
        let leaf = |name: &str| name.rsplit('/').next().unwrap_or_default().trim_start_matches(RENAMED).to_owned();
        let (groups, datasets) = group.members().map_err(|error| {
            self.obstacle = obstacle(&error.to_string(), prefix);
            Error::damaged(error)
        })?;
        for dataset in datasets {
            self.dataset(&dataset, format!("{prefix}{}", leaf(dataset.name())), depth)?;
        }
        // MATLAB and PyTables keep their own records under these prefixes.
        for group in groups.iter().filter(|group| !["#", "_i_"].iter().any(|own| leaf(group.name()).starts_with(own))) {
            let name = format!("{prefix}{}", leaf(group.name()));
            if group.attribute("MATLAB_sparse").is_ok() {
                self.add(Array::other(name, Vec::new(), "a sparse matrix"), Attributes::default(), Vec::new());
            } else {
                self.group(group, &format!("{name}."), depth + 1)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, array: Array, attributes: Attributes, dimensions: Vec<Option<u64>>) {
        self.variables.push((array, attributes));
        self.dimensions.push(dimensions);
    }

    fn dataset(&mut self, dataset: &Dataset, name: String, depth: usize) -> Result<()> {
        self.budget.visit(depth)?;
        let (attributes, mut dimensions) = (attributes(dataset), dimensions(dataset));
        if attributes.text("CLASS") == "DIMENSION_SCALE" {
            self.scales.insert(dataset.address(), name.clone());
            dimensions = vec![Some(dataset.address())];
        }
        if !attributes.text("NAME").starts_with(BARE_DIMENSION) {
            for array in self.arrays(dataset, name, &attributes, depth)? {
                self.add(array, attributes.clone(), dimensions.clone());
            }
        }
        Ok(())
    }

    /// One, or one for each member of a record.
    fn arrays(&mut self, dataset: &Dataset, name: String, attributes: &Attributes, depth: usize) -> Result<Vec<Array>> {
        let mut shape: Vec<usize> = dataset.shape().iter().map(|&length| length as usize).collect();
        if self.is_matlab {
            shape.reverse();
        }
        let class = attributes.text("MATLAB_class");
        let marks = [("MATLAB_empty", "an empty array"), ("MATLAB_object_decode", "a MATLAB object")];
        let marked = marks.into_iter().find(|(mark, _)| attributes.numbers.contains_key(*mark)).map(|(_, kind)| kind);
        if let Some(kind) = marked.or((class == "char").then_some("text")) {
            return Ok(vec![Array::other(name, shape, kind)]);
        } else if let Err(error) = self.budget.spend(&shape) {
            return Ok(vec![Array::too_large(name, shape, error)]);
        } else if matches!(dataset.dtype(), Datatype::String { .. } | Datatype::VarLen { .. }) {
            return Ok(vec![Array::from_texts(&name, &shape, &dataset.read_strings().unwrap_or_default())]);
        }
        let bytes = match dataset.read_raw_bytes() {
            _ if shape.contains(&0) => Vec::new(),
            Ok(bytes) => bytes,
            Err(error) => return Ok(vec![Array::unreadable(name, shape, error)]),
        };
        let (is_matlab, count) = (self.is_matlab, shape.iter().product::<usize>());
        let decode = |scalar: Option<Scalar>, offset: usize| {
            let values = scalar?.decode(bytes.get(offset..)?, (bytes.len() / count.max(1)).max(1));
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
                    let path = match name.rsplit_once('.').filter(|_| class.is_empty()) {
                        Some((parent, field)) => format!("{parent}({}).{field}", k + 1),
                        None => format!("{name}{{{}}}", k + 1),
                    };
                    self.follow(address, path, depth + 1)?;
                }
                Ok(Vec::new())
            }
            Datatype::Compound { fields, .. } => {
                let mut parts = fields
                    .iter()
                    .map(|field| (&field.name, decode(scalar(&field.datatype), field.byte_offset as usize)));
                if matches!(&fields[..], [re, im] if matches!((&*re.name, &*im.name), ("r", "i") | ("re", "im") | ("real", "imag")))
                {
                    let mut part = || parts.next()?.1;
                    return Ok(vec![array(name, part().zip(part()).map(|(re, im)| Values::Complex(re, im)))]);
                }
                fields.iter().skip(1).try_for_each(|_| self.budget.spend(&shape))?;
                let member = |(field, values): (&String, Option<Vec<f64>>)| Array {
                    timing: ["dtype", "kind"]
                        .iter()
                        .find_map(|key| pandas::timing(attributes.text(&format!("{field}_{key}")))),
                    ..array(format!("{name}.{field}"), values.map(Values::Real))
                };
                Ok(parts.map(member).collect())
            }
            _ => Ok(vec![array(name, decode(stored(dataset), 0).map(Values::Real))]),
        }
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
