"""Importing, threads, signals, forks and exits."""

import ast
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import perfport
from support import BUILD, KERNELS, integers, run_script, script

ENDLESS = {
    "loop": "perfport.load(KERNELS + '/talk.c').spin(n, 1 << 60, array('i', [0]) * n, device=d)",
    "stencil": "perfport.load(EXAMPLES + '/heat.stencil', device=d)"
    ".run(1 << 40, perfport.Array.zeros((300, 300), 'float32'))",
}


def test_importing_starts_nothing(tmp_path: Path) -> None:
    run_script(
        """
        import os, sys, perfport
        assert "/plugins/" not in open("/proc/self/maps").read()
        assert len(os.listdir("/proc/self/task")) == 1 and "numpy" not in sys.modules
        assert not os.path.exists(os.environ["PP_CACHE_DIR"])
        assert perfport.devices() and "/plugins/" not in open("/proc/self/maps").read()
        """,
        PP_CACHE_DIR=str(tmp_path / "cache"),
    )


@pytest.mark.parametrize("job", ENDLESS)
def test_ctrl_c_ends_a_time_loop(device: str, job: str) -> None:
    # The thread speaks only if the call has let go of the GIL.
    command = script(f"""
        import signal, threading, perfport
        from array import array
        signal.signal(signal.SIGINT, signal.default_int_handler)
        n, d = 10000, {device!r}
        threading.Timer(0.7, lambda: print("running", flush=True)).start()
        try:
            {ENDLESS[job]}
        except KeyboardInterrupt:
            print(perfport.load(KERNELS + "/arrays.c").total(2, array("i", [3, 4]), device=d))
        """)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        watchdog = threading.Timer(60, child.kill)
        watchdog.start()
        assert "running\n" in child.stdout
        child.send_signal(signal.SIGINT)
        assert child.stdout.read().endswith("7\n") and child.wait() == 0
        watchdog.cancel()


def test_threads_may_share_arrays(arrays: perfport.Module, device: str) -> None:
    table, counts = integers(400), np.zeros(400, np.int32)

    def work(part: int) -> None:
        first, end = 100 * part, 100 * part + 100
        for done in range(1, 31):
            overlapping = table[50 * part : 50 * part + 200]
            assert arrays.total(200, overlapping, device=device) == overlapping.sum()
            arrays.bump(first, end, counts, device=device)
            assert (counts[first:end] == done).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.parametrize("reach", ["argument", "view", "bound", "own"])
def test_time_loops_on_one_resident_array_take_turns(reach: str) -> None:
    module, steps = perfport.load(KERNELS / "turns.c", device="tbb"), 20_000
    shared = module.cells if reach == "own" else perfport.Array.zeros(64, "int32")
    if reach == "bound":
        module.cells = shared
    second = {
        "argument": lambda: module.count(steps, shared),
        "view": lambda: module.count(steps, np.asarray(shared)),
    }.get(reach, lambda: module.count_cells(steps))
    second()
    with ThreadPoolExecutor(2) as pool:
        for _ in range(3):
            for call in [pool.submit(module.count, steps, shared), pool.submit(second)]:
                call.result()
    assert (shared.numpy() == 7 * steps).all()


def test_a_failure_to_print_is_raised(monkeypatch: pytest.MonkeyPatch) -> None:
    talk, values = perfport.load(KERNELS / "talk.c"), integers(8)
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=lambda text: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        talk.spin(8, 1 << 60, values)
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=lambda _: talk.spin(8, 1, values)))
    with pytest.raises(perfport.CallError, match="the call that it interrupts"):
        talk.spin(8, 1, values)


def test_fork() -> None:
    output = run_script("""
        import os, sys, warnings, perfport
        from array import array
        warnings.simplefilter("ignore")
        module = perfport.load(KERNELS + "/arrays.c", device="tbb")
        resident = perfport.Array(array("i", [3, 4]))
        for _ in range(2):
            if os.fork() == 0:
                try:
                    print(module.total(2, resident))
                except perfport.DeviceError as error:
                    print(error)
                sys.exit()
            assert os.wait()[1] == 0 and module.total(2, resident) == 7
        """)
    assert output.startswith("7\n") and "forked after a device had started" in output


def test_exit_with_calls_and_views_alive(device: str) -> None:
    output = run_script(f"""
        import atexit, threading, time
        atexit.register(lambda: print(module.total(2, array("i", [3, 4]))))
        import perfport
        from array import array
        n, d = 1000, {device!r}
        module = perfport.load(KERNELS + "/arrays.c", device=d)
        resident = perfport.Array.zeros(n, "int32")
        module.bump(0, n, resident)
        capsule, view = resident.__dlpack__(), memoryview(perfport.Array(b"abc"))

        def often():
            while True:
                module.total(n, array("i", [0]) * n)

        for work in (often, lambda: {ENDLESS["loop"]}):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
        """)
    assert output.endswith("7\n")


@pytest.mark.parametrize(("folder", "major"), [("cu13", 13), ("cuda_nvrtc", 12)])
def test_nvrtc_is_found_in_nvidias_wheels(tmp_path: Path, folder: str, major: int) -> None:
    fakes = BUILD / "tests/fake-cuda"
    if not fakes.exists():
        pytest.skip("the stand-in for NVIDIA's libraries is not built")
    wheel = tmp_path / "site/nvidia" / folder / "lib"
    wheel.mkdir(parents=True)
    name = f"libnvrtc.so.{major}"
    (wheel / name).write_bytes((fakes / name).read_bytes())
    (tmp_path / "libcuda.so.1").symlink_to(fakes / "libcuda.so.1")
    # The stand-in says which NVRTC made what it loads. No kernel's result is real.
    output = run_script(
        f"""
        import sys, perfport
        sys.path.insert(0, {str(tmp_path / "site")!r})
        out = perfport.Array.zeros(1000, "int32")
        perfport.load(KERNELS + "/arrays.c").add(1, out, out, perfport.Array(out), device="cuda")
        """,
        PP_NVRTC_PATH="",  # This process may have found a real wheel.
        LD_LIBRARY_PATH=str(tmp_path),
        FAKE_CUDA_VERSION=f"{major}090",
        FAKE_NVRTC_MINOR="7",
        PP_DEVICE_MASK="opencl,webgpu",
        PP_CACHE_DIR=str(tmp_path / "cache"),
    )
    assert f"loaded sm_90 by {major}070" in output


def test_the_stubs_name_all_that_the_extension_has() -> None:
    def names(nodes: list[ast.stmt]) -> set[str]:
        return {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}

    def is_ours(value: object) -> bool:
        return isinstance(value, property) or type(value).__module__ == "nanobind"

    native = perfport._native
    stubs = ast.parse(Path(perfport.__file__).with_name("_native.pyi").read_text()).body
    assert names(stubs) == {name for name, value in vars(native).items() if callable(value)}
    for stub in (node for node in stubs if isinstance(node, ast.ClassDef)):
        members = vars(getattr(native, stub.name)).items()
        actual = {name for name, value in members if is_ours(value)}
        assert names(stub.body) - {"__buffer__"} == actual - {"__repr__"}
