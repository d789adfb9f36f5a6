"""Calls functions in every way that Python can."""

import asyncio
import gc
import sys
import threading
import time


def leaf() -> None:
    time.sleep(0.0001)


def fails() -> None:
    leaf()
    raise ValueError


def numbers():
    for number in range(3):
        try:
            yield number
        except KeyError:
            leaf()


class Table:
    def __getitem__(self, index: int) -> None:
        leaf()


def tiny() -> None:
    pass


def rarely_called_and_tiny() -> None:
    pass


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def descend(depth: int) -> int:
    return 0 if depth == 0 else 1 + descend(depth - 1)


async def waits() -> None:
    await asyncio.sleep(0)
    leaf()


def on_thread() -> None:
    leaf()


def collects() -> None:
    gc.collect(1)


def main() -> None:
    gc.disable()
    try:
        fails()
    except ValueError:
        leaf()
    generator = numbers()
    next(generator)
    generator.throw(KeyError())
    generator.close()
    table = Table()
    for index in range(200):
        table[index]
    for _ in range(300_000):
        tiny()
    for _ in range(100):
        rarely_called_and_tiny()
    sys.setrecursionlimit(200_000)
    print(fibonacci(24), descend(100_000))
    asyncio.run(waits())
    thread = threading.Thread(target=on_thread)
    thread.start()
    thread.join()
    collects()


main()
