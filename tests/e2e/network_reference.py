"""What a script would do with a network: OpenCV, ONNX Runtime's Python binding and NumPy."""

import importlib.util
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INFERENCE = """
import io, sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
tensor, saved = numpy.load(io.BytesIO(sys.stdin.buffer.read())), io.BytesIO()
numpy.save(saved, session.run(None, {session.get_inputs()[0].name: tensor})[0])
sys.stdout.buffer.write(saved.getvalue())
"""


def infer(model: Path, tensor: np.ndarray) -> np.ndarray:
    """The first output. The binding of scripts/setup needs a Python of its own."""
    python = (Path(sys.executable) if importlib.util.find_spec("onnxruntime")
              else CACHE / "fovea/tools/onnxruntime-python/bin/python")
    if not python.exists():
        pytest.skip("ONNX Runtime's Python binding is not installed; see scripts/setup")
    saved = io.BytesIO()
    np.save(saved, tensor)
    answer = subprocess.check_output([python, "-c", INFERENCE, model], input=saved.getvalue())
    return np.asarray(np.load(io.BytesIO(answer)))


def nchw(picture: np.ndarray) -> np.ndarray:
    return np.atleast_3d(picture).transpose(2, 0, 1)[None].astype(np.float32)


@dataclass
class Letterbox:
    picture: np.ndarray
    corner: np.ndarray  # Of the frame within it.
    scale: float  # From its pixels to the frame's.
    frame_size: np.ndarray


def letterbox(frame: np.ndarray, width: int, height: int, centred: bool) -> Letterbox:
    frame_size = np.array(frame.shape[1::-1])
    ratio = min(width / frame_size[0], height / frame_size[1])
    size = (np.rint(frame_size * ratio) if centred else frame_size * ratio).astype(int)
    corner = ((width, height) - size) // 2 * centred
    picture = np.full((height, width, 3), 114, np.uint8)
    (left, top), (right, bottom) = corner, corner + size
    picture[top:bottom, left:right] = cv2.resize(frame, size.tolist())
    return Letterbox(picture, corner, 1 / ratio, frame_size)


def yolox_rows(output: np.ndarray, side: int) -> np.ndarray:
    """With centres and sizes in the input's pixels."""
    cells = np.array([(x, y, stride) for stride in (8, 16, 32)
                      for y in range(side // stride) for x in range(side // stride)])
    rows: np.ndarray = output[0].astype(float)
    rows[:, :2] = (rows[:, :2] + cells[:, :2]) * cells[:, 2:]
    rows[:, 2:4] = np.exp(rows[:, 2:4]) * cells[:, 2:]
    return rows


def suppressed_boxes(boxes: np.ndarray, scores: np.ndarray, placed: Letterbox) -> np.ndarray:
    """Rows of x, y, width, height, class and score in the frame, the best first."""
    low, high = boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2
    classes, best, areas = scores.argmax(1), scores.max(1), boxes[:, 2] * boxes[:, 3]
    kept: list[int] = []
    for index in np.argsort(-best, kind="stable")[:np.count_nonzero(best >= 0.25)]:
        sides = np.minimum(high[kept], high[index]) - np.maximum(low[kept], low[index])
        shared = sides.clip(0).prod(1) * (classes[kept] == classes[index])
        if not (shared / (areas[kept] + areas[index] - shared) > 0.45).any():
            kept.append(index)
    low, high = (((corners[kept] - placed.corner) * placed.scale).clip(0, placed.frame_size)
                 for corners in (low, high))
    rows = np.column_stack([(low + high) / 2 - 0.5, high - low, classes[kept], best[kept]])
    return rows[(high > low).all(1)]


def softmax(values: np.ndarray) -> np.ndarray:
    powers: np.ndarray = np.exp(values - values.max())
    return powers / float(powers.sum())
