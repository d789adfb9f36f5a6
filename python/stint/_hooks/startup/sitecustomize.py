"""`stint run` puts this folder on PYTHONPATH, so that every Python runs this as it starts.

That may be a Python which is too old for the hooks, so this file uses no recent syntax.
"""

import importlib
import os
import sys
from types import ModuleType  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

_HERE = os.path.dirname(__file__)


def _load(name):  # type: (str) -> ModuleType
    # `from . import _native` would import the parent package too, unless that is loaded already.
    importlib.import_module("stint._hooks._native")
    return importlib.import_module("stint._hooks." + name)


class _OwnPackageFinder:
    """Finds the command's own `stint` for a program that has no other, if it suits this Python."""

    def find_spec(self, name, path=None, target=None):  # type: (str, Any, Any) -> Any
        if name != "stint":
            return None
        from importlib.machinery import PathFinder

        package = os.path.dirname(os.path.dirname(_HERE))
        if PathFinder.find_spec("_stint", [package]) is None:
            return None
        return PathFinder.find_spec(name, [os.path.dirname(package)])


def _start():  # type: () -> None
    if tuple(sys.version_info) < (3, 11) or "t" in getattr(sys, "abiflags", ""):
        raise RuntimeError("they need Python 3.11 or later, with a GIL")
    from importlib import util

    folder = os.path.dirname(_HERE)
    spec = util.spec_from_file_location("stint._hooks", os.path.join(folder, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])

    sys.meta_path.append(_OwnPackageFinder())
    wanted = os.environ.get("STINT_HOOKS", "").split()
    if "torch" in wanted:
        # A process that never imports torch never loads Stint's library.
        importlib.import_module("stint._hooks.imports").when_imported(
            "torch", lambda torch: _load("pytorch").record_torch())
    if "python" in wanted:
        _load("interpreter").record_functions()


def _run_hidden_sitecustomize():  # type: () -> None
    """Runs the one that Python would have run, if there is one."""
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    own = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


try:
    _run_hidden_sitecustomize()
finally:
    try:
        _start()
    except Exception as _error:
        sys.stderr.write("stint: no hooks in %s: %s\n" % (sys.executable, _error))
