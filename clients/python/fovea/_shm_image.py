"""Images that lie in the daemon's own memory, on the host or on the GPU."""

from __future__ import annotations

import math
import mmap
from typing import Any

import numpy as np

from fovea._errors import StreamError
from fovea._formats import FORMAT_NUMBERS, LAYOUTS, MATRIX_NUMBERS, RANGE_NUMBERS, Array, Shape
from fovea._geometry import to_source
from fovea._image import Image, _name
from fovea._shm_link import HAS_LENS, RESULT_TOO_LARGE, Message, Packet
from fovea.v1.image_pb2 import Lens
from fovea.v1.result_pb2 import Result


def map_on_host(protection: int, descriptor: int, size: int) -> Array:
    mapping = mmap.mmap(descriptor, size, mmap.MAP_SHARED | mmap.MAP_POPULATE, protection)
    return np.frombuffer(mapping, np.uint8)


def plane_layouts(message: Message) -> list[tuple[Shape, Shape, int]]:
    """The shape, the strides and the offset of each."""
    layout = LAYOUTS[_name(message.format, FORMAT_NUMBERS)]
    sample = np.dtype(layout.dtype).itemsize
    return [(shape, (stride, sample * math.prod(shape[2:]), sample)[:len(shape)], offset)
            for shape, stride, offset
            in zip(layout.shapes(message.width, message.height), message.strides, message.offsets)]


def host_planes(message: Message, memory: Array) -> tuple[Array, ...]:
    dtype = LAYOUTS[_name(message.format, FORMAT_NUMBERS)].dtype
    return tuple(np.ndarray(shape, dtype, memory, offset, strides)
                 for shape, strides, offset in plane_layouts(message))


class _Metadata:
    ready_time_ns: int
    publish_time_ns: int
    missed: int
    """How many frames its reader has missed so far."""

    def __init__(self, stream: str, stage: str, packet: Packet) -> None:
        message = packet.message
        self.stream, self.stage = stream, stage
        self.frame_id: int = message.frame_id
        self.revision: int = message.revision
        self.capture_time_ns: int = message.capture_time_ns
        self.ready_time_ns, self.publish_time_ns = message.ready_time_ns, message.publish_time_ns
        self.missed = message.missed
        self.format = _name(message.format, FORMAT_NUMBERS)
        self.width: int = message.width
        self.height: int = message.height
        self.matrix = _name(message.matrix, MATRIX_NUMBERS)
        self.range = _name(message.range, RANGE_NUMBERS)
        self.transform: Array = np.frombuffer(message.transform).reshape(3, 3)
        self.lens: Lens | None = None
        self._has_lens = message.flags & HAS_LENS
        self._result_bytes = packet.tail
        self._result_is_too_large = message.flags & RESULT_TOO_LARGE
        if self.format not in LAYOUTS:
            raise StreamError(f"stream '{stream}' has pixel format {self.format}, which this "
                              "client does not know; install a later one")

    @property
    def result(self) -> Result:
        """The result of this very frame."""
        if self._result_is_too_large:
            raise StreamError("this frame's result is over 128 KiB; take it from Client.results()")
        if not self._result_bytes:
            raise AttributeError("this image has no result; ask for it with with_result=True")
        result: Result = Result.FromString(self._result_bytes)
        return result

    def to_source(self, points: Any) -> Array:
        """Where points of this image lie in the source. The last axis holds x and y."""
        if self._has_lens and self.lens is None:
            raise StreamError("shared memory does not carry this image's lens; set `lens` to that "
                              "of its stage's output in the stream's StreamInfo")
        return to_source(points, self.transform, self.lens)

    def __repr__(self) -> str:
        return (f"<fovea.{type(self).__name__} {self.stream}/{self.stage} frame {self.frame_id}: "
                f"{self.width}x{self.height} {self.format}>")


class _LeasedMemory:
    """The base of every view of an image, so that the last of them ends the lease."""

    def __init__(self, memory: Array, lease: object) -> None:
        self.__array_interface__ = memory.__array_interface__
        self._owners = memory, lease


class SharedImage(_Metadata, Image):
    """An Image whose arrays are read-only. They stay intact while anything refers to them."""

    def __init__(self, stream: str, stage: str, packet: Packet, lease: object) -> None:
        """Not for users: these come from a SharedReader."""
        _Metadata.__init__(self, stream, stage, packet)
        memory = np.asarray(_LeasedMemory(packet.memory, lease))
        self.planes = host_planes(packet.message, memory)
        last_shape, last_strides, last_offset = plane_layouts(packet.message)[-1]
        self._data = memory[packet.message.offsets[0]:last_offset + last_shape[0] * last_strides[0]]


class DeviceArray:
    """For cupy.asarray() and torch.as_tensor(), which keep it alive. Only read it."""

    def __init__(self, address: int, shape: Shape, strides: Shape, dtype: str, lease: object):
        self.shape = shape
        self.dtype = np.dtype(dtype)
        # PyTorch refuses an array that is marked as read-only.
        self.__cuda_array_interface__ = {"version": 3, "shape": shape, "strides": strides,
                                         "typestr": self.dtype.str, "data": (address, False)}
        self._lease = lease


class DeviceImage(_Metadata):
    """A SharedImage in the GPU's memory."""

    planes: tuple[DeviceArray, ...]

    def __init__(self, stream: str, stage: str, packet: Packet, lease: object) -> None:
        """Not for users: these come from a SharedReader."""
        super().__init__(stream, stage, packet)
        self._address, self._lease = packet.memory.address, lease
        self._strides = list(packet.message.strides)
        self.planes = tuple(
            DeviceArray(self._address + offset, shape, strides, LAYOUTS[self.format].dtype, lease)
            for shape, strides, offset in plane_layouts(packet.message))

    @property
    def array(self) -> DeviceArray:
        """height x width [x channels], or for NV12 and I420 (height * 3 / 2) x width."""
        if len(self.planes) == 1:
            return self.planes[0]
        is_stacked = self.format == "nv12" or 2 * self._strides[1] == self.width
        if self.width % 2 or self.height % 2 or not is_stacked:
            raise ValueError(f"{self.format} of {self.width}x{self.height} does not fit one array "
                             "on the device; use `planes`")
        return DeviceArray(self._address, (self.height * 3 // 2, self.width),
                           (self._strides[0], 1), "u1", self._lease)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self.array.__cuda_array_interface__
