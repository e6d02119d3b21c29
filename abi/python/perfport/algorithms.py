"""Parallel algorithms on any device, with the meanings that perfport/algorithms.h gives them.

Arrays are those that a Function takes, of 32- or 64-bit numbers. A result goes to `out`, where
there is one, or else to a new array: of the input's library for NumPy, CuPy and PyTorch, and
otherwise a perfport.Array. `op` is the name of an operator, or a Function of two elements.
`device` is as for a Function, and `variant` runs only that one.
"""

from typing import Any

from perfport._algorithm_calls import Call, Operator, first
from perfport._native import Function

__all__ = [
    "arg_max",
    "arg_min",
    "exclusive_scan",
    "fill",
    "gather",
    "gemm",
    "gemv",
    "histogram",
    "inclusive_scan",
    "lower_bound",
    "random",
    "reduce",
    "reduce_by_key",
    "scatter",
    "select",
    "select_if",
    "sort",
    "sort_by_key",
    "spmv",
    "unique",
    "upper_bound",
]

_ASCENDING = 1
_DESCENDING = 2


def fill(out: Any, value: float, *, device: object = None, variant: str | None = None) -> Any:
    """Sets every element, and returns `out`."""
    Call("fill", device, variant).run({}, {"out": out}, {"value": value})
    return out


def random(
    out: Any, seed: int, first: int = 0, *, device: object = None, variant: str | None = None
) -> Any:
    """Fills `out` from element `first` of the seed's stream: random bits, or floats in [0, 1)."""
    call = Call("random", device, variant)
    call.run({}, {"out": out}, words=[call.word("seed", seed), call.word("first", first)])
    return out


def reduce(
    x: Any,
    op: Operator = "sum",
    initial: float | None = None,
    *,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """Combines `initial`, by default the identity, and every element, in their own type."""
    call = Call("reduce", device, variant)
    start = call.initial(initial, op, call.describe("x", x, None).dtype)
    return call.run({"x": x}, {}, {"initial": start}, op=op, answers=True)


def arg_min(x: Any, *, device: object = None, variant: str | None = None) -> int:
    """The flat index of the first NaN, or else of the first least element; -1 if there is none."""
    return int(Call("arg_min", device, variant).run({"x": x}, {}, answers=True))


def arg_max(x: Any, *, device: object = None, variant: str | None = None) -> int:
    """As `arg_min`, for the greatest."""
    return int(Call("arg_max", device, variant).run({"x": x}, {}, answers=True))


def inclusive_scan(
    x: Any,
    op: Operator = "sum",
    *,
    keys: Any = None,
    out: Any = None,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """Running totals. With `keys`, they start anew in each run of equal keys."""
    name = "inclusive_scan" if keys is None else "inclusive_segmented_scan"
    return _scan(Call(name, device, variant), keys, x, op, {}, out)


def exclusive_scan(
    x: Any,
    op: Operator = "sum",
    initial: float | None = None,
    *,
    keys: Any = None,
    out: Any = None,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """As `inclusive_scan`, of `initial` and the elements before each."""
    call = Call("exclusive_scan" if keys is None else "exclusive_segmented_scan", device, variant)
    start = call.initial(initial, op, call.describe("x", x).dtype)
    return _scan(call, keys, x, op, {"initial": start}, out)


def _scan(call: Call, keys: Any, x: Any, op: Operator, numbers: dict[str, object], out: Any) -> Any:
    out = call.output(out, x, *call.describe("x", x))
    if keys is not None:
        call.describe("keys", keys)
    call.run({"x": x} if keys is None else {"keys": keys, "x": x}, {"out": out}, numbers, op=op)
    return out


def histogram(
    x: Any,
    bins: int,
    lower: float = 0,
    width: float = 1,
    *,
    out: Any = None,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """How many elements have each value of floor((x - lower) / width) from 0 to below `bins`."""
    call = Call("histogram", device, variant)
    out = call.output(out, x, "int64", (call.word("bins", bins),))
    call.run({"x": x}, {"out": out}, {"lower": lower, "width": width})
    return out


def select(x: Any, flags: Any, *, device: object = None, variant: str | None = None) -> Any:
    """The elements whose flag, a bool or an integer, is not zero."""
    call = Call("select", device, variant)
    call.describe("flags", flags)
    out = call.output(None, x, *call.describe("x", x))
    return first(out, call.run({"x": x, "flags": flags}, {"out": out}, answers=True))


def select_if(
    x: Any,
    predicate: Function,
    parameter: float | None = None,
    *,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """The elements for which `predicate(element)` or `predicate(element, parameter)` holds."""
    if not isinstance(predicate, Function):
        raise TypeError("select_if(): 'predicate' must be a perfport.Function")
    call = Call("select_if", device, variant)
    out = call.output(None, x, *call.describe("x", x))
    numbers = {} if parameter is None else {"parameter": parameter}
    return first(out, call.run({"x": x}, {"out": out}, numbers, op=predicate, answers=True))


def unique(x: Any, *, device: object = None, variant: str | None = None) -> Any:
    """The first of each run of equal elements. Unlike NumPy's, it does not sort."""
    call = Call("unique", device, variant)
    out = call.output(None, x, *call.describe("x", x))
    return first(out, call.run({"x": x}, {"out": out}, answers=True))


def reduce_by_key(
    keys: Any,
    values: Any,
    op: Operator = "sum",
    *,
    device: object = None,
    variant: str | None = None,
) -> tuple[Any, Any]:
    """For each run of equal keys: its key, and the reduction of its values."""
    call = Call("reduce_by_key", device, variant)
    inputs = {"keys": keys, "values": values}
    outputs = {name: call.output(None, x, *call.describe(name, x)) for name, x in inputs.items()}
    count = call.run(inputs, outputs, op=op, answers=True)
    return first(outputs["keys"], count), first(outputs["values"], count)


def sort(
    keys: Any, *, descending: bool = False, device: object = None, variant: str | None = None
) -> None:
    """In place, and stable. NaNs are the greatest."""
    _sort(Call("sort", device, variant), {"keys": keys}, descending)


def sort_by_key(
    keys: Any,
    values: Any,
    *,
    descending: bool = False,
    device: object = None,
    variant: str | None = None,
) -> None:
    """As `sort`, with each value following its key."""
    _sort(Call("sort_by_key", device, variant), {"keys": keys, "values": values}, descending)


def _sort(call: Call, arrays: dict[str, Any], descending: bool) -> None:
    for name, array in arrays.items():
        call.describe(name, array)
    call.run({}, arrays, words=[_DESCENDING if descending else _ASCENDING])


def lower_bound(
    ascending: Any,
    needles: Any,
    *,
    out: Any = None,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """For each needle, how many elements of the sorted array are less."""
    return _search(Call("lower_bound", device, variant), ascending, needles, out)


def upper_bound(
    ascending: Any,
    needles: Any,
    *,
    out: Any = None,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """For each needle, how many elements of the sorted array are no greater."""
    return _search(Call("upper_bound", device, variant), ascending, needles, out)


def _search(call: Call, ascending: Any, needles: Any, out: Any) -> Any:
    call.describe("ascending", ascending)
    out = call.output(out, needles, "int64", call.describe("needles", needles, None).shape)
    call.run({"ascending": ascending, "needles": needles}, {"out": out})
    return out


def gather(
    x: Any,
    indices: Any,
    *,
    out: Any = None,
    check_indices: bool = True,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """x[indices]. A negative index is out of range."""
    call = Call("gather", device, variant, check_indices)
    shape = call.describe("indices", indices, None).shape
    out = call.output(out, x, call.describe("x", x).dtype, shape)
    call.run({"x": x, "indices": indices}, {"out": out})
    return out


def scatter(
    x: Any,
    indices: Any,
    out: Any,
    *,
    check_indices: bool = True,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """out[indices] = x. Returns `out`."""
    call = Call("scatter", device, variant, check_indices)
    for name, array in {"x": x, "indices": indices, "out": out}.items():
        call.describe(name, array)
    call.run({"x": x, "indices": indices}, {"out": out})
    return out


def gemv(
    a: Any,
    x: Any,
    *,
    alpha: float = 1,
    beta: float = 0,
    out: Any = None,
    transpose: bool = False,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """alpha a x + beta out. In place of `a.T`, pass `a` with `transpose=True`."""
    call = Call("gemv", device, variant)
    matrix = call.matrix("a", a, transpose)
    out = _product_output(call, out, beta, x, call.describe("x", x).dtype, matrix[:1])
    call.run({"a": a, "x": x}, {"out": out}, {"alpha": alpha, "beta": beta}, words=matrix)
    return out


def gemm(
    a: Any,
    b: Any,
    *,
    alpha: float = 1,
    beta: float = 0,
    out: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """alpha a b + beta out. In place of `a.T`, pass `a` with `transpose_a=True`."""
    call = Call("gemm", device, variant)
    left, right = call.matrix("a", a, transpose_a), call.matrix("b", b, transpose_b)
    out = _product_output(call, out, beta, a, call.describe("a", a, 2).dtype, (left[0], right[1]))
    words = [*left, *right, *call.matrix("out", out, False)]
    call.run({"a": a, "b": b}, {"out": out}, {"alpha": alpha, "beta": beta}, words=words)
    return out


def spmv(
    offsets: Any,
    columns: Any,
    values: Any,
    x: Any,
    *,
    alpha: float = 1,
    beta: float = 0,
    out: Any = None,
    check_indices: bool = True,
    device: object = None,
    variant: str | None = None,
) -> Any:
    """alpha a x + beta out, where SciPy would call a's parts indptr, indices and data."""
    call = Call("spmv", device, variant, check_indices)
    inputs = {"offsets": offsets, "columns": columns, "values": values, "x": x}
    found = {name: call.describe(name, array) for name, array in inputs.items()}
    rows = max(found["offsets"].shape[0] - 1, 0)
    out = _product_output(call, out, beta, x, found["x"].dtype, (rows,))
    call.run(inputs, {"out": out}, {"alpha": alpha, "beta": beta})
    return out


def _product_output(
    call: Call, out: Any, beta: float, like: Any, dtype: str, shape: tuple[int, ...]
) -> Any:
    if out is None and beta != 0:
        raise TypeError(f"{call.name}(): a 'beta' other than 0 needs 'out'")
    return call.output(out, like, dtype, shape)
