"""NumPy's arrays, for a CPU. Its own operations only show what a user would leave behind."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from problems import DT, RADIUS, SCALE, SOFTENING, STEPS, WEIGHTS, Solvers, Work

NAME = "NumPy"
upload = np.array
download = np.asarray


def use(ordinal: int) -> None:
    pass


def wait() -> None:
    pass


def triad(a: Any, b: Any, c: Any) -> Work:
    return lambda: np.add(a, np.multiply(b, SCALE, out=c), out=c)


def row_sums(a: Any, sums: Any) -> Work:
    return lambda: a.sum(1, out=sums)


def gaussian(image: Any, out: Any) -> Work:
    windows = sliding_window_view(image, (5, 5))
    weights = np.outer(WEIGHTS, WEIGHTS).astype(np.float32)
    return lambda: np.einsum("yxij,ij->yx", windows, weights, out=out[2:-2, 2:-2])


def box(image: Any, out: Any) -> Work:
    def work() -> None:
        n, width = len(image), 2 * RADIUS + 1
        padded = np.pad(image, [(RADIUS, RADIUS)] * 2 + [(0, 0)], "edge").astype(np.uint16)
        total = sum(padded[y : y + n, x : x + n] for y in range(width) for x in range(width))
        out[...] = (total + width**2 // 2) // width**2

    return work


def nbody(bodies: Any, velocities: Any) -> Work:
    def work() -> None:
        places = bodies[:, :3].T.copy()
        for i, own in enumerate(bodies[:, :3]):
            apart = places - own[:, None]
            inverse = 1 / np.sqrt((apart * apart).sum(0) + SOFTENING)
            velocities[i] += DT * (apart @ (bodies[:, 3] * inverse * inverse * inverse))
        bodies[:, :3] += DT * velocities

    return work


def heat(plate: Any, spare: Any) -> Work:
    def work() -> None:
        for u, v in [(plate, spare), (spare, plate)] * (STEPS // 2):
            v[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    return work


_WAYS: list[Callable[..., Work]] = [triad, row_sums, gaussian, box, nbody, heat]
SOLVERS: Solvers = {
    **{make.__name__: {"arrays": make} for make in _WAYS},
    "nbody/rounded": {"arrays": nbody},
}
