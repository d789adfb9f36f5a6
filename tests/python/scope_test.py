"""Scopes, as blocks and as decorators of plain functions."""

import copy
import functools
import gc
import inspect
import pickle
import sys
import threading
import weakref
from typing import Any
from unittest import mock

import pytest

import stint
from stint.testing import Recording
from support import tree


def test_blocks_nest_and_end_at_an_exception(scripted: Recording) -> None:
    with pytest.raises(KeyError), stint.scope("outer"):
        scripted.advance(10)
        with stint.scope("inner"):
            scripted.advance(5)
            raise KeyError
    stint.instant("after")
    assert tree(scripted) == {"outer": (1, 15), "outer/inner": (1, 5), "after": (1, 0)}


class Index:
    def __index__(self) -> int:
        return 7


class Unprintable:
    def __str__(self) -> str:
        raise ValueError


def test_arguments_keep_their_kinds(scripted: Recording) -> None:
    kept: dict[str, object] = {"name": "é", "type": True, "level": -3, "rate": 0.5, "ü": 2**64 - 1}
    with stint.scope("a", **kept, huge=-2**70, index=Index(), shape=(2, 3), none=None,
                     odd=Unprintable(), file="\udcff") as block:
        block.add_args(late=1)
    args = scripted.profile().spans[0]["args"]
    assert args == {**kept, "huge": str(-2**70), "index": 7, "shape": "(2, 3)", "none": "None",
                    "odd": "<Unprintable>", "file": "\\udcff", "late": 1}
    assert args["type"] is True


def test_any_text_is_a_name(scripted: Recording) -> None:
    for name in ("=1+1", "naïve", "x" * 100, "\udcff"):
        with stint.scope(name):
            pass
    assert set(tree(scripted)) == {"=1+1", "naïve", "x" * 100, "\\udcff"}


class Interrupting:
    def __str__(self) -> str:
        raise KeyboardInterrupt


def test_a_value_is_read_only_while_recording_and_ctrl_c_gets_through(scripted: Recording) -> None:
    with stint.scope("too fine", stint.Type.UserDefined, 2, value=Interrupting()) as block:
        block.add_args(value=Interrupting())
    with pytest.raises(KeyboardInterrupt), stint.scope("a", value=Interrupting()):
        pass
    assert tree(scripted) == {}


def test_types_have_the_names_that_reports_give_them(scripted: Recording) -> None:
    for each in stint.Type:
        with stint.scope(each.name, each):
            pass
    assert {row["name"]: row["type"] for row in scripted.profile().scopes} == {
        each.name: each.name for each in stint.Type}


@pytest.mark.parametrize("args, error", [
    ((), TypeError), ((b"a",), TypeError), ((len,), TypeError), (("a", "b"), TypeError),
    (("a", 99), ValueError), (("a", 7, 2**40), OverflowError), (("a", 7, 1, 1), TypeError)])
def test_misuse_raises_while_off_too(args: tuple[Any, ...], error: type[Exception]) -> None:
    with pytest.raises(error):
        stint.scope(*args)


def test_one_object_may_be_open_in_itself_and_on_other_threads(scripted: Recording) -> None:
    shared = stint.scope("shared")
    has_entered, may_leave = threading.Event(), threading.Event()

    def work() -> None:
        with shared:
            has_entered.set()
            may_leave.wait()

    worker = threading.Thread(target=work, name="loader")
    with shared:
        scripted.advance(1)
        with shared:
            worker.start()
            has_entered.wait()
            scripted.advance(10)
    scripted.advance(100)
    may_leave.set()
    worker.join()
    spans = [(span["wall_ns"], span["parent"], span["thread"] == "loader")
             for span in scripted.profile().spans]
    assert sorted(spans) == [(10, "shared", False), (11, None, False), (110, None, True)]


def test_a_thread_keeps_the_name_that_it_was_given(scripted: Recording) -> None:
    def work() -> None:
        stint.set_thread_name("chosen")
        stint.instant("a")

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
    assert scripted.profile().spans[0]["thread"] == "chosen"


def test_a_block_may_straddle_a_stop_and_a_start(scripted: Recording) -> None:
    with stint.scope("earlier"):
        scripted.restart()
        with stint.scope("later"):
            scripted.advance(3)
    assert tree(scripted) == {"later": (1, 3)}


def test_a_block_may_be_entered_by_hand_and_ends_when_dropped(scripted: Recording) -> None:
    enter = stint.scope("dropped").__enter__
    enter()
    scripted.advance(4)
    del enter
    scripted.advance(1)
    stint.scope("never entered").__exit__(None, None, None)
    assert tree(scripted) == {"dropped": (1, 4)}
    with pytest.raises(TypeError):
        stint.scope.__enter__(len)  # type: ignore[arg-type]


def test_nothing_is_kept_alive(scripted: Recording) -> None:
    value = Index()
    before = sys.getrefcount(value)
    with stint.scope("a", value=value) as block:
        block.add_args(value=value)
    del block
    stint.instant("b", value=value)
    assert sys.getrefcount(value) == before

    setattr(value, "cycle", stint.scope("c", value=value)(lambda: None))
    alive = weakref.ref(value)
    del value
    gc.collect()
    assert alive() is None


@stint.scope("factorial", kind="recursive")
def factorial(number: int, *, unit: int = 1) -> int:
    """Its documentation."""
    return number * factorial(number - 1) if number > 1 else unit // number


def test_each_call_of_a_decorated_function_is_a_scope(scripted: Recording) -> None:
    assert factorial(2) == 2
    with pytest.raises(ZeroDivisionError):
        factorial(0, unit=3)
    assert tree(scripted) == {"factorial": (2, 0), "factorial/factorial": (1, 0)}
    assert scripted.profile().spans[0]["args"] == {"kind": "recursive"}
    [location] = scripted.scope("factorial")["locations"]
    assert location.endswith(f"scope_test.py:{factorial.__code__.co_firstlineno}")


def test_a_decorated_function_looks_like_the_original() -> None:
    assert factorial(3) == 6
    assert (factorial.__name__, factorial.__doc__) == ("factorial", "Its documentation.")
    assert str(inspect.signature(factorial)) == "(number: int, *, unit: int = 1) -> int"
    assert pickle.loads(pickle.dumps(factorial)) is factorial
    assert copy.deepcopy(factorial) is factorial
    assert weakref.ref(factorial)() is factorial
    cached = stint.scope("cached")(functools.lru_cache(abs))
    assert (cached(-1), cached.cache_info().misses) == (1, 1)


class Model:
    @stint.scope("method")
    def method(self) -> "Model":
        return self

    @stint.scope("class")
    @classmethod
    def of_class(cls) -> type["Model"]:
        return cls

    @stint.scope("static")
    @staticmethod
    def static(value: int) -> int:
        return value


def test_methods_of_every_kind_bind(scripted: Recording) -> None:
    model = Model()
    bound = model.method
    assert model.method() is bound() is Model.method(model) is model
    assert (model.of_class(), model.static(1)) == (Model, 1)
    assert tree(scripted) == {"method": (3, 0), "class": (1, 0), "static": (1, 0)}
    with pytest.raises(TypeError):
        stint.scope("a class")(Model)


def test_a_class_still_makes_its_implicit_class_and_static_methods() -> None:
    class Base:
        @stint.scope("new")
        def __new__(cls) -> Any:
            return object.__new__(cls)

        @stint.scope("subclass")
        def __init_subclass__(cls, mark: int) -> None:
            setattr(cls, "mark", mark)

        @stint.scope("item")
        def __class_getitem__(cls, item: int) -> Any:
            return cls, item

    stint.start(mode="summary")
    derived: Any = type("Derived", (Base,), {}, mark=3)
    assert (derived.mark, derived[4], type(derived().__new__(Base))) == (3, (derived, 4), Base)
    calls = {row["name"]: row["calls"] for row in stint.stop().scopes}
    assert (calls["new"], calls["subclass"], calls["item"]) == (2, 1, 1)


def test_a_decorated_function_passes_for_a_function() -> None:
    class Owner:
        @stint.scope("method")
        def method(self, first: int = 1, *, second: int = 2) -> tuple[int, int]:
            return first, second

    owner = Owner()
    assert inspect.isfunction(Owner.method)
    assert not inspect.isfunction(stint.scope("built-in")(len))
    with mock.patch.object(Owner, "method", autospec=True) as patched:
        owner.method(7)
    patched.assert_called_once_with(owner, 7)
    Owner.method.__defaults__ = (3,)
    Owner.method.__kwdefaults__ = {"second": 4}
    assert owner.method() == (3, 4)
