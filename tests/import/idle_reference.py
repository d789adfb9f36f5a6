#!/usr/bin/env python3
"""Prints the idle time and the steps of a Kineto trace as JSON, worked out from the definitions."""

import gzip
import json
import sys
from decimal import Decimal
from typing import Any, NamedTuple, Optional

WORK = {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"}
CALLS = {"cuda_runtime", "cuda_driver", "Runtime"}


class Span(NamedTuple):
    begin: int
    end: int


class Work(NamedTuple):
    span: Span
    launch: Optional[Span]
    is_kernel: bool
    communicates: bool


def span_of(event: dict[str, Any]) -> Span:
    begin = round(Decimal(event["ts"]) * 1000)
    return Span(begin, begin + round(Decimal(event["dur"]) * 1000))


def union(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.begin <= merged[-1].end:
            merged[-1] = Span(merged[-1].begin, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def covered(spans: list[Span], window: Span) -> int:
    return sum(max(0, min(s.end, window.end) - max(s.begin, window.begin)) for s in union(spans))


def exposed(work: list[Work], window: Span) -> int:
    kernels = [w for w in work if w.is_kernel]
    computing = [w.span for w in kernels if not w.communicates]
    return covered([w.span for w in kernels], window) - covered(computing, window)


def device_figures(work: list[Work]) -> dict[str, int]:
    launches_at: dict[int, list[int]] = {}
    for w in work:
        if w.launch:
            launches_at.setdefault(w.span.begin, []).append(w.launch.begin)
    busy = union([w.span for w in work])
    host = queued = unknown = 0
    for before, after in zip(busy, busy[1:]):
        gap = after.begin - before.end
        if after.begin in launches_at:
            late = min(gap, max(0, min(launches_at[after.begin]) - before.end))
            host += late
            queued += gap - late
        else:
            unknown += gap
    return {
        "idle_host_ns": host,
        "idle_queued_ns": queued,
        "idle_unknown_ns": unknown,
        "comm_exposed_ns": exposed(work, Span(busy[0].begin, busy[-1].end)),
    }


def step_figures(step: Span, devices: list[list[Work]]) -> dict[str, int]:
    launched = [
        w.span for work in devices for w in work
        if w.launch and step.begin <= sum(w.launch) // 2 < step.end
    ]
    return {
        "ns": step.end - step.begin,
        "gpu_ns": sum(span.end - span.begin for span in launched),
        "busy_ns": sum(covered([w.span for w in work], step) for work in devices) // len(devices),
        "comm_exposed_ns": sum(exposed(work, step) for work in devices) // len(devices),
    }


def main(path: str) -> None:
    with gzip.open(path) as file:
        events = json.load(file, parse_float=Decimal)["traceEvents"]
    events = [e for e in events if e.get("ph") == "X"]
    calls = {e["args"].get("correlation"): span_of(e) for e in events if e.get("cat") in CALLS}
    devices: dict[str, list[Work]] = {}
    for e in events:
        if e.get("cat") in WORK:
            launch = calls.get(e["args"].get("correlation") or "none")
            work = Work(span_of(e), launch, e["cat"].lower() == "kernel", "nccl" in e["name"])
            devices.setdefault(str(e["args"].get("device", e["pid"])), []).append(work)
    steps = {
        e["name"].split("#")[1]: step_figures(span_of(e), list(devices.values()))
        for e in events
        if devices and e["name"].startswith("ProfilerStep#") and e["cat"] != "gpu_user_annotation"
    }
    figures = {name: device_figures(work) for name, work in devices.items()}
    json.dump({"devices": figures, "steps": steps}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
