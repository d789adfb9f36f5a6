"""A script that knows nothing of Stint, and launches a Triton kernel through CUDA's driver."""

import torch
import triton
import triton.language as tl

COUNT = 1 << 28
BLOCK = 1024


# Triton reads a kernel's annotations as its own types, so only the one that it needs is here.
@triton.jit  # type: ignore
def add_one(values, block: tl.constexpr):
    places = values + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(places, tl.load(places) + 1)


numbers = torch.zeros(COUNT, device="cuda")
for _ in range(100):
    with torch.cuda.nvtx.range("step"):
        add_one[(COUNT // BLOCK,)](numbers, block=BLOCK)
torch.cuda.synchronize()
