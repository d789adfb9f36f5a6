"""Gives multiprocessing's workers what a fork would have left them, however they start."""

from collections.abc import Callable
from typing import Any

from . import _hooks, _stint
from ._hooks.imports import when_imported


class _Inheritance:
    """Is pickled for a worker that is not forked, and takes effect as the worker unpickles it."""

    def __reduce__(self) -> tuple[Any, ...]:
        options, calls = _stint.options_for_child(), list(_hooks.calls.items())
        # With nothing to inherit, the worker need not even be able to import Stint.
        return (_inherit, (options, calls)) if options or calls else (object, ())


def _inherit(options: list[tuple[str, bytes]],
             calls: list[tuple[Callable[..., None], dict[str, bool]]]) -> _Inheritance:
    if options:
        _stint.inherit(*options)
    for function, keywords in calls:
        function(**keywords)
    return _Inheritance()


def _leave_inheritance(process: Any) -> None:
    # Each process that this one makes gets a copy of its _config.
    process.current_process()._config["stint"] = _Inheritance()


def follow() -> None:
    when_imported("multiprocessing.process", _leave_inheritance)
