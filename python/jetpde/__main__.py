"""The `jetpde` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only set a flag, which nothing reads until the command ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["jetpde", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
