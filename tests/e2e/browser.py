"""One page of headless Chromium, driven through its DevTools protocol."""

import base64
import itertools
import json
import os
import shutil

from client import WebSocket
from process import TIMEOUT_S, Process

FLAGS = [
    "--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-quic", "--remote-debugging-port=0", "--enable-unsafe-swiftshader",
    "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream",
]

# Gives up just before the test's own wait would.
WAIT = """(async () => {
  const deadline = performance.now() + %d;
  while (performance.now() < deadline) {
    const value = %s;
    if (value) return value instanceof Node || value;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
})()"""


def find_browser():
    paths = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, paths), None)


class Browser:
    """`errors` collects the exceptions that the page did not catch."""

    def __init__(self, program, profile, *more_flags):
        # Chromium's sandbox does not start for root.
        flags = FLAGS + list(more_flags) + ["--no-sandbox"] * (os.geteuid() == 0)
        self.errors = []
        self._ids = itertools.count(1)
        self._session = {}
        self._loaded = set()
        self._process = Process([program, *flags, f"--user-data-dir={profile}", "about:blank"])
        self._socket = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._socket:
            self._socket.close()
        self._process.stop()

    def open(self, url, width=1000, height=700):
        address = self._process.wait_for_output(r"ws://127\.0\.0\.1:(\d+)(/devtools/browser/\S+)")
        self._socket = WebSocket(int(address[1]), address[2])
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")
        self.call("Page.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.resize(width, height)
        self.visit(url)

    def visit(self, url):
        """Loads a page afresh, and waits until it has."""
        for each in ("about:blank", url):
            loader = self.call("Page.navigate", url=each)["loaderId"]
            while loader not in self._loaded:
                self._receive()

    def follow(self, selector):
        """Clicks a link to another page, and returns that page's address once it has loaded."""
        loaded = len(self._loaded)
        self.click(selector)
        while len(self._loaded) == loaded:
            self._receive()
        return self.evaluate("location.href")

    def reload(self):
        self.visit(self.evaluate("location.href"))

    def resize(self, width, height, scale=1, mobile=False):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=mobile)

    def download_into(self, folder):
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))

    def run_on_load(self, script):
        """Runs a script in each later page, ahead of the page's own."""
        self.call("Page.addScriptToEvaluateOnNewDocument", source=script)

    def screenshot(self, **options):
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])

    def call(self, method, **params):
        call_id = next(self._ids)
        request = {"id": call_id, "method": method, "params": params, **self._session}
        self._socket.send_data(json.dumps(request))
        while (message := self._receive()).get("id") != call_id:
            pass
        assert "error" not in message, message["error"]
        return message["result"]

    def _receive(self):
        message = json.loads(self._socket.receive_data())
        if message.get("method") == "Page.lifecycleEvent" and message["params"]["name"] == "load":
            self._loaded.add(message["params"]["loaderId"])
        if message.get("method") == "Runtime.exceptionThrown":
            self.errors.append(message["params"]["exceptionDetails"])
        return message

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

    def text(self, selector, pattern):
        """Waits until an element's text matches a JavaScript pattern, and returns the match."""
        element = f"document.querySelector({json.dumps(selector)})"
        return self.wait_for(f"{element}?.innerText.match(/{pattern}/s)")

    def middle(self, selector):
        element = self.find(selector)
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.wait_for(f"{element}.offsetWidth && {element}.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def mouse(self, event, x, y, **options):
        self.call("Input.dispatchMouseEvent", type=event, x=x, y=y, **options)

    def drag(self, selector, dx=0, dy=0):
        """Presses the mouse on the middle of an element, and lets go this far from there."""
        x, y = self.middle(selector)
        for event, share in (("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)):
            at = (x + share * dx, y + share * dy)
            self.mouse(event, *at, button="left", buttons=1, clickCount=1)

    def press(self, key):
        for event in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=event, key=key)

    def insert_text(self, text):
        self.call("Input.insertText", text=text)

    def choose(self, selector, value):
        select = self.find(selector)
        self.evaluate(f"{select}.value = '{value}'; {select}.dispatchEvent(new Event('change'))")

    def click(self, selector):
        self.drag(selector)

    def enter(self, selector, text):
        """Types over a field's text, and leaves the field."""
        field = self.find(selector)
        self.evaluate(f"{field}.focus(); {field}.select()")
        self.insert_text(text)
        self.evaluate(f"{field}.blur()")
