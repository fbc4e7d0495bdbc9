"""Training speed beside each peer: `python -m benchmarks.training [name ...]`."""

import sys

from benchmarks.training import command, fits

if __name__ == "__main__":
    names = sys.argv[1:] or [*fits.NAMES, "command"]
    if methods := [name for name in names if name != "command"]:
        fits.compare(methods)
    if "command" in names:
        command.compare()
