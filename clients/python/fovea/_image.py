"""An image from the daemon, as NumPy arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fovea._errors import StreamError
from fovea._formats import FORMAT_NUMBERS, LAYOUTS, MATRIX_NUMBERS, RANGE_NUMBERS, Array
from fovea._geometry import to_source
from fovea.v1.image_pb2 import Lens
from fovea.v1.result_pb2 import Result
from fovea.v1.session_pb2 import ImageDelivery


def _name(number: int, numbers: dict[str, Any]) -> str:
    return next((name for name in numbers if numbers[name] == number), str(number))


class Image:
    """One stage's image of one frame. Its arrays are the caller's to keep and to change."""

    stream: str
    stage: str
    frame_id: int
    capture_time_ns: int
    revision: int
    format: str
    """Such as "gray8", "bgra8" or "nv12"."""
    width: int
    height: int
    matrix: str
    """For YUV: "bt601" or "bt709"."""
    range: str
    """For YUV: "limited" or "full"."""
    transform: Array
    """3x3, from this image's pixels to the source's, but for a lens's distortion."""
    lens: Lens | None
    """Of an undistorted image. `to_source()` applies it."""
    planes: tuple[Array, ...]
    """(Y, UV) for NV12, (Y, U, V) for I420, and otherwise one."""

    def __init__(self, delivery: ImageDelivery, data: memoryview) -> None:
        """Not for users: images come from a Client."""
        image = delivery.image
        self.stream, self.stage = image.stream, image.stage
        self.frame_id, self.revision = image.frame_id, image.revision
        self.capture_time_ns = image.capture_time_ns
        self.format = _name(image.format, FORMAT_NUMBERS)
        self.width, self.height = image.width, image.height
        self.matrix = _name(image.matrix, MATRIX_NUMBERS)
        self.range = _name(image.range, RANGE_NUMBERS)
        self.transform = np.array(image.transform).reshape(-1, 3)
        self.lens = image.lens if image.HasField("lens") else None
        self._result = delivery.result if delivery.HasField("result") else None
        if self.format not in LAYOUTS:
            raise StreamError(f"stream '{self.stream}' has pixel format {self.format}, which this "
                              "client does not know; install a later one")
        self._data = np.frombuffer(data, np.uint8)
        self.planes = self._split(list(image.strides))

    @property
    def array(self) -> Array:
        """height x width [x channels], or for NV12 and I420 (height * 3 / 2) x width."""
        if len(self.planes) == 1:
            return self.planes[0]
        if self.width % 2 or self.height % 2:
            raise ValueError(f"{self.format} of {self.width}x{self.height} does not fit one array, "
                             "since a side is odd; use `planes`")
        if len(self._data) == sum(plane.size for plane in self.planes):
            return self._data.reshape(-1, self.width)
        packed: Array = np.concatenate([plane.ravel() for plane in self.planes])
        return packed.reshape(-1, self.width)

    @property
    def result(self) -> Result:
        """The result of this very frame."""
        if self._result is None:
            raise AttributeError("this image has no result; ask for it with with_result=True")
        return self._result

    def to_source(self, points: Any) -> Array:
        """Where points of this image lie in the source. The last axis holds x and y."""
        return to_source(points, self.transform, self.lens)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __repr__(self) -> str:
        return (f"<fovea.Image {self.stream}/{self.stage} frame {self.frame_id}: "
                f"{self.width}x{self.height} {self.format}>")

    def _split(self, strides: list[int]) -> tuple[Array, ...]:
        layout = LAYOUTS[self.format]
        dtype = np.dtype(layout.dtype)
        planes, offset = [], 0
        for index, shape in enumerate(layout.shapes(self.width, self.height)):
            samples = math.prod(shape[1:])
            stride = strides[index] if strides else samples * dtype.itemsize
            rows: Array = np.ndarray(
                (shape[0], samples), dtype, self._data, offset, (stride, dtype.itemsize))
            planes.append(np.require(rows.reshape(shape), requirements=["ALIGNED"]))
            offset += shape[0] * stride
        return tuple(planes)
