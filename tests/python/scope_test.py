"""Scopes, as blocks and as decorators."""

import os
import subprocess
import sys


def test_a_block_is_a_scope() -> None:
    result = subprocess.run(
        [sys.executable, "-c", "import stint\nwith stint.scope('load'): pass"],
        env={**os.environ, "STINT_MODE": "summary"}, capture_output=True, text=True, check=True)
    assert "load" in result.stderr
