"""The generator on a GPU, through CuPy, into PyTorch's tensors."""

import cupy
import numpy as np
import torch

from training.pupil.generator import CANVAS, ITEMS_PER_PICTURE, SCENE_BYTES, TRUTH_WIDTH, source

THREADS = 64


class Generator:
    """Each draw() overwrites `pictures` and `truths`, on the default stream."""

    def __init__(self, count: int) -> None:
        self.pictures = torch.zeros(count, CANVAS, CANVAS, device="cuda")
        self.truths = torch.zeros(count, TRUTH_WIDTH, device="cuda")
        self._light = torch.zeros_like(self.pictures)
        self._scenes = torch.zeros(count * SCENE_BYTES, dtype=torch.uint8, device="cuda")
        module = cupy.RawModule(code=source(), options=("-std=c++20", "--use_fast_math"))
        self._steps = [(module.get_function(name), items * count)
                       for name, items in ITEMS_PER_PICTURE.items()]

    def draw(self, first_seed: int) -> None:
        tensors = (self._scenes, self.truths, self._light, self.pictures)
        addresses = [np.uint64(tensor.data_ptr()) for tensor in tensors]
        for step, items in self._steps:
            step((-(-items // THREADS),), (THREADS,),
                 (np.int32(items), np.uint32(first_seed % 2**32), *addresses))
