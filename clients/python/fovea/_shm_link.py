"""The socket over which frames in shared memory are handed over. See fovea/shm_wire.hpp."""

from __future__ import annotations

import array
import ctypes
import enum
import math
import os
import select
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Union

from fovea._errors import AccessError, ConnectError, RefusedError, TimedOutError

Path = Union[str, "os.PathLike[str]"]

MAGIC = 0x31535646
MAX_TAIL_BYTES = 128 * 1024
RETRY_S = 0.05
WITH_RESULT, ON_DEVICE, FORGET_SLOTS, RESULT_TOO_LARGE, HAS_LENS = 1, 2, 4, 8, 16

Kind = enum.IntEnum("Kind", ["OPEN_WRITER", "OPEN_READER", "WELCOME", "REFUSAL", "ACQUIRE", "SLOT",
                             "COMMIT", "NEXT", "FRAME", "RELEASE", "END", "FILLING"])


class Message(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_uint32) for name in ("kind", "magic", "flags", "hold", "backlog",
                                               "format", "width", "height", "matrix", "range")),
        ("slot", ctypes.c_uint64), ("slot_bytes", ctypes.c_uint64),
        ("offsets", ctypes.c_uint64 * 3), ("strides", ctypes.c_uint64 * 3),
        ("frame_id", ctypes.c_uint64), ("capture_time_ns", ctypes.c_int64),
        ("ready_time_ns", ctypes.c_int64), ("publish_time_ns", ctypes.c_int64),
        ("revision", ctypes.c_uint64), ("missed", ctypes.c_uint64),
        ("transform", ctypes.c_double * 9)]


MESSAGE_BYTES = ctypes.sizeof(Message)


class Packet(NamedTuple):
    message: Message
    tail: bytes
    memory: Any
    """The mapping of the slot that it names, if it does."""


class Link:
    """One thread at a time may receive, and any may send."""

    def __init__(self, path: Path, wait: float, map_slot: Callable[[int, int], Any]) -> None:
        """`map_slot` takes a descriptor and a size."""
        self.path = os.fspath(path)
        self.map_slot = map_slot
        self._slots: dict[int, Any] = {}
        self._room = bytearray(MESSAGE_BYTES + MAX_TAIL_BYTES)
        self._socket = self._connect(time.monotonic() + wait)
        self._readable = select.poll()
        self._readable.register(self._socket, select.POLLIN)

    def open(self, kind: Kind, timeout: float, tail: bytes = b"", **fields: int) -> bytes:
        """Returns the tail of the daemon's welcome."""
        try:
            self.send(kind, tail, **fields)
            return self.receive(timeout).tail
        except BaseException:
            self.close()
            raise

    def fileno(self) -> int:
        return self._socket.fileno()

    @property
    def is_closed(self) -> bool:
        return self.fileno() < 0

    def close(self) -> None:
        try:
            # This wakes a thread that waits.
            self._socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass
        self._socket.close()
        self._slots.clear()

    def send(self, kind: Kind, tail: bytes = b"", **fields: int) -> bool:
        """False if the daemon has gone. What it said last can still be received."""
        try:
            self._socket.send(bytes(Message(kind, MAGIC, **fields)) + tail, socket.MSG_NOSIGNAL)
        except OSError:
            return False
        return True

    def receive(self, timeout: float | None) -> Packet:
        size, descriptors = self._await_packet(timeout)
        try:
            if size == 0:
                raise self.gone()
            message = Message.from_buffer_copy(self._room)
            if size < MESSAGE_BYTES or message.magic != MAGIC:
                raise RefusedError(f"{self.path} is not Fovea's socket")
            tail = bytes(self._room[MESSAGE_BYTES:size])
            if message.kind == Kind.REFUSAL:
                raise RefusedError(tail.decode(errors="replace"))
            return Packet(message, tail, self._memory_of(message, descriptors))
        finally:
            for descriptor in descriptors:
                os.close(descriptor)

    def gone(self) -> ConnectError:
        if self.is_closed:
            return ConnectError(f"{self.path} has been closed")
        return ConnectError(f"the daemon at {self.path} has stopped, or has restarted the stream")

    def _connect(self, deadline: float) -> socket.socket:
        while True:
            link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            link.setblocking(False)
            try:
                link.connect(self.path)
                return link
            except OSError as error:
                link.close()
                if isinstance(error, PermissionError):
                    raise AccessError(f"this user may not open {self.path}; give the socket a "
                                      "`group` or a `mode` in the daemon's config") from None
                if time.monotonic() >= deadline:
                    raise ConnectError(f"cannot open {self.path}: {error}") from None
            time.sleep(RETRY_S)

    def _await_packet(self, timeout: float | None) -> tuple[int, array.array[int]]:
        descriptors = array.array("i")
        wait_ms = None if timeout is None else math.ceil(1000 * max(timeout, 0))
        while not self.is_closed:
            if not self._readable.poll(wait_ms):
                raise TimedOutError(f"nothing came from {self.path} within {timeout:g} s")
            try:
                size, ancillary, _, _ = self._socket.recvmsg_into(
                    [self._room], socket.CMSG_LEN(descriptors.itemsize), socket.MSG_CMSG_CLOEXEC)
            except (BlockingIOError, ConnectionResetError):
                # A reset is reported ahead of the last packets, which can still be read.
                continue
            except OSError:
                break
            for _, _, numbers in ancillary:
                descriptors.frombytes(numbers)
            return size, descriptors
        return 0, descriptors

    def _memory_of(self, message: Message, descriptors: array.array[int]) -> Any:
        if message.kind not in (Kind.SLOT, Kind.FRAME):
            return None
        if message.flags & FORGET_SLOTS:
            self._slots.clear()
        if descriptors:
            self._slots[message.slot] = self.map_slot(descriptors[0], message.slot_bytes)
        if message.slot not in self._slots:
            raise ConnectError(f"a frame of {self.path} came without its memory; this process may "
                               "have too many files open")
        return self._slots[message.slot]
