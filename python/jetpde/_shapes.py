"""Shapes, which compose with `|`, `-` and `&`."""

from collections.abc import Iterable
from dataclasses import dataclass

# A string is a constant expression, which may use `define`.
Number = float | str
Point = Iterable[Number]


@dataclass(frozen=True)
class Shape:
    """A part of space, as its text in a problem file."""

    text: str
    dimension: int

    def _with(self, operator: str, other: "Shape") -> "Shape":
        if not isinstance(other, Shape):
            raise TypeError(f"a shape combines only with another shape, not with {type(other).__name__}")
        # Operators of one kind go from left to right, so a long union needs no nesting.
        left = f"({self.text})" if operator == "&" else self.text
        return Shape(f"{left} {operator} ({other.text})", self.dimension)

    def __or__(self, other: "Shape") -> "Shape":
        return self._with("|", other)

    def __sub__(self, other: "Shape") -> "Shape":
        return self._with("-", other)

    def __and__(self, other: "Shape") -> "Shape":
        return self._with("&", other)


def _text(value: Number | Point) -> str:
    if isinstance(value, str):
        return value
    return f"[{', '.join(map(_text, value))}]" if isinstance(value, Iterable) else repr(float(value))


def _primitive(name: str, dimension: int, *arguments: Number | Point) -> Shape:
    return Shape(f"{name}({', '.join(map(_text, arguments))})", dimension)


def interval(low: Number, high: Number) -> Shape:
    """The line between two ends."""
    return _primitive("interval", 1, low, high)


def rectangle(low: Point, high: Point) -> Shape:
    """The rectangle between two opposite corners."""
    return _primitive("rectangle", 2, low, high)


def triangle(p: Point, q: Point, r: Point) -> Shape:
    """The triangle with these corners."""
    return _primitive("triangle", 2, p, q, r)


def polygon(*corners: Point) -> Shape:
    """The polygon with these corners, in order."""
    return _primitive("polygon", 2, *corners)


def disk(centre: Point, radius: Number) -> Shape:
    """The inside of a circle."""
    return _primitive("disk", 2, centre, radius)


def ellipse(centre: Point, a: Number, b: Number) -> Shape:
    """The inside of an ellipse with these half axes along the two coordinates."""
    return _primitive("ellipse", 2, centre, a, b)


def cuboid(low: Point, high: Point) -> Shape:
    """The box between two opposite corners."""
    return _primitive("cuboid", 3, low, high)


def sphere(centre: Point, radius: Number) -> Shape:
    """The inside of a sphere."""
    return _primitive("sphere", 3, centre, radius)
