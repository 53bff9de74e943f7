"""Faults in a real driver's calls, through tests/faults/driver_shim.cpp."""

import ctypes
import os
import re
from pathlib import Path

import pytest

LIBRARIES = {"opencl": "libOpenCL.so.1", "cuda": "libcuda.so.1"}


def real_library(name):
    try:
        ctypes.CDLL(name)
    except OSError:
        pytest.skip(f"{name} is not installed")
    stem = re.escape(name.removesuffix(".1"))
    return re.search(rf"/\S*/{stem}\S*", Path("/proc/self/maps").read_text())[0]


class Driver:
    """A daemon that is given `env` runs on this back end, and suffers what inject() says."""

    def __init__(self, binary, folder, backend="opencl"):
        shim = binary.parent / "tests/faults/libdriver_shim.so"
        assert shim.is_file(), "run scripts/build --tests"
        self._folder = folder / "driver"
        self._folder.mkdir()
        (self._folder / LIBRARIES[backend]).symlink_to(shim)
        (self._folder / "libreal_driver.so").symlink_to(real_library(LIBRARIES[backend]))
        self.env = {"FOVEA_BACKEND": backend, "FOVEA_FAULTS": str(self._folder),
                    "LD_LIBRARY_PATH": os.pathsep.join(
                        filter(None, [str(self._folder), os.environ.get("LD_LIBRARY_PATH")]))}

    def inject(self, fault):
        """Such as "launch.once". Returns its file: the fault lasts for as long as that does."""
        path = self._folder / fault
        path.touch()
        return path
