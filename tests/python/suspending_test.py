"""Scopes in generators and coroutines, and requests."""

import asyncio
import contextlib
import inspect
import threading
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Generator, Iterator
from typing import Any

import pytest

import stint
from stint.testing import Recording
from support import tree


def spend(scripted: Recording, name: str, ns: int) -> None:
    with stint.scope(name):
        scripted.advance(ns)


def run_together(*coroutines: Coroutine[Any, Any, None]) -> None:
    async def main() -> None:
        await asyncio.gather(*coroutines)
    asyncio.run(main())


def test_a_block_that_yields_is_not_the_parent_of_its_consumer(scripted: Recording) -> None:
    def batches() -> Iterator[None]:
        with stint.scope("load"):
            spend(scripted, "read", 1)
        with stint.scope("epoch"):
            try:
                with contextlib.nullcontext():
                    yield
            finally:
                scripted.advance(100)

    for _ in batches():
        spend(scripted, "train", 10)
    assert tree(scripted) == {"load": (1, 1), "load/read": (1, 1), "epoch": (1, 110),
                              "train": (1, 10)}


def test_a_context_manager_of_the_users_is_like_the_block_it_serves(scripted: Recording) -> None:
    @contextlib.contextmanager
    def phase(name: str) -> Iterator[None]:
        with stint.scope(name):
            yield

    def batches() -> Iterator[None]:
        with phase("epoch"):
            yield

    for _ in batches():
        with phase("step"):
            spend(scripted, "forward", 2)
    assert tree(scripted) == {"epoch": (1, 2), "step": (1, 2), "step/forward": (1, 2)}


def test_each_resumption_of_a_decorated_generator_is_a_call(scripted: Recording) -> None:
    @stint.scope("next")
    def batches() -> Iterator[int]:
        for batch in range(2):
            spend(scripted, "read", 3)
            yield batch

    assert inspect.isgeneratorfunction(batches)
    for _ in batches():
        spend(scripted, "train", 10)
    assert tree(scripted) == {"next": (3, 6), "next/read": (2, 6), "train": (2, 20)}


class Item:
    pass


def test_a_decorated_generator_keeps_the_whole_protocol(scripted: Recording) -> None:
    seen: list[object] = []

    @stint.scope("echo")
    def echo() -> Generator[object, object, str]:
        try:
            seen.append((yield Item()))
            yield None
        except KeyError:
            return "caught"
        finally:
            seen.append("closed")
        return "done"

    generator = echo()
    first = weakref.ref(next(generator))
    assert first() is None
    generator.send("sent")
    with pytest.raises(StopIteration, match="caught"):
        generator.throw(KeyError())
    generator = echo()
    next(generator)
    generator.close()
    assert seen == ["sent", "closed", "closed"]


def test_tasks_that_take_turns_keep_their_own_scopes(scripted: Recording) -> None:
    async def task(name: str, ns: int) -> None:
        with stint.scope(name) as block:
            await asyncio.sleep(0)
            with stint.scope(f"{name} waits"):
                await asyncio.sleep(0)
                spend(scripted, "work", ns)
            block.add_args(ns=ns)
        stint.instant("done")

    run_together(task("a", 1), task("b", 10))
    assert tree(scripted) == {"a": (1, 1), "a/a waits": (1, 1), "a/a waits/work": (1, 1),
                              "b": (1, 11), "b/b waits": (1, 11), "b/b waits/work": (1, 10),
                              "done": (2, 0)}
    assert [span["args"]["ns"] for span in scripted.profile().spans if span["name"] == "b"] == [10]


def test_a_block_without_an_await_is_an_ordinary_scope(scripted: Recording) -> None:
    async def task() -> None:
        await asyncio.sleep(0)
        spend(scripted, "called", 1)
        with stint.scope("written here"):
            pass
        await asyncio.sleep(0)

    run_together(task())
    assert [row["type"] for row in scripted.profile().scopes] == ["UserDefined"] * 2


def test_a_block_with_a_type_keeps_it_across_an_await(scripted: Recording) -> None:
    shared = stint.scope("load", stint.Type.Dataloader)

    async def task(ns: int) -> None:
        scripted.advance(ns)
        with shared:
            await asyncio.sleep(0)
            scripted.advance(100)

    run_together(task(0), task(1))
    assert sorted(span["wall_ns"] for span in scripted.profile().spans) == [101, 200]
    assert tree(scripted) == {"load": (2, 301)}
    assert scripted.scope("load")["type"] == "Dataloader"


def test_wrapped_blocks_follow_their_task(scripted: Recording) -> None:
    @contextlib.asynccontextmanager
    async def phase() -> AsyncIterator[None]:
        with stint.scope("phase"):
            yield

    async def managed() -> None:
        async with phase():
            await asyncio.sleep(0)
            spend(scripted, "work", 1)

    async def stacked() -> None:
        with contextlib.ExitStack() as stack:
            stack.enter_context(stint.scope("stack"))
            await asyncio.sleep(0)
            await asyncio.to_thread(spend, scripted, "work", 10)

    run_together(managed(), stacked())
    assert tree(scripted) == {"phase": (1, 1), "phase/work": (1, 1), "stack": (1, 11),
                              "stack/work": (1, 10)}


def test_a_decorated_coroutine_counts_its_suspensions_as_queueing(scripted: Recording) -> None:
    @stint.scope("handle", tenant="t7")
    async def handle() -> None:
        scripted.advance(1)
        with stint.scope("query"):
            await asyncio.sleep(0)
            spend(scripted, "parse", 10)

    async def other() -> None:
        spend(scripted, "other", 100)

    assert inspect.iscoroutinefunction(handle)
    run_together(handle(), other())
    assert tree(scripted) == {"handle": (1, 111), "handle/(queued)": (1, 100), "other": (1, 100),
                              "handle/query": (1, 110), "handle/query/parse": (1, 10)}
    assert scripted.scope("handle")["self_ns"] == 1


def test_a_cancelled_or_abandoned_coroutine_ends_its_scopes(scripted: Recording) -> None:
    @stint.scope("waits")
    async def waits() -> None:
        with stint.scope("block"):
            while True:
                await asyncio.sleep(0)

    async def cancel() -> None:
        task = asyncio.create_task(waits())
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    run_together(cancel())
    abandoned = waits()
    worker = threading.Thread(target=abandoned.send, args=(None,))
    worker.start()
    worker.join()
    abandoned.close()
    assert (scripted.calls("waits"), scripted.calls("block")) == (2, 2)


def test_each_item_of_a_decorated_async_generator_is_a_call(scripted: Recording) -> None:
    seen: list[object] = []

    @stint.scope("token")
    async def tokens() -> AsyncGenerator[int, object]:
        for token in range(2):
            await asyncio.sleep(0)
            spend(scripted, "decode", 3)
            try:
                seen.append((yield token))
            except KeyError:
                seen.append("thrown")

    async def consume() -> None:
        generator = tokens()
        assert await generator.asend(None) == 0
        spend(scripted, "send", 10)
        assert await generator.athrow(KeyError()) == 1
        with pytest.raises(StopAsyncIteration):
            await generator.asend("sent")

    assert inspect.isasyncgenfunction(tokens)
    run_together(consume())
    assert seen == ["thrown", "sent"]
    assert tree(scripted) == {"token": (3, 6), "token/(queued)": (3, 0), "token/decode": (2, 6),
                              "send": (1, 10)}


def test_the_loop_closes_an_unfinished_async_generator_once(scripted: Recording) -> None:
    events: list[object] = []

    @stint.scope("token")
    async def tokens() -> AsyncIterator[None]:
        try:
            with stint.scope("stream"):
                yield
        finally:
            await asyncio.sleep(0)
            events.append("closed")

    generator = tokens()

    async def consume() -> None:
        asyncio.get_running_loop().set_exception_handler(lambda _, error: events.append(error))
        await anext(generator)
        spend(scripted, "send", 10)

    run_together(consume())
    assert events == ["closed"]
    assert tree(scripted) == {"token": (1, 0), "token/(queued)": (1, 0), "token/stream": (1, 10),
                              "send": (1, 10)}


def test_decorated_coroutines_and_requests_work_while_off() -> None:
    @stint.scope("items")
    async def items() -> AsyncIterator[int]:
        yield 1

    @stint.scope("total")
    async def total() -> int:
        with stint.request("request") as request:
            request.add_args(a=1)
            return sum([item async for item in items()])

    assert asyncio.run(stint.working_on(stint.request("outer")).run(total())) == 1


def test_a_request_crosses_threads(scripted: Recording) -> None:
    request = stint.request("search", tenant="t7")
    scripted.advance(40)

    def work() -> None:
        with stint.working_on(request):
            spend(scripted, "look up", 5)
        request.add_args(hits=3)
        request.end()
        spend(scripted, "idle", 1)

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
    request.end()
    assert tree(scripted) == {"search": (1, 45), "search/(queued)": (1, 40),
                              "search/look up": (1, 5), "idle": (1, 1)}
    args = scripted.profile().spans[0]["args"]
    assert (args["tenant"], args["hits"]) == ("t7", 3)


def test_a_batch_counts_once_and_a_dropped_request_ends(scripted: Recording) -> None:
    requests = [stint.request("infer") for _ in range(3)]
    with stint.working_on(*requests):
        spend(scripted, "forward", 5)
    del requests
    with stint.request("block"):
        spend(scripted, "inside", 1)
    assert tree(scripted) == {
        "infer": (3, 15), "infer/(queued)": (3, 0), "infer/forward": (1, 5),
        "block": (1, 1), "block/(queued)": (1, 0), "block/inside": (1, 1)}


def test_why_calls_only_a_seen_suspension_queueing(scripted: Recording) -> None:
    async def block(ns: int) -> None:
        with stint.scope("block"):
            await asyncio.sleep(0)
            scripted.advance(ns)

    async def main() -> None:
        for call in range(200):
            ns = 50_000_000 if call % 50 == 7 else 1_000_000
            await block(ns)
            request = stint.request("queued")
            scripted.advance(ns)
            await stint.working_on(request).run(asyncio.sleep(0))
            request.end()

    run_together(main())
    profile = scripted.profile()
    assert profile.why("queued")[0]["cause"] == "queued"
    assert "queued" not in [finding["cause"] for finding in profile.why("block")]
