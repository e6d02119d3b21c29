"""Checks an installed package, with nothing else in its environment. See install.sh.

The arguments are the plugins that it must hold.
"""

import array
import importlib.metadata
import random
import re
import sys
from pathlib import Path

import perfport

package = Path(perfport.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert [each.name for each in importlib.metadata.distributions()] == ["perfport"]
assert importlib.metadata.version("perfport") == perfport.__version__
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

plugins = {Path(plugin.path).resolve() for plugin in perfport.plugins()}
assert plugins == {package / "lib/perfport/plugins" / Path(path).name for path in sys.argv[1:]}

n, steps = 37, 6
start = [random.random() for _ in range(n * n)]
expected = start
for _ in range(steps):
    old, expected = expected, list(expected)
    for i in (row * n + column for row in range(1, n - 1) for column in range(1, n - 1)):
        expected[i] = 0.25 * (old[i - n] + old[i + n] + old[i - 1] + old[i + 1])

u, v = array.array("d", start), perfport.Array(array.array("d", start))
report = perfport.load("heat.c", fp="exact", device="tbb").heat.explain(n, steps, u, v)
assert u.tolist() == expected
assert [loop.device for loop in report.loops] == ["tbb:0"], report

loaded = set(re.findall(r"/.*/lib(?:boost_|tbb\.|perfport).*", Path("/proc/self/maps").read_text()))
assert len(loaded) >= 4 and all(Path(path).is_relative_to(package) for path in loaded), loaded
notices = " ".join(path.name for path in (package / "third-party").iterdir())
assert all(name in notices for name in ("boost", "tbb", "nanobind", "spdlog")), notices
print(report)
