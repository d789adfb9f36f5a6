"""The part of counters and metrics that is not in the extension."""

import contextlib
from collections.abc import Iterator

from . import _stint
from ._enums import Unit


@contextlib.contextmanager
def timed(name: str) -> Iterator[None]:
    """Adds the block's duration to a metric, whether or not anything is recording."""
    start_ns = _stint.now_ns()
    try:
        yield
    finally:
        _stint.sample(name, _stint.now_ns() - start_ns, Unit.Nanoseconds)
