"""Compares `stint run` with torch.profiler, on the scripts in this folder.

usage: pytorch_peer.py STINT train | triton | launch
       pytorch_peer.py WHEEL wheel

The status is 0 if all is well, 1 for a fault, 3 for a missed target, and 77 if it cannot run here.
"""

import collections
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, DefaultDict, Dict, List, Optional

MISSED = 3
SKIPPED = 77
HERE = Path(__file__).resolve().parent
NAME_BYTES = 4000  # Stint cuts longer names.
LONG_KERNEL_NS = 100_000  # Shorter ones vary too much from run to run.
TOLERANCE = 0.1
ROUNDS = 15
# What `stint run --torch` must credit with the kernels of model_script.py.
SCOPES_OF_MODEL = ["ProfilerStep", "Sequential.0", "aten::addmm", "AddmmBackward0",
                   "Optimizer.step#SGD.step"]


def run_under_profiler(script: str, trace: str) -> None:
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        runpy.run_path(script, run_name="__main__")
    profile.export_chrome_trace(trace)


def plain(script: str) -> List[str]:
    return [sys.executable, str(HERE / script)]


def profiled(script: str) -> List[str]:
    return plain("pytorch_peer.py") + ["--profile", str(HERE / script), "peer.json"]


def traced(stint: str, script: str, *options: str) -> List[str]:
    return [stint, "run", *options, "-o", "run.stint", "--"] + plain(script)


def read_report(stint: str) -> Any:
    """Of the process that used the GPU. Its helpers may have left files of their own."""
    files = sorted(str(path) for path in Path().glob("run*.stint"))
    if not files:
        sys.exit("Stint recorded nothing")
    reports = [json.loads(subprocess.check_output([stint, "report", "--format=json", file]))
               for file in files]
    return max(reports, key=lambda report: len(report.get("device_ops", [])))


def kernels_of(report: Any) -> Dict[str, Any]:
    rows = report.get("device_ops", [])
    return {row["name"][:NAME_BYTES]: row for row in rows if row["kind"] == "kernel"}


def compare_kernels(stint: str, script: str, scopes: List[str], *options: str) -> int:
    if subprocess.run(profiled(script)).returncode != 0:
        print(f"{script} fails here even without Stint")
        return SKIPPED
    theirs: DefaultDict[str, List[float]] = collections.defaultdict(list)
    for event in json.loads(Path("peer.json").read_text())["traceEvents"]:
        if event.get("cat", "").lower() == "kernel":
            theirs[event["name"][:NAME_BYTES]].append(event["dur"] * 1000)

    subprocess.run(traced(stint, script, *options), check=True)
    report = read_report(stint)
    ours = kernels_of(report)
    faults = ["the recording is incomplete"] if report["incomplete"] else []
    with_kernels = {row["name"] for row in report["scopes"] if row.get("gpu_ns")}
    faults += [f"the scope {name} has no GPU time" for name in scopes if name not in with_kernels]
    long_kernels = 0
    print("Calls and median nanoseconds, by Stint and by torch.profiler:")
    for name in sorted(set(ours) | set(theirs)):
        row = ours.get(name, {"calls": 0, "p50_ns": 0})
        calls, median_ns = len(theirs[name]), statistics.median(theirs[name] or [0])
        print(f"{row['calls']:6} {calls:6} {row['p50_ns']:10} {median_ns:10.0f}  {name[:80]}")
        if row["calls"] != calls:
            faults.append(f"the counts differ for {name}")
        elif median_ns >= LONG_KERNEL_NS and calls >= 10:
            long_kernels += 1
            if abs(row["p50_ns"] / median_ns - 1) > TOLERANCE:
                faults.append(f"the durations differ for {name}")
    if long_kernels == 0:
        faults.append("no kernel's durations could be compared")
    for fault in faults:
        print("Fault:", fault)
    return 1 if faults else 0


def compare_wheel(wheel: str) -> int:
    """Unpacked, since pip would refuse a wheel for another Python. Its `stint run` serves any."""
    if not os.path.exists(wheel):
        print("the bundle was packed without a wheel")
        return SKIPPED
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("wheel")
    stint = Path("wheel/stint/bin/stint").resolve()
    stint.chmod(0o755)
    return compare_kernels(str(stint), "model_script.py", SCOPES_OF_MODEL, "--torch")


class Launcher:
    """A process of launch_script.py."""

    def __init__(self, command: List[str], environment: Optional[Dict[str, str]] = None) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)

    def read(self) -> str:
        assert self.process.stdout is not None
        return str(self.process.stdout.readline().strip())

    def launch_ns(self) -> float:
        print(file=self.process.stdin, flush=True)
        return float(self.read())


def take_turns(launchers: List[Launcher]) -> List[float]:
    """The median of each, without the first round, which warms up."""
    rounds = [[each.launch_ns() for each in launchers] for _ in range(1 + ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds[1:])]


def compare_launches(stint: str) -> int:
    script = "launch_script.py"
    untraced = Launcher(plain(script))
    ours = Launcher(traced(stint, script), {**os.environ, "STINT_CONTROL": "1"})
    theirs = Launcher(profiled(script))
    try:
        _, pid, _ = untraced.read(), ours.read(), theirs.read()
        never_ns, ours_ns, theirs_ns = take_turns([untraced, ours, theirs])
        print(f"A launch takes {never_ns:.0f} ns. Stint adds {ours_ns - never_ns:.0f} ns, and "
              f"torch.profiler {theirs_ns - never_ns:.0f} ns.")
        subprocess.run([stint, "ctl", pid, "stop"], check=True)
        never_again_ns, after_ns = take_turns([untraced, ours])
    finally:
        theirs.process.kill()  # It would take long to write its trace.
        for each in (untraced, ours, theirs):
            each.process.communicate()
    report = read_report(stint)
    if report["incomplete"] or not kernels_of(report):
        print("Fault: the launches were not all traced")
        return 1
    after = after_ns / never_again_ns
    targets = {"Cheaper than torch.profiler": ours_ns < theirs_ns,
               f"After the stop, {after:.3f} times an untraced launch, <= 1.02": after <= 1.02}
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return 0 if all(targets.values()) else MISSED


def main(arguments: List[str]) -> int:
    if arguments[:1] == ["--profile"]:
        run_under_profiler(*arguments[1:])
        return 0
    if len(arguments) != 2 or arguments[1] not in ("train", "triton", "launch", "wheel"):
        sys.exit(__doc__)
    stint, case = os.path.abspath(arguments[0]), arguments[1]
    probe = [sys.executable, "-c", "import torch; assert torch.cuda.is_available()"]
    if subprocess.run(probe, stderr=subprocess.DEVNULL).returncode != 0:
        print("there is no PyTorch that can use a GPU")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if case == "launch":
            return compare_launches(stint)
        if case == "wheel":
            return compare_wheel(stint)
        return compare_kernels(stint, f"{case}_script.py", ["step"])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
