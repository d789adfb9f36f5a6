"""Starts and stops the process's one recording."""

import os

from . import _stint
from ._profile import Path, Profile

Option = Path | int | bool | None


def start(**options: Option) -> None:
    """Starts recording. Each option is a STINT_ variable's name in lower case, without the prefix.

    Raises ValueError for a bad option, and Error if the output cannot be made or an earlier
    `start` is still recording.
    """
    _stint.start(*((name, os.fsencode(value if isinstance(value, os.PathLike) else str(value)))
                   for name, value in options.items() if value is not None))


def stop() -> Profile:
    """Ends the recording, however it began, and completes its output."""
    return Profile(held=_stint.stop())


def snapshot() -> Profile:
    """What has been recorded so far. The recording goes on."""
    return Profile(held=_stint.snapshot())


def dump(path: Path) -> None:
    """Writes what has been recorded so far to a .stint, .json or .txt file."""
    _stint.dump(os.fsencode(path))


def set_trigger(name: str, seconds: float) -> None:
    """Saves the latest events whenever a scope of this name takes longer than that."""
    _stint.set_trigger(name, round(seconds * 1e9))


def clear_trigger(name: str) -> None:
    _stint.set_trigger(name, None)
