"""What `stint.scope` makes of each kind of function."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from . import _stint
from ._enums import Type
from ._requests import request_like, working_on
from ._resumptions import each_in

Function = Callable[..., Any]

# A class makes these its class methods or static methods, but only if they are true functions.
_IMPLICIT_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


def decorate(scope: _stint.scope, function: Any) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(scope, function.__func__))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"stint.scope decorates functions, not {function!r}")

    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(_of_coroutine(scope, function))
    if inspect.isasyncgenfunction(function):
        return functools.wraps(function)(_of_async_generator(scope, function))
    if inspect.isgeneratorfunction(function):
        return functools.wraps(function)(_of_generator(scope, function))
    code = getattr(inspect.unwrap(function), "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if inspect.iscode(code) else ("", 0)
    scoped: Any = _stint.ScopedFunction(scope, function, file, line)
    if getattr(function, "__name__", None) in _IMPLICIT_METHODS:
        return functools.wraps(function)(lambda *args, **keywords: scoped(*args, **keywords))
    # It shows the function's attributes, so there is no need to copy them.
    return functools.update_wrapper(scoped, function, updated=())


async def _await_in(scope: _stint.scope, awaitable: Awaitable[Any]) -> Any:
    if scope._parts()[1] != Type.UserDefined:
        with scope:
            return await awaitable
    call = request_like(scope)
    try:
        return await working_on(call).run(awaitable)
    finally:
        call.end()


def _of_coroutine(scope: _stint.scope, function: Function) -> Function:
    level = scope._parts()[2]

    async def scoped(*args: Any, **keywords: Any) -> Any:
        if not _stint.is_enabled(level):
            return await function(*args, **keywords)
        return await _await_in(scope, function(*args, **keywords))
    return scoped


def _of_generator(scope: _stint.scope, function: Function) -> Function:
    def scoped(*args: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        return (yield from each_in(scope, function(*args, **keywords)))
    return scoped


def _first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Hides the generator from the event loop, which would close it while its wrapper does too."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _of_async_generator(scope: _stint.scope, function: Function) -> Function:
    level = scope._parts()[2]

    async def scoped(*args: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **keywords)
        step = _first_step(generator)
        while True:
            try:
                items = [await (_await_in(scope, step) if _stint.is_enabled(level) else step)]
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield items.pop()))
            except GeneratorExit:
                await generator.aclose()
                raise
            except BaseException as error:
                step = generator.athrow(error)
    return scoped
