"""A PyTorch script that knows nothing of Stint: a few steps of training."""

import torch

SIZE = 4096

inputs = torch.randn(SIZE, SIZE, device="cuda")
weights = torch.randn(SIZE, SIZE, device="cuda", requires_grad=True)
optimizer = torch.optim.SGD([weights], lr=1e-6)
for _ in range(100):
    with torch.cuda.nvtx.range("step"):
        optimizer.zero_grad()
        (inputs @ weights).relu().mean().backward()
        optimizer.step()
torch.cuda.synchronize()
