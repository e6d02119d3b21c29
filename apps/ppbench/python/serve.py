"""The other end of suites/python.cpp. It answers lines on descriptor 3:

    open CASE     gives the work of a call, its unit and the sides, separated by tabs
    run SIDE      gives the seconds of a call
    check SIDE    makes one call on fresh arrays, and gives "right"

or "error: ...". A side is "LIBRARY: NAME", or "perfport on LIBRARY".
"""

import functools
import importlib
import socket
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import by_perfport
from problems import PROBLEMS, Problem, Work

# Each sample is a run of calls with one wait at its end, as a program would make them.
SAMPLE_SECONDS = 0.005
# Few enough that the driver's queue never fills, so that only the host's time counts.
TINY_CALLS = 200


class Side:
    """`library` is one of the modules by_NAME, which all have the same functions."""

    def __init__(self, library: Any, make: Callable[..., Work], problem: Problem) -> None:
        self.library, self.make, self.problem = library, make, problem
        self.work: Work | None = None
        self.calls = 1

    def start(self) -> tuple[list[Any], Work]:
        arrays = [self.library.upload(array) for array in self.problem.arrays]
        return arrays, self.make(*arrays)

    def time(self, work: Work, calls: int, waits: bool = True) -> float:
        self.library.wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if waits:
            self.library.wait()
        seconds = time.perf_counter() - start
        self.library.wait()
        return seconds / calls

    def run(self, warm_up_seconds: float, is_tiny: bool) -> float:
        if self.work is None:
            _, self.work = self.start()
            self.time(self.work, 1)
            end = time.perf_counter() + warm_up_seconds
            while time.perf_counter() < end:
                self.time(self.work, 3)
            self.calls = max(1, round(SAMPLE_SECONDS / self.time(self.work, 1)))
        return self.time(self.work, TINY_CALLS if is_tiny else self.calls, waits=not is_tiny)

    def check(self) -> None:
        self.work = None
        arrays, work = self.start()
        self.time(work, 1)
        problem = self.problem
        found = self.library.download(arrays[problem.output]).ravel()[problem.places]
        error = np.abs(found.astype(float) - problem.expected).max()
        if not error <= problem.tolerance * np.abs(problem.expected).max():
            raise ValueError(f"a result is wrong by {error}")


class Bench:
    def __init__(self, device: str, shrink: int, tune_seconds: float, explains: bool) -> None:
        self.device, self.shrink, self.tune_seconds = device, shrink, tune_seconds
        self.explains = explains
        self.libraries: dict[str, Any] = {}
        for name in ("cupy", "numba", "torch") if device.startswith("cuda") else ("numpy",):
            try:
                self.libraries[name] = importlib.import_module(f"by_{name}")
                self.libraries[name].use(int(device.partition(":")[2]))
            except ImportError as error:
                print(f"ppbench: note: {name} is left out: {error}", file=sys.stderr)
        self.case = ""
        self.sides: dict[str, Side] = {}

    def open(self, case: str) -> str:
        self.case, self.sides = case, {}
        problem = PROBLEMS[case.partition("/")[0]](self.shrink)
        ours = functools.partial(by_perfport.SOLVERS[case], self.device)
        if case == "tiny":
            self.sides["perfport on Array"] = Side(by_perfport, ours, problem)
        for name, library in self.libraries.items():
            if name != "numba":
                self.sides[f"perfport on {library.NAME}"] = Side(library, ours, problem)
            for way, make in library.SOLVERS.get(case, {}).items():
                self.sides[f"{library.NAME}: {way}"] = Side(library, make, problem)
        return "\t".join([str(problem.amount), problem.unit, *self.sides])

    def run(self, name: str) -> str:
        is_tuned = name.startswith("perfport") and self.case != "tiny"
        return repr(self.sides[name].run(self.tune_seconds * is_tuned, self.case == "tiny"))

    def check(self, name: str) -> str:
        self.sides[name].check()
        if self.explains and name.startswith("perfport"):
            print(by_perfport.explain(self.sides[name].start()[1]), file=sys.stderr)
        return "right"


def main(device: str, shrink: str, tune_seconds: str, explains: str) -> None:
    warnings.simplefilter("ignore")
    bench = Bench(device, int(shrink), float(tune_seconds), explains == "1")
    commands = {"open": bench.open, "run": bench.run, "check": bench.check}
    with socket.socket(fileno=3) as channel:
        for line in channel.makefile():
            command, _, argument = line.rstrip("\n").partition(" ")
            try:
                answer = commands[command](argument)
            except Exception as error:  # noqa: BLE001 - The other sides go on.
                answer = " ".join(f"error: {error!r}".split())
            channel.sendall(f"{answer}\n".encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
