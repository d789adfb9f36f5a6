"""Starting, stopping and reading recordings; counters and metrics; the fixture."""

import json
import time
import pickle
from pathlib import Path
from typing import Any

import pytest

import stint
from stint.testing import Recording
from support import calls_in


def train(scripted: Recording) -> None:
    for step in range(200):
        is_slow = step % 50 == 7
        with stint.scope("step", stint.Type.ProfileStep, shard=int(is_slow)):
            with stint.scope("load"):
                scripted.advance(9_000_000 if is_slow else 1_000_000)


def test_start_takes_the_options_of_the_variables(tmp_path: Path) -> None:
    stint.start(mode="summary", output=tmp_path / "run.stint", level=2, thread_states=False,
                by=None)
    assert stint.is_recording() and stint.is_enabled(2) and not stint.is_enabled(3)
    stint.instant("a", stint.Type.UserDefined, 2)
    profile = stint.stop()
    assert not stint.is_recording()
    assert (profile.data["recording"]["mode"], profile.spans) == ("summary", [])
    assert calls_in(tmp_path / "run.stint") == {"a": 1}
    assert stint.load(tmp_path / "run.stint").spans == []


@pytest.mark.parametrize("options, error, words", [
    ({"mod": "ring"}, ValueError, "no option called mod"),
    ({"mode": "fast"}, ValueError, "off, trace, ring"),
    ({"output": "/no such folder/run.stint"}, stint.Error, "no such folder")])
def test_a_bad_start_says_why(options: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        stint.start(**options)
    assert not stint.is_recording()


def test_calls_out_of_turn_raise(recording: Recording, tmp_path: Path) -> None:
    with pytest.raises(stint.Error, match="already running"):
        stint.start()
    stint.stop()
    for call in (stint.stop, stint.snapshot, lambda: stint.dump(tmp_path / "a.stint")):
        with pytest.raises(stint.Error):
            call()


def test_a_trigger_saves_what_led_up_to_a_slow_scope(scripted: Recording, tmp_path: Path) -> None:
    scripted.restart(mode="ring", dump_output=tmp_path / "slow.stint")
    stint.set_trigger("cleared", 0.001)
    stint.clear_trigger("cleared")
    stint.set_trigger("step", 0.02)
    for name, ns in (("cleared", 10**9), ("step", 19_000_000), ("step", 21_000_000)):
        with stint.scope(name):
            scripted.advance(ns)
    deadline = time.monotonic() + 60
    while not list(tmp_path.glob("*.stint")) and time.monotonic() < deadline:
        time.sleep(0.01)
    [dump] = tmp_path.glob("*.stint")
    assert calls_in(dump) == {"cleared": 1, "step": 2}
    with pytest.raises(stint.Error, match="negative"):
        stint.set_trigger("step", -1)


def test_tables_go_straight_into_pandas(scripted: Recording, tmp_path: Path) -> None:
    pandas = pytest.importorskip("pandas")
    train(scripted)
    stint.dump(tmp_path / "run.stint")
    for profile in (stint.load(tmp_path / "run.stint"), stint.stop()):
        scopes = pandas.DataFrame(profile.scopes).set_index("name")
        assert scopes.loc["load", "total_ns"] == 232_000_000
        assert pandas.DataFrame(profile.spans).groupby("name").wall_ns.max()["step"] == 9_000_000
        steps = pandas.DataFrame(profile.steps).set_index("step")
        assert (len(steps), steps.ns.idxmax(), steps.ns.max()) == (200, 8, 9_000_000)
        findings = pandas.DataFrame(profile.findings)
        assert (findings["where"][0], findings["ns"][0]) == ("load", 32_000_000)


def test_steps_have_their_parts_and_no_gpu_figures_without_a_device(scripted: Recording) -> None:
    parts = (stint.Type.Dataloader, stint.Type.Forward, stint.Type.Backward,
             stint.Type.Optimization)
    for step in (5, 6):
        with stint.scope("step", stint.Type.ProfileStep, step=step):
            for ns, part in enumerate(parts, 1):
                with stint.scope("part", part):
                    scripted.advance(ns * 1000)
    profile = stint.stop()
    figures = {"ns": 10_000, "loader_ns": 1000, "forward_ns": 2000, "backward_ns": 3000,
               "optimizer_ns": 4000}
    assert profile.steps == [{"step": 5, "start_ns": 0, **figures},
                             {"step": 6, "start_ns": 10_000, **figures}]
    assert "Step   Start    Time  Loader  Forward  Backward  Optimiser\n" in profile.report(
        view="steps")


def test_a_profile_can_be_pickled(scripted: Recording, tmp_path: Path) -> None:
    train(scripted)
    stint.dump(tmp_path / "run.stint")
    for profile in (stint.load(tmp_path / "run.stint"), stint.stop()):
        copy = pickle.loads(pickle.dumps(profile))
        assert (copy.scopes, copy.spans) == (profile.scopes, profile.spans)


def test_load_takes_the_commands_options_and_inputs(scripted: Recording, tmp_path: Path) -> None:
    train(scripted)
    stint.stop().save(tmp_path / "-run.stint")
    split = stint.load(tmp_path / "-run.stint", by="shard", name=["load", "other"])
    assert [(row["by"], row["calls"]) for row in split.scopes] == [
        ({"shard": "0"}, 196), ({"shard": "1"}, 4)]
    assert "  load" in stint.load(tmp_path / "-run.stint").report(tree=True)

    (tmp_path / "other.json").write_text(json.dumps(
        [{"name": "=foreign", "ph": "X", "ts": 0, "dur": 2, "pid": 1, "tid": 1}]))
    assert [(span["name"], span["wall_ns"])
            for span in stint.load(tmp_path / "other.json").spans] == [("=foreign", 2000)]


def test_load_says_what_is_wrong(tmp_path: Path) -> None:
    (tmp_path / "bad.stint").write_text("no recording")
    for name in ("bad.stint", "missing.stint"):
        with pytest.raises(stint.Error, match=name):
            stint.load(tmp_path / name)


def test_counters_and_metrics_are_in_the_process_and_its_profile(scripted: Recording) -> None:
    stint.count("hits")
    stint.count("hits", -5)
    stint.sample("size", 1536, stint.Unit.Bytes)
    with pytest.raises(KeyError), stint.timed("compile"):
        scripted.advance(700)
        raise KeyError
    assert stint.counters() == scripted.profile().counters == {"hits": -4}
    assert (scripted.counter("hits"), scripted.counter("misses")) == (-4, 0)
    assert stint.metrics()["compile"]["sum"] == 700
    assert {row["name"]: row["unit"] for row in scripted.profile().metrics} == {
        "size": "bytes", "compile": "ns"}
    assert "1.50KB" in stint.metric_report()
    with pytest.raises(OverflowError):
        stint.count("hits", 2**63)
    scripted.restart()
    assert stint.counters() == {} and stint.metrics() == {}


def test_the_fixture_fails_where_it_cannot_tell(recording: Recording) -> None:
    with pytest.raises(pytest.fail.Exception, match="misspelt"):
        recording.scope("misspelt")
    with pytest.raises(pytest.fail.Exception, match="use_fake_clock"):
        recording.advance(1)
    recording.restart(memory_mb=1)
    for _ in range(100_000):
        stint.instant("too many")
    with pytest.raises(pytest.fail.Exception, match="incomplete"):
        recording.calls("too many")
