"""Python's collections and functions as scopes. Importing this is enough for the collections."""

import functools
import gc
import sys

from . import _native, calls, complain
from .forks import hide_own_threads

gc.callbacks.append(_native.on_collection)
hide_own_threads()


def record_functions() -> None:
    """From now on, Python's functions are scopes, on all threads. Tiny hot ones drop out."""
    calls[record_functions] = {}
    _native.show_everywhere(True)
    listen_to_functions()


@functools.cache
def listen_to_functions() -> None:
    if sys.version_info >= (3, 12):
        monitoring = sys.monitoring
        # Debuggers, coverage and cProfile have the lower numbers.
        for tool in (4, 3):
            if monitoring.get_tool(tool) is None:
                return _monitor(tool)
    elif _native.evaluate_frames():
        return
    complain("no Python functions: other tools have the interpreter's hooks")


if sys.version_info >= (3, 12):
    def _monitor(tool: int) -> None:
        monitoring, events = sys.monitoring, sys.monitoring.events
        callbacks = {events.PY_START: _native.on_start, events.PY_RESUME: _native.on_start,
                     events.PY_RETURN: _native.on_return, events.PY_YIELD: _native.on_return,
                     events.PY_THROW: _native.on_throw, events.PY_UNWIND: _native.on_unwind}
        _native.set_disable(monitoring.DISABLE)
        monitoring.use_tool_id(tool, "stint")
        for event, callback in callbacks.items():
            monitoring.register_callback(tool, event, callback)
        monitoring.set_events(tool, sum(callbacks))
