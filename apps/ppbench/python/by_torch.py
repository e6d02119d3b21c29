"""torch.compile, tuned, with every result stored straight into its array."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from problems import DT, RADIUS, SCALE, SOFTENING, STEPS, WEIGHTS, Solvers, Work

NAME = "PyTorch"
wait = torch.cuda.synchronize
use = torch.cuda.set_device


def upload(array: Any) -> Any:
    return torch.from_numpy(array).cuda()


def download(tensor: Any) -> Any:
    return tensor.cpu().numpy()


@functools.cache
def compiled(function: Callable[..., None]) -> Any:
    # CUDA graphs would copy the inputs, and a launch costs far less than any of these kernels.
    return torch.compile(function, fullgraph=True, dynamic=False, mode="max-autotune-no-cudagraphs")


def call(function: Callable[..., None], *arrays: Any) -> Work:
    return functools.partial(compiled(function), *arrays)


def triad(a: Any, b: Any, c: Any) -> None:
    c.copy_(a + SCALE * b)


def row_sums(a: Any, sums: Any) -> None:
    sums.copy_(a.sum(1))


def gaussian(image: Any, interior: Any) -> None:
    m = len(interior)
    taps = [(dy, dx) for dy in range(5) for dx in range(5)]
    interior.copy_(sum(WEIGHTS[y] * WEIGHTS[x] * image[y : y + m, x : x + m] for y, x in taps))


def box(image: Any, out: Any) -> None:
    n = len(image)
    at = torch.arange(n, device=image.device)
    near = [(at + offset).clamp(0, n - 1) for offset in range(-RADIUS, RADIUS + 1)]
    total = sum(image[rows[:, None], columns].int() for rows in near for columns in near)
    out.copy_((total + len(near) ** 2 // 2) // len(near) ** 2)


def nbody(bodies: Any, velocities: Any) -> None:
    dx, dy, dz = (bodies[None, :, axis] - bodies[:, None, axis] for axis in range(3))
    inverse = torch.rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING)
    strength = bodies[None, :, 3] * inverse * inverse * inverse
    velocities += DT * torch.stack([(apart * strength).sum(1) for apart in (dx, dy, dz)], 1)
    bodies[:, :3] += DT * velocities


def heat_step(u: Any, interior: Any) -> None:
    interior.copy_(0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]))


# Views are made outside what is compiled, or the result would pass through a temporary.
def heat(u: Any, v: Any) -> Work:
    steps = [call(heat_step, u, v[1:-1, 1:-1]), call(heat_step, v, u[1:-1, 1:-1])] * (STEPS // 2)
    return lambda: [step() for step in steps]


SOLVERS: Solvers = {
    **{
        function.__name__: {"torch.compile": functools.partial(call, function)}
        for function in (triad, row_sums, box, nbody)
    },
    "gaussian": {"torch.compile": lambda image, out: call(gaussian, image, out[2:-2, 2:-2])},
    "heat": {"torch.compile": heat},
}
