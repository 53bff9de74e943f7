"""Changing the viewer's token, and this device's camera through outages."""

import pytest

from viewer_page import also_in_firefox, moving_pictures, viewer

VIEW, CONTROL = "view-0123456789abcdef", "control-0123456789"
CONFIG = """
[server]
tokens_file = "tokens"
max_message_mib = 1

[streams.bars]
source = "synthetic:bars?width=80&height=60&fps=5"

[streams.webcam]
source = "push:?backlog_frames=1"
"""
FIELD, CANCEL = "[aria-label=Token]", "[aria-label=Cancel]"
PRIVACY = "Its picture goes to this daemon"

# Keeps the page's socket and the camera's track. `beforePush` runs once, just before a push,
# and `substitute` is pushed in place of each picture.
WATCH = """
const { send } = WebSocket.prototype, { arrayBuffer } = Blob.prototype;
WebSocket.prototype.send = function (data) {
  window.socket = this;
  send.call(this, data);
};
Blob.prototype.arrayBuffer = async function () {
  const bytes = await arrayBuffer.call(this);
  window.beforePush?.();
  window.beforePush = undefined;
  window.pushes = (window.pushes ?? 0) + 1;
  return window.substitute ?? bytes;
};
const devices = navigator.mediaDevices ?? {}, { getUserMedia } = devices;
devices.getUserMedia = async function () {
  const media = await getUserMedia.call(this, { video: { width: 160, height: 120, frameRate: 5 } });
  [window.track] = media.getTracks();
  return media;
};"""
# Takes away the next result, which the daemon sends as field 2.
LOSE_A_RESULT = """{
  const receive = socket.onmessage;
  socket.onmessage = (event) => {
    if (new Uint8Array(event.data)[0] >> 3 === 2) window.isLost = !!(socket.onmessage = receive);
    else receive(event);
  };
}"""

COUNT_ATTEMPTS = """{
  window.attempts = { sockets: 0, fetches: 0 };
  const ask = fetch;
  window.fetch = (...request) => (attempts.fetches++, ask(...request));
  window.WebSocket = class extends WebSocket {
    constructor(...request) {
      super(...request);
      attempts.sockets++;
    }
  };
}"""


@pytest.fixture
def daemon(serve, tmp_path):
    (tmp_path / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    return serve(config=CONFIG)


def submit(browser, token):
    browser.enter(FIELD, token)
    browser.click("form .primary")


def kept_token(browser):
    return browser.evaluate("sessionStorage.getItem('fovea.token')")


def check_there_is_no_cancel_without_a_token(browser):
    submit(browser, "wrong")
    browser.text(".token .refusal", "does not accept")
    assert browser.evaluate(f"{browser.find(CANCEL)}.hidden")
    submit(browser, f" {VIEW} ")
    browser.text(".role", "View only")
    browser.find(".close-up")


def check_a_typo_keeps_the_token(browser):
    browser.click(".role")
    submit(browser, CONTROL[:-1])
    browser.text(".token .refusal", "does not accept")
    browser.click(CANCEL)
    moving_pictures(browser, "bars: source")
    assert (kept_token(browser), browser.evaluate("location.hash")) == (VIEW, "#stream=bars")


def check_a_bad_link_keeps_the_token(browser, daemon):
    browser.evaluate("location.hash += '&token=wr%C3%B6ng'")
    browser.text(".token .refusal", "does not accept")
    browser.click(FIELD)
    browser.press("Escape")
    browser.find(".close-up")
    browser.visit(f"{daemon.url}/#stream=bars&token=wrong")
    browser.text(".token .refusal", "does not accept")
    assert kept_token(browser) == VIEW
    submit(browser, CONTROL)
    browser.text(".role:not([hidden])", "^Change token")
    assert (kept_token(browser), browser.evaluate("location.hash")) == (CONTROL, "#stream=bars")


def check_no_socket_is_tried_in_an_outage(browser, daemon):
    """Firefox delays a WebSocket by more for each one that failed before it."""
    browser.find("body:not(.offline)")
    browser.evaluate(COUNT_ATTEMPTS + "0")
    assert daemon.stop() == 0
    browser.wait_for("attempts.fetches > 4")
    assert browser.evaluate("attempts.sockets") == 0


def check_an_outage_keeps_the_token(browser):
    browser.click(".role")
    submit(browser, VIEW)
    browser.text(".token .refusal", "cannot be checked")
    browser.click(CANCEL)
    browser.find(".close-up")
    assert kept_token(browser) == CONTROL


@also_in_firefox
def test_only_a_good_token_replaces_the_present_one(daemon, tmp_path):
    with viewer(f"{daemon.url}/#stream=bars", tmp_path) as browser:
        check_there_is_no_cancel_without_a_token(browser)
        check_a_typo_keeps_the_token(browser)
        check_a_bad_link_keeps_the_token(browser, daemon)
        check_no_socket_is_tried_in_an_outage(browser, daemon)
        check_an_outage_keeps_the_token(browser)


def pushes_go_on(browser):
    count = browser.evaluate("window.pushes ?? 0")
    browser.wait_for(f"window.pushes > {count} + 3 || window.track?.readyState === 'ended'")
    assert browser.evaluate("track.readyState") == "live"


def check_the_note_comes_before_the_camera(browser):
    browser.text(".card[aria-label=webcam]", PRIVACY)
    browser.click(".card[aria-label=webcam] .status")
    browser.text(".panes", PRIVACY)
    assert not browser.evaluate("'track' in window")
    browser.click(".panes .camera-offer button")
    pushes_go_on(browser)
    browser.text(".camera", f"Stop the camera.*{PRIVACY}")


def check_a_push_into_a_closing_socket(browser):
    """A daemon that stops leaves the socket so, until the browser reports that it is closed."""
    browser.evaluate("window.beforePush = () => (window.closing = socket).close(); 0")
    browser.wait_for("window.closing && socket !== closing")
    pushes_go_on(browser)


def check_a_refusal_that_passes(browser):
    browser.evaluate("window.substitute = new ArrayBuffer(2 ** 20 + 1); 0")
    browser.text(".camera .refusal", "too large")
    browser.evaluate("window.substitute = undefined")
    browser.find(".camera .refusal:empty")
    pushes_go_on(browser)


def check_a_lost_result(browser):
    browser.evaluate(LOSE_A_RESULT + "0")
    browser.wait_for("window.isLost")
    pushes_go_on(browser)


def check_leaving_in_an_outage(browser, daemon):
    assert daemon.stop() == 0
    browser.find("body.offline")
    assert browser.evaluate("track.readyState") == "live"
    browser.click(".brand")
    browser.wait_for("track.readyState === 'ended'")
    browser.find(".card[aria-label=webcam]")


def test_the_camera_outlasts_an_outage_but_not_its_page(daemon, tmp_path):
    with viewer(f"{daemon.url}/#token={CONTROL}", tmp_path) as browser:
        browser.run_on_load(WATCH)
        browser.reload()
        check_the_note_comes_before_the_camera(browser)
        check_a_push_into_a_closing_socket(browser)
        check_a_refusal_that_passes(browser)
        check_a_lost_result(browser)
        check_leaving_in_an_outage(browser, daemon)
