"""What a scope costs in Python, beside an empty call and PyTorch's two kinds of scope.

    PYTHONPATH=build/release/lib/python3.11/site-packages python3 benchmarks/python/scope_bench.py

A peer that this Python lacks is left out, and says so. The status is 3 if a target is missed.
"""

import contextlib
import gc
import importlib
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import stint

TURNS = 40
CALLS = 20_000
PEER_CALLS = 2_000  # PyTorch's profiler keeps every event, and is slow to stop.

Setting = Callable[[], contextlib.AbstractContextManager[Any]]


def empty() -> None:
    pass


@contextlib.contextmanager
def recording() -> Iterator[None]:
    stint.start(mode="ring", memory_mb=4)
    for _ in range(4_000):  # A ring that has been round once has no more page faults.
        stint.instant("fills the ring", text="x" * 1_000)
    yield
    stint.stop()


def measure() -> dict[str, float]:
    """The median of each case's nanoseconds over the loop's own. The cases take turns."""
    names = {"stint": stint, "empty": empty, "decorated": stint.scope("a")(empty)}
    off: Setting = contextlib.nullcontext
    cases: dict[str, tuple[str, Setting, int]] = {
        "loop": ("pass", off, CALLS),
        "empty call": ("empty()", off, CALLS),
        "block": ("with stint.scope('a'): pass", recording, CALLS),
        "block, off": ("with stint.scope('a'): pass", off, CALLS),
        "block with a number": ("with stint.scope('a', n=1): pass", recording, CALLS),
        "decorated call": ("decorated()", recording, CALLS),
        "decorated call, off": ("decorated()", off, CALLS),
        "counter": ("stint.count('a')", off, CALLS),
    }
    with contextlib.suppress(ImportError, AttributeError):
        torch = importlib.import_module("torch")
        profiling: Setting = torch.autograd.profiler.profile
        names["slow"] = torch.profiler.record_function
        cases["record_function"] = ("with slow('a'): pass", profiling, PEER_CALLS)
        names["fast"] = torch._C._profiler._RecordFunctionFast
        cases["_RecordFunctionFast"] = ("with fast('a'): pass", profiling, PEER_CALLS)

    times: dict[str, list[float]] = {name: [] for name in cases}
    gc.freeze()
    for _ in range(TURNS):
        for name, (statement, setting, calls) in cases.items():
            timer = timeit.Timer(statement, globals=names)
            with setting():
                timer.timeit(calls // 10)
                times[name].append(timer.timeit(calls) / calls * 1e9)
    loop_ns = statistics.median(times.pop("loop"))
    return {name: statistics.median(each) - loop_ns for name, each in times.items()}


def main() -> int:
    ns = measure()
    for name, cost in ns.items():
        print(f"{name:<46}{cost:9.1f} ns")
    call, block = ns["empty call"], ns["block"]
    at_most = {
        "A block, in empty calls": (block / call, 5),
        "The decorator, in empty calls beyond the call": (ns["decorated call"] / call - 1, 2),
        "A block while off, over one recording": (ns["block, off"] / block, 1),
        "The decorator while off, over one recording":
            (ns["decorated call, off"] / ns["decorated call"], 1),
    }
    rows = [(name, figure, f"at most {limit}", figure <= limit)
            for name, (figure, limit) in at_most.items()]
    for peer, least in (("_RecordFunctionFast", 5), ("record_function", 50)):
        if peer in ns:
            rows.append((f"Times cheaper than {peer}", ns[peer] / block, f"at least {least}",
                         ns[peer] / block >= least))
        else:
            print(f"skipped: this Python has no PyTorch with {peer}")
    for name, figure, target, is_met in rows:
        print(f"{name:<46}{figure:9.2f}  {target}{'' if is_met else '  MISSED'}")
    return 0 if all(is_met for *_, is_met in rows) else 3


if __name__ == "__main__":
    sys.exit(main())
