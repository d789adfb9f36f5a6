"""What recording adds to a small transformer's training step, beside torch.profiler.

usage: step_cost.py STINT [SECONDS]

Run it with the Python whose PyTorch is to be measured. Each way of recording has a process, and
they take turns, so that a change in the machine's speed reaches them all. The status is 3 for a
missed target, and 77 without PyTorch.
"""

import contextlib
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time

MISSED = 3
SKIPPED = 77
STEPS_IN_TURN = 3
FEWEST_ROUNDS = 30


def serve(profiler: str) -> None:
    """For each line of input, trains for a turn and prints the nanoseconds of a step."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_num_threads(1)
    layer = nn.TransformerEncoderLayer(128, nhead=4, dim_feedforward=512, batch_first=True)
    model = nn.Sequential(nn.Embedding(1000, 128), nn.TransformerEncoder(layer, num_layers=2),
                          nn.Linear(128, 1000))
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(1000, (8, 64))
    for _ in sys.stdin:
        # The profiler's start, and its processing at the end, are left out of its time.
        with (torch.profiler.profile(with_stack=profiler == "stacks") if profiler != "none"
              else contextlib.nullcontext()):
            start_ns = time.perf_counter_ns()
            for _step in range(STEPS_IN_TURN):
                optimizer.zero_grad()
                logits = model(tokens).flatten(0, 1)
                nn.functional.cross_entropy(logits, tokens.flatten()).backward()
                optimizer.step()
            step_ns = (time.perf_counter_ns() - start_ns) / STEPS_IN_TURN
        print(step_ns, flush=True)


def take_turn(process: "subprocess.Popen[str]") -> float:
    assert process.stdout is not None
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(stint: str, seconds: int, folder: str) -> int:
    server = [sys.executable, os.path.abspath(__file__), "--serve"]
    plain = [*server, "none"]
    python_target = 6 if sys.version_info >= (3, 12) else None
    cases = [
        ("Nothing", plain, None),
        ("Nothing again, for the noise", plain, None),
        ("stint run --torch", [stint, "run", "--torch", "--", *plain], 3),
        ("stint run --torch -o FILE", [stint, "run", "--torch", "-o", "a.stint", "--", *plain], 3),
        ("stint run --torch --python", [stint, "run", "--torch", "--python", "--", *plain],
         python_target),
        ("torch.profiler", [*server, "operators"], None),
        ("torch.profiler, with stacks", [*server, "stacks"], None)]
    # Otherwise each process's luck with malloc's thresholds would outweigh what is measured.
    environment = {**os.environ, "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
                   "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
    processes = [subprocess.Popen(
        command, cwd=folder, env=environment, text=True, stdin=subprocess.PIPE,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE if "run" in command else subprocess.DEVNULL)
        for _, command, _ in cases]
    try:
        for each in processes:
            take_turn(each)  # To warm up.
        deadline = time.monotonic() + seconds
        times: list[list[float]] = []
        while not times or time.monotonic() < deadline:
            times.append([take_turn(each) for each in processes])
    finally:
        reports = [each.communicate()[1] for each in processes]
    if not all("aten::" in report for report in reports if report is not None):
        sys.exit(f"Stint recorded no operators: {reports}")

    print(f"A step takes {statistics.median(row[0] for row in times) / 1e6:.1f} ms. "
          f"The median of what is added, over {len(times)} rounds:")
    status = 0
    for index, (name, _, target) in enumerate(cases[1:], start=1):
        added = statistics.median(100 * (row[index] / row[0] - 1) for row in times)
        verdict = ""
        if target is not None and len(times) < FEWEST_ROUNDS:
            verdict = "too few rounds for a verdict"
        elif target is not None:
            verdict = f"<= {target}%: {'met' if added <= target else 'MISSED'}"
            status = status if added <= target else MISSED
        print(f"  {name:30} {added:+6.1f}%  {verdict}")
    return status


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--serve"]:
        serve(arguments[1])
        return 0
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    if importlib.util.find_spec("torch") is None:
        print(f"{sys.executable} has no PyTorch")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        return compare(os.path.abspath(arguments[0]), int((arguments[1:] or ["90"])[0]), folder)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
