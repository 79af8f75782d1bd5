//! NetCDF 3. Version 4 is HDF5.

use netcdf_reader::{NcAttrValue, NcFile, NcType, NcVariable};

use super::Budget;
use super::binary::{Kind, Scalar};
use crate::array::{Array, Values};
use crate::cf::{self, Attributes};
use crate::error::{Error, Result};

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Array>> {
    let mut budget = Budget::new(bytes.len());
    let file = NcFile::from_bytes(bytes).map_err(Error::damaged)?;
    let variable = |variable: &NcVariable| {
        budget.visit(0)?;
        Ok((array(&file, variable, &mut budget)?, attributes(variable)))
    };
    file.variables().map_err(Error::damaged)?.iter().map(variable).collect::<Result<_>>().map(cf::decode)
}

fn attributes(variable: &NcVariable) -> Attributes {
    let kind = match variable.dtype {
        NcType::Float | NcType::Double => Kind::Float,
        NcType::UByte | NcType::UShort | NcType::UInt | NcType::UInt64 => Kind::Unsigned,
        _ => Kind::Signed,
    };
    let scalar = variable.dtype.size().ok().and_then(|size| Scalar::new(kind, size, true));
    let mut found = Attributes { bits: scalar.and_then(Scalar::integer_bits), ..Attributes::default() };
    for attribute in &variable.attributes {
        let is_integer = !matches!(attribute.value, NcAttrValue::Floats(_) | NcAttrValue::Doubles(_));
        found.texts.extend(attribute.value.as_string().map(|text| (attribute.name.clone(), text)));
        found.numbers.extend(attribute.value.as_f64_vec().map(|values| (attribute.name.clone(), (values, is_integer))));
    }
    scalar.and_then(Scalar::default_fill).inspect(|&fill| found.fill_by_default(fill));
    found
}

fn array(file: &NcFile, variable: &NcVariable, budget: &mut Budget) -> Result<Array> {
    let (name, shape) =
        (variable.name.clone(), variable.shape().iter().map(|&length| length as usize).collect::<Vec<_>>());
    let axes: Vec<&str> = variable.dimensions.iter().map(|dimension| dimension.name.as_str()).collect();
    if let Err(error) = budget.spend(&shape) {
        return Ok(Array::too_large(name, shape, error));
    } else if variable.dtype == NcType::Char {
        // The last axis runs along each text.
        let (rank, texts) =
            (shape.len().saturating_sub(1), file.read_variable_as_strings(&name).map_err(Error::damaged)?);
        return Ok(Array::from_texts(&name, &shape[..rank], &texts).along(&axes[..rank]));
    }
    let stored = file.read_variable_as_f64(&name).map_err(|error| Error::damaged(error).within(&name))?;
    if stored.len() != shape.iter().product::<usize>() {
        return Err(Error::damaged(format!("`{name}` lacks some of its values")));
    }
    Ok(Array::new(name, shape, Values::Real(stored.iter().copied().collect())).along(&axes))
}
