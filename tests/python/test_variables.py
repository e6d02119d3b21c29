"""File-scope variables, and the memory that they keep alive."""

import weakref

import numpy as np
import pytest

import perfport
from support import KERNELS, integers


@pytest.fixture
def module() -> perfport.Module:
    return perfport.load(KERNELS / "variables.c")


def test_scalars(module: perfport.Module) -> None:
    module.gain = 3
    assert (module.amplify(2), module.calls, module["gain"], module.limit) == (15, 6, 3, 7)
    del module.calls
    assert module.calls == 5
    with pytest.raises(OverflowError, match="'calls' does not fit"):
        module.calls = 1 << 31
    with pytest.raises(perfport.CallError, match="'limit' is const"):
        module.limit = 1
    for name in ("gian", "amplify"):
        with pytest.raises(AttributeError, match=f"no variable '{name}'"):
            setattr(module, name, 1)


def test_an_extern_must_be_set(module: perfport.Module) -> None:
    with pytest.raises(perfport.CallError, match="'outside' is 'extern'"):
        module.read_outside()
    module.outside = 12
    assert module.read_outside() == 12


def test_an_array_is_the_modules_own_memory(module: perfport.Module, device: str) -> None:
    view = np.asarray(module.table)
    view[1, 2] = 100
    module.fill_table(10, device=device)
    assert view.tolist() == [[10, 11, 12], [13, 14, 115]]
    primes = np.asarray(module.primes)
    assert primes.tolist() == [2, 3, 5, 7] and not primes.flags.writeable
    with pytest.raises(perfport.CallError, match="'values' is read-only"):
        perfport.load(KERNELS / "arrays.c").bump(0, 4, module.primes)


def test_a_bound_array_is_used_in_place_and_kept(module: perfport.Module, device: str) -> None:
    module.table = np.zeros((2, 3), np.int32)
    alive = weakref.ref(module.table)
    module.fill_table(1, device=device)
    assert module.table is alive() and alive().tolist() == [[1, 2, 3], [4, 5, 6]]
    module.table = perfport.Array.zeros((2, 3), "int32")
    assert alive() is None


def test_what_cannot_be_bound(module: perfport.Module) -> None:
    with pytest.raises(TypeError, match="variable 'table' needs elements of int32"):
        module.table = np.zeros((2, 3))
    with pytest.raises(perfport.CallError, match="'table' is declared with 24 bytes"):
        module.table = integers(5)
    with pytest.raises(perfport.CallError, match="'cursor' is read-only"):
        module.cursor = memoryview(bytes(8)).cast("i")


def test_an_argument_lives_while_c_points_into_it(module: perfport.Module, device: str) -> None:
    assert module.cursor is None
    values = np.arange(5, dtype=np.int32)
    alive = weakref.ref(values)
    module.keep(values, 2, device=device)
    del values
    module.bump_kept(3, device=device)
    assert alive().tolist() == [0, 1, 3, 4, 5]
    assert module.cursor.readonly and module.cursor.numpy().tolist() == [3, 4, 5]
    module.keep(integers(1), 0, device=device)
    assert alive() is None


def test_a_static_local_keeps_only_the_latest(module: perfport.Module) -> None:
    values = np.int32([8])
    alive = weakref.ref(values)
    assert module.remember(values) == -1
    del values
    assert module["remember.previous"] is alive()
    assert module.remember(np.int32([9])) == 8 and alive() is None


def test_a_freed_pointer_keeps_nothing(module: perfport.Module) -> None:
    values = np.int32([3])
    alive = weakref.ref(values)
    assert module.with_scratch(values) == 3
    del values
    assert alive() is None
    with pytest.raises(perfport.CallError, match="'scratch' points to memory that was freed"):
        module["scratch"]


def test_c_may_not_keep_a_read_only_argument(module: perfport.Module) -> None:
    view = np.asarray(perfport.Array(integers(2)))
    view.flags.writeable = False
    for values in (memoryview(bytes(8)).cast("i"), module.primes, view):
        with pytest.raises(perfport.CallError, match="'values' is read-only, but .* keeps it"):
            module.keep(values, 1)
        assert module.cursor is None
