"""Loading, arguments and results."""

import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import perfport
from support import BUILD, EXAMPLES, KERNELS, address, build_serial, integers, poisoned, rng

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
C_TYPES = {
    "bool": "_Bool",
    "float32": "float",
    "float64": "double",
    **{name: f"{name}_t" for name in INTEGERS},
}


def typed(dtype: str) -> perfport.Module:
    return perfport.load(KERNELS / "typed.c", defines={"T": C_TYPES[dtype]}, device="reference")


def test_heat_has_the_bits_of_serial_gcc(fp64_device: str, tmp_path: Path) -> None:
    serial = build_serial(EXAMPLES / "heat.c", tmp_path)
    module = perfport.load(EXAMPLES / "heat.c", fp="exact", device=fp64_device)
    for n, steps in [(67, 9), (67, 0), (1, 3), (0, 2)]:
        u, v = rng.random((2, n, n))
        expected_u, expected_v = u.copy(), v.copy()
        serial.heat(n, steps, address(expected_u), address(expected_v))
        assert module.heat(n, steps, u, v) is None
        assert np.array_equal(u, expected_u) and np.array_equal(v, expected_v)


@pytest.mark.parametrize("n", [0, 1, 1027])
def test_only_the_results_are_written(arrays: perfport.Module, device: str, n: int) -> None:
    a, b, out = integers(n), integers(n), poisoned(n + 2)
    arrays.add(n, a, b, out[1:-1], device=device)
    assert np.array_equal(out, np.concatenate([poisoned(1), a + b, poisoned(1)]))
    assert arrays.total(n, a, device=device) == a.sum()


def test_overlapping_arguments_mean_what_they_do_in_c(arrays: perfport.Module, device: str) -> None:
    values = integers(50)
    expected = values[0] + np.arange(50)
    arrays.follow(49, values[:-1], values[1:], device=device)
    assert np.array_equal(values, expected)


def test_arguments_by_name(arrays: perfport.Module) -> None:
    a, b, out = integers(9), integers(9), poisoned(9)
    arrays.add(9, a, **{"".join("out"): out}, b=b, device=None)
    assert np.array_equal(out, a + b)
    assert arrays.own_device(device=4) == 5


@pytest.mark.parametrize(
    ("positional", "named", "message"),
    [
        ((1, None, 3), {}, "takes 2 arguments, not 3"),
        ((1,), {}, "needs a value for 'values'"),
        ((1, None), {"n": 1}, "is given 'n' twice"),
        (
            (1, None),
            {"m": 1},
            r"no parameter 'm'; it is int32 total\(int32 n, const int32\* values",
        ),
        ((1, None), {"fp": "exact"}, "an option of load"),
    ],
)
def test_wrong_calls(arrays: perfport.Module, positional: tuple, named: dict, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        arrays.total(*positional, **named)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_must_fit(dtype: str) -> None:
    same, limits = typed(dtype).same, np.iinfo(dtype)
    for value in (limits.min, limits.max, np.dtype(dtype).type(7), True, np.array(3)):
        assert same(value) == value and type(same(value)) is int
    for value in (limits.min - 1, limits.max + 1, 10**40, -(10**40)):
        with pytest.raises(OverflowError, match=f"'value' does not fit in {dtype}"):
            same(value)
    for value in (1.0, np.float32(1), "1", None, np.array([1])):
        with pytest.raises(TypeError, match="'value' needs an integer"):
            same(value)


def test_floats_round_but_do_not_overflow() -> None:
    single, double = typed("float32").same, typed("float64").same
    assert (single(0.1), double(0.1), single(3)) == (float(np.float32(0.1)), 0.1, 3.0)
    assert single(-np.inf) == -np.inf and np.isnan(single(np.float32("nan")))
    assert double(Decimal("inf")) == double(np.float32("inf")) == np.inf
    for function, value in [(single, 1e39), (double, 10**400), (double, Decimal("1e400"))]:
        with pytest.raises(OverflowError, match="'value' does not fit"):
            function(value)
    for value in (1j, np.complex64(1j), np.complex128(1j), np.array(1j), np.ones(1), "1", None):
        with pytest.raises(TypeError, match="'value' needs a real number"):
            double(value)


def test_what_only_looks_like_a_number() -> None:
    masked = np.ma.array(3, mask=True)
    for value in (masked, np.array("3"), np.array(1j, np.clongdouble), np.timedelta64(3, "ns")):
        for dtype in ("int32", "float64"):
            with pytest.raises(TypeError, match="'value' needs"):
                typed(dtype).same(value)


def test_bools() -> None:
    same = typed("bool").same
    assert same(True) is True and same(0) is False and same(np.True_) is True
    with pytest.raises(OverflowError, match="'value' does not fit in bool"):
        same(2)


@pytest.mark.parametrize("dtype", C_TYPES)
def test_an_array_must_have_the_very_type(dtype: str) -> None:
    reverse = typed(dtype).reverse
    values, out = (rng.random(5) * 100).round(-2).astype(dtype), np.ones(5, dtype)
    reverse(5, values, out)
    assert np.array_equal(out, values[::-1])
    for other in {*C_TYPES, "float16", "complex64"} - {dtype}:
        with pytest.raises(TypeError, match=f"'in' needs elements of {dtype}, not of {other}$"):
            reverse(5, values.astype(other), out)


def test_several_files_macros_and_include_folders() -> None:
    module = perfport.load(
        KERNELS / "linked.c",
        str(KERNELS / "typed.c"),
        defines={"SCALE": 3, "T": "int", "UNUSED": None},
        include_dirs=[KERNELS / "include"],
    )
    assert module.linked(2) == 106
    assert dir(module) == ["linked", "reverse", "same"]


def test_a_macro_may_be_any_bool() -> None:
    for flag in (True, False, np.True_, np.False_):
        module = perfport.compile("#if ON\nint on;\n#endif", defines={"ON": flag})
        assert hasattr(module, "on") == flag


def test_a_stencil_file_takes_its_shape_from_the_array(device: str) -> None:
    text = (EXAMPLES / "heat.stencil").read_text()
    module = perfport.compile(text, name="heat.stencil", device=device)
    u = rng.random((19, 33), np.float32)
    expected = u.copy()
    for rate in (0.2, 0.2, 0.1):
        old = expected.copy()
        around = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
        expected[1:-1, 1:-1] += rate * (around - 4 * old[1:-1, 1:-1])
    module.run(2, u)
    module.run(steps=1, u=u, rate=0.1)
    np.testing.assert_allclose(u, expected, atol=1e-5)
    assert module.run.parameters["rate"].default == pytest.approx(0.2)
    with pytest.raises(perfport.CallError, match="'u' has the shape"):
        module.run(1, u.ravel())


def test_a_bundle(tmp_path: Path) -> None:
    bundle = tmp_path / "arrays.ppb"
    subprocess.run([BUILD / "bin/ppcc", KERNELS / "arrays.c", "--bundle", "-o", bundle], check=True)
    values = integers(33)
    assert perfport.load(bundle).total.explain(33, values).result == values.sum()


def test_compile_errors_keep_their_diagnostics() -> None:
    path = KERNELS / "broken.c"
    module = perfport.load(path)
    assert module.sound(1) == 2
    with pytest.raises(perfport.CompileError, match="undeclared") as caught:
        module.broken(0, None)
    first = caught.value.diagnostics[0]
    assert (first.file, first.line, first.column, first.severity) == (str(path), 6, 17, "error")
    with pytest.raises(perfport.CompileError, match=r"^cell\.c:6:17: error: "):
        perfport.compile(path.read_text(), name="cell.c")


def test_what_cannot_be_loaded(arrays: perfport.Module, tmp_path: Path) -> None:
    path = KERNELS / "arrays.c"
    with pytest.raises(FileNotFoundError):
        perfport.load(tmp_path / "absent.c")
    with pytest.raises(perfport.Error, match=str(tmp_path)):
        perfport.load(tmp_path)
    with pytest.raises(ValueError, match="fp must be"):
        perfport.load(path, fp="fast")
    with pytest.raises(TypeError, match="list of folders"):
        perfport.load(path, include_dirs="include")
    with pytest.raises(ValueError, match="null character"):
        perfport.load(path, defines={"A": "1\0"})
    with pytest.raises(AttributeError, match="no function or variable 'ad'.*add"):
        arrays.ad(1)


def test_names_that_are_not_unicode_are_refused(arrays: perfport.Module) -> None:
    odd = b"\xff".decode(errors="surrogateescape")  # as in sys.argv
    with pytest.raises(perfport.Error, match="udcff"):
        arrays.total(0, None, device=odd)
    for call in (arrays.total, arrays.total.explain):
        with pytest.raises(TypeError, match="no parameter .*udcff"):
            call(**{odd: 1})
    with pytest.raises(TypeError, match="no member .*udcff"):
        perfport.load(KERNELS / "structs.c").weigh({odd: 1})


def test_a_named_device_is_used_or_refused(arrays: perfport.Module) -> None:
    cpu = next(device for device in perfport.devices() if device.plugin == "tbb")
    assert cpu.kind == "cpu" and cpu.capabilities["host_memory"] == 1
    assert arrays.total.explain(3, integers(3), device=cpu).loops[0].device == cpu.id
    assert any(plugin.name == "tbb" and plugin.usable for plugin in perfport.plugins())
    with pytest.raises(perfport.DeviceError, match=f"abacus.*{cpu.id}"):
        arrays.total(3, integers(3), device="abacus")
    with pytest.raises(perfport.DeviceError, match="abacus"):
        perfport.load(KERNELS / "arrays.c", device="abacus")
    with pytest.raises(ValueError, match="null character"):
        arrays.total(3, integers(3), device="tbb\0")


def test_a_call_may_be_split(arrays: perfport.Module) -> None:
    values = integers(100_001)
    expected = values + 1
    arrays.bump(0, values.size, values, device="all")
    assert np.array_equal(values, expected)


def test_output_goes_through_python(capsys: pytest.CaptureFixture[str]) -> None:
    perfport.load(KERNELS / "talk.c").greet(3)
    assert tuple(capsys.readouterr()) == ("hello 3\né\n", "careful\n")


def test_a_failed_assertion_is_an_exception() -> None:
    with pytest.raises(perfport.CallError, match=r"talk\.c:11:.*n > 0"):
        perfport.load(KERNELS / "talk.c").insist(0)
