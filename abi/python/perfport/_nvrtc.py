"""Lets the CUDA plugin find NVRTC in NVIDIA's wheels, without importing them."""

import os
import sys

_VARIABLE = "PP_NVRTC_PATH"
_LIBRARIES = ("nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")


def offer_wheels() -> None:
    """Adds their folders to the environment, which the process that probes plugins inherits."""
    folders = [folder for folder in os.environ.get(_VARIABLE, "").split(":") if folder]
    # Not the current directory, from which perfport never loads code unasked.
    for root in filter(os.path.isabs, filter(None, sys.path)):
        for library in _LIBRARIES:
            path = os.path.join(root, library)
            if os.path.exists(path) and os.path.dirname(path) not in folders:
                folders.append(os.path.dirname(path))
                os.environ[_VARIABLE] = ":".join(folders)
