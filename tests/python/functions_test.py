"""`stint run --python`, collections and the GIL."""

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
