"""CuPy: its own operations, and the RawKernels of by_cupy.cu."""

from functools import partial
from pathlib import Path
from typing import Any

import cupy

from problems import DT, SCALE, Solvers, Work

NAME = "CuPy"
upload = cupy.asarray
download = cupy.asnumpy
wait = cupy.cuda.runtime.deviceSynchronize

LANES = 256


def use(ordinal: int) -> None:
    cupy.cuda.Device(ordinal).use()


def kernel(name: str, n: int, rows: int = 1, tile: int = LANES, root: str = "rsqrtf") -> Any:
    macros = {"N": n, "ROWS": rows, "TILE": tile, "INVERSE_ROOT": root}
    options = tuple(f"-D{macro}={value}" for macro, value in macros.items())
    return cupy.RawKernel(Path(__file__).with_suffix(".cu").read_text(), name, options)


def blocks(count: int, each: int = LANES) -> int:
    return -(-count // each)


def triad_elementwise(a: Any, b: Any, c: Any) -> Work:
    triad = cupy.ElementwiseKernel("float32 s, float32 a, float32 b", "float32 c", "c = a + s * b")
    return partial(triad, SCALE, a, b, c)


def triad(a: Any, b: Any, c: Any) -> Work:
    arguments = (cupy.float32(SCALE), a, b, c)
    return partial(kernel("triad", a.size), (blocks(a.size // 4),), (LANES,), arguments)


def row_sums_built_in(a: Any, sums: Any) -> Work:
    return partial(a.sum, axis=1, out=sums)


def row_sums(a: Any, sums: Any) -> Work:
    return partial(kernel("row_sums", len(a)), (len(a),), (LANES,), (a, sums))


def blur(name: str, rows: int, image: Any, out: Any) -> Work:
    grid = blocks(image[0].size), blocks(len(image), rows)
    return partial(kernel(name, len(image), rows), grid, (LANES,), (image, out))


def nbody(root: str, tile: int, bodies: Any, velocities: Any) -> Work:
    steps = [kernel(name, len(bodies), tile=tile, root=root) for name in ("pull", "drift")]
    arguments = (cupy.float32(DT), bodies, velocities)
    return lambda: [step((len(bodies) // tile,), (tile,), arguments) for step in steps]


SOLVERS: Solvers = {
    "triad": {"ElementwiseKernel": triad_elementwise, "RawKernel": triad},
    "row_sums": {"sum": row_sums_built_in, "RawKernel": row_sums},
    **{
        name: {f"RawKernel, {rows} rows a thread": partial(blur, name, rows) for rows in (1, 4, 8)}
        for name in ("gaussian", "box")
    },
    **{
        case: {f"RawKernel, tiles of {tile}": partial(nbody, root, tile) for tile in (128, 256)}
        for case, root in (("nbody", "rsqrtf"), ("nbody/rounded", "1.0f/sqrtf"))
    },
}
