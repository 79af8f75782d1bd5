"""A model's fields in Matplotlib."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._model import Model


def plot(model: "Model", expressions: Sequence[str], experiment: int, fixed: Mapping[str, float]) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as cause:
        raise ImportError("`plot` needs Matplotlib: install it, or use `report`") from cause

    domain, space = model._domain(experiment), model._space
    free = sorted((name for name in domain if name not in fixed), key=lambda name: name not in space)[:2]
    free = sorted(free, key=lambda name: name in space) or model.coordinates[:1]
    held = {name: fixed.get(name, sum(domain[name]) / 2) for name in domain if name not in free}
    ticks = [np.linspace(*domain[name], num=1000 if len(free) == 1 else 200) for name in free]
    points: dict[str, Any] = {**fixed, **held, **dict(zip(free, np.meshgrid(*ticks), strict=True))}
    found = model.predict(*expressions, experiment=experiment, **points)

    names = expressions or model.fields
    figure, grid = pyplot.subplots(1, len(names), figsize=(4.8 * len(names), 3.6), squeeze=False, layout="constrained")
    for axes, name in zip(grid[0], names, strict=True):
        place = ", ".join(f"{coordinate} = {value:.4g}" for coordinate, value in held.items())
        axes.set(xlabel=free[0], ylabel=[*free, name][1], title=f"{name} at {place}" if held else name)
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
