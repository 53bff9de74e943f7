"""Prints the delay from an encoder's input to a result, and the time to recover from an outage.

It asserts no times, and is no test. Run it with `python3 -m pytest -s` and this file's path.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "e2e"))

from conftest import binary, serve, tool  # noqa: E402, F401
from fake_camera import FakeCamera  # noqa: E402
from fake_camera_rtsp import ENCODERS, Clip, Relay, RtspServer  # noqa: E402
from fake_camera_watch import running, waiting  # noqa: E402
from pictures import planes  # noqa: E402
from protocol import pb  # noqa: E402

WIDTH, HEIGHT, FPS = 640, 480, 30
FRAMES = 200
BITS = 8
OUTAGES = 5
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def server(tool, tmp_path_factory):  # noqa: F811
    started = RtspServer(tool("mediamtx"), tool("ffmpeg"), tmp_path_factory.mktemp("rtsp"))
    yield started
    started.close()


def numbered_frame(number):
    """I420, with the number's bits as bands."""
    bands = np.array([235 if number >> bit & 1 else 16 for bit in range(BITS)], "u1")
    return bands.repeat(WIDTH * HEIGHT // BITS).tobytes() + b"\x80" * (WIDTH * HEIGHT // 2)


def number_in(luma):
    return sum(int(band.mean() > 128) << bit for bit, band in enumerate(np.array_split(luma, BITS)))


class Encoder:
    """Publishes numbered frames at their rate. `sent_ns` says when each was handed to ffmpeg."""

    def __init__(self, server, path, codec):
        self.sent_ns = {}
        self._ffmpeg = subprocess.Popen(
            f"ffmpeg -v error -probesize 32 -f rawvideo -s {WIDTH}x{HEIGHT} -r {FPS} -i - -g {FPS}"
            f" {ENCODERS[codec]} -f rtsp -rtsp_transport tcp {server.url(path)}".split(),
            stdin=subprocess.PIPE)
        threading.Thread(target=self._feed, daemon=True).start()
        server.wait_for_output(f"is publishing to path '{path}'")

    def _feed(self):
        start = time.monotonic()
        with self._ffmpeg:
            for number in range(1 << BITS):
                frame = numbered_frame(number)
                time.sleep(max(0, start + number / FPS - time.monotonic()))
                self.sent_ns[number] = time.time_ns()
                self._ffmpeg.stdin.write(frame)
                self._ffmpeg.stdin.flush()


def report(name, values, unit):
    print(f"\n{name}: median {np.median(values):.2f}, 95th percentile "
          f"{np.percentile(values, 95):.2f}, most {max(values):.2f} {unit}; n = {len(values)}, "
          f"load {os.getloadavg()[0]:.1f}")


@pytest.mark.parametrize("codec, transport", [("h264", "tcp"), ("h264", "udp"), ("h265", "tcp")])
def test_delay(serve, server, codec, transport):  # noqa: F811
    encoder = Encoder(server, codec + transport, codec)
    client = serve("--source", f"{server.url(codec + transport)}#transport={transport}").connect()
    client.subscribe_results()
    client.subscribe_images(encoding=pb.ENCODING_RAW, max_width=64)
    whole_ms, own_ms = [], []
    number = 0
    while number < FRAMES:
        image = client.next_image()
        number = number_in(planes(image)[0])
        result = client.next("result", lambda result: result.frame_id == image.frame_id)
        whole_ms.append((result.publish_time_ns - encoder.sent_ns[number]) / 1e6)
        own_ms.append((result.publish_time_ns - result.capture_time_ns) / 1e6)
    report(f"{codec} over {transport}, from the encoder's input", whole_ms, "ms")
    report("  from the last packet", own_ms, "ms")


@pytest.mark.parametrize("outage", ["go_down", "go_silent"])
@pytest.mark.parametrize("kind", ["mjpeg", "rtsp"])
def test_recovery(serve, server, tmp_path, kind, outage):  # noqa: F811
    if kind == "rtsp":
        server.publish("clip", Clip(shutil.which("ffmpeg"), tmp_path, "h264", (WIDTH, HEIGHT)))
    with Relay(server, "clip") if kind == "rtsp" else FakeCamera() as camera:
        client = serve("--source", camera.url).connect()
        running(client)
        times_s = []
        for attempt in range(OUTAGES):
            getattr(camera, outage)()
            waiting(client, "")
            time.sleep(0.2 + 0.45 * attempt)
            camera.come_back()
            start = time.monotonic()
            running(client)
            times_s.append(time.monotonic() - start)
    report(f"{kind} after {outage}", times_s, "s")
