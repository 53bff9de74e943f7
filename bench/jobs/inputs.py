"""Makes the jobs' input files. OpenCV and FFmpeg encode them, so none is Fovea's own dialect."""

from __future__ import annotations

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from bench.jobs.frames import Y4M_FRAME_HEADER, Image, map_y4m
from bench.jobs.job import CORES, Settings
from bench.jobs.processes import ffmpeg, run

# A longer clip repeats them. It is also x264's distance between key frames.
DISTINCT_FRAMES = 250
# For the peers' output: x264's fastest preset, at the CRF of Fovea's.
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-crf", "15.5", "-pix_fmt", "yuv420p")
VIDEO_CODECS = {
    # As a live recorder writes it. That keeps the noise, which makes it slow to decode.
    "mp4": ("-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-pix_fmt", "yuvj420p",
            "-tune", "zerolatency", "-thread_type", "frame"),
    "avi": ("-c:v", "mjpeg", "-q:v", "3", "-pix_fmt", "yuvj420p"),
    "mkv": ("-c:v", "ffv1", "-level", "3", "-g", "1"),
}
STILLS = ("png", "jpg")


@dataclass(frozen=True)
class Clip:
    """The synthetic eye, or with `spots` that many moving spots in a 16-bit TIFF stack."""

    width: int
    height: int
    # On 16 cores. A smaller machine gets its share.
    frames: int
    format: str = "y4m"
    is_color: bool = False
    spots: int = 0
    # In place of the eye, if the settings name one. It moves sideways.
    shows_picture: bool = False

    def frame_count(self, settings: Settings) -> int:
        return max(4, round(self.frames * settings.scale * min(CORES, 16) / 16))

    def path(self, settings: Settings) -> Path:
        """The file or the folder, which is made when it is first asked for."""
        return self._path(settings, self.frame_count(settings))

    def pattern(self, settings: Settings) -> Path:
        """The path as OpenCV and FFmpeg take it."""
        path = self.path(settings)
        return path / f"%06d.{self.format}" if self.format in STILLS else path

    def _path(self, settings: Settings, count: int) -> Path:
        scene = f"spots{self.spots}" if self.spots else "color" if self.is_color else "grey"
        if self.shows_picture and settings.picture:
            scene = f"picture_{settings.picture.stem}"
        dot = "_" if self.format in STILLS else "."
        path = settings.inputs / f"{scene}_{self.width}x{self.height}_{count}{dot}{self.format}"
        if not path.exists():
            partial = settings.inputs / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            self._write(settings, count, partial / path.name)
            (partial / path.name).rename(path)
        return path

    def _write(self, settings: Settings, count: int, path: Path) -> None:
        distinct = min(count, DISTINCT_FRAMES)
        shape = f"width={self.width}&height={self.height}&frames={count}"
        fovea = (settings.binary, "run", "--backend", "cpu")
        raw = replace(self, format="y4m")
        if self.spots:
            run(*fovea, f"synthetic:spots?{shape}&format=gray16&count={self.spots}",
                "--output", path)
        elif self.format == "mcap":
            run(*fovea, raw._path(settings, count), "--record", path)
        elif self.format in STILLS:
            write_stills(self._images(settings, distinct), self.format, count, path)
        elif self.format in VIDEO_CODECS and count > distinct:
            run(*ffmpeg("-stream_loop", math.ceil(count / distinct), "-i",
                        self._path(settings, distinct), "-c", "copy", "-frames:v", count, path))
        elif self.format in VIDEO_CODECS:
            run(*ffmpeg("-i", raw._path(settings, count), *VIDEO_CODECS[self.format], path))
        elif self.is_color or count > distinct:
            write_y4m(self._images(settings, distinct), count, path)
        else:
            run(*fovea, f"synthetic:eye?{shape}", "--output", path)

    def _images(self, settings: Settings, count: int) -> list[Image]:
        if self.shows_picture and settings.picture:
            picture = cv2.resize(cv2.imread(str(settings.picture)), (self.width, self.height))
            return [np.roll(picture, index, axis=1) for index in range(count)]
        grey = list(map_y4m(replace(self, format="y4m", is_color=False)._path(settings, count)))
        if not self.is_color:
            return grey
        # Each channel is another frame, and so has its own noise.
        return [cv2.merge([grey[index - age] for age in range(3)]) for index in range(count)]


def write_stills(images: list[Image], extension: str, count: int, folder: Path) -> None:
    folder.mkdir()
    paths = [folder / f"{index:06d}.{extension}" for index in range(count)]
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(cv2.imwrite, map(str, paths), images))
    for index in range(len(images), count):
        paths[index].hardlink_to(paths[index % len(images)])


def write_y4m(images: list[Image], count: int, path: Path) -> None:
    height, width = images[0].shape[:2]
    layout = "mono XCOLORRANGE=FULL"
    if images[0].ndim == 3:
        images = [cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420) for image in images]
        layout = "420jpeg XCOLORRANGE=LIMITED"
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C{layout}\n".encode())
        for index in range(count):
            file.write(Y4M_FRAME_HEADER)
            file.write(images[index % len(images)].data)
