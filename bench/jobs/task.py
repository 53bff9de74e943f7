"""How a peer script gets its work, and reports its timing. Each runs as a process of its own."""

from __future__ import annotations

import functools
import json
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.pool import Pool
from pathlib import Path

from bench.jobs.job import CORES

# How many frames were done, and the value of each that has one.
Outcome = tuple[int, dict[int, float]]


@dataclass(frozen=True)
class Task:
    input: Path
    frames: int
    stages: list[str]
    output: Path
    # Of time.monotonic(). No frame begins after it.
    deadline: float

    def parts(self) -> list[range]:
        """One stretch of the frames for each core."""
        return [range(self.frames * part // CORES, self.frames * (part + 1) // CORES)
                for part in range(CORES)]


@functools.cache
def process_pool() -> Pool:
    return multiprocessing.get_context("fork").Pool(CORES)


def run_script(work: Callable[[Task], Outcome], warm_up: Callable[[Task], object]) -> None:
    """`warm_up` counts as start-up, as Fovea's compiling does."""
    source, frames, output, seconds, *stages = sys.argv[1:]
    task = Task(Path(source), int(frames), stages, Path(output), math.inf)
    warm_up(task)
    start = time.monotonic()
    done, values = work(replace(task, deadline=start + float(seconds)))
    json.dump({"frames": done, "seconds": time.monotonic() - start, "values": values}, sys.stdout)
