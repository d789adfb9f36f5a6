"""`stint run --python`, collections and the GIL."""

import sys
from pathlib import Path

import pytest
from hooked import COMMAND, PROGRAMS, PYTHON, ask, calls_by_path, record, run, scopes_in


@pytest.fixture(scope="module")
def functions(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("functions")
    assert record(folder, "--python", PROGRAMS / "functions.py").stdout == "46368 100000\n"
    return folder / "run.stint"


def test_functions_nest_through_exceptions_generators_and_threads(functions: Path) -> None:
    calls = calls_by_path(functions)
    assert calls["<module>/main/fails/leaf"] == 1
    assert calls["<module>/main/leaf"] == 1
    assert calls["<module>/main/numbers/leaf"] == 1
    assert calls["<module>/main/Table.__getitem__/leaf"] == 200
    assert calls["Thread.run/on_thread/leaf"] == 1
    assert [count for path, count in calls.items() if path.endswith("/waits/leaf")] == [1]
    assert ask("report", functions)["unfinished"] == []


def test_a_function_has_its_file_and_line(functions: Path) -> None:
    scopes = scopes_in(functions)
    assert scopes["leaf"]["locations"] == [f"{PROGRAMS}/functions.py:10"]
    assert scopes["leaf"]["type"] == "PythonUserDefined"
    assert scopes["Thread.join"]["type"] == "PythonOp"


def test_an_import_is_one_scope(functions: Path) -> None:
    inside = [path for path in calls_by_path(functions) if "/import/" in path]
    assert scopes_in(functions)["import"]["calls"] >= 1
    assert all("/import/gc generation" in path for path in inside)


def test_tiny_hot_functions_drop_out_and_the_report_says_so(functions: Path) -> None:
    scopes = scopes_in(functions)
    assert 1000 <= scopes["tiny"]["calls"] < 300_000
    assert 1000 <= scopes["fibonacci"]["calls"] < 150_049
    assert scopes["rarely_called_and_tiny"]["calls"] == 100
    report = run(Path(), COMMAND, "report", functions).stdout
    assert "for being tiny and hot" in report
    assert "dropped function tiny" in report
    assert "dropped function rarely" not in report


def test_a_collection_is_a_scope(functions: Path) -> None:
    assert calls_by_path(functions)["<module>/main/collects/gc generation 1"] == 1


def test_why_names_collections_and_the_gil(tmp_path: Path) -> None:
    record(tmp_path, "--python", PROGRAMS / "pauses.py")
    findings = ask("why", tmp_path / "run.stint", "--name", "request")["findings"]
    found = {(finding["cause"], finding["where"]) for finding in findings}
    assert {("gc", "gc generation 2"), ("gil", "request")} <= found


def test_the_programs_own_sitecustomize_still_runs_and_its_path_is_the_same(tmp_path: Path) -> None:
    (tmp_path / "sitecustomize.py").write_text("MARK = 7\n")
    code = "import sitecustomize, sys; print(sitecustomize.MARK, sys.path, 'stint' in sys.modules)"
    plain = run(tmp_path, PYTHON, "-c", code, PYTHONPATH=str(tmp_path)).stdout
    assert plain.startswith("7 ")
    hooked = record(tmp_path, "--python --torch", "-c", code, PYTHONPATH=str(tmp_path)).stdout
    assert hooked == plain


def test_a_python_without_torch_loads_nothing_under_torch(tmp_path: Path) -> None:
    result = record(tmp_path, "--torch", "-c", "print(open('/proc/self/maps').read())")
    assert "libstint_preload.so" in result.stdout
    assert "libstint.so" not in result.stdout


def test_a_torch_that_cannot_be_followed_gets_a_message_and_runs(tmp_path: Path) -> None:
    (tmp_path / "torch.py").write_text("def is_grad_enabled(): return True\n")
    result = record(tmp_path, "--torch", "-c", "import torch; print(type(torch.__loader__))")
    assert "SourceFileLoader" in result.stdout
    assert "no PyTorch operators" in result.stderr


def test_the_program_can_import_the_commands_own_package(tmp_path: Path) -> None:
    code = ("import importlib.util\n"
            "if importlib.util.find_spec('stint'):\n"
            "    import stint\n"
            "    with stint.scope('mine'): pass\n")
    record(tmp_path, "--python", "-c", code)
    assert "mine" in scopes_in(tmp_path / "run.stint") or PYTHON != sys.executable


def test_a_fork_warns_only_of_the_programs_own_threads(tmp_path: Path) -> None:
    code = ("import os, sys, threading\n"
            "def fork(): os.waitpid(os.fork() or os._exit(0), 0)\n"
            "fork()\n"
            "print('with a thread', file=sys.stderr, flush=True)\n"
            "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
            "fork()\n")

    def warnings_in(errors: str) -> list[int]:
        return [part.count("is multi-threaded") for part in errors.split("with a thread")]

    plain = warnings_in(run(tmp_path, PYTHON, "-Walways", "-c", code).stderr)
    assert warnings_in(record(tmp_path, "--python", "-Walways", "-c", code).stderr) == plain


def record_with_helper(folder: Path, rest: str) -> str:
    """The helper does `rest` once the program has ended. Returns what the command printed."""
    helper = f"import sys, time; print(flush=True); sys.stdin.read(); {rest}"
    code = ("import os, subprocess as s, sys\n"
            f"helper = s.Popen([sys.executable, '-c', {helper!r}], stdin=s.PIPE, stdout=s.PIPE,\n"
            "                 stderr=s.DEVNULL)\n"
            "helper.stdout.readline()\n"
            "os.dup(helper.stdin.fileno())\n"
            "print(helper.pid)\n")
    result = record(folder, "--python", "-c", code)
    assert sorted(path.name for path in folder.iterdir()) == [
        f"run.{result.stdout.strip()}.stint", "run.stint"]
    assert not ask("report", folder / "run.stint")["incomplete"]
    return result.stderr


def test_a_helper_that_ends_just_after_the_program_is_recorded_whole(tmp_path: Path) -> None:
    assert "Incomplete" not in record_with_helper(tmp_path, "time.sleep(0.2)")


def test_a_helper_that_stays_does_not_cost_the_programs_recording(tmp_path: Path) -> None:
    until_written = "import os\nfor _ in range(600): os.path.exists('run.stint') or time.sleep(.1)"
    assert "outlives the program" in record_with_helper(tmp_path, until_written)


def test_an_unreadable_recording_does_not_cost_the_others(tmp_path: Path) -> None:
    code = ("import os; folder = os.path.dirname(os.environ['STINT_OUTPUT'])\n"
            "with open(folder + '/1.0.stint', 'w') as file: file.write('no recording')\n"
            "os.symlink('gone', folder + '/2.0.stint')")
    assert record(tmp_path, "--python", "-c", code).stderr.count("left out one recording") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["run.stint"]
