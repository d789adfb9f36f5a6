"""Runs a generator or an awaitable with each of its resumptions in a block."""

import types
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

Result = TypeVar("Result")


@types.coroutine
def each_in(block: AbstractContextManager[Any],
            generator: Generator[Any, Any, Result]) -> Generator[Any, Any, Result]:
    """Does what `yield from generator` does. It may be awaited too."""
    resume: Callable[[Any], Any] = generator.send
    value: Any = None
    while True:
        try:
            with block:
                items = [resume(value)]  # In a list, so that this frame does not keep it alive.
        except StopIteration as stop:
            result: Result = stop.value
            return result
        finally:
            del value
        try:
            resume, value = generator.send, (yield items.pop())
        except GeneratorExit:
            generator.close()
            raise
        except BaseException as error:
            resume, value = generator.throw, error
