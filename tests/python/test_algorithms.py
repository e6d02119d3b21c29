"""perfport.algorithms against NumPy. tests/algorithms has every device, variant and edge."""

import array
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import perfport
from perfport import algorithms

RANDOM = np.random.default_rng(5)


@pytest.fixture(params=["reference", "tbb"])
def on(request: pytest.FixtureRequest) -> dict[str, Any]:
    return {"device": request.param}


def integers(*shape: int, dtype: str = "int32") -> Any:
    return RANDOM.integers(0, 50, shape).astype(dtype)


def test_fills(on: dict[str, Any]) -> None:
    assert_array_equal(algorithms.fill(np.ones((2, 3)), -2.5, **on), np.full((2, 3), -2.5))
    whole = algorithms.random(np.empty(1000, "float32"), 2**64 - 1, **on)
    assert 0.45 < whole.mean() < 0.55
    part = algorithms.random(np.empty(10, "float32"), 2**64 - 1, 7, **on)
    assert_array_equal(part, whole[7:17])


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32"])
def test_reductions_start_from_the_identity(on: dict[str, Any], dtype: str) -> None:
    x = integers(30, 7, dtype=dtype) + 1
    assert algorithms.reduce(x, **on) == x.sum()
    assert algorithms.reduce(x, "min", **on) == x.min()
    assert algorithms.reduce(x, initial=5, **on) == x.sum() + 5
    assert algorithms.arg_max(x, **on) == x.argmax()
    nothing = x[:0]
    limits = np.iinfo(dtype) if "int" in dtype else None
    assert algorithms.reduce(nothing, "max", **on) == (limits.min if limits else -np.inf)
    assert algorithms.reduce(nothing, "min", **on) == (limits.max if limits else np.inf)
    assert algorithms.reduce(nothing, "product", **on) == 1
    assert algorithms.arg_min(nothing, **on) == -1
    if limits:
        assert algorithms.reduce(nothing, "bit_and", **on) == ~np.zeros((), dtype)


def test_scans(on: dict[str, Any]) -> None:
    x = integers(1001)
    assert_array_equal(algorithms.inclusive_scan(x, **on), x.cumsum())
    expected = x.cumsum() - x + 3
    assert algorithms.exclusive_scan(x, initial=3, out=x, **on) is x
    assert_array_equal(x, expected)
    keys, ones = np.array([1.0, 1, 2, 2, 2]), np.ones(5, "int32")
    assert algorithms.inclusive_scan(ones, keys=keys, **on).tolist() == [1, 2, 1, 2, 3]
    assert algorithms.exclusive_scan(ones, keys=keys, **on).tolist() == [0, 1, 0, 1, 2]


def test_takes_functions_in_c(on: dict[str, Any]) -> None:
    c = perfport.compile(
        "int gcd(int a, int b) { return b == 0 ? a : a % b == 0 ? b : a % 2 || b % 2 ? 1 : 2; }"
        "int above(int x, int limit) { return x > limit; }"
    )
    assert algorithms.reduce(np.array([8, 4, 6], "int32"), c.gcd, 16, **on) == 2
    x = integers(300)
    assert_array_equal(algorithms.select_if(x, c.above, 20, **on), x[x > 20])
    with pytest.raises(TypeError, match="needs 'initial'"):
        algorithms.reduce(x, c.gcd, **on)
    with pytest.raises(perfport.CallError, match="must take two f64"):
        algorithms.inclusive_scan(np.ones(3), c.gcd, **on)


def test_compacts(on: dict[str, Any]) -> None:
    x = np.sort(integers(500))
    assert_array_equal(algorithms.select(x, x % 3 == 0, **on), x[x % 3 == 0])
    assert_array_equal(algorithms.unique(x, **on), np.unique(x))
    keys, sums = algorithms.reduce_by_key(x, np.ones(500), **on)
    assert_array_equal([keys, sums], np.unique(x, return_counts=True))
    assert_array_equal(algorithms.histogram(x, 5, 10, 4, **on), np.bincount((x + 2) // 4)[3:8])


def test_sorts_and_searches_as_numpy_does(on: dict[str, Any]) -> None:
    x = integers(999, dtype="float32") - 25
    x[::7], x[::11], x[::13] = np.nan, -np.nan, -0.0
    keys, order = x.copy(), np.arange(x.size)
    algorithms.sort_by_key(keys, order, **on)
    assert_array_equal(order, x.argsort(kind="stable"))
    assert_array_equal(algorithms.lower_bound(keys, x, **on), keys.searchsorted(x))
    assert_array_equal(algorithms.upper_bound(keys, x, **on), keys.searchsorted(x, "right"))
    assert_array_equal(algorithms.gather(x, order, **on), keys)
    assert_array_equal(algorithms.scatter(keys, order, np.zeros_like(x), **on), x)
    algorithms.sort(x, descending=True, **on)
    assert_array_equal(x, keys[::-1])


def test_multiplies(on: dict[str, Any]) -> None:
    a, b, c = (integers(*shape, dtype="float64") for shape in [(5, 4), (3, 5), (4, 3)])
    expected = 2 * a.T @ b.T + 3 * c
    algorithms.gemm(a, b, alpha=2, beta=3, out=c, transpose_a=True, transpose_b=True, **on)
    assert_array_equal(c, expected)
    assert_array_equal(algorithms.gemm(b, a, **on), b @ a)
    assert_array_equal(algorithms.gemv(a, b[0], transpose=True, **on), a.T @ b[0])
    offsets, columns = np.array([0, 2, 2, 3]), np.array([0, 2, 1])
    y = algorithms.spmv(offsets, columns, np.array([1.0, 2, 3]), np.array([4.0, 5, 6]), **on)
    assert y.tolist() == [16, 0, 15]


def test_other_arrays_give_an_array(on: dict[str, Any]) -> None:
    for x in (perfport.Array(np.array([4, 4, 5], "int32")), array.array("i", [4, 4, 5])):
        kept = algorithms.unique(x, **on)
        assert isinstance(kept, perfport.Array)
        assert kept.numpy().tolist() == np.asarray(kept).tolist() == [4, 5]
        assert algorithms.reduce(kept, **on) == 9


def test_refusals_name_the_cause(on: dict[str, Any]) -> None:
    x = integers(6)
    frozen = x.copy()
    frozen.flags.writeable = False
    for error, text, call in [
        (perfport.CallError, "needs 1 axis", lambda: algorithms.sort(x.reshape(2, 3), **on)),
        (perfport.CallError, "read-only", lambda: algorithms.sort(frozen, **on)),
        (perfport.CallError, "strided", lambda: algorithms.sort(x[::2], **on)),
        (perfport.CallError, "not i16", lambda: algorithms.reduce(x.astype("int16"), **on)),
        (perfport.CallError, "outside the 6", lambda: algorithms.gather(x, x - 60, **on)),
        (perfport.CallError, "'out' has", lambda: algorithms.inclusive_scan(x, out=x[1:], **on)),
        (TypeError, "float16", lambda: algorithms.reduce(x.astype("float16"), **on)),
        (TypeError, "needs an array", lambda: algorithms.reduce([1, 2], **on)),
        (TypeError, "needs an array", lambda: algorithms.fill(None, 1, **on)),
        (TypeError, "needs an integer", lambda: algorithms.fill(x, 0.5, **on)),
        (TypeError, "needs 'out'", lambda: algorithms.gemv(x.reshape(1, 6), x, beta=1, **on)),
        (ValueError, "one of sum", lambda: algorithms.reduce(x, "mean", **on)),
        (OverflowError, "'seed'", lambda: algorithms.random(x, -1, **on)),
        (OverflowError, "'initial'", lambda: algorithms.reduce(x, initial=2**31, **on)),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_cards_arrays_stay_there(name: str, on: dict[str, Any]) -> None:
    if not any(device.plugin == "cuda" for device in perfport.devices()):
        pytest.skip("there is no card")
    library = pytest.importorskip(name)
    x = integers(100_001)
    there = library.asarray(x, device="cuda") if name == "torch" else library.asarray(x)
    there += 1
    algorithms.sort(there)
    sums = algorithms.inclusive_scan(algorithms.unique(there))
    assert sums.device == there.device
    assert sums.tolist() == np.unique(x + 1).cumsum().tolist()
    assert algorithms.reduce(there, **on) == (x + 1).sum()
