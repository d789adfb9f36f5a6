"""A PyTorch script that knows nothing of Stint: a few steps of a model with modules."""

import torch

SIZE = 4096

model = torch.nn.Sequential(torch.nn.Linear(SIZE, SIZE), torch.nn.ReLU()).cuda()
inputs = torch.randn(SIZE, SIZE, device="cuda")
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
for _ in range(100):
    optimizer.zero_grad()
    model(inputs).mean().backward()
    optimizer.step()
torch.cuda.synchronize()
