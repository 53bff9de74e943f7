#!/usr/bin/env python3
"""Renders BGRA, as a game engine does, and reads each frame back as NV12 for a video encoder.

    fovea serve --source push: --stage yuv420:layout=nv12
    python3 simulator.py --output ball.nv12
    ffplay -f rawvideo -pixel_format nv12 -video_size 1280x720 ball.nv12
"""

import argparse
import math
import os
import time

import numpy as np
from numpy.typing import NDArray

import fovea

SKY_BGRA = (200, 120, 40, 255)
BALL_BGRA = (0, 0, 255, 255)
FRAMES_PER_TURN = 120


def render(index: int, width: int, height: int) -> NDArray[np.uint8]:
    """A red ball that circles the centre, from the right."""
    angle = 2 * math.pi * index / FRAMES_PER_TURN
    x, y = width * (0.5 + math.cos(angle) / 4), height * (0.5 + math.sin(angle) / 4)
    rows, columns = np.ogrid[:height, :width]
    frame = np.full((height, width, 4), SKY_BGRA, np.uint8)
    frame[(columns - x) ** 2 + (rows - y) ** 2 < (height / 8) ** 2] = BALL_BGRA
    return frame


def main() -> None:
    parser = argparse.ArgumentParser(description="Pushes BGRA, and reads NV12.")
    parser.add_argument("address", nargs="?", default="127.0.0.1:8750")
    parser.add_argument("--stream", default="main")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--frames", type=int, default=FRAMES_PER_TURN)
    parser.add_argument("--output", default=os.devnull, help="a file for the raw NV12")
    options = parser.parse_args()

    with fovea.Client(options.address) as client, open(options.output, "wb") as output:
        for index in range(options.frames):
            frame = render(index, options.width, options.height)
            start = time.perf_counter()
            image = client.process(options.stream, frame, format="bgra8")
            time_ms = (time.perf_counter() - start) * 1e3
            if image.format != "nv12":
                raise SystemExit(f"the stream gives {image.format}; end it with yuv420:layout=nv12")
            luma, chroma = image.planes
            output.write(luma.tobytes() + chroma.tobytes())
            print(f"frame {image.frame_id}: Y {luma.shape}, UV {chroma.shape}, {time_ms:.1f} ms")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        pass
    except fovea.Error as error:
        raise SystemExit(error)
