"""Keywords as the text of a problem file, with the arrays and functions that it refers to."""

import datetime
import inspect
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._arrays import Floats, broadcast, unpacked
from ._data import Entry, entries
from ._errors import InputError
from ._law import Law
from ._shapes import Shape

Path = str | os.PathLike[str]
# The keys that go beside "file", and would be lost among the arrays.
OPTIONS = ("sigma", "where", "use", "sample", "columns", "by", "noise")


class Tables:
    """Gives data in memory the names by which a problem's text refers to them."""

    def __init__(self) -> None:
        self.all: list[tuple[str, list[Entry]]] = []

    def name(self, data: Any) -> str:
        if isinstance(data, str | os.PathLike):
            return os.path.abspath(data)
        if isinstance(data, Mapping) and (
            options := [key for key in OPTIONS if key in data and np.ndim(data[key]) == 0]
        ):
            raise InputError(
                f'`{options[0]}` is an option, and no array: write {{"file": arrays, "{options[0]}": ...}}'
            )
        self.all.append((f"<data {len(self.all) + 1}>", entries(data)))
        return self.all[-1][0]


def several(value: Any) -> list[Any]:
    """A list or a tuple as a list, and anything else as its one item."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _key(name: object) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else _toml(str(name))


def _toml(value: Any) -> str:
    if isinstance(value, datetime.date | np.datetime64):
        value = str(value)
    if isinstance(value, np.ndarray) and value.dtype.kind == "M":
        value = value.astype(str)
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "m":
            raise InputError("a problem cannot hold a duration: give a number, and its `unit` in `domain`")
        value = value.tolist()
    if isinstance(value, Shape | os.PathLike):
        value = value.text if isinstance(value, Shape) else os.path.abspath(value)
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Real):
        return str(int(value)) if isinstance(value, Integral) else repr(float(value))
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_key(key)} = {_toml(own)}' for key, own in value.items() if own is not None)} }}"
    if isinstance(value, Iterable):
        return f"[{', '.join(map(_toml, value))}]"
    raise InputError(
        f"a problem cannot hold {value!r:.80}: write an expression as text, and give callables in `functions`"
    )


def _sampled(name: str, function: Callable[..., Any]) -> tuple[str, list[str], Callable[[list[bytearray]], Floats]]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    needed = [own for own in parameters if own.default is own.empty and own.kind <= own.POSITIONAL_OR_KEYWORD]
    if not needed or isinstance(function, np.ufunc):
        raise InputError(f"`{name}` must name its coordinates, as in `lambda x, y: ...`")

    def values(columns: list[bytearray]) -> Floats:
        points = unpacked(columns)
        return broadcast([name, "its points"], {name: function(*points), "its points": points[0]})[0][0]

    return name, [own.name for own in needed], values


def recipe(path: Path | None, keys: Mapping[str, Any]) -> dict[str, Any]:
    """What the native module builds a problem from. With a file, each key replaces the file's, or adds to its table."""
    if not isinstance(path, str | os.PathLike | None):
        raise InputError(f"a problem is a path or keywords, as in `solve(**keys)`, and not a {type(path).__name__}")
    tables, laws, functions = Tables(), [], []

    def with_file(entry: Any) -> Any:
        return (
            {**entry, "file": tables.name(entry["file"])} if isinstance(entry, Mapping) and "file" in entry else entry
        )

    def resolved(keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        own = {key: value for key, value in keys.items() if value is not None}
        if "data" in own:
            sets = [
                data if isinstance(data, dict) and "file" in data else {"file": data} for data in several(own["data"])
            ]
            own["data"] = [with_file(data) for data in sets]
        if isinstance(domain := own.get("domain"), Mapping) and isinstance(domain.get("shape"), Shape):
            own["domain"] = {"space": ["x", "y", "z"][: domain["shape"].dimension], **domain}
        return own

    own = resolved(keys)
    if "experiments" in own:
        own["experiments"] = [resolved(experiment) for experiment in several(own["experiments"])]
    if "sampling" in own:
        own["sampling"] = with_file(own["sampling"])
    if isinstance(given := own.get("functions"), Mapping):
        own["functions"] = {}
        for name, function in given.items():
            if isinstance(function, Law):
                laws.append((name, function._model, function.name))
            elif callable(function):
                functions.append(_sampled(name, function))
            else:
                own["functions"][name] = with_file(function)

    settings = []
    for key, value in own.items():
        if path is not None and key == "define" and isinstance(value, Mapping):
            # A bare name must exist already, so a mistyped one is not passed over.
            settings += [(_key(name), _toml(entry)) for name, entry in value.items()]
        elif path is not None and isinstance(value, Mapping):
            settings += [(f"{_key(key)}.{_key(name)}", _toml(entry)) for name, entry in value.items()]
        else:
            settings.append((_key(key), _toml(value)))
    text = "".join(f"{key} = {value}\n" for key, value in settings)
    edits = [] if path is None else settings
    return {"path": path, "text": text, "settings": edits, "tables": tables.all, "laws": laws, "functions": functions}
