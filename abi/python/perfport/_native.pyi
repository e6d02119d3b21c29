from collections.abc import Sequence
from typing import Any, SupportsIndex, final

from perfport._module import Parameter
from perfport._report import Report

version: str

def list_devices() -> list[dict[str, Any]]: ...
def list_plugins() -> list[dict[str, Any]]: ...
def synchronize() -> None:
    """Waits for all calls so far, and raises a fault that happened on the way."""

def describe_array(function: str, name: str, array: object) -> tuple[str, tuple[int, ...]]: ...
def run_algorithm(
    name: str,
    inputs: Sequence[tuple[str, object]],
    outputs: Sequence[tuple[str, object]],
    numbers: Sequence[tuple[str, object]],
    words: Sequence[int],
    op: int | Function,
    answers: bool,
    device: object,
    variant: str | None,
    trusts: bool,
) -> Any: ...
def first_elements(array: Array, count: int) -> Array: ...

class Module:
    def __init__(
        self,
        paths: Sequence[bytes],
        text: bytes | None,
        defines: Sequence[bytes],
        include_dirs: Sequence[bytes],
        fp: int,
        device: object,
    ) -> None: ...
    def function_names(self) -> list[tuple[str, bool]]: ...
    def function(self, name: str) -> Function: ...
    def get_variable(self, name: str) -> Any: ...
    def set_variable(self, name: str, value: object) -> None: ...
    def reset_variable(self, name: str) -> None: ...

@final
class Function:
    """A C function, called with its own arguments."""

    def __call__(self, *args: object, **kwargs: object) -> Any:
        """Takes the arguments by position or by name, and `device=` unless that names one."""

    def explain(self, *args: object, **kwargs: object) -> Report:
        """Makes the call, and reports what ran where, and why."""

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> dict[str, Parameter]: ...

@final
class Array:
    """An array that stays on the device where it was last used."""

    def __init__(self, source: object, *, device: object = None) -> None:
        """A copy of any array."""

    @staticmethod
    def zeros(
        shape: SupportsIndex | Sequence[SupportsIndex],
        dtype: object = "float64",
        *,
        device: object = None,
    ) -> Array: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any:
        """A name such as "float32", or a structured dtype."""

    @property
    def nbytes(self) -> int: ...
    @property
    def readonly(self) -> bool: ...
    @property
    def device(self) -> str:
        """Where the data is now: a device, or "host"."""

    def move_to(self, device: object) -> Array:
        """Brings the data there, and returns the array."""

    def assign(self, source: object) -> None:
        """Copies an array of this shape and dtype."""

    def numpy(self) -> Any:
        """A copy, which leaves the data where it is."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def _as_bytes(self) -> Array: ...
    def _read(self) -> bytearray: ...
