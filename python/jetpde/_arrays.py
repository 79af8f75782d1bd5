"""Arrays on their way to and from the native module."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

Floats = NDArray[np.float64]
# A name, a shape, the names of the axes, and the real and any imaginary part. Without numbers there are no parts.
Entry = tuple[str, tuple[int, ...], list[str], list[Floats]]


def flat(values: ArrayLike) -> Floats:
    """Real values as one vector, with NaN for those that are masked."""
    return np.require(np.ma.asarray(values, dtype=np.float64).filled(np.nan).ravel(), requirements=["C", "A"])


def unpacked(columns: Sequence[bytearray], shape: tuple[int, ...] = (-1,)) -> list[Floats]:
    return [np.frombuffer(column, np.float64).reshape(shape) for column in columns]


def broadcast(names: Sequence[str], given: Mapping[str, ArrayLike]) -> tuple[list[Floats], tuple[int, ...]]:
    """A flat column for each of `names`, and the shape that they broadcast to."""
    if set(given) != set(names):
        raise InputError(f"expected values for {', '.join(names)}, but got them for {', '.join(given) or 'nothing'}")
    try:
        if any(np.iscomplexobj(values) for values in given.values()):
            raise TypeError("some are complex")
        arrays = np.broadcast_arrays(*(flat(given[name]).reshape(np.shape(given[name])) for name in names))
    except (TypeError, ValueError) as cause:
        raise InputError(f"the values of {', '.join(names)} must be real arrays that broadcast: {cause}") from None
    return [flat(array) for array in arrays], arrays[0].shape


def _number(cell: Any) -> float | None:
    """NaN for a missing value, and None for what is no number."""
    try:
        return math.nan if cell is None or cell == "" else float(cell)
    except (TypeError, ValueError):
        return None


def _entry(name: object, values: Any) -> Entry:
    axes = [str(axis) for axis in getattr(values, "dims", ())]
    # A pandas column may mark its gaps with an object that is no number.
    if hasattr(values, "isna") and values.dtype.kind in "biufO":
        values = values.astype(object).where(~values.isna(), np.nan)
    try:
        array = np.ma.asarray(values.values if axes else values)
    except ValueError as cause:
        raise InputError(f"`{name}` is no array: {cause}") from None
    if array.dtype.kind in "OU":
        cells = [_number(cell) for cell in array.ravel().tolist()]
        if None in cells and any(cell is not None and not math.isnan(cell) for cell in cells):
            row = cells.index(None)
            raise InputError(f"`{name}` holds numbers, but also {array.ravel()[row]!r:.40} at position {row}")
        array = array if None in cells else np.ma.asarray(cells).reshape(array.shape)
    parts = [array.real, array.imag] if array.dtype.kind == "c" else [array] if array.dtype.kind in "biuf" else []
    return str(name), array.shape, axes, [flat(part) for part in parts]


def entries(data: Any) -> list[Entry]:
    """The arrays of a mapping, a pandas DataFrame, an xarray Dataset or DataArray, or a NumPy array."""
    if hasattr(data, "to_dataset"):
        data = data.to_dataset(name=data.name or "u")
    if hasattr(data, "data_vars"):
        data = data.variables
    elif hasattr(data, "reset_index"):
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    elif isinstance(data, np.ndarray):
        data = {name: data[name] for name in data.dtype.names} if data.dtype.names else {"values": data}
    if not hasattr(data, "items"):
        kinds = "a path, a mapping of arrays, a DataFrame or an xarray Dataset"
        raise InputError(f"data must be {kinds}, not {type(data).__name__}")
    return [_entry(name, values) for name, values in data.items()]
