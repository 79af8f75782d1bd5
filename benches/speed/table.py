"""Figures as Markdown."""

from collections.abc import Iterable

import numpy as np


def number(value: float) -> str:
    if np.isinf(value):
        return "∞"
    if abs(value) >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.3g}" if abs(value) >= 0.1 else f"{value:.1e}".replace("e-0", "e-")


def spread(values: Iterable[float]) -> str:
    """The median, with the least and the greatest."""
    ordered = sorted(values)
    median = number(float(np.median(ordered)))
    return f"{median} ({number(ordered[0])} to {number(ordered[-1])})" if len(ordered) > 1 else median


def ratios(above: Iterable[float], below: Iterable[float]) -> str:
    return spread(a / b for a, b in zip(above, below, strict=True))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
