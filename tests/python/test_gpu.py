"""PyTorch's and CuPy's arrays on a real card."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

import perfport
from support import EXAMPLES, KERNELS, address, build_serial, integers, rng

pytestmark = pytest.mark.skipif(
    not any(device.plugin == "cuda" for device in perfport.devices()), reason="needs a CUDA card"
)

N = 1_000_003


class Torch:
    def __init__(self) -> None:
        self.torch = pytest.importorskip("torch")
        self.from_dlpack = self.torch.from_dlpack

    def upload(self, values: Any) -> Any:
        return self.torch.from_numpy(values).cuda()

    def download(self, array: Any) -> Any:
        return array.cpu().numpy()

    def stream(self, is_default: bool) -> Any:
        return self.torch.cuda.stream(None if is_default else self.torch.cuda.Stream())

    def delay(self) -> None:
        self.torch.cuda._sleep(400_000_000)

    def is_idle(self) -> bool:
        return self.torch.cuda.current_stream().query()


class Cupy:
    def __init__(self) -> None:
        self.cupy = cupy = pytest.importorskip("cupy")
        self.from_dlpack, self.upload, self.download = cupy.from_dlpack, cupy.asarray, cupy.asnumpy
        self.spin = cupy.RawKernel((KERNELS / "delay.cu").read_text(), "delay")

    def stream(self, is_default: bool) -> Any:
        return self.cupy.cuda.Stream(null=is_default, non_blocking=not is_default)

    def delay(self) -> None:
        self.spin((1,), (1,), (np.int64(400_000_000),))

    def is_idle(self) -> bool:
        return self.cupy.cuda.get_current_stream().done


@pytest.fixture(params=[Torch, Cupy])
def library(request: pytest.FixtureRequest) -> Any:
    return request.param()


def test_heat_runs_in_place(library: Any, tmp_path: Path) -> None:
    n, steps = 515, 21
    u, v = rng.random((2, n, n))
    on_card = library.upload(u), library.upload(v)
    report = perfport.load(EXAMPLES / "heat.c", fp="exact").heat.explain(n, steps, *on_card)
    build_serial(EXAMPLES / "heat.c", tmp_path).heat(n, steps, address(u), address(v))
    assert report.bytes_moved == 0 and {loop.device for loop in report.loops} == {"cuda:0"}
    assert np.array_equal(library.download(on_card[0]), u)
    assert np.array_equal(library.download(on_card[1]), v)


@pytest.mark.parametrize("is_default", [True, False])
def test_ordered_in_the_stream(arrays: perfport.Module, library: Any, is_default: bool) -> None:
    values = integers(N)
    with library.stream(is_default):
        for is_warm in (False, True):
            a = library.upload(values)
            out = a * 0
            library.delay()
            a += 1
            arrays.add(N, a, a * 2, out)  # whose second input is freed at once, and then reused
            reused = a * 0
            out += reused + 1
            assert not (is_warm and library.is_idle()), "the call waited for the card"
            assert np.array_equal(library.download(out), 3 * (values + 1) + 1)


def test_any_device_may_run_it(arrays: perfport.Module, library: Any, device: str) -> None:
    values = integers(1003)
    array = library.upload(values)
    arrays.add(1001, array[1:-1], values, array[1:-1], device=device)
    values[1:-1] += values[:-2].copy()
    assert np.array_equal(library.download(array), values)
    assert arrays.total(0, array[:0], device=device) == 0


def test_refusals(arrays: perfport.Module, library: Any) -> None:
    array = library.upload(integers(8))
    with pytest.raises(perfport.CallError, match="'values' is a strided view"):
        arrays.bump(0, 4, array[::2])
    with pytest.raises(perfport.CallError, match="'values' is too short"):
        arrays.bump(0, 9, array)
    with pytest.raises(TypeError, match="'values' needs elements of int32, not of float64"):
        arrays.bump(0, 1, library.upload(np.zeros(1)))


@pytest.mark.parametrize("is_default", [True, False])
def test_a_view_of_an_array(arrays: perfport.Module, library: Any, is_default: bool) -> None:
    values = integers(N)
    with library.stream(is_default):
        resident = perfport.Array(library.upload(values))
        arrays.bump(0, N, resident, device="cuda")
        view = library.from_dlpack(resident)
        for target in (resident, view):
            library.delay()
            view *= 2
            arrays.bump(0, N, target)
        assert np.array_equal(library.download(view), 4 * values + 7)
        library.delay()
        view -= 7
        del view, target
    assert np.array_equal(np.asarray(resident), 4 * values)


def test_two_libraries_on_two_streams(arrays: perfport.Module) -> None:
    torch, cupy, values = Torch(), Cupy(), integers(N)
    with torch.stream(False), cupy.stream(False):
        for _ in range(2):
            a, out = torch.upload(values), cupy.upload(values * 0)
            torch.delay()
            a += 1
            arrays.add(N, a, values, out)
            assert np.array_equal(cupy.download(out), 2 * values + 1)


def test_pinned_and_managed_memory(arrays: perfport.Module) -> None:
    torch, cupy = Torch().torch, Cupy().cupy
    pinned = torch.zeros(5, dtype=torch.int32).pin_memory()
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        managed = cupy.ones(5, "int32")
    arrays.add(5, managed, managed, pinned)
    assert pinned.tolist() == [2] * 5


def test_a_capturing_stream_is_refused(arrays: perfport.Module) -> None:
    torch = Torch().torch
    values = torch.zeros(5, dtype=torch.int32, device="cuda")
    arrays.bump(0, 5, values)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        values += 1
        with pytest.raises(perfport.CallError, match="capturing a graph"):
            arrays.bump(0, 5, values)
