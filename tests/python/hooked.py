"""Runs programs under `stint run`, with this Python or the one that STINT_TEST_PYTHON names."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import stint

PYTHON = os.environ.get("STINT_TEST_PYTHON", sys.executable)
PROGRAMS = Path(__file__).parent / "programs"
COMMAND = (Path(stint.__file__).parent / stint._stint.PACKAGE_TO_BIN).resolve() / "stint"


def run(folder: Path, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([str(word) for word in command], cwd=folder, text=True, timeout=900,
                            env={**os.environ, **variables}, capture_output=True)
    assert result.returncode == 0, result.stderr[:3000]
    return result


def record(folder: Path, options: str, *arguments: object,
           **variables: str) -> subprocess.CompletedProcess[str]:
    """Writes run.stint. The program has no PYTHONPATH of its own."""
    return run(folder, COMMAND, "run", *options.split(), "-o", "run.stint", "--", PYTHON,
               *arguments, **{"PYTHONPATH": "", **variables})


def ask(command: str, *arguments: Path | str) -> Any:
    return json.loads(run(Path(), COMMAND, command, "--format=json", *arguments).stdout)


def scopes_in(*files: Path) -> dict[str, Any]:
    return {row["name"]: row for row in ask("report", *files)["scopes"]}


def calls_by_path(file: Path) -> dict[str, int]:
    """Such as {"main/load": 3}."""
    calls: dict[str, int] = {}
    path: list[str] = []
    for row in ask("report", "--tree", file)["tree"]:
        path[row["depth"]:] = [row["name"]]
        calls["/".join(path)] = row["calls"]
    return calls


def has_torch() -> bool:
    probe = "import importlib.util as u; exit(u.find_spec('torch') is None)"
    return subprocess.run([PYTHON, "-c", probe]).returncode == 0
