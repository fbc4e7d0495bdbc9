"""`python -m benchmarks.serving [single] [many]`"""

import sys

from benchmarks.serving.many import many
from benchmarks.serving.single import single

_PARTS = {"single": single, "many": many}

if __name__ == "__main__":
    for name in sys.argv[1:] or _PARTS:
        _PARTS[name]()
