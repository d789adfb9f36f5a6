"""Unmodified PyTorch scripts. scripts/matrix runs this with other versions too."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

import pytest
from hooked import COMMAND, PROGRAMS, PYTHON, ask, calls_by_path, has_torch, record, run, scopes_in

pytestmark = pytest.mark.skipif(not has_torch(), reason=f"{PYTHON} has no torch")


class Scenarios:
    def __init__(self, folder: Path, output: str) -> None:
        self.folder = folder
        self.answers = json.loads(output)

    def file(self, name: str) -> Path:
        return self.folder / f"run.{self.answers[name]['pid']}.stint"

    def calls(self, name: str, scope: str) -> int:
        return int(scopes_in(self.file(name)).get(scope, {"calls": 0})["calls"])

    def results(self) -> dict[str, Any]:
        return {name: answer["result"] for name, answer in self.answers.items()}


@pytest.fixture(scope="module")
def hooked(tmp_path_factory: pytest.TempPathFactory) -> Scenarios:
    folder = tmp_path_factory.mktemp("hooked")
    result = record(folder, "--torch --python", PROGRAMS / "scenarios.py")
    assert "cannot follow" not in result.stderr
    return Scenarios(folder, result.stdout)


@pytest.fixture(scope="module")
def planted(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("planted")
    record(folder, "--torch", PROGRAMS / "planted.py")
    return folder / "run.stint"


def test_results_are_the_same_without_stint_and_after_one_call(hooked: Scenarios,
                                                               tmp_path: Path) -> None:
    can_import_stint = PYTHON == sys.executable
    output = run(tmp_path, PYTHON, PROGRAMS / "scenarios.py",
                 *(["--call"] if can_import_stint else []), STINT_OUTPUT="run.%p.stint").stdout
    plain, *called = [Scenarios(tmp_path, line) for line in output.splitlines()]
    assert hooked.results() == plain.results()
    assert plain.results()["changed_model"] is True
    assert len(called) == int(can_import_stint)
    for each in called:
        assert each.results() == plain.results()
        calls = calls_by_path(each.file("epochs"))
        assert calls["ProfilerStep/Net/Net.head/aten::linear"] == 12
        assert calls["ProfilerStep/autograd::engine::evaluate_function: SumBackward0"] == 12


@pytest.mark.parametrize("name, steps", [
    ("epochs", 12), ("accumulation", 2), ("own_steps", 4), ("step_function", 20),
    ("loss_function", 20), ("no_modules", 5), ("inference", 0), ("two_models", 8),
    ("one_batch", 5), ("unknown_length", 6)])
def test_steps_follow_the_optimiser(hooked: Scenarios, name: str, steps: int) -> None:
    assert hooked.calls(name, "ProfilerStep") == steps
    assert max(path.count("ProfilerStep") for path in calls_by_path(hooked.file(name))) <= 2


def test_an_evaluation_is_in_no_step(hooked: Scenarios) -> None:
    calls = calls_by_path(hooked.file("epochs"))
    assert calls["epochs/ProfilerStep/Net"] == 12
    assert sum(count for path, count in calls.items()
               if path.endswith("/Net") and "ProfilerStep" not in path) == 12


def test_modules_go_by_their_paths_as_the_model_changes(hooked: Scenarios) -> None:
    scopes = scopes_in(hooked.file("changed_model"))
    assert {name: row["calls"] for name, row in scopes.items() if row["type"] == "Forward"} == {
        "Block": 1, "Block.linear": 1, "Net": 2, "Net.head": 2, "Identity": 1,
        "Net.blocks.0": 2, "Net.blocks.0.linear": 2, "Net.blocks.1": 2, "Net.blocks.1.linear": 2,
        "Net.blocks.2": 1, "Net.blocks.2.linear": 1}


def test_two_models_of_one_class_have_rows_of_their_own(hooked: Scenarios) -> None:
    assert hooked.calls("two_models", "Net.head") == 16
    assert hooked.calls("two_models", "Net#2.head") == 8


def test_compiling_and_compiled_regions_are_scopes_in_pytorch_2(hooked: Scenarios) -> None:
    if hooked.results()["compiled"] is None:
        assert hooked.calls("copies", "torch.compile") == 0
        return
    scopes = scopes_in(hooked.file("compiled"))
    assert scopes["torch.compile"]["type"] == "Compile"
    assert scopes["torch.compile"]["calls"] >= 3
    assert scopes["compiled region (Net.forward)"]["calls"] == 4
    assert sum(row["calls"] for name, row in scopes.items() if name.startswith("compiled r")) == 6
    assert scopes["ProfilerStep"]["calls"] == 4


def test_workers_have_their_own_names(planted: Path) -> None:
    workers = [file for file in planted.parent.glob("run.*.stint")
               if "DataLoader.fetch" in scopes_in(file)]
    names = {thread["name"] for file in workers for thread in ask("report", file)["threads"]}
    assert {"DataLoader worker 0", "DataLoader worker 1"} <= names
    assert [calls_by_path(file)["DataLoader.fetch"] for file in workers] == [30, 30]
    assert scopes_in(*workers)["Images.__getitem__"]["calls"] == 240
    assert "ProfilerStep" not in scopes_in(*workers)


@pytest.mark.skipif(PYTHON != sys.executable, reason=f"{PYTHON} cannot import this stint")
def test_one_call_follows_a_worker_that_is_not_forked(tmp_path: Path) -> None:
    (tmp_path / "train.py").write_text(textwrap.dedent("""
        import torch.utils.data

        if __name__ == "__main__":
            import stint
            stint.record_torch()
            stint.start(output="run.stint")
            list(torch.utils.data.DataLoader(range(12), 4, num_workers=1,
                                             multiprocessing_context="forkserver"))
            stint.stop()
        """))
    run(tmp_path, PYTHON, "train.py")
    [worker] = tmp_path.glob("run.*.stint")
    assert calls_by_path(worker)["DataLoader.fetch"] == 3


def test_why_names_the_three_planted_causes(planted: Path) -> None:
    # The costliest cause in each place, but for the core that a busy machine withholds.
    findings = {finding["where"]: finding for finding in reversed(ask("why", planted)["findings"])
                if finding["subject"] == "training loop" and finding["cause"] != "no_cpu"}
    assert findings["gc generation 2"]["cause"] == "gc"
    assert findings["checkpoint (torch.save)"]["ns"] >= 500_000_000
    assert findings["augment"]["location"] == "planted.py:17"
    assert findings["augment"]["detail"] == "in DataLoader worker 1, while the loop waited"
    assert scopes_in(planted)["ProfilerStep"]["calls"] == 60


def test_the_page_follows_the_loader_into_its_workers(planted: Path) -> None:
    page = run(Path(), COMMAND, "report", "--format=html", planted).stdout
    assert "in DataLoader worker 1, while the loop waited" in page
