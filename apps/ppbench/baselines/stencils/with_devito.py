"""The weighted stencils and the wave by Devito, with OpenMP and autotuned blocks."""

import devito
import numpy as np

import peer
from peer import Array, Job, Offset, Operand

# Devito's autotuner times this many steps of each block shape.
TUNING_STEPS = 6


class DevitoSolver:
    def __init__(self, job: Job, blocks_rows: bool) -> None:
        self.job = job
        shape = job.fields[0].shape
        grid = devito.Grid(shape=shape, dtype=job.fields[0].dtype.type)
        is_wave = job.stencil == "wave"
        weights = {} if is_wave else peer.weights_of(job.stencil)
        radius = peer.WAVE_RADIUS if is_wave else max(map(max, weights))
        # With two time levels, the wave overwrites the older one.
        self.u = u = devito.TimeFunction(
            name="u",
            grid=grid,
            space_order=radius,
            time_order=2 if is_wave else 1,
            save=devito.Buffer(2),
        )

        def at(offset: Offset) -> Operand:
            moves = zip(grid.dimensions, offset, strict=True)
            return u.subs({axis: axis + d * axis.spacing for axis, d in moves})

        if is_wave:
            c = devito.Function(name="c", grid=grid, space_order=radius)
            c.data[:] = job.fields[2]
            following = 2 * u - u.backward + c * peer.wave_laplacian(at)
        else:
            following = sum(weight * at(offset) for offset, weight in weights.items())
        self.operator = devito.Operator(
            devito.Eq(u.forward, following),
            opt=("advanced", {"blockinner": blocks_rows}),
            language="openmp",
        )

        self.arguments = {"time_m": 0}
        for axis, size in zip(grid.dimensions, shape, strict=True):
            self.arguments |= {axis.min_name: radius, axis.max_name: size - 1 - radius}
        self.reset()
        self.operator.apply(
            time_M=TUNING_STEPS, autotune=("aggressive", "destructive"), **self.arguments
        )
        # Only this private record tells what won, without which each run would tune again.
        tuned = self.operator._state["autotuning"][-1].get("tuned", {})
        self.arguments |= tuned
        blocks = "x".join(str(value) for name, value in tuned.items() if "blk" in name)
        self.description = f"Devito {devito.__version__}, blocks: {blocks or 'none'}"

    def reset(self) -> None:
        self.u.data[0] = self.job.fields[0]
        self.u.data[1] = self.job.fields[1 if self.job.stencil == "wave" else 0]

    def run(self) -> None:
        self.operator.apply(time_M=self.job.steps - 1, **self.arguments)

    def read(self, field: int) -> Array:
        return np.asarray(self.u.data[field])


def prepare(job: Job) -> DevitoSolver:
    if job.fields[0].ndim == 3:
        return DevitoSolver(job, blocks_rows=False)
    # By default a plane gets no blocks, and its rows are dealt to the threads one by one.
    return min((DevitoSolver(job, choice) for choice in (False, True)), key=peer.seconds_of)


if __name__ == "__main__":
    devito.configuration["log-level"] = "ERROR"
    peer.serve(prepare)
