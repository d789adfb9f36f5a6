"""What the tests of the module share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import stint
from stint.testing import Recording

PREFIX = (Path(stint.__file__).parent / stint._stint.PACKAGE_TO_BIN).resolve().parent


def tree(recording: Recording) -> dict[str, tuple[int, int]]:
    """The calls and the sum of their durations, for each path."""
    return {"/".join(row["path"]): (row["calls"], row["sum_ns"])
            for row in recording.profile().tree}


def calls_in(*paths: Path) -> dict[str, int]:
    """Without Python's collections, which come when they will."""
    return {row["name"]: row["calls"] for row in stint.load(*paths).scopes
            if row["type"] == "UserDefined"}


def run_script(folder: Path, source: str, **variables: str) -> subprocess.CompletedProcess[str]:
    (folder / "script.py").write_text(textwrap.dedent(source))
    return subprocess.run([sys.executable, "script.py"], cwd=folder, timeout=120, text=True,
                          env={**os.environ, **variables}, capture_output=True)
