"""Reads recordings. The `stint` command does the work, so the figures are those of its reports."""

import contextlib
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex

from . import _stint

Path = str | os.PathLike[str]
Row = dict[str, Any]

_COMMAND = os.path.join(os.path.dirname(_stint.__file__), _stint.PACKAGE_TO_BIN, "stint")


def _as_flags(options: dict[str, object]) -> list[str]:
    flags = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None and value is not False:
                flags.append(flag if value is True else f"{flag}={value}")
    return flags


def _run(arguments: Iterable[str]) -> str:
    result = subprocess.run([_COMMAND, *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                            encoding="utf-8", errors="backslashreplace")
    if result.returncode != 0:
        raise _stint.Error(result.stderr.strip() or f"stint ended with status {result.returncode}")
    return result.stdout


@contextlib.contextmanager
def _scratch_file() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="stint-") as folder:
        yield os.path.join(folder, "recording.stint")


def _unpickle(recording: bytes) -> "Profile":
    with _scratch_file() as path:
        with open(path, "wb") as file:
            file.write(recording)
        return Profile(held=_stint.load(os.fsencode(path)))


class Profile:
    """A recording, from `load`, `stop` or `snapshot`.

    Each table is a list of dicts, which `pandas.DataFrame` takes as it is. Their keys are those of
    `stint report --format json` and `stint why --format json`.
    """

    def __init__(self, *, held: object = None, paths: Iterable[str] = (),
                 flags: Iterable[str] = ()) -> None:
        self._held = held
        self._paths = list(paths)
        self._flags = list(flags)

    def _ask(self, *arguments: str) -> str:
        if self._held is None:
            return _run([*arguments, "--", *self._paths])
        with _scratch_file() as path:
            self.save(path)
            return _run([*arguments, "--", path])

    @functools.cached_property
    def data(self) -> dict[str, Any]:
        """The whole report, with the tables that have no property here."""
        report: dict[str, Any] = json.loads(self._ask("report", "--format=json", *self._flags))
        return report

    @property
    def incomplete(self) -> bool:
        """Whether anything was lost. `data["notices"]` says what."""
        return bool(self.data["incomplete"])

    @property
    def scopes(self) -> list[Row]:
        """A row for each name, largest total first."""
        return list(self.data["scopes"])

    @property
    def tree(self) -> list[Row]:
        """A row for each call path, depth first. `path` is the tuple of its names."""
        rows = []
        path: tuple[str, ...] = ()
        for row in self.data["tree"]:
            path = (*path[:row["depth"]], row["name"])
            rows.append({"path": path, **row})
        return rows

    @property
    def steps(self) -> list[Row]:
        """A row for each scope of type ProfileStep. A summary has them only with device work."""
        return list(self.data.get("steps", ()))

    @property
    def counters(self) -> dict[str, int]:
        return {row["name"]: row["value"] for row in self.data["counters"]}

    @property
    def metrics(self) -> list[Row]:
        return list(self.data["metrics"])

    @functools.cached_property
    def findings(self) -> list[Row]:
        """What `stint why` finds, in its order."""
        return self.why()

    def why(self, name: str | None = None) -> list[Row]:
        """The findings for the scope of this name."""
        answer = self._ask("why", "--format=json", *_as_flags({"name": name}))
        return list(json.loads(answer)["findings"])

    @functools.cached_property
    def spans(self) -> list[Row]:
        """A row for each call, by begin time. A summary has none."""
        if self._held is not None:
            return _stint.spans(self._held)
        with _scratch_file() as path:
            self.save(path)
            return _stint.spans(_stint.load(os.fsencode(path)))

    def report(self, **options: object) -> str:
        """What `stint report` prints with these options, as in `report(tree=True, top=5)`."""
        return self._ask("report", *self._flags, *_as_flags(options))

    def save(self, path: Path) -> None:
        """Writes a .stint file, a Chrome trace (.json) or a report (.txt)."""
        if self._held is None:
            self._ask("export", "-o", os.path.abspath(path))
        else:
            _stint.save(self._held, os.fsencode(path))

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """One from `load` is pickled as its paths, and any other as its whole recording."""
        if self._held is None:
            return super().__reduce_ex__(protocol)
        with _scratch_file() as path:
            self.save(path)
            with open(path, "rb") as file:
                return _unpickle, (file.read(),)

    def __str__(self) -> str:
        return self.report()


def load(path: Path, /, *more: Path, **options: object) -> Profile:
    """Opens whatever `stint report` does. Several files are added together.

    The options are that command's, as in `load("run.stint", by="tenant", last="60s")`.
    """
    profile = Profile(paths=[os.path.abspath(each) for each in (path, *more)],
                      flags=_as_flags(options))
    profile.data  # A bad file or option fails here, and not at some later use.
    return profile
