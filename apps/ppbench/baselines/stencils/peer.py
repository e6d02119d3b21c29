"""What the Python baselines share: the stencils' constants, and their end of ppbench's socket.

ppbench starts `SCRIPT STENCIL TYPE STEPS DEVICE FIELDS EXTENT...` with the socket as descriptor 3,
and sends one command a line:

    prepare   followed by the bytes of each field. Compiles, and answers with a description.
    reset     Puts those fields back, and answers with an empty line.
    run       Takes the steps, and answers with their seconds.
    read N    Answers with the bytes of field N.
"""

import itertools
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
# An array or a symbolic expression of whichever library is measured.
Operand = Any
Offset = tuple[int, ...]

SOCKET = 3

WAVE_RADIUS = 4
WAVE_INTERIOR = (slice(WAVE_RADIUS, -WAVE_RADIUS),) * 3
WAVE_CENTRE = -205 / 24
WAVE_RINGS = (8 / 5, -1 / 5, 8 / 315, -1 / 560)

DIFFUSION_U = 0.16
DIFFUSION_V = 0.08
FEED = 0.04
KILL = 0.055


@dataclass(frozen=True)
class Job:
    stencil: str  # The name of its files in kernels/stencils.
    steps: int  # Always even.
    device: str  # "cpu", or "cuda:" and an ordinal.
    fields: list[Array]


class Solver(Protocol):
    """A job that has been compiled and tuned. Each method returns when the device is idle."""

    description: str

    def reset(self) -> None: ...

    def run(self) -> None: ...

    def read(self, field: int) -> Array: ...


def weights_of(stencil: str) -> dict[Offset, float]:
    """The points of a stencil such as "star7" or "box27"."""
    points = int(stencil.removeprefix("star").removeprefix("box"))
    radius = 2 if points == 13 else 1
    most_axes = {19: 2, 27: 3}.get(points, 1)
    span = range(-radius, radius + 1)
    weights: dict[Offset, float] = {}
    for z, y, x in itertools.product(span, [0] if points == 5 else span, span):
        if (z != 0) + (y != 0) + (x != 0) <= most_axes:
            offset = (z, x) if points == 5 else (z, y, x)
            weights[offset] = (1 + 0.01 * (25 * z + 5 * y + x + 62)) / (1.62 * points)
    return weights


def wave_laplacian(at: Callable[[Offset], Operand]) -> Operand:
    total = WAVE_CENTRE * at((0, 0, 0))
    for d, weight in enumerate(WAVE_RINGS, start=1):
        ring = at((-d, 0, 0)) + at((d, 0, 0)) + at((0, -d, 0)) + at((0, d, 0))
        total = total + weight * (ring + at((0, 0, -d)) + at((0, 0, d)))
    return total


def interior_laplacian(u: Operand) -> Operand:
    """The wave's Laplacian of an array, without the fixed cells."""

    def at(offset: Offset) -> Operand:
        ranges = zip(offset, u.shape, strict=True)
        return u[tuple(slice(WAVE_RADIUS + d, size - WAVE_RADIUS + d) for d, size in ranges)]

    return wave_laplacian(at)


def rolled_laplacian(a: Operand, roll: Callable[[Operand, int, int], Operand]) -> Operand:
    return roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4 * a


def gray_scott(
    u: Operand, v: Operand, laplacian: Callable[[Operand], Operand]
) -> tuple[Operand, Operand]:
    reaction = u * v * v
    return (
        u + DIFFUSION_U * laplacian(u) - reaction + FEED * (1 - u),
        v + DIFFUSION_V * laplacian(v) + reaction - (FEED + KILL) * v,
    )


def seconds_of(solver: Solver) -> float:
    start = time.perf_counter()
    solver.run()
    return time.perf_counter() - start


def serve(prepare: Callable[[Job], Solver]) -> None:
    stencil, dtype, steps, device, field_count, *extents = sys.argv[1:]
    shape = tuple(map(int, extents))
    fields: list[Array] = [np.empty(shape, dtype) for _ in range(int(field_count))]
    with socket.socket(fileno=SOCKET).makefile("rwb") as channel:

        def answer(text: str) -> None:
            channel.write(text.encode() + b"\n")
            channel.flush()

        if not channel.readline():
            return
        for field in fields:
            channel.readinto(field.data)
        solver = prepare(Job(stencil, int(steps), device, fields))
        answer(solver.description)

        while line := channel.readline():
            match line.decode().split():
                case ["reset"]:
                    solver.reset()
                    answer("")
                case ["run"]:
                    answer(repr(seconds_of(solver)))
                case ["read", index]:
                    channel.write(np.ascontiguousarray(solver.read(int(index))).data)
                    channel.flush()
                case _:
                    raise ValueError(f"unknown command {line!r}")
