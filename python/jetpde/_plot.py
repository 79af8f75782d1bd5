"""A model's fields in Matplotlib."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Floats, Moment, numbers, unpacked
from ._fields import dated

if TYPE_CHECKING:
    from ._model import Model

# The most measurements on a map, and the share of a coordinate's range within which a row counts as at a held value.
DOTS = 500
NEAR = 1e-3


def _held_rows(
    model: "Model", experiment: int, columns: Sequence[Floats], held: Mapping[str, Floats]
) -> tuple[dict[str, Any], Floats]:
    """The coordinates and the values of the rows of a series that lie where some coordinates are held."""
    places, keep = dict(zip(model.coordinates, columns, strict=False)), ~np.isnan(columns[-1])
    for name, value in held.items():
        keep &= abs(places[name] - value) <= NEAR * np.ptp(model.domains[experiment][name])
    return dated({name: x[keep] for name, x in places.items()}, model.clock), columns[-1][keep]


def plot(model: "Model", expressions: Sequence[str], experiment: int, fixed: Mapping[str, Moment]) -> Any:
    try:
        from matplotlib import dates, pyplot
    except ImportError as cause:
        raise ImportError("`plot` needs Matplotlib: install it, or use `report`") from cause

    domain, space = model._domain(experiment), model._space
    free = sorted((name for name in domain if name not in fixed), key=lambda name: name not in space)[:2]
    free = sorted(free, key=lambda name: name in space) or model.coordinates[:1]
    others = [name for name in domain if name not in free]
    held = {name: numbers(name, fixed.get(name, sum(domain[name]) / 2), model.clock) for name in others}
    ticks = [np.linspace(*domain[name], num=1000 if len(free) == 1 else 200) for name in free]
    points: dict[str, Any] = {**fixed, **held, **dict(zip(free, np.meshgrid(*ticks), strict=True))}
    series = model._native.measurements(experiment)
    names = list(expressions or dict.fromkeys([*model.fields, *(label for label, *_ in series)]))
    has_bands = len(free) == 1 and model._native.has_bands()
    found = model.predict(*names, experiment=experiment, interval=has_bands, **points)

    ticks = list(dated(dict(zip(free, ticks, strict=True)), model.clock).values())
    shown = {
        name: np.datetime_as_string(x, "auto") if x.dtype.kind == "M" else f"{x:.4g}"
        for name, x in dated(held, model.clock).items()
    }
    figure, grid = pyplot.subplots(1, len(names), figsize=(4.8 * len(names), 3.6), squeeze=False, layout="constrained")
    for axes, name in zip(grid[0], names, strict=True):
        place = ", ".join(f"{coordinate} = {value}" for coordinate, value in shown.items())
        axes.set(xlabel=free[0], ylabel=[*free, name][1], title=f"{name} at {place}" if held else name)
        if ticks[0].dtype.kind == "M":
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(dates.AutoDateLocator()))
        rows = []
        for label, unit, is_log, columns in series:
            if label == name:
                rows.append(_held_rows(model, experiment, unpacked(columns), {} if "=" in label else held))
                if len(free) == 1:
                    axes.set(ylabel=f"{name} ({unit})" if unit else name, yscale="log" if is_log else "linear")
        if len(free) == 1:
            axes.plot(ticks[0], found[name], color="C0")
            if has_bands:
                axes.fill_between(ticks[0], found[f"{name}_low"], found[f"{name}_high"], color="C0", alpha=0.2, lw=0)
            for places, measured in rows:
                axes.plot(places[free[0]], measured, ".", color="C1")
            continue
        values = np.ma.masked_invalid(found[name])
        low, high = values.min(), values.max()
        size, is_signed = max(-low, high), min(-low, high) > 0.05 * (high - low)
        colours = {"cmap": "RdBu_r", "vmin": -size, "vmax": size} if is_signed else {"cmap": "viridis"}
        mesh = axes.pcolormesh(*ticks, values, **colours)
        figure.colorbar(mesh, ax=axes)
        for places, measured in rows:
            few = slice(None, None, len(measured) // DOTS + 1)
            x, y = (places[axis][few] for axis in free)
            axes.scatter(x, y, c=measured[few], s=14, cmap=mesh.cmap, norm=mesh.norm, edgecolors="k", linewidths=0.3)
        axes.set_aspect("equal" if set(free) <= set(space) else "auto")
    return figure
