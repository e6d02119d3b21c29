"""What DLPack and the buffer protocol leave unsaid about each library's arrays.

No library is imported here: one whose array we are given has been already.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

# They export their memory as if it were writable.
_IMMUTABLE = {"jax", "jaxlib", "mlx", "tensorflow"}


class Library(NamedTuple):
    has_dlpack: bool
    is_immutable: bool = False
    find_objection: Callable[[Any, bool], str | None] | None = None
    """Given an array and whether it will be written, says why it cannot be used as it is."""
    current_stream: Callable[[int], int] | None = None
    """Of a card, for a library whose arrays are all on GPUs."""


def describe(kind: type) -> Library:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "numpy" in packages:  # Its buffers are quicker to get, and can hold structs.
        is_masked = hasattr(kind, "filled") and hasattr(kind, "mask")
        return Library(has_dlpack=False, find_objection=_object_to_mask if is_masked else None)
    has_dlpack = hasattr(kind, "__dlpack__")
    if has_dlpack and "torch" in packages:
        return _describe_torch()
    if has_dlpack and "cupy" in packages:
        return Library(has_dlpack, current_stream=_cupy_stream)
    return Library(has_dlpack, is_immutable=not packages.isdisjoint(_IMMUTABLE))


def current_streams(card: int) -> set[int]:
    """Where this thread's libraries put their work now. 0 is the default stream."""
    streams = set()
    if "torch" in sys.modules and (cuda := sys.modules["torch"].cuda).is_initialized():
        streams.add(cuda.current_stream(card).cuda_stream)
    if "cupy" in sys.modules:
        streams.add(_cupy_stream(card))
    return streams or {0}


def _cupy_stream(card: int) -> int:
    stream: int = sys.modules["cupy"].cuda.get_current_stream(card).ptr
    return stream


def _object_to_mask(array: Any, will_write: bool) -> str:
    return "is a masked array, and C would not see its mask; pass array.filled() or array.data"


def _describe_torch() -> Library:
    increment_version = sys.modules["torch"].autograd.graph.increment_version

    def find_objection(tensor: Any, will_write: bool) -> str | None:
        if tensor.requires_grad:
            return "requires grad, and autograd cannot see into the call; pass tensor.detach()"
        if tensor.is_neg():  # A conjugated view is complex, and is refused for that.
            return "is a negated view, whose memory holds other values; pass tensor.resolve_neg()"
        if will_write:  # Autograd then refuses to use what it had saved of this tensor.
            increment_version(tensor)
        return None

    return Library(has_dlpack=True, find_objection=find_objection)
