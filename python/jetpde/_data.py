"""Tables and arrays in memory, as the entries of a data file."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._arrays import as_times, flat
from ._errors import InputError

# A name, a shape, the names of the axes, attributes, and one of `parts`, `ticks` and `cells`.
Entry = dict[str, Any]
# netCDF4 applies these attributes as it reads.
PACKING = {"scale_factor", "add_offset", "_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}


def _axes(values: Any) -> list[str]:
    """The names that xarray, netCDF4 or h5py's dimension scales give."""
    if hasattr(values, "is_scale"):
        scales = [values] if values.is_scale else [axis[0] if len(axis) else None for axis in values.dims]
        names = [scale.name.strip("/").replace("/", ".") for scale in scales if scale is not None]
        return names if len(names) == len(scales) else []
    return [str(axis) for axis in getattr(values, "dims", None) or getattr(values, "dimensions", ())]


def _attributes(values: Any) -> dict[str, Any]:
    if hasattr(values, "ncattrs"):
        found = {key: values.getncattr(key) for key in values.ncattrs() if key not in PACKING or not values.scale}
    else:
        found = dict(getattr(values, "attrs", {}))
    texts, numbers = {}, {}
    for key, value in found.items():
        if isinstance(value, str | bytes):
            texts[str(key)] = value.decode(errors="replace") if isinstance(value, bytes) else value
        elif isinstance(value, int | float | np.number | np.ndarray) and np.asarray(value).dtype.kind in "iuf":
            numbers[str(key)] = flat(value).tolist(), np.asarray(value).dtype.kind != "f"
    return {"texts": texts, "numbers": numbers}


def _text(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    # An exponent keeps a point from being taken for a separator of thousands.
    if isinstance(cell, float | np.floating):
        return f"{cell:.17e}"
    return "" if cell is None else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _entry(name: object, values: Any, **notes: str) -> Entry:
    entry: Entry = {"name": str(name), "axes": _axes(values), "parts": [], "ticks": None, "cells": None}
    entry |= _attributes(values)
    entry["texts"] |= notes
    try:
        array = as_times(values[...] if hasattr(values, "ncattrs") else values)
    except ValueError as cause:
        raise InputError(f"`{name}` is no array: {cause}") from None
    kind = array.dtype.kind
    if kind in "biufc":
        entry["parts"] = [flat(part) for part in ([array.real, array.imag] if kind == "c" else [array])]
    elif kind in "Mm":
        unit = "ns" if np.datetime_data(array.dtype)[0] == "ns" else "us"
        dtype = f"{kind}8[{unit}]"
        ticks = np.ma.asarray(array, dtype).filled(np.dtype(dtype).type("NaT", unit)).ravel().view(np.int64)
        entry["ticks"] = np.ascontiguousarray(ticks), 1 if unit == "ns" else 1000, kind == "M"
    else:
        entry["cells"] = [_text(cell) for cell in array.ravel().tolist()]
    return entry | {"shape": array.shape, "bits": 8 * array.dtype.itemsize if kind in "iu" else None}


def _members(group: Any, prefix: str = "") -> Iterator[Entry]:
    """Those of a mapping, and of the groups of HDF5 or NetCDF in it."""
    for name, values in (dict(group.variables) | group.groups if hasattr(group, "ncattrs") else group).items():
        if isinstance(values, Mapping) or hasattr(values, "createVariable"):
            yield from _members(values, f"{prefix}{name}.")
        elif not _attributes(values)["texts"].get("NAME", "").startswith("This is a netCDF dimension"):
            yield _entry(f"{prefix}{name}", values)


def entries(data: Any) -> list[Entry]:
    """The arrays of a mapping, a pandas or polars DataFrame, an xarray, h5py or netCDF4 object, or a NumPy array."""
    if hasattr(data, "to_dataset"):
        data = data.to_dataset(name=data.name or "u")
    if hasattr(data, "data_vars"):
        others = " ".join(str(name) for name in data.coords if name not in data.dims)
        return [_entry(name, values, coordinates=others) for name, values in data.variables.items()]
    if hasattr(data, "reset_index"):
        data = data if hasattr(data, "columns") else data.to_frame(data.name or "u")
        # An index without a name only numbers the rows, unless it holds times.
        if data.index.names == [None] and data.index.dtype.kind in "Mm" and "time" not in data:
            data = data.rename_axis("time")
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    elif hasattr(data, "get_columns"):
        data = {column.name: column.to_numpy() for column in data.get_columns()}
    elif isinstance(data, np.ndarray):
        data = {name: data[name] for name in data.dtype.names} if data.dtype.names else {"values": data}
    if not (hasattr(data, "items") or hasattr(data, "createVariable")):
        kinds = "a path, a mapping of arrays, a DataFrame, or an xarray, h5py or netCDF4 object"
        raise InputError(f"data must be {kinds}, not {type(data).__module__}.{type(data).__name__}")
    return list(_members(data))
