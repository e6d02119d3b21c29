"""Other libraries' arrays on the host: what is used in place, and what is refused."""

import array
import ctypes
import gc
import mmap
import sys
from typing import Any

import numpy as np
import pytest

import perfport
from dlpack import IS_COPY, OPENCL, READ_ONLY, Producer
from support import integers, poisoned


class OnlyDlpack:
    def __init__(self, wrapped: Any) -> None:
        self.wrapped = wrapped

    def __dlpack_device__(self) -> Any:
        return self.wrapped.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        return self.wrapped.__dlpack__(**options)


class OldDlpack(OnlyDlpack):
    def __dlpack__(self, stream: Any = None) -> Any:
        return self.wrapped.__dlpack__()


def frozen(values: Any) -> Any:
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "wrap",
    [
        OnlyDlpack,
        OldDlpack,
        memoryview,
        lambda values: (ctypes.c_int * 6).from_buffer(values),
        lambda values: values.reshape(2, 1, 3),
        lambda values: values.reshape(6, 1).T,
    ],
)
def test_written_in_place(arrays: perfport.Module, wrap: Any) -> None:
    a, b, out = integers(6), integers(6), poisoned(6)
    references = sys.getrefcount(out)
    arrays.add(6, wrap(a), wrap(b), wrap(out))
    assert np.array_equal(out, a + b)
    gc.collect()
    assert sys.getrefcount(out) == references


def test_the_standard_librarys_arrays(arrays: perfport.Module, device: str) -> None:
    values = array.array("i", [4, 5, 6])
    arrays.bump(0, 3, values, device=device)
    values.append(0)  # which an export that had not ended would forbid
    assert values.tolist() == [5, 6, 7, 0]
    with mmap.mmap(-1, 16) as pages, memoryview(pages).cast("i") as view:
        arrays.bump(1, 3, view, device=device)
        assert view.tolist() == [0, 1, 1, 0]


def test_text_bytes_and_null(arrays: perfport.Module) -> None:
    assert arrays.count_letter(6, b"banana", ord("a")) == 3
    assert arrays.first_byte(np.uint16([0x1234]).view(np.uint8)) == 0x34
    assert (arrays.is_null(None), arrays.is_null(integers(1))) == (1, 0)
    with pytest.raises(perfport.CallError, match="'values' is null"):
        arrays.first(None)


@pytest.mark.parametrize(
    "wrap", [frozen, lambda a: OnlyDlpack(frozen(a)), lambda a: memoryview(a.tobytes()).cast("i")]
)
def test_immutable_arrays_are_inputs_only(arrays: perfport.Module, device: str, wrap: Any) -> None:
    values = integers(7)
    expected = values.copy()
    assert arrays.total(7, wrap(values), device=device) == expected.sum()
    assert arrays.first(wrap(values), device=device) == expected[0]
    with pytest.raises(perfport.CallError, match=r"bump\(\): 'values' is read-only"):
        arrays.bump(0, 7, wrap(values), device=device)
    assert np.array_equal(values, expected)


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        (integers(8)[::2], ValueError, "is a strided view"),
        (integers(4)[::-1], ValueError, "is a strided view"),
        (integers(4, 4)[:, :2], ValueError, "is a strided view"),
        (OnlyDlpack(integers(8)[::2]), ValueError, "is a strided view"),
        (np.broadcast_to(np.int32(1), 4), ValueError, "is a strided view"),
        (integers(2, 3).T, ValueError, "is in Fortran order"),
        (OldDlpack(integers(2, 3).T), ValueError, "is in Fortran order"),
        (integers(4).astype(">i4"), TypeError, "not of big-endian int32"),
        (np.zeros(17, np.uint8)[1:].view(np.int32), ValueError, "is not aligned"),
        (np.ma.masked_array(integers(4)), ValueError, "is a masked array"),
        (np.zeros(4, "datetime64[s]"), TypeError, "cannot be shared"),
        (np.zeros(4, object), TypeError, "needs elements of int32"),
        (np.zeros(4, [("x", "i4")]), TypeError, "not of structs"),
        (OnlyDlpack(np.zeros(4, np.float16)), TypeError, "not of float16"),
        (OldDlpack(frozen(integers(4))), TypeError, "cannot be shared"),
        (bytes(16), TypeError, "not of uint8"),
        ([1, 2, 3, 4], TypeError, "needs an array .* not list"),
        (4, TypeError, "needs an array"),
    ],
)
def test_refusals(arrays: perfport.Module, values: Any, error: type, message: str) -> None:
    out = poisoned(4)
    with pytest.raises(error, match=f"'b' .*{message}|'b' {message}"):
        arrays.add(4, integers(4), values, out)
    assert np.array_equal(out, poisoned(4))


def test_a_short_array(arrays: perfport.Module, device: str) -> None:
    whole = poisoned(100)
    with pytest.raises(perfport.CallError, match="'out' is too short.* 99 elements"):
        arrays.add(100, integers(100), integers(100), whole[:99], device=device)
    assert whole[99] == poisoned(1)[0]


def test_what_a_producer_says_is_heeded(arrays: perfport.Module) -> None:
    values = integers(5)
    expected = values + [0, 1, 1, 1, 1]
    producer = Producer(values.ctypes.data, 4)
    producer.managed.tensor.byte_offset = 4
    arrays.bump(0, 4, producer)
    assert producer.streams == [None]
    for producer.managed.flags in (READ_ONLY, IS_COPY):
        with pytest.raises(perfport.CallError, match="'values' is read-only"):
            arrays.bump(0, 4, producer)
    producer.managed.tensor.device_type = OPENCL
    with pytest.raises(perfport.CallError, match="'values' is on a kind of device"):
        arrays.total(4, producer)
    producer.managed.major = 2
    with pytest.raises(TypeError, match="'values' comes in DLPack 2"):
        arrays.total(4, producer)
    assert np.array_equal(values, expected) and producer.loans == 0


def test_jax_arrays_are_inputs_only(arrays: perfport.Module) -> None:
    jax = pytest.importorskip("jax")
    values = integers(33)
    for where in {jax.devices()[0], jax.devices("cpu")[0]}:
        given = jax.device_put(values, where) * 2
        assert arrays.total(33, given) == 2 * values.sum()
        with pytest.raises(perfport.CallError, match="'values' is read-only"):
            arrays.bump(0, 33, given)
        assert np.array_equal(given, 2 * values)
    assert np.array_equal(jax.dlpack.from_dlpack(perfport.Array(values)), values)


def test_pytorch_tensors(arrays: perfport.Module) -> None:
    torch = pytest.importorskip("torch")
    tensor = torch.arange(6, dtype=torch.int32)
    arrays.bump(torch.tensor(0), 4, tensor[2:])
    assert tensor.tolist() == [0, 1, 3, 4, 5, 6]
    for refused, message in [
        (torch.ones(6, requires_grad=True), "requires grad"),
        (tensor._neg_view(), "is a negated"),
        (torch.ones(6, dtype=torch.complex64).conj(), "(needs elements|cannot be shared)"),
        (tensor.reshape(2, 3).T, "is in Fortran order"),
        (tensor.to(torch.bfloat16), "needs elements of int32, not of bfloat16"),
        (tensor.to_sparse(), "cannot be shared"),
        (tensor.to("meta"), ""),
    ]:
        with pytest.raises((TypeError, ValueError), match=f"'values' {message}"):
            arrays.total(6, refused)


def test_autograd_notices_a_write(arrays: perfport.Module) -> None:
    torch = pytest.importorskip("torch")
    saved = torch.arange(3, dtype=torch.int32)
    loss = (torch.ones(3, requires_grad=True) * saved).sum()
    arrays.bump(0, 3, saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
