"""Times commands that take a file and write another: `fovea run`, FFmpeg and the peer scripts."""

from __future__ import annotations

import csv
import json
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.jobs.frames import read_frames
from bench.jobs.inputs import Clip
from bench.jobs.job import Failed, Program, Settings, Skipped, Timing, need_module
from bench.jobs.opencv_stages import gray
from bench.jobs.processes import Argument, ffmpeg, run

OUTPUT_FLAGS = {".csv": "--results", ".jsonl": "--results", ".mcap": "--record"}
# Fovea's own, the NVIDIA driver's and PoCL's.
KERNEL_CACHES = ("FOVEA_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
COMPARED_COLUMNS = ("pupil_x", "spots_count", "blobs_count", "onnx_count", "regions_arena_mean",
                    "stats_mean")


def read_column(path: Path) -> dict[int, float]:
    with path.open(newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        frame = header.index("frame_id")
        for name in COMPARED_COLUMNS:
            if name in header:
                column = header.index(name)
                return {int(row[frame]): float(row[column]) for row in rows if row[column]}
    return {}


def read_first_mean(path: Path) -> dict[int, float]:
    return {0: float(gray(next(read_frames(path, range(1)))).mean())}


def read_values(output: Path) -> dict[int, float]:
    if output.suffix == ".csv":
        return read_column(output)
    if output.suffix == ".jsonl":
        results = map(json.loads, output.read_text().splitlines())
        return {index: result["pupil"]["x"] for index, result in enumerate(results)
                if "pupil" in result}
    return {} if output.suffix == ".mcap" else read_first_mean(output)


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.iterdir())


def time_run(count: int, *command: Argument) -> Timing:
    """Of a `fovea run` that must process this many frames."""
    start = time.monotonic()
    log = run(*command).stderr
    elapsed = time.monotonic() - start
    summary = re.search(r"(\d+) frames in \S+ s, (\S+) frames per second", log)
    if not summary or int(summary[1]) != count:
        raise Failed(f"expected {count} frames: {log[-300:].strip()}")
    seconds = count / float(summary[2])
    return Timing(count, seconds, elapsed - seconds)


def fovea_run(clip: Clip, stages: Sequence[str], output: str, *, uri: str = "", query: str = "",
              is_cold: bool = False) -> Program:
    """With `uri`, that source makes frames of the clip's size and number.

    `query` follows a file's path. A cold run finds no compiled kernels.
    """
    def measure(settings: Settings, folder: Path) -> Timing:
        count = clip.frame_count(settings)
        source = (f"{uri}width={clip.width}&height={clip.height}&frames={count}" if uri
                  else f"{clip.path(settings)}{query}")
        path = folder / output
        caches = [f"{name}={folder}/cache" for name in KERNEL_CACHES if is_cold]
        timing = time_run(count, "env", *caches, settings.binary, "run", source, "--backend",
                          settings.backend, *(f"--stage={stage}" for stage in stages),
                          OUTPUT_FLAGS.get(path.suffix, "--output"), path)
        return replace(timing, values=read_values(path), output_bytes=folder_bytes(folder))

    return measure


def ffmpeg_run(clip: Clip, arguments: Sequence[str] = (), output: str = "") -> Program:
    """Without an output it only decodes."""
    def measure(settings: Settings, folder: Path) -> Timing:
        target: list[Argument] = [folder / output] if output else ["-f", "null", "-"]
        if "%" in output:
            target = ["-start_number", 0, *target]
        command = ffmpeg("-benchmark", "-i", clip.pattern(settings), "-vsync", "passthrough",
                         *arguments, *target)
        start = time.monotonic()
        log = run(*command).stderr
        elapsed = time.monotonic() - start
        # It prints milliseconds.
        seconds = max(float(re.findall(r"rtime=([\d.]+)s", log)[-1]), 0.001)
        frames = int(re.findall(r"frame=\s*(\d+)", log)[-1])
        values = read_first_mean(folder / output) if output else {}
        return Timing(frames, seconds, elapsed - seconds, values, folder_bytes(folder))

    return measure


def script_run(library: str, clip: Clip, stages: Sequence[str], output: str) -> Program:
    """Runs LIBRARY_script.py."""
    def measure(settings: Settings, folder: Path) -> Timing:
        if library == "cupy" and not settings.backend.startswith("cuda"):
            raise Skipped("it is a peer of the CUDA back end")
        need_module("cv2" if library == "opencv" else library)
        source = clip.pattern(settings)
        start = time.monotonic()
        report = json.loads(run(sys.executable, "-m", f"bench.jobs.{library}_script", source,
                                clip.frame_count(settings), folder / output, settings.seconds,
                                *stages).stdout)
        elapsed = time.monotonic() - start
        values = {}
        if Path(output).suffix in OUTPUT_FLAGS:
            values = {int(index): value for index, value in report["values"].items()}
        elif "%" in output:
            values = read_first_mean(folder / output)
        return Timing(report["frames"], report["seconds"], elapsed - report["seconds"], values,
                      folder_bytes(folder))

    return measure
