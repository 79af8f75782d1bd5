"""Results as arrays of one shape."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Clock, unpacked


class Fields(dict[str, NDArray[Any]]):
    """Arrays of one shape, by name."""

    def __init__(self, values: Mapping[str, NDArray[Any]], points: Mapping[str, NDArray[Any]], dims: Sequence[str]):
        super().__init__(values)
        self._points, self._dims = points, dims

    def to_xarray(self) -> Any:
        """A Dataset with the coordinates. An axis along which just one of them varies takes its name."""
        import xarray

        rank = next(iter(self._points.values())).ndim
        varying = {
            name: [axis for axis in range(rank) if (x != x.take([0], axis)).any()] for name, x in self._points.items()
        }
        along = [[name for name, axes in varying.items() if axis in axes] for axis in range(rank)]
        dims = [own[0] if len(own) == 1 and len(varying[own[0]]) == 1 else f"dim_{k}" for k, own in enumerate(along)]
        dims = list(self._dims) if len(self._dims) == rank else dims
        coordinates = {
            name: (
                [dims[k] for k in axes],
                self._points[name][tuple(slice(None) if k in axes else 0 for k in range(rank))],
            )
            for name, axes in varying.items()
        }
        return xarray.Dataset({name: (dims, own) for name, own in self.items() if name not in coordinates}, coordinates)


def dated(points: Mapping[str, NDArray[Any]], clock: Clock | None) -> dict[str, NDArray[Any]]:
    """Coordinates, with the time as dates where it has those."""
    return {name: clock.dates(x) if clock and clock.coordinate == name else x for name, x in points.items()}


def banded(values: Mapping[str, NDArray[Any]], reaches: Sequence[NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The ends of the bands around some values."""
    ends = {"low": -1, "high": 1}
    pairs = zip(values.items(), reaches, strict=False)
    return {f"{name}_{end}": own + sign * reach for (name, own), reach in pairs for end, sign in ends.items()}


class Simulation(Fields):
    """Each coordinate and each field, by name, as arrays of one shape. `summary` is as in `summary.json`."""

    def __init__(
        self,
        outline: dict[str, Any],
        summary: str,
        columns: Sequence[bytearray],
        shape: tuple[int, ...] | None,
        dims: Sequence[str],
    ):
        names = outline["coordinates"]
        if shape is None:
            shape = tuple(len(np.unique(x)) for x in unpacked(columns[: len(names)]))
        arrays = unpacked(columns, shape)
        points = dated(dict(zip(names, arrays, strict=False)), outline["clock"] and Clock(**outline["clock"]))
        fields = dict(zip(outline["fields"], arrays[len(names) :], strict=False))
        super().__init__(points | fields | banded(fields, arrays[len(names) + len(fields) :]), points, dims)
        self.summary: dict[str, Any] = json.loads(summary)
        self.trusted: bool = self.summary["trusted"]
        self.adequate: bool | None = self.summary.get("adequate")
        self.estimated_error: float = self.summary["estimated_error"]
