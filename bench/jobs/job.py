"""What a job is, and what timing one gives."""

from __future__ import annotations

import importlib.util
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


class Skipped(Exception):
    """A program, library or device that this needs is missing."""


class Failed(Exception):
    """It ended in an error, or its output is wrong."""


@dataclass(frozen=True)
class Settings:
    binary: Path
    backend: str
    # Multiplies the number of frames in each input.
    scale: float
    # A slow script is stopped after this long, and a live source is watched for this long.
    seconds: float
    inputs: Path
    camera: str | None
    # A YOLOX detector, and a picture to show to it.
    model: Path | None = None
    picture: Path | None = None


@dataclass(frozen=True)
class Timing:
    frames: int
    # From the first frame until the output is complete. For a live source, processor time.
    seconds: float
    # The rest of the command's time: loading, compiling, opening the device and exiting.
    startup_s: float = 0
    # One number for some or all frames, by which two programs' results are compared.
    values: Mapping[int, float] = field(default_factory=dict)
    output_bytes: int = 0

    @property
    def rate(self) -> float:
        return self.frames / self.seconds


# Does a job once. The folder is empty, and takes the output.
Program = Callable[[Settings, Path], Timing]


@dataclass(frozen=True)
class Job:
    name: str
    # Such as "source file", "stage sobel" and "sink table".
    covers: Sequence[str]
    fovea: Program
    peers: Mapping[str, Program]
    # The most that the median difference between Fovea's values and a peer's may be, as a share.
    tolerance: float = 0.02


def need_program(name: str) -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = shutil.which(name) or shutil.which(name, path=cache / "fovea/tools/bin")
    if not path:
        raise Skipped(f"{name} is not installed")
    return path


def need_module(name: str) -> None:
    if not importlib.util.find_spec(name):
        raise Skipped(f"Python's {name} is not installed")
