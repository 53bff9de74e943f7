"""The viewer's colours and values, against frames whose pixels are known."""

import itertools
import time

import numpy as np
import pytest

from process import TIMEOUT_S
from protocol import pb
from viewer_page import also_in_firefox, viewer

PICTURE = ".panes canvas"
ORANGE = (200, 120, 40)
# The same colour by BT.601, in the limited range.
Y, U, V = 132, 81, 169


def tiled(tile, width, height, dtype=np.uint8):
    return np.tile(np.array(tile, dtype), (height, width))[:height, :width]


def frames(width, height):
    """Yields a format, its planes, and what the pixel (3, 1) should read. Two columns are black."""
    def plane(tile, black, samples=1, shrink=1, dtype=np.uint8):
        rows = tiled(tile, samples * -(-width // shrink), -(-height // shrink), dtype)
        rows[:, :samples * 2 // shrink] = black
        return rows

    luma, yuv = plane([[Y]], 16), f"YUV {Y} {U} {V}"
    yield "NV12", [luma, plane([[U, V]], 128, 2, 2)], yuv
    yield "I420", [luma, plane([[U]], 128, 1, 2), plane([[V]], 128, 1, 2)], yuv
    yield "BGRA8", [plane([[*ORANGE[::-1], 0]], 0, 4)], "RGB 200 120 40"
    if width % 2 == 0:
        yield "YUYV", [plane([[Y, U, Y, V]], [16, 128] * 2, 2)], yuv
        yield "UYVY", [plane([[U, Y, V, Y]], [128, 16] * 2, 2)], yuv
    for order in ("RGGB", "BGGR", "GRBG", "GBRG"):
        block = [ORANGE["RGB".index(color)] for color in order]
        yield f"BAYER_{order}8", [plane([block[:2], block[2:]], 0)], str(block[3])
        # The white pixels give the stretch its upper end.
        deep = plane([block[:2], block[2:]], 0, dtype="<u2")
        deep[2:4, 2:4] = 255
        yield f"BAYER_{order}16", [16 * deep], str(16 * block[3])
    deep = plane([ORANGE], 0, 3, dtype="<u2")
    deep[2:4, 6:12] = 255
    yield "RGB16", [16 * deep], "RGB 3200 1920 640"
    yield "RGB_FLOAT32", [deep.astype("<f4") / 16], "RGB 12.5 7.5 2.5"
    yield "GRAY16", [plane([[30_042]], 30_011, dtype="<u2")], "30042"


def push(client, frame_id, name, planes, width, height):
    client.send(push=pb.Image(
        stream="main", frame_id=frame_id, format=getattr(pb, f"PIXEL_FORMAT_{name}"), width=width,
        height=height, data=b"".join(plane.tobytes() for plane in planes)))
    client.wait_until(lambda: client.inbox["result"] or client.inbox["frame_lost"])
    assert not client.inbox["frame_lost"]
    client.next("result")


def point_at(browser, x, y, width, height):
    """Moves the mouse to a pixel of the frame, and returns the colour that is shown there."""
    canvas = browser.find(PICTURE)
    box = browser.evaluate(f"{canvas}.getBoundingClientRect().toJSON()")
    scale = min(box["width"] / width, box["height"] / height)
    across = box["width"] / 2 + scale * (x + 0.5 - width / 2)
    down = box["height"] / 2 + scale * (y + 0.5 - height / 2)
    browser.mouse("mouseMoved", box["x"] + across, box["y"] + down)
    pixel = f"{canvas}.getContext('2d').getImageData({across}, {down}, 1, 1)"
    return browser.evaluate(f"[...{pixel}.data.slice(0, 3)]")


def push_until_read(browser, client, frame_id, name, planes, size, value):
    """A still that comes while the viewer renews its order may be missed, so it is repeated."""
    wanted = [f"frame {frame_id}", f"(3, 1) = {value}"]
    texts = "[...document.querySelectorAll('.panes figcaption, .readout')].map((e) => e.innerText)"
    deadline = time.monotonic() + TIMEOUT_S
    while (shown := browser.evaluate(texts)) != wanted:
        assert time.monotonic() < deadline, f"{name} at {size} shows {shown}, not {wanted}"
        push(client, frame_id, name, planes, *size)
        browser.text(".strip small", rf"{size[0]}×{size[1]}\s{name.lower()}")
        point_at(browser, 3, 1, *size)
        time.sleep(0.05)


@also_in_firefox
def test_each_format_shows_its_true_colours_and_values(serve, tmp_path):
    daemon = serve("--source", "push:")
    client = daemon.connect()
    ids = itertools.count()
    with viewer(f"{daemon.url}/#stream=main&quality=full", tmp_path) as browser:
        for size in ((7, 5), (40, 30)):
            for name, planes, value in frames(*size):
                push_until_read(browser, client, next(ids), name, planes, size, value)
                color = (255, 255, 255) if name == "GRAY16" else ORANGE
                corner = point_at(browser, size[0] - 1, size[1] - 1, *size)
                assert corner == pytest.approx(color, abs=2), (name, size)
                assert point_at(browser, 0, 0, *size) == [0, 0, 0], (name, size)
        browser.text(".legend", r"^30011\s+30042$")
