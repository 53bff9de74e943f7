"""One page of headless Chromium, driven through its DevTools protocol."""

import itertools
import json
import os
import shutil

from client import WebSocket
from process import TIMEOUT_S, Process

FLAGS = [
    "--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-quic", "--remote-debugging-port=0",
]
WINDOW = {"width": 900, "height": 600, "deviceScaleFactor": 1, "mobile": False}

# Looks again after each screen refresh, and gives up just before the test's own wait would.
WAIT = """(async () => {
  const deadline = performance.now() + %d;
  while (performance.now() < deadline) {
    const value = %s;
    if (value) return value instanceof Node || value;
    await new Promise(requestAnimationFrame);
  }
})()"""


def find_browser():
    paths = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, paths), None)


class Browser:
    """`errors` collects the exceptions that the page did not catch."""

    def __init__(self, program, profile):
        # Chromium's sandbox does not start for root.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        self.errors = []
        self._ids = itertools.count(1)
        self._session = {}
        self._process = Process([program, *flags, f"--user-data-dir={profile}", "about:blank"])
        self._socket = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._socket:
            self._socket.close()
        self._process.stop()

    def open(self, url):
        address = self._process.wait_for_output(r"ws://127\.0\.0\.1:(\d+)(/devtools/browser/\S+)")
        self._socket = WebSocket(int(address[1]), address[2])
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")
        self.call("Emulation.setDeviceMetricsOverride", **WINDOW)
        self.call("Page.navigate", url=url)

    def call(self, method, **params):
        call_id = next(self._ids)
        request = {"id": call_id, "method": method, "params": params, **self._session}
        self._socket.send_data(json.dumps(request))
        while (message := json.loads(self._socket.receive_data())).get("id") != call_id:
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"]["exceptionDetails"])
        assert "error" not in message, message["error"]
        return message["result"]

    def evaluate(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def wait_for(self, expression):
        """Returns the expression's first truthy value."""
        value = self.evaluate(WAIT % (1000 * (TIMEOUT_S - 5), expression))
        assert value, f"never true: {expression}\n{self.evaluate('document.body.innerText')}"
        return value

    def find(self, selector):
        """Waits for an element, and returns an expression for it."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.wait_for(element)
        return element

    def drag(self, selector, dx=0):
        """Presses the mouse on the middle of an element, and lets go `dx` pixels to the right."""
        element = self.find(selector)
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for event, at in (("mousePressed", x), ("mouseMoved", x + dx), ("mouseReleased", x + dx)):
            self.call("Input.dispatchMouseEvent", type=event, x=at, y=y, button="left", buttons=1,
                      clickCount=1)

    def click(self, selector):
        self.drag(selector)

    def enter(self, selector, text):
        """Types over a field's text, and leaves the field."""
        field = self.find(selector)
        self.evaluate(f"{field}.focus(); {field}.select()")
        self.call("Input.insertText", text=text)
        self.evaluate(f"{field}.blur()")
