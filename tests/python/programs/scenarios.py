"""Runs each scenario in a process of its own, which saves importing torch again.

It prints each one's process id and result as JSON. With "--call" it runs them twice: as they are,
and then after stint.record_torch().
"""

import copy
import gc
import io
import json
import os
import pickle
import sys
import traceback
import weakref

import torch
import torch.fx
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, TensorDataset


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        return self.linear(x).relu()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])
        self.head = nn.Linear(4, 1)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(x)


def make():
    model = Net()
    return model, torch.optim.SGD(model.parameters(), lr=0.1)


def make_loader():
    return DataLoader(TensorDataset(torch.randn(8, 4)), batch_size=2)


def learn(loss, optimizer):
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()


def epochs():
    model, optimizer = make()
    losses = []
    for _ in range(3):
        for (x,) in make_loader():
            losses.append(learn(model(x).sum(), optimizer))
        with torch.no_grad():
            losses += [model(x).sum().item() for (x,) in make_loader()]
    return losses


def accumulation():
    model, optimizer = make()
    other = torch.optim.SGD(model.head.parameters(), lr=0.1)
    for number, (x,) in enumerate(make_loader()):
        model(x).sum().backward()
        if number % 2 == 1:
            optimizer.step()
            other.step()


def two_models():
    (first, first_optimizer), (second, second_optimizer) = make(), make()
    for _ in range(2):
        for (x,) in make_loader():
            learn(first(x).sum(), first_optimizer)
            with torch.no_grad():
                first(x)
            learn(second(x).sum(), second_optimizer)


def one_batch():
    model, optimizer = make()
    (x,) = next(iter(make_loader()))
    for _ in range(5):
        learn(model(x).sum(), optimizer)


class Stream(IterableDataset):
    def __iter__(self):
        return iter(torch.ones(6, 4))


def unknown_length():
    model, optimizer = make()
    for _ in range(2):
        for x in DataLoader(Stream(), batch_size=2):
            learn(model(x).sum(), optimizer)


def own_steps():
    model, optimizer = make()
    for (x,) in make_loader():
        with torch.autograd.profiler.record_function("ProfilerStep"):
            learn(model(x).sum(), optimizer)


def step_function():
    model, optimizer = make()

    def train_step():
        learn(model(torch.ones(4)).sum(), optimizer)

    for _ in range(20):
        train_step()


def loss_function():
    model, optimizer = make()

    def compute_loss():
        return model(torch.ones(4)).sum()

    for _ in range(20):
        learn(compute_loss(), optimizer)


def no_modules():
    weights = torch.ones(3, requires_grad=True)
    optimizer = torch.optim.SGD([weights], lr=0.1)
    return [learn(weights.square().sum(), optimizer) for _ in range(5)]


def inference():
    return Net()(torch.ones(4)).item()


def changed_model():
    model = Net()
    model.blocks[1](torch.ones(4))
    model(torch.ones(4))
    model.blocks.append(Block())
    model(torch.ones(4))
    gone = weakref.ref(model)
    del model
    gc.collect()
    return gone() is None


def copies():
    model, x = Net(), torch.ones(4)
    model(x)
    saved = io.BytesIO()
    torch.save(model.state_dict(), saved)
    saved.seek(0)
    loaded = Net()
    loaded.load_state_dict(torch.load(saved))
    traced = torch.fx.symbolic_trace(model)
    others = [loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model)), traced,
              torch.jit.script(model), torch.jit.trace(model, x)]
    try:
        model(None)
    except TypeError:
        frames = [frame.name for frame in traceback.extract_tb(sys.exc_info()[2])]
    return ([other(x).item() for other in others], sorted(vars(model)), traced.code, frames,
            torch.save.__name__, pickle.loads(pickle.dumps(torch.save)).__name__)


def compiled():
    if not hasattr(torch, "compile"):
        return None
    from torch._dynamo.utils import counters

    model, optimizer = make()
    backend = os.environ.get("STINT_TEST_BACKEND", "aot_eager")
    whole = torch.compile(model, fullgraph=True, backend=backend)
    losses = [learn(whole(torch.ones(4)).sum(), optimizer) for _ in range(4)]

    @torch.compile(backend="eager")
    def broken(x):
        x = model.head(x)
        torch._dynamo.graph_break()
        return x + 1

    broken(torch.ones(4))
    return losses, sum(counters["graph_break"].values()), dict(counters["frames"])


def run_all():
    results = {}
    for scenario in (epochs, accumulation, own_steps, step_function, loss_function, no_modules,
                     inference, changed_model, copies, compiled, two_models, one_batch,
                     unknown_length):
        reader, writer = os.pipe()
        if (pid := os.fork()) == 0:
            torch.manual_seed(0)
            os.write(writer, json.dumps(scenario()).encode())
            with torch.no_grad():
                nn.Identity()(0)  # As an evaluation does, this ends the last step.
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as answer:
            results[scenario.__name__] = {"pid": pid, "result": json.load(answer)}
        os.waitpid(pid, 0)
    print(json.dumps(results), flush=True)


torch.set_num_threads(1)
if hasattr(torch, "compile"):
    import torch._dynamo  # Or every scenario's optimiser would, which takes seconds.
run_all()
if "--call" in sys.argv:
    import stint

    stint.record_torch()
    run_all()
