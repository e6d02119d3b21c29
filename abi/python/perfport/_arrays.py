"""The methods of Array that are easier said in Python. Only these need NumPy."""

import operator
from typing import Any

from perfport._native import Array


def to_shape(shape: Any) -> list[int]:
    extents = [operator.index(each) for each in (shape if hasattr(shape, "__iter__") else [shape])]
    if not all(0 <= extent < 2**63 for extent in extents):
        raise ValueError(f"the shape {shape} has a negative extent, or fits in no memory")
    return extents


def describe(array: Array) -> str:
    return f"<perfport.Array {array.shape} of {array.dtype} on {array.device}>"


def to_numpy(array: Array) -> Any:
    import numpy

    return numpy.frombuffer(array._read(), array.dtype).reshape(array.shape)


def view_in_numpy(array: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    """NumPy asks only when the buffer protocol has failed, as it does for structs."""
    import numpy

    if copy:
        return numpy.asarray(to_numpy(array), dtype)
    view = numpy.frombuffer(memoryview(array._as_bytes()), array.dtype).reshape(array.shape)
    if copy is False and dtype is not None and numpy.dtype(dtype) != view.dtype:
        raise ValueError("another dtype needs a copy")
    return numpy.asarray(view, dtype)
