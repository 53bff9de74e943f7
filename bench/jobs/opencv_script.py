"""A peer: OpenCV on a process pool, in which each process takes one stretch of the input."""

from __future__ import annotations

import contextlib
import csv
import functools
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator

import cv2

from bench.jobs.frames import Image, read_frames
from bench.jobs.inputs import H264
from bench.jobs.opencv_stages import Row, apply
from bench.jobs.task import Outcome, Task, process_pool, run_script

Write = Callable[[int, Image], object]


@contextlib.contextmanager
def h264_part(task: Task, part: range) -> Iterator[Write]:
    """Each process feeds an FFmpeg of its own. Joining their files is not timed."""
    with contextlib.ExitStack() as stack:
        @functools.cache
        def encoder(height: int, width: int, channels: int = 1) -> subprocess.Popen[bytes]:
            command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-s", f"{width}x{height}",
                       "-pix_fmt", "gray" if channels == 1 else "bgr24", "-i", "-", *H264,
                       "-threads", "2", str(task.output.with_stem(str(part.start)))]
            return stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))

        def write(_: int, image: Image) -> None:
            pipe = encoder(*image.shape).stdin
            assert pipe
            pipe.write(image.data)

        yield write


@contextlib.contextmanager
def open_output(task: Task, part: range) -> Iterator[Write]:
    if "%" in task.output.name:
        # By default it would compress a TIFF, which Fovea does not.
        options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if task.output.suffix == ".tif" else []
        yield lambda index, image: cv2.imwrite(
            str(task.output.with_name(task.output.name % index)), image, options)
    elif task.output.suffix == ".mp4":
        with h264_part(task, part) as write:
            yield write
    elif task.output.suffix in (".npy", ".y4m"):
        # The pixels alone, each frame at its place in one file.
        with open(os.open(task.output, os.O_WRONLY | os.O_CREAT), "wb") as file:
            yield lambda index, image: os.pwrite(file.fileno(), image.data, index * image.nbytes)
    else:
        yield lambda index, image: None


def do_part(task: Task, part: range) -> list[tuple[int, Row]]:
    cv2.setNumThreads(1)
    rows = []
    with open_output(task, part) as write:
        for index, frame in zip(part, read_frames(task.input, part)):
            image, row = apply(task.stages, frame)
            write(index, image)
            rows.append((index, row))
            if time.monotonic() > task.deadline:
                break
    return rows


def work(task: Task) -> Outcome:
    done = process_pool().map(functools.partial(do_part, task), task.parts(), chunksize=1)
    rows = [row for part in done for row in part]
    if task.output.suffix == ".csv":
        with task.output.open("w", newline="") as file:
            csv.writer(file).writerows([index, *row] for index, row in rows)
    elif task.output.suffix == ".jsonl":
        task.output.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return len(rows), {index: row[0] for index, row in rows if row}


if __name__ == "__main__":
    run_script(work, lambda task: process_pool())
