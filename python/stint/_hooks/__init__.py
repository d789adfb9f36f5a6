"""What records Python and PyTorch themselves, with no scopes in the program.

`stint run` loads this package without its parent, which may be built for another Python. So it
must import nothing from there.
"""

import os
import sys
from collections.abc import Callable

# The public functions here that have been called, with their arguments, for workers to repeat.
calls: dict[Callable[..., None], dict[str, bool]] = {}


def complain(message: str) -> None:
    if sys.stderr is not None:
        print(f"stint: {message}", file=sys.stderr)


def _load_newest_cxx_library() -> None:
    """A process has only the first C++ library that it loads, and Stint's asks for the system's.

    A conda environment's own is mostly newer, and then its PyTorch cannot be imported without it.
    """
    own = os.path.join(sys.base_prefix, "lib", "libstdc++.so.6")
    if not os.path.exists(own):
        return
    import ctypes
    import glob

    def version(path: str) -> int:
        number = os.path.realpath(path).rpartition(".")[2]
        return int(number) if number.isdigit() else 0

    systems = glob.glob("/usr/lib*/libstdc++.so.6") + glob.glob("/usr/lib/*/libstdc++.so.6")
    if all(version(own) >= version(path) for path in systems):
        ctypes.CDLL(own)


_load_newest_cxx_library()
