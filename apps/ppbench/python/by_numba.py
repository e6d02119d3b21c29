# mypy: allow-untyped-decorators
"""Numba's CUDA kernels, with the problem's size compiled in."""

import math
from functools import partial
from typing import Any

import numpy as np
from numba import cuda, float32, int32, uint32
from numba.cuda import libdevice

from problems import DT, SCALE, SOFTENING, WEIGHTS, Solvers, Work

# Numba's CUDA target still looks for this, which NumPy 2.5 has dropped.
vars(np).setdefault("row_stack", np.vstack)

NAME = "Numba"
upload = cuda.to_device
wait = cuda.synchronize
use = cuda.select_device

LANES = 256
WARPS = LANES // 32
ROWS = 4
TAPS = np.outer(WEIGHTS, WEIGHTS).astype(np.float32)


def download(array: Any) -> Any:
    return array.copy_to_host()


def triad(a: Any, b: Any, c: Any) -> Work:
    n = a.size

    @cuda.jit
    def kernel(s: Any, a: Any, b: Any, c: Any) -> None:
        first = cuda.blockIdx.x * (4 * LANES) + cuda.threadIdx.x
        if first + 3 * LANES < n:  # All the loads come before the first store.
            i, j, k = first + LANES, first + 2 * LANES, first + 3 * LANES
            sums = a[first] + s * b[first], a[i] + s * b[i], a[j] + s * b[j], a[k] + s * b[k]
            c[first], c[i], c[j], c[k] = sums
        else:
            for i in range(first, n, LANES):
                c[i] = a[i] + s * b[i]

    return partial(kernel[math.ceil(n / (4 * LANES)), LANES], float32(SCALE), a, b, c)


def row_sums(a: Any, sums: Any) -> Work:
    n = a.shape[0]

    @cuda.jit
    def kernel(a: Any, sums: Any) -> None:
        parts = cuda.shared.array(WARPS, float32)
        row, lane = cuda.blockIdx.x, cuda.threadIdx.x
        total = float32(0)
        for chunk in range((n + LANES - 1) // LANES):
            if chunk * LANES + lane < n:
                total += a[row, chunk * LANES + lane]
        for distance in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(0xFFFFFFFF, total, distance)
        if lane % 32 == 0:
            parts[lane // 32] = total
        cuda.syncthreads()
        if lane == 0:
            for warp in range(1, WARPS):
                total += parts[warp]
            sums[row] = total

    return partial(kernel[n, LANES], a, sums)


def gaussian(image: Any, out: Any) -> Work:
    n = image.shape[0]

    @cuda.jit
    def kernel(image: Any, out: Any) -> None:
        x, top = cuda.grid(1), min(cuda.blockIdx.y * ROWS, n - 4 - ROWS)
        if 2 <= x < n - 2:
            sums = cuda.local.array(ROWS, float32)
            for row in range(ROWS):
                sums[row] = 0
                for dy in range(5):
                    for dx in range(5):
                        sums[row] += (
                            TAPS[dy, dx] * image[uint32(top + row + dy), uint32(x + dx - 2)]
                        )
            for row in range(ROWS):
                out[top + row + 2, x] = sums[row]

    return partial(kernel[(math.ceil(n / LANES), math.ceil(n / ROWS)), LANES], image, out)


def box(image: Any, out: Any) -> Work:
    n = image.shape[0]

    @cuda.jit
    def kernel(image: Any, out: Any) -> None:
        byte, top = uint32(cuda.grid(1)), min(cuda.blockIdx.y * ROWS, n - ROWS)
        x, c = byte // 3, byte % 3
        if x < n:
            sums = cuda.local.array(ROWS, int32)
            for row in range(ROWS):
                sums[row] = 0
                for dy in range(5):
                    y = uint32(min(max(top + (row + dy - 2), 0), n - 1))
                    for dx in range(5):
                        sums[row] += image[y, uint32(min(max(x + dx - 2, 0), n - 1)), c]
            for row in range(ROWS):
                out[top + row, x, c] = uint32(sums[row] + 12) // uint32(25)

    return partial(kernel[(math.ceil(3 * n / LANES), math.ceil(n / ROWS)), LANES], image, out)


def nbody(is_rounded: bool, bodies: Any, velocities: Any) -> Work:
    n = bodies.shape[0]

    @cuda.jit
    def pull(dt: Any, bodies: Any, velocities: Any) -> None:
        tile = cuda.shared.array((LANES, 4), float32, alignment=16)
        i, lane = cuda.grid(1), cuda.threadIdx.x
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        ax = ay = az = float32(0)
        for first in range(0, n, LANES):
            for k in range(4):
                tile[lane, k] = bodies[first + lane, k]
            cuda.syncthreads()
            for j in range(LANES):
                dx, dy, dz = tile[j, 0] - x, tile[j, 1] - y, tile[j, 2] - z
                square = dx * dx + dy * dy + dz * dz + float32(SOFTENING)
                if is_rounded:
                    inverse = float32(1) / math.sqrt(square)
                else:
                    inverse = libdevice.rsqrtf(square)
                strength = tile[j, 3] * inverse * inverse * inverse
                ax, ay, az = ax + dx * strength, ay + dy * strength, az + dz * strength
            cuda.syncthreads()
        velocities[i, 0] += dt * ax
        velocities[i, 1] += dt * ay
        velocities[i, 2] += dt * az

    @cuda.jit
    def drift(dt: Any, bodies: Any, velocities: Any) -> None:
        i = cuda.grid(1)
        for k in range(3):
            bodies[i, k] += dt * velocities[i, k]

    steps = pull[n // LANES, LANES], drift[n // LANES, LANES]
    return lambda: [step(float32(DT), bodies, velocities) for step in steps]


SOLVERS: Solvers = {
    **{make.__name__: {"cuda.jit": make} for make in (triad, row_sums, gaussian, box)},
    "nbody": {"cuda.jit": partial(nbody, False)},
    "nbody/rounded": {"cuda.jit": partial(nbody, True)},
}
