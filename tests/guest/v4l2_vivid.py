"""The kernel's `vivid` cameras, steered through ioctls that share no code with Fovea."""

import fcntl
import os
import struct
import subprocess

SINGLE, MULTI, OUTPUT = "/dev/video0", "/dev/video1", "/dev/video10"
PLATFORM_DRIVER = "/sys/bus/platform/drivers/vivid"

_QUERYCTRL, _G_CTRL, _S_CTRL = 0xC0445624, 0xC008561B, 0xC008561C
_S_FMT, _G_FMT, _S_INPUT = 0xC0D05605, 0xC0D05604, 0xC0045627
_NEXT_CTRL = 0x80000000
_CAPTURE, _CAPTURE_MPLANE = 1, 9
_FORMAT_BYTES = 208
_NO_TEXT = 2


def load(paths):
    """Loads the driver afresh. Each camera is at 320x180, and shows 75% colour bars."""
    subprocess.run(["modprobe", "--remove", "vivid"], check=True)
    subprocess.run(["modprobe", "vivid", f"n_devs={len(paths)}", "multiplanar=1,2",
                    "node_types=0x101,0x101", "vid_cap_nr=0,1", "vid_out_nr=10,11"], check=True)
    subprocess.run(["udevadm", "settle"], check=True)
    for path in paths:
        with Camera(path) as camera:
            camera["OSD Text Mode"] = _NO_TEXT
            camera.set_format("YUYV", 320, 180)


class Camera:
    """An open device. Its controls are items, by the driver's names for them."""

    def __init__(self, path=SINGLE):
        self._is_multiplanar = path == MULTI
        self._file = os.open(path, os.O_RDWR)
        self._ids = {}
        control = 0
        try:
            while True:
                entry = self._ioctl(_QUERYCTRL, struct.pack("I64x", control | _NEXT_CTRL))
                control, name = struct.unpack_from("I4x32s", entry)
                self._ids[name.rstrip(b"\0").decode()] = control
        except OSError:
            assert self._ids

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._file)

    def __getitem__(self, name):
        return struct.unpack("Ii", self._ioctl(_G_CTRL, struct.pack("Ii", self._ids[name], 0)))[1]

    def __setitem__(self, name, value):
        self._ioctl(_S_CTRL, struct.pack("Ii", self._ids[name], value))

    def set_input(self, index):
        self._ioctl(_S_INPUT, struct.pack("i", index))

    def set_format(self, code, width, height, stride=0):
        fields = struct.pack("II4s", width, height, code.ljust(4).encode())
        rest = struct.pack("8x" + "4xI12x" * 3, *[stride] * 3) if self._is_multiplanar else (
            struct.pack("4xI", stride))
        self._format(_S_FMT, fields + rest)

    def stride(self):
        """Of the first plane."""
        return struct.unpack_from("I", self._format(_G_FMT), 32 if self._is_multiplanar else 24)[0]

    def _format(self, request, fields=b""):
        kind = struct.pack("I4x", _CAPTURE_MPLANE if self._is_multiplanar else _CAPTURE)
        return self._ioctl(request, (kind + fields).ljust(_FORMAT_BYTES, b"\0"))

    def _ioctl(self, request, argument):
        return fcntl.ioctl(self._file, request, argument)
