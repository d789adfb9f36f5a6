"""From 3.12, Python warns of a fork in a process with threads. Stint's own are safe in a fork."""

import os
import sys

_WARNING = r"This process .* is multi-threaded, use of fork(pty)?\(\) may lead to deadlocks"


def _is_threaded_only_by_stint() -> bool:
    names = []
    try:
        for thread in os.listdir("/proc/self/task"):
            with open(f"/proc/self/task/{thread}/comm", "rb") as file:
                names.append(file.read())
    except OSError:
        return False
    return len(names) > 1 and sum(not name.startswith(b"stint-") for name in names) == 1


def _choose_whether_to_warn() -> None:
    """The filter stays until the next fork, since versions differ in when they warn."""
    import warnings

    filters = warnings.filters
    assert isinstance(filters, list)
    filters[:] = [each for each in filters if getattr(each[1], "pattern", None) != _WARNING]
    if _is_threaded_only_by_stint():
        warnings.filterwarnings("ignore", _WARNING, DeprecationWarning)


def hide_own_threads() -> None:
    if sys.version_info >= (3, 12):
        os.register_at_fork(before=_choose_whether_to_warn)
