"""Structs as structured dtypes, and by value."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

import perfport
from support import KERNELS, address, build_serial, rng

POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])
FIELDS = [("tag", "S3"), ("mass", "f8"), ("path", POINT, 2), ("hits", "i2")]
PARTICLE = np.dtype(FIELDS, align=True)


@pytest.fixture(scope="module")
def structs() -> perfport.Module:
    return perfport.load(KERNELS / "structs.c", fp="exact")


def particles(n: int) -> Any:
    made = np.zeros(n, PARTICLE)
    made["tag"], made["mass"] = b"abc", rng.random(n)
    made["path"]["y"] = rng.random((n, 2))
    return made


def test_arrays_match_serial_gcc(
    structs: perfport.Module, fp64_device: str, tmp_path: Path
) -> None:
    given = particles(41)
    expected, resident = given.copy(), perfport.Array(given)
    build_serial(KERNELS / "structs.c", tmp_path).advance(41, address(expected))
    structs.advance(41, given, device=fp64_device)
    structs.advance(41, resident, device=fp64_device)
    assert np.array_equal(given, expected) and np.array_equal(resident.numpy(), expected)
    assert np.array_equal(np.asarray(resident), expected)


def test_a_parameter_gives_its_dtype(structs: perfport.Module) -> None:
    layout = structs.advance.parameters["particles"].dtype
    assert np.dtype(layout).itemsize == PARTICLE.itemsize
    resident = perfport.Array.zeros(3, layout)
    np.asarray(resident)["tag"] = [1, 2, 3]
    structs.advance(3, resident)
    assert resident.numpy()["hits"].tolist() == [3, 3, 3]


def test_rows_of_numbers_stand_for_structs(structs: perfport.Module) -> None:
    points = rng.random((5, 3), np.float32)
    expected = points + np.float32([1, 2, 3])
    structs.shift(5, (1, 2, 3), points)
    assert np.array_equal(points, expected)
    for wrong in (points.reshape(3, 5), points.ravel(), points.astype(float)):
        with pytest.raises(TypeError, match="'points' needs .* float32 with a last axis of 3"):
            structs.shift(5, (1, 2, 3), wrong)


@pytest.mark.parametrize(
    ("dtype", "message"),
    [
        (np.dtype(FIELDS), "'mass' is at byte 3 in the dtype, and at 8 in C.*align=True"),
        (np.dtype(FIELDS[:3], align=True), "has no field 'hits'"),
        (np.dtype([*FIELDS, ("age", "i2")], align=True), "has no member 'age'"),
        (np.dtype([*FIELDS[:3], ("hits", ">i2")], align=True), "'hits' is >i2"),
        (
            np.dtype([*FIELDS[:2], ("path", POINT, 1), FIELDS[3]], align=True),
            "'path' has the shape",
        ),
        (np.dtype([*FIELDS[:2], ("path", "f4", 6), FIELDS[3]], align=True), "and a struct in C"),
        (np.dtype("f8"), "needs a structured dtype for struct particle"),
    ],
)
def test_another_layout_is_refused(structs: perfport.Module, dtype: Any, message: str) -> None:
    structs.advance(1, particles(1))
    with pytest.raises(TypeError, match=f"'particles' .*{message}"):
        structs.advance(1, np.zeros(1, dtype))


def test_unions(structs: perfport.Module) -> None:
    both = np.zeros(1, structs.bits.parameters["words"].dtype)
    both["real"] = 1
    assert structs.bits(both) == structs.bits(np.ones(1, [("real", "f4")])) == 0x3F800000


def test_a_union_by_value_keeps_its_bits(structs: perfport.Module) -> None:
    word = np.zeros(1, structs.bits_of.parameters["word"].dtype)
    word["whole"] = 0x7F800001  # a signalling NaN, which a conversion would quieten
    assert structs.bits_of(word[0]) == structs.bits_of(word) == 0x7F800001


def test_a_union_takes_one_member(structs: perfport.Module) -> None:
    assert structs.bits_of({"whole": 7}) == 7
    with pytest.raises(TypeError, match="overlap"):
        structs.bits_of({"whole": 7, "real": 1.0})


def test_by_value(structs: perfport.Module) -> None:
    fields = {"tag": b"abc", "mass": 0.5, "path": [(0, 0, 0), {"x": 0, "y": 2, "z": 0}], "hits": 4}
    assert structs.weigh(fields) == structs.weigh(tuple(fields.values())) == 6.5
    one = particles(1)
    one["tag"] = b"a"
    expected = one["mass"][0] + one["path"]["y"][0, 1]
    assert structs.weigh(one[0]) == structs.weigh(one) == expected
    for change, error, message in [
        ({"hits": 1 << 15}, OverflowError, "'hits' does not fit in int16"),
        ({"hits": 1.5}, TypeError, "'hits' needs int16"),
        ({"path": [(0, 0, 1e60)] * 2}, OverflowError, r"'path\[0\].z' does not fit"),
        ({"path": [(0, 0, 0)]}, TypeError, "'path' needs 2 items"),
        ({"path": [{"x": 1}] * 2}, TypeError, r"'path\[0\].y' is missing"),
        ({"age": 1}, TypeError, "no member 'age'"),
    ]:
        with pytest.raises(error, match=f"'particle' is no struct particle: .*{message}"):
            structs.weigh(fields | change)
    with pytest.raises(TypeError, match="2 elements, not one"):
        structs.weigh(particles(2))
