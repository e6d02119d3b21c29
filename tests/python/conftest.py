import pytest

import perfport
from support import KERNELS


@pytest.fixture(params=["reference", *(device.id for device in perfport.devices())])
def device(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def fp64_device(device: str) -> str:
    for each in perfport.devices():
        if each.id == device and not (
            each.capabilities.get("fp64") and each.capabilities.get("exact_fp")
        ):
            pytest.skip(f"{device} has no exact doubles")
    return device


@pytest.fixture(scope="session")
def arrays() -> perfport.Module:
    return perfport.load(KERNELS / "arrays.c")
