"""An eye through every kind of stage, beside an n-body simulation, on each back end."""

import time
from collections import defaultdict

import numpy as np
import pytest

import pictures
from process import TIMEOUT_S
from protocol import pb

SIGMA = 1.5
RADII = [24, 28, 32, 36, 40, 44]
BODIES = 256
OUTPUTS = ("source", "gaussian", "sobel", "radial_symmetry", "yuv420")
CHECKED_FRAMES = 4
# Both pupils are about 70 pixels wide.
PUPIL_ERROR_PIXELS = 8

# The video's pupil is only some 30 levels darker than its iris, so faint edges must vote.
CONFIG = f"""
[streams.eye]
SOURCE
stages = [
  {{ type = "gaussian", sigma = {SIGMA} }},
  {{ type = "sobel" }},
  {{ type = "radial_symmetry", input = "gaussian", radii = {RADII}, beta = 0.02 }},
  {{ type = "yuv420", input = "gaussian", layout = "nv12" }},
]

[streams.stars]
source = "nbody:?bodies={BODIES}"
"""


@pytest.fixture(params=["video", "synthetic"])
def eye_source(request):
    """The lines of a stream's table that give it an eye to look at."""
    if request.param == "synthetic":
        return 'source = "synthetic:eye?blink_interval=0"'
    video = request.getfixturevalue("data_dir") / "video/human_eyeloop_3blink.mp4"
    return f'source = "{video}"\nloop = true'


def whole_frames(client):
    """Yields the result and images of each frame for which every output has arrived."""
    frames = defaultdict(dict)
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        image = client.next_image()
        frames[image.frame_id][image.stage] = image
        if len(frames[image.frame_id]) == len(OUTPUTS):
            # It is here already, since results go ahead of images.
            [result] = [result for result in client.inbox["result"]
                        if (result.stream, result.frame_id) == ("eye", image.frame_id)]
            yield result, frames.pop(image.frame_id)
    pytest.fail("too few frames arrived with all their outputs")


def find_open_pupil(values):
    """The middle of the darkest patch, or None if that is not round, as in a blink."""
    box = np.ones(31) / 31
    means = pictures.correlate(values, box, box)
    row, column = np.unravel_index(means.argmin(), means.shape)
    rows, columns = np.indices(values.shape)
    dark = (values < means.min() + 12) & (np.hypot(rows - row, columns - column) < 70)
    xs, ys = (np.flatnonzero(dark.sum(axis) >= 8) for axis in (0, 1))
    if min(len(xs), len(ys)) < 50 or abs(len(xs) - len(ys)) > 10:
        return None
    return np.median(xs), np.median(ys)


def check_images(images):
    source, blurred = (pictures.pixels(images[name]) for name in ("source", "gaussian"))
    assert source.std() > 10
    # A video's frames are rounded twice: to RGB, and after the blur.
    pictures.assert_near(blurred, pictures.gaussian(source, SIGMA), levels=1.5)

    edges = pictures.sobel_magnitude(pictures.gray(blurred).round())
    pictures.assert_near(pictures.pixels(images["sobel"]), edges, levels=0.01)

    assert images["yuv420"].format == pb.PIXEL_FORMAT_NV12
    for plane, exact in zip(pictures.planes(images["yuv420"]), pictures.nv12(blurred)):
        pictures.assert_near(plane, exact, levels=1)


def check_extrema(extrema, symmetry):
    for extremum, value in ((extrema.minimum, symmetry.min()), (extrema.maximum, symmetry.max())):
        assert extremum.value == pytest.approx(value)
        assert symmetry[round(extremum.y), round(extremum.x)] == value


def check_bodies(client):
    first, last = (client.next("result", lambda result: result.stream == "stars").bodies
                   for _ in range(2))
    before, after = (np.reshape(bodies.positions, (BODIES, 3)) for bodies in (first, last))
    assert last.count == BODIES and last.step > first.step
    assert 0 < np.abs(after - before).max() < 1
    assert first.total_energy < 0
    assert last.total_energy == pytest.approx(first.total_energy, rel=0.01)


def test_eye_beside_nbody(serve, backend, eye_source):
    client = serve("--backend", backend, config=CONFIG.replace("SOURCE", eye_source)).connect()
    for name in ("eye", "stars"):
        stream = client.stream_info(name, lambda info: info.state != pb.STREAM_STATE_STARTING)
        assert stream.state == pb.STREAM_STATE_RUNNING, stream.reason
        assert stream.device.startswith(backend)
        client.subscribe_results(name)
    for output in OUTPUTS:
        client.subscribe_images("eye", stage=output, max_rate=5)

    pupils_seen = 0
    for result, images in whole_frames(client):
        assert result.capture_time_ns <= result.publish_time_ns <= time.time_ns()
        assert {image.capture_time_ns for image in images.values()} == {result.capture_time_ns}
        check_images(images)
        [extrema] = result.extrema
        check_extrema(extrema, pictures.pixels(images["radial_symmetry"]))

        if result.HasField("truth"):
            pupil = (result.truth.pupil.x, result.truth.pupil.y)
        else:
            pupil = find_open_pupil(pictures.gray(pictures.pixels(images["source"])))
        if pupil:
            found = (extrema.minimum.x, extrema.minimum.y)
            assert found == pytest.approx(pupil, abs=PUPIL_ERROR_PIXELS), f"frame {result.frame_id}"
            pupils_seen += 1
        if pupils_seen == CHECKED_FRAMES:
            break
    check_bodies(client)
