"""Rounds of churn against one daemon. Each ends in the same state, where the daemon is measured."""

import argparse
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import pictures
from changes import call, change, reload_by_signal
from daemon import Daemon
from fake_camera import FakeCamera
from process import TIMEOUT_S
from protocol import pb

USUAL_SIZE = (320, 240)
WARM_UP_SHARE = 0.25
MOST_MEMORY_GROWTH = 0.02
STAGES = (["sobel"], ["gaussian:sigma=2", "sobel"], ["pupil", "overlay"], ["spots"],
          ["yuv420:layout=nv12"], ["radial_symmetry:radii=[6,9]"], [])
OUTCOMES = ("published_total", "dropped_total", "failed_total", "in_flight")

CONFIG = """
[api]
record_paths = ["takes"]

[streams.steady]
source = "clip.y4m"
stages = ["pupil"]

[streams.camera]
source = "{camera}"
timeout_s = 1
stages = ["gaussian", "sobel"]

[streams.pushed]
source = "push:?backlog_frames=4"
stages = ["sobel"]
"""


@dataclass
class Reading:
    memory_kib: int
    descriptors: int
    threads: int


class Soak:
    def __init__(self, binary, folder, backend, seed):
        self.tally = Counter()
        self._random = random.Random(seed)
        self._folder = folder
        self._next_steady_id = None
        subprocess.run([binary, "run", "synthetic:eye?width=320&height=240&fps=50&frames=50",
                        "--backend=cpu", "--output", folder / "clip.y4m", "--log-level=error"],
                       check=True, capture_output=True)
        self._camera = FakeCamera(USUAL_SIZE)
        self._config = CONFIG.format(camera=self._camera.url)
        (folder / "fovea.toml").write_text(self._config)
        self._daemon = Daemon(binary, [folder / "fovea.toml", "--backend", backend], 0, {})

    def __enter__(self):
        return self

    def __exit__(self, failure, *details):
        status = self._daemon.stop()
        self._daemon.close_clients()
        self._camera.close()
        if failure or status != 0:
            print(self._daemon.output[-5000:])
        assert status == 0, f"the daemon ended with {status}"

    def start(self):
        self._daemon.wait_until_listening()
        self._witness = self._daemon.connect()
        for name in ("steady", "camera"):
            self._witness.subscribe_results(name)

    def round(self):
        visitors = self._invite()
        for churn in (self._churn_streams, self._churn_config, self._push, self._churn_camera):
            churn(visitors[0])
            self._check_the_books()
            self._check_the_witness()
        for visitor in visitors:
            visitor.close()
        self.tally.update(rounds=1, clients=len(visitors))
        return self._read_at_rest()

    def _invite(self):
        """The first is for the round's own use. The rest never read."""
        visitors = [self._daemon.connect()]
        for _ in range(12):
            visitors.append(self._daemon.connect(receive_buffer=4096))
            stream = self._random.choice(("steady", "camera", "pushed"))
            visitors[-1].subscribe_results(stream)
            visitors[-1].subscribe_images(
                stream, max_width=self._random.randrange(32, 400),
                encoding=self._random.choice((pb.ENCODING_JPEG, pb.ENCODING_RAW)))
        with self._daemon.get("/streams/steady/snapshot.jpg") as snapshot:
            assert snapshot.status == 200
        visitors.append(self._daemon.get("/streams/camera/mjpeg"))
        for beginning in (b"GET /healthz HTT", self._random.randbytes(200)):
            visitors.append(socket.create_connection(("127.0.0.1", self._daemon.port)))
            visitors[-1].sendall(beginning)
        return visitors

    def _any_source(self):
        width, height = self._random.randrange(96, 480), self._random.randrange(96, 360)
        scene = self._random.choice(("eye", "spots", "bars"))
        return f"synthetic:{scene}?width={width}&height={height}&fps=50"

    def _churn_streams(self, visitor):
        name = f"added{self.tally['rounds']}"
        change(self._daemon, "PUT", name, {"source": self._any_source(), "record": "takes"})
        visitor.subscribe_images(name, stage="source", encoding=pb.ENCODING_JPEG)
        visitor.next_image()
        change(self._daemon, "PATCH", name, {"stages": self._random.choice(STAGES)})
        visitor.subscribe_results(name)
        change(self._daemon, "PATCH", name, {"source": self._any_source()})
        visitor.stream_info(name, lambda info: info.restarts == 1 and info.stats.frames > 0)
        assert call(self._daemon, "PATCH", f"/api/streams/{name}", {"stages": ["?"]})[0] == 400
        self._check_the_books()
        change(self._daemon, "DELETE", name)
        for take in self._folder.glob("takes/*"):
            take.unlink()
        self.tally.update({"API changes": 4})

    def _reload(self, text):
        (self._folder / "fovea.toml").write_text(text)
        self.tally.update(reloads=1)
        return reload_by_signal(self._daemon)

    def _churn_config(self, visitor):
        extra = (f'[streams.extra]\nsource = "{self._any_source()}"\nalways = true\n'
                 f"stages = {self._random.choice(STAGES)}\n")
        changed = self._config.replace('["gaussian", "sobel"]', '["gaussian"]')
        assert self._reload(changed + extra) == "reloaded: added extra; changed camera"
        sigma = {"number": self._random.uniform(0.5, 3)}
        assert not visitor.set_params("gaussian", "camera", sigma=sigma).error
        assert "not reloaded" in self._reload("[streams")
        assert self._reload(self._config) == "reloaded: changed camera; removed extra"

    def _push(self, visitor):
        count = 40
        values = pictures.noise(self._random.randrange(1, 300), self._random.randrange(1, 300))
        for frame_id in range(count):
            visitor.send(push=pictures.raw_frame(values, frame_id, "pushed"))
        visitor.send(push=pb.Image(stream="pushed", frame_id=count, encoding=pb.ENCODING_JPEG,
                                   data=b"not a picture"))

        def answers():
            return sorted(answer.frame_id for kind in ("result", "frame_lost")
                          for answer in visitor.inbox[kind] if answer.stream == "pushed")

        visitor.wait_until(lambda: len(answers()) > count)
        assert answers() == list(range(count + 1))
        # The round must end as the one before did.
        visitor.send(push=pictures.raw_frame(pictures.noise(64, 64), count + 1, "pushed"))
        visitor.wait_until(lambda: len(answers()) > count + 1)
        self.tally.update({"pushed frames": count + 2})

    def _churn_camera(self, _visitor):
        def wait_for_size(size):
            self._witness.stream_info("camera", lambda info: (
                info.state == pb.STREAM_STATE_RUNNING
                and (info.outputs[0].width, info.outputs[0].height) == size))

        self._witness.stream_info("camera", lambda info: info.state == pb.STREAM_STATE_RUNNING)
        (self._camera.go_down, self._camera.go_silent)[self.tally["rounds"] % 2]()
        self._witness.stream_info("camera", lambda info: info.state == pb.STREAM_STATE_WAITING)
        other_size = (self._random.randrange(330, 640), self._random.randrange(100, 480))
        for size in (other_size, USUAL_SIZE):
            self._camera.come_back(size)
            wait_for_size(size)
        self.tally.update({"camera outages": 1})

    def _check_the_books(self):
        with self._daemon.get("/metrics") as response:
            text = response.read().decode()
        books = defaultdict(Counter)
        samples = re.findall(r'^fovea_frames_(\w+)\{stream="([^"]+)".*\} (\d+)$', text, re.M)
        for metric, stream, value in samples:
            books[stream][metric] += int(value)
        assert books["steady"]["received_total"] > 0
        for stream, counts in books.items():
            assert counts["received_total"] == sum(counts[name] for name in OUTCOMES), (
                stream, counts)
        self.tally.update({"balanced scrapes": 1})

    def _check_the_witness(self):
        """The stream that nothing touches gives every frame to a client that keeps reading."""
        self._witness.request(subscribe_results={"subscription": 1000, "stream": "pushed"})
        self._witness.request(unsubscribe={"subscription": 1000})
        assert not self._witness.inbox["gap"]
        for result in self._witness.inbox.pop("result", ()):
            if result.stream == "steady":
                assert self._next_steady_id in (None, result.frame_id)
                self._next_steady_id = result.frame_id + 1
                self.tally.update({"results without a gap": 1})

    def _read_at_rest(self):
        """The least of several looks, since a closed connection lingers for a moment."""
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            with self._daemon.get("/metrics") as response:
                counts = re.findall(r"^fovea_clients\{.*\} (\d+)$", response.read().decode(), re.M)
            if sum(map(int, counts)) == 1:
                break
            assert time.monotonic() < deadline, "clients that have left are still counted"
            time.sleep(0.05)
        process = Path(f"/proc/{self._daemon.pid}")
        looks = []
        for _ in range(5):
            time.sleep(0.1)
            looks.append((int(re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1]),
                          len(list((process / "fd").iterdir())),
                          len(list((process / "task").iterdir()))))
        return Reading(*map(min, zip(*looks)))


def run(binary, backend, seed, goes_on, report=lambda reading: None):
    """Runs rounds while goes_on(rounds so far) holds. Returns their readings, and a tally."""
    readings = []
    with tempfile.TemporaryDirectory() as folder, Soak(binary, Path(folder), backend, seed) as soak:
        soak.start()
        while goes_on(len(readings)):
            readings.append(soak.round())
            report(readings[-1])
    return readings, soak.tally


def growth(readings):
    """From the first fifth of the readings after the warm-up to their last fifth, by medians."""
    warm = readings[max(1, int(len(readings) * WARM_UP_SHARE)):]
    count = max(1, len(warm) // 5)
    return tuple(
        Reading(*(statistics.median_high(values) for values in zip(*(
            (reading.memory_kib, reading.descriptors, reading.threads) for reading in part))))
        for part in (warm[:count], warm[-count:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    end = time.monotonic() + 60 * options.minutes
    readings, tally = run(options.binary.resolve(), options.backend, options.seed,
                          lambda rounds: rounds < 2 or time.monotonic() < end,
                          lambda reading: print(reading, flush=True))
    first, last = growth(readings)
    share = last.memory_kib / first.memory_kib - 1
    print(", ".join(f"{count} {what}" for what, count in tally.items()))
    print(f"After the warm-up: {first}\nAt the end: {last}\nMemory grew by {share:.2%}.")
    passed = (share < MOST_MEMORY_GROWTH and last.descriptors <= first.descriptors
              and last.threads <= first.threads)
    print("Passed." if passed else "FAILED.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
