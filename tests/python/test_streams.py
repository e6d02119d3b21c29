"""GPU arrays on the stand-in for the CUDA driver, where a missing wait gives a wrong answer.

It runs no real kernel, so the loops run on the CPU, and the card sees the copies around them.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import dlpack
import perfport
from support import KERNELS, address, integers, poisoned

pytestmark = pytest.mark.skipif(
    "FAKE_CUDA_VERSION" not in os.environ, reason="needs the stand-in for the CUDA driver"
)

N = 1001
current_stream = 0


class Card:
    """Its memory is the host's, so a test can see what has happened so far."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal, self.driver = ordinal, ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        self.driver.cuDevicePrimaryCtxRetain(byref(context), ordinal)
        self.driver.cuCtxPushCurrent_v2(context)

    def new_stream(self) -> int:
        stream = c_void_p()
        self.driver.cuStreamCreate(byref(stream), 1)
        return stream.value

    def allocate(self) -> Any:
        pointer = c_void_p()
        self.driver.cuMemAlloc_v2(byref(pointer), c_size_t(4 * N))
        return memory_at(pointer.value)

    def copy(self, to: Any, source: Any, stream: int) -> None:
        self.driver.cuMemcpyAsync(address(to), address(source), c_size_t(4 * N), c_void_p(stream))

    def wait(self, stream: int) -> None:
        self.driver.cuStreamSynchronize(c_void_p(stream))

    def share(self, kind: type, memory: Any) -> Any:
        return kind(memory.ctypes.data, memory.size, (dlpack.CUDA, self.ordinal))


def memory_at(pointer: int) -> Any:
    return np.ctypeslib.as_array((ctypes.c_int32 * N).from_address(pointer))


def export(producer: dlpack.Producer, out: Any) -> int:
    out[0] = producer.lend()
    return 0


def tell_stream(device_type: int, device_id: int, out: Any) -> int:
    out[0] = current_stream
    return 0


class LikeTorch(dlpack.Producer):
    api = dlpack.ExchangeApi(
        major=1,
        export=dlpack.ExchangeApi.Export(export),
        current_stream=dlpack.ExchangeApi.CurrentStream(tell_stream),
    )
    name = b"dlpack_exchange_api"
    __dlpack_c_exchange_api__ = dlpack.new_capsule(ctypes.addressof(api), name, None)


class LikeCupy(dlpack.Producer):
    __module__ = "cupy"


@pytest.fixture(params=[0, 1])
def card(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Card]:
    global current_stream
    made = Card(request.param)
    current_stream = made.new_stream()
    cuda = SimpleNamespace(get_current_stream=lambda card: SimpleNamespace(ptr=current_stream))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    yield made
    made.driver.cuCtxPopCurrent_v2(byref(c_void_p()))


@pytest.fixture(scope="module")
def on_cpu() -> perfport.Module:
    return perfport.load(KERNELS / "arrays.c", device="tbb")


@pytest.mark.parametrize("kind", [LikeTorch, LikeCupy])
def test_a_call_is_ordered_in_the_current_stream(
    card: Card, on_cpu: perfport.Module, kind: type
) -> None:
    values, memory, result = integers(N), card.allocate(), poisoned(N)
    card.copy(memory, values, current_stream)
    given = card.share(kind, memory)
    on_cpu.add(N, given, values, given)
    card.copy(result, memory, current_stream)
    card.wait(current_stream)
    assert np.array_equal(result, 2 * values)
    assert given.loans == 0 and set(given.streams) <= {-1}


def test_another_library_finds_the_call_finished(card: Card, on_cpu: perfport.Module) -> None:
    values, memory = integers(N), card.allocate()
    card.copy(memory, values, 0)
    given = card.share(dlpack.Producer, memory)
    on_cpu.bump(0, N, given)
    assert np.array_equal(memory, values + 1) and given.streams == [1]


def test_overlapping_views(card: Card, on_cpu: perfport.Module) -> None:
    memory = card.allocate()
    memory[0] = 5
    on_cpu.follow(N - 1, card.share(LikeCupy, memory[:-1]), card.share(LikeTorch, memory[1:]))
    card.wait(current_stream)
    assert np.array_equal(memory, 5 + np.arange(N))


def test_an_array_is_copied_on_the_card_without_a_wait(card: Card) -> None:
    values, memory = integers(N), card.allocate()
    card.copy(memory, values, current_stream)
    resident = perfport.Array(card.share(LikeTorch, memory))
    assert not np.array_equal(memory, values)
    overwritten = poisoned(N)
    card.copy(memory, overwritten, current_stream)
    card.wait(current_stream)
    assert resident.device == f"cuda:{card.ordinal}"
    assert np.array_equal(resident.numpy(), values)


def test_an_exported_array_is_ordered_both_ways(card: Card, on_cpu: perfport.Module) -> None:
    values, more, result = integers(N), integers(N), poisoned(N)
    resident = perfport.Array(values, device=f"cuda:{card.ordinal}")
    assert resident.__dlpack_device__() == (dlpack.CUDA, card.ordinal)
    capsule = resident.__dlpack__(stream=current_stream, max_version=(1, 0))
    view = memory_at(dlpack.open_capsule(capsule, dlpack.VERSIONED).contents.tensor.data)
    card.copy(result, view, current_stream)
    card.wait(current_stream)
    assert np.array_equal(result, values)

    card.copy(view, more, current_stream)
    on_cpu.bump(0, N, resident)
    on_cpu.bump(0, N - 1, card.share(LikeCupy, view[1:]))
    card.copy(result, view, current_stream)
    card.wait(current_stream)
    assert result[0] == more[0] + 1 and np.array_equal(result[1:], more[1:] + 2)

    with pytest.raises(BufferError, match="a view keeps the Array on cuda"):
        np.asarray(resident)
    card.copy(view, values, current_stream)
    del capsule
    assert np.array_equal(np.asarray(resident), values)


def test_refusals_name_the_parameter_and_return_the_array(
    card: Card, on_cpu: perfport.Module
) -> None:
    given = card.share(LikeTorch, card.allocate())
    with pytest.raises(perfport.CallError, match="'values' is too short"):
        on_cpu.bump(0, N + 1, given)
    with pytest.raises(perfport.CallError, match="'cursor' cannot keep another library's"):
        perfport.load(KERNELS / "variables.c").cursor = given
    given.shape[0] = N + 1
    with pytest.raises(perfport.CallError, match="(?s)pass the end of the allocation.*'values'"):
        on_cpu.bump(0, 1, given)
    assert given.loans == 0
