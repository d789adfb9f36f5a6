"""Puts hooks into PyTorch, each when the module that it is for has been imported."""

import atexit
import functools
import gc
import os
import sys
from types import FunctionType
from typing import Any

from . import _native, calls
from .imports import when_imported
from .interpreter import listen_to_functions

# Functions that get a scope: the module, the function, its role and the scope's name.
_TIMED: "tuple[tuple[str, str, _native.Role, str], ...]" = (
    ("torch", "save", "storage", "checkpoint (torch.save)"),
    ("torch.jit", "save", "storage", "checkpoint (torch.jit.save)"),
    ("torch.distributed.checkpoint", "save", "storage", "checkpoint (distributed)"),
    ("safetensors.torch", "save_file", "storage", "checkpoint (safetensors)"),
    ("torch._dynamo.convert_frame", "_compile", "compiler", "torch.compile"),
    ("torch._inductor.compile_fx", "compile_fx_inner", "compiler", "torch.compile: inductor"),
)


def record_torch(*, shapes: bool = False, memory: bool = False) -> None:
    """From now on, PyTorch's steps, modules and operators are scopes, in whichever recording runs.

    Call it before or after importing torch. `shapes` adds those of operators' inputs, and `memory`
    that of CPU tensors. The first use of either with a version of PyTorch takes a C++ compiler.
    """
    repeated = calls.setdefault(record_torch, {})
    if shapes:
        repeated["shapes"] = True
        _native.record_shapes()
    if memory:
        repeated["memory"] = True
        _native.record_memory()
    wants_tensors = shapes or memory or _is_on("STINT_OP_INFO") or _is_on("STINT_MEMORY_EVENTS")

    def on_torch(torch: Any) -> None:
        if _hook_torch(torch) and wants_tensors and not _native.has_tensor_hooks():
            from .tensors import load_tensor_hooks

            load_tensor_hooks(torch)

    when_imported("torch", on_torch)


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "f", "false", "n", "no", "off")


@functools.cache
def _hook_torch(torch: Any) -> bool:
    """Returns whether operators are recorded."""
    has_operators = _native.attach_to_torch(torch.is_grad_enabled)
    when_imported("torch.nn", lambda nn: _time(nn.Module.__call__, "module"))
    when_imported("torch.utils.data.dataloader", _hook_loaders)
    when_imported("torch._dynamo.output_graph", _hook_compiled_regions)
    if has_operators:  # Only they tell of an optimiser's step.
        when_imported("torch.optim", _hook_optimisers)
    for module, function, role, name in _TIMED:
        when_imported(module, functools.partial(_time_in_module, function, role, name))
    return has_operators


def _time(function: object, role: "_native.Role", name: str = "") -> None:
    if not isinstance(function, FunctionType):
        raise TypeError(f"{function!r} is not a plain function")
    _native.time_calls(function, role, name)


def _time_in_module(attribute: str, role: "_native.Role", name: str, module: Any) -> None:
    function = getattr(module, attribute, None)
    if function is None:  # It came with a later version.
        return
    _time(function, role, name)
    if sys.version_info < (3, 12):
        # There, a call from Python skips a function's entry point. One from C does not.
        setattr(module, attribute, functools.wraps(function)(functools.partial(function)))


def _hook_optimisers(optim: Any) -> None:
    atexit.register(_native.end_step)
    # PyTorch marks a class's step() when the first optimiser of that class is made.
    classes = [optim.Optimizer]
    for each in classes:
        classes += each.__subclasses__()
    if any(hasattr(each.step, "hooked") for each in classes):
        for each in gc.get_objects():
            if issubclass(type(each), optim.Optimizer):
                _native.note_new_optimiser()
        _native.expect_steps(True)
    own = optim.Optimizer.add_param_group

    @functools.wraps(own)
    def add_param_group(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not getattr(self, "param_groups", None):
            _native.note_new_optimiser()
        return own(self, *args, **kwargs)

    optim.Optimizer.add_param_group = add_param_group


def _hook_loaders(dataloader: Any) -> None:
    _time(dataloader._BaseDataLoaderIter.__next__, "next batch")
    own = dataloader._DatasetKind.create_fetcher

    @functools.wraps(own)
    def create_fetcher(*args: Any, **kwargs: Any) -> Any:
        fetcher = own(*args, **kwargs)
        if worker := dataloader.get_worker_info():
            _native.name_thread(f"DataLoader worker {worker.id}")
            _native.expect_steps(False)
            # Only its functions can show why a batch was slow. Its other time is all waiting.
            _native.show_everywhere(False)
            listen_to_functions()
            _time(type(fetcher).fetch, "fetch")
            fetcher.fetch = functools.partial(fetcher.fetch)  # As in _time_in_module().
        return fetcher

    dataloader._DatasetKind.create_fetcher = staticmethod(create_fetcher)


def _hook_compiled_regions(output_graph: Any) -> None:
    """The code that torch.compile writes finds each compiled graph in a global variable."""
    own = output_graph.OutputGraph.install_global_unsafe

    @functools.wraps(own)
    def install_global_unsafe(graph: Any, name: str, value: Any) -> Any:
        if name.startswith("__compiled_fn") and isinstance(value, FunctionType):
            _time(value, "region", f"compiled region ({graph.root_tx.f_code.co_qualname})")
        return own(graph, name, value)

    output_graph.OutputGraph.install_global_unsafe = install_global_unsafe
