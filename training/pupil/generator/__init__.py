"""Draws random eyes with their truth, on a GPU for training or on the CPU to look at."""

import ctypes
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

# These follow scene.cu and steps.cu.
CANVAS = 320
SCENE_BYTES = 4096
SECTORS = 16
COLUMNS = ("side", "kind", "mirror_x", "x", "y", "radius", "cosine", "sine", "is_bright",
           "visible_area", "outer_x", "outer_y", "outer_radius")
TRUTH_WIDTH = len(COLUMNS) + SECTORS
ITEMS_PER_PICTURE = {"choose_scenes": 1, "paint_scenes": CANVAS**2, "expose_pictures": CANVAS**2,
                     "compress_pictures": CANVAS**2 // 64}
FILES = ("random", "scene", "camera", "paint", "choose_eye", "choose_scene", "steps")


def source() -> str:
    return "\n".join((Path(__file__).parent / f"{name}.cu").read_text() for name in FILES)


def columns_of(truths: Any) -> dict[str, Any]:
    """Views of an array or a tensor with a row for each picture."""
    named = {name: truths[:, index] for index, name in enumerate(COLUMNS)}
    return named | {"sectors": truths[:, len(COLUMNS):]}


def draw_on_cpu(first_seed: int, count: int) -> tuple[Any, Any]:
    """The pictures and their truths. It needs a C++ compiler, but no GPU and no PyTorch."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/generator.so"
        subprocess.run(["c++", "-std=c++20", "-O1", "-shared", "-fPIC", "-xc++", "-", "-o", path],
                       input=source(), text=True, check=True)
        library = ctypes.CDLL(path)
    truths = np.zeros((count, TRUTH_WIDTH), np.float32)
    light, pictures = np.zeros((2, count, CANVAS, CANVAS), np.float32)
    arrays = (np.zeros(count * SCENE_BYTES, np.uint8), truths, light, pictures)
    for step, items in ITEMS_PER_PICTURE.items():
        library[step](items * count, ctypes.c_uint(first_seed),
                      *(ctypes.c_void_p(array.ctypes.data) for array in arrays))
    return pictures, truths
