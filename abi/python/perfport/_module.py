"""Loading source, and reaching its functions and variables by name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from perfport import _native
from perfport._record import Record

StrPath = str | os.PathLike[str]
FpMode = Literal["exact", "fused", "reorder"]
Defines = Mapping[str, object]

_FP_MODES = {None: 0, "exact": 1, "fused": 2, "reorder": 3}


class Parameter(Record):
    """A parameter of a C function."""

    name: str
    dtype: Any
    """Of the value or the elements, in a form that `numpy.dtype` takes, also for a struct."""
    is_array: bool
    is_written: bool
    default: float | None


def index_parameters(described: Iterable[dict[str, Any]]) -> dict[str, Parameter]:
    return {fields["name"]: Parameter(**fields) for fields in described}


class Module:
    """What `load` and `compile` give: the source's functions and variables, as attributes.

    It has no attributes of its own, so any C name is free. `module["name"]` is the same, and also
    takes `FILE:NAME` and `FUNCTION.NAME`. Deleting a variable puts it back as it started.
    """

    # The dictionary holds the functions that have been asked for.
    __slots__ = ("__dict__", "__functions", "__name", "__native", "__weakref__")
    __native: _native.Module
    __functions: dict[str, bool]
    __name: str
    __iter__ = None  # or Python would try module[0], module[1] and so on

    def __init__(self, native: _native.Module, name: str) -> None:
        object.__setattr__(self, "_Module__native", native)
        object.__setattr__(self, "_Module__functions", dict(native.function_names()))
        object.__setattr__(self, "_Module__name", name)

    def __getitem__(self, name: str) -> Any:
        if name not in self.__functions:
            return self.__native.get_variable(name)
        if name not in self.__dict__:
            self.__dict__[name] = self.__native.function(name)
        return self.__dict__[name]

    def __setitem__(self, name: str, value: object) -> None:
        self.__native.set_variable(name, value)

    def __delitem__(self, name: str) -> None:
        self.__native.reset_variable(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Module__"):  # of an instance that `copy` or `pickle` left empty
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            raise self.__missing("function or variable", name) from None

    def __setattr__(self, name: str, value: object) -> None:
        try:
            self[name] = value
        except KeyError:
            raise self.__missing("variable", name) from None

    def __delattr__(self, name: str) -> None:
        try:
            del self[name]
        except KeyError:
            raise self.__missing("variable", name) from None

    def __dir__(self) -> list[str]:
        return list(self.__functions)

    def __repr__(self) -> str:
        public = [name for name, is_static in self.__functions.items() if not is_static]
        return f"<perfport.Module {self.__name}: {', '.join(public)}>"

    def __missing(self, kind: str, name: str) -> AttributeError:
        return AttributeError(f"there is no {kind} {name!r} in {self!r}", name=name, obj=self)


def load(
    path: StrPath,
    *more_paths: StrPath,
    defines: Defines | None = None,
    include_dirs: Sequence[StrPath] = (),
    fp: FpMode | None = None,
    device: object = None,
) -> Module:
    """Loads a C file, a .stencil file or a bundle. Further C files are linked with the first.

    A function is checked when it is first asked for, so a file may also hold code that perfport
    does not accept. `device` is where calls run unless they name another.
    """
    paths = [path, *more_paths]
    for each in paths:
        os.stat(each)  # raises the usual OSError
    return Module(_open(paths, None, defines, include_dirs, fp, device), os.fspath(path))


def compile(
    text: str,
    *,
    name: str = "source.c",
    defines: Defines | None = None,
    include_dirs: Sequence[StrPath] = (),
    fp: FpMode | None = None,
    device: object = None,
) -> Module:
    """`load` for source text, whose functions are checked at once unless they are static.

    Diagnostics call the text `name`. One that ends in ".stencil" makes it a stencil file.
    """
    if not isinstance(text, str):
        raise TypeError(f"compile() needs source text, not {type(text).__name__}")
    native = _open([name], text.encode(), defines, include_dirs, fp, device)
    module = Module(native, name)
    for function, is_static in native.function_names():
        if not is_static:
            module[function]
    return module


def _open(
    paths: Sequence[StrPath],
    text: bytes | None,
    defines: Defines | None,
    include_dirs: Sequence[StrPath],
    fp: FpMode | None,
    device: object,
) -> _native.Module:
    if fp not in _FP_MODES:
        raise ValueError(f"fp must be 'exact', 'fused' or 'reorder', not {fp!r}")
    if isinstance(include_dirs, str | os.PathLike):
        raise TypeError("include_dirs must be a list of folders")
    if not isinstance(defines, Mapping | None):
        raise TypeError("defines must be a mapping, such as {'REAL': 'float'}")
    macros = [_spell_macro(name, value) for name, value in (defines or {}).items()]
    return _native.Module(
        _encode(paths), text, _encode(macros), _encode(include_dirs), _FP_MODES[fp], device
    )


def _spell_macro(name: str, value: object) -> str:
    if value is None:
        return name
    if not isinstance(value, str):  # NumPy's bools too: `#if` would take the word True for 0.
        value = {"True": 1, "False": 0}.get(str(value), value)
    return f"{name}={value}"


def _encode(words: Iterable[StrPath]) -> list[bytes]:
    encoded = [os.fsencode(word) for word in words]
    if any(b"\0" in word for word in encoded):
        raise ValueError("a name or a macro holds a null character")
    return encoded
