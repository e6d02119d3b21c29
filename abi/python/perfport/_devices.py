"""What the machine has."""

from typing import Literal

from perfport import _native
from perfport._record import Record


class Device(Record):
    """One route to a piece of hardware. It can be passed as `device=`."""

    id: str
    name: str
    kind: Literal["cpu", "gpu", "other"]
    plugin: str
    target: str
    driver: str
    memory_bytes: int
    no_compiler: str
    """Why it runs only bundles, and what to install. Empty if it compiles."""
    capabilities: dict[str, int]

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"<perfport.Device {self.id}: {self.name}>"


class Plugin(Record):
    """A file that was tried as a plugin. If it is not usable, `reason` and `remedy` say why."""

    name: str
    path: str
    usable: bool
    reason: str
    remedy: str


def devices() -> list[Device]:
    """The usable devices, best first. No driver starts in this process."""
    return [Device(**fields) for fields in _native.list_devices()]


def plugins() -> list[Plugin]:
    """Every plugin, which tells why a device is not among `devices()`."""
    return [Plugin(**fields) for fields in _native.list_plugins()]
