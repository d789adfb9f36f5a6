"""Training with three causes of slow steps: collections, a slow transform and a checkpoint."""

import gc
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

BATCH = 4


def decode(index: int) -> torch.Tensor:
    return torch.full((16,), index / 1000)


def augment(index: int, image: torch.Tensor) -> torch.Tensor:
    if index % (30 * BATCH) == 11 * BATCH:
        time.sleep(0.4)
    return image.flip(0)


class Images(Dataset):
    def __len__(self) -> int:
        return 60 * BATCH

    def __getitem__(self, index: int):
        return augment(index, decode(index)), index % 3


class SlowToSave:
    def __reduce__(self):
        time.sleep(0.3)
        return int, ()


def main() -> None:
    torch.set_num_threads(1)
    model = nn.Sequential(nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, 3))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step, (images, labels) in enumerate(DataLoader(Images(), BATCH, num_workers=2)):
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 30 == 20:
            start = time.monotonic()
            while time.monotonic() < start + 0.2:
                gc.collect()
        if step % 30 == 27:
            torch.save([model.state_dict(), SlowToSave()], "model.pt")


if __name__ == "__main__":
    main()
