"""Stands in for Triton: a kernel is launched, and its body never runs."""

import collections
from typing import Any

import torch


def jit(kernel: Any) -> Any:
    def launch(*arguments: Any, **constants: Any) -> None:
        torch.launch(kernel.__name__, 700_000)

    return collections.defaultdict(lambda: launch)
