"""The two networks, and their conversion to the integers of kernels/pupil/weights.hpp."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.pupil.network_io import MAX_ACTIVATION

HIGHEST_ACTIVATION = 6  # In training. It becomes MAX_ACTIVATION.
ACTIVATION_STEP = HIGHEST_ACTIVATION / MAX_ACTIVATION
INPUT_STEP = 1 / 32
ACTIVATION_SHIFT = 22
OUTPUT_SHIFT = 32
MAX_WEIGHT = 127


class Layer(NamedTuple):
    outputs: int
    kernel: int = 3
    stride: int = 1
    dilation: int = 1

    @property
    def padding(self) -> int:
        return self.dilation if self.kernel == 3 else 0


DETECTOR = (Layer(16, stride=2), Layer(16), Layer(32, stride=2), Layer(32), Layer(48, stride=2),
            Layer(48), Layer(48, dilation=2), Layer(48, dilation=4), Layer(48), Layer(16, 1))
REFINER = (Layer(32, stride=2), Layer(32), Layer(48, stride=2), Layer(48), Layer(48, stride=2),
           Layer(48), Layer(48, stride=2), Layer(64, 4), Layer(96, 1), Layer(32, 1))


class Network(nn.Module):
    """Convolutions, each but the last with batch normalisation and a clipped ReLU."""

    def __init__(self, layers: tuple[Layer, ...]) -> None:
        super().__init__()
        self.layers = layers
        inputs = (4, *(layer.outputs for layer in layers[:-1]))
        self.convolutions = nn.ModuleList(
            nn.Conv2d(count, layer.outputs, layer.kernel, layer.stride, layer.padding,
                      layer.dilation, bias=index == len(layers) - 1)
            for index, (count, layer) in enumerate(zip(inputs, layers)))
        self.norms = nn.ModuleList(nn.BatchNorm2d(count, momentum=0.02) for count in inputs[1:])
        nn.init.zeros_(self.convolutions[-1].weight)

    def forward(self, codes: Tensor) -> Tensor:
        values = codes * INPUT_STEP
        with torch.autocast("cuda", torch.bfloat16, enabled=codes.is_cuda, cache_enabled=False):
            for convolution, norm in zip(self.convolutions, self.norms):
                values = functional.hardtanh(norm(convolution(values)), 0, HIGHEST_ACTIVATION)
        return self.convolutions[-1](values.float())

    @torch.no_grad()
    def to_bytes(self) -> bytes:
        parts = [np.array(len(self.layers), "<i4")]
        for index, layer in enumerate(self.layers):
            convolution = self.convolutions[index]
            weights = convolution.weight.double() * (ACTIVATION_STEP if index else INPUT_STEP)
            if index < len(self.norms):
                norm = self.norms[index]
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                weights *= gain[:, None, None, None] / ACTIVATION_STEP
                # The half makes the shift round to the nearest.
                biases = (norm.bias - gain * norm.running_mean) / ACTIVATION_STEP + 0.5
                one = 2**ACTIVATION_SHIFT
            else:
                biases, one = convolution.bias, 2**OUTPUT_SHIFT
            multipliers = (weights.abs().amax((1, 2, 3)) / MAX_WEIGHT * one).ceil().clamp(min=64)
            steps = multipliers / one
            integers = (weights / steps[:, None, None, None]).round().permute(0, 2, 3, 1)
            parts += [np.array((convolution.in_channels, *layer, layer.padding), "<i4"),
                      (biases / steps).round().cpu().numpy().astype("<i4"),
                      multipliers.cpu().numpy().astype("<i4"), integers.cpu().numpy().astype("i1")]
        return b"".join(part.tobytes() for part in parts)
