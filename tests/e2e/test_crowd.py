"""A thousand clients, some of them stalled. `pytest -s` shows what they cost."""

import resource
import selectors
import statistics
import threading
import time
from collections import Counter
from contextlib import contextmanager

import pytest

CLIENTS, STALLED = 1000, 50
RESULTS = 250
CONFIG = """
[streams.main]
source = "synthetic:eye?width=320&height=240&fps=50"
queue_frames = 256
stages = [{ type = "pupil" }]
"""


@pytest.fixture
def descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2 * CLIENTS:
        pytest.skip(f"a process may open only {hard} files")
    # Too few for the daemon that inherits them, unless it raises its own limit.
    resource.setrlimit(resource.RLIMIT_NOFILE, (CLIENTS // 2, hard))
    yield lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@contextmanager
def reading(clients):
    """Reads for all the clients from one thread, and counts the bytes of each."""
    received, done = Counter(), threading.Event()

    def read():
        with selectors.DefaultSelector() as selector:
            for client in clients:
                selector.register(client.socket, selectors.EVENT_READ)
            while not done.wait(0.1):
                for key, _ in selector.select(0):
                    received[key.fd] += len(key.fileobj.recv(1 << 16))

    thread = threading.Thread(target=read)
    thread.start()
    try:
        yield received
    finally:
        done.set()
        thread.join()


def follow(client, count):
    """Returns the ids of the next results, and a line about their delay from capture to here."""
    ids, delays_ms = [], []
    for _ in range(count):
        result = client.next("result")
        ids.append(result.frame_id)
        delays_ms.append((time.time_ns() - result.capture_time_ns) / 1e6)
    percentiles = statistics.quantiles(delays_ms, n=100, method="inclusive")
    return ids, f"median {percentiles[49]:.1f} ms, 99th percentile {percentiles[98]:.1f} ms"


def test_a_healthy_client_in_a_crowd_misses_no_result(descriptors, serve):
    daemon = serve(config=CONFIG)
    descriptors()
    healthy = daemon.connect_bare()
    healthy.send(subscribe_results={"stream": "main"})
    ids, delays = follow(healthy, 50)
    print(f"\nalone: {daemon.resident_mib():.0f} MiB, {delays}")

    crowd = [daemon.connect_bare() for _ in range(CLIENTS - STALLED)]
    for client in crowd:
        client.send(subscribe_results={"stream": "main", "max_rate": 2})
    for _ in range(STALLED):
        # Within a few frames, these images fill every buffer on the way.
        client = daemon.connect_bare(receive_buffer=4096)
        client.send(subscribe_results={"subscription": 1, "stream": "main"})
        client.send(subscribe_images={"subscription": 2, "stream": "main", "window": 64})

    with reading(crowd) as received:
        gathered_ns = time.time_ns()
        while (result := healthy.next("result")).capture_time_ns < gathered_ns:
            ids.append(result.frame_id)
        later_ids, delays = follow(healthy, RESULTS)
    print(f"in the crowd: {daemon.resident_mib():.0f} MiB, {delays}")

    ids += [result.frame_id, *later_ids]
    assert ids == list(range(ids[0], ids[0] + len(ids)))
    assert len(+received) == len(crowd)
    daemon.wait_for_clients("websocket", CLIENTS + 1)
    daemon.close_clients()
    daemon.wait_for_clients("websocket", 0)
