"""A slow link on loopback. As a script, it measures how old the viewer's pictures get on one:

    /usr/bin/python3 tests/e2e/viewer_link.py [SECONDS]
"""

import contextlib
import os
import queue
import socket
import statistics
import sys
import tempfile
import threading
import time

from browser import Browser, find_browser
from daemon import Daemon
from protocol import ROOT

PACKET_BYTES = 1400
DELAY_S = 0.05
LINKS_KBIT = (250, 1000, 10_000)
PAGES = {"grid": "", "eye": "stream=eye", "filters": "stream=filters&output=sobel",
         "galaxies": "stream=galaxies"}

# At each screen refresh, the age in ms of the oldest picture on the page, from its first one on.
RECORD_AGES = """new Promise((resolve) => {
  const ages = [], end = performance.now() + %d;
  const look = () => {
    const shown = [...document.querySelectorAll("canvas[data-capture-time-ns]")];
    const times = shown.map((canvas) => canvas.dataset.captureTimeNs / 1e6);
    if (times.length) ages.push(Date.now() - Math.min(...times));
    performance.now() < end ? requestAnimationFrame(look) : resolve(ages);
  };
  look();
})"""


class SlowLink:
    """Relays to a port, with a rate and a delay each way. Like a bad router, it queues without end.

    `kbit` may be changed at any time. `most_queued` is the most bytes that ever waited in it.
    """

    def __init__(self, port, kbit, delay_s=DELAY_S):
        self.kbit, self.most_queued = kbit, 0
        self._target, self._delay_s = port, delay_s
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._spawn(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._close(self._sockets)

    def cut(self):
        """Breaks the present connections. New ones are still accepted."""
        self._close(self._sockets[1:])

    @staticmethod
    def _close(sockets):
        for each in sockets:
            with each, contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def _spawn(work, *arguments):
        def run():
            with contextlib.suppress(OSError):
                work(*arguments)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self):
        while True:
            near = self._listener.accept()[0]
            far = socket.create_connection(("127.0.0.1", self._target))
            self._sockets += [near, far]
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                packets = queue.SimpleQueue()
                self._spawn(self._read, source, packets)
                self._spawn(self._write, sink, packets)

    def _read(self, source, packets):
        free_at = 0
        try:
            while packet := source.recv(PACKET_BYTES):
                now, bytes_per_s = time.monotonic(), 125 * self.kbit
                free_at = max(free_at, now) + len(packet) / bytes_per_s
                self.most_queued = max(self.most_queued, (free_at - now) * bytes_per_s)
                packets.put((free_at + self._delay_s, packet))
        finally:
            packets.put(None)

    @staticmethod
    def _write(sink, packets):
        for due, packet in iter(packets.get, None):
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
            sink.sendall(packet)
        sink.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def browser_on_demo(width, height):
    """Yields a browser with an empty page, and a daemon that runs the demo."""
    daemon = Daemon(os.environ.get("FOVEA_BINARY", ROOT / "build/fovea"), [], 0, {})
    try:
        daemon.wait_until_listening()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            with Browser(find_browser(), profile) as browser:
                browser.open("about:blank", width, height)
                yield browser, daemon
    finally:
        daemon.stop()


def measure(seconds):
    print("kbit/s  page      median ms  99% ms  worst ms")
    with browser_on_demo(1440, 900) as (browser, daemon):
        for kbit in LINKS_KBIT:
            for name, route in PAGES.items():
                with SlowLink(daemon.port, kbit) as link:
                    browser.visit(f"{link.url}/#{route}")
                    browser.find("canvas")
                    ages = sorted(browser.evaluate(RECORD_AGES % (1000 * seconds)))
                print(f"{kbit:6}  {name:8}  {statistics.median(ages):9.0f}  "
                      f"{ages[len(ages) * 99 // 100]:6.0f}  {ages[-1]:8.0f}", flush=True)


if __name__ == "__main__":
    measure(float(sys.argv[1]) if sys.argv[1:] else 20)
