"""Arrays on their way to and from the native module."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

Floats = NDArray[np.float64]
# A number, a date or a duration.
Moment = float | str | datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64


def flat(values: ArrayLike) -> Floats:
    """Real values as one vector, with NaN for those that are masked."""
    return np.require(np.ma.asarray(values, dtype=np.float64).filled(np.nan).ravel(), requirements=["C", "A"])


def unpacked(columns: Sequence[bytearray], shape: tuple[int, ...] = (-1,)) -> list[Floats]:
    return [np.frombuffer(column, np.float64).reshape(shape) for column in columns]


def as_times(values: Any) -> np.ma.MaskedArray[Any, Any]:
    """An array, in which dates and durations have NumPy's types. Those with a time zone become UTC."""
    if getattr(getattr(values, "dtype", None), "tz", None):
        values = values.array.tz_convert(None)
    array = np.ma.asarray(values if isinstance(values, np.ndarray) else np.asarray(values))
    cells = array.ravel().tolist() if array.dtype.kind == "O" else []
    if cells and all(isinstance(cell, datetime.timedelta) for cell in cells):
        return np.ma.asarray(array, "m8[us]")
    if cells and all(isinstance(cell, datetime.date) for cell in cells):
        utc = [
            cell.astimezone(datetime.UTC).replace(tzinfo=None) if getattr(cell, "tzinfo", None) else cell
            for cell in cells
        ]
        return np.ma.asarray(np.array(utc, "M8[us]").reshape(array.shape))
    return array


@dataclass(frozen=True)
class Clock:
    """What the time `coordinate` counts: `unit`s of so many `seconds`, from an `epoch` in UTC if it has dates."""

    coordinate: str
    unit: str
    seconds: float
    epoch: str | None

    def dates(self, times: ArrayLike) -> NDArray[Any]:
        """Numbers as their dates, or as they are without an epoch."""
        if self.epoch is None:
            return np.asarray(times)
        unit, tick = ("ns", 1e-9) if self.seconds < 1 else ("us", 1e-6)
        since = np.round(np.asarray(times) * (self.seconds / tick)).astype(f"m8[{unit}]")
        return np.asarray(np.datetime64(self.epoch) + since)


def numbers(name: str, values: Any, clock: Clock | None) -> Floats:
    """The values of a coordinate, with dates and durations as the numbers of its clock."""
    array = as_times(values)
    clock = clock if clock and clock.coordinate == name else None
    if array.dtype.kind == "c":
        raise TypeError("some are complex")
    if array.dtype.kind == "U" and clock and clock.epoch:
        array = np.ma.asarray(array, "M8")
    if array.dtype.kind in "Mm":
        if clock is None or (array.dtype.kind == "M" and clock.epoch is None):
            remedy = "give numbers, or a `unit` and any dates in the problem's `domain`"
            raise InputError(f"`{name}` is given as dates or durations, but is a plain number here: {remedy}")
        since = array.data - np.datetime64(clock.epoch) if array.dtype.kind == "M" else array.data
        array = np.ma.array(since / np.timedelta64(1, "s") / clock.seconds, mask=array.mask)
    return flat(array).reshape(array.shape)


def dimensions(given: Mapping[str, Any]) -> dict[str, int]:
    """The length of each dimension of those that are DataArrays, in the order in which they come."""
    named = [values for values in given.values() if isinstance(getattr(values, "dims", None), tuple)]
    return {dim: length for values in named for dim, length in zip(values.dims, values.shape, strict=True)}


def broadcast(
    names: Sequence[str], given: Mapping[str, Any], clock: Clock | None = None
) -> tuple[list[Floats], tuple[int, ...]]:
    """A flat column for each of `names`, and the shape that they broadcast to. DataArrays broadcast by name."""
    if set(given) != set(names):
        raise InputError(f"expected values for {', '.join(names)}, but got them for {', '.join(given) or 'nothing'}")
    dims = list(dimensions(given))

    def aligned(name: str) -> Floats:
        own, array = list(dimensions({name: given[name]})), numbers(name, given[name], clock)
        if not own:
            return array
        ordered = array.transpose(np.argsort([dims.index(dim) for dim in own]))
        return np.expand_dims(ordered, [k for k, dim in enumerate(dims) if dim not in own])

    try:
        arrays = np.broadcast_arrays(*map(aligned, names))
    except InputError:
        raise
    except (TypeError, ValueError) as cause:
        raise InputError(f"the values of {', '.join(names)} must be real arrays that broadcast: {cause}") from None
    return [flat(array) for array in arrays], arrays[0].shape
