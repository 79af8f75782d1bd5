//! NetCDF 3 and 4. Values are unpacked, fill values are missing, and the dimensions' names tell how arrays belong together.

use netcdf_reader::{NcFile, NcGroup, NcType, NcVariable};

use super::Budget;
use crate::array::{Array, Values};
use crate::error::{Error, Result};

pub(super) fn read(bytes: Vec<u8>) -> Result<Vec<Array>> {
    let (mut budget, mut arrays) = (Budget::new(bytes.len()), Vec::new());
    let file = NcFile::from_vec(bytes).map_err(Error::damaged)?;
    let mut groups: Vec<(&NcGroup, String, usize)> =
        vec![(file.root_group().map_err(Error::damaged)?, String::new(), 0)];
    while let Some((group, prefix, depth)) = groups.pop() {
        for variable in &group.variables {
            budget.visit(depth)?;
            arrays.push(array(&file, variable, &format!("{prefix}{}", variable.name), &mut budget)?);
        }
        groups.extend(group.groups.iter().rev().map(|inner| (inner, format!("{prefix}{}/", inner.name), depth + 1)));
    }
    Ok(arrays)
}

/// What the format leaves in places that were never written, where a variable names no fill value of its own.
fn default_fill(variable: &NcVariable) -> Option<f64> {
    let fill = match variable.dtype {
        NcType::Short => -32767.0,
        NcType::Int => -2147483647.0,
        NcType::Float | NcType::Double => 9.969209968386869e36,
        _ => return None,
    };
    let number = |name: &str| variable.attribute(name).and_then(|attribute| attribute.value.as_f64());
    variable
        .attribute("_FillValue")
        .is_none()
        .then(|| fill * number("scale_factor").unwrap_or(1.0) + number("add_offset").unwrap_or(0.0))
}

fn array(file: &NcFile, variable: &NcVariable, path: &str, budget: &mut Budget) -> Result<Array> {
    let (name, shape) =
        (path.replace('/', "."), variable.shape().iter().map(|&length| length as usize).collect::<Vec<_>>());
    if matches!(variable.dtype, NcType::Char | NcType::String) || !variable.dtype.is_primitive() {
        return Ok(Array::other(name, shape, "text or records"));
    } else if let Err(error) = budget.spend(&shape) {
        return Ok(Array::too_large(name, shape, error));
    }
    let stored = file.read_variable_unpacked_masked(path).map_err(|error| Error::damaged(error).within(&name))?;
    if stored.len() != shape.iter().product::<usize>() {
        return Err(Error::damaged(format!("`{name}` lacks some of its values")));
    }
    let fill = default_fill(variable);
    let values = stored.iter().map(|&value| if Some(value) == fill { f64::NAN } else { value }).collect();
    let axes: Vec<&str> = variable.dimensions.iter().map(|dimension| dimension.name.as_str()).collect();
    Ok(Array::new(name, shape, Values::Real(values)).along(&axes))
}
