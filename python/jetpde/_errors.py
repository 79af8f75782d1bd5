"""Exceptions and warnings."""

from typing import Any


class JetpdeError(Exception):
    """The base of jetpde's errors. A file that cannot be opened or written raises `OSError` instead."""


class InputError(JetpdeError, ValueError):
    """Bad input. The message is the command's: it names the place and the cause."""


class InternalError(JetpdeError):
    """A fault in jetpde itself."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` is its best result so far."""

    def __init__(self, result: Any) -> None:
        super().__init__("the best result so far is this exception's `result`")
        self.result = result


class JetpdeWarning(UserWarning):
    """Something that the reader of a result should know."""


class UntrustedWarning(JetpdeWarning):
    """A result failed jetpde's own checks. The message says why, and what to try."""
