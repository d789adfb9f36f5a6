"""A pytest fixture for asserting on scopes and counters.

    from stint.testing import recording

    def test_compiles_once(recording):
        step()
        assert recording.calls("compile") == 1
"""

from collections.abc import Iterator

import pytest

from . import _stint
from ._profile import Profile, Row
from ._recording import Option, snapshot, start, stop


class Recording:
    """What has happened since the test began. Each question is answered afresh."""

    def __init__(self) -> None:
        self._has_fake_clock = False

    def restart(self, **options: Option) -> None:
        """Forgets all so far, such as a warm-up. The options are those of `stint.start`."""
        if _stint.is_recording():
            stop()
        _stint.reset_metrics()
        defaults: dict[str, Option] = {"mode": "trace", "output": ""}
        start(**(defaults | options))

    def use_fake_clock(self) -> None:
        """Restarts with a clock that stands at 0 until `advance` moves it."""
        if _stint.is_recording():
            stop()
        self._has_fake_clock = True
        _stint.set_fake_clock(0)
        self.restart()

    def advance(self, ns: int) -> None:
        if not self._has_fake_clock:
            pytest.fail("advance() needs use_fake_clock()")
        _stint.set_fake_clock(_stint.now_ns() + ns)

    def profile(self) -> Profile:
        """Fails the test if anything was lost, since no figure could then be trusted."""
        profile = snapshot()
        if profile.incomplete:
            pytest.fail(f"the recording is incomplete: {profile.data['notices']}")
        return profile

    def calls(self, name: str) -> int:
        """The number of finished calls."""
        return sum(row["calls"] for row in self.profile().scopes if row["name"] == name)

    def scope(self, name: str) -> Row:
        """The scope's row. Fails the test without a finished call, so no typo passes a limit."""
        profile = self.profile()
        rows = [row for row in profile.scopes if row["name"] == name and row["calls"]]
        if len(rows) != 1:
            pytest.fail(f"{len(rows)} rows have calls of {name!r}:\n{profile.report(tree=True)}")
        return rows[0]

    def counter(self, name: str) -> int:
        """What has been added to it."""
        return _stint.counters().get(name, 0)

    def _close(self) -> None:
        if _stint.is_recording():
            stop()
        if self._has_fake_clock:
            _stint.set_fake_clock(None)


def _record_test() -> Iterator[Recording]:
    """Gives the test empty counters and a recording of its own, and ends any that was running."""
    own = Recording()
    own.restart()
    yield own
    own._close()


recording = pytest.fixture(name="recording")(_record_test)
