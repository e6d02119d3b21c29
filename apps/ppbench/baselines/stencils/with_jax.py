"""The wave and Gray-Scott by JAX: a jitted loop on donated buffers, in the faster of two forms."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

import peer
from peer import Array, Job, Operand

Fields = tuple[Operand, ...]
Step = Callable[..., Fields]


def wave_by_update(u: Operand, prev: Operand, c: Operand) -> Fields:
    inner = peer.WAVE_INTERIOR
    following = 2 * u[inner] - prev[inner] + c[inner] * peer.interior_laplacian(u)
    return prev.at[inner].set(following), u, c


def wave_by_padding(u: Operand, prev: Operand, c: Operand) -> Fields:
    # The fixed cells are the same in both time levels, so this keeps them.
    return 2 * u - prev + c * jnp.pad(peer.interior_laplacian(u), peer.WAVE_RADIUS), u, c


def gray_scott_by_rolling(u: Operand, v: Operand) -> Fields:
    return peer.gray_scott(u, v, lambda a: peer.rolled_laplacian(a, jnp.roll))


def gray_scott_by_padding(u: Operand, v: Operand) -> Fields:
    def laplacian(a: Operand) -> Operand:
        wide = jnp.pad(a, 1, mode="wrap")
        return wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:] - 4 * a

    return peer.gray_scott(u, v, laplacian)


FORMS: dict[str, list[Step]] = {
    "wave": [wave_by_update, wave_by_padding],
    "gray_scott": [gray_scott_by_rolling, gray_scott_by_padding],
}


class JaxSolver:
    def __init__(self, job: Job, step: Step) -> None:
        # After two steps each field is back in its buffer, so the loop copies none. The barrier
        # keeps XLA from computing the first step again for each point of the second.
        def two_steps(_: int, fields: Fields) -> Fields:
            return step(*jax.lax.optimization_barrier(step(*fields)))

        def all_steps(fields: Fields) -> Operand:
            return jax.lax.fori_loop(0, job.steps // 2, two_steps, fields)

        self.description = f"JAX {jax.__version__}, {step.__name__}"
        self.job = job
        platform, _, ordinal = job.device.partition(":")
        self.device = jax.devices(platform)[int(ordinal or 0)]
        self.all_steps = jax.jit(all_steps, donate_argnums=0)
        self.reset()
        self.run()

    def reset(self) -> None:
        self.fields = jax.block_until_ready(
            tuple(jax.device_put(a, self.device, may_alias=False) for a in self.job.fields)
        )

    def run(self) -> None:
        self.fields = jax.block_until_ready(self.all_steps(self.fields))

    def read(self, field: int) -> Array:
        return np.asarray(self.fields[field])


def prepare(job: Job) -> JaxSolver:
    return min((JaxSolver(job, step) for step in FORMS[job.stencil]), key=peer.seconds_of)


if __name__ == "__main__":
    peer.serve(prepare)
