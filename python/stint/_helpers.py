"""Gives the extension the parts of its work that are done in Python."""

import contextlib
import threading

from . import _stint
from ._decorators import decorate
from ._requests import enter_as_request
from ._suspension import blocks_of


def _name_thread() -> None:
    """The main thread keeps the name that it has, as does one that Python did not start."""
    thread = threading.current_thread()
    if thread is not threading.main_thread() and not thread.name.startswith("Dummy-"):
        _stint.set_thread_name(thread.name)


def connect() -> None:
    _stint.connect(decorate, enter_as_request, blocks_of, _name_thread,
                   contextlib._GeneratorContextManager.__enter__.__code__,
                   contextlib._AsyncGeneratorContextManager.__aenter__.__code__)
