"""A learned function."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats, broadcast, unpacked
from ._errors import InputError


@dataclass(frozen=True)
class Term:
    """One term of a formula: `coefficient` times `term`."""

    term: str
    coefficient: float
    stderr: float | None


class Law:
    """A learned function. It can be called on arrays, and given to another problem in `functions`.

    `form` is "formula" or "network". A formula has `formula`, `latex`, `terms` and `rivals`. A network has `seen`, the
    range of each argument in the fit, outside which it is an extrapolation.
    """

    def __init__(self, model: _native.Model, name: str, summary: Mapping[str, Any]) -> None:
        self._model, self._summary = model, summary
        self.name = name
        self.form: str = summary["form"]
        self.arguments: list[str] = summary["arguments"]
        self.formula: str | None = summary.get("formula")
        self.latex: str | None = summary.get("latex")
        self.terms = [Term(**term) for term in summary["terms"]]
        self.rivals: list[str] = summary["rivals"]
        self.seen = {
            name: (low, high) for name, (low, high) in zip(self.arguments, summary.get("seen", []), strict=False)
        }

    def __call__(self, /, *arguments: ArrayLike, **named: ArrayLike) -> Floats:
        """Its values, for arguments by position or by name. They broadcast."""
        if len(arguments) + len(named) != len(self.arguments):
            raise InputError(f"`{self.name}` takes {', '.join(self.arguments)}, each once")
        columns, shape = broadcast(self.arguments, dict(zip(self.arguments, arguments, strict=False)) | named)
        return unpacked(self._model.call(self.name, columns), shape)[0]

    def to_sympy(self) -> Any:
        """A formula as a SymPy expression, with a symbol for each argument and unknown number. It needs SymPy."""
        if self.formula is None:
            raise InputError(f"`{self.name}` is a network, and has no formula")
        import sympy

        # `sympify` runs Python, and a model file may come from anywhere: the text is made anew from a parsed formula.
        return sympy.sympify(_native.sympy_input(self.formula))

    def __repr__(self) -> str:
        return f"<Law {self.name} = {self.formula or f'a network of {len(self.arguments)} arguments'}>"

    def _repr_latex_(self) -> str | None:
        return self.latex and f"${self.latex}$"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._model.to_bytes(), self.name, self._summary)


def _restored(model: bytes, name: str, summary: Mapping[str, Any]) -> Law:
    return Law(_native.Model.from_bytes(model), name, summary)
