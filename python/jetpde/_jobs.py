"""The three jobs."""

import json
import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Clock, Moment, broadcast, dimensions
from ._errors import InputError
from ._fields import Simulation
from ._model import Model, load
from ._recipe import Path, Tables, recipe, several
from ._watch import Callback, Watcher


def _check_whole(name: str, value: object, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"`{name}` must be a whole number from {least} to {most}, not {value!r}")


def _names(given: object) -> list[str]:
    if not all(isinstance(name, str) for name in several(given)):
        raise InputError(f"expected names, not {given!r}")
    return [name.strip() for names in several(given) for name in names.split(",")]


def _limits(
    time: object, tolerance: object, seed: int, threads: int | None, start: Model | None = None, method: str = "auto"
) -> dict[str, Any]:
    for name, value in [("time", time), ("tolerance", tolerance)]:
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"`{name}` must be a finite number above 0, not {value!r}")
    _check_whole("seed", "None" if seed is None else seed, 0, 2**64 - 1)
    _check_whole("threads", threads, 1, 1024)
    if not isinstance(start, Model | None):
        raise InputError("`start` must be a model, as `jetpde.load` gives")
    if method not in ("auto", "network", "polynomial", "step"):
        raise InputError(f'`method` must be "auto", "network", "polynomial" or "step", not {method!r}')
    limits = {"time": time, "tolerance": tolerance, "method": method, "seed": seed, "threads": threads}
    return limits | {"start": start and start._native}


def solve(
    problem: Path | None = None,
    *,
    time: float | None = None,
    tolerance: float | None = None,
    method: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    start: Model | None = None,
    callbacks: Callback | Sequence[Callback] = (),
    progress: bool | None = None,
    verbose: bool = False,
    **keys: Any,
) -> Model:
    """Fits the fields and every unknown of a problem: a file, its keys as keywords, or a file with changed keys.

    The keys are `fields`, `equations`, `conditions`, `domain`, `shapes`, `define`, `unknowns`, `functions`, `guess`,
    `reference`, `report`, `data`, `experiments`, `network`, `training` and `sampling`. Arrays may stand wherever a
    data file does, and `functions` also takes a `Law` or a callable of the coordinates.

    The fit stops after `time` seconds, or once its estimated relative error is below `tolerance`. It may `start` from
    an earlier model. Each of the `callbacks` is given a `Review` between rounds of steps. With `verbose`, each
    decision is printed. `method` may be "network", "polynomial" or "step" in place of jetpde's own choice.
    """
    limits = _limits(time, tolerance, seed, threads, start, method)
    with Watcher(progress, several(callbacks), verbose) as watcher:
        model = Model(_native.solve(recipe(problem, keys), limits, watcher))
    watcher.conclude(model)
    return model


def discover(
    *data: Any,
    coordinates: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    axes: Sequence[str] | None = None,
    unit: str | None = None,
    periodic: str | Sequence[str] | Mapping[str, tuple[float, float] | None] = (),
    form: Literal["formula", "network"] = "formula",
    sample: int | None = None,
    order: int | None = None,
    time_order: int | None = None,
    degree: int | None = None,
    extra: str | Sequence[str] = (),
    time: float | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Callback | Sequence[Callback] = (),
    progress: bool | None = None,
    verbose: bool = False,
) -> Model:
    """Finds the equations behind data: for each experiment a path, a mapping of arrays, a DataFrame or a Dataset.

    The time, `x`, `y` and `z` are the coordinates, unless a Dataset or `coordinates` says otherwise. The model's
    `laws` has each law under its left side, such as "u_t". The other keywords are the flags of `jetpde discover`.
    """
    if form not in ("formula", "network"):
        raise InputError(f'`form` must be "formula" or "network", not {form!r}')
    counts = {"sample": sample, "order": order, "time_order": time_order, "degree": degree}
    for name, count in counts.items():
        _check_whole(name, count, 0 if name == "order" else 1, 2**32 - 1)
    tables, periods = Tables(), periodic if isinstance(periodic, Mapping) else dict.fromkeys(_names(periodic))
    if not isinstance(columns, Mapping | None) or any(
        ends is not None and np.shape(ends) != (2,) for ends in periods.values()
    ):
        raise InputError('write `columns={"u": "usol"}`, and `periodic="x"` or `periodic={"x": (-8, 8)}`')
    search = counts | {
        "files": [tables.name(experiment) for given in data for experiment in several(given)],
        "tables": tables.all,
        "coordinates": _names(coordinates),
        "columns": list((columns or {}).items()),
        "axes": _names(axes) or None,
        "unit": unit,
        "periodic": list(periods.items()),
        "network": form == "network",
        "extra": several(extra),
    }
    with Watcher(progress, several(callbacks), verbose) as watcher:
        model = Model(_native.discover(search, _limits(time, tolerance, seed, threads), watcher))
    watcher.conclude(model)
    return model


def simulate(
    source: Model | Path | None = None,
    *,
    until: Moment | None = None,
    at: Mapping[str, ArrayLike | Moment] | None = None,
    experiment: int = 0,
    interval: bool = False,
    time: float | None = None,
    tolerance: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **keys: Any,
) -> Simulation:
    """Steps a problem forward with a classical method, given as for `solve`; or forecasts from a model, `until` a time.

    The result is `at` some coordinates, which broadcast, or else on a regular grid. Experiments count from 0. With
    `interval`, each field of a fitted model also has a `NAME_low` and a `NAME_high`: its 95% band.
    """
    if not isinstance(source, Model | None) and str(source).endswith(".jetpde"):
        source = load(source)
    if at is not None and not hasattr(at, "keys"):
        raise InputError('`at` gives each coordinate by name, as in `at={"t": t}`')
    if isinstance(source, Model) and keys:
        raise InputError("a model cannot be changed: to run its law in another problem, give that in `functions`")
    if until is not None and not isinstance(source, Model):
        raise InputError("`until` is for a model: a problem ends where its `domain` does")
    if interval and not isinstance(source, Model):
        raise InputError("`interval` is for a fitted model: a problem has nothing uncertain")
    limits = _limits(time, tolerance, 0, threads)
    subject = source._native if isinstance(source, Model) else _native.Problem(recipe(source, keys))
    outline = json.loads(subject.outline())
    _check_whole("experiment", experiment, 0, len(outline["bounds"]) - 1)
    clock, places = outline["clock"] and Clock(**outline["clock"]), dict(at if at is not None else {})
    points, shape = (None, None) if at is None else broadcast(outline["coordinates"], places, clock)
    name = clock.coordinate if clock else "until"
    end = None if until is None else float(broadcast([name], {name: until}, clock)[0][0][0])
    with Watcher(progress) as watcher:
        if isinstance(subject, _native.Model):
            summary, columns = subject.forecast((experiment, interval), end, points, limits, watcher)
        else:
            summary, columns = subject.simulate(experiment, points, limits, watcher)
    simulation = Simulation(outline, summary, columns, shape, list(dimensions(places)))
    watcher.conclude(simulation)
    return simulation
