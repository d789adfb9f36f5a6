import gc
from collections.abc import Iterator

import pytest

from stint.testing import Recording, recording  # noqa: F401


@pytest.fixture
def scripted(recording: Recording) -> Iterator[Recording]:  # noqa: F811
    """A recording in which only the test moves the clock, or collects garbage."""
    gc.disable()
    recording.use_fake_clock()
    yield recording
    gc.enable()
