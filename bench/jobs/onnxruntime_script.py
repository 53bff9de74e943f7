"""A peer: OpenCV and ONNX Runtime run a YOLOX detector, with one process for each core on the CPU.

Its arguments are the model's path and the provider.
"""

from __future__ import annotations

import csv
import functools
import time
from typing import Any

import cv2
import numpy as np
import onnxruntime

from bench.jobs.frames import Image, read_frames
from bench.jobs.job import CORES
from bench.jobs.task import Outcome, Task, process_pool, run_script

# As the stage has them by default.
PADDING = 114
MIN_SCORE = 0.25
MAX_OVERLAP = 0.45
STRIDES = (8, 16, 32)


def is_on_cpu(task: Task) -> bool:
    return task.stages[1] == "CPUExecutionProvider"


class Detector:
    def __init__(self, model: str, provider: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options, [provider])
        self.input = self.session.get_inputs()[0]
        height, width = self.input.shape[2:]
        self.padded = np.full((height, width, 3), PADDING, np.uint8)
        self.cells = np.array([(x, y, stride) for stride in STRIDES
                               for y in range(height // stride) for x in range(width // stride)])

    def boxes(self, image: Image) -> list[list[Any]]:
        ratio = min(self.padded.shape[0] / image.shape[0], self.padded.shape[1] / image.shape[1])
        height, width = int(image.shape[0] * ratio), int(image.shape[1] * ratio)
        self.padded[:height, :width] = cv2.resize(image, (width, height))
        tensor = self.padded.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        rows = self.session.run(None, {self.input.name: tensor})[0][0]

        likely = rows[:, 4] >= MIN_SCORE
        rows, cells = rows[likely], self.cells[likely]
        scores, classes = rows[:, 4] * rows[:, 5:].max(axis=1), rows[:, 5:].argmax(axis=1)
        sizes = np.exp(rows[:, 2:4]) * cells[:, 2:] / ratio
        corners = (rows[:, :2] + cells[:, :2]) * cells[:, 2:] / ratio - sizes / 2
        # Each class is moved to a place of its own, so that only its own boxes suppress a box.
        apart = np.hstack([corners + classes[:, None] * 4 * max(image.shape), sizes])
        kept = cv2.dnn.NMSBoxes(apart.tolist(), scores.tolist(), MIN_SCORE, MAX_OVERLAP)
        return [[*corners[row], *sizes[row], classes[row], scores[row]] for row in np.ravel(kept)]


@functools.cache
def detector(model: str, provider: str) -> Detector:
    made = Detector(model, provider)
    made.boxes(made.padded.copy())
    return made


def do_part(task: Task, part: range) -> list[tuple[int, list[list[Any]]]]:
    found = []
    for index, frame in zip(part, read_frames(task.input, part)):
        image = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420)
        found.append((index, detector(*task.stages).boxes(image)))
        if time.monotonic() > task.deadline:
            break
    return found


def work(task: Task) -> Outcome:
    if is_on_cpu(task):
        done = process_pool().map(functools.partial(do_part, task), task.parts(), chunksize=1)
    else:
        done = [do_part(task, range(task.frames))]
    found = [frame for part in done for frame in part]
    with task.output.open("w", newline="") as file:
        csv.writer(file).writerows([index, *box] for index, boxes in found for box in boxes)
    return len(found), {index: len(boxes) for index, boxes in found}


def warm_up(task: Task) -> None:
    """The pool's processes inherit the session, which has no threads of its own."""
    cv2.setNumThreads(1 if is_on_cpu(task) else CORES)
    detector(*task.stages)
    if is_on_cpu(task):
        process_pool()


if __name__ == "__main__":
    run_script(work, warm_up)
