"""Builds and loads the code for tensors' shapes and memory, which is for one build of PyTorch."""

import ctypes
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import complain

_SOURCE = Path(__file__).parent / "source"


def load_tensor_hooks(torch: Any) -> None:
    try:
        ctypes.CDLL(str(_build(torch))).stint_torch_attach_with_tensors()
    except subprocess.CalledProcessError as error:
        complain(f"no shapes or memory of tensors: the compiler says\n{error.stderr[-2000:]}")
    except OSError as error:
        complain(f"no shapes or memory of tensors, which need a C++ compiler once: {error}")


def _loaded_library(name: str) -> Path:
    for line in Path("/proc/self/maps").read_text().splitlines():
        path = Path(line.split(maxsplit=5)[-1])
        if path.name.startswith(name):
            return path
    raise FileNotFoundError(f"this process has no {name}")


def _headers(torch: Any) -> Path:
    # A wheel has them in the package, and conda or a distribution in the prefix.
    for folder in (Path(torch.__file__).parent / "include", Path(sys.base_prefix) / "include"):
        if (folder / "ATen/ATen.h").exists():
            return folder
    raise FileNotFoundError("this PyTorch has no headers")


def _build(torch: Any) -> Path:
    headers = _headers(torch)
    libraries = [_loaded_library(name) for name in ("libtorch_cpu.so", "libc10.so", "libstint.so")]
    needs_cxx20 = "202002L" in (headers / "ATen/ATen.h").read_text()
    own = _SOURCE / "integrations/torch"
    command = [
        *shlex.split(os.environ.get("CXX", "c++")), "-std=c++20" if needs_cxx20 else "-std=c++17",
        "-O2", "-shared", "-fPIC", "-fvisibility=hidden",
        "-UNDEBUG" if torch.version.debug else "-DNDEBUG",  # It changes libtorch's layouts.
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        f"-I{_SOURCE}", f"-isystem{headers}",
        # As one file, since nearly all the time goes to libtorch's headers.
        f"-include{own / 'input_shapes.cc'}", f"-include{own / 'tensor_memory.cc'}",
        str(own / "tensor_hooks.cc"), *map(str, libraries)]

    inputs = [command, torch.__version__, [library.stat().st_mtime_ns for library in libraries]]
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stint"
    built = cache / f"tensors-{digest}.so"
    if not built.exists():
        complain(f"compiling for the tensors of PyTorch {torch.__version__}, once, into {cache}")
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Other ranks may be building the same file.
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            partial = Path(folder) / built.name
            subprocess.run([*command, "-o", partial], check=True, stdin=subprocess.DEVNULL,
                           capture_output=True, text=True, errors="replace")
            partial.replace(built)
    return built
