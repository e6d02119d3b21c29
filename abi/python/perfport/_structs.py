"""C structs as NumPy's structured dtypes.

A *layout* is what `numpy.dtype` takes: a number's name, a (layout, shape) pair for an array, or a
dictionary of names, formats, offsets and itemsize.
"""

import itertools
import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_CODES = {
    "bool": "?",
    **{f"int{bits}": code for bits, code in zip((8, 16, 32, 64), "bhiq", strict=True)},
    **{f"uint{bits}": code for bits, code in zip((8, 16, 32, 64), "BHIQ", strict=True)},
    "float32": "f",
    "float64": "d",
}
_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64"}


class _Member(NamedTuple):
    name: str
    element: Any
    shape: tuple[int, ...]
    offset: int

    @property
    def end(self) -> int:
        return self.offset + math.prod(self.shape) * _size(self.element)


def make_layout(members: Iterable[tuple[str, int, Any, list[int]]], size: int) -> dict[str, Any]:
    layout: dict[str, Any] = {"names": [], "formats": [], "offsets": [], "itemsize": size}
    for name, offset, element, shape in members:
        if name and all(shape):
            layout["names"].append(name)
            layout["formats"].append((element, tuple(shape)) if shape else element)
            layout["offsets"].append(offset)
    return layout


def resolve_dtype(dtype: Any) -> Any:
    """A structured dtype, or else a name. Those of C's numbers need no NumPy."""
    if getattr(dtype, "names", None) is None:
        if isinstance(dtype, type) and dtype in _PYTHON_TYPES:
            return _PYTHON_TYPES[dtype]
        if (name := str(dtype)) in _CODES or name.startswith("torch."):
            return name.removeprefix("torch.")
        import numpy

        dtype = numpy.dtype(dtype)
    return str(dtype) if dtype.names is None or dtype.hasobject else dtype


def find_mismatch(layout: dict[str, Any], dtype: Any, prefix: str = "") -> str | None:
    """The first difference that would make C read other bytes than NumPy does."""
    members = _members(layout)
    for name in dtype.names:
        if name not in layout["names"]:
            return f"the struct has no member '{prefix}{name}'"
    for member in _require(members, dtype.names):
        path = prefix + member.name
        if member.name not in dtype.names:
            return f"the dtype has no field '{path}'"
        field, offset = dtype.fields[member.name][:2]
        element, shape = field.subdtype or (field, ())
        if element.kind == "S" and member.element in ("int8", "uint8"):  # as `char name[16]` is
            element, shape = member.element, (*shape, element.itemsize)
        is_struct = isinstance(member.element, dict)
        if is_struct and element.names is not None:
            if mismatch := find_mismatch(member.element, element, path + "."):
                return mismatch
        elif str(element) != member.element:
            wanted = "a struct" if is_struct else member.element
            return f"'{path}' is {element} in the dtype, and {wanted} in C"
        if shape != member.shape:
            return f"'{path}' has the shape {shape} in the dtype, and {member.shape} in C"
        if offset != member.offset:
            return (
                f"'{path}' is at byte {offset} in the dtype, and at {member.offset} in C; "
                "make the dtype with align=True"
            )
    if dtype.itemsize != layout["itemsize"]:
        return (
            f"{repr(prefix[:-1]) if prefix else 'an element'} has {dtype.itemsize} bytes in the "
            f"dtype, and {layout['itemsize']} in C; make the dtype with align=True"
        )
    return None


def pack(layout: dict[str, Any], value: Any) -> bytearray:
    """One struct, from a mapping, a sequence of its members, or an element of a NumPy array."""
    packed = bytearray(layout["itemsize"])
    _store(packed, _Member("", layout, (), 0), value)
    return packed


def _store(packed: bytearray, target: _Member, value: Any) -> None:
    name, element, shape, offset = target
    if isinstance(value, bytes) and element in ("int8", "uint8") and len(shape) == 1:
        if len(value) > shape[0]:
            raise OverflowError(f"'{name}' holds {shape[0]} bytes, not {len(value)}")
        packed[offset : offset + len(value)] = value
    elif shape:
        if len(value) != shape[0]:
            raise TypeError(f"'{name}' needs {shape[0]} items, not {len(value)}")
        step = (target.end - offset) // shape[0]
        for i, item in enumerate(value):
            _store(packed, _Member(f"{name}[{i}]", element, shape[1:], offset + i * step), item)
    elif isinstance(element, dict) and _is_one_element_of(element, value):
        # Member by member, a union's float or bool would change the bits of the others.
        packed[offset : target.end] = value.tobytes()
    elif isinstance(element, dict):
        members = _members(element)
        given = _by_name(members, value)
        prefix = f"{name}." if name else ""
        for unknown in given.keys() - element["names"]:
            raise TypeError(f"there is no member '{prefix}{unknown}'")
        present = [member for member in members if member.name in given]
        for first, second in itertools.combinations(present, 2):
            if first.offset < second.end and second.offset < first.end:
                raise TypeError(f"'{first.name}' and '{second.name}' overlap, so give only one")
        for member in _require(members, given):
            if member.name not in given:
                raise TypeError(f"'{prefix}{member.name}' is missing")
            inner = member._replace(name=prefix + member.name, offset=offset + member.offset)
            _store(packed, inner, given[member.name])
    else:
        _store_number(packed, target, value)


def _is_one_element_of(layout: dict[str, Any], value: Any) -> bool:
    dtype: Any = getattr(value, "dtype", None)
    is_one = getattr(dtype, "names", None) is not None and value.size == 1
    return is_one and not hasattr(value, "recordmask") and find_mismatch(layout, dtype) is None


def _store_number(packed: bytearray, target: _Member, value: Any) -> None:
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, int | float if target.element.startswith("float") else int):
        raise TypeError(f"'{target.name}' needs {target.element}, not {type(value).__name__}")
    try:
        if target.element == "bool" and number not in (0, 1):
            raise OverflowError
        struct.pack_into("=" + _CODES[target.element], packed, target.offset, number)
    except (struct.error, OverflowError):
        raise OverflowError(f"'{target.name}' does not fit in {target.element}") from None


def _by_name(members: Sequence[_Member], value: Any) -> Mapping[str, Any]:
    if isinstance(value, Mapping):
        return value
    if names := getattr(getattr(value, "dtype", None), "names", None):
        if value.size != 1:
            raise TypeError(f"it has {value.size} elements, not one")
        return {name: value.flat[0][name] for name in names}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if not isinstance(value, tuple | list) or len(value) != len(members):
        names = ", ".join(member.name for member in members)
        raise TypeError(f"give {names} as a dict, a tuple or an element of a structured array")
    return {member.name: item for member, item in zip(members, value, strict=True)}


def _require(members: Sequence[_Member], given: Iterable[str]) -> list[_Member]:
    """The members without those that a given one overlaps, as in a union."""
    present = [member for member in members if member.name in given]
    return [
        member
        for member in members
        if member in present
        or not any(member.offset < other.end and other.offset < member.end for other in present)
    ]


def _members(layout: dict[str, Any]) -> list[_Member]:
    formats = [each if isinstance(each, tuple) else (each, ()) for each in layout["formats"]]
    return [
        _Member(name, element, shape, offset)
        for name, (element, shape), offset in zip(
            layout["names"], formats, layout["offsets"], strict=True
        )
    ]


def _size(element: Any) -> int:
    if isinstance(element, dict):
        return int(element["itemsize"])
    return struct.calcsize("=" + _CODES[element])
