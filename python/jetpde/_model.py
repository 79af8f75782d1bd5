"""A solved problem."""

import base64
import json
import math
import os
import warnings
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Clock, Moment, broadcast, dimensions, unpacked
from ._errors import InputError, UntrustedWarning
from ._fields import Fields, banded, dated
from ._law import Law
from ._plot import plot


@dataclass(frozen=True)
class Estimate:
    """A number, as found. `stderr` and the 95% `interval` are None where the problem does not determine it."""

    value: float
    stderr: float | None
    identifiable: bool
    correlations: dict[str, float]
    interval: tuple[float, float] | None = None


def _estimates(entries: dict[str, Any]) -> dict[str, Estimate]:
    def closed(low: float | None, high: float | None) -> tuple[float, float]:
        return -math.inf if low is None else low, math.inf if high is None else high

    return {
        name: Estimate(**own | {"interval": own["interval"] and closed(*own["interval"])})
        for name, own in entries.items()
    }


class Model:
    """The fields and unknowns of a problem, from `solve`, `discover` or `load`.

    `summary` is as in `summary.json`, and `problem` is the text of the problem file. `domains` has, for each
    experiment, the range of each coordinate. `clock` says what the time counts, if it has a unit. `labels` has each
    experiment's value of the column that the data are split by, and `reported` the entries of `report`.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native, outline = native, json.loads(native.outline())
        self._space: list[str] = outline["space"]
        self.summary: dict[str, Any] = json.loads(native.summary())
        self.trusted: bool = self.summary["trusted"]
        self.adequate: bool | None = self.summary.get("adequate")
        self.estimated_error: float = self.summary["estimated_error"]
        self.problem: str = outline["text"]
        self.fields: list[str] = outline["fields"]
        self.coordinates: list[str] = outline["coordinates"]
        self.clock: Clock | None = outline["clock"] and Clock(**outline["clock"])
        self.domains: list[dict[str, tuple[float, float]]] = [
            dict(zip(self.coordinates, map(tuple, own), strict=True)) for own in outline["bounds"]
        ]
        self.labels: list[str | None] = outline["labels"]
        self.unknowns = _estimates(self.summary["unknowns"])
        self.initial_values = _estimates(self.summary.get("initial_values", {}))
        self.reported = _estimates(self.summary.get("report", {}))
        self.laws = {name: Law(native, name, found) for name, found in self.summary["laws"].items()}

    @property
    def history(self) -> list[dict[str, Any]]:
        """Records of the losses and the unknown numbers as the fit went on."""
        return list(json.loads(self._native.history()))

    def _domain(self, experiment: int) -> dict[str, tuple[float, float]]:
        if experiment not in range(len(self.domains)):
            raise InputError(f"there is no experiment {experiment}: they count from 0 to {len(self.domains) - 1}")
        return self.domains[experiment]

    def predict(
        self, /, *expressions: str, experiment: int = 0, interval: bool = False, **coordinates: ArrayLike | Moment
    ) -> Fields:
        """Each field, and each expression such as "u_x", at coordinates that broadcast. Experiments count from 0.

        Points outside the domain get NaN, with a warning unless they merely miss its shape. With `interval`, each
        name also has a `NAME_low` and a `NAME_high`: its 95% band.
        """
        if not all(isinstance(text, str) for text in expressions):
            raise InputError(f"give coordinates by name, as in `predict({self.coordinates[0]}=...)`")
        domain = self._domain(experiment)
        points, shape = broadcast(self.coordinates, coordinates, self.clock)
        columns, outside = self._native.predict(experiment, points, expressions)
        ranges = zip(points, domain.values(), strict=True)
        if outside and not all(((low <= x) & (x <= high)).all() for x, (low, high) in ranges):
            message = f"{outside} points lie outside the domain, and got NaN. For later times, use `jetpde.simulate`"
            warnings.warn(message, UntrustedWarning, stacklevel=2)
        values = dict(zip([*self.fields, *expressions], unpacked(columns, shape), strict=True))
        if interval:
            values |= banded(values, unpacked(self._native.bands(experiment, points, expressions), shape))
        places = {name: x.reshape(shape) for name, x in zip(self.coordinates, points, strict=True)}
        return Fields(values, dated(places, self.clock), list(dimensions(coordinates)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file that needs no other, for `load` and for the command."""
        self._native.save(path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes the report, as one HTML file."""
        self._native.report(path)

    def plot(self, /, *expressions: str, experiment: int = 0, **fixed: Moment) -> Any:
        """A Matplotlib figure of the fields, or of some expressions: curves along one coordinate, or maps over two.

        Any data that lie there are shown too, and curves have their bands.
        Coordinates given by name are held there. Any past the first two are held at their middles, time before space.
        """
        return plot(self, expressions, experiment, fixed)

    def __repr__(self) -> str:
        verdict = ("trusted" if self.trusted else "NOT TRUSTED") + (", NOT ADEQUATE" if self.adequate is False else "")
        what = f"{', '.join(self.fields)} over {', '.join(self.coordinates)}"
        lines = [f"Model of {what}: {verdict}, estimated relative error {self.estimated_error:.1e}"]
        if clock := self.clock:
            lines.append(f"{clock.coordinate} counts {clock.unit}s" + (f" from {clock.epoch}" if clock.epoch else ""))
        for name, found in (self.unknowns | self.reported).items():
            lines.append(f"{name} = {found.value:.6g}" + ("" if found.stderr is None else f" ± {found.stderr:.1e}"))
        lines += [f"{name} = {law.formula or 'a network'}" for name, law in self.laws.items()]
        lines += [self.summary["inadequacy"]] if self.adequate is False else []
        return "\n  ".join(lines + self.summary["doubts"])

    def _repr_html_(self) -> str:
        findings, picture = self._native.brief()
        address = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
        return f'{findings}<img alt="the fields" style="max-width: min(100%, 1000px)" src="{address}">'

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._native.to_bytes(),)


def _restored(data: bytes) -> Model:
    return Model(_native.Model.from_bytes(data))


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file. It warns if the model is not trusted."""
    model = Model(_native.Model.load(path))
    if not model.trusted:
        warnings.warn(f"the model is not trusted: {'; '.join(model.summary['doubts'])}", UntrustedWarning, stacklevel=2)
    return model


def compare(*models: Model | str | os.PathLike[str], **named: Model) -> list[dict[str, Any]]:
    """Ranks models of the same data, best first: each has its `model`, `aic`, `bic` and `weight`.

    A model goes by its keyword, by the path of its file or result folder, or else by its position.
    """
    entries = []
    for position, model in enumerate(models):
        if isinstance(model, Model):
            entries.append((str(position), model._native))
        else:
            path = os.path.join(model, "model.jetpde") if os.path.isdir(model) else model
            entries.append((os.fspath(model), _native.Model.load(path)))
    if not all(isinstance(model, Model) for model in named.values()):
        raise InputError("each keyword of `compare` must be a model")
    return list(json.loads(_native.compare(entries + [(name, model._native) for name, model in named.items()])))
