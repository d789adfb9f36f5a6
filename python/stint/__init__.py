"""Stint, a low-overhead profiler.

    with stint.scope("load", shard=3):
        ...

Run the program with STINT_MODE=summary for a report, or STINT_OUTPUT=run.stint for every event.
"""

from . import _hooks  # noqa: F401  It chooses the C++ library, so it comes first.
from . import _helpers, _workers
from ._enums import Type, Unit
from ._hooks.interpreter import record_functions
from ._hooks.pytorch import record_torch
from ._metrics import timed
from ._profile import Profile, load
from ._recording import clear_trigger, dump, set_trigger, snapshot, start, stop
from ._requests import request, working_on
from ._stint import (VERSION, Error, count, counters, instant, is_enabled, is_recording,
                     metric_report, metrics, reset_metrics, sample, scope, set_thread_name)

_helpers.connect()
_workers.follow()

__version__ = VERSION
__all__ = [
    "Error", "Profile", "Type", "Unit", "clear_trigger", "count", "counters", "dump", "instant",
    "is_enabled", "is_recording", "load", "metric_report", "metrics", "record_functions",
    "record_torch", "request", "reset_metrics", "sample", "scope", "set_thread_name", "set_trigger",
    "snapshot", "start", "stop", "timed", "working_on",
]
