"""What the manual's reader has: a folder with the files that a page mentions, and a shell."""

import platform
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import perfport
from manual import CONTEXTS, PLACEHOLDER, ROOT, find

SKIPPED = 77
SIDE = 64


@cache
def substitutions() -> dict[str, str]:
    """Patterns in commands, and what makes them quick and fit this machine."""
    table = {
        r"(?<!\d)(2048|4096|32768)(?!\d)": str(SIDE),
        r"steps=1000+": "steps=20",
        r"every 10000": "every 10",
        r"1e7": "1e4",
        r"\b480": "16",
        r"(?<!\d)640": "24",
        r"meshes=5": "meshes=2",
        r"-np 8": "-np 2",
        r"/opt/perfport": "$PREFIX",
        # Only the command line is checked: tests/bench and tests/conformance run these.
        r"(taskset -c \S+ )?ppbench": "ppbench --list",
        r"ppinfo --test \w+": r"\g<0> --only table/fill",
    }
    devices = {device.id for device in perfport.devices()}
    plugins = {plugin.name for plugin in perfport.plugins()}
    if "cuda:1" not in devices:
        table[r"\bcuda:\d\b"] = "tbb:0"
    for name in ("cuda", "webgpu"):
        if f"{name}:0" not in devices:
            table[rf"(--device|--test) {name}\b"] = r"\1 tbb"
    for name in {"cuda", "hip"} - plugins:
        table[rf"--target {name}:\w+"] = "--target tbb:native"
    if platform.machine() != "x86_64":
        table[r"tbb:x86-64\S*"] = "tbb:native"
    if not shutil.which("dot"):
        table[r"\| dot -Tsvg"] = "| grep digraph"
    return table


def adapt(commands: str) -> str:
    for pattern, replacement in substitutions().items():
        commands = re.sub(pattern, replacement, commands)
    return commands


def prepare(page: str, folder: Path, prefix: Path) -> None:
    (folder / "apps").symlink_to(ROOT / "apps")
    (folder / "build").symlink_to(prefix)
    for name in ("heat.c", "heat.stencil"):
        shutil.copy(ROOT / "apps/examples" / name, folder)
    shutil.copy(ROOT / "tests/tools/data/flat.jpg", folder / "photo.jpg")
    for name, rank in {"start": 2, "u": 2, "now": 3, "before": 3, "speed": 3}.items():
        np.save(folder / name, np.random.default_rng().random([SIDE] * rank, np.float32))

    def quote(placeholder: re.Match[str]) -> str:
        block = find(page, placeholder[1])
        return adapt(block.text) if block.language == "sh" else block.text

    for file in CONTEXTS.glob(f"{page}/*"):
        text = PLACEHOLDER.sub(quote, file.read_text())
        (folder / file.name.removesuffix(".in")).write_text(text)


def shell(script: str, folder: Path, status: int = 0) -> str:
    """What the script prints, on either stream."""
    if "mpirun" in script and not shutil.which("pprun-mpi"):
        pytest.skip("this build has no MPI")
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode == SKIPPED:
        pytest.skip(done.stdout.splitlines()[-1])
    assert done.returncode == status, f"{script}\n{done.stdout}"
    return done.stdout


def build_and_run(source: str) -> str:
    compiler = "c++ -std=c++17" if source.endswith(".cpp") else "cc -std=c99"
    return f"""{compiler} -Wall -Werror {source} -o program -Wl,-rpath,"$PREFIX/lib" \\
        $(pkg-config --cflags --libs perfport-compiler)
        ./program"""
