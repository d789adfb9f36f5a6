"""Stint, a low-overhead profiler.

    with stint.scope("load", shard=3):
        ...

Run the program with STINT_MODE=summary for a report, or STINT_OUTPUT=run.stint for every event.
"""

from ._enums import Type
from ._stint import VERSION, scope

__version__ = VERSION
__all__ = ["Type", "scope"]
