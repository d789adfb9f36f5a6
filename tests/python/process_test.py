"""Whole programs: variables, endings, other processes and other languages."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import stint
from support import PREFIX, calls_in, run_script

ROOT = Path(__file__).parents[2]
# An installed package is tried with the plug-in of another build, and so of another copy of Stint.
PLUGIN = os.environ.get("STINT_TEST_PLUGIN", str(PREFIX / "lib/libplugin_one.so"))


def test_a_variable_asks_for_a_report_at_exit(tmp_path: Path) -> None:
    result = run_script(tmp_path, "import stint\nwith stint.scope('load'): pass",
                        STINT_MODE="summary")
    assert re.search(r"^load +1 ", result.stderr, re.MULTILINE)


@pytest.mark.parametrize("ending, status", [
    ("sys.exit(3)", 3), ("raise KeyError", 1), ("os._exit(4)", 4),
    ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT),
    ("signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM)])
def test_every_ending_leaves_a_whole_recording(tmp_path: Path, ending: str, status: int) -> None:
    result = run_script(tmp_path, f"""
        import os, signal, sys, stint
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stint.instant("before")
        {ending}
        """, STINT_OUTPUT="run.stint")
    assert result.returncode == status
    assert calls_in(tmp_path / "run.stint") == {"before": 1}


def test_the_interpreter_exits_around_busy_threads_and_open_scopes(tmp_path: Path) -> None:
    result = run_script(tmp_path, """
        import atexit, threading, time, stint

        @stint.scope("busy", value=(1, 2))
        def busy():
            is_busy.set()
            stint.snapshot()
            time.sleep(0.001)

        def spin():
            while True:
                busy()

        def generator():
            with stint.scope("left open"), stint.request("request"):
                yield

        stint.start(output="run.stint")
        is_busy = threading.Event()
        threading.Thread(target=spin, daemon=True).start()
        is_busy.wait()
        atexit.register(stint.instant, "at exit")
        left = generator()
        next(left)
        """)
    assert (result.returncode, result.stderr) == (0, "")
    assert calls_in(tmp_path / "run.stint")["at exit"] == 1


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_each_worker_has_a_recording_of_its_own(tmp_path: Path, method: str) -> None:
    result = run_script(tmp_path, f"""
        import multiprocessing, stint

        @stint.scope("work")
        def work(item):
            stint.count("items")

        if __name__ == "__main__":
            stint.count("items")
            with stint.scope("main"), multiprocessing.get_context("{method}").Pool(2) as pool:
                pool.map(work, range(10))
        """, STINT_OUTPUT="run.stint")
    assert result.returncode == 0, result.stderr
    assert calls_in(tmp_path / "run.stint")["main"] == 1
    assert calls_in(*tmp_path.glob("*.stint")) == {"main": 1, "work": 10}
    assert stint.load(*tmp_path.glob("*.stint")).counters == {"items": 11}


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_go_on_with_what_start_began(tmp_path: Path, method: str) -> None:
    (tmp_path / "elsewhere").mkdir()
    result = run_script(tmp_path, f"""
        import multiprocessing, os, stint
        context = multiprocessing.get_context("{method}")

        def run(target, *args):
            process = context.Process(target=target, args=args)
            process.start()
            process.join()
            assert process.exitcode == 0

        def work(depth, kind=stint.Type.UserDefined):
            with stint.scope("work", kind, 2), stint.scope("hidden", kind, 3):
                if depth:
                    run(work, depth - 1)

        if __name__ == "__main__":
            run(work, 0)
            stint.start(output="run.stint", level=2)
            os.chdir("elsewhere")
            run(work, 1)
            stint.stop()
            run(work, 0)
        """)
    assert (result.returncode, result.stderr) == (0, "")
    workers = list(tmp_path.glob("run.*.stint"))
    assert [calls_in(file) for file in workers] == [{"work": 1}, {"work": 1}]
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_worker_that_is_ended_as_it_begins_to_record_leaves_no_partial_file(
        tmp_path: Path) -> None:
    result = run_script(tmp_path, """
        import multiprocessing, os, stint, time

        def work():
            os.nice(19)  # So that the collector gets ahead of it.
            stint.instant("first")
            time.sleep(60)

        if __name__ == "__main__":
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            context = multiprocessing.get_context("forkserver")
            stint.start(output="run.stint")
            for _ in range(20):
                worker = context.Process(target=work)
                worker.start()
                while not os.path.exists(f"run.{worker.pid}.stint.partial"):
                    time.sleep(50e-6)
                worker.terminate()
                worker.join()
            stint.stop()
        """)
    assert result.returncode == 0, result.stderr
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize("order", ["plugin, stint = load(), __import__('stint')",
                                   "stint, plugin = __import__('stint'), load()"])
def test_python_and_cxx_share_one_recording(tmp_path: Path, order: str) -> None:
    result = run_script(tmp_path, f"""
        import ctypes
        load = lambda: ctypes.CDLL({PLUGIN!r})
        {order}
        with stint.scope("python"):
            plugin.Record()
        stint.count("modules")
        """, STINT_OUTPUT="run.stint")
    assert result.returncode == 0, result.stderr
    [path] = tmp_path.glob("*.stint")
    assert ("python", "one") in [row["path"] for row in stint.load(path).tree]
    assert stint.load(path).counters == {"modules": 2}


def test_another_language_binds_the_c_interface(tmp_path: Path) -> None:
    result = run_script(tmp_path, f"""
        import ctypes

        class Scope(ctypes.Structure):
            _fields_ = [("first", ctypes.c_uint64), ("second", ctypes.c_uint64)]

        library = ctypes.CDLL({str(min(PREFIX.glob("lib*/libstint.so.*")))!r})
        library.stint_begin.restype = Scope
        library.stint_end(library.stint_begin(b"bound"))
        """, STINT_OUTPUT="run.stint")
    assert result.returncode == 0, result.stderr
    assert calls_in(tmp_path / "run.stint") == {"bound": 1}


def test_the_manuals_examples_run_in_order(tmp_path: Path) -> None:
    blocks = [block for page in ("README.md", "docs/python.md") for block in
              re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)]
    assert len(blocks) >= 5
    for block in blocks:
        (tmp_path / "example.py").write_text(block)
        runner = ["-m", "pytest", "-q"] if "def test_" in block else []
        subprocess.run([sys.executable, *runner, "example.py"], cwd=tmp_path, check=True)
