import os
import subprocess
import sys
from pathlib import Path

import pytest

from manual import ROOT

BUILD = Path(os.environ.get("PP_TEST_BUILD_DIR", ROOT / "build"))

# Open MPI runs on this machine, and uses no network.
LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An install, which this process's environment then leads to."""
    prefix = tmp_path_factory.mktemp("prefix")
    cmake = os.environ.get("PP_TEST_CMAKE", "cmake")
    for component in ("core", "compiler", "dev", "tools", "mpi", "mpi-dev", "mpi-tools"):
        command = [cmake, "--install", BUILD, "--prefix", prefix, "--component", component]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (prefix / "lib/perfport/plugins").symlink_to(BUILD / "lib/perfport/plugins")
    os.environ.update(
        LOOPBACK,
        PREFIX=str(prefix),
        PYTHON=sys.executable,
        PATH=f"{prefix}/bin:{os.environ['PATH']}",
        CMAKE_PREFIX_PATH=str(prefix),
        PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
        PP_DEVICE_MASK="opencl",  # PoCL takes a second for each kernel.
    )
    return prefix
