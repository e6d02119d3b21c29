"""Paths, and the oracles."""

import ctypes
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNELS = HERE / "kernels"
EXAMPLES = ROOT / "apps/examples"
BUILD = Path(os.environ.get("PP_TEST_BUILD_DIR", ROOT / "build"))

rng = np.random.default_rng()


def build_serial(source: Path, folder: Path) -> ctypes.CDLL:
    library = folder / f"{source.stem}.so"
    command = ["gcc", "-O1", "-ffp-contract=off", "-shared", "-fPIC", source, "-o", library, "-lm"]
    subprocess.run(command, check=True)
    return ctypes.CDLL(str(library))


def address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def integers(*shape: int) -> Any:
    return rng.integers(-1000, 1000, shape, dtype=np.int32)


def poisoned(*shape: int) -> Any:
    return np.full(shape, 0x5A5A5A5A, np.int32)


def script(text: str) -> list[str]:
    """A command that runs `text` in a fresh interpreter, with `KERNELS` and `EXAMPLES` set."""
    prelude = f"KERNELS, EXAMPLES = {str(KERNELS)!r}, {str(EXAMPLES)!r}\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(text)]


def run_script(text: str, **environment: str) -> str:
    """Its output. It must succeed, and print nothing on stderr."""
    done = subprocess.run(
        script(text), env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and not done.stderr, (done.returncode, done.stderr)
    return done.stdout
