"""A model's fields in Matplotlib."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Moment, numbers
from ._fields import dated

if TYPE_CHECKING:
    from ._model import Model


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
    found = model.predict(*expressions, experiment=experiment, **points)

    ticks = list(dated(dict(zip(free, ticks, strict=True)), model.clock).values())
    shown = {
        name: np.datetime_as_string(x, "auto") if x.dtype.kind == "M" else f"{x:.4g}"
        for name, x in dated(held, model.clock).items()
    }
    names = expressions or model.fields
    figure, grid = pyplot.subplots(1, len(names), figsize=(4.8 * len(names), 3.6), squeeze=False, layout="constrained")
    for axes, name in zip(grid[0], names, strict=True):
        place = ", ".join(f"{coordinate} = {value}" for coordinate, value in shown.items())
        axes.set(xlabel=free[0], ylabel=[*free, name][1], title=f"{name} at {place}" if held else name)
        if ticks[0].dtype.kind == "M":
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(dates.AutoDateLocator()))
        if len(free) == 1:
            axes.plot(ticks[0], found[name])
            continue
        values = np.ma.masked_invalid(found[name])
        low, high = values.min(), values.max()
        size, is_signed = max(-low, high), min(-low, high) > 0.05 * (high - low)
        colours = {"cmap": "RdBu_r", "vmin": -size, "vmax": size} if is_signed else {"cmap": "viridis"}
        figure.colorbar(axes.pcolormesh(*ticks, values, **colours), ax=axes)
        axes.set_aspect("equal" if set(free) <= set(space) else "auto")
    return figure
