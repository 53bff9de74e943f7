"""What the tests of cameras wait for, in the stream "main"."""

import os
import signal
import time

from process import TIMEOUT_S
from protocol import pb

# For a test that must see no time-out, however busy the machine is.
PATIENT = f"#timeout_s={TIMEOUT_S}"


def waiting(client, reason, stream="main"):
    return client.stream_info(
        stream, lambda info: info.state == pb.STREAM_STATE_WAITING and reason in info.reason)


def running(client, stream="main"):
    return client.stream_info(stream, lambda info: info.state == pb.STREAM_STATE_RUNNING)


def watch(daemon):
    """A client that gets the source's own pixels."""
    client = daemon.connect()
    client.subscribe_images(stage="source", encoding=pb.ENCODING_RAW)
    return client


def next_image_of(client, size):
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        image = client.next_image()
        if (image.width, image.height) == size:
            return image
    raise AssertionError(f"no image of {size}")


def check_that_a_pause_is_skipped(daemon):
    """Stops the daemon for 45 frames. Most must be skipped and counted, and none decoded late."""
    client = daemon.connect()
    client.subscribe_results()
    before = client.next("result").frame_id
    os.kill(daemon.pid, signal.SIGSTOP)
    time.sleep(1.5)
    os.kill(daemon.pid, signal.SIGCONT)
    ids = [client.next("result").frame_id]
    while ids[-1] < before + 50:
        ids.append(client.next("result").frame_id)
    assert ids == sorted(set(ids))
    assert ids[-1] - before - len(ids) >= 10
    client.stream_info("main", lambda info: info.stats.failed >= 10)
    assert "waiting for its camera" not in daemon.output
