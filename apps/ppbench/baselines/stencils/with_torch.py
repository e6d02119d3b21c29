"""The wave and Gray-Scott by torch.compile: one tuned kernel a step, and no copy."""

import numpy as np
import torch

import peer
from peer import Array, Job, Operand


def wave_step(u: Operand, prev_interior: Operand, c_interior: Operand) -> None:
    # The views are made outside, or the result would pass through a temporary.
    change = c_interior * peer.interior_laplacian(u)
    prev_interior.copy_(2 * u[peer.WAVE_INTERIOR] - prev_interior + change)


def gray_scott_step(u: Operand, v: Operand) -> tuple[Operand, Operand]:
    return peer.gray_scott(u, v, lambda a: peer.rolled_laplacian(a, torch.roll))


class TorchSolver:
    def __init__(self, job: Job) -> None:
        self.description = f"torch.compile {torch.__version__}, max-autotune"
        self.job = job
        self.device = torch.device(job.device)
        # CUDA graphs would copy the inputs, and a launch costs far less than a step.
        self.step = torch.compile(
            {"wave": wave_step, "gray_scott": gray_scott_step}[job.stencil],
            fullgraph=True,
            dynamic=False,
            mode="max-autotune-no-cudagraphs",
        )
        self.reset()
        self.run()

    def reset(self) -> None:
        self.fields = [torch.from_numpy(a).to(self.device, copy=True) for a in self.job.fields]
        self.wait()

    def run(self) -> None:
        if self.job.stencil == "wave":
            u, prev, _ = self.fields
            u_interior, prev_interior, c_interior = (a[peer.WAVE_INTERIOR] for a in self.fields)
            for _ in range(self.job.steps // 2):
                self.step(u, prev_interior, c_interior)
                self.step(prev, u_interior, c_interior)
        else:
            for _ in range(self.job.steps):
                self.fields = list(self.step(*self.fields))
        self.wait()

    def read(self, field: int) -> Array:
        return np.asarray(self.fields[field].cpu().numpy())

    def wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)


if __name__ == "__main__":
    peer.serve(TorchSolver)
