"""The cases of the suite `python`: their inputs, and a sample of their results by NumPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SCALE = 3.0
WEIGHTS = (0.0625, 0.25, 0.375, 0.25, 0.0625)
RADIUS = 2
DT = 0.01
SOFTENING = 1e-3
STEPS = 100
SAMPLES = 2000

rng = np.random.default_rng(1)

Work = Callable[[], object]
# A library's ways to do each case, by name. Each is given the arrays, in the order of `Problem`.
Solvers = dict[str, dict[str, Callable[..., Work]]]


@dataclass
class Problem:
    arrays: list[Any]
    output: int
    places: Any
    """Indices into the flattened output."""
    expected: Any
    tolerance: float
    """Of the largest expected value."""
    amount: float
    """Of work in one call, in the unit's numerator."""
    unit: str


def poisoned(*shape: int) -> Any:
    return np.full(shape, np.nan, np.float32)


def sample(count: int, most: int = SAMPLES) -> Any:
    return np.r_[0, count - 1, rng.integers(0, count, most)]


def side(full: int, shrink: int) -> int:
    return max(int(full / math.sqrt(2**shrink)) // 4 * 4, 8)


def triad(shrink: int, count: int = 2**28) -> Problem:
    a, b = rng.random((2, count >> shrink), np.float32)
    at = sample(a.size)
    return Problem([a, b, poisoned(a.size)], 2, at, a[at] + SCALE * b[at], 1e-6, 12 * a.size, "B")


def row_sums(shrink: int) -> Problem:
    n = side(16384, shrink)
    a, at = rng.random((n, n), np.float32), sample(n)
    return Problem([a, poisoned(n)], 1, at, a[at].sum(1, np.float64), 1e-5, a.nbytes, "B")


def gaussian(shrink: int) -> Problem:
    n = side(8192, shrink)
    image = rng.random((n, n), np.float32)
    y, x = sample(n - 4), sample(n - 4)
    taps = [(dy, dx) for dy in range(5) for dx in range(5)]
    expected = sum(WEIGHTS[dy] * WEIGHTS[dx] * image[y + dy, x + dx] for dy, dx in taps)
    return Problem([image, poisoned(n, n)], 1, (y + 2) * n + x + 2, expected, 1e-5, n * n, "pixel")


def box(shrink: int) -> Problem:
    n = side(8192, shrink)
    image = rng.integers(0, 256, (n, n, 3), np.uint8)
    y, x, c = sample(n), sample(n), sample(3)
    reach = range(-RADIUS, RADIUS + 1)
    taps = [(np.clip(y + dy, 0, n - 1), np.clip(x + dx, 0, n - 1)) for dy in reach for dx in reach]
    total = sum(image[row, column, c].astype(int) for row, column in taps)
    expected = (total + len(taps) // 2) // len(taps)
    at = (y * n + x) * 3 + c
    return Problem([image, np.zeros_like(image)], 1, at, expected, 0, n * n, "pixel")


def nbody(shrink: int) -> Problem:
    n = max(side(65536, shrink) // 256, 1) * 256
    bodies, who = rng.random((n, 4), np.float32), sample(n, 62)
    apart = bodies[None, :, :3].astype(float) - bodies[who, None, :3]
    pull = bodies[:, 3] * ((apart**2).sum(2) + SOFTENING) ** -1.5
    expected = DT * (apart * pull[..., None]).sum(1)
    at = who[:, None] * 3 + np.arange(3)
    arrays = [bodies, np.zeros((n, 3), np.float32)]
    return Problem(arrays, 1, at.ravel(), expected.ravel(), 1e-4, n * n, "pair")


def heat(shrink: int) -> Problem:
    n = side(8192, shrink)
    plate = rng.random((n, n))
    width = min(n, 3 * STEPS)
    places, expected = [], []
    # A window's cells are right if they are further than STEPS from where it was cut.
    for start in {0, (n - width) // 2, n - width}:
        u = plate[start : start + width, start : start + width].copy()
        for _ in range(STEPS):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        kept = np.arange(STEPS if start > 0 else 0, width - (STEPS if start + width < n else 0))
        places.append(((start + kept[:, None]) * n + start + kept).ravel())
        expected.append(u[np.ix_(kept, kept)].ravel())
    at, values = np.concatenate(places), np.concatenate(expected)
    return Problem([plate, plate], 0, at, values, 1e-12, STEPS * (n - 2) ** 2, "cell")


def tiny(shrink: int) -> Problem:
    return triad(0, count=4)


PROBLEMS = {make.__name__: make for make in (triad, row_sums, gaussian, box, nbody, heat, tiny)}
