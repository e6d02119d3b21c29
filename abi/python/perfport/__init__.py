"""Runs C functions whose loops carry OpenMP or OpenACC directives on the best device.

import perfport

m = perfport.load("heat.c")
m.heat(n, steps, u, v)  # on NumPy, CuPy or PyTorch arrays, in place
"""

from perfport import _native, algorithms
from perfport._devices import Device, Plugin, devices, plugins
from perfport._errors import (
    CallError,
    CompileError,
    DeviceError,
    Diagnostic,
    Error,
    OutOfMemoryError,
)
from perfport._module import Module, Parameter, compile, load
from perfport._native import Array, Function, synchronize
from perfport._report import Loop, Report

__version__: str = _native.version

__all__ = [
    "Array",
    "CallError",
    "CompileError",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Function",
    "Loop",
    "Module",
    "OutOfMemoryError",
    "Parameter",
    "Plugin",
    "Report",
    "algorithms",
    "compile",
    "devices",
    "load",
    "plugins",
    "synchronize",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
