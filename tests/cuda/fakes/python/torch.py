"""Stands in for as much of PyTorch as the scripts in benchmarks/gpu use, over the fake CUPTI.

FAKE_TORCH_SKEW=count or =time makes its profiler disagree with what was launched.
"""

import contextlib
import ctypes
import json
import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Iterator, List, Tuple

_cupti = ctypes.CDLL(os.environ["STINT_CUPTI_LIBRARY"], ctypes.RTLD_GLOBAL)
_launched: List[Tuple[str, int]] = []


def launch(name: str, duration_ns: int = 2000) -> "Tensor":
    _cupti.FakeCudaLaunch(name.encode(), ctypes.c_uint64(duration_ns))
    _launched.append((name, duration_ns))
    return Tensor()


class Tensor:
    def __matmul__(self, other: "Tensor") -> "Tensor":
        return launch("gemm", 500_000)

    def __getattr__(self, operator: str) -> Any:
        return lambda *arguments: launch(operator)


class _Model:
    def __init__(self, *layers: Any) -> None:
        self.cuda = lambda: self
        self.parameters = list

    def __call__(self, inputs: Tensor) -> Tensor:
        return inputs @ inputs


def zeros(*shape: int, **options: Any) -> Tensor:
    return launch("fill")


@contextlib.contextmanager
def _range(name: str) -> Iterator[None]:
    _cupti.FakeNvtxPush(name.encode())
    yield
    _cupti.FakeNvtxPop()


def _export(path: str) -> None:
    skew = os.environ.get("FAKE_TORCH_SKEW")
    events = [{"cat": "kernel", "name": name, "dur": ns / (3000 if skew == "time" else 1000)}
              for name, ns in (_launched[:-1] if skew == "count" else _launched)]
    Path(path).write_text(json.dumps({"traceEvents": events + [{"ph": "M", "name": "other"}]}))


randn = zeros
nn = SimpleNamespace(Sequential=_Model, Linear=_Model, ReLU=_Model)
optim = SimpleNamespace(SGD=lambda parameters, lr: Tensor())
cuda = SimpleNamespace(
    is_available=lambda: True, synchronize=lambda: None, nvtx=SimpleNamespace(range=_range))
profiler = SimpleNamespace(
    ProfilerActivity=SimpleNamespace(CUDA=1),
    profile=lambda activities: contextlib.nullcontext(SimpleNamespace(export_chrome_trace=_export)))
