"""One page of headless Firefox, driven through WebDriver BiDi, with the methods of Browser."""

import base64
import itertools
import json
import re
import shutil

from browser import Browser
from client import WebSocket
from process import Process

# Firefox's driver switches off more of its services, but only once it is up.
OFFLINE_PREFERENCES = {
    # No name resolves, so a service that this list misses reaches nobody either.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.manage-offline-status": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}
PREFERENCES = {
    **OFFLINE_PREFERENCES,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "browser.download.alwaysOpenPanel": False,
    # Spare processes take longer to start than they save.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}
# With this, Firefox ends rather than connect to another machine, and takes the settings server.
ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}

# WebDriver's codes for the keys that are not characters.
KEYS = {
    "Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "End": "\ue010",
    "Home": "\ue011", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014",
    "ArrowDown": "\ue015", "Delete": "\ue017",
}
BUTTON_ACTIONS = {"mousePressed": "pointerDown", "mouseReleased": "pointerUp"}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


def plain(remote):
    """The Python value of what BiDi calls a remote value."""
    kind, value = remote["type"], remote.get("value")
    if kind == "array":
        return [plain(item) for item in value]
    if kind == "object":
        return {key: plain(item) for key, item in value or []}
    # NaN, the infinities and -0 come as text.
    return float(value) if kind == "number" and isinstance(value, str) else value


class Firefox(Browser):
    """Its call() takes BiDi's commands, so a test for both browsers uses only the other methods."""

    def __init__(self, program, profile, *more_flags):
        self.errors = []
        self._ids = itertools.count(1)
        self._session = {}
        self._loaded = set()
        self._socket = None
        self._context = None
        profile.mkdir(exist_ok=True)
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        flags = ["--headless", "--no-remote", "--remote-debugging-port=0", *more_flags]
        self._process = Process([program, *flags, "--profile", profile, "about:blank"],
                                {**ENVIRONMENT, "HOME": str(profile)})

    def open(self, url, width=1000, height=700):
        port = self._process.wait_for_output(r"BiDi listening on ws://127\.0\.0\.1:(\d+)")[1]
        self._socket = WebSocket(int(port), "/session")
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded", "browsingContext.load"])
        # In the first tab the address bar has the focus, so fields would send no `change`.
        self._context = self.call("browsingContext.create", type="tab")["context"]
        self.resize(width, height)
        self.visit(url)

    def visit(self, url):
        for each in ("about:blank", url):
            self.call("browsingContext.navigate", context=self._context, url=each, wait="complete")
        self.wait_for("document.hasFocus()")

    def resize(self, width, height, scale=1, mobile=False):
        self.call("browsingContext.setViewport", context=self._context,
                  viewport={"width": width, "height": height}, devicePixelRatio=scale)

    def download_into(self, folder):
        self.call("browser.setDownloadBehavior",
                  downloadBehavior={"type": "allowed", "destinationFolder": str(folder)})

    def run_on_load(self, script):
        self.call("script.addPreloadScript", functionDeclaration=f"() => {{{script}\n}}")

    def screenshot(self, **options):
        answer = self.call("browsingContext.captureScreenshot", context=self._context, **options)
        return base64.b64decode(answer["data"])

    def _receive(self):
        message = json.loads(self._socket.receive_data())
        if message.get("method") == "browsingContext.load":
            self._loaded.add(message["params"]["navigation"])
        if message.get("method") == "log.entryAdded" and message["params"]["type"] == "javascript":
            # Firefox logs a WebSocket that fails as it does an exception.
            if not re.search(r"(server at|connection to) wss?://", message["params"]["text"]):
                self.errors.append(message["params"])
        return message

    def evaluate(self, script):
        answer = self.call("script.evaluate", expression=script, awaitPromise=True,
                           target={"context": self._context})
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return plain(answer["result"])

    def mouse(self, event, x, y, **options):
        """Only the left button. Unlike Chromium's, this mouse cannot leave the window."""
        width, height = self.evaluate("[innerWidth, innerHeight]")
        place = {"x": min(max(x, 0), width - 1), "y": min(max(y, 0), height - 1)}
        if event == "mouseWheel":
            self._perform("wheel", {"type": "scroll", "x": int(x), "y": int(y), **options})
        elif event in BUTTON_ACTIONS:
            self._perform("pointer", {"type": "pointerMove", **place},
                          {"type": BUTTON_ACTIONS[event], "button": 0})
        else:
            self._perform("pointer", {"type": "pointerMove", **place})

    def press(self, key):
        value = KEYS.get(key, key)
        self._perform("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def insert_text(self, text):
        assert self.evaluate(f"document.execCommand('insertText', false, {json.dumps(text)})")

    def _perform(self, device, *actions):
        self.call("input.performActions", context=self._context,
                  actions=[{"type": device, "id": device, "actions": actions}])
