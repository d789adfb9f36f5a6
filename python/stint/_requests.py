"""Requests, which follow one piece of work through queues, threads and tasks."""

import contextvars
from collections.abc import Awaitable
from typing import TypeVar

from . import _stint
from ._resumptions import each_in
from ._suspension import Suspension

Result = TypeVar("Result")


def _restore(token: contextvars.Token[bytes]) -> None:
    try:
        _stint.context_ids.reset(token)
    except ValueError:
        pass  # A coroutine that was abandoned is closed in some other context.


class _Stretches:
    """Each `with` of this is a stretch of work on the requests, on the calling thread."""

    def __init__(self, ids: bytes) -> None:
        self._ids = ids

    def __enter__(self) -> None:
        self._open = _stint.begin_stretch(self._ids)

    def __exit__(self, *exception: object) -> None:
        _stint.end_stretch(self._open)


class request:
    """Lasts from now until `end()`, or until it is no longer referred to.

    As a `with` block, it is worked on there and ends there.
    """

    def __init__(self, name: str, level: int = 1, /, **args: object) -> None:
        self._handle, self._ids = _stint.begin_request(name, level, **args)

    def add_args(self, /, **args: object) -> None:
        """Adds what is only known by now, on any thread."""
        _stint.add_request_args(self._handle, **args)

    def end(self) -> None:
        """Later calls do nothing."""
        _stint.end_request(self._handle)

    def __enter__(self) -> "request":
        self._work = working_on(self)
        self._work.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._work.__exit__()
        self.end()


class working_on:
    """The scopes in this block belong to the requests. So do those of the tasks that it starts."""

    def __init__(self, *requests: request) -> None:
        self._handles = [each._handle for each in requests]
        self._ids = b"".join([each._ids for each in requests])
        self._open: list[tuple[contextvars.Token[bytes] | None, object]] = []

    def __enter__(self) -> None:
        token = stretch = None
        if self._ids:
            suspension = _stint.suspension()
            if suspension == Suspension.NONE:
                stretch = _stint.begin_stretch(self._ids)
            else:
                for handle in self._handles:
                    _stint.note_unseen_work(handle)
            # A generator shares its context with whoever takes its items.
            if suspension != Suspension.YIELDS:
                token = _stint.context_ids.set(self._ids)
        self._open.append((token, stretch))

    def __exit__(self, *exception: object) -> None:
        token, stretch = self._open.pop()
        if stretch is not None:
            _stint.end_stretch(stretch)
        if token is not None:
            _restore(token)

    async def run(self, awaitable: Awaitable[Result]) -> Result:
        """Awaits it. Unlike a block, this sees every suspension, and counts those as queueing."""
        if not self._ids:
            return await awaitable
        token = _stint.context_ids.set(self._ids)
        try:
            return await each_in(_Stretches(self._ids), awaitable.__await__())
        finally:
            _restore(token)


def request_like(scope: _stint.scope) -> request:
    """Begins a request with the scope's name, level and arguments."""
    name, _, level, keys, values = scope._parts()
    return request(name, level, **dict(zip(keys, values)))


def enter_as_request(scope: _stint.scope) -> request:
    return request_like(scope).__enter__()
