"""perfport.Array."""

import gc
from typing import Any

import numpy as np
import pytest

import perfport
from support import integers


def has_own_memory(device: str) -> bool:
    return any(d.id == device and not d.capabilities.get("host_memory") for d in perfport.devices())


def test_it_stays_resident(arrays: perfport.Module, device: str) -> None:
    values = integers(1001)
    resident = perfport.Array(values)
    arrays.bump(0, 1001, resident, device=device)
    assert np.array_equal(resident.numpy(), values + 1)
    assert arrays.bump.explain(0, 1001, resident, device=device).bytes_moved == 0
    assert resident.device == (device if has_own_memory(device) else "host")
    assert np.array_equal(resident.numpy(), values + 2)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (2, 3, 4)])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32"])
def test_shapes_and_types_survive(shape: tuple[int, ...], dtype: str) -> None:
    values = integers(*shape).astype(dtype)
    resident = perfport.Array(values)
    assert (resident.shape, resident.dtype, resident.nbytes) == (shape, dtype, values.nbytes)
    copies = resident.numpy(), np.asarray(resident), np.from_dlpack(resident)
    for copy in (*copies, perfport.Array(resident).numpy()):
        assert copy.dtype == dtype and np.array_equal(copy, values)
    assert np.array_equal(perfport.Array.zeros(shape, values.dtype), np.zeros(shape))


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack])
def test_a_view_is_the_same_memory(arrays: perfport.Module, device: str, share: Any) -> None:
    resident = perfport.Array.zeros(9, np.int32)
    arrays.bump(0, 9, resident, device=device)
    view = share(resident.move_to("host"))
    view[0] = 10
    arrays.bump(0, 3, resident, device=device)
    arrays.bump(0, 2, view[7:], device=device)
    del resident
    gc.collect()
    assert view.tolist() == [11, 2, 2, 1, 1, 1, 1, 2, 2]


def test_copies_are_apart() -> None:
    values = integers(4)
    resident = perfport.Array(values)
    for copy in (resident.numpy(), np.array(resident), np.from_dlpack(resident, copy=True)):
        copy[:] = 0
    assert np.array_equal(resident, values)
    resident.assign(values + 1)
    resident.assign(resident)
    assert np.array_equal(resident, values + 1)


def test_moving(device: str) -> None:
    values = integers(100)
    if device == "reference":
        with pytest.raises(perfport.DeviceError, match="reference"):
            perfport.Array(values, device=device)
        return
    resident = perfport.Array(values, device=device)
    assert resident.device == (device if has_own_memory(device) else "host")
    assert repr(resident.move_to("host")) == "<perfport.Array (100,) of int32 on host>"
    assert np.array_equal(resident, values)


def test_refusals() -> None:
    resident = perfport.Array.zeros(4, "int32")
    for action, error, message in [
        (lambda: perfport.Array([1, 2]), TypeError, "'source' needs an array"),
        (lambda: perfport.Array(np.zeros(2, complex)), TypeError, "cannot hold complex128"),
        (lambda: perfport.Array(np.zeros(2, [("o", object)])), TypeError, "cannot hold"),
        (lambda: perfport.Array.zeros(2, ">f4"), TypeError, "cannot hold >f4"),
        (lambda: perfport.Array.zeros((2, -1)), ValueError, "negative"),
        (lambda: perfport.Array.zeros((1 << 40, 1 << 40)), ValueError, "fits in no memory"),
        (lambda: perfport.Array.zeros(1 << 55), MemoryError, "memory"),
        (lambda: perfport.Array.zeros(2.0), TypeError, "integer"),
        (lambda: resident.assign(np.zeros(4)), TypeError, "float64, not of int32"),
        (lambda: resident.assign(integers(2, 2)), ValueError, "another shape"),
        (lambda: resident.move_to("auto"), ValueError, "not one device"),
        (lambda: resident.__dlpack__(dl_device=(4, 0)), BufferError, "only on the CPU"),
    ]:
        with pytest.raises(error, match=message):
            action()
