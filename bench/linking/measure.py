"""What all measures share."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from bench.jobs.inputs import write_y4m
from bench.jobs.processes import run

Array = npt.NDArray[Any]


class Skipped(Exception):
    """A data set or a peer is missing."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    goal: str = ""
    is_met: bool = True
    detail: str = ""


@dataclass(frozen=True)
class Setting:
    binary: Path
    folder: Path
    data: Path
    scale: float  # Of the number of frames or crossings.

    def scaled(self, count: int, least: int) -> int:
        return max(least, round(self.scale * count))

    def track(self, source: str | Path, *stages: str) -> Path:
        """The path of the results, which the next call replaces."""
        path = self.folder / "results.jsonl"
        run(self.binary, "run", source, *(f"--stage={stage}" for stage in stages),
            "--results", path, "--overwrite")
        return path

    def write_clip(self, frames: list[Array]) -> Path:
        path = self.folder / "clip.y4m"
        write_y4m(frames, len(frames), path)
        return path


def read_results(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def expose(levels: Array, noise: float, random: np.random.Generator) -> Array:
    noisy = levels + noise * random.standard_normal(levels.shape, np.float32)
    return np.asarray(np.clip(np.rint(noisy), 0, 255), np.uint8)
