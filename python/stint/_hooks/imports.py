"""Runs a hook when a module is imported, without importing it."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import complain

Hook = Callable[[Any], None]

_waiting: dict[str, Hook] = {}


def when_imported(name: str, hook: Hook) -> None:
    """Calls the hook with the module, at once if that is loaded. Its failure is only a message."""
    if sys.modules.get(name) is not None:
        return _run(hook, sys.modules[name])
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _waiting[name] = hook


def _run(hook: Hook, module: ModuleType) -> None:
    try:
        hook(module)
    except Exception as error:
        complain(f"cannot follow all of this {module.__name__}: {error!r}")


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._own: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._own
        self._own.exec_module(module)
        if hook := _waiting.pop(self._spec.name, None):
            _run(hook, module)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        hook = _waiting.pop(name, None)  # So that the search below passes this finder by.
        if hook is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            _waiting[name] = hook
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


_finder = _Finder()
