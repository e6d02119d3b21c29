"""A DLPack producer that shares whatever a test tells it to."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from typing import Any

CPU, CUDA, OPENCL = 1, 2, 4
READ_ONLY, IS_COPY = 1, 2

Deleter = ctypes.CFUNCTYPE(None, pointer)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", pointer),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class Managed(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("owner", pointer),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


class ExchangeApi(ctypes.Structure):
    Export = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER(pointer))
    CurrentStream = ctypes.PYFUNCTYPE(ctypes.c_int, c_int32, c_int32, POINTER(pointer))
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("unused", pointer * 2),
        ("export", Export),
        ("unused_too", pointer * 2),
        ("current_stream", CurrentStream),
    ]


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, c_char_p, pointer)(
    ("PyCapsule_New", ctypes.pythonapi)
)
open_capsule = ctypes.PYFUNCTYPE(POINTER(Managed), ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
VERSIONED = b"dltensor_versioned"


class Producer:
    """`count` elements of int32. `loans` counts the exports that have not been given back."""

    def __init__(self, address: int, count: int, device: tuple[int, int] = (CPU, 0)) -> None:
        self.loans = 0
        self.streams: list[int | None] = []
        self.shape = (c_int64 * 1)(count)
        self.deleter = Deleter(self.take_back)
        tensor = Tensor(address, *device, 1, 0, 32, 1, self.shape)
        self.managed = Managed(1, 0, None, self.deleter, 0, tensor)

    def lend(self) -> int:
        self.loans += 1
        return ctypes.addressof(self.managed)

    def take_back(self, managed: int) -> None:
        self.loans -= 1

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.managed.tensor.device_type, self.managed.tensor.device_id

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        self.streams.append(stream)
        return new_capsule(self.lend(), VERSIONED, None)
