"""Prints its process id. Then, for each line of input, prints the nanoseconds of a launch."""

import os
import sys
import time

import torch

BATCHES = 10
LAUNCHES = 500  # Too few to fill the driver's queue.

number = torch.zeros(1, device="cuda")
print(os.getpid(), flush=True)
for _ in sys.stdin:
    total_ns = 0
    for _batch in range(BATCHES):
        start_ns = time.perf_counter_ns()
        for _launch in range(LAUNCHES):
            number.add_(1)
        total_ns += time.perf_counter_ns() - start_ns
        torch.cuda.synchronize()
    print(total_ns / (BATCHES * LAUNCHES), flush=True)
