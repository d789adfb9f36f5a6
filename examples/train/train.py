"""An ordinary training script, which knows nothing of Stint.

    stint run --torch -- python3 train.py [WORKERS]
"""
# mypy: allow-untyped-calls

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def make_clouds(samples: int, features: int, classes: int) -> TensorDataset:
    labels = torch.randint(classes, (samples,))
    centres = 0.5 * torch.randn(classes, features)
    return TensorDataset(centres[labels] + torch.randn(samples, features), labels)


def main(workers: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    loader = DataLoader(make_clouds(1024, 64, 10), batch_size=64, shuffle=True, num_workers=workers)
    model = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    for epoch in range(3):
        for points, labels in loader:
            loss = nn.functional.cross_entropy(model(points), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}  loss {loss.item():.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
