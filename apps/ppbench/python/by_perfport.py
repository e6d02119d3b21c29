"""Our side, on any library's arrays; and perfport.Array as such a library."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import perfport
from problems import DT, RADIUS, SCALE, STEPS, Work

upload = perfport.Array
download = perfport.Array.numpy
wait = perfport.synchronize


@functools.cache
def load(file: str, device: str, **defines: str) -> perfport.Module:
    return perfport.load(Path(__file__).with_name(file), defines=defines, device=device)


def explain(work: Any) -> object:
    return work.func.explain(*work.args)


def triad(device: str, a: Any, b: Any, c: Any) -> Work:
    function = load("stream.c", device, REAL="float").triad
    return functools.partial(function, a.shape[0], SCALE, a, b, c)


def row_sums(device: str, a: Any, sums: Any) -> Work:
    return functools.partial(load("python.c", device).row_sums, *a.shape, a, sums)


def gaussian(device: str, image: Any, out: Any) -> Work:
    return functools.partial(load("python.c", device).gaussian, len(image), image, out)


def box(device: str, image: Any, out: Any) -> Work:
    return functools.partial(load("blur.c", device).blur, *image.shape, RADIUS, image, out)


def nbody(device: str, bodies: Any, velocities: Any, **defines: str) -> Work:
    function = load("nbody.c", device, **defines).nbody
    return functools.partial(function, len(bodies), DT, bodies, velocities)


def heat(device: str, u: Any, v: Any) -> Work:
    return functools.partial(load("heat.c", device).heat, len(u), STEPS, u, v)


SOLVERS: dict[str, Callable[..., Work]] = {
    "triad": triad,
    "row_sums": row_sums,
    "gaussian": gaussian,
    "box": box,
    "nbody": functools.partial(nbody, INVERSE_ROOT="rsqrtf"),
    "nbody/rounded": nbody,
    "heat": heat,
    "tiny": triad,
}
